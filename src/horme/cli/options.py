"""The arguments and options that several commands take."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from horme.errors import HormeError
from horme.shell import whole


def whole_number(least: int) -> Callable[[str], int]:
    """A parser for counts, which takes `3e4` and `30_000` too."""

    def number(text: str) -> int:
        try:
            return whole("", int(text) if str(text).isdecimal() else float(text), least)
        except (ValueError, HormeError):
            raise typer.BadParameter(f"{text!r}. Give a whole number, {least} or more.") from None

    return number


def seed_option(meaning: str) -> typer.models.OptionInfo:
    return typer.Option("--seed", parser=whole_number(0), metavar="N", help=meaning)


PurposeFile = Annotated[Path, typer.Argument(metavar="PURPOSE", help="The purpose file.")]
Memory = Annotated[Path, typer.Argument(metavar="DIR", help="A memory folder, made by `horme learn`.")]
OtherPurpose = Annotated[
    Path | None, typer.Option("--purpose", metavar="FILE", help="Use this purpose, not the copy in DIR.")
]
Steps = Annotated[
    int | None, typer.Option(parser=whole_number(0), metavar="N", help="Stop after this many more steps.")
]
Minutes = Annotated[float | None, typer.Option(metavar="M", help="Stop after this many minutes.")]
Domain = Annotated[str | None, typer.Option("--domain", metavar="NAME", help="One of the purpose's domains.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Move = Annotated[bool, typer.Option("--move", help="The go-ahead to move a ROS 2 robot.")]
NoClips = Annotated[bool, typer.Option("--no-clips", help="Film nothing for the report.")]
Logs = Annotated[
    Path | None, typer.Option("--tensorboard", metavar="FOLDER", help="Write TensorBoard logs there.")
]
Render = Annotated[bool, typer.Option("--render", help="Show the world in its own window.")]


Workers = Annotated[
    int | None,
    typer.Option(parser=whole_number(1), metavar="N", help="Local processes. By default, one for each core."),
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Join this Dask cluster, and start no workers.")
]
TlsCaFile = Annotated[Path | None, typer.Option(metavar="FILE", help="The cluster's certificate authority.")]
TlsCert = Annotated[Path | None, typer.Option(metavar="FILE", help="Your certificate.")]
TlsKey = Annotated[Path | None, typer.Option(metavar="FILE", help="Its private key.")]
Carry = Annotated[
    list[Path] | None,
    typer.Option(metavar="PATH", help="A file or folder that the world reads on a worker. Repeatable."),
]
