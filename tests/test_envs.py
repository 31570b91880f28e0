"""The papers' worlds follow Gymnasium's protocol and the rules in docs/envs.md."""

import math
import runpy
from pathlib import Path
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from scipy.sparse import coo_array, csgraph

from horme.envs import factory, house, rover
from horme.envs.mdp import RandomMDP
from horme.purpose import read_purpose
from horme.world.gym import open_world

ROOT = Path(__file__).parent.parent
NAMES = ["Factory", "RandomMDP", "House", "Rover"]
yardsticks = SimpleNamespace(**runpy.run_path(str(ROOT / "benchmarks" / "yardsticks.py")))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", NAMES)
def test_a_world_passes_the_checker_and_stays_within_its_bounds(name):
    env = gym.make(f"horme.envs:horme/{name}-v0", render_mode="rgb_array")
    check_env(env.unwrapped)
    env.reset(seed=0)
    env.action_space.seed(0)
    first = env.render()
    for _ in range(600):
        observation, _, terminated, truncated, _ = env.step(env.action_space.sample())
        assert observation in env.observation_space
        assert not truncated
        if terminated:
            env.reset()
    assert (env.render() != first).any()


@pytest.mark.parametrize("example", ["factory", "mdp", "house", "rover"])
def test_an_example_fits_its_world(example):
    purpose = read_purpose(ROOT / "examples" / f"{example}.yaml")
    for domain in purpose.domains or [None]:
        world = open_world(purpose.world(domain))
        desires = purpose.bind(world.layout, domain).desires.values()
        assert desires
        assert all(np.isfinite(desire.priority.value(world.reset(0)[None])) for desire in desires)


@pytest.mark.parametrize(
    ("misuse", "remedy"),
    [
        (lambda: RandomMDP(10, 5, 14), "from 15 to 50"),
        (lambda: RandomMDP(10, 5, 51), "from 15 to 50"),
        (lambda: RandomMDP(actions=1), "actions must be"),
        (lambda: house.House(3), "1 or 2"),
        (lambda: house.House().step(-1), "from 0 to 4"),
        (lambda: house.House().reset(options={"position": (3, 0)}), "free cell"),
        (lambda: house.House().reset(options={"clock": 3}), "no option 'clock'"),
        (lambda: rover.Rover().reset(options={"pose": (3, 3.6, 0)}), "where the rover fits"),
    ],
)
def test_misuse_is_explained(misuse, remedy):
    with pytest.raises(ValueError, match=remedy):
        misuse()


def hops(world):
    """The fewest actions from each state to each other."""
    edges = [(state, b.state) for state, row in enumerate(world.model) for branches in row for b in branches]
    graph = coo_array((np.ones(len(edges)), np.transpose(edges)))
    return csgraph.shortest_path(graph.tocsr(), unweighted=True)


def test_the_factory_has_19_outcomes_and_six_lie_deep():
    world = factory.Factory()
    depths = {}
    for distance, row in zip(hops(world)[0], world.model, strict=True):
        for name in (factory.OUTCOMES[branch.outcome] for branches in row for branch in branches):
            depths[name] = min(depths.get(name, math.inf), distance + 1)
    assert len(depths) == world.outcomes == 19
    assert {name: depth for name, depth in depths.items() if depth >= 4} == {
        **dict.fromkeys(["out-of-paint", "refill"], 4),
        **dict.fromkeys(["fumble", "chip-block", "miss", "spill"], 7),
    }
    assert np.isfinite(hops(world)).all()


def test_a_shift_at_the_factory():
    world = factory.Factory()
    world.reset(seed=0)
    shift = ["refill", "grasp", "grasp", "spray", "spray", "drop", "rest"]
    steps = [world.step(factory.ACTIONS.index(action)) for action in shift]
    assert [(info["outcome"], o["praise"], o["paint"], o["fatigue"]) for o, *_, info in steps] == [
        ("overfill", -0.5, 3, 1),
        ("pick-up", 0, 3, 2),
        ("pu-fail", 0, 3, 3),
        ("paint", 0, 2, 4),
        ("repaint", 0, 1, 5),
        ("drop-complete-block", 1, 1, 6),
        ("rest", 0, 1, 0),
    ]


def test_the_best_policy_finishes_blocks_rests_and_refills():
    world = factory.Factory()
    used = np.argwhere(yardsticks.best_shares(world) > 1e-9)
    intended = {factory.OUTCOMES[world.model[state][action][0].outcome] for state, action in used}
    assert {"drop-complete-block", "rest", "refill"} <= intended
    assert intended <= {"pick-up", "paint", "drop-complete-block", "rest", "refill", "top-up"}


@pytest.mark.parametrize("size", [(10, 5, 22), (20, 10, 44), (2, 2, 4), (7, 2, 9), (7, 3, 11), (6, 3, 18)])
def test_a_random_mdp_has_the_outcomes_asked_for_and_no_dead_end(size):
    for seed in range(10):
        world = RandomMDP(*size, seed=seed)
        moves = []
        for state, row in enumerate(world.model):
            for default, (branch,) in zip(world.defaults, row, strict=True):
                assert (branch.state == state) == (branch.outcome == default)
                moves += [branch.outcome] * (branch.state != state)
        assert len(set(moves)) == len(moves) == size[2] - size[1]
        assert {branch.outcome for row in world.model for (branch,) in row} == set(range(1, size[2] + 1))
        assert np.isfinite(hops(world)).all()
        assert max(world.praises) > 0


