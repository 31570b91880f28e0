"""Words, numbers and tables as plain text. Nothing in a user's text is interpreted or cut off."""

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

LONGEST_LIST = 40  # numbers

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def printable(text: str) -> str:
    """One line, with its control characters written as escapes, so that no terminal obeys them."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def count(number: float, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def numbers(value: Any, digits: int = 4) -> str:
    """A number or nested list. A long list loses its middle."""
    import numpy as np

    def number(x: Any) -> str:
        return f"{x:.0f}" if 10 ** (digits - 1) <= abs(x) < 1e9 else f"{x + 0:.{digits}g}"

    text = np.array2string(
        np.array(value, float), separator=", ", threshold=LONGEST_LIST, formatter={"float_kind": number}
    )
    return " ".join(text.split())


def command_line(*words: object) -> str:
    """A command for the user to paste."""
    return shlex.join(["horme", *map(str, words)])


def render(parts: Iterable[str | Table], width: int | None) -> Iterator[str]:
    """The lines to print. Cells fold to fit a `width`; with none, each row is one line."""
    for part in parts:
        yield from [printable(part)] if isinstance(part, str) else _lay_out(part, width or 1_000_000)


def _lay_out(table: Table, width: int) -> list[str]:
    import rich.console
    import rich.table

    columns = (rich.table.Column(title, overflow="fold") for title in table.header)
    grid = rich.table.Table(*columns, box=None, pad_edge=False)
    for row in table.rows:
        grid.add_row(*(printable(re.sub(r"\s*\n\s*", " ", cell)) for cell in row))
    width = max(width, 8 * len(table.header))  # any narrower, and a column could be left with no room
    console = rich.console.Console(width=width, height=1, markup=False, emoji=False, highlight=False)
    return ["".join(part.text for part in line).rstrip() for line in console.render_lines(grid, pad=False)]
