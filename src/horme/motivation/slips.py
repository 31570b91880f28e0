"""Desires that are valid, but are unlikely to say what their writer meant."""

import ast
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from horme.arrays import Array
from horme.errors import HormeError
from horme.purpose import Choice, Condition, Desire, Like, Scope

POINTS, DRAWS = 257, 8  # along a sensor's range, and of a desire's variables
MOST_SIDES = 20  # of the equalities in one condition


def slips(scope: Scope, time_limit: int | None, seen: Array) -> Iterator[str]:
    """A sentence for each. `seen` holds real observations, if there are any yet."""
    for name, desire in scope.desires.items():
        faults = [*_about_variables(desire, scope)]
        if time_limit and (desire.hold or 0) > time_limit + 1:
            faults.append(
                f"must hold for {desire.hold:,} steps, but an episode has {time_limit:,}. "
                "Lower `hold`, or raise `episode_steps`"
            )
        for stage in desire.stages:
            faults += [*_about_range(desire, stage, scope), *_about_equality(stage, scope, seen)]
        yield from (f"{name!r} {fault}." for fault in dict.fromkeys(faults))


def _about_variables(desire: Desire, scope: Scope) -> Iterator[str]:
    parts = [*desire.stages, desire.when, desire.trigger, desire.utility, desire.priority]
    for name, variable in desire.variables.items():
        if not (users := [part for part in parts if part and name in part.variables]):
            yield f"never uses its variable {name!r}. Put that in the goal, or leave it out"
        elif isinstance(variable, Choice) and variable.values.shape == (2,):
            low, high = variable.values
            is_index = any(f"[{name}]" in part.expanded for part in users)
            is_whole = all(scope.layout.discrete[list(part.columns)].all() for part in users)
            if low < high and not is_index and not is_whole:
                yield (
                    f"has only two values of {name!r}, {low:g} and {high:g}. "
                    f"For all between, write {{low: {low:g}, high: {high:g}}}"
                )


def _about_range(desire: Desire, stage: Condition, scope: Scope) -> Iterator[str]:
    """A condition on one sensor is out of range if it comes nearest to the truth at one of its bounds."""
    if not stage.columns:
        yield "reads nothing of the observation, so the robot cannot change it. Check its features"
    uses_like = any(isinstance(variable, Like) for variable in desire.variables.values())
    if len(stage.columns) != 1 or stage.uses_previous or uses_like:
        return
    layout, (column,), rng = scope.layout, stage.columns, np.random.default_rng(0)
    low, high = layout.low[column], layout.high[column]
    if not np.isfinite(high - low) or (layout.discrete[column] and high - low >= POINTS):
        return
    rows = np.zeros((POINTS, layout.size))
    values = np.linspace(low, high, POINTS)
    rows[:, column] = values.round() if layout.discrete[column] else values
    for _ in range(DRAWS if stage.variables else 1):
        margins = stage.margin(rows, None, drawn := desire.draw(rng, rows))
        if margins[[0, -1]].max() == margins.max() < 0:
            given = " and ".join(f"{name} = {drawn[name].round(4).tolist()}" for name in stage.variables)
            yield (
                f"cannot be true{given and f' for {given}'}: the observation space keeps "
                f"{scope.name([column])} between {low:g} and {high:g}. Check the numbers and their units"
            )
            return


def _about_equality(stage: Condition, scope: Scope, seen: Array) -> Iterator[str]:
    """A Box may hold whole numbers, so only a reading with a fraction shows that `==` is too strict."""
    sides = [
        side
        for node in ast.walk(ast.parse(stage.expanded))
        if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Eq)
        for side in (node.left, node.comparators[0])
    ]
    for side in sides[:MOST_SIDES] if len(seen) else ():
        with suppress(HormeError):  # a side with a variable in it has no value of its own
            quantity = scope.expression(ast.unparse(side))
            if quantity.columns and (quantity.value(seen[-1:]) % 1 > 0).any():
                yield "uses == on a quantity with fractions, which seldom holds. Write abs(a - b) < tolerance"
