"""Purpose files: what they mean, and how faults in them are reported."""

from pathlib import Path

import numpy as np
import pytest
from gymnasium import spaces

from horme.errors import HormeError
from horme.purpose import PurposeError, parse_purpose, read_purpose
from horme.world.layout import Layout

LAYOUT = Layout.of(spaces.Box(-9, 9, (6,)))
ROWS = np.array([[0, 1, 2, 3, 4, 5, 0], [6, 7, 8, 9, 8, 7, 0]], float)
PUSH = """\
env: gymnasium_robotics:FetchPush-v4
features:
  hand: observation[0:3]
  block: observation[3:6]
missions:
  place:
    goal: distance(block, spot) < 0.05
    for_any:
      spot: {low: [1.19, 0.60, 0.425], high: [1.49, 0.90, 0.425]}
avoid:
  drop: {goal: "block[2] < 0.35", utility: -10}
"""


def parse(text):
    return parse_purpose(text, name="p.yaml", folder=Path())


def bind(text):
    return parse(text).bind(LAYOUT)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_as_editors_save_it(tmp_path, encoding, newline):
    (tmp_path / "push.yaml").write_text(PUSH, encoding, newline=newline)
    purpose = read_purpose(tmp_path / "push.yaml")
    assert (purpose.name, purpose.folder, purpose.arbitration) == ("push.yaml", tmp_path, "weighted")
    assert purpose.text.splitlines() == PUSH.splitlines()
    assert purpose.where("features", "hand") == "push.yaml:3"
    assert purpose.world().env == "gymnasium_robotics:FetchPush-v4"
    assert purpose.world().where["env"] == "push.yaml:1"

    place, drop = purpose.bind(LAYOUT).desires.values()
    assert (place.name, place.role, place.hold, place.when, place.trigger) == (
        "place",
        "mission",
        1,
        None,
        None,
    )
    assert place.stages[0].margin(ROWS[:1], None, {"spot": [3, 4, 5]}).tolist() == [0.05]
    assert (drop.role, drop.utility.value(ROWS).tolist()) == ("avoid", [-10, -10])


def test_every_key_of_a_desire():
    desires = bind("""
features: {x: "observation[0]"}
needs:
  charge:
    goal: [x > 1, x > 2]
    hold: forever
    utility: x / 2
    priority: x > 3
    when: true
    trigger: x < 1e-3
missions:
  on: {goal: x > 1, hold: 5}
  1: x > 1
avoid:
  no: x < 0
""").desires
    charge = desires["charge"]
    assert list(desires) == ["charge", "on", "1", "no"]
    assert (charge.role, charge.hold, desires["on"].hold) == ("need", None, 5)
    assert [stage.margin(ROWS).tolist() for stage in charge.stages] == [[-1, 5], [-2, 4]]
    assert charge.utility.value(ROWS).tolist() == [0, 3]
    assert charge.priority.value(ROWS).tolist() == [0, 1]
    assert charge.when.holds(ROWS).all()
    assert charge.trigger.margin(ROWS)[0] == 0.001
    assert [desires[name].utility.value(ROWS)[0] for name in ("on", "no")] == [1, -1]


def test_variables_draw_from_their_ranges():
    variables = (
        bind("""
missions:
  m:
    goal: true
    for_any:
      angle: {low: -pi, high: -3}
      spot: {low: 1, high: [1, 2]}
      corner: [[0, 0], [0, 4]]
      seen: {like: "observation[0:2]"}
""")
        .desires["m"]
        .variables
    )
    rng = np.random.default_rng(0)
    draws = {name: np.array([each.draw(rng, ROWS) for _ in range(50)]) for name, each in variables.items()}
    assert [each.shape for each in variables.values()] == [(), (2,), (2,), (2,)]
    assert -np.pi <= draws["angle"].min() < -3.1 < draws["angle"].max() <= -3
    assert (draws["spot"][:, 0] == 1).all() and 1.8 < draws["spot"][:, 1].max() <= 2
    assert np.unique(draws["corner"], axis=0).tolist() == [[0, 0], [0, 4]]
    assert np.unique(draws["seen"], axis=0).tolist() == [[0, 1], [6, 7]]
    with pytest.raises(HormeError, match="has been seen yet"):
        variables["seen"].draw(rng, ROWS[:0])


def test_no_break_spaces_are_spaces():
    assert bind(PUSH.replace(" ", "\xa0")).desires["drop"].stages[0].text == "block[2] < 0.35"


def test_typeset_signs_are_read_except_in_quotes():
    typeset = bind("missions:\n  go: 1 \u2013 2 \u00d7 observation[0] ≥ \u22123 ≠ observation[1]")
    typed = bind("missions:\n  go: 1 - 2 * observation[0] >= -3 != observation[1]")
    assert typeset.desires["go"].key == typed.desires["go"].key
    with pytest.raises(PurposeError, match="unknown name 'a≤b'"):
        bind("missions:\n  go: feature('a≤b')")


def test_an_empty_file_means_free_play():
    assert parse("# nothing yet\n").world().env is None
    assert bind("missions:\n").desires == {}


