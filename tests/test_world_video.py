"""Recording worlds, with and without a display."""

import os
import subprocess
import sys

import imageio.v2 as imageio
import numpy as np
import pytest
from gymnasium import spaces

from horme.errors import HormeError
from horme.world.gym import open_world
from horme.world.spec import WorldSpec
from horme.world.video import record

# It acts before it films, so the simulator is imported before any renderer is asked for.
FILM = """
import sys
import numpy as np
from horme.errors import HormeError
from horme.world.gym import open_world
from horme.world.spec import WorldSpec
from horme.world.video import record

spec = WorldSpec(sys.argv[1])
world = open_world(spec)
code = np.ones(world.actions.size)
world.reset(0)
world.step(code)
print("acted")
world = open_world(spec, render_mode="rgb_array")
try:
    with record(sys.argv[2], world) as add_frame:
        world.reset(0)
        for _ in range(3):
            world.step(code)
            add_frame()
except HormeError as error:
    print(error)
world.close()
"""
FETCH = "gymnasium_robotics:FetchPush-v4"


def film(env, file, **variables):
    """Film in a new process that has no display: a graphics backend is chosen once per process."""
    graphics = {"DISPLAY", "WAYLAND_DISPLAY", "MUJOCO_GL", "PYOPENGL_PLATFORM", "SDL_VIDEODRIVER"}
    environ = {key: value for key, value in os.environ.items() if key not in graphics} | variables
    command = [sys.executable, "-c", FILM, env, file]
    return subprocess.run(command, env=environ, capture_output=True, text=True, check=True)


@pytest.mark.parametrize(("env", "shape"), [(FETCH, (480, 480, 3)), ("CartPole-v1", (400, 600, 3))])
def test_a_world_is_filmed_quietly_without_a_display(env, shape, tmp_path):
    result = film(env, tmp_path / "clip.mp4")
    if "libosmesa6" in result.stdout and not os.environ.get("CI"):
        pytest.skip("needs OSMesa or EGL")
    assert (result.stdout, result.stderr) == ("acted\n", "")
    frames = imageio.mimread(tmp_path / "clip.mp4")
    assert [frame.shape for frame in frames] == [shape] * 3
    assert frames[0].std() > 10
    assert (frames[0] != frames[2]).any()


@pytest.fixture
def fading():
    """A world whose picture is darker each time, at 10 frames a second."""
    shades = iter([200, 100])

    class Fading:
        observation_space = action_space = spaces.Discrete(2)
        reset = step = None
        render_mode = "rgb_array"

        def __init__(self):
            self.metadata = {"render_fps": 10}

        def render(self):
            return np.full((5, 7, 3), next(shades), np.uint8)

    return open_world(WorldSpec(), Fading)


def test_a_gif_holds_the_frames_at_the_worlds_pace(fading, tmp_path):
    with record(tmp_path / "clip.gif", fading) as add_frame:
        add_frame()
        add_frame()
    with imageio.get_reader(tmp_path / "clip.gif") as gif:
        assert [frame[0, 0, 0] for frame in gif] == [200, 100]
        assert gif.get_meta_data()["duration"] == 100


@pytest.mark.parametrize(
    ("name", "message"), [("clip.txt", ".mp4 or .gif"), ("absent/clip.mp4", "no folder")]
)
def test_a_bad_file_name_is_refused_at_once(name, message, fading, tmp_path):
    with pytest.raises(HormeError, match=message), record(tmp_path / name, fading):
        pass


def test_a_world_that_cannot_render_is_refused_at_once(tmp_path):
    world = open_world(WorldSpec("CartPole-v1"))
    with pytest.raises(HormeError, match="cannot render"), record(tmp_path / "clip.mp4", world):
        pass


def test_a_missing_extra_says_how_to_install_it(fading, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "imageio_ffmpeg", None)
    with pytest.raises(HormeError, match=r'pip install "\.\[video\]"'), record(tmp_path / "clip.mp4", fading):
        pass


def test_a_failed_run_leaves_an_earlier_video_as_it_was(fading, tmp_path):
    (clip := tmp_path / "clip.gif").write_text("earlier")
    with pytest.raises(HormeError, match="cannot render"), record(clip, fading) as add_frame:
        for _ in range(3):  # one more than the world has
            add_frame()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_a_mujoco_window_without_a_display_is_refused(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(HormeError, match="no display"):
        open_world(WorldSpec(FETCH), render_mode="human")
