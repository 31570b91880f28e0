"""The states that the rules say can be reached, joined by the steps between them."""

import copy
import math
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from horme.arrays import Array, fingerprints, thin
from horme.skills.operators.rules import Branches, Rules, resample

GRID = 600  # points over all the sensors that are not exact
SEEDS = 2000
BRANCHES = 8
DOUBT = 2.0  # in a chancy world, the rules weigh as much as this many tries in the very state
GLIMPSE = 256  # edges that a graph may add for a surprise or a new place, once its fancy is spent
VAST = 100_000  # edges; where chance has a say, one more outcome is not worth solving so many anew
END = 0  # the node after a termination


class Bounds(NamedTuple):
    depth: int = 300  # steps beyond the remembered states
    edges: int = 400_000
    fancy: int = 10**9  # edges for each remembered state, beyond its own


class Edges(NamedTuple):
    """Steps from `size` states. `pair` is `state * actions + action`."""

    pair: Array
    chance: Array
    to: Array
    before: Array
    after: Array
    size: int
    actions: int

    def expect(self, values: Array) -> Array:
        """[states, actions]: the mean of a value on each edge."""
        return np.bincount(self.pair, self.chance * values, self.size * self.actions).reshape(
            -1, self.actions
        )

    def leaving(self, state: int) -> "Edges":
        """The steps from one state, as if it were the only one."""
        own = np.flatnonzero((self.pair >= state * self.actions) & (self.pair < (state + 1) * self.actions))
        return self.among(own)._replace(pair=self.pair[own] % self.actions, size=1)

    def among(self, chosen: Array) -> "Edges":
        pair, chance, to, before, after = (part[chosen] for part in self[:5])
        return Edges(pair, chance, to, before, after, self.size, self.actions)


@dataclass(frozen=True)
class Place:
    """Where the robot is: at a node or, between the points of a grid, with edges of its own."""

    row: Array
    node: int | None
    edges: Edges
    map: Array  # the graph's nodes, as they were numbered when it was found
    known: dict[object, Array] = field(default_factory=dict)  # values that have been worked out for it


