"""The `horme` command.

A command is a function in its own module that returns a `Result`. It imports NumPy and the rest of horme
inside its body, so that `--help` does not wait for them. To add one, list it in `COMMANDS`.
"""

import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from horme.cli.check import check
from horme.cli.do import do
from horme.cli.evaluate import evaluate
from horme.cli.export import export
from horme.cli.init import init
from horme.cli.learn import learn
from horme.cli.live import live
from horme.cli.merge import merge
from horme.cli.report import report
from horme.cli.running import Result, as_command
from horme.cli.settings import rejoin
from horme.cli.show import show
from horme.cli.sweep import sweep
from horme.cli.teach import teach

COMMANDS: dict[str, Callable[..., Result]] = {
    "init": init,
    "check": check,
    "learn": learn,
    "do": do,
    "live": live,
    "eval": evaluate,
    "show": show,
    "teach": teach,
    "report": report,
    "merge": merge,
    "export": export,
    "sweep": sweep,
}

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # plain help loads faster, and leaves `block[2]` as it is
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for name, command in COMMANDS.items():
    app.command(name)(as_command(command))


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"horme {version('horme')}")
        raise typer.Exit


@app.callback()
def _horme(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Give a robot a purpose, not a reward."""


def main() -> None:
    """Run the command line as this process's whole job."""
    # Simulators print from C, some as late as at exit. So descriptor 1 leads to stderr for good, and only
    # results are written to the real standard output.
    diverted = sys.stdout
    sys.stdout = os.fdopen(os.dup(1), "w", 1, diverted.encoding, "backslashreplace")
    os.dup2(2, 1)
    try:
        app(rejoin(sys.argv[1:]), prog_name="horme")
    finally:
        sys.stdout = diverted
