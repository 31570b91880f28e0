"""Effects that the robot has caused, each with the manoeuvre that brings it about, and its value function."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from horme.arrays import Array
from horme.skills.body import Body

Kind = Literal["hold", "push", "drag", "strike", "switch"]
SLIDES: tuple[Kind, ...] = "push", "drag", "strike"  # these move a thing along the surface

RECENT = 12  # tries
RESULTS = 4 * RECENT + 1  # those that are kept
AIMED = 200  # shots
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
    """A thing is held, pushed, dragged or struck, or a manoeuvre on it sets a switch."""

    kind: Kind
    anchor: int
    manoeuvre: Manoeuvre
    column: int = -1  # of the switch
    value: float = 0.0  # the switch's; for a push or a strike, the distance from hand to thing as they touch
    found: int = 0  # the step
    tries: int = 0
    results: list[int] = field(default_factory=list)  # the latest, oldest first
    # For each switch, as it was beforehand: [low, high] by [failures, successes].
    given: dict[str, list[list[int]]] = field(default_factory=dict)
    # The goals [missed, met] with its present spare actions and, for a push or a drag, with their opposite.
    styles: list[list[int]] = field(default_factory=lambda: [[0, 0], [0, 0]])
    # [2, distances, speeds]: the discounted successes that followed each state of the hand, and its visits.
    worth: Array = field(default_factory=lambda: np.zeros((2, len(DISTANCES) + 1, len(SPEEDS) + 1)))
    # For a strike, [n, 2, axes]: each blow, and how far the thing then went.
    shots: Array = field(default_factory=lambda: np.empty((0, 2, 0)))

    @property
    def proficiency(self) -> float:
        recent = self.results[-RECENT:]
        return sum(recent) / max(len(recent), 5)

    @property
    def promise(self) -> float:
        """The hopeful chance that sliding the thing in this way meets a goal."""
        return max(_hope(*self.styles[0]), 0.6 * self.is_finding_aim)

    @property
    def is_finding_aim(self) -> bool:
        """Whether it is a strike whose misses tell little as yet of how it will do."""
        return self.kind == "strike" and self.styles[0][0] - 3 < len(self.shots) < AIMED

    @property
    def works(self) -> bool:
        """Goals count too, since practice is harder: on things that have toppled, or against their rails."""
        recent, (missed, met) = self.results[-RECENT:], self.styles[0]
        # A hold comes before every slide, so one that may have been a fluke must also answer for its goals.
        is_fluke = self.kind == "hold" and self.tries < 2 and missed >= 2 and not met
        return (sum(recent) >= 0.4 * len(recent) and not is_fluke) or met > missed

    @property
    def serves(self) -> bool:
        """Whether it meets nearly all its goals, and so is best left as it is."""
        return self.promise > 0.9

    @property
    def is_poor(self) -> bool:
        return self.tries >= 5 and self.proficiency < 0.5 and not self.serves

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

    def sets(self, value: float, body: Body) -> bool:
        """Whether a switch with this value is as the effect would leave it."""
        span = max((body.high - body.low)[self.column], abs(self.value - body.home[self.column]))
        return bool(abs(value - self.value) < 0.3 * span)

    def is_like(self, other: "Effect", body: Body) -> bool:
        """Whether they do the same to the same thing, by whatever manoeuvre."""
        is_akin = (self.kind, self.anchor, self.column) == (other.kind, other.anchor, other.column)
        return is_akin and (self.kind != "switch" or self.sets(other.value, body))

    def is_reversed(self, other: "Effect") -> bool:
        """Whether it slides the thing with the opposite spare actions."""
        return self.kind in SLIDES and bool(self.manoeuvre.before @ other.manoeuvre.before < 0)

    def restyle(self) -> None:
        """Reverse the spare actions if that promises to meet more goals, as a shut grip may."""
        if sum(self.styles[0]) > 2 * RECENT:  # the manoeuvre changes, so old goals count for less
            self.styles[0] = [count // 2 for count in self.styles[0]]
        if _hope(*self.styles[1]) > self.promise and self.kind in ("push", "drag"):
            self.styles.reverse()
            self.manoeuvre = replace(
                self.manoeuvre, before=-self.manoeuvre.before, after=-self.manoeuvre.after
            )

    def note(self, success: bool, high: dict[int, bool], path: Array, stride: int) -> None:
        """Learn from a try. `high` tells how each switch was; `path` is the hand's distance and speed."""
        self.tries += 1
        self.results = [*self.results, int(success)][-RESULTS:]
        for column, is_high in high.items():
            self.given.setdefault(str(column), [[0, 0], [0, 0]])[is_high][success] += 1
        cells = np.searchsorted(DISTANCES, path[:, 0]), np.searchsorted(SPEEDS, path[:, 1])
        self.worth = 0.97 * self.worth  # the manoeuvre changes, so old tries count for less
        np.add.at(self.worth[0], cells, success * DISCOUNT ** (np.arange(len(path))[::-1] / stride))
        np.add.at(self.worth[1], cells, 1)


def _hope(missed: int, met: int) -> float:
    return (met + 2) / (missed + met + 2.5)
