"""`horme eval`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from horme.cli.options import Domain, Json, Memory, Move, OtherPurpose, seed_option, whole_number
from horme.cli.progress import Gauge, showing
from horme.cli.running import Result
from horme.cli.text import Table, paragraphs

if TYPE_CHECKING:
    from horme.measures import Measures
    from horme.trials import Score

HEADER = ("Desire", "Episodes", "Met", "95% interval", "Kept", "Already true", "Median steps", "Violations")


def evaluate(
    memory: Memory,
    episodes: Annotated[
        int, typer.Option(parser=whole_number(1), metavar="N", help="For each desire.")
    ] = 100,
    quick: Annotated[bool, typer.Option("--quick", help="Measure competence alone.")] = False,
    purpose: OtherPurpose = None,
    seed: Annotated[int | None, seed_option("Fixes the episodes and goals. By default DIR's own.")] = None,
    domain: Domain = None,
    as_json: Json = False,
    move: Move = False,
) -> Result:
    """Measure competence at each desire, on fresh episodes and goals.

    It also measures the diversity of what was reached, success at goals never practised, and success under
    sensor noise and changed physics, each on a fifth as many episodes. The memory does not change.
    """
    from horme.motivation.state.aims import wanted
    from horme.robot import load

    with load(memory, purpose=purpose, seed=seed, domain=domain, move=move) as robot:
        done, total = 0, episodes * len(wanted(robot.scope))
        with showing(lambda: [Gauge("episodes", min(done / max(total, 1), 1), f"{done:,}")]) as show:

            def advance() -> None:
                nonlocal done
                done += 1
                show()

            scores = robot.evaluate(episodes, progress=advance)
            measures = None if quick else robot.measure(max(episodes // 5, 1), progress=advance)
    nothing = "The purpose has no missions or needs to measure. Give one that has with --purpose."
    rows = [(name, *_cells(score)) for name, score in scores.items()]
    text = paragraphs([Table(HEADER, rows) if rows else nothing], *(_tables(measures) if measures else []))
    return Result(text, {"seed": robot.mind.seed, "desires": scores, **(measures or {})})


def _tables(measures: "Measures") -> Iterator[list[Table]]:
    def share(score: "Score | None") -> str:
        return "{1} ({2})".format(*_cells(score)) if score else "-"

    reached = [
        (name, f"{spread['places']:,}", f"{spread['even']:,.0f}", share(measures["unpractised"].get(name)))
        for name, spread in measures["diversity"].items()
    ]
    upset = [
        (name, share(score), share(measures["physics"][name])) for name, score in measures["noise"].items()
    ]
    if reached:
        yield [Table(("Feature", "Places reached", "If evenly", "Unpractised goals met"), reached)]
    if upset:
        yield [Table(("Mission", "Met with sensor noise", "Met with changed physics"), upset)]


def _cells(score: "Score") -> tuple[str, ...]:
    low, high = score["interval"]
    return (
        f"{score['episodes']:,}",
        f"{score['competence']:.0%}",
        f"{low:.0%} to {high:.0%}",
        f"{score['kept']:.0%}",
        f"{score['already']:.0%}",
        "-" if score["steps"] is None else f"{score['steps']:g}",
        f"{score['broke']:.0%}",
    )
