"""The purpose's avoidances through one episode: which bind now, and which steps would break them."""

import itertools

import numpy as np

from horme.arrays import Array
from horme.memory.experience import Experience
from horme.motivation.state.appraisal import holds
from horme.motivation.state.tracking import Tracker
from horme.purpose import Choice, Desire, Scope

SAMPLES = 64  # of a range


def every_value(desire: Desire, remembered: Array) -> list[dict[str, Array]]:
    """An avoidance holds for every value of its variables: all of a list, and a fixed sample of a range."""
    lists = {name: each.values for name, each in desire.variables.items() if isinstance(each, Choice)}
    listed = [dict(zip(lists, values, strict=True)) for values in itertools.product(*lists.values())]
    if len(lists) == len(desire.variables):
        return listed
    rng, count = np.random.default_rng(0), max(SAMPLES, len(listed))
    return [desire.draw(rng, remembered, listed[number % len(listed)]) for number in range(count)]


def breaks(scope: Scope, experience: Experience, index: Array) -> Array:
    """Whether each of these entries breaks an avoidance that one step is enough to break."""
    found, states = np.zeros(len(index), bool), (experience.rows[index], experience.before(index))
    for desire in scope.desires.values():
        if desire.role == "avoid" and not desire.trigger and len(desire.stages) == desire.hold == 1:
            for values in every_value(desire, experience.rows):
                found |= holds(desire, *states, values)
    return found


class Avoidances:
    def __init__(self, scope: Scope, remembered: Array) -> None:
        desires = [desire for desire in scope.desires.values() if desire.role == "avoid"]
        self._trackers = [
            Tracker(desire, values) for desire in desires for values in every_value(desire, remembered)
        ]
        conditions = [part for desire in desires for part in (desire.stages[-1], desire.when) if part]
        self.columns = frozenset(column for condition in conditions for column in condition.columns)
        # Values drawn `like` a feature change with the experience, and plans must change with them.
        self.values = b"".join(value.tobytes() for t in self._trackers for value in t.variables.values())
        self.binding: tuple[int, ...] = ()
        self.broken: set[str] = set()  # in the latest observation
        self.entered: set[str] = set()  # by the latest step
        self.entries = 0  # so far

    def observe(self, row: Array, previous: Array) -> None:
        for tracker in self._trackers:
            tracker.observe(row, previous)
        broken = {tracker.desire.name for tracker in self._trackers if tracker.met and tracker.active}
        self.entered, self.broken = set() if row is previous else broken - self.broken, broken
        self.entries += len(self.entered)
        # One that must be true for some steps binds when a step more would do it.
        self.binding = tuple(
            number
            for number, t in enumerate(self._trackers)
            if t.awake and t.stage == len(t.desire.stages) - 1 and t.held >= (t.desire.hold or 1) - 1
        )

    def to_blame(self, hits: Array) -> list[str]:
        """The names of the binding avoidances that `hits` marks, or of them all if it marks none."""
        names = [self._trackers[number].desire.name for number in self.binding]
        return [name for name, hit in zip(names, hits, strict=True) if hit] or names

    def gravity(self, rows: Array, previous: Array) -> Array:
        """[n, binding]: how bad each violation is, and zero where there is none."""
        gravity = np.zeros((len(rows), len(self.binding)))
        for i, number in enumerate(self.binding):
            tracker = self._trackers[number]
            at = np.flatnonzero(holds(tracker.desire, rows, previous, tracker.variables))
            gravity[at, i] = _weight(tracker, rows[at], previous[at])
        return gravity

    def weights(self, row: Array, previous: Array) -> Array:
        """[binding]: how bad each violation would be now."""
        return np.concatenate([_weight(self._trackers[n], row[None], previous[None]) for n in self.binding])

    def margins(self, rows: Array, previous: Array) -> Array:
        """[n, binding]: positive inside an avoidance, and the more negative the further from it."""
        margins = np.empty((len(rows), len(self.binding)))
        for i, number in enumerate(self.binding):
            desire, values = self._trackers[number].desire, self._trackers[number].variables
            margins[:, i] = desire.stages[-1].margin(rows, previous, values)
            if desire.when:
                margins[:, i] = np.minimum(margins[:, i], desire.when.margin(rows, previous, values))
        return margins


def _weight(tracker: Tracker, rows: Array, previous: Array) -> Array:
    utility, priority = (
        part.value(rows, previous, tracker.variables)
        for part in (tracker.desire.utility, tracker.desire.priority)
    )
    return np.nan_to_num(np.abs(utility * priority), nan=1).clip(1e-3, 1e6)
