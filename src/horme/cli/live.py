"""`horme live`."""

from copy import deepcopy
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from horme.cli import sections
from horme.cli.options import Domain, Json, Logs, Memory, Minutes, Move, NoClips, Render, Steps, seed_option
from horme.cli.progress import Gauge
from horme.cli.running import INTERRUPTED, Result, say
from horme.cli.text import Part, Table, count, paragraphs
from horme.cli.writing import Run, where_to_look

if TYPE_CHECKING:
    from horme.motivation.state.diary import Diary
    from horme.robot import Robot


def live(
    memory: Memory,
    steps: Steps = None,
    minutes: Minutes = None,
    purpose: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Live by this purpose from now on. DIR keeps its old one as purpose.N.yaml."
        ),
    ] = None,
    seed: Annotated[int | None, seed_option("Fixes the whole run. By default DIR's own.")] = None,
    domain: Domain = None,
    as_json: Json = False,
    render: Render = False,
    no_clips: NoClips = False,
    move: Move = False,
    logs: Logs = None,
) -> Result:
    """Serve all desires, and go on learning.

    Without --steps or --minutes it runs until Ctrl-C. What it learns is saved in DIR, and shown in
    DIR/report.html.
    """
    from horme.memory import folder

    run = Run(memory, steps, minutes, clips=not no_clips, logs=logs)
    folder.check_exists(memory)
    with run.opened(purpose, seed, domain, render=render, move=move) as robot:
        before = deepcopy(robot.mind.diary)
        if run.unlimited:
            say("Living until Ctrl-C.")
        run.carry_out(robot.live, "life", lambda: _gauges(robot.mind.diary, before))
    if cut_short := run.interrupted and not run.unlimited:
        run.say_how_to_resume("live", memory, *["--move"] * move)
    summary = _since(before, run.robot) | run.totals()
    return Result(_words(summary), summary, INTERRUPTED if cut_short else 0)


def _gauges(diary: "Diary", before: "Diary") -> list[Gauge]:
    if diary.choices == before.choices:  # the latest one is an earlier run's
        return [Gauge("serving", None, "nothing chosen yet")]
    latest = diary.recent[-1]
    return [Gauge("serving", None, f"{latest['desire']} (choice {diary.choices:,}, step {latest['step']:,})")]


def _since(before: "Diary", robot: "Robot") -> dict[str, Any]:
    """What the diary has gained."""
    from horme.account import violations

    diary = robot.mind.diary

    def gain(name: str) -> dict[str, int]:
        counts = {"chosen": (diary.served, before.served), "paid": (diary.paid, before.paid)}
        return {key: now.get(name, 0) - then.get(name, 0) for key, (now, then) in counts.items()}

    desires = {name: gain(name) for name, desire in robot.scope.desires.items() if desire.role != "avoid"}
    # Curiosity is chosen too, though no purpose names it.
    desires |= {name: gain(name) for name in diary.served if gain(name)["chosen"]}
    broken = {}
    for name, ever in violations(robot.mind, robot.scope).items():
        times = (ever["times"] or 0) - before.violations.get(name, [0])[0]
        broken[name] = {"times": times, "last_step": ever["last_step"] if times else None}
    return {"desires": desires, "violations": broken, "new_choices": diary.choices - before.choices}


def _words(summary: dict[str, Any]) -> list[Part]:
    rows = [(name, f"{own['chosen']:,}", f"{own['paid']:,}") for name, own in summary["desires"].items()]
    steps, resets, choices = (count(summary[f"new_{noun}s"], noun) for noun in ("step", "reset", "choice"))
    return paragraphs(
        [f"Lived for {steps}, with {resets} and {choices}."],
        [Table(["Desire", "Chosen", "Paid"], rows)] if rows else [],
        sections.violations(summary["violations"]),
        [sections.holdings(summary), *where_to_look(summary)],
    )
