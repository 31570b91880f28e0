"""Moves of the hand among things. Each is a generator of actions that reads the present row as it goes."""

import itertools
from collections.abc import Callable, Generator, Iterator
from typing import Protocol

import numpy as np

from horme.arrays import Array, norm
from horme.skills.body import Body
from horme.skills.effects import Effect, Manoeuvre
from horme.skills.things import Hand, is_move
from horme.skills.workspace import Workspace

# Lengths are in units of what counts as near, and times in strides.
CLEARANCE = 2.0
STANDOFF = 2.0
SLIP = 0.6
PLAY = 4.0  # how far a hand may lead a thing that it drags, as with open fingers round a handle
BERTHS = 0.7, 1.2, 0.1, 1.7  # from the hand to a thing that it is to push, in the order tried
PATIENCE = 2
GRIPPING = 3
DETOUR = 60
# The stance for a strike, in units of the distance from hand to thing as they touch.
WIND_UP = 0.38
HOVER = 0.5  # a hand that rubs on the surface strikes unevenly
STEADY = 0.03  # since the speed at the touch depends on when in a step it comes
STILL = 0.1  # the most that it may have moved in its last step

Target = Callable[[], Array]
Actions = Iterator[Array]


class Senses(Protocol):
    row: Array
    previous: Array

    @property
    def ahead(self) -> tuple[Array, Array]: ...


