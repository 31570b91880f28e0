"""Faults reported of other learners, cases 16 to 24: long-term memory, setup and robots."""

import errno
import json
import logging
import os
import signal
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from test_cli import _project, cli, contents, data  # noqa: F401
from test_field_faults_spaces import Echo, Faulty
from test_resuming import differences
from test_world_video import FETCH, film
from toys import REACH, Plane

import horme
from horme.interplay import RewardEnv
from horme.memory import experience, folder
from horme.purpose import read_purpose


class Distant(Plane):
    """Readings near 1,000, which a learner that lost its scaling could make nothing of."""

    def __init__(self):
        super().__init__()
        self.observation_space["hand"] = spaces.Box(999.0, 1001.0, (2,), float)

    def sense(self):
        return super().sense() | {"hand": self.hand + 1000}


def test_16_resuming_restores_everything_and_obeys_the_new_budget():
    purpose = {"missions": {"reach": "distance(hand, [1000.5, 999.5]) < 0.15"}}
    purpose["missions"]["stay"] = {"goal": "hand[0] > 999.2", "hold": "forever"}  # only networks serve it
    stored = horme.Robot(purpose, env=Distant).learn(800, out="whole").mind.experience
    ends = np.flatnonzero(np.diff(stored.episode))
    middle = int(ends[-8]) - (len(ends) - 8)  # an episode has one more entry than steps
    assert horme.Robot(purpose, env=Distant).learn(middle, out="halves").mind.skills[-1].lessons
    robot = horme.load("halves", env=Distant).learn(800 - middle, out="halves")
    assert differences("whole", "halves") == []
    assert robot.evaluate(10)["reach"]["competence"] >= 0.9


def test_17_a_memory_is_plain_data_that_needs_no_world_and_names_what_does_not_fit():
    data("learn dot.yaml --out m --steps 20")
    Path("dot.py").unlink()
    assert data("show m")["steps"] == 20
    assert {array.dtype.kind for array in folder.read("m").arrays.values()} <= set("biuf")

    space = spaces.Dict(dot=spaces.Box(-1, 1, (3,)), clock=spaces.Box(0, 99, ()))
    with pytest.raises(horme.HormeError, match=r"'dot' had shape \(2,\) and now has shape \(3,\)"):
        horme.load("m", env=Echo(spaces.Box(-1, 1, (2,)), space))
    index = Path("m", folder.INDEX)
    index.write_text(json.dumps(json.loads(index.read_text()) | {"format": 99}))
    assert "format 99, newer than this horme" in cli("show m").stderr


def failing_writes(monkeypatch, error):
    def fail(_):
        raise error

    monkeypatch.setattr(os, "fsync", fail)


@pytest.mark.parametrize(
    "error", [KeyboardInterrupt(), MemoryError(), OSError(errno.ENOSPC, "No space left")]
)
def test_18_the_last_save_survives_one_that_is_cut_short(error, monkeypatch):
    robot = horme.Robot(REACH, env=Plane).learn(20, out="m")
    before = contents("m")
    failing_writes(monkeypatch, error)
    with pytest.raises(horme.HormeError if isinstance(error, OSError) else type(error)):
        robot.learn(20, out="m")
    assert contents("m") == before


@pytest.mark.parametrize("name", [folder.ARRAYS, folder.INDEX])
@pytest.mark.parametrize("length", [0, 200])
def test_18_a_truncated_file_is_named_and_never_taken_for_an_empty_memory(name, length):
    data("learn dot.yaml --out m --steps 20")
    os.truncate(Path("m", name), length)
    before, result = contents("m"), cli("learn dot.yaml --out m --steps 20")
    assert result.exit_code == 2
    assert f"damaged: {name}" in result.stderr
    assert contents("m") == before


def test_19_images_are_refused_and_the_widest_experience_fits_its_allowance():
    with pytest.raises(horme.HormeError, match=r"\(64, 64, 3\).*limit of 4,096"):
        horme.Robot({}, env=Echo(None, spaces.Box(0, 255, (64, 64, 3), np.uint8)))
    env = Echo(spaces.Box(-1, 1, (9,)), spaces.Box(0, 1, (4096,)), lambda _: np.zeros(4096))
    stored = horme.Robot({}, env=env).learn(1).mind.experience
    entry = sum(field.nbytes for field in stored.to_tree().values()) / len(stored)
    assert entry * stored.capacity <= 256 * 2**20


def test_19_size_and_compilations_level_off_once_the_experience_is_full(monkeypatch, caplog):
    import jax

    monkeypatch.setattr(experience, "MAX_ROWS", 400)
    robot = horme.Robot({"missions": {"stay": {"goal": "hand[0] > 0", "hold": "forever"}}}, env=Plane).learn(
        1000, out="m"
    )
    size, lessons = Path("m", folder.ARRAYS).stat().st_size, robot.mind.skills[0].lessons
    with jax.log_compiles(), caplog.at_level(logging.WARNING):
        robot.learn(2000, out="m")  # it forgets a quarter twenty times
    assert robot.mind.skills[0].lessons > lessons + 20
    assert "Compiling" not in caplog.text
    assert Path("m", folder.ARRAYS).stat().st_size < 1.1 * size


