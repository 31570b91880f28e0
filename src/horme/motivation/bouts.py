"""Bouts of practice: the robot babbles, pokes, tries a goal or tests an operator."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from horme.arrays import Array
from horme.motivation import review
from horme.motivation.curiosity import Experiment
from horme.motivation.mind import Focus
from horme.motivation.pursuit import Pursuit
from horme.motivation.situation import Situation
from horme.motivation.steering import Steering
from horme.purpose import Desire
from horme.skills.control import Control
from horme.skills.goals import Point
from horme.skills.operators.sensors import action_code
from horme.skills.things import Hand, Thing

# Durations are in strides, the unit of skill time.
BOUT = 60
LONGEST_HOLD = 16
KEPT = 15
NOISE = 0.2
WHIM = 0.05
POKED = 700  # strides of effect after which poking is down to its least share
FRONTIER = 0.3
LEAD_IN = 0.3


class Move(NamedTuple):
    action: Array
    blind: bool = False


Moves = Iterator[Move]


class Bouts:
    def __init__(self, situation: Situation) -> None:
        self._situation = situation
        self.mind, self.scope, self.rng = situation.mind, situation.scope, situation.rng
        self.aim: Array | None = None  # a row that holds the present goal, and NaN elsewhere
        self.skill: Control | None = None  # the one being practised
        self._pursuit: Pursuit | None = None
        self._unfinished: int | None = None  # the action whose test was put off by new rules

    def one(self, desire: Desire | None, *, only_new: bool = False) -> Moves:
        """One bout. With `only_new`, it is empty if the operators have nothing left to test."""
        began, self._pursuit, self.aim = self._steps, None, None
        if self._situation.planner:
            yield from self._experiment(only_new)
        elif self.mind.discrete:
            yield Move(action_code(self.mind.actions, 0))
        else:
            if self.mind.working.living:
                self._chose(
                    f"practice at '{desire.name}'" if desire else "play",
                    1,
                    1 - self.mind.record(desire).competence if desire else 1,
                )
            yield from self._exercise(desire)
            if self._steps == began:
                yield from self._babble(1)

    def pick_desire(self) -> Desire | None:
        """The less competent the robot is at a desire, the more it practises it."""
        if not (desires := review.wanted(self.scope)):
            return None
        return desires[self._pick([1.1 - self.mind.record(desire).competence for desire in desires])]

    def pursue(self, desire: Desire) -> Pursuit:
        self._pursuit = Pursuit(self._situation, desire, desire.draw(self.rng, self.mind.experience.rows))
        self._pursuit.observe()
        return self._pursuit

    def is_held(self, pursuit: Pursuit) -> bool:
        """Whether the goal has stayed true for long enough. It also notes the skill at work, and its goal."""
        self._follow()
        hold = pursuit.desire.hold
        return hold is not None and pursuit.held >= hold + KEPT * self.stride

    def _experiment(self, only_new: bool) -> Moves:
        experiment, mind = Experiment(self._situation, self._is_blocked), self.mind
        mind.working.is_exhausted = not experiment.is_new
        if only_new and not experiment.is_new:
            return
        if experiment.action != self._unfinished:  # or else it is the same choice, planned again
            self._chose(experiment.goal, experiment.interest, mind.discovery)
        while (action := experiment.act()) is not None:
            yield Move(action)
        self._unfinished = None if experiment.is_over else experiment.action

    def _is_blocked(self) -> bool:
        return any(self.pursue(desire).obstacle() for desire in review.wanted(self.scope))

    def _chose(self, goal: str, interest: float, expected: float) -> None:
        self.mind.diary.chose(
            self.mind.steps, "curiosity", {"curiosity": {"curiosity": (interest, expected)}}, goal=goal
        )

    def _exercise(self, desire: Desire | None) -> Moves:
        mind, rng = self.mind, self.rng
        if not mind.body:
            yield from self._babble(
                10 if mind.discrete is False else 1, longest=4 if mind.discrete is False else 1
            )
            return
        foci = [focus for focus in self._foci(desire) if focus]
        if not foci:
            yield from self._babble(10)
            return
        focus = foci[self._pick([1 if f.skill or f.things else 0.01 for f in foci])]
        self.skill = skill = focus.skill
        pursuit = self.pursue(desire) if desire and skill else None
        if not skill or not skill.lessons or rng.random() < self._exploring(focus, skill):
            yield from self._explore(focus, 50)
            return
        if focus.things and rng.random() < LEAD_IN:
            yield from self._explore(focus, int(rng.integers(6, 16)))
        if isinstance(point := skill.goals, Point) and (not pursuit or rng.random() < FRONTIER):
            self._pursuit = None
            yield from self._visit(skill, point)
            yield from self._explore(focus, int(rng.integers(1, 17)))
        elif pursuit:
            hold = pursuit.desire.hold
            end = np.inf if hold is None else self._steps + hold + BOUT * skill.stride * len(foci)
            while self._steps < end and not self.is_held(pursuit):
                yield from self._noisily(pursuit.act(eager=True))

    def _foci(self, desire: Desire | None) -> list[Focus | None]:
        if not desire:
            return review.foci(self.mind, self.scope)
        return [self.mind.focus(stage.expanded, review.is_lasting(desire, stage)) for stage in desire.stages]

    def _exploring(self, focus: Focus, skill: Control) -> float:
        """The share of bouts that explore with no goal. It falls as experience of effects grows."""
        if isinstance(skill.goals, Point) and len(skill.goals.hand):
            effects = sum(self._tally(thing, way)[1] for thing in focus.things for way in ("grab", "shove"))
            return max(0.1, 1 - effects / (POKED * skill.stride))
        return max(0.05, 0.5 - self.mind.steps / (4000 * skill.stride))

    def _visit(self, skill: Control, point: Point) -> Moves:
        """Head for a place that has seldom been reached."""
        rows = np.tile(self._row, (len(point.landmarks), 1))
        rows[:, point.columns] = point.landmarks
        allowed = (self._situation.avoidances.margins(rows, rows) <= 0).all(1)
        goal = point.landmarks[self._pick((allowed + 1e-12) / point.visits)]
        self._aim(point, goal)
        for _ in range(BOUT):
            if point.miss(self._row[point.columns], goal) <= 1:
                return
            yield from self._noisily(skill.act(self._row, self._situation.previous, goal, eager=True))

    def _noisily(self, action: Array) -> Moves:
        if self.rng.random() < WHIM * (2 if self.mind.actions.choices else 1):
            action = self._random_action()
        elif not self.mind.actions.choices:
            action = np.clip(action + self.rng.normal(0, NOISE, action.shape), -1, 1)
        for _ in range(self.stride):
            yield Move(action)
            self._follow()

    def _explore(self, focus: Focus, strides: int) -> Moves:
        """Poke the things in focus, in the ways that have had most effect, or babble if there are none."""
        if not focus.things:
            yield from self._babble(strides)
            return
        end = self._steps + strides * self.stride
        ways = [(thing, way) for thing in focus.things for way in ("grab", "shove")]
        while self._steps < end:
            tallies = [self._tally(thing, way) for thing, way in ways]
            chosen = self._pick([(effects + 5) / (steps + 50) for steps, effects in tallies])
            thing, way = ways[chosen]
            assert self.mind.body
            hand = Hand(self.mind.body, thing.hand)
            for action in self._poke(hand, thing, way):
                self._follow()
                yield Move(action)
                tallies[chosen][0] += 1
                tallies[chosen][1] += int(thing.moved(self._situation.previous, self._row, hand.length))
                if self._steps >= end:
                    return

    def _poke(self, hand: Hand, thing: Thing, way: str) -> Iterator[Array]:
        """Come from some side. Then close in, change the spare actions and move away; or push through."""
        rng, size = self.rng, len(thing.columns)
        side, aim, away = rng.normal(0, hand.length * np.array([[0.8], [0.3], [0.6]]), (3, size))
        before, after = (hand.spare(np.sign(self._random_action())) for _ in range(2))
        if way == "grab":
            phases = [(5, side, before), (4, aim, before), (3, aim, after), (5, None, after)]
        else:
            side *= 1.2 * hand.length / np.linalg.norm(side)
            phases = [(4, side, before), (int(rng.integers(3, 8)), aim - rng.uniform(0, 0.7) * side, before)]
        for strides, offset, spare in phases:
            for _ in range(strides * hand.stride):
                goal = (
                    self._row[thing.hand] + away / hand.stride
                    if offset is None
                    else self._row[thing.columns] + offset
                )
                action = hand.act(self._row, self._situation.previous, goal) + spare
                yield self.mind.actions.nearest(action + rng.normal(0, 0.1, len(action)))

    def _babble(self, strides: int, longest: int = LONGEST_HOLD) -> Moves:
        """Random actions, each held for a random time, as in Dabney et al. (2021)."""
        end = self._steps + strides * self.stride
        while self._steps < end:
            hold = int((longest * self.stride + 1) ** self.rng.random())
            yield from [Move(self._random_action(), blind=True)] * hold

    def _random_action(self) -> Array:
        return self.mind.actions.nearest(self.rng.normal(0, 1, self.mind.actions.size))

    def _follow(self) -> None:
        if not self._pursuit:
            return
        self._pursuit.observe()
        self.aim = None
        if isinstance(plan := self._pursuit.plan, Steering):
            self.skill = plan.skill if isinstance(plan.skill, Control) else self.skill
            if plan.point:
                self._aim(plan.point, plan.goal)

    def _aim(self, point: Point, goal: Array) -> None:
        self.aim = np.full(len(self._row), np.nan)
        self.aim[point.columns] = goal

    def _tally(self, thing: Thing, way: str) -> list[int]:
        return self.mind.pokes.setdefault(f"{way} {thing.columns.tolist()}", [0, 0])

    def _pick(self, weights: Array | list[float]) -> int:
        return int(self.rng.choice(len(weights), p=np.divide(weights, np.sum(weights))))

    @property
    def stride(self) -> int:
        return self.skill.stride if self.skill else 1

    @property
    def _steps(self) -> int:
        return self._situation.step

    @property
    def _row(self) -> Array:
        return self._situation.row
