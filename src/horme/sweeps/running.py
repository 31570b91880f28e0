"""Handing runs to workers, and keeping each result as it comes."""

import time
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, closing
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from horme import cluster
from horme.aggregates import KIND, RUNS, summary
from horme.errors import HormeError
from horme.memory import folder
from horme.memory.folder import PathLike
from horme.memory.keeping import fetch, keep
from horme.report import write_report
from horme.shell import afterwards, held_signals
from horme.sweeps.grid import Protocol, Run, grid
from horme.sweeps.worker import Outcome, perform
from horme.teaching.pupil import PurposeLike
from horme.words import count

POLL = 1  # seconds between looks for new workers
REST = 20  # between two saves of the results, in units of the time that one takes


class Status(NamedTuple):
    """Counts of runs, and of the workers that there are now."""

    finished: int
    failed: int
    total: int
    workers: int


def sweep(
    purposes: PurposeLike | Sequence[PurposeLike],
    out: PathLike,
    *,
    seeds: int | Iterable[int] = 5,
    vary: Mapping[str, Sequence[Any]] | None = None,
    steps: int | None = None,
    points: int = 1,
    episodes: int = 50,
    domain: str | None = None,
    carry: PathLike | Sequence[PathLike] = (),
    memories: bool = True,
    progress: Callable[[Status], object] = lambda _: None,
    workers: int | None = None,
    scheduler: str | None = None,
    tls_ca_file: PathLike | None = None,
    tls_cert: PathLike | None = None,
    tls_key: PathLike | None = None,
) -> dict[str, Any]:
    """Learn and score each purpose under each setting with each seed, and return the summary.

    Runs that `out` holds already are not made again. One that fails is reported, and the others go on.

    Args:
        seeds: how many, counted from 0, or the seeds themselves.
        vary: values for dotted keys of the purpose, such as `{"drives.novelty": ["on", "off"]}`.
        steps: of practice in each run; by default, until competent or stalled.
        points: how many times a run is scored, at even steps, each time on `episodes` fresh episodes.
        carry: files and folders that the worlds read, to send along with their code.
        memories: whether to keep each run's memory.
        workers, scheduler, tls_ca_file, tls_cert, tls_key: as for `horme.cluster.connect`.
    """
    protocol = Protocol.of(steps, points, episodes, domain)
    runs = grid(purposes, vary or {}, seeds, protocol, carry)
    folder.check_target(out, KIND)
    with folder.lock(out, KIND), ExitStack() as stack:
        ledger = _Ledger(out, protocol, runs)
        outcomes: Iterable[tuple[Run, Outcome]] = ()

        def tell(workers: int) -> None:
            ledger.save_if_due()
            progress(Status(ledger.finished, ledger.failed, len(runs), workers))

        if waiting := list({run.key: run for run in runs if run.key not in ledger.results}.values()):
            if scheduler is None and workers is None:
                workers = min(len(waiting), cluster.cores())
            tls = {"tls_ca_file": tls_ca_file, "tls_cert": tls_cert, "tls_key": tls_key}
            client = stack.enter_context(cluster.connect(workers, scheduler, **tls))
            outcomes = stack.enter_context(closing(_outcomes(client, waiting, protocol, memories, tell)))
        ledger.save()
        with afterwards(lambda _: write_report(out)), afterwards(lambda _: ledger.save()):
            for run, outcome in outcomes:
                ledger.enter(run, outcome)
        return summary(out)


class _Ledger:
    """A sweep's results. A save writes them all, so a large sweep's are saved several at a time."""

    def __init__(self, out: PathLike, protocol: Protocol, runs: list[Run]) -> None:
        # The results of runs that are not in this grid stay, in case they are asked for again.
        kept = fetch(out, KIND)[0]["results"] if folder.is_memory(out) else {}
        self.results = {key: result for key, result in kept.items() if "error" not in result}
        plan = [{key: getattr(run, key) for key in ("purpose", "setting", "seed", "key")} for run in runs]
        self._out, self._tree = out, asdict(protocol) | {"runs": plan, "results": self.results}
        self._alike = Counter(run.key for run in runs)  # two settings may come to the same purpose
        self.finished, self.failed = sum(run.key in self.results for run in runs), 0
        self._is_saved, self._due = False, 0.0

    def enter(self, run: Run, outcome: Outcome) -> None:
        result, memory = outcome
        with held_signals():
            if memory:
                meta = memory.meta | {"purpose_folder": run.parcel.folder}
                folder.write(Path(self._out, RUNS, run.key), meta, memory.arrays, memory.purpose_text)
            self.results[run.key], self._is_saved = result | {"has_memory": bool(memory)}, False
        if "error" in result:
            self.failed += self._alike[run.key]
        else:
            self.finished += self._alike[run.key]

    def save_if_due(self) -> None:
        if time.monotonic() >= self._due:
            self.save()

    def save(self) -> None:
        if not self._is_saved:
            began = time.monotonic()
            with held_signals():
                keep(self._out, KIND, self._tree)
            self._is_saved, self._due = True, began + (1 + REST) * (time.monotonic() - began)


def _outcomes(
    client: Any, runs: list[Run], protocol: Protocol, memories: bool, tell: Callable[[int], None]
) -> Generator[tuple[Run, Outcome], None, None]:
    """Dask starts a lost worker's run again elsewhere. It also blames every run that waited there, so
    runs are handed out no faster than workers come free."""
    executor, waiting = client.get_executor(pure=False), deque(runs)
    running: dict[Future[Outcome], Run] = {}
    try:
        while True:
            try:
                workers = len(client.nthreads())
            except OSError as error:
                raise _lost() from error
            tell(workers)
            while waiting and len(running) < max(workers, 1):
                run = waiting.popleft()
                running[executor.submit(perform, run, protocol, memories)] = run
            if not running:
                return
            for future in wait(running, POLL, FIRST_COMPLETED).done:
                yield running.pop(future), _outcome(future)
    finally:
        for future in running:
            future.cancel()


def _outcome(future: Future[Outcome]) -> Outcome:
    from distributed import KilledWorker

    if future.cancelled():
        raise _lost()
    if isinstance(error := future.exception(), KilledWorker):
        deaths = count(error.allowed_failures + 1, "time")
        return {"error": f"Its worker died {deaths}. The world may crash, or memory may run out."}, None
    if error:
        advice = "Install the same horme on the scheduler and on every worker."
        return {"error": f"{type(error).__name__}: {error}. {advice}"}, None
    return future.result()


def _lost() -> HormeError:
    return HormeError(
        "The scheduler is lost. Finished runs are kept: once it is back, sweep again to resume."
    )