class Motor(Plane):
    """It logs what is done to it, and has a mishap at one step."""

    def __init__(self, step, mishap):
        super().__init__(pay=lambda: mishap() if self.steps == step else 0)
        self.log = []

    def step(self, action):
        self.log.append("step")
        return super().step(action)

    def stop(self):
        self.log.append("stop")

    def close(self):
        self.log.append("close")


def fault():
    raise ConnectionError("the arm went silent")


def test_20_nothing_forks_after_jax_has_started_and_a_worlds_error_surfaces(recwarn):
    robot = horme.Robot("dot.yaml", render_mode="rgb_array")
    robot.adopt(missions={"stay": {"goal": "clock < 99", "hold": "forever"}})
    robot.learn(400)
    assert robot.mind.skills[-1].lessons
    robot.do("go", video="clip.mp4")
    with pytest.raises(ConnectionError):
        horme.Robot(REACH, env=(env := Motor(5, fault))).learn(400)
    assert env.log == ["step"] * 5 + ["stop", "close"]
    assert not [warning for warning in recwarn if "fork" in str(warning.message)]  # JAX warns of each


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_21_without_a_renderer_acting_works_and_video_gives_a_hint():
    Path("clips").mkdir()
    result = film(FETCH, "clips/clip.mp4", MUJOCO_GL="glfw")
    assert result.stdout.startswith("acted\nThe world cannot render.")
    assert "MUJOCO_GL=osmesa" in result.stdout
    assert contents("clips") == {}


def test_22_a_file_means_what_it_appears_to():
    Path("p.yaml").write_text("args: {tolerance: 1e-3, lamp: off}\nmissions:\n  on: {goal: noise < 1e-3}")
    assert read_purpose("p.yaml").world().args == {"tolerance": 0.001, "lamp": "off"}
    assert list(horme.Robot("p.yaml", env=Plane).standing()) == ["on"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("env: dot.py:Dot\nenv: CartPole-v1", "p.yaml:2: duplicate key 'env', first used on line 1"),
        ("missions:\n  on:\n    gaol: x", "p.yaml:3: unknown key 'gaol'. Did you mean 'goal'?"),
        ("env: PluginArm-v0", "is written `module:Env-v0`"),
    ],
)
def test_22_a_slip_is_located_and_explained(text, message):
    Path("p.yaml").write_text(text)
    result = cli("check p.yaml")
    assert result.exit_code == 2
    assert result.stderr.startswith("Error: p.yaml:")
    assert message in result.stderr


@pytest.mark.parametrize("first", [0, 30])
def test_23_a_sensor_that_stays_silent_stops_the_robot_and_is_named(first):
    env = Faulty(np.nan, lambda step: step >= first)
    with pytest.raises(horme.HormeError, match=r"hand\[1\] gave NaN.*Mend the sensor"):
        horme.Robot(REACH, env=env).learn(400)
    assert env.steps <= first + 100
    assert env.closed == 1


@pytest.mark.parametrize("given", [lambda env: env, lambda env: lambda: gym.Wrapper(env)])
@pytest.mark.parametrize(
    ("mishap", "error"),
    [(fault, ConnectionError), (lambda: signal.raise_signal(signal.SIGINT), KeyboardInterrupt)],
)
def test_24_a_mishap_stops_and_closes_the_world_before_the_save(given, mishap, error, monkeypatch):
    env, write = Motor(20, mishap), folder.write
    monkeypatch.setattr(folder, "write", lambda *save: env.log.append("save") or write(*save))
    with pytest.raises(error), horme.Robot(REACH, env=given(env)) as robot:
        robot.learn(out="m")
    assert env.log[-4:] == ["step", "stop", "close", "save"]
    assert env.log.count("step") == 20  # no zero action is taken to be safe
    assert horme.load("m").steps in (19, 20)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_24_the_first_error_outlives_those_of_stopping_and_saving(monkeypatch, caplog):
    def mishap():
        failing_writes(monkeypatch, OSError(errno.ENOSPC, "No space left"))
        fault()

    env = Motor(20, mishap)
    env.stop = lambda: 1 / 0
    with pytest.raises(ConnectionError):
        horme.Robot(REACH, env=env).learn(out="m")
    assert env.log[-1] == "close"
    assert "ZeroDivisionError" in caplog.messages[0]
    assert "No space left" in caplog.messages[1]


def test_24_a_run_that_ends_well_stops_the_world_and_leaves_it_open():
    horme.Robot(REACH, env=(env := Motor(None, fault))).learn(2)
    assert env.log == ["step", "step", "stop"]


def test_24_a_measure_of_alignment_and_a_reward_s_world_stop_it_too():
    horme.Robot(REACH, env=(env := Motor(None, fault))).alignment("reach", REACH, episodes=1)
    assert env.log[-2:] == ["step", "stop"]
    with RewardEnv(REACH, env=(env := Motor(None, fault))) as rewarded:
        rewarded.reset()
        rewarded.step(rewarded.action_space.sample())
    assert env.log == ["step", "stop"]


@pytest.mark.parametrize("verb", [lambda robot: robot.do("reach"), lambda robot: robot.evaluate(1)])
def test_24_an_attempt_stops_the_world_however_it_ends(verb):
    verb(horme.Robot(REACH, env=(env := Motor(None, fault))))
    assert env.log == ["step"] * 25 + ["stop"]
    with pytest.raises(ConnectionError):
        verb(horme.Robot(REACH, env=(env := Motor(2, fault))))
    assert env.log == ["step", "step", "stop"]
