"""`horme report`."""

from pathlib import Path
from typing import Annotated

import typer

from horme.cli.options import Domain, Json, Memory
from horme.cli.running import Result
from horme.cli.writing import where_to_look


def report(
    memory: Memory,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the page here, not to DIR/report.html.")
    ] = None,
    domain: Domain = None,
    as_json: Json = False,
) -> Result:
    """Draw what the robot has learned as one HTML page.

    It needs no world, and works beside a run. `learn` and `live` write the same page when they end.
    """
    from horme.report import write_report

    data = {"memory": str(memory), "report": str(write_report(memory, out, domain=domain))}
    return Result(where_to_look(data), data)
