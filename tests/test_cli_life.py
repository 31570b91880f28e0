"""The commands for a robot with several desires: live and show, and avoidances in learn and do."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from test_cli import PURPOSE, WORLD, cli, contents, ctrl_c_at, data, process, purpose, quirk

import horme
from horme.cli import progress
from horme.memory import folder

FACTORY = Path(__file__).parents[1] / "examples" / "factory.yaml"
# The clock runs from 0 to 10 in each episode, whatever the robot does.
CLOCKWORK = ("early: 1 < clock < 4", "late: clock > 8")
AVOID = "avoid:\n  overtime: clock > 6\n  never: clock > 50\n"
CONFLICT = "'late' cannot be met without breaking 'overtime'"


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch):
    """A memory in `m` with no practice."""
    monkeypatch.chdir(tmp_path)
    Path("dot.py").write_text(WORLD)
    Path("dot.yaml").write_text(PURPOSE)
    purpose("clock.yaml", *CLOCKWORK)
    Path("clock.yaml").write_text(Path("clock.yaml").read_text() + AVOID)
    assert data("learn clock.yaml --out m --steps 0")["steps"] == 0


@pytest.fixture(scope="module")
def _lived(tmp_path_factory):
    path = tmp_path_factory.mktemp("factory")
    with horme.Robot(FACTORY) as robot:
        robot.live(150, out=path)
    return path


@pytest.fixture
def factory(_lived):
    """A memory in `f` of a short life in the factory."""
    shutil.copytree(_lived, "f")


@pytest.fixture
def _eager_progress(monkeypatch):
    monkeypatch.setattr(progress, "LINE_EVERY", 0)
    monkeypatch.setattr("horme.shell.REPORT_EVERY", 0)


def shown(arguments):
    """The sections of `horme show`, by their first word."""
    result = cli(f"show {arguments}")
    assert (result.exit_code, result.stderr) == (0, "")
    assert max(map(len, result.stdout.splitlines())) <= 80
    return {section.split()[0].rstrip(":"): section.splitlines() for section in result.stdout.split("\n\n")}


def test_live_counts_this_run_alone():
    assert data("live m --steps 10")["violations"]["overtime"] == {"times": 1, "last_step": 7}
    lived = data("live m --steps 25")
    assert [lived[key] for key in ("steps", "new_steps", "resets", "new_resets")] == [35, 25, 4, 3]
    assert {name: own["paid"] for name, own in lived["desires"].items()} == {
        "early": 3,
        "late": 2,
        "curiosity": 0,
    }
    assert lived["violations"]["overtime"] == {"times": 2, "last_step": 27}
    assert cli("live m --steps 3").stdout.splitlines() == [
        "Lived for 3 steps, with 1 reset and 1 choice.",
        "",
        "Desire     Chosen  Paid",
        "early      0       1",
        "late       0       0",
        "curiosity  1       0",
        "",
        "Avoidance  Violations  Latest",
        "overtime   0           -",
        "never      0           -",
        "",
        "m holds 38 steps and 5 resets.",
        f"Report: {Path('m/report.html')}",
    ]


@pytest.mark.usefixtures("factory", "_eager_progress")
def test_live_shows_its_choices_as_it_goes_and_counts_them():
    before = horme.load("f").mind.diary.choices
    result = cli("live f --steps 20 --json")
    lived, diary = json.loads(result.stdout), horme.load("f").mind.diary
    assert 0 < lived["new_choices"] == diary.choices - before
    assert sum(own["chosen"] for own in lived["desires"].values()) == lived["new_choices"]
    name, step = diary.recent[-1]["desire"], diary.recent[-1]["step"]
    serving = f"serving: {name} (choice {diary.choices}, step {step})"
    assert result.stderr.splitlines()[-1] == f"life: 170 steps, 2 resets; {serving}"


@pytest.mark.usefixtures("_eager_progress")
def test_an_earlier_runs_choice_is_not_shown_as_being_served():
    robot = horme.load("m")
    robot.mind.diary.chose(0, "early", {}, urgent=True)
    robot.save("m")
    assert cli("live m --steps 1").stderr.endswith("serving: curiosity (choice 2, step 0)\n")


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
@pytest.mark.parametrize(
    ("budget", "status", "words"),
    [("", 0, "Living until Ctrl-C."), ("--steps 99", 130, "saved at step 15. To resume: horme live m")],
)
def test_ctrl_c_is_the_normal_end_only_of_a_life_with_no_budget(budget, status, words):
    ctrl_c_at(15)
    result = process(f"live m {budget} --json")
    assert result.returncode == status
    assert result.stderr.endswith(f"{words}\n")
    assert json.loads(result.stdout)["new_steps"] == horme.load("m").steps == 15


def test_live_takes_the_lock_before_it_loads_and_show_needs_none():
    with folder.lock("m"):
        assert process("show m").returncode == 0
        Path("m", folder.ARRAYS).write_bytes(b"not to be read")
        result = process("live m --steps 1")
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.startswith("Error: m is in use")


def test_another_purpose_replaces_the_copy_and_each_old_version_is_kept_once():
    original = Path("clock.yaml").read_bytes()
    assert "purpose" not in cli("live m --steps 1").stderr
    assert "kept as m/purpose.1.yaml" in cli("live m --purpose dot.yaml --steps 1").stderr
    assert list(data("show m")["desires"]) == ["go"]
    for file in ("clock.yaml", "dot.yaml", "m/purpose.yaml"):
        assert data(f"live m --purpose {file} --steps 1")["new_steps"] == 1
    kept = {name: text for name, text in contents("m").items() if name.startswith("purpose")}
    dot = PURPOSE.encode()
    assert kept == {"purpose.yaml": dot, "purpose.1.yaml": original, "purpose.2.yaml": dot}


@pytest.mark.usefixtures("_eager_progress")
def test_an_edit_to_the_copy_during_a_run_is_kept():
    quirk("if self.steps == 2: __import__('shutil').copy('dot.yaml', 'm/purpose.yaml')")
    assert cli("live m --steps 5").stderr.count("kept as m/purpose.1.yaml") == 1
    assert Path("m/purpose.1.yaml").read_text() == PURPOSE


@pytest.mark.parametrize("text", [PURPOSE.replace("(dot,", "(dott,"), PURPOSE.replace("dot.py", "gone.py")])
def test_a_bad_purpose_leaves_the_memory_as_it_is(text):
    Path("bad.yaml").write_text(text)
    before, result = contents("m"), cli("live m --purpose bad.yaml --steps 1")
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.startswith("Error: bad.yaml:")
    assert contents("m") == before


def test_learn_and_show_report_conflicts_and_all_violations_so_far():
    learned = data("learn clock.yaml --out m --steps 10")
    assert learned["violations"]["overtime"] == {"times": 1, "last_step": 7}
    assert [CONFLICT in sentence for sentence in learned["conflicts"]] == [True]
    for line in ("learn clock.yaml --out m --steps 10", "show m"):
        text = cli(line).stdout
        assert f"\nConflict: {CONFLICT}" in text
        assert "\novertime   2           step 17\nnever      0           -\n" in text


def test_do_says_which_avoidance_it_broke():
    assert "stayed true.\nIt broke the avoidance 'overtime'.\nFinal" in cli("do m 'clock > 1'").stdout
    assert data("do m early")["broke"] == ["overtime"]
    done = data("do m 'clock > 1' --purpose dot.yaml")
    assert (done["broke"], done["no_plan"]) == ([], None)


def test_show_needs_no_world_and_leaves_out_what_is_empty():
    Path("dot.py").write_text("raise AssertionError('opened')")
    before = contents("m")
    assert list(shown("m")) == ["m", "Desire", "Avoidance"]
    assert list(shown("m --purpose dot.yaml")) == ["m", "Desire"]
    assert contents("m") == before


@pytest.mark.usefixtures("factory")
def test_show_explains_a_real_life_and_holds_back_the_least_tried_operators(monkeypatch):
    monkeypatch.setattr(sys.modules["horme.cli.show"], "OPERATORS", 4)
    tries = sorted((operator["tries"] for operator in data("show f")["operators"]), reverse=True)
    brief, whole = shown("f"), shown("f --all")
    assert list(whole) == ["f", "Desire", "Operators", "Contexts", "Choices"]
    assert [sum("%  " in line for line in text["Operators"]) for text in (brief, whole)] == [4, len(tries)]
    assert brief["Operators"][-1].endswith(f"--all shows {len(tries) - 4} more.")
    assert all(f"({number} tries)" in "".join(brief["Operators"]) for number in tries[:4])
    assert "--all" not in whole["Operators"][-1]
    assert [sum(" * " in line for line in text["Choices"][1:]) for text in (brief, whole)] == [5, 20]


def test_show_sums_each_options_terms_and_marks_the_choice():
    robot = horme.load("m")
    options = {"late": {"late": (1, 0.9)}, "early": {"early": (2, 0.5), "[b]late": (0.5, -0.4)}}
    robot.mind.diary.chose(3, "early", options, goal="action 2")
    robot.mind.diary.chose(1200, "late", {}, urgent=True)
    robot.save("m")
    assert shown("m")["Choices"][1:] == [
        "Step   Option   Desirability  Priority x expected payoff = term",
        "3      * early  0.8           early: 2 x 0.5 = 1",
        "                              [b]late: 0.5 x -0.4 = -0.2",
        "                              to try action 2",
        "         late   0.9           late: 1 x 0.9 = 0.9",
        "1,200  * late   -             set out in time to refill",
    ]


def test_show_lays_out_rules_and_contexts(monkeypatch):
    rule = {"action": "1", "when": [f"sonar[{i}] > 0.25" for i in range(5)], "tries": 500}
    operators = [
        {"action": "0", "when": [], "effects": ["x += 1"], "chance": 1.0, "tries": 1},
        rule | {"effects": [], "chance": 0.002},
        rule | {"effects": ["x = 0", "\x1b[2J = 1"], "chance": 0.998},
    ]
    context = {"occasion": "action 1", "condition": "day", "payoff": 0.5, "steps": 8, "tentative": True}
    vague = context | {"occasion": "any step", "condition": "True"}
    contexts = [
        {"desire": "early", "paid": 4, "fit": 0.9, "contexts": [context]},
        {"desire": "late", "paid": 4, "fit": None, "contexts": [vague]},
    ]
    account = horme.load("m").account() | {"operators": operators, "contexts": contexts}
    monkeypatch.setattr(horme.Robot, "account", lambda _: account)
    sections = shown("m")
    assert sections["Operators"][1:] == [
        "  action 0",
        "    always (1 try)",
        "      100%  x += 1",
        "  action 1",
        "    when sonar[0] > 0.25 and sonar[1] > 0.25 and sonar[2] > 0.25",
        "    and sonar[3] > 0.25 and sonar[4] > 0.25 (500 tries)",
        "      >99%  x = 0, \\x1b[2J = 1",
        "       <1%  no steady effect",
    ]
    assert sections["Contexts"][1:] == [
        "  early: paid on 4 steps (fit 0.90)",
        "    action 1",
        "          0.5  when day (8 steps, tentative)",
    ]


def test_show_says_what_a_continuous_skill_achieves():
    assert data("learn dot.yaml --out m --steps 300")["steps"] == 300
    _, achieves, span, serves = shown("m")["Skills"]
    assert achieves.startswith("  achieves dot")
    assert span.startswith("    over       [-")
    assert serves == "    serves     go"
    assert shown("m --purpose clock.yaml")["Skills"][-1].endswith("no desire of this purpose")
