"""Episodes that came from recordings: telling them from practice, and knowing practice again in them."""

import numpy as np

from horme.arrays import Array
from horme.memory.experience import Experience
from horme.world.actions import Actions

# A recording's last entry has this as its aim for `terminated`. No step starts there, so no lesson reads it.
MARK = -1


def are_recorded(experience: Experience) -> Array:
    """For each entry, whether its episode bears the mark."""
    return experience.aims[experience.last(np.arange(len(experience))), -1] == MARK


def set_recorded(experience: Experience, entries: Array, is_recorded: bool) -> None:
    """Mark the episodes of these entries, or take the mark away."""
    experience.aims[experience.last(entries), -1] = MARK if is_recorded else np.nan


def recognise(own: Experience, other: Experience, actions: Actions) -> Array:
    """As `Experience.twins`, by the actions that the world got. The twins in `other` take `own`'s codes.

    Many codes stand for one action that is rounded or has no range, and a recording gives back only one.
    """
    twins = _as_sent(own, actions).twins(_as_sent(other, actions))
    other.actions[twins >= 0] = own.actions[twins[twins >= 0]]
    return twins


def _as_sent(experience: Experience, actions: Actions) -> Experience:
    if actions.choices:
        return experience
    codes = actions.codes(actions.numbers(actions.to_world(experience.actions), (len(experience),)))
    return Experience.from_tree(experience.to_tree() | {"actions": codes})
