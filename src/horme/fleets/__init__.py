"""Several copies of a world that feed one learner: in a vector environment, or on Dask workers."""

from collections.abc import Callable

from horme.errors import HormeError
from horme.fleets import dispatch, lockstep
from horme.fleets.fleet import Fleet
from horme.fleets.outpost import Job
from horme.habitat import Habitat
from horme.motivation.state.mind import Mind
from horme.parcels import pack
from horme.purpose import Purpose, Scope
from horme.shell import Budget, Loop
from horme.world.gym import is_factory

__all__ = ["Fleet", "practise"]


def practise(
    mind: Mind,
    scope: Scope,
    habitat: Habitat,
    purpose: Purpose,
    domain: str | None,
    fleet: Fleet | None,
    budget: Budget,
    is_done: Callable[[], bool],
) -> Loop:
    """The loop of practice for a `fleet` or, given none, for a world that is a vector environment."""
    world = habitat.open(mind)
    if fleet is None:
        return lockstep.practise(mind, scope, world, budget, is_done)
    if not isinstance(fleet, Fleet):
        raise HormeError(f"fleet is {fleet!r}. Give one such as horme.Fleet(copies=8, workers=2).")
    if world.copies:
        raise HormeError("A vector environment is a fleet already. Give a single world, or no fleet.")
    if habitat.env is not None and not is_factory(habitat.env):
        raise HormeError("Each worker makes a world of its own. Give env= a function that makes one.")
    job = Job(pack(purpose, fleet.carry), domain, habitat.env)
    return dispatch.practise(mind, scope, job, fleet, budget, is_done)
