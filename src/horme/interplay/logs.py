"""A run's progress as TensorBoard scalars, under Stable-Baselines3's tags where there is one."""

import time
from pathlib import Path
from statistics import mean
from typing import Self

from horme.account import violations
from horme.errors import HormeError
from horme.memory.folder import PathLike
from horme.motivation.state.aims import wanted
from horme.robot import Robot
from horme.world.extras import needing_extras

EVERY = 100  # steps, at the least
FLUSH = 10  # seconds


class TensorBoard:
    """Pass it as `progress` to `learn` or `live`, inside a `with` block.

    Points lie at the memory's own step, so a resumed run continues its curves. Those that an earlier run
    logged after its last save are hidden.
    """

    def __init__(self, robot: Robot, folder: PathLike) -> None:
        with needing_extras():
            from tensorboardX import SummaryWriter
        self._robot, self._step, self._time = robot, robot.steps, time.perf_counter()
        try:
            # Files are read in the order of their names, which have the time to the second only.
            suffix = f".{time.time_ns()}"
            self._writer = SummaryWriter(
                str(Path(folder)), purge_step=robot.steps + 1, flush_secs=FLUSH, filename_suffix=suffix
            )
        except OSError as error:
            raise HormeError(
                f"Cannot write logs to {folder}: {error.strerror}. Choose another folder."
            ) from error

    def __call__(self, _: object = None) -> None:
        if self._robot.steps >= self._step + EVERY:
            self._log()

    def close(self) -> None:
        if self._robot.steps > self._step:
            self._log()
        self._writer.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _log(self) -> None:
        mind, scope, now = self._robot.mind, self._robot.scope, time.perf_counter()
        records = {desire.name: mind.records.get(desire.key) for desire in wanted(scope)}
        shares = {f"competence/{name}": r.competence for name, r in records.items() if r and r.count}
        scalars = {
            **shares,
            **({"rollout/success_rate": mean(shares.values())} if shares else {}),
            **{f"violations/{name}": own["times"] for name, own in violations(mind, scope).items()},
            "time/episodes": mind.resets,
            "time/fps": (mind.steps - self._step) / (now - self._time),
            "train/lessons": sum(skill.lessons for skill in mind.skills),
        }
        for tag, value in scalars.items():
            self._writer.add_scalar(tag, value, mind.steps)
        self._step, self._time = mind.steps, now
