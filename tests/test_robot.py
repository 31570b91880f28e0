import os
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from toys import REACH, TURN, Dial, Plane, play

import horme
from horme.memory import folder

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    path = tmp_path_factory.mktemp("reach") / "memory"
    horme.Robot(REACH, env=Plane).learn(out=path)
    return path


def same_arrays(first, second):
    first, second = folder.read(first).arrays, folder.read(second).arrays
    return first.keys() == second.keys() and all(
        np.array_equal(first[name], second[name], equal_nan=True) for name in first
    )


def test_it_stops_by_itself_when_competent(memory):
    robot = horme.load(memory, env=Plane)
    assert robot.standing()["reach"]["verdict"] == "competent"
    assert robot.steps < 5000
    score = robot.evaluate(20)["reach"]
    assert score["competence"] >= 0.95
    assert score["interval"][0] < score["competence"] <= score["interval"][1]


def test_a_policy_reaches_and_keeps_a_named_spot(memory):
    policy = horme.load(memory).pursue("reach", spot=[0.7, -0.7])
    assert (policy.status, policy.desire) == ("running", "reach")
    hands = [observation["hand"] for observation in play(Plane(), policy, 1)]
    assert np.linalg.norm(np.subtract(hands[-5:], [0.7, -0.7]), axis=1).max() < 0.15
    assert policy.status == "met"


@pytest.mark.parametrize(
    ("goal", "true"),
    [
        ("hand[0] > 0.7", lambda o: o["hand"][0] > 0.7),
        (
            "hand[0] < -0.5 and 0.2 < hand[1] < 0.6",
            lambda o: o["hand"][0] < -0.5 and 0.2 < o["hand"][1] < 0.6,
        ),
        ("hand[0] + hand[1] > 1", lambda o: o["hand"].sum() > 1),
        ("norm(hand) > 0.8", lambda o: np.linalg.norm(o["hand"]) > 0.8),
    ],
)
def test_a_new_condition_needs_no_practice(memory, goal, true):
    robot = horme.load(memory)
    assert sum(true(play(Plane(), robot.pursue(goal), seed)[-1]) for seed in range(10)) >= 9


def test_unset_variables_are_drawn_afresh(memory):
    robot = horme.load(memory)
    assert robot.pursue("reach").variables != robot.pursue("reach").variables


@pytest.mark.parametrize("goal", ["hand[0] > 5", "noise > 2"])
def test_a_goal_out_of_reach_has_no_plan(memory, goal):
    outcome = horme.load(memory, env=Plane).do(goal)
    assert not outcome.met
    assert outcome.no_plan
    assert outcome.margin < 0


