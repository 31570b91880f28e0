"""The benchmark's tasks, each scored by its world's own test, and the disguises that a world can wear."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import gymnasium as gym
import numpy as np
from ruamel.yaml import YAML
from scoring import success

EXAMPLES = Path(__file__).parent.parent / "examples"


def read_example(name):
    return YAML(typ="safe").load(EXAMPLES / f"{name}.yaml")


def upright(observation, terminated, info):
    return abs(math.atan2(observation[1], observation[0])) < 0.2 and abs(observation[2]) < 1


def reported(key):
    return lambda observation, terminated, info: info[key]


@dataclass(frozen=True)
class Task:
    example: str
    steps: int
    target: float
    succeeded: Callable  # of the episode's last observation, terminated and info
    also: dict[str, Callable] = field(default_factory=dict)  # conditions that were never practised

    @property
    def purpose(self):
        return read_example(self.example)

    def make(self):
        return gym.make(self.purpose["env"])

    def variables(self, observation):
        """The world's own goal, for a mission that takes one."""
        return {"spot": observation["desired_goal"]} if isinstance(observation, dict) else {}

    def policy_for(self, robot):
        """From an episode's first observation to the robot's policy for it."""
        (mission,) = self.purpose["missions"]
        return lambda first: robot.pursue(mission, **self.variables(first))

    def success(self, robot, env, **options):
        return success(env, self.policy_for(robot), self.succeeded, **options)


class Disguise(gym.Wrapper):
    """A Fetch world with one shuffled sensor array in centimetres, and shuffled actions with other bounds."""

    ORDER = (2, 3, 0, 1)

    def __init__(self, env):
        super().__init__(env)
        size = env.observation_space["observation"].shape[0]
        self.shuffle = np.random.default_rng(size).permutation(size)
        self.observation_space = gym.spaces.Dict(sensors=gym.spaces.Box(-np.inf, np.inf, (size,), float))
        self.action_space = gym.spaces.Box(np.array([0, -20, 3, -0.1]), np.array([1, 5, 9, 0.1]), dtype=float)

    def reset(self, **options):
        observation, info = self.env.reset(**options)
        return self.hide(observation), info

    def step(self, action):
        low, high = self.action_space.low, self.action_space.high
        observation, *rest = self.env.step((2 * (action - low) / (high - low) - 1)[list(self.ORDER)])
        return self.hide(observation), *rest

    def hide(self, observation):
        # The learner reads only the keys that the space declares; this one is for the scorer.
        return {
            "sensors": 100 * observation["observation"][self.shuffle],
            "goal": observation["desired_goal"],
        }


class Disguised(Task):
    @property
    def purpose(self):
        ((name, mission),) = super().purpose["missions"].items()
        size, start = (10, 0) if name == "reach" else (25, 3)
        places = np.argsort(np.random.default_rng(size).permutation(size))[start : start + 3]
        box = {end: [100 * x for x in values] for end, values in mission["for_any"]["spot"].items()}
        return {
            "features": {"it": f"[{', '.join(f'sensors[{place}]' for place in places)}]"},
            "missions": {name: {"goal": "distance(it, spot) < 5", "for_any": {"spot": box}}},
        }

    def make(self):
        return Disguise(gym.make(super().purpose["env"]))

    def variables(self, observation):
        return {"spot": 100 * observation["goal"]}


def block_beyond(axis, threshold):
    return lambda observation, terminated, info: observation["observation"][3 + axis] > threshold


TASKS = {
    "reach": Task("reach", 1_500, 0.95, reported("is_success")),
    "push": Task("push", 15_000, 0.90, reported("is_success")),
    "pick": Task(
        "pick_and_place",
        15_000,
        0.90,
        reported("is_success"),
        {"block[2] > 0.55": block_beyond(2, 0.55), "block[1] > 0.85": block_beyond(1, 0.85)},
    ),
    "slide": Task("slide", 60_000, 0.70, reported("is_success")),
    "maze": Task("maze", 30_000, 0.90, reported("success")),
    "cartpole": Task("cartpole", 20_000, 0.95, lambda observation, terminated, info: not terminated),
    "pendulum": Task("pendulum", 15_000, 0.95, upright),
    "car": Task("mountain_car", 30_000, 0.95, lambda observation, terminated, info: terminated),
}
TASKS |= {
    f"{name}-disguised": Disguised(task.example, task.steps * 3 // 2, task.target, task.succeeded)
    for name, task in TASKS.items()
    if name in ("reach", "push", "pick")
}
