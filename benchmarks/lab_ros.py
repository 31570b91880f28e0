"""A simulated arm over ROS 2, in real time and on loopback: what the link costs, and how it keeps time."""

import json
import secrets
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from worlds import read_example

import horme
from horme.envs.arm import JOINTS, Arm

FASTEST = 2  # radians a second
CHECK_EVERY, MOST_STEPS = 100, 10_000
TRIALS, MOST_FAILURES = 40, 2  # 95%
ON_TIME = 0.005  # seconds


def place():
    """Keys of a `ros` section that keep this robot apart from any other on the machine."""
    return {
        "network": "loopback",
        "domain_id": 1 + secrets.randbelow(100),
        "namespace": f"/n{secrets.token_hex(4)}",
    }


@contextmanager
def started(*command):
    """A robot's process, once it has said that it is ready."""
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        try:
            if not process.stdout.readline():
                raise RuntimeError(f"{command[0]} ended at once.")
            yield process
        finally:
            process.kill()


@contextmanager
def simulated_arm(seed=0):
    """The example's purpose for an arm of its own, and a function that gives all that it has received."""
    purpose = read_example("ros_arm")
    purpose["ros"] |= place()
    with TemporaryDirectory() as folder:
        log, ros = Path(folder, "log"), purpose["ros"]
        options = (
            "--domain-id",
            ros["domain_id"],
            "--namespace",
            ros["namespace"],
            "--seed",
            seed,
            "--log",
            log,
        )
        with started(sys.executable, "-m", "horme.world.ros.simulator", *options):
            yield purpose, lambda: list(map(json.loads, log.read_text().split("\n")[:-1]))


def is_skilled(robot, env):
    """Whether it reaches 95% of spots that the benchmark draws, judged by the arm's own report."""
    rng, failures = np.random.default_rng(robot.steps), 0
    for trial in range(TRIALS):
        spot = rng.uniform([0.28, -0.15], [0.5, 0.15])
        policy, (observation, _) = robot.pursue("reach", spot=spot), env.reset(seed=trial)
        for _ in range(50):
            observation = env.step(policy(observation))[0]
            if np.linalg.norm(observation["hand"] - spot) < 0.02:
                break
        else:
            if (failures := failures + 1) > MOST_FAILURES:
                return False
    return True


def steps_to_skill(robot, *envs):
    """The steps of practice after which it first passes in each of the worlds."""
    while robot.learn(CHECK_EVERY).steps < MOST_STEPS:
        if all(is_skilled(robot, env) for env in envs):
            return robot.steps
    return float("inf")


def lessons(robot):
    return sum(skill.lessons for skill in robot.mind.skills)


def needing_networks(purpose):
    """Command the joints, and ask for the spot to be held: for that the robot always trains networks."""
    speeds = {"topic": "joint_speeds", "type": "JointState", "joints": list(JOINTS), "fields": "velocity"}
    purpose["ros"]["actions"] = {"speeds": speeds | {"low": -FASTEST, "high": FASTEST, "stop": 0}}
    purpose["missions"]["reach"]["hold"] = "forever"


def reach(seed, *, networks=False):
    arm = partial(Arm, cartesian=False, limit=FASTEST) if networks else Arm
    with simulated_arm(seed) as (purpose, _):
        if networks:
            needing_networks(purpose)
        with horme.Robot(purpose, seed=seed, move=True) as robot:
            # Trials over ROS 2 take real time, so they wait until the skill passes on the direct connection.
            over_ros = steps_to_skill(robot, arm(), robot.world.env)
    direct = steps_to_skill(horme.Robot(purpose, env=arm, seed=seed), arm())
    return {"steps over ROS 2": over_ros, "steps direct": direct, "lessons over ROS 2": lessons(robot)}


def ticks(seed, steps=2500):
    """As the arm sees them. With no reset there is no gap in the ticks, so every one counts."""
    with simulated_arm(seed) as (purpose, received):
        del purpose["ros"]["reset"]
        needing_networks(purpose)
        with TemporaryDirectory() as folder, horme.Robot(purpose, seed=seed, move=True) as robot:
            misses = robot.learn(steps, out=Path(folder, "memory")).world.env.misses
        commands = received()[:-3]  # the last stop is sent at once, and three times
    errors = tick_errors(np.array([entry["time"] for entry in commands]), 1 / purpose["ros"]["rate"])
    return {
        "ticks": len(errors),
        "% of ticks on time": 100 * np.mean(errors <= ON_TIME),
        "ms off, 99th percentile": 1000 * np.quantile(errors, 0.99),
        "% of ticks with an action": 100 * sum(any(entry["command"]) for entry in commands) / len(errors),
        "% of steps missed": 100 * misses / steps,
        "lessons": lessons(robot),
    }


def tick_errors(arrivals, period):
    """For each beat of a steady clock, how far off the nearest command was, or a period if none came."""
    phases = (arrivals - arrivals[0]) / period
    phases -= np.angle(np.exp(2j * np.pi * phases).mean()) / (2 * np.pi)
    beats = np.round(phases - round(phases[0])).astype(int)
    errors = np.full(beats[-1] + 1, period)
    np.minimum.at(errors, beats, period * np.abs(phases - np.round(phases)))
    return errors


CASES = {"ros-reach": reach, "ros-reach-networks": partial(reach, networks=True), "ros-ticks": ticks}
