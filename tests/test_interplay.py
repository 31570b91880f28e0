"""horme with other libraries: Stable-Baselines3, Gymnasium's checker and TensorBoard's files."""

import copy
import struct

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from tensorboardX.proto.event_pb2 import Event
from test_cli import _project, cli  # noqa: F401
from toys import REACH, Grid, Plane

import horme
import horme.envs
from horme.interplay import GoalEnv, Predictor, RewardEnv, TensorBoard

pytestmark = pytest.mark.filterwarnings(
    "ignore:.*(infinity|symmetric|alternative render modes|unconventional)"
)

HOME = {"missions": {"home": {"goal": "x == 2", "utility": 3, "priority": 2}}, "avoid": {"edge": "x == 0"}}
RIGHT, LEFT, STAY = 1, 3, 4


def corridor():
    return Grid(".S..", limit=6)


def flat_plane():
    """The checkers take no scalar Box, and no array that comes twice."""
    return gym.wrappers.TransformObservation(
        gym.wrappers.FilterObservation(Plane(), ["hand", "puck"]), copy.deepcopy, None
    )


@pytest.fixture(scope="module")
def robot():
    return horme.Robot(REACH, env=flat_plane).learn(300)


@pytest.fixture(scope="module")
def sb3():
    return pytest.importorskip("stable_baselines3")


@pytest.mark.parametrize("name", [name for name, spec in gym.registry.items() if spec.namespace == "horme"])
def test_every_registered_world_passes_the_checker(name):
    with gym.make(name) as env:
        check_env(env.unwrapped, skip_render_check=True)  # each world's own tests draw it


def test_evaluate_policy_gets_a_fresh_policy_for_each_episode_of_each_world(sb3, robot):
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.evaluation import evaluate_policy

    limits, ends = iter([14, 17, 20]), []
    worlds = make_vec_env(
        lambda: RewardEnv(
            REACH | {"episode_steps": next(limits)},
            env=flat_plane,
        ),
        3,
        seed=0,
    )

    def note(scope, _):
        if scope["done"]:
            ends.append(scope["info"]["is_success"])

    predictor = Predictor(robot, "reach", spot=lambda first: first["goal"])
    paid, _ = evaluate_policy(predictor, worlds, 9, callback=note)
    assert ends == [True] * 9 and paid > 5


def test_a_predictor_keeps_its_goal_until_told_of_a_new_episode(robot):
    predictor, observation = Predictor(robot, "reach"), flat_plane().reset(seed=0)[0]

    def spot(**options):
        action, state = predictor.predict(observation, **options)
        assert action.shape == (3,) and state is None
        return predictor.policies[0].variables

    assert spot() == spot() == spot(episode_start=False) != spot(episode_start=True)
    with pytest.raises(horme.HormeError, match="has no 'hand'"):
        predictor.predict({})


def test_a_predictor_serves_a_batch_of_discrete_worlds():
    predictor = Predictor(horme.Robot(HOME, env=corridor).learn(150), "home")
    worlds = gym.vector.SyncVectorEnv([corridor] * 2)
    actions, _ = predictor.predict(worlds.reset(seed=0)[0])
    assert worlds.step(actions)[0]["x"].tolist() == [2, 2]


def rewards(env, actions):
    env.reset(seed=0)
    return [env.step(action)[1] for action in actions]


def test_each_step_pays_for_what_is_met_and_charges_for_what_is_broken():
    assert rewards(RewardEnv(HOME, env=corridor), [RIGHT, STAY, LEFT, LEFT]) == [6, 6, 0, -1]
    assert rewards(RewardEnv(HOME, "x >= 3", env=corridor), [LEFT, RIGHT, RIGHT, RIGHT]) == [-1, 0, 0, 1]
    held = {"missions": {"there and back": {"goal": ["x == 3", "x == 2"], "hold": 2}}}
    assert rewards(RewardEnv(held, env=corridor), [RIGHT, STAY, RIGHT, LEFT, STAY]) == [0, 0, 0, 0, 1]
    far, near = rewards(RewardEnv(HOME, "x > 2.5", dense=True, env=corridor), [STAY, RIGHT])
    assert far < near < 0


@pytest.mark.parametrize("kind", [RewardEnv, GoalEnv])
def test_both_pass_the_checkers(sb3, kind):
    from stable_baselines3.common import env_checker

    check_env(kind(REACH, env=flat_plane), skip_render_check=True)
    env_checker.check_env(kind(REACH, env=flat_plane))
    env_checker.check_env(kind({"env": "Pendulum-v1"}, "observation[0] > 0.9"))


