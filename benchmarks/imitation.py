"""What demonstrations and imagination add: each case runs with and without."""

from statistics import median

import gymnasium as gym
import numpy as np
from open_ended import TABLETOP, apart, make, steps_to, success
from running import arguments, print_measures, run_all
from worlds import read_example

import horme


def demonstration(env, seed):
    """One episode of a scripted picker with an unsteady hand."""
    rng, observations, actions = np.random.default_rng(seed), [env.reset(seed=seed)[0]], []
    for step in range(50):
        hand, block = observations[-1]["observation"][:3], observations[-1]["achieved_goal"]
        target = (
            block + np.array([0, 0, 0.08 * (step < 12)]) if step < 22 else observations[-1]["desired_goal"]
        )
        move = 12 * (target - hand) + rng.normal(0, 0.05, 3)
        actions.append(np.r_[move.clip(-1, 1), 1 if step < 18 else -1])
        observations.append(env.step(actions[-1])[0])
    return {"observations": observations, "actions": actions}


def demonstrations(seed):
    purpose = read_example("pick_and_place")
    env = gym.make(purpose["env"])
    shown = [demonstration(env, 1000 * seed + number) for number in range(5)]
    test = lambda first, _: ("place", {"spot": first["desired_goal"]}), lambda _, info, __: info["is_success"]
    results = {}
    for name, episodes in {
        "alone": [],
        "5 demonstrations": shown,
        "the same without actions": [{"observations": each["observations"]} for each in shown],
    }.items():
        robot = horme.Robot(purpose, seed=seed)
        if episodes:
            robot.imitate(episodes)
        results[f"steps to 90%, {name}"] = steps_to(robot, 0.9, 15_000, env, *test)
    return results


def imagination(seed):
    """Three missions are described. The test is of the other objects in their relations."""
    missions = {
        "lift": "block[2] > 0.15",
        "visit": "distance(hand, jar) < 0.06",
        "bring": "distance(apple, bowl) < 0.06",
    }
    tests = {
        "jar[2] > 0.15": lambda last, *_: last["jar"][2] > 0.15,
        "apple[2] > 0.15": lambda last, *_: last["apple"][2] > 0.15,
        "distance(hand, block) < 0.06": lambda last, *_: apart(last["hand"], last["block"]) < 0.06,
        "distance(jar, bowl) < 0.06": lambda last, *_: apart(last["jar"], last["bowl"]) < 0.06,
        "distance(block, bowl) < 0.06": lambda last, *_: apart(last["block"], last["bowl"]) < 0.06,
    }
    purpose, results = {"env": TABLETOP, "args": {"objects": ["block", "jar", "apple", "bowl"]}}, {}
    for weight in ("on", "off"):
        robot = horme.Robot(purpose | {"missions": missions, "drives": {"imagination": weight}}, seed=seed)
        robot.learn(6000)
        shares = [
            success(robot, make(purpose), lambda *_, goal=goal: (goal, {}), test, 10)
            for goal, test in tests.items()
        ]
        results[f"never-described goals, imagination {weight}"] = np.mean(shares)
    return results


CASES = {"demonstrations": demonstrations, "imagination": imagination}


def run(case, seed):
    return CASES[case](seed)


def main():
    results = run_all(run, arguments(__doc__, CASES, seeds=3))
    print_measures(
        results, median, lambda name, value: f"{value:,.0f}" if "steps" in name else f"{value:.0%}"
    )


if __name__ == "__main__":
    main()
