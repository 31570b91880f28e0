"""Plans that set the parts of a condition in turn, each by a mission of the robot's own making."""

from dataclasses import replace

import numpy as np

from horme.arrays import Array, thin
from horme.motivation.acting.arrangement import Arrangement, Arranger
from horme.motivation.acting.handling import Handling
from horme.motivation.acting.plans import HOPELESS, Prospect
from horme.motivation.acting.steering import Steering, as_read, prospect
from horme.motivation.state.repertoire import Part, Repertoire
from horme.motivation.state.situation import Situation
from horme.motivation.state.tracking import Tracker
from horme.skills.body import Body
from horme.skills.goals import Point
from horme.skills.things import Hand

RETHINK = 10  # strides, after a search has found nothing
LANDMARKS = 256


class Chain:
    """It plans afresh whenever a step is over and the condition is still false. One part needs no plan."""

    def __init__(self, situation: Situation, tracker: Tracker, parts: list[Part]) -> None:
        mind = situation.mind
        assert mind.body
        self._situation, self._tracker, self._parts = situation, tracker, parts
        self._body = stretched(situation.repertoire, mind.body, parts)
        self._arrangement: Arrangement | None = None
        self._step: Steering | None = None
        self._next_plan = 0
        self.is_simple = len(parts) == 1 and parts[0].kind != "switch"
        is_hand = self.is_simple and parts[0].kind == "hand"
        self.stride = (
            Hand(mind.body, np.array(parts[0].own)).stride if is_hand else situation.limb.hand.stride
        )

    @property
    def step(self) -> Steering | None:
        """The mission that is under way, if the condition calls for any that the robot can do."""
        if self.is_simple:
            self._step = self._step or self._only_step(self._parts[0])
        elif self._tracker.margin <= 0 and self._situation.step >= self._next_plan:
            self._next_plan = self._situation.step + 1
            if not isinstance(self._step, Step) or self._step.has_arrived or self._step.is_spoiled:
                self._plan()
        return self._step

    @property
    def order(self) -> list[Part]:
        """The parts that the latest plan has yet to set."""
        return self._parts if self.is_simple else self._arrangement.order if self._arrangement else []

    def place(self, part: Part) -> Array:
        if self._arrangement:
            return self._arrangement.row[list(part.columns)]
        return self._step.target if self._step else self._situation.row[list(part.columns)]

    def act(self, *, eager: bool = False) -> Array:
        if step := self.step:
            return step.act(eager=eager)
        return self._situation.limb.towards(self._situation.limb.here)

    def obstacle(self) -> str | None:
        if step := self.step:
            return step.obstacle()
        is_possible = self._arrangement or self._tracker.margin > 0
        return None if is_possible else "no arrangement of what the robot can move is known to meet it"

    def prospect(self) -> Prospect:
        if self.obstacle():
            return HOPELESS
        if self._step and self.is_simple:
            return self._step.prospect()
        situation = self._situation
        order, row = self._arrangement or Arrangement([], situation.row)
        steps = sum(
            Handling(situation, part).steps(situation.row, situation.previous, row[list(part.columns)])
            for part in order
        )
        return prospect(situation, self._tracker, row, steps)

    def _only_step(self, part: Part) -> Steering:
        situation, body, own = self._situation, self._body, np.array(part.own)
        landmarks = thin(situation.remembered, LANDMARKS)[:, own]
        skill: Hand | Handling = Hand(body, own)
        tolerance = np.maximum(body.spread[own] / 4, 1e-9)
        if part.kind == "thing":
            workspace = situation.limb.workspace
            skill = Handling(situation, part, lambda: self._tracker.margin > 0)
            landmarks = np.vstack(
                [landmarks, situation.row[workspace.positions].clip(body.low[own], body.high[own])]
            )
            tolerance = np.full(len(own), workspace.size)
        elif (
            situation.mind.workspace
            and situation.limb.is_engaged
            and part.own == tuple(situation.limb.workspace.hand)
        ):
            skill = Handling(situation, part)  # it lets go of what an earlier stage has placed
        point = Point.plain(np.array(part.columns), tolerance, landmarks)
        return Steering(situation, self._tracker, skill, point, body)

    def _plan(self) -> None:
        situation, tracker, body, last = self._situation, self._tracker, self._body, self._step
        condition, size = tracker.desire.stages[tracker.stage], situation.limb.workspace.size
        plan = Arranger(
            situation, condition, tracker.variables, self._parts, body.low, body.high, size
        ).best()
        self._arrangement, self._step = plan, None
        self._next_plan = situation.step + self.stride * (3 if plan else RETHINK)
        if plan and plan.order:
            # A part that got as far as it could, and is still wrong, is let go and taken up again.
            anew = isinstance(last, Step) and last.has_arrived and last.part == plan.order[0]
            self._step = Step(situation, tracker, plan, anew=anew)


class Step(Steering):
    """The mission to take an arrangement's first part to its place."""

    def __init__(self, situation: Situation, tracker: Tracker, plan: Arrangement, *, anew: bool) -> None:
        self.part, repertoire = plan.order[0], situation.repertoire
        self._planned, self._changed = plan.row, np.flatnonzero(plan.row != situation.row)
        columns = np.array(self.part.columns)
        learned = repertoire.learned(self.part.number) if self.part.kind == "thing" else None
        if (
            learned
            and not repertoire.prefers_quick([self.part], None)
            and not repertoire.is_enough([self.part])
        ):
            super().__init__(situation, tracker, learned, as_read(learned.goals, situation, tracker))
        else:
            point = Point.plain(
                columns, np.full(len(columns), situation.limb.workspace.size), plan.row[None, columns]
            )
            super().__init__(
                situation, tracker, Handling(situation, self.part, self._is_content, anew=anew), point
            )

    @property
    def has_arrived(self) -> bool:
        return self.skill.arrived if isinstance(self.skill, Handling) else self._is_content()

    @property
    def is_spoiled(self) -> bool:
        """Whether something has moved, so that the plan would no longer meet the condition."""
        return not self._would_hold(self._changed)

    def _is_content(self) -> bool:
        return self._tracker.margin > 0 or self._would_hold(np.setdiff1d(self._changed, self.part.columns))

    def _would_hold(self, columns: Array) -> bool:
        row = self._situation.row.copy()
        row[columns] = self._planned[columns]
        return bool(self._condition.holds(row[None], None, self._tracker.variables)[0])

    def _find(self, point: Point, body: Body, placed: bool) -> tuple[Array, str | None]:
        return self._planned[point.columns], None


def stretched(repertoire: Repertoire, body: Body, parts: list[Part]) -> Body:
    """The body, with the range of each part as wide as the robot's effects can make it."""
    low, high, workspace = body.low.copy(), body.high.copy(), repertoire.mind.workspace
    for part in parts:
        own, columns = list(part.own), list(part.columns)
        if part.kind == "switch":
            values = [effect.value for effect in repertoire.setters(part.number)]
            low[columns], high[columns] = min(*low[own], *values), max(*high[own], *values)
        elif part.kind == "thing" and workspace and (effect := repertoire.handle(part.number)):
            # A held thing goes wherever the hand does, but not through the surface; a pushed one stays on it.
            lifts = workspace.up * (effect.kind == "hold")
            falls, rises = (workspace.up == 0) | (lifts < 0), (workspace.up == 0) | (lifts > 0)
            low[columns] = np.where(falls, np.minimum(low[own], low[workspace.hand]), low[own])
            high[columns] = np.where(rises, np.maximum(high[own], high[workspace.hand]), high[own])
    return replace(body, low=low, high=high)