def test_world_settings_keep_their_types_and_run_nothing():
    world = parse("""
env: missing.py:World
args: {rate: 1e-3, mode: no, day: 2024-01-02, table: {1: true}}
wrappers: missing:Wrapper
episode_steps: 1e3
""").world()
    assert world.args == {"rate": 0.001, "mode": "no", "day": "2024-01-02", "table": {1: True}}
    assert (world.wrappers, world.episode_steps) == (("missing:Wrapper",), 1000)


def test_aliases_and_merges():
    desires = bind("missions:\n  a: &a {goal: terminated, hold: 3}\n  b: {<<: *a, hold: 4}\n  c: *a").desires
    assert [(each.stages[0].text, each.hold) for each in desires.values()] == [
        ("terminated", n) for n in (3, 4, 3)
    ]


DOMAINS = """\
args: {size: 1, wind: 0}
features: {x: "observation[0]", twice: 2 * x}
domains:
  calm: {env: A-v0}
  windy: {env: B-v0, args: {wind: 2}, features: {x: "observation[1]"}}
"""


def test_a_domain_lies_over_the_top_level():
    purpose = parse(DOMAINS)
    assert purpose.domains == ("calm", "windy")
    assert (purpose.world().env, purpose.world("windy").args) == ("A-v0", {"size": 1, "wind": 2})
    assert purpose.bind(LAYOUT, "windy").features["twice"].value(ROWS).tolist() == [2, 14]
    with pytest.raises(PurposeError, match=r"p\.yaml:3: unknown domain 'wndy'\. Did you mean 'windy'"):
        purpose.world("wndy")


def test_a_domain_does_not_take_the_arguments_of_another_world():
    purpose = parse("env: A-v0\n" + DOMAINS)
    assert purpose.world().args == purpose.world("calm").args == {"size": 1, "wind": 0}
    assert purpose.world("windy").args == {"wind": 2}


