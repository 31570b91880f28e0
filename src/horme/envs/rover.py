"""A rover after the Pioneer-2 of "A Motivational System That Drives the Development of Activity"."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from horme.envs import canvas
from horme.envs.base import Sensors, SmallWorld, real, require

ACTIONS = ("forward", "left", "right", "back", "approach", "dock")
OUTCOMES = (
    "none",
    *("advanced", "bumped", "turned-left", "turned-right", "reversed", "bumped-behind"),
    *("approached", "skirted", "already-there", "charged", "no-charger"),
)

# Lengths are in metres, and angles in radians, anticlockwise.
WIDTH, HEIGHT = 8.0, 6.0
PILLARS = ((3.0, 3.6, 0.5), (5.5, 1.9, 0.6))  # x, y and radius
CHARGER = (0.5, 3.0)
RADIUS = 0.2  # of the rover
STRIDE = 0.4
BACK_STRIDE = 0.2
REBOUND = 0.02  # the gap that a bump leaves
DOCK_RANGE = 0.5
TURN, TURN_NOISE = math.radians(45), math.radians(2)
SONARS = {"front": 0.0, "left": math.pi / 2, "back": math.pi, "right": -math.pi / 2}
SONAR_RANGE, SONAR_NOISE = 3.0, 0.01
BATTERY = 160  # actions on one charge
FLAT_VOLTS, FULL_VOLTS = 10.0, 14.0

_VEERS = tuple(sorted((math.radians(degrees) for degrees in range(-165, 181, 15)), key=abs))


def clearance(x: float, y: float, heading: float) -> float:
    """How far the rover's body can go in a straight line before it touches something."""
    dx, dy = math.cos(heading), math.sin(heading)
    room = math.inf
    for place, speed, size in ((x, dx, WIDTH), (y, dy, HEIGHT)):
        if abs(speed) > 1e-9:
            room = min(room, ((size - RADIUS if speed > 0 else RADIUS) - place) / speed)
    for px, py, radius in PILLARS:
        ahead, aside = (px - x) * dx + (py - y) * dy, (px - x) * dy - (py - y) * dx
        if ahead > 0 and abs(aside) < radius + RADIUS:
            room = min(room, ahead - math.sqrt((radius + RADIUS) ** 2 - aside**2))
    return max(room, 0.0)


def is_free(x: float, y: float) -> bool:
    """Whether the rover's body fits with its centre here."""
    inside = RADIUS <= x <= WIDTH - RADIUS and RADIUS <= y <= HEIGHT - RADIUS
    return inside and all(math.hypot(px - x, py - y) >= radius + RADIUS for px, py, radius in PILLARS)


