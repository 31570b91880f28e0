"""States to set examples against and to ask about: remembered ones, and others made up from them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from horme.arrays import Array, thin
from horme.purpose import Scope
from horme.teaching.parts import parts, points
from horme.world.bounds import INFINITE
from horme.world.layout import Layout, Leaf

REMEMBERED = 3000
MADE_UP = 2000
FEW = 50  # remembered states; with fewer, the bounds of the observation stand in


def background(scope: Scope, remembered: Array, shown: Array, rng: np.random.Generator) -> tuple[Array, int]:
    """What the world can be like, [n, columns], and how many of the first rows are real."""
    real = thin(remembered, REMEMBERED)
    if len(real) < FEW:
        return np.vstack([real, _anywhere(scope, np.vstack([real, shown]), rng)]), len(real)
    starts = real[rng.integers(len(real), size=MADE_UP)]
    moved = rearranged(scope, starts, np.vstack([real, shown]), rng)
    return np.vstack([real, moved[(moved != starts).any(1)]]), len(real)


def rearranged(scope: Scope, rows: Array, seen: Array, rng: np.random.Generator) -> Array:
    """`rows` with some positions brought near to others, within the ranges `seen`.

    Play seldom puts things together, and purposes often ask for just that.
    """
    # The very least height is a thing's that was pressed into the table.
    rows, low, high = rows.copy(), np.quantile(seen, 0.03, axis=0), seen.max(0)
    places = [list(p.columns) for p in points(parts(scope)) if p.columns and not p.is_guess]
    places = [columns for columns in places if not scope.layout.discrete[columns].any()]
    copies = _copies(seen)
    # What stays put from one step to the next, such as a bowl, should be the target more often.
    stirs = np.array([np.mean(np.abs(np.diff(seen[:, c], axis=0)).max(1) > 0) for c in places])
    share = (2 * rng.random(len(rows)) - 0.6).clip(0, 1)
    for place in np.argsort(stirs, kind="stable").tolist():
        columns = places[place]
        others = np.array([other for other in places if other != columns and len(other) == len(columns)])
        if not len(others):
            continue
        chosen = np.flatnonzero(rng.random(len(rows)) < share * min(2 * stirs[place], 1) ** 2 * 0.9)
        targets = rows[chosen[:, None], others[rng.integers(len(others), size=len(chosen))]]
        spread = seen[:, columns].std(0).max() * np.exp(rng.uniform(-3, -0.7, (len(chosen), 1)))
        offsets = rng.normal(0, spread, targets.shape)
        # Half go squarely on top or alongside.
        is_square = rng.random(len(chosen)) < 0.5
        offsets[is_square] *= np.where(np.arange(len(columns)) == len(columns) - 1, 1, 0.15)
        offsets[is_square, -1] = np.abs(offsets[is_square, -1])
        values = (targets + offsets).clip(low[columns], high[columns])
        placed = rows[:, columns]
        is_swapped = rng.random(len(rows)) < 0.5 * (stirs[place] > 0.5)
        placed[is_swapped] = seen[rng.integers(len(seen), size=is_swapped.sum())][:, columns]
        placed[chosen] = values
        for column, value in zip(columns, placed.T, strict=True):
            rows[:, copies == copies[column]] = value[:, None]
    return rows


def observation(layout: Layout, row: Array) -> Any:
    """A row in the world's own form."""
    return nested(
        layout, {leaf: leaf.shaped(row) if leaf.shape else leaf.shaped(row).item() for leaf in layout.leaves}
    )


def nested(layout: Layout, values: Mapping[Leaf, Any]) -> Any:
    """A value for each leaf, in the dicts and tuples of an observation."""

    def closed(node: Any) -> Any:
        if not isinstance(node, dict):
            return node
        inner = {key: closed(value) for key, value in node.items()}
        return tuple(inner.values()) if list(inner) == list(range(len(inner))) else inner

    top: dict[Any, Any] = {}
    for leaf in layout.leaves[:-1]:
        *way, last = (None, *leaf.keys)
        node = top
        for key in way:
            node = node.setdefault(key, {})
        node[last] = values[leaf]
    return closed(top[None])


def _copies(rows: Array) -> Array:
    """A number for each column, shared by those that have always been equal."""
    return np.unique(thin(rows, 200), axis=1, return_inverse=True)[1].ravel()


def _anywhere(scope: Scope, seen: Array, rng: np.random.Generator) -> Array:
    """Rows spread over the observation's bounds or, where it has none, around what has been `seen`."""
    layout = scope.layout
    seen = seen if len(seen) else np.outer([-1, 1], np.ones(layout.size))
    least, most = seen.min(0), seen.max(0)
    # A lone number could as well have been zero, but positions share a room.
    pad = np.maximum(most - least, np.abs(seen).max(0))
    places = [part for part in points(parts(scope)) if part.columns and not part.is_guess]
    for shape in {part.shape for part in places}:
        columns = np.array([part.columns for part in places if part.shape == shape])
        if len(columns) > 1:
            least[columns], most[columns] = least[columns].min(0), most[columns].max(0)
            pad[columns] = (most - least)[columns].max() / 10
    low = np.where(np.abs(layout.low) < INFINITE, layout.low, least - pad)
    high = np.where(np.abs(layout.high) < INFINITE, layout.high, most + pad)
    rows = rng.uniform(low, np.maximum(low, high) + layout.discrete, (REMEMBERED, layout.size))
    rows[:, -1] = 0
    return np.where(layout.discrete, np.floor(rows), rows)
