"""One episode of practice: perhaps a self-test, and then bouts, with the gauges kept from running out."""

from horme.motivation.acting.pursuit import HORIZON, Pursuit
from horme.motivation.choosing.urgency import Refill, Urgency
from horme.motivation.practising.bouts import Bouts
from horme.motivation.practising.curriculum import Activity
from horme.motivation.practising.poking import Move, Moves
from horme.motivation.state.situation import Situation
from horme.purpose import Desire, Own

EPISODE = 150  # strides


class Practice:
    def __init__(self, situation: Situation) -> None:
        self._situation, self._mind = situation, situation.mind
        self.bouts = Bouts(situation)
        self._urgency = Urgency(situation)
        self._refill: Refill | None = None
        self._test: Pursuit | None = None
        self._longest = HORIZON
        self._moves = self._episode()

    @property
    def attempt(self) -> Pursuit | None:
        return self._test

    def choose(self) -> Move | None:
        """The move for the latest observation, or None to end the episode."""
        if self._situation.step >= self._longest:
            self.finish()
            return None
        if self._situation.is_reoriented:
            self._test, self._refill, self._moves = None, None, self._bouts(self.bouts.pick())
        if not self._refill and (refill := self._urgency.refill()):
            self._refill = refill
            # A test that is under way goes on afterwards, or a long mission could never pass one.
            if not self._test or self._test.status == "met":
                self.finish()
                self._moves = self._bouts(self.bouts.pick())
        if self._refill and (action := self._refill.act()) is not None:
            if self._test:
                self._test.observe()
            self.bouts.exercise.aim = None
            return Move(action)
        self._refill = None
        return next(self._moves, None)

    def finish(self) -> None:
        """Record the self-test, if one is under way and has run its course."""
        if test := self._test:
            test.observe()
            test.record(test.desire)
        self._test = None

    def _episode(self) -> Moves:
        situation, exercise = self._situation, self.bouts.exercise
        if isinstance(desire := self.bouts.pick(), Desire):
            lasting = desire.hold is None and self._mind.time_limit
            self._longest = lasting or HORIZON + (desire.hold or 0)
            if situation.rng.random() < self._testing(test := exercise.pursue(desire)):
                self._test = test
                while not exercise.is_held(test) and not (situation.planner and test.obstacle()):
                    yield Move(test.act())
                self.finish()
        yield from self._bouts(desire)

    def _testing(self, test: Pursuit) -> float:
        """The share of episodes that begin with a self-test. It rises as there is less else to learn."""
        mind, planner = self._mind, self._situation.planner
        if not planner and not (mind.reviewed and (mind.skills or test.plan)):
            return 0
        # Chances are never done with: they take many tries to measure.
        if planner and not planner.rules.is_chancy and (mind.working.is_exhausted or mind.discovery < 0.05):
            return 0.8
        record = mind.record(test.desire)
        if isinstance(test.desire, Own):  # tests of these only have to show which way is better
            return 0.7 if test.is_quick and record.count < 8 else 0.15
        # A quick way takes no exploring, so its practice may as well be a test.
        if test.is_quick:
            return 0.7
        # The chances that matter most are those on the way to the goal.
        least = 0.4 if planner and planner.rules.is_chancy else 0.1
        return least + (0.7 - least) * record.chance**4

    def _bouts(self, activity: Activity) -> Moves:
        situation, mind = self._situation, self._mind
        while situation.step < self._length() or (isinstance(activity, Desire) and activity.hold is None):
            yield from self.bouts.one(activity)
            activity = self.bouts.pick()
            if situation.planner and mind.working.is_exhausted and situation.step >= EPISODE:
                return

    def _length(self) -> int:
        is_searching = self._situation.planner and self._mind.discovery > 0.05
        return HORIZON if is_searching else EPISODE * self.bouts.exercise.stride
