"""ROS 2's names, types and qualities of service, on Cyclone DDS."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from cyclonedds import builtin
from cyclonedds.core import DDSException, InstanceState
from cyclonedds.domain import Domain, DomainParticipant
from cyclonedds.idl import make_idl_struct, types
from cyclonedds.pub import DataWriter
from cyclonedds.qos import Policy, Qos
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic
from rosbags.interfaces import Nodetype

from horme.errors import HormeError
from horme.world.ros import messages
from horme.world.ros.spec import LAST_DOMAIN

SECOND = 10**9

_RELIABLE = Policy.Reliability.Reliable(SECOND // 100)
_ROS = Qos(Policy.Durability.Volatile, Policy.DataRepresentation(use_cdrv0_representation=True))
# A best-effort, volatile reader matches every publisher, and a reliable writer every volatile subscriber.
SENSOR = Qos(Policy.Reliability.BestEffort, Policy.History.KeepLast(5), base=_ROS)
LATCHED = Qos(_RELIABLE, Policy.Durability.TransientLocal, base=SENSOR)
# With a depth of one, a lost command is never sent again once a newer one exists.
COMMAND = Qos(_RELIABLE, Policy.History.KeepLast(1), base=_ROS)
SERVICE = Qos(_RELIABLE, Policy.History.KeepLast(10), base=_ROS)

_LOOPBACK = """<CycloneDDS><Domain>
  <General>
    <Interfaces><NetworkInterface address="127.0.0.1" multicast="false"/></Interfaces>
    <AllowMulticast>false</AllowMulticast>
  </General>
  <Discovery>
    <ParticipantIndex>auto</ParticipantIndex>
    <MaxAutoParticipantIndex>32</MaxAutoParticipantIndex>
    <Peers><Peer address="127.0.0.1"/></Peers>
  </Discovery>
</Domain></CycloneDDS>"""
_BASES: dict[str, Any] = {"bool": bool, "string": str, "char": types.uint8}


class Endpoint(NamedTuple):
    """Someone else's publisher or subscriber."""

    topic: str  # as DDS names it
    type: str  # as ROS names it
    vendor: bytes


class Node:
    """A DDS participant. It sends nothing to any robot until one of its writers is used."""

    def __init__(self, network: str, domain_id: int | None) -> None:
        self.domain_id = _default_domain() if domain_id is None else domain_id
        self.network = "loopback" if _is_confined() else network
        try:
            _domain(self.domain_id, self.network)
            self.participant = DomainParticipant(self.domain_id)
        except DDSException as error:
            raise HormeError(
                f"Cannot join ROS domain {self.domain_id} on the {self.network}: {error}. "
                "Check the network and CYCLONEDDS_URI, or choose another 'domain_id'."
            ) from None
        self._publications = builtin.BuiltinDataReader(self.participant, builtin.BuiltinTopicDcpsPublication)
        self._subscriptions = builtin.BuiltinDataReader(
            self.participant, builtin.BuiltinTopicDcpsSubscription
        )

    def subscribe(self, topic: str, kind: str, qos: Qos = SENSOR) -> DataReader[Any]:
        return self.reader(f"rt{topic}", message_type(kind), _with_hash(qos, kind))

    def publish(self, topic: str, kind: str, qos: Qos = COMMAND) -> DataWriter[Any]:
        return self.writer(f"rt{topic}", message_type(kind), _with_hash(qos, kind))

    def reader(self, name: str, struct: Any, qos: Qos) -> DataReader[Any]:
        return DataReader(self.participant, Topic(self.participant, name, struct), qos)

    def writer(self, name: str, struct: Any, qos: Qos) -> DataWriter[Any]:
        return DataWriter(self.participant, Topic(self.participant, name, struct), qos)

    def publishers(self) -> list[Endpoint]:
        return list(self._others(self._publications))

    def subscribers(self) -> list[Endpoint]:
        return list(self._others(self._subscriptions))

    def _others(self, reader: Any) -> Iterator[Endpoint]:
        for each in reader.read(100_000):
            is_alive = each.sample_info.instance_state == InstanceState.Alive
            if is_alive and each.participant_key != self.participant.guid:
                kind = each.type_name.replace("::dds_::", "/").replace("::", "/").removesuffix("_")
                yield Endpoint(each.topic_name, kind, each.key.bytes[:2])


def news(reader: DataReader[Any]) -> list[Any]:
    """The messages that have come since the last call, oldest first."""
    return [sample for sample in reader.take(100) if sample.sample_info.valid_data]


def flush(writer: DataWriter[Any], seconds: float) -> None:
    """Wait until reliable subscribers have confirmed all that was written."""
    with suppress(AttributeError):  # how cyclonedds 11 reports that the time ran out
        writer.wait_for_acks(int(seconds * SECOND))


def struct(kind: str, fields: dict[str, Any]) -> Any:
    """A class for the DDS type that stands for a ROS type."""
    package, sort, name = kind.split("/")
    return make_idl_struct(name, f"{package}::{sort}::dds_::{name}_", fields)


@cache
def message_type(kind: str) -> Any:
    return struct(kind, {name: _idl(node) for name, node in messages.members(kind).items()})


def blank(kind: str) -> Any:
    """A message of zeros and empty lists, whose quaternions turn nothing."""
    fields = {name: _zero(node) for name, node in messages.members(kind).items()}
    return message_type(kind)(**fields | ({"w": 1.0} if kind == messages.QUATERNION else {}))


def stamp(message: Any, nanoseconds: int) -> None:
    message.header.stamp.sec, message.header.stamp.nanosec = divmod(nanoseconds, SECOND)


def _idl(node: Any) -> Any:
    sort, detail = node
    if sort == Nodetype.BASE:
        return _BASES.get(detail[0]) or getattr(types, detail[0])
    if sort == Nodetype.NAME:
        return message_type(detail)
    listing: Any = types.array if sort == Nodetype.ARRAY else types.sequence
    return listing[_idl(detail[0]), detail[1]] if detail[1] else listing[_idl(detail[0])]


def _zero(node: Any) -> Any:
    sort, detail = node
    if sort == Nodetype.BASE:
        return "" if detail[0] == "string" else 0
    if sort == Nodetype.NAME:
        return blank(detail)
    return [_zero(detail[0]) for _ in range(detail[1] * (sort == Nodetype.ARRAY))]


def _with_hash(qos: Qos, kind: str) -> Qos:
    """Nodes since Iron warn of an endpoint that does not announce its type's hash."""
    return Qos(Policy.Userdata(f"typehash={messages.store().hash_rihs01(kind)};".encode()), base=qos)


@cache
def _domain(domain_id: int, network: str) -> Domain:
    """Kept for the life of the process. Its configuration is fixed before any socket is opened."""
    return Domain(domain_id, _LOOPBACK if network == "loopback" else os.environ.get("CYCLONEDDS_URI", ""))


def _is_confined() -> bool:
    reach = os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE")
    return os.environ.get("ROS_LOCALHOST_ONLY") == "1" or reach in ("LOCALHOST", "OFF")


def _default_domain() -> int:
    text = os.environ.get("ROS_DOMAIN_ID") or "0"
    if not text.isdecimal() or int(text) > LAST_DOMAIN:
        raise HormeError(f"ROS_DOMAIN_ID is {text!r}. Set it to a whole number from 0 to {LAST_DOMAIN}.")
    return int(text)
