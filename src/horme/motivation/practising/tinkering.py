"""Trying manoeuvres on things: new ones to discover effects, and known ones to master them."""

from dataclasses import replace

import numpy as np

from horme.arrays import Array, norm, thin
from horme.motivation.acting.handling import is_high, is_set, perform, prepare, varied
from horme.motivation.state.situation import Situation
from horme.skills.effects import Effect, Manoeuvre
from horme.skills.limb import Actions
from horme.skills.things import is_move

# Lengths are in units of what counts as near.
MOVED = 0.5
TUG = 2.0
FAINTEST = 1e-3  # the least change of a sensor that counts as an effect
COASTED = 3.0  # times the distance from hand to thing as they touch
LINGER = 10  # strides
SHOVES = "push", "strike"
MOST_EFFECTS = 12  # for each thing


def probe(situation: Situation, anchor: int) -> Actions:
    """Try something on a thing, perhaps after working a switch, if nothing has moved it yet."""
    mind, rng = situation.mind, situation.rng
    assert mind.workspace
    if not situation.repertoire.handle(anchor):
        switching = [e for e in mind.effects if e.kind == "switch" and e.works and e.anchor != anchor]
        for place in rng.permutation(len(switching))[:2]:
            if not is_set(situation, switching[place]) and rng.random() < 0.7:
                yield from perform(situation, switching[place])
    attempt = _tug(situation, anchor) or Attempt(situation, anchor, _invent(situation, anchor))
    yield from attempt.run()
    found = attempt.discover(None)
    situation.repertoire.note_probe(str(anchor), found)


def repeat(situation: Situation, effect: Effect) -> Actions:
    """Bring an effect about again, varying its manoeuvre the more, the less sure it is."""
    rng, limb, usual = situation.rng, situation.limb, effect.manoeuvre
    size, doubt = limb.workspace.size, (1 - effect.proficiency) * (not effect.serves)
    manoeuvre = varied(usual, rng, 0.25 * size * doubt * rng.random())
    up, aside = limb.workspace.up, limb.workspace.flat(usual.offset)
    # From above there is least in the way, and a thing that is gripped off centre slips out in time.
    is_askew = not usual.side @ up or (effect.kind == "hold" and norm(aside) > 0.1 * size)
    is_plain = effect.kind not in SHOVES and up.any() and is_askew and rng.random() < 3 / (3 + effect.tries)
    if effect.kind in SHOVES:
        has_failed = effect.results[-1:] == [0]
        way = _known_way(situation, effect.anchor) if has_failed else None
        manoeuvre = _shove(situation, manoeuvre.offset, usual.before, way)
    elif is_plain:
        usual = manoeuvre = Manoeuvre(up, np.zeros(len(up)), -usual.after, usual.after)
    yield from prepare(situation, effect)
    way = _known_way(situation, effect.anchor) if effect.kind == "drag" else None
    attempt = Attempt(situation, effect.anchor, manoeuvre, way)
    yield from attempt.run()
    if effect.kind == "push" and not situation.repertoire.effect("strike", effect.anchor):
        yield from attempt.linger()
    attempt.discover(effect)
    if effect.kind == "switch" and is_set(situation, effect, attempt.start):
        return
    if (success := attempt.caused(effect)) and effect.kind != "strike":  # aim rests on a steady stance
        effect.manoeuvre = replace(manoeuvre, offset=0.7 * usual.offset + 0.3 * manoeuvre.offset)
        if effect.kind == "push":
            effect.value += (attempt.contact - effect.value) / min(sum(effect.results) + 1, 5)
    if success or not is_plain:
        attempt.teach(effect, success)


def _invent(situation: Situation, anchor: int) -> Manoeuvre:
    """What has worked on other things, kin first; or else a grab from above or from a side, or a shove."""
    mind, rng, limb = situation.mind, situation.rng, situation.limb
    tries, up = len(mind.probes.get(str(anchor), [])), limb.workspace.up
    worked = [e for e in mind.effects if e.kind != "push" and e.works and e.anchor != anchor]
    if (kin := situation.repertoire.effect("hold", anchor)) and kin.anchor != anchor:
        return kin.manoeuvre
    if worked and tries >= 2 and rng.random() < 0.2:
        return worked[rng.integers(len(worked))].manoeuvre
    if tries % 8 < 2 and up.any():
        spare = limb.hand.spare(np.full(mind.actions.size, (-1.0) ** tries))
        return Manoeuvre(up, np.zeros(len(up)), spare, -spare)
    spare = limb.hand.spare(np.sign(rng.normal(size=mind.actions.size)))
    offset = rng.normal(0, limb.workspace.size * min(tries / 10, 1) * rng.random() ** 2, len(up))
    way = rng.random()
    if way < 0.3:
        return _shove(situation, offset, spare)
    side = up if way > 0.4 and up.any() else _shove(situation, offset, spare).side
    return Manoeuvre(side, offset, spare, spare if rng.random() < 0.15 else -spare)


