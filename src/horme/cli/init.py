"""`horme init`."""

from pathlib import Path
from typing import Annotated

import typer

from horme.cli.options import seed_option
from horme.cli.running import Result
from horme.cli.text import command_line
from horme.errors import HormeError


def init(
    env: Annotated[
        str | None, typer.Argument(metavar="ENV", help="A Gymnasium id, module:Id, file.py:Class or ros.")
    ] = None,
    out: Annotated[
        str, typer.Option(metavar="FILE", help="The file to write, which must be new; - prints it.")
    ] = "purpose.yaml",
    example: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Copy a shipped example, such as push, in place of ENV."),
    ] = None,
    seed: Annotated[int, seed_option("Fixes the random steps.")] = 0,
) -> Result:
    """Write a starter purpose file for a world.

    It takes a few hundred random steps in the world, to list the features with their ranges. With
    `ros` or `ros:subnet` it only listens, and lists the topics of a ROS 2 robot.
    """
    from horme import starter

    if (env is None) == (example is None):
        raise HormeError(
            "Give either a world or an example: `horme init ENV` or `horme init --example NAME`."
        )
    file = Path(out)
    if out != "-":
        starter.check_free(file)
    text = starter.example(example or "") if env is None else starter.draft(env, file.parent, seed)
    if out == "-":
        return Result(text.splitlines())
    starter.create(file, text)
    return Result([f"Wrote {file}. Edit its mission, then run: {command_line('check', file)}"])
