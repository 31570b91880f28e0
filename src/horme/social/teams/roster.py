"""All that a team has learned: each member's mind, and what they know of one another."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from horme.arrays import Array
from horme.motivation.state.competence import Record
from horme.motivation.state.mind import Mind, Stream
from horme.purpose import Condition, Desire, Scope
from horme.world.faults import Mender

MOMENTS = 512  # that the members remember seeing together
WIDEST = 3  # columns of an object

Act = Literal["take", "put"]


@dataclass
class Notes:
    """What a member has learned from being in a team. The dicts are by object."""

    moments: Array  # [n, columns]: what it saw at moments that all members remember
    stirred: Array  # [columns]: the steps on which each changed while it watched a peer
    watched: int = 0  # steps
    # For each of taking and putting, [n, axes + 1]: a place, and whether it could.
    tries: dict[str, dict[Act, Array]] = field(default_factory=dict)
    admired: dict[str, Array] = field(default_factory=dict)  # [n, axes]: peers' goals that it has yet to try
    adopted: int = 0
    matched: int = 0  # adopted goals that it reached too


@dataclass(eq=False)
class Member:
    name: str
    mind: Mind
    scope: Scope
    notes: Notes
    _conditions: dict[tuple[str, str], Condition] = field(default_factory=dict)

    @cached_property
    def objects(self) -> dict[str, list[int]]:
        """The columns of each named feature or key that could be the place or the state of something."""
        groups = {name: feature.columns for name, feature in self.scope.features.items()}
        keys = {leaf.name: leaf.group for leaf in self.mind.layout.leaves[:-1] if leaf.keys}
        groups |= {name: key for name, key in keys.items() if key not in groups.values()}
        return {name: list(columns) for name, columns in groups.items() if 0 < len(columns) <= WIDEST}

    def part_of(self, stage: Condition, text: str) -> Condition:
        """A condition made from a stage's clauses, compiled once."""
        if (key := (text, str(stage.variables))) not in self._conditions:
            self._conditions[key] = self.scope.condition(text, stage.variables)
        return self._conditions[key]

    @cached_property
    def mender(self) -> Mender:
        """One for all of practice, so that a faulty sensor is reported once."""
        return Mender(self.mind.layout)

    @property
    def remembered(self) -> Array:
        """Rows for variables to be drawn from."""
        return self.mind.experience.rows if len(self.mind.experience) else self.notes.moments

    def changes(self) -> Array:
        """[steps, columns]: which changed on each of its latest steps of practice."""
        rows, steps = self.mind.experience.rows, self.mind.experience.steps()[-4000:]
        return rows[steps + 1] != rows[steps]

    def own_columns(self) -> Array:
        """[columns]: whether each changes far more often when it acts than when it watches."""
        changes, notes = self.changes(), self.notes
        return changes.sum(0) / max(len(changes), 1) > 10 * notes.stirred / max(notes.watched, 1)


@dataclass
class Ledger:
    """The team's own count of its practice."""

    seed: int
    steps: int = 0
    resets: int = 0
    turns: int = 0
    records: dict[str, Record] = field(default_factory=dict)  # the team's self-tests, by `Desire.key`
    # The latest things done in self-tests: a member, what it did, and perhaps the object and place handed on.
    deeds: list[dict[str, Any]] = field(default_factory=list)


@dataclass
class Roster:
    members: dict[str, Member]
    ledger: Ledger

    @property
    def first(self) -> Member:
        """The member in whose words the team's desires are listed."""
        return next(iter(self.members.values()))

    def rng(self, stream: Stream, moment: int = 0) -> np.random.Generator:
        return np.random.default_rng([self.ledger.seed, stream, moment])

    def record(self, desire: Desire) -> Record:
        return self.ledger.records.setdefault(desire.key, Record(began=self.ledger.steps))

    def remember(self, rows: Mapping[str, Array]) -> None:
        """Keep a moment, if every member saw it. Such moments show what they see alike."""
        if len(rows) == len(self.members) and all(np.isfinite(row).all() for row in rows.values()):
            for name, member in self.members.items():
                member.notes.moments = np.vstack([member.notes.moments[1 - MOMENTS :], rows[name]])


def is_alike(readings: list[Array]) -> bool:
    """Whether the members' readings of something, over the same moments, are the same but for noise."""
    if not len(readings[0]) or len({reading.shape for reading in readings}) > 1:
        return False
    spread = np.abs(readings[0] - readings[0].mean(0)).mean()
    return all(np.abs(reading - readings[0]).mean() <= spread / 5 + 1e-6 for reading in readings)
