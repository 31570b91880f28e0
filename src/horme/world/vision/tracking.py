"""Keeps each object's name and place from glance to glance, in view or not.

An object is believed to stay where it is, or to go on moving with the hand, until a sighting rules that out.
So its position is free of jitter, and a partial view does not disturb what a whole one has shown.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from horme.arrays import Array, norm
from horme.world.spec import ObjectSpec
from horme.world.vision.locating import Sighting, gathered
from horme.world.vision.view import View

JITTER = 1.3, 0.05  # a misfit is no movement if it is under this many pixels, or this share of the size
# In sizes of the object:
ENOUGH = 0.4  # the least that must show of a new object
ALL_OF_IT = 0.85  # what pieces from several glances must add up to
STRAY = 2.0  # how far one may turn up from where it was hidden
GRASP = 0.75  # how near the hand must be to carry it
PATIENCE = 5  # glances that miss an object which may be hidden, before it is looked for elsewhere

NEVER = 1e9


@dataclass(eq=False)
class Track:
    name: str
    position: Array | None = None
    age: int = 0  # glances since its place was last in view
    rest: int = 0  # glances since it last moved
    misses: int = 0  # glances at its place that have not shown it, since the last that did
    is_carried: bool = False

    @property
    def is_missing(self) -> bool:
        return self.position is None or self.misses >= PATIENCE


class Tracker:
    """The objects of one kind, numbered in the order in which they are found."""

    def __init__(self, kind: ObjectSpec, surface: float) -> None:
        self.kind = kind
        self.tracks = [Track(name) for name in kind.features]
        self.glimpses: list[Sighting] = []  # parts of missing objects, at the edges of earlier glances
        self._lowest = surface + kind.height / 2
        self._hand: Array | None = None  # at the last glance
        self._shift: Array = np.zeros(3)  # since then

    def update(self, sightings: list[Sighting], view: View, hand: Array | None) -> None:
        self._shift = np.zeros(3) if hand is None or self._hand is None else hand - self._hand
        unseen = [track for track in self.tracks if track.position is not None]
        for track in unseen:
            track.age, track.rest = track.age + 1, track.rest + 1
        sightings = self._confirm(unseen, sightings, view)
        for track in unseen:
            self._miss(track, view)
        self._discover(self._follow(unseen, sightings), view)
        self._hand = hand

    def _confirm(self, unseen: list[Track], sightings: list[Sighting], view: View) -> list[Sighting]:
        """Take the tracks that a sighting agrees with out of `unseen`. Returns the unexplained sightings."""
        if not unseen or not sightings:
            return sightings
        tracks, centres = list(unseen), np.array([each.centre for each in sightings])
        guesses = [self._guesses(track) for track in tracks]
        # By track, its first or its last guess, and sighting.
        offsets = np.array([(own[0][1], own[-1][1]) for own in guesses])[:, :, None] - centres
        misfits = norm(np.maximum(np.abs(offsets) - [each.play(self.kind) for each in sightings], 0))
        agrees = misfits < [max(JITTER[0] * view.grain(at), JITTER[1] * self.kind.size) for at in centres]
        costs = np.where(agrees, norm(offsets), NEVER)
        for t, s in _pairs(np.where(agrees[:, 0], costs[:, 0], costs[:, 1])):
            tracks[t].is_carried, tracks[t].position = guesses[t][0 if agrees[t, 0, s] else -1]
            tracks[t].age = tracks[t].misses = 0
            unseen.remove(tracks[t])
        return [sightings[s] for s in np.flatnonzero(~agrees.any((0, 1)))]

    def _miss(self, track: Track, view: View) -> None:
        """Guess what has become of an object that no sighting agrees with."""
        assert track.position is not None
        track.is_carried, place = self._guesses(track)[0]
        if view.contains(place):
            track.age = 0
            if view.sees_past(place):
                track.misses, track.is_carried, place = PATIENCE, False, track.position
            elif self._is_in_reach(track):
                track.is_carried, place = True, self._carried(track.position)
            else:
                track.misses += 1
        track.position = place

    def _follow(self, unseen: list[Track], sightings: list[Sighting]) -> list[Sighting]:
        """Move the tracks that were missed to the nearest sightings. Returns the sightings left over."""
        if not unseen or not sightings:
            return sightings
        places, centres = [track.position for track in unseen], [each.centre for each in sightings]
        distances = norm(np.array(places)[:, None] - centres)
        # A near sighting may also be a better view of one that was found half hidden.
        reach = [[np.inf if t.is_missing else self.kind.size * (0.5 if t.age else STRAY)] for t in unseen]
        may_be = (distances < reach) & [not each.is_cut for each in sightings]
        left = dict(enumerate(sightings))
        for t, s in _pairs(np.where(may_be, distances, NEVER)):
            _place(unseen[t], left.pop(s))
        return list(left.values())

    def _discover(self, sightings: list[Sighting], view: View) -> None:
        """Give missing objects the places of new ones that are in full view, or that glimpses add up to."""
        size = self.kind.size
        found = [each for each in sightings if not each.is_cut and each.extent.max() > ENOUGH * size]
        pieces = [each for each in sightings if each.is_cut]
        # A glimpse that has now been looked at, and that nothing adds to, is spent.
        self.glimpses = [
            old
            for old in self.glimpses
            if not any(old.joined(new).fits(self.kind) for new in found)
            and not (np.abs(view.project(old.centre)[0] / view.shape - 0.5) < 0.1).all()
        ]
        self.glimpses = gathered(self.glimpses, pieces, self.kind)
        found += [each for each in self.glimpses if each.extent[:2].min() > ALL_OF_IT * size]
        self.glimpses = [each for each in self.glimpses if each.extent[:2].min() <= ALL_OF_IT * size]
        missing = [track for track in self.tracks if track.is_missing]
        for track, sighting in zip(missing, found, strict=False):
            _place(track, sighting)
        if len(found) >= len(missing):
            self.glimpses = []

    def _guesses(self, track: Track) -> list[tuple[bool, Array]]:
        """Whether it is carried, and where it then is: first, if it does as it did before."""
        assert track.position is not None
        guesses = [(False, track.position)]
        if self._is_in_reach(track):
            guesses.insert(not track.is_carried, (True, self._carried(track.position)))
        return guesses

    def _is_in_reach(self, track: Track) -> bool:
        return self._hand is not None and bool(norm(self._hand - track.position) < GRASP * self.kind.size)

    def _carried(self, position: Array) -> Array:
        return np.maximum(position + self._shift, [-np.inf, -np.inf, min(position[2], self._lowest)])


def _place(track: Track, sighting: Sighting) -> None:
    track.position, track.age, track.rest, track.misses = sighting.centre, 0, 0, 0


def _pairs(costs: Array) -> list[tuple[int, int]]:
    """The cheapest pairing of tracks and sightings, without the pairs that cost `NEVER`."""
    return [(t, s) for t, s in zip(*linear_sum_assignment(costs), strict=True) if costs[t, s] < NEVER]
