"""A purpose as the reward of its world."""

import math
from typing import Any

from gymnasium import Space, spaces

from horme.arrays import tame
from horme.errors import HormeError
from horme.interplay.judged import Judged, joined, pays, unbounded

KEY = "goal"


class RewardEnv(Judged):
    """Each step pays priority times utility for every desire that is met. Avoidances cost the same way.

    If variables are drawn, the observation is a dict that has their values under `goal`.
    """

    def _set_up(self) -> Space[Any]:
        own = self.world.observation_space
        shapes = (
            v.shape for d in self._desires for name, v in d.variables.items() if name not in self._given
        )
        self._drawn = sum(map(math.prod, shapes))
        if not self._drawn:
            return own
        parts = dict(own.spaces) if isinstance(own, spaces.Dict) else {"observation": own}
        if KEY in parts:
            raise HormeError(f"The observation has a '{KEY}' already. Rename it, or fix the variables.")
        return spaces.Dict(parts | {KEY: unbounded(self._drawn)})

    def _observation(self, observation: Any) -> Any:
        if not self._drawn:
            return observation
        parts = (
            observation
            if isinstance(self.world.observation_space, spaces.Dict)
            else {"observation": observation}
        )
        drawn = (
            value for t in self._trackers for name, value in t.variables.items() if name not in self._given
        )
        return {**parts, KEY: joined(drawn)}

    def _reward(self, observation: Any) -> float:
        reward = 0.0
        for tracker in self._trackers:
            desire, now = tracker.desire, (self._row[None], self._previous[None], tracker.variables)
            priority = tame(desire.priority.value(*now))[0]
            if pays(tracker):
                reward += priority * tame(desire.utility.value(*now))[0]
            elif self._dense and desire.is_sought and tracker.active:
                reward += priority * min(tracker.margin, 0)
        return float(reward)
