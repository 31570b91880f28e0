"""What a purpose file says about its world. Holding a spec imports and runs nothing."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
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

    @contextmanager
    def blaming(self, key: str) -> Iterator[None]:
        """Makes the errors raised inside point at the line of `key`, when that is known."""
        try:
            yield
        except HormeError as error:
            place = f"{self.where[key]}: " if key in self.where else ""
            raise HormeError(f"{place}{error}") from error.__cause__
