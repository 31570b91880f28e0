"""The commands that practise and act: learn, do and eval, and what they share with the others."""

import contextlib
import json
import os
import shlex
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import imageio.v2 as imageio
import pytest
from typer.testing import CliRunner

import horme
from horme.cli import app, progress
from horme.memory import folder
from horme.motivation.state import competence

WORLD = '''
import atexit, os, signal
import gymnasium
import numpy as np
from gymnasium import spaces


class Dot(gymnasium.Env):
    """A dot that goes where it is pushed, and a clock that nothing affects."""

    metadata = {"render_modes": ["rgb_array", "human"]}
    observation_space = spaces.Dict(dot=spaces.Box(-1, 1, (2,)), clock=spaces.Box(0, 99, ()))
    action_space = spaces.Box(-1, 1, (2,))

    def __init__(self, render_mode=None):
        self.render_mode, self.steps = render_mode, 0

    def reset(self, seed=None):
        self.dot, self.clock = np.random.default_rng(seed).uniform(-0.2, 0.2, 2), 0
        return self.observe(), {}

    def step(self, action):
        self.dot, self.clock = (self.dot + 0.2 * action).clip(-1, 1), self.clock + 1
        self.steps += 1
        return self.observe(), 0, False, False, {}

    def observe(self):
        if self.render_mode == "human":
            print("drawn in a window")
        return {"dot": self.dot, "clock": self.clock} | (self.quirk() or {})

    def render(self):
        return np.full((4, 4, 3), 20 * self.clock, np.uint8)

    def quirk(self):
        pass
'''
PURPOSE = """
env: dot.py:Dot
episode_steps: 10
missions:
  go:
    goal: distance(dot, spot) < 0.3
    for_any:
      spot: {low: [0.5, -0.8], high: [0.8, 0.8]}
"""
MODULE = [sys.executable, "-m", "horme"]


def cli(line):
    return CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)


def data(line, status=0):
    result = cli(f"{line} --json")
    assert result.exit_code == status, result.output
    return json.loads(result.stdout, parse_constant=pytest.fail)


def process(line, command=MODULE):
    return subprocess.run([*command, *shlex.split(line)], capture_output=True, text=True)


def purpose(name, *missions):
    """Write a purpose for the same world with other missions."""
    head = PURPOSE[: PURPOSE.index("  go:")]
    Path(name).write_text(head + "".join(f"  {mission}\n" for mission in missions))


def quirk(*lines):
    """Make the world run these lines on each observation; they may return parts to replace."""
    Path("dot.py").write_text(WORLD + "".join(f"        {line}\n" for line in lines))


def ctrl_c_at(step):
    quirk(f"if self.steps == {step}: os.kill(os.getpid(), signal.SIGINT)")
    with Path("dot.py").open("a") as world:  # tests run in the background hand down an ignored SIGINT
        world.write("signal.signal(signal.SIGINT, signal.default_int_handler)")


def contents(path):
    return {file.name: file.read_bytes() for file in Path(path).iterdir()}


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("dot.py").write_text(WORLD)
    Path("dot.yaml").write_text(PURPOSE)


@pytest.fixture
def novice():
    """A memory in `m` with no practice, so only the clock makes goals come true."""
    assert data("learn dot.yaml --out m --steps 0")["steps"] == 0


def test_it_learns_until_competent_and_then_does_what_it_is_asked(monkeypatch):
    monkeypatch.setattr(competence, "PATIENCE", 1000)  # so that a broken learner fails soon
    learned = data("learn dot.yaml --out m")
    assert learned["desires"]["go"]["verdict"] == "competent"
    assert learned["steps"] == horme.load("m").steps

    before = contents("m")
    done = data("do m go --set spot=0.7,-0.5 --seed 1")
    assert (done["met"], done["already"], done["variables"]) == (True, False, {"spot": [0.7, -0.5]})
    score = data("eval m --episodes 20")["desires"]["go"]
    assert score["episodes"] == 20
    assert 0.6 < score["interval"][0] < score["competence"]
    assert contents("m") == before

    script = "import sys, horme.cli\ntry: horme.cli.main()\nfinally: print('jax' in sys.modules)"
    for line in ("do m go --set spot=[0.7, -0.5] --seed 1", "check dot.yaml"):
        result = process(line, [sys.executable, "-c", script])
        assert (result.returncode, result.stderr) == (0, "False\n")


