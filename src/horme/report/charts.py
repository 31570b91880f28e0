"""Charts as plain data for the template. Places are percentages, so a chart fits any width."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from horme.arrays import Array

COLOURS = 8  # that the style sheet has for lines
SHADES = 12  # and for cells
POINTS = 150  # on one line, at most


class Tick(NamedTuple):
    at: float
    text: str


@dataclass(frozen=True)
class Axis:
    title: str
    ticks: list[Tick]
    low: float = 0.0
    high: float = 1.0
    log: bool = False

    def place(self, values: ArrayLike) -> Array:
        scale = (lambda x: np.log(np.maximum(x, self.low))) if self.log else np.asarray
        low, high = scale(self.low), scale(self.high)
        return np.nan_to_num(100 * (scale(values) - low) / (high - low)).clip(0, 100).round(1)


class Line(NamedTuple):
    name: str  # for the legend; empty for one that is left out of it
    colour: int | None  # None is grey
    path: str
    band: str = ""


class Mark(NamedTuple):
    x: float
    y: float
    colour: int
    text: str


@dataclass
class Chart:
    title: str
    x: Axis
    y: Axis
    note: str = ""
    lines: list[Line] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    cells: dict[int, str] = field(default_factory=dict)  # a path for each shade
    scale: tuple[str, str] | None = None  # what the darkest and the brightest shade mean
    outline: str = ""
    dots: str = ""

    def line(
        self, name: str, colour: int | None, x: Array, y: Array, band: tuple[Array, Array] | None = None
    ) -> None:
        kept = np.unique(np.linspace(0, len(x) - 1, POINTS).round().astype(int))
        # A lone point is drawn twice, so that it shows.
        path = self._path(x[[0, *kept]], y[[0, *kept]])
        around = band and self._path(np.r_[x[kept], x[kept][::-1]], np.r_[band[0][kept], band[1][kept][::-1]])
        self.lines.append(Line(name, colour, path, around or ""))

    def mark(self, text: str, colour: int, x: float, y: float) -> None:
        self.marks.append(Mark(float(self.x.place(x)), round(100 - float(self.y.place(y)), 1), colour, text))

    def scatter(self, x: Array, y: Array) -> None:
        self.dots = "".join(f"M{point}h0" for point in dict.fromkeys(self._points(x, y)))

    def shade(self, values: Array, low: float, high: float, scale: tuple[str, str]) -> None:
        """Fill the chart with cells, [across, up]. One that is NaN stays blank."""
        share = (values - low) / (high - low or 1)
        levels = np.where(np.isnan(share), -1, (np.nan_to_num(share).clip(0, 1) * (SHADES - 1)).round())
        width, height, self.scale = 100 / len(levels), 100 / len(levels.T), scale
        for row, across in enumerate(levels.astype(int).T.tolist()):
            start = 0
            for level, run in itertools.groupby(across):
                size = len(list(run))
                corner = f"M{start * width:.2f} {100 - row * height:.2f}"
                box = f"{corner}v{-height:.2f}h{size * width:.2f}v{height:.2f}z"
                if level >= 0:
                    self.cells[level] = self.cells.get(level, "") + box
                start += size

    def enclose(self, inside: Array) -> None:
        """Draw the border of some cells, [across, up]."""
        width, height, padded = 100 / len(inside), 100 / len(inside.T), np.pad(inside, 1)
        for axis, stroke in ((0, f"v{-height:.2f}"), (1, f"h{width:.2f}")):
            for i, j in np.argwhere(np.diff(padded, axis=axis)).tolist():
                self.outline += f"M{(i - axis) * width:.2f} {100 - (j - 1 + axis) * height:.2f}{stroke}"

    def _points(self, x: Array, y: Array) -> Iterable[str]:
        return (f"{a:g} {100 - b:.4g}" for a, b in zip(self.x.place(x), self.y.place(y), strict=True))

    def _path(self, x: Array, y: Array) -> str:
        return "M" + "L".join(self._points(x, y))


def number(value: float) -> str:
    """Short enough for an axis."""
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        if size <= abs(value) < 1000 * size:
            return f"{value / size:.3g}{suffix}"
    return f"{round(value, 12) + 0:.3g}"


def linear(title: str, low: float, high: float, *, whole: bool = False) -> Axis:
    """An axis with a few round ticks."""
    high = high if high > low else low + max(abs(low), 1)
    power = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = max(next(s * power for s in (1, 2, 5, 10) if (high - low) / (s * power) <= 5.5), whole)
    values = step * np.arange(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    return _ticked(Axis(title, [], low, high), values, map(number, values))


def logarithmic(title: str, high: float) -> Axis:
    """From 1."""
    values = 10.0 ** np.arange(math.floor(math.log10(high := max(high, 10))) + 1)
    return _ticked(Axis(title, [], 1, high, log=True), values, map(number, values))


def percent(title: str) -> Axis:
    return _ticked(Axis(title, []), [0, 0.5, 1], ["0%", "50%", "100%"])


def binned(title: str, edges: Array) -> Axis:
    """Cells of one width, whatever the edges between them. There is room to name every other edge."""
    texts = (number(float(f"{edge:.2g}")) for edge in edges[::2])
    return _ticked(Axis(title, [], 0, len(edges) + 1), np.arange(0, len(edges), 2) + 1, texts)


def labelled(title: str, values: Array) -> Axis:
    """One cell for each value."""
    shown = np.arange(0, len(values), math.ceil(len(values) / 7))
    return _ticked(Axis(title, [], 0, len(values)), shown + 0.5, map(number, values[shown]))


def _ticked(axis: Axis, values: ArrayLike, texts: Iterable[str]) -> Axis:
    axis.ticks.extend(map(Tick, axis.place(values).tolist(), texts))
    return axis
