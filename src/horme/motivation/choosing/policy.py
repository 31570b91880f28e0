"""What `Robot.pursue` returns: raw observations in, raw actions out."""

from functools import partial
from typing import Any

from horme.arrays import Array
from horme.motivation.acting.pursuit import Pursuit, Status, idle
from horme.motivation.choosing.arbitration import Arbiter
from horme.motivation.state.interest import interest
from horme.motivation.state.situation import Situation
from horme.world.faults import Mender
from horme.world.spec import WorldSpec
from horme.world.vision import senses


class Policy:
    """Serves one episode. It needs only NumPy, and teaches the robot nothing."""

    def __init__(
        self, situation: Situation, agent: Pursuit | Arbiter, world: WorldSpec | None = None
    ) -> None:
        self._situation, self._agent = situation, agent
        self._mender = Mender(situation.mind.layout)
        asked = [agent.desire] if isinstance(agent, Pursuit) else []
        self._senses = senses(world, partial(interest, situation, *asked))

    def __call__(self, observation: Any) -> Any:
        mind = self._situation.mind
        row, code = mind.layout.flatten(self._senses.see(observation)), mind.actions.nought
        if not self._senses.is_searching:
            self.observe(row)
            code = self.act()
        return self._senses.command(mind.actions.to_world(code))

    @property
    def status(self) -> Status:
        """`running`, `met` or `no plan`, as of the latest observation."""
        return "no plan" if self._senses.obstacle else self._agent.status

    @property
    def reason(self) -> str | None:
        """Why there is no plan, while there is none."""
        return (self._senses.obstacle or self._agent.obstacle()) if self.status == "no plan" else None

    @property
    def desire(self) -> str | None:
        """The name of the desire that it serves, or the text of the condition; None while none calls."""
        return self._agent.name

    @property
    def variables(self) -> dict[str, Any]:
        """The value of each variable, given or drawn."""
        return {name: value.tolist() for name, value in self._agent.variables.items()}

    def observe(self, row: Array) -> None:
        row = self._mender.mend(row, self._situation.step + 1)
        self._situation.observe(row, sound=self._mender.sound)
        self._agent.observe()

    def act(self) -> Array:
        action = self._agent.act()
        return self._situation.take(idle(self._situation) if action is None else action)
