"""Stopping at an episode's end and resuming gives the very memory that an unbroken run does."""

from dataclasses import fields

import numpy as np
import pytest
from toys import Cart, Grid

import horme
from horme.memory import experience, folder
from horme.motivation.learning import bookmark, modelling
from horme.motivation.state.mind import Working
from horme.skills.operators.graph import Bounds

CHARGE = {"charge": {"goal": "battery > 0.9", "trigger": "battery < 0.1"}}
HALL = {"missions": {"far": "x == 9"}, "needs": CHARGE, "avoid": {"ledge": "x == 5 and y == 0"}}
LAKE = {"env": "FrozenLake-v1", "missions": {"cross": "observation == 15"}}
RINK = {"missions": {"far": "distance(at, [0.7, 0.7]) < 0.2"}, "needs": CHARGE}
RINK |= {"avoid": {"pond": "norm(at) < 0.25", "fast": "norm(speed) > 0.13"}}


def hall():
    return Grid("CS........", "..........", battery=30, limit=40)


def rink():
    return Cart(limit=50, drain=0.0125)


def differences(first, second):
    """The parts in which two memory folders differ."""
    (meta, arrays, _), (other_meta, others, _) = folder.read(first), folder.read(second)
    mind, other = (each["minds"][0]["mind"] for each in (meta, other_meta))
    parts = [key for key, part in mind.items() if part != other[key]]
    return parts or [key for key in arrays if not np.array_equal(arrays[key], others[key], equal_nan=True)]


def broken_and_unbroken(path, purpose, env, steps, verb="learn"):
    """Run once whole, and once with stops at some episodes' ends. Returns the bookmark at each stop."""
    whole, counts = horme.Robot(purpose, env=env, seed=3), []
    begin = whole.world.begin
    whole.world.begin = lambda *given: counts.append(whole.steps) or begin(*given)
    getattr(whole, verb)(steps, out=path / "whole")
    assert len(counts) > 3

    robot, marks = horme.Robot(purpose, env=env, seed=3), []
    # With the last end of all, so that what was worked out before it is still there to be compared.
    for number, stop in enumerate([*reversed(counts[: 0 : -(len(counts) // 10 + 1)]), steps]):
        getattr(robot, verb)(stop - robot.steps, out=path / "parts")
        marks.append(robot.mind.bookmark)
        if number % 3:  # or else the same robot goes on
            robot = horme.load(path / "parts", env=env)
    assert differences(path / "whole", path / "parts") == []
    return marks


@pytest.mark.parametrize("verb", ["learn", "live"])
def test_operators_with_a_gauge_and_an_avoidance(tmp_path, verb):
    marks = broken_and_unbroken(tmp_path, HALL, hall, 400, verb)
    assert any(mark["gauges"] and len(mark["operators"]["events"]) for mark in marks)


@pytest.mark.parametrize("verb", ["learn", "live"])
def test_control_with_a_gauge_and_avoidances(tmp_path, verb):
    marks = broken_and_unbroken(tmp_path, RINK, rink, 890, verb)
    assert marks[-2]["watches"] and marks[-2]["gauges"]


def test_a_chancy_world_whose_graphs_grow_around_the_robot(tmp_path, monkeypatch):
    monkeypatch.setattr(modelling, "Bounds", lambda *_: Bounds(1, 40))
    monkeypatch.setattr(modelling, "SURPRISED", modelling.CALM)
    marks = broken_and_unbroken(tmp_path, LAKE, None, 500)
    assert max(len(mark["operators"]["events"]) for mark in marks) > 10
    assert any(len(mark["operators"]["results"]) for mark in marks)


def test_episodes_that_the_robot_ends_itself(tmp_path, monkeypatch):
    monkeypatch.setattr("horme.motivation.practising.practice.HORIZON", 12)
    broken_and_unbroken(
        tmp_path, {"missions": {"far": "x == 9"}}, lambda: Grid("S.........", limit=None), 300
    )
    assert horme.load(tmp_path / "parts").standing()["far"]["tests"] > 3


def test_an_experience_that_has_forgotten_steps(tmp_path, monkeypatch):
    monkeypatch.setattr(experience, "MAX_ROWS", 120)
    monkeypatch.setattr(modelling, "SURPRISED", 1)
    monkeypatch.setattr(modelling, "CALM", 1)
    marks = broken_and_unbroken(tmp_path, HALL, hall, 400)
    assert marks[-1]["operators"]["entries"] <= 120


def test_another_purpose_does_not_resume_from_the_bookmark(tmp_path):
    horme.Robot(HALL, env=hall).learn(300, out=tmp_path)
    robot = horme.load(tmp_path, env=hall, purpose={"missions": {"near": "x == 2"}}).learn(1)
    assert (robot.mind.bookmark["modelled"], robot.mind.bookmark["gauges"]) == (300, [])


def test_the_bookmark_covers_all_that_a_run_works_out():
    mind = horme.Robot({}, env=hall).mind
    mind.working.run = "under way"
    bookmark.place(mind)
    rebuilt = {"living", "drives", "remembered", "planner", "novelty", "testing", "homework"}
    assert {part.name for part in fields(Working)} - rebuilt <= mind.bookmark.keys()
