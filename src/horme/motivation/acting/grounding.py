"""From a condition to a goal: values for a skill's columns at which the condition is safely true.

The search asks only for the condition's margin, so it works however the condition is written.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from horme.arrays import Array
from horme.purpose import Condition
from horme.skills.body import Body
from horme.world.layout import Layout

LADDER = 2.0 ** np.arange(-14, 6.1, 0.5)  # distances to try along a column, in spreads
BETWEEN = np.linspace(0, 1, 17)


@dataclass(frozen=True)
class Search:
    """Moves a row along `columns`; the condition's other columns are parameters and stay as they are."""

    condition: Condition
    variables: dict[str, Array]
    columns: Array
    body: Body
    layout: Layout
    forbidden: Callable[[Array], Array] | None = None  # a margin that the goal must keep below zero

    def ground(self, row: Array, landmarks: Array, depth: Array) -> tuple[Array, Array, bool]:
        """A goal near both `row` and a landmark, and `depth` inside the condition if there is room.

        Returns it, how far inside it is, and whether it meets the condition.
        """
        point, tolerance = self.settle(self.start(row, landmarks, depth), depth)
        # Far beyond all experience a skill's values mean nothing, so aim at the edge.
        goal = self._limit(point[self.columns], 2 * depth)
        return goal, np.fmin(tolerance, depth), self.holds(row, goal)

    def holds(self, row: Array, goal: Array) -> bool:
        return bool(self._margins(row, goal[None])[0] > 0)

    def meeting(self, row: Array, goals: Array) -> Array:
        """Those of some goals that meet the condition."""
        return goals[self._margins(row, goals) > 0]

    def start(self, row: Array, landmarks: Array, scale: Array) -> Array:
        """The row moved to the nearest landmark that meets the condition, or else to the best one."""
        here = row[self.columns]
        options = np.vstack([here, landmarks])
        margins = self._margins(row, options)
        distance = np.linalg.norm((options - here) / scale, axis=1)
        best = options[
            np.where(margins > 0, distance, np.inf).argmin() if margins.max() > 0 else margins.argmax()
        ]
        # What the condition leaves open stays as it is now, if such a state has been seen.
        kept = np.where(np.isin(self.columns, self.condition.columns), best, here)
        point = row.copy()
        is_known = np.linalg.norm((options - kept) / scale, axis=1).min() < 2
        point[self.columns] = (
            kept if is_known and self._margins(row, kept[None])[0] >= min(margins.max(), 1e-12) else best
        )
        return point

    def settle(self, point: Array, depth: Array | None = None) -> tuple[Array, Array]:
        """Climb into the condition, then move `depth` inside it, or to the middle where it is narrower.

        Returns the row, and the condition's tolerance in each column: NaN where it sets none.
        """
        point = self._climb(point)
        tolerance = np.full(len(self.columns), np.nan)
        if not self.holds(point, point[self.columns]):
            return point, tolerance
        for _ in range(2):
            for axis in np.flatnonzero(self._minded).tolist():
                column = self.columns[axis]
                if self.layout.discrete[column]:
                    tolerance[axis] = 0.5
                else:
                    point[column], tolerance[axis] = self._centre(
                        point, axis, None if depth is None else depth[axis]
                    )
        return point, tolerance

    def _climb(self, point: Array) -> Array:
        point = point.copy()
        axes = np.eye(len(self.columns))[self._minded]
        steps = (np.concatenate([[0], LADDER, -LADDER])[:, None, None] * axes).reshape(-1, len(self.columns))
        steps = steps * self._spread
        margin = self._margins(point, point[None, self.columns])[0]
        for _ in range(8 * len(axes)):
            if margin > 0:
                break
            options = self._limit(point[self.columns] + steps, np.inf)
            margins = self._margins(point, options)
            if margins.max() <= margin:
                break
            # The shortest step that gets in, since a one-sided margin rises without end.
            best = (
                np.where(margins > 0, np.abs(steps).sum(1), np.inf).argmin()
                if margins.max() > 0
                else margins.argmax()
            )
            point[self.columns], margin = options[best], margins[best]
        return point

    def _centre(self, point: Array, axis: int, depth: float | None) -> tuple[float, float]:
        column = self.columns[axis]
        value, floor, ceiling = point[column], self.layout.low[column], self.layout.high[column]
        low, high = self._edges(point, axis)
        if low > floor and high < ceiling:
            half = (high - low) / 2
            inset = half if depth is None else min(depth, half)
            return np.clip(value, low + inset, high - inset), half if half > 0 else self._open_tolerance(axis)
        if low <= floor and high >= ceiling:
            return value, np.nan
        # One-sided: go in by a tolerance, but no further than the robot has been, once it has been inside.
        sign, edge, bound = (1, low, ceiling) if low > floor else (-1, high, floor)
        tolerance = min(self._open_tolerance(axis), abs(bound - edge)) or self._open_tolerance(axis)
        seen = sign * ((self.body.high if sign > 0 else self.body.low)[column] - edge)
        inset = min(tolerance if depth is None else depth, abs(bound - edge), seen if seen > 0 else np.inf)
        return edge + sign * max(inset, sign * (value - edge)), tolerance

    def _edges(self, point: Array, axis: int) -> Array:
        """The ends, maybe infinite, of the stretch along one column in which the condition stays true."""
        signs = np.array([[-1.0], [1.0]])

        def last_true(distances: Array) -> Array:
            options = np.tile(point[self.columns], (distances.size, 1))
            options[:, axis] += (signs * distances).ravel()
            true = self._margins(point, options).reshape(distances.shape) > 0
            return np.maximum(true.cumprod(1).sum(1) - 1, 0)

        coarse = np.concatenate([[0], LADDER * self._spread[axis]])
        rung = last_true(np.stack([coarse, coarse]))
        near, far = coarse[rung], coarse[np.minimum(rung + 1, len(LADDER))]
        fine = near[:, None] + BETWEEN * (far - near)[:, None]
        distance = np.where(rung == len(LADDER), np.inf, fine[[0, 1], last_true(fine)])
        return point[self.columns[axis]] + signs[:, 0] * distance

    def _open_tolerance(self, axis: int) -> float:
        """A tolerance for a column in which the condition gives none: wide enough not to be stepped over."""
        return max(self._spread[axis] / 4, 1.5 * self.body.pace[self.columns[axis]])

    @property
    def _minded(self) -> Array:
        return np.isin(self.columns, self.condition.columns) | bool(self.forbidden)

    @property
    def _spread(self) -> Array:
        # A column that has hardly moved yet borrows its neighbours' scale.
        spread = self.body.spread[self.columns]
        return np.maximum(spread, spread.max() / 20 or 1.0)

    def _limit(self, values: Array, slack: Array | float) -> Array:
        """Values within the space's bounds and `slack` of the range seen, and whole where they must be."""
        low = np.maximum(self.layout.low[self.columns], self.body.low[self.columns] - slack)
        high = np.minimum(self.layout.high[self.columns], self.body.high[self.columns] + slack)
        values = np.clip(values, low, high)
        return np.where(self.layout.discrete[self.columns], values.round(), values)

    def _margins(self, row: Array, options: Array) -> Array:
        rows = np.repeat(row[None], len(options), 0)
        rows[:, self.columns] = options
        margins = self.condition.margin(rows, None, self.variables)
        return np.minimum(margins, -self.forbidden(rows)) if self.forbidden else margins
