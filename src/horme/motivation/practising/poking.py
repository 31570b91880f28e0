"""Exploring with no goal, which gives learned skills their first experience: babbling, and poking things."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from horme.arrays import Array, draw
from horme.motivation.state.situation import Situation
from horme.skills.things import Hand, Thing

LONGEST_HOLD = 16  # strides
WAYS = "grab", "shove"


class Move(NamedTuple):
    action: Array
    blind: bool = False


Moves = Iterator[Move]


def random_action(situation: Situation) -> Array:
    actions = situation.mind.actions
    return actions.nearest(situation.rng.normal(0, 1, actions.size))


def babble(situation: Situation, steps: int, longest: int) -> Moves:
    """Random actions, each held for a random time up to `longest`, as in Dabney et al. (2021)."""
    end = situation.step + steps
    while situation.step < end:
        hold = int((longest + 1) ** situation.rng.random())
        yield from [Move(random_action(situation), blind=True)] * hold


def poke(situation: Situation, things: list[Thing], steps: int) -> Moves:
    """Poke things, in the ways that have had most effect."""
    end, ways = situation.step + steps, [(thing, way) for thing in things for way in WAYS]
    assert situation.mind.body
    while situation.step < end:
        tallies = [_tally(situation, thing, way) for thing, way in ways]
        chosen = draw(situation.rng, [(effects + 5) / (spent + 50) for spent, effects in tallies])
        thing, way = ways[chosen]
        hand = Hand(situation.mind.body, thing.hand)
        for action in _poke(situation, hand, thing, way):
            yield Move(action)
            tallies[chosen][0] += 1
            tallies[chosen][1] += int(thing.moved(situation.previous, situation.row, hand.length))
            if situation.step >= end:
                return


def stirred(situation: Situation, things: list[Thing]) -> int:
    """The steps on which a poke has moved one of these things."""
    return sum(_tally(situation, thing, way)[1] for thing in things for way in WAYS)


def _poke(situation: Situation, hand: Hand, thing: Thing, way: str) -> Iterator[Array]:
    """Come from some side. Then close in, change the spare actions and move away; or push through."""
    rng, size = situation.rng, len(thing.columns)
    side, aim, away = rng.normal(0, hand.length * np.array([[0.8], [0.3], [0.6]]), (3, size))
    before, after = (hand.spare(np.sign(random_action(situation))) for _ in range(2))
    if way == "grab":
        phases = [(5, side, before), (4, aim, before), (3, aim, after), (5, None, after)]
    else:
        side *= 1.2 * hand.length / np.linalg.norm(side)
        phases = [(4, side, before), (int(rng.integers(3, 8)), aim - rng.uniform(0, 0.7) * side, before)]
    for strides, offset, spare in phases:
        for _ in range(strides * hand.stride):
            row = situation.row
            goal = row[thing.hand] + away / hand.stride if offset is None else row[thing.columns] + offset
            action = hand.act(*situation.ahead, goal) + spare
            yield situation.mind.actions.nearest(action + rng.normal(0, 0.1, len(action)))


def _tally(situation: Situation, thing: Thing, way: str) -> list[int]:
    return situation.mind.pokes.setdefault(f"{way} {thing.columns.tolist()}", [0, 0])