class Graph:
    """A node holds only the sensors that have some `relevance`; the rest stand at their usual values.

    Exact sensors keep their values. The others lie on a grid, finest for those that matter most, and a step
    that ends between its points goes to each by chance. `held` columns are predicted, but not followed.
    """

    def __init__(self, rules: Rules, relevance: Array, held: Collection[int], bounds: Bounds) -> None:
        self.rules, self._bounds = rules, bounds
        sensors = rules.sensors
        loose = relevance * ~sensors.exact
        exact = np.flatnonzero((relevance > 0) & sensors.exact)
        self._exact = exact[~sensors.signal[exact]]
        kinds = len(np.unique(fingerprints(sensors.whole(rules.examples.before)[:, self._exact])))
        self._grids = _grids(rules, loose * (sensors.values > 1), int(np.clip(10 * GRID / kinds, 12, GRID)))
        self.state = np.array([*self._exact, *self._grids], int)
        self.predicted = {*exact.tolist(), *self._grids, *held}
        self.is_exact = not loose.any()
        points = kinds * math.prod(map(len, self._grids.values()))
        self._quota = GLIMPSE + points * (rules.action_count + bounds.fancy)
        self.solved: dict[Any, Any] = {}  # what has been worked out on the graph as it is now
        self._clear()
        before, action, after, count = rules.examples
        self._recall(before, action, after, count)
        self._grow(self._nodes(self._snapped(self._spread_out(before), 1)[0].after))
        if len(self.edges.pair) + rules.action_count > bounds.edges:
            self._clear()  # too large to cover, so it is grown around the robot instead

    def place(self, row: Array) -> Place:
        if len(self.edges.pair) > 3 * self._bounds.edges:
            self._clear()
        count = self.edges.actions
        if self.is_exact:
            node = int(self._nodes(row[None])[0])
            self._grow(np.array([node]))
            return Place(row, node, self.edges.leaving(node), self.rows)
        branches = self.rules.predict(
            np.tile(row, (count, 1)), np.arange(count), self.predicted, 6 * BRANCHES
        )
        branches, parent = self._snapped(branches, 8 * BRANCHES)
        to = self._nodes(branches.after, add=False)
        if branches.chance[to < 0].sum() > count / 3 or not np.bincount(branches.source, to >= 0).all():
            self._grow(to := self._nodes(branches.after))
        source, chance, after = branches.source[to >= 0], branches.chance[to >= 0], parent[to >= 0]
        chance = chance / np.bincount(source, chance)[source]
        return Place(
            row,
            None,
            Edges(source, chance, to[to >= 0], np.tile(row, (len(source), 1)), after, 1, count),
            self.rows,
        )

    def corrected(self, before: Array, action: int, after: Array) -> "Graph":
        """This graph, or a copy that has learned from the step if that is news."""
        if not self.is_exact or self._nodes(before[None], add=False)[0] < 0:
            return self
        node, edges, sensors = int(self._nodes(before[None])[0]), self.edges, self.rules.sensors
        own = np.flatnonzero(edges.pair == node * edges.actions + action)
        if not len(own) or not self.is_news(edges.after[own], after):
            return self
        graph = copy.copy(self)
        graph._index, graph._open, graph.solved = dict(self._index), self._open.copy(), {}
        nodes, result = np.array([node]), self._result(before[None], after[None])
        wrong = (
            (np.abs(edges.after[own] - result) > 0.9 * sensors.grain).any(0)
            & sensors.exact
            & ~self.rules.ticks
        )
        if wrong.any() and not self._doubt:
            # A wall is a wall whatever the clock or the battery says.
            steady = [column for column in self.state if not self.rules.ticks[column]]
            alike = (self.rows[:, steady] == self.rows[node, steady]).all(1)
            own = np.flatnonzero(alike[edges.pair // edges.actions] & (edges.pair % edges.actions == action))
            nodes, first = np.unique(edges.pair[own] // edges.actions, return_index=True)
            result = np.where(wrong | (nodes == node)[:, None], result, edges.after[own[first]])
        # Where nothing has been left to chance so far, the old belief was simply wrong.
        situation = self._marks(before[None], np.array([action]))[0]
        tries = self._doubt and self._doubt + self._seen[1][self._seen[0] == situation].sum()
        chance = edges.chance.copy()
        chance[own] *= tries / (tries + 1)
        graph.edges, to = edges._replace(chance=chance), graph._nodes(result)
        share = np.full(len(nodes), 1 / (tries + 1))
        graph._append([(nodes * edges.actions + action, share, to, self.rows[nodes], result)])
        graph._grow(to)
        return graph

    def is_news(self, predicted: Array, actual: Array) -> bool:
        """Whether a result was ruled out or, where nothing is left to chance, was so much as in doubt."""
        if self._doubt and len(self.edges.pair) > VAST:
            return False
        agrees = self.agrees(predicted, actual)
        return self.is_exact and not (agrees.any() if self._doubt else agrees.all())

    def agrees(self, predicted: Array, actual: Array) -> Array:
        sensors = self.rules.sensors
        columns = [column for column in self.predicted if sensors.exact[column]]
        return (np.abs(predicted[:, columns] - actual[columns]) < 0.9 * sensors.grain[columns]).all(1)

    @property
    def is_whole(self) -> bool:
        """Whether every state in it has been followed up."""
        return not self._open.any()

    def _clear(self) -> None:
        width = self.rules.layout.size
        self.rows, self._open = self.rules.sensors.usual[None].copy(), np.zeros(1, bool)
        self._index: dict[int, int] = {}
        none, no_rows = np.empty(0, int), np.empty((0, width))
        self.edges = Edges(none, np.empty(0), none, no_rows, no_rows, 1, self.rules.action_count)
        self.solved = {}

    def _recall(self, before: Array, action: Array, after: Array, count: Array) -> None:
        """Index what each action did in each very state, which counts for more than any rule."""
        keep = slice(None if self.is_exact else 0)
        situation, result = self._marks(before, action)[keep], self._result(before[keep], after[keep])
        marks = fingerprints(self.rules.sensors.whole(result) * self.rules.sensors.exact) ^ situation
        _, first, kind = np.unique(marks, return_index=True, return_inverse=True)
        order = np.argsort(situation[first])
        self._seen = situation[first][order], np.bincount(kind, count[keep])[order], result[first][order]
        self._doubt = DOUBT * (len(np.unique(situation)) < len(first))

    def _spread_out(self, rows: Array) -> Branches:
        first = np.unique(fingerprints(self.rules.sensors.whole(rows)[:, self.state]), return_index=True)[1]
        rows = rows[thin(np.sort(first), SEEDS)]
        return Branches(np.arange(len(rows)), np.ones(len(rows)), rows)

    def _grow(self, nodes: Array) -> None:
        """Follow up these nodes and what they lead to, within the bounds."""
        count = self.edges.actions
        room = min(self._bounds.edges, max(self._quota - len(self.edges.pair), GLIMPSE))
        parts: list[tuple[Array, ...]] = []
        for _ in range(self._bounds.depth):
            if not len(nodes := np.unique(nodes[self._open[nodes]])[: max(room // count, 0)]):
                break
            self._open[nodes] = False
            pair = (nodes[:, None] * count + np.arange(count)).ravel()
            branches, after = self._snapped(self._results(self.rows[pair // count], pair % count), BRANCHES)
            nodes, pair = self._nodes(branches.after), pair[branches.source]
            parts.append((pair, branches.chance, nodes, self.rows[pair // count], after))
            room -= len(pair)
        if parts:
            self._append(parts)

    def _results(self, rows: Array, action: Array) -> Branches:
        situation, (situations, counts, results) = self._marks(rows, action), self._seen
        start, end = (np.searchsorted(situations, situation, side) for side in ("left", "right"))
        source = np.repeat(np.arange(len(rows)), end - start)
        seen = np.arange(len(source)) + (end - np.cumsum(end - start))[source]
        tries = np.bincount(source, counts[seen], len(rows))
        doubt = np.where(tries > 0, self._doubt * (tries < 30), 1.0)
        asked = np.flatnonzero(doubt)
        guess = self.rules.predict(rows[asked], action[asked], self.predicted, BRANCHES)
        source = np.concatenate([source, asked[guess.source]])
        weight = np.concatenate([counts[seen], guess.chance * doubt[asked[guess.source]]])
        after = np.concatenate([results[seen], guess.after])
        # One edge for each distinct result.
        marks = fingerprints(
            np.column_stack([source, self.rules.sensors.whole(after)[:, list(self.predicted)]])
        )
        _, first, kind = np.unique(marks, return_index=True, return_inverse=True)
        order = np.argsort(source[first], kind="stable")
        source = source[first][order]
        return Branches(
            source, np.bincount(kind, weight)[order] / (tries + doubt)[source], after[first][order]
        )

    def _snapped(self, branches: Branches, most: int) -> tuple[Branches, Array]:
        """The branches moved onto the grid, and the row that each was before."""
        (source, chance, after), origin = branches, np.arange(len(branches.source))
        for column, points in self._grids.items():
            position = np.interp(after[:, column], points, np.arange(len(points)))
            parent, up = np.repeat(np.arange(len(after)), 2), np.tile([0, 1], len(after))
            weight = chance[parent] * np.abs(1 - up - position[parent] % 1)
            kept, chance = resample(source[parent][weight > 0], weight[weight > 0], most)
            parent, up = parent[weight > 0][kept], up[weight > 0][kept]
            source, after, origin = source[parent], after[parent], origin[parent]
            after[:, column] = points[position[parent].astype(int) + up]
        return Branches(source, chance, after), branches.after[origin]

    def _nodes(self, rows: Array, *, add: bool = True) -> Array:
        """The node of each row; -1 for one that is new and not added."""
        marks, first, which = np.unique(self._marks(rows) * (rows[:, -1] == 0), True, True)
        nodes = np.array([self._index.get(mark, -1) if mark else END for mark in marks.tolist()], int)
        if add and (new := nodes < 0).any():
            nodes[new] = len(self.rows) + np.arange(new.sum())
            self._index.update(zip(marks[new].tolist(), nodes[new].tolist(), strict=True))
            self.rows = np.concatenate([self.rows, self._project(rows[first[new]], self.state)])
            self._open = np.concatenate([self._open, np.ones(new.sum(), bool)])
            self.edges, self.solved = self.edges._replace(size=len(self.rows)), {}
        return nodes[which]

    def _append(self, parts: list[tuple[Array, ...]]) -> None:
        pair, chance, to, before, after = map(np.concatenate, zip(self.edges[:5], *parts, strict=True))
        edges = Edges(pair, chance, to, before, after, len(self.rows), self.edges.actions)
        self.edges, self.solved = edges if chance.all() else edges.among(np.flatnonzero(chance)), {}

    def _marks(self, rows: Array, *more: Array) -> Array:
        whole = (rows[:, self.state] / self.rules.sensors.grain[self.state]).round()
        return fingerprints(np.column_stack([whole, np.zeros(len(rows)), *more]))

    def _result(self, before: Array, after: Array) -> Array:
        """Real results as seen from a node, where a sensor that is not followed has its usual value."""
        sensors, result = self.rules.sensors, self._project(after, list(self.predicted))
        loose = [column for column in self.predicted if not sensors.exact[column]]
        result[:, loose] += sensors.usual[loose] - before[:, loose]
        return result

    def _project(self, rows: Array, columns: Array | list[int]) -> Array:
        projected = np.tile(self.rules.sensors.usual, (len(rows), 1))
        projected[:, -1] = 0
        projected[:, columns] = rows[:, columns]
        return projected


def _grids(rules: Rules, relevance: Array, points: int) -> dict[int, Array]:
    """Share out the grid's points by relevance. A sensor left with one point is not followed."""
    cells = np.ones(len(relevance), int)
    while (
        want := relevance
        / cells
        * (cells < np.where(rules.sensors.noise, 4, 48))
        * (cells.prod() / cells * (cells + 1) <= points)
    ).any():
        cells[want.argmax()] += 1
    sensors = rules.sensors
    # Within its bounds, a sensor may well go further than it has yet.
    span = sensors.high - sensors.low
    slack = np.where(rules.layout.high - rules.layout.low < 4 * span, span, span / 10)
    low = np.maximum(sensors.low - slack, rules.layout.low)
    high = np.minimum(sensors.high + slack, rules.layout.high)
    return {int(c): np.linspace(low[c], high[c], cells[c]) for c in np.flatnonzero(cells > 1)}
