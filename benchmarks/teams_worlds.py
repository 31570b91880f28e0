"""Small PettingZoo worlds for teams to be tried in."""

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv


class Crowd(ParallelEnv):
    """A world that ends after `limit` steps. A subclass gives `begin`, `move`, `sense` and the spaces."""

    metadata = {"name": "crowd"}  # noqa: RUF012
    limit = 60

    def observation_space(self, agent):
        return self.sensors

    def action_space(self, agent):
        return self.actions

    def reset(self, seed=None, options=None):
        self.agents, self.steps = list(self.possible_agents), 0
        self.begin(np.random.default_rng(seed))
        return {agent: self.sense(agent) for agent in self.agents}, {agent: {} for agent in self.agents}

    def step(self, actions):
        acting = self.agents
        assert set(actions) == set(acting)
        for agent in acting:
            assert self.action_space(agent).contains(actions[agent])
            self.move(agent, actions[agent])
        self.steps += 1
        ended = {agent: self.has_left(agent) for agent in acting}
        late = dict.fromkeys(acting, self.steps >= self.limit)
        self.agents = [agent for agent in acting if not (ended[agent] or late[agent])]
        seen = {agent: self.sense(agent) for agent in acting}
        return seen, dict.fromkeys(acting, np.nan), ended, late, {agent: {} for agent in acting}

    def has_left(self, agent):
        return False


class Couriers(Crowd):
    """Each courier walks its own stretch of a street. The parcel and the door are at its two ends."""

    def __init__(self, beats=((0, 3), (3, 6), (6, 9))):
        self.beats = dict(zip(("ada", "bo", "cy"), beats, strict=False))
        self.possible_agents, self.end = list(self.beats), max(high for _, high in beats)
        street = spaces.Box(0, self.end, (), np.int64)
        self.sensors = spaces.Dict(
            me=street, parcel=street, door=street, holding=spaces.Box(0, 1, (), np.int64)
        )
        self.actions = spaces.Discrete(5)  # left, right, pick up, put down, wait

    def begin(self, rng):
        self.at = {agent: (low + high) // 2 for agent, (low, high) in self.beats.items()}
        self.parcel, self.holder = int(rng.choice([0, self.end])), None
        self.door = self.end - self.parcel

    def move(self, agent, action):
        if action < 2:
            self.at[agent] = int(np.clip(self.at[agent] + 2 * action - 1, *self.beats[agent]))
        elif action == 2 and not self.holder and self.at[agent] == self.parcel:
            self.holder = agent
        elif action == 3 and self.holder == agent:
            self.holder = None
        self.parcel = self.at[self.holder] if self.holder else self.parcel

    def sense(self, agent):
        holding = int(self.holder == agent)
        return {"me": self.at[agent], "parcel": self.parcel, "door": self.door, "holding": holding}


class Exits(Crowd):
    """Agents 0, 1 and 2 each walk a corridor of their own, and leave by its door."""

    limit = 20
    possible_agents = (0, 1, 2)
    sensors = spaces.Dict(me=spaces.Box(0, 7, (), np.int64))
    actions = spaces.Discrete(3)

    def begin(self, rng):
        self.at = rng.integers(0, 6, 3)

    def move(self, agent, action):
        # Each has its buttons in another order.
        self.at[agent] = np.clip(self.at[agent] + (action + agent) % 3 - 1, 0, 7)

    def sense(self, agent):
        return {"me": self.at[agent]}

    def has_left(self, agent):
        return bool(self.at[agent] == 7)


class Plotter(Crowd):
    """One motor moves a pen across and the other down. Each lists the pen's coordinates its own way."""

    limit = 40
    possible_agents = ("across", "down")
    sensors = spaces.Box(-1, 1, (2,), float)
    actions = spaces.Box(-1, 1, (1,), np.float32)

    def begin(self, rng):
        self.pen = rng.uniform(-0.5, 0.5, 2)

    def move(self, agent, action):
        axis = self.possible_agents.index(agent)
        self.pen[axis] = np.clip(self.pen[axis] + 0.1 * action[0], -1, 1)

    def sense(self, agent):
        return self.pen.copy() if agent == "across" else self.pen[::-1].copy()
