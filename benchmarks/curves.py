"""The graphical referential game: signs are learned for five features, and tested on the ten pairs."""

import argparse
import json
import time

import numpy as np

import horme
from horme.social import signs

# The same four goals, each in its own world's terms.
TAXI = {
    "env": "Taxi-v4",
    "features": {"row": "observation // 100", "column": "observation // 20 % 5"},
    "missions": {"north": "row == 0", "south": "row == 4", "west": "column == 0", "east": "column == 4"},
}
HOUSE = {
    "env": "horme.envs:horme/House-v0",
    "episode_steps": 50,
    "features": {"x": "position[0]", "y": "position[1]"},
    "missions": {"north": "y == 0", "south": "y == 5", "west": "x == 0", "east": "x == 8"},
}
SIDES = ["north", "south", "west", "east"]
REQUESTS = [(side,) for side in SIDES] + [(a, b) for a in SIDES[:2] for b in SIDES[2:]]


def play(game, options):
    game.learn(out=options.out)
    learning, measures = time.process_time(), game.measure()
    return {
        "success": measures["pairs"],
        **({"discriminative": game.evaluate(discriminative=True)} if options.both else {}),
        "singles": measures["singles"],
        "coherence": {name: round(value, 2) for name, value in measures["coherence"].items()},
        "topography": [round(pick(measures["topography"]), 2) for pick in (min, np.mean, max)],
        "learning_seconds": round(learning, 1),
    }


def errands(game, options):
    """Each robot asks the other for every side and corner, ten times."""
    game.learn(out=options.out)
    robots = [horme.Robot(purpose, seed=options.seed).learn(3000) for purpose in (TAXI, HOUSE)]
    envoys = [signs.Envoy(*both) for both in zip(robots, game.signers, strict=True)]
    for seed, robot in enumerate(robots, options.seed):
        robot.world.env.reset(seed=seed)
    done = [
        errand(asker, helper, goals) for asker, helper in (envoys, envoys[::-1]) for goals in REQUESTS * 10
    ]
    return {"success": np.mean(done), "requests": len(done)}


def errand(asker, helper, goals):
    """Whether the helper ends where the asker wanted it, whatever it understood."""
    robot = helper.robot
    policy, env = helper.pursue(asker.ask(*goals)), robot.world.env
    observation, _ = env.reset()
    for _ in range(40):
        observation, *_ = env.step(policy(observation))
    row = robot.mind.layout.flatten(observation)[None]
    return all(robot.scope.goal(goal).stages[0].holds(row)[0] for goal in goals)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--referents", choices=["one-hot", "shared", "unshared", "goals"], default="one-hot")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--fixed", action="store_true", help="one perspective for the whole game")
    parser.add_argument("--both", action="store_true", help="test discriminative generation too")
    parser.add_argument("--published", action="store_true", help="the paper's settings, which take hours")
    parser.add_argument("--out", help="a folder for the game, which `horme report` can draw")
    options = parser.parse_args()
    kind = options.referents
    game = signs.Game(
        signs.one_hot(SIDES) if kind == "goals" else signs.one_hot() if kind == "one-hot" else signs.digits(),
        seed=options.seed,
        shared=kind != "unshared",
        fixed=options.fixed,
        settings=signs.PUBLISHED if options.published else signs.FAST,
    )
    result = (errands if kind == "goals" else play)(game, options)
    print(json.dumps(result | {"cpu_seconds": round(time.process_time(), 1)}))


if __name__ == "__main__":
    main()
