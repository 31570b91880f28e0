import numpy as np
import pytest
from toys import Plane

import horme
from horme.memory import packing
from horme.motivation.acting.grounding import Search
from horme.motivation.state.competence import Record, interval
from horme.skills.body import survey
from horme.skills.network import forward, new_net, rescale_inputs
from horme.skills.things import Hand, find_thing

HAND, NOISE, PUCK = [0, 1], [2], [3, 4]


@pytest.fixture(scope="module")
def robot():
    """Random actions alone: there is nothing to practise."""
    robot = horme.Robot({"features": {"dice": "noise"}}, env=Plane).learn(steps=1500)
    robot.mind.body = survey(robot.mind.experience, robot.mind.layout)
    return robot


def test_the_survey_tells_body_from_thing_from_noise(robot):
    body = robot.mind.body
    assert np.flatnonzero(body.driven).tolist() == HAND
    assert np.flatnonzero(body.affected).tolist() == HAND + PUCK
    directions = body.effect[:, HAND] / np.linalg.norm(body.effect[:, HAND], axis=0)
    assert directions == pytest.approx(np.array([[0, -1], [1, 0], [0, 0]]), abs=0.05)


def test_the_hand_inverts_its_model_and_knows_its_spare_action(robot):
    hand, row = Hand(robot.mind.body, np.array(HAND)), np.zeros(6)
    assert hand.act(row, row, np.array([0.9, 0.0])) == pytest.approx([0, 1, 0], abs=0.3)
    assert hand.spare(np.ones(3)) == pytest.approx([0, 0, 1], abs=0.1)


def test_a_thing_is_paired_with_the_hand_axis_by_axis(robot):
    assert (
        find_thing(
            np.array(PUCK[::-1]), robot.mind.body, robot.mind.experience, robot.mind.layout
        ).hand.tolist()
        == HAND[::-1]
    )
    assert find_thing(np.array(NOISE), robot.mind.body, robot.mind.experience, robot.mind.layout) is None


@pytest.mark.parametrize("seed", range(20))
def test_a_grounded_goal_meets_its_condition(robot, seed):
    rng = np.random.default_rng(seed)
    (x, y), radius = rng.uniform(-0.7, 0.7, 2).round(3), rng.uniform(0.01, 0.3)
    text = rng.choice(
        [
            f"distance(hand, [{x}, {y}]) < {radius}",
            f"hand[0] > {x} and hand[1] < {y}",
            f"abs(hand[0] - hand[1] - {x}) < {radius}",
            f"distance(hand, puck) < {radius} or hand[0] > 7",
        ]
    )
    condition, rows = robot.scope.condition(str(text)), robot.mind.experience.rows
    row = rows[rng.integers(len(rows))].copy()
    search = Search(condition, {}, np.array(HAND), robot.mind.body, robot.mind.layout)
    row[HAND], _, feasible = search.ground(row, rows[::10, HAND], np.full(2, 0.1))
    assert feasible
    assert condition.holds(row[None])[0]


def test_rescaling_the_inputs_keeps_the_function():
    rng = np.random.default_rng(0)
    net, x, factor, shift = new_net(rng, 5, 2, 2), rng.normal(size=(4, 5)), rng.random(3), rng.random(3)
    old = np.column_stack([x[:, :3] * factor + shift, x[:, 3:]])
    assert forward(rescale_inputs(net, factor, shift), x) == pytest.approx(forward(net, old), abs=1e-5)


def test_trees_of_arrays_are_split_and_joined():
    arrays = {}
    plain = packing.split({"a": [np.arange(3), {"b": np.float32(2)}], "c": None}, arrays)
    joined = packing.join(plain, arrays)
    assert (joined["a"][0].tolist(), joined["a"][1], joined["c"]) == ([0, 1, 2], {"b": 2.0}, None)


def test_wilsons_interval():
    assert interval(90, 100) == pytest.approx((0.8256, 0.9448), abs=1e-4)
    assert interval(0, 10) == pytest.approx((0, 0.2775), abs=1e-4)


@pytest.mark.parametrize(("failing_every", "competent"), [(1000, True), (25, True), (8, False), (1, False)])
def test_competence_takes_many_good_tests(failing_every, competent):
    record = Record(began=0)
    for test in range(1, 101):
        assert test > 30 or not record.competent
        record.add(test, *[test % failing_every > 0] * 2)
    assert record.competent == competent
    assert not record.stalled(1000)
    assert record.stalled(100_000)
