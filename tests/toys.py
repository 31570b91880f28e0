"""Tiny worlds with known answers."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces

import horme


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


def with_purpose(robot, folder, purpose, **options):
    """The same memory under another purpose."""
    robot.save(folder)
    return horme.load(folder, purpose=purpose, **options)


def play(env, policy, seed, steps=200, **options):
    """One episode. Returns its observations."""
    observations = [env.reset(seed=seed, options=options or None)[0]]
    for _ in range(steps):
        observation, _, terminated, truncated, _ = env.step(policy(observations[-1]))
        observations.append(observation)
        if terminated or truncated:
            break
    return observations


class Grid(gym.Env):
    """A walker on a map with walls `#`, starts `S`, a charger `C`, a key `K` to a door `D`, and lava `X`.

    With `battery`, each step costs one unit, each step on the charger gives five, and a flat one is the end.
    """

    MOVES = ((0, -1), (1, 0), (0, 1), (-1, 0), (0, 0))

    def __init__(self, *lines, battery=None, limit=60):
        self.lines, self.capacity, self.limit = lines, battery, limit
        self.action_space = spaces.Discrete(5)
        self.observation_space = spaces.Dict(
            x=spaces.Discrete(len(lines[0])), y=spaces.Discrete(len(lines)), key=spaces.Discrete(2)
        )
        if battery:
            self.observation_space["battery"] = spaces.Box(0.0, 1.0, (), float)
        self.flat = 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        starts = [(x, y) for y, line in enumerate(self.lines) for x, c in enumerate(line) if c == "S"]
        self.x, self.y = (options or {}).get("at") or starts[self.np_random.integers(len(starts))]
        self.key, self.time, self.charge = 0, 0, self.capacity
        return self.sense(), {}

    def step(self, action):
        x, y = np.add((self.x, self.y), self.MOVES[action])
        cell = self.lines[y][x] if 0 <= y < len(self.lines) and 0 <= x < len(self.lines[0]) else "#"
        if cell != "#" and (cell != "D" or self.key):
            self.x, self.y = int(x), int(y)
        here = self.lines[self.y][self.x]
        self.key |= here == "K"
        self.time += 1
        if self.capacity:
            self.charge = min(self.charge + 5, self.capacity) if here == "C" else self.charge - 1
            self.flat += self.charge == 0
        return self.sense(), 0.0, self.charge == 0 or here == "X", self.time == self.limit, {}

    def sense(self):
        battery = {"battery": np.array(self.charge / self.capacity)} if self.capacity else {}
        return {"x": self.x, "y": self.y, "key": self.key} | battery


class Cart(gym.Env):
    """A heavy puck on ice, with a battery that a pad in one corner charges."""

    action_space = spaces.Box(-1.0, 1.0, (2,), np.float32)
    observation_space = spaces.Dict(
        at=spaces.Box(-1.0, 1.0, (2,), float),
        speed=spaces.Box(-1.0, 1.0, (2,), float),
        battery=spaces.Box(0.0, 1.0, (), float),
    )

    def __init__(self, limit=60, drain=0.0):
        self.limit, self.drain, self.flat = limit, drain, 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.at = np.array((options or {}).get("at", self.np_random.uniform(-0.9, 0.9, 2)))
        self.speed, self.battery, self.time = np.zeros(2), 1.0, 0
        return self.sense(), {}

    def step(self, action):
        self.speed = 0.85 * self.speed + 0.02 * action
        self.at = np.clip(self.at + self.speed, -1, 1)
        self.speed[np.abs(self.at) == 1] = 0
        self.battery = np.clip(self.battery + (0.1 if (self.at < -0.5).all() else -self.drain), 0, 1)
        self.time += 1
        self.flat += self.battery == 0
        return self.sense(), 0.0, self.battery == 0, self.time == self.limit, {}

    def sense(self):
        return {"at": self.at, "speed": self.speed, "battery": np.array(self.battery)}


class Ice(gym.Env):
    """Seen from above: a hand that is fenced in, and a disc that slides on when it is hit."""

    action_space = spaces.Box(-1.0, 1.0, (2,), np.float32)
    observation_space = spaces.Dict(dict.fromkeys(("hand", "disc"), spaces.Box(-5.0, 5.0, (2,), float)))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.hand, self.disc = np.array([-0.25, 0.0]), self.np_random.uniform(-0.05, 0.05, 2)
        self.speed, self.time = np.zeros(2), 0
        return self.sense(), {}

    def step(self, action):
        for _ in range(5):
            before, self.hand = self.hand, np.clip(self.hand + 0.01 * action, -0.35, 0.35)
            self.disc = self.disc + self.speed
            self.speed = self.speed * max(1 - 1e-4 / (np.linalg.norm(self.speed) + 1e-12), 0)
            if (apart := np.linalg.norm(gap := self.disc - self.hand)) < 0.07:
                closing = (self.hand - before - self.speed) @ gap / apart
                self.speed = self.speed + 1.5 * max(closing, 0) * gap / apart
        self.time += 1
        return self.sense(), 0.0, False, self.time == 50, {}

    def sense(self):
        return {"hand": self.hand, "disc": self.disc}


SEND = {"goal": "distance(disc, spot) < 0.06", "for_any": {"spot": {"low": [0.5, -0.3], "high": [0.9, 0.3]}}}


TURN = {"goal": "angle_between(angle, wanted) < 0.2", "for_any": {"wanted": {"low": "-pi", "high": "pi"}}}


class Dial(gym.Env):
    """An angle that wraps round, turned by a Dict action."""

    action_space = spaces.Dict(speed=spaces.Box(-0.3, 0.3, (1,), float))
    observation_space = spaces.Dict(angle=spaces.Box(-np.pi, np.pi, (), float))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.angle, self.time = self.np_random.uniform(-np.pi, np.pi), 0
        return {"angle": np.array(self.angle)}, {}

    def step(self, action):
        self.angle, self.time = (self.angle + action["speed"][0] + np.pi) % (2 * np.pi) - np.pi, self.time + 1
        return {"angle": np.array(self.angle)}, 0.0, False, self.time == 30, {}
