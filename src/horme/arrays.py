"""The array type that every layer shares, and a few operations on it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def norm(vectors: Array) -> Array:
    """Lengths along the last axis; for short vectors, several times quicker than `np.linalg.norm`."""
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def gather(table: Array, index: Array, columns: Array) -> Array:
    """`table[index][:, columns]` without the other columns' copy, stored by column for quick arithmetic."""
    return table.take(index * table.shape[1] + columns[:, None]).T


def thin(items: Array, most: int) -> Array:
    """At most `most` items, in order, scattered with no period that could match an episode's length."""
    if len(items) <= most:
        return items
    return items[np.sort(np.random.default_rng(0).choice(len(items), most, replace=False))]
