"""Which headings of a table, or keys of a record, fill which columns."""

import json
import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from horme.arrays import Array
from horme.errors import HormeError
from horme.purpose.errors import quoted
from horme.teaching.cells import number
from horme.teaching.parts import Part


class Headings:
    """Knows `hand[0]` also as `Hand 0`, `hand_0` and `hand.x`, and `hand` as a cell that holds a list."""

    def __init__(self, named: Sequence[Part], names: Sequence[str]) -> None:
        self.names = names  # of the columns to fill
        self._known: dict[str, tuple[int, ...]] = {}
        for part in (part for part in named if part.columns):
            spellings = [(part.text, part.columns)]
            spellings += [(text, (column,)) for text, column in zip(part.elements, part.columns, strict=True)]
            if len(part.shape) == 1 and part.shape[0] <= 3:
                spellings += [(f"{part.text} {x}", (c,)) for x, c in zip("xyz", part.columns, strict=False)]
            self._known |= {plain(text): columns for text, columns in spellings}
        # Exact names come first, since `x` and `X` may both be features.
        self._exact = {name: (column,) for column, name in enumerate(names)}

    def columns(self, heading: str) -> tuple[int, ...]:
        return self._exact.get(heading) or self._known.get(plain(heading), ())

    def missing(self, headings: Sequence[str]) -> list[str]:
        filled = {column for heading in headings for column in self.columns(heading)}
        return [name for column, name in enumerate(self.names) if column not in filled]

    def match(self, headings: Sequence[str]) -> list[tuple[int, str, tuple[int, ...]]]:
        """The place, text and columns of each heading that it knows."""
        return [(at, text, columns) for at, text in enumerate(headings) if (columns := self.columns(text))]

    def read(
        self,
        matches: list[tuple[int, str, tuple[int, ...]]],
        cells: Sequence[Any],
        mark: str | None,
        where: str,
    ) -> Array:
        values = [math.nan] * len(self.names)
        for at, heading, columns in matches:
            try:
                numbers = _numbers(cells[at] if at < len(cells) else "", len(columns), mark)
            except (ValueError, OverflowError) as error:
                raise HormeError(f"{where}: {quoted(heading)} is {error}.") from None
            for column, value in zip(columns, numbers, strict=True):
                if not math.isnan(values[column]) and values[column] != value:
                    raise HormeError(f"{where}: '{self.names[column]}' has two values. Remove one column.")
                values[column] = value
        return np.array(values)


def plain(heading: str) -> str:
    """A heading without its case, punctuation or unit."""
    heading = re.sub(r"""^feature\((['"])(.*)\1\)""", r"\2", heading)
    return " ".join(
        re.findall(r"[^\W\d_]+|\d+", re.sub(r"\s[(\[][^\d()\[\]][^()\[\]]*[)\]]$", "", heading).casefold())
    )


def _numbers(cell: Any, count: int, mark: str | None) -> list[float]:
    if not isinstance(cell, str):
        cell = json.dumps(cell)
    if count == 1 and not cell.startswith("["):
        return [number(cell, mark)]
    items = re.findall(r"[^\s,;()\[\]]+", cell)
    if len(items) != count:
        raise ValueError(f"{quoted(cell)}. Give a list of {count} numbers, with points for decimals")
    return [number(item, ".") for item in items]
