"""Which numbers of which messages are the observation and the action. The file alone settles their shapes."""

from typing import Any

import numpy as np

from horme.arrays import Array
from horme.errors import HormeError, nearest
from horme.world.ros import messages
from horme.world.ros.messages import JOINTS, SCAN, Slot
from horme.world.ros.spec import CommandSpec, RosSpec, SensorSpec, TopicSpec

SECTORS = 12  # of a laser scan


class Unreadable(Exception):
    """A message lacks what the purpose wants of it. Another publisher on the topic may yet have that."""


class Wire:
    """Reads the numbers that a spec names, from live and recorded messages alike."""

    def __init__(self, spec: TopicSpec) -> None:
        try:
            self.type = messages.full_name(spec.type)
            fields = spec.fields or (messages.USUAL_FIELDS.get(self.type, ""),)
            self.slots = [slot for field in fields for slot in messages.slots(self.type, field)]
        except HormeError as error:
            raise spec.fault(str(error)) from None
        self._joints, self._values = spec.joints, spec.values
        self._open = len(spec.joints) or spec.size or SECTORS * (self.type == SCAN)
        self._check(spec)
        self.sizes = [1 if slot.length is None else slot.length or self._open for slot in self.slots]
        self.size = sum(self.sizes)
        self.shape = () if len(self.slots) == 1 and self.slots[0].length is None else (self.size,)
        self.bases = np.repeat([slot.base for slot in self.slots], self.sizes)
        self.is_whole = ~np.char.startswith(self.bases, "float")

    def read(self, message: Any) -> Array:
        return np.concatenate([self._read(slot, message) for slot in self.slots])

    def _read(self, slot: Slot, message: Any) -> Array:
        try:
            value = slot.get(message)
        except IndexError:
            raise Unreadable(f"it has no {slot.name}. Check the index") from None
        if slot.base == "string":
            if value not in self._values:
                raise Unreadable(f"it says {value[:60]!r}. Add that to 'values'")
            value = self._values.index(value)
        numbers = np.array(list(value) if isinstance(value, bytes) else value, float, ndmin=1)
        if slot.base == "byte":
            numbers %= 256  # rosbags takes an octet to have a sign
        if slot.length != 0:
            return numbers
        if self.type == JOINTS:
            return self._by_name(slot, list(message.name), numbers)
        if self.type == SCAN and slot.name == "ranges" and len(numbers) >= self._open:
            return _nearest_by_sector(numbers, message.range_min, message.range_max, self._open)
        if len(numbers) != self._open:
            raise Unreadable(f"{slot.name} has {len(numbers):,} numbers, not {self._open:,}. Change 'size'")
        return numbers

    def _by_name(self, slot: Slot, names: list[str], numbers: Array) -> Array:
        places = {name: place for place, name in enumerate(names)}
        if missing := [joint for joint in self._joints if joint not in places]:
            raise Unreadable(f"it has no joint {missing[0]!r}. {nearest(missing[0], names).rstrip('.')}")
        if len(numbers) != len(names):
            raise Unreadable(f"it does not give each joint's {slot.name}. Choose other 'fields'")
        return numbers[[places[joint] for joint in self._joints]]

    def _check(self, spec: TopicSpec) -> None:
        if not self.slots:
            raise spec.fault(f"{self.type} holds no numbers there. Choose another type or other 'fields'.")
        if bool(spec.joints) != (self.type == JOINTS):
            remedy = "Leave it out" if spec.joints else "List them, as in 'joints: [shoulder, elbow]'"
            raise spec.fault(
                f"a JointState, and no other type, is read by the names of its 'joints'. {remedy}."
            )
        if self.type == JOINTS and any(slot.length != 0 for slot in self.slots):
            raise spec.fault("the order of joints can change. Let 'fields' be position, velocity or effort.")
        texts = [slot for slot in self.slots if slot.base == "string"]
        if texts and not (spec.values and len(self.slots) == 1 and texts[0].length is None):
            raise spec.fault(
                f"{texts[0].name} is text. Choose other 'fields', or take it alone and list its 'values'."
            )
        if spec.values and not texts:
            raise spec.fault("'values' lists the texts of a string, and there is none here. Leave it out.")
        lists = [slot for slot in self.slots if slot.length == 0]
        if lists and not self._open:
            raise spec.fault(f"{self.type} leaves the length of {lists[0].name} open. Give it as 'size'.")
        if spec.size and (spec.joints or not lists):
            raise spec.fault("the number of values is settled without 'size'. Leave it out.")


