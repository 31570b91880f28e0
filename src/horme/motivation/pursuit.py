"""Serving one desire through one episode: choose a skill, ground the goal, act, and judge."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from horme.arrays import Array, thin
from horme.motivation.attention import Attention
from horme.motivation.grounding import Search
from horme.motivation.mind import Mind, Stream
from horme.motivation.review import is_lasting
from horme.purpose import Condition, Desire
from horme.skills.control import Control
from horme.skills.goals import Margin, Point
from horme.skills.things import Hand

HORIZON = 1000  # steps that an attempt lasts, in a world with no known time limit

SETTLE, UNSETTLE = 0.7, 0.9  # distances from a goal, in tolerances

Status = Literal["running", "met", "no plan"]


@dataclass
class Plan:
    """A skill, and the goal to give it. A point is grounded again whenever its parameters change."""

    skill: Control | Hand
    goal: Array
    point: Point | None = None
    search: Search | None = None
    feasible: bool = True
    _parameters: Array | None = None
    _action: Array | None = None
    _still: Array | None = None  # where the hand keeps still

    def act(self, row: Array, previous: Array, *, eager: bool = False) -> Array:
        """A thing that is well placed is left as it is: the hand keeps still, and keeps its grip."""
        point = self.point
        if (
            isinstance(self.skill, Control)
            and point
            and len(point.hand)
            and self.search
            and not (eager or self.skill.actions.choices)
        ):
            miss = point.miss(row[point.columns], self.goal)
            near = miss < (SETTLE if self._still is None else UNSETTLE)
            if not (near and self.search.holds(row, row[point.columns])):
                self._still = None
            elif self._action is not None:
                hand = Hand(self.search.body, point.hand)
                self._still = row[point.hand] if self._still is None else self._still
                action = hand.act(row, previous, self._still) + hand.spare(self._action)
                return action.clip(-1, 1)
        self._action = self.skill.act(row, previous, self.goal, eager=eager)
        return self._action

    def update(self, row: Array) -> None:
        if self.search is None or self.point is None:
            return
        parameters = row[[c for c in self.search.condition.columns if c not in self.point.columns]]
        if self._parameters is None or (parameters != self._parameters).any():
            self._parameters = parameters
            self.goal, self.feasible = self.search.ground(row, self.point.landmarks, self.point.tolerance)


def plan(mind: Mind, condition: Condition, variables: dict[str, Array], lasting: bool) -> Plan | None:
    """The best way that the robot has to meet a condition, practised or not."""
    if not (body := mind.body):
        return None
    affected = {column for column in condition.columns if body.affected[column]}

    def aim(skill: Control | Hand, point: Point) -> Plan:
        return Plan(skill, np.empty(0), point, Search(condition, variables, point.columns, body, mind.layout))

    def fitness(skill: Control) -> tuple[int, ...]:
        assert isinstance(skill.goals, Point)
        columns = set(skill.goals.columns)
        return len(columns & affected), skill.lasting == lasting, -len(columns), skill.lessons

    focus = mind.focus(condition.expanded, lasting)
    if focus and focus.skill and focus.skill.lessons:
        goals = focus.skill.goals
        return (
            aim(focus.skill, goals) if isinstance(goals, Point) else Plan(focus.skill, goals.pack(variables))
        )

    skills = [skill for skill in mind.skills if skill.lessons]
    best = max((skill for skill in skills if isinstance(skill.goals, Point)), key=fitness, default=None)
    covered = fitness(best)[0] if best else 0
    if not covered or covered < len(affected):
        for skill in skills:
            if isinstance(skill.goals, Margin) and _agrees(mind, skill.goals, condition, variables):
                return Plan(skill, skill.goals.pack(variables))
        if affected and not covered and body.driven[list(affected)].all():
            columns = np.array(sorted(affected))
            point = Attention(mind.layout, body, mind.experience, mind.rng(Stream.PLAN)).free_point(
                columns, None
            )
            return aim(Hand(body, columns), point)
    return aim(best, best.goals) if best and covered and isinstance(best.goals, Point) else None


def _agrees(mind: Mind, goals: Margin, condition: Condition, variables: dict[str, Array]) -> bool:
    """Whether the condition's margin rises and falls with a practised one, as after a changed threshold."""
    if any(
        name not in variables or variables[name].shape != shape
        for name, shape in goals.condition.variables.items()
    ):
        return False
    index = thin(mind.experience.steps(), 2000)
    states = mind.experience.rows[index + 1], mind.experience.rows[index], variables
    margins = np.array([np.clip(c.margin(*states), -1e30, 1e30) for c in (condition, goals.condition)])
    return bool(margins.std(1).all() and np.corrcoef(margins)[0, 1] > 0.95)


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
    no_plan: bool
    variables: dict[str, Any]


class Pursuit:
    def __init__(self, mind: Mind, desire: Desire, variables: dict[str, Array]) -> None:
        self.desire, self.variables = desire, variables
        self.steps = -1
        self._row: Array = np.empty(0)
        self.held = 0  # observations in a row on which the last stage has been true
        self._plan_for: Callable[[Condition], Plan | None] = lambda stage: plan(
            mind, stage, variables, is_lasting(desire, stage)
        )
        self._idle = np.zeros(mind.actions.size, np.float32)
        self._stage = 0
        self._met_at: int | None = None
        self._broken = False
        self.plan = self._plan_for(desire.stages[0])

    @property
    def status(self) -> Status:
        if self.desire.hold is not None and self.held >= self.desire.hold:
            return "met"
        return "running" if self.held or (self.plan and self.plan.feasible) else "no plan"

    def observe(self, row: Array) -> None:
        self.steps += 1
        self._previous, self._row = self._row if self.steps else row, row
        stages = self.desire.stages
        while (margin := self._margin(stages[self._stage])) > 0 and self._stage < len(stages) - 1:
            self._stage += 1
            self.plan = self._plan_for(stages[self._stage])
        self._last_margin = margin
        self.held = self.held + 1 if margin > 0 else 0
        self._broken |= self._met_at is not None and not self.held
        if self._met_at is None and self.held >= (self.desire.hold or 1):
            self._met_at = self.steps
        if self.plan and not row[-1]:
            self.plan.update(row)

    def act(self, *, eager: bool = False) -> Array:
        """The action code for the latest observation."""
        return self.plan.act(self._row, self._previous, eager=eager) if self.plan else self._idle

    def outcome(self) -> Outcome:
        """The verdict, if the latest observation is the last."""
        terminated = bool(self._row[-1])
        if self.desire.hold is None:
            met = self.held > 0 and not self._broken and not terminated
        else:
            met = self.held > 0 if terminated else self._met_at is not None
        met_at = (self.steps if self._met_at is None else self._met_at) if met else None
        return Outcome(
            met=met,
            kept=met and self.held > 0,
            stayed=met and not self._broken,
            already=met_at == 0 and self.desire.hold == 1,
            met_at=met_at,
            steps=self.steps,
            margin=self._last_margin,
            no_plan=self.status == "no plan",
            variables={name: value.tolist() for name, value in self.variables.items()},
        )

    def _margin(self, stage: Condition) -> float:
        return float(stage.margin(self._row[None], self._previous[None], self.variables)[0])
