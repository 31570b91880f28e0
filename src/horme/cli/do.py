"""`horme do`."""

import random
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from horme.cli.options import Domain, Json, Memory, Move, OtherPurpose, Render, seed_option
from horme.cli.running import FAILED, Result
from horme.cli.settings import Settings, read_settings
from horme.cli.text import count, numbers
from horme.errors import HormeError

if TYPE_CHECKING:
    from horme.motivation.acting.pursuit import Outcome


def do(
    memory: Memory,
    goal: Annotated[str, typer.Argument(metavar="GOAL", help="A desire's name, or any condition in quotes.")],
    settings: Settings = None,
    video: Annotated[Path | None, typer.Option(metavar="FILE", help="Record an .mp4 or .gif.")] = None,
    purpose: OtherPurpose = None,
    seed: Annotated[
        int | None, seed_option("Fixes the episode and its variables. By default a new one.")
    ] = None,
    domain: Domain = None,
    as_json: Json = False,
    render: Render = False,
    move: Move = False,
) -> Result:
    """Do one thing now, and say whether it stayed true.

    It runs one fresh episode, and exits 1 if the goal was not met. The memory does not change.
    """
    from horme.robot import load

    if video and render:
        raise HormeError("A world draws either to a window or to a video. Leave out --render or --video.")
    given = read_settings(settings or [])
    seed = random.randrange(1_000_000) if seed is None else seed
    mode = "rgb_array" if video else "human" if render else None
    with load(memory, purpose=purpose, seed=seed, domain=domain, render_mode=mode, move=move) as robot:
        outcome = robot.do(goal, given, video=video)
        terminated = robot.world.has_terminated
    lines = [
        f"Goal: {' '.join(goal.split())} (seed {seed})",
        *(
            f"{name} = {numbers(value, 6)}{'' if name in given else ' (drawn)'}"
            for name, value in outcome.variables.items()
        ),
        *_verdict(outcome, terminated),
        *(f"It broke the avoidance '{name}'." for name in outcome.broke),
        f"Final margin: {numbers(outcome.margin)}, after {count(outcome.steps, 'step')}.",
        *([f"Video: {video}"] if video else []),
    ]
    data = {"goal": goal, "seed": seed, **asdict(outcome), "video": video and str(video)}
    return Result(lines, data, 0 if outcome.met else FAILED)


def _verdict(outcome: "Outcome", terminated: bool) -> Iterator[str]:
    if not outcome.met:
        yield "Not met."
        if terminated:
            yield f"The world terminated the episode at step {outcome.steps:,}."
        if outcome.no_plan:
            yield f"The robot has no plan: {outcome.no_plan}."
        return
    met = "Met: it was already true at the start" if outcome.already else f"Met at step {outcome.met_at:,}"
    if outcome.stayed:
        yield f"{met}, and it stayed true."
    else:
        ending = "true again" if outcome.kept else "false"
        yield f"{met}, but it did not stay true. It was {ending} at the end."
