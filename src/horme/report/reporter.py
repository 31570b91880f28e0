"""Writing the page: on request, now and then during a run, and at its end."""

import logging
import subprocess
import sys
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from horme.errors import HormeError
from horme.memory import folder
from horme.memory.folder import PathLike
from horme.report import files
from horme.robot import load
from horme.shell import SAVE_EVERY

FIRST = SAVE_EVERY + 5  # seconds into a run, so that there is a save worth showing
LEAST_GAP = 120
SHARE = 0.02  # of a run's time
SHEETS = ("guidance", "signs", "sweep", "team")  # kinds of folder, each drawn by the module of its name


def write_report(memory: PathLike, out: PathLike | None = None, *, domain: str | None = None) -> Path:
    """Draw the memory's last save as one HTML page, by default `report.html` in its folder.

    It shows the latest domain, or `domain`. No world is opened and nothing that the memory names is run.
    """
    from threadpoolctl import threadpool_limits

    path = Path(memory, files.PAGE) if out is None else Path(out)
    if path.suffix.lower() not in (".html", ".htm"):
        raise HormeError(f"Cannot write the report {path}. End its name with .html.")
    with threadpool_limits(1):
        text = _text(Path(memory), domain)
    try:
        files.replace(path, text)
    except OSError as error:
        raise HormeError(
            f"Cannot write the report {path}: {error.strerror or error}. Check the path, its permissions "
            "and the free space."
        ) from error
    return path


def _text(memory: Path, domain: str | None) -> str:
    from horme.report.filling import fill
    from horme.report.page import page

    title, kind = memory.resolve().name, folder.kind(memory)
    if kind not in SHEETS:
        return page(load(memory, domain=domain, inherit=False), title, files.read_clips(memory))
    return fill("sheet.html", title=title, sheet=import_module(f"horme.report.{kind}").sheet(memory))


class Reporter:
    """Keeps the page of a run's folder up to date. Nothing that goes wrong here reaches the run."""

    def __init__(self, out: Path) -> None:
        self._out, self._due = out, time.monotonic() + FIRST
        self._child: subprocess.Popen[bytes] | None = None
        self._began = 0.0

    def tick(self) -> None:
        """Call it often. Another process draws the page, so that a moving robot is not kept waiting."""
        now = time.monotonic()
        if self._child and self._child.poll() is not None:
            self._child, self._due = None, now + max(LEAST_GAP, (now - self._began) / SHARE)
        elif not self._child and now >= self._due:
            self._began, self._due = now, now + LEAST_GAP
            # With -P, no file in the working folder can pass for a module.
            command = [sys.executable, "-P", "-m", "horme", "report", "--", str(self._out)]
            quiet = subprocess.DEVNULL
            with suppress(OSError):
                self._child = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet)

    def finish(self) -> Path | None:
        """Draw the last save. Returns the page, or None if there is none to give."""
        if self._child:
            self._child.kill()  # or its older page could land after this one
            self._child.wait()
        try:
            return write_report(self._out) if folder.is_memory(self._out) else None
        except (Exception, KeyboardInterrupt) as error:
            cause = error if isinstance(error, HormeError) else repr(error)
            logging.getLogger("horme").warning("The report was not written; the memory is intact. %s", cause)
            return None
