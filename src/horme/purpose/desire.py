"""Desires, and the variables that they range over."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from horme.arrays import Array
from horme.errors import HormeError
from horme.purpose.expression import Condition, Expression
from horme.purpose.terms import Shape

Role = Literal["mission", "need", "avoid"]


@dataclass(frozen=True, eq=False)
class Range:
    """`{low, high}`: any value in a box."""

    low: Array
    high: Array

    @property
    def shape(self) -> Shape:
        return self.low.shape

    def draw(self, rng: np.random.Generator, remembered: Array) -> Array:
        return np.asarray(rng.uniform(self.low, self.high))


class WholeRange(Range):
    """The whole numbers in a box, for a variable that is tested for equality or used as an index."""

    def draw(self, rng: np.random.Generator, remembered: Array) -> Array:
        return np.asarray(rng.integers(self.low.astype(int), self.high.astype(int), endpoint=True), float)


@dataclass(frozen=True, eq=False)
class Choice:
    """A list: one of `values`, [k, *shape]."""

    values: Array

    @property
    def shape(self) -> Shape:
        return self.values.shape[1:]

    def draw(self, rng: np.random.Generator, remembered: Array) -> Array:
        return np.array(self.values[rng.integers(len(self.values))])


@dataclass(frozen=True, eq=False)
class Like:
    """`{like: FEATURE}`: a value that the feature has had."""

    feature: Expression

    @property
    def shape(self) -> Shape:
        return self.feature.shape

    def draw(self, rng: np.random.Generator, remembered: Array) -> Array:
        if not len(remembered):
            raise HormeError(
                f"no value of '{self.feature.text}' has been seen yet. Practise first, or set one."
            )
        return self.feature.value(remembered[rng.integers(len(remembered))][None]).reshape(self.shape)


Variable = Range | Choice | Like


@dataclass(frozen=True, eq=False)
class Desire:
    """A mission, need or avoidance, compiled for one world."""

    name: str
    role: Role
    stages: tuple[Condition, ...]  # to be met in order
    hold: int | None  # steps for which the goal must stay true; None is forever
    utility: Expression
    priority: Expression
    when: Condition | None
    trigger: Condition | None
    variables: dict[str, Variable]
    setting: str = ""  # what else decides how hard it is: the world's settings, and the avoidances

    @cached_property
    def is_sought(self) -> bool:
        """Whether the robot should bring it about. One with a fixed negative utility is only a cost."""
        is_fixed = not self.utility.columns and not self.utility.variables
        return self.role != "avoid" and not (is_fixed and self.utility.value(np.zeros((1, 0)))[0] < 0)

    @cached_property
    def columns(self) -> frozenset[int]:
        """What a plan for it must follow. A mission's utility counts, since it tells goal states apart."""
        parts = [*self.stages, self.when, self.utility if self.role == "mission" else None]
        return frozenset(column for part in parts if part for column in part.columns)

    @cached_property
    def key(self) -> str:
        """Equal for desires that ask for the same thing in the same setting, whatever their names."""
        ranges = {
            name: v.feature.expanded if isinstance(v, Like) else [part.tolist() for part in vars(v).values()]
            for name, v in self.variables.items()
        }
        conditions = [part.expanded for part in (*self.stages, self.when) if part]
        text = json.dumps([conditions, self.hold, ranges, self.setting], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    def draw(
        self, rng: np.random.Generator, remembered: Array, given: Mapping[str, Any] | None = None
    ) -> dict[str, Array]:
        """A value for each variable, fresh unless `given`. `remembered` holds the rows seen so far."""
        return {
            name: np.array(given[name], float).reshape(variable.shape)
            if given and name in given
            else variable.draw(rng, remembered)
            for name, variable in self.variables.items()
        }


class Own(Desire):
    """A mission that the robot has set itself. It stays the same one when its tolerance changes."""

    @cached_property
    def key(self) -> str:
        return f"own {list(self.stages[0].columns)}"
