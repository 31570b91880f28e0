"""A quick model of the next observation, for looking a short way ahead. Fitting it is one linear solve."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from horme.arrays import Array, thin
from horme.memory.experience import Experience
from horme.skills.body import SAMPLE, Body

HIDDEN = 128
MOST_COLUMNS = 128
PAIRS = 48  # of an action with a column, and as many with a bend


@dataclass(frozen=True)
class Foresight:
    """Ridge regression on the state, its last change and the action, and on fixed random bends of those.

    Some of all these are also multiplied by an action, since what a joint does depends on how it stands.
    """

    columns: Array
    whole: Array  # for each of those, whether it holds whole numbers
    mean: Array
    gain: Array
    bends: Array  # [inputs + 1, hidden]
    weights: Array  # [inputs + 1 + hidden + pairs, columns]
    pairs: Array = field(default_factory=lambda: np.empty((2, 0), int))  # of features, to multiply

    def predict(self, rows: Array, previous: Array, actions: Array) -> Array:
        after, result = rows.copy(), self._features(rows, previous, actions) @ self.weights
        result += rows[:, self.columns] * ~self.whole
        after[:, self.columns] = np.where(self.whole, result.round(), result) if self.whole.any() else result
        return after

    def _features(self, rows: Array, previous: Array, actions: Array) -> Array:
        x = ((_inputs(rows, previous, actions, self.columns) - self.mean) * self.gain).clip(-6, 6)
        x = np.hstack([x, np.maximum(x @ self.bends, 0)])
        return np.hstack([x, x[:, self.pairs[0]] * x[:, self.pairs[1]]])


def _inputs(rows: Array, previous: Array, actions: Array, columns: Array) -> Array:
    now = rows[:, columns]
    return np.hstack([now, now - previous[:, columns], actions, np.ones((len(rows), 1))])


def learn_foresight(experience: Experience, body: Body, discrete: Array) -> Foresight:
    steps = thin(experience.steps(), 2 * SAMPLE)
    columns = np.flatnonzero(body.high > body.low)[:MOST_COLUMNS]
    rows, after, whole = experience.rows[steps], experience.rows[steps + 1][:, columns], discrete[columns]
    seen = rows, experience.before(steps), experience.causes(steps)
    x = _inputs(*seen, columns)
    mean, gain = x.mean(0), np.divide(1, x.std(0), out=np.zeros(x.shape[1]), where=x.std(0) > 1e-12)
    mean[-1], gain[-1] = 0, 1
    # Each bend reads only a few inputs, so that it says something simple.
    rng = np.random.default_rng(0)
    bends = rng.normal(0, 0.6, (len(gain), HIDDEN)) * (rng.random((len(gain), HIDDEN)) < 2.5 / len(gain))
    bends[-1] = rng.normal(0, 1, HIDDEN)
    actions = np.arange(2 * len(columns), len(gain) - 1)
    pairs = np.hstack(
        [_pairs(np.arange(len(columns)), actions), _pairs(len(gain) + np.arange(HIDDEN), actions)]
    )
    features = Foresight(columns, whole, mean, gain, bends, np.empty(0), pairs)._features(*seen)
    targets = np.where(whole, after, after - rows[:, columns])
    ridge = np.diag(np.r_[np.full(len(gain), 1e-2), np.full(HIDDEN + pairs.shape[1], 3.0)])

    def fit(weight: Array) -> Array:
        root = np.sqrt(weight)[:, None]
        scaled = features * root  # so that the product is symmetric, which halves its cost
        return np.linalg.solve(scaled.T @ scaled + ridge, scaled.T @ (targets * root))

    # Collisions cannot be told from these inputs and would blur the rest; a rare flag matters a great deal.
    error = np.abs(features @ (first := fit(np.ones(len(steps)))) - targets)
    outlying = (error / (3 * np.median(error, 0) + 1e-300))[:, ~whole & ~body.resting[columns]].max(
        1, initial=1
    )
    flagged = (after != np.median(after, 0))[:, whole].any(1)
    rare = (
        fit(np.where(flagged, np.clip(0.2 / max(flagged.mean(), 1e-9), 1, 20), 1)) if flagged.any() else first
    )
    weights = np.where(whole, rare, np.where(body.resting[columns], first, fit(1 / outlying**2)))
    return Foresight(columns, whole, mean, gain, bends, weights, pairs)


def _pairs(features: Array, actions: Array) -> Array:
    """[2, n]: each with each or, if those are too many, a fixed sample."""
    every = np.array(np.meshgrid(features, actions)).reshape(2, -1)
    return np.random.default_rng(0).permutation(every, 1)[:, :PAIRS]


@dataclass(frozen=True)
class Daydream:
    """Steps for a whole imagined episode: the model's, each with the error that it made on a like step.

    Those errors bring in what the model lacks, such as walls, endings and chance.
    """

    experience: Experience
    body: Body
    foresight: Foresight

    def step(self, row: Array, previous: Array, action: Array, rng: np.random.Generator) -> Array:
        steps, errors = self._remembered
        like = steps.query(self._likeness(row, action), [1 + rng.integers(min(steps.n, 2))])[1][0]
        after = self.foresight.predict(row[None], previous[None], action[None])[0] + errors[like]
        return after.clip(self.body.low, self.body.high)

    @cached_property
    def _remembered(self) -> tuple[Any, Array]:
        from scipy.spatial import KDTree

        experience, steps = self.experience, thin(self.experience.steps(), 5 * SAMPLE)
        rows, actions = experience.rows[steps], experience.causes(steps)
        foreseen = self.foresight.predict(rows, experience.before(steps), actions)
        return KDTree(self._likeness(rows, actions)), experience.rows[steps + 1] - foreseen

    def _likeness(self, rows: Array, actions: Array) -> Array:
        columns = np.flatnonzero(self.body.spread)
        return np.hstack([rows[..., columns] / self.body.spread[columns], 0.15 * actions])
