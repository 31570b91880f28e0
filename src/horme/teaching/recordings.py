"""States and recorded episodes, from CSV, Excel or JSON files or from Python. See docs/teaching.md."""

import itertools
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from horme.arrays import Array
from horme.errors import HormeError
from horme.purpose import Scope
from horme.purpose.errors import quoted
from horme.teaching import cells
from horme.teaching.datasets import is_dataset, read_dataset
from horme.teaching.headings import Headings, plain
from horme.teaching.parts import Part, parts
from horme.world.actions import Actions
from horme.world.layout import is_sound
from horme.world.ros.bags import is_bag, read_bag

TITLE_LINES = 50  # that may stand above the headings
LISTS = ("examples", "counterexamples", "states", "episodes")  # keys that may hold a JSON file's list


class Episode(NamedTuple):
    rows: Array  # [n, columns]
    actions: Array | None  # [n - 1, size]: the code of the action taken on each row but the last
    places: list[str]  # where each row was written


class Shown(NamedTuple):
    """States from the user."""

    rows: Array
    places: Sequence[str]
    passed: Array  # the states on the way to them, where they end recorded episodes


def read_episodes(source: Any, scope: Scope, actions: Actions, label: str = "episodes") -> list[Episode]:
    """The episodes in a file, or in data of the JSON form. Observations that name none are one episode."""
    return _Reader(scope, actions).read(source, label)[0]


def read_states(source: Any, scope: Scope, label: str) -> Shown:
    """Each observation of a file or a list or, if they are recorded episodes, the last of each."""
    episodes, is_recorded = ([], False) if source is None else _Reader(scope, None).read(source, label)
    if is_recorded and episodes:
        return endings(episodes)
    rows = np.vstack([np.empty((0, scope.layout.size)), *(episode.rows for episode in episodes)])
    return Shown(rows, [place for episode in episodes for place in episode.places], rows[:0])


def endings(episodes: Sequence[Episode]) -> Shown:
    return Shown(
        np.array([episode.rows[-1] for episode in episodes]),
        [episode.places[-1] for episode in episodes],
        np.vstack([episode.rows[:-1] for episode in episodes]),
    )


