"""Stored experience as a table: for each step, named factors and each desire's payoff."""

import ast
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal

import numpy as np

from horme.arrays import Array, elements
from horme.errors import HormeError
from horme.memory.experience import Experience
from horme.motivation.state.appraisal import Steps, payoff
from horme.purpose import Desire, Expression, Scope
from horme.purpose.names import written
from horme.purpose.syntax import parse
from horme.world.actions import Actions

CHUNK = 32_768  # entries evaluated at once
DRAWS = 256  # of a desire's variables
HUGE = 1e15  # its square still fits in scikit-learn's float32

Kind = Literal["flag", "label", "amount"]
Index = Array | slice


@dataclass(frozen=True)
class Factor:
    """One number that is known when a step begins: a sensor, a feature or a part of the action."""

    name: str  # as an expression would spell it
    kind: Kind
    columns: frozenset[int]  # of the observation; none for the action
    named: bool = False  # written by the user


@dataclass(frozen=True)
class _Block:
    factors: list[Factor]
    read: Callable[[Index], Array]  # [entries, factors]


class History:
    """Arrays here run over the entries of the experience. A step is known by the entry that it starts on."""

    def __init__(self, experience: Experience, scope: Scope, actions: Actions) -> None:
        self.steps = experience.steps()
        self._experience = experience
        self._scope = scope
        own = {name: feature for name, feature in scope.features.items() if feature.columns}
        self._blocks = [
            self._action_block(actions),
            *(self._feature_block(name, feature) for name, feature in (own | _clauses(scope)).items()),
            self._sensor_block(),
        ]
        self.factors = [factor for block in self._blocks for factor in block.factors]
        self._places = [(block, i) for block in self._blocks for i in range(len(block.factors))]
        self._series: dict[int, Array] = {}

    def table(self, entries: Array) -> Array:
        """[entries, factors]."""
        return _tame(np.hstack([block.read(entries) for block in self._blocks]))

    def series(self, factor: int) -> Array:
        """One factor at every entry."""
        if factor not in self._series:
            block, place = self._places[factor]
            parts = [block.read(chunk)[:, place] for chunk in _chunks(len(self._experience))]
            self._series[factor] = _tame(np.concatenate(parts))
        return self._series[factor]

    def payoffs(self, desire: Desire, signals: Collection[int], rng: np.random.Generator) -> Array:
        """The payoff of the step from each entry. Each step has its own draw of the desire's variables."""
        rows = self._experience.rows
        draws = [desire.draw(rng, rows) for _ in range(DRAWS if desire.variables else 0)]
        pool = {name: np.array([draw[name] for draw in draws]) for name in desire.variables}
        earlier = self._earlier(desire.stages[-1], desire.when)
        paid = np.zeros(len(rows))
        for chunk in _chunks(len(rows) - 1):
            picks = rng.integers(DRAWS, size=chunk.stop - chunk.start if pool else 0)
            steps = Steps(rows[1:][chunk], rows[chunk], earlier[chunk])
            paid[chunk] = payoff(desire, steps, {name: pool[name][picks] for name in pool}, signals)
        return _tame(paid)

    def _earlier(self, *readers: Expression | None) -> Array:
        # The shifted rows are a copy of the whole store, so they are made only for `previous`.
        return self._shifted if any(r and r.uses_previous for r in readers) else self._experience.rows

    @cached_property
    def _shifted(self) -> Array:
        entries = np.arange(len(self._experience))
        entries[self.steps + 1] -= 1
        return self._experience.rows[entries]

    def _action_block(self, actions: Actions) -> _Block:
        kind: Kind = "label" if actions.choices else "amount"
        factors = [Factor(name, kind, frozenset()) for name in elements("action", actions.shape)]
        return _Block(factors, lambda index: _decode(actions, self._experience.actions[index]))

    def _feature_block(self, name: str, feature: Expression) -> _Block:
        columns = feature.columns
        kind: Kind = "label" if len(columns) == 1 and self._scope.layout.categorical[columns[0]] else "amount"
        if not feature.shape and _condition(self._scope, name):
            kind = "flag"
        factors = [Factor(part, kind, frozenset(columns), True) for part in elements(name, feature.shape)]
        return _Block(factors, partial(self._feature, feature))

    def _feature(self, feature: Expression, index: Index) -> Array:
        values = feature.value(self._experience.rows[index], self._earlier(feature)[index])
        return values.reshape(len(values), np.prod(feature.shape, dtype=int))

    def _sensor_block(self) -> _Block:
        layout = self._scope.layout
        flags = layout.discrete & (layout.low == 0) & (layout.high == 1)
        factors = [
            Factor(name, "flag" if flags[at] else "label" if leaf.categorical else "amount", frozenset([at]))
            for leaf in layout.leaves
            for at, name in enumerate(elements(written(leaf.name, leaf.keys), leaf.shape), leaf.start)
        ]
        return _Block(factors, lambda index: self._experience.rows[index])


def _clauses(scope: Scope) -> dict[str, Expression]:
    """The parts that `and` joins in the goals and their `when`, other than bare names, in brackets."""
    trees = [
        parse(condition.text)
        for desire in scope.desires.values()
        for condition in (desire.stages[-1], desire.when)
        if condition
    ]
    texts = [
        f"({ast.unparse(part)})"
        for tree in trees
        for part in (tree.values if isinstance(tree, ast.BoolOp) and isinstance(tree.op, ast.And) else [tree])
        if isinstance(part, ast.Compare | ast.BoolOp | ast.Call | ast.IfExp)
    ]
    # A part that has a variable does not compile alone, and is left out.
    return {text: clause for text in texts if (clause := _condition(scope, text)) and clause.columns}


def _condition(scope: Scope, text: str) -> Expression | None:
    try:
        return scope.condition(text)
    except HormeError:
        return None


def _decode(actions: Actions, codes: Array) -> Array:
    low, high = np.array(actions.low), np.array(actions.high)
    if not actions.choices:
        return low + (high - low) * (codes + 1) / 2
    blocks = np.split(codes, np.cumsum(actions.choices)[:-1], axis=1)
    return low + np.stack([block.argmax(axis=1) for block in blocks], axis=1)


def _chunks(count: int) -> Iterator[slice]:
    return (slice(start, min(start + CHUNK, count)) for start in range(0, count, CHUNK))


def _tame(values: Array) -> Array:
    values = values.clip(-HUGE, HUGE)
    values[np.isnan(values)] = 0
    return values
