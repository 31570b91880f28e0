"""One run, as a worker makes it. It needs nothing from the caller's disk, and leaves nothing on its own."""

import random
import tempfile
import threading
import traceback
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from horme.errors import HormeError
from horme.memory import folder
from horme.motivation.state.aims import wanted
from horme.robot import Robot
from horme.sweeps.grid import Protocol, Run

Outcome = tuple[dict[str, Any], folder.Saved | None]  # the result or the error, and the memory

# Runs in one process would share modules and global generators, so a worker's threads take turns.
_turn = threading.Lock()


def perform(run: Run, protocol: Protocol, keeps_memory: bool) -> Outcome:
    """An error comes back as text, since its class may exist on this worker alone."""
    from distributed import Reschedule

    try:
        with _turn, threadpool_limits(1):
            return _perform(run, protocol, keeps_memory)
    except Reschedule:
        raise
    except HormeError as error:
        return {"error": str(error)}, None
    except (Exception, SystemExit) as error:
        return {"error": f"{type(error).__name__}: {error}", "traceback": traceback.format_exc()}, None


def _perform(run: Run, protocol: Protocol, keeps_memory: bool) -> Outcome:
    # For a world that draws from these, what the worker ran before must make no difference.
    random.seed(run.seed)
    np.random.seed(run.seed % 2**32)  # noqa: NPY002
    with run.parcel.opened() as purpose, Robot(purpose, seed=run.seed, domain=protocol.domain) as robot:
        if not wanted(robot.scope):
            raise HormeError(f"{run.purpose} has no mission or need to score. Add one.")
        curve = []
        for point in range(1, protocol.points + 1):
            steps = (
                None if protocol.steps is None else protocol.steps * point // protocol.points - robot.steps
            )
            scores = robot.learn(steps, progress=_stop_if_unwanted).evaluate(
                protocol.episodes, progress=_stop_if_unwanted
            )
            desires = {name: score["competence"] for name, score in scores.items()}
            curve.append([robot.steps, float(np.mean([*desires.values()]))])
        result = {
            "score": curve[-1][1],
            "desires": desires,
            "steps": robot.steps,
            "resets": robot.resets,
            "curve": curve,
        }
        if not keeps_memory:
            return result, None
        with tempfile.TemporaryDirectory(prefix="horme-") as place:
            robot.save(place)
            return result, folder.read(place)


def _stop_if_unwanted(*_: object) -> None:
    """Dask cannot stop a thread, so the run of an interrupted sweep would keep a cluster busy."""
    from distributed import Reschedule, get_worker

    worker = get_worker()
    if worker.state.tasks[worker.get_current_task()].state == "cancelled" or worker.status.name == "closing":
        raise Reschedule
