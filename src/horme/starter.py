"""A first purpose file: written for a world from a few random steps in it, or copied from the examples."""

import io
import itertools
import math
import os
from collections.abc import Iterator
from contextlib import closing
from importlib import resources
from pathlib import Path

import numpy as np
from ruamel.yaml import YAML

from horme.arrays import Array, elements
from horme.errors import HormeError, nearest
from horme.purpose.limits import MAX_FILE_BYTES
from horme.purpose.names import Names, written
from horme.world.extras import needing_extras
from horme.world.gym import World, open_world
from horme.world.layout import Layout, Leaf
from horme.world.spec import WorldSpec

STEPS = 400
ITEMISED = 64  # a part with more numbers than this gets one line in all
LISTED = 12  # values of a discrete feature


def example(name: str) -> str:
    """The text of a shipped purpose file."""
    # A wheel carries the examples inside the package; a checkout keeps them beside `src`.
    places = (resources.files("horme") / "examples", Path(__file__).parents[2] / "examples")
    folder = next(place for place in places if place.is_dir())
    files = {
        file.name.removesuffix(".yaml"): file for file in folder.iterdir() if file.name.endswith(".yaml")
    }
    if (name := name.removesuffix(".yaml")) not in files:
        raise HormeError(f"There is no example {name!r}. {nearest(name, files)}")
    return files[name].read_text("utf-8")


def draft(env: str, folder: Path, seed: int = 0) -> str:
    """The text of a purpose for `env`, to be kept in `folder`."""
    if env.partition(":")[0] == "ros":
        with needing_extras():
            from horme.world.ros.draft import overheard
        return overheard(env.partition(":")[2])
    with closing(open_world(WorldSpec(env))) as world:
        episodes = _wander(world, np.random.default_rng(seed))
    layout, rows = world.layout, np.concatenate(episodes)
    lines = [
        _entry("env", _seen_from(folder, env)),
        *([] if world.time_limit else ["# episode_steps: 200   # a time limit; this world states none"]),
        "",
        f"# What the robot observes, and the range of each number in {STEPS} random steps:",
        *_ranges(layout, rows),
        "",
        *_mission(layout, rows, _liveliest(layout, episodes)),
    ]
    return "\n".join(lines) + "\n"


def check_free(path: Path) -> None:
    """Raise unless a new file can go at `path`."""
    if os.path.lexists(path):
        raise HormeError(f"{path} exists already, so horme leaves it alone. Name another file with --out.")
    if not os.path.isdir(path.parent):  # noqa: PTH112  (Path.is_dir raises where it may not look)
        raise HormeError(f"Cannot write {path}: there is no folder {path.parent}. Make it first.")


def create(path: Path, text: str) -> None:
    """Write a new file, never over an old one."""
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise HormeError(f"Cannot write {path}: {error.strerror}. Name another file with --out.") from None


def _wander(world: World, rng: np.random.Generator) -> list[Array]:
    """The rows of each episode of random action."""
    episodes: list[list[Array]] = []
    over = True
    for _ in range(STEPS):
        if over:
            episodes.append([world.reset(int(rng.integers(2**31)))])
        row, terminated, truncated = world.step(rng.uniform(-1, 1, world.actions.size))
        episodes[-1].append(row)
        over = terminated or truncated
    return [np.array(rows) for rows in episodes]


def _seen_from(folder: Path, env: str) -> str:
    source, _, name = env.rpartition(":")
    file = Path(source)
    if not source.endswith(".py") or file.is_absolute():
        return env
    # Resolved, because `..` leads out of a linked folder's real place.
    return f"{Path(os.path.relpath(file.parent.resolve() / file.name, folder.resolve())).as_posix()}:{name}"


def _ranges(layout: Layout, rows: Array) -> Iterator[str]:
    entries = []
    for leaf in layout.leaves[:-1]:
        if leaf.size > ITEMISED:
            entries.append(
                (written(leaf.name, leaf.keys), f"{_span(rows[:, leaf.columns])}, shape {leaf.shape}")
            )
        else:
            entries += zip(_elements(leaf), map(_span, rows[:, leaf.columns].T), strict=True)
    entries.append(("terminated", "true when the episode has just ended, but not at a time-out"))
    entries += [(written(name), "skipped: not a fixed set of numbers") for name in layout.skipped]
    width = min(max(len(name) for name, _ in entries), 40)
    lines = [f"#   {name:{width}}  {seen}" for name, seen in entries]
    sizes = itertools.accumulate(len(line.encode()) + 1 for line in lines)
    shown = sum(size < MAX_FILE_BYTES // 2 for size in sizes)
    yield from lines[:shown]
    if shown < len(lines):
        yield f"#   and {len(lines) - shown:,} more, which `horme check` lists"


def _elements(leaf: Leaf) -> list[str]:
    return elements(written(leaf.name, leaf.keys), leaf.shape)


def _span(values: Array) -> str:
    if not (values := values[np.isfinite(values)]).size:
        return "never finite"
    low, high, _ = _ends(values)
    return f"always {low}" if low == high else f"{low} to {high}"


def _ends(values: Array) -> tuple[str, str, float]:
    """The least and greatest value, with digits enough to tell them apart, and the gap between them."""
    low, high = float(values.min()), float(values.max())
    gap = min(high - low or abs(high) or 1.0, 1e300)
    decimals = max(2 - math.floor(math.log10(gap)), 0)
    return f"{round(low, decimals) + 0:.15g}", f"{round(high, decimals) + 0:.15g}", gap


def _liveliest(layout: Layout, episodes: list[Array]) -> int:
    """The first column that changes within episodes; a continuous one if there is one."""
    before, after = (np.concatenate([rows[part, :-1] for rows in episodes]) for part in np.s_[:-1, 1:])
    moves = ((before != after) & np.isfinite(before) & np.isfinite(after)).any(0)
    return int(np.argmax(moves * (2 - layout.discrete[:-1])))


def _mission(layout: Layout, rows: Array, column: int) -> list[str]:
    """A feature for one column, and a mission to bring it to the values that it was seen to take."""
    taken = Names(layout.leaves, layout.skipped)
    x, target = (_free(name, taken) for name in ("x", "target"))
    seen = rows[np.isfinite(rows[:, column]), column]
    seen = np.unique(seen if seen.size else 0.0)
    if layout.discrete[column]:
        listed = seen[np.linspace(0, len(seen) - 1, min(len(seen), LISTED)).astype(int)]
        goal, values = f"{x} == {target}", str([int(value) for value in listed])
    else:
        low, high, gap = _ends(seen)
        goal, values = f"abs({x} - {target}) < {gap / 20:.1g}", f"{{low: {low}, high: {high}}}"
    expression = [element for leaf in layout.leaves for element in _elements(leaf)][column]
    return [
        "features:   # your own names for these, or for slices and other expressions of them",
        f"  {_entry(x, expression)}",
        "",
        "missions:   # an example; say here what you want",
        "  reach:",
        f"    goal: {goal}",
        "    for_any:   # the robot should manage every such value",
        f"      {target}: {values}",
    ]


def _free(name: str, taken: Names) -> str:
    return _free(f"my_{name}", taken) if name in taken else name


def _entry(key: str, text: str) -> str:
    """A line of YAML, with quotes if the text needs them."""
    yaml = YAML(typ="safe", pure=True)
    yaml.default_flow_style, yaml.width = False, MAX_FILE_BYTES
    yaml.dump({key: text}, line := io.StringIO())
    return line.getvalue().rstrip("\n")
