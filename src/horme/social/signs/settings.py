"""How the agents learn and draw. The game and its evaluation are the same under any settings."""

import math
from dataclasses import dataclass, fields
from typing import Any

from horme.errors import HormeError
from horme.shell import whole


def _check(settings: Any) -> None:
    """Each count is 1 or more, each other number is finite and above 0, and the rest have their types."""
    for field in fields(settings):
        name, value, kind = field.name, getattr(settings, field.name), field.type
        if kind is int:
            object.__setattr__(settings, name, whole(name, value, 1))
        elif kind is float:
            if not (isinstance(value, int | float) and 0 < value < math.inf):
                raise HormeError(f"{name} is {value!r}. Give a number above 0.")
        elif isinstance(kind, type) and not isinstance(value, kind):
            raise HormeError(f"{name} is {value!r}. Give a {kind.__name__}.")


@dataclass(frozen=True)
class Search:
    """How a speaker looks for a drawing: it improves some commands with Adam, and keeps the best."""

    candidates: int
    steps: int
    rate: float

    def __post_init__(self) -> None:
        _check(self)


@dataclass(frozen=True)
class Settings:
    rounds: int = 1500
    varied_rounds: int = 5000  # where a referent can look different from one view to the next
    rate: float = 1e-4
    pooled_rate: float = 2e-3  # for a pooled encoder, in place of `rate`
    perspectives: int = 6  # on each referent, in one loss
    pooled: bool = True  # the kind of encoder for pictures
    training: Search = Search(1, 12, 0.03)
    fresh: float = 0.1  # the chance that a search in training starts anew, and not where the last one ended
    discriminative: bool = True  # in training; it keeps features that look alike from sharing a sign
    baseline: bool = False  # whether the speaker's usual success is taken off each outcome
    speaking: Search = Search(4, 50, 0.04)  # outside training

    def __post_init__(self) -> None:
        _check(self)
        if self.fresh > 1:
            raise HormeError(f"fresh is {self.fresh!r}. Give a chance, 1 at most.")


FAST = Settings()
PUBLISHED = Settings(
    rounds=1000,
    varied_rounds=10_000,
    rate=1e-4,
    pooled_rate=1e-4,
    perspectives=32,
    pooled=False,
    training=Search(64, 100, 0.01),
    fresh=1.0,
    discriminative=False,
    baseline=True,
    speaking=Search(64, 100, 0.01),
)
