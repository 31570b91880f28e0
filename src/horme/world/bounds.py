"""The range of each number in a Gymnasium space, for observations and actions alike."""

from typing import Any

import numpy as np

INFINITE = 1e30  # worlds often write float32's largest value to mean infinity

Bounds = tuple[tuple[float, ...], tuple[float, ...]]  # the lows and the highs, flat and inclusive


def is_numeric(space: Any) -> bool:
    """Whether the space's values are numbers in a fixed shape."""
    from gymnasium import spaces  # not at the top: acting from a saved memory needs NumPy only

    return isinstance(space, spaces.Box | spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary)


def bounds(space: Any) -> Bounds:
    """The bounds of a numeric space."""
    from gymnasium import spaces

    low: Any
    high: Any
    if isinstance(space, spaces.Box):
        # An integer Box stores an infinite bound as its dtype's extreme.
        low = np.where(space.bounded_below, space.low.astype(np.float64), -np.inf)
        high = np.where(space.bounded_above, space.high.astype(np.float64), np.inf)
    elif isinstance(space, spaces.MultiBinary):
        low, high = np.zeros(space.shape), np.ones(space.shape)
    else:
        low = np.asarray(space.start, np.float64)
        high = low + (space.n if isinstance(space, spaces.Discrete) else space.nvec) - 1
    return tuple(np.ravel(low).tolist()), tuple(np.ravel(high).tolist())


def changed_bounds(name: str, before: Bounds, now: Bounds) -> str | None:
    """In words, the first range that differs. Rounding to float32 is no difference."""
    old, new = np.array(before), np.array(now)
    changed = np.flatnonzero(~np.isclose(old, new, rtol=1e-6, atol=0).all(axis=0))
    if not changed.size:
        return None
    i = changed[0]
    what = f"number {i} of '{name}'" if old.shape[1] > 1 else f"'{name}'"
    return f"{what} ran from {old[0, i]:g} to {old[1, i]:g} and now runs from {new[0, i]:g} to {new[1, i]:g}"
