"""A gripper over a table, with contacts from MuJoCo. The default scene is that of Romero et al. (2019)."""

from collections import Counter
from collections.abc import Sequence
from itertools import cycle, islice
from typing import Any

import gymnasium
import mujoco
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from horme.envs import camera as eye
from horme.envs.base import Sensors, real, require, whole
from horme.envs.canvas import Picture
from horme.envs.props import BUTTON, CHEST, CLUTTER, LID_TRAVEL, OPENING, PROPS, REACH, Prop, scene

SUBSTEPS = 8  # of 5 ms
SPEED = 0.04  # how far a full action leads the hand
LOWEST, HIGHEST = np.array([-REACH, -REACH, 0.014]), np.full(3, REACH)
SPREAD = 0.24  # objects start within this of the middle
ROOM = 0.025  # between them
PRESSED = 0.006
REFLEX = 8  # steps
MOST_OBJECTS = 16
SIDES = {"left": (0, -1), "right": (0, 1), "front": (1, -1), "back": (1, 1)}


class Tabletop(gymnasium.Env[Sensors, Any]):
    """Actions move the hand along x, y and z, and set the gripper from shut (-1) to open (1).

    Args:
        objects: kinds of object. One that is listed twice is numbered: `apple1`, `apple2`.
        clutter: how many more objects, of assorted kinds.
        locked: an object that starts in a chest, whose lid opens once a button is pressed.
        side: where containers and the box stand; by default anywhere.
        noise: whether to add a sensor that reads at random.
        reflex: whether the gripper shuts for a moment when something comes between its pads. By default it
            does if there is a jar.
        camera: whether a pan-tilt camera's `image`, `depth` and `gaze` replace the objects' positions. Two
            more actions set its pan and tilt, in radians.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 25}  # noqa: RUF012

    def __init__(
        self,
        objects: Sequence[str] = ("box", "ball", "jar"),
        *,
        clutter: int = 0,
        locked: str | None = None,
        side: str | None = None,
        noise: bool = False,
        reflex: bool | None = None,
        camera: bool = False,
        render_mode: str | None = None,
    ) -> None:
        require(set(objects) <= set(PROPS), f"objects must be a list drawn from {', '.join(PROPS)}.")
        require(
            0 <= clutter <= MOST_OBJECTS - len(objects), f"The table holds {MOST_OBJECTS} objects at most."
        )
        require(side in (None, *SIDES), f"side must be one of {', '.join(SIDES)}.")
        require(render_mode in (None, "rgb_array"), "render_mode must be 'rgb_array' or None.")
        self._props = named(objects, clutter)
        loose = [name for name, prop in self._props.items() if not prop.fixed]
        require(locked in (None, *loose), f"locked must be one of {', '.join(loose)}.")
        self._props |= {"chest": CHEST, "button": BUTTON} if locked else {}
        self._locked, self._side, self._noise = locked, side, noise
        self._loose, self._has_reflex = loose, "jar" in self._props if reflex is None else reflex
        self.model = mujoco.MjModel.from_xml_string(scene(self._props))
        self.data = mujoco.MjData(self.model)
        self._places = {
            name: self.data.body("cap" if name == "button" else name).xpos for name in self._props
        }
        self._pads = {self.model.geom(name).id for name in ("left", "right")}
        self._renderer: mujoco.Renderer | None = None
        self.render_mode = render_mode

        self.action_space = spaces.Box(-1.0, 1.0, (4,), np.float32)
        placed = ["hand"] if camera else ["hand", *self._props]
        sensors: Sensors = {name: spaces.Box(-np.inf, np.inf, (3,), float) for name in placed}
        self._camera = eye.Camera(self.model) if camera else None
        if camera:
            arm = self.action_space
            self.action_space = spaces.Box(np.r_[arm.low, eye.LOWEST], np.r_[arm.high, eye.HIGHEST])
            sensors |= eye.SENSORS
        extras = {
            "lit": ("jar" in self._props, whole(1)),
            "lid": (locked, real(0, 1)),
            "noise": (noise, real(0, 1)),
        }
        sensors |= {name: space for name, (wanted, space) in extras.items() if wanted}
        self.observation_space = spaces.Dict(sensors | {"grip": real(0, 2 * OPENING)})

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Sensors, dict[str, Any]]:
        super().reset(seed=seed)
        data = self.data
        mujoco.mj_resetData(self.model, data)
        data.qpos[:5] = data.ctrl[:5] = [*self.np_random.uniform(-0.1, 0.1, 2), 0.17, OPENING, OPENING]
        for name, spot in self._lay_out().items():
            place = [*spot, self._props[name].height + (CHEST.height if name == self._locked else 0)]
            if self._props[name].fixed:
                data.mocap_pos[self.model.body(name).mocapid[0]] = place
            else:
                data.joint(name).qpos[:3] = place
        self._reflex, self._was_between = 0, False
        if self._camera:
            self._camera.turn(eye.AT_REST)
        mujoco.mj_step(self.model, data, 2 * SUBSTEPS)
        return self._sense()

    def step(self, action: Any) -> tuple[Sensors, float, bool, bool, dict[str, Any]]:
        if self._camera:
            self._camera.turn(action[4:])
        data, action = self.data, np.clip(action, -1, 1)
        if self._has_reflex:
            between = self._is_anything_between()
            self._reflex = REFLEX if between and not self._was_between else self._reflex - 1
            self._was_between = between
        data.ctrl[:3] = np.clip(data.qpos[:3] + SPEED * action[:3], LOWEST, HIGHEST)
        data.ctrl[3:5] = 0 if self._reflex > 0 else OPENING * (action[3] + 1) / 2
        if self._locked and data.joint("button").qpos[0] > PRESSED:
            # The lid slides away from the middle of the table.
            data.ctrl[5] = np.copysign(LID_TRAVEL, self._places["chest"][0])
        mujoco.mj_step(self.model, data, SUBSTEPS)
        sensors, truth = self._sense()
        return sensors, 0.0, False, False, truth

    def render(self) -> Picture | None:
        if not self.render_mode:
            return None
        self._renderer = self._renderer or mujoco.Renderer(self.model, 360, 480)
        if "jar" in self._props:
            glow = [1, 0.95, 0.3] if "jar" in self._grasped() else [0.6, 0.75, 0.8]
            self.model.geom_rgba[self.model.body("jar").geomadr[0], :3] = glow
        self._renderer.update_scene(self.data, "front")
        return self._renderer.render()

    def close(self) -> None:
        if self._camera:
            self._camera.close()
        if self._renderer:
            self._renderer.close()
            self._renderer = None

    def _lay_out(self) -> dict[str, NDArray[Any]]:
        """Spots on the table at which nothing overlaps, found for the largest objects first."""
        names = sorted(
            self._props.keys() - {self._locked}, key=lambda name: (-self._props[name].radius, name)
        )
        for _ in range(1000):
            spots, radii = np.empty((0, 2)), np.empty(0)
            for prop in (self._props[name] for name in names):
                edge = min(SPREAD, REACH - prop.radius)
                tries = self.np_random.uniform(-edge, edge, (50, 2))
                if prop.fixed and self._side:
                    axis, sign = SIDES[self._side]
                    tries[:, axis] = sign * (edge - np.abs(tries[:, axis]) / 4)
                if prop is CHEST:
                    tries[:, 0] = np.copysign(0.1 + np.abs(tries[:, 0]) / 10, tries[:, 0])
                gaps = np.linalg.norm(tries[:, None] - spots, axis=2) - radii
                if not (free := (gaps > prop.radius + ROOM).all(1)).any():
                    break
                spots, radii = np.vstack([spots, tries[free.argmax()]]), np.append(radii, prop.radius)
            else:
                found = dict(zip(names, spots, strict=True))
                return found | ({self._locked: found["chest"]} if self._locked else {})
        raise ValueError("These objects do not fit on the table. Use fewer, or smaller ones.")

    def _is_anything_between(self) -> bool:
        room = (0.012, self.data.qpos[3], 0.02)
        return any((np.abs(self._places[name] - self.data.qpos[:3]) < room).all() for name in self._loose)

    def _grasped(self) -> list[str]:
        """The objects that both pads press on from opposite sides."""
        contacts, data = self.data.contact, self.data
        sideways = contacts.geom[np.abs(contacts.frame[:, 1]) > 0.5].tolist()
        held = [
            {self.model.geom_bodyid[sum(pair) - pad] for pair in sideways if pad in pair}
            for pad in self._pads
        ]
        return [data.body(body).name for body in held[0] & held[1]]

    def _sense(self) -> tuple[Sensors, dict[str, Any]]:
        data = self.data
        mujoco.mj_kinematics(self.model, data)  # a step leaves positions one substep behind
        grasped = self._grasped()
        places = {name: place.copy() for name, place in self._places.items()}
        sensors = (self._camera.sense(data) if self._camera else places) | {
            "hand": data.qpos[:3].copy(),
            "grip": np.array(min(max(data.qpos[3:5].sum(), 0), 2 * OPENING)),
        }
        if "jar" in self._props:
            sensors["lit"] = np.array("jar" in grasped, np.int64)
        if self._locked:
            sensors["lid"] = np.array(min(abs(data.joint("lid").qpos[0]) / LID_TRAVEL, 1.0))
        if self._noise:
            sensors["noise"] = np.array(self.np_random.random())
        return sensors, {"grasped": grasped} | ({"places": places} if self._camera else {})


def named(objects: Sequence[str], clutter: int = 0) -> dict[str, Prop]:
    counts, seen, props = Counter(objects), Counter[str](), {}
    for kind in objects:
        seen[kind] += 1
        props[f"{kind}{seen[kind]}" if counts[kind] > 1 else kind] = PROPS[kind]
    return props | {f"clutter{i}": PROPS[kind] for i, kind in enumerate(islice(cycle(CLUTTER), clutter), 1)}
