"""Knowing episodes again in a recording of them."""

from horme.arrays import Array
from horme.memory.experience import Experience
from horme.world.actions import Actions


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
