"""A simulated arm that speaks ROS 2 on this machine alone, to try examples/ros_arm.yaml on."""

import argparse
import json
import math
import time
from contextlib import suppress
from typing import TextIO

import numpy as np
from cyclonedds.core import InstanceState, ReadCondition, SampleState, ViewState, WaitSet

from horme.envs.arm import JOINTS, Mechanism
from horme.world.ros import dds, messages, service
from horme.world.ros.driver import hurry
from horme.world.ros.spec import LAST_DOMAIN

RATE = 200  # readings a second
POSE, TWIST = "geometry_msgs/msg/PoseStamped", "geometry_msgs/msg/Twist"


class Simulator:
    """It has no watchdog, so a command that is not withdrawn runs on."""

    def __init__(self, space: str, domain_id: int | None, seed: int, log: TextIO | None) -> None:
        self._arm, self._rng, self._log = Mechanism(), np.random.default_rng(seed), log
        node = dds.Node("loopback", domain_id)
        self._joints = node.publish(f"{space}/joint_states", messages.JOINTS, dds.SENSOR)
        self._hand = node.publish(f"{space}/hand", POSE, dds.SENSOR)
        self._twists = node.subscribe(f"{space}/hand_speed", TWIST, dds.SERVICE)
        self._speeds = node.subscribe(f"{space}/joint_speeds", messages.JOINTS, dds.SERVICE)
        requests, replies = service.topics(f"{space}/reset")
        request, self._reply = service.structs(service.TRIGGER, numbered=True)
        self._requests = node.reader(requests, request, dds.SERVICE)
        self._replies = node.writer(replies, self._reply, dds.SERVICE)
        self._mail = WaitSet(node.participant)
        for reader in (self._twists, self._speeds, self._requests):
            self._mail.attach(ReadCondition(reader, SampleState.Any | ViewState.Any | InstanceState.Any))

    def run(self) -> None:
        due = then = time.monotonic()
        while True:
            self._mail.wait(int(max(due - time.monotonic(), 0) * dds.SECOND))
            now = time.monotonic()
            self._arm.advance(now - then)
            then = now
            self._obey(now)
            if now >= due:
                self._report()
                due += (1 + math.floor((now - due) * RATE)) / RATE

    def _obey(self, now: float) -> None:
        for twist in dds.news(self._twists):
            self._command(now, [twist.linear.x, twist.linear.y], cartesian=True)
        for state in dds.news(self._speeds):
            speeds = dict(zip(state.name, state.velocity, strict=False))
            self._command(now, [speeds.get(joint, 0.0) for joint in JOINTS], cartesian=False)
        for request in dds.news(self._requests):
            self._note(now, None)
            self._arm.scatter(self._rng)
            self._replies.write(self._reply(request.guid, request.seq, True, ""))

    def _command(self, now: float, speeds: list[float], *, cartesian: bool) -> None:
        self._note(now, speeds)
        self._arm.command, self._arm.is_cartesian = np.array(speeds), cartesian

    def _note(self, now: float, command: list[float] | None) -> None:
        if self._log:
            entry = {"time": now, "command": command, "hand": self._arm.hand.tolist()}
            print(json.dumps(entry), file=self._log, flush=True)

    def _report(self) -> None:
        state, pose = dds.blank(messages.JOINTS), dds.blank(POSE)
        state.name, state.position, state.velocity = (
            JOINTS,
            self._arm.angles.tolist(),
            self._arm.speeds.tolist(),
        )
        pose.pose.position.x, pose.pose.position.y = self._arm.hand.tolist()
        for writer, message in (self._joints, state), (self._hand, pose):
            dds.stamp(message, time.time_ns())
            writer.write(message)


def main() -> None:
    parser = argparse.ArgumentParser("python -m horme.world.ros.simulator", description=__doc__)
    parser.add_argument("--namespace", default="/simulated_arm", help="of its topics (default: %(default)s)")
    parser.add_argument(
        "--domain-id",
        type=int,
        choices=range(LAST_DOMAIN + 1),
        metavar="N",
        help="default: ROS_DOMAIN_ID, or 0",
    )
    parser.add_argument("--seed", type=int, default=0, help="fixes where resets put the arm")
    parser.add_argument(
        "--log", type=argparse.FileType("x"), help="a new file, for each command and reset received"
    )
    options = parser.parse_args()
    hurry()  # a real arm does not slow down when the computer is busy
    simulator = Simulator(options.namespace, options.domain_id, options.seed, options.log)
    print(f"The arm is under {options.namespace}. Ctrl-C ends it.", flush=True)
    with suppress(KeyboardInterrupt):
        simulator.run()


if __name__ == "__main__":
    main()