def test_a_dict_reads_back_from_its_text():
    spot = {"low": np.zeros(2, np.float32), "high": (np.int64(1), 1e-9)}
    purpose = read_purpose(
        {"missions": {"z": {"goal": "spot[0] > 1", "for_any": {"spot": spot}}, "on": True}}
    )
    assert purpose.folder == Path.cwd()
    for each in (purpose, parse(purpose.text)):
        desires = each.bind(LAYOUT).desires
        assert list(desires) == ["z", "on"]
        assert desires["z"].variables["spot"].high.tolist() == [1, 1e-9]


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        (
            {"missions": {"m": {"gaol": "x"}}},
            "purpose.missions.m.gaol: unknown key 'gaol'. Did you mean 'goal'?",
        ),
        ({"env": object()}, "purpose.env: a purpose cannot hold"),
    ],
)
def test_faults_in_a_dict_name_the_keys(mapping, message):
    with pytest.raises(PurposeError) as caught:
        read_purpose(mapping)
    assert str(caught.value).startswith(message)


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        (PUSH.replace("missions", "misions"), 5, "unknown key 'misions'. Did you mean 'missions'?"),
        (PUSH.replace("hand", "block"), 4, "duplicate key 'block', first used on line 3"),
        (PUSH.replace("drop", "place"), 11, "'place' is a desire under 'missions' already"),
        (PUSH.replace("hand", "left hand"), 3, "cannot be a name"),
        (PUSH.replace('"', ""), 11, "in quotes"),
        (PUSH.replace('"block[2] < 0.35"', "distance(a, b) < 1"), 11, "YAML splits at commas"),
        (PUSH.replace("distance(block, spot) < 0.05", "[distance(a, b) < 1]"), 7, "YAML splits at commas"),
        (PUSH.replace("distance(block, spot) < 0.05", "[1, 2] == spot"), 7, "in quotes"),
        (PUSH.replace("distance(block, spot) < 0.05", "!terminated"), 7, "write 'not'"),
        (PUSH.replace("distance(", "distanse("), 7, "Did you mean 'distance'?"),
        (PUSH.replace("  hand", "\thand"), 3, "Use spaces, not tabs"),
        (PUSH.replace("goal: distance", "when: distance"), 6, "'place' has no goal"),
        (PUSH.replace("1.19, ", ""), 9, "'low' has shape (2,) but 'high' has shape (3,)"),
        (PUSH.replace("1.19", "1.59"), 9, "is above 'high'"),
        (PUSH.replace("1.19", "1e999"), 9, "must be finite"),
        (PUSH.replace("utility: -10", "hold: 0"), 11, "1 or more, or 'forever'"),
        (PUSH + "arbitration: weigted", 12, "Did you mean 'weighted'?"),
        (PUSH + "---\nenv: b", 12, "one purpose in a file"),
        ("missions: {m: {goal: f, for_any: {f: [a1, a2]}}}", 1, "[a, b][i]"),
        ("missions:\n  - x > 1", 1, "must be a mapping"),
        (f"```yaml\n{PUSH}```", 1, "belong to Markdown"),
        ("missions:\n  go: \u201cx > 1\u201d", 2, "straight quotes"),
        ("env: 3", 1, "a Gymnasium id"),
        ("\nenv: !!python/name:os.getcwd", 2, "is not allowed"),
        ("\nenv: \0", 2, "UTF-8"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_faults_that_need_no_world(text, line, message):
    with pytest.raises(PurposeError) as caught:
        parse(text)
    assert str(caught.value).startswith(f"p.yaml:{line}: ")
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        (PUSH.replace("(block", "(blok"), 7, "unknown name 'blok'. Did you mean 'block'?"),
        (PUSH.replace("(block", "(BLOCK"), 7, "Did you mean 'block'?"),
        (PUSH.replace("3:6", "3:5"), 7, "has shape (2,) but 'spot' has shape (3,)"),
        (PUSH.replace(" < 0.05", ""), 7, "no condition"),
        (PUSH.replace("observation[0:3]", "block").replace("3:6", "9"), 4, "out of range"),
        (
            PUSH.replace("observation[0:3]", "block").replace("observation[3:6]", "hand"),
            3,
            "block -> hand -> block",
        ),
        (PUSH.replace("hand", "observation"), 3, "part of the observation already"),
        (PUSH.replace("spot", "hand"), 9, "Rename the variable"),
        (PUSH.replace("-10", "block"), 11, "Make it one number"),
        (PUSH + "kinds:\n  thing:\n    - hand\n    - blok", 15, "Did you mean 'block'?"),
        (PUSH + "kinds: {hand: [block]}", 12, "name of a feature or kind already"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_faults_that_show_in_a_world(text, line, message):
    purpose = parse(text)
    with pytest.raises(PurposeError) as caught:
        purpose.bind(LAYOUT)
    assert str(caught.value).startswith(f"p.yaml:{line}: ")
    assert message in str(caught.value)


def test_unreadable_files(tmp_path):
    with pytest.raises(PurposeError, match="No such file"):
        read_purpose(tmp_path / "p.yaml")
    (tmp_path / "p.yaml").write_bytes("env: a\n# café au lait\n".encode("cp1252"))
    with pytest.raises(PurposeError, match=r"p\.yaml:2: .* UTF-8"):
        read_purpose(tmp_path / "p.yaml")


def chain(first, link, length):
    """Definitions f1, f2, ... that each use the one before."""
    return f"  f0: {first}\n" + "".join(f"  f{i + 1}: {link.format(i + 1, i)}\n" for i in range(length))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# padding\n" * 20_000, "larger than 100,000 bytes"),
        ("args: " + "[" * 5_000, "nested more than 30"),
        ("args: &a {b: *a}", "contains itself"),
        ("args:\n" + chain("&a0 [1]", "&a{0} [*a{1}, *a{1}]", 25), "more than 20,000 values"),
        ("args: {a: [" + "1," * 21_000 + "]}", "^p.yaml:1: .* more than 20,000 values"),
        (f"args:\n  a: &a {'x' * 40_000}\n  b: [*a, *a]", "100,000 bytes, counting each alias"),
        ("kinds:\n" + chain("[observation]", "[f{1}, (f{1})]", 60), "^p.yaml:17: .* more than 20,000 parts"),
        ("features:\n" + chain("observation[0]", "f{1} * f{1}", 60), "longer than 50,000 characters"),
        ("features:\n" + chain("observation[0]", "abs(f{1})", 200), "nested more than 100"),
    ],
    ids=range(9),
)
def test_runaway_files_are_refused(text, message):
    with pytest.raises(PurposeError, match=message):
        bind(text)


def test_a_goal_is_a_desire_or_a_new_condition():
    scope = bind(PUSH)
    assert scope.goal("place", {}) is scope.goal("place", {"spot": [1, 2, 3]}) is scope.desires["place"]
    new = scope.goal("distance(hand, there) < 2", {"there": (0, 1, 2)})
    assert (new.role, new.hold, new.stages[0].variables) == ("mission", 1, {"there": (3,)})
    assert new.variables["there"].draw(np.random.default_rng(0), ROWS).tolist() == [0, 1, 2]
    assert scope.goal("not terminated", {}).stages[0].holds(ROWS).all()


@pytest.mark.parametrize(
    ("text", "variables", "message"),
    [
        ("plase", {}, "goal 'plase': no desire has this name, and it is no condition. Did you mean 'place'?"),
        ("block", {}, "is a vector, which is no condition"),
        ("place", {"spt": [1, 2, 3]}, "Did you mean 'spot'?"),
        ("place", {"spot": [1, 2]}, "'spot' has shape (2,). Give it shape (3,)"),
        ("place", {"spot": [1, 2, np.nan]}, "finite"),
        ("place", {"spot": "here"}, "finite"),
        ("block[0] > 1", {"spot": 1}, "does not use the variable 'spot'"),
        ("block[0] > 1", {"block": [1, 2, 3]}, "Rename the variable"),
    ],
)
def test_faulty_goals(text, variables, message):
    with pytest.raises(PurposeError) as caught:
        bind(PUSH).goal(text, variables)
    assert message in str(caught.value)
