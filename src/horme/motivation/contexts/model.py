"""The utility model: a small forest that predicts a step's payoff from its factors."""

from collections.abc import Sequence

import numpy as np

from horme.arrays import Array
from horme.motivation.contexts.history import Factor, History

SAMPLE = 800  # paying steps to learn from, and as many others
POOL, POOL_NUMBERS = 30_000, 1_000_000  # the same to revise and test on, and the most numbers in them
REVISIONS = (12, 7)  # how many factors each keeps
TREES = 10
MOST_INPUTS = 32
MOST_RELEVANT = 6


def sample(steps: Array, payoffs: Array, most: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Up to `most` paying steps and as many others, in order of time, and how many steps each stands for."""
    pays = payoffs[steps] != 0
    groups = [group for group in (steps[pays], steps[~pays]) if len(group)]
    picks = [rng.choice(group, min(most, len(group)), replace=False) for group in groups]
    steps = np.concatenate(picks)
    weights = np.concatenate([np.full(len(p), len(g) / len(p)) for g, p in zip(groups, picks, strict=True)])
    order = steps.argsort()
    return steps[order], weights[order]


def held_out(count: int, one_in: int) -> Array:
    """Which steps of a sample to test on: whole stretches, since neighbouring steps give each other away."""
    return np.arange(count) * 12 // count % one_in == 1


class UtilityModel:
    def __init__(self, inputs: Array, table: Array, payoffs: Array, rng: np.random.Generator) -> None:
        from sklearn.ensemble import RandomForestRegressor

        self._inputs = inputs
        forest = RandomForestRegressor(
            TREES, min_samples_leaf=2, max_leaf_nodes=128, random_state=int(rng.integers(2**31))
        )
        # Trees take a tiny variance for none, so payoffs are brought to a common scale.
        scale = np.abs(payoffs).max() or 1.0
        self._forest = forest.fit(table[:, self._inputs], payoffs / scale)
        self._values = [tree.tree_.value.ravel() * scale for tree in forest.estimators_]

    def predict(self, table: Array) -> Array:
        return self._predict(table[:, self._inputs])

    def favourites(self, most: int) -> Array:
        """The factors that the forest uses most."""
        return self._inputs[np.argsort(-self._forest.feature_importances_, kind="stable")[:most]]

    def calibrate(self, table: Array, payoffs: Array, weights: Array) -> None:
        """Set each leaf to its mean payoff among these steps, which must include those learned from."""
        for values, leaves in zip(self._values, self._forest.apply(table[:, self._inputs]).T, strict=True):
            total, mass = (np.bincount(leaves, part, len(values)) for part in (weights * payoffs, weights))
            np.divide(total, mass, out=values, where=mass > 0)

    def relevance(self, table: Array, payoffs: Array, rng: np.random.Generator) -> dict[int, float]:
        """The factors whose shuffling clearly harms the prediction of unseen steps, with the harm."""
        inputs, suspects = table[:, self._inputs], self.favourites(MOST_RELEVANT)
        trials = np.repeat(inputs[None], 1 + len(suspects), axis=0)
        for trial, suspect in zip(trials[1:], suspects, strict=True):
            trial[:, self._inputs == suspect] = rng.permutation(table[:, suspect])[:, None]
        losses = (self._predict(np.vstack(list(trials))).reshape(len(trials), -1) - payoffs) ** 2
        return {
            int(suspect): float(harm.mean())
            for suspect, harm in zip(suspects, losses[1:] - losses[0], strict=True)
            if harm.mean() > 2 * harm.std() / np.sqrt(len(harm))
        }

    def _predict(self, inputs: Array) -> Array:
        leaves = self._forest.apply(inputs).T
        return np.mean([values[at] for values, at in zip(self._values, leaves, strict=True)], axis=0)


def held_out_fit(history: History, payoffs: Array, rng: np.random.Generator) -> float | None:
    """Learn a model of all steps, and give the share of the variance of unseen payoffs that it explains."""
    steps, weights = sample(history.steps, payoffs, min(POOL, POOL_NUMBERS // len(history.factors)), rng)
    table, paid, test = history.table(steps), payoffs[steps], held_out(len(steps), 3)
    if not np.ptp(paid[test]):
        return None
    seen, known = table[~test], paid[~test]
    lessons = sample(np.arange(len(seen)), known, SAMPLE, rng)[0]
    inputs = shortlist(history.factors, seen[lessons], known[lessons])
    model = UtilityModel(inputs, seen[lessons], known[lessons], rng)
    for most in REVISIONS:
        # Near misses are too rare to be drawn by chance, so the model's worst errors join its lessons.
        worst = np.argsort(-np.abs(model.predict(seen) - known), kind="stable")[:SAMPLE]
        lessons = np.union1d(lessons, worst)
        model = UtilityModel(model.favourites(most), seen[lessons], known[lessons], rng)
    model.calibrate(seen, known, weights[~test])
    paid, weights = paid[test], weights[test]
    errors, spread = paid - model.predict(table[test]), paid - np.average(paid, weights=weights)
    return float(1 - weights @ errors**2 / (weights @ spread**2))


def shortlist(factors: Sequence[Factor], table: Array, payoffs: Array) -> Array:
    """The factors to learn from. In a wide observation, those whose value or square goes with the payoff."""
    if len(factors) <= MOST_INPUTS:
        return np.arange(len(factors))
    values, target = standard(table), standard(payoffs)
    scores = np.abs(target @ values) + np.abs(target @ standard(values**2))
    # The numbers of a choice of action have no order to correlate.
    scores[[i for i, f in enumerate(factors[: MOST_INPUTS // 4]) if f.kind == "label" and not f.columns]] = (
        np.inf
    )
    return np.argsort(-scores, kind="stable")[:MOST_INPUTS]


def standard(values: Array) -> Array:
    """Each column with mean 0 and, unless it is constant, variance 1."""
    return (values - values.mean(axis=0)) / np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), np.inf)
