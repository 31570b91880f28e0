"""The operators: for each sensor, a tree from the state and the action to what becomes of it.

Sensors are predicted in turn, and a tree may read the results of earlier ones. That keeps chance effects
together, and lets a sensor follow from the place at which the robot arrives.
"""

import math
from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

import numpy as np

from horme.arrays import Array, fingerprints, thin
from horme.memory.experience import Experience
from horme.purpose import Expression
from horme.skills.operators.sensors import number_actions, survey_steps
from horme.skills.operators.trees import Table, Target, Tree, grow
from horme.world.actions import Actions
from horme.world.layout import Layout

MOST_EXAMPLES = 20_000
MOST_DERIVED = 32
MOST_OFFSETS = 12
BLUR = 24  # parts into which a blurred sensor's range is cut


class Input(NamedTuple):
    name: str
    columns: tuple[int, ...]  # that it depends on; none for the action
    whole: bool


class Offset(NamedTuple):
    """One column less another. It serves as a feature that the purpose did not have to name."""

    columns: tuple[int, int]
    shape: tuple[int, ...] = ()

    def value(self, rows: Array) -> Array:
        return rows[:, self.columns[0]] - rows[:, self.columns[1]]


class Examples(NamedTuple):
    """Distinct steps, and how often each was taken."""

    before: Array
    action: Array
    after: Array
    times: Array


class Branches(NamedTuple):
    """Possible results, each of one of the steps that were asked about."""

    source: Array
    chance: Array
    after: Array


