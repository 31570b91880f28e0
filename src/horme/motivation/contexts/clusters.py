"""Groups the steps of an occasion by their situation and its worth, with PCA and k-means."""

from collections.abc import Mapping, Sequence

import numpy as np

from horme.arrays import Array
from horme.motivation.contexts.history import Factor
from horme.motivation.contexts.model import standard

COMPONENTS = 3
CLUSTERS = 6
WORTH_WEIGHT = 3.0  # of the predicted payoff, against 1 for all the factors together
DISTINCT = 0.25  # of the range of the clusters' payoffs; closer ones are joined


def levels(
    factors: Sequence[Factor],
    table: Array,
    relevance: Mapping[int, float],
    worth: Array,
    rng: np.random.Generator,
) -> Array:
    """For each step, the mean `worth` of its cluster. Clusters of nearly equal worth count as one."""
    from sklearn.cluster import KMeans
    from sklearn.decomposition import PCA

    # Labels have no order, so each stands at the mean worth of its steps.
    situation = [_means(table[:, i], worth) if factors[i].kind == "label" else table[:, i] for i in relevance]
    weights = np.sqrt(np.array(list(relevance.values())) / sum(relevance.values()))
    points = np.column_stack([standard(np.transpose(situation)) * weights, standard(worth) * WORTH_WEIGHT])
    points = PCA(min(COMPONENTS, *points.shape), svd_solver="full").fit_transform(points)
    count = min(CLUSTERS, len(np.unique(points.round(6), axis=0)))
    cluster = KMeans(count, n_init=1, random_state=int(rng.integers(2**31))).fit_predict(points)
    level = _means(cluster, worth)
    apart = DISTINCT * np.ptp(level)
    while len(found := np.unique(level)) > 1 and (gaps := np.diff(found)).min() < apart:
        joined = np.isin(level, found[gaps.argmin() :][:2])
        level[joined] = worth[joined].mean()
    return level


def _means(groups: Array, values: Array) -> Array:
    index = np.unique(groups, return_inverse=True)[1]
    return (np.bincount(index, values) / np.bincount(index))[index]
