"""Where to look for objects that have not been found."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from horme.arrays import Array
from horme.world.spec import GazeSpec
from horme.world.vision.view import View

SPOTS, AIMS = 28, 17  # along each side of the area: where an object may be, and where the camera may point
LIKELY = 0.95  # the share of the remaining chance that a plan covers
LONGEST_PLAN = 8


class Search:
    """Keeps count of the ground that has been looked at, and plans the fewest glances for the likely rest."""

    def __init__(self, gaze: GazeSpec, surface: float) -> None:
        self._gaze = gaze
        self._spots, self._aims = (grid(gaze.area, side, surface) for side in (SPOTS, AIMS))
        self._cell = np.ptp(gaze.area, axis=0) / SPOTS
        self._unseen = np.ones(len(self._spots), bool)
        self._from: Array | None = None  # the camera's position, for which the next two hold
        self._angles: Array = np.empty((0, 2))
        self._covers: Array = np.empty((0, 0))  # [aims, spots]

    def note(self, view: View) -> None:
        self._unseen &= ~view.contains(self._spots)

    def restart(self) -> None:
        self._unseen[:] = True

    def best(self, view: View, haunts: Iterable[Array]) -> Array | None:
        """The next pan and tilt, or None if all ground has been seen that can be.

        `haunts` has, for each missing object, the places [n, 3] at which it has been known to lie.
        """
        if self._from is None or not np.array_equal(self._from, view.position):
            self._from, self._angles = view.position, view.towards(self._aims).clip(*self._gaze.limits)
            views = (replace(view, angles=angles) for angles in self._angles)
            self._covers = np.array([each.contains(self._spots) for each in views], np.float32)
        unseen = self._unseen & self._covers.any(0)
        if not unseen.any():
            return None
        chances = [self._chances(places)[unseen] for places in haunts]
        chance = np.array([each / each.sum() for each in chances], np.float32).sum(0)
        return self._angles[_first_of_plan(self._covers[:, unseen], chance)]

    def _chances(self, places: Array) -> Array:
        """Even over the box round the known places, and the less outside it, the more of them there are."""
        chances = np.full(len(self._spots), 1 / len(self._spots) / (len(places) + 1))
        if len(places):
            low, high = places[:, :2].min(0) - self._cell / 2, places[:, :2].max(0) + self._cell / 2
            inside = ((self._spots[:, :2] >= low) & (self._spots[:, :2] <= high)).all(1)
            chances += inside / max(inside.sum(), 1)
        return chances


def grid(area: Array, side: int, height: float) -> Array:
    """The middles of `side` by `side` cells of an area, as points [side ** 2, 3]."""
    x, y = np.meshgrid(*(np.linspace(low, high, 2 * side + 1)[1::2] for low, high in area.T), indexing="ij")
    return np.column_stack([x.ravel(), y.ravel(), np.full(x.size, height)])


def _first_of_plan(covers: Array, chance: Array) -> int:
    """The richest glance of a small set that covers most of the chance.

    Always taking the richest glance of all would leave slivers, each of which needs a glance of its own.
    """

    def left(plan: list[int]) -> Array:
        return chance * ~covers[plan].any(0)

    plan: list[int] = []
    while len(plan) < LONGEST_PLAN and left(plan).sum() > (1 - LIKELY) * chance.sum():
        plan.append(int((covers @ left(plan)).argmax()))
        for _ in range(3 * len(plan)):  # each in turn gives way to the others
            plan = [*plan[1:], int((covers @ left(plan[1:])).argmax())]
    return max(plan, key=lambda aim: float(covers[aim] @ chance))
