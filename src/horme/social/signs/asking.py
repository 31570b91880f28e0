"""Robots that ask each other for goals, with nothing between them but a drawing."""

from numpy.typing import ArrayLike

from horme.arrays import Array
from horme.errors import HormeError
from horme.motivation.acting.pursuit import Outcome
from horme.motivation.choosing.policy import Policy
from horme.robot import Robot
from horme.social.signs.signer import Signer


class Envoy:
    """A robot with one of a game's two signers.

    Each of the game's features must name a goal in the robot's own purpose: a desire, or a condition such
    as a feature that is true or false. Two robots may define a name differently, and live in other worlds.
    """

    def __init__(self, robot: Robot, signer: Signer) -> None:
        if not isinstance(robot, Robot) or not isinstance(signer, Signer):
            raise HormeError(
                "An envoy is a robot with a signer. Give a Robot, and one of a game's `signers`."
            )
        self.robot, self.signer = robot, signer
        self._desires = {name: robot.scope.goal(name) for name in signer.referents.names}
        if avoided := [name for name, desire in self._desires.items() if desire.role == "avoid"]:
            raise HormeError(f"{avoided[0]!r} is something to avoid. Make signs for missions or needs.")

    def ask(self, *goals: str) -> Array:
        """A drawing that asks for one goal, or for two at once."""
        self._joined(self.signer.referents.named(self.signer.referents.find(goals)))
        return self.signer.draw(*goals)

    def understand(self, drawing: ArrayLike) -> str:
        """The goal that it takes a drawing to ask for, in its own robot's terms."""
        return self._joined(self.signer.read(drawing))

    def pursue(self, drawing: ArrayLike) -> Policy:
        """As `Robot.pursue`, for what the drawing asks."""
        return self.robot.pursue(self.understand(drawing))

    def do(self, drawing: ArrayLike) -> Outcome:
        """As `Robot.do`, for what the drawing asks."""
        return self.robot.do(self.understand(drawing))

    def _joined(self, names: tuple[str, ...]) -> str:
        if len(names) == 1:
            return names[0]
        desires = [self._desires[name] for name in names]
        for name, desire in zip(names, desires, strict=True):
            if len(desire.stages) > 1 or desire.variables or desire.hold != 1:
                raise HormeError(
                    f"{name!r} has stages, variables or a hold, so it cannot be joined to another goal. "
                    "Ask for it alone."
                )
        return " and ".join(f"({desire.stages[0].expanded})" for desire in desires)
