"""What all commands have in common: where their output goes, and how they end."""

import functools
import json
import logging
import math
import os
import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from typing import Any

import typer

from horme.cli.text import Part, printable, render
from horme.errors import HormeError

FAILED = 1
BAD_INPUT = 2
INTERRUPTED = 130


@dataclass(frozen=True)
class Result:
    """A command's answer, for people and for `--json`."""

    text: Sequence[Part]
    data: Mapping[str, Any] = field(default_factory=dict)
    status: int = 0
    width: int | None = None  # to fold the text at, where no terminal says


def say(message: str) -> None:
    """Tell the user something that is no part of the result."""
    print(*map(printable, message.split("\n")), sep="\n", file=sys.stderr, flush=True)


def as_command(function: Callable[..., Result]) -> Callable[..., None]:
    """`function` with its errors reported and its result printed, as JSON if it is given `as_json`."""

    @functools.wraps(function)
    def command(**arguments: Any) -> None:
        log, warnings = logging.getLogger("horme"), _Warnings(logging.WARNING)
        log.addHandler(warnings)
        try:
            with redirect_stdout(sys.stderr):
                result = function(**arguments)
        except HormeError as error:
            say(f"Error: {error}")
            raise typer.Exit(BAD_INPUT) from None
        except (EOFError, BrokenPipeError):
            # Typer would take these for the user's doing and hide them, but here a world has lost its link.
            traceback.print_exc()
            raise typer.Exit(FAILED) from None
        finally:
            log.removeHandler(warnings)
        if arguments.get("as_json"):
            print(json.dumps(_strict(result.data), indent=2, allow_nan=False), flush=True)
        else:
            width = os.get_terminal_size(sys.stdout.fileno()).columns if sys.stdout.isatty() else None
            print(*render(result.text, width or result.width), sep="\n", flush=True)
        raise typer.Exit(result.status)

    return command


class _Warnings(logging.Handler):
    """Looks up stderr for each record, because a progress bar replaces it to keep lines above itself."""

    def emit(self, record: logging.LogRecord) -> None:
        say(f"Warning: {record.getMessage()}")


def _strict(data: Any) -> Any:
    """`data` with null for NaN and infinity, which JSON lacks."""
    if isinstance(data, Mapping):
        return {key: _strict(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [_strict(item) for item in data]
    return None if isinstance(data, float) and not math.isfinite(data) else data
