"""Things that run on rails or coast, and hands that trail their set points."""

from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from toys import SEND, Ice

import horme
from horme.motivation.state.repertoire import Repertoire
from horme.skills.aiming import aim
from horme.skills.body import survey

EXAMPLES = Path(__file__).parent.parent / "examples"


class Cabinet(gym.Env):
    """A hand on a spring, in two stacked frames. A knob on a rail follows it only while it is gripped."""

    action_space = spaces.Box(-1.0, 1.0, (4,), np.float32)
    observation_space = spaces.Box(-2.0, 2.0, (12,), float)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.hand, self.knob = np.array([0, 0, 0.25]), np.r_[self.np_random.uniform(-0.1, 0.1), 0.2, 0]
        self.aim, self.speed, self.time = self.hand, np.zeros(3), 0
        self.frame = np.r_[self.hand, self.knob]
        return self.sense(), {}

    def step(self, action):
        self.aim = np.clip(self.aim + 0.02 * action[:3], [-0.4, -0.4, 0], 0.4)
        self.speed = 0.45 * self.speed + 0.12 * (self.aim - self.hand)
        if action[3] > 0 and np.linalg.norm(self.hand - self.knob) < 0.04:
            self.knob = self.knob + np.array(
                [0, np.clip(self.speed[1], -0.1 - self.knob[1], 0.2 - self.knob[1]), 0]
            )
        self.hand, self.time = self.hand + self.speed, self.time + 1
        return self.sense(), 0.0, False, self.time == 200, {}

    def sense(self):
        before, self.frame = self.frame, np.r_[self.hand, self.knob]
        return np.r_[self.frame, before]


def test_a_hand_on_a_spring_is_known_to_settle_and_its_echo_is_no_hand():
    mind = horme.Robot({}, env=Cabinet).learn(240).mind
    body = survey(mind.experience, mind.layout)
    assert np.flatnonzero(body.driven).tolist() == [0, 1, 2]
    top_speed = np.diag(body.effect)[:3] / (1 - body.carry[:3])
    assert top_speed[:2] == pytest.approx(0.02, rel=0.01)  # the third axis is often on the floor


def test_a_knob_that_can_be_neither_lifted_nor_pushed_is_dragged():
    purpose = {"features": {"knob": "observation[3:6]"}, "missions": {"open": "knob[1] < 0.05"}}
    robot = horme.Robot(purpose, env=Cabinet).learn(6000)
    assert Repertoire(robot.mind, robot.scope).handle(3).kind == "drag"
    assert robot.evaluate(5)["open"]["competence"] == 1


def test_a_disc_is_struck_to_spots_that_the_hand_cannot_reach():
    robot = horme.Robot({"missions": {"send": SEND}}, env=Ice, seed=1).learn(2000)
    assert robot.mind.experience.rows[:, robot.scope.expression("hand").columns].max() <= 0.35
    assert robot.evaluate(20)["send"]["kept"] >= 0.8


@pytest.mark.parametrize("seed", [0, 1])
def test_a_puck_that_coasts_is_soon_known_to_and_is_struck_clear_of_the_table(seed):
    robot = horme.Robot(EXAMPLES / "slide.yaml", seed=seed)
    for _ in range(12):
        if (effect := Repertoire(robot.learn(500).mind, robot.scope).handle(0)) and effect.kind == "strike":
            break
    assert effect.kind == "strike"
    env, heights = robot.world.env, []
    observation, _ = env.reset(seed=0)
    policy = robot.pursue("slide", spot=observation["achieved_goal"] + [0.4, 0, 0])
    for _ in range(25):
        observation, *_ = env.step(policy(observation))
        heights.append(observation["observation"][2] - observation["achieved_goal"][2])
    assert 0.004 < min(heights) < 0.03


@pytest.mark.parametrize("seed", range(5))
def test_aim_undoes_a_twist_and_ignores_stray_shots(seed):
    rng = np.random.default_rng(seed)
    twist = np.eye(2) + rng.normal(0, 0.1, (2, 2))

    def coast(blows):
        return (launch := blows @ twist) * np.linalg.norm(launch, axis=-1, keepdims=True)

    shifts = coast(blows := rng.uniform(-1, 1, (400, 2)))
    shifts[::12] = rng.normal(0, 0.5, shifts[::12].shape)
    wanted = coast(rng.uniform(0.3, 0.7, 2))
    assert coast(aim(np.stack([blows, shifts], 1), wanted)) == pytest.approx(wanted, abs=0.03)


def test_meta_world_s_drawer_opens_from_its_purpose_file_alone():
    robot = horme.Robot(EXAMPLES / "metaworld" / "drawer_open.yaml", seed=3).learn(2500)
    env, policy = robot.world.env, robot.pursue("open")
    observation, _ = env.reset()
    for _ in range(300):
        observation, *_, info = env.step(policy(observation))
    assert info["success"]
