"""Lets MuJoCo draw on a Linux machine that has no display."""

import os
import sys
from ctypes.util import find_library

OFFSCREEN_HINT = (
    "Without a display, MuJoCo needs OSMesa (`apt-get install libosmesa6`, MUJOCO_GL=osmesa) "
    "or EGL (MUJOCO_GL=egl)."
)


def prepare_offscreen() -> None:
    """Choose an installed offscreen backend, unless there is a display or the user has chosen."""
    if sys.platform == "linux" and not any(map(os.environ.get, ("MUJOCO_GL", "DISPLAY", "WAYLAND_DISPLAY"))):
        # OSMesa comes first because EGL can be installed and still have no device to draw on.
        library = next(filter(find_library, ("OSMesa", "EGL")), None)
        if library:
            os.environ["MUJOCO_GL"] = library.lower()
