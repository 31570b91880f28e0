"""What a sentence can speak of in one world: flags, numbers, things and kinds of thing."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from horme.arrays import Array
from horme.errors import HormeError
from horme.purpose import Scope
from horme.purpose.names import is_name, written

MOST_NAMES = 120  # hosted models limit a schema's enums, and small ones their prompts
MOST_ELEMENTS = 16  # a longer vector is offered whole, for expressions
NEAR = 0.1  # of the diagonal of the space in which things have been seen

Sort = Literal["flag", "number", "thing", "vector"]
Matcher = Callable[[str, Sequence[str]], list[str]]


class Name(NamedTuple):
    sort: Sort
    columns: frozenset[int]
    values: Array  # [n, *shape], one for each state
    whole: str | None = None  # the vector that it is an element of


class Vocabulary:
    """The names of a scope, with their values in some remembered states.

    Attributes:
        kinds: the things of each kind, both the purpose's and those that are only on offer.
        offered: the kinds that the purpose lacks. Only those that a desire uses are proposed.
    """

    def __init__(self, scope: Scope, rows: Array, previous: Array) -> None:
        self.scope = scope
        self.names = dict(self._read(rows, previous))
        self.things = self.of_sort("thing")
        self.kinds: dict[str, list[str]] = {}
        by_columns = {self.names[thing].columns: thing for thing in reversed(self.things)}
        for kind, members in scope.kinds.items():
            things = [by_columns[key] for key in map(frozenset, members) if key in by_columns]
            if things and len(things) == len(members):
                self.kinds[kind] = things
        self.offered: list[str] = []
        self._nouns: dict[str, list[str]] = {}
        for thing in self.things:
            self._nouns.setdefault(_noun(thing), []).append(thing)
        for noun, things in self._nouns.items():
            if len(things) > 1 and things not in self.kinds.values():
                self._offer(_plural(noun), things)

    def of_sort(self, sort: Sort) -> list[str]:
        return [text for text, name in list(self.names.items())[:MOST_NAMES] if name.sort == sort]

    def knows(self, word: str) -> bool:
        """Whether the word already names something, or is the singular or plural of what does."""
        known = {*self._nouns, *self.kinds}
        return (
            not self.is_free(word) or word in known or _plural(word) in known or word in map(_plural, known)
        )

    def is_free(self, word: str) -> bool:
        """Whether a new kind could take this name."""
        observed = (leaf.name.split(".")[0] for leaf in self.scope.layout.leaves)
        variables = (name for desire in self.scope.desires.values() for name in desire.variables)
        return is_name(word) and word not in {*self.scope.features, *self.scope.kinds, *observed, *variables}

    def match(self, word: str, matcher: Matcher) -> bool:
        """Offer `word` as a kind, if any things are of that kind."""
        if word not in self.kinds:
            nouns = matcher(word, list(self._nouns))
            self._offer(word, [thing for noun in nouns for thing in self._nouns[noun]])
        return word in self.kinds

    def entries(self, used: Iterable[str]) -> dict[str, Any]:
        """What to put under `kinds:` for the offered kinds among `used`."""
        entries: dict[str, Any] = {}
        taken: set[str] = set()
        for kind in sorted({*used} & {*self.offered}, key=lambda kind: (-len(self.kinds[kind]), kind)):
            if kind in taken:
                continue
            inner = {_plural(noun): self._nouns[noun] for noun in map(_noun, self.kinds[kind])}
            # Inner kinds let `kind(x)` tell an apple from a pear.
            nested = len(inner) > 1 and all(self.is_free(n) and n not in {*taken, kind} for n in inner)
            entries[kind] = inner if nested else self.kinds[kind]
            taken |= {kind, *(inner if nested else ())}
        return entries

    def is_mixed(self, kind: str) -> bool:
        """Whether it has inner kinds, or would be given them."""
        if kind in self.offered:
            return isinstance(self.entries([kind])[kind], dict)
        own = (things for name, things in self.kinds.items() if name not in self.offered)
        return any({*things} < {*self.kinds.get(kind, ())} for things in own)

    def near(self, thing: str) -> float | None:
        """How close "near" is where a sentence gives no distance. It is unknown without experience."""
        shape = self.names[self.kinds.get(thing, [thing])[0]].values.shape[1:]
        places = [self.names[each].values for each in self.things]
        seen = np.concatenate([each for each in places if each.shape[1:] == shape])
        if not len(seen):
            return None
        # Percentiles, so that one thing that rolled away does not set the scale.
        low, high = np.percentile(seen, [1, 99], axis=0)
        return float(f"{NEAR * np.linalg.norm(high - low):.1g}") or None

    def _offer(self, kind: str, things: list[str]) -> None:
        if things and self.is_free(kind):
            self.kinds[kind] = things
            self.offered.append(kind)

    def _read(self, rows: Array, previous: Array) -> Iterator[tuple[str, Name]]:
        """The user's features come first and elements last, since a long list loses its end."""
        layout = self.scope.layout
        wholes = {
            text: (feature.columns, feature.value(rows, previous))
            for text, feature in self.scope.features.items()
        }
        for leaf in layout.leaves:
            values = rows[:, leaf.columns].reshape(len(rows), *leaf.shape)
            wholes[written(leaf.name, leaf.keys)] = leaf.group, values
        elements = {}
        for text, (columns, values) in wholes.items():
            shape, sort = values.shape[1:], self._single(text)
            if shape not in ((), (1,)):
                is_place = shape in ((2,), (3,)) and text != "observation"
                sort = "thing" if is_place and not layout.discrete[list(columns)].all() else "vector"
                for index in range(shape[0] if len(shape) == 1 and shape[0] <= MOST_ELEMENTS else 0):
                    element = f"{text}[{index}]"
                    read = frozenset(self.scope.condition(f"{element} > 0").columns)
                    elements[element] = Name(self._single(element), read, values[:, index], text)
            yield text, Name(sort, frozenset(columns), values)
        yield from elements.items()

    def _single(self, text: str) -> Sort:
        try:
            self.scope.condition(text)
        except HormeError:
            return "number"
        return "flag"


def _noun(thing: str) -> str:
    """`apple` for `apple1` or `apple_2`."""
    return "_".join(re.findall(r"[^\W\d_]+", thing)).lower() or thing


def _plural(noun: str) -> str:
    if re.search("[^aeiou]y$", noun):
        return f"{noun[:-1]}ies"
    return f"{noun}es" if noun.endswith(("s", "x", "ch", "sh")) else f"{noun}s"
