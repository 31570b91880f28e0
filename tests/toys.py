"""Tiny worlds with known answers."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces


class Plane(gym.Env):
    """A hand on a square table, and a puck that it drags along while near. A third action does nothing."""

    def __init__(self, limit=25, pay=lambda: 0.0):
        side = spaces.Box(-1.0, 1.0, (2,), float)
        self.observation_space = spaces.Dict(hand=side, puck=side, noise=spaces.Box(0.0, 1.0, (), float))
        self.action_space = spaces.Box(-1.0, 1.0, (3,), np.float32)
        self.limit, self.pay = limit, pay
        self.steps = self.resets = self.closed = 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.hand, self.puck = self.np_random.uniform(-0.6, 0.6, (2, 2))
        self.time = 0
        self.resets += 1
        return self.sense(), {}

    def step(self, action):
        assert self.action_space.contains(action)
        move = 0.15 * np.array([action[1], -action[0]])
        if np.linalg.norm(self.hand - self.puck) < 0.2:
            self.puck = np.clip(self.puck + move, -1, 1)
        self.hand = np.clip(self.hand + move, -1, 1)
        self.time += 1
        self.steps += 1
        return self.sense(), self.pay(), False, self.time == self.limit, {"secret": self.pay()}

    def sense(self):
        return {"hand": self.hand, "puck": self.puck, "noise": np.array(self.np_random.random())}

    def close(self):
        self.closed += 1


REACH = {
    "missions": {
        "reach": {
            "goal": "distance(hand, spot) < 0.15",
            "for_any": {"spot": {"low": [-0.8, -0.8], "high": [0.8, 0.8]}},
        }
    }
}


def play(env, policy, seed, steps=200):
    """One episode. Returns its observations."""
    observations = [env.reset(seed=seed)[0]]
    for _ in range(steps):
        observation, _, terminated, truncated, _ = env.step(policy(observations[-1]))
        observations.append(observation)
        if terminated or truncated:
            break
    return observations
