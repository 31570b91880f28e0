"""Clips are filmed on the side: they take no steps, change no learning, and are never missed."""

import base64
import io
import json
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from test_cli import WORLD, _project, cli, contents, data, process  # noqa: F401
from test_report import Page

import horme
from horme.report import camera, files, filming, write_report
from horme.world.gym import open_world
from horme.world.spec import WorldSpec

LAKE = "env: FrozenLake-v1\nargs: {is_slippery: false}\nmissions: {cross: observation == 15}"
TABLE = Path(__file__).parents[1] / "examples" / "play.yaml"


def learned(folder):
    return [contents(folder)[name] for name in ("arrays.safetensors", "memory.json")]


def test_a_clip_is_kept_and_embedded_and_learning_is_the_same():
    Path("lake.yaml").write_text(LAKE)
    data("learn lake.yaml --out filmed --steps 700")
    data("learn lake.yaml --out plain --steps 700 --no-clips")
    assert learned("filmed") == learned("plain")
    assert files.CLIPS not in contents("plain")
    (clip,) = files.read_clips(Path("filmed"))
    assert clip.met
    assert Image.open(io.BytesIO(base64.b64decode(clip.webp))).n_frames > 3
    sources = [attributes["src"] for tag, attributes in Page("filmed/report.html").tags if tag == "img"]
    assert sources == [f"data:image/webp;base64,{clip.webp}"]

    Path("filmed", files.CLIPS).unlink()
    data("live filmed --steps 100")
    assert files.read_clips(Path("filmed"))[0].step > 700
    Path("filmed/purpose.yaml").write_text(LAKE.replace("15", "14"))
    assert "clips" not in Page(write_report("filmed")).sections


def test_drawing_fetch_does_not_change_its_physics(monkeypatch):
    picture = np.zeros((4, 4, 3))
    monkeypatch.setattr("gymnasium.envs.mujoco.mujoco_rendering.MujocoRenderer.render", lambda *_: picture)

    def rows(draws):
        world = open_world(WorldSpec("gymnasium_robotics:FetchPickAndPlace-v4"), render_mode="auto")
        seen = [world.reset(0)]
        for action in np.random.default_rng(0).uniform(-1, 1, (4, 4)):
            if draws:
                world.frame()
            seen.append(world.step(action)[0])
        world.close()
        return np.array(seen)

    assert (rows(True) == rows(False)).all()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"rgb_array", "human"', '"human"'),
        ("self, render_mode=None):", "self):\n        render_mode = None"),
        ("return np.full(", "raise OSError('no screen', "),
    ],
    ids=["offers none", "takes no mode", "fails to draw"],
)
def test_a_world_that_cannot_draw_learns_in_silence(old, new, monkeypatch):
    monkeypatch.setattr(camera, "PATIENCE", 0)
    Path("dot.py").write_text(WORLD.replace(old, new))
    result = cli("learn dot.yaml --out m --steps 400 --json")
    assert (result.exit_code, result.stderr) == (0, "")
    assert json.loads(result.stdout)["desires"]["go"]["tests"] > 2
    assert files.CLIPS not in contents("m")


def test_a_machine_with_no_opengl_learns_in_silence(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("MUJOCO_GL", "glfw")
    result = process(f"learn '{TABLE}' --out m --steps 20")
    assert (result.returncode, result.stderr) == (0, "")


def test_slow_pictures_are_given_up_and_python_takes_none_unless_asked(monkeypatch):
    Path("lake.yaml").write_text(LAKE)
    robot, taken = horme.Robot("lake.yaml", render_mode="auto"), []
    monkeypatch.setattr(
        robot.world, "frame", lambda: taken.append(time.sleep(0.2)) or np.zeros((4, 4, 3), "u1")
    )
    assert robot.learn(700, out="m").standing()["cross"]["competence"] > 0.8
    assert not taken
    monkeypatch.setattr(camera, "OPENING", 0.1)
    monkeypatch.setattr(camera, "OVERDRAFT", 0.2)
    with filming(robot, "m"):
        robot.learn(200, out="m")
    assert 1 <= len(taken) <= 3


@pytest.mark.parametrize(
    "text", ["{", "[1]", "null", json.dumps([files.Clip(None, "", 1, 1, True, '">')._asdict()])]
)
def test_a_damaged_file_of_clips_is_passed_over(text):
    horme.Robot("dot.yaml").save("m")
    Path("m", files.CLIPS).write_text(text)
    assert files.read_clips(Path("m")) == []
    assert write_report("m").exists()
