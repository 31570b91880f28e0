"""The key `ros` of a purpose file, as plain data."""

import math
from dataclasses import dataclass

from horme.errors import HormeError

NETWORKS = ("loopback", "subnet")
LAST_DOMAIN = 232  # higher ones have no UDP ports
LEAD = 0.15  # of a period, unless the file says otherwise


@dataclass(frozen=True, kw_only=True)
class TopicSpec:
    """Some numbers in the messages of a topic."""

    name: str
    where: str
    topic: str  # fully qualified
    type: str  # as it was written
    fields: tuple[str, ...] = ()  # none means the type's usual ones
    joints: tuple[str, ...] = ()
    size: int | None = None  # of a list whose length the type leaves open
    values: tuple[str, ...] = ()  # the texts that a string may hold

    def fault(self, message: str) -> HormeError:
        return HormeError(f"{self.where}: {message}")


@dataclass(frozen=True, kw_only=True)
class SensorSpec(TopicSpec):
    timeout: float = 0.5  # seconds without news, after which it is stale
    latched: bool = False


@dataclass(frozen=True, kw_only=True)
class CommandSpec(TopicSpec):
    """`low`, `high` and `stop` hold a number for each element, or one for all."""

    low: tuple[float, ...]
    high: tuple[float, ...]
    stop: tuple[float, ...] | str  # or the sensor whose reading is to be held
    frame: str = ""


@dataclass(frozen=True)
class ResetSpec:
    service: str
    where: str
    settle: float = 0.1  # seconds after the reply, in which readings are not trusted


@dataclass(frozen=True)
class RosSpec:
    rate: float  # ticks a second
    lead: float  # seconds from reading the sensors to the tick: the learner's time to answer
    sensors: tuple[SensorSpec, ...]
    commands: tuple[CommandSpec, ...]
    reset: ResetSpec | None = None
    network: str = NETWORKS[0]
    domain_id: int | None = None
    patience: float = 10.0  # seconds to wait for the robot to appear, or to be reset

    @property
    def name(self) -> str:
        """It stands where a Gymnasium id would. At another rate, a memory's steps would not hold."""
        return f"ROS 2 at {self.rate:g} Hz"


def usual_age(gap: float, period: float) -> float:
    """The age past which a sensor with that gap between messages has fallen behind. A slow one never does."""
    return max(2 * gap, period / 2) if gap <= 2 * period else math.inf