class Rules:
    def __init__(
        self, layout: Layout, actions: Actions, experience: Experience, features: dict[str, Expression]
    ) -> None:
        self.layout, self.actions = layout, actions
        self.action_count = math.prod(actions.choices)
        self.entries, steps = len(experience), experience.steps()
        self.sensors = sensors = survey_steps(layout, actions, experience, _varied(experience, steps))
        self.examples = self._distinct(experience, steps)
        self.state = np.flatnonzero((sensors.values > 1) & ~sensors.signal)
        self._features: dict[str, Expression | Offset] = {**self._useful(features), **self._offsets()}
        # Signals come first, since an outcome's label explains its effects.
        changing = np.flatnonzero(sensors.values[:-1] > 1).tolist()
        changing.sort(key=lambda c: (not sensors.signal[c], not sensors.exact[c], -sensors.values[c]))
        self.order = [*changing, layout.size - 1]
        self._passed_on = [column for column in changing if sensors.exact[column]]
        self.trees = dict(zip(self.order, map(self._grow, self.order), strict=True))

    def predict(self, rows: Array, action: Array, columns: Collection[int], most: int) -> Branches:
        """At most `most` results for each step. `columns` must hold all whose results their trees read."""
        if not len(rows):
            return Branches(np.empty(0, int), np.empty(0), rows)
        x = np.zeros((len(rows), len(self.inputs) + 2 * len(self._passed_on)))
        x[:, : len(self.inputs)] = self.read(rows, action)
        source, chance, after = np.arange(len(rows)), np.ones(len(rows)), rows.copy()
        for column in (column for column in self.order if column in columns):
            tree = self.trees[column]
            leaf = tree.leaves(x)
            effect, sizes = tree.first[leaf], tree.first[leaf + 1] - tree.first[leaf]
            if (sizes > 1).any():
                parent = np.repeat(np.arange(len(leaf)), sizes)
                effect = effect[parent] + np.arange(len(parent)) - (sizes.cumsum() - sizes)[parent]
                kept, chance = resample(source[parent], chance[parent] * tree.chance[effect], most)
                parent, effect = parent[kept], effect[kept]
                source, x, after, leaf = source[parent], x[parent], after[parent], leaf[parent]
            old = after[:, column].copy()
            after[:, column] = self._legal(column, tree.value[effect] + tree.adds[leaf] * old)
            if column in self._passed_on:
                slot = len(self.inputs) + 2 * self._passed_on.index(column)
                x[:, slot : slot + 2] = self._result(column, old, after[:, column])
        return Branches(source, chance, after)

    @cached_property
    def inputs(self) -> list[Input]:
        """What a precondition can test: the action's parts, the purpose's own features, and the state."""
        parts = len(self.actions.choices)
        inputs = [Input("action" if parts == 1 else f"action[{i}]", (), True) for i in range(parts)]
        for name, feature in self._features.items():
            values = feature.value(self.examples.before).reshape(len(self.examples.before), -1)
            whole = bool((values == values.round()).all())
            suffixes = ("".join(f"[{i}]" for i in index) for index in np.ndindex(feature.shape))
            inputs += [Input(name + suffix, feature.columns, whole) for suffix in suffixes]
        return inputs + [
            Input(self.layout.names[c], (c,), self.sensors.grain[c] == 1) for c in self.state.tolist()
        ]

    def read(self, rows: Array, action: Array) -> Array:
        """The values of `inputs`, [n, inputs]."""
        derived = [
            np.nan_to_num(feature.value(rows)).reshape(len(rows), -1) for feature in self._features.values()
        ]
        return np.column_stack(
            [*np.unravel_index(action, self.actions.choices), *derived, rows[:, self.state]]
        )

    def relevance(self, weight: Array) -> Array:
        """Pass each column's weight on to those that bear on it, by way of any number of rules."""
        reads = self._reads[self.order]
        while ((passed := (weight[self.order, None] * reads).max(0)) > weight).any():
            weight = np.maximum(weight, passed)
        return weight

    @cached_property
    def controlled(self) -> Array:
        """For each column, whether the action bears on it. It does not on a clock."""
        direct = np.zeros(self.layout.size, bool)
        for column, tree in self.trees.items():
            direct[column] = tree.gains[: len(self.actions.choices)].any()
        while ((passed := self._reads[:, direct].any(1)) > direct).any():
            direct |= passed
        return direct

    @cached_property
    def table(self) -> Table:
        before, action, after, count = (part[self._telling(MOST_EXAMPLES)] for part in self.examples)
        self._taught = before, after
        results = [self._result(c, before[:, c], after[:, c]) for c in self._passed_on]
        whole = [input.whole for input in self.inputs] + [True] * 2 * len(results)
        return Table(np.hstack([self.read(before, action), *results]), count, np.array(whole))

    def outcomes(self, before: Array, action: Array, after: Array) -> Array:
        """A number for each step's outcome: its action, and its signals or else which way things went."""
        sensors = self.sensors
        marks = sensors.whole(after)[:, sensors.labels]
        if sensors.labels.sum() == 1:
            change = sensors.whole(after - before)[:, sensors.sharp & ~sensors.signal & ~sensors.noise]
            marks = np.hstack([marks, np.sign(change)])
        return fingerprints(np.column_stack([action, marks]))

    @cached_property
    def ticks(self) -> Array:
        """For each column, whether it moves by the same amount on most steps, as a clock or battery does."""
        before, _, after, _ = self.examples
        change, ticks = self.sensors.whole(after - before), np.zeros(self.layout.size, bool)
        for column in self.state.tolist():
            if len(own := change[~self._has_run_out(column, before, after), column]):
                ticks[column] = ((own == np.median(own)) & (own != 0)).mean() > 0.6
        return ticks

    def _has_run_out(self, column: int, before: Array, after: Array) -> Array:
        """The steps on which a column of many levels stayed at the bound to which it mostly moves."""
        is_falling = np.sign(after[:, column] - before[:, column]).sum() < 0
        bound = (self.layout.low if is_falling else self.layout.high)[column]
        return (before[:, column] == bound) & (after[:, column] == bound) & (self.sensors.values[column] > 8)

    @cached_property
    def is_chancy(self) -> bool:
        """Whether one action in one state has had different outcomes."""
        before, action, after, _ = self.examples
        sensors = self.sensors
        whole, exact = sensors.whole, sensors.exact & ~sensors.noise
        start = fingerprints(np.column_stack([whole(before)[:, ~sensors.signal & ~sensors.noise], action]))
        return len(np.unique(start)) < len(np.unique(start ^ fingerprints(whole(after)[:, exact])))

    @cached_property
    def _sources(self) -> Array:
        """[the table's inputs, columns]: whether the one is worked out from the other."""
        read = [input.columns for input in self.inputs] + [(c,) for c in self._passed_on for _ in range(2)]
        sources = np.zeros((len(read), self.layout.size), bool)
        for source, columns in zip(sources, read, strict=True):
            source[list(columns)] = True
        return sources

    @cached_property
    def _reads(self) -> Array:
        """[columns, columns]: how much each one's next value rests on each other, from 0 to 1."""
        exact, reads = self.sensors.exact, np.zeros((self.layout.size,) * 2)
        for column, tree in self.trees.items():
            reads[column, self._sources[tree.gains != 0].any(0)] = 1e-3
        # For the others it matters how much, so see what shuffling each does to the predictions.
        before, action = (part[self._telling(600)] for part in self.examples[:2])

        def expected(rows: Array) -> Array:
            source, chance, result = self.predict(rows, action, self.order, 4)
            change = chance[:, None] * (result - rows[source] * ~exact)
            return np.add.reduceat(change, np.searchsorted(source, np.arange(len(rows))))

        sway, usual = np.zeros_like(reads), expected(before) if (~exact[self.state]).any() else before
        for column in self.state[~exact[self.state]]:
            shuffled = before.copy()
            shuffled[:, column] = np.random.default_rng(0).permutation(before[:, column])
            sway[:, column] = np.abs(expected(shuffled) - usual).mean(0)
        changing, linked = np.ix_(self.order, self.order), np.eye(len(reads), dtype=bool)
        linked[changing] = np.linalg.matrix_power((linked | (reads > 0))[changing], len(self.order))
        sway *= linked
        sway = 0.9 * sway / (sway.sum(1, keepdims=True) + self.sensors.grain[:, None] / 1000)
        return np.maximum(reads, sway * (sway > 0.05))

    def _telling(self, most: int) -> Array:
        """Up to `most` of the examples, with those of rare outcomes first to be kept."""
        kind = np.unique(self.outcomes(*self.examples[:3]), return_inverse=True)[1]
        rarity = np.random.default_rng(0).random(len(kind)) * np.bincount(kind)[kind]
        return np.sort(np.argsort(rarity)[:most])

    def _grow(self, column: int) -> Tree:
        table, sensors = self.table, self.sensors
        before, after = (rows[:, column] for rows in self._taught)
        span = sensors.high[column] - sensors.low[column]
        grain = sensors.grain[column] if sensors.sharp[column] else span / BLUR
        change = after - before
        if self.ticks[column]:  # a flat battery drains like any other, since predictions keep to the bounds
            is_out = self._has_run_out(column, *self._taught)
            change[is_out] = np.median(change[~is_out])
        targets = [
            Target(adds, values, np.unique((values / grain).round(), return_inverse=True)[1])
            for adds, values in ((False, after), (True, change))
        ]
        if sensors.signal[column]:
            targets = targets[:1]
        elif sensors.ordinal[column]:
            targets.reverse()
        earlier = len(set(self.order[: self.order.index(column)]).intersection(self._passed_on))
        usable = np.arange(len(self.inputs) + 2 * earlier)
        # A signal's old value is not part of the state, so its change means nothing.
        unusable = [len(self.inputs) + 2 * i + 1 for i, c in enumerate(self._passed_on) if sensors.signal[c]]
        if not sensors.exact[column]:  # a grid has no room for all that an outcome's label depends on
            unusable += [input - 1 for input in unusable]
        usable = np.setdiff1d(usable, unusable)
        # A clock or noise can explain anything that has happened once, so it is called on as a last resort.
        others = np.arange(self.layout.size) != column
        for suspect in (
            (self.ticks | ~sensors.exact, ~sensors.exact, sensors.noise) if sensors.sharp[column] else ()
        ):
            plain = usable[~self._sources[:, (suspect | sensors.noise) & others][usable].any(1)]
            if len(plain) < len(usable) and any(table.determines(plain, target) for target in targets):
                usable = plain
                break
        # Nor should a battery's own level explain its one refill: the robot would ever after wait for it.
        blind = usable[~self._sources[usable, column]]
        if self.ticks[column] and table.determines(blind, *targets):
            usable = blind
        return grow(table, usable, targets, sharp=bool(sensors.sharp[column] and not sensors.noise[column]))

    def _result(self, column: int, before: Array, after: Array) -> Array:
        return (np.column_stack([after, after - before]) / self.sensors.grain[column]).round()

    def _legal(self, column: int, values: Array) -> Array:
        values = values.clip(self.layout.low[column], self.layout.high[column])
        return values.round() if self.sensors.grain[column] == 1 and self.sensors.exact[column] else values

    def _distinct(self, experience: Experience, steps: Array) -> Examples:
        before, after = experience.rows[steps], experience.rows[steps + 1]
        action = number_actions(self.actions, experience.actions[steps])
        whole = self.sensors.whole
        marks = fingerprints(np.column_stack([whole(before)[:, ~self.sensors.signal], action, whole(after)]))
        _, first, count = np.unique(marks, return_index=True, return_counts=True)
        return Examples(before[first], action[first], after[first], count.astype(float))

    def _useful(self, features: dict[str, Expression]) -> dict[str, Expression]:
        """The features that are worked out from the state alone, and are more than a name for part of it."""
        rows, useful, size = thin(self.examples.before, 200), {}, 0
        columns = {column.tobytes() for column in rows.T}
        for name, feature in features.items():
            values = feature.value(rows).reshape(len(rows), -1).T
            of_state = not feature.uses_previous and not self.sensors.signal[list(feature.columns)].any()
            is_new = any(column.tobytes() not in columns for column in values)
            if of_state and is_new and (size := size + len(values)) <= MOST_DERIVED:
                useful[name] = feature
        return useful

    def _offsets(self) -> dict[str, Offset]:
        """From each coordinate that moves to those on its scale that seldom do, as a target's may be."""
        layout, (before, _, after, _) = self.layout, self.examples
        moves, axis = (before != after).mean(0), np.full(layout.size, -1)
        for leaf in layout.leaves:
            axis[leaf.columns] = range(leaf.size) if 1 < leaf.size <= 3 else -1
        places = self.state[(layout.discrete & (layout.high - layout.low > 2))[self.state]].tolist()
        offsets = {
            f"{layout.names[mark]} - {layout.names[own]}": Offset((mark, own))
            for own in places
            for mark in places
            if moves[own] > max(4 * moves[mark], 0.1)
            and (layout.low[own], layout.high[own], axis[own])
            == (layout.low[mark], layout.high[mark], axis[mark])
        }
        return offsets if len(offsets) <= MOST_OFFSETS else {}


def _varied(experience: Experience, steps: Array) -> Array:
    """A sample of the steps, with each column's extremes and some where it is out of the ordinary."""
    chosen = [thin(steps, MOST_EXAMPLES)]
    for values in experience.rows[steps + 1].T if len(steps) > MOST_EXAMPLES else ():
        unusual = steps[values != np.median(values)]
        chosen += [steps[[values.argmin(), values.argmax()]], thin(unusual, 100)]
    return np.unique(np.concatenate(chosen))


def resample(source: Array, chance: Array, most: int) -> tuple[Array, Array]:
    """The branches to keep, and their new chances, so that no source has over `most`. `source` is sorted."""
    crowded = np.bincount(source) > most
    if not crowded.any():
        return np.arange(len(source)), chance
    # Evenly spaced marks over each source's chances, from a start that differs between sources.
    passed = np.floor(
        (chance.cumsum() - source) * most + (source * 0.618034 + len(source) * 0.414214) % 1 * 0.98 + 0.01
    )
    hits = np.diff(passed, prepend=0) + most * (np.diff(source, prepend=0) > 0)
    chance = np.where(crowded[source], hits / most, chance)
    kept = np.flatnonzero(chance)
    return kept, chance[kept]
