"""An architect and a builder: the search, the learning, what is kept, and what is refused."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import horme
from horme.envs.blueprint import Blueprint
from horme.envs.buildworld import BuildWorld
from horme.report import write_report
from horme.social.guidance import FAST, PUBLISHED, Guidance, Settings, architect, load, search

BUILD = Path(__file__).parents[1] / "examples" / "build.yaml"
PLAN = Blueprint()
PLACE = {"dynamics": PLAN.dynamics, "heuristic": PLAN.place}
TINY = Settings(guiding_steps=80, modelling_steps=80, epochs=2)
WALK = {"episode_steps": 12, "missions": {"end": "observation == 6"}}


class Ice(gym.Env):
    """Six cells to cross. One step in five slips, and the reward and info must not be touched."""

    observation_space, action_space = gym.spaces.Box(0, 6, (), int), gym.spaces.Discrete(3, start=-1)
    open = 0

    def __init__(self):
        Ice.open += 1

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cell = 0
        return self.cell, None

    def step(self, action):
        assert action in (-1, 0, 1)
        self.cell = max(self.cell + action * (self.np_random.random() < 0.8), 0)
        return self.cell, None, self.cell == 6, False, None

    def close(self):
        Ice.open -= 1


def slide(state, action):
    cell = np.maximum(state["observation"] + action - 1, 0)
    return [(0.8, {"observation": cell, "terminated": cell == 6}), (0.2, {})]


def on_ice(purpose=WALK, **changes):
    given = {"dynamics": slide, "heuristic": lambda state: 6 - state["observation"], "settings": TINY}
    return Guidance(purpose, "end", **given | {"env": Ice} | changes)


def obedient(preset, goal, **given):
    """A pair whose builder does action `message % 6`, as its architect knows."""
    pair = Guidance(BUILD, goal, dynamics=PLAN.dynamics, settings=preset, **given)
    weights = np.vstack([np.zeros((12, 6)), np.tile(np.eye(6), (3, 1))]).astype(np.float32)
    net = [[weights, np.zeros(6, np.float32)], [50 * np.eye(6, dtype=np.float32), np.zeros(6, np.float32)]]
    pair.progress = replace(pair.progress, policy=net, model=net)
    return pair


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guidance") / "place"
    Guidance(BUILD, "place", **PLACE, settings=Settings(streak=2)).learn(out=folder)
    return folder


@pytest.mark.parametrize("preset", [FAST, PUBLISHED], ids=["fast", "published"])
@pytest.mark.parametrize("task", ["grasp", "place", "h-line", "v-line"])
def test_the_search_solves_each_task_with_an_obedient_builder(preset, task):
    pair = obedient(preset, task, heuristic=getattr(PLAN, task.replace("-", "_")))
    assert pair.evaluate(10)["competence"] >= 0.9


def test_the_search_looks_past_a_heuristic_that_says_nothing():
    pair = obedient(PUBLISHED, "grasp", heuristic=lambda state: 99)
    assert (
        pair.evaluate(20, steps=12)["competence"]
        > 0.7
        > pair.evaluate(20, steps=12, mode="random")["competence"]
    )


def test_the_search_starts_afresh_when_its_table_is_full(monkeypatch):
    monkeypatch.setattr(architect, "MOST_NUMBERS", 0)
    assert obedient(FAST, "place", heuristic=PLAN.place).evaluate(5, steps=20)["competence"] == 1


@settings(max_examples=15, deadline=None, database=None, derandomize=True)
@given(st.integers(0, 99), st.integers(1, 7), st.integers(1, 60))
def test_a_tree_stays_sound_as_it_is_reused(seed, messages, simulations):
    preset = Settings(messages=messages, simulations=simulations, prior=0, intent=False)
    pair, rng = on_ice(settings=preset, seed=seed), np.random.default_rng(seed)
    guide = pair._guiding(pair.progress)({}, rng)
    for cell in rng.integers(2, size=5):
        guide(np.array([[cell, 0.0]]), np.ones(1, bool))
        nodes, arms = guide._nodes[0, : guide._trees["size"][0]], guide._arms[0]
        assert nodes["visits"][0] >= simulations
        assert len(nodes) == nodes["visits"][0] + 1  # each simulation adds one node
        for number in np.flatnonzero(nodes["visits"]):
            assert arms["visits"][number].sum() == nodes["visits"][number]
            for message, child in enumerate(arms["child"][number]):
                visits = 0
                while child != search.NONE:
                    assert (nodes["parent"][child], nodes["message"][child]) == (number, message)
                    visits, child = visits + nodes["visits"][child] + 1, nodes["sibling"][child]
                assert visits == arms["visits"][number, message]


def test_messages_come_to_mean_enough_to_place_a_block(trained):
    pair = load(trained, **PLACE)
    assert pair.progress.rounds[0].success < 0.4
    assert pair.evaluate(100)["competence"] >= 0.9
    assert pair.evaluate(100, mode="random")["competence"] < 0.3


def test_the_protocol_serves_a_goal_that_was_never_practised(trained):
    pair = load(trained, **PLACE).aim("h-line", heuristic=PLAN.h_line)
    assert pair.evaluate(30)["competence"] >= 0.6


def test_the_two_work_through_raw_observations(trained):
    pair, world = load(trained, **PLACE), BuildWorld()
    guide, builder, observation = pair.architect(target=[4, 5]), load(trained).builder, world.reset(seed=1)[0]
    assert (4, 5) not in world.blocks
    for _ in range(40):
        observation, *_ = world.step(builder(observation, guide(observation)))
    assert (4, 5) in world.blocks


def test_the_goal_reaches_the_builder_through_messages_alone():
    def learned(goal, heuristic, intent):
        pair = Guidance(
            BUILD, goal, **PLACE | {"heuristic": heuristic}, settings=replace(TINY, intent=intent)
        )
        return pair.learn(2).progress.policy[0][0]

    for intent in (True, False):
        is_same = (learned("grasp", PLAN.grasp, intent) == learned("h-line", PLAN.h_line, intent)).all()
        assert is_same != intent


def test_a_builder_learns_to_cross_a_chancy_world_and_then_does_it_alone():
    pair = on_ice(settings=Settings(guiding_steps=600, modelling_steps=600, rounds=12, streak=2)).learn()
    with pytest.raises(horme.HormeError, match="Call `internalise` first"):
        pair.evaluate(mode="alone")
    assert pair.internalise(2000).evaluate(100, mode="alone")["competence"] > 0.8
    assert pair.evaluate(100, mode="random")["competence"] < 0.2
    assert pair.builder(3) in (-1, 0, 1)
    assert Ice.open == 0


def test_the_architect_plans_on_operators_that_a_robot_learned():
    with horme.Robot(WALK, env=Ice) as robot:
        with pytest.raises(horme.HormeError, match="no operators"):
            Guidance(WALK, "end", env=Ice, operators=robot)
        robot.learn(400)
    small = Settings(guiding_steps=600, modelling_steps=600, rounds=12, streak=2)
    assert (
        Guidance(WALK, "end", env=Ice, operators=robot, settings=small).learn().evaluate(100)["competence"]
        > 0.8
    )
    with pytest.raises(horme.HormeError, match="The robot learned in another world"):
        Guidance(BUILD, "place", operators=robot)


def test_a_pair_that_runs_out_of_rounds_says_so(caplog):
    on_ice(settings=replace(TINY, messages=1, rounds=2)).learn()
    assert "try more messages" in caplog.text


def test_a_world_that_exists_once_is_neither_copied_nor_closed():
    world = Ice()
    assert on_ice(env=world).learn(1).evaluate(3)["episodes"] == 3
    assert Ice.open == 1
    world.close()


def test_the_state_in_which_time_runs_out_does_not_count():
    pair = obedient(FAST, "agent != previous(agent)", heuristic=lambda state: 1)
    assert [pair.evaluate(5, steps=steps)["competence"] for steps in (1, 2)] == [0, 1]


@pytest.mark.parametrize("carry", [0, 2])
def test_an_interrupted_run_resumes_exactly(tmp_path, carry):
    def interrupt(pair):
        if len(pair.progress.rounds) == 3:
            raise KeyboardInterrupt

    given = PLACE | {"settings": replace(TINY, carry=carry, rounds=4), "variables": {"target": [1, 2]}}
    with pytest.raises(KeyboardInterrupt):
        Guidance(BUILD, "place", **given).learn(out=tmp_path, progress=interrupt)
    resumed, whole = load(tmp_path, **PLACE).learn(), Guidance(BUILD, "place", **given).learn()
    np.testing.assert_equal(resumed.progress.to_tree(), whole.progress.to_tree())
    assert len(resumed.progress.guided) == len(resumed.progress.watched) == carry
    assert len(resumed.learn().progress.rounds) == 4
    assert len(resumed.aim("grasp", heuristic=PLAN.grasp).learn().progress.rounds) == 8


def test_the_report_shows_scores_and_meanings(trained, tmp_path):
    pair = load(trained, **PLACE).aim("agent[0] <agent[1]", heuristic=lambda state: 1)
    pair.evaluate(5)
    pair.save(tmp_path / "pair")
    page = write_report(tmp_path / "pair").read_text()
    assert "agent[0] &lt;agent[1]" in page
    assert all(words in page for words in ("5 of 40 steps", "Likeliest action", "Each guiding frame"))
    on_ice().save(tmp_path / "new")
    assert "has not been evaluated" in write_report(tmp_path / "new").read_text()


def test_a_saved_builder_acts_without_the_compilers(trained):
    script = (
        "import sys; sys.modules.update(jax=None, numba=None); from horme.social.guidance import load\n"
        "seen = dict(agent=[0, 0], blocks=[[1, 1], [2, 2], [3, 3]], held=[0] * 3, holding=0)\n"
        "print(load(sys.argv[1]).builder(seen, 0))"
    )
    assert int(subprocess.check_output([sys.executable, "-c", script, trained])) in range(6)


def test_another_kind_of_folder_is_left_alone(tmp_path):
    with horme.Robot(WALK, env=Ice) as robot:
        robot.save(tmp_path)
    with pytest.raises(horme.HormeError, match="holds a robot memory"):
        on_ice().learn(out=tmp_path)
    assert horme.load(tmp_path).steps == 0


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda: Settings(messages=0), "messages is 0"),
        (lambda: Settings(simulations=10**6), "1,000 at most"),
        (lambda: Settings(held_out=float("nan")), "held_out is nan"),
        (lambda: on_ice(settings="fast"), "Give FAST"),
        (lambda: on_ice(heuristic=None), "must know the world"),
        (lambda: on_ice(heuristic=PLAN.place), r"Give heuristic\(state\)"),
        (lambda: on_ice(heuristic=lambda state: [1, 2, 3, 4]).learn(1), "heuristic's answer"),
        (lambda: on_ice(heuristic=lambda state: np.nan).learn(1), "holds NaN"),
        (lambda: on_ice(dynamics=lambda state, action: action).learn(1), "must return a dict"),
        (lambda: on_ice(dynamics=lambda *_: {"observaton": 1}).learn(1), "Did you mean 'observation'"),
        (lambda: on_ice(dynamics=lambda *_: [(0.5, {})]).learn(1), "add up to 1"),
        (lambda: on_ice({"missions": WALK["missions"]}), "Add `episode_steps`"),
        (lambda: on_ice(WALK | {"avoid": {"edge": "observation == 0"}}), "cannot avoid 'edge'"),
        (lambda: on_ice(WALK | {"missions": {"end": {"goal": "terminated", "hold": 2}}}), "one condition"),
        (lambda: Guidance({"env": "Pendulum-v1"}, "terminated"), "discrete actions"),
        (lambda: Guidance(BUILD, "plcae", **PLACE), "Did you mean 'place'"),
        (lambda: on_ice().evaluate(), "Call `learn` first"),
        (lambda: on_ice().evaluate(mode="solo"), "guided, alone, random"),
        (lambda: on_ice().builder(0, 18), "from 0 to 17"),
    ],
)
def test_misuse_is_explained(misuse, message):
    with pytest.raises(horme.HormeError, match=message):
        misuse()


def test_a_changed_world_is_refused(trained):
    with pytest.raises(horme.HormeError, match="The pair learned in another world"):
        load(trained, **PLACE, env=lambda: gym.make("horme/BuildWorld-v0", blocks=4)).evaluate()
