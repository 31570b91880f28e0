"""A ROS 2 robot as a Gymnasium environment: the learner's end of the pipe to the driver."""

import itertools
import logging
import subprocess
import sys
from contextlib import closing, suppress
from importlib import import_module
from multiprocessing import Pipe
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from horme.arrays import Array
from horme.errors import HormeError
from horme.world.extras import needing_extras
from horme.world.ros.spec import RosSpec
from horme.world.ros.wiring import Sensor, Wiring
from horme.world.spec import Leave

LONGEST_LAPSE = 100  # missed steps in a row

log = logging.getLogger("horme")


class Remote:
    """A driver in its own process."""

    def __init__(self, spec: RosSpec, may_move: bool) -> None:
        self._pipe, theirs = Pipe()
        self._numbers = itertools.count()
        with theirs:
            # In its own session, the terminal's Ctrl-Z cannot freeze it with a command in force.
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "horme.world.ros.driver", str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self._pipe.send((spec, may_move))

    def ask(self, request: str, *arguments: Any) -> Any:
        self._pipe.send((number := next(self._numbers), request, *arguments))
        while (reply := self._pipe.recv())[0] != number:
            pass  # the answer to a request that Ctrl-C cut short
        if isinstance(reply[1], HormeError):
            raise reply[1]
        return reply[1]

    def close(self) -> None:
        self._pipe.close()
        self.process.terminate()  # since a forked child may hold the pipe open
        self.process.wait()


class RosEnv(gymnasium.Env[dict[str, Any], Array]):
    """It joins the network at the first `reset`, and then runs in real time. The reward is always 0.

    Attributes:
        missed: whether the latest step was anything but one period under its action.
        misses: how many were, in all.
        notices: what listening found amiss.
    """

    def __init__(self, spec: RosSpec, leave: Leave) -> None:
        self.metadata = {"render_modes": [], "real_time": True}
        self._ros, self._leave, self._wiring = spec, leave, Wiring(spec)
        wiring, dtype = self._wiring, np.int64 if self._wiring.is_whole.all() else np.float64
        self.action_space = spaces.Box(wiring.low.astype(dtype), wiring.high.astype(dtype), dtype=dtype)
        self._spaces = {sensor.spec.name: _space(sensor) for sensor in wiring.sensors}
        self.observation_space = spaces.Dict(self._spaces)
        self.missed, self.misses, self._lapse = False, 0, 0
        self.notices: list[str] = []
        self._remote: Remote | None = None

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[dict[str, Any], dict[str, Any]]:
        super().reset(seed=seed)
        if not self._leave:
            raise HormeError(
                "This would move a ROS 2 robot. Clear the space around it, and keep its emergency stop "
                "at hand. Then give the go-ahead: --move, or move=True in Python."
            )
        if not self._remote:
            self._connect()
        return self._observation(self._ask("reset")), {}

    def step(self, action: Array) -> tuple[dict[str, Any], float, bool, bool, dict[str, Any]]:
        if self._leave != "move":
            raise HormeError("`horme check` only listens to a ROS 2 robot. Leave out --steps.")
        if not self._remote:
            raise HormeError("The robot is not connected. Reset the world before the first step.")
        action = np.asarray(action, float)
        if action.shape != self.action_space.shape or not np.isfinite(action).all():
            self.stop()
            raise HormeError(f"The action is {action}. Give {len(self._wiring.low)} finite numbers.")
        readings, is_true = self._ask("step", action)
        self.missed = not is_true
        self.misses += self.missed
        self._lapse = self._lapse + 1 if self.missed else 0
        if self._lapse >= LONGEST_LAPSE:
            self.stop()
            self._lapse = 0
            raise HormeError(
                f"{LONGEST_LAPSE} steps in a row were missed: a sensor lagged, or no action was ready within "
                f"{1000 * self._ros.lead:.3g} ms. Lower the 'rate', lengthen the 'lead', or free the machine."
            )
        return self._observation(readings), 0.0, False, False, {}

    def stop(self) -> None:
        """Send the stop command at once, and nothing more until the next `reset`."""
        if self._remote:
            self._ask("stop")

    def close(self) -> None:
        remote, self._remote = self._remote, None
        if remote:
            remote.close()

    def _connect(self) -> None:
        with needing_extras():
            import_module("cyclonedds")
        self._remote = Remote(self._ros, self._leave == "move")
        try:
            self.notices = self._ask("connect")
        except BaseException:
            self.close()
            raise
        for notice in self.notices * (self._leave == "move"):
            log.warning("%s", notice)

    def _ask(self, request: str, *arguments: Any) -> Any:
        assert self._remote
        try:
            return self._remote.ask(request, *arguments)
        except (EOFError, ConnectionError):
            self.close()
        # A driver that was killed had no time to stop the robot.
        news = "The process that speaks to the robot has ended."
        if self._leave == "move" and request != "connect":
            is_stopped = False
            with closing(Remote(self._ros, True)) as rescuer, suppress(EOFError, ConnectionError, HormeError):
                is_stopped = rescuer.ask("rescue")
            news += " Another sent the stop command." if is_stopped else " Stop the robot by hand, now."
        raise HormeError(f"{news} Find what ended it, and run again.")

    def _observation(self, readings: list[Array]) -> dict[str, Any]:
        named = self._wiring.observation(readings)
        return {name: reading.astype(self._spaces[name].dtype) for name, reading in named.items()}


def _space(sensor: Sensor) -> spaces.Space[Any]:
    """Integers may be an encoder's counts, so only truths and texts are discrete."""
    if sensor.spec.values:
        return spaces.Discrete(len(sensor.spec.values))
    if (sensor.bases == "bool").all():
        return spaces.Box(0, 1, sensor.shape, np.int8)
    return spaces.Box(-np.inf, np.inf, sensor.shape, np.float64)
