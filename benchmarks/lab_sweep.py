"""Sweeps on two workers against one, and what recorded data adds. Run the first on a quiet machine."""

import os
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path
from unittest import mock

import minari
import numpy as np
from imitation import demonstration
from worlds import EXAMPLES, TASKS

import horme

RUNS, STEPS = 12, 15_000
PRACTICE = 500
EPISODES = 30


def workers(seed):
    """By the clock, from the call to the report, so starting the workers counts."""
    seconds, results = {}, {}
    for count in (1, 2):
        with tempfile.TemporaryDirectory() as out:
            began, seeds = time.perf_counter(), range(RUNS * seed, RUNS * (seed + 1))
            summary = horme.sweep(
                EXAMPLES / "pendulum.yaml", out, seeds=seeds, steps=STEPS, episodes=10, workers=count
            )
            seconds[count] = time.perf_counter() - began
            memories = [Path(run.pop("memory"), "arrays.safetensors").read_bytes() for run in summary["runs"]]
            results[count] = summary, memories
    return {
        "steps a second, one worker": RUNS * STEPS / seconds[1],
        "steps a second, two workers": RUNS * STEPS / seconds[2],
        "times one worker's rate": seconds[1] / seconds[2],
        "identical results": float(results[1] == results[2]),
    }


def swing(observation, rng):
    """Pump energy in, and balance near the top."""
    height, side, speed = observation
    if height > 0.85:
        torque = -10 * np.arctan2(side, height) - 2 * speed
    else:
        torque = np.copysign(2, speed * (15 * (1 - height) - speed**2 / 2))
    return np.float32([torque + rng.normal(0, 0.3)]).clip(-2, 2)


def balance(observation, rng):
    return int(observation @ [0.1, 0.5, 10, 2] > 0 if rng.random() > 0.1 else rng.integers(2))


def rock(observation, rng):
    return int(2 * (observation[1] > 0) if rng.random() > 0.1 else rng.integers(3))


def driven(steps, policy, task, seed):
    """Whole episodes, recorded by Minari. With no policy, the actions are random."""
    env, rng = minari.DataCollector(task.make()), np.random.default_rng(seed)
    env.action_space.seed(seed)
    while steps > 0:
        observation, ends = env.reset(seed=int(rng.integers(2**31)))[0], ()
        while not any(ends):
            observation, _, *ends, _ = env.step(
                policy(observation, rng) if policy else env.action_space.sample()
            )
            steps -= 1
    return env.create_dataset("recorded-v0")


def picked(task, seed):
    env = task.make()
    return [demonstration(env, 1000 * seed + number) for number in range(20)]


def exported(task, seed):
    """Another robot's whole practice."""
    return horme.Robot(task.purpose, seed=seed + 1000).learn(task.steps).export("practice-v0")


def gain(name, record, seed):
    task = TASKS[name]
    score = partial(task.success, env=task.make(), episodes=EPISODES)
    plain, studied = (horme.Robot(task.purpose, seed=seed) for _ in range(2))
    with (
        tempfile.TemporaryDirectory() as store,
        mock.patch.dict(os.environ, MINARI_DATASETS_PATH=store),
        warnings.catch_warnings(action="ignore"),
    ):
        data, began = record(task, seed), time.process_time()
        studied.study(data)
    return {
        "CPU seconds of study": time.process_time() - began,
        "success with data, no practice": score(studied),
        "success without, no practice": score(plain),
        f"success with data, {PRACTICE:,} steps": score(studied.learn(PRACTICE)),
        f"success without, {PRACTICE:,} steps": score(plain.learn(PRACTICE)),
    }


CASES = {
    "sweep-workers": workers,
    "data-pendulum-random": partial(gain, "pendulum", partial(driven, 10_000, None)),
    "data-pendulum-skilled": partial(gain, "pendulum", partial(driven, 6_000, swing)),
    "data-cartpole-random": partial(gain, "cartpole", partial(driven, 10_000, None)),
    "data-cartpole-skilled": partial(gain, "cartpole", partial(driven, 6_000, balance)),
    "data-car-skilled": partial(gain, "car", partial(driven, 6_000, rock)),
    "data-maze-random": partial(gain, "maze", partial(driven, 10_000, None)),
    "data-pick-skilled": partial(gain, "pick", picked),
    "data-push-exported": partial(gain, "push", exported),
}
