"""Observations of any nesting as one flat row of named columns."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from horme.arrays import Array
from horme.errors import HormeError
from horme.world.bounds import INFINITE, bounds, changed_bounds, is_numeric

MAX_OBSERVATION_SIZE = 4096

Keys = tuple[str | int, ...]


@dataclass(frozen=True)
class Leaf:
    """One numeric part of the observation, and the columns that it fills."""

    name: str
    shape: tuple[int, ...]
    start: int  # its first column
    discrete: bool  # whole numbers only
    categorical: bool  # whole numbers that are labels, with no order or distance
    low: tuple[float, ...]  # one for each column; may be infinite
    high: tuple[float, ...]
    keys: Keys  # the way to it from the top of the observation

    @property
    def size(self) -> int:
        return len(self.low)

    @property
    def columns(self) -> slice:
        return slice(self.start, self.start + self.size)

    @property
    def group(self) -> tuple[int, ...]:
        """The numbers of its columns."""
        return tuple(range(self.start, self.start + self.size))

    def shaped(self, rows: Array) -> Array:
        """This leaf's values in a row or a batch of rows, in their own shape."""
        values = rows[..., self.columns].reshape((*rows.shape[:-1], *self.shape))
        return values.astype(int if self.discrete else float)

    def read(self, observation: Any) -> Array:
        """This leaf's numbers in a raw observation, flat."""
        try:
            for key in self.keys:
                observation = observation[key]
        except (LookupError, TypeError):
            raise HormeError(
                f"The observation has no '{self.name}'. Pass it whole, as the world's reset and step give it."
            ) from None
        try:
            value = np.asarray(observation, np.float64)
        except (TypeError, ValueError):
            raise HormeError(
                f"'{self.name}' should be numbers of shape {self.shape}, but the observation holds "
                f"a {type(observation).__name__} that is not. Note that reset returns (observation, info)."
            ) from None
        # Worlds are loose about a lone number against an array of one, and nothing is lost by it.
        if value.shape != self.shape and not value.size == self.size == 1:
            raise HormeError(
                f"'{self.name}' has shape {value.shape}, but the observation space says {self.shape}. "
                "Make the two agree."
            )
        return value.ravel()


_TERMINATED = Leaf("terminated", (), 0, True, False, (0.0,), (1.0,), ())


@dataclass(frozen=True)
class Layout:
    """Which column of a row holds what. The last leaf and column is the built-in `terminated`."""

    leaves: tuple[Leaf, ...]
    skipped: tuple[str, ...] = ()  # parts with no fixed numeric form, such as text

    @classmethod
    def of(cls, space: Any) -> Self:
        """The layout of a Gymnasium observation space. It does not depend on the order of Dict keys."""
        leaves: list[Leaf] = []
        skipped: list[str] = []
        taken = {_TERMINATED.name}
        size = 0
        for name, keys, part in _walk(space, "observation", ()):
            if name in taken:
                raise HormeError(
                    f"Two features would be named '{name}' (nested keys are joined with dots, and "
                    "'terminated' is built in). Rename the observation's key with a wrapper."
                )
            taken.add(name)
            if leaf := _leaf(part, name, keys, size):
                leaves.append(leaf)
                size += leaf.size
            else:
                skipped.append(name)
        if not size:
            raise HormeError(
                f"The observation space {space} holds no numbers of a fixed size. Use Box, Discrete, "
                "MultiDiscrete or MultiBinary, alone or inside Dict and Tuple."
            )
        return cls((*leaves, replace(_TERMINATED, start=size)), tuple(skipped))

    @cached_property
    def size(self) -> int:
        return self.leaves[-1].columns.stop

    @cached_property
    def low(self) -> Array:
        return np.concatenate([leaf.low for leaf in self.leaves])

    @cached_property
    def high(self) -> Array:
        return np.concatenate([leaf.high for leaf in self.leaves])

    @cached_property
    def discrete(self) -> Array:
        return np.concatenate([np.full(leaf.size, leaf.discrete) for leaf in self.leaves])

    @cached_property
    def categorical(self) -> Array:
        return np.concatenate([np.full(leaf.size, leaf.categorical) for leaf in self.leaves])

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Each column's name, such as `observation[3]`."""
        return tuple(
            leaf.name + "".join(f"[{i}]" for i in index)
            for leaf in self.leaves
            for index in np.ndindex(leaf.shape)
        )

    def flatten(self, observation: Any, terminated: bool = False) -> Array:
        """A raw observation as a new float64 row of `size` columns."""
        row = np.empty(self.size)
        for leaf in self.leaves[:-1]:
            row[leaf.columns] = leaf.read(observation)
        row[-1] = terminated
        return row

    def notices(self) -> list[str]:
        """What the user should know about the parts that were left out."""
        return [f"{name!r} is skipped: it is not a fixed set of numbers." for name in self.skipped]

    def faulty(self, row: Array) -> list[str]:
        """The names of the columns that hold NaN or infinity."""
        return [self.names[column] for column in np.flatnonzero(~is_sound(row))]

    def differences(self, other: "Layout") -> list[str]:
        """In words, how `other` (the world now) differs from this layout (the remembered one)."""
        before, now = ({leaf.name: leaf for leaf in layout.leaves} for layout in (self, other))
        return [
            *(f"'{name}' is no longer observed" for name in before if name not in now),
            *(f"'{name}' is newly observed" for name in now if name not in before),
            *(change for name in before if name in now and (change := _change(before[name], now[name]))),
        ]

    def to_json(self) -> dict[str, Any]:
        """Plain data for strict JSON, in which an infinite bound is null."""
        return {"leaves": list(map(_leaf_to_json, self.leaves)), "skipped": list(self.skipped)}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        return cls(tuple(map(_leaf_from_json, data["leaves"])), tuple(data["skipped"]))


