"""Where a member can take an object from, and where it can put it; and the best relay that this allows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from horme.arrays import Array, thin
from horme.motivation.state import aims
from horme.motivation.state.repertoire import Repertoire
from horme.purpose import Own
from horme.social.teams.roster import Act, Member

# Lengths are in units of what counts as near.
CELLS = 400  # that stand for the ground a member has covered, at most
TRIES = 200  # that it remembers
FADING = 0.99  # of a try's weight, with each later one
LIKELY = 0.8  # the chance that is presumed well inside the covered ground
FAINT = 0.05  # and just outside it
HOPE = 0.3  # for a member that has never moved the object, while the team is learning
RELAY = 0.9  # the chance that nothing else goes wrong in a hand-over


class Reach:
    """One member's competence with one object.

    It is presumed where the member's hand has been or, without a hand, where it has moved the object. Tries
    near a place correct the presumption.
    """

    def __init__(self, member: Member, name: str) -> None:
        mind, self.columns = member.mind, member.objects[name]
        repertoire, size = Repertoire(mind, member.scope), len(self.columns)
        self.is_whole = mind.layout.discrete[self.columns]
        self.mission: Own | None = None  # to bring the object to any place
        self.near, self.anchor = np.ones(size), None
        untried = np.empty((0, size + 1))
        self.tries: dict[Act, Array] = {"take": untried, "put": untried}
        self.tries |= member.notes.tries.get(name, {})
        self.level = np.ones(size, bool)  # the axes along which things lie
        if len(mind.experience):
            self.mission = aims.own_mission(repertoire, self.columns)
            self.near = self.mission.variables["_near"].draw(np.random.default_rng(0), mind.experience.rows)
        places, steps = mind.experience.rows[:, self.columns], mind.experience.steps()
        moves = np.abs(places[steps + 1] - places[steps]) > self.near / 10
        self.moves = moves.any(0)  # the axes along which it has moved the object
        steps = steps[moves.any(1)]
        ground = {"take": places[steps], "put": places[steps + 1]}
        things = repertoire.touched(tuple(self.columns))
        if mind.workspace and things and len(own := repertoire.things[things[0]]) == size:
            self.anchor, order = things[0], np.argsort(own)
            self.level = mind.workspace.up[order] == 0
            hand = mind.experience.rows[:, mind.workspace.hand[order]]
            covered = np.where(self.level, hand, np.median(places, 0))  # at the height at which it rests
            ground = dict.fromkeys(ground, covered)
        self.ground = {act: self._cells(points) for act, points in ground.items()}

    def distances(self, places: Array, others: Array, axes: Array | bool = True) -> Array:
        """[places, others], squared."""
        ours, theirs = (points * axes / self.near for points in (places, others))
        return np.maximum((ours**2).sum(1)[:, None] + (theirs**2).sum(1) - 2 * ours @ theirs.T, 0)

    def chance(self, act: Act, places: Array, presumed: Array | float = 0.0) -> Array:
        """[places]. `presumed` stands in while it has covered no ground."""
        if len(cells := self.ground[act]):
            gaps = self.distances(np.vstack([thin(cells, 40), places]), cells, self.level)
            density, nearest = np.exp(-gaps / 2).sum(1), gaps.min(1)[-len(places) :]
            inside = (density[-len(places) :] / np.quantile(density[: -len(places)], 0.75)).clip(0, 1)
            presumed = np.maximum(LIKELY * inside, FAINT / (1 + nearest))
        tries = self.tries[act]
        weights = np.exp(-self.distances(places, tries[:, :-1])) * FADING ** np.arange(len(tries))[::-1]
        return (weights @ tries[:, -1] + presumed) / (weights.sum(1) + 1)

    def note(self, act: Act, place: Array, success: bool) -> None:
        self.tries[act] = np.vstack([self.tries[act][1 - TRIES :], [*place, success]])

    def _cells(self, points: Array) -> Array:
        """One point for each cell that has any, so that lingering somewhere counts for nothing."""
        points = thin(points, 20 * CELLS)
        _, first = np.unique(np.round(points / self.near * 1.5), axis=0, return_index=True)
        return thin(points[first], CELLS)


class Leg(NamedTuple):
    """The first leg of a route."""

    member: str
    place: Array
    is_last: bool
    chance: float  # of the whole route


@dataclass(frozen=True)
class Router:
    reaches: Mapping[str, Reach]  # of the members that are present
    rng: np.random.Generator | None  # given while learning, so that close rivals get a try

    def places(self) -> Array:
        """Where the object might be handed over."""
        return np.vstack([reach.ground["put"] for reach in self.reaches.values()])

    def best(self, here: Array, goals: Array, occupied: Sequence[Array] = ()) -> Leg:
        """The way with the highest chance to any of `goals`, by way of no place near an `occupied` one."""
        names, reaches, places = list(self.reaches), list(self.reaches.values()), self.places()
        places = np.vstack([here, thin(places, CELLS)])
        scale = max(reaches, key=lambda reach: len(reach.ground["put"]))
        hope = HOPE * bool(self.rng)
        hopes = hope / (1 + scale.distances(places, goals).min(1) / 3**2)  # higher near the goal
        take = np.array([reach.chance("take", places, hopes) for reach in reaches])
        put = np.array([reach.chance("put", places) for reach in reaches])
        finish = np.array([reach.chance("put", goals, hope) for reach in reaches])
        is_free = scale.distances(places, here[None], scale.level)[:, 0] > 1
        is_free &= (scale.distances(places, np.reshape(occupied, (-1, len(here))), scale.level) > 2**2).all(1)
        put *= is_free * (self.rng.uniform(0.8, 1, len(places)) if self.rng else 1)
        links = RELAY * put[:, None] * take * (1 - np.eye(len(names)))[..., None]  # [giver, taker, places]
        # The chance of finishing once each member has the object.
        direct = onward = finish.max(1)
        for _ in names[1:]:
            onward = np.maximum(direct, (links.max(2) * onward).max(1))
        first = int((take[:, 0] * onward).argmax())
        is_last = bool(direct[first] >= onward[first])
        relay = places[(links[first].T * onward).max(1).argmax()]
        place = goals[finish[first].argmax()] if is_last else relay
        return Leg(names[first], place, is_last, float(take[first, 0] * onward[first]))
