"""Two unlike arms at a long table, as a PettingZoo parallel environment. Neither reaches both ends."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import mujoco
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from horme.envs.base import Sensors, real, require
from horme.envs.canvas import Picture
from horme.envs.props import OPENING, PROPS, gripper, scene
from horme.envs.tabletop import HIGHEST, LOWEST, SPEED, SUBSTEPS, named

LENGTH = 0.55  # from the middle of the table to each end
ENDS = {"west": -1, "east": 1}
LOOSE = ("block", "jar", "apple", "pear", "banana", "orange")
MOST_OBJECTS = 3
STARTS = np.array([[0.3, -0.2], [0.43, 0.2]])  # the corners of an end, in which objects and the tray start
OVERLAP = 0.07  # by which each arm reaches past the meeting line
POST = np.array([0.5, 0.2])  # the crane's
# The crane's axes, in the table's: up, forwards and to its left.
FRAME = np.array([[0, 0, 1], [-0.8, -0.6, 0], [0.6, -0.8, 0]])


class Arm(NamedTuple):
    joints: slice  # in MuJoCo's positions, and in its controls: x, y, z and each finger
    actions: spaces.Box


class TwoArms(ParallelEnv):  # type: ignore[misc]  # PettingZoo has no types
    """A `gantry` in the west and a `crane` in the east. Objects start at one end, and a tray at the other.

    Args:
        objects: kinds of object. One that is listed twice is numbered: `block1`, `block2`.
        tray: the end at which the tray stands; by default either.
        meet: the x about which the arms' reaches overlap.
        max_cycles: the steps of an episode.
    """

    metadata = {"name": "two_arms_v0", "render_modes": ["rgb_array"], "render_fps": 25}  # noqa: RUF012

    def __init__(
        self,
        objects: Sequence[str] = ("block",),
        *,
        tray: str | None = None,
        meet: float = 0.0,
        max_cycles: int = 200,
        render_mode: str | None = None,
    ) -> None:
        require(
            set(objects) <= set(LOOSE) and 0 < len(objects) <= MOST_OBJECTS,
            f"objects must be a list of 1 to {MOST_OBJECTS}, drawn from {', '.join(LOOSE)}.",
        )
        require(tray in (None, *ENDS), "tray must be west or east.")
        require(abs(meet) <= 0.1, "meet must lie between -0.1 and 0.1.")
        require(max_cycles >= 1, "max_cycles must be 1 or more.")
        require(render_mode in (None, "rgb_array"), "render_mode must be 'rgb_array' or None.")
        self._loose, self._tray, self._meet = named(objects), tray, meet
        self.max_cycles, self.render_mode = max_cycles, render_mode
        self._arms = {
            "gantry": Arm(slice(0, 5), spaces.Box(-1.0, 1.0, (4,), np.float32)),
            "crane": Arm(
                slice(5, 10), spaces.Box(*np.array([[0, 0, -3, -3, -3], [1, 1, 3, 3, 3]], np.float32))
            ),
        }
        self.possible_agents, self.agents = list(self._arms), list[str]()
        # Each hand collides with the table, the objects and the other hand, but not with itself.
        hands = [
            gripper("gantry ", 'contype="3" conaffinity="4"'),
            gripper("crane ", 'contype="5" conaffinity="2" rgba="0.85 0.5 0.1 1"'),
        ]
        self.model = mujoco.MjModel.from_xml_string(
            scene(self._loose | {"tray": PROPS["tray"]}, hands, LENGTH)
        )
        self.data = mujoco.MjData(self.model)
        self._places = {name: self.data.body(name).xpos for name in (*self._loose, "tray")}
        places: Sensors = {
            name: spaces.Box(-np.inf, np.inf, (3,), float) for name in ("hand", "peer", *self._places)
        }
        self._sensors = spaces.Dict(places | {"grip": real(0, 2 * OPENING)})
        self._rng, self._steps = np.random.default_rng(), 0
        self._renderer: mujoco.Renderer | None = None

    def observation_space(self, agent: str) -> spaces.Dict:
        return self._sensors

    def action_space(self, agent: str) -> spaces.Box:
        return self._arms[agent].actions

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Sensors], dict[str, dict[str, Any]]]:
        self._rng = rng = self._rng if seed is None else np.random.default_rng(seed)
        self.agents, self._steps, data = list(self._arms), 0, self.data
        mujoco.mj_resetData(self.model, data)
        for arm, end in zip(self._arms.values(), ENDS.values(), strict=True):
            home = [*rng.uniform(-0.05, 0.05, 2) + np.array([0.27 * end, 0]), 0.17, OPENING, OPENING]
            data.qpos[arm.joints] = data.ctrl[arm.joints] = home
        end = ENDS[self._tray] if self._tray else rng.choice([-1, 1])
        data.mocap_pos[0] = [*rng.uniform(*STARTS) * [end, 1], PROPS["tray"].height]
        # Each object has its own lane, so that none starts on another.
        lanes = np.linspace(STARTS[0, 1] - 0.05, STARTS[1, 1] + 0.05, len(self._loose) + 1)
        for (name, prop), lane in zip(self._loose.items(), rng.permutation(len(self._loose)), strict=True):
            x, y = rng.uniform(*STARTS[:, 0]), rng.uniform(lanes[lane] + 0.05, lanes[lane + 1] - 0.05)
            data.joint(name).qpos[:3] = [-end * x, y, prop.height]
        mujoco.mj_step(self.model, data, 2 * SUBSTEPS)
        return self._sense(), {name: {} for name in self._arms}

    def step(self, actions: Mapping[str, NDArray[Any]]) -> tuple[dict[str, Any], ...]:
        arms, data = self._arms, self.data
        gantry, crane = (np.clip(actions[name], a.actions.low, a.actions.high) for name, a in arms.items())
        lead = _on_table(data.qpos[:3] + SPEED * gantry[:3])
        lead[0] = min(lead[0], self._meet + OVERLAP)
        data.ctrl[:3], data.ctrl[3:5] = lead, OPENING * (gantry[3] + 1) / 2
        lead = _on_table(data.qpos[5:8] + crane[2:] @ FRAME / 100)
        boom, longest = lead[:2] - POST, POST[0] - self._meet + OVERLAP
        lead[:2] = POST + boom * longest / max(float(np.hypot(*boom)), longest)
        data.ctrl[5:8], data.ctrl[8:10] = lead, OPENING * (1 - crane[:2])
        mujoco.mj_step(self.model, data, SUBSTEPS)
        self._steps += 1
        is_over = self._steps >= self.max_cycles
        self.agents = [] if is_over else self.agents
        rewards, terminations, truncations = (dict.fromkeys(arms, value) for value in (0.0, False, is_over))
        return self._sense(), rewards, terminations, truncations, {name: {} for name in arms}

    def render(self) -> Picture | None:
        if not self.render_mode:
            return None
        self._renderer = self._renderer or mujoco.Renderer(self.model, 360, 480)
        self._renderer.update_scene(self.data, "front")
        return self._renderer.render()

    def close(self) -> None:
        if self._renderer:
            self._renderer.close()
            self._renderer = None

    def _sense(self) -> dict[str, Sensors]:
        mujoco.mj_kinematics(self.model, self.data)  # a step leaves positions one substep behind
        joints = [self.data.qpos[arm.joints] for arm in self._arms.values()]
        return {
            name: {key: place.copy() for key, place in self._places.items()}
            | {"hand": own[:3].copy(), "peer": other[:3].copy()}
            | {"grip": np.array(min(max(own[3:].sum(), 0), 2 * OPENING))}
            for name, own, other in zip(self._arms, joints, joints[::-1], strict=True)
        }


def _on_table(point: NDArray[Any]) -> NDArray[Any]:
    return point.clip([-0.5, -0.27, LOWEST[2]], [0.5, 0.27, HIGHEST[2]])