def test_acting_needs_neither_the_world_nor_jax(memory):
    code = f"""
import sys, horme
policy = horme.load({str(memory)!r}).pursue("reach", spot=[0.5, 0.5])
action = policy({{"hand": [-0.5, 0.5], "puck": [0, 0], "noise": 0.5}})
assert action[1] > 0.5 and not {{"jax", "gymnasium", "scipy"}} & set(sys.modules), action
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_doing_and_evaluating_leave_the_memory_as_it_was(memory, tmp_path):
    robot = horme.load(memory, env=Plane)
    robot.do("reach")
    robot.evaluate(2)
    robot.save(tmp_path / "again")
    assert same_arrays(memory, tmp_path / "again")
    assert folder.read(memory).meta == folder.read(tmp_path / "again").meta


def test_every_step_and_reset_is_counted():
    env = Plane()
    robot = horme.Robot(REACH, env=env).learn(steps=433).learn(steps=0).learn(minutes=0)
    assert (env.steps, robot.steps, robot.resets, env.closed) == (433, 433, env.resets, 0)


def test_another_purpose_keeps_the_skills(memory):
    robot = horme.load(memory, env=Plane, purpose={"missions": {"east": "hand[0] > 0.6"}})
    assert robot.standing()["east"]["tests"] == 0
    assert robot.evaluate(10)["east"]["competence"] == 1


def test_stages_are_met_in_order_and_held(memory):
    purpose = {"missions": {"tour": {"goal": ["hand[0] > 0.7", "hand[0] < -0.7"], "hold": 3}}}
    policy = horme.load(memory, purpose=purpose).pursue("tour")
    east = np.array([observation["hand"][0] for observation in play(Plane(limit=60), policy, 0)])
    assert policy.status == "met"
    assert east.max() > 0.7
    assert (east[-3:] < -0.7).all()


def test_a_goal_that_is_never_reached_is_reported_as_such():
    robot = horme.Robot({"missions": {"far": "hand[0] > 3"}}, env=Plane).learn(steps=600)
    assert robot.standing()["far"]["verdict"] == "never reached"


def test_a_changed_world_is_refused(memory):
    env = Plane()
    env.action_space = spaces.Box(-2.0, 1.0, (3,), np.float32)
    with pytest.raises(horme.HormeError, match=r"not the world.*action"):
        horme.load(memory, env=env)


def test_another_world_with_the_same_spaces_is_refused(tmp_path):
    horme.Robot({"env": "CartPole-v1"}).save(tmp_path)
    with pytest.raises(horme.HormeError, match="was CartPole-v1 and is now CartPole-v0"):
        horme.load(tmp_path, purpose={"env": "CartPole-v0"})


def test_a_folder_that_is_no_memory_is_refused_before_practice(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    env = Plane()
    with pytest.raises(horme.HormeError, match="not a memory"):
        horme.Robot(REACH, env=env).learn(steps=10, out=tmp_path)
    assert (env.steps, os.listdir(tmp_path)) == (0, ["notes.txt"])  # noqa: PTH208


@pytest.mark.parametrize("budget", [{"steps": -1}, {"steps": 2.5}, {"steps": "9"}, {"minutes": float("nan")}])
def test_a_bad_budget_is_named(budget):
    with pytest.raises(horme.HormeError, match=f"{next(iter(budget))} is"):
        horme.Robot(REACH, env=Plane).learn(**budget)


def test_free_play_prepares_for_goals_given_later():
    robot = horme.Robot({"features": {"it": "hand"}}, env=Plane).learn(steps=1000)
    assert robot.standing() == {}
    assert sum(robot.do("distance(it, [0.4, 0.4]) < 0.2").met for _ in range(10)) >= 9


class Slider(gym.Env):
    """A nested observation, and a slider that the first component of any kind of action moves."""

    observation_space = spaces.Dict(
        arm=spaces.Dict(slider=spaces.Box(-9.0, 9.0, (), float), lamps=spaces.MultiBinary(2)),
        dials=spaces.Tuple([spaces.Discrete(3, start=4), spaces.MultiDiscrete([2, 3])]),
    )

    def __init__(self, action_space):
        self.action_space = action_space

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.slider, self.speed = self.np_random.uniform(-1, 1), 0.0
        return self.sense(), {}

    def step(self, action):
        assert self.action_space.contains(action)
        self.slider = np.clip(
            self.slider + (np.ravel(action)[0] - 0.5) * self.np_random.uniform(0.5, 1), -9, 9
        )
        return self.sense(), 0.0, False, False, {}

    def sense(self):
        lamps = np.array([self.slider > 0, 1], np.int8)
        return {"arm": {"slider": np.array(self.slider), "lamps": lamps}, "dials": (5, np.array([0, 2]))}


@pytest.mark.parametrize(
    "action_space",
    [
        spaces.Discrete(3, start=-1),
        spaces.MultiDiscrete([3, 2], start=[-1, 5]),
        spaces.MultiBinary(2),
        spaces.Box(np.array([-1.0, 2.0]), np.array([3.0, 2.0]), dtype=float),
    ],
    ids=str,
)
def test_it_learns_with_every_kind_of_action(action_space):
    purpose = {"episode_steps": 40, "missions": {"slide": "arm.slider > 5"}}
    robot = horme.Robot(purpose, env=Slider(action_space)).learn(steps=1200)
    assert robot.evaluate(10)["slide"]["kept"] >= 0.9


def test_it_learns_to_bring_a_thing_that_it_must_touch():
    spot = {"low": [-0.6, -0.6], "high": [0.6, 0.6]}
    purpose = {"missions": {"bring": {"goal": "distance(puck, spot) < 0.15", "for_any": {"spot": spot}}}}
    robot = horme.Robot(purpose, env=Plane(limit=40)).learn(steps=2500)
    assert robot.evaluate(20)["bring"]["competence"] >= 0.85


def test_the_fetch_arm_reaches_by_the_worlds_own_test():
    robot = horme.Robot(EXAMPLES / "reach.yaml").learn(steps=1000)
    env, wins = gym.make("gymnasium_robotics:FetchReach-v4"), 0
    for seed in range(10):
        policy = robot.pursue("reach", spot=env.reset(seed=seed)[0]["desired_goal"])
        last = play(env, policy, seed)[-1]
        wins += np.linalg.norm(last["achieved_goal"] - last["desired_goal"]) < 0.05
    assert wins == 10


def test_a_pole_is_balanced_until_the_time_limit():
    robot = horme.Robot(EXAMPLES / "cartpole.yaml").learn(steps=6000)
    assert robot.evaluate(10)["balance"]["competence"] >= 0.8


def test_an_angle_that_wraps_round_is_turned_the_short_way():
    world = Dial()
    robot = horme.Robot({"missions": {"turn": TURN}}, env=world).learn(1000)
    for sign in (1, -1):
        world.reset(seed=0)
        world.angle, policy = 2.6 * sign, robot.pursue("turn", wanted=-2.6 * sign)
        for _ in range(6):
            world.step(policy({"angle": world.angle}))
        assert world.angle == pytest.approx(-2.6 * sign, abs=0.2)
