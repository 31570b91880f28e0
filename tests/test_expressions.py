"""The expression language: values, margins, what is known before running, and refusals."""

import math

import numpy as np
import pytest
from gymnasium import spaces

from horme.purpose import PurposeError, read_purpose
from horme.world.layout import Layout

pytestmark = pytest.mark.filterwarnings("error")


def box(*shape):
    return spaces.Box(-np.inf, np.inf, shape, np.float64)


LAYOUT = Layout.of(
    spaces.Dict(
        {
            "observation": box(9),
            "desired_goal": box(3),
            "battery": box(1),
            "grid": box(2, 2),
            "lamps": spaces.MultiBinary(3),
            "mode": spaces.MultiDiscrete([2, 7]),
            "taxi": spaces.Discrete(500),
            "joint-pos": box(2),
            "pair": spaces.Tuple([spaces.Discrete(2), box(2)]),
            "cup": spaces.Dict({"at": box(2), "full": spaces.Discrete(2)}),
            "mug": spaces.Dict({"at": box(2), "full": spaces.Discrete(2)}),
            "mission": spaces.Text(9),
        }
    )
)
OBSERVATION = {
    "observation": np.arange(9.0),
    "desired_goal": [3, 0, 2],
    "battery": [0.25],
    "grid": [[1, 2], [3, 4]],
    "lamps": [1, 0, 1],
    "mode": [1, 5],
    "taxi": 329,
    "joint-pos": [0.5, -0.5],
    "pair": (0, [6, 8]),
    "cup": {"at": [0, 0], "full": 1},
    "mug": {"at": [3, 4], "full": 0},
}
ROW = LAYOUT.flatten(OBSERVATION)[None]
SCOPE = read_purpose(
    {
        "features": {
            "height": "block[2]",
            "block": "observation[3:6]",
            "hand": "observation[0:3]",
            "gap": "block - hand",
            "lit": "lamps[0]",
            "high": "height > 4",
            "a1": "observation[0:2]",
            "a2": "observation[2:4]",
            "p1": "observation[4:6]",
            "home": [2, 3],
        },
        "kinds": {"fruit": {"apple": ["a1", "a2"], "pear": ["p1"], "plum": []}, "vessel": ["cup", "mug"]},
    }
).bind(LAYOUT)


def columns(name, *places):
    start = next(leaf.start for leaf in LAYOUT.leaves if leaf.name == name)
    return tuple(start + place for place in places)


def feature(text):
    purpose = {"features": {"block": "observation[3:6]", "it": text}}
    return read_purpose(purpose).bind(LAYOUT).features["it"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 + 2 * 3 - 8 / 4", 5),
        ("-block[0] ** 2", -9),
        ("(-2) ** block[0]", -8),
        ("[taxi // 100, taxi // 20 % 5, taxi % 4, -taxi % 4]", [3, 1, 1, 3]),
        ("block * 2 + battery", [6.25, 8.25, 10.25]),
        ("observation[::-4]", [8, 4, 0]),
        ("observation[[1, -1]]", [1, 8]),
        ("grid[1]", [3, 4]),
        ("grid[:, 1]", [2, 4]),
        ("grid + 1", [[2, 3], [4, 5]]),
        ("[battery, 1]", [0.25, 1]),
        ("abs(-block)", [3, 4, 5]),
        ("[log(exp(2)), round(-1.6), tan(radians(45)), clip(block[1], 0, 3)]", [2, -2, 1, 3]),
        ("[sqrt(block[1]), exp(0), sin(pi / 2), cos(pi), atan2(1, 1)]", [2, 1, 1, -1, math.pi / 4]),
        ("[min(block), max(block), sum(block), norm(pair[-1])]", [3, 5, 12, 10]),
        ("min(block, 4, [9, 9, 1])", [3, 4, 1]),
        ("sum(grid)", [4, 6]),
        ("distance(block, desired_goal)", 5),
        ("distance(cup.at, mug['at'])", 5),
        ("distance(battery, 1)", 0.75),
        ("angle_between(3.1, -3.1)", 2 * math.pi - 6.2),
        ("angle_between(block[0], 3 + 5 * pi)", math.pi),
        ("angle_between([block[0], 0], [-2, 2])", 0.75 * math.pi),
        ('feature("joint-pos")[1]', -0.5),
        ("[[0, 0], [0, 4], [4, 0], [4, 3]][taxi % 4]", [0, 4]),
        ("grid[lamps[0], lamps[1]]", 3),
        ("grid[0, lamps[0]]", 2),
        ("block[-lamps[0]]", 5),
        ("block[taxi]", math.nan),
        ("block[battery]", math.nan),
        ("block if battery < 0.5 else 0", [3, 4, 5]),
        ("block > 3.5", [0, 1, 1]),
        ("(block[0] > 1) + (block[1] > 1) + True", 3),
        ("sum(block == [3, 0, 5])", 2),
        ("[x * x for x in block]", [9, 16, 25]),
        ("sum(x for x in block if x > 3)", 9),
        ("min(x for x in block if x > 3)", 4),
        ("sum(x * y for x in block for y in [1, 10] if x < 5 if y > 1)", 70),
        ("block[0]\n + 1  # one more\n + 1", 5),
    ],
)
def test_values(text, expected):
    expression = feature(text)
    assert expression.shape == np.shape(expected)
    np.testing.assert_allclose(expression.value(np.repeat(ROW, 2, axis=0)), [expected] * 2, atol=1e-12)


