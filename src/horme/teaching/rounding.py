"""Round numbers, which people write and can read."""

import numpy as np

from horme.arrays import Array

_STEPS = np.array([100, 10, 5, 1, 0.5, 0.1, 0.05])[:, None]


def roundest(low: Array, high: Array) -> Array:
    """The number with the fewest digits inside each stretch, and of those the nearest to its middle."""
    steps = _STEPS * 10 ** np.ceil(np.log10(high - low))
    options = np.round((low + high) / 2 / steps) * steps
    best = ((low < options) & (options < high)).argmax(0)
    # Read back from their text, so that the mission tests just what was scored.
    return np.array([float(figure(each)) for each in options[best, np.arange(len(low))]])


def figure(number: float) -> str:
    return f"{number + 0.0:.12g}"
