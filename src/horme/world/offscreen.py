"""Lets MuJoCo and pygame draw on a Linux machine that has no display."""

import os
import sys
from ctypes.util import find_library

OFFSCREEN_HINT = (
    "Without a display, MuJoCo needs OSMesa (`apt-get install libosmesa6`, MUJOCO_GL=osmesa) "
    "or EGL (MUJOCO_GL=egl)."
)


def prepare_offscreen() -> None:
    """Choose an installed offscreen backend, unless there is a display or the user has chosen."""
    if sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        return
    os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
    # OSMesa comes first because EGL can be installed and still have no device to draw on.
    if library := next(filter(find_library, ("OSMesa", "EGL")), None):
        os.environ.setdefault("MUJOCO_GL", library.lower())