@pytest.mark.parametrize(
    ("text", "margin"),
    [
        ("height < 7", 2),
        ("height > 7", -2),
        ("height == 7", -2),
        ("height != 7", 2),
        ("not height > 7", 2),
        ("4 < height < 8", 1),
        ("height > 7 or height < 4", -1),
        ("height > 7 and height < 4 and height > 0", -3),
        ("all(block > 4.5)", -2),
        ("any(block > 4.5)", 0.5),
        ("all(2 < block < 9)", 1),
        ("block == [3, 5, 7]", -3),
        ("block != [3, 5, 7]", 2),
        ("height in [1, 7]", -2),
        ("height not in [1, 7]", 2),
        ("battery < 0.5", 0.25),
        ("lit", 0.5),
        ("mode[0] and not pair[0] and not terminated", 0.5),
        ("all(lamps)", -0.5),
        ("True and height > 0", 5),
        ("height > 9 if lit else height > 0", -4),
        ("[height > 9, height > 0][lit]", 5),
        ("all(distance(f, [0, 1]) < 1 for f in apple)", 1 - math.sqrt(8)),
        ("all(f[0] > 3 for f in fruit)", -4),
        ("all(f[0] > 3 for f in fruit if kind(f) == 'pear')", 1),
        ("all(distance(f, g) > 1 for f in fruit for g in fruit if f is not g)", math.sqrt(8) - 1),
    ],
)
def test_margins(text, margin):
    condition = SCOPE.condition(text, {})
    assert condition.margin(ROW) == pytest.approx([margin])
    assert condition.holds(ROW).tolist() == [margin > 0]


@pytest.mark.parametrize(
    ("text", "truth"),
    [
        ("height >= 5", True),
        ("height <= 5", True),
        ("height == 5", True),
        ("height > 5", False),
        ("height < 5", False),
        ("height != 5", False),
        ("true", True),
        ("False or high", True),
        ("sqrt(-height) < 1", False),
        ("sqrt(-height) != 1", False),
        ("hand[0] / hand[0] >= 0", False),
        ("height / 0 > 0", True),
        ("exp(1000 * height) < 0 and height < 0", False),
        ("block == [3, 4, 5]", True),
        ("any(block == 4)", True),
        ("all(block != 4)", False),
        ("4 in block", True),
        ("home in fruit", True),
        ("home in pear", False),
        ("sum(f == home for f in fruit) == 1", True),
        ("sum(f[0] > 1 for f in fruit) >= 2", True),
        ("sum(f for f in fruit) / 3 == [2, 3]", True),
        ("kind(a1) == kind(a2) != kind(p1)", True),
        ("kind(p1) in [apple, 'plum']", False),
        ("all(any(f[0] < g[0] for g in pear) for f in apple)", True),
        ("sum(1 for f in fruit for g in fruit if f != g and kind(f) == kind(g)) == 2", True),
        ("all(f[0] > 99 for f in plum)", True),
        ("any(f[0] < 99 for f in plum)", False),
        ("any(v.full and v.at == [0, 0] for v in vessel)", True),
        ("all(v.full for v in vessel)", False),
        ("all(v.full for v in vessel if v != mug)", True),
        ("fruit[lit] == a2", True),
    ],
)
def test_truth_agrees_with_a_finite_margin(text, truth):
    condition = SCOPE.condition(text, {})
    (margin,) = condition.margin(ROW)
    assert condition.holds(ROW).tolist() == [truth]
    assert np.isfinite(np.float32(margin) ** 2)
    assert np.sign(np.float32(margin)) == (1 if truth else -1)


def test_previous_defaults_to_the_present():
    condition = SCOPE.condition("height - previous(height) > 0.5", {})
    assert condition.uses_previous
    assert not SCOPE.condition("high", {}).uses_previous
    assert condition.margin(ROW, ROW - 2).tolist() == [1.5]
    assert condition.margin(ROW).tolist() == [-0.5]


def test_variables_are_one_value_or_a_batch():
    condition = SCOPE.condition("distance(block, spot) < r", {"spot": (3,), "r": (), "spare": ()})
    rows = np.repeat(ROW, 3, axis=0)
    spots = [[3, 4, 5], [3, 4, 6], [3, 4, 7]]
    assert condition.variables == {"spot": (3,), "r": ()}
    assert condition.margin(rows, None, {"spot": spots, "r": 3}).tolist() == [3, 2, 1]
    assert condition.margin(rows, None, {"spot": spots[1], "r": [2, 3, 4]}).tolist() == [1, 2, 3]


