"""What the worlds share: numbered actions, named sensors, and Gymnasium's protocol around them."""

from abc import ABC, abstractmethod
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from horme.envs.canvas import Canvas, Picture

Sensors = dict[str, Any]


def whole(high: Any) -> spaces.Box:
    """Whole numbers from 0 to `high`. Unlike Discrete, which holds labels, they are amounts."""
    return spaces.Box(0, high, np.shape(high), np.int64)


def real(low: float, high: float) -> spaces.Box:
    return spaces.Box(low, high, (), np.float64)


def require(condition: bool, remedy: str) -> None:
    if not condition:
        raise ValueError(remedy)


class SmallWorld(gymnasium.Env[Sensors, Any], ABC):
    """A world that runs on without a time limit. Its reward is its `praise` sensor, if it has one."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 8}  # noqa: RUF012
    options: tuple[str, ...] = ()  # what `reset` lets the caller set

    def __init__(self, actions: int, sensors: Sensors, render_mode: str | None) -> None:
        require(render_mode in (None, "rgb_array"), "render_mode must be 'rgb_array' or None.")
        self.action_space = spaces.Discrete(actions)
        self.observation_space = spaces.Dict(sensors)
        self.render_mode = render_mode
        self._actions = range(actions)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Sensors, dict[str, Any]]:
        super().reset(seed=seed)
        for name in options or {}:
            require(name in self.options, f"reset has no option '{name}'. It takes {list(self.options)}.")
        self._begin(**(options or {}))
        return self._sense(), self._truth()

    def step(self, action: Any) -> tuple[Sensors, float, bool, bool, dict[str, Any]]:
        if int(action) not in self._actions:
            raise ValueError(f"There is no action {action}. Choose from 0 to {self._actions[-1]}.")
        self.act(int(action))
        sensors = self._sense()
        return sensors, float(sensors.get("praise", 0)), self._ended(), False, self._truth()

    def render(self) -> Picture | None:
        return self._draw().pixels if self.render_mode else None

    @abstractmethod
    def act(self, action: int) -> None:
        """Change the world as `step` does, without reading the sensors."""

    @abstractmethod
    def _begin(self) -> None: ...

    @abstractmethod
    def _sense(self) -> Sensors: ...

    @abstractmethod
    def _draw(self) -> Canvas: ...

    def _truth(self) -> dict[str, Any]:
        """The `info`: facts for whoever judges the robot."""
        return {}

    def _ended(self) -> bool:
        return False
