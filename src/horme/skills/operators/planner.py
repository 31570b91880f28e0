"""The rules together with the graphs made from them, corrected by each surprise since."""

import copy
from typing import NamedTuple

import numpy as np

from horme.arrays import Array
from horme.skills.operators.graph import Bounds, Graph, Place
from horme.skills.operators.rules import Rules

MOST_GRAPHS = 8
WIDE = 12  # exact sensors; with more, slips in the rules combine into countless states that do not exist
FAR, NEAR = 400, 12  # the fancy of a graph over that many: for a goal, and for exploring
EXPLORING = -1  # among a focus's columns, it says that whatever is new nearby will do


class Focus(NamedTuple):
    """The columns that a plan is about."""

    columns: frozenset[int]
    guarded: frozenset[int]  # those of the avoidances
    held: frozenset[int]  # those of which only each step's change matters


class Visit(NamedTuple):
    """A look at a row that made a graph, or grew one."""

    row: Array
    focus: Focus


class News(NamedTuple):
    """A step that corrected the graphs."""

    row: Array
    action: int
    after: Array


class Planner:
    """Its rules and its `journal` determine all its graphs."""

    def __init__(self, rules: Rules, bounds: Bounds) -> None:
        self.rules, self._bounds = rules, bounds
        self._graphs: dict[object, Graph] = {}
        self._frames: dict[Focus, tuple[Array, Bounds]] = {}
        self.journal: list[Visit | News] = []
        self._places: dict[object, Place] = {}

    def fork(self) -> "Planner":
        """A planner that shares this one's work until it is surprised, and never changes its beliefs."""
        fork = copy.copy(self)
        fork._places = {}
        return fork

    def locate(self, row: Array, focus: Focus) -> tuple[Graph, Place]:
        """The graph over all that bears on a focus, and the row's place in it."""
        if focus not in self._frames:
            self._frames[focus] = self._frame(focus)
        relevance, bounds = self._frames[focus]
        key = relevance.tobytes(), focus.held, bounds
        if is_new := key not in self._graphs:
            if len(self._graphs) >= MOST_GRAPHS:
                del self._graphs[next(iter(self._graphs))]
            graph = Graph(self.rules, relevance, focus.held, bounds)
            for event in self.journal:
                if isinstance(event, News):
                    graph = graph.corrected(*event)
            self._graphs[key] = graph
        graph = self._graphs[key]
        edges = graph.edges
        if (
            key not in self._places
            or self._places[key].row is not row
            or self._places[key].map is not graph.rows
        ):
            self._places[key] = graph.place(row)
        if is_new or graph.edges is not edges:
            self.journal.append(Visit(row, focus))
        return graph, self._places[key]

    def notice(self, before: Array, action: int, after: Array) -> bool:
        """Take in a step. Returns whether a graph that was consulted before it had ruled it out."""
        foreseen = [
            (self._graphs[key], place.edges.after[place.edges.pair == action])
            for key, place in self._places.items()
            if place.row is before and key in self._graphs
        ]
        if any(graph.is_news(results, after) for graph, results in foreseen):
            self._correct(News(before, action, after))
        return not all(graph.agrees(results, after).any() for graph, results in foreseen)

    def replay(self, journal: list[Visit | News]) -> None:
        """Become the planner that had these rules and this journal."""
        for event in journal:
            if isinstance(event, News):
                self._correct(event)
            else:
                self.locate(*event)

    def _frame(self, focus: Focus) -> tuple[Array, Bounds]:
        relevance, sensors = _relevance(self.rules, focus), self.rules.sensors
        if ((relevance > 0) & sensors.exact & ~sensors.signal).sum() <= WIDE:
            return relevance, self._bounds
        return relevance, self._bounds._replace(fancy=NEAR if EXPLORING in focus.columns else FAR)

    def _correct(self, news: News) -> None:
        # Both are replaced rather than changed, because a fork shares them.
        self.journal = [*self.journal, news]
        self._graphs = {key: graph.corrected(*news) for key, graph in self._graphs.items()}


def _relevance(rules: Rules, focus: Focus) -> Array:
    exact, weight = rules.sensors.exact, np.zeros(rules.layout.size)
    # The next step is screened in full, so what merely leads to a violation needs little of a grid.
    weight[[*focus.guarded, -1]] = np.where(exact[[*focus.guarded, -1]], 0.1, 1)
    weight[list(focus.columns - {EXPLORING})] = 1
    followed = rules.relevance(weight)
    weight[list(focus.held)] = 1
    relevance = rules.relevance(weight)
    relevance[list(focus.held)] = np.where(exact, 1, followed)[list(focus.held)]
    return np.where(exact, relevance > 0, np.ceil(relevance * 50) / 50)
