"""Practising a mission with continuous control: pursue it, head for rare places, or explore."""

import numpy as np

from horme.arrays import Array, draw
from horme.motivation.acting.handling import Handling
from horme.motivation.acting.pursuit import Pursuit
from horme.motivation.practising import poking
from horme.motivation.practising.poking import LONGEST_HOLD, Move, Moves
from horme.motivation.state import aims
from horme.motivation.state.mind import Focus
from horme.motivation.state.situation import Situation
from horme.purpose import Desire, Own
from horme.skills.control import Control, Lent
from horme.skills.goals import Point

# Durations are in strides, the unit of skill time.
BOUT = 60
KEPT = 15
NOISE = 0.2
WHIM = 0.05
POKED = 700  # strides of effect after which poking is down to its least share
FRONTIER = 0.3
LEAD_IN = 0.3


class Exercise:
    def __init__(self, situation: Situation) -> None:
        self._situation, self._mind, self._rng = situation, situation.mind, situation.rng
        self.aim: Array | None = None  # a row that holds the present goal, and NaN elsewhere
        self.skill: Control | Lent | None = None  # the one being practised
        self.stride = 1
        self._pursuit: Pursuit | None = None

    def clear(self) -> None:
        self._pursuit = self.aim = self.skill = None

    def pursue(self, desire: Desire, given: dict[str, Array] | None = None) -> Pursuit:
        self._pursuit = Pursuit(
            self._situation, desire, desire.draw(self._rng, self._situation.remembered, given)
        )
        self._pursuit.observe()
        return self._pursuit

    def is_held(self, pursuit: Pursuit) -> bool:
        """Whether the goal has stayed true for long enough. It also notes the skill at work, and its goal."""
        self._follow()
        hold = pursuit.desire.hold
        return hold is not None and pursuit.held >= hold + KEPT * self.stride

    def babble(self, strides: int, longest: int = LONGEST_HOLD) -> Moves:
        return poking.babble(self._situation, strides * self.stride, longest * self.stride)

    def bout(self, desire: Desire) -> Moves:
        mind, rng = self._mind, self._rng
        foci = [
            f for stage in desire.stages if (f := mind.focus(stage.expanded, aims.is_lasting(desire, stage)))
        ]
        if not foci:
            yield from self.babble(10)
            return
        focus = foci[draw(rng, [1 if f.skill or f.things else 0.01 for f in foci])]
        skill, pursuit = self._situation.repertoire.skill(focus), self.pursue(desire)
        if pursuit.is_quick and any(part.kind != "hand" for part in pursuit.parts):
            yield from self._attempt(pursuit, len(foci) * len(pursuit.parts))
            return
        self.skill, self.stride = None if pursuit.is_quick else skill, skill.stride if skill else self.stride
        if (
            not skill
            or not (skill.lessons or pursuit.is_quick)
            or rng.random() < self._exploring(focus, skill)
        ):
            yield from self._explore(focus, 50)
            return
        if focus.things and not pursuit.is_quick and rng.random() < LEAD_IN:
            yield from self._explore(focus, int(rng.integers(6, 16)))
        if isinstance(point := skill.goals, Point) and (isinstance(desire, Own) or rng.random() < FRONTIER):
            self._pursuit = None
            yield from self._visit(None if pursuit.is_quick else skill, point)
            yield from self._explore(focus, int(rng.integers(1, 17)))
            for _ in range(0 if focus.things else 8):  # new ground is worth going on from
                if point.miss(self._situation.row[point.columns], point.landmarks).min() > 1:
                    yield from self.babble(8)
        else:
            yield from self._attempt(pursuit, len(foci))

    def _attempt(self, pursuit: Pursuit, steps: int) -> Moves:
        """Pursue a goal for as long as some steps of a chain should take. A quick way needs no noise."""
        hold, situation = pursuit.desire.hold, self._situation
        end = np.inf if hold is None else situation.step + hold + BOUT * pursuit.stride * steps
        while situation.step < end and not self.is_held(pursuit):
            if not pursuit.is_quick:
                yield from self._noisily(pursuit.act(eager=True))
            elif pursuit.status == "running" or _is_watching(pursuit):
                yield Move(pursuit.act())
            else:
                return

    def _exploring(self, focus: Focus, skill: Control | Lent) -> float:
        """The share of bouts that explore with no goal. It falls as experience of effects grows."""
        if isinstance(skill.goals, Point) and len(skill.goals.hand):
            return max(0.1, 1 - poking.stirred(self._situation, focus.things) / (POKED * skill.stride))
        return max(0.05, 0.5 - self._mind.steps / (4000 * skill.stride))

    def _visit(self, skill: Control | Lent | None, point: Point) -> Moves:
        """Head for a place that has seldom been reached: with a skill, or else by the quick way."""
        situation = self._situation
        rows = np.tile(situation.row, (len(point.landmarks), 1))
        rows[:, point.columns] = point.landmarks
        allowed = (situation.avoidances.margins(rows, rows) <= 0).all(1)
        # A sliver beside a wall is seldom reached too, but it is no frontier if its neighbours often are.
        goal = point.landmarks[
            draw(self._rng, (allowed + 1e-12) / point.visits / (1 if skill else point.crowding))
        ]
        if not skill:
            mission = aims.own_mission(situation.repertoire, point.columns.tolist())
            yield from self._attempt(self.pursue(mission, {"_goal": goal}), 4)
            self._pursuit = None
            return
        self._aim(point, goal)
        for _ in range(BOUT):
            if point.miss(situation.row[point.columns], goal) <= 1:
                return
            yield from self._noisily(skill.act(*situation.ahead, goal, eager=True))

    def _noisily(self, action: Array) -> Moves:
        choices = self._mind.actions.choices
        if self._rng.random() < WHIM * (2 if choices else 1):
            action = poking.random_action(self._situation)
        elif not choices:
            action = np.clip(action + self._rng.normal(0, NOISE, action.shape), -1, 1)
        for _ in range(self.stride):
            yield Move(action)
            self._follow()

    def _explore(self, focus: Focus, strides: int) -> Moves:
        """Poke the things in focus, or babble if there are none."""
        if not focus.things:
            yield from self.babble(strides)
            return
        for move in poking.poke(self._situation, focus.things, strides * self.stride):
            self._follow()
            yield move

    def _follow(self) -> None:
        if not self._pursuit:
            return
        self._pursuit.observe()
        self.aim = None
        if steering := self._pursuit.steering:
            self.stride = steering.stride
            self.skill = steering.skill if isinstance(steering.skill, Control | Lent) else self.skill
            if steering.point:
                self._aim(steering.point, steering.goal)

    def _aim(self, point: Point, goal: Array) -> None:
        assert self._mind.body
        self.aim = np.full(len(self._situation.row), np.nan)
        self.aim[point.columns] = self.aim[self._mind.body.original[point.columns]] = goal


def _is_watching(pursuit: Pursuit) -> bool:
    skill = pursuit.steering and pursuit.steering.skill
    return isinstance(skill, Handling) and skill.is_watching
