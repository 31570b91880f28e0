"""How long one action takes, and how soon the command line answers. It needs a quiet machine."""

import subprocess
import sys
import time
from functools import partial
from statistics import mean, median

import numpy as np
from running import arguments, print_measures, run_all
from scoring import begin
from worlds import read_example

import horme


def action(example, steps, seed, *, avoiding=True):
    """Timed between the world's steps, which leave the processor's caches cold."""
    purpose = {key: part for key, part in read_example(example).items() if avoiding or key != "avoid"}
    robot, seconds = horme.Robot(purpose, seed=seed).learn(steps), []
    env, (mission,) = robot.world.env, purpose["missions"]
    while len(seconds) < 1000:
        observation, ends = begin(env, len(seconds)), ()
        policy = robot.pursue(mission)
        while not any(ends):
            began = time.perf_counter()
            chosen = policy(observation)
            seconds.append(time.perf_counter() - began)
            observation, _, *ends, _ = env.step(chosen)
    return {
        "microseconds, median": 1e6 * median(seconds),
        "mean": 1e6 * mean(seconds),
        "99th percentile": 1e6 * np.quantile(seconds, 0.99),
    }


def help_page(seed):
    began = time.perf_counter()
    subprocess.run([sys.executable, "-m", "horme", "--help"], capture_output=True, check=True)
    return {"microseconds": 1e6 * (time.perf_counter() - began)}


CASES = {
    "network": partial(action, "pendulum", 2000),
    "grasp": partial(action, "pick_and_place", 2000),
    "push": partial(action, "push", 2000, avoiding=False),
    "push-avoiding": partial(action, "push", 2000),
    "chain": partial(action, "stack", 2000),
    "operators": partial(action, "taxi", 6000),
    "help": help_page,
}


def run(case, seed):
    return CASES[case](seed)


if __name__ == "__main__":
    print_measures(run_all(run, arguments(__doc__, CASES, seeds=3)), median, lambda _, value: f"{value:,.0f}")