class Sensor(Wire):
    def __init__(self, spec: SensorSpec) -> None:
        super().__init__(spec)
        self.spec = spec


class Command(Wire):
    def __init__(self, spec: CommandSpec, sensors: list[Sensor]) -> None:
        super().__init__(spec)
        self.spec = spec
        if not spec.fields and (self.type in messages.USUAL_FIELDS or len(self.slots) > 1):
            example = "velocity" if self.type == JOINTS else self.slots[0].name
            raise spec.fault(f"it does not say what to command. Add 'fields', such as [{example}].")
        for slot in self.slots:
            if any(isinstance(step, int) or step in messages.ANGLES for step in slot.path):
                raise spec.fault(f"{slot.name} can be read but not commanded. Command all that holds it.")
        if len(set(self.slots)) < len(self.slots):
            raise spec.fault("a field is named twice. Remove one.")
        self.low, self.high = self._each("low", spec.low), self._each("high", spec.high)
        # The stop command is fixed, or else holds a sensor's reading.
        self.stop: Array | Sensor
        if isinstance(spec.stop, str):
            self.stop = next(sensor for sensor in sensors if sensor.spec.name == spec.stop)
            if self.stop.size != self.size or (
                spec.joints and self.stop.spec.joints not in ((), spec.joints)
            ):
                raise spec.fault(
                    f"the sensor {spec.stop!r} does not have this command's {self.size} numbers, "
                    "in the same order. Name one that does, or give numbers for 'stop'."
                )
        else:
            self.stop = self._each("stop", spec.stop)

    def write(self, message: Any, numbers: Array) -> None:
        """Put the numbers into a message, and leave the rest of it as it is."""
        if self._joints:
            message.name = list(self._joints)
        for slot, part in zip(
            self.slots, np.split(numbers, np.cumsum(self.sizes[:-1], dtype=int)), strict=True
        ):
            values: list[Any] = part.tolist() if slot.base.startswith("float") else list(map(round, part))
            if slot.base == "string":
                values = [self._values[index] for index in values]
            slot.set(message, values[0] if slot.length is None else values)

    def _each(self, key: str, given: tuple[float, ...]) -> Array:
        if len(given) not in (1, self.size):
            raise self.spec.fault(
                f"'{key}' has {len(given)} numbers, and the command has {self.size}. "
                "Give as many, or one for all."
            )
        numbers = np.resize(given, self.size)
        for number, base in zip(numbers, self.bases, strict=True):
            if not _fits(number, base):
                raise self.spec.fault(f"'{key}' has {number:g}, which is no {base}. Change it.")
        return numbers


class Wiring:
    def __init__(self, spec: RosSpec) -> None:
        self.sensors = [Sensor(each) for each in spec.sensors]
        self.commands = [Command(each, self.sensors) for each in spec.commands]
        types: dict[str, str] = {}
        wires: list[Sensor | Command] = [*self.sensors, *self.commands]
        for wire in wires:
            if types.setdefault(topic := wire.spec.topic, wire.type) != wire.type:
                raise wire.spec.fault(f"{topic} is given as {types[topic]} elsewhere. A topic has one type.")
        self.low = np.concatenate([command.low for command in self.commands])
        self.high = np.concatenate([command.high for command in self.commands])
        self.is_whole = np.concatenate([command.is_whole for command in self.commands])

    def split(self, action: Array) -> list[Array]:
        """Each command's part of an action."""
        return np.split(action, np.cumsum([command.size for command in self.commands[:-1]], dtype=int))

    def observation(self, readings: list[Array]) -> dict[str, Array]:
        return {
            sensor.spec.name: reading.reshape(sensor.shape)
            for sensor, reading in zip(self.sensors, readings, strict=True)
        }


def _fits(number: float, base: str) -> bool:
    if base.startswith("float"):
        return bool(abs(number) <= np.finfo(base).max)
    if base == "bool":
        return number in (0, 1)
    span = np.iinfo({"byte": "uint8", "char": "uint8", "string": "uint32"}.get(base, base))
    return number.is_integer() and span.min <= int(number) <= min(span.max, 2**53)


def _nearest_by_sector(ranges: Array, least: float, most: float, sectors: int) -> Array:
    """By REP 117, -inf is too near to measure. Every other reading out of range has found nothing."""
    if np.isnan(ranges).all():
        return np.full(sectors, np.nan)
    found = np.where((least <= ranges) & (ranges <= most), ranges, np.where(ranges == -np.inf, least, most))
    return np.minimum.reduceat(found, np.arange(sectors) * len(ranges) // sectors)
