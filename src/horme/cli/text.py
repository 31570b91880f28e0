"""Words, numbers and tables as plain text. Nothing in a user's text is interpreted or cut off."""

import re
import shlex
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from horme.words import count as count
from horme.words import printable as printable

LONGEST_LIST = 40  # numbers


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


class Flow(NamedTuple):
    """Phrases that fill lines to the right of `lead`. Only one that is longer than a line is split."""

    lead: str
    phrases: Sequence[str]


Part = str | Table | Flow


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


def paragraphs(*sections: Iterable[Part]) -> list[Part]:
    """The sections that hold anything, with a blank line between them."""
    return [part for section in map(list, sections) if section for part in ("", *section)][1:]


def render(parts: Iterable[Part], width: int | None) -> Iterator[str]:
    """The lines to print. Cells and flows fold to fit a `width`; with none, each is one line."""
    width = width or 1_000_000
    for part in parts:
        if isinstance(part, str):
            yield printable(part)
        else:
            yield from _lay_out(part, width) if isinstance(part, Table) else _fill(part, width)


def _one_line(text: str) -> str:
    return printable(re.sub(r"\s*\n\s*", " ", text))


def _fill(flow: Flow, width: int) -> list[str]:
    room, lines = max(width - len(flow.lead), 20), list[str]()
    for phrase in flow.phrases:
        for piece in textwrap.wrap(_one_line(phrase), room, break_on_hyphens=False):
            if lines and len(lines[-1]) + len(piece) < room:
                lines[-1] += f" {piece}"
            else:
                lines.append(piece)
    return [(" " * len(flow.lead) if number else flow.lead) + line for number, line in enumerate(lines)]


def _lay_out(table: Table, width: int) -> list[str]:
    import rich.console
    import rich.table

    columns = (rich.table.Column(title, overflow="fold") for title in table.header)
    grid = rich.table.Table(*columns, box=None, pad_edge=False)
    for row in table.rows:
        grid.add_row(*map(_one_line, row))
    width = max(width, 8 * len(table.header))  # any narrower, and a column could be left with no room
    console = rich.console.Console(width=width, height=1, markup=False, emoji=False, highlight=False)
    return ["".join(part.text for part in line).rstrip() for line in console.render_lines(grid, pad=False)]
