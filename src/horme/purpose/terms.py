"""Compiled pieces of an expression, and the operations that only rearrange their elements.

A term computes an array of shape [*shape, n]. With the batch axis last, NumPy broadcasts a number against a
vector unaided; what is the same for all rows has a batch axis of length 1. A truth is computed as its margin
alone, which is never zero, so the two cannot disagree.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from horme.arrays import Array
from horme.purpose.errors import ExpressionError, quoted
from horme.purpose.limits import MAX_AXES, MAX_ELEMENTS, MAX_EXPRESSION_DEPTH, MAX_EXPRESSION_LENGTH
from horme.purpose.syntax import TOO_DEEP

Shape = tuple[int, ...]
Groups = tuple[tuple[int, ...], ...]

# The margins on a boundary and at infinity. Both survive squaring in float32.
TINY = 1e-12
HUGE = 1e12


class Batch(NamedTuple):
    """What a term is computed from."""

    now: Array  # [columns, n]
    before: Array  # [columns, n]
    variables: Mapping[str, Array]  # [*shape, n or 1]


Run = Callable[[Batch], Array]
Reads = Callable[[Array], set[int]]


@dataclass(frozen=True, eq=False)
class Term:
    """An array-valued function of a batch, with what is known about it before it runs."""

    text: str  # reads back to this term, and mentions only the observation and variables
    shape: Shape
    run: Run
    reads: Reads  # from a mask over the elements to the columns that those elements depend on
    truth: bool = False  # `run` gives margins
    flag: bool = False  # every element is 0 or 1, so it may stand for a truth
    constant: Array | None = None  # the value, if it never changes
    selection: Array | None = None  # each element's column, if that is all the term is
    groups: Groups = ()
    variables: frozenset[str] = frozenset()
    uses_previous: bool = False
    depth: int = 1

    def __post_init__(self) -> None:
        # Features that each use the last one twice would otherwise double the work at every level.
        if len(self.text) > MAX_EXPRESSION_LENGTH:
            raise ExpressionError(
                "with its features and kinds written out, the expression is longer than "
                f"{MAX_EXPRESSION_LENGTH:,} characters. Simplify it."
            )
        if self.depth > MAX_EXPRESSION_DEPTH:
            raise ExpressionError(TOO_DEEP)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def all_reads(self) -> set[int]:
        return self.reads(np.ones(self.shape, bool))

    def as_group(self) -> "Term":
        """This term, counted as one whole if it is a plain selection of columns."""
        if self.selection is None:
            return self
        return replace(self, groups=(tuple(self.selection.ravel().tolist()),))

    def describe(self) -> str:
        return f"{quoted(self.text)} has shape {self.shape}"


def constant(value: Array | float, *, truth: bool = False) -> Term:
    """A fixed number or array; for a truth, `value` is positive where it holds."""
    array = np.asarray(value, float)
    text = str((array > 0 if truth else array).tolist()).replace("inf", "1e999").replace("nan", "(0 / 0)")
    if truth:
        array = np.where(array > 0, 1.0, -1.0)
    batched = array[..., None]
    text = f"({text})" if text.startswith("-") else text
    return Term(text, array.shape, lambda _: batched, lambda _: set(), truth=truth, constant=array)


def columns(text: str, selection: Array, *, flag: bool, groups: Groups = ()) -> Term:
    """Columns of the row, fetched with a single index."""
    first = int(selection.flat[0])
    index: int | slice | Array = selection
    if selection.ndim == 0:
        index = first
    elif np.array_equal(selection, np.arange(first, first + selection.size)):
        index = slice(first, first + selection.size)
    return Term(
        text,
        selection.shape,
        lambda batch: batch.now[index],
        lambda mask: set(selection[mask].tolist()),
        flag=flag,
        selection=selection,
        groups=groups,
    )


def variable(name: str, shape: Shape) -> Term:
    return Term(
        name, shape, lambda batch: batch.variables[name], lambda _: set(), variables=frozenset([name])
    )


def derive(
    text: str,
    shape: Shape,
    run: Run,
    parts: Sequence[Term],
    *,
    reads: Reads | None = None,
    selection: Array | None = None,
    truth: bool = False,
    flag: bool = False,
) -> Term:
    """A term computed from `parts`, folded if they are constant. By default each element reads them whole."""
    if all(part.constant is not None for part in parts):
        nothing = np.empty((0, 1))
        with np.errstate(all="ignore"):
            return constant(run(Batch(nothing, nothing, {}))[..., 0], truth=truth)
    depth = 1 + max(part.depth for part in parts)
    groups = tuple(dict.fromkeys(group for part in parts for group in part.groups))
    if selection is not None:
        return replace(columns(text, selection, flag=flag, groups=groups), depth=depth)
    return Term(
        text,
        shape,
        run,
        reads or (lambda _: set().union(*(part.all_reads() for part in parts))),
        truth=truth,
        flag=flag,
        groups=groups,
        variables=frozenset().union(*(part.variables for part in parts)),
        uses_previous=any(part.uses_previous for part in parts),
        depth=depth,
    )


def elementwise(
    template: str,
    function: Callable[..., Array],
    parts: Sequence[Term],
    *,
    truth: bool = False,
    flag: bool = False,
) -> Term:
    """`function` applied to parts of one shape, or single numbers. `template` has a {} for each part."""
    widest = max(parts, key=lambda part: (part.size, len(part.shape)))
    parts = [part if part.shape == widest.shape else single(part) for part in parts]
    for part in parts:
        if part.shape not in ((), widest.shape):
            raise mismatch(widest, part)

    def reads(mask: Array) -> set[int]:
        return set().union(*(part.reads(mask) if part.shape else part.all_reads() for part in parts))

    text = template.format(*(part.text for part in parts))
    run = _applied(function, [part.run for part in parts])
    return derive(text, widest.shape, run, parts, reads=reads, truth=truth, flag=flag)


def _applied(function: Callable[..., Array], runs: Sequence[Run]) -> Run:
    # The common cases skip building a list, which on one row costs as much as the arithmetic.
    match runs:
        case [only]:
            return lambda batch: function(only(batch))
        case [left, right]:
            return lambda batch: function(left(batch), right(batch))
    return lambda batch: function(*[run(batch) for run in runs])


def mismatch(one: Term, other: Term) -> ExpressionError:
    return ExpressionError(
        f"shapes do not match: {one.describe()} but {other.describe()}. Index or slice one to fit the other."
    )


def number(term: Term) -> Term:
    """`term` for arithmetic, where a truth counts as 1 or 0."""
    if not term.truth:
        return term
    return elementwise("(+{})", lambda margin: (margin > 0).astype(float), [term], flag=True)


def alike(parts: Sequence[Term]) -> Sequence[Term]:
    """`parts` as all truths or all numbers."""
    return parts if all(part.truth for part in parts) else [number(part) for part in parts]


def single(term: Term) -> Term:
    """An array of one element as that element, since worlds often give a number the shape (1,)."""
    return take(term, (0,) * len(term.shape)) if term.shape and term.size == 1 else term


def stack(parts: Sequence[Term]) -> Term:
    """A list of terms as one term with a new first axis."""
    if not parts:
        raise ExpressionError("an empty list has no value. Put something in it.")
    parts = alike(parts)
    for part in parts:
        if part.shape != parts[0].shape:
            raise mismatch(parts[0], part)
    shape = (len(parts), *parts[0].shape)
    if math.prod(shape) > MAX_ELEMENTS or len(shape) > MAX_AXES:
        raise ExpressionError(
            f"a list of shape {shape} is too large. Keep to {MAX_ELEMENTS:,} numbers and {MAX_AXES} axes."
        )

    def run(batch: Batch) -> Array:
        result = np.empty((*shape, batch.now.shape[1]))
        for place, part in enumerate(parts):
            result[place] = part.run(batch)
        return result

    def reads(mask: Array) -> set[int]:
        return set().union(*(part.reads(own) for part, own in zip(parts, mask, strict=True) if own.any()))

    selections = [part.selection for part in parts if part.selection is not None]
    return derive(
        f"[{', '.join(part.text for part in parts)}]",
        shape,
        run,
        parts,
        reads=reads,
        selection=np.stack(selections) if len(selections) == len(parts) else None,
        truth=parts[0].truth,
        flag=all(part.flag for part in parts),
    )


def take(term: Term, index: tuple[int | slice, ...]) -> Term:
    """The elements of `term` at a fixed index."""
    written = ", ".join(_index_text(part) for part in index)
    try:
        picked = np.broadcast_to(0, term.shape)[index]
    except (IndexError, OverflowError):
        picked = np.empty(0)
    # Python would cut a long slice short without a word, and hide a miscount.
    overruns = any(
        isinstance(part, slice) and max(abs(part.start or 0), abs(part.stop or 0)) > length
        for part, length in zip(index, term.shape, strict=False)
    )
    if picked.size == 0 or overruns:
        remedy = f"Count from 0 to {term.shape[0] - 1}." if term.shape else "A single number takes no index."
        raise ExpressionError(f"[{written}] is out of range: {term.describe()}. {remedy}")

    def reads(mask: Array) -> set[int]:
        wanted = np.zeros(term.shape, bool)
        wanted[index] = mask
        return term.reads(wanted)

    return derive(
        f"{term.text}[{written}]",
        picked.shape,
        lambda batch: term.run(batch)[index],
        [term],
        reads=reads,
        selection=None if term.selection is None else np.asarray(term.selection[index]),
        truth=term.truth,
        flag=term.flag,
    )


def _index_text(part: int | slice) -> str:
    if isinstance(part, int):
        return str(part)
    ends = ("" if end is None else str(end) for end in (part.start, part.stop, part.step))
    return ":".join(ends).removesuffix(":")


def look_up(table: Term, index: Term) -> Term:
    """The item of `table` at a computed index. Where there is no such item, it is NaN or false."""
    index = single(number(index))
    if index.shape or not table.shape:
        raise ExpressionError(
            f"cannot index: {table.describe()} and {index.describe()}. Index a list with a single number."
        )
    length, missing = table.shape[0], -HUGE if table.truth else np.nan

    def run(batch: Batch) -> Array:
        items, places = table.run(batch), index.run(batch)
        found = (places >= -length) & (places < length) & (places == np.floor(places))
        chosen = np.where(found, places, 0).astype(np.intp).reshape((1,) * len(table.shape) + (-1,))
        return np.where(found, np.take_along_axis(items, chosen, axis=0)[0], missing)

    def reads(mask: Array) -> set[int]:
        return table.reads(np.broadcast_to(mask, table.shape)) | index.all_reads()

    text = f"{table.text}[{index.text}]"
    return derive(text, table.shape[1:], run, [table, index], reads=reads, truth=table.truth, flag=table.flag)


def previous(term: Term) -> Term:
    """`term` as it was one step ago."""
    if term.uses_previous:
        raise ExpressionError("previous() looks back one step only. Remove the inner previous().")
    earlier = derive(
        f"previous({term.text})",
        term.shape,
        lambda batch: term.run(Batch(batch.before, batch.before, batch.variables)),
        [term],
        reads=term.reads,
        truth=term.truth,
        flag=term.flag,
    )
    return replace(earlier, uses_previous=earlier.constant is None)
