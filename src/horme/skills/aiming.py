"""How to strike a thing so that it coasts by a given shift, judged from the shots that came nearest."""

import numpy as np

from horme.arrays import Array, norm

SHOTS = 500  # the latest, that are kept
NEIGHBOURS = 15
FIRST = 0.7  # the power of the first shot


def aim(shots: Array, shift: Array) -> Array:
    """The blow: its direction, times its power. `shots` are [n, blow and shift, axes]."""
    if not len(shots):
        return FIRST * shift / norm(shift)
    blows, shifts = shots.swapaxes(0, 1)
    # Against steady friction, the distance goes with the square of the speed.
    gain = np.median(norm(blows) / np.sqrt(norm(shifts)))
    guess, guesses = (gain * each / np.sqrt(norm(each))[..., None] for each in (shift, shifts))
    # What that leaves is nearly linear close by. Shots that hit something on the way are outliers.
    apart, left = norm(guesses - guess), blows - guesses
    near = np.exp(-((apart / (np.sort(apart)[:NEIGHBOURS][-1] + 1e-9)) ** 2))
    causes, weight = np.column_stack([np.ones(len(shots)), guesses - guess]), near
    ridge = np.diag([0.3, *[0.01] * len(shift)])
    for _ in range(3):
        fit = np.linalg.solve(causes.T * weight @ causes + ridge, causes.T * weight @ left)
        weight = near / (1 + (norm(causes @ fit - left) / 0.05) ** 2)
    return guess + fit[0]
