"""The key `ros` of a purpose file. Its message types are checked when the world is opened."""

import math
import re
from typing import TYPE_CHECKING, Any

import numpy as np

from horme.errors import nearest
from horme.purpose.errors import PurposeError, quoted
from horme.purpose.vision import _fields
from horme.world.layout import MAX_OBSERVATION_SIZE
from horme.world.ros.spec import LAST_DOMAIN, LEAD, NETWORKS, CommandSpec, ResetSpec, RosSpec, SensorSpec

if TYPE_CHECKING:
    from horme.purpose.schema import _Entry

RATES = 0.1, 1000
LONGEST_WAIT = 3600  # seconds
LONGEST_NAME = 247  # what DDS allows, less what ROS 2 keeps for its prefixes

_PICKING = ("fields", "joints", "size", "values")


def read_ros(entry: "_Entry") -> RosSpec:
    fields = _fields(
        entry,
        ("rate", "sensors", "actions"),
        ("reset", "namespace", "network", "domain_id", "lead", "patience"),
    )
    space = (
        _name(fields["namespace"], "") if "namespace" in fields and fields["namespace"].value != "/" else ""
    )
    sensors = tuple(_sensor(name, each, space) for name, each in _some(fields["sensors"]).items())
    commands: list[CommandSpec] = []
    for name, each in _some(fields["actions"]).items():
        commands.append(command := _command(name, each, space, sensors))
        if [other.topic for other in commands].count(command.topic) > 1:
            raise each.fault(
                f"two actions would publish {command.topic}. Make them one, with all its 'fields'."
            )
    given: dict[str, Any] = {}
    if "reset" in fields:
        given["reset"] = _reset(fields["reset"], space)
    if "network" in fields:
        given["network"] = fields["network"].value
        if given["network"] not in NETWORKS:
            raise fields["network"].expected(" or ".join(NETWORKS))
    if "domain_id" in fields:
        given["domain_id"] = fields["domain_id"].value
        if type(given["domain_id"]) is not int or not 0 <= given["domain_id"] <= LAST_DOMAIN:
            raise fields["domain_id"].expected(f"a whole number from 0 to {LAST_DOMAIN}")
    if "patience" in fields:
        given["patience"] = _between(fields["patience"], 0.1, LONGEST_WAIT, "seconds")
    rate = _between(fields["rate"], *RATES, "ticks a second")
    lead = _between(fields["lead"], 0.0001, 0.9 / rate, "seconds") if "lead" in fields else LEAD / rate
    return RosSpec(rate, lead, sensors, tuple(commands), **given)


def _some(entry: "_Entry") -> dict[str, "_Entry"]:
    if not (entries := entry.named()):
        raise entry.expected("at least one entry such as 'name: {topic: /name, type: Float64, ...}'")
    return entries


def _topic(name: str, entry: "_Entry", fields: dict[str, "_Entry"], space: str) -> dict[str, Any]:
    """What sensors and actions have in common."""
    common: dict[str, Any] = {
        "name": name,
        "where": entry.where,
        "topic": _name(fields["topic"], space),
        "type": fields["type"].string("a message type, such as JointState"),
    }
    for key in fields.keys() & {"fields", "joints", "values"}:
        common[key] = tuple(item.string("text; put it in quotes") for item in fields[key].items())
        if not common[key] or len(set(common[key])) < len(common[key]):
            raise fields[key].expected("a list of different names")
    if "size" in fields:
        what = f"a whole number from 1 to {MAX_OBSERVATION_SIZE:,}"
        common["size"] = fields["size"].count(what)
        if common["size"] > MAX_OBSERVATION_SIZE:
            raise fields["size"].expected(what)
    return common


def _sensor(name: str, entry: "_Entry", space: str) -> SensorSpec:
    fields = _fields(entry, ("topic", "type"), (*_PICKING, "timeout", "latched"))
    given = _topic(name, entry, fields, space)
    if "latched" in fields:
        if not isinstance(fields["latched"].value, bool):
            raise fields["latched"].expected("true or false")
        given |= {"latched": True, "timeout": math.inf} if fields["latched"].value else {}
    if "timeout" in fields:
        is_endless = fields["timeout"].value == "never"
        given["timeout"] = (
            math.inf if is_endless else _between(fields["timeout"], 0.001, LONGEST_WAIT, "seconds")
        )
    return SensorSpec(**given)


