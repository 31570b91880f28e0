"""What two memories have in common is held and counted once."""

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from toys import REACH, Grid, Plane

import horme
from horme.memory.experience import Experience
from horme.motivation.learning import study
from horme.teaching.states import observation


def stepper():
    """Its actions are rounded, and the last has no range, so a recording does not give back their codes."""
    space = gym.spaces.Box(np.array([-10, -10, 0]), np.array([10, 10, 0]), dtype=int)
    return gym.wrappers.TransformAction(Plane(), lambda action: np.float32(action / 10), space)


WORLDS = {
    "control": (REACH, Plane),
    "rounded": (REACH, stepper),
    "operators": ({}, lambda: Grid("S....", "....S", limit=25)),
}


def tapes(robot):
    mind = robot.mind
    return [
        {
            "observations": [observation(mind.layout, row) for row in rows],
            "actions": list(map(mind.actions.to_world, codes)),
        }
        for rows, codes in mind.experience.episodes()
    ]


@pytest.fixture(scope="module", params=WORLDS)
def robots(request, tmp_path_factory):
    """Makes a copy of a robot that has taken 300 steps, or else an empty one."""
    (purpose, env), folder = WORLDS[request.param], tmp_path_factory.mktemp("first")
    horme.Robot(purpose, env=env).learn(300).save(folder)
    return lambda seed=None: horme.Robot(purpose, env=env, seed=seed) if seed else horme.load(folder, env=env)


@pytest.mark.parametrize(("order", "more"), [(1, 50), (-1, 50), (-1, 0)])
def test_practice_that_another_has_studied_counts_once(robots, order, more, monkeypatch):
    monkeypatch.setattr(study, "LESSONS", (0, 0))
    teacher, pupil = robots(), robots(1).study(tapes(robots())).learn(more)
    resets, aims, blind = (
        teacher.resets + pupil.resets,
        *(robots().mind.experience.to_tree()[k] for k in ("aims", "blind")),
    )
    first, second = (teacher, pupil)[::order]
    for _ in range(2):
        experience = first.merge(second).mind.experience
        assert (first.steps, first.resets, len(experience.steps())) == (300 + more, resets, 300 + more)
    assert np.array_equal(experience.aims[: len(aims)], aims, equal_nan=True)
    assert experience.blind[: len(blind)][blind].all()


def test_a_copy_that_has_studied_something_else_still_has_a_common_past(robots):
    copy = robots()
    copy.imitate(tapes(robots(1).learn(75)))
    assert robots().merge(copy.learn(25)).steps == copy.merge(robots()).steps == 325


def test_its_own_export_adds_nothing(robots):
    robot = robots()
    before = robots().mind.experience.to_tree()
    robot.imitate(tapes(robot))
    np.testing.assert_equal(robot.mind.experience.to_tree(), before)


def strange(robots, length):
    """A recording that no robot has lived, of a world that stood still."""
    first = tapes(robots())[0]
    return [
        {"observations": first["observations"][:1] * (length + 1), "actions": first["actions"][:1] * length}
    ]


def test_copies_that_have_each_studied_other_data_have_their_past_once(robots):
    one, other = robots(), robots()
    one.imitate(strange(robots, 30))
    other.imitate(strange(robots, 40))
    one.merge(other)
    assert (one.steps, one.resets, len(one.mind.experience.steps())) == (300, other.resets, 370)


@pytest.mark.parametrize("order", [1, -1])
def test_a_pupil_that_has_studied_more_than_its_teacher_adds_only_its_practice(robots, order, tmp_path):
    pupil = robots(1)
    pupil.imitate(tapes(robots()) + strange(robots, 30))
    pupil.learn(50).save(tmp_path)
    first, second = (robots(), horme.load(tmp_path))[::order]
    assert first.merge(second, second).steps == 350 and len(first.mind.experience.steps()) == 380


def test_recordings_from_before_format_4_are_told_by_their_number(robots):
    pupil = robots(1)
    pupil.imitate(tapes(robots()))
    pupil.mind.experience.recorded[:] = False
    assert robots().merge(pupil.learn(50)).steps == 350


def test_steps_that_were_never_stored_are_common_too(robots):
    first, copy = robots(), robots()
    first.mind.steps = copy.mind.steps = 400  # as when a camera has looked round
    assert first.merge(copy.learn(25)).steps == first.merge(copy).steps == 425


def lived(episodes, capacity=1000):
    experience = Experience(1, 1)
    experience.capacity = capacity
    for first, *rest in episodes:
        experience.begin(np.array([first]))
        for value in rest:
            experience.extend(np.array([value]), np.array([value]), np.array([-value]), value % 2)
    return experience


EPISODES = st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=4), min_size=1, max_size=8)


@settings(derandomize=True, deadline=None, database=None)
@given(EPISODES, EPISODES)
def test_adding_an_experience_is_living_the_episodes_that_are_lacking(own, theirs):
    lacking = list(theirs)
    for episode in own:
        if episode in lacking:
            lacking.remove(episode)
    experience = lived(own)
    assert experience.add(lived(theirs)) == (sum(map(len, lacking)) - len(lacking), len(lacking))
    np.testing.assert_equal(experience.to_tree(), lived(own + lacking).to_tree())


def test_an_experience_that_overflows_forgets_as_in_practice():
    episodes = np.arange(70).reshape(10, 7).tolist()
    added, expected = lived(episodes[:2], 24), lived(episodes, 24)
    added.add(lived(episodes))
    assert np.array_equal(added.rows, expected.rows) and np.array_equal(added.steps(), expected.steps())


def test_the_longer_record_of_each_way_to_poke_is_kept():
    one, other = (horme.Robot(REACH, env=Plane, seed=seed) for seed in range(2))
    one.mind.pokes, other.mind.pokes = {"a": [9, 1], "b": [2, 2]}, {"a": [3, 3], "b": [8, 0]}
    assert one.merge(other).mind.pokes == {"a": [9, 1], "b": [8, 0]}
