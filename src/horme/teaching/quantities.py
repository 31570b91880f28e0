"""The numbers that a taught mission may test, each with the cost of mentioning it.

A cost is minus the log of a prior chance: that of the family, shared among its members.
"""

import itertools
import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from horme.arrays import Array, norm
from horme.purpose import PurposeError, Scope
from horme.teaching.parts import POINT_SIZES, Part, alike, parts, points
from horme.teaching.rounding import figure, roundest

FAMILIES = {
    "scalar": 1.0,
    "element": 2.0,
    "unnamed": 3.0,  # an element of a long vector, where the user has named what matters
    "magnitude": 2.5,
    "distance": 1.3,
    "level distance": 3.5,
    "offset": 3.5,
    "gap": 4.5,
    "difference": 2.5,
    "kind distance": 1.0,
    "kind element": 2.0,
    "kind count": 3.5,
    "place": 2.0,
    "displacement": 3.0,
}
COORDINATE = 1.5  # for each one that is fitted
MEMBER = 1.0  # for naming one of a kind, or an inner kind, which another domain may lack
LOCAL = 6.0  # for a name that another domain of the purpose is known to lack
GUESS = 2.0
LANDMARKS = 16
MOST_KINDS = 12
MOST_SCALARS = 24  # that are compared in pairs

Sort = Literal["flag", "label", "whole", "length", "real"]


@dataclass(frozen=True)
class Quantity:
    """`value` is under a limit just when `below` holds, with `{}` for the test of `subject`."""

    family: str
    subject: str
    value: str
    cost: float = 0.0
    below: str = "{}"
    above: str | None = "{}"
    is_length: bool = False
    sides: tuple[str, str] | None = None  # if it is their difference
    pair: tuple[Part, Part] | None = None  # the two positions that it relates

    def over(self, extreme: str, loop: str) -> "Quantity":
        """Its `max` or `min` over a loop."""
        below, above = ("all", "any") if extreme == "max" else ("any", "all")
        return replace(
            self,
            value=f"{extreme}({self.value} {loop})",
            below=f"{below}({self.below} {loop})",
            above=f"{above}({self.above} {loop})",
        )


def measure(scope: Scope, quantity: Quantity, rows: Array) -> tuple[Array, Sort] | None:
    """Its value in each row and what sort of number it is, or None if the language cannot compute it."""
    try:
        expression = scope.expression(quantity.value)
    except PurposeError:
        return None
    values, columns = expression.value(rows).reshape(len(rows)), list(expression.columns)
    if not np.isfinite(values).all():
        return None
    if quantity.is_length:
        return values, "length"
    if (values % 1).any():
        return values, "real"
    if _is_condition(scope, quantity.below.format(quantity.subject)):
        return values, "flag"
    return values, "label" if scope.layout.categorical[columns].all() else "whole"


def standing(scope: Scope) -> list[Quantity]:
    """Those that the world and the purpose's names offer, whatever is taught."""
    named = parts(scope)
    places = points(named)
    return _priced(
        scope, [*_singles(scope, named, places), *_pairs(scope, places), *_of_kinds(scope, places)]
    )


def fitted(scope: Scope, examples: Array) -> list[Quantity]:
    """Distances from where the examples have each position, alone and relative to each other one."""
    places = points(parts(scope))
    at = {place: scope.expression(place.text).value(examples) for place in places}
    found = []
    for place in places:
        cost = _naming(scope, place) + COORDINATE * place.shape[0]
        found.append(_length("place", f"distance({place.text}, {_listed(_centre(at[place]))})", cost))
    for a, b in alike(places):
        # Two things that keep no closer step than either does alone are not placed by each other.
        is_tied = (at[a] - at[b]).std(0).sum() < min(at[a].std(0).sum(), at[b].std(0).sum())
        if is_tied and (centre := _centre(at[a] - at[b])).any():
            a, b, centre = (a, b, centre) if centre.sum() > 0 else (b, a, -centre)
            cost = _naming(scope, a, b) + COORDINATE * np.count_nonzero(centre)
            found.append(_length("displacement", f"distance({a.text}, {b.text} + {_listed(centre)})", cost))
    return _priced(scope, found)


