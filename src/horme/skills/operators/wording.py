"""The operators in words: for each action, when it has which outcome, and with what effects."""

from typing import TypedDict

import numpy as np

from horme.arrays import Array, fingerprints, thin
from horme.skills.operators.rules import MOST_EXAMPLES, Input, Rules
from horme.skills.operators.sensors import action_name
from horme.skills.operators.trees import Table, Target, Test, grow


class Operator(TypedDict):
    action: str
    when: list[str]  # all must hold
    effects: list[str]
    chance: float
    tries: int  # of the action where `when` held


def operators(rules: Rules) -> list[Operator]:
    before, action, after, count = (part[thin(np.arange(len(part)), MOST_EXAMPLES)] for part in rules.examples)
    outcome, x = _outcomes(rules, before, after), rules.read(before, action)
    whole = np.array([input.whole for input in rules.inputs])
    found: list[Operator] = []
    for number in np.unique(action).tolist():
        own = np.flatnonzero(action == number)
        labels = np.unique(outcome[own], return_inverse=True)[1]
        tree = grow(Table(x[own], count[own], whole), np.arange(len(whole)), [Target(False, labels, labels)], sharp=True)
        leaves = tree.leaves(x[own])
        for leaf, path in tree.paths():
            for label in np.unique(labels[leaves == leaf]):
                steps = own[(leaves == leaf) & (labels == label)]
                found.append(
                    Operator(
                        action=action_name(rules.actions, number),
                        when=_preconditions(rules.inputs, path),
                        effects=_effects(rules, before[steps], after[steps]),
                        chance=float(count[steps].sum() / tree.support[leaf]),
                        tries=int(tree.support[leaf]),
                    )
                )
    return found


def _outcomes(rules: Rules, before: Array, after: Array) -> Array:
    """Told apart by the signals or else by what the action changes first-hand, not by all that follows."""
    sensors, parts = rules.sensors, len(rules.actions.choices)
    labels = sensors.signal & rules.layout.discrete
    marks = sensors.whole(after)[:, labels if labels.sum() > 1 else sensors.signal]
    if sensors.signal.sum() == 1:
        direct = [c for c, tree in rules.trees.items() if tree.gains[:parts].sum() > 0.3 * tree.gains.sum()]
        change = sensors.whole(after - before)
        result = np.where(sensors.ordinal, np.sign(change), np.where(change, sensors.whole(after) + 0.5, 0) * 2)
        marks = np.hstack([marks, result[:, direct] * sensors.sharp[direct]])
    return fingerprints(marks)


def _preconditions(inputs: list[Input], path: list[tuple[Test, bool]]) -> list[str]:
    words = []
    for number in dict.fromkeys(test.input for test, _ in path):
        name, _, whole = inputs[number]
        tests = [(test, passed) for test, passed in path if test.input == number]
        low = max((t.threshold for t, passed in tests if passed and not t.equals), default=-np.inf)
        high = min((t.threshold for t, passed in tests if not passed and not t.equals), default=np.inf)
        low, high = (np.floor(low) + 1, np.floor(high)) if whole else (low, high)
        if equal := [t.threshold for t, passed in tests if passed and t.equals] or [low] * int(low == high):
            words.append(f"{name} == {equal[0]:.6g}")
            continue
        bounds = (">=" if whole else ">", low), ("<=", high)
        words += [f"{name} {sign} {bound:.{6 if whole else 4}g}" for sign, bound in bounds if np.isfinite(bound)]
        if others := sorted(t.threshold for t, _ in tests if t.equals and low <= t.threshold <= high):
            listed = ", ".join(f"{value:.6g}" for value in others)
            words.append(f"{name} != {listed}" if len(others) == 1 else f"{name} not in [{listed}]")
    return words


def _effects(rules: Rules, before: Array, after: Array) -> list[str]:
    """What is the same in all these steps: a sensor's new value, or its change."""
    sensors, effects = rules.sensors, []
    for column in rules.order:
        name, new, change = rules.layout.names[column], after[:, column], after[:, column] - before[:, column]
        slack = sensors.grain[column] / 2 if sensors.sharp[column] else (sensors.high - sensors.low)[column] / 50
        sets, adds = (values.std() < slack / 10 if sensors.sharp[column] else values.std() < slack for values in (new, change))
        if sensors.signal[column]:
            effects += [f"{name} = {new.mean():.4g}"] * int(sets and (new[0] != 0 or rules.layout.categorical[column] and sensors.values[column] > 2))
        elif np.abs(change).max() < slack or (len(new) < 5 and not sensors.sharp[column]):
            continue
        elif adds and sensors.ordinal[column] and sensors.values[column] > 2:
            effects.append(f"{name} {'+' if change.mean() > 0 else '-'}= {abs(change.mean()):.4g}")
        elif sets:
            effects.append(f"{name} = {round(new.mean(), 9) + 0:.4g}")
    return effects
