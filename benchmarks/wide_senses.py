"""The cases of `wide.py` for vision and ROS 2. None opens a socket."""

import math
from dataclasses import replace

import numpy as np
from scaling import case

import horme
from horme.world.spec import GazeSpec, ObjectSpec, VisionSpec, WorldSpec
from horme.world.vision import senses

TEAL, SIDE = (20, 150, 140), 6  # a tile's colour, and its side in the pixels of a picture 200 wide


def watch(tiles, width=200, pitch=3, specks=0.0):
    """Twenty glances from above at tiles that are `pitch` sides apart, and that shift at each."""
    side, across, rng = round(SIDE * width / 200), math.ceil(tiles**0.5), np.random.default_rng(0)
    image, depth = np.full((width, width, 3), 90, np.uint8), np.ones((width, width))
    for top, left in (np.array(divmod(n, across)) * pitch * side + side for n in range(tiles)):
        image[top : top + side, left : left + side] = TEAL
        depth[top : top + side, left : left + side] = 0.99
    for top, left in rng.integers(width // 2, width - 30, (int(specks * width**2), 2)):
        image[top : top + 2, left : left + 2] = TEAL
    area, down = np.array([[-0.5, -0.5], [0.5, 0.5]]), np.array([0, np.pi / 2])
    gaze = GazeSpec((0, 1), np.array([[-3, 0], [3, 2]]), area, np.zeros(1))
    kind = ObjectSpec("tile", "tile", SIDE / 200, 0.01, tiles, TEAL)
    vision = VisionSpec((kind,), np.array([0, 0, 1]), down, 2 * np.arctan(0.5), depth="depth", gaze=gaze)
    sight = senses(WorldSpec(vision=vision))
    frames = [{"image": np.roll(image, n, 1), "depth": np.roll(depth, n, 1)} for n in (0, side // 3)]
    return lambda: [sight.see(frames[n // 2 % 2]) for n in range(20)]


@case("Vision", "objects, from 8")
def vision_objects(scale):
    return watch(8 * scale)


@case("Vision", "objects that touch, from 8")
def vision_heap(scale):
    return watch(8 * scale, pitch=1)


@case("Vision, with specks of the objects' colour", "pixels, from 40,000")
def vision_pixels(scale):
    return watch(8, round(200 * scale**0.5), specks=2e-4)


def ros(sensors):
    speed = {"topic": "/speed", "type": "Float64", "low": -1, "high": 1, "stop": 0}
    return {"ros": {"rate": 50, "sensors": sensors, "actions": {"speed": speed}}, "episode_steps": 50}


def message(kind, **fields):
    """It has been through the wire's format, as a bag's message has."""
    from horme.world.ros import dds, messages

    raw = replace(dds.blank(kind), **fields).serialize(use_version_2=False)
    return messages.store().deserialize_cdr(raw, kind)


def read_often(sensor, **fields):
    from horme.world.ros.wiring import Wiring

    purpose = horme.Robot(ros({"sensor": {"topic": "/sensor"} | sensor})).purpose
    (wire,) = Wiring(purpose.world().ros).sensors
    heard = message(wire.type, **fields)
    return lambda: [wire.read(heard) for _ in range(2000)]


@case("Reading a JointState", "joints, from 20")
def ros_joints(scale):
    names = [f"finger_joint_{n}" for n in range(20 * scale)]
    return read_often({"type": "JointState", "joints": names}, name=names[::-1], position=[0.5] * len(names))


@case("Reading a LaserScan", "beams, from 360")
def ros_scan(scale):
    return read_often({"type": "LaserScan"}, ranges=[1.5] * 360 * scale, range_max=9.0)


def study_bag(topics, ticks):
    from rosbags.rosbag2 import StoragePlugin, Writer

    from horme.world.ros.messages import store

    kind, names = "std_msgs/msg/Float64", [f"gauge{n}" for n in range(topics)]
    speeds = np.random.default_rng(0).uniform(-1, 1, ticks)
    with Writer("bag", version=9, storage_plugin=StoragePlugin.MCAP) as bag:
        *gauges, command = (bag.add_connection(f"/{n}", kind, typestore=store()) for n in [*names, "speed"])
        for tick, numbers in enumerate(zip(speeds.cumsum() - speeds, speeds, strict=True)):
            place, speed = (store().serialize_cdr(store().types[kind](each), kind) for each in numbers)
            for gauge in gauges:
                bag.write(gauge, 20_000_000 * tick, place)
            bag.write(command, 20_000_000 * tick + 5_000_000, speed)
    robot = horme.Robot(ros({name: {"topic": f"/{name}", "type": "Float64"} for name in names}))
    return lambda: robot.imitate("bag")


@case("`imitate`, from a bag", "steps, from 2,000")
def bag_steps(scale):
    return study_bag(3, 2000 * scale)


@case("`imitate`, from a bag", "topics, from 4")
def bag_topics(scale):
    return study_bag(4 * scale, 1000)