class Limb:
    """The hand through one episode. `loose` gives the things that it keeps clear of."""

    def __init__(
        self, senses: Senses, body: Body, workspace: Workspace, loose: Callable[[], list[int]]
    ) -> None:
        self._senses, self.workspace, self._loose = senses, workspace, loose
        self.hand, self._size, self._up = Hand(body, workspace.hand), workspace.size, workspace.up
        self._ceiling = max(body.low[workspace.hand] @ self._up, body.high[workspace.hand] @ self._up)
        self.spare = np.zeros(len(body.effect))
        self._spared = self.spare, self.spare  # with its part that leaves the hand where it is
        self._berths = itertools.cycle(BERTHS)
        self._berth = next(self._berths)
        self.router: Callable[[Array], Target | None] = lambda _: None  # waypoints to a goal, if it needs any
        self._drops = 0  # of things on their way
        self._gripped: tuple[int, Manoeuvre, Array] | None = None  # with the gap from it to the hand

    @property
    def here(self) -> Array:
        return self._senses.row[self.workspace.hand]

    @property
    def is_engaged(self) -> bool:
        return self._gripped is not None

    def at(self, anchor: int) -> Array:
        return self._senses.row[self.workspace.things[anchor]]

    def holds(self, anchor: int) -> bool:
        """Whether the hand has closed on the thing, and it has kept up since."""
        if not self._gripped or self._gripped[0] != anchor:
            return False
        return bool(norm(self.here - self.at(anchor) - self._gripped[2]) < SLIP * self._size)

    def towards(self, target: Array) -> Array:
        action = self.hand.wanted(*self._senses.ahead, target)
        if self._spared[0] is not self.spare:
            self._spared = self.spare, self.hand.spare(self.spare)
        return (action / max(np.abs(action).max(), 1) + self._spared[1]).clip(-1, 1)

    def go(self, target: Target, near: float) -> Generator[Array, None, bool]:
        """Straight to a target, until near it or getting no nearer. Returns whether it came near."""
        best, waited = np.inf, 0
        while (distance := float(norm(target() - self.here)) / self._size) > near:
            best, waited = (distance, 0) if distance < best - 0.04 else (best, waited + 1)
            if waited > PATIENCE * self.hand.stride / (1.1 - self.hand.momentum):
                return False
            yield self.towards(target())
        return True

    def travel(self, target: Target, near: float, around: int | None = None) -> Actions:
        """To a target over the top of everything or, where there is no up, `around` a thing."""
        size, up, flat = self._size, self._up, self.workspace.flat
        if not up.any():
            yield from self._detour(target())
            if around is not None:
                yield from self._skirt(target, around)
            yield from self.go(target, near)
            return
        carried = self._gripped[0] if self._gripped else None
        # A review may have found new things since this move began.
        loose = (anchor for anchor in self._loose() if anchor in self.workspace.things)
        tops = [float(self.at(anchor) @ up) for anchor in loose if anchor != carried]
        floor = max([self.workspace.ground, *tops]) + CLEARANCE * size
        if self._gripped:  # it hangs below the hand, and what has knocked it out once may do so again
            floor += max(float(self._gripped[2] @ up), 0) + self._drops * size

        def above(point: Array) -> Array:
            return point + max(min(floor, self._ceiling) - point @ up, 0) * up

        for _ in range(2):
            if norm(flat(target() - self.here)) < 0.5 * size:
                break
            # A thing may be lifted from beside a wall, as out of a box.
            yield from self.go(lambda: above(self.here), 0.5 if carried is None else 0.1)
            yield from self._detour(above(target()))
            if (yield from self.go(lambda: above(target()), max(near, 0.3))):
                break
            floor = max(floor, float(target() @ up)) + size  # something is in the way, such as a shelf's edge
        yield from self.go(target, near)

    def approach(self, anchor: int, manoeuvre: Manoeuvre) -> Actions:
        """Let go of what is held, and stand off from a thing."""
        yield from self.release()
        self.spare, side = manoeuvre.before, manoeuvre.side
        aside = manoeuvre.offset - (manoeuvre.offset @ side) * side + STANDOFF * self._size * side
        yield from self.travel(lambda: self.at(anchor) + aside, 0.25, anchor)

    def engage(self, anchor: int, manoeuvre: Manoeuvre) -> Actions:
        """Close in, and change the spare actions."""
        yield from self.go(lambda: self.at(anchor) + manoeuvre.offset, 0.12)
        yield from self._set_spare(manoeuvre.after, GRIPPING)
        self._gripped = anchor, manoeuvre, self.here - self.at(anchor)

    def withdraw(self, side: Array) -> Actions:
        target = self.here + CLEARANCE * self._size * (self._up if self._up.any() else side)
        yield from self.go(lambda: target, 0.6)

    def release(self) -> Actions:
        if self._gripped:
            anchor, manoeuvre, _ = self._gripped
            is_near, self._gripped = norm(self.here - self.at(anchor)) < 1.5 * self._size, None
            if is_near:
                yield from self._set_spare(manoeuvre.before, GRIPPING - 1)
                yield from self.withdraw(manoeuvre.side)

    def carry(self, anchor: int, goal: Target) -> Generator[Array, None, bool]:
        """Take a held thing to a goal. Returns whether it is still held."""
        start = self.at(anchor)
        for action in self.travel(lambda: goal() + self.here - self.at(anchor), 0.1):
            if not self.holds(anchor):
                self._drops += bool((self.at(anchor) - start) @ self._up > SLIP * self._size)
                break
            yield action
        return self.holds(anchor)

    def push(self, effect: Effect, anchor: int, goal: Target, near: float) -> Actions:
        """Get behind a thing and push it until it is `near` a goal, or the hand is no longer behind it."""
        size, flat, radius = self._size, self.workspace.flat, effect.value
        lift = effect.manoeuvre.offset - flat(effect.manoeuvre.offset)

        def ahead() -> Array:
            return (way := flat(goal() - self.at(anchor))) / (norm(way) + 1e-12)

        def stance() -> tuple[float, Array]:
            """How far the hand is behind the thing, and the way back to the line."""
            gap = self.at(anchor) + lift - self.here
            return gap @ ahead(), gap - (gap @ ahead()) * ahead()

        yield from self.release()
        self.spare = effect.manoeuvre.before
        behind, aside = stance()
        if behind < 0.5 * radius or norm(aside) > 0.7 * behind or abs(aside @ self._up) > size:
            yield from self.travel(
                lambda: self.at(anchor) + lift - (radius + self._berth * size) * ahead(), 0.35, anchor
            )
            if abs(stance()[1] @ self._up) > 0.5 * size:  # it has come down on something
                self._berth = next(self._berths)
        for far in self._sliding(anchor, goal, near):
            behind, aside = stance()
            if behind < 0.3 * radius:
                return
            speed = (self.at(anchor) - self._senses.previous[self.workspace.things[anchor]]) @ ahead()
            press = np.clip(far / 2 - 1.5 * speed, 0, 0.6 * size) * max(1 - norm(flat(aside)) / radius, 0)
            yield self.towards(self.here + aside + (max(behind - radius, 0) * 0.7 + press) * ahead())

    def strike(self, effect: Effect, anchor: int, blow: Array) -> Generator[Array, None, Array]:
        """Hit a thing from a measured stance. Returns the blow, cut down to the hand's top speed."""
        radius, hand, ahead = effect.value, self.hand, blow / norm(blow)
        height = max(float(effect.manoeuvre.offset @ self._up), 0) + HOVER * radius
        stance = self.at(anchor) + height * self._up - (1 + WIND_UP) * radius * ahead
        yield from self.release()
        self.spare = effect.manoeuvre.before
        yield from self.travel(lambda: stance, STEADY * radius / self._size, anchor)
        for _ in range(2 * hand.stride):  # it may have come upon the stance at speed
            if norm(self.here - self._senses.previous[self.workspace.hand]) > STILL * radius:
                yield self.towards(stance)
        action = ahead @ hand.inverse / norm(ahead @ hand.inverse)
        power = min(norm(blow), 1 / np.abs(action).max())
        # It follows through, since the first touch may come at any moment of a step.
        waited = through = 0
        while through < 2 * hand.stride and waited < 8 * hand.stride:
            aside = stance - self.here - (stance - self.here) @ ahead * ahead
            move = power * action + aside @ hand.inverse * (1 - hand.momentum)
            yield (move + hand.spare(self.spare)).clip(-1, 1)
            waited, through = waited + 1, through + (through > 0 or self.is_coasting(anchor))
        return power * ahead

    def is_coasting(self, anchor: int) -> bool:
        was = self._senses.previous[self.workspace.things[anchor]]
        return bool(is_move(self.at(anchor) - was, self._size / self.hand.stride))

    def drag(self, manoeuvre: Manoeuvre, anchor: int, goal: Target, near: float) -> Actions:
        """Draw an engaged thing along the surface until it is `near` a goal, or the hand slips off."""
        size, flat = self._size, self.workspace.flat
        for far in self._sliding(anchor, goal, near):
            ahead, gap = flat(goal() - self.at(anchor)) / far, self.at(anchor) + manoeuvre.offset - self.here
            if norm(flat(gap)) > PLAY * size:
                return
            yield self.towards(self.here + gap - (gap @ ahead) * ahead + min(far, size) * ahead)

    def _detour(self, goal: Array) -> Actions:
        """Follow waypoints until the way to a goal is clear."""
        if waypoint := self.router(goal):
            for _ in range(DETOUR * self.hand.stride):
                if (there := waypoint()) is goal:
                    return
                yield self.towards(there)

    def _sliding(self, anchor: int, goal: Target, near: float) -> Iterator[float]:
        """How far a thing has to go along the surface, at each step until it is `near` or gets no nearer."""
        best, waited, flat = np.inf, 0, self.workspace.flat
        while (far := float(norm(flat(goal() - self.at(anchor))))) > near and waited < 6 * self.hand.stride:
            best, waited = (far, 0) if far < best - 0.03 * self._size else (best, waited + 1)
            yield far

    def _set_spare(self, spare: Array, strides: int) -> Actions:
        changes, self.spare, here = norm(spare - self.spare) > 0.1, spare, self.here
        for _ in range(strides * self.hand.stride if changes else 0):
            yield self.towards(here)

    def _skirt(self, target: Target, anchor: int) -> Actions:
        """Circle a thing until it is no longer in the way."""
        for _ in range(12 * self.hand.stride):
            mine, theirs = self.here - self.at(anchor), target() - self.at(anchor)
            if mine @ theirs > 0.6 * norm(mine) * norm(theirs):
                return
            outwards = mine / (norm(mine) + 1e-12)
            along = theirs - (theirs @ outwards) * outwards + 1e-9 * np.roll(outwards, 1)
            turned = outwards + 0.8 * along / (norm(along) + 1e-300)
            yield self.towards(self.at(anchor) + 1.2 * norm(theirs) * turned / norm(turned))
