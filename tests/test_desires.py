from collections import Counter
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest
from toys import Cart, Grid, play, with_purpose

import horme
from horme.motivation.state.avoidance import every_value

EXAMPLES = Path(__file__).parent.parent / "examples"
HALL = (".....S.....",)
LOOP = ("S....", ".###.", ".....")


@pytest.fixture(scope="module")
def hall():
    return horme.Robot({}, env=Grid(*HALL)).learn(steps=200)


@pytest.fixture(scope="module")
def cart():
    spot = {"low": [-0.9, -0.9], "high": [0.9, 0.9]}
    purpose = {"missions": {"go": {"goal": "distance(at, spot) < 0.12", "for_any": {"spot": spot}}}}
    return horme.Robot(purpose, env=Cart).learn(steps=4000)


def served(robot, env, steps, **options):
    """What one policy serves at each step, and the observations."""
    policy, names = robot.pursue(), []

    def act(observation):
        action = policy(observation)
        names.append(policy.desire)
        return action

    return names, play(env, act, 0, steps, **options)


def runs(names):
    return [name for name, _ in groupby(names)]


def ends(west=1, east=1, **more):
    west, east = ({"priority": side} if np.isscalar(side) else side for side in (west, east))
    return {"missions": {"west": {"goal": "x == 0"} | west, "east": {"goal": "x == 10"} | east}} | more


@pytest.mark.parametrize("arbitration", ["weighted", "hierarchy"])
@pytest.mark.parametrize(("west", "east", "wins"), [(1, 3, "east"), (3, 1, "west")])
def test_the_higher_priority_is_served_again_and_again(hall, tmp_path, arbitration, west, east, wins):
    robot = with_purpose(hall, tmp_path, ends(west, east, arbitration=arbitration))
    names, seen = served(robot, Grid(*HALL), 20)
    assert runs(names) == [wins]
    assert runs(o["x"] == (10 if wins == "east" else 0) for o in seen).count(True) == 8


def test_weights_go_by_payoff_and_a_hierarchy_by_priority_alone(hall, tmp_path):
    for arbitration, wins in ("weighted", "west"), ("hierarchy", "east"):
        robot = with_purpose(hall, tmp_path, ends({"utility": 5}, 2, arbitration=arbitration))
        assert served(robot, Grid(*HALL), 3)[0] == [wins] * 3


def test_softmax_favours_the_higher_priority_and_sticks_to_its_choice(hall, tmp_path):
    robot = with_purpose(hall, tmp_path, ends(1, 1.4, arbitration="softmax"))
    firsts = Counter(tuple(runs(served(robot, Grid(*HALL), 5)[0])) for _ in range(100))
    assert set(firsts) == {("west",), ("east",)}
    assert 60 < firsts["east",] < 90


@pytest.mark.parametrize("arbitration", ["weighted", "hierarchy", "softmax"])
def test_priorities_that_fall_on_approach_cause_no_dithering(hall, tmp_path, arbitration):
    purpose = {"needs": ends({"priority": "1 + x / 10"}, {"priority": "2 - x / 10"})["missions"]}
    robot = with_purpose(hall, tmp_path, purpose | {"arbitration": arbitration})
    _, seen = served(robot, Grid(*HALL), 40)
    assert len(runs(o["x"] for o in seen if o["x"] in (0, 10))) >= 3


def test_a_priority_may_depend_on_the_state(hall, tmp_path):
    robot = with_purpose(hall, tmp_path, ends({"priority": "3 if x < 5 else 0.1"}, 1))
    assert [served(robot, Grid(*HALL), 1, at=(x, 0))[0] for x in (4, 6)] == [["west"], ["east"]]


def test_a_trigger_wakes_a_need_which_then_comes_first_until_met(hall, tmp_path):
    purpose = {"missions": {"east": "x == 10"}, "needs": {"home": {"goal": "x == 2", "trigger": "x >= 8"}}}
    names, seen = served(
        with_purpose(hall, tmp_path, purpose | {"arbitration": "hierarchy"}), Grid(*HALL), 12
    )
    assert runs(names) == ["east", "home", "east"]
    assert [o["x"] for o in seen] == [5, 6, 7, 8, 7, 6, 5, 4, 3, 2, 3, 4, 5]


