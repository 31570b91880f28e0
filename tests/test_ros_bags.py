"""ROS 2 bags as episodes."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rosbags.rosbag2 import StoragePlugin, Writer
from test_ros_mapping import EXAMPLE
from typer.testing import CliRunner

import horme
from horme.cli import app
from horme.envs.arm import Arm
from horme.teaching.recordings import read_episodes
from horme.world.ros import bags, dds, messages
from horme.world.ros.simulator import POSE, TWIST

TOPICS = {"joint_states": messages.JOINTS, "hand": POSE, "hand_speed": TWIST}


def record(path, commands, *, every=20, silent=(), types=TOPICS, storage=StoragePlugin.SQLITE3):
    """A point that obeys a command `every` so many ms, and reports each 5 ms. None is no command."""
    x, speed = 0.0, 0.0
    with Writer(path, version=9, storage_plugin=storage) as bag:
        connections = {
            topic: bag.add_connection(f"/simulated_arm/{topic}", kind, typestore=messages.store())
            for topic, kind in types.items()
        }
        for ms in range(-10, every * len(commands) + 10, 5):
            joints, pose, twist = map(dds.blank, TOPICS.values())
            joints.name, joints.position, pose.pose.position.x = ["elbow", "shoulder"], [2.0, 1.0], x
            sent = {} if ms in silent else {"joint_states": joints, "hand": pose}
            if ms in range(0, every * len(commands), every) and commands[ms // every] is not None:
                sent["hand_speed"], twist.linear.x = twist, (speed := commands[ms // every])
            for topic in sent.keys() & connections.keys():
                raw = sent[topic].serialize(use_version_2=False)
                bag.write(connections[topic], 1_700_000_000 * 10**9 + ms * 10**6, raw)
            x += 0.005 * speed
    return path


@pytest.fixture(scope="module")
def read():
    robot = horme.Robot(EXAMPLE)
    return lambda path: read_episodes(path, robot.scope, robot.mind.actions)


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.lists(st.floats(-0.5, 0.5), min_size=1, max_size=6), st.sampled_from(StoragePlugin))
def test_a_bag_gives_its_commands_and_the_readings_before_each(read, tmp_path_factory, speeds, storage):
    (episode,) = read(record(tmp_path_factory.mktemp("bags") / "bag", speeds, storage=storage))
    assert episode.actions[:, 0] == pytest.approx(np.array(speeds) / 0.5, abs=1e-6)
    # The last reading before a tick is 5 ms old.
    places = np.cumsum([0, *speeds]) * 0.02 - np.array([0, *speeds]) * 0.005
    assert episode.rows[:, 0] == pytest.approx(places)
    assert (episode.rows[:, 2:4] == [1, 2]).all()


@pytest.mark.parametrize(
    ("speeds", "every", "codes"), [([0.1, 0.3, 0.5, 0.5], 10, [0.4, 1]), ([0.1, 0.3], 40, [0.2, 0.2, 0.6])]
)
def test_commands_at_another_rate_are_averaged_or_held(read, tmp_path, speeds, every, codes):
    (episode,) = read(record(tmp_path / "bag", speeds, every=every))
    assert episode.actions[: len(codes), 0] == pytest.approx(codes)


@pytest.mark.parametrize(
    ("speeds", "silent", "steps"),
    [
        ([0.1] * 3 + [0.9] + [0.1] * 4, (), [3, 4]),  # beyond the limits
        ([0.1] * 4 + [None] * 5 + [0.1] * 4, (), [3, 4]),  # a pause, as for a reset
        ([0.1] * 40, range(100, 700), [5, 4]),  # the sensors fall behind
    ],
)
def test_steps_that_cannot_be_trusted_split_the_bag(read, tmp_path, speeds, silent, steps):
    assert [len(each.actions) for each in read(record(tmp_path / "bag", speeds, silent=silent))] == steps


def test_a_bag_without_commands_gives_states_and_one_of_its_files_will_do(read, tmp_path):
    (episode,) = read(record(tmp_path / "bag", [None] * 5) / "bag.db3")
    assert episode.actions is None and len(episode.rows) >= 5


def test_a_robot_takes_in_a_bag_without_the_go_ahead(tmp_path):
    bag, memory = record(tmp_path / "bag", [0.1] * 6), tmp_path / "memory"
    words = "learn", EXAMPLE, "--out", memory, "--data", bag, "--steps", 0
    assert CliRunner().invoke(app, list(map(str, words))).exit_code == 0
    assert len(horme.load(memory).mind.experience.steps()) == 6


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"types": {"hand": POSE}}, r"ros_arm.yaml:6: .* has no topic /simulated_arm/joint_states"),
        ({"types": TOPICS | {"hand": TWIST}}, r"ros_arm.yaml:7: .* carries geometry_msgs/msg/Twist"),
        ({"commands": [0.9]}, "Check 'timeout', 'low' and 'high'"),
    ],
)
def test_a_bag_that_does_not_fit_is_refused(read, tmp_path, options, words):
    with pytest.raises(horme.HormeError, match=words):
        read(record(tmp_path / "bag", **{"commands": [0.1]} | options))


def test_a_damaged_or_unmapped_bag_is_refused(read, tmp_path):
    bag = record(tmp_path / "bag", [0.1])
    with pytest.raises(horme.HormeError, match="Add a 'ros:' section"):
        horme.Robot({}, env=Arm).imitate(bag)
    (bag / "bag.db3").write_bytes(b"not a database")
    with pytest.raises(horme.HormeError, match="Cannot read the bag"):
        read(bag)


def test_commands_that_never_overlap_are_refused(read, tmp_path, monkeypatch):
    early, late = (bags.Track(np.array([at, at + 0.02]), np.zeros((2, 2))) for at in (0, 5))
    monkeypatch.setattr(bags, "_tracks", lambda *_: ([early, early], [early, late]))
    with pytest.raises(horme.HormeError, match="at no tick"):
        read(tmp_path / "bag.db3")
