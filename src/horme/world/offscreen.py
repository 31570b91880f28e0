"""Lets MuJoCo and pygame draw on a Linux machine that has no display."""

import atexit
import os
import sys
from ctypes.util import find_library

OFFSCREEN_HINT = (
    "Without a display, MuJoCo needs OSMesa (`apt-get install libosmesa6`, MUJOCO_GL=osmesa) "
    "or EGL (MUJOCO_GL=egl)."
)


def prepare_offscreen() -> None:
    """Choose an installed offscreen backend, unless there is a display or the user has chosen."""
    atexit.register(_leave_contexts_to_the_system)
    if sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        return
    os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
    # OSMesa comes first because EGL can be installed and still have no device to draw on.
    if library := next(filter(find_library, ("OSMesa", "EGL")), None):
        os.environ.setdefault("MUJOCO_GL", library.lower())


def _leave_contexts_to_the_system() -> None:
    # Gymnasium's viewer frees its context once more as Python shuts down, even after close. OpenGL is
    # unloaded by then, so a run that went well would end in tracebacks.
    for name in ("mujoco.osmesa", "mujoco.egl"):
        if backend := sys.modules.get(name):
            backend.GLContext.free = lambda _: None
