"""A worker's side of a fleet. Its worlds stay open between errands, one for each thread that needs one."""

import threading
import uuid
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

from horme.errors import HormeError
from horme.habitat import Habitat, opening
from horme.memory.experience import Experience
from horme.motivation.practising.scouting import Briefing, Camp, Findings, Scout
from horme.motivation.state.mind import Mind
from horme.parcels import Parcel


@dataclass(frozen=True, eq=False)
class Job:
    parcel: Parcel
    domain: str | None
    env: Any  # a factory that stands in for the purpose's world
    name: str = field(default_factory=lambda: uuid.uuid4().hex)


class Outpost:
    def __init__(self, job: Job, mind: Mind) -> None:
        with ExitStack() as stack:
            purpose = stack.enter_context(job.parcel.opened())
            habitat = Habitat(purpose.world(job.domain), job.env, None)
            stack.callback(habitat.close)
            self._world = habitat.open(mind)
            self._camp = Camp(purpose.bind(mind.layout, job.domain))
            self._held = stack.pop_all()
        self._busy, self._is_closing = threading.Lock(), False

    def scout(self, stock: Experience, briefing: Briefing) -> Findings:
        scout, world = Scout(briefing, stock, self._camp), self._world
        with self._busy, ExitStack() as stack:
            stack.callback(world.stop)
            while not scout.has_enough and not self._is_closing:
                episode = scout.episode()
                for _ in opening(world, episode):
                    if not scout.may_step:
                        break
                while episode.move and scout.may_step and not self._is_closing:
                    scout.see(episode, *world.step(episode.act()))
        return scout.findings()

    def close(self) -> None:
        self._is_closing = True
        with self._busy:
            self._held.close()


_outposts: dict[tuple[str, int], Outpost] = {}
_opening = threading.Lock()


def keep(thing: object) -> object:
    return thing


def scout(job: Job, stock: Experience, briefing: Briefing) -> Findings:
    if (key := (job.name, threading.get_ident())) not in _outposts:
        with _opening:
            try:
                _outposts[key] = Outpost(job, Mind.from_tree(briefing.mind))
            except HormeError as error:
                raise HormeError(
                    f"{error}\nThe world opens here but not on a worker. "
                    "Install its packages there, and `--carry` the files that it reads."
                ) from error
    return _outposts[key].scout(stock, briefing)


def close(name: str) -> None:
    with _opening:
        for key in [key for key in _outposts if key[0] == name]:
            _outposts.pop(key).close()
