"""The `ros:` section, and messages as numbers. Nothing here joins a network."""

import math
from pathlib import Path

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import horme
from horme.envs.arm import Arm
from horme.purpose import parse_purpose, read_purpose
from horme.skills.control import Control
from horme.world.ros import dds, messages
from horme.world.ros.wiring import Unreadable, Wiring

EXAMPLE = Path(__file__).parents[1] / "examples" / "ros_arm.yaml"
SENSOR = "{topic: /level, type: Float64}"
ACTION = "{topic: /pump, type: Float64, low: 0, high: 1, stop: 0}"
FILE = "ros:\n  rate: 10\n  sensors:\n    level: {}\n  actions:\n    pump: {}\n{}"
NUMERIC = [
    name
    for name in messages.store().fielddefs
    if name.startswith("std_msgs") and name.split("/")[2] not in ("Empty", "Header", "String")
    if "/MultiArray" not in name
]


def wiring(sensor=SENSOR, action=ACTION, more=""):
    return Wiring(parse_purpose(FILE.format(sensor, action, more), name="p.yaml", folder=".").world().ros)


@pytest.mark.parametrize(
    ("line", "text", "words"),
    [
        (4, "{topic: /a//b, type: Bool}", "'/a//b' is not a ROS name"),
        (4, "{topic: ~/a, type: Bool}", "Spell out ~"),
        (4, "{topic: /1a, type: Bool}", "no digit first"),
        (4, f"{{topic: /{'a' * 247}, type: Bool}}", "ROS 2 allows 247"),
        (4, "{topic: /a}", "has no 'type'"),
        (4, "{topic: /a, type: Jointstate}", "Did you mean 'JointState'?"),
        (4, "{topic: /a, type: JointState}", "List them, as in 'joints:"),
        (
            4,
            "{topic: /a, type: JointState, joints: [a], fields: 'position[0]'}",
            "order of joints can change",
        ),
        (4, "{topic: /a, type: Twist, fields: linear.w}", "linear has no field 'w'. Choose from: x, y, z."),
        (4, "{topic: /a, type: Float32MultiArray}", "Give it as 'size'"),
        (4, "{topic: /a, type: Float32MultiArray, size: 5000}", "from 1 to 4,096"),
        (4, "{topic: /a, type: String}", "list its 'values'"),
        (4, "{topic: /a, type: Empty}", "holds no numbers"),
        (4, "{topic: /a, type: PoseArray}", "as in poses[0]"),
        (4, "{topic: /a, type: Bool, timeout: 0}", "It must be seconds"),
        (6, "{topic: /b, type: Float64, stop: 0}", "has no limits"),
        (6, "{topic: /b, type: Float64, low: 0, high: 1}", "has no 'stop'"),
        (6, "{topic: /b, type: Float64, low: 0, high: .inf, stop: 0}", "a finite number"),
        (6, "{topic: /b, type: Float64, low: 2, high: 1, stop: 0}", "Swap them"),
        (6, "{topic: /b, type: Float64, low: 0, high: 1, stop: levle}", "Did you mean 'level'?"),
        (6, "{topic: /b, type: Float64, low: 0, high: [1, 2], stop: 0}", "'high' has 2 numbers"),
        (6, "{topic: /b, type: Int8, low: 0, high: 200, stop: 0}", "which is no int8"),
        (6, "{topic: /b, type: Twist, low: 0, high: 1, stop: 0}", "Add 'fields'"),
        (
            6,
            "{topic: /b, type: Twist, fields: linear, low: 0, high: 1, stop: level}",
            "this command's 3 numbers",
        ),
        (6, "{topic: /b, type: Pose, fields: orientation.yaw, low: 0, high: 1, stop: 0}", "not commanded"),
        (6, "{topic: /b, type: String, values: [go], stop: halt}", "one of the 'values'"),
        (6, "{topic: /level, type: Int8, low: 0, high: 1, stop: 0}", "A topic has one type"),
        (7, "    fan: " + ACTION, "two actions would publish /pump"),
        (7, "  domain_id: 233", "from 0 to 232"),
        (7, "  network: wifi", "loopback or subnet"),
        (7, "  lead: 0.1", "from 0.0001 to 0.09"),
        (7, "  move: true", "unknown key 'move'"),
        (7, "env: CartPole-v1", "'env' has no use"),
    ],
)
def test_a_fault_names_its_line_and_remedy(line, text, words):
    with pytest.raises(horme.HormeError) as caught:
        wiring(**{{4: "sensor", 6: "action", 7: "more"}[line]: text})
    assert str(caught.value).startswith(f"p.yaml:{line}: ")
    assert words in str(caught.value)


