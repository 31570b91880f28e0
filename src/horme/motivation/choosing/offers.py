"""What the robot could do for each desire, and how desirable that is.

Desirability is the sum, over desires, of priority times expected payoff: Eq. 1 of
"A Motivational System That Drives the Development of Activity". Payoffs fade with the steps until they come.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from horme.arrays import Array, tame
from horme.motivation.acting.planning import Round
from horme.motivation.acting.plans import Prospect
from horme.motivation.acting.pursuit import HORIZON, Pursuit
from horme.motivation.state.appraisal import is_fleeting
from horme.motivation.state.situation import Situation
from horme.motivation.state.tracking import Tracker
from horme.purpose import Desire

HALF_LIFE = 40  # strides after which a payoff has half its appeal

Act = Callable[[], Array | None]  # gives None when the activity is over


@dataclass
class Option:
    """Something that the robot could do next."""

    name: str
    role: str
    terms: dict[str, tuple[float, float]]  # for each desire: its priority, and its expected payoff
    chance: float
    act: Act
    judge: Callable[[bool], None] = lambda _: None  # records how it went, given whether the episode is over

    @property
    def desirability(self) -> float:
        return sum(priority * payoff for priority, payoff in self.terms.values())

    @property
    def priority(self) -> float:
        return self.terms[self.name][0]


class Offers:
    """Follows the missions and needs through an episode. With `pooling`, missions share one plan."""

    def __init__(self, situation: Situation, *, pooling: bool) -> None:
        self._situation, self._pooling = situation, pooling
        self.trackers: list[Tracker] = []
        self.priorities: Array = np.empty(0)
        self.obstacles: dict[str, str] = {}  # why each desire that has no offer has none
        self._setbacks: dict[str, int] = {}  # the step at which each desire was last given up
        self._paid: set[str] = set()  # by the latest step

    def observe(self) -> None:
        situation = self._situation
        if not situation.step:
            desires = [desire for desire in situation.scope.desires.values() if desire.role != "avoid"]
            self.trackers = [self._tracker(desire) for desire in desires]
        self._paid = set()
        for number, tracker in enumerate(self.trackers):
            was_true = tracker.met and tracker.counts and not self._is_fleeting(tracker.desire)
            tracker.observe(situation.row, situation.previous)
            if tracker.met and tracker.counts and not was_true and situation.step:
                self._paid.add(tracker.desire.name)
                if situation.learning:
                    situation.mind.diary.was_paid(tracker.desire.name)
                if tracker.desire.role == "mission" and (tracker.variables or tracker.stage):
                    self._renew(number)
        rows = situation.row[None], situation.previous[None]
        self.priorities = tame([t.desire.priority.value(*rows, t.variables)[0] for t in self.trackers])

    def options(self) -> list[Option]:
        trackers, self.obstacles = self.trackers, {}
        pooled = np.array([self._is_pooled(tracker) for tracker in trackers], bool)
        options = [
            self._single(t)
            for t, pool in zip(trackers, pooled, strict=True)
            if self.is_pressing(t) and not pool
        ]
        weights = self.priorities * pooled
        options.append(self._pool(weights) if (weights > 0).any() else None)
        return [option for option in options if option] or self._upkeep()

    def _upkeep(self) -> list[Option]:
        """With nothing pressing, what must hold for ever may still take some holding."""
        holding = [t for t in self.trackers if t.active and t.desire.hold is None and t.held]
        return [option for tracker in holding if (option := self._single(tracker))]

    def _single(self, tracker: Tracker) -> Option | None:
        situation, desire = self._situation, tracker.desire
        if not desire.is_sought:
            return None
        others = [t for t in self.trackers if t is not tracker and t.awake and self._is_simple(t.desire)]
        pursuit = Pursuit(
            situation, self._anew(tracker), tracker.variables, others, 0 if tracker.met else tracker.stage
        )
        pursuit.observe()
        prospect = pursuit.prospect()
        if obstacle := pursuit.obstacle():
            self.obstacles[desire.name] = obstacle
            if desire.variables:  # other values may be within reach
                self._renew(self.trackers.index(tracker))
            return None
        # One that has just failed steps aside for a while.
        rested = (situation.step - self._setbacks.get(desire.name, -HORIZON)) / (HORIZON / 2)
        chance = prospect.chance * min(0.2 + rested, 1)
        deadline = (
            situation.step + (desire.hold or np.inf) + 3 * min(prospect.steps, HORIZON) + 60 * pursuit.stride
        )
        began = situation.step

        def is_done() -> bool:
            pursuit.observe()
            return pursuit.status == "met" and situation.step > began

        def has_failed() -> bool:
            return situation.step > deadline or pursuit.status == "no plan"

        def act() -> Array | None:
            return None if is_done() or has_failed() else pursuit.act()

        def judge(is_over: bool) -> None:
            # A time-out that cuts an attempt short says nothing, unless lasting until then was the goal.
            if is_done() or has_failed() or situation.row[-1] or (is_over and desire.hold is None):
                if situation.learning:  # in life, each attempt stands for a self-test
                    pursuit.record(desire)
                if not pursuit.outcome().met:
                    self._setbacks[desire.name] = situation.step

        payoffs = prospect.besides | {desire.name: chance * prospect.utility}
        prospect = prospect._replace(chance=chance, besides=payoffs)
        option = self._option(desire.name, desire.role, prospect, pursuit.stride, act, judge)
        if option.priority <= 0 or option.desirability <= 0:
            self.obstacles[desire.name] = "its priority or its expected payoff is not above zero"
            return None
        return option

    def _pool(self, weights: Array) -> Option | None:
        situation = self._situation
        involved = [number for number, t in enumerate(self.trackers) if t.awake and self._is_simple(t.desire)]
        plan = Round(situation, [self.trackers[number] for number in involved], weights[involved])
        prospect = plan.prospect()
        missions = {t.desire.name: w for t, w in zip(self.trackers, weights, strict=True) if w}
        if not prospect.chance:
            for tracker in self.trackers:
                if tracker.desire.name in missions and tracker.active:
                    self._single(tracker)  # for the account of what is in the way
            return None
        name = max(missions, key=lambda name: missions[name] * prospect.besides[name])
        began, deadline = situation.step, situation.step + 2 * prospect.steps + 5
        entries = situation.avoidances.entries

        def paid() -> list[Desire]:
            desires = (situation.scope.desires[name] for name in sorted(self._paid & missions.keys()))
            return [desire for desire in desires if desire.is_sought and situation.step > began]

        def act() -> Array | None:
            return None if paid() or situation.step > deadline or not situation.planner else plan.act()

        def judge(is_over: bool) -> None:
            failed = [situation.scope.desires[name]] * bool(situation.step > deadline or situation.row[-1])
            met, broke = bool(paid()), situation.avoidances.entries > entries
            for desire in (paid() or failed) if situation.learning else []:
                situation.mind.record(desire).add(situation.mind.steps, met, met, broke)

        return self._option(name, "mission", prospect, 1, act, judge)

    def _option(
        self, name: str, role: str, prospect: Prospect, stride: int, act: Act, judge: Callable[[bool], None]
    ) -> Option:
        fading = 1 / (1 + prospect.steps / (HALF_LIFE * stride))
        terms = {
            t.desire.name: (float(priority), fading * prospect.besides[t.desire.name])
            for t, priority in zip(self.trackers, self.priorities, strict=True)
            if prospect.besides.get(t.desire.name) or t.desire.name == name
        }
        return Option(name, role, terms, prospect.chance, act, judge)

    def ceiling(self) -> float:
        """The desirability that the purpose's own desires could reach together."""
        utilities = self._situation.mind.working.utilities
        for t in self.trackers:
            if t.desire.name not in utilities:
                rows = self._situation.mind.experience.rows[-2000:]
                utilities[t.desire.name] = (
                    float(tame(t.desire.utility.value(rows, None, t.variables)).max(initial=0)) or 1
                )
        return (
            sum(
                abs(p) * utilities[t.desire.name] for t, p in zip(self.trackers, self.priorities, strict=True)
            )
            or 1
        )

    def _anew(self, tracker: Tracker) -> Desire:
        """A mission that is true already pays again only after it has been false."""
        desire = tracker.desire
        if not tracker.met or self._is_fleeting(desire):
            return desire
        return replace(desire, stages=(self._situation.scope.negated(desire.stages[-1]), *desire.stages))

    def _renew(self, number: int) -> None:
        """Begin a desire afresh, with new values for its variables."""
        old, situation = self.trackers[number], self._situation
        self.trackers[number] = new = self._tracker(old.desire)
        new.awake = old.awake
        new.observe(situation.row, situation.previous)

    def _tracker(self, desire: Desire) -> Tracker:
        return Tracker(desire, desire.draw(self._situation.rng, self._situation.remembered))

    def is_pressing(self, tracker: Tracker) -> bool:
        is_sated = tracker.met and tracker.desire.role == "need"
        return tracker.active and not is_sated and not (tracker.desire.hold is None and tracker.held)

    def _is_pooled(self, tracker: Tracker) -> bool:
        weighs = self._pooling and self._situation.planner is not None
        return (
            weighs and tracker.awake and tracker.desire.role == "mission" and self._is_simple(tracker.desire)
        )

    def _is_simple(self, desire: Desire) -> bool:
        return len(desire.stages) == 1 and desire.hold == 1

    def _is_fleeting(self, desire: Desire) -> bool:
        planner = self._situation.planner
        return is_fleeting(desire, planner.rules.sensors.signals if planner else ())
