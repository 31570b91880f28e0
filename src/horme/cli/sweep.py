"""`horme sweep`."""

import itertools
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from horme.cli import options
from horme.cli.options import Domain, Json, whole_number
from horme.cli.progress import Gauge, showing
from horme.cli.running import FAILED, INTERRUPTED, Result, say
from horme.cli.text import Table, count, paragraphs
from horme.cli.writing import where_to_look
from horme.errors import HormeError

if TYPE_CHECKING:
    from horme.sweeps.running import Status


def _number(least: int, meaning: str) -> typer.models.OptionInfo:
    return typer.Option(parser=whole_number(least), metavar="N", help=meaning)


def sweep(
    purposes: Annotated[list[Path], typer.Argument(metavar="PURPOSE...", help="The purpose files.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The sweep's folder, to make or resume.")],
    seeds: Annotated[int, _number(1, "Runs of each purpose under each setting.")] = 5,
    first_seed: Annotated[int, _number(0, "The seeds count up from this one.")] = 0,
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=A,B", help="Values for a key of the purpose: drives.novelty=on,off. Repeatable."
        ),
    ] = None,
    steps: Annotated[int | None, _number(0, "For each run. By default, until competent or stalled.")] = None,
    points: Annotated[int, _number(1, "Score each run this many times, for a learning curve.")] = 1,
    episodes: Annotated[int, _number(1, "For each desire, each time that a run is scored.")] = 50,
    domain: Domain = None,
    carry: options.Carry = None,
    no_memories: Annotated[bool, typer.Option("--no-memories", help="Keep the scores alone.")] = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    tls_ca_file: options.TlsCaFile = None,
    tls_cert: options.TlsCert = None,
    tls_key: options.TlsKey = None,
    as_json: Json = False,
) -> Result:
    """Learn and score purposes over seeds and settings, on many workers.

    It gives interquartile means with bootstrap intervals, here and in DIR/report.html. Run it again to
    resume, or to add seeds and settings. It exits 1 if a run failed.
    """
    from horme import aggregates, sweeps
    from horme.memory.folder import is_memory
    from horme.report import files
    from horme.report.sweep import failures, lead, tables

    gauges, status = [Gauge("runs", None, "starting")], 0
    try:
        with showing(lambda: gauges) as show:

            def progress(now: "Status") -> None:
                reading = f"{now.finished:,} of {now.total:,}, {now.failed:,} failed, "
                reading += count(now.workers, "worker")
                gauges[0] = Gauge("runs", (now.finished + now.failed) / now.total, reading)
                show()

            data = sweeps.sweep(
                purposes,
                out,
                seeds=range(first_seed, first_seed + seeds),
                vary=read_variations(vary or []),
                steps=steps,
                points=points,
                episodes=episodes,
                domain=domain,
                carry=carry or [],
                memories=not no_memories,
                progress=progress,
                workers=workers,
                scheduler=scheduler,
                tls_ca_file=tls_ca_file,
                tls_cert=tls_cert,
                tls_key=tls_key,
            )
    except KeyboardInterrupt:
        if not is_memory(out):
            raise
        say("Interrupted. Finished runs are kept. To resume, run the same command again.")
        data, status = aggregates.summary(out), INTERRUPTED
    data["report"], failed = str(out / files.PAGE), failures(data)
    text = paragraphs(
        *([Table(*each)] for each in (*tables(data), *failed)), [lead(data), *where_to_look(data)]
    )
    return Result(text, data, status or FAILED * bool(failed))


def read_variations(given: list[str]) -> dict[str, list[Any]]:
    """Each value is read as YAML. A key that comes again gets more values."""
    from horme.purpose.document import from_text

    found: dict[str, list[Any]] = {}
    for option in given:
        key, _, text = (part.strip() for part in option.partition("="))
        if not all(key.split(".")) or not all(values := _split(text)):
            raise HormeError(f"Cannot read --vary {option!r}. Write KEY=A,B, as in drives.novelty=on,off.")
        found.setdefault(key, []).extend(from_text(value, f"--vary {key}").data for value in values)
    return found


def _split(text: str) -> list[str]:
    """At the commas that are outside all brackets and quotes."""
    cuts, depth, quote = [-1], 0, ""
    for at, mark in enumerate(text):
        if quote or mark in "'\"":
            quote = "" if mark == quote else quote or mark
        elif mark == "," and not depth:
            cuts.append(at)
        else:
            depth += (mark in "([{") - (mark in ")]}")
    return [text[start + 1 : end].strip() for start, end in itertools.pairwise([*cuts, len(text)])]
