"""A mission from the endings of demonstrations."""

import numpy as np

from horme.arrays import Array, thin
from horme.motivation.state.repertoire import Repertoire
from horme.teaching.examples import MOST_SHOWN, by_example
from horme.teaching.lesson import Lesson, check_name
from horme.teaching.recordings import Episode, Shown, endings


def by_demonstration(repertoire: Repertoire, name: str, episodes: list[Episode]) -> Lesson:
    check_name(scope := repertoire.scope, name)
    episodes = [episodes[at] for at in thin(np.arange(len(episodes)), MOST_SHOWN // 2)]
    yes = endings(episodes)
    unwanted = np.reshape(_empty_handed(episodes), (-1, scope.layout.size))
    places = [f"{place} with nothing taken along" for place in yes.places[: len(unwanted)]]
    return by_example(repertoire, name, yes, Shown(unwanted, places, unwanted[:0]))


def _empty_handed(episodes: list[Episode]) -> list[Array]:
    """Each ending as it would be had nothing been taken along.

    A hand and what it holds end in the same place, so the endings alone do not say which was meant.
    """
    if any(len(episode.rows) < 6 for episode in episodes):
        return []
    early, whole = (np.array([np.abs(each.rows[at] - each.rows[0]) for each in episodes]) for at in (2, -1))
    was_still = (early <= 0.01 * whole.mean(0)).all(0)
    moved = was_still & (whole.mean(0) > 0.1 * np.vstack([each.rows for each in episodes]).std(0))
    moved[-1] = False
    moved &= np.roll(moved, 1) | np.roll(moved, -1)  # a position has several columns; a gripper's gap has one
    if not (moved & (whole > 0).all(0)).any():
        return []
    return [np.where(moved, episode.rows[0], episode.rows[-1]) for episode in episodes]
