"""The operators in words: for each action, when it has which outcome, and with what effects."""

from typing import NamedTuple, TypedDict

import numpy as np

from horme.arrays import Array, fingerprints, thin
from horme.skills.operators.rules import MOST_EXAMPLES, Input, Rules
from horme.skills.operators.sensors import action_name
from horme.skills.operators.trees import Table, Target, Test, Tree, grow


class Operator(TypedDict):
    action: str
    when: list[str]  # all must hold
    effects: list[str]
    chance: float
    tries: int  # of the action where `when` held


class Trace(NamedTuple):
    """An operator applies where its action's `tree` leads to `leaf`. The rows are the steps that show it."""

    operator: Operator
    tree: Tree
    leaf: int
    action: int
    before: Array
    after: Array


def operators(rules: Rules) -> list[Operator]:
    return [trace.operator for trace in traces(rules)]


def traces(rules: Rules) -> list[Trace]:
    before, action, after, count = (
        part[thin(np.arange(len(part)), MOST_EXAMPLES)] for part in rules.examples
    )
    outcome, x = _outcomes(rules, before, after), rules.read(before, action)
    whole = np.array([input.whole for input in rules.inputs])
    found: list[Trace] = []
    for number in np.unique(action).tolist():
        own = np.flatnonzero(action == number)
        labels = np.unique(outcome[own], return_inverse=True)[1]
        tree = grow(
            Table(x[own], count[own], whole),
            np.arange(len(whole)),
            [Target(False, labels, labels)],
            sharp=True,
        )
        leaves = tree.leaves(x[own])
        for leaf, path in tree.paths():
            for label in np.unique(labels[leaves == leaf]):
                steps = own[(leaves == leaf) & (labels == label)]
                operator = Operator(
                    action=action_name(rules.actions, number),
                    when=_preconditions(rules.inputs, path, x),
                    effects=effects_of(rules, before[steps], after[steps]),
                    chance=float(count[steps].sum() / tree.support[leaf]),
                    tries=int(tree.support[leaf]),
                )
                found.append(Trace(operator, tree, leaf, number, before[steps], after[steps]))
    return found


def _outcomes(rules: Rules, before: Array, after: Array) -> Array:
    """Told apart by the signals or else by what the action changes first-hand, not by all that follows."""
    sensors, parts = rules.sensors, len(rules.actions.choices)
    labels = sensors.labels & rules.layout.discrete
    marks = sensors.whole(after)[:, labels if labels.sum() > 1 else sensors.labels]
    if sensors.labels.sum() == 1:
        # Where an action works in one place only, the place explains more than the action does.
        direct = [
            column
            for column, tree in rules.trees.items()
            if tree.gains[:parts].sum() > 0.3 * tree.gains.sum() * tree.gains[len(rules.inputs) :].any()
        ]
        change = sensors.whole(after - before)
        result = np.where(
            sensors.ordinal, np.sign(change), np.where(change, sensors.whole(after) + 0.5, 0) * 2
        )
        marks = np.hstack([marks, result[:, direct] * (sensors.sharp & ~sensors.noise)[direct]])
    return fingerprints(marks)


def _preconditions(inputs: list[Input], path: list[tuple[Test, bool]], x: Array) -> list[str]:
    words = []
    for number in dict.fromkeys(test.input for test, _ in path):
        name, _, whole = inputs[number]
        tests = [(test, passed) for test, passed in path if test.input == number]
        if whole:
            words += _among(name, np.unique(x[:, number]), tests)
            continue
        low = max((test.threshold for test, passed in tests if passed), default=-np.inf)
        high = min((test.threshold for test, passed in tests if not passed), default=np.inf)
        words += [
            f"{name} {sign} {bound:.4g}" for sign, bound in ((">", low), ("<=", high)) if np.isfinite(bound)
        ]
    return words


def _among(name: str, seen: Array, tests: list[tuple[Test, bool]]) -> list[str]:
    """The briefest way to say which of the values seen pass the tests."""
    fits = np.all(
        [((seen == t.threshold) if t.equals else (seen > t.threshold)) == passed for t, passed in tests], 0
    )
    low, high = seen[fits].min(), seen[fits].max()
    if low == high:
        return [f"{name} == {low:.10g}"]
    words = [f"{name} >= {low:.10g}"] * int(low > seen[0]) + [f"{name} <= {high:.10g}"] * int(high < seen[-1])
    gaps = [f"{value:.10g}" for value in seen[~fits & (seen > low) & (seen < high)]]
    return words + [
        f"{name} != {gaps[0]}" if len(gaps) == 1 else f"{name} not in [{', '.join(gaps)}]"
    ] * bool(gaps)


def effects_of(rules: Rules, before: Array, after: Array) -> list[str]:
    """What nearly all these steps did alike: a signal, or a new value or change in a feature or sensor."""
    sensors, layout, effects = rules.sensors, rules.layout, []
    for column in (column for column in rules.order if sensors.signal[column]):
        value = _shared(after[:, column], sensors.grain[column] / 2)
        if value or (value == 0 and layout.categorical[column] and sensors.values[column] > 2):
            effects.append(f"{layout.names[column]} = {value:.4g}")
    old, new = (rules.read(rows, np.zeros(len(rows), int)).T for rows in (before, after))
    features = rules.inputs[: len(rules.inputs) - len(rules.state)]
    decoded = {
        input.columns[0]
        for input in features
        if len(input.columns) == 1 and layout.categorical[input.columns[0]]
    }
    for input, was, now in zip(rules.inputs, old, new, strict=True):
        if input in features and input.columns:
            effects += _change(input.name, was, now, 1e-6, is_scale=True)
        elif (
            input.columns
            and (column := input.columns[0]) not in decoded
            and (sensors.sharp[column] or len(now) >= 5)
        ):
            slack = (
                sensors.grain[column] / 2
                if sensors.sharp[column]
                else (sensors.high - sensors.low)[column] / 30
            )
            effects += _change(
                input.name, was, now, slack, is_scale=sensors.ordinal[column] and sensors.values[column] > 2
            )
    return effects


def _change(name: str, was: Array, now: Array, slack: float, *, is_scale: bool) -> list[str]:
    change, value = _shared(now - was, slack), _shared(now, slack)
    if np.abs(now - was).max() < slack:
        return []
    if change and (value is None or (is_scale and abs(change) <= 1)):
        return [f"{name} {'+' if change > 0 else '-'}= {abs(change):.4g}"]
    return [] if value is None else [f"{name} = {value:.4g}"]


def _shared(values: Array, slack: float) -> float | None:
    middle = round(float(np.median(values)), 9) + 0
    return middle if (np.abs(values - middle) <= slack).mean() >= 0.85 else None
