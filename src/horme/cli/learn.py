"""`horme learn`."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from horme.cli import options, sections
from horme.cli.options import (
    Domain,
    Json,
    Logs,
    Minutes,
    Move,
    NoClips,
    PurposeFile,
    Render,
    Steps,
    seed_option,
)
from horme.cli.progress import Gauge
from horme.cli.running import FAILED, INTERRUPTED, Result
from horme.cli.text import Part, count, paragraphs
from horme.cli.writing import Run, where_to_look
from horme.errors import HormeError

if TYPE_CHECKING:
    from horme.fleets import Fleet
    from horme.robot import Robot


def learn(
    purpose: PurposeFile,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The memory folder to make or resume.")],
    steps: Steps = None,
    minutes: Minutes = None,
    data: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="SOURCE", help="First learn from a Minari data set or other recording. Repeatable."
        ),
    ] = None,
    seed: Annotated[int | None, seed_option("Fixes all of practice. By default DIR's own, or 0.")] = None,
    domain: Domain = None,
    as_json: Json = False,
    render: Render = False,
    no_clips: NoClips = False,
    move: Move = False,
    logs: Logs = None,
    copies: Annotated[
        int | None,
        typer.Option(
            parser=options.whole_number(1), metavar="N", help="Practise in N copies of the world, on workers."
        ),
    ] = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    tls_ca_file: options.TlsCaFile = None,
    tls_cert: options.TlsCert = None,
    tls_key: options.TlsKey = None,
    carry: options.Carry = None,
) -> Result:
    """Practise what a purpose asks for, and keep the memory in a folder.

    Without --steps or --minutes it stops when competent or no longer improving, and exits 1 if a desire is
    not competent. Ctrl-C saves. DIR/report.html shows what it learned.
    """
    from horme.account import violations
    from horme.motivation.state.conflicts import conflicts

    tls = {"tls_ca_file": tls_ca_file, "tls_cert": tls_cert, "tls_key": tls_key}
    settings = {"copies": copies, "workers": workers, "scheduler": scheduler, "carry": carry, **tls}
    fleet = _fleet(render, settings)
    run = Run(out, steps, minutes, clips=not no_clips and not fleet, logs=logs)
    with run.opened(purpose, seed, domain, render=render, move=move) as robot:
        if data:
            run.study(data)
        if not run.interrupted:
            run.carry_out(partial(robot.learn, fleet=fleet), "practice", lambda: _gauges(robot))
    if run.interrupted:
        run.say_how_to_resume(
            "learn", purpose, "--out", out, *["--move"] * move, *_as_options({"data": data} | settings)
        )
    mind, scope = run.robot.mind, run.robot.scope
    summary = {
        "desires": (desires := run.robot.standing()),
        "violations": violations(mind, scope),
        "conflicts": conflicts(scope, mind.experience.rows) if len(mind.experience) else [],
        **run.totals(),
    }
    gave_up = run.unlimited and any(standing["verdict"] != "competent" for standing in desires.values())
    return Result(_words(summary), summary, INTERRUPTED if run.interrupted else FAILED if gave_up else 0)


def _as_options(settings: Mapping[str, Any]) -> Iterator[str]:
    for name, given in settings.items():
        for value in filter(None, given if isinstance(given, list) else [given]):
            yield f"--{name.replace('_', '-')}={value}"


def _fleet(render: bool, settings: Mapping[str, Any]) -> "Fleet | None":
    if not (given := {name: value for name, value in settings.items() if value}):
        return None
    if render:
        raise HormeError("A fleet's worlds are on its workers, with no window. Leave out --render.")
    from horme.fleets import Fleet

    return Fleet(**given)


def _gauges(robot: "Robot") -> list[Gauge]:
    from horme.motivation.state.aims import wanted

    shares = {desire.name: robot.mind.record(desire).competence for desire in wanted(robot.scope)}
    return [Gauge(name, share, f"{share:.0%} competence") for name, share in shares.items()]


def _words(summary: dict[str, Any]) -> list[Part]:
    practised = f"Practised for {count(summary['new_steps'], 'step')}"
    return paragraphs(
        sections.standings(summary["desires"]) or ["Free play: no desire to test."],
        sections.conflicts(summary["conflicts"]),
        sections.violations(summary["violations"]),
        [
            f"{practised} in {summary['cpu_seconds']:.1f} CPU seconds.",
            sections.holdings(summary),
            *where_to_look(summary),
        ],
    )
