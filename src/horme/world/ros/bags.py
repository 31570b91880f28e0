"""A ROS 2 bag as the episodes that the purpose's robot would have lived, had it given those commands."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from horme.arrays import Array
from horme.errors import HormeError, nearest
from horme.world.extras import needing_extras
from horme.world.ros.spec import RosSpec, usual_age

if TYPE_CHECKING:
    from horme.world.ros.wiring import Command, Sensor, Wiring

MOST_TICKS = 500_000
PAUSE = 2.5  # usual gaps between commands: in a longer one, there is no knowing what the robot did


class Track(NamedTuple):
    """The messages of one sensor or command."""

    times: Array  # seconds into the bag
    values: Array

    @property
    def gap(self) -> float:
        """The usual time between two."""
        return float(np.median(np.diff(self.times))) if len(self.times) > 1 else 0.0

    def latest(self, moments: Array) -> Array:
        """The number of the last message at or before each moment, or -1."""
        return np.searchsorted(self.times, moments, "right") - 1


def is_bag(path: Path) -> bool:
    return path.suffix in (".db3", ".mcap") or os.path.isfile(path / "metadata.yaml")  # noqa: PTH113


def read_bag(path: Path, spec: RosSpec | None) -> list[dict[str, Any]]:
    """The `observations` and `actions` of each unbroken stretch. Without commands, it has no actions."""
    if not spec:
        raise HormeError(f"{path} is a ROS 2 bag. Add a 'ros:' section to the purpose, to map its topics.")
    with needing_extras():
        from horme.world.ros.wiring import Wiring

    wiring, period = Wiring(spec), 1 / spec.rate
    sensors, commands = _tracks(path, wiring)
    start = max(track.times[0] for track in commands or sensors)
    end = min(track.times[-1] for track in commands) if commands else max(t.times[-1] for t in sensors)
    if (count := int((end - start) / period + 0.5) + 2) > MOST_TICKS:
        raise HormeError(f"{path}: it lasts {count:,} ticks, over the limit of {MOST_TICKS:,}. Split it.")
    ticks = start + period * np.arange(count)

    readings, is_seen = [], np.ones(len(ticks), bool)
    for sensor, track in zip(wiring.sensors, sensors, strict=True):
        latest = track.latest(moments := ticks - spec.lead)
        readings.append(track.values[latest])
        oldest = sensor.spec.timeout
        if oldest < np.inf and len(track.times) > 1:
            oldest = min(oldest, usual_age(track.gap, period))
        is_seen &= (latest >= 0) & (moments - track.times[latest] <= oldest)
        is_seen &= np.isfinite(readings[-1]).all(1)
    is_step = is_seen[:-1] & is_seen[1:]
    actions = []
    for command, track in zip(wiring.commands, commands, strict=False):
        action, is_known = _in_force(track, ticks, period, command)
        actions.append(action)
        is_step &= is_known

    edges = np.flatnonzero(np.diff(is_step, prepend=False, append=False)).reshape(-1, 2)
    if not len(edges):
        raise HormeError(
            f"{path}: at no tick are all sensors fresh and all commands within their limits. "
            "Check 'timeout', 'low' and 'high' against the recording."
        )
    return [
        {
            "observations": [wiring.observation([r[at] for r in readings]) for at in range(first, last + 1)],
            "actions": np.hstack([action[first:last] for action in actions]) if actions else None,
        }
        for first, last in edges
    ]


def _in_force(track: Track, ticks: Array, period: float, command: "Command") -> tuple[Array, Array]:
    """Each period's mean command, and whether that is known and one that the learner could have given."""
    low, high = command.low, command.high
    margin = 1e-6 * (high - low)  # for the rounding of a float32
    is_good = ((low - margin <= track.values) & (track.values <= high + margin)).all(1)
    is_good &= np.append(np.diff(track.times), 0) <= PAUSE * max(track.gap, period)
    # Ten looks in each period, of which the outermost allow for the recorder's jitter.
    looks = track.latest(ticks[:-1, None] + period * np.linspace(0.05, 0.95, 10))
    mean = sum(track.values[look] for look in looks.T) / looks.shape[1]
    return np.where(command.is_whole, track.values[looks[:, 5]], mean), is_good[looks].all(1)


def _tracks(path: Path, wiring: "Wiring") -> tuple[list[Track], list[Track]]:
    """Those of the sensors, and those of the commands if it has any."""
    from rosbags.highlevel import AnyReader

    from horme.world.ros.messages import store

    try:
        with AnyReader([path], default_typestore=store()) as bag:
            recorded = {each.topic for each in bag.connections if each.msgcount}
            has_commands = any(command.spec.topic in recorded for command in wiring.commands)
            tracks = _read(path, bag, [*wiring.sensors, *(wiring.commands if has_commands else ())])
            return tracks[: len(wiring.sensors)], tracks[len(wiring.sensors) :]
    except HormeError:
        raise
    except Exception as error:  # SQLite, MCAP, zstd and YAML each have their own errors
        raise HormeError(
            f"Cannot read the bag {path}: {str(error).rstrip('.')}. "
            "If it was cut short, run `ros2 bag reindex`."
        ) from error


def _read(path: Path, bag: Any, wires: "list[Sensor | Command]") -> list[Track]:
    """In one pass, since a bag's topics lie mixed in its chunks."""
    from horme.world.ros.wiring import Unreadable

    readers: dict[str, list[Sensor | Command]] = {}
    for wire in wires:
        topic = wire.spec.topic
        if not (types := {each.msgtype for each in bag.connections if each.topic == topic}):
            raise wire.spec.fault(f"{path} has no topic {topic}. {nearest(topic, bag.topics)}")
        if other := types - {wire.type}:
            raise wire.spec.fault(f"in {path}, {topic} carries {min(other)}, not {wire.type}. Change 'type'.")
        readers.setdefault(topic, []).append(wire)
    heard: dict[Sensor | Command, list[tuple[int, Array]]] = {wire: [] for wire in wires}
    troubles, start = dict.fromkeys(wires, "there are none. Record it again"), bag.start_time
    for connection, time, raw in bag.messages([each for each in bag.connections if each.topic in readers]):
        message = bag.deserialize(raw, connection.msgtype)
        for wire in readers[connection.topic]:
            try:
                heard[wire].append((time - start, wire.read(message)))
            except Unreadable as reason:
                troubles[wire] = str(reason)
    tracks = []
    for wire, own in heard.items():
        if not own:
            raise wire.spec.fault(f"no message on {wire.spec.topic} in {path} will do, as {troubles[wire]}.")
        times, values = map(np.array, zip(*sorted(own, key=lambda each: each[0]), strict=True))
        tracks.append(Track(times / 1e9, values))
    return tracks
