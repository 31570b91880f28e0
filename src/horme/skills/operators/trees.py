"""Decision trees whose leaves either set a value or add to it, each by some chance.

Library trees have one kind of label. Here every leaf picks the simpler of two: "becomes 3" or "rises by 1".
"""

import heapq
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from horme.arrays import Array, fingerprints

BINS = 256
CLASSES = 16  # labels that a split tells apart; rarer ones count as one
MOST_SPLITS = 128


class Table:
    """Weighted examples [n, inputs], with each input's values numbered in one sequence of bins."""

    def __init__(self, x: Array, weight: Array, whole: Array) -> None:
        self.x, self.weight, self.whole = x, weight, whole
        codes, sizes = [], []
        for values, is_whole in zip(x.T, whole, strict=True):
            levels, code = np.unique(values, return_inverse=True)
            sizes.append(len(levels) if is_whole else min(len(levels), BINS))
            codes.append(code * sizes[-1] // len(levels))
        self.owner = np.repeat(np.arange(len(sizes)), sizes)
        self.bins = np.transpose(codes) + np.cumsum(sizes) - sizes

    def determines(self, inputs: Array, *targets: "Target") -> bool:
        """Whether examples that agree on these inputs always agree on one of the targets."""
        _, first, kind = np.unique(fingerprints(self.bins[:, inputs]), True, True)
        differ = [np.bincount(kind, target.labels != target.labels[first][kind]) for target in targets]
        return not np.all(differ, 0).any()


class Target(NamedTuple):
    """One way to describe what happened in each example."""

    adds: bool
    values: Array
    labels: Array  # equal for values that count as the same


class Test(NamedTuple):
    input: int
    equals: bool  # `x == threshold`, or else `x > threshold`
    threshold: float


@dataclass(frozen=True)
class Tree:
    """Arrays over the nodes, root first. A leaf's effects are `first[leaf] : first[leaf + 1]`."""

    input: Array  # -1 at a leaf
    equals: Array
    threshold: Array
    child: Array  # where to go if the test fails; if it passes, one further
    adds: Array
    support: Array  # the weight of the examples that came here
    first: Array
    value: Array  # [effects]
    chance: Array
    gains: Array  # [inputs]: how much each explains

    def leaves(self, x: Array) -> Array:
        leaf, going = np.zeros(len(x), int), np.arange(len(x))
        while len(going := going[self.input[leaf[going]] >= 0]):
            node = leaf[going]
            value, threshold = x[going, self.input[node]], self.threshold[node]
            leaf[going] = self.child[node] + np.where(
                self.equals[node], value == threshold, value > threshold
            )
        return leaf

    def paths(self, node: int = 0) -> Iterator[tuple[int, list[tuple[Test, bool]]]]:
        """Each leaf, with the tests on the way to it and whether they passed."""
        if self.input[node] < 0:
            yield node, []
            return
        test = Test(int(self.input[node]), bool(self.equals[node]), float(self.threshold[node]))
        for passed in (False, True):
            for leaf, rest in self.paths(self.child[node] + passed):
                yield leaf, [(test, passed), *rest]


@dataclass
class _Node:
    members: Array
    target: Target
    entropy: float  # in nats, summed over the examples
    cost: float  # the length of its description, as a leaf and later at best
    test: Test | None = None
    price: float = 0.0  # of describing the test
    children: list["_Node"] = field(default_factory=list)
    kept: bool = False


def grow(table: Table, inputs: Array, targets: list[Target], *, sharp: bool) -> Tree:
    """Fit a tree on some inputs. Where targets tie, the first is used.

    A split must pay for its description, except that a few which explain a `sharp` target wholly are kept:
    one exception is enough to suggest a rule.
    """
    root = _leaf(table, np.arange(len(table.x)), targets, sharp)
    order = itertools.count()
    heap = [(-np.inf, next(order), root)]
    for _ in range(MOST_SPLITS if sharp else MOST_SPLITS // 4):
        if not heap:
            break
        node = heapq.heappop(heap)[-1]
        if node.entropy > 1e-6 and _split(table, inputs, node, targets, sharp):
            for child in node.children:
                if child.entropy > 1e-6:
                    heapq.heappush(heap, (-child.entropy, next(order), child))
    _prune(root, table, sharp)
    return _flatten(root, table)


def _xlogx(counts: Array) -> Array:
    return counts * np.log(np.maximum(counts, 1e-9))


def _entropy(counts: Array) -> Array:
    return _xlogx(counts.sum(-1)) - _xlogx(counts).sum(-1)


def _leaf(table: Table, members: Array, targets: list[Target], sharp: bool) -> _Node:
    counts = [np.bincount(target.labels[members], table.weight[members]) for target in targets]
    entropies = [float(_entropy(count)) for count in counts]
    # A narrow stretch of a blurred value has one label, but to set it there would stop all movement.
    best = int(
        np.argmin(np.round(entropies, 6) if sharp else [target.values[members].var() for target in targets])
    )
    parameters = 0.5 * (np.count_nonzero(counts[best]) - 1) * np.log(counts[best].sum() + 1)
    return _Node(members, targets[best], entropies[best], entropies[best] + parameters)


def _split(table: Table, inputs: Array, node: _Node, targets: list[Target], sharp: bool) -> bool:
    members = node.members
    bins, weight = table.bins[members[:, None], inputs], table.weight[members]
    present = np.bincount(bins.ravel(), minlength=len(table.owner)) > 0
    owner, place = table.owner[present], (np.cumsum(present) - 1)[bins]
    start = np.searchsorted(owner, owner)
    sides = []
    for target in targets if sharp else [node.target]:
        totals = np.bincount(target.labels[members], weight)
        rank = np.argsort(np.argsort(-totals, kind="stable"))
        size = min(int(np.count_nonzero(totals)), CLASSES)
        cell = place * size + np.minimum(rank, size - 1)[target.labels[members], None]
        at = np.bincount(cell.ravel(), np.repeat(weight, len(inputs)), len(owner) * size).reshape(-1, size)
        running = at.cumsum(0)
        below, total = running - (running - at)[start], at[owner == owner[0]].sum(0)
        chosen = np.stack([below, at])
        sides.append(_entropy(np.stack([chosen, total - chosen, np.broadcast_to(total, chosen.shape)])))
    inside, outside, whole = np.min(sides, 0)
    gain = whole - inside - outside
    gain[1, ~table.whole[owner]] = 0
    gain[0, np.append(owner[1:] != owner[:-1], True)] = 0
    options = np.bincount(owner)[owner]
    gain[:, options < 2] = 0
    price = np.log(options * len(inputs))
    score = np.where(gain > (1e-6 if sharp else price), gain - price / 2, -np.inf)
    equals, best = np.unravel_index(np.round(score, 6).argmax(), score.shape)
    if score[equals, best] == -np.inf:
        return False
    values, own = table.x[members, owner[best]], place[:, np.searchsorted(inputs, owner[best])]
    passed = own == best if equals else own > best
    threshold = values[passed][0] if equals else (values[passed].min() + values[~passed].max()) / 2
    node.test, node.price = Test(owner[best], bool(equals), threshold), price[best]
    node.children = [_leaf(table, members[side], targets, sharp) for side in (~passed, passed)]
    return True


def _prune(node: _Node, table: Table, sharp: bool) -> tuple[int, bool]:
    """Mark the splits to keep. Returns the size of the full tree below, and whether it explains all."""
    if not node.children:
        return 0, node.entropy <= 1e-6
    sizes, pure = zip(*(_prune(child, table, sharp) for child in node.children), strict=True)
    size, cost = sum(sizes) + 1, node.price + sum(child.cost for child in node.children)
    node.kept, node.cost = cost < node.cost, min(cost, node.cost)
    if sharp and all(pure) and size <= max(5, table.weight[node.members].sum() / 3):
        below = [node]
        for inner in below:
            inner.kept = bool(inner.children)
            below += inner.children
    return size, all(pure)


def _flatten(root: _Node, table: Table) -> Tree:
    nodes, tests, child, effects = [root], [], [], []
    gains = np.zeros(table.x.shape[1])
    for node in nodes:
        child.append(len(nodes))
        tests.append(node.test if node.test and node.kept else Test(-1, False, 0.0))
        effects.append(np.empty((2, 0)) if node.kept else _effects(node, table.weight[node.members]))
        if node.kept:
            nodes += node.children
            gains[tests[-1].input] += max(node.entropy - sum(part.entropy for part in node.children), 1e-3)
    inputs, equals, thresholds = map(np.array, zip(*tests, strict=True))
    adds = np.array([node.target.adds for node in nodes])
    support = np.array([table.weight[node.members].sum() for node in nodes])
    first = np.cumsum([0, *(effect.shape[1] for effect in effects)])
    value, chance = np.hstack(effects)
    return Tree(inputs, equals, thresholds, np.array(child), adds, support, first, value, chance, gains)


def _effects(node: _Node, weight: Array) -> Array:
    labels = node.target.labels[node.members]
    counts, sums = np.bincount(labels, weight), np.bincount(labels, weight * node.target.values[node.members])
    # Something seen once in very many tries is an exception that belongs to one state, not a chance in all.
    kept = (counts > 1) | (counts > counts.max() / 20)
    return np.array([sums[kept] / counts[kept], counts[kept] / counts[kept].sum()])
