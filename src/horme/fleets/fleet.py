"""Where a fleet's copies of the world are."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

from horme.errors import HormeError
from horme.memory.folder import PathLike
from horme.shell import whole

COPIES, MOST_COPIES = 8, 1000


@dataclass(frozen=True)
class Fleet:
    """Copies of the world on Dask workers. What is learned depends on the copies, and not on the workers.

    Args:
        copies: how many episodes are under way or waiting at once. More than the workers keeps those busy.
        workers: processes to start on this machine; by default one for each core.
        scheduler: the address of a cluster to join instead, with its TLS files if it needs them.
        carry: files and folders that the world reads, for workers that do not see this disk.
    """

    copies: int = COPIES
    _: KW_ONLY
    workers: int | None = None
    scheduler: str | None = None
    tls_ca_file: PathLike | None = None
    tls_cert: PathLike | None = None
    tls_key: PathLike | None = None
    carry: PathLike | Sequence[PathLike] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "copies", whole("copies", self.copies, 1))
        if self.copies > MOST_COPIES:
            raise HormeError(f"copies is {self.copies:,}. A fleet has at most {MOST_COPIES:,}.")
        if self.workers is not None and whole("workers", self.workers, 1) > self.copies:
            raise HormeError(
                f"{self.workers} workers cannot all work on {self.copies} copies. Give more copies."
            )
