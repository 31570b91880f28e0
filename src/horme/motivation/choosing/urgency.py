"""Watching the gauges: when the trip to refill one can wait no longer, nothing else comes first."""

import numpy as np

from horme.arrays import Array
from horme.motivation.acting.planning import Journey
from horme.motivation.acting.plans import Plan
from horme.motivation.acting.pursuit import Pursuit
from horme.motivation.choosing.gauges import Gauge, find_gauges, find_station
from horme.motivation.state.aims import own_mission
from horme.motivation.state.situation import Situation
from horme.purpose import Desire

PAUSE = 50  # steps


class Refill:
    def __init__(self, situation: Situation, gauge: Gauge) -> None:
        self._situation, self.gauge = situation, gauge
        self.has_risen = False
        self.deadline = np.inf
        self._pursuit = None
        self.plan: Plan | None = None
        if situation.planner:
            self.plan = Journey(
                situation, ("refill", gauge.column), gauge.rises, frozenset(), frozenset([gauge.column])
            )
        elif gauge.desire.role == "need":
            self._pursuit = self._to_station() or self._pursue(gauge.desire)
            self.plan = self._pursuit.plan

    def _to_station(self) -> Pursuit | None:
        """Going to a place takes far less practice than the need's own skill does."""
        repertoire = self._situation.repertoire
        if not repertoire.mind.body or not (station := find_station(repertoire, self.gauge)):
            return None
        pursuit = self._pursue(own_mission(repertoire, station[0]), {"_goal": station[1]})
        return pursuit if pursuit.plan and not pursuit.obstacle() else None

    def _pursue(self, desire: Desire, given: dict[str, Array] | None = None) -> Pursuit:
        situation = self._situation
        pursuit = Pursuit(situation, desire, desire.draw(situation.rng, situation.remembered, given))
        pursuit.observe()
        return pursuit

    def trip(self) -> float:
        """The steps until the gauge begins to rise; infinite if there is no known way."""
        situation, body = self._situation, self._situation.mind.body
        if not self.plan or situation.planner or not body:
            return self.plan.prospect().steps if self.plan else np.inf
        # A skill's own estimate would count the wait at the charger too.
        scale = body.affected / (body.spread + 1e-300)
        scale[self.gauge.column] = 0
        return self.gauge.remembered_trip(situation.row, scale)

    def act(self) -> Array | None:
        """The next action, or None once the gauge is as full as it gets."""
        situation, gauge = self._situation, self.gauge
        rising = bool(gauge.rises(situation.row, situation.previous))
        if self._pursuit:
            self._pursuit.observe()
        full = gauge.level(situation.row) > gauge.full - gauge.drain / 2
        is_late = situation.step > self.deadline and not rising
        is_void = not self._pursuit and not situation.planner
        if (
            not self.plan
            or full
            or is_late
            or is_void
            or (self.has_risen and not rising)
            or self.plan.obstacle()
        ):
            return None
        self.has_risen = rising
        return self.plan.act()


class Urgency:
    def __init__(self, situation: Situation) -> None:
        self._situation = situation
        self._next_look = 0
        self._latest: Refill | None = None
        self._known: list[Gauge] | None = None

    def refill(self) -> Refill | None:
        """The refill that must begin now, if any."""
        situation, working = self._situation, self._situation.mind.working
        if working.gauges is None:
            working.gauges = find_gauges(situation.mind, situation.scope)
        if (
            self._latest
            and self._latest.deadline < situation.step < self._latest.deadline + PAUSE
            and not self._latest.has_risen
        ):
            return None
        if situation.step < self._next_look and working.gauges is self._known:
            return None
        self._known, least = working.gauges, np.inf
        for gauge in sorted(working.gauges, key=lambda gauge: gauge.steps_left(situation.row)):
            refill = Refill(situation, gauge)
            trip = refill.trip()
            # Only a plan through known, certain steps can be cut fine.
            sure = situation.planner is not None and situation.planner.rules.sensors.sharp.all()
            spare = gauge.steps_left(situation.row) - (1.15 * trip + 2 if sure else 1.5 * trip + 8)
            if np.isfinite(trip) and spare <= 1 and gauge.level(situation.row) < gauge.full - gauge.drain:
                # One that fails leaves time for other things before the next.
                refill.deadline = situation.step + 4 * trip + 20
                self._next_look, self._latest = 0, refill
                return refill
            least = min(least, spare if np.isfinite(trip) else 0)
        self._next_look = situation.step + int(min(least / 4, 1000))
        return None
