"""A member's turn to practise while the others keep still: ordinary practice, on what is its to do."""

import copy

import numpy as np

from horme.arrays import Array, draw, norm
from horme.motivation.acting.pursuit import Pursuit
from horme.motivation.practising.bouts import Bouts
from horme.motivation.practising.curriculum import Activity
from horme.motivation.practising.exercise import BOUT
from horme.motivation.practising.poking import Move, Moves
from horme.motivation.practising.practice import Practice
from horme.motivation.state import aims
from horme.motivation.state.situation import Situation
from horme.purpose import Desire, Own, Scope
from horme.skills.effects import Effect
from horme.skills.limb import STANDOFF
from horme.social.teams.roster import Member
from horme.social.teams.shares import Share, Survey, mission

ADOPTING = 0.25  # the share of bouts that go to a peer's goal, while there is any
ADMIRED = 20  # goals for each object that a member keeps in mind


def syllabus(member: Member, survey: Survey) -> Scope:
    """The member's scope, with each mission replaced by those of its shares that it may have a say in."""
    scope, members = copy.copy(member.scope), survey.roster.members
    scope.desires = {}
    for desire in member.scope.desires.values():
        own = [desire]
        if desire.role == "mission":
            goal = {name: other.scope.desires[desire.name] for name, other in members.items()}
            stages = [survey.split(goal, stage) for stage in range(len(desire.stages))]
            if not all(len(shares) == 1 and shares[0].is_personal for shares in stages):
                parts = ((stage, share) for stage, shares in enumerate(stages) for share in shares)
                own = [
                    mission(member, desire, stage, [s]) for stage, s in parts if _has_a_say(member, s, survey)
                ]
        scope.desires |= {each.name: each for each in own}
    return scope


def _has_a_say(member: Member, share: Share, survey: Survey) -> bool:
    """Not if the share is about a peer's body, and about nothing that this member affects."""
    body, peers = member.mind.body, survey.roster.members.values()
    if not body or share.is_personal or body.affected[share.columns(member.name)].any():
        return True
    return not any(peer.mind.body and peer.mind.body.driven[share.columns(peer.name)].any() for peer in peers)


def admire(member: Member, survey: Survey, before: Array, after: Array) -> None:
    """Keep in mind each place to which a peer has brought an object."""
    for name, reaches in survey.cargo.items():
        reach, goals = reaches[member.name], member.notes.admired
        if reach.mission and np.inf > norm((after - before)[reach.columns] / reach.near) > 1:
            goals[name] = np.vstack([*goals.get(name, ()), after[reach.columns]])[-ADMIRED:]


class Turn(Practice):
    """It makes self-tests only if it `is_fresh` from a reset, and ends when no object is within reach."""

    def __init__(self, situation: Situation, member: Member, survey: Survey, *, is_fresh: bool) -> None:
        super().__init__(situation)
        self.bouts = self._reaching = Reaching(situation, member, survey)
        self._is_fresh = is_fresh

    def choose(self) -> Move | None:
        return None if self._reaching.is_stranded else super().choose()

    def _testing(self, test: Pursuit) -> float:
        # To fail with what is out of reach would say nothing of the skill. The team's tests stand in.
        is_handling = any(part.kind == "thing" and part.number in self._reaching.cargo for part in test.parts)
        return super()._testing(test) if self._is_fresh and not is_handling else 0


class Reaching(Bouts):
    """Bouts that first see whether their thing is within reach, and that may go to a peer's goal."""

    def __init__(self, situation: Situation, member: Member, survey: Survey) -> None:
        super().__init__(situation)
        self._notes = member.notes
        self._reaches = {name: reaches[member.name] for name, reaches in survey.cargo.items()}
        self.cargo = {reach.anchor for reach in self._reaches.values() if reach.anchor is not None}
        self._beyond: set[int] = set()

    @property
    def is_stranded(self) -> bool:
        return bool(self.cargo) and self.cargo <= self._beyond

    def one(self, activity: Activity, *, only_new: bool = False) -> Moves:
        situation, began = self._situation, self._situation.step
        self.exercise.clear()
        names = [name for name in self._reaches if len(self._notes.admired.get(name, ()))]
        if names and situation.rng.random() < ADOPTING:
            yield from self._adopt(names[situation.rng.integers(len(names))])
        if situation.step > began:
            return
        anchors = self._things(activity := self._instead(activity))
        for anchor in anchors:
            yield from self._stretch_to(anchor)
        if not anchors or not self._beyond.issuperset(anchors):
            yield from super().one(activity, only_new=only_new)
        elif situation.step == began:
            yield from self.exercise.babble(5)

    def _instead(self, activity: Activity) -> Activity:
        """A quick way to a place that may be out of reach teaches nothing, so it works on its grip."""
        repertoire = self._situation.repertoire
        if isinstance(activity, Desire) and not isinstance(activity, Own):
            parts = repertoire.parts(activity.stages[-1])
            things = [part.number for part in parts if part.kind == "thing" and part.number in self.cargo]
            if things and repertoire.is_enough(parts):
                anchor = things[self._situation.rng.integers(len(things))]
                return repertoire.effect("hold", anchor) or anchor
        return activity

    def _things(self, activity: Activity) -> list[int]:
        """The things of which the activity needs at least one."""
        repertoire = self._situation.repertoire
        if isinstance(activity, Desire):
            read = {column for stage in activity.stages for column in stage.columns}
            return [anchor for anchor in repertoire.touched(read) if anchor in repertoire.loose()]
        return [] if activity is None else [activity.anchor if isinstance(activity, Effect) else activity]

    def _stretch_to(self, anchor: int) -> Moves:
        """Bring the hand over a thing or, in a flat world, up to it. Note whether it is beyond reach."""
        limb = self._situation.limb
        workspace = limb.workspace
        near = 0.4 if workspace.up.any() else STANDOFF
        if (
            anchor in self._beyond
            or norm(workspace.flat(limb.at(anchor) - limb.here)) < near * workspace.size
        ):
            return
        yield from map(Move, limb.release())
        above = STANDOFF * workspace.size * workspace.up
        yield from map(Move, limb.travel(lambda: limb.at(anchor) + above, near / 1.5))
        if norm(workspace.flat(limb.at(anchor) - limb.here)) > near * workspace.size:
            self._beyond.add(anchor)

    def _adopt(self, name: str) -> Moves:
        """Try once for a goal that a peer has reached: most likely one of whose outcome it is unsure."""
        situation, reach, notes = self._situation, self._reaches[name], self._notes
        goals = notes.admired[name]
        chances = reach.chance("put", goals)
        chosen = draw(situation.rng, chances * (1 - chances) + 0.01)
        if reach.anchor is not None and situation.repertoire.handle(reach.anchor):
            yield from self._stretch_to(reach.anchor)
        own, origin = aims.own_mission(situation.repertoire, reach.columns), situation.row[reach.columns]
        pursuit = self.exercise.pursue(own, {"_goal": goals[chosen]})
        if pursuit.plan and not pursuit.held and reach.anchor not in self._beyond:
            began = situation.step
            while pursuit.status == "running" and situation.step < began + BOUT * pursuit.stride:
                yield Move(pursuit.act())
                self.exercise.is_held(pursuit)
            notes.admired[name] = np.delete(goals, chosen, 0)
            notes.adopted, notes.matched = notes.adopted + 1, notes.matched + bool(pursuit.held)
            if (np.abs(situation.row[reach.columns] - origin) > reach.near / 2).any():
                reach.note("take", origin, True)
                reach.note("put", goals[chosen], bool(pursuit.held))
        self.exercise.clear()
