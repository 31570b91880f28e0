"""The commands that write and check purposes: init and check."""

import json
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from horme.cli import app
from horme.cli.text import Flow, Table, render

EXAMPLES = Path(__file__).parents[1] / "examples"
WORLD = """
import numpy as np
from gymnasium.spaces import *

print("imported")
unit = Box(0, 1, (2,))


class World:
    observation_space = {space}
    action_space = Discrete(2)

    def reset(self, seed):
        self.observation_space.seed(seed)
        return {observation}, {{}}

    def step(self, action):
        assert {may_step}
        return {observation}, 0, bool(action), False, {{}}
"""
ODD_KEYS = [
    *("joint-pos", "two words", "class", "0", "", 'say "hi"', "it's", "a: b # c", "back\\slash"),
    *(
        "line\nbreak",
        "größe",
        "\N{LATIN SMALL LIGATURE FI}",
        "no\xa0break",
        "\x1b[31m",
        "a.b",
        "a.007",
        "[x]",
    ),
    *("x", "target", "pi", "true", "null", "yes", "abs", 3),
]


def horme(line, status=0):
    result = CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def findings(file="purpose.yaml"):
    return json.loads(horme(f"check {file} --json").stdout, parse_constant=pytest.fail)


def world(space, observation="self.observation_space.sample()", *, may_step=True, file="w.py"):
    Path(file).write_text(WORLD.format(space=space, observation=observation, may_step=may_step), "utf-8")


def still(text):
    """A purpose for a world that must not be stepped."""
    space, observation = "Dict(block=Box(-9, 9, (3,)), note=Text(4))", "{'block': [1, 2, 3], 'note': 'hi'}"
    world(space, observation, may_step=False)
    Path("purpose.yaml").write_text(f"env: w.py:World\n{text}")


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "space",
    [
        *("Box(-1, 1, ())", "Box(-1, 1, (1,))", "Box(-np.inf, np.inf, (2, 3))", "Box(5, 5, (2,))"),
        *("Box(0, 1e-9, (2,))", "Box(1e30, 1e31, (2,))", "Box(0, 255, (64, 64), np.uint8)"),
        *("Discrete(50, start=-7)", "Discrete(1)", "MultiDiscrete([[2, 3], [4, 5]])", "MultiBinary(3)"),
        "Tuple([Discrete(3), Tuple([unit, unit])])",
        "Dict(arm=Dict(pair=Tuple([unit, Discrete(2)])), note=Text(3), none=Box(0, 1, (0,)))",
        "Dict({'a': Discrete(1), 'a.b': unit})",
        "Dict({'a long name ' * 9 + str(i): Box(0, 1, (60,)) for i in range(12)})",
        *(f"Dict({{{key!r}: unit}})" for key in ODD_KEYS),
        *(f"Dict(arm=Dict({{{key!r}: unit}}))" for key in ODD_KEYS),
    ],
)
def test_a_starter_passes_check_for_any_observation_space(space):
    world(space)
    horme("init w.py:World")
    found = findings()
    assert list(found["desires"]) == ["reach"]
    assert len(found["features"]) == 1


def test_a_starter_gives_the_ranges_seen_and_a_mission_on_a_number_that_moves():
    world("Box(-9, 9, (3,))", "[2.5, np.nan, 100 + self.observation_space.sample()[0].round() / 9]")
    text = horme("init w.py:World --out -").stdout
    assert (
        "observation[0]  always 2.5\n#   observation[1]  never finite\n#   observation[2]  99 to 101\n"
        in text
    )
    assert "x: observation[2]\n" in text
    assert "abs(x - target) < 0.1\n" in text
    assert "target: {low: 99, high: 101}\n" in text
    assert text.startswith("env: w.py:World\n")
    assert not Path("purpose.yaml").exists()


def test_a_starter_finds_its_world_from_another_folder():
    for folder in ("my worlds #1", "deep/purposes"):
        Path(folder).mkdir(parents=True)
    Path("link").symlink_to("deep/purposes")
    world("unit", file="my worlds #1/w.py")
    horme("init 'my worlds #1/w.py:World' --out link/p.yaml")
    assert findings("link/p.yaml")["world"] == "../../my worlds #1/w.py:World"


@pytest.mark.parametrize("file", sorted(EXAMPLES.glob("*.yaml")), ids=lambda file: file.stem)
def test_each_example_can_be_copied(file):
    horme(f"init --example {file.stem}")
    assert Path("purpose.yaml").read_text() == file.read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "Give either a world or an example"),
        ("CartPole-v1 --example push", "Give either a world or an example"),
        ("--example puhs", "Did you mean 'push'?"),
        ("CartPol-v1", "Did you mean 'CartPole-v1'?"),
        ("absent.py:World", "There is no file absent.py"),
        ("CartPole-v1 --out absent/p.yaml", "there is no folder absent"),
        ("CartPole-v1 --out mine.yaml", "mine.yaml exists already"),
    ],
)
def test_init_explains_bad_input_and_writes_nothing(arguments, message):
    Path("mine.yaml").write_text("mine")
    assert message in horme(f"init {arguments}", status=2).stderr
    assert {file.name: file.read_text() for file in Path().iterdir()} == {"mine.yaml": "mine"}


