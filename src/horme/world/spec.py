"""What a purpose file says about its world. Holding a spec imports and runs nothing."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from horme.errors import HormeError


@dataclass(frozen=True)
class WorldSpec:
    """The keys `env`, `args`, `wrappers` and `episode_steps` of a purpose file."""

    env: str | None = None  # a Gymnasium id, `module:Id` or `file.py:ClassOrFactory`
    args: dict[str, Any] = field(default_factory=dict)
    wrappers: tuple[str, ...] = ()  # `module:Class` or `file.py:Class`, innermost first
    episode_steps: int | None = None
    folder: Path = Path()  # what `file.py` is relative to
    where: Mapping[str, str] = field(default_factory=dict)  # "env", "args", "wrappers" -> "file:line"

    def error(self, key: str, message: str) -> HormeError:
        """An error that points at the line of `key`, when that is known."""
        return HormeError(f"{self.where[key]}: {message}" if key in self.where else message)
