"""A goal taken apart into shares, each of which one member can see to, or several in a relay."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from horme.arrays import Array, thin
from horme.motivation.state.mind import Stream
from horme.purpose import Condition, Desire
from horme.purpose.clauses import Junction
from horme.social.teams.reach import Reach
from horme.social.teams.roster import Member, Roster, is_alike

Goal = Mapping[str, Desire]  # one desire, as each member reads it


@dataclass(frozen=True, eq=False)
class Share:
    """Some of the clauses of one stage."""

    clauses: dict[str, dict[int, Condition]]  # for each member, by their places in the stage
    asks: dict[str, dict[int, Condition]]  # the same, without the alternatives that are up to its peers
    is_personal: bool  # it reads differently to each member, so each must meet it
    cargo: tuple[str, ...]  # the objects in it that can be handed over

    @property
    def name(self) -> str:
        return " and ".join(clause.text for clause in next(iter(self.clauses.values())).values())

    def columns(self, member: str) -> list[int]:
        return sorted({column for clause in self.clauses[member].values() for column in clause.columns})


class Survey:
    """What follows from the team's knowledge, worked out once for an episode."""

    def __init__(self, roster: Roster) -> None:
        self.roster, self._members = roster, list(roster.members.values())

    @cached_property
    def cargo(self) -> dict[str, dict[str, Reach]]:
        """Each member's reach with each object that all see alike, that is no one's body, and that moves."""
        found, members = {}, self._members
        for name in self.roster.first.objects:
            if not all(name in member.objects for member in members):
                continue
            if any(m.mind.body and m.mind.body.driven[m.objects[name]].any() for m in members):
                continue
            if is_alike([member.notes.moments[:, member.objects[name]] for member in members]):
                reaches = {member.name: Reach(member, name) for member in members}
                moves = np.array([reach.moves for reach in reaches.values()])
                # If each member moves another of its axes, there is nothing to hand over.
                if moves.any() and (moves == moves.any(0)).all(1).any():
                    found[name] = reaches
        return found

    def split(self, goal: Goal, stage: int) -> list[Share]:
        """Clauses stay together if they are all personal, or all about one object."""
        clauses = {m.name: _clauses(m, goal[m.name].stages[stage]) for m in self._members}
        if len({len(own) for own in clauses.values()}) > 1:
            clauses = {name: [goal[name].stages[stage]] for name in clauses}
        first, groups = self.roster.first, dict[object, list[int]]()
        remembered = first.remembered
        variables = goal[first.name].draw(self.roster.rng(Stream.PLAN), remembered) if len(remembered) else {}
        for place, clause in enumerate(clauses[first.name]):
            is_shared = len(first.notes.moments) and is_alike(
                [clauses[m.name][place].margin(m.notes.moments, None, variables) for m in self._members]
            )
            about = (name for name in self.cargo if set(clause.columns) <= set(first.objects[name]))
            groups.setdefault(next(about, place) if is_shared else None, []).append(place)
        shares = []
        for key, places in groups.items():
            asks = own = {name: {place: each[place] for place in places} for name, each in clauses.items()}
            read = {column for clause in own[first.name].values() for column in clause.columns}
            cargo = tuple(name for name in self.cargo if key is not None and read & {*first.objects[name]})
            if key is not None and not cargo:
                asks = {
                    m.name: {place: _own_way(m, clause, variables) for place, clause in own[m.name].items()}
                    for m in self._members
                }
            shares.append(Share(own, asks, key is None, cargo))
        return shares

    def keep_tries(self) -> None:
        for name, reaches in self.cargo.items():
            for member in self._members:
                if any(map(len, (tries := reaches[member.name].tries).values())):
                    member.notes.tries[name] = dict(tries)


def mission(member: Member, desire: Desire, stage: int, shares: Iterable[Share]) -> Desire:
    """The member's mission to meet some shares of a stage together."""
    whole = condition = desire.stages[stage]
    clauses = {place: clause for share in shares for place, clause in share.asks[member.name].items()}
    if (asked := [clauses[place] for place in sorted(clauses)]) not in ([whole], _clauses(member, whole)):
        condition = member.part_of(whole, _text(Junction(True, tuple(asked))))
    if desire.stages == (condition,):
        return desire
    hold = desire.hold if whole is desire.stages[-1] else 1
    return replace(desire, name=f"{desire.name}: {condition.expanded}", stages=(condition,), hold=hold)


def _clauses(member: Member, stage: Condition) -> list[Condition]:
    """The stage taken apart at its outer `and`s."""

    def apart(part: Junction | Condition) -> list[Condition]:
        if isinstance(part, Condition):
            return [part]
        if part.needs_all:
            return [clause for inner in part.parts for clause in apart(inner)]
        return [member.part_of(stage, _text(part))]

    return apart(member.scope.clauses(stage))


def _own_way(member: Member, clause: Condition, variables: dict[str, Array]) -> Condition:
    """Of a clause such as "I am there, or you are", the alternatives that the member has a hand in."""
    either, experience = member.scope.clauses(clause), member.mind.experience
    if (
        not isinstance(either, Junction)
        or either.needs_all
        or not len(steps := thin(experience.steps(), 500))
    ):
        return clause
    stirs = []
    for part in either.parts:
        margin = member.part_of(clause, _text(part)).margin
        before, after = (margin(experience.rows[steps + lag], None, variables) for lag in (0, 1))
        stirs.append(np.abs(after - before).mean() / (np.append(before, after).std() + 1e-6))
    parts = tuple(part for part, stir in zip(either.parts, stirs, strict=True) if stir >= max(stirs) / 4)
    return member.part_of(clause, _text(Junction(False, parts)))


def _text(part: Junction | Condition) -> str:
    if isinstance(part, Condition):
        return part.expanded
    return (" and " if part.needs_all else " or ").join(f"({_text(inner)})" for inner in part.parts)
