"""Fleets: two workers against one, what the learner spends on each step, and what copies cost in steps."""

import pickle
import tempfile
import time
from functools import partial
from pathlib import Path
from unittest import mock

import gymnasium as gym
from worlds import TASKS

import horme
from horme.fleets import dispatch
from horme.memory import folder

WARM_UP = 0.2  # the share of the steps that the rates leave out: the workers start, and import


def _learn(task, seed, steps, workers):
    """The steady rate, the learner's CPU seconds a step, and checksums of the memory."""
    marks = []

    def mark(robot):
        if robot.steps >= WARM_UP * steps:
            marks.append((robot.steps, time.monotonic(), time.process_time()))

    began = time.monotonic()
    robot = horme.Robot(task.purpose, seed=seed)
    robot.learn(steps, fleet=horme.Fleet(workers=workers), progress=mark)
    taken, wall, cpu = (last - first for first, last in zip(marks[0], marks[-1], strict=True))
    with tempfile.TemporaryDirectory() as place:
        robot.save(place)
        memory = [Path(place, name).read_bytes() for name in (folder.INDEX, folder.ARRAYS)]
    return taken / wall, cpu / taken, time.monotonic() - began, memory


def workers(seed):
    one, two = (_learn(TASKS["pick"], seed, 60_000, count) for count in (1, 2))
    return {
        "steps a second, one worker": one[0],
        "two workers' rate, in times that": two[0] / one[0],
        "the same, with start and end": one[2] / two[2],
        "identical memories": float(one[3] == two[3]),
    }


def costs(name, steps, seed):
    sizes = []

    def debrief(mind, scope, briefing, findings, take_in=dispatch.debrief):
        sizes.append((len(pickle.dumps(briefing)), len(pickle.dumps(findings)), findings.steps))
        take_in(mind, scope, briefing, findings)

    with mock.patch.object(dispatch, "debrief", debrief):
        _, cpu, *_ = _learn(TASKS[name], seed, steps, 2)
    out, back, taken = map(sum, zip(*sizes[len(sizes) // 2 :], strict=True))
    errands = len(sizes) - len(sizes) // 2
    return {
        "learner's CPU microseconds a step": 1e6 * cpu,
        "steps an errand": taken / errands,
        "bytes of a briefing": out / errands,
        "bytes back, a step": back / taken,
    }


def vector(name, steps, seed):
    task = TASKS[name]
    env = gym.make_vec(task.purpose["env"], 8, vectorization_mode="sync")
    robot = horme.Robot(task.purpose, env=env, seed=seed).learn(steps)
    return {"success": task.success(robot, task.make()), "steps": steps}


CASES = {
    "fleet-workers": workers,
    "fleet-costs-pick": partial(costs, "pick", 15_000),
    "fleet-costs-pendulum": partial(costs, "pendulum", 15_000),
    "fleet-vector-push": partial(vector, "push", 4_000),
    "fleet-vector-pendulum": partial(vector, "pendulum", 15_000),
}
