"""Goal-conditioned control, learned off-policy from the whole of experience with hindsight goals."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from horme.arrays import Array, gather
from horme.memory.experience import Experience
from horme.skills.body import Body
from horme.skills.goals import FLAT, WORST, Margin, Point
from horme.skills.network import best_choice, forward, new_net, rescale_inputs, steer, value
from horme.skills.things import is_move
from horme.world.actions import Actions
from horme.world.layout import Layout

DISCOUNT = 0.96  # for each stride
FORESIGHT = 50  # strides within which a hindsight goal lies
BATCH = 128
ROUNDS = 25  # of updates in one lesson; fixed, so that the update compiles once
RESTLESS = 2.0  # the most that a lasting skill pays for being far from home
MOST_LABELS = 1024
FAINT = (
    0.3  # the gain of inputs that depend on where and which way; what is learned from the others transfers
)

Breaks = Callable[[Experience, Array], Array]  # whether each of some entries breaks an avoidance


@dataclass
class Control:
    """One skill: networks that bring the world to any goal of one kind."""

    layout: Layout
    actions: Actions
    goals: Point | Margin
    stride: int  # world steps in one step of the skill's values
    lasting: bool  # its goals must hold until the time limit, so every termination is a failure
    lessons: int = 0
    mean: Array = field(default_factory=lambda: np.empty(0))  # inputs are (x - mean) * gain
    gain: Array = field(default_factory=lambda: np.empty(0))
    nets: dict[str, Any] = field(default_factory=dict)

    def act(self, row: Array, previous: Array, goal: Array, *, eager: bool = False) -> Array:
        """An action code, from the steady average of the policy or, if `eager`, from its latest state."""
        x, axes = (part[0] for part in self._inputs(row[None], previous[None], goal[None]))
        if choices := self.actions.choices:
            return best_choice(
                forward(self.nets["critic" if eager else "performer"], x, bounded=True)[1:], choices
            )
        return np.tanh(steer(self.nets["actor" if eager else "performer"], x, axes))

    def steps(self, row: Array, previous: Array, goal: Array) -> float:
        """The steps to the goal, from the critic's estimate of the cost that is still to come."""
        now = row[None], previous[None], goal[None]
        action = self.act(row, previous, goal)[None]
        to_come = -value(self.nets["target"], *self._inputs(*now), action, self.actions.choices)[0]
        each = max((self.goals.judge(*now)[1][0] + FLAT) / 2, FLAT)
        return self.stride * float(
            np.log1p(-np.clip(to_come * (1 - DISCOUNT) / each, 0.04, 0.98)) / np.log(DISCOUNT)
        )

    def values(self, rows: Array, goals: Array) -> Array:
        """What the critic makes of each row, if the steady policy acts: the cost to come, negated."""
        x, axes = self._inputs(rows, rows, goals)
        if choices := self.actions.choices:
            action = best_choice(forward(self.nets["performer"], x, bounded=True)[:, 1:], choices)
        else:
            action = np.tanh(steer(self.nets["performer"], x, axes))
        return value(self.nets["target"], x, axes, action, choices)

    def calibrate(self, experience: Experience, body: Body, rng: np.random.Generator, ignored: Array) -> None:
        """Scale the inputs to the experience so far, without changing what the networks compute.

        `ignored` marks the columns that have nothing to do with the goals.
        """
        index, _, goals = self._pick(experience, self.goals, rng, 4096)
        rows, previous = experience.rows[index], experience.before(index)
        vectors, others, _ = self.goals.relate(rows, previous, goals)
        x = np.concatenate([rows, *vectors, *others], -1)
        mean, spread = x.mean(0), np.maximum(x.std(0), np.ptp(x, axis=0) / 10)
        size = self.layout.size
        spread[:size] = np.maximum(spread[:size], body.spread / 2)
        gain = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-9 * np.abs(mean))
        gain[: size + sum(vector.shape[1] for vector in vectors)] *= FAINT
        gain[:size] *= ~body.copy & ~ignored
        if isinstance(self.goals, Point):
            gain[:size] *= body.changes
        gain[size - 1] = 0  # `terminated`: no action follows it
        if self.nets:
            gain = np.where(gain > 0, gain, self.gain)
            factor = np.divide(self.gain, gain, out=np.zeros_like(gain), where=gain > 0)
            for name in self.nets.keys() & {"actor", "critic", "target", "performer"}:
                self.nets[name] = rescale_inputs(self.nets[name], factor, (mean - self.mean) * self.gain)
        self.mean, self.gain = mean, gain
        if not self.nets:
            self.nets = self._new_nets(
                rng, *(len(part[0]) for part in self._inputs(rows[:1], previous[:1], goals[:1]))
            )

    def study(
        self,
        experience: Experience,
        body: Body,
        rng: np.random.Generator,
        breaks: Breaks,
        order: Array | None = None,
        *,
        wary: bool = False,
    ) -> None:
        """Take one lesson from replayed experience, with its columns in another `order` if one is given."""
        from horme.skills.training import train

        replay = self._replay(experience, body, rng, breaks, order)
        self.nets = train(self.nets, replay, ROUNDS, self.actions.choices, wary)
        self.lessons += 1

    def _replay(
        self,
        experience: Experience,
        body: Body,
        rng: np.random.Generator,
        breaks: Breaks,
        order: Array | None,
    ) -> tuple[Any, ...]:
        seen = self.goals if order is None else Lent(self, order).goals
        index, end, goals = self._pick(experience, seen, rng, ROUNDS * 2 * BATCH)
        rows, after = experience.rows.take(index, 0), experience.rows.take(end, 0)
        if order is not None:
            rows, after = rows[:, order], after[:, order]
        previous, before_end = rows, after
        if isinstance(self.goals, Margin):  # only a condition can look back a step
            previous, before_end = experience.before(index), experience.before(end)
        # Over one stride, the mean action has much the same effect as the actions themselves.
        action = sum(experience.causes(np.minimum(index + k, end - 1)) for k in range(self.stride))
        met, cost = self.goals.judge(after, before_end, goals)
        ended = after[:, -1] > 0
        crashed = ended.copy()  # even with the goal true, or it would learn to crash while that is so
        if not self.lasting and ended.any():
            crashed[ended] = breaks(experience, end[ended])
        if body.high[-1] and (self.lasting or crashed.sum() == ended.sum() > 0):
            cost = cost + self._restlessness(after, body)
        cost = np.where(ended, np.where(met & ~crashed, 0, WORST / (1 - DISCOUNT)), cost)
        return (
            self._inputs(rows, previous, goals),
            np.asarray(action / self.stride, np.float32),
            -cost.astype(np.float32),
            (DISCOUNT * ~ended).astype(np.float32),
            self._inputs(after, before_end, goals),
        )

    def _restlessness(self, rows: Array, body: Body) -> Array:
        """A cost for being far from where episodes begin, as a slow drift may fail beyond the horizon."""
        minded, most = body.affected.copy(), RESTLESS
        if not self.lasting:  # it must not hold the robot back from its goal
            minded[self.goals.columns], most = False, RESTLESS / 4
        return most * np.tanh(np.linalg.norm((rows - body.home)[:, minded] / body.spread[minded], axis=1) / 4)

    def _pick(
        self, experience: Experience, goals: Point | Margin, rng: np.random.Generator, count: int
    ) -> tuple[Array, Array, Array]:
        """Entries to replay, the entries one stride later, and a goal for each."""
        index = np.sort(rng.integers(len(experience) - 1, size=2 * count))
        last = experience.last(index)
        weight = (index < last).astype(float)
        if isinstance(goals, Point) and len(goals.hand):
            # Most of the time the thing lies still, and those steps teach little.
            now = gather(experience.rows, index, goals.columns)
            soon = gather(experience.rows, np.minimum(index + 5 * self.stride, last), goals.columns)
            weight *= 1 + 3 * is_move(soon - now, goals.length)
            weight *= np.where(goals.miss(now, goals.wanted.mean(0)) < 2.5 * goals.span, 1, 0.1)
        chosen = rng.permutation(
            np.searchsorted(weight.cumsum(), (np.arange(count) + 0.5) * weight.sum() / count)
        )
        index, last = index[chosen], last[chosen]
        end = np.minimum(index + self.stride, last)
        later = rng.integers(end, np.minimum(index + FORESIGHT * self.stride, last) + 1)
        return index, end, goals.draw(rng, experience, index, later)

    def _inputs(self, rows: Array, previous: Array, goals: Array) -> tuple[Array, Array]:
        """The networks' inputs, and the actions that move the hand in each of the goal's directions."""
        # Written in place: for a lesson's batch, fresh arrays cost more than the arithmetic.
        x, size = np.empty((len(rows), len(self.mean)), np.float32), self.layout.size
        np.subtract(rows, self.mean[:size], out=x[:, :size])
        vectors, others, directions = self.goals.relate(rows, previous, goals)
        axes = np.empty((len(rows), len(directions), self.actions.size), np.float32)
        for i, direction in enumerate(directions):
            axes[:, i] = direction
        np.concatenate([*vectors, *others], -1, out=x[:, size:])
        x[:, size:] -= self.mean[size:].astype(np.float32)
        x *= self.gain.astype(np.float32)
        x.clip(-5, 5, out=x)
        columns, labels = self._labels
        if not len(columns):
            return x, axes
        parts = [x, rows[:, columns] == labels]
        if isinstance(self.goals, Point):
            place, label = np.nonzero(self.goals.columns[:, None] == columns)
            parts.append(goals[:, place] == labels[label])
        return np.concatenate(parts, -1, dtype=np.float32), axes

    @cached_property
    def _labels(self) -> tuple[Array, Array]:
        """Each categorical column with each of its values, for one-hot inputs."""
        low, high = self.layout.low, self.layout.high
        columns = np.flatnonzero(self.layout.categorical & (high - low > 1))
        columns = columns[np.cumsum((high - low + 1)[columns]) <= MOST_LABELS]
        values = [np.arange(low[column], high[column] + 1) for column in columns]
        return np.repeat(columns, [len(v) for v in values]), np.concatenate([np.empty(0), *values])

    def _new_nets(self, rng: np.random.Generator, inputs: int, axes: int) -> dict[str, Any]:
        size = self.actions.size
        if self.actions.choices:
            learned = {"critic": new_net(rng, inputs, 2, 1 + size)}
        else:
            learned = {
                "critic": new_net(rng, inputs + size + axes, 2, 1),
                "actor": new_net(rng, inputs, 2, size + axes),
            }
        nets = learned | {"target": learned["critic"], "performer": learned.get("actor", learned["critic"])}
        for name, net in learned.items():
            zeros = [[np.zeros_like(array) for array in layer] for layer in net]
            nets[f"{name}_moments"] = [np.zeros((), np.int32), zeros, zeros]
        return nets


@dataclass(frozen=True)
class Lent:
    """A thing's skill at work on another of its kind. In `order`, their columns have changed places."""

    skill: Control
    order: Array

    @cached_property
    def goals(self) -> Point:
        assert isinstance(self.skill.goals, Point)
        return replace(self.skill.goals, columns=self.order[self.skill.goals.columns])

    @property
    def stride(self) -> int:
        return self.skill.stride

    @property
    def lessons(self) -> int:
        return self.skill.lessons

    def act(self, row: Array, previous: Array, goal: Array, *, eager: bool = False) -> Array:
        return self.skill.act(row[self.order], previous[self.order], goal, eager=eager)

    def steps(self, row: Array, previous: Array, goal: Array) -> float:
        return self.skill.steps(row[self.order], previous[self.order], goal)

    def study(
        self,
        experience: Experience,
        body: Body,
        rng: np.random.Generator,
        breaks: Breaks,
        *,
        wary: bool = False,
    ) -> None:
        self.skill.study(experience, body, rng, breaks, self.order, wary=wary)
