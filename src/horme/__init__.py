"""Give a robot a purpose, not a reward."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from horme.errors import HormeError

if TYPE_CHECKING:
    from horme.robot import Robot, load
    from horme.sweeps import sweep

__all__ = ["HormeError", "Robot", "load", "sweep"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `horme --help` does not wait for NumPy and Gymnasium.
    if name in __all__:
        return getattr(import_module("horme.sweeps" if name == "sweep" else "horme.robot"), name)
    raise AttributeError(f"module 'horme' has no attribute '{name}'")
