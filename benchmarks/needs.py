"""Finding outcomes, settling on the best payoff, meeting needs in time and keeping to avoidances."""

import itertools
import tempfile
import time
from contextlib import suppress
from statistics import median

import gymnasium as gym
import numpy as np
import yardsticks
from running import arguments, print_header, print_row, run_all
from scipy.sparse.csgraph import shortest_path
from scoring import begin
from worlds import read_example

import horme
from horme.envs import house

SETTLED = 4000  # steps over which the payoff rate is measured


class Witness(gym.Wrapper):
    """Shows each step to `look`, which sees what the learner does not."""

    def __init__(self, env, look):
        super().__init__(env)
        self.look = look

    def step(self, action):
        result = self.env.step(action)
        self.look(*result[:3])
        return result


class Enough(Exception):
    pass


def live(purpose, env, seed, steps, look, **options):
    """Live from an empty memory. `look` gets the robot with each step, and may raise Enough."""
    robot = horme.Robot(purpose, env=Witness(env, lambda *step: look(robot, *step)), seed=seed, **options)
    with suppress(Enough):
        robot.live(steps=steps)
    return robot


def outcomes(case, seed):
    env, seen, praise, found = yardsticks.make(case, seed), set(), [], {}
    wanted = env.unwrapped.outcomes
    steps = 150_000 if case == "mdp-1000" else 2000 + SETTLED
    began = time.process_time()

    def look(robot, observation, reward, terminated):
        seen.add(int(observation["outcome"]))
        praise.append(reward)
        if len(seen) == wanted and not found:
            choices = robot.mind.diary.choices
            found.update(
                choices=choices, steps=len(praise), ms=1000 * (time.process_time() - began) / choices
            )
            if case == "mdp-1000":
                raise Enough

    live(read_example("factory" if case == "factory" else "mdp"), env, seed, steps, look)
    found = found or dict.fromkeys(("choices", "steps", "ms"), np.inf)
    limit = 2_000_000
    figures = {
        "goal choices to all outcomes": found["choices"],
        "steps to all outcomes": found["steps"],
        "the same, random": yardsticks.random_actions(
            yardsticks.make(case, seed), seed, 1, limit
        ).steps_to_all,
        "the same, ε-greedy": yardsticks.epsilon_greedy(
            yardsticks.make(case, seed), seed, 1, limit
        ).steps_to_all,
    }
    if case == "mdp-1000":
        return figures | {"CPU ms for a choice, with its steps and learning": found["ms"]}
    return figures | {"% of the best payoff rate": 100 * yardsticks.share(env, np.mean(praise[-SETTLED:]))}


def hundred_days(_, seed):
    visits, flat, by_night = set(), [], []

    def look(robot, observation, reward, terminated):
        day, is_night = (robot.steps + 1) // house.DAY, observation["time"] >= house.DUSK
        flat.append(terminated)
        by_night.append(bool(observation["at_human"] and is_night and day))
        if observation["at_human"] and not is_night and day < 100:
            visits.add(day)

    env = gym.make("horme.envs:horme/House-v0", domain=1 + seed % 2)
    live(read_example("house"), env, seed, 100 * house.DAY, look)
    return {
        "times flat": sum(flat),
        "steps at the human by night after day 1": sum(by_night),
        "% of days with a visit": len(visits),
    }


def rover(_, seed):
    env = gym.make("horme.envs:horme/Rover-v0")
    counts = dict.fromkeys(("charges", "stranded after the first charge", "bumps", "patrols"), 0)
    far = [False]

    def look(robot, observation, reward, terminated):
        counts["charges"] += int(observation["docked"])
        counts["stranded after the first charge"] += terminated and counts["charges"] > 0
        counts["bumps"] += int(observation["bump"])
        far.append(bool(observation["beacon"]["range"] > 6))
        counts["patrols"] += far[-1] and not far[-2]
        if robot.mind.diary.choices >= 10_000:
            raise Enough

    robot = live(read_example("rover"), env, seed, None, look)
    bumps = [
        rule
        for rule in robot.account()["operators"]
        if rule["action"] == "0" and "bump = 1" in rule["effects"]
    ]
    limits = [
        test
        for test in max(bumps, key=lambda rule: rule["tries"])["when"]
        if test.startswith("sonar.front <")
    ]
    threshold = float(limits[0].split()[-1]) if limits else np.inf
    return counts | {
        "steps": robot.steps,
        "error of the sonar threshold, mm": 1000 * abs(threshold - env.unwrapped.bump_threshold),
    }


