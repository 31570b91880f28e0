"""Goals for a suction cup: a shelf, letting go, going home afterwards, and a slab that the hand must shun."""

import re

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

import horme
from horme.motivation.state.competence import Record
from horme.skills.control import Control
from horme.skills.effects import Effect, Manoeuvre

PLACED = "distance(box, [0.2, 0, 0.02]) < 0.03"
ROOM = spaces.Box(-0.5, 0.5, (3,), float)


@pytest.fixture(autouse=True)
def no_networks(monkeypatch):
    monkeypatch.setattr(Control, "study", lambda *_: None)


class Cup(gym.Env):
    """East of x = 0.15 the floor is a solid `shelf` high."""

    action_space = spaces.Dict(move=spaces.Box(-30, 30, (3,), float), suck=spaces.Discrete(2))
    observation_space = spaces.Dict(hand=ROOM, box=ROOM, on=spaces.Box(0, 1, (), float))

    def __init__(self, shelf=0.0):
        self.shelf = shelf

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.hand = np.r_[self.np_random.uniform(-0.1, 0.1, 2), 0.25]
        self.box, self.is_held = np.r_[self.np_random.uniform(-0.25, [0.08, 0.25]), 0.02], False
        return {"hand": self.hand, "box": self.box, "on": 0.0}, {}

    def floor(self, place):
        return self.shelf * (place[0] > 0.15)

    def step(self, action):
        hand = (self.hand + action["move"] / 1000).clip([-0.3, -0.3, 0.04], [0.3, 0.3, 0.4])
        if hand[2] < self.floor(hand) + 0.04:
            hand[2 if self.floor(self.hand) else 0] = self.shelf + 0.04 if self.floor(self.hand) else 0.15
        self.hand, tip = hand, hand - [0, 0, 0.02]
        self.is_held = bool(action["suck"]) and (self.is_held or np.linalg.norm(self.box - tip) < 0.03)
        self.box = tip if self.is_held else np.r_[self.box[:2], self.floor(self.box) + 0.02]
        return {"hand": self.hand, "box": self.box, "on": float(action["suck"])}, 0.0, False, False, {}


def practised(goal, world, seed=0, **more):
    purpose = {"episode_steps": 120, "missions": {"job": {"goal": goal}}} | more
    return horme.Robot(purpose, env=world, seed=seed).learn(1500)


@pytest.mark.parametrize("seed", [0, 1])
def test_a_box_is_lifted_over_the_edge_of_a_shelf(seed):
    robot = practised("distance(box, [0.25, 0, 0.22]) < 0.03", Cup(0.2), seed)
    assert robot.evaluate(5)["job"]["kept"] == 1
    assert robot.mind.workspace.up.tolist() == [0, 0, 1]


def test_it_lets_go_last_if_the_goal_wants_the_grip_open():
    robot = practised(f"{PLACED} and on < 0.5", Cup())
    assert robot.evaluate(5)["job"]["kept"] == 1
    assert robot.answer("job")["plan"][-1] == "let go"


def test_what_one_stage_has_placed_stays_when_the_hand_goes_home():
    robot = practised([PLACED, "distance(hand, [0, 0, 0.3]) < 0.03"], world := Cup())
    for _ in range(5):
        assert robot.do("job").kept
        assert world.box == pytest.approx([0.2, 0, 0.02], abs=0.03)


def test_a_carry_goes_round_what_the_hand_must_avoid():
    avoid = {"slab": "abs(hand[0] - 0.16) < 0.04 and abs(hand[1]) < 0.15"}
    score = practised("distance(box, [0.27, 0, 0.02]) < 0.03", Cup(), avoid=avoid).evaluate(5)["job"]
    assert (score["kept"], score["broke"]) == (1, 0)


def test_a_quick_way_that_fails_its_tests_is_not_called_sure():
    robot = practised(PLACED, Cup())
    assert robot.answer("job")["chance"] > 0.9
    robot.mind.records[robot.scope.desires["job"].key] = record = Record(began=0)
    for step in range(10):
        record.add(step, False, False)
    assert robot.answer("job")["chance"] < 0.2


def test_a_hold_that_was_seen_once_and_has_met_no_goal_is_passed_over_until_it_is_repeated():
    effect = Effect("hold", 0, Manoeuvre(*np.zeros((4, 3))), tries=1, results=[1])
    assert effect.works
    effect.styles[0] = [2, 0]
    assert not effect.works
    effect.note(True, {}, np.ones((1, 2)), 1)
    assert effect.works


def test_examples_of_a_lifted_box_teach_its_height_and_not_the_grip():
    robot = practised(PLACED, Cup())
    rng = np.random.default_rng(0)
    places = np.column_stack([rng.uniform(-0.25, 0.25, (10, 2)), rng.uniform(0.15, 0.35, 10)])
    examples = [{"box": place, "hand": np.add(place, [0, 0, 0.02]), "on": 1.0} for place in places]
    goal = robot.teach("lift", examples).goal
    assert "box" in goal and not re.search(r"\bon\b", goal)