@pytest.mark.parametrize(
    ("goal", "size"),
    [
        ("distance(hand, spot) < 0.5", 2),
        ("norm(spot - (hand + puck) / 2) < 0.25 and puck[0] > -0.5", 3),
        ("distance(hand, spot) < 0.9 and hand[0] > 0", 2),
    ],
)
def test_hindsight_goals_are_judged_by_the_condition(goal, size):
    env = GoalEnv(REACH, goal, {"spot": [0.1, 0.2]}, env=Plane)
    env.action_space.seed(0)
    steps = []
    for seed in range(8):
        env.reset(seed=seed)
        steps += [env.step(env.action_space.sample()) for _ in range(25)]
    achieved, desired = (
        np.array([step[0][key] for step in steps]) for key in ("achieved_goal", "desired_goal")
    )
    paid, infos = [step[1] for step in steps], [step[4] for step in steps]
    assert achieved.shape == (200, size) and set(paid) == {0, 1}
    assert env.compute_reward(achieved, desired, infos).tolist() == paid == [i["is_success"] for i in infos]
    assert env.compute_truncated(achieved, desired, infos).tolist() == [step[3] for step in steps]
    assert (env.compute_reward(achieved, achieved, infos) >= paid).all()
    assert not env.compute_reward(achieved, achieved + 5, infos).any()


def test_her_learns_a_purpose(sb3):
    from stable_baselines3.common.evaluation import evaluate_policy

    purpose = {"missions": {"go": {"goal": "x == spot", "for_any": {"spot": [0, 1, 3, 4]}}}}
    env = GoalEnv(purpose, env=lambda: Grid("..S..", limit=5))
    options = {"learning_rate": 0.01, "gamma": 0.5, "train_freq": 2, "target_update_interval": 20, "seed": 0}
    model = sb3.DQN(
        "MultiInputPolicy",
        env,
        replay_buffer_class=sb3.HerReplayBuffer,
        buffer_size=1000,
        exploration_final_eps=0.5,
        **options,
    )
    assert evaluate_policy(model.learn(600), model.get_env(), 12)[0] >= 3.5  # at best 4 or 5


def test_variables_like_a_feature_come_from_a_robot(robot):
    purpose = {"missions": {"go": {"goal": "distance(hand, at) < 0.1", "for_any": {"at": {"like": "hand"}}}}}
    with pytest.raises(horme.HormeError, match="robot that has practised"):
        GoalEnv(purpose, env=flat_plane)
    robot.save("m")
    wanted = GoalEnv(horme.load("m", purpose=purpose), env=flat_plane).reset()[0]["desired_goal"]
    assert wanted.tolist() in robot.mind.experience.rows[:, :2].tolist()


@pytest.mark.parametrize(
    ("kind", "arguments", "message"),
    [
        (RewardEnv, ({},), "nothing would pay"),
        (RewardEnv, (HOME, "edge"), "to avoid"),
        (RewardEnv, (HOME, None, {"at": 1}), "Name the goal"),
        (GoalEnv, ({"missions": {"a": "x == 1", "b": "x == 2"}},), "one goal"),
        (GoalEnv, (HOME, "x > previous(x)"), "one state alone"),
        (GoalEnv, (HOME, "x * at > 2", {"at": 1}), "what value of 'at'"),
    ],
)
def test_what_cannot_be_a_reward_is_refused(kind, arguments, message):
    with pytest.raises(horme.HormeError, match=message):
        kind(*arguments, env=corridor)


def events(folder):
    """In the order in which TensorBoard reads them. A record is a length, a checksum, data and a checksum."""
    for path in sorted(folder.iterdir()):
        rest = path.read_bytes()
        while rest:
            end = 12 + struct.unpack("<Q", rest[:8])[0]
            yield Event.FromString(rest[12:end])
            rest = rest[end + 4 :]


def curve(folder, tag):
    return {
        e.step: value.simple_value for e in events(folder) for value in e.summary.value if value.tag == tag
    }


def test_logs_continue_when_a_run_resumes(tmp_path):
    for _ in range(2):
        command = (
            f"learn dot.yaml --out {tmp_path / 'm'} --steps 300 --no-clips --tensorboard {tmp_path / 'logs'}"
        )
        assert cli(command).exit_code == 0
    resets = curve(tmp_path / "logs", "time/episodes")
    assert list(resets) == sorted(resets) and resets[600] > resets[300] > 0
    assert curve(tmp_path / "logs", "rollout/success_rate")[600] > 0.5
    assert [event.step for event in events(tmp_path / "logs") if event.HasField("session_log")] == [1, 301]


def test_logging_changes_nothing(robot):
    watched = horme.Robot(REACH, env=flat_plane)
    with TensorBoard(watched, "logs") as log:
        watched.learn(300, progress=log)
    assert np.array_equal(watched.mind.experience.rows, robot.mind.experience.rows)
    with pytest.raises(horme.HormeError, match="Cannot write logs"):
        TensorBoard(watched, "dot.py/logs")
