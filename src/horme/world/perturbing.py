"""A world that is not quite as it was in practice, to test how robust a skill is."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

WEAKER = 0.75  # the strength of continuous actions
STICKY = 0.1  # the chance that a discrete action is the last one again
HEAVIER, SLICKER = 1.5, 0.7


@contextmanager
def changed_physics(env: Any) -> Iterator[None]:
    """In a MuJoCo world, loose objects are heavier and every surface is more slippery, for a while."""
    model = getattr(getattr(env, "unwrapped", env), "model", None)
    if not hasattr(model, "geom_friction"):
        yield
        return
    assert model is not None
    loose = model.jnt_bodyid[model.jnt_type == 0]  # those on free joints
    before = [(table, table.copy()) for table in (model.body_mass, model.body_inertia, model.geom_friction)]
    model.body_mass[loose] *= HEAVIER
    model.body_inertia[loose] *= HEAVIER
    model.geom_friction[:, 0] *= SLICKER
    try:
        yield
    finally:
        for table, values in before:
            table[:] = values
