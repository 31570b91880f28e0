"""The architect: it knows the goal and the dynamics, and searches for the message that serves them best."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from horme.arrays import Array
from horme.purpose import Condition
from horme.social.guidance import search
from horme.social.guidance.knowledge import DISCOUNT, Knowledge, Variables
from horme.social.guidance.settings import Settings

FOREVER = 1 / (1 - DISCOUNT)  # the return of staying at the goal
MOST_NUMBERS = 30_000_000  # in the table of states; past that, the search starts afresh at the next step


class Pile:
    """An array that grows at its end. `items` has room to spare beyond `size`."""

    def __init__(self, shape: tuple[int, ...], dtype: np.typing.DTypeLike) -> None:
        self.items, self.size = np.empty((0, *shape), dtype), 0

    def add(self, count: int) -> Array:
        """The next items, to be filled in."""
        if (end := self.size + count) > len(self.items):
            old, self.items = self.items, np.empty((2 * end, *self.items.shape[1:]), self.items.dtype)
            self.items[: self.size] = old[: self.size]
        self.size = end
        return self.items[end - count : end]


@dataclass(frozen=True)
class Architect:
    goal: Condition
    knowledge: Knowledge
    expects: Callable[[Array], Array]  # its model of the builder: from rows to [n, messages, actions]
    settings: Settings


class Chart:
    """The states that the searches of some episodes have come to. Each is worked out once."""

    def __init__(self, architect: Architect, variables: Variables, row: Array) -> None:
        self._architect, self._variables = architect, variables
        self.messages, self._actions = architect.expects(row[None]).shape[1:]
        self._numbers: dict[bytes, int] = {}
        self._rows = Pile((len(row) + 1,), float)  # each followed by its episode, whose goal may be its own
        self._states, self._edges = Pile((), search.STATE), Pile((), search.EDGE)
        self._responses = Pile((self.messages, self._actions), np.float32)
        self._first = Pile((self._actions + 1,), np.int32)  # of the edges of each action, and then their end

    @property
    def tables(self) -> tuple[Array, Array, Array, Array]:
        return self._states.items, self._responses.items, self._first.items, self._edges.items

    @property
    def is_full(self) -> bool:
        return self._rows.items.size + self._responses.items.size > MOST_NUMBERS

    def number(self, rows: Array, episodes: Array) -> Array:
        """The number of each state. A new one is given its worth as a leaf."""
        marked, known = np.column_stack([rows, episodes]), self._numbers
        keys = marked.view(f"V{marked[0].nbytes}").ravel().tolist()
        numbers = np.array([known.setdefault(key, len(known)) for key in keys])
        fresh = (
            np.diff(np.maximum.accumulate(numbers).clip(self._rows.size - 1), prepend=self._rows.size - 1) > 0
        )
        if count := int(fresh.sum()):
            self._rows.add(count)[:] = marked[fresh]
            rows, variables, states = rows[fresh], self._own(episodes[fresh]), self._states.add(count)
            met, final = self._architect.goal.holds(rows, None, variables), rows[:, -1] > 0
            steps = np.where(met, 0, self._architect.knowledge.steps(rows, variables))
            worth = 0.5 * FOREVER * DISCOUNT ** np.maximum(steps - 1, 0)
            states["worth"] = np.where(final, FOREVER * met, worth)
            states["opened"], states["is_final"] = search.NONE, final
        return numbers

    def open(self, numbers: Array) -> None:
        """Work out what the builder would do in these states, and where each action leads."""
        marked = self._rows.items[numbers]
        rows, count = marked[:, :-1], len(numbers)
        source, chance, after = self._architect.knowledge.branches(rows)
        before, episodes = rows[source // self._actions], marked[source // self._actions, -1].astype(int)
        self._states.items["opened"][numbers] = self._first.size + np.arange(count)
        self._responses.add(count)[:] = self._architect.expects(rows)
        pairs = self._actions * np.arange(count)[:, None] + np.arange(self._actions + 1)
        self._first.add(count)[:] = self._edges.size + np.searchsorted(source, pairs)
        edges = self._edges.add(len(source))
        edges["to"], edges["chance"] = self.number(after, episodes), chance
        edges["reward"] = self._architect.goal.holds(after, before, self._own(episodes))

    def _own(self, episodes: Array) -> Variables:
        return {name: values[episodes] for name, values in self._variables.items()}


class Guide:
    """An architect at work on some episodes side by side, each with its own values of the `variables`."""

    def __init__(self, architect: Architect, variables: Variables, rng: np.random.Generator) -> None:
        self._architect, self._variables, self._rng = architect, variables, rng
        self._chart: Chart | None = None

    def __call__(self, rows: Array, running: Array) -> Array:
        """A message for each episode's row. Those that are no longer `running` are not searched."""
        count, simulations = len(rows), self._architect.settings.simulations
        if self._chart is None or self._chart.is_full:
            self._chart = Chart(self._architect, self._variables, rows[0])
            self._trees, self._sent = np.zeros(count, search.TREE), np.zeros(count, int)
            self._nodes = np.zeros((count, 1), search.NODE)
            self._arms = np.zeros((count, 1, self._chart.messages), search.ARM)
        chart, trees = self._chart, self._trees
        search.advance(trees, self._nodes, self._arms, self._sent, chart.number(rows, np.arange(count)))
        if (needed := trees["size"].max() + simulations) > self._nodes.shape[1]:
            self._nodes, self._arms = (_widened(part, 3 * needed // 2) for part in (self._nodes, self._arms))
        trees["left"] = simulations * running
        while True:
            search.simulate(
                trees, self._nodes, self._arms, *chart.tables, self._architect.settings.prior, self._rng
            )
            if not len(waiting := np.flatnonzero(trees["left"])):
                break
            chart.open(self._nodes["state"][waiting, trees["at"][waiting]])
        visits, total = self._arms["visits"][:, 0], self._arms["total"][:, 0]
        q = np.where(visits > 0, total / np.maximum(visits, 1), -1)
        self._sent = np.where(q == q.max(1, keepdims=True), self._rng.random(q.shape), -1).argmax(1)
        return self._sent


def _widened(table: Array, width: int) -> Array:
    wider = np.zeros((len(table), width, *table.shape[2:]), table.dtype)
    wider[:, : table.shape[1]] = table
    return wider
