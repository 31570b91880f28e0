"""`horme learn`."""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from horme.cli.options import Domain, Json, PurposeFile, Render, seed_option, whole_number
from horme.cli.progress import Gauge, showing
from horme.cli.running import FAILED, INTERRUPTED, Result, say
from horme.cli.text import Table, command_line, count
from horme.shell import Budget

if TYPE_CHECKING:
    from horme.robot import Robot


def learn(
    purpose: PurposeFile,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The memory folder to make or resume.")],
    steps: Annotated[
        int | None,
        typer.Option(parser=whole_number(0), metavar="N", help="Practise for this many more steps."),
    ] = None,
    minutes: Annotated[float | None, typer.Option(metavar="M", help="Practise for this much longer.")] = None,
    seed: Annotated[int | None, seed_option("Fixes all of practice. By default DIR's own, or 0.")] = None,
    domain: Domain = None,
    as_json: Json = False,
    render: Render = False,
) -> Result:
    """Practise what a purpose asks for, and keep the memory in a folder.

    Without --steps or --minutes it stops when competent or no longer improving, and exits 1 if a desire is
    not competent. Ctrl-C saves.
    """
    from horme.memory.folder import is_memory
    from horme.robot import load

    began, interrupted = time.process_time(), False
    unlimited = Budget(steps, minutes).unlimited
    with _robot(purpose, out, seed, domain=domain, render_mode="human" if render else None) as robot:
        before = robot.steps
        try:
            with showing(_gauges(robot, steps, minutes)) as show:
                robot.learn(steps, minutes=minutes, out=out, progress=lambda _: show())
        except KeyboardInterrupt:
            if not is_memory(out):
                raise
            # Read back, because a second Ctrl-C can cut the last save short.
            robot, interrupted = load(out), True
            again = command_line("learn", purpose, "--out", out)
            say(f"Interrupted. The memory is saved at step {robot.steps:,}. To resume: {again}")
    summary: dict[str, Any] = {
        "desires": (desires := robot.standing()),
        "memory": str(out),
        "steps": robot.steps,
        "new_steps": robot.steps - before,
        "resets": robot.resets,
        "cpu_seconds": round(time.process_time() - began, 2),
        "interrupted": interrupted,
    }
    gave_up = unlimited and any(standing["verdict"] != "competent" for standing in desires.values())
    return Result(_words(summary), summary, INTERRUPTED if interrupted else FAILED if gave_up else 0)


def _words(summary: dict[str, Any]) -> list[str | Table]:
    rows = [
        (name, standing["verdict"], f"{standing['competence']:.0%}", f"{standing['tests']:,}")
        for name, standing in summary["desires"].items()
    ]
    steps, resets = count(summary["steps"], "step"), count(summary["resets"], "reset")
    return [
        Table(["Desire", "Verdict", "Competence", "Self-tests"], rows)
        if rows
        else "Free play: no desire to test.",
        "",
        f"Practised for {count(summary['new_steps'], 'step')} in {summary['cpu_seconds']:.1f} CPU seconds.",
        f"{summary['memory']} holds {steps} and {resets}.",
    ]


@contextmanager
def _robot(purpose: Path, out: Path, seed: int | None, **options: Any) -> Iterator["Robot"]:
    """The robot in `out`, or a new one, with the folder locked."""
    from horme.memory import folder
    from horme.robot import Robot, load

    folder.check_target(out)
    existed = out.exists()
    with ExitStack() as stack:
        if not folder.is_memory(out):  # made before the lock makes the folder, so bad input leaves none
            robot = stack.enter_context(Robot(purpose, seed=seed or 0, **options))
        stack.enter_context(folder.lock(out))
        if folder.is_memory(out):  # perhaps only now, if another run has just ended
            # The folder's own copy must still find `file.py` beside the original.
            is_copy = purpose.resolve() == (out / folder.PURPOSE).resolve()
            robot = stack.enter_context(load(out, purpose=None if is_copy else purpose, seed=seed, **options))
            say(f"Resuming {out} at step {robot.steps:,}.")
        try:
            yield robot
        except BaseException:
            # Some faults show only at the first reset or step. An empty memory would refuse the mended world.
            if not existed and not robot.steps:
                shutil.rmtree(out, ignore_errors=True)
            raise


def _gauges(robot: "Robot", steps: int | None, minutes: float | None) -> Callable[[], list[Gauge]]:
    from horme.motivation.review import wanted

    before, began = robot.steps, time.monotonic()

    def read() -> list[Gauge]:
        spent = ((robot.steps - before, steps), ((time.monotonic() - began) / 60, minutes))
        share = max((used / allowed for used, allowed in spent if allowed), default=None)
        gauges = [Gauge("practice", share, f"{count(robot.steps, 'step')}, {count(robot.resets, 'reset')}")]
        for desire in wanted(robot.scope):
            competence = robot.mind.record(desire).competence
            gauges.append(Gauge(desire.name, competence, f"{competence:.0%} competence"))
        return gauges

    return read
