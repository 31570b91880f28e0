"""`horme check`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from horme.cli.options import Domain, Json, PurposeFile, seed_option, whole_number
from horme.cli.running import Result
from horme.cli.text import Table, count, numbers

if TYPE_CHECKING:
    from horme.probing import Appraisal, Verdict


def check(
    purpose: PurposeFile,
    domain: Domain = None,
    seed: Annotated[int, seed_option("Fixes the reset and the drawn variables.")] = 0,
    steps: Annotated[
        int,
        typer.Option(
            parser=whole_number(0),
            metavar="N",
            help="Take N random steps twice, to see if the world repeats.",
        ),
    ] = 0,
    as_json: Json = False,
) -> Result:
    """Validate a purpose, and show its features and desires in the world.

    Without --steps, the world is reset once and never stepped.
    """
    from horme import probing
    from horme.purpose import read_purpose

    found = probing.check(read_purpose(purpose), domain, seed, steps)
    longest = found["time_limit"]
    limit = f"a time limit of {count(longest, 'step')}" if longest else "no stated time limit"
    features = [*found["observation"].items(), *found["features"].items()]
    lines: list[str | Table] = [f"{purpose} is valid. Its world is {found['world']}, with {limit}."]
    lines += ["", Table(["Feature", "At reset"], [(name, numbers(value)) for name, value in features])]
    if found["desires"]:
        rows = [row for name, desire in found["desires"].items() for row in _rows(name, desire)]
        lines += ["", Table(["Desire", "Key", "Value", "At reset", "Margin"], rows)]
    if found["notices"]:
        lines += ["", *(f"Notice: {notice}" for notice in found["notices"])]
    return Result(lines, found)


def _rows(name: str, desire: "Appraisal") -> Iterator[tuple[str, ...]]:
    first, *later = desire["goal"]
    yield f"{name} ({desire['role']})", "goal", *_cells(first)
    conditions = [
        *(("then", stage) for stage in later),
        ("when", desire["when"]),
        ("trigger", desire["trigger"]),
    ]
    yield from (("", key, *_cells(verdict)) for key, verdict in conditions if verdict)
    for variable, value in desire["variables"].items():
        yield "", "for_any", f"{variable} = {numbers(value)}"
    if desire["hold"] != 1:
        yield "", "hold", str(desire["hold"])
    if desire["utility"] != (-1 if desire["role"] == "avoid" else 1):
        yield "", "utility", numbers(desire["utility"])
    if desire["priority"] != 1:
        yield "", "priority", numbers(desire["priority"])


def _cells(verdict: "Verdict") -> tuple[str, ...]:
    return verdict["condition"], "true" if verdict["true"] else "false", numbers(verdict["margin"])