def test_learning_resumes_with_the_given_purpose_and_the_saved_seed():
    assert data("learn dot.yaml --out m --steps 3e1 --seed 7")["steps"] == 30
    purpose("other.yaml", "left: dot[0] < -0.3")
    result = cli("learn other.yaml --out m --steps 20")
    assert result.stderr.startswith("Resuming m at step 30.\n")
    assert Path("m/purpose.1.yaml").read_text() == PURPOSE
    assert "Practised for 20 steps in " in result.stdout
    assert "m holds 50 steps and " in result.stdout
    robot = horme.load("m")
    assert (list(robot.scope.desires), robot.mind.seed) == (["left"], 7)


def test_the_memorys_own_purpose_still_finds_its_world(novice):
    assert data("learn m/purpose.yaml --out m --steps 5")["steps"] == 5


def test_minutes_are_a_budget_too():
    assert data("learn dot.yaml --out m --minutes 0")["steps"] == 0


def test_a_goal_never_reached_fails_only_a_run_that_stopped_by_itself(monkeypatch):
    monkeypatch.setattr(competence, "PATIENCE", 100)
    purpose("far.yaml", "far: dot[0] > 5")
    for budget, status in (("--steps 20", 0), ("", 1)):
        result = cli(f"learn far.yaml --out m {budget}")
        assert result.exit_code == status
        assert result.stdout.splitlines()[1].startswith("far     never reached")


def test_free_play_has_nothing_to_judge():
    purpose("play.yaml")
    assert cli("learn play.yaml --out m --steps 5").stdout.startswith("Free play")
    assert "no missions or needs" in cli("eval m").stdout


def test_without_a_terminal_progress_comes_as_plain_lines(monkeypatch):
    monkeypatch.setattr(progress, "LINE_EVERY", 0)
    monkeypatch.setattr("horme.shell.REPORT_EVERY", 0)
    lines = cli("learn dot.yaml --out m --steps 2").stderr.splitlines()
    assert lines == [f"practice: {steps}, 1 reset; go: 0% competence" for steps in ("1 step", "2 steps")]
    assert cli("eval m --episodes 2 --quick").stderr == "episodes: 1\nepisodes: 2\n"


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_terminal_gets_bars_and_stdout_only_the_result():
    purpose("bold.yaml", '"[bold]go": dot[0] > 0.5')
    screen, terminal = os.openpty()
    command = [*MODULE, *shlex.split("learn bold.yaml --out m --steps 5 --json")]
    environ = {"TERM": "xterm", "PYTHONIOENCODING": "utf-8"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, env=os.environ | environ) as run:
        os.close(terminal)
        shown = b""
        with os.fdopen(screen, "rb", 0) as reader, contextlib.suppress(OSError):
            while chunk := reader.read(4096):
                shown += chunk
        assert json.load(run.stdout)["steps"] == 5
    assert all(part in shown.decode() for part in ("━", "[bold]go", "0% competence", "0 steps"))


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_ctrl_c_saves_and_says_how_to_resume():
    ctrl_c_at(25)
    result = process("learn dot.yaml --out 'my memory' --json")
    assert result.returncode == 130
    assert result.stderr == (
        "Interrupted. The memory is saved at step 25. To resume: horme learn dot.yaml --out 'my memory'\n"
    )
    assert json.loads(result.stdout)["interrupted"]
    assert horme.load("my memory").steps == 25


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("learn absent.yaml --out m", "absent.yaml: No such file"),
        ("learn typo.yaml --out m", "typo.yaml:5: unknown name 'dott'. Did you mean 'dot'?"),
        ("learn dot.yaml --out m --domain moon", "unknown domain 'moon'"),
        ("learn dot.yaml --out m --steps -1", "Give a whole number, 0 or more."),
        ("learn dot.yaml --out m --steps 2.5", "Give a whole number, 0 or more."),
        ("learn dot.yaml --out m --seed many", "Give a whole number, 0 or more."),
        ("learn dot.yaml --out m --minutes nan", "Give a number, 0 or more."),
        ("learn dot.yaml --out dot.py", "dot.py is not a memory"),
        ("do m go", "m is not a memory"),
        ("live m", "m is not a memory: it does not exist"),
        ("live m --purpose dot.yaml", "m is not a memory"),
        ("live m --minutes -1", "Give a number, 0 or more."),
        ("show m", "m is not a memory"),
        ("eval m", "m is not a memory"),
        ("eval m --episodes 0", "Give a whole number, 1 or more."),
    ],
)
def test_bad_input_is_explained_and_leaves_no_folder(line, message):
    purpose("typo.yaml", "go: dott[0] > 0")
    result = cli(f"{line} --json")
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert not Path("m").exists()


