"""What a step is worth to a desire."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from horme.arrays import Array, tame
from horme.purpose import Desire


class Steps(NamedTuple):
    """A batch of steps, as the observations [n, columns] around each."""

    after: Array
    before: Array
    earlier: Array  # one step before `before`; at an episode's start, `before` itself


def holds(desire: Desire, rows: Array, previous: Array, variables: dict[str, Array]) -> Array:
    """Whether the goal's last stage is true while the desire counts."""
    true = desire.stages[-1].holds(rows, previous, variables)
    return true & desire.when.holds(rows, previous, variables) if desire.when else true


def is_fleeting(desire: Desire, signals: Collection[int]) -> bool:
    """Whether the goal is about one step, and so is true anew on each: it looks back, or reads a signal.

    `signals` are the columns that report only on the latest step, such as praise.
    """
    return desire.stages[-1].uses_previous or bool(set(desire.stages[-1].columns) & set(signals))


def payoff(desire: Desire, steps: Steps, variables: dict[str, Array], signals: Collection[int] = ()) -> Array:
    """The utility on each step that makes the goal true, and zero on the others."""
    pays = holds(desire, steps.after, steps.before, variables)
    if not is_fleeting(desire, signals):
        pays &= ~holds(desire, steps.before, steps.earlier, variables)
    return np.where(pays, tame(desire.utility.value(steps.after, steps.before, variables)), 0.0)
