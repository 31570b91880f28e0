"""Single tests of a quantity, and a table of which states pass each."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from horme.arrays import Array
from horme.purpose import Scope
from horme.teaching.quantities import Quantity, Sort, measure
from horme.teaching.rounding import figure, roundest

_TAIL = np.array([0, 0.003, 0.01, 0.02, 0.04, 0.07, 0.12, 0.2, 0.3, 0.4])
QUANTILES = np.concatenate([_TAIL, [0.5], 1 - _TAIL])
FEW_VALUES = 16  # each of which may be asked for
# The prior chances of `<`, `>`, an interval, `==` and `!=`.
FORMS: dict[Sort, tuple[float, ...]] = {
    "flag": (0.25, 0.75, 0, 0, 0),
    "label": (0.15, 0.15, 0.05, 0.6, 0.05),
    "whole": (0.3, 0.3, 0.05, 0.3, 0.05),
    "length": (0.8, 0.2, 0, 0, 0),
    "real": (0.42, 0.42, 0.16, 0, 0),
}


class Atom(NamedTuple):
    """`low < quantity < high`. The limits of a whole number lie halfway between two values."""

    quantity: Quantity
    sort: Sort
    low: float
    high: float
    is_negated: bool = False

    def passes(self, values: Array) -> Array:
        return ((self.low < values) & (values < self.high)) != self.is_negated

    @property
    def text(self) -> str:
        quantity = self.quantity
        return (quantity.above or "{}" if self.high == math.inf else quantity.below).format(self._test)

    @property
    def _test(self) -> str:
        subject, sides, low, high, less, more = (
            self.quantity.subject,
            self.quantity.sides,
            *self[2:4],
            "<",
            ">",
        )
        if self.sort == "flag" and not sides:
            return subject if high == math.inf else f"not {subject}"
        if self.sort not in ("length", "real"):
            low, high, less, more = low + 0.5, high - 0.5, "<=", ">="
        if low == high:
            sign, limit = "!=" if self.is_negated else "==", low
        elif low == -math.inf or high == math.inf:
            sign, limit = (more, low) if high == math.inf else (less, high)
        else:
            return f"{figure(low)} {less} {subject} {less} {figure(high)}"
        return f"{sides[0]} {sign} {sides[1]}" if sides and not limit else f"{subject} {sign} {figure(limit)}"


@dataclass(frozen=True)
class Atoms:
    """Many atoms, by number. A mask holds one bit for each state."""

    quantities: list[tuple[Quantity, Sort]]
    source: Array  # [atoms]: the number of each one's quantity
    limits: Array  # [atoms, 3]: low, high, is_negated
    costs: Array
    shown: Array  # [atoms, words]: masks over the states that the user has shown
    contrast: Array  # and over the rest

    def __getitem__(self, number: int) -> Atom:
        low, high, is_negated = self.limits[number].tolist()
        quantity, sort = self.quantities[int(self.source[number])]
        return Atom(quantity, sort, low, high, bool(is_negated))

    def __add__(self, other: "Atoms") -> "Atoms":
        arrays = ("limits", "costs", "shown", "contrast")
        return Atoms(
            self.quantities + other.quantities,
            np.concatenate([self.source, other.source + len(self.quantities)]),
            *(np.concatenate([getattr(self, name), getattr(other, name)]) for name in arrays),
        )


def pack(truths: Array) -> Array:
    """Truths along the last axis as 64-bit masks."""
    padded = np.zeros((*truths.shape[:-1], -(-truths.shape[-1] // 64) * 64), bool)
    padded[..., : truths.shape[-1]] = truths
    return np.packbits(padded, axis=-1, bitorder="little").view(np.uint64)


def unpack(masks: Array, length: int) -> Array:
    return np.unpackbits(masks.view(np.uint8), axis=-1, count=length, bitorder="little")


def count(masks: Array) -> Array:
    return np.bitwise_count(masks).sum(-1, dtype=np.int32)


def tabulate(scope: Scope, quantities: list[Quantity], contrast: Array, shown: Array, wanted: Array) -> Atoms:
    """The tests of each quantity that varies. Of quantities that are always equal, the cheapest stands."""
    rows, kept, seen = np.asfortranarray(np.vstack([shown, contrast])), list[tuple[Quantity, Sort]](), set()
    nothing = np.empty((0, len(rows)), bool)
    blocks = [(np.empty(0, int), np.empty((0, 3)), np.empty(0), *_masks(nothing, len(shown)))]
    for quantity in sorted(quantities, key=lambda each: each.cost):
        values, sort = measure(scope, quantity, rows) or (np.zeros(1), "real")
        if not np.ptp(values) or (mark := hash(values.tobytes())) in seen:
            continue
        seen.add(mark)
        given = values[: len(shown)]
        tests = np.array([*_tests(quantity, sort, values, given[wanted], given[~wanted])]).reshape(-1, 4)
        truths = ((tests[:, :1] < values) & (values < tests[:, 1:2])) != (tests[:, 2:3] > 0)
        source = np.full(len(tests), len(kept))
        blocks.append((source, tests[:, :3], quantity.cost + tests[:, 3], *_masks(truths, len(shown))))
        kept.append((quantity, sort))
    return Atoms(kept, *map(np.concatenate, zip(*blocks, strict=True)))


def _masks(truths: Array, shown: int) -> tuple[Array, Array]:
    return pack(truths[:, :shown]), pack(truths[:, shown:])


def _tests(
    quantity: Quantity, sort: Sort, values: Array, yes: Array, no: Array
) -> Iterator[tuple[float, ...]]:
    """Low, high, whether negated, and cost."""
    is_whole = sort not in ("length", "real")
    if quantity.sides:
        yield from _comparisons(is_whole)
    if quantity.family == "difference":  # of numbers that may share no unit
        return
    marks = np.sort(values)[(QUANTILES * (len(values) - 1)).astype(int)]
    marks = np.unique([*marks, *np.linspace(values.min(), values.max(), 9)])
    if is_whole:
        options = np.unique(values)
        options = options if len(options) <= FEW_VALUES else np.unique([*marks.round(), *yes[:FEW_VALUES]])
        cuts = options[:-1] + 0.5
    else:
        apart = np.diff(marks) > 1e-9 * np.abs(marks).max()
        options, cuts = np.empty(0), roundest(marks[:-1][apart], marks[1:][apart])
    coarse = cuts[:: max(len(cuts) // 8, 1)]
    spans = [(a, b) for i, a in enumerate(coarse) for b in coarse[i + 1 : i + 4] if not is_whole or b > a + 1]
    lows = highs = cuts
    if len(yes):
        low, high = (yes.min() - 0.5, yes.max() + 0.5) if is_whole else _around(yes, no, values.std())
        spans += [(low, high)] if not is_whole or high > low + 1 else []
        lows = np.unique([*cuts, *[low] * int(low > values.min())])
        highs = np.unique([*cuts, *[high] * int(high < values.max())])
    is_single = quantity.below == "{}"
    forms = [
        [(-math.inf, high, 0) for high in highs],
        [(low, math.inf, 0) for low in lows if quantity.above],
        [(*span, 0) for span in spans if is_single],
        *([(v - 0.5, v + 0.5, negated) for v in options if is_single] for negated in (0, 1)),
    ]
    sizes = [*map(len, forms[:3]), *[max(len(options), np.ptp(values))] * 2]
    for chance, form, size in zip(FORMS[sort], forms, sizes, strict=True):
        yield from ((*test, math.log(size / chance)) for test in form if chance)


def _comparisons(is_whole: bool) -> list[tuple[float, ...]]:
    """The tests of a difference that need no number."""
    if not is_whole:
        return [(-math.inf, 0, 0, 1.2), (0, math.inf, 0, 1.2)]
    orders = [(*limits, 0, 2.5) for cut in (-0.5, 0.5) for limits in ((-math.inf, cut), (cut, math.inf))]
    return [(-0.5, 0.5, 0, 0.5), (-0.5, 0.5, 1, 2.5), *orders]


def _around(yes: Array, no: Array, spread: float) -> Array:
    """Limits a little beyond the examples, since a few never reach the true ones."""
    least, most = yes.min(), yes.max()
    room = max(most - least, spread / 4) / len(yes)
    below = min(room, (least - no[no < least]).min(initial=np.inf) / 1.6)
    above = min(room, (no[no > most] - most).min(initial=np.inf) / 1.6)
    below, above = np.maximum([below, above], 1e-10 * max(abs(least), abs(most)))
    return roundest(
        np.array([least - 1.5 * below, most + above / 2]), np.array([least - below / 2, most + 1.5 * above])
    )