def test_a_world_that_is_wrong_at_its_first_reset_leaves_no_folder():
    quirk("return {'dot': np.zeros(3)}")
    result = cli("learn dot.yaml --out m")
    assert result.exit_code == 2
    assert "'dot' has shape (3,)" in result.stderr
    assert not Path("m").exists()


def test_a_folder_that_is_no_memory_is_refused_before_the_world_opens():
    Path("m").mkdir()
    Path("m/notes.txt").write_text("mine")
    Path("dot.py").unlink()
    result = cli("learn dot.yaml --out m")
    assert result.exit_code == 2
    assert "m is not a memory" in result.stderr
    assert contents("m") == {"notes.txt": b"mine"}


def test_a_memory_in_use_is_refused_to_a_second_learner_but_can_act(novice):
    with folder.lock("m"):
        result = process("learn dot.yaml --out m --steps 5")
        assert (result.returncode, result.stdout) == (2, "")
        assert result.stderr.startswith("Error: m is in use")
        assert process("do m go").returncode == 1
    assert horme.load("m").steps == 0


@pytest.mark.parametrize("error", ["ZeroDivisionError", "EOFError"])
def test_the_worlds_own_error_keeps_its_traceback_and_the_practice_so_far(error):
    quirk(f"if self.steps == 5: raise {error}('lost')")
    result = process("learn dot.yaml --out m")
    assert result.returncode == 1
    assert 'dot.py", line' in result.stderr
    assert result.stderr.endswith(f"{error}: lost\n")
    assert horme.load("m").steps == 4


def test_whatever_a_world_prints_goes_to_stderr():
    quirk("print('python')", "os.write(1, b'native')", "atexit.register(print, 'late')")
    result = process("learn dot.yaml --out m --steps 1 --json")
    assert json.loads(result.stdout)["steps"] == 1
    assert all(word in result.stderr for word in ("python", "native", "late"))


def test_warnings_go_to_stderr():
    quirk("if self.steps == 3: return {'clock': np.nan}")
    assert cli("learn dot.yaml --out m --steps 5").stderr.startswith("Warning: clock gave NaN")


@pytest.mark.parametrize(
    ("goal", "status", "words"),
    [
        ("clock >= 4", 0, "Met at step 4, and it stayed true.\nFinal margin: 6, after 10 steps."),
        ("clock >= 0", 0, "Met: it was already true at the start, and it stayed true."),
        ("3 < clock < 6", 0, "Met at step 4, but it did not stay true. It was false at the end."),
        ("clock in [2, 10]", 0, "It was true again at the end."),
        ("clock > 12", 1, "Not met.\nThe robot has no plan: no skill has been practised that moves"),
    ],
)
def test_do_says_how_it_went(goal, status, words, novice):
    result = cli(f"do m '{goal}'")
    assert result.exit_code == status
    assert words in result.stdout


