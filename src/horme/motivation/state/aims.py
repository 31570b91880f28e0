"""The missions that practice serves: the user's, and those that the robot sets itself."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from horme.arrays import thin
from horme.errors import HormeError
from horme.motivation.state.imagination import Imagined, recombinations
from horme.motivation.state.repertoire import Repertoire
from horme.purpose import Condition, Desire, Expression, Own, Scope

MOST_IMAGINED = 8


def wanted(scope: Scope) -> list[Desire]:
    """The user's desires that the robot should bring about."""
    return [desire for desire in scope.desires.values() if desire.is_sought]


def sought(scope: Scope, goal: str | None, variables: Mapping[str, Any]) -> Desire:
    """What a user asks for, by a desire's name or as a condition."""
    if not isinstance(goal, str):
        raise HormeError(f"The goal is {goal!r}. Give a desire's name or a condition, as text.")
    desire = scope.goal(goal, variables)
    if desire.role == "avoid":
        raise HormeError(
            f"'{desire.name}' is something to avoid. Name a mission or a need, or write a condition."
        )
    return desire


def is_lasting(desire: Desire, stage: Condition) -> bool:
    return desire.hold is None and stage is desire.stages[-1]


def missions(repertoire: Repertoire) -> list[Desire]:
    return [*wanted(repertoire.scope), *own_missions(repertoire), *imagined(repertoire)]


def imagined(repertoire: Repertoire) -> list[Imagined]:
    """New combinations of relations and objects, once the robot does fairly well what it was asked."""
    mind, body = repertoire.mind, repertoire.mind.body
    if not body or "imagination" not in mind.working.drives:
        return []
    if any(mind.record(desire).competence < 0.7 for desire in wanted(repertoire.scope)):
        return []

    def is_alike(old: Expression, new: Expression) -> bool:
        """Whether two objects range over much the same values, as a battery and a bearing would not."""
        if repertoire.touched(old.columns) and repertoire.touched(new.columns):
            return True
        low, high = (ends[list(old.columns)] for ends in (body.low, body.high))
        home = body.home[list(new.columns)]
        return low.shape == home.shape and bool((np.abs(home - (low + high) / 2) <= (high - low).max()).all())

    found = [mission for mission, old, new in recombinations(repertoire.scope) if is_alike(old, new)]
    # Those that it has mastered make room for others.
    return [mission for mission in found if not mind.record(mission).competent][:MOST_IMAGINED]


def own_missions(repertoire: Repertoire) -> list[Own]:
    """In free play, to place whatever can be moved; under a purpose, each thing that is one of several."""
    if not repertoire.mind.body:
        return []
    loose = repertoire.loose()
    if not (desires := wanted(repertoire.scope)):
        groups = [*_playthings(repertoire), *(repertoire.things[anchor].tolist() for anchor in loose)]
    else:
        stages = (repertoire.touched(stage.columns) for desire in desires for stage in desire.stages)
        several = (things for touched in stages if len(things := [t for t in touched if t in loose]) > 1)
        groups = [
            repertoire.things[thing].tolist() for thing in sorted({t for each in several for t in each})
        ]
    return [own_mission(repertoire, sorted(columns)) for columns in groups]


def own_mission(repertoire: Repertoire, columns: list[int]) -> Own:
    mind, things = repertoire.mind, repertoire.touched(tuple(columns))
    spread = mind.body.spread[columns] if mind.body else thin(mind.experience.rows, 4000)[:, columns].std(0)
    near = np.where(mind.layout.discrete[columns], 0.5, np.maximum(spread / 4, 1e-9))
    if things and mind.workspace:
        return repertoire.scope.own_mission(
            repertoire.name(things[0]), columns, np.full(len(near), mind.workspace.size)
        )
    return repertoire.scope.own_mission(repertoire.scope.name(columns), columns, near)


def _playthings(repertoire: Repertoire) -> list[list[int]]:
    """The hand, and what else the robot affects in each named feature or, with none, in each key."""
    scope, body, workspace = repertoire.scope, repertoire.mind.body, repertoire.mind.workspace
    assert body
    groups = [feature.columns for feature in scope.features.values()]
    groups = groups or [leaf.group for leaf in scope.layout.leaves[:-1]]
    taken = {*workspace.hand, *workspace.positions.flat, *workspace.switches} if workspace else set()
    found = [tuple(workspace.hand.tolist())] if workspace else []
    for columns in (body.original[list(group)] for group in groups):
        if taken.isdisjoint(columns) and body.affected[columns].any():
            found.append(tuple(np.unique(columns[body.affected[columns]]).tolist()))
    return [list(columns) for columns in dict.fromkeys(found)]
