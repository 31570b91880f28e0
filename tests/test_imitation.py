import json

import numpy as np
import pytest
from test_cli import _project, cli, data  # noqa: F401
from test_open_ended import TABLETOP

import horme
from horme.teaching import demonstrations, examples

WORLD = {"env": TABLETOP, "args": {"objects": ["block", "bowl"]}}


@pytest.fixture(scope="module")
def shown():
    """Five episodes in which the block is put in the bowl."""
    env, episodes = horme.Robot(WORLD).world.env, []
    for seed in range(5):
        observations, actions = [env.reset(seed=seed)[0]], []
        script = [("block", 0.1, 1)] * 14 + [("block", 0, 1)] * 6 + [("block", 0, -1)] * 3
        for name, lift, grip in (
            script + [("hand", 0.03, -1)] * 5 + [("bowl", 0.13, -1)] * 16 + [("bowl", 0.02, -1)] * 6
        ):
            now = observations[-1]
            actions.append([*np.clip((now[name] + [0, 0, lift] - now["hand"]) / 0.04, -1, 1), grip])
            observations.append(env.step(np.array(actions[-1]))[0])
        plain = [{key: value.tolist() for key, value in each.items()} for each in observations]
        episodes.append({"observations": plain, "actions": actions})
    return episodes


def test_demonstrations_give_the_goal_and_the_grip(shown):
    robot = horme.Robot(WORLD)
    lesson = robot.imitate(shown, "put")
    assert "block" in lesson.goal
    assert "bowl" in lesson.goal
    assert robot.steps == 0
    robot.learn(100)
    assert [effect["name"] for effect in robot.account()["effects"]][:1] == ["hold block"]
    assert np.mean([robot.do("distance(block, bowl) < 0.05").kept for _ in range(6)]) >= 0.8


def test_they_are_read_once_and_remembered_once(shown, monkeypatch):
    monkeypatch.setattr(demonstrations, "MOST_SHOWN", 6)  # fewer than their endings and counterexamples
    monkeypatch.setattr(examples, "MOST_SHOWN", 6)
    robot = horme.Robot(WORLD)
    robot.imitate(shown[:2])
    assert "block" in robot.imitate(iter(shown), "put").goal
    assert (len(robot.mind.experience), len(robot.mind.shown)) == (5 * 51, 5)
    robot.mind.experience.capacity = 200
    with pytest.raises(horme.HormeError, match="fewer episodes"):
        robot.imitate(shown)


def test_without_actions_they_are_states_and_no_steps(shown):
    robot = horme.Robot(WORLD)
    robot.imitate([{"observations": episode["observations"]} for episode in shown])
    assert (len(robot.mind.experience), len(robot.mind.experience.steps())) == (5 * 51, 0)
    assert robot.learn(600).do("block[2] > 0.1").met


def test_a_faulty_demonstration_changes_nothing(shown):
    robot = horme.Robot(WORLD)
    with pytest.raises(horme.HormeError, match=r"demonstrations\[1\].*3 actions"):
        robot.imitate([shown[0], shown[1] | {"actions": shown[1]["actions"][:3]}], "put")
    assert not len(robot.mind.experience)
    assert not robot.scope.desires


def test_the_command_saves_them(shown, tmp_path):
    horme.Robot(WORLD).save(tmp_path / "m")
    (tmp_path / "shown.json").write_text(json.dumps(shown))
    assert (
        data(f"teach {tmp_path / 'm'} put --demonstrations {tmp_path / 'shown.json'}")["observations"] == 255
    )
    robot = horme.load(tmp_path / "m")
    assert (list(robot.scope.desires), len(robot.mind.shown)) == (["put"], 5)
    assert "one at a time" in cli(f"teach {tmp_path / 'm'} put --say hello").stderr
    assert "endpoint" in cli(f"teach {tmp_path / 'm'} --say hello").stderr
