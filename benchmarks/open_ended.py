"""Open-ended learning: free play, focus by a purpose, chains, several objects and several domains.

Each result is scored on fresh episodes by the world's own state, not by the robot's verdict.
"""

import resource
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path
from statistics import median

import gymnasium as gym
import numpy as np
import scoring
from running import arguments, print_measures, run_all
from worlds import read_example

import horme
from horme.report import write_report

TABLETOP = "horme.envs:horme/Tabletop-v0"
EPISODES = 50
NEAR = 0.04
ABOVE_THE_TABLE = {"low": [-0.2, -0.2, 0.1], "high": [0.2, 0.2, 0.2]}


def make(purpose, domain=None):
    world = purpose["domains"][domain or next(iter(purpose["domains"]))] if "domains" in purpose else purpose
    return gym.make(world["env"], max_episode_steps=world.get("episode_steps"), **world.get("args", {}))


def success(robot, env, ask, succeeded, episodes=EPISODES, at_least=0):
    """As `scoring.success`, where `ask` draws each episode's request and `succeeded` is told of it."""

    def passes(episode):
        first = scoring.begin(env, episode)
        goal, variables = ask(first, np.random.default_rng(episode))
        last, _, info = scoring.finish(env, robot.pursue(goal, **variables), first)
        return succeeded(last, info, variables)

    return scoring.share(passes, episodes, at_least)


