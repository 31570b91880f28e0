"""What `Robot.pursue` returns: raw observations in, raw actions out."""

from typing import Any

from horme.arrays import Array
from horme.motivation.mind import Mind
from horme.motivation.pursuit import Outcome, Pursuit, Status
from horme.world.faults import Sensors


class Policy:
    """Serves one episode. It needs only NumPy, and teaches the robot nothing."""

    def __init__(self, mind: Mind, pursuit: Pursuit) -> None:
        self._mind, self._pursuit = mind, pursuit
        self._sensors = Sensors(mind.layout)

    def __call__(self, observation: Any) -> Any:
        self.observe(self._mind.layout.flatten(observation))
        return self._mind.actions.to_world(self.act())

    @property
    def status(self) -> Status:
        """`running`, `met` or `no plan`, as of the latest observation."""
        return self._pursuit.status

    @property
    def desire(self) -> str:
        """The name of the desire that it serves, or the text of the condition."""
        return self._pursuit.desire.name

    @property
    def variables(self) -> dict[str, Any]:
        """The value of each variable, given or drawn."""
        return {name: value.tolist() for name, value in self._pursuit.variables.items()}

    def observe(self, row: Array) -> None:
        self._pursuit.observe(self._sensors.mend(row, self._pursuit.steps + 1))

    def act(self) -> Array:
        return self._pursuit.act()

    def outcome(self) -> Outcome:
        return self._pursuit.outcome()
