"""The robot as DDS shows it: its latest readings, the way to command it, and what is amiss."""

import math
import struct
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from horme.arrays import Array
from horme.errors import nearest
from horme.world.ros import dds, service
from horme.world.ros.spec import RosSpec, usual_age
from horme.world.ros.wiring import Command, Sensor, Unreadable, Wiring


class Feed:
    """One sensor's subscription."""

    def __init__(self, node: dds.Node, sensor: Sensor) -> None:
        self.sensor, self._node = sensor, node
        self._reader = node.subscribe(
            sensor.spec.topic, sensor.type, dds.LATCHED if sensor.spec.latched else dds.SENSOR
        )
        self.reading = self.last_sound = np.empty(0)
        self.heard = -math.inf  # when it last had news
        self._gap = sensor.spec.timeout / 2  # the usual time between news
        self._stamp: Any = None
        self._trouble = ""  # with the messages since

    def poll(self) -> None:
        now, before = time.monotonic(), self.heard
        try:
            news = dds.news(self._reader)
        except (ValueError, LookupError, struct.error):
            self._trouble = f"it is not a {self.sensor.type} as Jazzy defines that. Check its version"
            return
        count = 0
        for message in news:
            try:
                self.reading = self.sensor.read(message)
            except Unreadable as reason:
                self._trouble = str(reason)
                continue
            stamp = message.header.stamp if hasattr(message, "header") else None
            if not np.isfinite(self.reading).all():
                self._trouble = "it holds NaN or infinity. Mend the sensor, or choose other 'fields'"
            elif stamp and (stamp.sec or stamp.nanosec) and stamp == self._stamp:
                self._trouble = "its stamp stands still. Restart the sensor, or unpause the simulator"
            else:
                self.last_sound, self.heard, self._stamp, self._trouble = self.reading, now, stamp, ""
                count += 1
        if count and now - before < self.sensor.spec.timeout < math.inf:
            self._gap += ((now - before) / count - self._gap) / 10

    def is_behind(self, period: float) -> bool:
        return time.monotonic() - self.heard > usual_age(self._gap, period)

    def is_stale(self) -> bool:
        return time.monotonic() - self.heard > self.sensor.spec.timeout

    def explain(self) -> str:
        """Why there is no news, and the remedy."""
        topic = self.sensor.spec.topic
        if self._trouble:
            return f"A message comes on {topic}, but {self._trouble}{'' if self._trouble[-1] == '?' else '.'}"
        if self._reader.get_matched_publications():
            return f"{topic} has a publisher, which is silent. Start it, or allow it a longer 'timeout'."
        return _unmatched(self._node, self._node.publishers(), self.sensor, "publishes")


class Outlet:
    """One command's publisher."""

    def __init__(self, node: dds.Node, command: Command, feeds: list[Feed]) -> None:
        self.command, self.writer = command, node.publish(command.spec.topic, command.type)
        self.held = next((feed for feed in feeds if feed.sensor is command.stop), None)
        self._message = dds.blank(command.type)
        self._stop: Array | None = None  # while it is stopped

    def send(self, numbers: Array | None) -> None:
        """None is the stop command. A reading to hold is taken once, or the robot could sag along with it."""
        if numbers is not None:
            self._stop = None
        else:
            if self._stop is None:
                self._stop = self.held.last_sound if self.held else np.asarray(self.command.stop)
            numbers = self._stop
        self.command.write(self._message, numbers)
        if hasattr(self._message, "header"):
            self._message.header.frame_id = self.command.spec.frame
            dds.stamp(self._message, time.time_ns())
        self.writer.write(self._message)

    def release(self) -> None:
        """Others may move the robot now, so the place to hold is no longer known."""
        self._stop = None


class Link:
    """Unless it `may_move` it has no writer, so there is no way for it to command the robot."""

    def __init__(self, spec: RosSpec, *, may_move: bool) -> None:
        self.spec, self.wiring, self.node = spec, Wiring(spec), dds.Node(spec.network, spec.domain_id)
        self.feeds = [Feed(self.node, sensor) for sensor in self.wiring.sensors]
        self.outlets = [
            Outlet(self.node, command, self.feeds) for command in self.wiring.commands if may_move
        ]

    def poll(self) -> None:
        for feed in self.feeds:
            feed.poll()

    def send(self, action: Array | None) -> None:
        """Publish an action, within its limits. None is the stop command."""
        wiring = self.wiring
        parts = (
            [None] * len(self.outlets)
            if action is None
            else wiring.split(action.clip(wiring.low, wiring.high))
        )
        for outlet, part in zip(self.outlets, parts, strict=True):
            outlet.send(part)

    def unheard(self) -> Iterator[Command]:
        """The commands that would reach nobody."""
        return (outlet.command for outlet in self.outlets if not outlet.writer.get_matched_subscriptions())

    def explain(self, command: Command) -> str:
        return _unmatched(self.node, self.node.subscribers(), command, "subscribes to")

    def reset_problem(self, offer: dds.Endpoint | None) -> str | None:
        reset = self.spec.reset
        assert reset
        if not offer:
            requests = (each.topic for each in self.node.subscribers() if each.topic.startswith("rq/"))
            hint = _hint(self.node, reset.service, {name[2:].removesuffix("Request") for name in requests})
            return f"Nobody offers the service {reset.service}. {hint}"
        if offer.type not in (service.EMPTY, service.TRIGGER):
            return f"{reset.service} is a {offer.type}. Name a service of the type Empty or Trigger."
        return None

    def notices(self) -> Iterator[str]:
        """What would stand in the way of moving, as far as listening can tell."""
        subscribers, publishers = self.node.subscribers(), self.node.publishers()
        for command in self.wiring.commands:
            topic = command.spec.topic
            if (f"rt{topic}", command.type) not in (each[:2] for each in subscribers):
                yield self.explain(command)
            if f"rt{topic}" in (each.topic for each in publishers):
                yield f"Another node publishes {topic}. Keep it quiet, or its moves will pass for horme's."
        if (reset := self.spec.reset) and (
            problem := self.reset_problem(service.server(self.node, reset.service))
        ):
            yield problem


def _unmatched(node: dds.Node, others: list[dds.Endpoint], wire: Sensor | Command, verb: str) -> str:
    topic = wire.spec.topic
    kinds = {each.type for each in others if each.topic == f"rt{topic}"}
    if wire.type in kinds:
        remedy = "Leave out 'latched'" if isinstance(wire, Sensor) else "Give it the default QoS"
        return f"A node {verb} {topic}, but its QoS or its version of {wire.type} does not match. {remedy}."
    if kinds:
        return f"{topic} carries {min(kinds)}, not {wire.type}. Change 'type'."
    known = {each.topic[2:] for each in others if each.topic.startswith("rt/")}
    return f"Nobody {verb} {topic}. {_hint(node, topic, known)}"


def _hint(node: dds.Node, name: str, known: set[str]) -> str:
    return nearest(name, known) if known else where_it_looked(node)


def where_it_looked(node: dds.Node) -> str:
    advice = "; one on another machine needs 'network: subnet'" if node.network == "loopback" else ""
    return f"Start the robot in ROS domain {node.domain_id}{advice}."
