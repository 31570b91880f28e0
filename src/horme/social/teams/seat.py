"""A member through one episode in which it does as the team asks, and its mind learns nothing."""

from collections.abc import Callable, Generator, Iterator
from functools import cached_property

import numpy as np

from horme.arrays import Array, norm
from horme.motivation.acting.pursuit import Pursuit, idle
from horme.motivation.state import aims
from horme.motivation.state.situation import Situation
from horme.purpose import Desire
from horme.skills.operators.sensors import action_code, number_actions
from horme.social.teams.reach import Leg, Reach
from horme.social.teams.roster import Member
from horme.world.faults import Mender

# Times are in strides.
SLACK = 15  # beyond what a member expects to need, before it gives up
LONGEST = 150  # that it can expect to need
SETTLING = 6


class Seat:
    """It carries an object if it has been asked to; or else pursues its duty; or else keeps still."""

    def __init__(self, member: Member, rng: np.random.Generator, *, in_practice: bool) -> None:
        self.member, self.situation = member, Situation(member.mind, member.scope, rng, learning=False)
        self.carry: Carry | None = None
        self.duty: Pursuit | None = None
        self.start: Array = np.empty(0)
        self._mender = member.mender if in_practice else Mender(member.mind.layout)

    @property
    def row(self) -> Array:
        return self.situation.row

    def observe(self, row: Array) -> None:
        situation = self.situation
        situation.observe(self._mender.mend(row, situation.step + 1), sound=self._mender.sound)
        self.start = self.start if situation.step else situation.row
        if self.duty:
            self.duty.observe()

    def pursue(self, desire: Desire, variables: dict[str, Array]) -> Pursuit:
        pursuit = Pursuit(self.situation, desire, variables)
        pursuit.observe()
        return pursuit

    def act(self) -> Array:
        situation = self.situation
        if self.carry:
            if (action := next(self.carry.moves, None)) is not None:
                return situation.take(action)
            self.carry = None
        if self.duty and self.duty.plan:
            return situation.take(self.duty.act())
        return situation.take(idle(situation) if situation.avoidances.binding else self._calm)

    def step_back(self, reach: Reach) -> Generator[Array, None, bool]:
        """Leave an object where it is, and go back to where the episode began. Returns whether it could."""
        situation, member = self.situation, self.member
        if reach.anchor is not None:
            limb = situation.limb
            yield from limb.release()
            yield from limb.travel(lambda: self.start[limb.workspace.hand], 1, reach.anchor)
        elif situation.planner:
            is_own = member.own_columns() & ~situation.planner.rules.sensors.signal
            for desire in aims.wanted(member.scope):  # what it has done for the purpose stays done
                is_own[[column for stage in desire.stages for column in stage.columns]] = False
            columns = sorted({*np.flatnonzero(is_own).tolist(), *reach.columns})
            mission = aims.own_mission(situation.repertoire, columns)
            goal = {"_goal": np.where(is_own, self.start, self.row)[columns]}
            pursuit = self.pursue(mission, mission.draw(situation.rng, situation.remembered, goal))
            end = situation.step + _patience(pursuit)
            while pursuit.status == "running" and situation.step < end:
                yield pursuit.act()
                pursuit.observe()
            return pursuit.held > 0
        return True

    @cached_property
    def _calm(self) -> Array:
        """Nought; or of discrete actions, the one that has changed least."""
        mind = self.member.mind
        if not mind.actions.choices or not len(changes := self.member.changes()):
            return mind.actions.nought
        codes = mind.experience.actions[mind.experience.steps()[-len(changes) :]]
        numbers, which = np.unique(number_actions(mind.actions, codes), return_inverse=True)
        stir = np.bincount(which, changes.sum(1)) / np.bincount(which)
        stir -= 1e-9 * (numbers == number_actions(mind.actions, mind.actions.nought))
        return action_code(mind.actions, int(numbers[stir.argmin()]))


class Carry:
    """One leg of a route. Its outcome corrects the member's reach.

    `is_wanted` says whether to go on, and `is_kept` whether to keep hold once there.
    """

    def __init__(
        self,
        seat: Seat,
        cargo: str,
        reach: Reach,
        leg: Leg,
        pursuit: Pursuit,
        is_wanted: Callable[[], bool],
        is_kept: Callable[[], bool],
    ) -> None:
        self.cargo, self.reach, self.leg, self.pursuit = cargo, reach, leg, pursuit
        self.origin = seat.row[reach.columns]
        self.take = reach.chance("take", self.origin[None])[0]
        self.put = reach.chance("put", leg.place[None])[0]
        self.success: bool | None = None
        self.is_keeping = False
        self._seat, self._is_wanted, self._is_kept = seat, is_wanted, is_kept
        self.moves = self._run()

    def refuse(self) -> None:
        """The member has no plan for it. The less likely half of the leg takes the blame."""
        is_unskilled = self.reach.anchor is not None and not self.pursuit.plan
        if not is_unskilled:
            is_take = self.take <= self.put
            self.reach.note("take" if is_take else "put", self.origin if is_take else self.leg.place, False)

    def _run(self) -> Iterator[Array]:
        situation, pursuit, reach = self._seat.situation, self.pursuit, self.reach
        patience, mark, taken = _patience(pursuit), self.origin, False
        deadline, end = situation.step + patience, situation.step + 3 * patience
        while pursuit.held < SETTLING * pursuit.stride and situation.step < min(deadline, end):
            if not self._is_wanted():
                break
            yield pursuit.act()
            pursuit.observe()
            place, before = situation.row[reach.columns], situation.previous[reach.columns]
            if (np.abs(place - mark) > reach.near / 2).any():
                mark, deadline, taken = place, situation.step + patience, True
            if pursuit.obstacle() or (pursuit.held and (np.abs(place - before) < reach.near / 20).all()):
                break
        self.success, is_fair = pursuit.held > 0, pursuit.held > 0 or self._is_wanted()
        if is_fair:
            reach.note("take", self.origin, taken or self.success)
        if not self.leg.is_last:  # a place is no good if the object cannot be left there
            has_left = yield from self._seat.step_back(reach)
            drift = norm((situation.row[reach.columns] - self.leg.place) / reach.near)
            self.success = bool(self.success and has_left and drift < 1)
        if is_fair and (taken or self.success):
            reach.note("put", self.leg.place, self.success)
        self.is_keeping = True
        while self.leg.is_last and pursuit.held and self._is_kept():
            yield pursuit.act()
            pursuit.observe()
        self.is_keeping = False
        if self.leg.is_last and reach.anchor is not None:
            yield from self._seat.step_back(reach)


def _patience(pursuit: Pursuit) -> float:
    """The steps to allow."""
    return min(pursuit.prospect().steps, LONGEST * pursuit.stride) + SLACK * pursuit.stride
