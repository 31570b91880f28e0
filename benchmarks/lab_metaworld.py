"""Meta-World from purpose files alone, scored by its own test on goals that practice never met."""

import time
from functools import partial

import gymnasium as gym
from worlds import read_example

import horme

TASKS = "reach", "push", "pick_place", "drawer_open", "button_press"
MOST_STEPS = 50_000
EPISODES, EPISODE_STEPS = 50, 200  # TD-MPC2's length, with success read at the last step


def success(robot, env):
    (mission,) = robot.standing()
    wins = 0
    for _ in range(EPISODES):
        observation, _ = env.reset()
        policy = robot.pursue(mission)
        for _ in range(EPISODE_STEPS):
            observation, *_, info = env.step(policy(observation))
        wins += info["success"]
    return wins / EPISODES


def learn(task, seed):
    """Practise until the robot calls itself competent, or the steps are spent."""
    purpose = read_example(f"metaworld/{task}")
    robot = horme.Robot(purpose, seed=seed)
    while robot.steps < MOST_STEPS and any(s["verdict"] != "competent" for s in robot.standing().values()):
        robot.learn(steps=2_500)
    seconds = time.process_time()
    # Meta-World draws its 50 goals from the seed that it is made with.
    env = gym.make(purpose["env"], disable_env_checker=True, **purpose["args"] | {"seed": seed + 1})
    return {"success": success(robot, env), "steps": robot.steps, "CPU seconds": seconds}


CASES = {f"metaworld-{task.replace('_', '-')}": partial(learn, task) for task in TASKS}
