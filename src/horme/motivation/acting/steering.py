"""Plans made with continuous control: choose a skill, ground the goal, and steer round avoidances."""

from dataclasses import replace

import numpy as np

from horme.arrays import Array, norm, tame, thin
from horme.motivation.acting.attention import Attention
from horme.motivation.acting.grounding import Search
from horme.motivation.acting.handling import Handling
from horme.motivation.acting.plans import HOPELESS, Prospect, blockade, contradiction
from horme.motivation.acting.routes import Route, is_maze
from horme.motivation.state.aims import is_lasting
from horme.motivation.state.mind import Mind, Stream
from horme.motivation.state.repertoire import Repertoire
from horme.motivation.state.situation import Situation
from horme.motivation.state.tracking import Tracker
from horme.purpose import Condition
from horme.skills.body import STIR, Body
from horme.skills.control import Control, Lent
from horme.skills.goals import Margin, Point
from horme.skills.things import Hand

SETTLE, UNSETTLE = 0.7, 0.9  # distances from a goal, in tolerances
STALL = 3  # steps

Skill = Control | Lent | Hand | Handling


class Steering:
    """A skill, and the goal to give it. A point is grounded again whenever its parameters change.

    `body` has the ranges within which to look for the point, if they are not those seen so far.
    """

    def __init__(
        self,
        situation: Situation,
        tracker: Tracker,
        skill: Skill,
        goals: Point | Margin,
        body: Body | None = None,
    ) -> None:
        self._situation, self._tracker, self.skill = situation, tracker, skill
        self._condition, self.stride = tracker.desire.stages[tracker.stage], skill.stride
        self._body = body or situation.mind.body
        self.point = goals if isinstance(goals, Point) else None
        self._goal = goals.pack(tracker.variables) if isinstance(goals, Margin) else np.empty(0)
        self._trouble: str | None = None
        self._route: Route | None = None
        self._grounded: tuple[Array, tuple[int, ...]] | None = None  # the row, and the binding avoidances
        self._waypoint = -1, self._goal  # with the step for which it was found
        self._action: Array | None = None
        self._still: Array | None = None  # where the hand keeps still
        self._trim: Array | float = 0.0
        self._stalled = 0  # steps

    @property
    def is_body_network(self) -> bool:
        """Whether the skill is a network, and its goal is not the position of a thing."""
        return isinstance(self.skill, Control) and not (self.point and len(self.point.hand))

    @property
    def target(self) -> Array:
        """Where it means to end."""
        self._ground()
        return self._goal

    @property
    def goal(self) -> Array:
        """The skill's goal for this step."""
        self._ground()
        situation, route = self._situation, self._route
        if not route or not self.point:
            return self._goal
        if self._waypoint[0] != situation.step:
            waypoint = situation.row[self.point.columns] if route.blockers() else route.waypoint()
            self._waypoint = situation.step, waypoint
        return self._waypoint[1]

    def act(self, *, eager: bool = False) -> Array:
        situation, goal = self._situation, self.goal
        situation.shield.escorted = bool(
            self._route and self._route.is_needed and situation.avoidances.broken
        )
        if not eager and (action := self._leave_alone()) is not None:
            return action
        if isinstance(self.skill, Hand):
            action = self.skill.wanted(*situation.ahead, goal) + self._trimmed(self.skill)
            # A route is clear only along its line, and clipping each axis would bend that.
            keeps_line = self._route and self.skill.momentum < 0.9
            return action / max(np.abs(action).max(), 1) if keeps_line else action.clip(-1, 1)
        self._action = self.skill.act(*situation.ahead, goal, eager=eager)
        return self._action

    def prospect(self) -> Prospect:
        if self.obstacle():
            return HOPELESS
        situation, arrival = self._situation, self._situation.row.copy()
        if self.point:
            arrival[self.point.columns] = self._goal
        steps = self.skill.steps(situation.row, situation.previous, self._goal)
        return prospect(situation, self._tracker, arrival, steps)

    def obstacle(self) -> str | None:
        self._ground()
        if not self._trouble and self._route and (names := self._route.blockers()):
            return blockade(names)
        return self._trouble

    def _trimmed(self, hand: Hand) -> Array | float:
        """The action that has merely held the hand still, short of its goal, as against gravity or wind."""
        situation, last = self._situation, self._situation.action
        if last is None or self._tracker.margin > 0 or self.goal is not self._goal or np.abs(last).max() >= 1:
            self._stalled = 0
            return self._trim
        move, push = (
            (situation.row - situation.previous)[hand.columns],
            last @ hand.body.effect[:, hand.columns],
        )
        self._stalled = self._stalled + 1 if norm(move) < 0.3 * norm(push) else 0
        if self._stalled >= STALL + situation.mind.experience.lag:
            self._trim, self._stalled = last, 0
        return self._trim

    def _ground(self) -> None:
        situation, point, body = self._situation, self.point, self._body
        if not point or not body:
            return
        row, avoidances = situation.row, situation.avoidances
        if self._trouble and situation.learning and isinstance(self.skill, Hand):
            here = row[point.columns]
            if point.miss(here, here.clip(body.low[point.columns], body.high[point.columns])) > 1:
                # It has got beyond the range seen, so it can aim further.
                body = replace(body, low=np.minimum(body.low, row), high=np.maximum(body.high, row))
                self._body, self._grounded = body, None
        placed = bool(avoidances.binding and avoidances.columns & set(point.columns))
        if self._grounded and self._grounded[1] == avoidances.binding:
            read = list(
                {*self._condition.columns, *(avoidances.columns if placed else ())} - set(point.columns)
            )
            if (np.abs(row - self._grounded[0])[read] <= STIR * body.spread[read]).all():
                return
        self._grounded, self._waypoint = (row, avoidances.binding), (-1, self._goal)
        self._trim = 0.0
        self._goal, self._trouble = self._find(point, body, placed)
        sensed = avoidances.binding and situation.mind.layout.discrete[list(avoidances.columns)].any()
        is_far = is_maze(situation, point)
        self._route = Route(situation, point, self._goal, is_far) if placed or sensed or is_far else None

    def _find(self, point: Point, body: Body, placed: bool) -> tuple[Array, str | None]:
        """The goal, and why it does not meet the condition if it does not. `placed` avoidances bear on it."""
        row, avoidances = self._situation.row, self._situation.avoidances
        free = Search(
            self._condition, self._tracker.variables, point.columns, body, self._situation.mind.layout
        )
        search = (
            replace(free, forbidden=lambda rows: avoidances.margins(rows, rows).max(1)) if placed else free
        )
        goal, tolerance, feasible = search.ground(row, self._candidates(point, search), point.tolerance)
        if isinstance(self.skill, Handling):
            self.skill.tolerance = tolerance.min()
        if feasible:
            return goal, None
        there = row.copy()
        if placed:
            there[point.columns], _, feasible = free.ground(row, point.landmarks, point.tolerance)
        if feasible:
            return goal, contradiction(
                avoidances.to_blame(avoidances.margins(there[None], there[None])[0] > 0)
            )
        return goal, "no state that meets it is near any that the robot has been in"

    def _candidates(self, point: Point, search: Search) -> Array:
        """Where to look for the goal. A network is surest of those it has practised, if one will do."""
        is_practised = any(f.condition == self._condition.expanded for f in self._situation.mind.foci)
        if not self.is_body_network or is_practised or search.forbidden:
            return point.landmarks
        practised = search.meeting(self._situation.row, point.wanted)
        return practised if len(practised) else point.landmarks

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
        return (hand.act(*situation.ahead, self._still) + hand.spare(self._action)).clip(-1, 1)


