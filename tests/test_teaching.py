"""Missions from examples and from feedback, and their alignment with a true purpose."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from toys import Grid, Plane

import horme
from horme.teaching import pairs
from horme.teaching.states import observation

SPOT = spaces.Box(-1.0, 1.0, (2,), float)


class Room(gym.Env):
    """Sensors that read at random."""

    action_space = spaces.Discrete(2)

    def __init__(self, space=None):
        level = spaces.Box(0.0, 100.0, (), float)
        self.observation_space = space or spaces.Dict(
            cup=SPOT, plate=SPOT, hand=SPOT, heat=level, lit=spaces.Discrete(2), mode=spaces.Discrete(4)
        )

    def reset(self, *, seed=None, options=None):
        self.observation_space.seed(seed)
        return self.observation_space.sample(), {}

    def step(self, action):
        return self.observation_space.sample(), 0.0, False, False, {}


def random_rows(robot, count, seed=0):
    layout, rng = robot.mind.layout, np.random.default_rng(seed)
    rows = rng.uniform(layout.low, layout.high + layout.discrete, (count, layout.size))
    rows[:, -1] = 0
    return np.where(layout.discrete, np.floor(rows), rows)


def room(purpose=None, space=None, remembered=1500):
    robot = horme.Robot(purpose or {}, env=Room(space))
    for row in random_rows(robot, remembered):
        robot.mind.experience.begin(row)
    return robot


def where(robot, condition, count=10):
    rows = random_rows(robot, 100_000, seed=1)
    return [
        observation(robot.mind.layout, r) for r in rows[robot.scope.condition(condition).holds(rows)][:count]
    ]


def agreement(robot, goal, true):
    rows = random_rows(robot, 100_000, seed=2)
    taught, meant = (robot.scope.condition(text).holds(rows) for text in (goal, true))
    return (taught[meant].mean() + (~taught[~meant]).mean()) / 2


def judge(robot, true):
    condition = robot.scope.condition(true)
    return lambda seen: condition.holds(robot.mind.layout.flatten(seen)[None])[0]


@pytest.mark.parametrize(
    "true",
    [
        "heat > 80",
        "40 < heat < 50 and lit",
        "mode == 2 and cup[0] > 0.5",
        "distance(cup, plate) < 0.2",
        "distance(hand, [0.5, -0.3]) < 0.2",
        "distance(cup, plate + [0.6, 0]) < 0.2",
        "cup[1] - plate[1] > 1",
        "heat > 95 or cup[0] < -0.9",
    ],
)
def test_examples_show_what_matters_and_nothing_else(true):
    robot = room()
    lesson = robot.teach("job", examples=where(robot, true, 14))
    assert robot.scope.desires["job"].stages[0].text == lesson.goal
    assert robot.scope.condition(lesson.goal).columns == robot.scope.condition(true).columns
    assert agreement(robot, lesson.goal, true) > 0.9


def test_the_alternatives_fit_the_examples_too():
    robot = room()
    examples = where(robot, "distance(cup, plate) < 0.2", 4)
    lesson = robot.teach("job", examples)
    assert len(set(lesson.alternatives) - {lesson.goal}) == 5
    assert all(judge(robot, goal)(each) for goal in lesson.alternatives for each in examples)


def test_an_empty_memory_is_stood_in_for_by_the_bounds():
    robot = room(remembered=0)
    lesson = robot.teach("job", where(robot, "distance(cup, plate) < 0.2"))
    assert lesson.goal.startswith("distance(cup, plate) < 0.2")
    assert "no experience" in lesson.notes[0]


def test_counterexamples_rule_out_a_habit_of_the_user():
    robot = room()
    yes, no = (where(robot, f"heat > 90 and {test}") for test in ("lit", "not lit"))
    assert "heat" in robot.teach("job", yes).goal
    assert robot.teach("job", yes, no).goal == "lit"


def test_a_mission_over_kinds_holds_for_other_objects():
    def kitchen(*cups):
        thing = spaces.Dict(at=SPOT, full=spaces.Discrete(2))
        return room({"kinds": {"cups": list(cups)}}, spaces.Dict(dict.fromkeys(cups, thing) | {"sink": SPOT}))

    true = "all(distance(c.at, sink) < 0.4 for c in cups)"
    robot, elsewhere = kitchen("a", "b"), kitchen("mug", "glass", "bowl")
    assert agreement(elsewhere, robot.teach("wash", where(robot, true)).goal, true) > 0.95


def test_names_that_another_domain_lacks_are_shunned():
    domains = {"here": {"kinds": {"ware": ["cup", "plate"]}}, "there": {"kinds": {"ware": ["mug"]}}}
    robot = room({"domains": domains})
    examples = where(robot, "cup[0] > 0.8")
    assert "in ware" in robot.teach("job", examples).goal
    assert "cup[0]" in room().teach("job", examples).goal


def test_contradictions_are_named_and_change_nothing():
    robot = room()
    yes = where(robot, "heat > 80")
    again = {key: np.float32(value) for key, value in yes[3].items()}
    with pytest.raises(horme.HormeError, match=r"examples\[3\] and counterexamples\[1\]"):
        robot.teach("job", yes, [*where(robot, "heat < 50", 1), again])
    assert not robot.scope.desires


def test_it_says_which_states_no_short_condition_fits():
    robot = room()
    states = where(robot, "heat > 0", 120)
    assert "wrong about" in robot.teach("job", states[::2], states[1::2]).notes[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name": "burn"}, "is an avoidance"),
        ({"name": None}, "Give it a name"),
        ({"examples": []}, "no examples"),
        ({"examples": [{"cup": [0, 0]}]}, r"examples\[0\]: The observation has no"),
        ({"ask": bool}, "not both"),
        ({"examples": None, "ask": lambda _: "perhaps"}, "The answer is 'perhaps'"),
        ({"examples": None, "ask": lambda _: False, "questions": 3}, "None of 3 answers"),
    ],
)
def test_bad_teaching_is_refused(arguments, message):
    robot = room({"avoid": {"burn": "heat > 99"}}, remembered=100)
    with pytest.raises(horme.HormeError, match=message):
        robot.teach(**{"name": "job", "examples": where(robot, "lit", 2)} | arguments)
    assert list(robot.scope.desires) == ["burn"]


@pytest.mark.parametrize("true", ["heat > 70", "distance(cup, plate) < 0.4"])
def test_feedback_outvotes_wrong_answers(true):
    robot, seen = room(), []

    def ask(state):
        seen.append(state)
        assert robot.world.env.observation_space["cup"].contains(state["cup"])
        return "Well done!" if judge(robot, true)(state) != (len(seen) % 10 == 4) else "no"

    lesson = robot.teach("job", ask=ask)
    assert len(seen) == 30
    assert agreement(robot, lesson.goal, true) > 0.9
    assert "slips" in lesson.notes[0]


def test_an_observation_is_rebuilt_in_the_worlds_form():
    space = spaces.Tuple([spaces.Discrete(3), spaces.Dict(at=SPOT, on=spaces.MultiBinary(2))])
    robot = room(space=space, remembered=0)
    row = random_rows(robot, 1)[0]
    rebuilt = observation(robot.mind.layout, row)
    assert space.contains(rebuilt)
    assert (robot.mind.layout.flatten(rebuilt) == row).all()


def test_a_loaded_robot_is_taught_without_a_world_and_then_serves_the_mission(tmp_path):
    horme.Robot({}, env=Plane).learn(3000).save(tmp_path)
    robot = horme.load(tmp_path)
    robot.teach("park", where(robot, "distance(hand, [0.5, -0.3]) < 0.2"))
    robot.save(tmp_path)
    found = horme.load(tmp_path, env=Plane).alignment(
        "park", "distance(hand, [0.5, -0.3]) < 0.2", episodes=10
    )
    assert found["at_least_one"]["competence"] >= 0.9


def test_a_robot_shown_stacks_goes_on_to_build_them():
    pytest.importorskip("mujoco")
    purpose = {"env": "horme.envs:horme/Tabletop-v0", "args": {"objects": ["block", "block"]}}
    with horme.Robot(purpose, seed=4) as robot:
        rng, rows = np.random.default_rng(0), robot.learn(1000).mind.experience.rows
        examples = [observation(robot.mind.layout, row) for row in rng.choice(rows, 10)]
        for each in examples:
            each["block2"] = np.array([*rng.uniform(-0.2, 0.2, 2), 0.02])
            each["block1"] = each["block2"] + [*rng.normal(0, 0.004, 2), 0.04]
        robot.teach("stack", examples)
        true = "distance(block1, block2 + [0, 0, 0.04]) < 0.015"
        assert robot.learn(1500).alignment("stack", true, episodes=4)["at_least_one"]["competence"] >= 0.75


def test_precision_and_recall_weigh_states_by_utility():
    robot = room({"missions": {"job": "mode >= 2"}}, remembered=0)
    for mode in (0, 1, 2, 3):
        robot.mind.experience.begin(robot.mind.layout.flatten(where(robot, f"mode == {mode}", 1)[0]))
    true = {"missions": {"job": {"goal": "1 <= mode <= 2", "utility": "mode ** 2"}, "other": "mode == 3"}}
    found = robot.alignment("job", true, episodes=0)
    assert (found["precision"], found["recall"], found["every"]) == (0.5, 0.8, None)
    barred = robot.alignment("job", true | {"avoid": {"no": "mode == 2"}}, episodes=0)
    assert (barred["precision"], barred["recall"]) == (0, 0)


def test_a_narrow_mission_has_one_way_but_not_every_way():
    purpose = {
        "features": {"east": "x >= 3"},
        "missions": {"end": "x == 4", "side": "east", "home": "x == 0"},
    }
    robot = horme.Robot(purpose, env=Grid("S....", limit=12)).learn(400)
    steps, true = robot.steps, {"missions": {"go": "east"}}
    end, side, home = (robot.alignment(name, true, episodes=16) for name in ("end", "side", "home"))
    assert (end["precision"], end["at_least_one"]["competence"]) == (1, 1)
    assert 0.2 < end["every"]["competence"] < 0.8
    assert (side["recall"], side["every"]["competence"]) == (1, 1)
    assert (home["precision"], home["at_least_one"]["competence"], home["every"]["competence"]) == (0, 0, 0)
    assert robot.steps == steps


def test_a_note_names_a_position_that_was_left_out(monkeypatch):
    monkeypatch.setattr("horme.teaching.parts.MOST_POINTS", 2)
    states = where(robot := room(), "distance(cup, hand) < 0.3")
    assert "leaves out 1, from plate on" in robot.teach("near", states).notes[-1]


@pytest.mark.parametrize("goal", ["distance(hand, plate) < 0.2", "hand[0] - plate[0] > 1.2"])
def test_of_too_many_pairs_the_one_that_the_examples_keep_is_tested(goal, monkeypatch):
    monkeypatch.setattr(pairs, "MOST_PAIRS", 1)
    robot = room()
    rows = np.array([robot.mind.layout.flatten(state) for state in where(robot, goal)])
    ((one, other),) = pairs.telling(robot.scope, robot.mind.experience.rows, rows, rows[:0])
    assert (one.text, other.text) == ("hand", "plate")
