"""Puts clusters into words: a few tests on named factors that tell them apart."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from horme.arrays import Array
from horme.motivation.contexts.history import Factor

MOST_RULES = 8
LEAST_GAIN = 0.02  # of the variance between the clusters
NAMED_BONUS = 1.1  # the user's own word wins over a slightly better threshold


class Test(NamedTuple):
    """That a factor is under `value` (or equal to it, for a flag or label), or else the opposite."""

    factor: int
    value: float
    ordered: bool
    sense: bool = True

    def holds(self, values: Array) -> Array:
        return (values < self.value if self.ordered else values == self.value) == self.sense


Rule = tuple[Test, ...]  # all must hold
Judge = Callable[[Rule, Test], bool]  # whether a test makes a real difference within a rule


def matches(rule: Rule, table: Array) -> Array:
    """Which rows of a table, [steps, factors], meet the rule."""
    met = np.ones(len(table), bool)
    for test in rule:
        met &= test.holds(table[:, test.factor])
    return met


def grow(
    factors: Sequence[Factor], offered: Sequence[int], table: Array, levels: Array, judge: Judge
) -> list[Rule]:
    """Rules that share out all steps, each holding steps of about one level."""
    least = LEAST_GAIN * levels.var() * len(levels)

    def best_split(rule: Rule) -> tuple[float, Test] | None:
        inside = matches(rule, table)
        splits = [_split(i, factors[i], table[inside, i], levels[inside]) for i in offered]
        worthwhile = sorted((split for split in splits if split[0] > least), key=lambda split: -split[0])
        return next((split for split in worthwhile[:3] if judge(rule, split[1])), None)

    leaves: dict[Rule, tuple[float, Test] | None] = {(): best_split(())}
    while len(leaves) < MOST_RULES and (open_ := {rule: s for rule, s in leaves.items() if s}):
        rule = max(open_, key=lambda rule: open_[rule][0])
        del leaves[rule]
        for sense in (True, False):
            child = (*rule, open_[rule][1]._replace(sense=sense))
            leaves[child] = best_split(child)
    return list(leaves)


def _split(index: int, factor: Factor, values: Array, levels: Array) -> tuple[float, Test]:
    """The best test on one factor, and the fall in the squared error that it brings."""
    seen, group = np.unique(values, return_inverse=True)
    ordered = factor.kind == "amount"
    if len(seen) < 2:
        return 0.0, Test(index, 0, ordered)
    counts, sums = np.bincount(group), np.bincount(group, levels - levels.mean())
    if ordered:
        counts, sums = counts.cumsum()[:-1], sums.cumsum()[:-1]
    gains = sums**2 * len(values) / (counts * (len(values) - counts))
    best = int(gains.argmax())
    value = _threshold(seen, best) if ordered else 1 if factor.kind == "flag" else seen[best]
    return gains[best] * (NAMED_BONUS if factor.named else 1), Test(index, float(value), ordered)


def _threshold(seen: Array, below: int) -> float:
    """A short number between two neighbouring values, or very nearly so."""
    low, high = seen[below : below + 2]
    middle = (low + high) / 2
    if (seen == seen.round()).all():
        return math.ceil(middle)
    slack = max((high - low) / 4, np.subtract(*np.percentile(seen, [75, 25])) / 200)
    coarsest = -math.floor(math.log10(slack)) - 2
    shortened = (round(float(middle), digits) for digits in range(coarsest, coarsest + 4))
    return next((x for x in shortened if abs(x - middle) <= slack and seen[0] < x <= seen[-1]), high)


def spell(rule: Rule, factors: Sequence[Factor]) -> str:
    """A rule as a condition of the purpose file, with the tests on each factor brought together."""
    parts = [
        _spell(factors[index], [test for test in rule if test.factor == index])
        for index in dict.fromkeys(test.factor for test in rule)
    ]
    return " and ".join(parts) or "True"


def _spell(factor: Factor, tests: list[Test]) -> str:
    name = factor.name
    met, unmet = (sorted(test.value for test in tests if test.sense == sense) for sense in (True, False))
    if factor.kind == "flag":
        return name if met else f"not {name}"
    if factor.kind == "label":
        if met or len(unmet) == 1:
            return f"{name} == {_number(met[0])}" if met else f"{name} != {_number(unmet[0])}"
        return f"{name} not in [{', '.join(map(_number, unmet))}]"
    if not met:
        return f"{name} >= {_number(unmet[-1])}"
    return (f"{_number(unmet[-1])} <= " if unmet else "") + f"{name} < {_number(met[0])}"


def _number(value: float) -> str:
    return repr(value + 0.0).removesuffix(".0")
