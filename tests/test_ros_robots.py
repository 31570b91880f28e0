"""Robots in other processes, over DDS on loopback: the simulated arm, and a base on Fast DDS."""

import copy
import json
import math
import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from lab_ros import place, simulated_arm, started, tick_errors
from typer.testing import CliRunner

import horme
from horme.cli import app
from horme.purpose import read_purpose
from horme.world.ros import dds, messages, service
from horme.world.ros.link import Link

PEER = Path(__file__).parent / "peer" / "base"
STOP = [0, 0]
# A busy machine makes steps miss their ticks, and these settings keep it from doing any worse.
EASY = {"rate": 25, "lead": 0.015, "patience": 60}
HOLDING = """
import sys, horme
env = horme.Robot(sys.argv[1], move=True).world.env
env.reset()
print(flush=True)
while True:
    env.step([0.1, 0.1])
"""


def eventually(found):
    end = time.monotonic() + 60
    while not (result := found()):
        assert time.monotonic() < end
        time.sleep(0.01)
    return result


@pytest.fixture(scope="module")
def simulator():
    with simulated_arm() as pair:
        yield pair


@pytest.fixture
def purpose(simulator):
    purpose = copy.deepcopy(simulator[0])
    purpose["ros"] |= EASY
    for sensor in purpose["ros"]["sensors"].values():
        sensor["timeout"] = 60
    return purpose


@pytest.fixture
def received(simulator):
    """The commands that the arm has been given in this test. None is a reset."""
    before = len(simulator[1]())
    return lambda: [entry["command"] for entry in simulator[1]()[before:]]


def was_stopped(received):
    """Whether the arm has moved, and its last command is to stop."""
    return (commands := received()) and any(map(any, filter(None, commands))) and commands[-3:] == [STOP] * 3


def drive(env, action):
    """Step until the action has been applied. Returns the observation."""
    while True:
        observation = env.step(action)[0]
        if not env.missed:
            return observation


@contextmanager
def ticking(action):
    """Call `action` again and again, beside the block."""
    is_over = threading.Event()

    def repeat():
        while not is_over.wait(0.02):
            action()

    with ThreadPoolExecutor() as pool:
        pool.submit(repeat)
        try:
            yield
        finally:
            is_over.set()


def written(purpose, folder):
    (file := folder / "purpose.yaml").write_text(json.dumps(purpose))
    return file


def run(*words):
    return CliRunner().invoke(app, list(map(str, words)))


def test_without_the_go_ahead_no_command_sends_anything(purpose, received, tmp_path, monkeypatch):
    file, memory = written(purpose, tmp_path), tmp_path / "memory"
    found = json.loads(run("check", file, "--json").stdout)
    assert len(found["observation"]["joints"]) == 2 and found["world"] == "ROS 2 at 25 Hz"
    assert "only listens" in run("check", file, "--steps", 5).stderr

    monkeypatch.setenv("ROS_DOMAIN_ID", str(purpose["ros"]["domain_id"]))
    draft, space = run("init", "ros", "--out", "-").stdout, purpose["ros"]["namespace"]
    assert f'topic: {space}/joint_states, type: JointState, joints: ["shoulder", "elbow"]' in draft
    assert f"# reset: {space}/reset" in draft and "stop: ?" in draft

    assert "--move" in run("learn", file, "--out", memory).stderr and not memory.exists()
    horme.Robot(file, move=True).save(memory)
    for words in ("live", memory), ("do", memory, "reach"), ("eval", memory):
        assert (result := run(*words)).exit_code == 2 and "--move" in result.stderr
    assert run("show", memory).exit_code == run("report", memory).exit_code == 0
    assert not received()


def test_what_is_remembered_is_what_the_arm_was_told_and_did(purpose, received):
    with horme.Robot(purpose | {"episode_steps": 20}, move=True) as robot:
        while len(robot.mind.experience.steps()) < 30:
            robot.learn(40)
    eventually(lambda: was_stopped(received))
    commands, experience = [each for each in received() if each], robot.mind.experience
    assert received().count(None) == robot.resets >= 2 and np.abs(commands).max() <= 0.5
    steps, told = experience.steps(), iter(commands)
    assert all(
        any(np.allclose(0.5 * experience.actions[at], each, atol=1e-6) for each in told) for at in steps
    )
    moves = (experience.rows[steps + 1] - experience.rows[steps])[:, :2]
    assert np.abs(moves).max() < 0.1  # a reset is no step
    assert np.corrcoef(moves.ravel(), experience.actions[steps].ravel())[0, 1] > 0.4