class _Reader:
    """Each way of reading gives the episodes, and whether they are marked as such."""

    def __init__(self, scope: Scope, actions: Actions | None) -> None:
        self._layout, self._actions, self._ros = scope.layout, actions, scope.ros
        self._headings = Headings(parts(scope), scope.layout.names[:-1])
        named, start = [], 0
        for name, leaf in actions.leaves() if actions else ():
            named.append(Part(name, leaf.shape, tuple(range(start, start := start + len(leaf.low)))))
        self._action = Headings(named, [element for part in named for element in part.elements])

    def read(self, source: Any, label: str) -> tuple[list[Episode], bool]:
        if is_dataset(source):
            return [self._checked(*each) for each in read_dataset(source, self._layout, self._actions)], True
        if not isinstance(source, str | os.PathLike):
            return self._data(source, label)
        if is_bag(path := Path(source)):
            return self._data(read_bag(path, self._ros), str(path))
        raw = cells.read_bytes(path)
        if path.suffix.lower() in (".json", ".jsonl") or cells.decoded(raw[:200]).lstrip()[:1] in ("[", "{"):
            found = self._data(_json(path, cells.decoded(raw)), str(path))
        else:
            found = self._table(*self._headed(path, raw))
        if not found[0]:
            raise HormeError(f"{path}: it holds no observations. Give at least one.")
        return found

    def _data(self, data: Any, where: str) -> tuple[list[Episode], bool]:
        if isinstance(data, Mapping):
            keys = [key for key in LISTS if key in data and not self._headings.columns(key)]
            if len(keys) > 1:
                raise HormeError(f"{where}: it holds both {' and '.join(keys)}. Put each in its own file.")
            data = data[keys[0]] if keys else [data]
        items = _listed(data, where)
        if not items or not all(map(self._is_episode, items)):
            return [self._episode(items, None, where)] if items else [], False
        places = [where] if len(items) == 1 else [f"{where}[{n}]" for n in range(len(items))]
        return [self._recorded(item, place) for item, place in zip(items, places, strict=True)], True

    def _recorded(self, item: Mapping[str, Any], where: str) -> Episode:
        episode = self._episode(item["observations"], item.get("actions"), f"{where}.observations")
        if not isinstance(ended := item.get("terminated", False), bool | np.bool_):
            raise HormeError(f"{where}: 'terminated' is {quoted(ended)}. Give true or false.")
        episode.rows[-1, -1] = ended
        return episode

    def _is_episode(self, item: Any) -> bool:
        return (
            isinstance(item, Mapping)
            and "observations" in item
            and not self._headings.columns("observations")
        )

    def _episode(self, observations: Any, actions: Any, where: str) -> Episode:
        if not (observations := _listed(observations, where)):
            raise HormeError(f"{where}: it is empty. Give at least one observation.")
        places = [f"{where}[{n}]" for n in range(len(observations))]
        rows = [self._observation(each, place) for each, place in zip(observations, places, strict=True)]
        if actions is None or not self._actions:
            return self._checked(rows, None, places)
        if len(actions := _listed(actions, where)) not in (len(rows) - 1, len(rows)):
            raise HormeError(
                f"{where}: {len(actions):,} actions go with {len(rows):,} observations. "
                "Give one for each observation but the last."
            )
        steps = zip(actions, places[:-1], strict=False)
        return self._checked(rows, [_numbers(self._actions, *step) for step in steps], places)

    def _observation(self, item: Any, where: str) -> Array:
        try:
            return self._layout.flatten(item)
        except (HormeError, OverflowError) as error:
            if not isinstance(item, Mapping) or self._headings.missing(keys := list(map(str, item))):
                raise HormeError(f"{where}: {error}") from None
        values = [np.asarray(value, object).tolist() for value in item.values()]
        return np.append(self._headings.read(self._headings.match(keys), values, ".", where), 0)

    def _headed(self, path: Path, raw: bytes) -> tuple[list[str], Iterator[cells.Line]]:
        """The headings, and the lines below them."""
        closest, missing = f"{path}:1", list(self._headings.names)
        for lines in cells.readings(path, raw):
            for where, line in itertools.islice(lines, TITLE_LINES):
                if not (lacking := self._headings.missing(line)):
                    return line, lines
                if len(lacking) < len(missing):
                    closest, missing = where, lacking
        names = ", ".join(missing[:12]) + (f" and {len(missing) - 12:,} more" if len(missing) > 12 else "")
        raise HormeError(f"{closest}: no column is headed {names}. Head one with each name.")

    def _table(self, header: list[str], below: Iterator[cells.Line]) -> tuple[list[Episode], bool]:
        lines = [
            (at, line) for at, line in below if any(line) and line != header and not cells.is_comment(line)
        ]
        matches = self._headings.match(header)
        others = ["" if self._headings.columns(heading) else plain(heading) for heading in header]
        acted = self._action.match(others)
        if acted and (lacking := self._action.missing(others)) and lines:
            raise HormeError(
                f"{lines[0][0]}: it has no {', '.join(lacking)}. Give all of an action, or none."
            )
        mark = cells.decimal_mark(
            c for _, line in lines for at, *_ in (*matches, *acted) for c in line[at : at + 1]
        )
        groups: dict[str, list[tuple[str, list[str], Array]]] = {}
        episode = ""
        for where, line in lines:
            if any(line[len(header) :]):
                raise HormeError(
                    f"{where}: it has {len(line)} cells under {len(header)} headings. "
                    "Write decimals with a point, or put them in quotes."
                )
            extras = dict(zip(others, line, strict=False))
            try:
                ended = cells.number(extras.get("terminated") or 0, mark)
            except ValueError as error:
                raise HormeError(f"{where}: 'terminated' is {error}.") from None
            row = np.append(self._headings.read(matches, line, mark, where), bool(ended))
            episode = extras.get("episode") or episode
            groups.setdefault(episode, []).append((where, line, row))
            if ended and "episode" not in others:  # no step leads from an end to the next start
                episode = where
        episodes = [
            self._checked(
                [row for _, _, row in group],
                [self._action.read(acted, line, mark, where) for where, line, _ in group[:-1]]
                if acted
                else None,
                [where for where, _, _ in group],
            )
            for group in groups.values()
        ]
        return episodes, any(
            re.fullmatch(r"episode|action( \d+| [xyz])*", other) or (other and heading.startswith("action."))
            for heading, other in zip(header, others, strict=True)
        )

    def _checked(self, rows: list[Array], actions: list[Array] | Array | None, places: list[str]) -> Episode:
        table, layout = np.array(rows), self._layout
        for at, column in np.argwhere(~is_sound(table))[:1]:
            name = layout.names[column]
            raise HormeError(f"{places[at]}: '{name}' is not a finite number. Give one, or drop this state.")
        is_known = (table == table.round()) & (layout.low <= table) & (table <= layout.high)
        for at, column in np.argwhere(layout.discrete & ~is_known)[:1]:
            raise HormeError(
                f"{places[at]}: '{layout.names[column]}' is {table[at, column]:g}. "
                f"Give a whole number from {layout.low[column]:g} to {layout.high[column]:g}."
            )
        if actions is None or not self._actions:
            return Episode(table, None, places)
        return Episode(table, _codes(self._actions, actions, places), places)


def _numbers(actions: Actions, action: Any, where: str) -> Array:
    try:
        return actions.numbers(action)
    except (LookupError, TypeError, ValueError, OverflowError):
        usual = actions.name(actions.nought)
        raise HormeError(f"{where}: the action is {quoted(action)}. Give one such as {usual}.") from None


def _codes(actions: Actions, taken: list[Array] | Array, places: list[str]) -> Array:
    numbers = np.reshape(taken, (-1, len(actions.low)))
    codes = actions.codes(numbers)
    is_known = codes.sum(1) == len(actions.low) if actions.choices else np.isfinite(numbers).all(1)
    for at in np.flatnonzero(~is_known)[:1]:
        given, low, high = (
            ", ".join(f"{x:g}" for x in each) for each in (numbers[at], actions.low, actions.high)
        )
        sort = "whole numbers" if actions.choices else "numbers"
        raise HormeError(f"{places[at]}: the action is [{given}]. Give {sort} from [{low}] to [{high}].")
    return codes


def _listed(data: Any, where: str) -> list[Any]:
    if isinstance(data, str | bytes | Mapping) or not np.iterable(data):
        raise HormeError(f"{where} is {quoted(data)}. Give a list.")
    return list(data)


def _json(path: Path, text: str) -> Any:
    """One JSON value or, if there are several, a list of them."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(record := dict(pairs)) < len(pairs):
            raise HormeError(f"{path}: an object has the same key twice. Remove one.")
        return record

    decoder, gap, values, at = json.JSONDecoder(object_pairs_hook=unique), re.compile(r"\s*"), [], 0
    try:
        while (at := gap.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            value, at = decoder.raw_decode(text, at)
            values.append(value)
    except json.JSONDecodeError as error:
        raise HormeError(
            f"{path}:{error.lineno}: not valid JSON. {error.msg}, at column {error.colno}."
        ) from None
    except (RecursionError, ValueError):
        raise HormeError(f"{path}: it is nested too deeply, or a number is too long. Simplify it.") from None
    return values[0] if len(values) == 1 else values
