"""The likely reason for each thing that the robot cannot do yet."""

import pytest
from toys import REACH, Grid, Plane, with_purpose

import horme
from horme.motivation.reasons import abilities
from horme.motivation.state import competence
from horme.report import write_report


def causes(robot):
    return {
        one["name"]: one["reason"] and one["reason"]["cause"] for one in abilities(robot.mind, robot.scope)
    }


@pytest.fixture(scope="module")
def walker():
    return horme.Robot({"missions": {"go": "x == 3"}}, env=Grid("S...", limit=10)).learn(400)


def test_what_it_can_do_has_an_interval_and_no_reason(walker):
    (go,) = abilities(walker.mind, walker.scope)
    assert (go["reason"], go["passed"], go["recent"]) == (None, 20, 20)
    assert go["interval"] == pytest.approx((0.84, 1), abs=0.01)


@pytest.mark.parametrize(
    ("goal", "avoid", "cause"),
    [
        ("x == 3", {"end": "x >= 3"}, "conflict"),
        ("x == 3", {"gate": "x == 2"}, "avoidance"),
        ("key == 1", {}, "never reached"),
        ("x == 2", {}, "few tests"),
    ],
)
def test_a_new_purpose_is_explained(goal, avoid, cause, walker, tmp_path):
    robot = with_purpose(walker, tmp_path, {"missions": {"go": goal}, "avoid": avoid})
    assert causes(robot) == {"go": cause}


@pytest.mark.parametrize(
    ("results", "patience", "cause"),
    [([0] * 6 + [1] * 6, 1000, "improving"), ([1, 0] * 6, 1000, "unreliable"), ([1, 0] * 6, 10, "stalled")],
)
def test_the_self_tests_show_how_practice_is_going(results, patience, cause, walker, tmp_path, monkeypatch):
    monkeypatch.setattr(competence, "PATIENCE", patience)
    robot = with_purpose(walker, tmp_path, {"missions": {"go": "x == 2"}})
    record = robot.mind.records[robot.scope.desires["go"].key] = competence.Record(began=0)
    for step, met in enumerate(results):
        record.add(step, met, met)
    assert causes(robot) == {"go": cause}


def test_a_sensor_that_nothing_affects_is_named(tmp_path):
    robot = with_purpose(
        horme.Robot(REACH, env=Plane).learn(400), tmp_path, {"missions": {"hush": "noise > 2"}}
    )
    reason = abilities(robot.mind, robot.scope)[0]["reason"]
    assert reason == {"cause": "unmoved", "text": "Nothing that the robot has done affects noise."}


def test_free_play_tells_of_its_own_missions_its_effects_and_what_will_not_move(tmp_path, caplog):
    purpose = {"env": "horme.envs:horme/Tabletop-v0", "args": {"objects": ["box", "ball"]}}
    found = causes(horme.Robot(purpose).learn(2500, out=tmp_path))
    assert found.keys() >= {"place hand", "push ball"}
    assert found["move box"] == "unmoved"
    page = write_report(tmp_path).read_text()
    assert "push ball: discovered at step" in page
    assert "push ball: the hand&#39;s speed" in page
    assert not caplog.text