def test_with_all_needs_met_it_rests(hall, tmp_path):
    policy = with_purpose(hall, tmp_path, {"needs": {"home": "x == 3"}}).pursue()
    assert [o["x"] for o in play(Grid(*HALL), policy, 0, 5)] == [5, 4, 3, 3, 3, 3]
    assert (policy.status, policy.desire) == ("met", None)


def test_a_cost_is_weighed_where_an_avoidance_is_not(tmp_path):
    robot = horme.Robot({}, env=Grid(*LOOP)).learn(steps=300)
    for pain, crosses in (-0.001, True), (-5, False):
        missions = {"there": "x == 4 and y == 0", "mud": {"goal": "x == 2 and y == 0", "utility": pain}}
        _, seen = served(with_purpose(robot, tmp_path, {"missions": missions}), Grid(*LOOP), 10)
        assert any((o["x"], o["y"]) == (2, 0) for o in seen) == crosses
        assert any((o["x"], o["y"]) == (4, 0) for o in seen)


@pytest.mark.parametrize("arbitration", ["weighted", "hierarchy"])
@pytest.mark.parametrize("capacity", [40, 100])
def test_it_sets_out_for_the_charger_in_time_though_the_trigger_comes_too_late(arbitration, capacity):
    env = Grid("CS............", battery=capacity, limit=None)
    need = {"goal": "battery > 0.9", "trigger": "battery < 0.1"}
    purpose = {"missions": {"far": "x == 13"}, "needs": {"charge": need}, "arbitration": arbitration}
    robot = horme.Robot(purpose, env=env).learn(steps=600)
    names, seen = served(robot, env, 400)
    assert env.flat == 0
    assert sum(o["x"] == 13 for o in seen) > 20
    assert len(runs(names)) < 2 + 2 * 400 / (capacity * 0.8)


def test_an_avoidance_added_later_is_gone_round_or_else_explained(tmp_path):
    robot = horme.Robot({"missions": {"there": "x == 4 and y == 0"}}, env=Grid(*LOOP)).learn(steps=300)

    def attempt(zone):
        purpose = {"missions": {"there": "x == 4 and y == 0"}, "avoid": {"zone": zone}}
        return with_purpose(robot, tmp_path, purpose, env=Grid(*LOOP)).do("there")

    assert (attempt("x == 2 and y == 0").met_at, attempt("x == 2 and y == 0").broke) == (8, [])
    for zone, words in (
        ("x == 2", "only known way to it breaks the avoidance 'zone'"),
        ("x > 3", "every state"),
    ):
        outcome = attempt(zone)
        assert (outcome.met, outcome.broke) == (False, [])
        assert words in outcome.no_plan


def test_inside_an_avoidance_it_leaves_by_the_least_bad_way(hall, tmp_path):
    avoid = {"mild": "2 < x <= 5", "grave": {"goal": "x == 6", "utility": -10}}
    robot = with_purpose(hall, tmp_path, {"missions": {"east": "x == 10"}, "avoid": avoid})
    assert [o["x"] for o in play(Grid(*HALL), robot.pursue("east"), 0, 5)] == [5, 4, 3, 2, 2, 2]


def test_a_list_beside_a_range_is_avoided_in_full_too():
    posts = {"goal": "abs(x - p) < r", "for_any": {"p": list(range(100)), "r": {"low": 0.1, "high": 0.2}}}
    desire = horme.Robot({"avoid": {"posts": posts}}, env=Grid(*HALL)).scope.desires["posts"]
    assert {float(values["p"]) for values in every_value(desire, np.empty(0))} == set(range(100))


def test_every_whole_number_is_avoided_and_too_many_are_refused():
    def guarded(goal, **for_any):
        robot = horme.Robot({"avoid": {"posts": {"goal": goal, "for_any": for_any}}}, env=Grid(*HALL))
        return every_value(robot.scope.desires["posts"], np.empty(0))

    assert [values["p"] for values in guarded("x == p", p={"low": -3, "high": 90})] == list(range(-3, 91))
    cells = guarded("all([x, y] == p)", p={"low": [0, 1], "high": [1, 2]})
    assert [values["p"].tolist() for values in cells] == [[0, 1], [0, 2], [1, 1], [1, 2]]
    with pytest.raises(horme.HormeError, match="1,000,000 combinations"):
        guarded("x == a + b + c", **{name: list(range(100)) for name in "abc"})