def is_sound(row: Array) -> Array:
    """For each reading, whether it is neither NaN nor as good as infinite."""
    return np.abs(row) < INFINITE


def _leaf_to_json(leaf: Leaf) -> dict[str, Any]:
    return asdict(leaf) | {
        "shape": list(leaf.shape),
        "keys": list(leaf.keys),
        "low": [x if math.isfinite(x) else None for x in leaf.low],
        "high": [x if math.isfinite(x) else None for x in leaf.high],
    }


def _leaf_from_json(data: dict[str, Any]) -> Leaf:
    tuples: dict[str, Any] = {
        "shape": tuple(data["shape"]),
        "keys": tuple(data["keys"]),
        "low": tuple(-math.inf if x is None else x for x in data["low"]),
        "high": tuple(math.inf if x is None else x for x in data["high"]),
    }
    return Leaf(**(data | tuples))


def _walk(space: Any, name: str, keys: Keys) -> Iterator[tuple[str, Keys, Any]]:
    """The name, keys and space of every part that is neither a Dict nor a Tuple."""
    from gymnasium import spaces

    if isinstance(space, spaces.Dict):
        for key in sorted(space.spaces, key=str):
            yield from _walk(space[key], f"{name}.{key}" if keys else str(key), (*keys, key))
    elif isinstance(space, spaces.Tuple):
        for index, part in enumerate(space.spaces):
            yield from _walk(part, f"{name}.{index}", (*keys, index))
    else:
        yield name, keys, space


def _leaf(space: Any, name: str, keys: Keys, start: int) -> Leaf | None:
    from gymnasium import spaces

    if not is_numeric(space):
        return None
    if start + math.prod(space.shape) > MAX_OBSERVATION_SIZE:
        raise HormeError(
            f"With '{name}' of shape {space.shape}, the observation is over the limit of "
            f"{MAX_OBSERVATION_SIZE:,} numbers. Drop or shrink that part with a wrapper."
        )
    low, high = bounds(space)
    discrete = space.dtype.kind != "f"
    categorical = isinstance(space, spaces.Discrete | spaces.MultiDiscrete)
    return Leaf(name, tuple(map(int, space.shape)), start, discrete, categorical, low, high, keys)


def _change(before: Leaf, now: Leaf) -> str | None:
    if before.shape != now.shape:
        return f"'{now.name}' had shape {before.shape} and now has shape {now.shape}"
    if _kind(before) != _kind(now):
        return f"'{now.name}' was {_kind(before)} and is now {_kind(now)}"
    return changed_bounds(now.name, (before.low, before.high), (now.low, now.high))


def _kind(leaf: Leaf) -> str:
    return "categorical" if leaf.categorical else "whole numbers" if leaf.discrete else "continuous"
