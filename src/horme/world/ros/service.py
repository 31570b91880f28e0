"""A service that takes no arguments, such as a reset.

ROS 2's middlewares do not agree on how a reply names its request. rmw_cyclonedds starts both with a client's
number and a count. rmw_fastrtps adds nothing to either, and marks the reply where Cyclone cannot read it.
"""

import secrets
from typing import Any

from cyclonedds.idl import types
from cyclonedds.qos import Policy, Qos

from horme.world.ros import dds

EMPTY, TRIGGER = "std_srvs/srv/Empty", "std_srvs/srv/Trigger"
CYCLONE = b"\x01\x10"  # its vendor id, with which its GUIDs begin

_NOTHING = {"structure_needs_at_least_one_member": types.uint8}
_REPLIES: dict[str, dict[str, Any]] = {EMPTY: _NOTHING, TRIGGER: {"success": bool, "message": str}}


def topics(service: str) -> tuple[str, str]:
    """The DDS topics of its requests and its replies."""
    return f"rq{service}Request", f"rr{service}Reply"


def structs(kind: str, *, numbered: bool) -> tuple[Any, Any]:
    """The classes of its requests and its replies."""
    header = {"guid": types.uint64, "seq": types.int64} if numbered else {}
    return dds.struct(f"{kind}_Request", header | _NOTHING), dds.struct(
        f"{kind}_Response", header | _REPLIES[kind]
    )


def server(node: dds.Node, service: str) -> dds.Endpoint | None:
    """Whoever offers the service, with the service's type."""
    found = next((each for each in node.subscribers() if each.topic == topics(service)[0]), None)
    return found and found._replace(type=found.type.removesuffix("_Request"))


class Client:
    def __init__(self, node: dds.Node, service: str, offer: dds.Endpoint) -> None:
        self._is_numbered, self._number, self._count = offer.vendor == CYCLONE, secrets.randbits(63), 0
        self._request, reply = structs(offer.type, numbered=self._is_numbered)
        # By this mark, a Cyclone server knows to wait until it has found the reader of its reply.
        qos = Qos(Policy.Userdata(f"clientid={self._number:x};".encode()), base=dds.SERVICE)
        self._replies = node.reader(topics(service)[1], reply, qos)
        self._requests = node.writer(topics(service)[0], self._request, qos)

    def is_ready(self) -> bool:
        return bool(self._requests.get_matched_subscriptions() and self._replies.get_matched_publications())

    def ask(self) -> None:
        dds.news(self._replies)
        self._count += 1
        self._requests.write(self._request(*(self._number, self._count) * self._is_numbered, 0))

    def reply(self) -> Any:
        """The reply to the latest request, or None while there is none."""
        for reply in dds.news(self._replies):
            if not self._is_numbered or (reply.guid, reply.seq) == (self._number, self._count):
                return reply
        return None
