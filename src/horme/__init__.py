"""Give a robot a purpose, not a reward."""

from typing import TYPE_CHECKING, Any

from horme.errors import HormeError

if TYPE_CHECKING:
    from horme.robot import Robot, load

__all__ = ["HormeError", "Robot", "load"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `horme --help` does not wait for NumPy and Gymnasium.
    if name in __all__:
        from horme import robot

        return getattr(robot, name)
    raise AttributeError(f"module 'horme' has no attribute '{name}'")
