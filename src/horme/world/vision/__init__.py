"""Features from a camera: detect objects, place them in the world, remember them, and choose where to look.

A world without `vision` needs none of the libraries behind this, so they are imported on first use.
"""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

from horme.arrays import Array
from horme.world.spec import WorldSpec
from horme.world.vision.detection import Detection, Detector

__all__ = ["Detection", "Detector", "Interest", "Senses", "senses"]

# Gives the features that matter, each with the places [n, 3] at which it has begun earlier episodes.
Interest = Callable[[], Mapping[str, Array]]


class Senses(Protocol):
    """What stands between a world and the learner for one episode."""

    @property
    def is_searching(self) -> bool:
        """Whether the robot should keep still and look round: at first, or when an `obstacle` has lasted."""

    @property
    def obstacle(self) -> str | None:
        """In words, what matters and has not been found, once the camera has looked everywhere."""

    def see(self, observation: Any) -> Any:
        """The learner's observation for a raw one."""

    def command(self, action: Any) -> Any:
        """The raw action for the learner's."""


class _Direct:
    is_searching, obstacle = False, None

    def see(self, observation: Any) -> Any:
        return observation

    def command(self, action: Any) -> Any:
        return action


def senses(spec: WorldSpec | None, interest: Interest | None = None) -> Senses:
    """Fresh senses for an episode. Without `interest`, every object matters."""
    if not spec or not spec.vision:
        return _Direct()
    from horme.world.vision.sight import Sight

    return Sight(spec, interest() if interest else None)
