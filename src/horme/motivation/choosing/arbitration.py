"""Choosing which desire to serve now, and staying with it."""

from collections.abc import Callable

import numpy as np

from horme.arrays import Array
from horme.motivation.acting.pursuit import Status
from horme.motivation.choosing.offers import Offers, Option
from horme.motivation.choosing.urgency import Urgency
from horme.motivation.state.situation import Situation

LOYALTY = 1.25  # how much better a rival must be to interrupt
TEMPERATURE = 0.25  # of softmax, as a share of the best score


class Arbiter:
    """Serves all the purpose's desires through one episode. `curiosity` offers a way to go on learning."""

    def __init__(
        self,
        situation: Situation,
        arbitration: str,
        curiosity: Callable[[float], Option] | None = None,
    ) -> None:
        self._situation, self._rule, self._curiosity = situation, arbitration, curiosity
        self._offers = Offers(situation, pooling=arbitration == "weighted")
        self._urgency = Urgency(situation)
        self._mood: tuple[list[bool], Array] = [], np.empty(0)  # as of the last choice
        self.current: Option | None = None

    @property
    def status(self) -> Status:
        if self.current or self._situation.step < 0:
            return "running"
        return "no plan" if self._offers.obstacles else "met"

    @property
    def name(self) -> str | None:
        return self.current.name if self.current else None

    @property
    def variables(self) -> dict[str, Array]:
        return next(
            (tracker.variables for tracker in self._offers.trackers if tracker.desire.name == self.name), {}
        )

    def obstacle(self) -> str | None:
        return "; ".join(f"'{name}': {why}" for name, why in self._offers.obstacles.items()) or None

    def observe(self) -> None:
        self._offers.observe()

    def finish(self) -> None:
        """Take in the episode's last observation."""
        self.observe()
        if self.current:
            self.current.judge(True)

    def act(self) -> Array | None:
        """The next action, or None if nothing calls for one."""
        if not (self.current and self.current.role == "urgent") and (refill := self._urgency.refill()):
            name = refill.gauge.desire.name
            self._adopt(Option(name, "urgent", {name: (1.0, 0.0)}, 1.0, refill.act), [])
        elif self.current and self.current.role != "urgent" and self._has_changed():
            self._choose(self.current)
        for attempt in range(4):  # an activity may turn out to be over before it has begun
            if attempt or not self.current:
                self._choose(None)
            if not self.current or (action := self.current.act()) is not None:
                return action if self.current else None
        self._adopt(None, [])
        return None

    def _has_changed(self) -> bool:
        """Whether a desire has woken, or a priority has moved enough to matter."""
        pressing, priorities = self._mood
        moved = np.abs(self._offers.priorities - priorities) > 0.1 * np.abs(priorities).max(initial=0)
        return pressing != list(map(self._offers.is_pressing, self._offers.trackers)) or bool(moved.any())

    def _choose(self, incumbent: Option | None) -> None:
        self._mood = list(map(self._offers.is_pressing, self._offers.trackers)), self._offers.priorities
        curiosity = self._curiosity(self._offers.ceiling()) if self._curiosity else None
        # Planning for the others is skipped when none of them could win.
        overwhelming = (
            curiosity and self._rule == "weighted" and curiosity.desirability > self._offers.ceiling()
        )
        options = [] if overwhelming else self._offers.options()
        options += [curiosity] if curiosity else []
        if not (incumbent and self._stays(incumbent, options)):
            self._adopt(self._best(options), options)

    def _best(self, options: list[Option]) -> Option | None:
        if self._rule != "softmax" or not options:
            return max(options, key=self._rank, default=None)
        scores = np.array([self._rank(option)[1] for option in options])
        odds = np.exp((scores - scores.max()) / max(abs(scores.max()), 1e-12) / TEMPERATURE)
        return options[self._situation.rng.choice(len(options), p=odds / odds.sum())]

    def _rank(self, option: Option) -> tuple[int, float, float]:
        """A tier, a score within it, and what breaks ties."""
        if option.role == "curiosity":
            return 0, option.desirability, 0
        if self._rule == "hierarchy":
            return int(option.role == "need"), option.priority, option.desirability
        return 0, option.priority * option.chance if self._rule == "softmax" else option.desirability, 0

    def _stays(self, incumbent: Option, options: list[Option]) -> bool:
        """Whether to go on with an activity. It counts for at least what it did, so there is no dithering."""
        priorities = {
            t.desire.name: p
            for t, p in zip(self._offers.trackers, self._offers.priorities, strict=True)
            if self._offers.is_pressing(t)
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
        if self.current:
            self.current.judge(False)
        self.current = chosen
        situation = self._situation
        if chosen and situation.learning and chosen.role != "curiosity":
            situation.mind.diary.chose(
                situation.mind.steps,
                chosen.name,
                {o.name: o.terms for o in options},
                urgent=chosen.role == "urgent",
            )
