"""The rules together with the graphs made from them, corrected by each surprise since."""

import copy
from collections.abc import Collection

from horme.arrays import Array
from horme.skills.operators.graph import Graph, Place
from horme.skills.operators.rules import Rules

MOST_GRAPHS = 8


class Planner:
    def __init__(self, rules: Rules, depth: int) -> None:
        self.rules, self.depth = rules, depth
        self._graphs: dict[object, Graph] = {}
        self._keys: dict[object, object] = {}
        self._surprises: list[tuple[Array, int, Array]] = []
        self._places: dict[object, Place] = {}

    def fork(self) -> "Planner":
        """A planner that shares this one's work until it is surprised, and never changes its beliefs."""
        fork = copy.copy(self)
        fork._places = {}
        return fork

    def locate(self, row: Array, columns: frozenset[int], held: frozenset[int]) -> tuple[Graph, Place]:
        """The graph over all that bears on these columns, and the row's place in it."""
        key = self._key(columns, held)
        if key not in self._graphs:
            if len(self._graphs) >= MOST_GRAPHS:
                del self._graphs[next(iter(self._graphs))]
            graph = Graph(self.rules, columns, held, self.depth)
            for step in self._surprises:
                graph = graph.corrected(*step)
            self._graphs[key] = graph
        if key not in self._places or self._places[key].row is not row:
            self._places[key] = self._graphs[key].place(row)
        return self._graphs[key], self._places[key]

    def notice(self, before: Array, action: int, after: Array) -> bool:
        """Take in a step. Returns whether a graph that was consulted before it had ruled it out."""
        surprised = any(
            not self._graphs[key].agrees(place.edges.after[place.edges.pair == action], after).any()
            for key, place in self._places.items()
            if place.row is before and key in self._graphs
        )
        if surprised:
            self._surprises = [*self._surprises, (before, action, after)]
            self._graphs = {key: graph.corrected(before, action, after) for key, graph in self._graphs.items()}
        return surprised

    def _key(self, columns: Collection[int], held: Collection[int]) -> object:
        """Equal for requests that lead to the same graph."""
        if (columns, held) not in self._keys:
            relevance, exact = self.rules.relevance(columns), self.rules.sensors.exact
            self._keys[columns, held] = ((relevance > 0) * exact + relevance.round(2) * ~exact).tobytes(), held
        return self._keys[columns, held]