def prospect(situation: Situation, tracker: Tracker, arrival: Array, steps: float) -> Prospect:
    practised = situation.scope.desires.get(tracker.desire.name, tracker.desire)
    record = situation.mind.records.get(practised.key)
    chance = max(record.competence, 0.1) if record and record.count else 0.5
    utility = tracker.desire.utility.value(arrival[None], situation.row[None], tracker.variables)[0]
    return Prospect(chance, steps, float(tame(utility)))


def steering(situation: Situation, tracker: Tracker) -> Steering | None:
    """The best single skill that the robot has for a desire's present stage, practised or not."""
    condition, body = tracker.desire.stages[tracker.stage], situation.mind.body
    lasting = is_lasting(tracker.desire, condition)
    if not body or not (
        found := _skill_for(situation.repertoire, body, condition, tracker.variables, lasting)
    ):
        return None
    return Steering(situation, tracker, found[0], as_read(found[1], situation, tracker))


def as_read(goals: Point | Margin, situation: Situation, tracker: Tracker) -> Point | Margin:
    """The same goals, in whichever copies of their columns the desire's present stage reads."""
    if not isinstance(goals, Point) or not (body := situation.mind.body):
        return goals
    copies = {body.original[column]: column for column in tracker.desire.stages[tracker.stage].columns}
    return replace(goals, columns=np.array([copies.get(body.original[c], c) for c in goals.columns]))


def _skill_for(
    repertoire: Repertoire, body: Body, condition: Condition, variables: dict[str, Array], lasting: bool
) -> tuple[Skill, Point | Margin] | None:
    mind = repertoire.mind
    affected = {body.original[column] for column in condition.columns if body.affected[column]}

    def fitness(skill: Control | Lent) -> tuple[int, ...]:
        columns = set(body.original[skill.goals.columns]) if isinstance(skill.goals, Point) else set()
        is_apt = isinstance(skill, Control) and skill.lasting == lasting
        return len(columns & affected), is_apt, -len(columns), skill.lessons

    if (practised := repertoire.skill(mind.focus(condition.expanded, lasting))) and practised.lessons:
        return practised, practised.goals

    things = repertoire.touched(condition.columns)
    skills: list[Control | Lent] = [skill for skill in mind.skills if skill.lessons]
    skills += filter(None, map(repertoire.learned, things))
    affected |= {
        column for thing in things if repertoire.learned(thing) for column in repertoire.things[thing]
    }
    best = max(skills, key=fitness, default=None)
    covered = fitness(best)[0] if best else 0
    if not covered or covered < len(affected):
        for skill in skills:
            if isinstance(skill.goals, Margin) and _agrees(mind, skill.goals, condition, variables):
                return skill, skill.goals
        if affected and not covered and body.driven[list(affected)].all() and len(mind.experience):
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
