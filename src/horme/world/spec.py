"""What a purpose file says about its world. Holding a spec imports and runs nothing."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from horme.arrays import Array
from horme.errors import HormeError
from horme.world.ros.spec import RosSpec

Leave = Literal["listen", "move"] | None


@dataclass(frozen=True)
class ObjectSpec:
    """A kind of object to look for. Lengths are in the units of the camera's position."""

    name: str
    label: str  # what the detector calls it
    size: float  # its greatest width
    height: float
    count: int = 1
    colour: tuple[float, ...] | None = None  # red, green and blue, from 0 to 255

    @property
    def features(self) -> list[str]:
        return [self.name] if self.count == 1 else [f"{self.name}{i + 1}" for i in range(self.count)]


@dataclass(frozen=True, eq=False)
class GazeSpec:
    """How to turn a pan-tilt camera."""

    actions: tuple[int, ...]  # the places of pan and tilt in the action
    limits: Array  # [low and high, pan and tilt]
    area: Array  # [low and high, x and y]: where to search
    still: Array  # the rest of the action, while the camera first looks round


@dataclass(frozen=True, eq=False)
class VisionSpec:
    """The key `vision` of a purpose file. Text in place of numbers names a part of the observation."""

    objects: tuple[ObjectSpec, ...]
    position: Array | str
    angles: Array | str  # pan and tilt
    field_of_view: float  # from top to bottom, in radians
    image: str = "image"
    depth: str | None = None
    hand: str | None = None
    surface: float = 0.0  # the height of the level plane on which objects lie
    detector: str = "colour"
    args: dict[str, Any] = field(default_factory=dict)  # the detector's
    gaze: GazeSpec | None = None

    @property
    def consumed(self) -> set[str]:
        """The parts of the observation that the learner never sees."""
        parts = self.image, self.depth, self.angles if self.gaze else None
        return {part for part in parts if isinstance(part, str)}


@dataclass(frozen=True)
class WorldSpec:
    """The keys `env`, `args`, `wrappers`, `episode_steps`, `vision` and `ros` of a purpose file."""

    env: str | None = None  # a Gymnasium id, `module:Id` or `file.py:ClassOrFactory`
    args: dict[str, Any] = field(default_factory=dict)
    wrappers: tuple[str, ...] = ()  # `module:Class` or `file.py:Class`, innermost first
    episode_steps: int | None = None
    folder: Path = Path()  # what `file.py` is relative to
    where: Mapping[str, str] = field(default_factory=dict)  # "env", "args", "wrappers" -> "file:line"
    vision: VisionSpec | None = None
    ros: RosSpec | None = None
    leave: Leave = None  # what may be done with a ROS 2 robot; the caller gives it, and never the file

    @contextmanager
    def blaming(self, key: str) -> Iterator[None]:
        """Makes the errors raised inside point at the line of `key`, when that is known."""
        try:
            yield
        except HormeError as error:
            place = f"{self.where[key]}: " if key in self.where else ""
            raise HormeError(f"{place}{error}") from error.__cause__
