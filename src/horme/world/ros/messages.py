"""ROS 2 message types, and the places of the numbers in them."""

import math
import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from horme.errors import HormeError, nearest

JOINTS, SCAN, QUATERNION = (
    "sensor_msgs/msg/JointState",
    "sensor_msgs/msg/LaserScan",
    "geometry_msgs/msg/Quaternion",
)
USUAL_FIELDS = {
    JOINTS: "position",
    SCAN: "ranges",
    "nav_msgs/msg/Odometry": "pose.pose.position",
    "geometry_msgs/msg/PoseStamped": "pose.position",
    "sensor_msgs/msg/BatteryState": "percentage",
}
ANGLES = ("roll", "pitch", "yaw")  # which a quaternion offers beside its own fields
_UNMEASURED = ("header", "layout", "structure_needs_at_least_one_member")


class Slot(NamedTuple):
    """A value or a list of values in a message."""

    path: tuple[str | int, ...]
    base: str  # float64, bool, string and so on
    length: int | None = None  # None for one value, and 0 for a list whose length the type leaves open

    @property
    def name(self) -> str:
        return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.path)[1:]

    def get(self, message: Any) -> Any:
        for step in self.path:
            if isinstance(step, int):
                message = message[step]
            else:
                message = getattr(message, step) if hasattr(message, step) else _angle(message, step)
        return message

    def set(self, message: Any, value: Any) -> None:
        setattr(Slot(self.path[:-1], self.base).get(message), str(self.path[-1]), value)


@cache
def store() -> Typestore:
    return get_typestore(Stores.ROS2_JAZZY)


def members(kind: str) -> dict[str, Any]:
    """A type's fields, each described as rosbags does."""
    return dict(store().fielddefs[kind][1])


def full_name(written: str) -> str:
    """`sensor_msgs/msg/JointState` for that, for `sensor_msgs/JointState` or for `JointState`."""
    known = store().fielddefs
    short = {name: name.rpartition("/")[2] for name in known}
    found = [name for name in known if written in (name, name.replace("/msg/", "/"), short[name])]
    if not found:
        hint = nearest(written, known if "/" in written else short.values())
        raise HormeError(f"{written!r} is not a standard message type. {hint}")
    return min(found, key=lambda name: (not name.startswith("std_msgs"), name))


def slots(kind: str, field: str) -> list[Slot]:
    """The values at a path such as `pose.position` or `data[2]`. The empty path is the whole message."""
    if not re.fullmatch(r"(\w+(\[\d+\])?(\.\w+(\[\d+\])?)*)?", field, re.ASCII):
        raise HormeError(f"{field!r} is not a field. Write one as in linear.x or data[2].")
    path = tuple(name or int(index) for name, index in re.findall(r"(\w+)|\[(\d+)\]", field))
    node: Any = Nodetype.NAME, kind
    for depth, step in enumerate(path):
        (sort, detail), here = node, Slot(path[:depth], "").name or kind
        if isinstance(step, int):
            if sort != Nodetype.SEQUENCE and not (sort == Nodetype.ARRAY and step < detail[1]):
                raise HormeError(f"{here} has no item {step}. Check the index.")
            node = detail[0]
            continue
        fields = members(detail) if sort == Nodetype.NAME else {}
        if detail == QUATERNION:
            fields |= dict.fromkeys(ANGLES, (Nodetype.BASE, ("float64", 0)))
        if step not in fields:
            raise HormeError(f"{here} has no field {step!r}. {nearest(step, fields)}")
        node = fields[step]
    return list(_within(node, path))


def _within(node: Any, path: tuple[str | int, ...]) -> Iterator[Slot]:
    sort, detail = node
    if sort == Nodetype.BASE:
        yield Slot(path, detail[0])
    elif sort == Nodetype.NAME:
        for name, inner in members(detail).items():
            if name not in _UNMEASURED:
                yield from _within(inner, (*path, name))
    elif detail[0][0] == Nodetype.BASE:
        yield Slot(path, detail[0][1][0], detail[1] if sort == Nodetype.ARRAY else 0)
    else:
        name = Slot(path, "").name
        raise HormeError(f"{name} is a list of messages. Under 'fields', pick from it as in {name}[0].")


def _angle(q: Any, which: str) -> float:
    """About the fixed x, y and z axes, as in REP 103."""
    if which == "pitch":
        return math.asin(min(max(2 * (q.w * q.y - q.z * q.x), -1), 1))
    about, across = (q.z, q.x) if which == "yaw" else (q.x, q.z)
    return math.atan2(2 * (q.w * about + across * q.y), 1 - 2 * (q.y**2 + about**2))
