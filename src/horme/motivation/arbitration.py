"""Choosing which desire to serve now, and staying with it.

An activity's desirability is the sum, over desires, of priority times expected payoff: Eq. 1 of
"A Motivational System That Drives the Development of Activity". Payoffs fade with the steps until they come.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from horme.arrays import Array
from horme.motivation.planning import Round
from horme.motivation.plans import Prospect
from horme.motivation.pursuit import HORIZON, Pursuit, Status
from horme.motivation.situation import Situation
from horme.motivation.tracking import Tracker
from horme.motivation.urgency import Urgency
from horme.purpose import Desire

HALF_LIFE = 40  # strides over which a payoff loses half its appeal
LOYALTY = 1.25  # how much better a rival must be to interrupt
TEMPERATURE = 0.25  # of softmax, as a share of the best score

Act = Callable[[], Array | None]  # gives None when the activity is over


@dataclass
class Option:
    """Something that the robot could do next."""

    name: str
    role: str
    terms: dict[str, tuple[float, float]]  # for each desire: its priority, and its expected payoff
    chance: float
    steps: float
    act: Act

    @property
    def desirability(self) -> float:
        return sum(priority * payoff for priority, payoff in self.terms.values())

    @property
    def priority(self) -> float:
        return self.terms[self.name][0]


class Arbiter:
    """Serves all the purpose's desires through one episode. `curiosity` offers a way to go on learning."""

    def __init__(
        self,
        situation: Situation,
        arbitration: str,
        curiosity: Callable[[float], Option | None] | None = None,
    ) -> None:
        self._situation, self._rule, self._curiosity = situation, arbitration, curiosity
        self._urgency = Urgency(situation)
        self._trackers: list[Tracker] = []
        self._setbacks: dict[str, int] = {}  # the step at which each desire was last given up
        self._mood: tuple[list[bool], Array] = [], np.empty(0)  # as of the last choice
        self._priorities: Array = np.empty(0)
        self._obstacles: dict[str, str] = {}
        self._paid: set[str] = set()  # by the latest step
        self.current: Option | None = None

    @property
    def status(self) -> Status:
        if self.current or self._situation.step < 0:
            return "running"
        return "no plan" if self._obstacles else "met"

    @property
    def name(self) -> str | None:
        return self.current.name if self.current else None

    @property
    def variables(self) -> dict[str, Array]:
        return next((tracker.variables for tracker in self._trackers if tracker.desire.name == self.name), {})

    def obstacle(self) -> str | None:
        return "; ".join(f"'{name}': {why}" for name, why in self._obstacles.items()) or None

    def observe(self) -> None:
        situation = self._situation
        if not situation.step:
            desires = [desire for desire in situation.scope.desires.values() if desire.role != "avoid"]
            self._trackers = [self._tracker(desire) for desire in desires]
        self._paid = set()
        for number, tracker in enumerate(self._trackers):
            was_true = tracker.met and tracker.counts and not self._is_fleeting(tracker.desire)
            tracker.observe(situation.row, situation.previous)
            if tracker.met and tracker.counts and not was_true and situation.step:
                self._paid.add(tracker.desire.name)
                if situation.learning:
                    situation.mind.diary.was_paid(tracker.desire.name)
                if tracker.desire.role == "mission" and (tracker.variables or tracker.stage):
                    self._trackers[number] = self._tracker(tracker.desire)  # it begins afresh
                    self._trackers[number].observe(situation.row, situation.previous)
        rows = situation.row[None], situation.previous[None]
        self._priorities = np.nan_to_num(
            [t.desire.priority.value(*rows, t.variables)[0] for t in self._trackers]
        )

    def act(self) -> Array | None:
        """The next action, or None if nothing calls for one."""
        if not (self.current and self.current.role == "urgent") and (refill := self._urgency.refill()):
            name = refill.gauge.desire.name
            self._adopt(Option(name, "urgent", {name: (1.0, 0.0)}, 1.0, 0.0, refill.act), [])
        elif self.current and self.current.role != "urgent" and self._has_changed():
            self._choose(self.current)
        for attempt in range(4):  # an activity may turn out to be over before it has begun
            if attempt or not self.current:
                self._choose(None)
            if not self.current or (action := self.current.act()) is not None:
                return action if self.current else None
        self.current = None
        return None

    def _has_changed(self) -> bool:
        """Whether a desire has woken, or a priority has moved enough to matter."""
        pressing, priorities = self._mood
        moved = np.abs(self._priorities - priorities) > 0.1 * np.abs(priorities).max(initial=0)
        return pressing != list(map(self._is_pressing, self._trackers)) or bool(moved.any())

    def _choose(self, incumbent: Option | None) -> None:
        self._mood = list(map(self._is_pressing, self._trackers)), self._priorities
        self._obstacles = {}
        curiosity = self._curiosity(self._ceiling()) if self._curiosity else None
        # Planning for the others is skipped when none of them could win.
        overwhelming = curiosity and self._rule == "weighted" and curiosity.desirability > self._ceiling()
        options = [] if overwhelming else self._options()
        options += [curiosity] if curiosity else []
        if not (incumbent and self._stays(incumbent, options)):
            self._adopt(self._best(options), options)

    def _best(self, options: list[Option]) -> Option | None:
        if self._rule != "softmax" or not options:
            return max(options, key=self._rank, default=None)
        scores = np.array([self._rank(option)[1] for option in options])
        odds = np.exp((scores / max(scores.max(), 1e-12) - 1) / TEMPERATURE)
        return options[self._situation.rng.choice(len(options), p=odds / odds.sum())]

    def _rank(self, option: Option) -> tuple[int, float, float]:
        """A tier, a score within it, and what breaks ties."""
        if option.role == "curiosity":
            return 0, option.desirability, 0
        if self._rule == "hierarchy":
            return 1 + (option.role == "need"), option.priority, option.desirability
        return 0, option.priority * option.chance if self._rule == "softmax" else option.desirability, 0

    def _stays(self, incumbent: Option, options: list[Option]) -> bool:
        """Whether to go on with an activity. It is judged as it was when chosen, so that there is no dithering."""
        priorities = {
            t.desire.name: p
            for t, p in zip(self._trackers, self._priorities, strict=True)
            if self._is_pressing(t)
        }
        # A need's priority often falls just because it is being met.
        least = 0 if incumbent.role == "need" else incumbent.priority / 4
        if incumbent.role != "curiosity" and priorities.get(incumbent.name, 0) <= least:
            return False
        tier, score, _ = max(map(self._rank, [incumbent, *(o for o in options if o.name == incumbent.name)]))
        loyalty = LOYALTY**6 if self._rule == "softmax" else LOYALTY
        rivals = [o for o in options if o.name != incumbent.name and o.role != "curiosity"]
        return all(self._rank(rival)[:2] <= (tier, score * loyalty) for rival in rivals)

    def _adopt(self, chosen: Option | None, options: list[Option]) -> None:
        self.current = chosen
        situation = self._situation
        if chosen and situation.learning and chosen.role != "curiosity":
            situation.mind.diary.chose(
                situation.mind.steps,
                chosen.name,
                {o.name: o.terms for o in options},
                urgent=chosen.role == "urgent",
            )

    def _options(self) -> list[Option]:
        trackers = self._trackers
        pooled = np.array([self._is_pooled(tracker) for tracker in trackers], bool)
        options = [
            self._single(t)
            for t, pool in zip(trackers, pooled, strict=True)
            if self._is_pressing(t) and not pool
        ]
        worthwhile = [option for option in options if option and option.desirability > 0]
        weights = self._priorities * pooled
        return [*worthwhile, *filter(None, [self._pool(weights) if weights.any() else None])]

    def _single(self, tracker: Tracker) -> Option | None:
        situation, desire = self._situation, tracker.desire
        if not desire.is_sought:
            return None
        others = [t for t in self._trackers if t is not tracker and t.awake and self._is_simple(t.desire)]
        pursuit = Pursuit(
            situation, self._anew(tracker), tracker.variables, others, 0 if tracker.met else tracker.stage
        )
        pursuit.observe()
        prospect = pursuit.prospect()
        if obstacle := pursuit.obstacle():
            self._obstacles[desire.name] = obstacle
            return None
        # One that has just failed steps aside for a while.
        rested = (situation.step - self._setbacks.get(desire.name, -HORIZON)) / (HORIZON / 2)
        chance = prospect.chance * min(0.2 + rested, 1)
        deadline = (
            situation.step + (desire.hold or np.inf) + 3 * min(prospect.steps, HORIZON) + 60 * pursuit.stride
        )

        def act() -> Array | None:
            pursuit.observe()
            done = pursuit.status == "met"
            failed = not done and (situation.step > deadline or pursuit.status == "no plan")
            if failed:
                self._setbacks[desire.name] = situation.step
            if done or failed:
                self._note(desire, done)
            return None if done or failed else pursuit.act()

        payoffs = prospect.besides | {desire.name: chance * prospect.utility}
        return self._option(
            desire.name, desire.role, prospect._replace(chance=chance, besides=payoffs), pursuit.stride, act
        )

    def _pool(self, weights: Array) -> Option | None:
        situation = self._situation
        involved = [
            number for number, t in enumerate(self._trackers) if t.awake and self._is_simple(t.desire)
        ]
        plan = Round(situation, [self._trackers[number] for number in involved], weights[involved])
        prospect = plan.prospect()
        missions = {t.desire.name: w for t, w in zip(self._trackers, weights, strict=True) if w}
        if not prospect.chance:
            for tracker in self._trackers:
                if tracker.desire.name in missions and tracker.active:
                    self._single(tracker)  # for the account of what is in the way
            return None
        name = max(missions, key=lambda name: missions[name] * prospect.besides[name])
        began, deadline = situation.step, situation.step + 2 * prospect.steps + 5

        def act() -> Array | None:
            paid = situation.step > began and bool(self._paid & missions.keys())
            if paid or situation.step > deadline:
                self._note(situation.scope.desires[name], paid)
                return None
            return plan.act()

        return self._option(name, "mission", prospect, 1, act)

    def _note(self, desire: Desire, met: bool) -> None:
        """In life, each attempt stands for a self-test."""
        if self._situation.learning:
            self._situation.mind.record(desire).add(self._situation.mind.steps, met, met)

    def _option(self, name: str, role: str, prospect: Prospect, stride: int, act: Act) -> Option:
        fading = 1 / (1 + prospect.steps / (HALF_LIFE * stride))
        terms = {
            t.desire.name: (float(priority), fading * prospect.besides[t.desire.name])
            for t, priority in zip(self._trackers, self._priorities, strict=True)
            if prospect.besides.get(t.desire.name) or t.desire.name == name
        }
        return Option(name, role, terms, prospect.chance, prospect.steps, act)

    def _ceiling(self) -> float:
        """The desirability that the purpose's own desires could reach together."""
        utilities = self._situation.mind.working.utilities
        for t in self._trackers:
            if t.desire.name not in utilities:
                rows = self._situation.mind.experience.rows[-2000:]
                utilities[t.desire.name] = (
                    float(np.nan_to_num(t.desire.utility.value(rows, None, t.variables)).max(initial=0)) or 1
                )
        return (
            sum(
                abs(p) * utilities[t.desire.name]
                for t, p in zip(self._trackers, self._priorities, strict=True)
            )
            or 1
        )

    def _anew(self, tracker: Tracker) -> Desire:
        """A mission that is true already pays again only after it has been false."""
        desire = tracker.desire
        if not tracker.met or self._is_fleeting(desire):
            return desire
        return replace(desire, stages=(self._situation.scope.negated(desire.stages[-1]), *desire.stages))

    def _tracker(self, desire: Desire) -> Tracker:
        situation = self._situation
        rows = situation.mind.experience.rows
        return Tracker(desire, desire.draw(situation.rng, rows if len(rows) else situation.row[None]))

    def _is_pressing(self, tracker: Tracker) -> bool:
        return tracker.active and not (tracker.met and tracker.desire.role == "need")

    def _is_pooled(self, tracker: Tracker) -> bool:
        weighs = self._rule == "weighted" and self._situation.planner is not None
        return (
            weighs and tracker.awake and tracker.desire.role == "mission" and self._is_simple(tracker.desire)
        )

    def _is_simple(self, desire: Desire) -> bool:
        return len(desire.stages) == 1 and desire.hold == 1

    def _is_fleeting(self, desire: Desire) -> bool:
        planner = self._situation.planner
        return bool(planner and planner.rules.sensors.signal[list(desire.stages[-1].columns)].any())