def test_an_avoidance_holds_for_every_listed_value(hall, tmp_path):
    robot = with_purpose(hall, tmp_path, {"avoid": {"posts": {"goal": "x == p", "for_any": {"p": [3, 8]}}}})
    assert {o["x"] for goal in ("x == 0", "x == 10") for o in play(Grid(*HALL), robot.pursue(goal), 0)} <= {
        4,
        5,
        6,
        7,
    }


def test_practice_keeps_to_an_avoidance_once_it_can_predict_it():
    robot = horme.Robot({"avoid": {"edge": "x >= 7"}}, env=Grid("S.........", "..........")).learn(steps=500)
    x = robot.mind.experience.rows[:, robot.mind.layout.names.index("x")]
    assert x.max() == 6
    assert robot.account()["violations"] == {"edge": {"times": 0, "last_step": None}}


def test_contradictions_get_a_plain_account(hall, tmp_path):
    purpose = {
        "needs": {"low": "x < 3", "high": "x > 6"},
        "missions": {"end": "x == 10", "fine": "x == 1"},
        "avoid": {"edge": "x > 8"},
    }
    first, second = with_purpose(hall, tmp_path, purpose).account()["conflicts"]
    assert first.startswith("'end' cannot be met without breaking 'edge'")
    assert second.startswith("'low' and 'high' cannot both be true")


def test_control_brakes_before_an_avoidance_added_later(cart, tmp_path):
    robot = with_purpose(cart, tmp_path, {"avoid": {"wall": "at[0] > 0.5"}})
    for y in np.linspace(-0.8, 0.8, 5):
        policy = robot.pursue("distance(at, spot) < 0.12", spot=[0.8, y])
        assert max(o["at"][0] for o in play(Cart(), policy, 0, at=[-0.9, -y])) <= 0.5
        assert "breaks the avoidance 'wall'" in policy.reason


def test_control_goes_round_an_avoidance_added_later(cart, tmp_path):
    robot = with_purpose(cart, tmp_path, {"avoid": {"pond": "norm(at) < 0.4"}})
    for angle in np.linspace(0, 6, 7):
        start = 0.8 * np.array([np.cos(angle), np.sin(angle)])
        path = np.array(
            [
                o["at"]
                for o in play(Cart(), robot.pursue("distance(at, spot) < 0.12", spot=-start), 0, at=start)
            ]
        )
        assert np.linalg.norm(path, axis=1).min() >= 0.4
        assert np.linalg.norm(path[-1] + start) < 0.12


def test_control_leaves_an_avoidance_quickly(cart, tmp_path):
    robot = with_purpose(cart, tmp_path, {"avoid": {"pond": "norm(at) < 0.4"}})
    path = np.array([o["at"] for o in play(Cart(), robot.pursue("at[0] < -0.7"), 0, at=[0.25, 0])])
    assert (np.linalg.norm(path[8:], axis=1) >= 0.4).all()
    assert path[-1, 0] < -0.7


def test_control_practises_within_an_avoidance_once_it_can_predict_it():
    purpose = {"missions": {"go": "distance(at, [0.3, 0.5]) < 0.12"}, "avoid": {"wall": "at[0] > 0.5"}}
    robot = horme.Robot(purpose, env=Cart).learn(steps=2000)
    experience = robot.mind.experience
    steps = experience.steps()[400:]
    x = experience.rows[:, 0]
    assert ((x[steps] <= 0.5) & (x[steps + 1] > 0.5)).sum() <= 1
    assert robot.evaluate(10)["go"]["competence"] >= 0.8


