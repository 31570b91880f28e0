"""A worker's side of a fleet. Its worlds stay open between errands, one for each thread that needs one."""

import threading
import uuid
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from horme.cluster import Parcel
from horme.habitat import Habitat
from horme.memory.experience import Experience
from horme.motivation.interest import interest
from horme.motivation.mind import Mind
from horme.motivation.scouting import Briefing, Camp, Findings, Scout
from horme.world.faults import Mender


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
            self._world, self._mender = habitat.open(mind), Mender(mind.layout)
            self._camp = Camp(purpose.bind(mind.layout, job.domain))
            self._held = stack.pop_all()
        self._busy, self._is_closing = threading.Lock(), False

    def scout(self, stock: Experience, briefing: Briefing) -> Findings:
        scout, world = Scout(briefing, stock, self._camp, self._mender), self._world
        with self._busy, ExitStack() as stack:
            stack.callback(world.stop)
            while not scout.has_enough and not self._is_closing:
                episode = scout.episode()
                row = world.begin(episode.seed, partial(interest, episode.situation))
                while world.is_searching and scout.may_step:
                    row, scout.mind.steps = world.glance(), scout.mind.steps + 1
                if scout.may_step:
                    episode.begin(row)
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
            _outposts[key] = Outpost(job, Mind.from_tree(briefing.mind))
    return _outposts[key].scout(stock, briefing)


def close(name: str) -> None:
    with _opening:
        for key in [key for key in _outposts if key[0] == name]:
            _outposts.pop(key).close()
