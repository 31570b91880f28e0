"""A first purpose file for a ROS 2 robot, from listening to it."""

import json
import re
import time
from typing import Any

from horme.errors import HormeError, nearest
from horme.world.ros import dds, messages, service
from horme.world.ros.link import where_it_looked
from horme.world.ros.spec import NETWORKS, SensorSpec
from horme.world.ros.wiring import Sensor, Unreadable

LISTENING, PATIENCE = 1.5, 10  # seconds
_TWISTS = {
    "geometry_msgs/msg/Twist": "linear.x, angular.z",
    "geometry_msgs/msg/TwistStamped": "twist.linear.x, twist.angular.z",
}


def overheard(network: str) -> str:
    """The text of a purpose. The user has to add the limits and the stop command, so it cannot yet move."""
    if (network := network or NETWORKS[0]) not in NETWORKS:
        raise HormeError(f"There is no network {network!r}. {nearest(network, NETWORKS)}")
    node, end = dds.Node(network, None), time.monotonic() + PATIENCE
    while not node.publishers() and time.monotonic() < end:
        time.sleep(0.05)
    time.sleep(LISTENING / 3)
    published, heeded = _topics(node.publishers()), _topics(node.subscribers())
    if not published:
        advice = where_it_looked(node).replace("'network: subnet'", "`horme init ros:subnet`")
        raise HormeError(f"No topic of a sensor was found. {advice}")
    readers = {topic: node.subscribe(topic, kind) for topic, kind in published.items()}
    time.sleep(LISTENING)
    resets = sorted(
        each.topic[2:].removesuffix("Request")
        for each in node.subscribers()
        if each.type.removesuffix("_Request") in (service.EMPTY, service.TRIGGER)
        and _is_plain(each.topic[2:])
    )
    lines = [
        "ros:",
        f"  network: {network}",
        f"  domain_id: {node.domain_id}",
        "  rate: 10   # ticks a second",
        "  sensors:   # keep those that show the robot's state",
        *(_sensor(topic, kind, dds.news(readers[topic]), published) for topic, kind in published.items()),
        "  actions:   # take one out of its comment, and fill in its limits and its stop command",
        *(_action(topic, kind, heeded) for topic, kind in heeded.items() if topic not in published),
        *(f"  # reset: {name}   # if this starts an episode afresh" for name in resets),
        "episode_steps: 100",
        "",
        "missions:   # say here what you want of the sensors' values",
    ]
    return "\n".join(lines) + "\n"


def _is_plain(name: str) -> bool:
    return bool(re.fullmatch(r"[\w/]+", name, re.ASCII))


def _topics(endpoints: list[dds.Endpoint]) -> dict[str, str]:
    """Those whose types are commonly sensed or commanded."""
    return {
        each.topic[2:]: each.type
        for each in sorted(endpoints)
        if each.topic.startswith("rt/") and _is_plain(each.topic) and each.type in messages.store().fielddefs
        if each.type in (*messages.USUAL_FIELDS, *_TWISTS) or each.type.startswith("std_msgs/")
    }


def _entry(topic: str, kind: str, topics: dict[str, str]) -> str:
    name = topic.rpartition("/")[2]
    if sum(other.endswith(f"/{name}") for other in topics) > 1:
        name = topic[1:].replace("/", "_")
    return f"{name}: {{topic: {topic}, type: {kind.rpartition('/')[2]}"


def _sensor(topic: str, kind: str, heard: list[Any], topics: dict[str, str]) -> str:
    entry = _entry(topic, kind, topics)
    if not heard:
        return f"    # {entry}}}   # silent just now"
    more: dict[str, Any] = {}
    if kind == messages.JOINTS:
        more["joints"] = list(heard[-1].name)
    elif kind.endswith("MultiArray"):
        more["size"] = len(heard[-1].data)
    entry += "".join(f", {key}: {json.dumps(value)}" for key, value in more.items())
    try:
        numbers = Sensor(SensorSpec(name="", where="", topic=topic, type=kind, **more)).read(heard[-1])
    except (HormeError, Unreadable):
        return f"    # {entry}}}   # needs more keys"
    shown = ", ".join(f"{number:.3g}" for number in numbers[:6]) + ", ..." * (len(numbers) > 6)
    return f"    {entry}{', timeout: 3' * (len(heard) < 5)}}}   # now {shown}"


def _action(topic: str, kind: str, topics: dict[str, str]) -> str:
    more = f", fields: [{_TWISTS[kind]}]" if kind in _TWISTS else ", size: ?" * kind.endswith("MultiArray")
    if kind in messages.USUAL_FIELDS:
        more = ", joints: [?]" * (kind == messages.JOINTS) + ", fields: [?]"
    return f"    # {_entry(topic, kind, topics)}{more}, low: ?, high: ?, stop: ?}}"
