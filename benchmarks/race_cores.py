"""`horme learn` on one core against the same on two, by the wall clock. It needs a quiet Linux machine."""

import os
import subprocess
import sys
import tempfile
import time
from statistics import median

from race import FINAL_STEPS
from running import arguments, print_measures, run_all
from worlds import EXAMPLES, TASKS

import horme

CORES = sorted(os.sched_getaffinity(0))


def learn(name, seed, cores, *options):
    """The whole command's seconds, and the success of the memory that it leaves."""
    task = TASKS[name]
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "horme", "learn", EXAMPLES / f"{task.example}.yaml", "--out", out]
        command += ["--steps", str(FINAL_STEPS[name]), "--seed", str(seed), "--no-clips", *options]
        os.sched_setaffinity(0, CORES[:cores])
        began = time.perf_counter()
        subprocess.run(command, capture_output=True, check=True)
        seconds = time.perf_counter() - began
        robot = horme.load(out)
    return seconds, task.success(robot, task.make())


def run(name, seed):
    one, two = learn(name, seed, 1), learn(name, seed, 2, "--workers", "2")
    return {
        "seconds on one core": one[0],
        "seconds on two": two[0],
        "times faster": one[0] / two[0],
        "success on two": two[1],
    }


if __name__ == "__main__":
    results = run_all(run, arguments(__doc__, ["push", "pick"], seeds=5))
    print_measures(results, median, lambda _, value: f"{value:.3g}")
