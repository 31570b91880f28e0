"""One episode of learning, apart from the world: it is told what was seen, and says what to do."""

from collections.abc import Callable

from horme.arrays import Array
from horme.memory.experience import Experience
from horme.motivation.learning import modelling
from horme.motivation.practising.life import Life
from horme.motivation.practising.poking import Move
from horme.motivation.practising.practice import Practice
from horme.motivation.state.mind import Mind, Stream
from horme.motivation.state.situation import Situation
from horme.purpose import Scope
from horme.world.faults import Mender

MakeAgent = Callable[[Situation], Practice | Life]


class Episode:
    """Reset with `seed`, and `begin`. Then, while there is a `move`: `act`, `see`, `learn`, `choose`."""

    def __init__(
        self, mind: Mind, scope: Scope, make_agent: MakeAgent, mender: Mender, log: Experience | None = None
    ) -> None:
        self._log = mind.experience if log is None else log
        self._mind, self._make_agent, self._mender = mind, make_agent, mender
        self.situation = Situation(mind, scope, mind.rng(Stream.PRACTICE, mind.resets), learning=True)
        self.seed = int(mind.rng(Stream.RESET, mind.resets).integers(2**31))
        self.move: Move | None = None
        self._is_over = False

    def begin(self, row: Array) -> None:
        self._observe(row)
        if self._mender.sound:
            self._log.begin(self.situation.row)
        self.agent = self._make_agent(self.situation)
        self.choose()

    def act(self) -> Array:
        """The action to send."""
        assert self.move
        return self.situation.take(self.move.action)

    def see(self, row: Array, terminated: bool, truncated: bool, *, missed: bool = False) -> None:
        """Remember what the action led to. If it `missed` its moment, remember only where the robot is."""
        mind, situation, move = self._mind, self.situation, self.move
        assert move
        mind.steps += 1
        if missed:
            situation.action = None
        self._observe(row)
        if self._mender.sound:
            is_blind = move.blind and situation.action is move.action
            if remember(self._log, situation, self.agent.bouts.exercise.aim, is_blind) or missed:
                mind.diary.broke(mind.steps, situation.avoidances.entered)
        self._is_over = terminated or truncated
        if self._is_over:
            self.agent.finish()

    def learn(self) -> None:
        modelling.reflect(self.situation, self.agent.bouts.exercise.skill)

    def choose(self) -> None:
        """Settle on the next `move`, which is None once the world or the agent has ended the episode."""
        self.move = None if self._is_over else self.agent.choose()

    def _observe(self, row: Array) -> None:
        self.situation.observe(self._mender.mend(row, self._mind.steps), sound=self._mender.sound)


def remember(log: Experience, situation: Situation, aim: Array | None, blind: bool) -> bool:
    """Store the latest row as the end of a step or, if no action led to it, as a start. True for a step."""
    if situation.action is None:
        log.begin(situation.row)
        return False
    log.extend(situation.action, situation.row, aim, blind)
    return True
