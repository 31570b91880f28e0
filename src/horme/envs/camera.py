"""A narrow pan-tilt camera beside the tabletop. It gives small pictures with depth, cheaply."""

import copy
import importlib
import os
import weakref
from collections.abc import Callable
from typing import Any

import mujoco
import numpy as np
from gymnasium import spaces

from horme.envs.base import Sensors

POSITION = np.array([-0.5, 0.0, 0.8])
FIELD_OF_VIEW = 0.28  # radians, each way: about 0.27 m of the table's 0.66 m
PIXELS = 64
# Pan turns left from the x axis, and tilt down from the level.
LOWEST, HIGHEST = np.array([-1.2, 0.6], np.float32), np.array([1.2, 1.4], np.float32)
AT_REST = np.array([0.0, 1.0])  # towards the middle of the table
CLOTH = (0.25, 0.15, 0.35)  # the usual table is as white as the bowls

SENSORS = {
    "image": spaces.Box(0, 255, (PIXELS, PIXELS, 3), np.uint8),
    "depth": spaces.Box(0, np.inf, (PIXELS, PIXELS), np.float32),
    "gaze": spaces.Box(LOWEST, HIGHEST),
}


class Camera:
    """It has no body: it touches nothing, and turns to any `gaze` within one step."""

    def __init__(self, model: mujoco.MjModel) -> None:
        self.gaze = AT_REST
        self._model = model
        model.geom_rgba[0, :3] = CLOTH
        model.vis.global_.fovy = np.degrees(FIELD_OF_VIEW)
        self._scene, self._options = mujoco.MjvScene(model, 200), mujoco.MjvOption()
        self._surface: Any = None
        self._context: mujoco.MjrContext | None = None
        self._release: Callable[[], object] = lambda: None

    def turn(self, gaze: Any) -> None:
        self.gaze = np.clip(gaze, LOWEST, HIGHEST)

    def sense(self, data: mujoco.MjData) -> Sensors:
        context = self._context = self._context or self._open()
        self._surface.make_current()
        (pan, tilt), view = self.gaze, mujoco.MjvCamera()
        view.azimuth, view.elevation, view.distance = np.degrees(pan), -np.degrees(tilt), 1
        view.lookat = np.add(
            POSITION, [np.cos(tilt) * np.cos(pan), np.cos(tilt) * np.sin(pan), -np.sin(tilt)]
        )
        mujoco.mjv_updateScene(
            self._model, data, self._options, None, view, mujoco.mjtCatBit.mjCAT_ALL, self._scene
        )
        image, buffer = np.empty((PIXELS, PIXELS, 3), np.uint8), np.empty((PIXELS, PIXELS), np.float32)
        frame = mujoco.MjrRect(0, 0, PIXELS, PIXELS)
        mujoco.mjr_render(frame, self._scene, context)
        mujoco.mjr_readPixels(image, buffer, frame, context)
        near, far = self._scene.camera[0].frustum_near, self._scene.camera[0].frustum_far
        depth = near / (1 - buffer * (1 - near / far))
        return {"image": image[::-1], "depth": depth[::-1], "gaze": self.gaze.astype(np.float32)}

    def close(self) -> None:
        self._release()
        self._surface = self._context = None

    def _open(self) -> mujoco.MjrContext:
        # MuJoCo reads this variable on import, which may have come before it was set.
        backend = os.environ.get("MUJOCO_GL")
        library = importlib.import_module(f"mujoco.{backend}" if backend in ("osmesa", "egl") else "mujoco")
        self._surface = library.GLContext(PIXELS, PIXELS)
        self._surface.make_current()
        # A copy is made coarse, so that videos stay fine.
        coarse = copy.copy(self._model)
        quality = coarse.vis.quality
        quality.offsamples, quality.numslices, quality.numstacks, quality.numquads = 0, 12, 8, 1
        coarse.vis.global_.offwidth = coarse.vis.global_.offheight = PIXELS
        context = mujoco.MjrContext(coarse, mujoco.mjtFontScale.mjFONTSCALE_50)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, context)
        self._release = weakref.finalize(self, _free, self._surface, context)
        return context


def _free(surface: Any, context: mujoco.MjrContext) -> None:
    surface.make_current()  # or another camera's resources would be freed
    context.free()
    surface.free()
