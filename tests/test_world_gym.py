"""Opening and stepping worlds."""

import sys

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from horme.errors import HormeError
from horme.world.gym import open_world
from horme.world.spec import WorldSpec

WHERE = {"env": "p.yaml:1", "args": "p.yaml:2", "wrappers": "p.yaml:3"}
FORWARD = np.float32([0, 1])
WORLD_FILE = """
import gymnasium
from horme_test_sibling import HEIGHT

class Shelf(gymnasium.Env):
    observation_space = gymnasium.spaces.Discrete(100)
    action_space = gymnasium.spaces.Discrete(2)

    def __init__(self, extra=0):
        self.height = HEIGHT + extra

    def reset(self, *, seed=None, options=None):
        return self.height, {}

class Doubled(gymnasium.ObservationWrapper):
    def observation(self, height):
        return 2 * height

class Raised(gymnasium.ObservationWrapper):
    def observation(self, height):
        return height + 1
"""


class Counter:
    """A bare world that hands out one array again and again, and ends at 3."""

    observation_space = spaces.Box(0, 9, (1,), np.float64)
    action_space = spaces.Discrete(2)
    closed = 0

    def reset(self, *, seed=None, options=None):
        self.count = np.zeros(1)
        return self.count, None

    def step(self, action):
        self.count += action
        return self.count, None, self.count[0] == 3, False, None

    def close(self):
        self.closed += 1


class GymCounter(Counter, gymnasium.Env):
    pass


def episode(world, code):
    """The first column of each row, and how the episode ended."""
    rows = [world.reset(0)]
    terminated = truncated = False
    while not (terminated or truncated):
        row, terminated, truncated = world.step(code)
        assert row[-1] == terminated
        rows.append(row)
    return [row[0] for row in rows], terminated, truncated


@pytest.mark.parametrize("env", [Counter(), Counter, lambda: gymnasium.wrappers.Autoreset(GymCounter())])
def test_a_given_world_replaces_the_named_one(env):
    world = open_world(WorldSpec("no_such_module:Nothing-v0", {"bad": 1}), env)
    assert world.time_limit is None
    assert episode(world, FORWARD) == episode(world, FORWARD) == ([0, 1, 2, 3], True, False)


def test_episode_steps_time_out_a_given_world():
    world = open_world(WorldSpec(episode_steps=2), Counter())
    assert episode(world, FORWARD) == episode(world, FORWARD) == ([0, 1, 2], False, True)


@pytest.mark.parametrize(("episode_steps", "length"), [(None, 200), (5, 5), (230, 230)])
def test_episode_steps_replace_the_limit_of_an_id(episode_steps, length):
    world = open_world(WorldSpec("MountainCar-v0", episode_steps=episode_steps))
    rows, terminated, truncated = episode(world, np.float32([0, 1, 0]))
    assert (len(rows) - 1, world.time_limit, terminated, truncated) == (length, length, False, True)


def test_a_given_world_keeps_its_own_shorter_limit():
    env = gymnasium.wrappers.TimeLimit(GymCounter(), 2)
    assert open_world(WorldSpec(episode_steps=50), env).time_limit == 2


def test_the_seed_and_args_reach_the_world():
    expected, _ = gymnasium.make("Blackjack-v1").reset(seed=7)
    assert open_world(WorldSpec("Blackjack-v1")).reset(np.int64(7)).tolist() == [*expected, 0]
    assert open_world(WorldSpec("FrozenLake-v1", {"map_name": "8x8"})).layout.high[0] == 63


def test_only_what_horme_made_is_closed_and_only_once():
    given, made = Counter(), Counter()
    for world in (open_world(WorldSpec(), given), open_world(WorldSpec(), lambda: made)):
        world.close()
        world.close()
    assert (given.closed, made.closed) == (0, 1)


