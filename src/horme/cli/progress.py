"""How far a long run has come, on stderr: bars in a terminal, and elsewhere a line now and then."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from horme.cli.running import say
from horme.cli.text import printable
from horme.shell import every

LINE_EVERY = 10  # seconds


class Gauge(NamedTuple):
    name: str
    share: float | None  # None where the end is unknown
    reading: str


@contextmanager
def showing(read: Callable[[], Sequence[Gauge]]) -> Iterator[Callable[[], None]]:
    """Yields a function to call as the run goes on. It shows the gauges that `read` gives."""
    from rich.console import Console
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Column, Table

    console = Console(stderr=True, markup=False, emoji=False, highlight=False)
    if not (sys.stderr.isatty() and console.is_interactive):
        yield every(LINE_EVERY, lambda: say("; ".join(f"{g.name}: {g.reading}" for g in read())))
        return

    def bars() -> Table:
        grid = Table.grid(Column(overflow="fold"), Column(), Column(overflow="fold"), padding=(0, 2))
        for name, share, reading in read():
            bar = ProgressBar(1, share or 0, width=24, pulse=share is None)
            grid.add_row(printable(name), bar, printable(reading))
        return grid

    with Live(bars(), console=console, auto_refresh=False, transient=True) as live:
        console.show_cursor()  # or a run that is killed would leave it hidden
        yield lambda: live.update(bars(), refresh=True)
