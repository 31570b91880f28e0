"""A map of where some columns have been, and which places have followed which."""

from dataclasses import dataclass, replace

import numpy as np

from horme.arrays import Array, fingerprints, norm, thin
from horme.memory.experience import Experience
from horme.skills.body import Body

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
    marks: Array | None  # the spots' fingerprints, sorted; None on open ground

    @property
    def lengths(self) -> Array:
        return norm((self.centres[self.end] - self.centres[self.start]) / self.cell) + 0.1

    def reaching(self, goal: Array) -> "Atlas":
        """Open ground is taken to go on as far as a goal, so that a way round to it can be tried."""
        low, high = self.centres.min(0), self.centres.max(0)
        goal, rim = np.where(high > low, goal, low), (high > low) * self.cell / 4  # a surface stays flat
        if self.marks is not None or (np.abs(goal - goal.clip(low, high)) <= self.cell).all():
            return self
        return _open_ground(np.minimum(low, goal) - rim, np.maximum(high, goal) + rim, self.cell)

    def nearest(self, values: Array, barred: Array | None = None) -> int:
        distance = norm((self.spots - values) / self.cell)
        return int(
            self.spot_places[
                (distance if barred is None else distance + 1e9 * barred[self.spot_places]).argmin()
            ]
        )

    def has_been(self, values: Array) -> Array:
        if self.marks is None:
            return np.ones(len(values), bool)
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

    def apart(self, place: int) -> Array:
        """The shortest way between each place and this one, whichever way its links were crossed."""
        both = replace(self, start=np.r_[self.start, self.end], end=np.r_[self.end, self.start])
        return both.distances(place, both.lengths)


def chart(experience: Experience, body: Body, columns: Array, cell: Array) -> Atlas:
    steps = thin(experience.steps(), 100_000)
    values = experience.rows[:, columns][np.concatenate([steps, steps + 1])]
    reversible = bool(body.driven[columns].all())
    if reversible and len(columns) <= 3 and _is_open(experience, body, columns):
        # With no walls to find, the ground between the robot's tracks is as good as the tracks.
        return _open_ground(body.low[columns], body.high[columns], cell)
    return _join(values, cell, reversible=reversible)


def chart_surface(experience: Experience, body: Body, columns: Array, cell: Array, up: Array) -> Atlas:
    """Where a thing can be slid: the range over which it has lain at its usual height."""
    values, home = thin(experience.rows, 50_000)[:, columns], body.home[columns]
    lying = np.vstack([home, values[np.abs((values - home) / cell @ up) < 0.2]])
    return _open_ground(np.where(up, home, lying.min(0)), np.where(up, home, lying.max(0)), cell)


def _open_ground(low: Array, high: Array, cell: Array) -> Atlas:
    return replace(_join(*_lattice(low, high, cell), reversible=True), marks=None)


def _is_open(experience: Experience, body: Body, columns: Array) -> bool:
    """Whether nothing stops the robot, except at the edges of the range that it has been over."""
    steps = thin(np.flatnonzero(experience.blind), 20_000)  # a skilled robot keeps off the walls
    if not len(steps):  # it knows the place from recordings alone
        return False
    rows, after = (experience.rows[steps + lag][:, columns] for lag in (0, 1))
    carried = body.carry[columns] * (rows - experience.before(steps)[:, columns])
    expected = experience.causes(steps) @ body.effect[:, columns] + carried
    low, high = body.low[columns], body.high[columns]
    inner = (np.minimum(after - low, high - after) > 0.08 * (high - low)).all(1)
    if inner.any():  # wind or gravity is no wall
        expected += np.median((after - rows - expected)[inner], 0)
    pushing = (
        np.abs(expected) > np.minimum(body.pace[columns], np.quantile(np.abs(expected), 0.5, axis=0)) / 2
    )
    stopped = pushing & ((after - rows) * expected < 0.25 * expected**2) & inner[:, None]
    if stopped.any(1).sum() < 0.002 * inner.sum() + 1:
        return True
    step, axis = np.nonzero(pushing & inner[:, None])
    place = np.floor((rows - low) / (high - low + 1e-300) * 20)[step]
    pushes = np.column_stack([place, axis, np.sign(expected[step, axis])])
    return _is_by_chance(stopped[step, axis], pushes, experience.episode[steps[step]])


def _is_by_chance(stopped: Array, pushes: Array, episodes: Array) -> bool:
    """Whether stops are due to passers-by: the same push in other episodes is stopped no more than any."""
    same, own = _number(pushes), _number(np.column_stack([pushes, episodes]))
    tries, stops = (
        (np.bincount(same, counted)[same] - np.bincount(own, counted)[own])[stopped]
        for counted in (np.ones(len(same)), stopped)
    )
    again = stops[tries > 0] / tries[tries > 0]
    return bool(len(again) >= 25 and again.mean() < min(2 * stopped.mean(), 0.1))


def _lattice(low: Array, high: Array, cell: Array) -> tuple[Array, Array]:
    """Steps between all neighbours on a grid over a box, as their starts and then ends; and its cell."""
    cell = cell * max(np.prod((high - low) / cell + 1) / (MOST_CELLS / 2), 1) ** (1 / len(cell))
    sides = [
        np.arange(np.ceil(a / c - 0.5), max(b / c - 0.5, np.ceil(a / c - 0.5)) + 1e-9)
        for a, b, c in zip(low, high, cell, strict=True)
    ]
    points = np.stack(np.meshgrid(*sides), -1).reshape(-1, len(cell))
    start, end = np.nonzero(np.abs(points[:, None] - points).max(-1) <= 1)
    return np.where(high > low, (points[np.concatenate([start, end])] + 0.5) * cell, low), cell


def _join(values: Array, cell: Array, *, reversible: bool) -> Atlas:
    """The places of some steps, given as their starts and then their ends."""
    count = len(values) // 2
    while (box := _number(np.floor(values / cell * SPOTS) // SPOTS)).max() >= MOST_CELLS:
        cell = cell * 1.25
    # A wall may run through a cell, so a place is a part of one within which the robot has moved about.
    marks, spot = np.unique(fingerprints(np.floor(values / cell * SPOTS)), return_inverse=True)
    start, end = np.unique(spot.reshape(2, -1)[:, box[:count] == box[count:]], axis=1)
    group = np.arange(spot.max() + 1)
    while (group[start] != group[end]).any():
        np.minimum.at(group, np.r_[start, end], group[np.r_[end, start]])
    places = _number(group[:, None])
    place = places[spot]
    links = place.reshape(2, -1)
    links = np.hstack([links, links[::-1]]) if reversible else links
    start, end = np.unique(links[:, links[0] != links[1]], axis=1)
    return Atlas(cell, _means(values, place), start, end, _means(values, spot), places, marks)


def _number(table: Array) -> Array:
    return np.unique(fingerprints(table), return_inverse=True)[1]


def _means(values: Array, kind: Array) -> Array:
    return np.column_stack([np.bincount(kind, column) for column in values.T]) / np.bincount(kind)[:, None]