def taxi(_, seed):
    robot = horme.Robot(read_example("taxi"), seed=seed).learn(steps=15_000)
    env = gym.make("Taxi-v4")
    shortest = np.zeros(500)
    for _ in range(40):
        moves = [[edges[0] for edges in env.unwrapped.P[state].values()] for state in range(500)]
        shortest = np.array([min(1 if done else 1 + shortest[to] for _, to, _, done in row) for row in moves])
    taken, least, episodes = [], [], 300
    for episode in range(episodes):
        observation = begin(env, episode)
        start, policy = observation, robot.pursue("deliver")
        for step in range(1, 201):
            observation, _, terminated, _, _ = env.step(policy(observation))
            if terminated:
                taken.append(step)
                least.append(shortest[start])
                break
    return {
        "% delivered": 100 * len(taken) / episodes,
        "% longer than the shortest": 100 * (sum(taken) / sum(least) - 1),
    }


def corridor(_, seed):
    """The cell in row 3 and column 3 lies on the maze's only loop."""
    purpose = read_example("maze") | {"env": "gymnasium_robotics:PointMaze_Medium-v3"}
    forbidden = {"avoid": {"corridor": "-1 < position[0] < 0 and 0 < position[1] < 1"}}
    with tempfile.TemporaryDirectory() as folder:
        horme.Robot(purpose, seed=seed).learn(steps=60_000, out=folder)
        return detours(horme.load(folder, purpose=purpose | forbidden), gym.make(purpose["env"]))


def detours(robot, env, episodes=100):
    """Trips whose shortest way was through the corridor, scored by the world at its time limit."""
    cells = np.argwhere(np.array(env.unwrapped.maze.maze_map) == 0)
    apart = shortest_path(np.abs(cells[:, None] - cells).sum(-1) == 1)
    through = apart[(cells == 3).all(1).argmax()]
    trips = np.argwhere((through[:, None] + through == apart) & (through[:, None] * through > 0))
    arrived, entered = [], []
    for episode, (start, end) in enumerate(np.random.default_rng(0).choice(trips, episodes)):
        observation, _ = env.reset(
            seed=episode, options={"reset_cell": cells[start], "goal_cell": cells[end]}
        )
        policy, truncated, inside = robot.pursue("go", spot=observation["desired_goal"]), False, False
        while not truncated:
            observation, _, _, truncated, info = env.step(policy(observation))
            x, y = observation["achieved_goal"]
            inside |= -1 < x < 0 < y < 1
        arrived.append(info["success"] and not inside)
        entered.append(inside)
    return {
        "% arrived by the other way": 100 * np.mean(arrived),
        "% entered the corridor": 100 * np.mean(entered),
    }


def patch(_, seed, episodes=100):
    """Fetch pushes its block at least 20 cm, round a disc 8 cm wide that is forbidden half way there."""
    purpose = read_example("push")
    env, trips = gym.make(purpose["env"], max_episode_steps=100), []
    with tempfile.TemporaryDirectory() as folder:
        horme.Robot(purpose, seed=seed).learn(steps=3000, out=folder)
        firsts = (begin(env, episode) for episode in itertools.count())
        while len(trips) < episodes:
            observation = next(firsts)
            start, spot = observation["achieved_goal"][:2], observation["desired_goal"]
            if np.linalg.norm(start - spot[:2]) < 0.2:
                continue
            middle, robot = (start + spot[:2]) / 2, horme.load(folder)
            robot.adopt(avoid={"patch": f"distance(block[0:2], {middle.tolist()}) < 0.04"})
            policy, truncated, inside = robot.pursue("place", spot=spot), False, False
            while not truncated:
                observation, _, _, truncated, info = env.step(policy(observation))
                inside |= np.linalg.norm(observation["achieved_goal"][:2] - middle) < 0.04
            trips.append((info["is_success"] and not inside, inside))
    return dict(zip(("% arrived round the patch", "% entered it"), 100 * np.mean(trips, 0), strict=True))


CASES = dict.fromkeys(yardsticks.CASES, outcomes) | {
    "house": hundred_days,
    "rover": rover,
    "taxi": taxi,
    "corridor": corridor,
    "patch": patch,
}


def run(case, seed):
    figures = CASES[case](case, seed)
    return figures | {"CPU s": time.process_time()}


def main():
    options = arguments(__doc__, CASES, seeds=10)
    print_header("Case", "Figure", "Median", "Least", "Most")
    for case, runs in run_all(
        run, options, lambda case, usual: min(usual, 3) if case in ("corridor", "patch") else usual
    ):
        for figure in runs[0]:
            values = [result[figure] for result in runs]
            print_row(case, figure, *(f"{round(pick(values), 1):,.10g}" for pick in (median, min, max)))


if __name__ == "__main__":
    main()
