"""Atoms joined by `and` and `or`."""

from collections.abc import Callable, Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np

from horme.arrays import Array

HOLE = -1  # where an atom is yet to go


class Join(NamedTuple):
    needs_all: bool
    parts: frozenset["Formula"]


Formula = int | Join  # an int is an atom's number


def join(needs_all: bool, *parts: Formula) -> Formula:
    flat = frozenset().union(
        *(part.parts if isinstance(part, Join) and part.needs_all == needs_all else {part} for part in parts)
    )
    return Join(needs_all, flat) if len(flat) > 1 else next(iter(flat))


def leaves(formula: Formula) -> list[int]:
    return [n for part in formula.parts for n in leaves(part)] if isinstance(formula, Join) else [formula]


def swapped(formula: Formula, old: int, new: int) -> Formula:
    if isinstance(formula, Join):
        return join(formula.needs_all, *(swapped(part, old, new) for part in formula.parts))
    return new if formula == old else formula


def narrowed(formula: Formula) -> Iterator[Formula]:
    """With a hole for one more test: of the whole, or of one alternative."""
    yield join(True, formula, HOLE)
    if isinstance(formula, Join) and not formula.needs_all:
        for part in formula.parts:
            yield join(False, join(True, part, HOLE), *formula.parts - {part})


def truth(formula: Formula, of_atom: Callable[[int], Array]) -> Array:
    """Its truths or masks, from those of its atoms."""
    if not isinstance(formula, Join):
        return of_atom(formula)
    combine = np.bitwise_and if formula.needs_all else np.bitwise_or
    return reduce(combine, (truth(part, of_atom) for part in formula.parts))


def text(formula: Formula, of_atom: Callable[[int], str], *, is_inner: bool = False) -> str:
    if not isinstance(formula, Join):
        return of_atom(formula)
    parts = sorted(formula.parts, key=lambda part: sorted(leaves(part)))
    whole = (" and " if formula.needs_all else " or ").join(text(p, of_atom, is_inner=True) for p in parts)
    return f"({whole})" if is_inner else whole
