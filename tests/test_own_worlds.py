"""Worlds and purposes as a new user writes them."""

import re
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from typer.testing import CliRunner

import horme
from horme.cli import app
from horme.motivation.acting.routes import Route
from horme.motivation.state.situation import Situation
from horme.skills.control import Control
from horme.skills.goals import Point

MANUAL = Path(__file__).parents[1] / "docs" / "worlds.md"
LOOT = {
    "episode_steps": 100,
    "missions": {"loot": "has_gem"},
    "needs": {"drink": "water > 5"},
    "avoid": {"lava": "pos == [1, 1]"},
}


class Vault(gym.Env):
    """A gem behind a door, its key, a well and lava. The fifth action uses whatever is at hand."""

    MAP = ("...#..", ".L.#..", "...D..", "W..#..", "..K#.G")
    action_space = spaces.Discrete(5)
    observation_space = spaces.Dict(
        {flag: spaces.Discrete(2) for flag in ("door_open", "has_gem", "has_key")}
        | {"pos": spaces.MultiDiscrete([5, 6]), "water": spaces.Discrete(31)}
    )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        start = 0, self.np_random.integers(3)
        self.state = {"door_open": 0, "has_gem": 0, "has_key": 0, "pos": start, "water": 30}
        return self.state, {}

    def step(self, action):
        state = self.state
        state["water"] -= 1
        move = ((-1, 0), (1, 0), (0, -1), (0, 1), (0, 0))[action]
        row, column = np.add(state["pos"], move).clip(0, (4, 5))
        if (cell := self.MAP[row][column]) != "#" and (cell != "D" or state["door_open"]):
            state["pos"] = row, column
        if action == 4:
            state |= {"K": {"has_key": 1}, "G": {"has_gem": 1}, "W": {"water": 30}}.get(cell, {})
            state["door_open"] |= state["has_key"] and state["pos"] == (2, 2)
        return state, 0.0, not state["water"] or cell == "L", False, {}


class Wheeled(gym.Env):
    """Two wheels that lag behind their commands."""

    action_space = spaces.Box(-1.0, 1.0, (2,))
    observation_space = spaces.Dict(
        at=spaces.Box(-1.0, 1.0, (2,)), heading=spaces.Box(-np.pi, np.pi, ()), wheels=action_space
    )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.at, self.heading = self.np_random.uniform(-0.9, 0.9, 2), self.np_random.uniform(-np.pi, np.pi)
        self.wheels = np.zeros(2)
        return vars(self).copy(), {}

    def step(self, action):
        self.wheels = (self.wheels + action) / 2
        self.heading = (self.heading + 0.2 * (self.wheels[1] - self.wheels[0]) + np.pi) % (2 * np.pi) - np.pi
        ahead = np.array([np.cos(self.heading), np.sin(self.heading)])
        self.at = (self.at + 0.1 * self.wheels.mean() * ahead).clip(-1, 1)
        return vars(self).copy(), 0.0, False, False, {}


@pytest.fixture
def tanks(tmp_path, monkeypatch):
    """A folder with the manual's world. Gives a function that runs a command on its purpose, with an edit."""
    world, purpose = re.findall(r"```\w+\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)[:2]
    monkeypatch.chdir(tmp_path)
    Path("tanks.py").write_text(world)

    def run(line, old="", new=""):
        assert old in purpose
        Path("purpose.yaml").write_text(purpose.replace(old, new, 1))
        return CliRunner().invoke(app, line.split(), catch_exceptions=False).output

    return run


def test_the_manuals_world_and_purpose_fit(tanks):
    said = tanks("check purpose.yaml --steps 20")
    assert "is valid" in said
    assert "Notice" not in said


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("upper > 80", "upper > 100", "'overflow' cannot be true: the observation space keeps upper between"),
        ("low: 20, high: 60", "low: 200, high: 600", "'level' cannot be true for target = "),
        ("observation[0]", "0", "'overflow' reads nothing of the observation"),
        ("abs(lower - target) < 2", "lower == target", "'level' uses == on a quantity with fractions"),
        ("hold: 20", "hold: 200", "'level' must hold for 200 steps, but an episode has 100."),
        ("lower - target", "lower - 40", "'level' never uses its variable 'target'"),
        ("{low: 20, high: 60}", "[20, 60]", "For all between, write {low: 20, high: 60}."),
        ("low: 20", "low:20", "unknown key 'low:20'. Put a space after the colon."),
        ("abs(", "gamma(", "sin, sqrt, sum"),
    ],
)
def test_a_slip_is_named(tanks, old, new, expected):
    assert expected in tanks("check purpose.yaml", old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("< 2", "< 0.001"),
        ("upper > 80", "upper >= 100"),
        ("upper > 80", "upper // 10 == 9"),
        ("upper > 80", "terminated"),
        ("upper > 80", "{goal: 'observation[i] > 80', for_any: {i: [0, 1]}}"),
    ],
)
def test_what_only_looks_like_a_slip_is_not(tanks, old, new):
    said = tanks("check purpose.yaml", old, new)
    assert "is valid" in said
    assert "Notice" not in said