def test_unset_variables_are_drawn_afresh_and_the_seed_repeats_them(novice):
    runs = [json.loads(cli("do m go --json").stdout) for _ in range(3)]
    assert len({str(run["variables"]) for run in runs}) > 1
    x, y = runs[0]["variables"]["spot"]
    assert f"spot = [{x:.6g}, {y:.6g}] (drawn)" in cli(f"do m go --seed {runs[0]['seed']}").stdout
    assert "spot = [0.5, -1]\n" in cli("do m go --set 'spot=[0.5 -1]'").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("goo", "Did you mean 'go'?"),
        ("'dot[0]'", "goal 'dot[0]'"),
        ("go --set spot", "Write NAME=VALUE"),
        ("go --set spot=left", "Give a number or a regular list"),
        ("go --set spot=1,,2", "Give a number or a regular list"),
        ("go --set spot=[[1,2],[3]]", "Give a number or a regular list"),
        ("go --set spot=1e999,0", "finite"),
        ("go --set spot=1,2,3", "Give it shape (2,)"),
        ("go --set spott=1,2", "Did you mean 'spot'?"),
        ("go --set spot=1,2 --set spot=2,1", "twice"),
        ("go --render", "Leave out --render or --video"),
    ],
)
def test_a_bad_request_is_explained_and_spares_the_old_video(arguments, message, novice):
    Path("clip.gif").write_text("earlier")
    result = cli(f"do m {arguments} --video clip.gif")
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert Path("clip.gif").read_text() == "earlier"


def test_an_attempt_is_filmed_even_if_it_fails(novice):
    assert data("do m 'clock > 12' --video clip.gif", status=1)["video"] == "clip.gif"
    assert len(imageio.mimread("clip.gif")) == 11


@pytest.mark.parametrize("line", ["learn dot.yaml --out m --steps 1", "live m --steps 1", "do m 'clock > 1'"])
def test_render_asks_the_world_for_a_window(line, novice):
    assert "drawn in a window" in cli(f"{line} --render").stderr


def test_eval_gives_intervals_for_another_purpose(novice):
    purpose("clock.yaml", "late: clock > 6", "never: clock > 12")
    assert cli("eval m --purpose clock.yaml --episodes 4 --quick").stdout.splitlines() == [
        "Desire  Episodes  Met   95% interval  Kept  Already true  Median steps  Violations",
        "late    4         100%  51% to 100%   100%  0%            7             0%",
        "never   4         0%    0% to 49%     0%    0%            -             0%",
    ]
    assert data("do m late --purpose clock.yaml")["met_at"] == 7


def test_each_command_takes_a_domain():
    domains = "domains: {a: {env: dot.py:Dot, episode_steps: 3}, b: {env: dot.py:Dot, episode_steps: 5}}"
    Path("two.yaml").write_text(f"{domains}\nmissions: {{late: clock > 4}}")
    assert data("check two.yaml --domain b")["time_limit"] == 5
    assert data("learn two.yaml --out m --steps 5 --domain b")["resets"] == 1
    assert data("do m late")["steps"] == 5
    assert data("do m late --domain a", status=1)["steps"] == 3
    assert data("eval m --domain a --episodes 1")["desires"]["late"]["competence"] == 0
    assert data("live m --domain a --steps 4")["new_resets"] == 2
    assert "unknown domain 'c'" in cli("show m --domain c").stderr


def test_help_imports_no_numerics():
    result = process("--help", [sys.executable, "-X", "importtime", "-m", "horme"])
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "gymnasium", "jax", "rich"}
    commands = "init", "check", "learn", "do", "live", "eval", "show"
    assert all(f"\n  {command} " in result.stdout for command in commands)


def test_the_installed_command_gives_its_version():
    result = process("--version", [shutil.which("horme", path=Path(sys.executable).parent)])
    assert (result.returncode, result.stdout) == (0, f"horme {version('horme')}\n")
