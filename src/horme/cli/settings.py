"""`--set NAME=VALUE`, however people type their numbers."""

import re
from typing import Annotated, Any

import typer

from horme.errors import HormeError

Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Set a variable: spot=1.3,0.7,0.425. Repeatable."),
]

_GAP = re.compile(r"(?<=[\w.\])])\s+(?=[-+]?[\w.\[(])")  # between two items, but not in `pi - 1`
_NUMBERS = re.compile(r"(?:[-+]?\.?\d[\d.]*+(?:[eE][-+]?\d+)?|[][(),])+")


def rejoin(words: list[str]) -> list[str]:
    """A command line with the numbers after `--set` in one word again, where the shell split them."""
    joined: list[str] = []
    for word in words:
        in_setting = joined[-2:-1] == ["--set"] or (joined and joined[-1].startswith("--set="))
        if in_setting and _NUMBERS.fullmatch(word):
            joined[-1] += f" {word}"
        else:
            joined.append(word)
    return joined


def read_settings(settings: list[str]) -> dict[str, Any]:
    """The values of `--set` options, as numbers and lists."""
    from horme.purpose.names import is_name

    values = {}
    for setting in settings:
        name, _, text = (part.strip() for part in setting.partition("="))
        if not is_name(name) or not text:
            raise HormeError(f"Cannot read --set {setting!r}. Write NAME=VALUE, as in spot=1.3,0.7,0.425.")
        if name in values:
            raise HormeError(f"--set gives {name!r} twice. Keep one.")
        try:
            values[name] = _constant(_GAP.sub(",", text.replace("\N{MINUS SIGN}", "-")))
        except HormeError:
            raise HormeError(
                f"Cannot read --set {setting!r}. Give a number or a regular list of numbers, as in "
                f"{name}=0.5, {name}=1,-2 or {name}=[[0,1],[2,3]]."
            ) from None
    return values


def _constant(text: str) -> Any:
    from horme.purpose.compiler import compile_term
    from horme.purpose.names import Names
    from horme.purpose.terms import number

    value = number(compile_term(f"({text})", Names())).constant
    assert value is not None  # there were no names for it to depend on
    return value.tolist()