def test_learn_names_a_slip_and_do_says_that_the_world_cannot_draw(tanks):
    assert "must hold for 200 steps" in tanks("learn purpose.yaml --out m --steps 0", "hold: 20", "hold: 200")
    assert "It cannot draw itself" in tanks("do m level --video film.gif")


def test_do_says_when_the_world_cut_it_short(tanks):
    Path("tanks.py").write_text(Path("tanks.py").read_text().replace("False, False", "True, False"))
    tanks("learn purpose.yaml --out m --steps 0")
    assert "Not met.\nThe world terminated the episode at step 1." in tanks("do m level")


def test_a_file_that_is_named_as_a_module_is_pointed_to(tanks):
    Path("boiler.py").touch()
    assert "write `boiler.py` before the colon" in tanks("init boiler:Boiler --out -")


def test_a_class_in_an_installed_module_is_a_world():
    robot = horme.Robot({"env": "gymnasium.envs.toy_text:FrozenLakeEnv", "args": {"map_name": "8x8"}})
    assert robot.world.env.observation_space.n == 64


def test_slips_in_python_are_named():
    class Vague(Vault):
        def step(self, action):
            return self.state, 0.0, np.zeros(2, bool), False, {}

    with pytest.raises(horme.HormeError, match="Give a path or a dict; a world is env="):
        horme.Robot(Vault())
    with pytest.raises(horme.HormeError, match="one truth each"):
        horme.Robot({}, env=Vague).learn(1)


# With seed 0 the open door once passed for tested. With seed 2 the first drink comes at the last moment.
@pytest.mark.parametrize(("seed", "steps"), [(0, 900), (2, 700)])
def test_the_gem_is_fetched_and_self_tests_outlast_a_drink(seed, steps):
    robot = horme.Robot(LOOT, env=Vault, seed=seed).learn(steps)
    assert robot.evaluate(2)["loot"]["competence"] == 1
    effects = {effect for operator in robot.account()["operators"] for effect in operator["effects"]}
    assert effects >= {"has_key = 1", "door_open = 1", "has_gem = 1", "water = 30"}
    assert robot.mind.record(robot.scope.desires["loot"]).ever_met


def test_a_vehicle_heads_straight_for_a_goal_in_sight_and_round_a_pond(monkeypatch):
    monkeypatch.setattr(Control, "study", lambda *_: None)  # a route needs no networks
    purpose = {"episode_steps": 50, "missions": {"go": "at[0] > 0.9"}, "avoid": {"pond": "norm(at) < 0.3"}}
    mind, scope = (robot := horme.Robot(purpose, env=Wheeled).learn(2500)).mind, robot.scope
    point = Point.plain(np.arange(2), np.full(2, 0.12), np.zeros((1, 2)))

    def straight(turn):
        """For each trip round the pond by this angle that takes a route, whether it aims at the goal."""
        for angle in np.arange(8) * np.pi / 4:
            start, goal = (0.7 * np.array([np.cos(a), np.sin(a)]) for a in (angle, angle + turn))
            situation = Situation(mind, scope, np.random.default_rng(0), learning=False)
            situation.observe(np.r_[start, np.zeros(4)])
            if (route := Route(situation, point, goal, always=False)).is_needed:
                yield (route.waypoint() == goal).all()

    assert np.mean([*straight(1.3)]) > 0.7
    assert set(straight(np.pi)) == {False}