class Rover(SmallWorld):
    """A round rover in a room with two pillars. Each action is a controller that runs to its end.

    Attributes:
        bump_threshold: going forward bumps when the front sonar, without its noise, is under this.
        x, y, heading: the pose, which no sensor gives.
        charge: actions left in the battery.
    """

    options = ("pose", "battery")
    bump_threshold = STRIDE

    def __init__(self, render_mode: str | None = None) -> None:
        beacon = {"range": real(0, math.hypot(WIDTH, HEIGHT)), "bearing": real(-math.pi, math.pi)}
        sensors = {
            "sonar": spaces.Dict({name: real(0, SONAR_RANGE) for name in SONARS}),
            "beacon": spaces.Dict(dict(beacon)),
            "battery": real(FLAT_VOLTS, FULL_VOLTS),
            "bump": spaces.Discrete(2),
            "pain": real(0, 1),
            "docked": spaces.Discrete(2),
            "outcome": spaces.Discrete(len(OUTCOMES)),
        }
        super().__init__(len(ACTIONS), sensors, render_mode)
        self.x, self.y, self.heading = *CHARGER, 0.0
        self.charge, self._outcome, self._pain = BATTERY, "none", 0.0

    def act(self, action: int) -> None:
        self.charge = max(self.charge - 1, 0)
        self._outcome = self._control(ACTIONS[action])
        self._pain = 1.0 if self._bumped else self._pain / 2 if self._pain > 0.1 else 0.0

    @property
    def _bumped(self) -> bool:
        return self._outcome in ("bumped", "bumped-behind")

    def _control(self, controller: str) -> str:
        match controller:
            case "forward":
                return "advanced" if self._drive(self.heading, STRIDE) else "bumped"
            case "back":
                return "reversed" if self._drive(self.heading + math.pi, BACK_STRIDE) else "bumped-behind"
            case "left" | "right":
                turn = self.np_random.normal(TURN if controller == "left" else -TURN, TURN_NOISE)
                self.heading = math.remainder(self.heading + turn, math.tau)
                return f"turned-{controller}"
            case "approach":
                return self._approach()
            case _:
                return self._dock()

    def _drive(self, direction: float, length: float) -> bool:
        """Go straight, and say whether the way was clear."""
        room = clearance(self.x, self.y, direction)
        travel = length if room >= length else max(room - REBOUND, 0.0)
        self.x += travel * math.cos(direction)
        self.y += travel * math.sin(direction)
        return room >= length

    def _approach(self) -> str:
        distance, direction = self._beacon()
        if distance < DOCK_RANGE:
            return "already-there"
        # The pillars stand well clear of the walls and of each other, so some way is always open.
        veer = next(veer for veer in _VEERS if clearance(self.x, self.y, direction + veer) > STRIDE + REBOUND)
        self.heading = math.remainder(direction + veer, math.tau)
        self._drive(self.heading, STRIDE)
        return "skirted" if veer else "approached"

    def _dock(self) -> str:
        if self._beacon()[0] >= DOCK_RANGE:
            return "no-charger"
        self.charge = BATTERY
        return "charged"

    def _beacon(self) -> tuple[float, float]:
        """The charger's distance, and its direction in the room."""
        dx, dy = CHARGER[0] - self.x, CHARGER[1] - self.y
        return math.hypot(dx, dy), math.atan2(dy, dx)

    def _begin(self, pose: Sequence[float] | None = None, battery: float = FULL_VOLTS) -> None:
        while pose is None:
            drawn = self.np_random.uniform((0, 0, -math.pi), (WIDTH, HEIGHT, math.pi)).tolist()
            pose = drawn if is_free(*drawn[:2]) else None
        require(len(pose) == 3 and is_free(*pose[:2]), "pose must be (x, y, heading), where the rover fits.")
        require(FLAT_VOLTS < battery <= FULL_VOLTS, f"battery must be over {FLAT_VOLTS}, up to {FULL_VOLTS}.")
        self.x, self.y, self.heading = map(float, pose)
        self.charge = max(round(BATTERY * (battery - FLAT_VOLTS) / (FULL_VOLTS - FLAT_VOLTS)), 1)
        self._outcome, self._pain = "none", 0.0

    def _sense(self) -> Sensors:
        distance, direction = self._beacon()
        noises = self.np_random.normal(0, SONAR_NOISE, len(SONARS)).tolist()
        sonar = {
            name: np.array(
                min(max(clearance(self.x, self.y, self.heading + angle) + noise, 0.0), SONAR_RANGE)
            )
            for (name, angle), noise in zip(SONARS.items(), noises, strict=True)
        }
        bearing = math.remainder(direction - self.heading, math.tau)
        return {
            "sonar": sonar,
            "beacon": {"range": np.array(distance), "bearing": np.array(bearing)},
            "battery": np.array(FLAT_VOLTS + (FULL_VOLTS - FLAT_VOLTS) * self.charge / BATTERY),
            "bump": int(self._bumped),
            "pain": np.array(self._pain),
            "docked": int(self._outcome == "charged"),
            "outcome": OUTCOMES.index(self._outcome),
        }

    def _truth(self) -> dict[str, Any]:
        return {"outcome": self._outcome, "pose": (self.x, self.y, self.heading)}

    def _ended(self) -> bool:
        return not self.charge

    def _draw(self) -> canvas.Canvas:
        picture = canvas.Canvas(WIDTH, HEIGHT)
        nose = self.x + RADIUS * math.cos(self.heading), self.y + RADIUS * math.sin(self.heading)
        for x, y, radius, colour in (
            (*CHARGER, DOCK_RANGE, canvas.GREEN),
            *((*pillar, canvas.INK) for pillar in PILLARS),
            (self.x, self.y, RADIUS, canvas.RED if self._bumped else canvas.BLUE),
            (*nose, RADIUS / 3, canvas.INK),
        ):
            picture.disc(x, HEIGHT - y, radius, colour)
        picture.gauge(0.2, 0.2, 2, self.charge / BATTERY, canvas.GREEN)
        return picture
