"""Effects that the robot has caused, each with the manoeuvre that brings it about, and its value function."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from horme.arrays import Array

Kind = Literal["hold", "push", "switch"]

RECENT = 12  # tries
DISCOUNT = 0.96  # for each stride
DISTANCES = np.array([0.5, 1, 1.5, 2, 3, 4, 6])  # the edges of the value function's cells, in nearnesses
SPEEDS = np.array([0.05, 0.15, 0.3, 0.45, 0.6])  # in nearnesses per stride


@dataclass(frozen=True)
class Manoeuvre:
    """Come up to a thing from one side, and then change the spare actions, such as a gripper's."""

    side: Array  # a unit vector
    offset: Array  # from the thing to where the hand makes for
    before: Array  # spare actions
    after: Array


@dataclass
class Effect:
    """A thing is held or pushed, or a manoeuvre on it sets a switch."""

    kind: Kind
    anchor: int
    manoeuvre: Manoeuvre
    column: int = -1  # of the switch
    value: float = 0.0  # the switch's; for a push, the distance from hand to thing while they touch
    found: int = 0  # the step
    tries: int = 0
    results: list[int] = field(default_factory=list)  # the latest, oldest first
    # For each switch, as it was beforehand: [low, high] by [failures, successes].
    given: dict[str, list[list[int]]] = field(default_factory=dict)
    # For a push, the goals [missed, met] with its present spare actions, and with their opposite.
    styles: list[list[int]] = field(default_factory=lambda: [[0, 0], [0, 0]])
    # [2, distances, speeds]: the discounted successes that followed each state of the hand, and its visits.
    worth: Array = field(default_factory=lambda: np.zeros((2, len(DISTANCES) + 1, len(SPEEDS) + 1)))

    @property
    def proficiency(self) -> float:
        recent = self.results[-RECENT:]
        return sum(recent) / max(len(recent), 5)

    @property
    def works(self) -> bool:
        recent = self.results[-RECENT:]
        return sum(recent) >= 0.4 * len(recent)

    @property
    def needs(self) -> dict[int, bool]:
        """The switches with which it has done much worse one way; and whether the better way is high."""
        found = {}
        for key, counts in self.given.items():
            low, high = ((won + 1) / (lost + won + 2) for lost, won in counts)
            if abs(high - low) > 0.35 and counts[high < low][0] >= 2:
                found[int(key)] = high > low
        return found

    @property
    def values(self) -> Array:
        """[distances, speeds]: the chance of the effect, discounted by the time to it. NaN where unseen."""
        return self.worth[0] / np.where(self.worth[1] > 0, self.worth[1], np.nan)

    def strides(self, distance: float) -> float:
        """The time to the effect from some distance, by the value function where it knows."""
        total, visits = self.worth[:, np.searchsorted(DISTANCES, distance)].sum(1)
        return float(np.log(total / visits) / np.log(DISCOUNT)) if total > 0 else 8 + 2 * distance

    def restyle(self, success: bool) -> None:
        """After pushing for a goal, reverse the spare actions if that does better, as a shut grip may."""
        self.styles[0][success] += 1
        present, other = ((met + 2) / (missed + met + 2.5) for missed, met in self.styles)
        if other > present:
            self.styles.reverse()
            self.manoeuvre = replace(
                self.manoeuvre, before=-self.manoeuvre.before, after=-self.manoeuvre.after
            )

    def note(self, success: bool, high: dict[int, bool], path: Array, stride: int) -> None:
        """Learn from a try. `high` tells how each switch was; `path` is the hand's distance and speed."""
        self.tries += 1
        self.results = [*self.results[-4 * RECENT :], int(success)]
        for column, is_high in high.items():
            self.given.setdefault(str(column), [[0, 0], [0, 0]])[is_high][success] += 1
        cells = np.searchsorted(DISTANCES, path[:, 0]), np.searchsorted(SPEEDS, path[:, 1])
        self.worth = 0.97 * self.worth  # the manoeuvre changes, so old tries count for less
        np.add.at(self.worth[0], cells, success * DISCOUNT ** (np.arange(len(path))[::-1] / stride))
        np.add.at(self.worth[1], cells, 1)
