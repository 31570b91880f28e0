"""Worlds whose actions are a Dict or a Tuple, wherever actions pass in or out."""

import json

import gymnasium as gym
import minari
import numpy as np
import pytest
from gymnasium import spaces
from test_data import competence, record, store  # noqa: F401
from toys import REACH, Grid, Plane, play

import horme
from horme.interplay import Predictor, RewardEnv

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:minari")


def acting_by(env, space, translate):
    def checked(action):
        assert action in space
        return translate(action)

    return gym.wrappers.TransformAction(env, checked, space)


def geared():
    """One axis takes a speed, the other one of five gears, and the lamp does nothing."""
    space = spaces.Dict(
        wheels=spaces.Tuple([spaces.Box(0.0, 2.0, (1,)), spaces.Discrete(5, start=-2)]),
        lamp=spaces.MultiBinary(1),
    )
    return acting_by(Plane(), space, lambda a: np.float32([a["wheels"][0][0] - 1, a["wheels"][1] / 2, 0]))


def braked():
    """A direction, and a brake that must be off."""
    space = spaces.Dict(way=spaces.Discrete(4), pedals=spaces.Tuple([spaces.MultiBinary(1)]))
    return acting_by(Grid("S.#.", "K.D.", limit=40), space, lambda a: 4 if a["pedals"][0][0] else a["way"])


@pytest.fixture(scope="module")
def robot():
    return horme.Robot(REACH, env=geared).learn(400)


def test_a_mixed_action_is_learned_and_outlives_a_save(robot, tmp_path):
    assert competence(robot) == 1 and competence(horme.Robot(REACH, env=geared)) < 0.3
    robot.save(tmp_path)
    hand = play(geared(), horme.load(tmp_path).pursue("reach", spot=[0.5, -0.5]), 0)[-1]["hand"]
    assert np.linalg.norm(hand - [0.5, -0.5]) < 0.15
    with pytest.raises(horme.HormeError, match=r"the action was Dict\('lamp'.* is now continuous"):
        horme.load(tmp_path, env=Plane)


def test_operators_plan_with_nested_choices():
    robot = horme.Robot({"missions": {"out": "x == 3 and y == 0"}}, env=braked).learn(1500)
    assert robot.do("out").met_at == 5
    assert "'way': 2}" in json.dumps(robot.answer("out"), ensure_ascii=False)


def test_a_tuple_of_unlike_choices_is_named_in_operators():
    space = spaces.Tuple([spaces.Discrete(4), spaces.MultiBinary(1)])
    world = acting_by(Grid("S..", limit=10), space, lambda action: 4 if action[1][0] else action[0])
    assert "[1, [0]]" in {
        one["action"] for one in horme.Robot({}, env=world).learn(300).account()["operators"]
    }


def test_a_vector_of_such_worlds_is_practised_in_and_predicted_for():
    robot = horme.Robot(REACH, env=lambda: gym.vector.SyncVectorEnv([geared] * 2)).learn(500)
    worlds, model = gym.vector.SyncVectorEnv([geared] * 3), Predictor(robot, "reach", spot=[0.5, -0.5])
    seen = worlds.reset(seed=0)[0]
    for _ in range(20):
        seen = worlds.step(model.predict(seen)[0])[0]
    assert (np.linalg.norm(seen["hand"] - [0.5, -0.5], axis=1) < 0.15).all()


def test_a_purpose_pays_in_such_a_world(robot):
    env, policy = RewardEnv(REACH, "reach", {"spot": [0, 0]}, env=geared), robot.pursue("reach", spot=[0, 0])
    seen = env.reset(seed=0)[0]
    for _ in range(15):
        seen, reward, *_ = env.step(policy(seen))
    assert reward == 1


def test_an_export_holds_the_worlds_actions_and_teaches_another(robot):
    robot.export("geared-v0")
    first = minari.load_dataset("geared-v0")[0]
    speed, gear = first.actions["wheels"]
    hand = first.observations["hand"]
    assert np.allclose((hand[:-1] + 0.15 * np.c_[gear / 2, 1 - speed]).clip(-1, 1), hand[1:], atol=1e-6)
    assert competence(horme.Robot(REACH, env=geared).study("geared-v0")) == 1


@pytest.mark.parametrize("form", ["minari", "json", "csv"])
def test_a_recording_in_any_form_gives_the_same_codes(form, tmp_path):
    taken = [{"way": 2, "pedals": ([0],)}, {"way": 1, "pedals": ([1],)}]
    seen = [{"x": 0, "y": y, "key": y} for y in (0, 1, 1)]
    path = tmp_path / f"shown.{form}"
    if form == "minari":
        (world := minari.DataCollector(braked())).reset(seed=0)
        for action in taken:
            world.step(action | {"pedals": (np.int8(action["pedals"][0]),)})
        path = world.create_dataset("shown-v0")
    elif form == "json":
        path.write_text(json.dumps({"observations": seen, "actions": taken}))
    else:
        path.write_text("x,y,key,action.way,action.pedals.0\n0,0,0,2,0\n0,1,1,1,1\n0,1,1,,\n")
    robot = horme.Robot({}, env=braked)
    robot.imitate(path)
    assert robot.mind.experience.actions[:2].tolist() == [[1, 0, 0, 0, 1, 0], [0, 1, 0, 1, 0, 0]]


@pytest.mark.parametrize(
    "action",
    [2, "up", [0, 2], None, {"way": 2}, {"way": 2, "pedals": [[0], [0]]}, {"way": 7, "pedals": [[0]]}],
)
def test_a_recorded_action_of_the_wrong_form_is_named(action):
    episode = {"observations": [{"x": 0, "y": 0, "key": 0}] * 2, "actions": [action]}
    with pytest.raises(horme.HormeError, match=r"observations\[0\]: the action is"):
        horme.Robot({}, env=braked).imitate([episode])
