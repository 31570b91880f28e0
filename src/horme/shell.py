"""Clocks and signals around a long run: when to stop, when to save, and how to be interrupted safely."""

import itertools
import logging
import math
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from horme.errors import HormeError

if TYPE_CHECKING:
    from horme.memory.folder import PathLike

UNPRACTISED = 2**31, 2**32  # seeds that practice never draws
SAVE_EVERY = 30  # seconds
REPORT_EVERY = 0.2

Loop = Generator[None, None, None]  # a run, which pauses wherever it may be saved or closed

log = logging.getLogger("horme")


def whole(name: str, value: Any, least: int = 0) -> int:
    """`value` as an int, which `1e4` is too."""
    is_whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if not is_whole or isinstance(value, bool) or value < least:
        raise HormeError(f"{name} is {value!r}. Give a whole number, {least} or more.")
    return int(value)


class Budget:
    """Steps and minutes; whichever runs out first ends the run."""

    def __init__(self, steps: int | None, minutes: float | None) -> None:
        if minutes is not None and not (isinstance(minutes, Real) and minutes >= 0):
            raise HormeError(f"minutes is {minutes!r}. Give a number, 0 or more.")
        self.unlimited = steps is None and minutes is None
        self.steps = math.inf if steps is None else whole("steps", steps)
        self._deadline = time.monotonic() + (math.inf if minutes is None else 60 * minutes)

    def allows(self, taken: int) -> bool:
        return taken < self.steps and time.monotonic() < self._deadline


class Learner(Protocol):
    def save(self, path: "PathLike") -> None: ...


L = TypeVar("L", bound=Learner)


def run(
    learner: L,
    loop: Loop,
    budget: Budget,
    out: "PathLike | None",
    progress: Callable[[L], object] | None,
    *,
    kind: str,
    has_learned: Callable[[], object],
    stop: Callable[[bool], object] = lambda _: None,
) -> None:
    """Run a loop until it ends, its budget is spent or a signal comes.

    The folder `out` is locked as a memory of that `kind`, and the learner is saved there now and then and at
    the end; after an error, only if it `has_learned` anything. Before that last, slow save comes `stop`,
    which is told whether an error or a signal has ended the run.
    """
    from threadpoolctl import threadpool_limits

    from horme.memory import folder

    ticks = [every(REPORT_EVERY, lambda: progress(learner))] if progress else []
    # The matrices are small: more threads would spend more CPU time and save none.
    with held_signals() as signals, threadpool_limits(1), ExitStack() as stack:
        if out is not None:
            stack.enter_context(folder.lock(out, kind))
            stack.enter_context(
                afterwards(lambda failed: (has_learned() or not failed) and learner.save(out))
            )
            ticks.append(every(SAVE_EVERY, lambda: learner.save(out), at_once=not folder.is_memory(out)))
        stack.enter_context(closing(loop))
        stack.enter_context(afterwards(lambda failed: stop(failed or bool(signals))))
        for taken in itertools.count():
            if signals or not budget.allows(taken) or next(loop, False) is False:
                break
            for tick in ticks:
                tick()


def every(seconds: float, action: Callable[[], object], *, at_once: bool = False) -> Callable[[], None]:
    """A function that calls `action` if that long has passed since it last did."""
    due = time.monotonic() + (0 if at_once else seconds)

    def tick() -> None:
        nonlocal due
        if time.monotonic() >= due:
            action()
            due = time.monotonic() + seconds

    return tick


@contextmanager
def afterwards(action: Callable[[bool], object]) -> Iterator[None]:
    """Call `action` after the block, with whether that failed. Its own failure never hides the block's."""
    try:
        yield
    except BaseException as error:
        try:
            action(True)
        except Exception as later:
            if str(later) != str(error):
                log.warning("While stopping: %s", later if isinstance(later, HormeError) else repr(later))
        raise
    action(False)


@contextmanager
def held_signals() -> Iterator[list[int]]:
    """Hold back Ctrl-C and SIGTERM until the block ends, so that neither lands in the middle of an update.

    Yields the signals that have come. A second one is not held, in case the world hangs.
    """
    came: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    handlers = {n: handler for n in numbers if (handler := signal.getsignal(n)) not in (None, signal.SIG_IGN)}

    def restore() -> None:
        for number, handler in handlers.items():
            signal.signal(number, handler)

    def hold(number: int, _: object) -> None:
        came.append(number)
        restore()

    for number in handlers:
        signal.signal(number, hold)
    try:
        yield came
    except (EOFError, ConnectionError) as error:
        if not came:
            raise
        # A signal from a terminal also ends the processes that a world has started.
        log.warning("While stopping, the link to the world was lost: %r", error)
    finally:
        restore()
    if came:
        signal.raise_signal(came[0])
