"""What lies about the hand: the things within its range, which way is up, and the switches."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from horme.arrays import Array, thin
from horme.memory.experience import Experience
from horme.skills.body import SAMPLE, STIR, Body
from horme.skills.things import Hand, Thing, find_thing, is_move
from horme.world.layout import Layout

SETTLED = 600  # steps, by which the hand's range is fairly well known


@dataclass(frozen=True, eq=False)
class Workspace:
    """A thing is known by its *anchor*: the lowest of its columns."""

    hand: Array  # [axes]
    size: float  # what counts as near
    up: Array  # [axes]: the unit vector away from the surface on which things lie; zero if there is none
    ground: float  # the height at which the lowest thing rests
    positions: Array  # [things, axes]: each thing's columns, along the hand's axes
    owner: Array  # [columns]: the anchor of the thing that a column describes, or -1
    switches: Array  # columns that stay as they are until something sets them

    @cached_property
    def things(self) -> dict[int, Array]:
        return {int(columns.min()): columns for columns in self.positions}

    @cached_property
    def anchors(self) -> dict[int, int]:
        """The thing to whose position each column belongs."""
        return {column: anchor for anchor, columns in self.things.items() for column in columns.tolist()}

    def keeps(self, earlier: "Workspace") -> bool:
        """Whether it has the hand and all the things of an earlier survey."""
        return np.array_equal(self.hand, earlier.hand) and earlier.things.keys() <= self.things.keys()

    def flat(self, vector: Array) -> Array:
        """The part of a vector that lies along the surface."""
        return vector - (vector @ self.up)[..., None] * self.up

    def swap(self, one: int, other: int) -> Array:
        """The order of columns in which two things have changed places."""
        order = np.arange(len(self.owner))
        positions = self.things[one], self.things[other]
        rest = [np.setdiff1d(np.flatnonzero(self.owner == p.min()), p) for p in positions]
        for a, b in [positions, *[rest] * (len(rest[0]) == len(rest[1]))]:
            order[a], order[b] = b, a
        return order


def survey_workspace(
    layout: Layout,
    body: Body,
    experience: Experience,
    named: Iterable[tuple[int, ...]],
    earlier: Workspace | None,
) -> Workspace | None:
    """Look for things among the groups of columns that are `named`, and then among the others."""
    found: list[Thing] = []
    known = [tuple(place) for place in earlier.positions.tolist()] if earlier else []
    taken = [column for place in known for column in place] * (len(experience) > SETTLED)
    for columns, is_named in _candidates(layout, body, [*named, *known]):
        if any(np.isin(columns, thing.columns).any() for thing in found):
            continue
        if not is_named and np.isin(columns, taken).any():
            continue  # a guess does not displace a thing that one survey shows less clearly
        thing = find_thing(columns, body, experience, layout)
        if thing and _is_within_range(thing, body) and (is_named or _is_plausible(thing, body)):
            found.append(thing)
    if not found:
        return earlier
    hands = [sorted(thing.hand.tolist()) for thing in found]
    hand = np.array(max(hands, key=lambda one: (len(one), hands.count(one))))
    places = [t.columns[np.argsort(t.hand)] for t in found if set(t.hand) == set(hand)]
    length = Hand(body, hand).length
    size = float(np.clip((body.high - body.low)[hand].mean() / 10, 0.6 * length, 1.2 * length))

    if earlier and np.array_equal(earlier.hand, hand):
        # A thing is not lost to one unclear survey, and manoeuvres keep the scale at which they were learned.
        places += [place for place in earlier.positions if not np.isin(place, places).any()]
        size = earlier.size if len(experience) > SETTLED else size
    positions = np.array(places)

    steps = thin(experience.steps(), 2 * SAMPLE)
    rows, starts = experience.rows[steps], experience.rows[experience.first(steps)]
    moves = np.abs(experience.rows[steps + 1] - rows)
    # What changes along with a thing that has been moved, such as its speed, describes that thing.
    owner, share = np.full(layout.size, -1), np.full(layout.size, 0.7)
    for columns in positions:
        during = moves[is_move(moves[:, columns], size / 5)].sum(0) / (moves.sum(0) + 1e-300)
        is_its = (during > share) & body.resting & ~layout.discrete
        if np.abs(rows - starts)[:, columns].max() > size:
            owner[is_its], share[is_its] = columns.min(), during[is_its]
    for columns in positions:
        owner[np.isin(body.original, columns)] = columns.min()
    is_calm = (moves > STIR * body.spread)[experience.blind[steps]].sum(0) <= 0.15 * experience.blind[
        steps
    ].sum()
    is_switch = body.resting & is_calm & (owner < 0) & (body.original == np.arange(layout.size))
    up = _up(rows[:, hand], rows[:, positions], starts[:, positions], size)
    return Workspace(
        hand,
        size,
        up,
        float(np.median(starts[:, positions] @ up, 0).min()),
        positions,
        owner,
        np.flatnonzero(is_switch[:-1]),
    )


def _candidates(layout: Layout, body: Body, named: list[tuple[int, ...]]) -> Iterator[tuple[Array, bool]]:
    """Groups that could be a position, the widest first, and whether somebody has named each."""
    leaves = [leaf.group for leaf in layout.leaves[:-1]]
    for size in (3, 2):
        groups = {
            tuple(body.original[list(group)]): True for group in [*named, *leaves] if len(group) == size
        }
        for leaf in (leaf for leaf in leaves if len(leaf) > 3):
            for start in range(len(leaf) - size + 1):
                if body.resting[window := body.original[list(leaf[start : start + size])]].all():
                    groups.setdefault(tuple(window), False)
        for group, is_named in groups.items():
            if len(set(group)) == size and not layout.discrete[list(group)].any():
                yield np.array(group), is_named


def _is_within_range(thing: Thing, body: Body) -> bool:
    low, high, home = body.low[thing.hand], body.high[thing.hand], body.home[thing.columns]
    return bool((np.abs(home - (low + high) / 2) < 2 * (high - low).max()).all())


def _is_plausible(thing: Thing, body: Body) -> bool:
    """Whether unnamed columns look like a position. Speeds and angles rest at zero."""
    is_nought = np.abs(body.home[thing.columns]) < body.spread[thing.hand] / 100
    return bool((np.diff(thing.hand) == 1).all() and is_nought.sum() < 2)


def _up(hand: Array, things: Array, starts: Array, size: float) -> Array:
    """The direction in which the hand nearly always is from the lowest thing, and things lie most level."""
    if hand.shape[1] < 3:
        return np.zeros(hand.shape[1])
    directions = np.vstack([np.eye(3), -np.eye(3)])
    heights = things @ directions.T
    ground = np.median(starts @ directions.T, 0).min(0)  # later on, a thing may mostly be on a shelf
    above = (hand @ directions.T > ground - size).mean(0)
    unevenness = np.minimum(np.abs(heights - ground) / size, 3).mean((0, 1))
    # Where nothing else tells, the last axis is up by convention.
    return directions[(2 * above - unevenness + 0.3 * directions[:, -1]).argmax()]