def landmarks(scope: Scope, states: Array) -> list[Quantity]:
    """Distances from places spread over each position's range, for when there is nothing to fit one to."""
    found = []
    for place in (place for place in points(parts(scope)) if not place.is_guess):
        at = scope.expression(place.text).value(states)
        gaps, slack = norm(at - at.mean(0)), max(at.std(0).max() / 8, 1e-9 * np.abs(at).max(), 1e-9)
        for _ in range(LANDMARKS):
            # Not the very farthest state from those so far, which would lie on the rim.
            centre = at[np.argsort(gaps)[len(gaps) * 9 // 10]]
            gaps = np.minimum(gaps, norm(at - centre))
            text = f"distance({place.text}, {_listed(roundest(centre - slack, centre + slack))})"
            found.append(_length("place", text, _naming(scope, place) + 1))
    return _priced(scope, found)


def _is_condition(scope: Scope, text: str) -> bool:
    try:
        scope.condition(text)
    except PurposeError:
        return False
    return True


def _priced(scope: Scope, quantities: list[Quantity]) -> list[Quantity]:
    sizes = Counter(each.family for each in quantities)

    def cost(each: Quantity) -> float:
        is_local = not scope.local.isdisjoint(re.findall(r"\w+", each.value))
        return each.cost + FAMILIES[each.family] + math.log(sizes[each.family]) + LOCAL * is_local

    return [replace(each, cost=cost(each)) for each in quantities]


def _plain(family: str, text: str, cost: float = 0.0) -> Quantity:
    return Quantity(family, text, text, cost)


def _length(family: str, text: str, cost: float = 0.0) -> Quantity:
    return Quantity(family, text, text, cost, is_length=True)


def _naming(scope: Scope, *mentioned: Part) -> float:
    members = [member for kind in scope.kinds.values() for member in kind]
    return sum(
        GUESS * part.is_guess + MEMBER * any(not member.isdisjoint(part.columns) for member in members)
        for part in mentioned
    )


def _singles(scope: Scope, named: list[Part], places: list[Part]) -> Iterator[Quantity]:
    scalars: dict[bool, list[str]] = {False: [], True: []}  # by whether they come from whole numbers
    for part in named:
        is_named = not scope.features or part.text in scope.features or part in places
        family = "scalar" if len(part.elements) == 1 else "element" if is_named else "unnamed"
        cost = _naming(scope, part)
        yield from (_plain(family, text, cost) for text in part.elements)
        if len(part.elements) <= MOST_SCALARS and part not in places:
            is_signed = scope.layout.low[list(part.columns)].min(initial=0) < 0 or not part.columns
            extra = cost + FAMILIES[family] - FAMILIES["scalar"]
            yield from (_length("magnitude", f"abs({text})", extra) for text in part.elements if is_signed)
            is_whole = scope.layout.discrete[list(scope.expression(part.text).columns)].all()
            scalars[bool(is_whole)] += part.elements if family == "scalar" or is_whole else []
    for place in places:
        cost = _naming(scope, place) + 1.5
        yield _length("magnitude", f"norm({place.text})", cost)
        if not place.is_guess:
            yield from (_length("magnitude", f"abs({text})", cost) for text in place.elements)
    for texts in scalars.values():
        numbers = (text for text in texts if not _is_condition(scope, text))
        for a, b in itertools.combinations(itertools.islice(numbers, MOST_SCALARS), 2):
            yield replace(_plain("difference", f"{a} - {b}"), sides=(a, b))


def _relations(a: str, b: str, size: int) -> Iterator[Quantity]:
    yield _length("distance", f"distance({a}, {b})")
    if size == 3:
        yield _length("level distance", f"distance({a}[0:2], {b}[0:2])")


def _pairs(scope: Scope, places: list[Part]) -> Iterator[Quantity]:
    for a, b in alike(places):
        relations = [*_relations(a.text, b.text, 0 if a.is_guess else a.shape[0])]
        for one, other in zip(a.elements, b.elements, strict=True):
            relations.append(replace(_plain("offset", f"{one} - {other}"), sides=(one, other)))
            relations.append(_length("gap", f"abs({one} - {other})"))
        cost = _naming(scope, a, b)
        yield from (replace(each, cost=cost, pair=(a, b)) for each in relations)


def _of_kinds(scope: Scope, places: list[Part]) -> Iterator[Quantity]:
    kinds = {name: set().union(*members) for name, members in scope.kinds.items() if members}
    kinds = dict(sorted(kinds.items(), key=lambda item: -len(item[1]))[:MOST_KINDS])
    inner = {name: MEMBER * any(own < other for other in kinds.values()) for name, own in kinds.items()}
    x, y = _free_names(scope)
    views = [(kind, suffix, shape) for kind in kinds for suffix, shape in _views(scope, kind, x)]
    for kind, suffix, shape in views:
        loop, member, cost = f"for {x} in {kind}", x + suffix, inner[kind]
        for text in Part(member, shape, ()).elements[:MOST_SCALARS]:
            yield from _quantified(_plain("kind element", text, cost), loop)
        if len(shape) != 1 or shape[0] not in POINT_SIZES:
            continue
        for place in places:
            if place.shape == shape and kinds[kind].isdisjoint(place.columns):
                for each in _related(member, place.text, shape[0], cost + _naming(scope, place)):
                    yield from (*_quantified(each, loop), *_twice(scope, each, kind))
        pairs = f"{loop} for {y} in {kind} if {x} is not {y}"
        tests = [pairs]
        if any(own < kinds[kind] for own in kinds.values()):
            tests += [
                f"{pairs} and kind({x}) == kind({y})",
                f"{loop} for {y} in {kind} if kind({x}) != kind({y})",
            ]
        for each, test in itertools.product(_related(member, y + suffix, shape[0], cost), tests):
            yield from _quantified(each, test)
        for other, its_suffix, its_shape in views:
            if its_shape == shape and kinds[kind].isdisjoint(kinds[other]):
                for each in _related(member, y + its_suffix, shape[0], cost + inner[other]):
                    nearest = each.over("min", f"for {y} in {other}")
                    yield from (*_quantified(nearest, loop), *_twice(scope, nearest, kind))
                    yield (
                        replace(each, cost=each.cost + 1).over("max", f"for {y} in {other}").over("min", loop)
                    )


def _related(a: str, b: str, size: int, cost: float) -> Iterator[Quantity]:
    for each in _relations(a, b, size):
        extra = FAMILIES[each.family] - FAMILIES["distance"]
        yield replace(each, family="kind distance", cost=cost + extra)


def _quantified(quantity: Quantity, loop: str) -> Iterator[Quantity]:
    return (quantity.over(extreme, loop) for extreme in ("max", "min"))


def _twice(scope: Scope, quantity: Quantity, kind: str) -> Iterator[Quantity]:
    """That it is small for two members or more: its second least value is."""
    if 2 < len(scope.kinds[kind]) <= 8:
        x, _ = _free_names(scope)
        each = f"{quantity.value} for {x} in {kind} if {x} is not left_out"
        value, below = (
            f"max(min({each}) for left_out in {kind})",
            f"sum({quantity.below} for {x} in {kind}) >= 2",
        )
        yield replace(quantity, family="kind count", value=value, below=below, above=None)


def _views(scope: Scope, kind: str, name: str) -> Iterator[tuple[str, tuple[int, ...]]]:
    """How to get numbers from each member: it is some itself, or has parts such as `.position`."""
    first = scope.kinds[kind][0]
    inside = (leaf.name.partition(".")[2] for leaf in scope.layout.leaves if leaf.start in first)
    tails = {"." + name.split(".", cut)[-1] for name in inside if name for cut in range(3)}
    for suffix in ("", *sorted(tails)):
        with suppress(PurposeError):
            yield suffix, scope.expression(f"sum({name}{suffix} for {name} in {kind})").shape


def _free_names(scope: Scope) -> list[str]:
    taken = {*scope.features, *scope.kinds, *(leaf.name.split(".")[0] for leaf in scope.layout.leaves)}
    names = (letter + "_" * length for length in itertools.count() for letter in "abuv")
    return list(itertools.islice((name for name in names if name not in taken), 2))


def _centre(values: Array) -> Array:
    """The middle of some points, as roundly as their scatter allows."""
    middle = (values.min(0) + values.max(0) + 2 * values.mean(0)) / 4
    slack = max(norm(values - middle).max() / 6, np.abs(middle).max() * 1e-3, 1e-9)
    return np.where(np.abs(middle) < 2 * slack, 0, roundest(middle - slack, middle + slack))


def _listed(values: Array) -> str:
    return f"[{', '.join(map(figure, values))}]"
