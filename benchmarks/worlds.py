"""The benchmark's tasks, each scored by its world's own test, and the disguises that a world can wear."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import gymnasium as gym
import numpy as np
from ruamel.yaml import YAML

EXAMPLES = Path(__file__).parent.parent / "examples"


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
        return YAML(typ="safe").load(EXAMPLES / f"{self.example}.yaml")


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
    "maze": Task("maze", 30_000, 0.90, reported("success")),
    "cartpole": Task("cartpole", 20_000, 0.95, lambda observation, terminated, info: not terminated),
    "pendulum": Task("pendulum", 15_000, 0.95, upright),
    "car": Task("mountain_car", 30_000, 0.95, lambda observation, terminated, info: terminated),
}
