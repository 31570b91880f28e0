"""A Gymnasium vector environment as so many copies of a world, whatever its way of resetting them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv, VectorEnv
from gymnasium.vector.utils import concatenate, create_empty_array, iterate

Step = tuple[Any, bool, bool]  # the observation, terminated and truncated


class Copies:
    """To `World` it is one environment: the first copy, with the others doing the same."""

    def __init__(self, env: VectorEnv[Any, Any, Any]) -> None:
        self._env, self.count = env, env.num_envs
        self.observation_space, self.action_space = env.single_observation_space, env.single_action_space
        # Sync and Async write their mode into metadata that all worlds of a class share.
        mode = getattr(env.unwrapped, "autoreset_mode", env.metadata.get("autoreset_mode"))
        self._mode = AutoresetMode(mode or AutoresetMode.NEXT_STEP)
        self._are_separate = isinstance(env, SyncVectorEnv | AsyncVectorEnv)
        # Any other may take a mask for an order to reset them all.
        self._takes_masks = self._are_separate or self._mode == AutoresetMode.DISABLED
        self.spec = env.spec or next(iter(self._call("get_wrapper_attr", "spec")), None)
        self.resetting: set[int] = set()  # these spend the next step on it, and ignore their actions
        self._latest: list[Any] = []

    def begin(self, seeds: Mapping[int, int], *, first: bool = False) -> list[Any]:
        """Reset some copies, or at `first` all, and give every copy's observation.

        One that only resets itself has done so if its episode is over, and otherwise goes on where it is.
        """
        seed = [seeds.get(i) for i in range(self.count)] if self._are_separate else None
        if first:
            self.resetting = set()
            self._latest = self._split(self._env.reset(seed=seed or seeds[0])[0])  # type: ignore[arg-type]
        elif seeds and self._takes_masks:
            options = {"reset_mask": np.isin(np.arange(self.count), list(seeds))}
            self._latest = self._split(self._env.reset(seed=seed, options=options)[0])  # type: ignore[arg-type]
        return self._latest

    def step_all(self, actions: Sequence[Any]) -> list[Step]:
        empty: Any = create_empty_array(self.action_space, self.count)
        batch = concatenate(self.action_space, actions, empty)
        observations, _, terminated, truncated, info = self._env.step(batch)
        self._latest = self._split(observations)
        ended = {i for i in range(self.count) if terminated[i] or truncated[i]}
        if self._mode == AutoresetMode.NEXT_STEP and not self._takes_masks:
            self.resetting = ended
        hidden = ended if self._mode == AutoresetMode.SAME_STEP else ()
        return [
            (info["final_obs"][i] if i in hidden else seen, bool(terminated[i]), bool(truncated[i]))
            for i, seen in enumerate(self._latest)
        ]

    def reset(self, *, seed: int) -> tuple[Any, dict[str, Any]]:
        self._seed = seed
        return self.begin(dict.fromkeys(range(self.count), seed), first=True)[0], {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        (observation, terminated, truncated), *others = self.step_all([action] * self.count)
        self.begin({i: self._seed for i, (_, *ends) in enumerate(others, 1) if any(ends)})
        return observation, 0.0, terminated, truncated, {}

    def stop(self) -> None:
        if all(self._call("has_wrapper_attr", "stop")):
            self._call("stop")

    def close(self) -> None:
        self._env.close()

    def _call(self, *what: str) -> tuple[Any, ...]:
        inner = self._env.unwrapped
        return inner.call(*what) if isinstance(inner, SyncVectorEnv | AsyncVectorEnv) else ()

    def _split(self, observations: Any) -> list[Any]:
        return list(iterate(self._env.observation_space, observations))
