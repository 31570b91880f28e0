"""Faults reported of other learners, cases 1 to 8: spaces and observations."""

import random

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from toys import REACH, Plane

import horme

FEW = 120  # steps: all random, so that no network is trained


class Echo(gym.Env):
    """It keeps every action, and observes whatever `sense` makes of the step's number."""

    def __init__(self, action_space=None, observation_space=None, sense=lambda step: step % 2):
        self.action_space = action_space or spaces.Discrete(2)
        self.observation_space = observation_space or spaces.Discrete(2)
        self.sense, self.sent = sense, []

    def reset(self, *, seed=None, options=None):
        return self.sense(0), {}

    def step(self, action):
        self.sent.append(action)
        return self.sense(len(self.sent)), 0.0, False, False, {}


def sent(space, steps=FEW):
    env = Echo(space, spaces.Box(0, 9, (), float))
    horme.Robot({}, env=env).learn(steps)
    assert all(map(space.contains, env.sent))
    return np.array(env.sent)


def rows(env):
    return horme.Robot(REACH, env=env).learn(FEW).mind.experience.rows


def nested():
    arm = spaces.Dict(mode=spaces.MultiDiscrete([2, 7]), heat=spaces.Box(0, 9, ()))
    observation = {"arm": {"mode": [1, 6], "heat": 4.5}, "mission": "go", "direction": "undeclared"}
    return Echo(None, spaces.Dict(arm=arm, mission=spaces.Text(9)), lambda _: observation)


def test_01_each_item_of_a_tuple_is_a_feature():
    robot = horme.Robot({"env": "Blackjack-v1", "missions": {"high": "observation[0] > 11"}}).learn(FEW)
    assert robot.evaluate(10)["high"]["competence"] >= 0.8


def test_01_nested_leaves_are_features_and_text_is_skipped_with_a_notice(caplog):
    robot = horme.Robot({"episode_steps": 3}, env=nested()).learn(10)
    assert robot.do("arm.mode[1] == 6 and arm.heat == 4.5").already
    assert caplog.messages == ["'mission' is skipped: it is not a fixed set of numbers."]


def test_01_asking_for_text_fails_before_practice():
    with pytest.raises(horme.HormeError, match=r"missions\.obey: 'mission'"):
        horme.Robot({"missions": {"obey": "mission == 1"}}, env=nested())


@pytest.mark.parametrize(
    ("space", "count"), [(spaces.Discrete(3, start=-1), 3), (spaces.MultiDiscrete([3, 3], start=[-1, 5]), 9)]
)
def test_02_offset_actions_are_all_tried_and_offset_observations_stay_distinct(space, count):
    env = Echo(space, spaces.Discrete(19, start=2), lambda step: 2 + step % 19)
    robot = horme.Robot({}, env=env).learn(FEW)
    assert all(map(space.contains, env.sent))
    assert len(np.unique(env.sent, axis=0)) == count
    assert set(robot.mind.experience.rows[:, 0]) == set(range(2, 21))


@pytest.mark.parametrize("low", [-np.inf, 0])
def test_03_unbounded_actions_are_refused_before_a_move(low):
    env = Echo(spaces.Box(low, np.inf, (2,)))
    with pytest.raises(horme.HormeError, match=r"unbounded.*finite limits.*`wrappers:`"):
        horme.Robot({}, env=env).learn(FEW)
    assert env.sent == []


@pytest.mark.filterwarnings("error")
def test_04_exploration_covers_each_lopsided_range():
    space = spaces.Box(np.float32([0, -5, 2]), np.float32([1, 20, 2]))
    actions = sent(space)
    assert (actions.min(0).tolist(), actions.max(0).tolist()) == ([0, -5, 2], [1, 20, 2])
    assert np.histogram(actions[:, 1], 4)[0].all()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_05_saturated_actions_lie_in_the_space_whatever_its_precision(dtype):
    actions = sent(spaces.Box(-0.1, 0.1, (2,), dtype))
    assert (actions.dtype, actions.min(), actions.max()) == (dtype, dtype(-0.1), dtype(0.1))


def test_05_float64_readings_in_a_float32_space_leave_jax_as_it_was():
    import jax

    env = Plane()
    env.observation_space["hand"] = spaces.Box(-1, 1, (2,), np.float32)
    robot = horme.Robot({"missions": {"stay": {"goal": "hand[0] > 0", "hold": "forever"}}}, env=env).learn(
        400
    )
    assert robot.mind.skills[0].lessons
    assert not jax.config.jax_enable_x64


class Faulty(Plane):
    def __init__(self, reading, fails):
        super().__init__()
        self.reading, self.fails = reading, fails

    def sense(self):
        return super().sense() | ({"hand": np.array([0, self.reading])} if self.fails(self.steps) else {})


@pytest.mark.parametrize("reading", [np.nan, -np.inf, np.finfo(np.float32).max])
def test_06_a_faulty_reading_is_named_and_not_learned_from(reading, caplog, tmp_path):
    horme.Robot(REACH, env=Faulty(reading, lambda step: step % 37 == 0 and step)).learn(400, out=tmp_path)
    assert [message[:40] for message in caplog.messages] == ["hand[1] gave NaN or infinity at step 37."]
    robot = horme.load(tmp_path)
    rows, steps = robot.mind.experience.rows, robot.mind.experience.steps()
    assert np.abs(rows).max() <= 1
    assert np.abs(rows[steps + 1, :2] - rows[steps, :2]).max() < 0.1501
    action = robot.pursue("reach")({"hand": [0, reading], "puck": [0, 0], "noise": 0})
    assert Plane().action_space.contains(action)


def test_07_a_world_may_reuse_its_arrays():
    class Thrifty(Plane):
        def __init__(self):
            super().__init__()
            self.shared = {"hand": np.zeros(2), "puck": np.zeros(2), "noise": np.zeros(())}

        def sense(self):
            for name, value in super().sense().items():
                self.shared[name][...] = value
            return self.shared

    assert np.array_equal(rows(Thrifty), rows(Plane))


class Shuffled(Plane):
    def __init__(self):
        super().__init__()
        self.observation_space = spaces.Dict(list(self.observation_space.items())[::-1])

    def sense(self):
        return dict(random.sample(list(super().sense().items()), 3))


def test_08_keys_are_matched_by_name(tmp_path):
    horme.Robot(REACH, env=Plane).learn(50, out=tmp_path)
    resumed = horme.load(tmp_path, env=Shuffled).learn(FEW - 50)
    assert np.array_equal(resumed.mind.experience.rows, rows(Plane))
    with pytest.raises(horme.HormeError, match="has no 'puck'"):
        resumed.pursue("reach")({"hand": [0, 0], "noise": 0, "pukc": [0, 0]})