def _tug(situation: Situation, anchor: int) -> "Attempt | None":
    """Now and then, for a thing that can at best be pushed: take it from above and draw it sideways."""
    mind, limb, handle = situation.mind, situation.limb, situation.repertoire.handle(anchor)
    tries, up = len(mind.probes.get(str(anchor), [])), limb.workspace.up
    if tries < 3 or not tries % 2 or not up.any() or (handle and handle.kind not in SHOVES):
        return None
    before, after = (limb.hand.spare(np.sign(situation.rng.normal(size=mind.actions.size))) for _ in range(2))
    offset = situation.rng.normal(0, limb.workspace.size * situation.rng.random() ** 3, len(up))
    return Attempt(situation, anchor, Manoeuvre(up, offset, before, after), _known_way(situation, anchor))


def _shove(situation: Situation, offset: Array, spare: Array, way: Array | None = None) -> Manoeuvre:
    workspace = situation.limb.workspace
    side = _any_way(situation) if way is None else -way
    return Manoeuvre(side, offset - workspace.flat(offset) - 0.3 * workspace.size * side, spare, spare)


def _any_way(situation: Situation) -> Array:
    workspace = situation.limb.workspace
    return (way := workspace.flat(situation.rng.normal(size=len(workspace.up)))) / norm(way)


def _known_way(situation: Situation, anchor: int) -> Array:
    """A direction in which a thing has been seen to go from where it now is, since it may be on a rail."""
    experience, workspace = situation.mind.experience, situation.limb.workspace
    index, columns = thin(np.arange(len(experience)), 2000), workspace.things[anchor]
    shifts = workspace.flat((experience.rows[index] - experience.rows[experience.first(index)])[:, columns])
    shift = workspace.flat((situation.row - situation.first)[columns])
    ways = (shifts - shift)[norm(shifts - shift) > MOVED * workspace.size]
    onwards = ways[ways @ shift > 0]
    if not len(ways := onwards if len(onwards) else ways):
        return _any_way(situation)
    return (way := ways[situation.rng.integers(len(ways))]) / norm(way)


