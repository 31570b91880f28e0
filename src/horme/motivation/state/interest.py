"""What a camera should attend to."""

import numpy as np

from horme.arrays import Array
from horme.motivation.state.situation import Situation
from horme.purpose import Desire

RECENT = 100  # episodes


def interest(situation: Situation, *asked: Desire) -> dict[str, Array]:
    """The features that the desires mention, or in free play all, with their values at recent starts."""
    mind, desires = situation.mind, [*situation.scope.desires.values(), *asked]
    read = {
        column
        for desire in desires
        for part in (*desire.stages, desire.utility, desire.priority, desire.when, desire.trigger)
        if part
        for column in part.columns
    }
    is_free = not any(desire.is_sought for desire in desires)
    starts = mind.experience.rows[np.flatnonzero(np.diff(mind.experience.episode, prepend=-1))[-RECENT:]]
    return {
        leaf.name: starts[:, leaf.columns]
        for leaf in mind.layout.leaves
        if is_free or not read.isdisjoint(leaf.group)
    }
