"""Plans made with continuous control: choose a skill, ground the goal, and steer round avoidances."""

from dataclasses import replace

import numpy as np

from horme.arrays import Array, tame, thin
from horme.motivation.attention import Attention
from horme.motivation.grounding import Search
from horme.motivation.mind import Mind, Stream
from horme.motivation.plans import HOPELESS, Prospect, blockade, contradiction
from horme.motivation.review import is_lasting
from horme.motivation.routes import Route
from horme.motivation.situation import Situation
from horme.motivation.tracking import Tracker
from horme.purpose import Condition
from horme.skills.control import Control
from horme.skills.goals import Margin, Point
from horme.skills.things import Hand

SETTLE, UNSETTLE = 0.7, 0.9  # distances from a goal, in tolerances


class Steering:
    """A skill, and the goal to give it. A point is grounded again whenever its parameters change."""

    def __init__(
        self, situation: Situation, tracker: Tracker, skill: Control | Hand, goals: Point | Margin
    ) -> None:
        self._situation, self._tracker, self.skill = situation, tracker, skill
        self._condition = tracker.desire.stages[tracker.stage]
        self.point = goals if isinstance(goals, Point) else None
        self._goal = goals.pack(tracker.variables) if isinstance(goals, Margin) else np.empty(0)
        self._trouble: str | None = None
        self._route: Route | None = None
        self._parameters: object = None
        self._action: Array | None = None
        self._still: Array | None = None  # where the hand keeps still

    @property
    def goal(self) -> Array:
        """The skill's goal for this step."""
        self._ground()
        if self._route and self.point and self._route.blockers():
            return self._situation.row[self.point.columns]
        return self._route.waypoint() if self._route else self._goal

    def act(self, *, eager: bool = False) -> Array:
        situation, goal = self._situation, self.goal
        situation.shield.escorted = bool(
            self._route and self._route.is_needed and situation.avoidances.broken
        )
        if not eager and (action := self._leave_alone()) is not None:
            return action
        self._action = self.skill.act(situation.row, situation.previous, goal, eager=eager)
        return self._action

    def prospect(self) -> Prospect:
        if self.obstacle():
            return HOPELESS
        situation, tracker = self._situation, self._tracker
        practised = situation.scope.desires.get(tracker.desire.name, tracker.desire)
        record = situation.mind.records.get(practised.key)
        chance = max(record.competence, 0.1) if record and record.count else 0.5
        arrival = situation.row.copy()
        if self.point:
            arrival[self.point.columns] = self._goal
        utility = tracker.desire.utility.value(arrival[None], situation.row[None], tracker.variables)[0]
        steps = self.skill.steps(situation.row, situation.previous, self._goal)
        return Prospect(chance, steps, float(tame(utility)))

    def obstacle(self) -> str | None:
        self._ground()
        if not self._trouble and self._route and (names := self._route.blockers()):
            return blockade(names)
        return self._trouble

    def _ground(self) -> None:
        situation, point, condition = self._situation, self.point, self._condition
        if not point:
            return
        row, avoidances, mind = situation.row, situation.avoidances, situation.mind
        assert mind.body
        placed = bool(avoidances.binding and avoidances.columns & set(point.columns))
        read = {*condition.columns, *(avoidances.columns if placed else ())} - set(point.columns)
        if self._parameters == (parameters := (row[sorted(read)].tobytes(), avoidances.binding)):
            return
        self._parameters, self._trouble = parameters, None
        free = Search(condition, self._tracker.variables, point.columns, mind.body, mind.layout)
        search = (
            replace(free, forbidden=lambda rows: avoidances.margins(rows, rows).max(1)) if placed else free
        )
        self._goal, feasible = search.ground(row, point.landmarks, point.tolerance)
        if not feasible:
            self._trouble = "no state that meets it is near any that the robot has been in"
            goal, feasible = (
                free.ground(row, point.landmarks, point.tolerance) if placed else (self._goal, False)
            )
            if feasible:
                there = row.copy()
                there[point.columns] = goal
                broken = avoidances.margins(there[None], there[None])[0] > 0
                self._trouble = contradiction(avoidances.to_blame(broken))
        sensed = avoidances.binding and mind.layout.discrete[list(avoidances.columns)].any()
        self._route = Route(situation, point, self._goal) if placed or sensed else None

    def _leave_alone(self) -> Array | None:
        """A thing that is well placed stays so if the hand keeps still, and keeps its grip."""
        situation, point = self._situation, self.point
        if not point or not len(point.hand) or situation.mind.actions.choices or self._action is None:
            return None
        row, body = situation.row, situation.mind.body
        near = point.miss(row[point.columns], self._goal) < (SETTLE if self._still is None else UNSETTLE)
        if not (body and near and self._tracker.margin > 0):
            self._still = None
            return None
        hand = Hand(body, point.hand)
        self._still = row[point.hand] if self._still is None else self._still
        return (hand.act(row, situation.previous, self._still) + hand.spare(self._action)).clip(-1, 1)


def steering(situation: Situation, tracker: Tracker) -> Steering | None:
    """The best way that the robot has to meet a desire's present stage, practised or not."""
    condition = tracker.desire.stages[tracker.stage]
    found = _skill_for(situation.mind, condition, tracker.variables, is_lasting(tracker.desire, condition))
    return Steering(situation, tracker, *found) if found else None


def _skill_for(
    mind: Mind, condition: Condition, variables: dict[str, Array], lasting: bool
) -> tuple[Control | Hand, Point | Margin] | None:
    if not (body := mind.body):
        return None
    affected = {column for column in condition.columns if body.affected[column]}

    def fitness(skill: Control) -> tuple[int, ...]:
        columns = set(skill.goals.columns) if isinstance(skill.goals, Point) else set()
        return len(columns & affected), skill.lasting == lasting, -len(columns), skill.lessons

    focus = mind.focus(condition.expanded, lasting)
    if focus and focus.skill and focus.skill.lessons:
        return focus.skill, focus.skill.goals

    skills = [skill for skill in mind.skills if skill.lessons]
    best = max(skills, key=fitness, default=None)
    covered = fitness(best)[0] if best else 0
    if not covered or covered < len(affected):
        for skill in skills:
            if isinstance(skill.goals, Margin) and _agrees(mind, skill.goals, condition, variables):
                return skill, skill.goals
        if affected and not covered and body.driven[list(affected)].all():
            columns = np.array(sorted(affected))
            attention = Attention(mind.layout, body, mind.experience, mind.rng(Stream.PLAN))
            return Hand(body, columns), attention.free_point(columns, None)
    return (best, best.goals) if best and covered else None


def _agrees(mind: Mind, goals: Margin, condition: Condition, variables: dict[str, Array]) -> bool:
    """Whether the condition's margin rises and falls with a practised one, as after a changed threshold."""
    needed = goals.condition.variables.items()
    if any(name not in variables or variables[name].shape != shape for name, shape in needed):
        return False
    index = thin(mind.experience.steps(), 2000)
    states = mind.experience.rows[index + 1], mind.experience.rows[index], variables
    margins = np.array([np.clip(c.margin(*states), -1e30, 1e30) for c in (condition, goals.condition)])
    return bool(margins.std(1).all() and np.corrcoef(margins)[0, 1] > 0.95)