def steps_to(robot, share, budget, *test):
    """The steps after which the robot first scores `share`, looking a tenth further each time."""
    began = robot.steps
    while success(robot, *test, at_least=share) < share:
        if (spent := robot.steps - began) >= budget:
            return np.inf
        robot.learn(max(50, spent // 500 * 50))
    return robot.steps - began


def apart(a, b):
    return np.linalg.norm(a - b)


def placing(name):
    """How to ask for an object at a spot above the table, and how to score that."""
    return (
        lambda _, rng: (f"distance({name}, spot) < {NEAR}", {"spot": rng.uniform(**ABOVE_THE_TABLE)}),
        lambda last, _, given: apart(last[name], given["spot"]) < NEAR,
    )


def place(name):
    return {"goal": f"distance({name}, spot) < {NEAR}", "for_any": {"spot": ABOVE_THE_TABLE}}


PUSH_BALL = (
    lambda first, _: ("distance(ball, start) > 0.1", {"start": first["ball"]}),
    lambda last, _, given: apart(last["ball"], given["start"]) > 0.1,
)
GRASP_JAR = lambda *_: ("lit == 1", {}), lambda _, info, __: "jar" in info["grasped"]


def play(seed, off=None):
    """With a drive off, it stops once both skills are there."""
    purpose = read_example("play") | {"drives": {off: "off"} if off else {}}
    robot, env = horme.Robot(purpose, seed=seed), make(purpose)
    found = all(
        steps_to(robot, 0.9, 40_000 - robot.steps, env, *test) < np.inf for test in (GRASP_JAR, PUSH_BALL)
    )
    results = {"steps to 90% at both": robot.steps if found else np.inf}
    if off:
        return results
    robot.learn(max(40_000 - robot.steps, 0), out=(folder := Path(tempfile.mkdtemp(prefix="horme-play-"))))
    print(f"Interest and the value functions are drawn in {write_report(folder)}", file=sys.stderr)
    return results | {
        "push the ball": success(robot, env, *PUSH_BALL),
        "grasp the jar": success(robot, env, *GRASP_JAR),
    }


def focus(seed):
    alone = {"env": TABLETOP, "args": {"objects": ["block"]}, "missions": {"place": place("block")}}
    crowded = alone | {"args": {"objects": ["block"], "clutter": 9, "noise": True}}
    free = crowded | {"missions": {}}
    return {
        f"steps to 90%, {name}": steps_to(
            horme.Robot(purpose, seed=seed), 0.9, 60_000, make(purpose), *placing("block")
        )
        for name, purpose in (("with a purpose", crowded), ("in free play", free), ("alone", alone))
    }


def fetch(seed):
    purpose = {"env": "gymnasium_robotics:FetchPickAndPlace-v4"}
    robot = horme.Robot(purpose, seed=seed).learn(60_000)
    ask = "distance(achieved_goal, desired_goal) < 0.05", {}
    return {
        "success": success(robot, make(purpose), lambda *_: ask, lambda _, info, __: info["is_success"], 100)
    }


class FixedStart(gym.Wrapper):
    def reset(self, *, seed=None, options=None):
        return self.env.reset(seed=seed, options={"reset_cell": np.array([7, 1])})


def maze(seed):
    def large():
        return FixedStart(gym.make("gymnasium_robotics:PointMaze_Large-v3"))

    robot, env = horme.Robot({}, env=large, seed=seed).learn(150_000), large()
    grid = env.unwrapped.maze
    spots = [grid.cell_rowcol_to_xy(cell) for cell in np.argwhere(np.array(grid.maze_map) != 1)]
    requests = iter(spots)
    share = success(
        robot,
        env,
        lambda *_: ("distance(achieved_goal, spot) < 0.45", {"spot": next(requests)}),
        lambda last, _, given: apart(last["achieved_goal"], given["spot"]) < 0.45,
        len(spots),
    )
    return {"free cells reached": share}


def trained(purpose, seed, test, budget=100_000):
    """The steps to 80%, and success once the robot has stopped practising of its own accord."""
    robot, env = horme.Robot(purpose, seed=seed), make(purpose)
    steps = steps_to(robot, 0.8, budget, env, *test)
    while robot.steps < budget and any(each["verdict"] != "competent" for each in robot.standing().values()):
        robot.learn(1000)
    return robot, {
        "success": success(robot, env, *test),
        "steps practised": robot.steps,
        "steps to 80%": steps,
    }


def locked(seed):
    return trained(read_example("locked_box"), seed, placing("block"))[1]


def stack(seed):
    def is_stacked(last, info, _):
        gap = last["block1"] - last["block2"]
        return not info["grasped"] and np.linalg.norm(gap[:2]) < 0.02 and abs(gap[2] - 0.04) < 0.005

    return trained(read_example("stack"), seed, (lambda *_: ("stack", {}), is_stacked))[1]


def is_sorted(last, info, _):
    names = sorted(last)
    containers = [last[name] for name in names if name.startswith(("bowl", "tray"))]
    homes = {}
    for name in (name for name in names if name.startswith(("apple", "pear", "banana", "orange"))):
        inside = [i for i, container in enumerate(containers) if apart(last[name], container) < 0.07]
        homes.setdefault(name[:-1], set()).update(inside or [None])
    return not info["grasped"] and sorted(map(str, homes.values())) == ["{0}", "{1}"]


def fruit(seed):
    purpose, test = read_example("fruit"), (lambda *_: ("sort", {}), is_sorted)
    robot, first = trained(purpose, seed, test, 20_000)
    with tempfile.TemporaryDirectory() as folder:
        robot.save(Path(folder, "memory"))
        robot = horme.load(Path(folder, "memory"), domain="tropical")
    env = make(purpose, "tropical")
    steps = steps_to(robot, 0.8, 20_000, env, *test)
    return first | {
        "second domain: steps to 80%": steps,
        "second domain: success": success(robot, env, *test),
    }


def sequence(seed):
    """Each purpose replaces the one before, in one memory."""
    world = {"env": TABLETOP, "args": {"objects": ["puck", "block", "jar", "ball"]}}
    flat = {"low": [-0.15, -0.15, 0.012], "high": [0.15, 0.15, 0.012]}
    goals = [
        {"goal": "distance(puck, spot) < 0.05", "for_any": {"spot": flat}},
        place("block"),
        "lit == 1",
        {
            "goal": "distance(ball[:2], spot) < 0.1",
            "for_any": {"spot": {"low": [-0.15] * 2, "high": [0.15] * 2}},
        },
        place("hand"),
    ]
    test = (
        lambda _, rng: (goals[0]["goal"], {"spot": rng.uniform(**flat)}),
        lambda last, _, given: apart(last["puck"], given["spot"]) < 0.05,
    )
    robot, env = horme.Robot(world | {"missions": {"skill": goals[0]}}, seed=seed).learn(6000), make(world)
    before = success(robot, env, *test, 100)
    with tempfile.TemporaryDirectory() as folder:
        for goal in goals[1:]:
            robot.save(Path(folder, "memory"))
            robot = horme.load(Path(folder, "memory"), purpose=world | {"missions": {"skill": goal}}).learn(
                6000
            )
    return {"the first skill, at first": before, "and after four more": success(robot, env, *test, 100)}


def long_run(seed):
    """Free play at the usual length and at ten times that, timed turn about."""
    robots = {steps: horme.Robot(read_example("play"), seed=seed).learn(steps) for steps in (40_000, 400_000)}
    seconds = dict.fromkeys(robots, 0)
    for steps, robot in [*robots.items()] * 4:
        began = time.process_time()
        robot.learn(2500)
        seconds[steps] += time.process_time() - began
    return {f"ms a step, after {steps:,}": spent / 10 for steps, spent in seconds.items()} | {
        "MiB at the peak": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10
    }


def objects(seed):
    """The cost of free play with 3 objects and with 12."""
    results = {}
    for clutter in (2, 11):
        purpose = {"env": TABLETOP, "args": {"objects": ["block"], "clutter": clutter}}
        robot = horme.Robot(purpose, seed=seed).learn(10_000)
        began = time.process_time()
        robot.learn(15_000)
        results[f"ms a step, {clutter + 1} objects"] = (time.process_time() - began) / 15
        tracemalloc.start()
        robot.learn(2000)
        results[f"MiB at work, {clutter + 1} objects"] = tracemalloc.get_traced_memory()[1] / 2**20
        tracemalloc.stop()
    return results


CASES = {
    each.__name__: each
    for each in (play, focus, fetch, maze, locked, stack, fruit, sequence, long_run, objects)
}
CASES |= {
    f"play-without-{drive}": lambda seed, drive=drive: play(seed, drive)
    for drive in ("novelty", "surprise", "effectance", "progress")
}


def run(case, seed):
    return CASES[case](seed) | {"CPU s, scoring included": time.process_time()}


def shown(name, value):
    if name.startswith(("ms", "MiB")):
        return f"{value:.2f}"
    return (
        f"{value:,.0f}" if name.startswith("steps") or "steps to" in name or "CPU" in name else f"{value:.0%}"
    )


def main():
    options = arguments(__doc__, CASES, seeds=3)
    print_measures(
        run_all(run, options, lambda case, usual: 1 if case in ("long_run", "objects") else usual),
        median,
        shown,
    )


if __name__ == "__main__":
    main()
