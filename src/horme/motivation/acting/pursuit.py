"""Serving one desire: make a plan for each stage, act on it, and judge the result by the condition."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from horme.arrays import Array, thin
from horme.motivation.acting.chain import Chain
from horme.motivation.acting.planning import Errand
from horme.motivation.acting.plans import HOPELESS, Plan, Prospect
from horme.motivation.acting.scene import scene
from horme.motivation.acting.steering import Steering, steering
from horme.motivation.state.aims import is_lasting
from horme.motivation.state.avoidance import Avoidances
from horme.motivation.state.repertoire import WINDOW, Part, way
from horme.motivation.state.situation import Situation
from horme.motivation.state.tracking import Tracker
from horme.purpose import Condition, Desire
from horme.skills.operators.sensors import action_code
from horme.skills.things import Hand

HORIZON = 1000  # steps that an attempt lasts, in a world with no known time limit
COARSE = 0.6  # the share of remembered states that meet a goal which takes no precision
RELIABLE = 0.8  # the proficiency of an effect that will do for such a goal

Status = Literal["running", "met", "no plan"]


@dataclass(frozen=True)
class Outcome:
    """How an attempt went, judged by the condition alone."""

    met: bool
    kept: bool  # it was also true at the end
    stayed: bool  # it was never false again once met
    already: bool  # it was met before the robot had moved
    met_at: int | None  # the step
    steps: int
    margin: float  # at the end; its size says how far from the boundary, in the condition's own units
    no_plan: str | None  # why the robot had no way to it at the end
    variables: dict[str, Any]
    broke: list[str]  # avoidances


@dataclass
class Course:
    """How an attempt has gone so far."""

    desire: Desire
    variables: dict[str, Array]
    held: int = 0  # observations in a row on which the goal has been true
    met_at: int | None = None
    broken: bool = False  # it has been false since then
    violations: set[str] = field(default_factory=set)
    is_violating: bool = False  # in the latest observation

    def note(self, step: int, held: int, avoidances: list[Avoidances]) -> None:
        self.held, self.is_violating = held, any(each.broken for each in avoidances)
        for each in avoidances if step else ():  # the step before it began was not its own
            self.violations |= each.entered
        self.broken |= self.met_at is not None and not held
        if self.met_at is None and held >= (self.desire.hold or 1):
            self.met_at = step

    def outcome(self, steps: int, *, terminated: bool, margin: float, no_plan: str | None = None) -> Outcome:
        """The verdict, if it ends here."""
        if self.desire.hold is None:
            met = self.held > 0 and not self.broken and not terminated
        elif terminated:  # an ending cuts a hold short with no blame, unless it is one to be avoided
            met = self.held > 0 and (self.met_at is not None or not self.is_violating)
        else:
            met = self.met_at is not None
        met_at = (steps if self.met_at is None else self.met_at) if met else None
        return Outcome(
            met=met,
            kept=met and self.held > 0,
            stayed=met and not self.broken,
            already=met_at == 0 and self.desire.hold == 1,
            met_at=met_at,
            steps=steps,
            margin=margin,
            no_plan=no_plan,
            variables={name: value.tolist() for name, value in self.variables.items()},
            broke=sorted(self.violations),
        )


class Pursuit:
    """`others` are desires whose payoffs on the way are of interest; `stage` is where to begin."""

    def __init__(
        self,
        situation: Situation,
        desire: Desire,
        variables: dict[str, Array],
        others: list[Tracker] | None = None,
        stage: int = 0,
    ) -> None:
        self.desire, self.name, self.variables = desire, desire.name, variables
        self.situation, self._others = situation, others or []
        self._tracker = Tracker(desire, variables)
        self._tracker.stage = stage
        self._began = max(situation.step, 0)
        self._seen = -1
        self._course = Course(desire, variables)
        self._nearest: tuple[float, Array] | None = None  # how near to its target, and off by what
        self._is_trial = False  # of a way that the robot would not take outside practice
        self.parts: list[Part] = []  # of the present stage
        self.plan = self._plan()

    @property
    def held(self) -> int:
        return self._tracker.held

    @property
    def stride(self) -> int:
        return self.plan.stride if isinstance(self.plan, Steering | Chain) else 1

    @property
    def stage(self) -> Condition:
        return self.desire.stages[self._tracker.stage]

    @property
    def way(self) -> str:
        """The name of the present way to a point."""
        point, body = self.steering and self.steering.point, self.situation.mind.body
        own = tuple(body.original[point.columns].tolist()) if point and body else ()
        return way([Part("hand", own, own)], self.is_quick)

    @property
    def is_quick(self) -> bool:
        return isinstance(self.plan, Chain)

    @property
    def steering(self) -> Steering | None:
        """The skill of control that is at work."""
        plan = self.plan.step if isinstance(self.plan, Chain) else self.plan
        return plan if isinstance(plan, Steering) else None

    @property
    def status(self) -> Status:
        if self._tracker.met:
            return "met"
        return "no plan" if self.obstacle() else "running"

    def obstacle(self) -> str | None:
        if self.held:
            return None
        if not self.plan:
            return "no skill has been practised that moves what it mentions"
        return self.plan.obstacle() if self._seen >= 0 and not self.situation.row[-1] else None

    def prospect(self) -> Prospect:
        return self.plan.prospect() if self.plan else HOPELESS

    def observe(self) -> None:
        """Take in the situation's latest observation, unless that is done."""
        situation, tracker, stage = self.situation, self._tracker, self._tracker.stage
        if self._seen == situation.step:
            return
        self._seen = situation.step
        tracker.observe(situation.row, situation.previous)
        if tracker.stage != stage or isinstance(self.plan, Errand) != bool(situation.planner):
            self.plan, self._nearest = self._plan(), None
        if situation.learning and len(self.parts) <= 1 and (steering := self.steering) and steering.point:
            here, target = situation.row[steering.point.columns], steering.target
            miss = float(steering.point.miss(here, target))
            self._nearest = (
                (miss, here - target) if not self._nearest or miss < self._nearest[0] else self._nearest
            )
        self._course.note(situation.step - self._began, self.held, [situation.avoidances])

    def act(self, *, eager: bool = False) -> Array:
        """The action code for the latest observation."""
        return self.plan.act(eager=eager) if self.plan else idle(self.situation)

    def outcome(self) -> Outcome:
        """The verdict, if the latest observation is the last."""
        return self._course.outcome(
            self.situation.step - self._began,
            terminated=bool(self.situation.row[-1]),
            margin=self._tracker.margin,
            no_plan=self.obstacle(),
        )

    def record(self, desire: Desire) -> None:
        """Count this attempt as a test of the way taken and, if that is the usual way, of `desire`."""
        mind, outcome = self.situation.mind, self.outcome()
        if not self._is_trial:
            mind.record(desire).add(mind.steps, outcome.met, outcome.kept, bool(outcome.broke))
        if self.plan and not outcome.already and not (outcome.no_plan and outcome.steps < 2):
            self.situation.repertoire.note(self.parts, self.is_quick, outcome.kept and not outcome.broke)
            if self._nearest and not outcome.no_plan:
                earlier = mind.misses.get(self.way, np.empty((0, len(self._nearest[1]))))
                mind.misses[self.way] = np.vstack([earlier, self._nearest[1]])[-WINDOW:]

    def _plan(self) -> Plan | None:
        situation = self.situation
        if situation.planner:
            return Errand(situation, self._tracker, self._others)
        self.parts = [] if is_lasting(self.desire, self.stage) else situation.repertoire.parts(self.stage)
        single = steering(situation, self._tracker)
        has_network = single and not isinstance(single.skill, Hand)
        is_quick = bool(self.parts)
        if has_network:
            is_quick = usual = self._passes_over_network(None)
            if situation.learning:
                is_quick = self._passes_over_network(situation.rng)
                self._is_trial |= is_quick != usual and not situation.repertoire.is_enough(self.parts)
        return Chain(situation, self._tracker, self.parts) if is_quick else single

    def _passes_over_network(self, rng: np.random.Generator | None) -> bool:
        situation, repertoire, parts = self.situation, self.situation.repertoire, self.parts
        if repertoire.prefers_quick(parts, rng):
            return True
        # All goals share a way's tests, and a push that misses exact spots may still meet a loose goal.
        effect = len(parts) == 1 and parts[0].kind == "thing" and repertoire.handle(parts[0].number)
        if not effect or effect.proficiency < RELIABLE or not len(rows := situation.mind.experience.rows):
            return False
        return bool(self.stage.holds(thin(rows, 256), None, self.variables).mean() > COARSE)


def idle(situation: Situation) -> Array:
    """The action for when there is nothing to do."""
    actions = situation.mind.actions
    if situation.planner:
        now = scene(situation, frozenset(np.flatnonzero(situation.planner.rules.controlled).tolist()))
        return action_code(actions, now.idle())
    return actions.nought