class Attempt:
    """One manoeuvre, and what came of it. Given a `way`, the hand tugs along it before it withdraws."""

    def __init__(
        self, situation: Situation, anchor: int, manoeuvre: Manoeuvre, way: Array | None = None
    ) -> None:
        self._situation, self._anchor, self._manoeuvre, self._way = situation, anchor, manoeuvre, way
        self._limb, self._mind = situation.limb, situation.mind
        self._workspace = self._limb.workspace
        self._columns = self._workspace.things[anchor]
        self._rows = [situation.row]
        self._began = self._engaged = 0  # places in `_rows`

    @property
    def start(self) -> Array:
        return self._rows[self._began]

    @property
    def contact(self) -> float:
        """The least distance along the surface from the hand to the thing, while that was moving."""
        rows = np.array(self._rows[self._began :])
        moving = is_move(np.diff(rows[:, self._columns], axis=0), self._workspace.size)
        gaps = (rows[:, self._columns] - rows[:, self._workspace.hand])[1:][moving]
        nearest = min((norm(self._workspace.flat(gap)) for gap in gaps), default=0)
        return float(max(nearest, 0.3 * self._workspace.size))

    @property
    def _has_coasted(self) -> bool:
        """Whether the thing has gone far along the surface since the hand was last beside it."""
        rows, flat, contact = np.array(self._rows[self._began :]), self._workspace.flat, self.contact
        places = rows[:, self._columns]
        beside = places[norm(places - rows[:, self._workspace.hand]) < 1.5 * contact]
        return bool(len(beside) and norm(flat(places[-1] - beside[-1])) > COASTED * contact)

    def run(self) -> Actions:
        limb, anchor, manoeuvre = self._limb, self._anchor, self._manoeuvre
        yield from self._watch(limb.approach(anchor, manoeuvre))
        self._began = len(self._rows) - 1
        yield from self._watch(limb.engage(anchor, manoeuvre))
        self._engaged = len(self._rows) - 1
        if self._way is not None:
            goal = limb.at(anchor) + TUG * self._workspace.size * self._way
            yield from self._watch(limb.drag(manoeuvre, anchor, lambda: goal, MOVED * self._workspace.size))
        yield from self._watch(limb.withdraw(manoeuvre.side))

    def linger(self) -> Actions:
        """Keep still for a while, to see whether the thing coasts far."""
        limb, here = self._limb, self._limb.here
        for _ in range(LINGER * limb.hand.stride):
            if not limb.is_coasting(self._anchor) or self._has_coasted:
                return
            yield limb.towards(here)
            self._rows.append(self._situation.row)

    def caused(self, effect: Effect) -> bool:
        rows, size = self._rows, self._workspace.size
        if effect.kind == "switch":
            return any(is_set(self._situation, effect, row) for row in (rows[self._engaged], rows[-1]))
        if effect.kind == "hold":
            away = self._workspace.up if self._workspace.up.any() else self._manoeuvre.side
            return self._limb.holds(self._anchor) and bool(self._shift(self._engaged) @ away > 0.8 * size)
        if effect.kind == "drag":
            return self._way is not None and bool(self._shift(self._engaged) @ self._way > 2 * MOVED * size)
        shift = self._workspace.flat(self._shift(self._began))
        return bool(-shift @ self._manoeuvre.side > max(MOVED * size, 0.85 * norm(shift)))

    def teach(self, effect: Effect, success: bool) -> None:
        workspace, stride = self._workspace, self._limb.hand.stride
        rows = np.array(self._rows[: self._engaged + 1])
        hand = rows[:, workspace.hand]
        path = [norm(rows[:, self._columns] - hand), stride * norm(np.diff(hand, axis=0, prepend=hand[:1]))]
        switches = sorted({each.column for each in self._mind.effects if each.kind == "switch"})
        high = {column: is_high(self._situation, column, self.start[column]) for column in switches}
        needs = effect.needs
        effect.note(success, high, np.transpose(path) / workspace.size, stride)
        repertoire = self._situation.repertoire
        is_new_way = (
            effect.tries == 1 and effect.kind != "push" and effect is repertoire.handle(effect.anchor)
        )
        if effect.needs != needs or is_new_way:
            repertoire.reconsider(effect.anchor)

    def discover(self, intended: Effect | None) -> bool:
        """Make a goal of each effect that is new, or that its own manoeuvre has been failing at."""
        mind, found = self._mind, False
        assert mind.body
        for effect in self._effects():
            own = [e for e in mind.effects if e.anchor == effect.anchor]
            twin = next((e for e in own if e.is_like(effect, mind.body)), None)
            is_poor = twin and twin is not intended and twin.is_poor
            if twin and is_poor and self.caused(twin):
                twin.manoeuvre, twin.results = effect.manoeuvre, [1]
            elif not twin and len(own) < MOST_EFFECTS:
                mind.effects.append(effect)
                self.teach(effect, True)
                found = True
                self._renew_probes(effect)
        return found

    def _renew_probes(self, effect: Effect) -> None:
        """A new switch may free what would not move, and a new grip may suit the thing's kin."""
        repertoire = self._situation.repertoire
        if effect.kind == "switch":
            things = set(self._workspace.things) - {*repertoire.loose(), self._anchor}
        else:
            things = set(repertoire.kin(self._anchor) if effect.kind == "hold" else ())
        self._mind.probes |= {str(anchor): [] for anchor in sorted(things)}

    def _effects(self) -> list[Effect]:
        """Everything that the manoeuvre did."""
        workspace, body, rows = self._workspace, self._mind.body, self._rows
        assert body
        hold = Effect("hold", self._anchor, self._manoeuvre, found=self._mind.steps)
        effects = [effect for effect in (hold, replace(hold, kind="drag")) if self.caused(effect)][:1]
        has_slid = norm(workspace.flat(self._shift(self._began))) > MOVED * workspace.size
        if not effects and has_slid and self._way is None:
            effects.append(replace(hold, kind="push", value=self.contact))
            if self._has_coasted:
                effects.append(Effect("strike", self._anchor, self._manoeuvre, -1, self.contact, hold.found))
        shifts = norm(rows[-1][workspace.positions] - self.start[workspace.positions])
        others = shifts * (workspace.positions.min(1) != self._anchor)
        for column in workspace.switches.tolist():
            was, is_whole = self.start[column], self._mind.layout.discrete[column]
            value = max((row[column] for row in (rows[-1], rows[self._engaged])), key=lambda v: abs(v - was))
            least = 0.5 if is_whole else max((body.high - body.low)[column] / 2, FAINTEST)
            # A sensor that stirs along with a thing may only be telling of that thing, or be its doing.
            if abs(value - was) > least and (others if is_whole else shifts).max() < MOVED * workspace.size:
                effects.append(
                    Effect("switch", self._anchor, self._manoeuvre, column, float(value), hold.found)
                )
        return effects

    def _shift(self, since: int) -> Array:
        return self._rows[-1][self._columns] - self._rows[since][self._columns]

    def _watch(self, actions: Actions) -> Actions:
        for action in actions:
            yield action
            self._rows.append(self._situation.row)