def test_check_shows_every_value_without_a_step():
    still("""
features: {height: "block[2]"}
missions:
  "[bold]lift:fire:":
    goal: ["block[2] > 2", "height > top"]
    for_any: {top: [5]}
    hold: 3
    when: height < 4
    trigger: height > 3.5
    priority: 2 * height
""")
    result = horme("check purpose.yaml")
    assert result.stderr == "imported\n"
    assert result.stdout.splitlines() == [
        "purpose.yaml is valid. Its world is w.py:World, with no stated time limit.",
        "",
        "Feature     At reset",
        "block       [1, 2, 3]",
        "terminated  0",
        "height      3",
        "",
        "Desire                      Key       Value         At reset  Margin",
        "[bold]lift:fire: (mission)  goal      block[2] > 2  true      1",
        "                            then      height > top  false     -2",
        "                            when      height < 4    true      1",
        "                            trigger   height > 3.5  false     -0.5",
        "                            for_any   top = 5",
        "                            hold      3",
        "                            priority  6",
        "",
        "Notice: 'note' is skipped: it is not a fixed set of numbers.",
    ]


def test_check_notes_what_is_true_at_reset_unless_it_is_a_need_or_to_be_held():
    still("""
missions:
  easy: block[0] > 0
  hard: block[0] > 5
  keep: {goal: "block[0] > 0", hold: forever}
  roam: {goal: "distance(block, spot) < 1", for_any: {spot: {like: block}}}
needs:
  fed: block[1] > 0
avoid:
  high: block[2] > 0
""")
    found = findings()
    _, easy, roam, high = found["notices"]
    assert easy.startswith("'easy' is already true at reset, so it is met")
    assert roam.startswith("'roam' is already true at reset, perhaps only because `like`")
    assert high.startswith("'high' is already true at reset, so the robot starts inside")
    assert found["desires"]["roam"]["variables"] == {"spot": [1, 2, 3]}
    assert found["desires"]["hard"]["goal"] == [{"condition": "block[0] > 5", "true": False, "margin": -4}]


@pytest.mark.parametrize(("limit", "conflicts"), [(5, 1), (7, 0)])
def test_check_notes_a_mission_that_an_avoidance_rules_out(limit, conflicts):
    still(f"missions:\n  far: block[0] > 6\navoid:\n  edge: block[0] > {limit}")
    assert horme("check purpose.yaml").stdout.count("Notice: 'far' cannot be met without") == conflicts


def test_json_has_null_for_numbers_that_are_not_finite():
    world("unit", "[np.nan, np.inf]")
    horme("init w.py:World")
    found = findings()
    assert found["observation"]["observation"] == [None, None]
    assert found["notices"][0].startswith("observation[0], observation[1] gave NaN")


def test_the_seed_fixes_what_check_shows():
    horme("init CartPole-v1")
    first, again, other = (horme(f"check purpose.yaml --seed {seed}").stdout for seed in (1, 1, 2))
    assert first == again != other


def test_terminal_escapes_are_shown_and_not_sent():
    still('missions: {"\\e[31mred": "block[0] > 0"}')
    assert "\\x1b[31mred (mission)" in horme("check purpose.yaml").stdout
    Path("purpose.yaml").write_text('env: "\\e[2J-v0"')
    assert "purpose.yaml:1: Cannot load the world '\\x1b[2J-v0'" in horme("check purpose.yaml", 2).stderr


@pytest.mark.parametrize("width", [None, 80, 10])
def test_long_cells_are_folded_and_never_cut(width):
    cells = ["q" * 300, "z + " * 100, "j"]
    lines = list(render([Table(["A", "B", "C"], [cells])], width))
    assert ["".join(lines).count(letter) for letter in "qzj"] == [300, 100, 1]
    assert max(map(len, lines)) <= max(width, 24) if width else len(lines) == 2


def test_a_flow_breaks_between_phrases_and_splits_only_one_that_is_too_long():
    flow = Flow("> ", ["when a >= 1", "and b <= 2", "and\nc", "q" * 25])
    assert list(render([flow], 22)) == ["> when a >= 1", "  and b <= 2 and c", "  " + "q" * 20, "  qqqqq"]


def test_an_empty_purpose_is_named_in_the_message():
    Path("purpose.yaml").touch()
    assert horme("check purpose.yaml", 2).stderr.startswith("Error: purpose.yaml:1: No world is named.")
