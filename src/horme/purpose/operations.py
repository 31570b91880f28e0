"""Arithmetic, geometry, comparison and logic on terms, with the rules for margins."""

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from horme.arrays import Array
from horme.purpose.errors import ExpressionError, quoted
from horme.purpose.terms import (
    HUGE,
    TINY,
    Batch,
    Term,
    alike,
    constant,
    derive,
    elementwise,
    mismatch,
    number,
    single,
)

_OPERATORS: dict[str, np.ufunc] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "//": np.floor_divide,
    "%": np.mod,
    "**": np.power,
}
ELEMENTWISE: dict[str, Callable[..., Array]] = {
    "abs": np.abs,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
    "round": np.rint,
    "clip": np.clip,
    "radians": np.radians,
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "atan2": np.arctan2,
}
_FOLDS: dict[str, np.ufunc] = {"sum": np.add, "min": np.minimum, "max": np.maximum}

# How far each comparison is from false, and its margin when the two sides are equal.
_COMPARISONS: dict[str, tuple[Callable[[Array, Array], Array], float]] = {
    "<": (lambda a, b: b - a, -TINY),
    "<=": (lambda a, b: b - a, TINY),
    ">": (np.subtract, -TINY),
    ">=": (np.subtract, TINY),
    "==": (lambda a, b: -np.abs(a - b), TINY),
    "!=": (lambda a, b: np.abs(a - b), -TINY),
}
# NumPy takes an array quicker than a Python float.
_LOWEST, _HIGHEST = np.array(-HUGE), np.array(HUGE)


def boolean(value: bool) -> Term:
    return constant(float(value), truth=True)


def arithmetic(symbol: str, left: Term, right: Term) -> Term:
    return elementwise(f"({{}} {symbol} {{}})", _OPERATORS[symbol], [number(left), number(right)])


def negative(term: Term) -> Term:
    return elementwise("(-{})", np.negative, [number(term)])


def call(name: str, arguments: Sequence[Term]) -> Term:
    """A function that acts on each element: one of ELEMENTWISE, or min or max of several arguments."""
    function = ELEMENTWISE.get(name) or (lambda *values: reduce(_FOLDS[name], values))
    template = f"{name}({', '.join(['{}'] * len(arguments))})"
    return elementwise(template, function, [number(argument) for argument in arguments])


def fold(name: str, term: Term) -> Term:
    """The sum, min or max over the first axis, so that a sum of points is a point."""
    text = f"{name}({term.text})"  # from the bare term, so that sum(a == b) still counts elements
    term, function = number(term), _FOLDS[name].reduce
    if not term.shape:
        return term
    return derive(
        text,
        term.shape[1:],
        lambda batch: function(term.run(batch)),
        [term],
        reads=lambda mask: term.reads(np.broadcast_to(mask, term.shape)),
    )


def norm(term: Term) -> Term:
    term = number(term)
    axes = tuple(range(len(term.shape)))
    return derive(f"norm({term.text})", (), lambda batch: _length(term.run(batch), axes), [term])


def distance(one: Term, other: Term) -> Term:
    # Lone coordinates that are listed as a point make one position.
    a, b = (t.as_group() if all(len(group) == 1 for group in t.groups) else t for t in _pair(one, other))
    axes = tuple(range(len(a.shape)))
    text = f"distance({a.text}, {b.text})"
    return derive(text, (), lambda batch: _length(a.run(batch) - b.run(batch), axes), [a, b])


def angle_between(one: Term, other: Term) -> Term:
    """The angle in [0, pi] between two angles, or between two vectors."""
    a, b = _pair(one, other)
    axes = tuple(range(len(a.shape)))

    def run(batch: Batch) -> Array:
        u, v = a.run(batch), b.run(batch)
        if not axes:
            return np.abs((u - v + np.pi) % (2 * np.pi) - np.pi)
        # Unlike the arc cosine, this form stays accurate near 0 and pi.
        u, v = u / _length(u, axes), v / _length(v, axes)
        return 2 * np.arctan2(_length(u - v, axes), _length(u + v, axes))

    return derive(f"angle_between({a.text}, {b.text})", (), run, [a, b])


