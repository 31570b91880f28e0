"""A map of where some columns have been, and which places have followed which."""

from dataclasses import dataclass

import numpy as np

from horme.arrays import Array, fingerprints, norm, thin
from horme.memory.experience import Experience

MOST_PLACES = 1500


@dataclass(frozen=True)
class Atlas:
    cell: Array  # the size of a place along each column
    centres: Array  # [places, columns]
    start: Array  # [links]
    end: Array
    samples: Array  # some entries of the experience
    sample_places: Array

    @property
    def lengths(self) -> Array:
        return norm((self.centres[self.end] - self.centres[self.start]) / self.cell) + 0.1

    def nearest(self, values: Array, among: Array | float = 0) -> int:
        return int((norm((self.centres - values) / self.cell) + among).argmin())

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
    while (place := np.unique(fingerprints(np.floor(values / cell)), return_inverse=True)[1]).max() >= MOST_PLACES:
        cell = cell * 1.25
    centres = np.column_stack([np.bincount(place, column) for column in values.T]) / np.bincount(place)[:, None]
    links = place.reshape(2, -1)
    links = np.hstack([links, links[::-1]]) if reversible else links
    start, end = np.divmod(np.unique((links[0] * len(centres) + links[1])[links[0] != links[1]]), len(centres))
    sample = thin(np.arange(len(steps)), 10_000)
    return Atlas(cell, centres, start, end, steps[sample] + 1, place[len(steps) + sample])
