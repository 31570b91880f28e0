"""`horme eval`."""

from typing import TYPE_CHECKING, Annotated

import typer

from horme.cli.options import Domain, Json, Memory, OtherPurpose, seed_option, whole_number
from horme.cli.progress import Gauge, showing
from horme.cli.running import Result
from horme.cli.text import Table

if TYPE_CHECKING:
    from horme.trials import Score

HEADER = ("Desire", "Episodes", "Met", "95% interval", "Kept", "Already true", "Median steps")


def evaluate(
    memory: Memory,
    episodes: Annotated[
        int, typer.Option(parser=whole_number(1), metavar="N", help="For each desire.")
    ] = 100,
    purpose: OtherPurpose = None,
    seed: Annotated[int | None, seed_option("Fixes the episodes and goals. By default DIR's own.")] = None,
    domain: Domain = None,
    as_json: Json = False,
) -> Result:
    """Measure competence at each desire, on fresh episodes and goals.

    The memory does not change.
    """
    from horme.motivation.aims import wanted
    from horme.robot import load

    with load(memory, purpose=purpose, seed=seed, domain=domain) as robot:
        done, total = 0, episodes * len(wanted(robot.scope))
        with showing(lambda: [Gauge("episodes", done / max(total, 1), f"{done:,} of {total:,}")]) as show:

            def advance() -> None:
                nonlocal done
                done += 1
                show()

            scores = robot.evaluate(episodes, progress=advance)
    nothing = "The purpose has no missions or needs to measure. Give one that has with --purpose."
    rows = [(name, *_cells(score)) for name, score in scores.items()]
    return Result([Table(HEADER, rows) if rows else nothing], {"seed": robot.mind.seed, "desires": scores})


def _cells(score: "Score") -> tuple[str, ...]:
    low, high = score["interval"]
    return (
        f"{score['episodes']:,}",
        f"{score['competence']:.0%}",
        f"{low:.0%} to {high:.0%}",
        f"{score['kept']:.0%}",
        f"{score['already']:.0%}",
        "-" if score["steps"] is None else f"{score['steps']:g}",
    )