def test_a_refused_world_is_closed_before_it_moves():
    env = Counter()
    env.action_space = spaces.Box(-np.inf, np.inf, (2,))
    with pytest.raises(HormeError, match=r"^p.yaml:1: .*unbounded"):
        open_world(WorldSpec(where=WHERE), lambda: env)
    assert env.closed == 1
    assert not hasattr(env, "count")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "shelf.py").write_text(WORLD_FILE)
    (tmp_path / "horme_test_sibling.py").write_text("HEIGHT = 10")
    (tmp_path / "broken.py").write_text("1 / 0")
    return tmp_path


def test_a_file_gives_the_world_and_wrappers_apply_in_order(folder):
    spec = WorldSpec("shelf.py:Shelf", {"extra": 5}, ("shelf.py:Doubled", "shelf.py:Raised"), folder=folder)
    assert open_world(spec).reset(0)[0] == 31


def test_wrappers_apply_to_a_given_world():
    world = open_world(
        WorldSpec(wrappers=("gymnasium.wrappers:FlattenObservation",)), gymnasium.make("Taxi-v4")
    )
    assert world.layout.leaves[0].shape == (500,)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({}, "No world is named"),
        ({"env": "CartPol-v1"}, r"^p.yaml:1: .*Did you mean 'CartPole-v1'\?.*`module:Env-v0`"),
        ({"env": "Cart Pole-v9"}, "Did you mean 'CartPole-v1'"),
        ({"env": "gymnasum:CartPole-v1"}, "^p.yaml:1: .*No module 'gymnasum'.*Did you mean 'gymnasium'"),
        ({"env": "CartPole-v1", "args": {"gravty": 1}}, "^p.yaml:2: .*gravty"),
        ({"env": "shelve.py:Shelf"}, "^p.yaml:1: .*no file.*Did you mean 'shelf.py'"),
        ({"env": "shelf.py:Shef"}, "^p.yaml:1: .*Did you mean 'Shelf'"),
        ({"env": "shelf.py"}, "^p.yaml:1: .*as in `shelf.py:Class`"),
        ({"env": "qqqq:Shelf"}, r"^p.yaml:1: .*No module 'qqqq'.*beside the purpose\.$"),
        ({"env": "os:getcwd"}, "^p.yaml:1: .*neither a Gymnasium id nor a gymnasium.Env class"),
        ({"env": "broken.py:World"}, "^p.yaml:1: .*ZeroDivisionError"),
        ({"env": "CartPole-v1", "wrappers": ("ClipAction",)}, "^p.yaml:3: .*`module:Class`"),
        ({"env": "CartPole-v1", "wrappers": ("gymnasium.wrappers:ClipActon",)}, "^p.yaml:3: .*'ClipAction'"),
    ],
)
def test_a_bad_spec_is_located_and_explained(fields, message, folder):
    with pytest.raises(HormeError, match=message):
        open_world(WorldSpec(**fields, folder=folder, where=WHERE))


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium_robotics", None)
    with pytest.raises(
        HormeError, match=r'^p.yaml:1: .*`pip install "\.\[robots\]"` in horme\'s checkout\.$'
    ):
        open_world(WorldSpec("gymnasium_robotics:FetchPush-v4", where=WHERE))


def test_what_is_no_world_is_refused():
    with pytest.raises(HormeError, match="as `env: CartPole-v1`"):
        open_world(WorldSpec(), "CartPole-v1")


def test_the_old_gym_interface_is_named():
    env = Counter()
    env.step = lambda action: (env.count, 0.0, False, {})
    world = open_world(WorldSpec(), env)
    world.reset(0)
    with pytest.raises(HormeError, match=r"step must return \(observation, reward, terminated, truncated"):
        world.step(FORWARD)


def test_a_fault_in_making_the_users_world_gives_its_line(tmp_path):
    (tmp_path / "arm.py").write_text("import json\n\ndef make():\n    json.loads('')\n")
    with pytest.raises(HormeError, match=r"JSONDecodeError: .* \(arm\.py:4\)$"):
        open_world(WorldSpec("arm.py:make", folder=tmp_path))
