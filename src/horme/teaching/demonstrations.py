"""What the endings of demonstrations are to be told apart from."""

import numpy as np

from horme.arrays import Array
from horme.teaching.recordings import Episode


def empty_handed(episodes: list[Episode]) -> list[Array]:
    """Each ending as it would be had nothing been taken along.

    A hand and what it holds end in the same place, so the endings alone do not say which was meant.
    """
    if not episodes or any(len(episode.rows) < 6 for episode in episodes):
        return []
    early, whole = (np.array([np.abs(each.rows[at] - each.rows[0]) for each in episodes]) for at in (2, -1))
    was_still = (early <= 0.01 * whole.mean(0)).all(0)
    moved = was_still & (whole.mean(0) > 0.1 * np.vstack([each.rows for each in episodes]).std(0))
    moved[-1] = False
    moved &= np.roll(moved, 1) | np.roll(moved, -1)  # a position has several columns; a gripper's gap has one
    if not (moved & (whole > 0).all(0)).any():
        return []
    return [np.where(moved, episode.rows[0], episode.rows[-1]) for episode in episodes]
