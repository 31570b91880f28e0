"""How to strike a thing so that it coasts by a given shift, judged from the shots that came nearest."""

import numpy as np

from horme.arrays import Array, norm

SHOTS = 500  # the latest, that are kept
NEIGHBOURS = 120
FIRST = 0.7  # the power of the first shot
SCALES = np.array([0.12, 0.5])  # over which a blow's error changes, finely and broadly
NOISE = 0.2


def aim(shots: Array, shift: Array) -> Array:
    """The blow: its direction, times its power. `shots` are [n, blow and shift, axes]."""
    if not len(shots):
        return FIRST * shift / norm(shift)
    blows, shifts = shots.swapaxes(0, 1)
    # Against steady friction, the distance goes with the square of the speed.
    gain = np.median(norm(blows) / np.sqrt(norm(shifts)))
    guess, guesses = (gain * each / np.sqrt(norm(each))[..., None] for each in (shift, shifts))
    # A Gaussian process fits what that leaves. Shots that hit something on the way are outliers.
    near = np.argsort(norm(guesses - guess))[:NEIGHBOURS]
    guesses, left, doubt = guesses[near], (blows - guesses)[near], np.ones(len(near))
    alike = _likeness(guesses[:, None] - guesses)
    for _ in range(3):
        fit = np.linalg.solve(alike + np.diag(NOISE * doubt), left)
        doubt = 1 + (norm(alike @ fit - left) / 0.05) ** 2
    return guess + _likeness(guesses - guess) @ fit


def _likeness(gaps: Array) -> Array:
    return np.exp(-((norm(gaps)[..., None] / SCALES) ** 2) / 2).sum(-1)