def test_an_action_lasts_one_tick_and_a_late_one_is_not_sent(purpose, received):
    with horme.Robot(purpose, move=True) as robot:
        env = robot.world.env
        env.reset()
        drive(env, [9, -0.25])
        eventually(lambda: received()[-5:] == [STOP] * 5 and [0.5, -0.25] in received())
        env.step([0.125, 0.125])
        assert env.missed
        drive(env, [-0.25, 0.25])
        with pytest.raises(horme.HormeError, match="Give 2 finite numbers"):
            env.step([math.nan, 0])
    eventually(lambda: was_stopped(received))
    assert {tuple(each) for each in received() if each} == {(0.5, -0.25), (-0.25, 0.25), (0, 0)}


def test_a_robot_with_no_reset_practises_on_from_where_it_is(purpose, received):
    del purpose["ros"]["reset"]
    with horme.Robot(purpose | {"episode_steps": 5}, move=True) as robot:
        rows = robot.learn(20).mind.experience.rows
    assert robot.resets == 4 and None not in received()
    assert np.abs(np.diff(rows[:, :2], axis=0)).max() < 0.1


@pytest.mark.parametrize("number", [None, signal.SIGINT, signal.SIGTERM])
def test_an_error_or_a_signal_stops_the_robot_before_the_save(purpose, received, tmp_path, request, number):
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGTERM, before))
    robot, saves = horme.Robot(purpose, move=True), []

    def upset(_):
        if len(robot.mind.experience.steps()):
            robot.save = lambda _: saves.append(eventually(lambda: was_stopped(received)))
            os.kill(os.getpid(), number) if number else 1 / 0

    with pytest.raises(KeyboardInterrupt if number else ZeroDivisionError):
        robot.learn(1000, out=tmp_path / "memory", progress=upset)
    assert saves


def test_the_robot_stops_if_the_learner_is_killed(purpose, received, tmp_path):
    with started(sys.executable, "-c", HOLDING, written(purpose, tmp_path)):
        eventually(lambda: received()[-1:] == [[0.1, 0.1]])
    assert eventually(lambda: was_stopped(received))


def test_the_robot_stops_if_the_driver_is_killed(purpose, received):
    with horme.Robot(purpose, move=True) as robot:
        env = robot.world.env
        env.reset()
        drive(env, [0.1, 0.1])
        env._remote.process.kill()
        env._remote.process.wait()
        with pytest.raises(horme.HormeError, match="Another sent the stop command"):
            env.step([0.1, 0.1])
    assert eventually(lambda: was_stopped(received))


def test_a_stale_sensor_stops_the_robot_and_is_named(purpose, received):
    ros = purpose["ros"]
    ros["sensors"]["charge"] = {"topic": "battery", "type": "BatteryState", "timeout": 1}
    node, kind = dds.Node("loopback", ros["domain_id"]), messages.full_name("BatteryState")
    battery, message = node.publish(f"{ros['namespace']}/battery", kind), dds.blank(kind)

    def report():
        if not any(map(any, filter(None, received()))):
            dds.stamp(message, time.time_ns())
        battery.write(message)  # once the arm moves, the same message for ever

    with ticking(report), horme.Robot(purpose, move=True) as robot:
        with pytest.raises(horme.HormeError, match=r"'charge' has had no news for 1 s.*stamp stands still"):
            robot.learn(10_000)
        assert eventually(lambda: was_stopped(received))


def test_a_command_that_loses_its_subscriber_stops_the_rest(purpose, received):
    ros = purpose["ros"]
    ros["actions"]["grip"] = {"topic": "grip", "type": "Bool", "low": False, "high": True, "stop": True}
    node = dds.Node("loopback", ros["domain_id"])
    grip = node.subscribe(f"{ros['namespace']}/grip", messages.full_name("Bool"))
    with horme.Robot(purpose, move=True) as robot:
        env = robot.world.env
        env.reset()
        drive(env, [0.1, 0.1, 0])
        del grip
        with pytest.raises(horme.HormeError, match="'grip' reaches no robot"):
            eventually(lambda: not env.step([0.1, 0.1, 0]))
        assert eventually(lambda: was_stopped(received))


@pytest.mark.parametrize(("kind", "answer"), [(service.EMPTY, [0]), (service.TRIGGER, [False, "jammed"])])
def test_a_reset_is_awaited_and_its_refusal_is_passed_on(purpose, kind, answer):
    ros = purpose["ros"]
    ros["reset"] = name = f"{ros['namespace']}/{kind.split('/')[2]}"
    node, (request, reply) = dds.Node("loopback", ros["domain_id"]), service.structs(kind, numbered=True)
    requests = node.reader(f"rq{name}Request", request, dds.SERVICE)
    replies = node.writer(f"rr{name}Reply", reply, dds.SERVICE)

    def serve():
        for each in dds.news(requests):
            replies.write(reply(each.guid + 1, each.seq, *[True, "for another client"][: len(answer)]))
            replies.write(reply(each.guid, each.seq, *answer))

    with ticking(serve), horme.Robot(purpose, move=True) as robot:
        if kind == service.EMPTY:
            assert robot.learn(1).resets == 1
        else:
            with pytest.raises(horme.HormeError, match="failed, and said 'jammed'"):
                robot.learn(1)