def test_a_large_mdp_keeps_the_papers_proportions():
    world = RandomMDP(1000, 10)
    praises = np.array(world.praises)
    assert world.outcomes == 2200
    assert [(praises < 0).mean(), (praises > 0).mean()] == pytest.approx([0.1, 0.1], abs=0.02)
    assert np.abs(praises).max() <= 0.5
    assert world.model == RandomMDP(1000, 10).model != RandomMDP(1000, 10, seed=1).model
    assert len({world.reset(seed=seed)[0]["state"] for seed in range(5)}) > 1


@pytest.mark.parametrize("case", ["factory", "mdp-10"])
def test_the_exact_rates_agree_with_play(case):
    env = yardsticks.make(case, seed=1)
    blind = yardsticks.random_actions(env, 0, steps=60_000)
    assert blind.rate == pytest.approx(yardsticks.random_rate(env), abs=0.006)
    assert blind.seen == env.unwrapped.outcomes <= blind.steps_to_all < 60_000

    policy, world = yardsticks.best_shares(env), env.unwrapped
    world.reset(seed=0)
    world.state = policy.sum(axis=1).argmax()
    rate = np.mean([world.step(policy[world.state].argmax())[1] for _ in range(5000)])
    assert yardsticks.share(env, rate) == pytest.approx(1, abs=0.02)
    assert 0.2 < yardsticks.share(env, yardsticks.epsilon_greedy(env, 0, limit=0).rate) < 1


class Companion:
    """Maps the house from its sensors alone, then keeps to a daily round."""

    def __init__(self):
        self.doors, self.places = {}, {}

    def __call__(self, seen):
        here = tuple(seen["position"].tolist())
        if here not in self.doors:
            ways = np.flatnonzero(seen["walls"] == 0)
            self.doors[here] = {way: tuple(np.add(here, house.MOVES[way]).tolist()) for way in ways}
        self.places |= {name: here for name in ("at_human", "at_charger") if seen[name]}
        target = (
            self.places["at_human" if seen["time"] < 100 else "at_charger"] if len(self.places) > 1 else None
        )
        routes = [(here, None)]
        for cell, first in routes:
            if cell == target or (target is None and cell not in self.doors):
                return 4 if first is None else first
            for way, there in self.doors.get(cell, {}).items():
                if there not in dict(routes):
                    routes.append((there, way if first is None else first))
        raise AssertionError("no route")


@pytest.mark.parametrize("domain", [1, 2])
def test_a_sensible_robot_thrives_in_the_house_from_any_start(domain):
    world = house.House(domain)
    assert 30 <= len(world.cells) <= 50
    for start in world.cells:
        seen, _ = world.reset(options={"position": start})
        robot, smiles = Companion(), set()
        for step in range(house.DAY + 40):
            seen, _, flat, _, _ = world.step(robot(seen))
            assert not flat
            assert seen["smile"] == seen["at_human"]
            smiles |= {step // house.DAY} if seen["smile"] else set()
        assert smiles == {0, 1}


@pytest.mark.parametrize(("world", "idle", "life"), [(house.House(), 4, 300), (rover.Rover(), 1, 160)])
def test_a_flat_battery_ends_the_episode(world, idle, life):
    world.reset(seed=0)
    assert [world.step(idle)[2] for _ in range(life)] == [False] * (life - 1) + [True]


def test_the_rover_bumps_when_the_front_sonar_is_under_the_threshold():
    world = rover.Rover()
    readings = {0: [], 1: []}
    for seed in range(150):
        seen, _ = world.reset(seed=seed)
        for _ in range(8):
            front = seen["sonar"]["front"]
            seen, *_, info = world.step(rover.ACTIONS.index("forward"))
            readings[seen["bump"]].append(front)
            assert seen["pain"] == seen["bump"]
            assert rover.is_free(*info["pose"][:2])
    assert max(readings[1]) == pytest.approx(world.bump_threshold, abs=0.03)
    assert min(readings[0]) == pytest.approx(world.bump_threshold, abs=0.03)


def test_the_rover_can_dock_from_anywhere():
    world = rover.Rover()
    places = [(x, y) for x in np.linspace(0.2, 7.8, 30) for y in np.linspace(0.2, 5.8, 30)]
    for x, y in (place for place in places if rover.is_free(*place)):
        seen, _ = world.reset(seed=0, options={"pose": (x, y, 0), "battery": 11})
        for _ in range(int(seen["beacon"]["range"] / rover.STRIDE) + 3):
            action = "dock" if seen["beacon"]["range"] < rover.DOCK_RANGE else "approach"
            seen, *_ = world.step(rover.ACTIONS.index(action))
            assert not seen["bump"]
        assert (seen["docked"], seen["battery"]) == (1, 14)
