"""The quick ways to set a part: move a thing, work a switch, or take the hand somewhere."""

from collections.abc import Callable
from functools import partial

import numpy as np

from horme.arrays import Array, norm
from horme.motivation.acting.routes import waypoints
from horme.motivation.state.repertoire import Part
from horme.motivation.state.situation import Situation
from horme.skills.aiming import SHOTS, aim
from horme.skills.effects import Effect, Manoeuvre
from horme.skills.limb import GRIPPING, Actions

PLACED = 0.3  # the distance from its goal at which a thing is no longer pushed, in tolerances


class Handling:
    """A skill for one episode, made of effects.

    `is_content` says whether the part will do where it is. `anew` lets go first of whatever is held.
    """

    def __init__(
        self, situation: Situation, part: Part, is_content: Callable[[], bool] = bool, *, anew: bool = False
    ) -> None:
        self._situation, self._part, self._limb = situation, part, situation.limb
        self._is_content = is_content
        self.stride = self._limb.hand.stride
        self.tolerance = self._limb.workspace.size / 2
        self.arrived = False  # it has done what it can, and is keeping things as they are
        self.is_watching = False  # how a shot ends
        self._goal: Array = np.empty(0)
        self._grabs = 0
        # `Loads` screens a thing. The forward model would take it to follow the hand all the time.
        read = self._limb.hand.body.original[list(situation.avoidances.columns)]
        self._is_only_concern = part.kind == "thing" and set(read.tolist()) <= set(part.own)
        if not situation.avoidances.columns.isdisjoint(self._limb.workspace.hand):
            self._limb.router = partial(waypoints, situation)
        self._moves = self._run(anew)

    def act(self, row: Array, previous: Array, goal: Array, *, eager: bool = False) -> Array:
        self._goal = goal
        self._situation.shield.escorted |= self._is_only_concern
        return next(self._moves)

    def steps(self, row: Array, previous: Array, goal: Array) -> float:
        limb, size = self._limb, self._limb.workspace.size
        if self._part.kind == "grip":
            return GRIPPING * self.stride
        if not (effect := self._effect(goal)):
            return limb.hand.steps(row, previous, goal)
        anchor = self._part.number if self._part.kind == "thing" else effect.anchor
        chain = [*((each, each.anchor) for each in missing(self._situation, effect)), (effect, anchor)]
        strides = [each.strides(float(norm(limb.at(at) - limb.here)) / size) for each, at in chain]
        way = 0 if effect.kind == "switch" else 2 + 2 * norm(goal - limb.at(anchor)) / limb.hand.length
        return float(self.stride * (way + (0 if limb.holds(anchor) else sum(strides))))

    @property
    def _is_placed(self) -> bool:
        way = self._limb.workspace.flat(self._goal - self._limb.at(self._part.number))
        return bool(norm(way) < PLACED * self.tolerance)

    def _effect(self, goal: Array) -> Effect | None:
        repertoire, part = self._situation.repertoire, self._part
        if part.kind == "switch":
            return min(repertoire.setters(part.number), key=lambda e: abs(e.value - goal[0]), default=None)
        return repertoire.handle(part.number) if part.kind == "thing" else None

    def _run(self, anew: bool) -> Actions:
        limb = self._limb
        ways = {"hold": self._carry, "push": self._push, "drag": self._drag, "strike": self._strike}
        if anew:
            yield from limb.release()
        while True:
            effect, self.arrived, step = self._effect(self._goal), False, self._situation.step
            if effect:
                yield from ways.get(effect.kind, self._switch)(effect)
            elif self._part.kind == "hand":
                yield from self._reach()
            elif self._part.kind == "grip":
                yield from self._let_go()
            if step == self._situation.step:
                yield limb.towards(limb.here)

    def _carry(self, effect: Effect) -> Actions:
        limb, anchor = self._limb, self._part.number
        if not limb.holds(anchor):
            yield from self._wait()
            yield from self._grab(effect)
        if (yield from limb.carry(anchor, lambda: self._goal)):
            goal, self.arrived = self._goal, True
            while limb.holds(anchor) and norm(self._goal - goal) < limb.workspace.size:
                yield limb.towards(self._goal + limb.here - limb.at(anchor))

    def _push(self, effect: Effect) -> Actions:
        anchor = self._part.number
        yield from self._wait()
        if self._is_placed:
            return
        yield from prepare(self._situation, effect)
        for action in self._limb.push(effect, anchor, lambda: self._goal, PLACED * self.tolerance):
            goal = self._goal
            yield action
            if norm(self._goal - goal) > self._limb.workspace.size:  # a new leg may need a new stance
                return

    def _drag(self, effect: Effect) -> Actions:
        limb, anchor = self._limb, self._part.number
        yield from self._wait()
        yield from self._grab(effect)
        yield from limb.drag(effect.manoeuvre, anchor, lambda: self._goal, PLACED * self.tolerance)

    def _strike(self, effect: Effect) -> Actions:
        limb, anchor, here = self._limb, self._part.number, self._limb.here
        while limb.is_coasting(anchor):
            yield limb.towards(here)
        yield from self._wait()
        yield from prepare(self._situation, effect)
        start, flat = limb.at(anchor), limb.workspace.flat
        if self._is_placed:
            return
        blow = yield from limb.strike(effect, anchor, flat(aim(effect.shots, flat(self._goal - start))))
        here, past, fastest = limb.here, effect.shots.reshape(-1, 2, len(blow)), 0.0
        while limb.is_coasting(anchor):
            self.is_watching, was = True, limb.at(anchor)
            yield limb.towards(here)
            fastest = max(fastest, speed := float(norm(limb.at(anchor) - was)))
            # The episode may end at any step, so the shot is on record from when the thing has slowed.
            if (
                self._situation.learning
                and speed < fastest / 2
                and norm(shift := flat(limb.at(anchor) - start))
            ):
                at_rest = shift / (1 - (speed / fastest) ** 2)  # as steady friction would leave it
                effect.shots = np.concatenate([past, [[blow, at_rest]]])[-SHOTS:]
        self.is_watching = False

    def _grab(self, effect: Effect) -> Actions:
        limb, anchor = self._limb, self._part.number
        # What has just failed is not tried in the very same way.
        manoeuvre = varied(
            effect.manoeuvre, self._situation.rng, min(self._grabs, 2) * limb.workspace.size / 10
        )
        self._grabs += 1
        yield from prepare(self._situation, effect)
        yield from limb.approach(anchor, manoeuvre)
        yield from limb.engage(anchor, manoeuvre)

    def _switch(self, effect: Effect) -> Actions:
        if not is_set(self._situation, effect):
            yield from perform(self._situation, effect)
        here, self.arrived = self._limb.here, is_set(self._situation, effect)
        while is_set(self._situation, effect):
            yield self._limb.towards(here)

    def _reach(self) -> Actions:
        yield from self._limb.release()
        yield from self._limb.travel(lambda: self._goal, 0.2)
        self.arrived = True
        while True:
            yield self._limb.towards(self._goal)

    def _let_go(self) -> Actions:
        yield from self._limb.release()
        self.arrived, here = True, self._limb.here
        while True:
            yield self._limb.towards(here)

    def _wait(self) -> Actions:
        """Leave a thing alone while it lies where it is wanted."""
        limb, here = self._limb, self._limb.here
        while self._is_content():
            self.arrived = True
            yield limb.towards(here)
        self.arrived = False


