"""What `Robot.pursue` returns: raw observations in, raw actions out."""

from typing import Any

from horme.arrays import Array
from horme.motivation.arbitration import Arbiter
from horme.motivation.pursuit import Pursuit, Status, idle
from horme.motivation.situation import Situation
from horme.world.faults import Mender


class Policy:
    """Serves one episode. It needs only NumPy, and teaches the robot nothing."""

    def __init__(self, situation: Situation, agent: Pursuit | Arbiter) -> None:
        self._situation, self._agent = situation, agent
        self._mender = Mender(situation.mind.layout)

    def __call__(self, observation: Any) -> Any:
        mind = self._situation.mind
        self.observe(mind.layout.flatten(observation))
        return mind.actions.to_world(self.act())

    @property
    def status(self) -> Status:
        """`running`, `met` or `no plan`, as of the latest observation."""
        return self._agent.status

    @property
    def reason(self) -> str | None:
        """Why there is no plan, while there is none."""
        return self._agent.obstacle() if self.status == "no plan" else None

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
