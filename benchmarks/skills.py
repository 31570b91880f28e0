"""Success, CPU time and memory after a fixed number of steps, on public worlds and by their own tests."""

import resource
import sys
import time
from statistics import median

from running import arguments, print_header, print_row, run_all
from scoring import success
from worlds import TASKS

import horme


def simulator_seconds(env, steps):
    """CPU time for that many random actions, with the resets that they need."""
    env.action_space.seed(0)
    actions = [env.action_space.sample() for _ in range(steps)]
    start = time.process_time()
    env.reset(seed=0)
    for action in actions:
        if any(env.step(action)[2:4]):
            env.reset()
    return time.process_time() - start


def run(name, seed):
    task = TASKS[name]
    robot = horme.Robot(task.purpose, env=task.make, seed=seed).learn(steps=task.steps)
    seconds = time.process_time()  # since the process began, so imports and compilation count
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2 ** (20 if sys.platform == "darwin" else 10)
    env = task.make()
    return {
        "success": task.success(robot, env),
        "also": {
            goal: success(env, lambda _, goal=goal: robot.pursue(goal), test)
            for goal, test in task.also.items()
        },
        "resets": robot.resets,
        "seconds": seconds,
        "ratio": seconds / simulator_seconds(env, task.steps),
        "memory": peak,
    }


def spread(shares):
    return f"{median(shares):.0%} ({min(shares):.0%} to {max(shares):.0%})"


def main():
    options = arguments(__doc__, TASKS, seeds=5)
    print_header("Task", "Steps", "Resets", "Target", "Success", "CPU s", "Times the simulator", "Peak MiB")
    for name, runs in run_all(run, options):
        task = TASKS[name]
        resets, seconds, ratio = (median(r[key] for r in runs) for key in ("resets", "seconds", "ratio"))
        print_row(
            name,
            f"{task.steps:,}",
            f"{resets:.0f}",
            f"{task.target:.0%}",
            spread([r["success"] for r in runs]),
            f"{seconds:.0f}",
            f"{ratio:.1f}",
            f"{max(r['memory'] for r in runs):.0f}",
        )
        for goal in task.also:
            print_row(f"then `{goal}`", 0, 0, "85%", spread([r["also"][goal] for r in runs]), "", "", "")


if __name__ == "__main__":
    main()
