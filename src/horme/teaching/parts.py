"""The named parts of an observation, as a mission would write them."""

import itertools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from horme.arrays import elements
from horme.purpose import Expression, Scope
from horme.purpose.names import written

POINT_SIZES = (2, 3)
MOST_POINTS = 32  # since their pairs are many


class Part(NamedTuple):
    text: str
    shape: tuple[int, ...]
    columns: tuple[int, ...]  # of its elements in order; empty if it is computed
    is_guess: bool = False  # a stretch of a long vector, which may be a position

    @property
    def elements(self) -> list[str]:
        return elements(self.text, self.shape)


def parts(scope: Scope) -> list[Part]:
    """The user's features, and then the keys of the observation. None looks back a step."""
    features = (
        Part(name, feature.shape, _plain_columns(feature, scope.layout.size))
        for name, feature in scope.features.items()
        if feature.columns and not feature.uses_previous
    )
    leaves = (
        Part(written(leaf.name, leaf.keys), leaf.shape, leaf.group)
        for leaf in scope.layout.leaves[:-1]
        if leaf.size
    )
    return [*features, *leaves]


def points(named: list[Part]) -> list[Part]:
    """The first parts that may be positions, with stretches of any long vector that no feature divides."""
    return _all_points(named)[:MOST_POINTS]


def overlooked(scope: Scope) -> list[str]:
    """A note, if there are positions that no mission can relate."""
    places = [place for place in _all_points(parts(scope)) if not place.is_guess]
    related = {place.columns or place.text for place in points(parts(scope))}
    if not (left := [place.text for place in places if (place.columns or place.text) not in related]):
        return []
    return [
        f"Only {MOST_POINTS} positions were related one by one, which leaves out {len(left):,}, from "
        f"{left[0]} on. If one of those matters, name it first under `features`."
    ]


def _all_points(named: list[Part]) -> list[Part]:
    found = [part for part in named if len(part.shape) == 1 and part.shape[0] in POINT_SIZES]
    taken = {column for part in found for column in part.columns}
    for part in named:
        if len(part.shape) == 2 and part.shape[1] in POINT_SIZES:
            size = part.shape[1]
            found += [
                Part(f"{part.text}[{row}]", (size,), part.columns[row * size : (row + 1) * size])
                for row in range(part.shape[0])
            ]
        elif len(part.shape) == 1 and part.columns and taken.isdisjoint(part.columns):
            found += [
                Part(f"{part.text}[{at}:{at + size}]", (size,), part.columns[at : at + size], is_guess=True)
                for size in POINT_SIZES
                for at in range(0, min(part.shape[0] - size + 1, 6 * size), size)
            ]
    return found


def alike(places: list[Part]) -> Iterable[tuple[Part, Part]]:
    """The pairs that have a distance."""
    return (
        (a, b)
        for a, b in itertools.combinations(places, 2)
        if a.shape == b.shape and set(a.columns).isdisjoint(b.columns)
    )


def _plain_columns(feature: Expression, size: int) -> tuple[int, ...]:
    probe = np.random.default_rng(0).random(size)
    column_of = {probe[column]: column for column in feature.columns}
    values = feature.value(probe[None]).ravel().tolist()
    return tuple(column_of[value] for value in values) if set(values) <= column_of.keys() else ()
