"""Worlds of any size for `wide.py`, and robots that remember them."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces

import horme
from horme.memory.experience import Experience

RAKE = {"goal": "distance(rake, spot) < 0.1", "for_any": {"spot": {"low": [-0.5] * 2, "high": [0.5] * 2}}}


class Yard(gym.Env):
    """A rake that drags the stones near it, a heap that stays put, and dials that drift."""

    action_space = spaces.Box(-2.0, 2.0, (2,), np.float32)

    def __init__(self, stones=3, dials=2):
        self.things = ["rake", "heap", *(f"stone{n}" for n in range(stones))]
        self.dials = [f"dial{n}" for n in range(dials)]
        self.observation_space = spaces.Dict(
            {name: spaces.Box(-1.0, 1.0, (2,), float) for name in self.things}
            | {name: spaces.Box(-np.inf, np.inf, (), float) for name in self.dials}
        )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.scatter(), {}

    def step(self, action):
        return self.move(action), 0.0, False, False, {}

    def scatter(self, *batch):
        self.places = self.np_random.uniform(-0.8, 0.8, (len(self.things), *batch, 2))
        self.readings = self.np_random.normal(size=(len(self.dials), *batch))
        return self.sense()

    def move(self, action):
        is_dragged = np.linalg.norm(self.places - self.places[0], axis=-1, keepdims=True) < 0.15
        is_dragged[1] = False
        self.places = (self.places + 0.05 * action * is_dragged).clip(-1, 1)
        self.readings = self.readings + self.np_random.normal(0, 0.05, self.readings.shape)
        return self.sense()

    def sense(self):
        return dict(zip([*self.things, *self.dials], [*self.places, *self.readings], strict=True))


def yard(stones=3, dials=2, **more):
    return {
        "env": f"{__file__}:Yard",
        "args": {"stones": stones, "dials": dials},
        "episode_steps": 40,
        "kinds": {"stones": [f"stone{n}" for n in range(stones)]},
        "missions": {"rake": RAKE},
    } | more


def wander(robot, episodes, length=50):
    """Random steps in the robot's yard: rows [episodes, length + 1, columns], and the actions on them."""
    world, layout = Yard(**robot.purpose.world().args), robot.mind.layout
    world.reset(seed=robot.mind.seed)
    actions = world.np_random.uniform(-2, 2, (length + 1, episodes, 2)).astype(np.float32)
    actions[-1] = 0
    seen = [world.scatter(episodes), *map(world.move, actions[:-1])]
    rows = np.zeros((episodes, length + 1, layout.size))
    for leaf in layout.leaves[:-1]:
        rows[..., leaf.columns] = np.stack([each[leaf.name].reshape(episodes, -1) for each in seen], 1)
    return rows, actions.swapaxes(0, 1)


def veteran(steps=5000, *, length=50, seed=0, **sizes):
    """A robot that remembers so many random steps. To take them one by one would outlast the timings."""
    robot = horme.Robot(yard(**sizes), seed=seed)
    rows, actions = wander(robot, steps // length, length)
    number, step = np.indices(rows.shape[:2])
    parts = {"rows": rows, "actions": actions / 2, "aims": np.full(rows.shape, np.nan, np.float32)}
    parts |= {"blind": step < length, "episode": number}
    mind = robot.mind
    mind.experience = Experience.from_tree({name: np.concatenate(part) for name, part in parts.items()})
    mind.steps, mind.resets, mind.discrete = steps, len(rows), False
    return robot
