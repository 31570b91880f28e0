"""Practice on Dask workers. Scouts leave and report in a fixed order, so timing changes nothing."""

import itertools
from collections import deque
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import closing, suppress
from math import inf
from typing import TYPE_CHECKING, Any

from horme import cluster
from horme.errors import HormeError
from horme.fleets import outpost
from horme.fleets.fleet import Fleet
from horme.memory.experience import Experience
from horme.motivation.practising.debriefing import debrief
from horme.motivation.practising.scouting import Briefing, Findings, Store, brief
from horme.motivation.state.mind import Mind
from horme.purpose import Scope
from horme.shell import Budget, Loop
from horme.world.faults import Mender

if TYPE_CHECKING:
    from distributed import Client

WAIT = 0.2  # seconds between pauses, while no scout reports


def practise(
    mind: Mind, scope: Scope, job: outpost.Job, fleet: Fleet, budget: Budget, is_done: Callable[[], bool]
) -> Loop:
    """It pauses after each report. Scouts that are out when the budget ends are waited for."""
    workers = fleet.workers or (None if fleet.scheduler else min(cluster.cores(), fleet.copies))
    tls = {"tls_ca_file": fleet.tls_ca_file, "tls_cert": fleet.tls_cert, "tls_key": fleet.tls_key}
    with cluster.connect(workers, fleet.scheduler, **tls) as client, closing(Post(client, job)) as post:
        store, errands = Store(mind), deque[tuple[int, Briefing, Any]]()

        def send(number: int, most: float, mender: Mender) -> None:
            if most and budget.allows(0) and not is_done():
                briefing = brief(mind, number, fleet.copies, most, mender)
                errands.append((number, briefing, post.send(briefing, store.stock())))

        for number in range(fleet.copies):
            share = inf if budget.steps == inf else (budget.steps + number) // fleet.copies
            send(number, share, Mender(mind.layout))
        while errands:
            if findings := _receive(errands[0][2]):
                number, briefing, _ = errands.popleft()
                debrief(mind, scope, briefing, findings)
                send(number, briefing.most - findings.steps, findings.mender)
            yield


class Post:
    """Carries errands to the workers. Dask runs one again if its worker dies."""

    def __init__(self, client: "Client", job: outpost.Job) -> None:
        self._client, self._name, self._order = client, job.name, itertools.count(0, -1)
        self._job = self._lodge(job)
        self._stock: tuple[Experience | None, Any] = None, None

    def send(self, briefing: Briefing, stock: Experience) -> Any:
        if stock is not self._stock[0]:
            self._stock = stock, self._lodge(stock)
        parts = self._job, self._stock[1], briefing
        return self._client.submit(outpost.scout, *parts, pure=False, priority=next(self._order))

    def close(self) -> None:
        with suppress(OSError):  # a scheduler that is gone has taken its workers along
            self._client.cancel([self._job])  # and with it, every errand
            self._client.run(outpost.close, self._name, on_error="ignore")

    def _lodge(self, thing: object) -> Any:
        """Send once what many errands need. As a task, since scattered data dies with its worker."""
        import dask

        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 GiB"}):
            return self._client.submit(outpost.keep, thing, pure=False)


def _receive(future: Any) -> Findings | None:
    """An errand's findings, if they come soon."""
    from distributed import KilledWorker

    try:
        try:
            future.exception(WAIT)
        except TimeoutError:  # one from the world comes with the result
            return None
        return future.result()
    except (CancelledError, KilledWorker) as error:
        raise HormeError(
            "The fleet's workers keep dying, or the scheduler is gone. Look at their logs, "
            "and check that the world runs without a fleet."
        ) from error
