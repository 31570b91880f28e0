"""Vision: sorting fruit by camera against true positions, and attention against a fixed sweep.

Each result is scored on fresh episodes by the world's own state, which the robot never sees.
"""

import itertools
import logging
import time
from dataclasses import replace
from functools import partial
from statistics import mean

import numpy as np
from open_ended import is_sorted, make, success
from running import arguments, print_measures, run_all
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from scoring import FRESH, begin
from worlds import read_example

import horme
from horme.motivation.state.interest import interest
from horme.motivation.state.situation import Situation
from horme.world.vision.search import Search, grid
from horme.world.vision.sight import Sight

PRACTICE = 3000
EPISODES = 30
SEARCHES = 100
LOCATED = 0.03  # metres
CLUTTER = ["banana", "orange", "block", "jar", "brick", "puck", "ball"]
# The detector knows these too. It knows neither the puck nor the ball, which is nearly as red as an apple.
KNOWN = {
    "banana": {"size": 0.072, "height": 0.028, "colour": [190, 170, 22]},
    "orange": {"size": 0.048, "colour": [200, 110, 2]},
    "block": {"size": 0.057, "height": 0.04, "colour": [36, 64, 146]},
    "jar": {"size": 0.04, "height": 0.06, "colour": [105, 131, 140]},
    "brick": {"size": 0.127, "height": 0.04, "colour": [126, 72, 54]},
}


def one_domain(domain="orchard", example="fruit_by_camera"):
    """An example's purpose, for one of its domains alone."""
    purpose = read_example(example)
    return purpose.pop("domains")[domain] | purpose


def cluttered(missions=None):
    purpose = one_domain()
    purpose["args"]["objects"] += CLUTTER
    purpose["vision"]["objects"] |= KNOWN
    return purpose | {"missions": missions or purpose["missions"]}


def sorting(seed, domain="orchard"):
    results = {}
    for source, example in (("true positions", "fruit"), ("the camera", "fruit_by_camera")):
        purpose = one_domain(domain, example)
        with horme.Robot(purpose, seed=seed) as robot, make(purpose) as env:
            results[f"success by {source}"] = success(
                robot.learn(PRACTICE),
                env,
                lambda *_: ("sort", {}),
                lambda last, info, _: is_sorted(info.get("places", last), info, _),
                EPISODES,
            )
    return results


class Sweep(Search):
    """To and fro over the smallest grid that covers the area, less any glance that shows no new ground."""

    def __init__(self, gaze, surface):
        super().__init__(gaze, surface)
        self._area, self._ground, self._route = gaze.area, grid(gaze.area, 50, surface), None

    def best(self, view, haunts):
        self._route = self._route or self._shortest(view)
        ahead = (each.angles for each in self._route if each.contains(self._spots[self._unseen]).any())
        return next(ahead, None)

    def _shortest(self, view):
        for rows, columns in sorted(itertools.product(range(1, 7), repeat=2), key=np.prod):
            xs, ys = (
                np.linspace(*ends, 2 * n + 1)[1::2]
                for ends, n in zip(self._area.T, (rows, columns), strict=True)
            )
            aims = np.array([[x, y, 0] for row, x in enumerate(xs) for y in ys[:: (-1) ** row]])
            route = [replace(view, angles=angles) for angles in view.towards(aims)]
            if np.any([each.contains(self._ground) for each in route], 0).mean() >= 0.98:
                return route
        raise ValueError("No sweep covers the area.")


def look_round(env, sight, episode, kinds, mentioned):
    """The glances until the robot would start to act, and whether it has then placed what is mentioned."""
    observation, info = env.reset(seed=episode)
    seen, glances = sight.see(observation), 1
    while sight.is_searching:
        observation, *_, info = env.step(sight.command(np.zeros(4, np.float32)))
        seen, glances = sight.see(observation), glances + 1
    return glances, all(is_located(seen, info["places"], kind.features, mentioned) for kind in kinds)


def is_located(seen, truth, names, mentioned):
    """The numbers of like objects are given by chance, so any pairing will do."""
    believed = np.reshape([seen[name] for name in names if name in mentioned], (-1, 3))
    errors = np.nan_to_num(cdist(believed, [truth[name] for name in names]), nan=1)
    return (errors[linear_sum_assignment(errors)] < LOCATED).all()


def aims(robot, env, goal, relevant, episodes=4):
    """While it works, the share of glances in which the object nearest the middle is a relevant one."""
    position, hits = robot.purpose.world().vision.position, []
    for episode in range(episodes):
        observation, policy, over = begin(env, episode), robot.pursue(goal), False
        while not over:
            observation, _, _, over, info = env.step(policy(observation))
            (pan, tilt), places = observation["gaze"], info["places"]
            line = np.array([np.cos(tilt) * np.cos(pan), np.cos(tilt) * np.sin(pan), -np.sin(tilt)])
            nearest = cdist([line], np.array(list(places.values())) - position, "cosine").argmin()
            hits.append(list(places)[nearest] in relevant)
    return mean(hits)


def glances(seed, missions=None):
    purpose = cluttered(missions)
    robot, env = horme.Robot(purpose, seed=seed).learn(PRACTICE), make(purpose)
    spec, vision = robot.purpose.world(), robot.purpose.world().vision
    practised = interest(Situation(robot.mind, robot.scope, None, learning=False))
    fresh = {name: places[:0] for name, places in practised.items()}
    ways = {
        "a sweep": lambda: Sight(spec, fresh, Sweep(vision.gaze, vision.surface)),
        "attention": lambda: Sight(spec, practised),
        "attention before practice": lambda: Sight(spec, fresh),
    }
    results, counts, located, first = {}, {}, {}, FRESH + SEARCHES * seed
    for name, way in ways.items():
        found = [look_round(env, way(), first + i, vision.objects, practised) for i in range(SEARCHES)]
        counts[name], located[name] = np.transpose(found)
        results |= {f"glances, {name}": counts[name].mean(), f"all located, {name}": located[name].mean()}
    ours, theirs, both = counts["attention"], counts["a sweep"], located["attention"] * located["a sweep"] > 0
    return results | {
        "attention as a share of a sweep": ours.sum() / theirs.sum(),
        "the same, where both located all": ours[both].sum() / theirs[both].sum(),
        "aimed at a mentioned object": aims(robot, env, next(iter(purpose["missions"])), practised),
    }


CASES = {
    "sorting": sorting,
    "sorting-tropical": partial(sorting, domain="tropical"),
    "find-six": glances,
    "find-one": partial(glances, missions={"lift": "block[2] > 0.1"}),
}


def run(case, seed):
    logging.getLogger("horme").setLevel(logging.ERROR)  # an object is sometimes hidden at the start
    return CASES[case](seed) | {"CPU s": time.process_time()}


def shown(name, value):
    return f"{value:.0f}" if "CPU" in name else f"{value:.1f}" if "glances" in name else f"{value:.0%}"


def main():
    options = arguments(__doc__, CASES, seeds=3)
    print_measures(run_all(run, options), mean, shown)


if __name__ == "__main__":
    main()
