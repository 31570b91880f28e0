"""What a condition asks the robot to attend to, and which kind of goal serves it."""

from dataclasses import dataclass, replace

import numpy as np

from horme.arrays import Array, thin
from horme.memory.experience import Experience
from horme.motivation.acting.grounding import Search
from horme.purpose import Condition, Desire
from horme.skills.body import Body
from horme.skills.goals import Margin, Point
from horme.skills.things import Hand, Thing, find_thing
from horme.world.layout import Layout

LANDMARKS = 512
WANTED = 48


@dataclass(frozen=True)
class Attention:
    layout: Layout
    body: Body
    experience: Experience
    rng: np.random.Generator

    def things(self, groups: tuple[tuple[int, ...], ...]) -> list[Thing]:
        """The things among some groups of columns. Lone coordinates are taken as parts of one position."""
        body = self.body
        lone = [group[0] for group in groups if len(group) == 1 and body.resting[group[0]]]
        joined = [group for group in groups if len(group) > 1] + [tuple(dict.fromkeys(lone))]
        candidates = [np.array(g) for g in joined if g and not self.layout.discrete[list(g)].any()]
        found = [
            thing
            for columns in candidates
            if (thing := find_thing(columns, body, self.experience, self.layout))
        ]
        return [self._whole(thing) for thing in found]

    def _whole(self, thing: Thing) -> Thing:
        """The position of which a thing's columns are part, if its other coordinates lie beside them."""
        leaf = next(leaf for leaf in self.layout.leaves if leaf.columns.stop > thing.columns[0])
        for size in range(3, len(thing.columns), -1):
            starts = range(max(leaf.start, max(thing.columns) - size + 1), min(thing.columns) + 1)
            for columns in (
                np.arange(start, start + size) for start in starts if start + size <= leaf.columns.stop
            ):
                whole = self.body.resting[columns].all() and find_thing(
                    columns, self.body, self.experience, self.layout
                )
                if whole and (np.diff(whole.hand) == 1).all():
                    return whole
        return thing

    def goals(self, condition: Condition, desire: Desire, things: list[Thing]) -> Point | Margin:
        """A point where one fits: in all that the robot can affect, or else in one position alone."""
        mentioned = np.array(condition.columns, int)
        movable = [thing for thing in things if self.body.affected[thing.columns].any()]
        # A limb's coordinates go together, though the survey may have seen an effect on only some.
        groups = [np.array(group) for group in condition.groups if 1 < len(group) <= 3]
        limbs = [g for g in groups if self.body.affected[g].any() and not self.body.resting[g].any()]
        whole = [*limbs, *(thing.columns for thing in movable)]
        everything = np.concatenate([mentioned[self.body.affected[mentioned]], *whole])
        everything = np.array(list(dict.fromkeys(everything.tolist())), int)
        if len(everything) and not condition.uses_previous:
            for columns in [everything, *(part for part in whole if len(part) < len(everything))]:
                thing = next((t for t in movable if set(t.columns) == set(columns)), None)
                if point := self._fit_point(condition, desire, np.sort(columns), thing):
                    return point
        return self._margin(condition, desire)

    def free_point(self, columns: Array, thing: Thing | None, tolerance: Array | None = None) -> Point:
        """Goals anywhere that the columns have been."""
        if tolerance is None:
            tolerance = np.full(len(columns), np.nan)
        hand, length, steering = np.empty(0, int), 0.0, np.empty(0)
        usual = np.maximum(self.body.spread[columns] / 4, 1e-9)
        if thing:
            hand, length = thing.hand[np.argsort(thing.columns)], Hand(self.body, thing.hand).length
            steering = Hand(self.body, hand).inverse
            steering = steering / np.linalg.norm(steering, axis=1).mean()
            usual = np.full(len(columns), length)
        usual = np.where(self.layout.discrete[columns], 0.5, usual)
        tolerance = np.where(np.isnan(tolerance), usual, tolerance)
        values = thin(self.experience.rows, 50_000)[:, columns]
        cell = np.maximum(tolerance, self.body.spread[columns] / 8)
        cell = np.where(self.layout.discrete[columns], 1, np.minimum(cell, 2 * usual))
        _, first, visits = np.unique((values / cell).round(), axis=0, return_index=True, return_counts=True)
        kept = thin(np.arange(len(first)), LANDMARKS)
        landmarks = values[first[kept]]
        point = Point(
            columns, tolerance, tolerance, hand, steering, length, 1.0, landmarks, landmarks, visits[kept]
        )
        return self._wanting(replace(point, turn=self._turn(columns)), landmarks)

    def _turn(self, columns: Array) -> Array | None:
        """The period of each column that moves in small steps, but for leaps between its ends both ways."""
        steps, span = thin(self.experience.steps(), 20_000), (self.body.high - self.body.low)[columns]
        values = self.experience.rows[:, columns]
        moves = (values[steps + 1] - values[steps]) / (span + 1e-300)
        wraps = (moves > 0.75).any(0) & (moves < -0.75).any(0) & (np.abs(np.abs(moves) - 0.5) > 0.25).all(0)
        wraps &= ~self.layout.discrete[columns] & ((np.abs(moves) < 0.25) & (moves != 0)).any(0)
        return span * wraps if wraps.any() else None

    def _fit_point(
        self, condition: Condition, desire: Desire, columns: Array, thing: Thing | None
    ) -> Point | None:
        rough = self.free_point(columns, thing)
        tolerances = []
        for _ in range(6):
            search, row = self._search(condition, desire, columns)
            # A point fits if its columns can be set one by one, so mix goals found from different starts.
            found = []
            for landmarks in np.array_split(self.rng.permutation(rough.landmarks), 3):
                row[columns] = rough.landmarks[self.rng.integers(len(rough.landmarks))]
                point, tolerance = search.settle(search.start(row, landmarks, rough.tolerance))
                if search.holds(row, point[columns]):
                    found.append(point[columns])
                    tolerances.append(tolerance)
            for _ in range(4 if found else 0):
                mixed = np.array(found)[self.rng.integers(len(found), size=len(columns)), range(len(columns))]
                if not search.holds(row, mixed):
                    return None
        if len(tolerances) < 9:
            return None
        finite = [values[np.isfinite(values)] for values in np.transpose(tolerances)]
        tolerance = np.array([np.median(values) if len(values) else np.nan for values in finite])
        fitted = self.free_point(columns, thing, tolerance)
        searches = [self._search(condition, desire, columns) for _ in range(WANTED)]
        wanted = [search.ground(row, fitted.landmarks, fitted.tolerance)[0] for search, row in searches]
        return self._wanting(fitted, np.array(wanted))

    def _wanting(self, point: Point, wanted: Array) -> Point:
        rows = self._rows(512)
        span = np.median(
            point.miss(rows[:, point.columns], wanted[self.rng.integers(len(wanted), size=len(rows))])
        )
        return replace(point, wanted=wanted, span=max(float(span), 2.0))

    def _margin(self, condition: Condition, desire: Desire) -> Margin:
        goals = Margin(condition, 1.0, np.empty(0))
        draws = [desire.draw(self.rng, self.experience.rows) for _ in range(256)]
        margins = np.array([condition.margin(self._rows(8), None, values) for values in draws])
        span = float(np.median(-margins[margins < 0])) if (margins < 0).any() else 1.0
        return Margin(condition, max(span, 1e-6), np.array([goals.pack(values) for values in draws]))

    def _search(self, condition: Condition, desire: Desire, columns: Array) -> tuple[Search, Array]:
        row = self._rows(1)[0]
        row[-1] = 0
        values = desire.draw(self.rng, self.experience.rows)
        return Search(condition, values, columns, self.body, self.layout), row

    def _rows(self, count: int) -> Array:
        return self.experience.rows[self.rng.integers(len(self.experience), size=count)]
