"""Things that lie still until they are touched, and the part of the body that can touch them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from horme.arrays import Array, norm, thin
from horme.memory.experience import Experience
from horme.skills.body import SAMPLE, Body
from horme.world.layout import Layout

PRIOR_TOUCHES = 3  # the weight of the guess made before any touch


@dataclass(frozen=True)
class Hand:
    """Driven columns, and the reaching skill that inverting their linear model gives."""

    body: Body
    columns: Array

    @cached_property
    def stride(self) -> int:
        return self.body.stride(self.columns)

    @cached_property
    def length(self) -> float:
        """What counts as near: the distance covered in two strides."""
        return 2 * self.stride * float(self.body.pace[self.columns].mean())

    @cached_property
    def inverse(self) -> Array:
        """[columns, action size]: the action that moves the hand by one unit along each axis."""
        return np.linalg.pinv(self.body.effect[:, self.columns], rcond=0.05)

    @cached_property
    def momentum(self) -> float:
        return float(self.body.carry[self.columns].max())

    def act(self, row: Array, previous: Array, goal: Array, *, eager: bool = False) -> Array:
        """The action that takes the hand towards `goal`, braking in time if it has momentum."""
        return self.wanted(row, previous, goal).clip(-1, 1)

    def wanted(self, row: Array, previous: Array, goal: Array) -> Array:
        """That action, as it would be if actions had no bounds."""
        here, carry = row[self.columns], self.body.carry[self.columns]
        speed = (1 - 0.85 * carry) * (goal - here)
        if self.momentum > 0.9:
            braking = np.sqrt(norm(goal - here) / np.abs(self.inverse).max())
            speed *= min(braking / (norm(speed) + 1e-300), 1)
        return (speed - carry * (here - previous[self.columns])) @ self.inverse

    def steps(self, row: Array, previous: Array, goal: Array) -> float:
        return 1 + 2 * self.stride * float(norm(goal - row[self.columns])) / self.length

    def spare(self, action: Array) -> Array:
        """The part of an action that leaves the hand where it is, such as closing a gripper."""
        spare = action - action @ self.body.effect[:, self.columns] @ self.inverse
        return spare * (np.abs(spare) > 0.12)  # less than that is the model's error


@dataclass(frozen=True)
class Thing:
    """The columns of a position, and the hand's columns along the same axes."""

    columns: Array
    hand: Array

    def moved(self, before: Array, after: Array, length: float) -> Array:
        return is_move(after[..., self.columns] - before[..., self.columns], length)


def is_move(change: Array, length: float) -> Array:
    """Whether a thing's change of position is more than jitter, for a hand of this `length`."""
    return norm(change) > length / 25


def find_thing(columns: Array, body: Body, experience: Experience, layout: Layout) -> Thing | None:
    """Pair each column with the driven column that is near it, and moves with it, whenever it moves."""
    from scipy.optimize import linear_sum_assignment

    driven = np.flatnonzero(body.driven & ~body.copy)
    if (
        not len(columns) <= min(3, len(driven))
        or body.driven[columns].any()
        or not body.resting[columns].any()
    ):
        return None
    rows, steps = experience.rows, thin(experience.steps(), 5 * SAMPLE)

    def squared_gaps(at: Array) -> Array:
        return (at[:, columns, None] - at[:, None, driven]) ** 2

    # Before any touch, the best guess is the column whose values lie closest, and then the order in the row.
    prior = squared_gaps(rows[np.unique(experience.first(steps))]).mean(0) + body.spread[driven] ** 2 / 4
    in_order = _in_order(columns, driven, np.log(prior), layout)
    guess = Thing(columns, driven[linear_sum_assignment(np.log(prior) - in_order)[1]])

    change = (rows[steps + 1] - rows[steps])[:, columns]
    # Under random actions it mostly lies still, so its smaller changes then are the sensor's noise.
    noise = np.quantile(norm(change[blind]), 0.2) if (blind := experience.blind[steps]).any() else 0
    touches = steps[is_move(change, Hand(body, guess.hand).length) & (norm(change) > 6 * noise)]
    count = len(touches)
    # A thing may slide far from the hand, so the median gap is the telling one.
    at_touch = np.median(squared_gaps(rows[touches]), 0) if count else prior
    moves = np.tanh((rows[touches + 1] - rows[touches]) / (body.pace + body.spread / 20 + 1e-300))
    moves /= np.linalg.norm(moves, axis=0) + 1e-9
    together = moves[:, columns].T @ moves[:, driven]
    evidence = np.log(at_touch + body.pace[driven] ** 2) - 4 * together
    cost = (count * evidence + PRIOR_TOUCHES * np.log(prior)) / (count + PRIOR_TOUCHES)
    cost -= _in_order(columns, driven, cost, layout)
    axes, chosen = linear_sum_assignment(cost)
    within_reach = np.sqrt(at_touch[axes, chosen]) < (2 if count > 30 else 10) * body.spread[driven[chosen]]
    return Thing(columns, driven[chosen]) if within_reach.all() else None


def _in_order(columns: Array, driven: Array, cost: Array, layout: Layout) -> Array:
    """[columns, driven]: a head start for pairing a run of columns with the likeliest driven run."""
    size, bonus = len(columns), np.zeros_like(cost)
    axes = np.arange(size)
    starts = [i for i in range(len(driven) - size + 1) if driven[i + size - 1] - driven[i] == size - 1]
    keys = [leaf.start for leaf in layout.leaves]
    whole = [i for i in starts if not np.isin(driven[i + 1 : i + size], keys).any()]
    is_key = any(leaf.size == size and leaf.start in driven[whole] for leaf in layout.leaves)
    if size > 1 and starts and (np.diff(columns) == 1).all():
        bonus[axes, axes + min(whole or starts, key=lambda start: cost[axes, axes + start].sum())] = (
            3 + 7 * is_key
        )
    return bonus
