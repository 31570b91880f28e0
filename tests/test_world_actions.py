"""Codes become actions that the world accepts."""

import itertools
import json

import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given, settings
from hypothesis import strategies as st

from horme.errors import HormeError
from horme.world.actions import Actions

LOPSIDED = spaces.Box(np.float32([0, -5, 2]), np.float32([1, 20, 2]))
ARM = spaces.Dict(lift=LOPSIDED, grip=spaces.Discrete(2), wrist=spaces.Tuple([spaces.Box(0, 4, (), float)]))
PANEL = spaces.Tuple([spaces.Discrete(3, start=-1), spaces.Dict({1: spaces.MultiBinary(2)})])
SPACES = [
    ARM,
    PANEL,
    spaces.Dict({0: LOPSIDED, 1: LOPSIDED}),
    LOPSIDED,
    spaces.Box(-0.1, 0.1, (2, 2), np.float64),
    spaces.Box(-0.1, 0.3, (), np.float32),
    spaces.Box(-0.1, 0.1, (2,), np.float16),
    spaces.Box(-1, 1, (2,), np.int8),
    spaces.Box(0, 255, (2,), np.uint8),
    spaces.Box(0, 1, (2,), np.bool_),
    spaces.Discrete(3, start=-1),
    spaces.MultiDiscrete([[2, 3], [4, 1]]),
    spaces.MultiBinary([2, 2]),
]


@pytest.mark.parametrize("space", SPACES, ids=str)
@settings(max_examples=25, deadline=None, database=None)
@given(data=st.data())
def test_any_code_gives_a_legal_action(space, data):
    actions = Actions.of(space)
    numbers = st.floats(-1, 1, width=32) | st.floats(width=32)
    code = np.float32(data.draw(st.lists(numbers, min_size=actions.size, max_size=actions.size)))
    assert space.contains(actions.to_world(code))


@pytest.mark.parametrize("space", SPACES, ids=str)
def test_actions_survive_strict_json(space):
    actions = Actions.of(space)
    assert Actions.from_json(json.loads(json.dumps(actions.to_json(), allow_nan=False))) == actions


def test_a_plain_space_is_saved_with_no_word_of_parts():
    saved = {"shape": [], "dtype": "int64", "low": [0], "high": [1], "choices": [2], "scalar": True}
    assert Actions.of(spaces.Discrete(2)).to_json() == saved


@pytest.mark.parametrize("space", SPACES, ids=str)
def test_an_action_comes_back_from_its_code_alone_or_in_a_batch(space):
    actions, _ = Actions.of(space), space.seed(0)
    sent = np.array([actions.numbers(space.sample()) for _ in range(5)])
    codes = actions.codes(sent)
    assert np.allclose([actions.numbers(actions.to_world(code)) for code in codes], sent, atol=1e-5)
    assert np.allclose(actions.numbers(actions.to_world(codes), (5,)), sent, atol=1e-5)


def test_parts_are_choices_only_if_all_are():
    arm, panel = Actions.of(ARM), Actions.of(PANEL)
    assert (arm.choices, arm.size, panel.choices) == ((), 5, (3, 2, 2))
    assert (
        arm.name(np.float32([0.1, -1, 1, 0, 0.5])) == "{'grip': 1, 'lift': [0.0, 20.0, 2.0], 'wrist': [3.0]}"
    )
    assert panel.name(np.float32([1, 0, 0, 0, 1, 1, 0])) == "[-1, {'1': [1, 0]}]"
    assert Actions.of(spaces.Dict(list(ARM.items())[::-1])) == arm


def test_each_dimension_spans_its_own_range():
    actions = Actions.of(LOPSIDED)
    assert (actions.choices, actions.size) == ((), 3)
    sent = [actions.to_world(np.full(3, x, np.float32)).tolist() for x in (-1, 0, 1, np.nan)]
    assert sent == [[0, -5, 2], [0.5, 7.5, 2], [1, 20, 2], [0.5, 7.5, 2]]


def test_float64_bounds_are_reached_exactly():
    action = Actions.of(spaces.Box(-0.1, 0.1, (2,), np.float64)).to_world(np.float32([-1, 1]))
    assert action.tolist() == [-0.1, 0.1]


def test_choices_honour_their_start():
    single = Actions.of(spaces.Discrete(3, start=-1))
    assert [single.to_world(code) for code in np.eye(3)] == [-1, 0, 1]
    pair = Actions.of(spaces.MultiDiscrete([3, 2], start=[-1, 5]))
    assert (pair.choices, pair.size) == ((3, 2), 5)
    sent = [pair.to_world(np.r_[a, b]).tolist() for a, b in itertools.product(np.eye(3), np.eye(2))]
    assert sent == [[-1, 5], [-1, 6], [0, 5], [0, 6], [1, 5], [1, 6]]


def test_an_integer_box_is_choices_when_narrow_and_rounded_when_wide():
    assert Actions.of(spaces.Box(-1, 1, (2,), np.int64)).choices == (3, 3)
    wide = Actions.of(spaces.Box(0, 100, (2,), np.int64))
    assert wide.choices == ()
    assert wide.to_world(np.float32([0.015, 1])).tolist() == [51, 100]


@pytest.mark.parametrize(
    ("space", "message"),
    [
        (spaces.Box(-np.inf, np.inf, (2,)), "unbounded.*finite limits"),
        (spaces.Box(0, np.inf, (2,)), "unbounded"),
        (spaces.Box(0, np.inf, (2,), np.int64), "unbounded"),
        (spaces.Box(0, np.finfo(np.float32).max, (2,)), "unbounded"),
        (spaces.Dict(a=spaces.Discrete(2), b=spaces.Text(2)), "space Text.* not supported"),
        (spaces.Dict(), "not supported"),
        (spaces.Dict({(0, 1): spaces.Discrete(2)}), "not supported"),
        (spaces.Tuple([spaces.Box(0, np.inf, (2,))]), "unbounded"),
        (spaces.Tuple([spaces.Discrete(600)] * 2), "limit of 1,024"),
        (spaces.Discrete(10**9), "limit of 1,024"),
        (spaces.Box(0, 1, (1025,)), "limit of 1,024"),
    ],
)
def test_an_unusable_space_is_refused(space, message):
    with pytest.raises(HormeError, match=message):
        Actions.of(space)


def test_differences_are_named():
    three = Actions.of(spaces.Discrete(3))
    assert three.differences(Actions.of(spaces.Discrete(3))) == []
    assert three.differences(Actions.of(spaces.Discrete(4))) == [
        "'action' ran from 0 to 2 and now runs from 0 to 3"
    ]
    assert three.differences(Actions.of(LOPSIDED)) == [
        "the action was a single choice and is now continuous float32 of shape (3,)"
    ]
    one, two, other = (
        Actions.of(spaces.Dict({k: spaces.Discrete(n)})) for k, n in zip("aab", (2, 3, 2), strict=True)
    )
    assert one.differences(two) == ["'action.a' ran from 0 to 1 and now runs from 0 to 2"]
    assert one.differences(other) == [
        "the action was Dict('a': a single choice) and is now Dict('b': a single choice)"
    ]
