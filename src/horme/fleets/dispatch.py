"""Practice on Dask workers. Scouts leave and report in a fixed order, so timing changes nothing."""

import itertools
from collections import deque
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import closing, suppress
from dataclasses import dataclass
from math import inf
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from horme import cluster
from horme.errors import HormeError
from horme.fleets import outpost
from horme.fleets.fleet import Fleet
from horme.memory.experience import Experience
from horme.motivation.debriefing import debrief
from horme.motivation.mind import Mind
from horme.motivation.scouting import Briefing, Findings, Store, brief
from horme.purpose import Scope
from horme.shell import Budget, Loop

if TYPE_CHECKING:
    from distributed import Client

WAIT = 0.2  # seconds between pauses, while no scout reports
TRIES = 3


@dataclass
class Errand:
    number: int  # of the copy
    briefing: Briefing
    stock: Experience
    future: Any = None
    tries: int = 0


def practise(
    mind: Mind, scope: Scope, job: outpost.Job, fleet: Fleet, budget: Budget, is_done: Callable[[], bool]
) -> Loop:
    """It pauses after each report. Scouts that are out when the budget ends are waited for."""
    workers = fleet.workers or (None if fleet.scheduler else min(cluster.cores(), fleet.copies))
    tls = {"tls_ca_file": fleet.tls_ca_file, "tls_cert": fleet.tls_cert, "tls_key": fleet.tls_key}
    with cluster.connect(workers, fleet.scheduler, **tls) as client, closing(Post(client, job)) as post:
        store, errands = Store(mind), deque[Errand]()

        def send(number: int, most: float) -> None:
            if most and budget.allows(0) and not is_done():
                errands.append(Errand(number, brief(mind, number, fleet.copies, most), store.stock()))
                post.send(errands[-1])

        for number in range(fleet.copies):
            send(number, inf if budget.steps == inf else (budget.steps + number) // fleet.copies)
        while errands:
            if findings := post.receive(errands[0]):
                errand = errands.popleft()
                debrief(mind, scope, errand.briefing, findings)
                send(errand.number, errand.briefing.most - findings.steps)
            yield


class Post:
    """Carries errands to the workers. What many errands need is sent once."""

    def __init__(self, client: "Client", job: outpost.Job) -> None:
        self._client, self._job, self._order = client, job, itertools.count(0, -1)
        self._lodged: WeakKeyDictionary[object, Any] = WeakKeyDictionary()

    def send(self, errand: Errand) -> None:
        errand.tries += 1
        shared = self._lodge(self._job), self._lodge(errand.stock)
        errand.future = self._client.submit(
            outpost.scout, *shared, errand.briefing, pure=False, priority=next(self._order)
        )

    def receive(self, errand: Errand) -> Findings | None:
        """The errand's findings, if they come soon."""
        from distributed import KilledWorker

        try:
            errand.future.exception(WAIT)
        except TimeoutError:
            return None
        except CancelledError:
            pass
        try:
            return errand.future.result()
        except (CancelledError, KilledWorker) as error:
            # Dask runs a lost task again by itself, but not if the data for it was lost too.
            if errand.tries >= TRIES or isinstance(error, KilledWorker) or self._client.status != "running":
                raise HormeError(
                    "The fleet's workers keep dying, or the scheduler is gone. Look at their logs, "
                    "and check that the world runs without a fleet."
                ) from error
        self.send(errand)
        return None

    def close(self) -> None:
        with suppress(OSError):  # a scheduler that is gone has taken its workers along
            self._client.cancel(list(self._lodged.values()))  # and so the errands that need them
            self._client.run(outpost.close, self._job.name, on_error="ignore")

    def _lodge(self, thing: object) -> Any:
        if thing not in self._lodged or self._lodged[thing].status != "finished":
            try:
                self._lodged[thing] = self._client.scatter(thing, broadcast=True, hash=False)
            except TimeoutError:
                raise HormeError("The scheduler has no workers. Start some, with horme installed.") from None
        return self._lodged[thing]
