"""Desires that contradict each other, found by trying their conditions on many states."""

import ast
import itertools

import numpy as np

from horme.arrays import Array
from horme.motivation.state.appraisal import holds
from horme.motivation.state.avoidance import every_value
from horme.purpose import Desire, Scope

SAMPLES, NUMBERS = 20_000, 4_000_000  # the most rows, and numbers in them


def conflicts(scope: Scope, seen: Array) -> list[str]:
    """A sentence for each goal that needs a violation, and for each pair that cannot both be kept.

    `seen` holds real observations. A conflict that rests on how the world works is not found here.
    """
    rng, desires = np.random.default_rng(0), list(scope.desires.values())
    sought = [desire for desire in desires if desire.is_sought]
    if len(desires) < 2:
        return []
    rows, previous = _imagined(scope, seen, rng), _imagined(scope, seen, rng)
    truth = {
        desire.name: np.any([holds(desire, rows, previous, desire.draw(rng, seen)) for _ in range(8)], 0)
        for desire in sought
    }
    broken = {
        desire.name: np.any(
            [holds(desire, rows, previous, values) for values in every_value(desire, seen)], 0
        )
        for desire in desires
        if desire.role == "avoid" and len(desire.stages) == 1 and desire.hold == 1 and not desire.trigger
    }
    sentences, anywhere = [], np.any(list(broken.values()), 0)
    for name, true in truth.items():
        if true.any() and broken and anywhere[true].all():
            alone = [other for other, inside in broken.items() if inside[true].all()]
            names = " or ".join(
                f"'{other}'" for other in alone[:1] or [o for o in broken if broken[o][true].any()]
            )
            sentences.append(
                f"'{name}' cannot be met without breaking {names}, so the robot leaves it unmet."
            )
    for first, second in itertools.combinations(filter(_is_standing, sought), 2):
        a, b = truth[first.name], truth[second.name]
        if a.any() and b.any() and not (a & b).any():
            sentences.append(
                f"'{first.name}' and '{second.name}' cannot both be true, so meeting one undoes the other."
            )
    return sentences


def _is_standing(desire: Desire) -> bool:
    """Whether it asks to be true all the time."""
    return (desire.role == "need" or desire.hold is None) and not desire.trigger and not desire.when


def _imagined(scope: Scope, seen: Array, rng: np.random.Generator) -> Array:
    """Real states, with the columns that the goals read moved about, often to a number that a goal names."""
    layout, count = scope.layout, min(SAMPLES, NUMBERS // scope.layout.size)
    rows = seen[rng.integers(len(seen), size=count)]
    conditions = [part for desire in scope.desires.values() for part in (*desire.stages, desire.when) if part]
    nodes = [node for condition in conditions for node in ast.walk(ast.parse(condition.expanded))]
    named = [
        node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, int | float)
    ]
    for column in {column for condition in conditions for column in condition.columns}:
        centre = np.where(
            rng.random(count) < 0.3,
            rows[:, column],
            rng.choice([0, *named], count) * rng.choice([1, 1, -1], count),
        )
        values = centre + rng.normal(size=count) * 10 ** rng.uniform(-4, 1, count) * (rng.random(count) < 0.8)
        rows[:, column] = (values.round() if layout.discrete[column] else values).clip(
            layout.low[column], layout.high[column]
        )
    return rows