@pytest.mark.parametrize("text", ["True", "lit and all(block > 0)", "[1, 2][lit] > 0"])
def test_no_rows_give_no_answers(text):
    assert SCOPE.condition(text, {}).holds(ROW[:0]).shape == (0,)


def test_a_value_is_not_a_view_of_the_rows():
    assert not np.shares_memory(SCOPE.features["block"].value(ROW), ROW)


HAND, BLOCK = columns("observation", 0, 1, 2), columns("observation", 3, 4, 5)
GOAL = columns("desired_goal", 0, 1, 2)


@pytest.mark.parametrize(
    ("text", "used", "groups"),
    [
        ("block[2] > 0.55", BLOCK[2:], (BLOCK,)),
        ("height > 0.55", BLOCK[2:], (BLOCK[2:],)),
        ("observation[5] > 1", BLOCK[2:], (BLOCK[2:],)),
        ("desired_goal[2] > 1", GOAL[2:], (GOAL,)),
        ("distance(observation[3:6], desired_goal) < 1", GOAL + BLOCK, (BLOCK, GOAL)),
        ("norm(observation[5:2:-1]) > 1", BLOCK, (BLOCK[::-1],)),
        ("gap[1] > 0", (HAND[1], BLOCK[1]), (BLOCK, HAND)),
        ("sum([block, hand])[0] > previous(block)[1]", (HAND[0], *BLOCK[:2]), (BLOCK, HAND)),
        ("home[0] > 1", (), ()),
    ],
)
def test_columns_and_groups(text, used, groups):
    condition = SCOPE.condition(text, {})
    assert (condition.columns, condition.groups) == (used, groups)


def test_expanded_text_ignores_the_features_of_another_purpose():
    condition = SCOPE.condition("all(distance(f, spot) < pi for f in apple)", {"spot": (2,)})
    other = read_purpose({"features": {"spot": 1, "pi": 0, "a1": 2, "distance": 3}}).bind(LAYOUT)
    again = other.condition(condition.expanded, condition.variables)
    assert again.margin(ROW, None, {"spot": [0, 1]}) == pytest.approx([math.pi - math.sqrt(8)])
    assert again.groups == condition.groups


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("blok[2] > 1", "unknown name 'blok'. Did you mean 'block'?"),
        ("joint_pos[0] > 1", 'feature("joint-pos")'),
        ("distanse(hand, block) < 1", "unknown function 'distanse'. Did you mean 'distance'?"),
        ("np.linalg.norm(block) < 1", "Did you mean 'norm'?"),
        ("distance(block) < 1", "Give it two arguments"),
        ("cup.ful", "Did you mean 'full'?"),
        ("cup > 1", "Choose from: cup.at, cup.full"),
        ("mission == 1", "'mission' is not a fixed set of numbers"),
        ("height", "is a number, which is no condition"),
        ("taxi", "no condition"),
        ("mode[1]", "no condition"),
        ("block > 1", "Wrap it in all() or any()"),
        ("distance(block, a1) < 1", "has shape (3,) but 'observation[0:2]' has shape (2,)"),
        ("distance(block, 1) < 1", "shapes do not match"),
        ("block == a1", "shapes do not match"),
        ("block[3] > 1", "Count from 0 to 2"),
        ("norm(observation[7:10]) > 1", "[7:10] is out of range"),
        ("block[0.5] > 1", "not a whole number"),
        ("norm(block[:lit]) > 1", "is not fixed"),
        ("height = 1", "Compare with =="),
        ("height < 0,5", "decimals with a point"),
        ("high & lit", "Write 'and'"),
        ("height ^ 2 > 1", "Write '**'"),
        ("kind(a1) == 'aple'", "Did you mean 'apple'?"),
        ("kind(block) == 'apple'", "no kind"),
        ("previous(previous(high))", "one step only"),
        ("norm([x for x in block if x > 1]) > 1", "length would keep changing"),
        ("(lambda: 1)", "syntax that expressions do not have"),
        ("__import__('os')", "unknown function"),
        ("block.__class__", "no part '__class__'"),
        ("", "empty"),
    ],
)
def test_refusals_name_the_cause(text, message):
    with pytest.raises(PurposeError) as caught:
        SCOPE.condition(text, {})
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 + " * 20_000 + "1 > 0", "longer than 50,000"),
        ("1+" * 20_000 + "1 > 0", "nested more than"),
        ("not " * 5_000 + "high", "nested more than"),
        ("(" * 5_000 + "high" + ")" * 5_000, "nested"),
        ("any(True " + "for x in [1, 2] " * 30 + "if False)", "more than 20,000 parts"),
        ("any(" + "[" * 70 + "lit" + "]" * 70 + ")", "too large"),
    ],
    ids=range(6),
)
def test_runaway_expressions_are_refused(text, message):
    with pytest.raises(PurposeError, match=message):
        SCOPE.condition(text, {})
