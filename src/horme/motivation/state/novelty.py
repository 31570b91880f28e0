"""What each action has been tried on, and how familiar each outcome is."""

import itertools
from collections import Counter

import numpy as np

from horme.arrays import Array, fingerprints
from horme.skills.operators.rules import Rules

MOST_PAIRED = 12
RETEST = 0.2
CHUNK = 50_000  # numbers, which fit in the processor's cache
GAUGE = 12  # a sensor that ticks and has more values than this is a level that drifts
ALONE, PAIRED, WHOLE = 1.0, 1.0, 0.1  # the weights of the three kinds of precondition


def bell(familiarity: Array | int) -> Array:
    """Curiosity about an outcome that has happened this many times: it rises, peaks at 2, and tails off."""
    return np.exp(-(np.log((np.asarray(familiarity) + 1) / 3) ** 2) / 4.5)


class Novelty:
    """An operator is too general for as long as a precondition that might belong to it is untested.

    The candidates are each sensor's level, each pair of levels, and the whole state that the robot controls.
    """

    def __init__(self, rules: Rules) -> None:
        self.rules, sensors = rules, rules.sensors
        # A level that drifts, such as a battery's, is not something to explore.
        steered = (
            rules.controlled & (sensors.exact | ~sensors.sharp) & ~(rules.ticks & (sensors.values > GAUGE))
        )
        context = sensors.exact & (sensors.values > 1) & ~rules.ticks
        self.columns = frozenset(np.flatnonzero((steered | context) & ~sensors.noise).tolist())
        self._inputs = [i for i, x in enumerate(rules.inputs) if x.columns and set(x.columns) <= self.columns]
        before, action, after, count = rules.examples
        self._levels = [
            self._level(i, values)
            for i, values in enumerate(rules.read(before, action).T)
            if i in self._inputs
        ]
        places = range(len(self._inputs))
        tuples = [*zip(places, places, strict=True), *itertools.combinations(places[:MOST_PAIRED], 2)]
        self._tuples = np.array(tuples, int).reshape(-1, 2)
        shares = [
            ALONE / max(len(places), 1) if i == j else PAIRED / (len(tuples) - len(places)) for i, j in tuples
        ]
        self._weights = np.array([*shares, WHOLE])
        self._slots: dict[int, int] = {}
        self._tries = np.zeros((0, rules.action_count))
        self.outcomes: list[Counter[int]] = [Counter() for _ in range(rules.action_count)]
        self._nodes = before[:0], np.empty((0, len(self._weights)), int), np.empty(0, int)
        self.note(before, action, after, count)

    def note(self, before: Array, action: Array, after: Array, count: Array) -> bool:
        """Count some steps. Returns whether one had a new outcome."""
        slots, kind = self.slots(before)
        tries = np.zeros((len(slots), self._tries.shape[1]))
        np.add.at(tries, (kind, action), count)
        np.add.at(self._tries, slots, tries[:, None])
        outcomes, first, which = np.unique(self.rules.outcomes(before, action, after), True, True)
        known = sum(map(len, self.outcomes))
        for outcome, number, times in zip(
            outcomes.tolist(), action[first], np.bincount(which, count), strict=True
        ):
            self.outcomes[number][outcome] += int(times)
        return sum(map(len, self.outcomes)) > known

    def slots(self, rows: Array) -> tuple[Array, Array]:
        """The preconditions that hold in each kind of row [kinds, preconditions], and each row's kind."""
        values = self.rules.read(rows, np.zeros(len(rows), int))[:, self._inputs]
        coarse, fine = np.zeros((2, *values.shape))
        for i, (edges, grain) in enumerate(self._levels):
            coarse[:, i] = values[:, i] / grain if edges is None else np.searchsorted(edges, values[:, i])
            fine[:, i] = values[:, i] / grain if grain else coarse[:, i]
        whole, first, kind = np.unique(fingerprints(fine.round()), True, True)
        coarse, pairs = coarse[first].round(), self._tuples
        parts = np.concatenate([coarse[:, pairs], np.broadcast_to(pairs, (len(first), *pairs.shape))], -1)
        # Inverted, or a whole state of four values would be taken for a pair of levels with their places.
        marks, which = np.unique(np.column_stack([fingerprints(parts), ~whole]), return_inverse=True)
        slots = np.array([self._slots.setdefault(mark, len(self._slots)) for mark in marks.tolist()])
        if more := len(self._slots) - len(self._tries):
            self._tries = np.vstack([self._tries, np.zeros((more, self._tries.shape[1]))])
        return slots[which].reshape(len(first), -1), kind

    def node_slots(self, rows: Array) -> tuple[Array, Array]:
        """The same for a graph's nodes. Where it has only grown, only the new ones are looked at."""
        known, slots, kind = self._nodes
        if not np.array_equal(rows[: len(known)], known):
            known, slots, kind = known[:0], slots[:0], kind[:0]
        if len(rows) > len(known):
            more, their_kind = self.slots(rows[len(known) :])
            slots, kind = np.vstack([slots, more]), np.r_[kind, len(slots) + their_kind]
        self._nodes = rows, slots, kind
        return slots, kind

    def untested(self, slots: Array) -> Array:
        """[kinds, actions]: the weight of the preconditions that the action would be the first to test."""
        if slots.size <= len(self._tries):
            return self._weights @ self._doubt(self._tries[slots])
        doubt = self._doubt(self._tries)
        chunks = np.array_split(slots, slots.size * doubt.shape[1] // CHUNK + 1)
        return np.concatenate([self._weights @ doubt.take(chunk, 0) for chunk in chunks])

    def _doubt(self, tries: Array) -> Array:
        """Where chance has a say, one try proves little."""
        return (tries < 4) * RETEST**tries if self.rules.is_chancy else (tries == 0) * 1.0

    def is_untried(self, slots: Array) -> Array:
        return self._tries[slots[:, -1]] == 0

    def seldom_tested(self, slots: Array) -> Array:
        """[kinds, actions]: never zero, so that chances get measured evenly once nothing is untested."""
        return (1 + self._tries[slots[:, -1]]) ** -2.0

    def most_interesting(self, action: int) -> tuple[str, float]:
        """The action's outcome of most interest, and that interest; an untried action has the most."""
        if not (counts := list(self.outcomes[action].values())):
            return "a first outcome", 1.0
        interest = bell(np.array(counts))
        return f"an outcome with {counts[interest.argmax()]} on record", float(interest.max())

    def _level(self, input: int, values: Array) -> tuple[Array | None, float]:
        """The edges between an input's levels, or None if each value is one; and its grain, if exact."""
        sensors, layout, (column, *_) = (
            self.rules.sensors,
            self.rules.layout,
            self.rules.inputs[input].columns,
        )
        low, high = values.min(), values.max()
        quarters = low + (high - low) * np.array([0.07, 0.5, 0.93])  # narrow at the ends
        if input < len(self.rules.inputs) - len(self.rules.state):  # a feature of the purpose
            exact = self.rules.inputs[input].whole
            return (None, 1.0) if exact else (quarters, 0.0)
        if not sensors.exact[column]:
            return quarters, 0.0
        grain = sensors.grain[column]
        if not sensors.ordinal[column]:
            return None, grain
        # Things happen at the ends of a scale.
        low, high = (
            bound if np.isfinite(bound) else seen
            for bound, seen in ((layout.low[column], low), (layout.high[column], high))
        )
        return np.array([low + grain / 2, high - grain / 2]), grain