def _pair(one: Term, other: Term) -> tuple[Term, Term]:
    # No broadcasting: a point's distance from a single number is nearly always a slip.
    a, b = single(number(one)), single(number(other))
    if a.shape != b.shape:
        raise mismatch(one, other)
    return a, b


def _length(vectors: Array, axes: tuple[int, ...]) -> Array:
    return np.sqrt(np.add.reduce(vectors * vectors, axes))


def compare(symbol: str, left: Term, right: Term) -> Term:
    """A comparison of each element."""
    gap, tie = _COMPARISONS[symbol]

    def margin(a: Array, b: Array) -> Array:
        result = np.minimum(np.fmax(gap(a, b), _LOWEST), _HIGHEST)  # fmax makes NaN false
        result[np.logical_not(result)] = tie
        return result

    return elementwise(f"({{}} {symbol} {{}})", margin, [number(left), number(right)], truth=True)


def truths(term: Term) -> Term:
    """`term` as a truth for each element."""
    if term.truth:
        return term
    if term.flag:
        return compare(">", term, constant(0.5))
    remedy = "all(abs(x) < 0.1)" if term.size > 1 else "x > 0.5"
    raise ExpressionError(
        f"{quoted(term.text)} is a {'vector' if term.size > 1 else 'number'}, which is no condition. "
        f"Compare it with something, as in '{remedy}'."
    )


def condition(term: Term) -> Term:
    """`term` as one truth."""
    term = truths(single(term))
    if term.shape:
        raise ExpressionError(
            f"{quoted(term.text)} is {term.size} truths, which is no condition. Wrap it in all() or any()."
        )
    return term


def negation(term: Term) -> Term:
    return elementwise("(not {})", np.negative, [truths(term)], truth=True)


def _all_margin(margins: Array) -> Array:
    # Adding up the shortfalls gives every unmet part a slope, where their minimum would follow only one.
    shortfall: Array = np.add.reduce(np.minimum(margins, 0.0))
    return np.where(shortfall < 0, shortfall, np.minimum.reduce(margins))


_QUANTIFIERS: dict[str, Callable[[Array], Array]] = {"all": _all_margin, "any": np.maximum.reduce}


def quantify(name: str, term: Term) -> Term:
    """Whether all or any of the elements hold."""
    term, margin = truths(term), _QUANTIFIERS[name]
    if not term.shape:
        return term
    size = term.size

    def run(batch: Batch) -> Array:
        margins = term.run(batch)
        return margin(margins.reshape(size, margins.shape[-1]))

    return derive(f"{name}({term.text})", (), run, [term], truth=True)


def join(name: str, parts: Sequence[Term]) -> Term:
    """Whether all or any of the parts hold, for each element."""
    decisive = name == "any"
    is_wide = any(part.size > 1 for part in parts)
    parts = [truths(single(part) if is_wide else part) for part in parts]
    # A part that is settled already must not cap the margin of the others.
    settled = {bool(part.constant > 0) for part in parts if part.constant is not None and not part.shape}
    parts = [part for part in parts if part.constant is None or part.shape]
    if decisive in settled:
        return boolean(decisive)
    if not parts:
        return boolean(not decisive)
    if len(parts) == 1:
        return parts[0]
    margin = _QUANTIFIERS[name]

    def combine(*margins: Array) -> Array:
        stacked = np.empty((len(margins), *np.broadcast_shapes(*{each.shape for each in margins})))
        for place, each in enumerate(margins):
            stacked[place] = each
        return margin(stacked)

    template = f"({(' or ' if decisive else ' and ').join(['{}'] * len(parts))})"
    return elementwise(template, combine, parts, truth=True)


def choose(test: Term, then: Term, otherwise: Term) -> Term:
    """`then if test else otherwise`."""

    def pick(a: Array, margin: Array, b: Array) -> Array:
        return np.where(margin > 0, a, b)

    then, otherwise = alike([then, otherwise])
    return elementwise(
        "({} if {} else {})",
        pick,
        [then, test, otherwise],
        truth=then.truth,
        flag=then.flag and otherwise.flag,
    )
