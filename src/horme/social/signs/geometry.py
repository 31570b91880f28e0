"""What the shapes of signs have in common, by the Hausdorff distance between their strokes."""

from typing import TypedDict

import numpy as np
from scipy.spatial.distance import cdist

from horme.arrays import Array, norm

COMPARED = 100  # rounds whose strokes each stroke is set against


class Coherence(TypedDict):
    """Mean distances, on a page 2 wide. In a settled lexicon the first two are well below the third."""

    agents: float  # between the two agents' signs for one feature
    perspectives: float  # between one agent's signs for one feature
    referents: float  # between one agent's signs for different features


def hausdorff(these: Array, those: Array) -> Array:
    """The symmetric distance from each of these strokes to each of those. A stroke is [points, 2]."""
    points = those.swapaxes(0, 1).reshape(-1, 2)
    gaps = (cdist(stroke, points).reshape(len(stroke), -1, len(those)) for stroke in these)
    return np.array([np.maximum(gap.min(0).max(0), gap.min(1).max(0)) for gap in gaps])


def coherence(singles: Array) -> Coherence:
    """From the strokes for single features, [agent, feature, round, points, 2], of two rounds or more."""
    features, rounds = singles.shape[1:3]
    own = np.mean([_mean_distances(signs, signs) for signs in singles], 0)
    return Coherence(
        agents=float(
            np.mean([hausdorff(one, other[:COMPARED]).mean() for one, other in singles.swapaxes(0, 1)])
        ),
        perspectives=float(own.diagonal().mean() * rounds / (rounds - 1)),  # no stroke is set against itself
        referents=float(own[~np.eye(features, dtype=bool)].mean()),
    )


def topography(singles: Array, doubles: Array, pairs: Array) -> Array:
    """For each of `pairs`, how much nearer its signs lie to its two features' than those of its rivals do.

    The rivals are the other pairs with the first feature, or those with the second, whichever lie nearer.
    `singles` and `doubles` are one agent's strokes, [referent, round, points, 2].
    """
    places, scores = _mean_distances(doubles, singles), []
    for own, pair in enumerate(pairs):
        centres, others = places[:, pair], np.arange(len(pairs)) != own
        rivals = np.array([centres[others & (pairs == feature).any(1)].mean(0) for feature in pair])
        scores.append(norm(rivals[norm(rivals - centres[own]).argmin()]) - norm(centres[own]))
    return np.array(scores)


def _mean_distances(these: Array, those: Array) -> Array:
    """From the strokes for each of these referents to those for each of those."""
    flat = those[:, :COMPARED].reshape(-1, *those.shape[2:])
    return np.array(
        [hausdorff(signs, flat).reshape(len(signs), len(those), -1).mean((0, 2)) for signs in these]
    )
