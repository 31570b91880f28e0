"""The three measures of open-ended learning in Srivastava and Singh's survey: diversity, generalisation
and robustness."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypedDict

import numpy as np

from horme.arrays import Array, fingerprints, norm, thin
from horme.motivation.acting.pursuit import Outcome
from horme.motivation.state import aims
from horme.motivation.state.repertoire import Repertoire
from horme.purpose import Choice, Desire
from horme.trials import Score, Upset, score

CELLS = 10  # along the range of a continuous column
SAMPLE = 50_000

Attempts = Callable[[Desire, Upset], list[Outcome]]


class Diversity(TypedDict):
    places: int  # cells that have been reached
    even: float  # the number of cells that, visited equally, would have the same entropy


class Measures(TypedDict):
    diversity: dict[str, Diversity]  # for each thing that the robot can change
    unpractised: dict[str, Score]  # the same, at goals that practice never aimed at
    noise: dict[str, Score]  # for each mission
    physics: dict[str, Score]


def measure(repertoire: Repertoire, attempts: Attempts) -> Measures:
    """`attempts` tries a desire on fresh episodes, perhaps with an upset."""
    groups = dict(_groups(repertoire)) if len(repertoire.mind.experience) else {}
    desires = aims.wanted(repertoire.scope) or aims.own_missions(repertoire)
    unpractised = {}
    for name, columns in groups.items():
        mission = aims.own_mission(repertoire, columns)
        if len(goals := _unpractised(repertoire, mission, columns)):
            mission = replace(mission, variables=mission.variables | {"_goal": Choice(goals)})
            unpractised[name] = score(attempts(mission, None))
    return Measures(
        diversity={name: _diversity(repertoire, columns) for name, columns in groups.items()},
        unpractised=unpractised,
        noise={desire.name: score(attempts(desire, "noise")) for desire in desires},
        physics={desire.name: score(attempts(desire, "physics")) for desire in desires},
    )


def _groups(repertoire: Repertoire) -> Iterator[tuple[str, list[int]]]:
    """What the missions mention and the robot can change."""
    mind, scope = repertoire.mind, repertoire.scope
    if planner := mind.settled_planner(scope):
        changeable = planner.rules.controlled
    elif mind.body:
        changeable = mind.body.affected
    else:
        return
    stages = [stage for desire in aims.wanted(scope) for stage in desire.stages]
    groups = [group for stage in stages for group in stage.groups]
    groups += [mission.stages[0].columns for mission in aims.own_missions(repertoire)]
    for group in groups or [tuple(range(mind.layout.size - 1))]:
        things = repertoire.touched(group)
        if len(things) == 1:
            if repertoire.handle(things[0]) or repertoire.learned(things[0]):
                yield repertoire.name(things[0]), sorted(repertoire.things[things[0]].tolist())
        elif columns := [
            column for column in sorted(group) if changeable[column] and column < mind.layout.size - 1
        ]:
            yield scope.name(columns), columns


def _diversity(repertoire: Repertoire, columns: list[int]) -> Diversity:
    mind = repertoire.mind
    values = thin(mind.experience.rows, SAMPLE)[:, columns]
    span = np.ptp(values, axis=0)
    # Along an axis on which a thing hardly moves, jitter is no variety.
    if repertoire.touched(tuple(columns)):
        span = np.full(len(span), span.max())
    cell = np.where(mind.layout.discrete[columns], 1, span / CELLS * (1 + 1e-9) + 1e-300)
    counts = np.unique(fingerprints((values - values.min(0)) // cell), return_counts=True)[1]
    shares = counts / counts.sum()
    return Diversity(places=len(counts), even=float(np.exp(-(shares * np.log(shares)).sum())))


def _unpractised(repertoire: Repertoire, mission: Desire, columns: list[int]) -> Array:
    """Values that the columns have had, other than those that practice aimed at or a desire asks for."""
    mind, rng = repertoire.mind, np.random.default_rng(0)
    near = mission.variables["_near"].draw(rng, mind.experience.rows)
    rows = thin(mind.experience.rows, SAMPLE)
    rows = rows[np.unique(fingerprints(rows[:, columns] // near), return_index=True)[1]]
    aimed = mind.experience.aims[:, columns]
    aimed = aimed[~np.isnan(aimed).any(1)]
    aimed = thin(aimed[np.unique(fingerprints(aimed // (near / 4)), return_index=True)[1]], 4000)
    rows = thin(rows[rows[:, -1] == 0], 500)
    is_new = (norm((rows[:, None, columns] - aimed) / near) > 1).all(1)
    for desire in repertoire.scope.desires.values():
        if not desire.variables:
            is_new &= ~desire.stages[-1].holds(rows)
    return rows[is_new][:, columns]
