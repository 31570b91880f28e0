"""Compiled expressions and conditions, as functions of a batch of observation rows."""

import ast
from collections.abc import Mapping
from typing import Any

import numpy as np

from horme.arrays import Array
from horme.errors import HormeError
from horme.purpose.syntax import parse
from horme.purpose.terms import Batch, Shape, Term

Variables = Mapping[str, Any]


class Expression:
    """A number or array computed from observations.

    Methods take `rows` [n, size], `previous` (the rows one step earlier; by default `rows`) and `variables`,
    each either one value of its shape or a batch [n, *shape].

    Attributes:
        text: as written.
        shape: of the value for one row.
        columns: the columns that the value depends on, sorted.
        groups: the columns of each whole feature or slice of the observation that the text mentions.
        variables: the shape of each variable that it uses.
        uses_previous: whether it looks back a step.
        expanded: the same function with features and kinds written out, valid under any purpose.
    """

    def __init__(self, text: str, term: Term, shapes: Mapping[str, Shape]) -> None:
        self.text = text
        self.shape = term.shape
        self.columns = tuple(sorted(term.all_reads()))
        self.groups = term.groups
        self.variables = {name: tuple(shape) for name, shape in shapes.items() if name in term.variables}
        self.uses_previous = term.uses_previous
        # Reading it back drops needless brackets, and proves that it is within the limits.
        self.expanded = ast.unparse(parse(term.text))
        self._term = term

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.text!r})"

    def value(self, rows: Array, previous: Array | None = None, variables: Variables | None = None) -> Array:
        """The value for each row, [n, *shape]. A truth is 1 or 0."""
        result = self._run(rows, previous, variables)
        result = result.transpose(-1, *range(len(self.shape)))
        return np.array(result > 0 if self._term.truth else result, float, order="C")

    @np.errstate(all="ignore")
    def _run(self, rows: Array, previous: Array | None, variables: Variables | None) -> Array:
        now = np.asarray(rows, float).T
        before = now if previous is None else np.asarray(previous, float).T
        count = now.shape[1]
        given = {name: _batched(name, shape, variables, count) for name, shape in self.variables.items()}
        result = self._term.run(Batch(now, before, given))
        return result if result.shape[-1] == count else np.repeat(result, count, axis=-1)


class Condition(Expression):
    """An expression that is true or false."""

    def holds(self, rows: Array, previous: Array | None = None, variables: Variables | None = None) -> Array:
        """Whether it is true of each row, bool [n]."""
        return self._run(rows, previous, variables) > 0

    def margin(self, rows: Array, previous: Array | None = None, variables: Variables | None = None) -> Array:
        """How far each row is from the boundary, [n]: finite, positive where true, negative where false."""
        return self._run(rows, previous, variables)


def fits(value: Array, shape: Shape) -> bool:
    """Whether `value` is one value of `shape`. A single number fits with or without brackets."""
    return value.shape == shape or {value.shape, shape} == {(), (1,)}


def _batched(name: str, shape: Shape, variables: Variables | None, count: int) -> Array:
    if variables is None or name not in variables:
        raise HormeError(f"the variable '{name}' has no value. Give it one of shape {shape}.")
    value = np.asarray(variables[name], float)
    if fits(value, shape):
        return value.reshape(*shape, 1)
    if value.shape != (count, *shape):
        raise HormeError(
            f"the variable '{name}' has shape {value.shape}. Give it shape {shape} or {(count, *shape)}."
        )
    return value.transpose(*range(1, value.ndim), 0)
