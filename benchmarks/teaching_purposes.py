"""The purposes of the teaching benchmark, and the states on which they are taught and scored.

The purposes are model-written. Each world has a second domain, in which nothing is taught.
"""

import os
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np
from worlds import read_example

import horme

STEPS = 6000
ENOUGH = 24  # episodes in which a purpose holds
PUPIL, TEACHER = 0, 1  # seeds
# Practice is the slow part. Name a folder here to keep it between runs.
_SCRATCH = tempfile.TemporaryDirectory()
KEPT = Path(os.environ.get("TEACHING_CACHE", _SCRATCH.name))


def world(example, second, **changes):
    """An example's world, names and kinds, with no desires."""
    kept = {k: v for k, v in read_example(example).items() if k not in ("missions", "needs", "avoid")}
    return kept | {"domains": {"second": second}} | changes


_FRUIT = read_example("fruit")["domains"]
WORLDS = {
    "fruit": _FRUIT["orchard"]
    | {"domains": {"second": {k: _FRUIT["tropical"][k] for k in ("args", "kinds")}}},
    "blocks": world("stack", {"args": {"clutter": 2, "noise": True}}),
    "house": world("house", {"args": {"domain": 2}}, episode_steps=240),
    "taxi": world("taxi", {"args": {"is_rainy": True}}, episode_steps=60),
    "pendulum": world("pendulum", {"args": {"g": 6.0}}, episode_steps=100),
    "maze": world("maze", {"env": "gymnasium_robotics:PointMaze_Open-v3"}, episode_steps=100),
    "car": world("mountain_car", {"env": "MountainCarContinuous-v0"}, episode_steps=150),
}

# The method was developed on these.
FIRST = {
    "tidy": ("fruit", "all(any(distance(f, c) < 0.07 for c in containers) for f in fruit)"),
    "lift": ("fruit", "any(f[2] > 0.1 for f in fruit)"),
    "sort": ("fruit", read_example("fruit")["missions"]["sort"]),
    "stack": ("blocks", read_example("stack")["missions"]["stack"]),
    "aside": ("blocks", "block1[0] > 0.1 and hand[2] > 0.15"),
    "visit": ("house", "at_human and day"),
    "either": ("house", "at_charger or at_human"),
    "carry": ("taxi", "passenger == 4 and row < 2"),
    "upright": ("pendulum", "abs(angle) < 0.2 and abs(speed) < 1"),
    "arrive": ("maze", "distance(position, desired_goal) < 0.45"),
}
# These were written once it was fixed.
SECOND = {
    "two": ("fruit", "sum(any(distance(f, c) < 0.07 for c in containers) for f in fruit) >= 2"),
    "grasp": ("fruit", "any(distance(hand, f) < 0.03 for f in fruit) and grip < 0.06"),
    "hover": ("fruit", "any(distance(hand[0:2], c[0:2]) < 0.08 for c in containers)"),
    "apart": ("blocks", "distance(block1, block2) > 0.4"),
    "corner": ("blocks", "distance(block2, [-0.15, 0.15, 0.02]) < 0.08"),
    "recharge": ("house", "at_charger and night"),
    "far": ("house", "position[0] >= 5 and battery > 0.6"),
    "deliver": ("taxi", "passenger == destination"),
    "spin": ("pendulum", "abs(speed) > 5"),
    "climb": ("car", "-0.3 < position < 0.1 and observation[1] > 0"),
}
HALVES = {"first ten": FIRST, "second ten": SECOND}
PURPOSES = {name: purpose for half in HALVES.values() for name, purpose in half.items()}


@cache
def practised(name, domain, seed, goal=None):
    """The folder of a robot that has played freely in a world, or has practised a goal there."""
    folder = KEPT / f"{name}-{domain}-{seed}-{crc32(repr((WORLDS[name], goal)).encode())}"
    if not folder.exists():
        purpose = WORLDS[name] | ({"missions": {"true": goal}} if goal else {})
        with horme.Robot(purpose, seed=seed, domain=domain) as robot:
            robot.learn(STEPS)
            while goal and robot.steps < 4 * STEPS and len(_met_in(robot, goal)) < ENOUGH:
                robot.learn(STEPS // 2)
            robot.save(folder)
    return folder


def _met_in(robot, goal):
    experience = robot.mind.experience
    return np.unique(experience.episode[robot.scope.condition(goal).holds(experience.rows)])


def pupil(name):
    """A robot that has only played, and knows nothing of the purposes."""
    return horme.load(practised(name, None, PUPIL))


@cache
def scope_of(name, domain):
    return horme.load(practised(name, domain, TEACHER)).scope


class States(NamedTuple):
    rows: np.ndarray
    true: np.ndarray
    episode: np.ndarray

    def examples(self, rng, count, wanted=True):
        """Rows on one side of the purpose, each from another episode while there are enough."""
        side = self.true == wanted
        episodes = np.resize(rng.permutation(np.unique(self.episode[side])), count)
        return self.rows[[rng.choice(np.flatnonzero(side & (self.episode == each))) for each in episodes]]

    def agreement(self, scope, goal):
        """The share of states that it judges rightly, with equal weight on those that meet the purpose."""
        try:
            holds = scope.condition(goal).holds(self.rows)
        except horme.HormeError:  # it names what this domain lacks
            return 0.0
        return (holds[self.true].mean() + (~holds[~self.true]).mean()) / 2


@cache
def states(purpose, domain=None):
    """States to teach from and states to score on, from alternate episodes of other robots than the pupil.

    One plays freely. Where that seldom meets the purpose, another practises it, and so adds near misses too.
    """
    name, goal = PURPOSES[purpose]
    robots = [horme.load(practised(name, domain, TEACHER))]
    if len(_met_in(robots[0], goal)) < ENOUGH:
        robots.append(horme.load(practised(name, domain, TEACHER + 1, goal)))
    rows = np.vstack([robot.mind.experience.rows for robot in robots])
    episode = np.concatenate([robot.mind.experience.episode + 10**6 * i for i, robot in enumerate(robots)])
    true = robots[0].scope.condition(goal).holds(rows)
    met = np.unique(episode[true])
    shown = np.isin(episode, [*met[::2], *np.setdiff1d(episode, met)[::2]])
    return tuple(States(rows[half], true[half], episode[half]) for half in (shown, ~shown))
