"""Give a robot a purpose, not a reward."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from horme.errors import HormeError

if TYPE_CHECKING:
    from horme.fleets import Fleet
    from horme.robot import Robot, load
    from horme.sweeps import sweep

__all__ = ["Fleet", "HormeError", "Robot", "load", "sweep"]
_HOMES = {"Fleet": "fleets", "Robot": "robot", "load": "robot", "sweep": "sweeps"}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `horme --help` does not wait for NumPy and Gymnasium.
    if name in _HOMES:
        return getattr(import_module(f"horme.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'horme' has no attribute '{name}'")
