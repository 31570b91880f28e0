"""Where several parts must be for a condition to hold, and the order in which to put them there.

Parts are placed one at a time, each to suit the clauses that no later part has a say in. So a support
comes before what rests on it, and nothing that is placed has to move again.
"""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from horme.arrays import Array, norm, thin
from horme.motivation.state.repertoire import Part
from horme.motivation.state.situation import Situation
from horme.purpose import Condition
from horme.purpose.clauses import Junction

ORDERS = 6
SAMPLES = 96
NARROWING = (2, 1, 0.4, 0.15)  # the spreads of successive samples, in units of what counts as near
POLISH = 1e-3  # the most that a met clause costs, at its very edge; an unmet one costs 1 or more
CROWDED = 0.3
GUESSES = 4096
CHORES = "switch", "thing"  # the parts whose number may depend on the order


class Arrangement(NamedTuple):
    order: list[Part]  # the parts that must change
    row: Array  # with them all in place


@dataclass(frozen=True)
class Arranger:
    situation: Situation
    condition: Condition
    variables: dict[str, Array]
    parts: list[Part]
    low: Array  # [columns]: how far each can be taken
    high: Array
    size: float
    _known: dict[Condition, tuple[bytes, Array]] = field(default_factory=dict)  # each clause's latest cost

    def best(self) -> Arrangement | None:
        """The arrangement with the fewest changes that the search finds."""
        found: list[Arrangement] = []
        unmet = list(filter(self._unmet, self.parts))
        for order in self._orders(unmet):
            found += filter(None, [self._build(order)])
            if found and sum(part.kind in CHORES for part in found[-1].order) <= max(len(unmet), 1):
                break
        return min(found, key=lambda each: len(each.order), default=None) or self._guess()

    def _orders(self, unmet: list[Part]) -> list[list[Part]]:
        """Switches come first, and the grip and the hand last. Things are tried in several orders."""
        situation, row = self.situation, self.situation.row
        kinds = "switch", "thing", "grip", "hand"
        switches, things, grip, hand = ([part for part in self.parts if part.kind == kind] for kind in kinds)
        # Those that may be well as they are have the first say, and then the nearest.
        things.sort(key=lambda part: (part in unmet, float(norm(row[list(part.own)] - situation.limb.here))))
        shuffled = ([things[i] for i in situation.rng.permutation(len(things))] for _ in range(ORDERS))
        orders = itertools.permutations(things) if len(things) < 4 else [things, *shuffled]
        return [[*switches, *order, *grip, *hand] for order in orders]

    def _unmet(self, part: Part) -> bool:
        others = {column for other in self.parts if other != part for column in other.columns}
        return bool(self._costs(self.situation.row[None], others)[0] >= 1)

    def _build(self, order: list[Part]) -> Arrangement | None:
        row, moved = self.situation.row.copy(), list[Part]()
        for place, part in enumerate(order):
            columns, later = list(part.columns), {c for other in order[place + 1 :] for c in other.columns}
            if part.kind == "hand" and (placed := [each for each in moved if each.kind == "thing"]):
                row[columns] = row[list(placed[-1].columns)]
            if part.kind == "grip" and any(each.kind == "thing" for each in moved):
                row[columns] = part.ends[1]
            if self._costs(row[None], later)[0] < 1:
                continue
            row[columns], cost = self._place(part, row, later)
            if cost >= 1:
                return None
            moved.append(part)
        # Only the last thing stays in the hand, so the one that is wanted highest goes last.
        up, things = self.situation.limb.workspace.up, [part for part in moved if part.kind == "thing"]
        by_height = iter(sorted(things, key=lambda part: round(row[list(part.columns)] @ up / self.size)))
        return Arrangement([next(by_height) if part in things else part for part in moved], row)

    def _place(self, part: Part, row: Array, later: set[int]) -> tuple[Array, float]:
        columns, rng = list(part.columns), self.situation.rng
        options, up = self._options(part, row), self.situation.limb.workspace.up
        is_place = part.kind in ("thing", "hand")
        for spread in (*NARROWING * is_place, 0):
            options = options.clip(self.low[columns], self.high[columns])
            rows = np.tile(row, (len(options), 1))
            rows[:, columns] = options
            effort = norm(options - row[columns]) / self.size
            if is_place:  # a thing is best low down, and the hand out of the way
                effort += (options - row[columns]) @ up / self.size * (-0.5 if part.kind == "hand" else 0.5)
            costs = self._costs(rows, later, columns) + POLISH / 100 * effort
            if part.kind == "thing":
                costs += CROWDED * self._is_crowded(part, options, row)
            best = options[costs.argmin()]
            options = np.vstack([best, rng.normal(best, spread * self.size, (SAMPLES, len(best)))])
        return best, costs.min()

    def _is_crowded(self, part: Part, options: Array, row: Array) -> Array:
        """Whether each place is on top of another loose thing."""
        workspace = self.situation.limb.workspace
        others = self._loose[self._loose.min(1) != part.number]
        gaps = norm(workspace.flat(options - self._planned(row)[others][:, None]))
        return gaps.min(0, initial=np.inf) < 0.9 * self.size

    @cached_property
    def _loose(self) -> Array:
        """[things, axes]: the columns of the things that are known to move."""
        positions = self.situation.limb.workspace.positions
        return positions[np.isin(positions.min(1), self.situation.repertoire.loose())]

    @cached_property
    def _copies(self) -> Array:
        """For each column, the one that the condition reads in its place."""
        copies = np.arange(len(self.low))
        for part in self.parts:
            copies[list(part.own)] = part.columns
        return copies

    def _planned(self, row: Array) -> Array:
        """The row with each part's own columns set as their copies are."""
        return row[self._copies]

    def _options(self, part: Part, row: Array) -> Array:
        """A switch's known values; or where other things are, the variables, and remembered places."""
        if part.kind == "switch":
            return np.array([[effect.value] for effect in self.situation.repertoire.setters(part.number)])
        if part.kind == "grip":
            return np.array([part.ends[:1]])
        given = [value for value in self.variables.values() if value.shape == (len(part.own),)]
        remembered = thin(self.situation.remembered, SAMPLES)[:, part.own]
        return np.vstack([self._planned(row)[self.situation.limb.workspace.positions], *given, remembered])

    def _guess(self) -> Arrangement | None:
        """Try whole arrangements, for a condition that cannot be taken apart, such as a count."""
        situation, rng = self.situation, self.situation.rng
        rows = np.tile(situation.row, (GUESSES, 1))
        changed = rng.random((GUESSES, len(self.parts))) < rng.random((GUESSES, 1))
        for part, chosen in zip(self.parts, changed.T, strict=True):
            columns, options = list(part.columns), self._options(part, situation.row)
            # The first options, where other things are, are the likeliest.
            picks = (len(options) * rng.random(chosen.sum()) ** 4).astype(int)
            rows[np.ix_(chosen, columns)] = options[picks].clip(self.low[columns], self.high[columns])
        costs = self._costs(rows, set(), range(rows.shape[1]))
        best = (costs + changed.sum(1) + 1e3 * (costs >= 1)).argmin()
        order = [part for part, moves in zip(self.parts, changed[best], strict=True) if moves]
        return Arrangement(order, rows[best]) if costs[best] < 1 else None

    def _costs(self, rows: Array, later: set[int], varied: Iterable[int] = ()) -> Array:
        """Of rows that differ only in the `varied` columns. Clauses that read `later` ones cost nothing."""
        moving = set(varied)

        def cost(clause: Junction | Condition) -> Array | float:
            if not isinstance(clause, Junction):
                return leaf(clause)
            costs = np.empty((len(clause.parts), len(rows)))
            for place, part in enumerate(clause.parts):
                costs[place] = cost(part)
            return costs.sum(0) if clause.needs_all else costs.min(0)

        @cache
        def leaf(clause: Condition) -> Array | float:
            if not later.isdisjoint(clause.columns):
                return 0
            if not moving.isdisjoint(clause.columns):
                return self._cost(clause, rows)
            values = rows[0].take(clause.columns).tobytes()
            if clause not in self._known or self._known[clause][0] != values:
                self._known[clause] = values, self._cost(clause, rows[:1])
            return self._known[clause][1]

        avoidances = self.situation.avoidances
        barred = not avoidances.broken and (avoidances.margins(rows, rows) > 0).any(1)
        return np.zeros(len(rows)) + cost(self.situation.scope.clauses(self.condition)) + barred

    def _cost(self, clause: Condition, rows: Array) -> Array:
        margin = clause.margin(rows, None, self.variables) / self.size
        return np.where(margin > 0, POLISH / (1 + 2 * margin.clip(0, 1.5)), 2 - 4 / (4 + np.abs(margin)))