def link(purpose, *, may_move=False):
    return Link(read_purpose(purpose).world().ros, may_move=may_move)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"topic": "joint_state"}, "joint_states'?"),
        ({"joints": ["sholder"]}, "it has no joint 'sholder'. Did you mean 'shoulder'?"),
        ({"fields": "effort"}, "does not give each joint's effort"),
        ({"topic": "joint_speeds"}, "Nobody publishes"),
        ({"latched": True}, "its QoS"),
    ],
)
def test_a_silent_sensor_is_explained(purpose, change, words):
    purpose["ros"]["sensors"]["joints"] |= change
    feed = link(purpose).feeds[0]
    assert eventually(lambda: feed.poll() or words in feed.explain()) and feed.is_stale()


def test_listening_shows_what_would_keep_the_robot_from_moving(purpose):
    purpose["ros"]["reset"] = "rest"
    purpose["ros"]["actions"]["speed"] |= {"type": "TwistStamped", "fields": "twist.linear.x"}
    found = link(purpose)
    for words in "carries geometry_msgs/msg/Twist, not", "/reset'?":
        assert eventually(lambda words=words: words in " ".join(found.notices()))


def test_a_position_is_stopped_by_holding_the_reading_of_that_moment(purpose):
    ros, joints = purpose["ros"], ["shoulder", "elbow"]
    goal = {"topic": "goal", "type": "JointState", "joints": joints, "fields": "position"}
    ros["actions"] = {"goal": goal | {"low": -3, "high": 3, "stop": "joints"}}
    found = link(purpose, may_move=True)
    goals, feed = (
        found.node.subscribe(f"{ros['namespace']}/goal", messages.JOINTS, dds.SERVICE),
        found.feeds[0],
    )
    place = eventually(lambda: found.poll() or feed.reading.tolist())
    found.send(None)
    feed.last_sound = np.array([1.0, 1.5])
    for action in None, np.array([0.5, 4]), None:
        found.send(action)
    sent = dds.news(goals)
    assert [each.position for each in sent] == [place, place, [0.5, 3], [1, 1.5]] and sent[0].name == joints


@pytest.mark.skipif(not PEER.exists(), reason="the Fast DDS peer is not built; .ci/run shows how")
def test_a_base_on_fast_dds_is_sensed_reset_driven_and_stopped():
    sensors = {
        "place": {"topic": "odom", "type": "Odometry"},
        "heading": {"topic": "odom", "type": "nav_msgs/Odometry", "fields": "pose.pose.orientation.yaw"},
        "speed": {"topic": "odom", "type": "Odometry", "fields": "twist.twist.linear.x"},
        "room": {"topic": "scan", "type": "LaserScan", "size": 4},
        "charge": {"topic": "battery", "type": "sensor_msgs/msg/BatteryState"},
        "wheels": {"topic": "joint_states", "type": "JointState", "joints": ["right", "left"]},
        "dock": {"topic": "dock", "type": "PoseStamped"},
        "loads": {"topic": "loads", "type": "Float64MultiArray", "size": 3},
        "mode": {"topic": "mode", "type": "String", "values": ["lit", "dark"]},
    }
    actions = {
        "drive": {"topic": "cmd_vel", "type": "Twist", "fields": ["linear.x", "angular.z"]},
        "lamp": {"topic": "lamp", "type": "Bool"},
    }
    ros = place() | EASY | {"reset": "reset"}
    ros["sensors"] = {name: sensor | {"timeout": 60} for name, sensor in sensors.items()}
    ros["actions"] = {name: action | {"low": 0, "high": 1, "stop": 0} for name, action in actions.items()}
    with (
        started(PEER, ros["domain_id"], ros["namespace"]) as peer,
        horme.Robot({"ros": ros}, move=True) as robot,
    ):
        env = robot.world.env
        assert {name: value.tolist() for name, value in env.reset()[0].items()} == {
            "place": [1, 2, 0],
            "heading": 0,
            "speed": 0,
            "room": [1.5, 8, 0.125, 8],
            "charge": 0.75,
            "wheels": [-3, 0.25],
            "dock": [7, 8, 9],
            "loads": [1.5, 2.5, 3.5],
            "mode": 1,
        }
        seen = eventually(
            lambda: (now := drive(env, [0.5, 0.25, 1]))["mode"] == 0 and now["place"][1] > 2 and now
        )
        assert seen["place"][0] > 1 and seen["heading"] > 0
        robot.close()
        assert "drive 0.5 0.25\n" in peer.stdout and "drive 0 0\n" in peer.stdout


def test_the_benchmark_counts_late_and_lost_ticks():
    arrivals = np.delete(7.013 + 0.02 * np.arange(200), [50, 51])
    arrivals[100] += 0.008
    errors = tick_errors(arrivals, 0.02)
    assert len(errors) == 200 and np.flatnonzero(errors > 0.005).tolist() == [50, 51, 102]
