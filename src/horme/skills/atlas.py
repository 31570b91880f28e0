"""A map of where some columns have been, and which places have followed which."""

from dataclasses import dataclass

import numpy as np

from horme.arrays import Array, fingerprints, norm, thin
from horme.memory.experience import Experience

MOST_CELLS = 1000
SPOTS = 3  # along each side of a cell


@dataclass(frozen=True)
class Atlas:
    cell: Array  # the greatest size of a place along each column
    centres: Array  # [places, columns]
    start: Array  # [links]
    end: Array
    spots: Array  # [n, columns]: finer than places
    spot_places: Array
    marks: Array  # the spots' fingerprints, sorted
    samples: Array  # some entries of the experience
    sample_places: Array

    @property
    def lengths(self) -> Array:
        return norm((self.centres[self.end] - self.centres[self.start]) / self.cell) + 0.1

    def nearest(self, values: Array, barred: Array | None = None) -> int:
        distance = norm((self.spots - values) / self.cell)
        return int(
            self.spot_places[
                (distance if barred is None else distance + 1e9 * barred[self.spot_places]).argmin()
            ]
        )

    def has_been(self, values: Array) -> Array:
        marks = fingerprints(np.floor(values / self.cell * SPOTS))
        return self.marks[np.searchsorted(self.marks, marks) % len(self.marks)] == marks

    def distances(self, place: int, costs: Array, *, outwards: bool = False) -> Array:
        """The cheapest way from each place to this one or, if `outwards`, from this one to each."""
        tail, head = (self.end, self.start) if outwards else (self.start, self.end)
        distance = np.full(len(self.centres), np.inf)
        distance[place] = 0
        while (better := distance[head] + costs < distance[tail]).any():
            np.minimum.at(distance, tail[better], (distance[head] + costs)[better])
        return distance


def chart(experience: Experience, columns: Array, cell: Array, *, reversible: bool) -> Atlas:
    steps = thin(experience.steps(), 100_000)
    values = experience.rows[:, columns][np.concatenate([steps, steps + 1])]
    while (box := _number(np.floor(values / cell * SPOTS) // SPOTS)).max() >= MOST_CELLS:
        cell = cell * 1.25
    # A wall may run through a cell, so a place is a part of one within which the robot has moved about.
    marks, spot = np.unique(fingerprints(np.floor(values / cell * SPOTS)), return_inverse=True)
    start, end = np.unique(spot.reshape(2, -1)[:, box[: len(steps)] == box[len(steps) :]], axis=1)
    group = np.arange(spot.max() + 1)
    while (group[start] != group[end]).any():
        np.minimum.at(group, np.r_[start, end], group[np.r_[end, start]])
    places = _number(group[:, None])
    place = places[spot]
    links = place.reshape(2, -1)
    links = np.hstack([links, links[::-1]]) if reversible else links
    start, end = np.unique(links[:, links[0] != links[1]], axis=1)
    sample = thin(np.arange(len(steps)), 10_000)
    samples = steps[sample] + 1, place[len(steps) + sample]
    return Atlas(cell, _means(values, place), start, end, _means(values, spot), places, marks, *samples)


def _number(table: Array) -> Array:
    return np.unique(fingerprints(table), return_inverse=True)[1]


def _means(values: Array, kind: Array) -> Array:
    return np.column_stack([np.bincount(kind, column) for column in values.T]) / np.bincount(kind)[:, None]
