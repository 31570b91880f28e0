"""The motivational space: what states are worth to the desires together, and where the robot has been."""

from typing import NamedTuple

import numpy as np

from horme.arrays import Array, tame, thin
from horme.motivation.state.appraisal import holds
from horme.motivation.state.mind import Mind, Stream
from horme.purpose import Desire, Scope
from horme.report.charts import Axis, Chart, linear, number

SAMPLE = 3000  # remembered states
CELLS = 28  # along an axis
SETTINGS = 8  # of the other sensors, under which each cell is tried
DOTS = 250
MOST_DESIRES = 16


class Dimension(NamedTuple):
    desire: Desire
    share: float  # of the later half of the remembered states, those in which its goal holds


class Space(NamedTuple):
    chart: Chart | None
    dimensions: list[Dimension]


def space(mind: Mind, scope: Scope) -> Space | None:
    desires, experience = list(scope.desires.values())[:MOST_DESIRES], mind.experience
    if not desires or len(experience) < 2:
        return None
    rng, index = mind.rng(Stream.EVALUATION), thin(np.arange(len(experience)), SAMPLE)
    rows, previous = experience.rows[index], experience.before(index)
    values = {desire.name: desire.draw(rng, rows) for desire in desires}
    # With variables, a state is in the set-point only for the goal of its own episode.
    dimensions = [
        Dimension(desire, float(holds(desire, rows, previous, {})[len(rows) // 2 :].mean()))
        for desire in desires
        if not desire.variables
    ]
    chart = _chart(scope, desires, values, rows)
    dimensions = dimensions if len(dimensions) > 1 else []
    return Space(chart, dimensions) if chart or dimensions else None


def grid(scope: Scope, rows: Array, column: int) -> tuple[Array, Axis]:
    """The centres of some cells over a column's usual values, and an axis that spans them."""
    values = tame(rows[:, column])
    low, high = np.quantile(values, [0.005, 0.995])
    low, high = (low, high) if high > low else (values.min(), values.max())
    whole = bool((values == values.round()).all() and high - low < CELLS)
    low, high = (round(low) - 0.5, round(high) + 0.5) if whole else (low, high)
    edges = np.linspace(low, high, round(high - low) + 1 if whole else CELLS + 1)
    return (edges[1:] + edges[:-1]) / 2, linear(column_name(scope, column), low, high, whole=whole)


def column_name(scope: Scope, column: int) -> str:
    """By the user's feature that is a plain slice with this column in it, if there is one."""
    marks = np.arange(scope.layout.size)[None] + 0.125
    for name, feature in scope.features.items():
        values = feature.value(marks)[0]
        if len(at := np.argwhere(values == marks[0, column])) and column in feature.columns:
            return name + (str(at[0].tolist()) if feature.shape else "")
    return scope.layout.names[column]


def plane(base: Array, columns: list[int], across: Array, up: Array) -> Array:
    """Each of the `base` rows with two columns set to each cell, [rows, across, up, columns], flattened."""
    rows = np.tile(base[:, None, None], (1, len(across), len(up), 1))
    rows[..., columns[0]], rows[..., columns[1]] = across[:, None], up
    return rows.reshape(-1, base.shape[1])


def _chart(
    scope: Scope, desires: list[Desire], values: dict[str, dict[str, Array]], rows: Array
) -> Chart | None:
    def worth(states: Array) -> Array:
        each = (
            holds(d, states, states, values[d.name]) * tame(d.utility.value(states, states, values[d.name]))
            for d in desires
        )
        return sum(each, np.zeros(len(states)))

    if len(columns := _axes(scope, desires, rows)) < 2:
        return None
    # The other sensors are as in the best states known, and in those nearest to each goal.
    scores = [worth(rows), *(d.stages[-1].margin(rows, rows, values[d.name]) for d in desires if d.is_sought)]
    best = np.array([np.argsort(-score, kind="stable")[:SETTINGS] for score in scores]).T.ravel()
    base = rows[list(dict.fromkeys(best.tolist()))[:SETTINGS]]
    (across, x), (up, y) = (grid(scope, rows, column) for column in columns)
    cells = worth(plane(base, columns, across, up)).reshape(len(base), len(across), len(up)).max(0)
    if not (span := np.ptp(cells)):
        return None
    drawn = [f"{name} = {_spell(value)}" for own in values.values() for name, value in own.items()]
    chart = Chart("Utility", x, y, f"for {', '.join(drawn[:4])}" if drawn else "")
    chart.shade(cells, cells.min(), cells.max(), (number(cells.min()), number(cells.max())))
    chart.enclose(cells >= cells.max() - span / 20)
    dots = thin(rows, DOTS)[:, columns]
    chart.scatter(*dots[((dots >= [x.low, y.low]) & (dots <= [x.high, y.high])).all(1)].T)
    return chart


def _axes(scope: Scope, desires: list[Desire], rows: Array) -> list[int]:
    """The two most graded columns that the desires read, from different desires if those are as graded."""
    options = []
    for desire in desires:
        read = {
            *desire.stages[-1].columns,
            *desire.utility.columns,
            *(desire.when.columns if desire.when else ()),
        }
        kinds = {c: min(len(np.unique(rows[:, c])), CELLS) for c in sorted(read - {scope.layout.size - 1})}
        ranked = sorted((c for c in kinds if kinds[c] > 1), key=lambda c: -kinds[c])
        options += [(kinds[c] < 3, not desire.is_sought, rank, -kinds[c], c) for rank, c in enumerate(ranked)]
    return list(dict.fromkeys(option[-1] for option in sorted(options)))[:2]


def _spell(value: Array) -> str:
    text = ", ".join(map(number, value.ravel()[:6].tolist())) + ", ..." * (value.size > 6)
    return f"[{text}]" if value.shape else text