def test_control_is_arbitrated_too(cart, tmp_path):
    missions = {"east": {"goal": "at[0] > 0.6", "priority": 3}, "west": "at[0] < -0.6"}
    purpose = {"missions": missions, "needs": {"north": "at[1] > 0.5"}, "arbitration": "hierarchy"}
    names, seen = served(with_purpose(cart, tmp_path, purpose), Cart(limit=None), 100, at=[0, -0.5])
    assert runs(names)[:2] == ["north", "east"]
    assert "west" not in names
    assert runs(o["at"][0] > 0.6 for o in seen).count(True) >= 3


def test_control_sets_out_for_the_charger_in_time():
    need = {"goal": "battery > 0.9", "trigger": "battery < 0.1"}
    purpose = {"missions": {"far": "distance(at, [0.7, 0.7]) < 0.2"}, "needs": {"charge": need}}
    robot = horme.Robot(purpose, env=Cart(limit=200, drain=0.0125)).learn(steps=7000)
    env = Cart(limit=None, drain=0.0125)
    names, seen = served(robot, env, 600)
    assert env.flat == 0
    assert runs(names).count("far") >= 5
    assert sum(np.linalg.norm(o["at"] - 0.7) < 0.2 for o in seen) > 20


def test_living_learns_control_from_nothing():
    purpose = {"missions": {"east": "at[0] > 0.6", "west": "at[0] < -0.6"}}
    robot = horme.Robot(purpose, env=Cart(limit=None)).live(steps=2500)
    assert robot.resets == 1
    assert sum(robot.mind.diary.paid.values()) > 40


def test_the_house_is_lived_in_well():
    robot = horme.Robot(EXAMPLES / "house.yaml").live(steps=4 * 240)
    names, rows = robot.mind.layout.names, robot.mind.experience.rows[1:]
    at_human, night = rows[:, names.index("at_human")] > 0, rows[:, names.index("time")] >= 160
    assert robot.resets == 1
    assert not (at_human & night)[240:].any()
    assert (at_human & ~night).reshape(4, -1)[2:].any(1).all()
    terms = robot.account()["recent_choices"][-1]["options"]
    assert terms.keys() - {"curiosity"}


def test_a_range_that_is_tested_for_equality_gives_whole_numbers(hall, tmp_path):
    mission = {"goal": "x == t", "for_any": {"t": {"low": 0, "high": 10}}}
    robot = with_purpose(hall, tmp_path, {"missions": {"any": mission}}, env=Grid(*HALL))
    assert {robot.pursue("any").variables["t"] for _ in range(200)} == set(range(11))
    assert robot.evaluate(5)["any"]["competence"] == 1


def test_a_value_out_of_reach_is_drawn_again(tmp_path):
    robot = horme.Robot({}, env=Grid("S..#.")).learn(steps=100)
    purpose = {"missions": {"any": {"goal": "x == t", "for_any": {"t": [0, 2, 4]}}}}
    _, seen = served(with_purpose(robot, tmp_path, purpose), Grid("S..#."), 60)
    assert len(runs(o["x"] for o in seen if o["x"] != 1)) > 6


def test_control_finds_the_part_of_a_goal_that_is_allowed(cart, tmp_path):
    robot = with_purpose(cart, tmp_path, {"avoid": {"corner": "at[0] > 0.5 and at[1] < 0.4"}})
    x, y = play(Cart(), robot.pursue("at[0] > 0.7"), 0, at=[-0.5, -0.7])[-1]["at"]
    assert x > 0.7
    assert y >= 0.4


def test_control_keeps_to_a_speed_limit_and_still_arrives(cart, tmp_path):
    robot = with_purpose(cart, tmp_path, {"avoid": {"haste": "distance(at, previous(at)) > 0.06"}})
    path = np.array([o["at"] for o in play(Cart(), robot.pursue("at[0] > 0.6"), 0, at=[-0.8, 0])])
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).max() <= 0.06
    assert path[-1, 0] > 0.6


def test_control_says_when_a_thin_avoidance_bars_the_way(cart, tmp_path):
    policy = with_purpose(cart, tmp_path, {"avoid": {"fence": "abs(at[0]) < 0.03"}}).pursue("at[0] > 0.6")
    assert max(o["at"][0] for o in play(Cart(), policy, 0, at=[-0.8, 0])) < -0.03
    assert "only known way to it breaks the avoidance 'fence'" in policy.reason
