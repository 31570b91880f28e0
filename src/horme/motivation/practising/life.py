"""One episode of living: serve the desires, and go on learning when that is worth more."""

from collections.abc import Iterator

from horme.arrays import Array
from horme.motivation.acting.pursuit import idle
from horme.motivation.choosing.arbitration import Arbiter
from horme.motivation.choosing.offers import Option
from horme.motivation.practising.bouts import Bouts
from horme.motivation.practising.poking import Move
from horme.motivation.state import aims
from horme.motivation.state.situation import Situation

CURIOSITY = 40  # its coefficient, against the most that the desires could pay: what is learned pays for life
FAINT = 1e-6


class Life:
    def __init__(self, situation: Situation, arbitration: str) -> None:
        self._situation = situation
        self.bouts = Bouts(situation)
        self._arbiter = Arbiter(situation, arbitration, self._curiosity)
        self._move: Move | None = None

    @property
    def attempt(self) -> Option | None:
        return self._arbiter.current

    def choose(self) -> Move:
        if self._situation.is_reoriented:
            self._arbiter.current = None
        self._arbiter.observe()
        self._move = self.bouts.exercise.aim = None
        action = self._arbiter.act()
        return self._move or Move(idle(self._situation) if action is None else action)

    def finish(self) -> None:
        self._arbiter.finish()

    def _curiosity(self, ceiling: float) -> Option:
        situation, mind = self._situation, self._situation.mind
        if situation.planner:
            expected = 0 if mind.working.is_exhausted else mind.discovery
        else:
            # Skills come from practice, so it takes turns with the desires until they are served well.
            skill = min(
                (mind.record(desire).competence for desire in aims.wanted(situation.scope)), default=0
            )
            expected = not (mind.skills or mind.effects) or situation.rng.random() < 0.7 * (1 - skill)
        terms = {"curiosity": (CURIOSITY * ceiling, max(0.4 * expected, FAINT / CURIOSITY))}
        moves: Iterator[Move] = self.bouts.one(self.bouts.pick(), only_new=expected > 0)

        def act() -> Array | None:
            self._move = next(moves, None)
            return self._move.action if self._move else None

        return Option("curiosity", "curiosity", terms, 1.0, act)