SCRAPS = st.sampled_from(
    ["data", "data[0]", "linear", "/a", "Twist", "JointState", "String", "level", "never", ""]
)
VALUES = st.recursive(
    SCRAPS | st.none() | st.booleans() | st.integers() | st.floats(), st.lists, max_leaves=3
)
KEYS = [
    "topic",
    "type",
    "fields",
    "joints",
    "size",
    "values",
    "timeout",
    "latched",
    "low",
    "high",
    "stop",
    "frame",
]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.sampled_from(["sensors", "actions"]), st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=2))
def test_any_section_is_refused_in_words_or_gives_finite_limits(part, changes):
    ros = {
        "rate": 10,
        "sensors": {"level": {"topic": "/level", "type": "Float64"}},
        "actions": {"pump": {"topic": "/pump", "type": "Float64", "low": 0, "high": 1, "stop": 0}},
    }
    next(iter(ros[part].values())).update(changes)
    try:
        found = Wiring(read_purpose({"ros": ros}).world().ros)
    except horme.HormeError as error:
        assert str(error).startswith("purpose.ros.")
    else:
        assert np.isfinite([found.low, found.high]).all() and (found.low <= found.high).all()


def test_a_relative_name_joins_the_namespace():
    found = wiring("{topic: level, type: Bool}", more="  namespace: /tank/left")
    assert (found.sensors[0].spec.topic, found.commands[0].spec.topic) == ("/tank/left/level", "/pump")


@pytest.mark.parametrize("kind", NUMERIC)
def test_what_is_sent_of_each_std_msgs_type_reads_back_through_another_library(kind):
    more = ", size: 3" * kind.endswith("MultiArray") + ", fields: [r, g, b, a]" * kind.endswith("RGBA")
    high = 1 if kind.endswith("Bool") else 100 if "/Int8" in kind else 200
    (command,) = wiring(action=f"{{topic: /b, type: {kind}, low: 0, high: {high}, stop: 0{more}}}").commands
    numbers, message = high - np.arange(command.size, dtype=float), dds.blank(kind)
    command.write(message, numbers)
    raw = message.serialize(use_version_2=False)
    for decoded in messages.store().deserialize_cdr(raw, kind), type(message).deserialize(raw):
        assert command.read(decoded).tolist() == numbers.tolist()


def test_joints_are_matched_by_name():
    (sensor,) = wiring(
        "{topic: /a, type: JointState, joints: [hip, knee], fields: [position, effort]}"
    ).sensors
    message = dds.blank(messages.JOINTS)
    message.name, message.position, message.effort = ["knee", "toe", "hip"], [1, 2, 3], [4, 5, 6]
    assert sensor.read(message).tolist() == [3, 1, 6, 4]
    message.name[0] = "kneee"
    with pytest.raises(Unreadable, match=r"no joint 'knee'\. Did you mean 'kneee'"):
        sensor.read(message)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.floats(-3, 3), st.floats(-1.5, 1.5), st.floats(-3, 3))
def test_a_quaternion_gives_its_angles(roll, pitch, yaw):
    turn = dds.message_type(messages.QUATERNION)(*Rotation.from_euler("xyz", [roll, pitch, yaw]).as_quat())
    found = [messages.slots(messages.QUATERNION, name)[0].get(turn) for name in messages.ANGLES]
    assert found == pytest.approx([roll, pitch, yaw], abs=1e-9)


def test_a_scan_gives_the_nearest_return_of_each_sector():
    (sensor,), scan = wiring("{topic: /a, type: LaserScan, size: 3}").sensors, dds.blank(messages.SCAN)
    scan.range_min, scan.range_max, scan.ranges = 0.1, 8, [3, 2, math.inf, 0, math.nan, -math.inf, 5]
    assert sensor.read(scan).tolist() == [2, 8, 0.1]


def test_a_ros_robot_is_one_domain_among_others_and_needs_no_network_until_it_moves():
    text = EXAMPLE.read_text() + "domains:\n  model: {env: CartPole-v1}\n"
    purpose = parse_purpose(text, name="p.yaml", folder=".")
    assert (purpose.world().env, purpose.world("model").ros) == ("ROS 2 at 50 Hz", None)
    with horme.Robot(EXAMPLE) as robot:
        assert not robot.mind.layout.differences(horme.Robot(EXAMPLE, env=Arm).mind.layout)
        with pytest.raises(horme.HormeError, match="--move, or move=True"):
            robot.learn(10)
        assert (robot.steps, robot.resets) == (0, 0)


@pytest.mark.filterwarnings("ignore:.*Box")
def test_the_arm_passes_gymnasiums_checker():
    check_env(Arm(), skip_render_check=True)


class Hurried(Arm):
    """Every seventh action comes too late, and another is applied."""

    metadata = {"real_time": True}  # noqa: RUF012
    steps = 0

    def step(self, action):
        self.steps += 1
        self.missed = self.steps % 7 == 0
        return super().step(-action if self.missed else action)


def test_a_missed_step_is_counted_but_not_remembered():
    robot = horme.Robot(EXAMPLE, env=Hurried).learn(70)
    assert (robot.steps, len(robot.mind.experience.steps())) == (70, 60)


def test_lessons_wait_until_the_episode_is_over(monkeypatch):
    env, lessons = Hurried(cartesian=False, limit=0.01), []
    monkeypatch.setattr(Control, "study", lambda *_: lessons.append(env.steps))
    monkeypatch.setattr("horme.motivation.learning.review.needed", lambda repertoire: repertoire.mind.skills)
    horme.Robot(EXAMPLE, env=env).learn(700)
    assert lessons and not any(step % 50 for step in lessons)