def _command(name: str, entry: "_Entry", space: str, sensors: tuple[SensorSpec, ...]) -> CommandSpec:
    fields = _fields(entry, ("topic", "type"), (*_PICKING, "low", "high", "stop", "frame"))
    given = _topic(name, entry, fields, space)
    if "frame" in fields:
        given["frame"] = fields["frame"].string("the name of a frame")
    if "stop" not in fields:
        raise entry.fault(
            f"{quoted(name)} has no 'stop', and no command is safe for every robot. Give the numbers "
            "that stop it, as in 'stop: 0' for a speed, or for a position the sensor whose reading to hold."
        )
    if values := given.get("values"):
        if "low" in fields or "high" in fields:
            raise entry.fault("the 'values' are this action's limits. Leave out 'low' and 'high'.")
        if fields["stop"].value not in values:
            raise fields["stop"].expected("one of the 'values'")
        return CommandSpec(
            low=(0,), high=(len(values) - 1,), stop=(values.index(fields["stop"].value),), **given
        )
    if "low" not in fields or "high" not in fields:
        raise entry.fault(
            f"{quoted(name)} has no limits. Give the 'low' and 'high' that are safe for the robot."
        )
    low, high = _vector(fields["low"]), _vector(fields["high"])
    if len({len(low), len(high)} - {1}) > 1:
        raise fields["high"].fault(
            f"'low' has {len(low)} numbers and 'high' has {len(high)}. Make them match."
        )
    if np.greater(low, high).any():
        raise fields["high"].fault(f"'low' {list(low)} is above 'high' {list(high)}. Swap them.")
    return CommandSpec(low=low, high=high, stop=_stop(fields["stop"], sensors), **given)


def _stop(entry: "_Entry", sensors: tuple[SensorSpec, ...]) -> tuple[float, ...] | str:
    names = [sensor.name for sensor in sensors]
    if entry.value in names:
        return str(entry.value)
    try:
        return _vector(entry)
    except PurposeError:
        hint = nearest(str(entry.value), names)
        raise entry.fault(
            f"'stop' is {quoted(entry.value)}. Give numbers, or a sensor to hold. {hint}"
        ) from None


def _reset(entry: "_Entry", space: str) -> ResetSpec:
    fields = (
        _fields(entry, ("service",), ("settle",)) if isinstance(entry.value, dict) else {"service": entry}
    )
    settle = [_between(fields["settle"], 0, LONGEST_WAIT, "seconds")] if "settle" in fields else []
    return ResetSpec(_name(fields["service"], space, LONGEST_NAME - len("Request")), entry.where, *settle)


def _name(entry: "_Entry", space: str, longest: int = LONGEST_NAME) -> str:
    """A fully qualified name, by the rules of "Topic and Service name mapping to DDS"."""
    written = entry.string("a name such as /joint_states")
    name = written if written.startswith("/") else f"{space}/{written}"
    if not re.fullmatch(r"(/[A-Za-z_]\w*)+", name, re.ASCII):
        raise entry.fault(
            f"{quoted(written)} is not a ROS name. Write words of letters, digits and underscores, "
            "with single slashes between them and no digit first. Spell out ~ and {}."
        )
    if len(name) > longest:
        raise entry.fault(f"the name has {len(name)} characters, and ROS 2 allows {longest}. Shorten it.")
    return name


def _vector(entry: "_Entry") -> tuple[float, ...]:
    what = "a finite number, or a list of them"
    try:
        numbers = np.atleast_1d(entry.numbers()).astype(float)
    except PurposeError:
        raise entry.expected(what) from None
    if numbers.ndim > 1 or not numbers.size:
        raise entry.expected(what)
    return tuple(numbers.tolist())


def _between(entry: "_Entry", least: float, most: float, unit: str) -> float:
    if type(entry.value) not in (int, float) or not least <= entry.value <= most:
        raise entry.expected(f"{unit}, from {least:g} to {most:g}")
    return float(entry.value)
