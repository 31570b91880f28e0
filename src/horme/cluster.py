"""Dask workers, on this machine or on a cluster."""

import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from horme.errors import HormeError
from horme.memory.folder import PathLike
from horme.shell import whole
from horme.world.extras import needing_extras

if TYPE_CHECKING:
    from distributed import Client

_LOOPBACK = "127.0.0.1"
# A terminal sends Ctrl-C to the workers too, but it is for their owner to wind them down.
_DEAF = "import signal\nsignal.signal(signal.SIGINT, lambda *_: None)"
_LOCAL_SETTINGS = {
    "distributed.worker.multiprocessing-method": "spawn",  # JAX's threads do not survive a fork
    "distributed.worker.daemon": False,  # a world may start processes of its own
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
    # Dask opens an HTTP port in each process whatever it is told. With no routes, they serve nothing.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    # Dask's value makes malloc map and unmap every large array.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
}


@contextmanager
def connect(
    workers: int | None = None,
    scheduler: str | None = None,
    *,
    tls_ca_file: PathLike | None = None,
    tls_cert: PathLike | None = None,
    tls_key: PathLike | None = None,
) -> Iterator["Client"]:
    """A client of `workers` new processes on this machine, by default one for each core, or of a scheduler.

    Local workers have one thread each, listen on loopback only, and end with the block. A cluster that was
    joined runs on. TLS files that are not given come from Dask's own configuration.
    """
    with needing_extras():
        import distributed
    given = {"tls_ca_file": tls_ca_file, "tls_client_cert": tls_cert, "tls_client_key": tls_key}
    files = {key: os.fspath(path) for key, path in given.items() if path is not None}
    if scheduler is not None and workers is not None:
        raise HormeError(
            "A scheduler has its own workers. Give a scheduler or a number of workers, not both."
        )
    if scheduler is None and files:
        raise HormeError("TLS files are for joining a cluster. Give its scheduler too, or leave them out.")
    with ExitStack() as stack:
        if scheduler is None:
            cluster = stack.enter_context(
                _local(cores() if workers is None else whole("workers", workers, 1))
            )
            client = distributed.Client(cluster, set_as_default=False)
        else:
            client = _join(scheduler, files)
        stack.callback(client.close)
        yield client


def cores() -> int:
    """How many this process may use, within its container's quota."""
    with needing_extras():
        from dask.system import CPU_COUNT
    return CPU_COUNT


@contextmanager
def _local(workers: int) -> Iterator[Any]:
    import dask
    import distributed

    with needing_extras():
        import cryptography  # noqa: F401
    with dask.config.set(_LOCAL_SETTINGS), ExitStack() as stack:
        # Dask sets its workers' variables in this process too.
        for name in {*dask.config.get("distributed.nanny.pre-spawn-environ"), "PYTHONHASHSEED"} - {
            *os.environ
        }:
            stack.callback(os.environ.pop, name, None)
        try:
            cluster = distributed.LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                processes=True,
                host=_LOOPBACK,  # with any other, Dask looks up a route to the internet
                # Workers run whatever they are sent, and every user of this machine can reach loopback.
                security=distributed.Security.temporary(),
                dashboard_address=f"{_LOOPBACK}:0",
                worker_dashboard_address=None,
                scheduler_kwargs={"dashboard": False},
                preload=[_DEAF],
                silence_logs=logging.ERROR,
            )
        except RuntimeError as error:
            raise HormeError(
                f"The workers did not start: {error} Each imports the main script anew, so a script must "
                'start them under `if __name__ == "__main__":`.'
            ) from error
        yield stack.enter_context(cluster)


def _join(scheduler: str, files: Mapping[str, str]) -> "Client":
    import distributed

    for path in files.values():
        if not Path(path).is_file():
            raise HormeError(f"There is no TLS file {path}. Check the path.")
    try:
        # Files make encryption a must, so that a slip in the address cannot send anything in the clear.
        security = distributed.Security(require_encryption=bool(files) or None, **files)
        scheme = "" if "://" in scheduler else "tls://" if security.require_encryption else "tcp://"
        return distributed.Client(scheme + scheduler, security=security, set_as_default=False)
    except (OSError, RuntimeError, TypeError, ValueError) as error:
        raise HormeError(
            f"Cannot join the scheduler at {scheduler}: {str(error).rstrip('.')}. Check that it runs at that "
            "address. For TLS, write tls://HOST:PORT and give the CA file, a certificate and its key."
        ) from error
