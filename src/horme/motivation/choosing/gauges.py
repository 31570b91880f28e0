"""Levels that run down, such as a battery's, and setting out in time to refill them."""

from dataclasses import dataclass, replace

import numpy as np

from horme.arrays import Array, gather, norm, thin
from horme.motivation.state.mind import Mind, Stream
from horme.motivation.state.repertoire import Repertoire
from horme.purpose import Desire, Scope
from horme.skills.operators.sensors import number_actions

NEIGHBOURS = 30
RADII = 0.25, 0.125, 0.06  # that a station may have, in spreads
RELIABLE = 0.7  # the share of steps at a station on which the gauge has risen


@dataclass(frozen=True)
class Gauge:
    """A column's level is `sign` times its value, so that it always falls with use."""

    desire: Desire
    column: int
    sign: float
    floor: float
    full: float
    drain: float  # in a costly step
    starts: Array  # remembered rows from which a refill followed
    trips: Array  # the steps that each took

    def level(self, rows: Array) -> Array:
        return self.sign * rows[..., self.column]

    def steps_left(self, row: Array) -> float:
        return float(self.level(row) - self.floor) / self.drain

    def remembered_trip(self, row: Array, scale: Array) -> float:
        """The steps to a refill that the quicker trips from near here have taken."""
        nearest = np.argsort(norm((self.starts - row) * scale))[:NEIGHBOURS]
        return float(np.quantile(self.trips[nearest], 0.15))

    def rises(self, after: Array, before: Array) -> Array:
        return self.level(after) > self.level(before) + self.drain / 100


def find_station(repertoire: Repertoire, gauge: Gauge) -> tuple[list[int], Array] | None:
    """The columns and the values of a place where just being has refilled a gauge, if there is one."""
    body, rows, steps = (
        repertoire.mind.body,
        repertoire.mind.experience.rows,
        repertoire.mind.experience.steps(),
    )
    assert body
    steps = thin(steps[gauge.level(rows[steps]) < gauge.full - gauge.drain], 4000)
    rose, best, station = gauge.rises(rows[steps + 1], rows[steps]), 0.0, None
    for columns in map(list, dict.fromkeys(map(tuple, repertoire.limbs() if rose.any() else ()))):
        if gauge.column in columns or not body.affected[columns].all():
            continue
        places = gather(rows, steps + 1, np.array(columns))
        for spot in thin(places[rose], NEIGHBOURS):
            apart = norm((places - spot) / body.spread[columns])
            for near in (apart < radius for radius in RADII):
                if (share := rose[near].sum() / (near.sum() + 1)) > max(best, RELIABLE):
                    best, station = share, (columns, places[near & rose].mean(0))
    return station


def find_gauges(mind: Mind, scope: Scope) -> list[Gauge]:
    """The columns that a need or avoidance minds, that drift against it, and that a trip has refilled."""
    gauges: dict[int, Gauge] = {}
    for desire in sorted(scope.desires.values(), key=lambda desire: desire.role != "need"):
        parts = [*desire.stages, desire.trigger, desire.utility, desire.priority]
        columns = {column for part in parts if part for column in part.columns}
        if desire.role == "need" or (desire.role == "avoid" and len(desire.stages[-1].columns) == 1):
            for gauge in filter(None, (_gauge(mind, desire, column) for column in sorted(columns))):
                first = gauges.setdefault(gauge.column, gauge)
                gauges[gauge.column] = replace(first, floor=max(first.floor, gauge.floor))
    return list(gauges.values())


def _gauge(mind: Mind, desire: Desire, column: int) -> Gauge | None:
    if mind.body and mind.body.driven[column] and not mind.actions.choices:
        return None  # it takes no trip to set what the actions drive
    rows, steps, layout = mind.experience.rows, mind.experience.steps(), mind.layout
    change = rows[steps + 1, column] - rows[steps, column]
    sign = -1.0 if (change > 0).sum() > (change < 0).sum() else 1.0
    level, change = sign * rows[:, column], sign * change
    if not (change < 0).any() or len(np.unique(level[:2000])) < 5:
        return None
    drain = float(np.quantile(-change[change < 0], 0.8))
    floor = sign * (layout.low if sign > 0 else layout.high)[column]
    floor = floor if np.isfinite(floor) else 0 if level.min() >= 0 else level.min()
    # A clock starts again only from its end, and a position rises as often as it falls.
    refills = (change > drain / 100) & (level[steps] > floor + drain * 1.01)
    if (
        not refills.any()
        or (change < 0).sum() < 1.5 * refills.sum()
        or change[refills].mean() < 1.5 * -change[change < 0].mean()
    ):
        return None
    if mind.actions.choices:
        action, low = (
            number_actions(mind.actions, mind.experience.actions[steps]),
            level[steps] < level.max() - drain / 2,
        )
        worked, failed = (np.bincount(action, low & result) for result in (change > 0, change <= 0))
        if ((worked > 0) & (failed < 2)).any():
            return None  # an action refills it anywhere, so there is no trip to look ahead to
    ladder = np.linspace(floor, level.max(), 201)
    probe = np.tile(rows[steps[refills][0]], (len(ladder), 1))
    probe[:, column] = sign * ladder
    true = desire.stages[-1].holds(probe, None, desire.draw(mind.rng(Stream.PLAN), rows))
    fine = ~true if desire.role == "avoid" else true
    if desire.role == "avoid" and (fine[0] or not fine[-1]):
        return None
    # A need that holds over most of the range is a limit to stay above; else it is a level to refill to.
    if not fine[0] and (desire.role == "avoid" or (fine[100] and not desire.trigger)):
        floor = ladder[fine.argmax()]
    starts = steps[steps <= steps[refills][-1]]
    ends = steps[refills][np.searchsorted(steps[refills], starts)]
    kept = thin(np.flatnonzero(mind.experience.episode[starts] == mind.experience.episode[ends]), 5000)
    trips = rows[starts[kept]], (ends - starts + 1)[kept]
    return Gauge(desire, column, sign, float(floor), float(level.max()), drain, *trips)
