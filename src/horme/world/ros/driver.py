"""The process that keeps the beat, so that nothing the learner does can delay a tick.

    ... read the sensors --lead--> tick: publish --> read the sensors --lead--> tick: publish ...

Each tick publishes the learner's answer to the latest reading if that has come, and else the stop command. So
an action is in force for one period, whether the learner is busy, suspended or dead.
"""

import gc
import math
import os
import select
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from horme.arrays import Array
from horme.errors import HormeError
from horme.world.ros import dds, service
from horme.world.ros.link import Feed, Link
from horme.world.ros.spec import RosSpec

SLACK = 0.25  # of a period: a step is untrue to its action if its tick or its reading is later than this
GLANCE = 0.02  # seconds between looks at the sensors, in a long wait
DISCOVERY = 0.3  # seconds for the rest of the robot to be found, and to find us, once a part has been
CONFIRMATION = 0.5  # seconds to wait for the robot to confirm a stop


class Interrupted(Exception):
    """The learner has asked for something else, or has gone."""


class Driver:
    """The learner's requests are the names of its public methods."""

    def __init__(self, pipe: Connection, spec: RosSpec, may_move: bool) -> None:
        self._pipe, self._spec, self._period = pipe, spec, 1 / spec.rate
        self._link = Link(spec, may_move=may_move)
        self._client: service.Client | None = None
        self._signals: list[int] = []
        self._is_ticking = self._is_acting = self._was_behind = False
        self._due = time.monotonic()  # the next tick
        self._is_current = False  # no tick has passed since the learner was given a reading

    def serve(self) -> None:
        """However this ends, the robot is stopped."""
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda number, _: self._signals.append(number))
        try:
            while True:
                self._is_acting = False  # a fault can be told only in answer to a request
                with suppress(Interrupted):
                    while True:
                        self._idle()
                with suppress(Interrupted):
                    self._answer(*self._pipe.recv())
        finally:
            self.stop()

    def connect(self) -> list[str]:
        """Find the robot, and send it nothing. Returns notices."""
        link, reset = self._link, self._spec.reset
        self._listen(-math.inf)
        if not link.outlets:
            self._await(lambda: not any(link.notices()), 5 * DISCOVERY)
        elif not self._await(lambda: not any(link.unheard())):
            self._check()
        elif reset:
            offer = self._await(lambda: service.server(link.node, reset.service))
            if problem := link.reset_problem(offer):
                raise HormeError(f"{reset.where}: {problem}")
            self._client = service.Client(link.node, reset.service, offer)
        self._sleep(time.monotonic() + DISCOVERY)
        gc.freeze()  # a full collection of all that was imported would outlast a tick
        return list(link.notices())

    def reset(self) -> list[Array]:
        """The first readings of an episode. With no service, they are of wherever the robot is."""
        if self._client:
            self._is_ticking = True  # so that it is stopped, whoever moved it last
            self.stop()
            self._call(self._client)
        if not self._is_ticking:
            self._link.poll()
            self._listen(time.monotonic())
            self._is_ticking = bool(self._link.outlets)
            self._due += self._period * math.ceil(
                (time.monotonic() - self._due + self._spec.lead) / self._period
            )
        return self._read()[0]

    def step(self, action: Array) -> tuple[list[Array], bool]:
        """The next readings, and whether they truly are those of one period under this action."""
        is_applied = False
        if self._is_current:
            self._sleep(self._due)
            is_applied = self._tick(action)
        elif not self._is_ticking:
            raise HormeError("The robot has been stopped. Reset the world before the next step.")
        readings, is_on_time = self._read()
        return readings, is_applied and is_on_time

    def stop(self) -> None:
        """Stop the robot now, and then fall silent, so that others can move it."""
        if not self._is_ticking:
            return
        for _ in range(3):  # a best-effort subscriber confirms nothing, and may lose one
            self._link.send(None)
        self._is_ticking = self._is_acting = self._is_current = False
        for outlet in self._link.outlets:
            dds.flush(outlet.writer, CONFIRMATION)
            outlet.release()

    def rescue(self) -> bool:
        """Stop a robot that another driver has left moving. Returns whether it could be reached."""
        held = [outlet.held for outlet in self._link.outlets if outlet.held]
        if not self._await(lambda: not any(self._link.unheard()) and all(len(f.last_sound) for f in held)):
            return False
        self._sleep(time.monotonic() + DISCOVERY)
        self._is_ticking = True
        self.stop()
        return True

    def _answer(self, number: int, request: str, *arguments: Any) -> None:
        try:
            answer = getattr(self, request)(*arguments)
        except HormeError as error:
            self.stop()
            answer = error
        self._pipe.send((number, answer))

    def _idle(self) -> None:
        self._sleep(self._due if self._is_ticking else math.inf)
        self._tick(None)
        self._link.poll()

    def _tick(self, action: Array | None) -> bool:
        """Publish, and say whether the action went out. One that is overdue does not."""
        periods_late = (time.monotonic() - self._due) / self._period
        self._is_acting = action is not None and periods_late <= SLACK
        self._link.send(action if self._is_acting else None)
        self._due += self._period * (1 + math.floor(periods_late))
        self._is_current = False
        return self._is_acting

    def _read(self) -> tuple[list[Array], bool]:
        """The readings before the next tick that leaves time to answer, and whether they are punctual."""
        feeds, moment = self._link.feeds, self._due - self._spec.lead
        if self._is_ticking:
            if time.monotonic() > moment + SLACK * self._period:
                self._idle()
            self._sleep(self._due - self._spec.lead)
        is_punctual = time.monotonic() <= moment + SLACK * self._period and not self._was_behind
        self._link.poll()
        self._check()
        self._is_current = self._is_ticking
        self._was_behind = any(feed.is_behind(self._period) for feed in feeds)
        return [feed.reading for feed in feeds], is_punctual and not self._was_behind

    def _check(self) -> None:
        stopped = " The robot was sent its stop command." * self._is_ticking
        for feed in self._link.feeds:
            if feed.is_stale():
                spec = feed.sensor.spec
                raise spec.fault(
                    f"the sensor {spec.name!r} has had no news for {spec.timeout:g} s.{stopped} "
                    f"{feed.explain()}"
                )
        for command in self._link.unheard():
            raise command.spec.fault(f"{command.spec.name!r} reaches no robot. {self._link.explain(command)}")

    def _listen(self, since: float) -> None:
        """Wait for news of every sensor. One that is never stale needs only to have been heard."""

        def silent() -> list[Feed]:
            feeds = self._link.feeds
            return [f for f in feeds if f.heard <= (since if f.sensor.spec.timeout < math.inf else -math.inf)]

        if not self._await(lambda: not silent()):
            feed = silent()[0]
            raise feed.sensor.spec.fault(
                f"the sensor {feed.sensor.spec.name!r} gave nothing in {self._spec.patience:g} s. "
                f"{feed.explain()}"
            )

    def _call(self, client: service.Client) -> None:
        reset, reply = self._spec.reset, None
        assert reset
        if self._await(client.is_ready):
            client.ask()
            reply = self._await(client.reply)
        if not reply:
            raise HormeError(
                f"{reset.where}: {reset.service} did not answer in {self._spec.patience:g} s. "
                "Check its node, or allow more 'patience'."
            )
        if not getattr(reply, "success", True):
            raise HormeError(f"{reset.where}: {reset.service} failed, and said {reply.message!r}. Mend that.")
        self._sleep(time.monotonic() + reset.settle)

    def _await(self, found: Callable[[], Any], seconds: float | None = None) -> Any:
        """The first true result of `found`, or a false one once the seconds or the patience are spent."""
        end = time.monotonic() + (seconds or self._spec.patience)
        while True:
            began = time.monotonic()
            self._link.poll()
            if (result := found()) or began >= end:
                return result
            # It rests for longer than it has looked, as a large robot takes a while to list.
            self._sleep(2 * time.monotonic() - began + GLANCE / 4)

    def _sleep(self, until: float) -> None:
        """Until then, unless the learner speaks first. It watches the sensors, except near the end."""
        while True:
            left = max(until - time.monotonic(), 0)
            is_last = left < 2 * GLANCE
            if select.select([self._pipe], [], [], left if is_last else GLANCE)[0]:
                raise Interrupted
            if self._signals:
                sys.exit(128 + self._signals[0])
            if is_last:
                return
            self._link.poll()
            if self._is_acting:
                self._check()


def hurry() -> None:
    """Run ahead of every ordinary process where that is allowed, and behind a robot's own control loops."""
    with suppress(PermissionError, AttributeError):  # only Linux has it
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(1))


def main() -> None:
    """Serve the learner at the file descriptor in the first argument."""
    pipe = Connection(int(sys.argv[1]))
    with suppress(EOFError, ConnectionError):
        try:
            hurry()
            driver = Driver(pipe, *pipe.recv())
        except HormeError as error:
            pipe.send((pipe.recv()[0], error))
        else:
            driver.serve()


if __name__ == "__main__":
    main()
