"""`horme merge`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from horme.cli import sections
from horme.cli.options import Json
from horme.cli.running import Result
from horme.cli.text import paragraphs
from horme.cli.writing import where_to_look
from horme.errors import HormeError

if TYPE_CHECKING:
    from horme.robot import Robot


def merge(
    memories: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Memories of the same body.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder, or one of those that are merged.")],
    purpose: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The result's purpose. By default, the first one's.")
    ] = None,
    as_json: Json = False,
) -> Result:
    """Make one memory with the experience and the skills of several. It needs no world."""
    from horme.memory import folder
    from horme.report import Reporter
    from horme.robot import load

    def merged() -> "Robot":
        return load(memories[0], purpose=purpose).merge(*memories[1:])

    if len(memories) < 2:
        raise HormeError("There is only one memory to merge. Name two or more.")
    folder.check_target(out)
    # Bad input must leave no new folder, and the lock would make one.
    robot = None if folder.is_memory(out) else merged()
    with folder.lock(out):
        if folder.is_memory(out) and out.resolve() not in map(Path.resolve, memories):
            raise HormeError(
                f"{out} holds a memory, which would be lost. Merge it too, or choose a new folder."
            )
        robot = robot or merged()
        robot.save(out)
    report = Reporter(out).finish()
    totals = {
        "memory": str(out),
        "report": report and str(report),
        "steps": robot.steps,
        "resets": robot.resets,
    }
    desires = robot.standing()
    text = paragraphs(sections.standings(desires), [sections.holdings(totals), *where_to_look(totals)])
    return Result(text, totals | {"desires": desires})
