"""The two kinds of goal that a skill can learn on: a point in some columns, or a condition's margin.

Each says how a state relates to a goal (the networks' inputs), and what the state costs.
The cost is zero-based and mostly a flat charge for not being there yet. Its graded part saturates,
so that it guides without charging much for a detour.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from horme.arrays import Array, gather, norm
from horme.memory.experience import Experience
from horme.purpose import Condition

HINDSIGHT, AS_PURSUED = 0.6, 0.2  # shares of replayed goals; the rest are others that the purpose wants
FLAT, GRADED, APART = 0.4, 1.5, 0.6
WORST = FLAT + GRADED + APART


class Relation(NamedTuple):
    """How a batch of states stands to its goals."""

    vectors: list[Array]  # inputs that turn when the scene does
    others: list[Array]
    directions: list[Array]  # actions that move the hand in telling directions


@dataclass(frozen=True)
class Point:
    """Goals are values for `columns`. Distances are counted in tolerances."""

    columns: Array
    tolerance: Array  # the present one, which sets the cost
    unit: Array  # the first one, which scales the inputs and so must stay
    hand: Array  # the hand's matching columns if these are a thing's position; else empty
    steering: Array  # [columns, action size]: the action that moves the hand along each axis
    length: float  # what counts as near the hand
    span: float  # the usual distance from a goal
    wanted: Array  # [n, columns]: goals that the purpose asks for
    landmarks: Array  # [n, columns]: values that were reached, one for each neighbourhood
    visits: Array  # [n]: how often each neighbourhood was
    turn: Array | None = None  # for each column that wraps round, as an angle does, its period; else 0

    @classmethod
    def plain(cls, columns: Array, tolerance: Array, landmarks: Array) -> "Point":
        """Goals for a skill that learns nothing from them."""
        nothing, visits = np.empty(0, int), np.ones(len(landmarks))
        return cls(columns, tolerance, tolerance, nothing, nothing, 0.0, 1.0, landmarks, landmarks, visits)

    @cached_property
    def crowding(self) -> Array:
        """[n]: how often the robot has been about each landmark."""
        return (self.miss(self.landmarks[:, None], self.landmarks) < 1.7) @ self.visits

    def miss(self, values: Array, goals: Array) -> Array:
        return norm(self._way(values, goals) / self.tolerance)

    def _way(self, values: Array, goals: Array) -> Array:
        """The short way round."""
        way = goals - values
        return (
            way if self.turn is None else way - self.turn * (way / np.where(self.turn, self.turn, 1)).round()
        )

    def relate(self, rows: Array, previous: Array, goals: Array) -> Relation:
        """Offset, soft direction and length from here to the goal, and from the hand to the thing.

        Lengths and angles stay the same when the scene turns, so a push learned one way serves all ways.
        """
        here = rows[..., self.columns]
        offset = self._way(here, goals) / self.unit
        far = norm(offset)[:, None]
        towards = offset / (far + 1)
        if not len(self.hand):
            return Relation([], [offset, towards, far], [])
        gap = (here - rows[..., self.hand]) / self.length
        apart = norm(gap)[:, None]
        inwards = gap / (apart + 1)
        ahead = offset / (far + 0.2)
        behind = (ahead * gap).sum(-1, keepdims=True)
        aside = gap - behind * ahead
        off_line = norm(aside)[:, None]
        across = aside / (off_line + 0.5)
        lengths = [far, far / (far + 1), apart / (apart + 1), off_line / (off_line + 1)]
        angles = [behind / (apart + 1), np.tanh(behind / 2)]
        directions = [direction @ self.steering for direction in (towards, inwards, across)]
        return Relation([offset, gap, towards, inwards], lengths + angles, directions)

    def judge(self, rows: Array, previous: Array, goals: Array) -> tuple[Array, Array]:
        """Whether each goal is met, and the cost."""
        here = rows[:, self.columns]
        miss = self.miss(here, goals)
        unmet = np.full(len(miss), FLAT)
        if len(self.hand):
            gap = norm(here - rows[:, self.hand])
            unmet = unmet + APART * np.minimum(gap / (4 * self.length), 1)
        return miss <= 1, (miss > 1) * unmet + GRADED * np.tanh(miss / (GRADED * self.span))

    def draw(self, rng: np.random.Generator, experience: Experience, index: Array, later: Array) -> Array:
        """Goals with which to replay the entries `index`; `later` are further on in their episodes."""
        kind = rng.random((len(index), 1))
        pursued = gather(experience.aims, index, self.columns)
        others = self.wanted.T.take(rng.integers(len(self.wanted), size=len(index)), 1).T
        as_pursued = (kind < HINDSIGHT + AS_PURSUED) & ~np.isnan(pursued).any(1, keepdims=True)
        reached = gather(experience.rows, later, self.columns)
        return np.where(kind < HINDSIGHT, reached, np.where(as_pursued, pursued, others))


@dataclass(frozen=True)
class Margin:
    """Goals are values for the variables of one condition, laid end to end."""

    condition: Condition
    span: float  # the usual shortfall of the margin
    wanted: Array  # [n, size]: values that the purpose asks for

    @cached_property
    def _parts(self) -> list[tuple[str, tuple[int, ...], slice]]:
        shapes = dict(sorted(self.condition.variables.items()))
        ends = np.cumsum([0, *(np.prod(shape, dtype=int) for shape in shapes.values())])
        return [(name, shape, slice(*ends[i : i + 2])) for i, (name, shape) in enumerate(shapes.items())]

    @property
    def columns(self) -> Array:
        return np.array(self.condition.columns, int)

    def pack(self, variables: dict[str, Array]) -> Array:
        return np.concatenate([np.empty(0), *(np.ravel(variables[name]) for name, _, _ in self._parts)])

    def margin(self, rows: Array, previous: Array, goals: Array) -> Array:
        variables = {name: goals[:, part].reshape(-1, *shape) for name, shape, part in self._parts}
        return np.clip(self.condition.margin(rows, previous, variables) / self.span, -10, 10)

    def relate(self, rows: Array, previous: Array, goals: Array) -> Relation:
        margin = self.margin(rows, previous, goals)[:, None]
        moved = list(self.condition.columns) if self.condition.uses_previous else []
        return Relation([], [goals, margin, np.tanh(4 * margin), rows[:, moved] - previous[:, moved]], [])

    def judge(self, rows: Array, previous: Array, goals: Array) -> tuple[Array, Array]:
        margin = self.margin(rows, previous, goals)
        return margin > 0, (margin <= 0) * (FLAT + GRADED * np.tanh(-margin / GRADED))

    def draw(self, rng: np.random.Generator, experience: Experience, index: Array, later: Array) -> Array:
        return self.wanted[rng.integers(len(self.wanted), size=len(index))]