def varied(manoeuvre: Manoeuvre, rng: np.random.Generator, spread: float) -> Manoeuvre:
    offset = rng.normal(manoeuvre.offset, spread)
    return Manoeuvre(manoeuvre.side, offset, manoeuvre.before, manoeuvre.after)


def is_set(situation: Situation, effect: Effect, row: Array | None = None) -> bool:
    """Whether a switch is as an effect would leave it."""
    assert situation.mind.body
    return effect.sets((situation.row if row is None else row)[effect.column], situation.mind.body)


def is_high(situation: Situation, column: int, value: float) -> bool:
    """Whether a value lies in the upper half of a switch's range."""
    body = situation.mind.body
    assert body
    values = [effect.value for effect in situation.mind.effects if effect.column == column]
    return bool(2 * value > min([body.low[column], *values]) + max([body.high[column], *values]))


def missing(situation: Situation, effect: Effect) -> list[Effect]:
    """The surest effect for each switch that is not as another effect needs it."""
    found = []
    for column, high in effect.needs.items():
        if column != effect.column and is_high(situation, column, situation.row[column]) != high:
            setters = situation.repertoire.setters(column)
            found += [each for each in setters if is_high(situation, column, each.value) == high][:1]
    return found


def prepare(situation: Situation, effect: Effect, under_way: tuple[Effect, ...] = ()) -> Actions:
    """Set the switches that an effect needs, and those that they need in turn."""
    for opener in missing(situation, effect):
        if not any(opener is other for other in under_way):
            yield from perform(situation, opener, (*under_way, effect))


def perform(situation: Situation, effect: Effect, under_way: tuple[Effect, ...] = ()) -> Actions:
    """Work a switch, and stay a moment for it to act."""
    limb = situation.limb
    yield from prepare(situation, effect, under_way)
    yield from limb.approach(effect.anchor, effect.manoeuvre)
    yield from limb.engage(effect.anchor, effect.manoeuvre)
    for _ in range(4 * limb.hand.stride):
        if not is_set(situation, effect):
            yield limb.towards(limb.at(effect.anchor) + effect.manoeuvre.offset)
