"""Worlds of any size, with their purposes, for `wide.py`. They are cheap, so that the times are horme's."""

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.classic_control import PendulumEnv


class Yard(gymnasium.Env):
    """A grid with some walls, for operators. Each lamp is lit near its cell; `marks` never change."""

    def __init__(self, side=10, lamps=1, marks=1):
        rng = np.random.default_rng(0)
        self._side, self._lamps = side, rng.integers(side, size=(lamps, 2))
        self.action_space = spaces.Discrete(4)
        place = {"x": spaces.Discrete(side), "y": spaces.Discrete(side)}
        self.observation_space = spaces.Dict(
            place | {"lamps": spaces.MultiBinary(lamps), "marks": spaces.MultiBinary(marks)}
        )
        self._marks = rng.integers(2, size=marks, dtype=np.int8)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self._at = self.np_random.integers(self._side, size=2)
        return self._sense(), {}

    def step(self, action):
        x, y = to = np.clip(self._at + [(1, 0), (-1, 0), (0, 1), (0, -1)][action], 0, self._side - 1)
        if not (x == self._side // 2 and y % 5 in (1, 2, 3)):
            self._at = to
        return self._sense(), 0.0, False, False, {}

    def _sense(self):
        lit = np.abs(self._lamps - self._at).max(1) <= 1
        return {"x": self._at[0], "y": self._at[1], "lamps": lit.astype(np.int8), "marks": self._marks}


class Panel(gymnasium.Env):
    """Switches, each with an action that flips it. Every combination is a state."""

    def __init__(self, switches):
        self.action_space, self.observation_space = spaces.Discrete(switches), spaces.MultiBinary(switches)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self._on = self.np_random.integers(2, size=self.action_space.n, dtype=np.int8)
        return self._on.copy(), {}

    def step(self, action):
        self._on[action] ^= 1
        return self._on.copy(), 0.0, False, False, {}


class Desk(gymnasium.Env):
    """A gripper and blocks, for effects. Its `dials` are further sensors, which follow the hand."""

    def __init__(self, blocks=3, dials=1):
        self._names = [f"b{i}" for i in range(blocks)]
        self._mix = np.random.default_rng(0).normal(0, 8, (dials, 3))
        self.action_space = spaces.Box(-1, 1, (4,))
        sizes = dict.fromkeys(["hand", *self._names], 3) | {"grip": 1, "dials": dials}
        self.observation_space = spaces.Dict({k: spaces.Box(-9, 9, (n,), float) for k, n in sizes.items()})

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self._blocks = self.np_random.uniform([-0.25, -0.25, 0.02], [0.25, 0.25, 0.02], (len(self._names), 3))
        self._hand = self.np_random.uniform([-0.1, -0.1, 0.15], [0.1, 0.1, 0.17])
        self._grip, self._held = 1.0, None
        return self._sense(), {}

    def step(self, action):
        self._hand = np.clip(self._hand + 0.03 * action[:3], [-0.3, -0.3, 0.02], 0.3)
        was_open, self._grip = self._grip > 0, float(action[3])
        gaps = np.linalg.norm(self._blocks - self._hand, axis=1)
        if self._grip > 0:
            self._blocks[:, 2], self._held = 0.02, None
        elif was_open and gaps.min() < 0.025:
            self._held = gaps.argmin()
        if self._held is not None:
            self._blocks[self._held] = self._hand
        return self._sense(), 0.0, False, False, {}

    def _sense(self):
        own = {"hand": self._hand, "grip": np.array([self._grip]), "dials": np.sin(self._mix @ self._hand)}
        return own | dict(zip(self._names, self._blocks.copy(), strict=True))


class Swing(PendulumEnv):
    """A pendulum, for networks. Its `dials` are further sensors, which follow the angle and the speed."""

    def __init__(self, dials=1):
        super().__init__()
        self._mix = np.random.default_rng(0).normal(size=(dials, 3)) / [1, 1, 8]
        self.observation_space = spaces.Box(-8, 8, (3 + dials,), float)

    def _get_obs(self):
        return np.r_[own := super()._get_obs(), np.sin(self._mix @ own)]


def _purpose(world, steps, args, **sections):
    return {"env": f"{__file__}:{world}", "args": args, "episode_steps": steps, **sections}


def yard(side=10, lamps=1, marks=1, missions=2, needs=0, avoid=0):
    cells = [divmod(int(cell), side) for cell in np.random.default_rng(1).permutation(side * side)]
    at = [f"x == {x} and y == {y}" for x, y in cells if x != side // 2]
    return _purpose(
        "Yard",
        6 * side,
        {"side": side, "lamps": lamps, "marks": marks},
        missions={f"visit{i}": {"goal": at[i], "utility": "1 + lamps[0]"} for i in range(missions)},
        needs={f"near{i}": f"distance([x, y], {list(cells[i])}) < 3" for i in range(needs)},
        avoid={f"hole{i}": at[-1 - i] for i in range(avoid)},
    )


def panel(switches):
    return _purpose("Panel", 40, {"switches": switches}, missions={"light": "all(observation[:2] == 1)"})


def desk(blocks=3, dials=1, missions=1, avoid=0, gather=0):
    spots = np.random.default_rng(1).uniform(-0.2, 0.2, (missions + avoid, 2)).round(3).tolist()
    goals = {f"put{i}": f"distance(b{i % blocks}, {[*spots[i], 0.02]}) < 0.04" for i in range(missions)}
    kinds = {"blocks": [f"b{i}" for i in range(blocks)], "litter": [f"b{i}" for i in range(gather or 1)]}
    return _purpose(
        "Desk",
        100,
        {"blocks": blocks, "dials": dials},
        kinds=kinds,
        missions=goals | ({"gather": "all(b[0] > 0 for b in litter)"} if gather else {}),
        avoid={f"lamp{i}": f"distance(hand, {[*spots[-1 - i], 0.14]}) < 0.02" for i in range(avoid)},
    )


def swing(dials=1):
    upright = "abs(atan2(observation[1], observation[0])) < 0.2 and abs(observation[2]) < 1"
    return _purpose("Swing", 200, {"dials": dials}, missions={"upright": upright})
