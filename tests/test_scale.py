"""Work that must not grow faster than its job, counted and never timed."""

import numpy as np
from wide_worlds import Panel

import horme
from horme.motivation.acting import planning
from horme.motivation.state.novelty import Novelty
from horme.skills.operators.planner import EXPLORING, Focus


def having_fiddled(switches, purpose):
    """A robot that remembers 300 random steps."""
    env, rng = Panel(switches), np.random.default_rng(0)
    robot = horme.Robot(purpose | {"episode_steps": 30}, env=env)
    mind, robot.mind.discrete = robot.mind, True
    mind.experience.begin(mind.layout.flatten(env.reset(seed=0)[0]))
    for action in rng.integers(switches, size=300):
        mind.experience.extend(np.eye(switches)[action], mind.layout.flatten(env.step(action)[0]))
    return robot


def test_with_many_sensors_exploring_stays_near_and_a_goal_looks_far():
    robot = having_fiddled(13, {"missions": {"light": "all(observation == 1)"}})
    rows = robot.mind.experience.rows
    focus = Focus(frozenset([*range(13), EXPLORING]), frozenset(), frozenset())
    graph, _ = robot.mind.settled_planner(robot.scope).locate(rows[0], focus)
    assert len(graph.edges.pair) < 30 * len(rows) < 13 * 2**13 / 10
    assert not rows[:, :-1].all(1).any()
    assert robot.do("light").met


def test_the_plans_of_many_desires_are_each_made_once(monkeypatch):
    needs = {f"n{i}": f"all(observation == {[int(bit) for bit in f'{i:05b}']})" for i in range(24)}
    robot, calls = having_fiddled(5, {"needs": needs}), []
    for name in ("solve", "payoff"):
        real = getattr(planning, name)
        monkeypatch.setattr(planning, name, lambda *args, real=real: calls.append(real) or real(*args))
    observation = np.ones(5, np.int8)
    first = robot.pursue()(observation)
    assert len(calls) == 3 * len(needs)  # to reach it, to stay there, and its payoffs
    assert robot.pursue()(observation) == first
    assert len(calls) == 3 * len(needs)


def test_a_grown_graph_has_the_preconditions_that_a_new_one_would():
    robot = having_fiddled(5, {})
    novelty, rows = Novelty(robot.mind.settled_planner(robot.scope).rules), robot.mind.experience.rows
    for nodes in (rows[:20], rows[:50], rows[:50], rows[5:60], rows[5:9]):
        (slots, kind), (expected, their_kind) = novelty.node_slots(nodes), novelty.slots(nodes)
        np.testing.assert_array_equal(slots[kind], expected[their_kind])
