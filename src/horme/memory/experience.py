"""Everything that the robot has lived through, in order."""

import copy
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from horme.arrays import Array

MAX_BYTES = 256 * 2**20
MAX_ROWS = 500_000


class Experience:
    """One entry per observation. Entry `i` leads to entry `i + 1` unless it is the last of its episode.

    When the store is full, the oldest quarter after the opening stretch is forgotten.
    """

    def __init__(self, columns: int, action_size: int) -> None:
        self._fields: dict[str, Array] = {
            "rows": np.empty((0, columns), np.float64),
            "actions": np.empty((0, action_size), np.float32),
            "aims": np.empty((0, columns), np.float32),
            "blind": np.empty(0, bool),
            "recorded": np.empty(0, bool),
            "episode": np.empty(0, np.int64),
        }
        self._size = 0
        self.lag = 0  # steps before an action takes effect; found by a review, and not saved
        self.capacity = min(MAX_ROWS, MAX_BYTES // (12 * columns + 4 * action_size + 10))

    def __len__(self) -> int:
        return self._size

    @property
    def rows(self) -> Array:
        """[n, columns]: the observations."""
        return self._fields["rows"][: self._size]

    @property
    def actions(self) -> Array:
        """[n, action size]: the action taken on each observation."""
        return self._fields["actions"][: self._size]

    @property
    def aims(self) -> Array:
        """[n, columns]: the values that the robot was after, and NaN in the columns it did not mind."""
        return self._fields["aims"][: self._size]

    @property
    def blind(self) -> Array:
        """[n]: whether the action was random, so that what follows shows cause and not mere correlation."""
        return self._fields["blind"][: self._size]

    @property
    def recorded(self) -> Array:
        """[n]: whether it came from a recording, and so counts as no practice."""
        return self._fields["recorded"][: self._size]

    @property
    def episode(self) -> Array:
        """[n]: a number that rises with each episode."""
        return self._fields["episode"][: self._size]

    def begin(self, row: Array) -> None:
        """Start an episode."""
        self._append(row, begins=True)

    def extend(self, action: Array, row: Array, aim: Array | None = None, blind: bool = False) -> None:
        """Add the action taken on the latest observation, and the observation that followed."""
        self.actions[-1], self.blind[-1] = action, blind
        if aim is not None:
            self.aims[-1] = aim
        self._append(row, begins=False)

    def add(self, other: "Experience") -> tuple[int, int]:
        """Append the episodes of another that it lacks. Returns the steps and the episodes added."""
        new = np.flatnonzero(self.twins(other) < 0)
        begins, done = np.diff(other.episode[new], prepend=-1) > 0, 0
        while done < len(new):
            room, size = self._make_room(), self._size
            part = slice(done, done := min(done + room, len(new)))
            entries = {name: field[new[part]] for name, field in other._fields.items()}
            for name, values in (entries | {"episode": self._latest + begins[part].cumsum()}).items():
                self._fields[name][size : size + len(values)] = values
            self._size += done - part.start
        return int((~begins).sum()), int(begins.sum())

    def twins(self, other: "Experience") -> Array:
        """For each entry of another, the same one here; or -1 if its episode is lacking.

        A short episode may recur, and how often tells the chances, so none is the twin of two.
        """
        known: dict[int, list[int]] = {}
        for mark, start, _ in self._marks():
            known.setdefault(mark, []).append(start)
        left, twins = {mark: iter(starts) for mark, starts in known.items()}, np.full(len(other), -1)
        for mark, start, length in other._marks():
            if mark in left and (own := next(left[mark], None)) is not None:
                twins[start : start + length] = np.arange(own, own + length)
        return twins

    def first(self, index: Array) -> Array:
        """The first entry of each entry's episode."""
        return np.searchsorted(self.episode, self.episode[index], "left")

    def last(self, index: Array) -> Array:
        """The last entry of each entry's episode."""
        return np.searchsorted(self.episode, self.episode[index], "right") - 1

    def before(self, index: Array) -> Array:
        """The observations one step before these entries; at an episode's start, the entry's own."""
        return self.rows[np.maximum(index - 1, self.first(index))]

    def causes(self, index: Array) -> Array:
        """The actions that took effect on these entries. None was under way when an episode began."""
        if not self.lag:
            return self.actions.take(index, 0)
        return (
            self.actions.take(np.maximum(index - self.lag, 0), 0)
            * (index - self.lag >= self.first(index))[:, None]
        )

    def steps(self) -> Array:
        """The entries that have a successor."""
        return np.flatnonzero(self.episode[:-1] == self.episode[1:])

    def episodes(self) -> Iterator[tuple[Array, Array]]:
        """Each episode's rows, and the actions between them."""
        starts = np.flatnonzero(np.diff(self.episode, prepend=-1)).tolist()
        for start, end in itertools.pairwise([*starts, self._size]):
            yield self.rows[start:end], self.actions[start : end - 1]

    def until(self, entries: int) -> "Experience":
        """A view of its first entries, for reading."""
        earlier = copy.copy(self)
        earlier._size = min(entries, self._size)
        return earlier

    def to_tree(self) -> dict[str, Any]:
        return {name: field[: self._size] for name, field in self._fields.items()}

    @classmethod
    def from_tree(cls, tree: dict[str, Any]) -> "Experience":
        experience = cls(tree["rows"].shape[1], tree["actions"].shape[1])
        tree = {"recorded": np.zeros(len(tree["rows"]), bool)} | tree  # new in format 4
        experience._fields = {name: np.array(tree[name]) for name in experience._fields}
        experience._size = len(tree["rows"])
        return experience

    def _marks(self) -> Iterator[tuple[int, int, int]]:
        """For each episode: a number that stands for it, its first entry and its length."""
        start = 0
        for rows, actions in self.episodes():
            # An action may come back from a file with its last digit changed.
            yield hash((rows.tobytes(), (actions.round(2) + 0).tobytes())), start, len(rows)
            start += len(rows)

    @property
    def _latest(self) -> int:
        return self.episode[-1] if self._size else -1

    def _make_room(self) -> int:
        """For one entry at least. Returns for how many."""
        if self._size >= self.capacity:
            self._forget()
        if self._size == len(self._fields["rows"]):
            room = min(self.capacity, max(1024, 2 * self._size))
            for name, old in self._fields.items():
                self._fields[name] = np.empty((room, *old.shape[1:]), old.dtype)  # takes no RAM until used
                self._fields[name][: self._size] = old
        return len(self._fields["rows"]) - self._size

    def _append(self, row: Array, *, begins: bool) -> None:
        self._make_room()
        entry = {"rows": row, "actions": 0, "aims": np.nan, "blind": False, "recorded": False}
        for name, value in (entry | {"episode": self._latest + begins}).items():
            self._fields[name][self._size] = value
        self._size += 1

    def _forget(self) -> None:
        # The opening stretch stays: it holds the random actions and the failures that a skilled robot avoids.
        start, count = self._size // 8, self._size // 4
        for field in self._fields.values():
            field[start : self._size - count] = field[start + count : self._size]
        self._size -= count
        # The cut ends an episode, even if it falls inside one.
        self.episode[start:] += 1
        self.blind[start - 1] = False
