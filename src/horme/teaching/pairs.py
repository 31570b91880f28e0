"""Among many positions, the pairs that are worth testing: those that the shown states hold in one way."""

import numpy as np

from horme.arrays import Array, norm, thin
from horme.purpose import Scope
from horme.teaching.parts import Part, alike, parts, points

MOST_PAIRS = 100
SAMPLE = 1000  # states of the contrast


def telling(scope: Scope, contrast: Array, *groups: Array) -> set[tuple[Part, Part]]:
    """`groups` are the examples and the counterexamples."""
    places, tables = points(parts(scope)), [thin(contrast, SAMPLE), *filter(len, groups)]
    at = {place: list(map(scope.expression(place.text).value, tables)) for place in places}

    def chance(pair: tuple[Part, Part]) -> float:
        usual, *shown = (_relations(a - b) for a, b in zip(*(at[place] for place in pair), strict=True))
        return min(_coincidence(*both) for group in shown for both in zip(usual, group, strict=True))

    return set(sorted(alike(places), key=chance)[:MOST_PAIRS])


def _relations(offsets: Array) -> Array:
    """Each way to measure one position from another, with its values in rising order."""
    return np.sort([norm(offsets), norm(offsets[:, :2]), *offsets.T, *np.abs(offsets.T)])


def _coincidence(usual: Array, shown: Array) -> float:
    """The log of the chance that usual values lie as close as all those shown or, for an `or`, as half."""
    lows, highs = np.searchsorted(usual, shown, "left"), np.searchsorted(usual, shown, "right")
    return min(
        (count - 1)
        * float(np.log(((highs[count - 1 :] - lows[: len(lows) + 1 - count]).min() + 1) / len(usual)))
        for count in (len(shown), (len(shown) + 1) // 2)
    )
