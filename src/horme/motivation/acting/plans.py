"""What both kinds of skill offer: an action, a chance of success and the steps to expect."""

from typing import NamedTuple, Protocol

import numpy as np

from horme.arrays import Array


class Prospect(NamedTuple):
    chance: float
    steps: float
    utility: float  # of the desire, on arrival
    besides: dict[str, float] = {}  # noqa: RUF012  (never changed)  what other desires get on the way


HOPELESS = Prospect(0.0, np.inf, 0.0)


class Plan(Protocol):
    """A way to one stage of a goal. Each answer is for the situation's latest observation."""

    def act(self, *, eager: bool = False) -> Array:
        """An action code. If `eager`, from what was learned last rather than from what is steadiest."""

    def prospect(self) -> Prospect: ...

    def obstacle(self) -> str | None:
        """Why there is no way to the goal, or None if there is one."""


def contradiction(names: list[str]) -> str:
    return f"every state that is known to meet it breaks {_listed(names)}"


def blockade(names: list[str]) -> str:
    return f"the only known way to it breaks {_listed(names)}, so the robot stays safe"


def _listed(names: list[str]) -> str:
    return " or ".join(f"the avoidance '{name}'" for name in dict.fromkeys(names))
