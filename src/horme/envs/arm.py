"""A two-joint arm on a table, in continuous time, so that it can run under ROS 2 as well as directly."""

import math
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

Vector = NDArray[np.float64]

JOINTS = "shoulder", "elbow"
UPPER, FORE = 0.3, 0.3  # metres
LOW, HIGH = np.array([-1.9, 0.4]), np.array([0.3, 2.6])  # radians
HOME = np.array([-0.85, 1.7])
FASTEST = 4.0  # radians a second
LAG = 0.02  # seconds that the motors need to take up a speed
SLICE = 0.005  # seconds


class Mechanism:
    """It follows its latest command for ever: speeds of the joints, or a speed of the hand."""

    def __init__(self) -> None:
        self.place(HOME)

    def place(self, angles: Vector) -> None:
        self.angles, self.speeds = angles.copy(), np.zeros(2)
        self.command, self.is_cartesian = np.zeros(2), False

    def scatter(self, rng: np.random.Generator) -> None:
        self.place(HOME + rng.uniform(-0.3, 0.3, 2))

    @property
    def hand(self) -> Vector:
        return self._links().sum(0)

    def advance(self, seconds: float) -> None:
        for _ in range(count := math.ceil(seconds / SLICE - 1e-9)):
            wanted, dt = self._wanted(), seconds / count
            gap = (self.speeds - wanted) * (1 - math.exp(-dt / LAG))
            free = self.angles + wanted * dt + gap * LAG
            self.angles = free.clip(LOW, HIGH)
            self.speeds = np.where(self.angles == free, self.speeds - gap, 0)

    def _links(self) -> Vector:
        first, second = self.angles[0], self.angles.sum()
        return np.array(
            [
                [UPPER * math.cos(first), UPPER * math.sin(first)],
                [FORE * math.cos(second), FORE * math.sin(second)],
            ]
        )

    def _wanted(self) -> Vector:
        if not self.is_cartesian:
            return self.command.clip(-FASTEST, FASTEST)
        upper, fore = self._links()
        speeds = np.array([fore, -upper - fore]) @ self.command / (UPPER * FORE * math.sin(self.angles[1]))
        return speeds / max(np.abs(speeds).max() / FASTEST, 1)


class Arm(gymnasium.Env[Any, Vector]):
    """The action is the hand's speed in m/s if `cartesian`, and else the joints' in rad/s."""

    def __init__(self, *, cartesian: bool = True, limit: float = 0.5, rate: float = 50) -> None:
        self.observation_space = spaces.Dict(
            {name: spaces.Box(-np.inf, np.inf, (2,), np.float64) for name in ("hand", "joints")}
        )
        self.action_space = spaces.Box(-limit, limit, (2,), np.float64)
        self.mechanism, self._cartesian, self._period = Mechanism(), cartesian, 1 / rate

    def reset(
        self, *, seed: int | None = None, options: Any = None
    ) -> tuple[dict[str, Vector], dict[str, Any]]:
        super().reset(seed=seed)
        self.mechanism.scatter(self.np_random)
        return self._observation(), {}

    def step(self, action: Vector) -> tuple[dict[str, Vector], float, bool, bool, dict[str, Any]]:
        self.mechanism.command, self.mechanism.is_cartesian = np.array(action, float), self._cartesian
        self.mechanism.advance(self._period)
        return self._observation(), 0.0, False, False, {}

    def _observation(self) -> dict[str, Vector]:
        return {"hand": self.mechanism.hand, "joints": self.mechanism.angles.copy()}
