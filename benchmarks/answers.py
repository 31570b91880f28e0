"""The chance that `horme show DIR GOAL` states, against the share of fresh episodes that meet the goal."""

from running import arguments, print_header, print_row, run_all
from worlds import read_example

import horme

EPISODES = 100
LAKE = {"env": "FrozenLake-v1", "missions": {"cross": "observation == 15"}}

# Each case has a purpose, its steps of practice, and goals both in and out of reach.
CASES = {
    "pick": (
        read_example("pick_and_place"),
        3000,
        [
            "place",
            "block[2] > 0.6",
            "block[2] > 1.2",
            "block[1] > 0.9",
            "distance(block, [1.3, 0.7, 0.55]) < 0.01",
            "distance(block, [1.3, 0.7, 0.55]) < 0.0002",
            "distance(block, [2, 0.7, 0.55]) < 0.05",
        ],
    ),
    "push": (
        read_example("push"),
        3000,
        ["place", "block[2] > 0.55", "block[0] > 1.42", "distance(block, [1.3, 0.8, 0.425]) < 0.03"],
    ),
    "play": (
        read_example("play"),
        8000,
        [
            "lit == 1",
            "lit == 1 and jar[2] > 0.15",
            "ball[2] > 0.2",
            "box[0] > 0.1",
            "hand[2] > 0.25",
            "hand[2] > 0.33",
            "distance(ball[:2], [0, 0]) < 0.05",
        ],
    ),
    "locked": (read_example("locked_box"), 5000, ["fetch", "lid > 0.5", "lid > 2", "block[2] > 0.2"]),
    "lake": (LAKE, 20_000, ["cross", "observation == 3", "observation == 10", "observation == 99"]),
    "taxi": (read_example("taxi"), 6000, [*read_example("taxi")["missions"], "observation == 700"]),
    "car": (
        read_example("mountain_car"),
        15_000,
        [*read_example("mountain_car")["missions"], "observation[0] < -1", "observation[0] > 0.9"],
    ),
}


def run(case, seed):
    purpose, steps, goals = CASES[case]
    robot = horme.Robot(purpose, seed=seed).learn(steps)
    return [
        (robot.answer(goal)["chance"], sum(robot.do(goal).met for _ in range(EPISODES)) / EPISODES)
        for goal in goals
    ]


def main():
    print_header("Case", "Goal", "Stated", "Measured")
    for case, runs in run_all(run, arguments(__doc__, CASES, seeds=1)):
        for goal, pairs in zip(CASES[case][2], zip(*runs, strict=True), strict=True):
            print_row(
                case, f"`{goal}`", *("; ".join(f"{x:.0%}" for x in each) for each in zip(*pairs, strict=True))
            )


if __name__ == "__main__":
    main()
