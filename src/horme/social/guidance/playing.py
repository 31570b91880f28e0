"""Episodes in the real world, played side by side so that the networks and the search see batches."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from horme.arrays import Array
from horme.errors import HormeError
from horme.purpose import Condition
from horme.skills.operators.sensors import action_code
from horme.social.guidance.knowledge import Variables
from horme.world.gym import World, is_factory, open_world
from horme.world.layout import is_sound
from horme.world.spec import WorldSpec

Speak = Callable[[Array, Array], Array]  # from each episode's row, and whether it is running, to a message
Act = Callable[[Array, Array], Array]  # from rows and messages to the numbers of actions


class Steps(NamedTuple):
    """All that either agent remembers of a frame. Nothing in it tells of the goal."""

    rows: Array
    messages: Array
    actions: Array


class Played(NamedTuple):
    steps: Steps
    met_at: Array  # for each episode, the first step at which the goal held; -1 if there was none
    held: Array  # and whether it held at the end


def joined(parts: Sequence[Steps]) -> Steps:
    return Steps(*map(np.concatenate, zip(*parts, strict=True)))


class Stage:
    """Copies of one world, opened as they are needed."""

    def __init__(self, open_copy: Callable[[], World], most: int) -> None:
        self._open_copy, self._most = open_copy, most
        self.first = open_copy()
        self._worlds = [self.first]

    def take(self, wanted: int) -> list[World]:
        while len(self._worlds) < min(wanted, self._most):
            self._worlds.append(self._open_copy())
        return self._worlds[:wanted]


@contextmanager
def staged(spec: WorldSpec, env: Any, copies: int) -> Iterator[Stage]:
    """An instance of a world cannot be copied, so its episodes come one after another."""
    most = copies if env is None or is_factory(env) else 1
    with ExitStack() as stack:
        yield Stage(lambda: stack.enter_context(closing(open_world(spec, env))), most)


def play(
    worlds: Sequence[World], rows: Array, speak: Speak, act: Act, goal: Condition, variables: Variables
) -> Played:
    """One episode in each world, from the `rows` that its reset gave.

    The goal counts in each state in which the builder acts, and in one that terminates the episode. The state
    in which time runs out does not count.
    """
    code = cache(partial(action_code, worlds[0].actions))
    running, met_at, previous = np.ones(len(rows), bool), np.full(len(rows), -1), rows
    counts, held = running.copy(), ~running
    steps: list[Steps] = []
    while True:
        if not (sound := is_sound(rows).all(1)).all():
            names = ", ".join(worlds[0].layout.faulty(rows[sound.argmin()])[:5])
            raise HormeError(f"{names} gave NaN or infinity. Mend the sensor, or clip it with a wrapper.")
        held = np.where(counts, goal.holds(rows, previous, variables), held)
        met_at[(met_at < 0) & held] = len(steps)
        if not len(live := np.flatnonzero(running)):
            return Played(joined(steps), met_at, held)
        messages = speak(rows, running)[live]
        steps.append(Steps(rows[live], messages, actions := act(rows[live], messages)))
        results = [worlds[i].step(code(a)) for i, a in zip(live.tolist(), actions.tolist(), strict=True)]
        after, terminated, truncated = map(np.array, zip(*results, strict=True))
        previous, rows, counts = rows, rows.copy(), np.zeros_like(counts)
        rows[live], running[live], counts[live] = after, ~(terminated | truncated), terminated | ~truncated
