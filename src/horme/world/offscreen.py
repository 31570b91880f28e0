"""Lets MuJoCo and pygame draw on a Linux machine that has no display."""

import atexit
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes.util import find_library
from typing import Any

import numpy as np

from horme.errors import HormeError

IF_OFFERED = "auto"  # a render mode: `rgb_array` for a world that offers it, and otherwise none

_MUJOCO_WORLDS = ("gymnasium.envs.mujoco", "gymnasium_robotics")

OFFSCREEN_HINT = (
    "Without a display, MuJoCo needs OSMesa (`apt-get install libosmesa6`, MUJOCO_GL=osmesa) "
    "or EGL (MUJOCO_GL=egl)."
)


def prepare_offscreen() -> None:
    """Choose an installed offscreen backend, unless there is a display or the user has chosen."""
    atexit.register(_leave_contexts_to_the_system)
    if _has_display():
        return
    os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
    os.environ.setdefault("SDL_AUDIODRIVER", "dummy")
    # OSMesa comes first because EGL can be installed and still have no device to draw on.
    if library := next(filter(find_library, ("OSMesa", "EGL")), None):
        os.environ.setdefault("MUJOCO_GL", library.lower())


def check_window(env: Any) -> None:
    """Refuse a MuJoCo world that has no display for its window: it would abort the process."""
    modules = (kind.__module__ for kind in type(getattr(env, "unwrapped", env)).__mro__)
    if not _has_display() and any(module.startswith(_MUJOCO_WORLDS) for module in modules):
        raise HormeError("There is no display for the world's window. Leave out --render, or use --video.")


@contextmanager
def undisturbed(env: Any) -> Iterator[None]:
    """Undo what drawing does to a simulation. Some recompute their physics for each picture."""
    inner = getattr(env, "unwrapped", env)
    # Array by array, since MuJoCo 3.3.0 has no mj_copyData.
    parts = {name: getattr(inner.data, name) for name in dir(inner.data)} if _is_mujoco(env) else {}
    physics = {name: part.copy() for name, part in parts.items() if isinstance(part, np.ndarray)}
    generator = getattr(inner, "_np_random", None)
    luck = generator.bit_generator.state if generator else None
    try:
        yield
    finally:
        for name, values in physics.items():
            # Those of contacts may have changed in size, and each step works them out anew.
            if (part := getattr(inner.data, name)).shape == values.shape and part.flags.writeable:
                part[...] = values
        if generator:
            generator.bit_generator.state = luck


def is_safe_to_draw(env: Any) -> bool:
    """False for a MuJoCo world that has nothing to draw on."""
    has_surface = _has_display() or os.environ.get("MUJOCO_GL") in ("osmesa", "egl")
    return not _is_mujoco(env) or has_surface


def _is_mujoco(env: Any) -> bool:
    inner, mujoco = getattr(env, "unwrapped", env), sys.modules.get("mujoco")
    return bool(
        mujoco and isinstance(getattr(inner, "data", None), mujoco.MjData) and hasattr(inner, "model")
    )


def _has_display() -> bool:
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def _leave_contexts_to_the_system() -> None:
    # Gymnasium's viewer frees its context once more as Python shuts down, even after close. OpenGL is
    # unloaded by then, so a run that went well would end in tracebacks.
    for name in ("mujoco.osmesa", "mujoco.egl"):
        if backend := sys.modules.get(name):
            backend.GLContext.free = lambda _: None
