"""What a robot takes with it into a domain whose observations are laid out differently.

A column there stands for one here if it has the same name, or belongs to a thing of the same kind.
"""

import copy
from dataclasses import fields, replace
from typing import Any

import numpy as np

from horme.arrays import Array
from horme.motivation.state.mind import Focus, Mind
from horme.motivation.state.repertoire import Repertoire
from horme.purpose import Scope
from horme.skills.body import Body
from horme.skills.control import Control
from horme.skills.effects import SLIDES
from horme.skills.goals import Point
from horme.skills.workspace import Workspace


def inherit(new: Repertoire, old: Repertoire) -> None:
    """Give a fresh mind the body, the effects and the skills of another, as far as they apply."""
    mind, past = new.mind, old.mind
    if not past.body or past.actions.differences(mind.actions):
        return
    source = _sources(new.scope, old)
    known = source >= 0
    # Where several columns stand for one, such as four fruit for one apple, the first takes its skill.
    heir = np.full(past.layout.size, -1)
    heir[source[known][::-1]] = np.flatnonzero(known)[::-1]
    if (heir[past.body.driven & ~past.body.copy] < 0).all():
        return
    facts = {part.name: getattr(past.body, part.name)[..., source] for part in fields(Body)}
    facts = {name: np.where(known, fact, np.zeros_like(fact)) for name, fact in facts.items()}
    mind.body = Body(**facts | {"copy": np.zeros(len(source), bool), "original": np.arange(len(source))})
    mind.discrete = False
    if past.workspace and (heir[past.workspace.hand] >= 0).all():
        _inherit_effects(new, old, past.workspace, source, heir)
    for number, skill in enumerate(past.skills):
        if translated := _translate(skill, mind, source, heir):
            mind.foci.append(Focus(f"inherited {number}", skill.lasting, [], translated))


def _sources(scope: Scope, old: Repertoire) -> Array:
    """For each column, the old one that it stands for, or -1."""
    names = {name: column for column, name in enumerate(old.scope.layout.names)}
    source = np.array([names.get(name, -1) for name in scope.layout.names])
    for name, feature in scope.features.items():
        if (was := old.scope.features.get(name)) and len(was.columns) == len(feature.columns):
            source[list(feature.columns)] = was.columns
    # The narrowest kind comes last, and so has the last word.
    for name in sorted(scope.kinds.keys() & old.scope.kinds.keys(), key=lambda n: (-len(scope.kinds[n]), n)):
        members = sorted(old.scope.kinds[name], key=lambda m: not any(map(old.learned, old.touched(m))))
        for place, member in enumerate(scope.kinds[name]):
            if alike := [other for other in members if len(other) == len(member)]:
                source[sorted(member)] = sorted(alike[place % len(alike)])
    assert old.mind.body
    return np.where(source >= 0, old.mind.body.original[source], -1)


def _inherit_effects(
    new: Repertoire, old: Repertoire, workspace: Workspace, source: Array, heir: Array
) -> None:
    things = []
    for anchor, columns in workspace.things.items():
        places = [np.flatnonzero(source == column) for column in columns]
        things += [(np.array(own), anchor) for own in zip(*places, strict=False)]
    if not things:
        return
    owner = np.full(len(source), -1)
    for own, anchor in things:
        owner[own] = own.min()
        switching = [e for e in old.mind.effects if e.anchor == anchor and e.kind == "switch"]
        for effect in filter(
            None, [old.effect("hold", anchor), *(old.effect(k, anchor) for k in SLIDES), *switching]
        ):
            column = -1 if effect.column < 0 else int(heir[effect.column])
            given = {
                str(heir[int(key)]): counts for key, counts in effect.given.items() if heir[int(key)] >= 0
            }
            if column >= 0 or effect.column < 0:
                # It has yet to prove itself here.
                fresh = replace(
                    effect, anchor=int(own.min()), column=column, found=0, tries=0, results=[1], given=given
                )
                new.mind.effects.append(copy.deepcopy(fresh))
    switches = heir[workspace.switches]
    positions = np.array([own for own, _ in things])
    new.mind.workspace = replace(
        workspace,
        hand=heir[workspace.hand],
        positions=positions,
        owner=owner,
        switches=switches[switches >= 0],
    )


def _translate(skill: Control, mind: Mind, source: Array, heir: Array) -> Control | None:
    """The same networks, reading the new columns. Those that have no heir are taken to be as usual."""
    goals, size = skill.goals, skill.layout.size
    if (
        not isinstance(goals, Point)
        or not skill.lessons
        or (heir[np.r_[goals.columns, goals.hand]] < 0).any()
    ):
        return None
    if skill.layout.categorical.any() or mind.layout.categorical.any():
        return None
    is_heir = np.isin(np.arange(len(source)), heir)

    def inputs(values: Array) -> Array:
        return np.concatenate([(values[source].T * is_heir).T, values[size:]])

    def net(layers: list[Any]) -> list[Any]:
        return [[inputs(layers[0][0]), layers[0][1]], *layers[1:]]

    nets = {
        name: [part[0], *map(net, part[1:])] if name.endswith("_moments") else net(part)
        for name, part in skill.nets.items()
    }
    goals = replace(goals, columns=heir[goals.columns], hand=heir[goals.hand])
    return replace(
        skill, layout=mind.layout, goals=goals, mean=inputs(skill.mean), gain=inputs(skill.gain), nets=nets
    )
