"""Worlds with few enough states to list, in which each action ends in a labelled, praised outcome."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from gymnasium import spaces

from horme.envs.base import Sensors, SmallWorld, real


class Branch(NamedTuple):
    """One way in which an action can turn out."""

    chance: float
    outcome: int
    state: int


Model = list[list[tuple[Branch, ...]]]


class LabelledWorld(SmallWorld):
    """Runs a model, and adds the sensors `outcome` and `praise` to those of the state.

    Attributes:
        model: the branches of each state and action.
        praises: the praise for each outcome. Outcome 0 stands for none yet.
        outcomes: how many real outcomes there are; their labels run from 1.
        state: the present state, as an index of `model`.
        outcome: of the last action.
    """

    def __init__(
        self, model: Model, praises: Sequence[float], sensors: Sensors, render_mode: str | None
    ) -> None:
        reports = {"outcome": spaces.Discrete(len(praises)), "praise": real(-1, 1)}
        super().__init__(len(model[0]), sensors | reports, render_mode)
        self.model = model
        self.praises = tuple(praises)
        self.outcomes = len(praises) - 1
        self.state = self.outcome = 0

    def act(self, action: int) -> None:
        *others, taken = self.model[self.state][action]
        luck = self.np_random.random() if others else 0.0
        for branch in others:
            luck -= branch.chance
            if luck < 0:
                taken = branch
                break
        _, self.outcome, self.state = taken

    def _sense(self) -> Sensors:
        return {"outcome": self.outcome, "praise": np.array(self.praises[self.outcome], np.float64)}
