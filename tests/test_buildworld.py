"""BuildWorld follows its rules, and what its architect is given agrees with it."""

from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st

from horme.envs.blueprint import Blueprint
from horme.envs.buildworld import ACTIONS, BuildWorld
from horme.purpose import read_purpose
from horme.world.layout import Layout

EXAMPLES = Path(__file__).parents[1] / "examples"
DIAGONAL = [(5 - i, i) for i in range(6)]


def arranged(agent, blocks, held=None, size=(5, 6)):
    world = BuildWorld(*size, len(blocks))
    world.agent, world.blocks, world.held = agent, list(blocks), held
    return world


def batch(observation):
    return {name: np.array([value]) for name, value in observation.items()}


@pytest.mark.filterwarnings("error")
def test_it_passes_the_checker_and_lasts_forty_steps():
    env = gym.make("horme.envs:horme/BuildWorld-v0", render_mode="rgb_array")
    check_env(env.unwrapped)
    env.reset(seed=0)
    assert [env.step(i % 6)[1:4] for i in range(40)] == [(0, False, False)] * 39 + [(0, False, True)]
    assert Layout.of(env.observation_space).size - 1 == 3 + 3 * 3


def test_blocks_start_apart_and_the_agent_anywhere():
    world = BuildWorld()
    starts = [world.reset(seed=seed)[0] for seed in range(400)]
    assert all(len(np.unique(start["blocks"], axis=0)) == 3 and not start["holding"] for start in starts)
    assert len({tuple(start["agent"]) for start in starts}) == 30
    assert any((start["blocks"] == start["agent"]).all(1).any() for start in starts)


def test_a_block_is_lifted_carried_and_dropped_only_on_a_free_cell():
    world = arranged((0, 0), [(0, 0), (1, 0), (4, 5)])
    for action, held, cell in [
        ("toggle", 0, (0, 0)),
        ("west", 0, (0, 0)),
        ("east", 0, (1, 0)),
        ("toggle", 0, (1, 0)),
        ("south", 0, (1, 1)),
        ("toggle", None, (1, 1)),
        ("north", None, (1, 1)),
    ]:
        world.step(ACTIONS.index(action))
        assert (world.held, world.blocks[0]) == (held, cell)


@pytest.mark.parametrize("args", [{"width": 1}, {"height": 2.5}, {"blocks": 0}, {"blocks": 31}])
def test_an_impossible_grid_is_refused(args):
    with pytest.raises(ValueError, match=f"{next(iter(args))} must be a whole number"):
        BuildWorld(**args)


@settings(max_examples=40, deadline=None, database=None, derandomize=True)
@given(st.integers(0, 999), st.integers(1, 4), st.lists(st.integers(0, 7), min_size=20, max_size=40))
def test_the_dynamics_foretell_the_world(seed, blocks, actions):
    world = BuildWorld(2, 3, blocks)
    state = batch(world.reset(seed=seed)[0])
    for action in np.minimum(actions, 5):
        foretold, state = Blueprint(2, 3).dynamics(state, action[None]), batch(world.step(action)[0])
        assert all((foretold[name] == value).all() for name, value in state.items())


@pytest.mark.parametrize(
    ("task", "world", "variables", "steps"),
    [
        ("grasp", arranged((0, 0), [(2, 1), (4, 4), (0, 5)]), {}, 4),
        ("grasp", arranged((2, 1), [(2, 1), (4, 4), (0, 5)], 0), {}, 0),
        ("place", arranged((0, 0), [(2, 1), (4, 4), (0, 5)]), {"target": (2, 2)}, 6),
        ("place", arranged((0, 5), [(2, 1), (4, 4), (0, 5)], 2), {"target": (2, 2)}, 6),
        ("place", arranged((2, 2), [(2, 2), (4, 4), (0, 5)], 0), {"target": (2, 2)}, 1),
        ("place", arranged((0, 0), [(2, 2), (4, 4), (0, 5)]), {"target": (2, 2)}, 0),
        ("h-line", arranged((0, 0), [(3, 2), (1, 2), (2, 2)]), {}, 0),
        ("h-line", arranged((3, 2), [(3, 2), (1, 2), (2, 2)], 0), {}, 1),
        ("h-line", arranged((4, 2), [(4, 2), (1, 2), (2, 2)]), {}, 3),
        ("v-line", arranged((0, 0), [(2, 3), (2, 5), (2, 4)]), {}, 0),
        ("v-line", arranged((3, 3), [(3, 3), (2, 5), (2, 4)]), {}, 3),
        ("shapes", arranged((0, 0), DIAGONAL[::-1], size=(6, 6)), {"shape": DIAGONAL}, 0),
        ("shapes", arranged((5, 0), DIAGONAL, 0, size=(6, 6)), {"shape": DIAGONAL}, 1),
        ("shapes", arranged((0, 0), [(3, 0), *DIAGONAL[1:]], size=(6, 6)), {"shape": DIAGONAL}, 7),
    ],
)
def test_goals_and_heuristics_agree_with_a_count_by_hand(task, world, variables, steps):
    observation, layout = world.step(0)[0], Layout.of(world.observation_space)
    scope = read_purpose(EXAMPLES / ("build_shapes.yaml" if task == "shapes" else "build.yaml")).bind(layout)
    met = scope.desires[task].stages[0].holds(layout.flatten(observation)[None], None, variables)
    assert met == (steps == 0)
    if steps:
        heuristic = getattr(Blueprint(world.width, world.height), task.replace("-", "_"))
        assert heuristic(batch(observation), **batch(variables)) == steps
