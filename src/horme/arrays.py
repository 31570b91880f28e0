"""The array type that every layer shares, and a few operations on it."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


def norm(vectors: Array) -> Array:
    """Lengths along the last axis; for short vectors, several times quicker than `np.linalg.norm`."""
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def tame(values: ArrayLike) -> Array:
    """A user's weights, made safe to multiply and add: NaN is zero, and infinity is merely large."""
    return np.nan_to_num(values).clip(-1e12, 1e12)


def gather(table: Array, index: Array, columns: Array) -> Array:
    """`table[index][:, columns]` without the other columns' copy, stored by column for quick arithmetic."""
    return table.take(index * table.shape[1] + columns[:, None]).T


def thin(items: Array, most: int) -> Array:
    """At most `most` items, in order, scattered with no period that could match an episode's length."""
    if len(items) <= most:
        return items
    return items[np.sort(np.random.default_rng(0).choice(len(items), most, replace=False))]


def fingerprints(table: Array) -> Array:
    """One 64-bit number for each row of whole numbers; different rows all but never share one."""
    mixed = table.astype(np.int64).view(np.uint64) + _salts(table.shape[-1])
    for _ in range(2):
        mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
    return (mixed ^ (mixed >> np.uint64(29))).sum(-1)


@cache
def _salts(count: int) -> Array:
    return np.random.default_rng(0).integers(2**63, size=count, dtype=np.uint64)


def draw(rng: np.random.Generator, weights: ArrayLike) -> int:
    """A place in `weights`, with a chance in proportion to its weight."""
    odds = np.asarray(weights, float)
    return int(rng.choice(len(odds), p=odds / odds.sum()))


def elements(name: str, shape: tuple[int, ...]) -> list[str]:
    """An expression for each number of an array, in order, such as `grid[0, 1]`."""
    return [name + (str(list(index)) if index else "") for index in np.ndindex(shape)]
