"""A robot's skill behind the `predict` of Stable-Baselines3."""

import operator
from collections.abc import Mapping
from functools import reduce
from typing import Any

import numpy as np

from horme.motivation.choosing.policy import Policy
from horme.robot import Robot


class Predictor:
    """Pursues a goal in one world or in a batch of them, with a fresh policy for each episode.

    The arguments are those of `Robot.pursue`. A variable may also be a function of an episode's first
    observation, such as `spot=lambda first: first["desired_goal"]`.

    Attributes:
        policies: the present policy for each world.
    """

    def __init__(self, robot: Robot, goal: str | None = None, /, **variables: Any) -> None:
        self._robot, self._goal, self._variables = robot, goal, variables
        self.policies: list[Policy] = []
        # One part of the observation, and its rank, tell a batch from a single one.
        leaf, vision = robot.mind.layout.leaves[0], robot.purpose.world(robot.domain).vision
        self._keys, self._rank = ((vision.image,), 3) if vision else (leaf.keys, len(leaf.shape))

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = True
    ) -> tuple[Any, None]:
        """The action or the batch of actions. `episode_start` says which worlds have just been reset.

        `state` and `deterministic` have no effect: the policies are kept here, and never explore.
        """
        count = self._count(observation)
        each = [observation] if count is None else [_item(observation, at) for at in range(count)]
        if len(self.policies) != len(each):
            self.policies = list(map(self._pursue, each))
        elif episode_start is not None:
            for at in np.flatnonzero(np.broadcast_to(episode_start, len(each))):
                self.policies[at] = self._pursue(each[at])
        actions = [policy(own) for policy, own in zip(self.policies, each, strict=True)]
        return actions[0] if count is None else _batch(actions), None

    def _count(self, observation: Any) -> int | None:
        try:
            part = reduce(operator.getitem, self._keys, observation)
            return len(part) if np.ndim(part) > self._rank else None
        except (LookupError, TypeError, ValueError):
            return None  # the policy says what is wrong with it

    def _pursue(self, first: Any) -> Policy:
        values = {name: value(first) if callable(value) else value for name, value in self._variables.items()}
        return self._robot.pursue(self._goal, **values)


def _item(batch: Any, at: int) -> Any:
    """One observation of a batch, which has its dicts and tuples outermost."""
    if isinstance(batch, Mapping):
        return {key: _item(part, at) for key, part in batch.items()}
    if isinstance(batch, tuple) and not isinstance(batch[0], str):  # a batch of texts is a tuple too
        return tuple(_item(part, at) for part in batch)
    return batch[at]


def _batch(items: list[Any]) -> Any:
    """The inverse of `_item`."""
    first = items[0] if items else None
    if isinstance(first, dict):
        return {key: _batch([item[key] for item in items]) for key in first}
    if isinstance(first, tuple):
        return tuple(_batch(list(parts)) for parts in zip(*items, strict=True))
    return np.array(items)
