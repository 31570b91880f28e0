"""Observation spaces become named columns."""

import json
import subprocess
import sys

import numpy as np
import pytest
from gymnasium import spaces

from horme.errors import HormeError
from horme.world.layout import Layout


def box(*shape, low=-1.0, high=1.0, dtype=np.float32):
    return spaces.Box(low, high, shape, dtype)


NESTED = spaces.Dict(
    mission=spaces.Text(20),
    arm=spaces.Dict(mode=spaces.MultiDiscrete([3, 3], start=[-1, 5]), heat=box(high=np.inf)),
    pair=spaces.Tuple([spaces.Discrete(19, start=2), spaces.MultiBinary(2)]),
)


def test_every_numeric_leaf_is_named_and_text_is_skipped():
    layout = Layout.of(NESTED)
    assert layout.names == (
        *("arm.heat", "arm.mode[0]", "arm.mode[1]"),
        *("pair.0", "pair.1[0]", "pair.1[1]", "terminated"),
    )
    assert [(leaf.shape, leaf.start) for leaf in layout.leaves] == [
        ((), 0),
        ((2,), 1),
        ((), 3),
        ((2,), 4),
        ((), 6),
    ]
    assert layout.skipped == ("mission",)
    assert layout.size == 7
    assert layout.low.tolist() == [-1, -1, 5, 2, 0, 0, 0]
    assert layout.high.tolist() == [np.inf, 1, 7, 20, 1, 1, 1]
    assert layout.discrete.tolist() == [0, 1, 1, 1, 1, 1, 1]
    assert layout.categorical.tolist() == [0, 1, 1, 1, 0, 0, 0]


def test_values_are_matched_by_name_and_keep_their_offsets():
    observation = {"pair": (20, [0, 1]), "undeclared": "left", "arm": {"mode": [-1, 7], "heat": 0.1}}
    row = Layout.of(NESTED).flatten(observation, terminated=True)
    assert row.tolist() == [0.1, -1, 7, 20, 0, 1, 1]


def test_an_observation_that_is_no_dict_is_called_observation():
    assert Layout.of(spaces.Tuple([spaces.Discrete(2), box(1)])).names[:2] == (
        "observation.0",
        "observation.1[0]",
    )
    grid = Layout.of(box(2, 2, low=0, high=9, dtype=np.uint8))
    assert grid.names[2] == "observation[1][0]"
    assert grid.flatten(np.asfortranarray([[1, 2], [3, 4]])).tolist() == [1, 2, 3, 4, 0]
    assert grid.discrete.all() and not grid.categorical.any()


def test_a_row_is_a_copy():
    position = np.zeros(2)
    row = Layout.of(box(2, dtype=np.float64)).flatten(position)
    position += 1
    assert row.tolist() == [0, 0, 0]


def test_faulty_readings_are_kept_and_named():
    layout = Layout.of(box(3))
    row = layout.flatten([np.nan, 0, -np.inf])
    assert layout.faulty(row) == ["observation[0]", "observation[2]"]


@pytest.mark.parametrize(
    ("observation", "message"),
    [
        ({"b": 0}, "has no 'a'"),
        (np.zeros(2), "has no 'a'"),
        ({"a": [0, 0, 0]}, r"'a' has shape \(3,\), but the observation space says \(2,\)"),
        ({"a": 0.0}, r"'a' has shape \(\)"),
        ({"a": "left"}, "'a' should be numbers"),
    ],
)
def test_a_wrong_observation_is_explained(observation, message):
    with pytest.raises(HormeError, match=message):
        Layout.of(spaces.Dict(a=box(2))).flatten(observation)


@pytest.mark.parametrize(
    ("space", "message"),
    [
        (spaces.Dict(terminated=box()), "named 'terminated'"),
        (spaces.Dict({"a.b": box(), "a": spaces.Dict(b=box())}), "named 'a.b'"),
        (spaces.Dict(a=box(4000), image=box(97)), "'image'.*limit of 4,096"),
        (spaces.Text(5), "holds no numbers"),
    ],
)
def test_an_unusable_space_is_refused(space, message):
    with pytest.raises(HormeError, match=message):
        Layout.of(space)


def test_key_order_is_no_difference():
    parts = [("b", box(2)), ("a", box(3))]
    one, other = Layout.of(spaces.Dict(parts)), Layout.of(spaces.Dict(parts[::-1]))
    assert one == other
    assert one.differences(other) == []


def test_differences_are_named():
    before = spaces.Dict(gone=box(), grown=box(2), kind=box(), wider=box(2), same=box(high=0.1))
    now = spaces.Dict(
        new=box(),
        grown=box(3),
        kind=spaces.Discrete(2),
        wider=box(2, high=np.float32([1, 5])),
        same=box(high=0.1, dtype=np.float64),
    )
    assert Layout.of(before).differences(Layout.of(now)) == [
        "'gone' is no longer observed",
        "'new' is newly observed",
        "'grown' had shape (2,) and now has shape (3,)",
        "'kind' was continuous and is now categorical",
        "number 1 of 'wider' ran from -1 to 1 and now runs from -1 to 5",
    ]


def test_a_layout_survives_strict_json():
    layout = Layout.of(NESTED)
    assert Layout.from_json(json.loads(json.dumps(layout.to_json(), allow_nan=False))) == layout


def test_a_saved_layout_works_without_gymnasium():
    script = f"""
import sys
sys.modules["gymnasium"] = None
import horme.world.actions, horme.world.spec
from horme.world.layout import Layout
assert Layout.from_json({Layout.of(box(1)).to_json()}).flatten([0.5]).tolist() == [0.5, 0]
"""
    subprocess.run([sys.executable, "-c", script], check=True)
