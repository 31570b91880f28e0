"""What names stand for: the parts of the observation, the user's features and the kinds."""

import keyword
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from horme.arrays import Array
from horme.errors import nearest
from horme.purpose import terms
from horme.purpose.errors import ExpressionError, quoted
from horme.purpose.limits import MAX_EXPRESSION_PARTS
from horme.purpose.operations import boolean
from horme.purpose.terms import Term
from horme.world.layout import Keys, Leaf

# A key of up to this many numbers is taken for one thing, such as a position, even where it is indexed.
_POINT_SIZE = 4

_CONSTANTS = {"pi": terms.constant(math.pi), "true": boolean(True), "false": boolean(False)}


@dataclass(frozen=True, eq=False)
class Items:
    """A list or a kind, whose members keep their identity until numbers are needed."""

    members: tuple["Value", ...]
    kind: str | None = None

    def __post_init__(self) -> None:
        # Kinds that each list the last one twice would otherwise double at every level.
        if len(self.members) > MAX_EXPRESSION_PARTS:
            raise ExpressionError(f"a list or kind has more than {MAX_EXPRESSION_PARTS:,} parts. Use fewer.")


@dataclass(frozen=True)
class Branch:
    """A Dict or Tuple within the observation."""

    text: str
    keys: tuple[str, ...]

    @property
    def is_tuple(self) -> bool:
        return set(self.keys) == {str(place) for place in range(len(self.keys))}


Value = Term | Items | Branch | str


def is_name(text: str) -> bool:
    """Whether `text` can be written bare in an expression."""
    return text.isidentifier() and not keyword.iskeyword(text)


class Names:
    """Resolves names. Definitions are compiled on first use, so they may come in any order."""

    def __init__(self, leaves: Sequence[Leaf] = (), skipped: Sequence[str] = ()) -> None:
        self._leaves = {leaf.name: leaf for leaf in leaves}
        self._skipped = skipped
        self._flags = np.array(
            [
                leaf.discrete and 0 <= low <= high <= 1
                for leaf in leaves
                for low, high in zip(leaf.low, leaf.high, strict=True)
            ]
        )
        self._branches: dict[str, dict[str, None]] = {}
        for name in (*self._leaves, *skipped):
            keys = name.split(".")
            for length in range(1, len(keys)):
                self._branches.setdefault(".".join(keys[:length]), {})[keys[length]] = None
        self._definitions: dict[str, Callable[[], Value]] = {}
        self._values: dict[str, Value] = {}
        self._open: list[str] = []
        self.divisible: set[Term] = set()  # parts of the observation whose slices are groups of their own
        self.innermost_kinds: list[str] = []

    def is_observed(self, name: str) -> bool:
        return name in self._leaves or name in self._branches or name in self._skipped

    def leaves_in(self, branch: Branch) -> list[Leaf]:
        names = [branch.text]
        for name in names:
            names += [f"{name}.{key}" for key in self._branches.get(name, ())]
        return [self._leaves[name] for name in names if name in self._leaves]

    def are_flags(self, columns: Array) -> bool:
        """Whether these columns only ever hold 0 or 1."""
        return bool(self._flags[columns].all())

    def __contains__(self, name: str) -> bool:
        return name in self._definitions or self.is_observed(name)

    def define(self, name: str, build: Callable[[], Value]) -> None:
        if name in self:
            owner = "part of the observation" if self.is_observed(name) else "the name of a feature or kind"
            raise ExpressionError(f"{quoted(name)} is {owner} already. Choose another name.")
        self._definitions[name] = build

    def find(self, name: str, local: Mapping[str, Value] | None = None) -> Value:
        """The value of `name`; `local` names come first."""
        local = local or {}
        if name in local:
            return local[name]
        if name in self:
            if name not in self._values:
                self._values[name] = self._observed(name) if self.is_observed(name) else self._defined(name)
            return self._values[name]
        if name in _CONSTANTS:
            return _CONSTANTS[name]
        known = [*local, *self._definitions, *self._branches, *self._leaves, *self._skipped]
        raise ExpressionError(f"unknown name {quoted(name)}. {nearest(name, map(written, known or ['pi']))}")

    def kind_of(self, thing: Value) -> str:
        """The innermost kind that lists `thing`."""
        kinds = list(self._kinds.get(_identity(thing), ()))
        if len(kinds) != 1:
            count = f"several kinds ({', '.join(kinds)})" if kinds else "no kind"
            raise ExpressionError(f"kind() was given something of {count}. List it once under 'kinds'.")
        return kinds[0]

    @cached_property
    def _kinds(self) -> dict[object, dict[str, None]]:
        """For each thing, the innermost kinds that list it."""
        kinds: dict[object, dict[str, None]] = {}
        for name in self.innermost_kinds:
            for member in kind.members if isinstance(kind := self.find(name), Items) else ():
                kinds.setdefault(_identity(member), {})[name] = None
        return kinds

    def _defined(self, name: str) -> Value:
        if name in self._open:
            cycle = " -> ".join([*self._open[self._open.index(name) :], name])
            raise ExpressionError(f"{quoted(name)} is defined by itself ({cycle}). Break the cycle.")
        self._open.append(name)
        try:
            return self._definitions[name]()
        finally:
            self._open.pop()

    def _observed(self, name: str) -> Value:
        if name in self._skipped:
            raise ExpressionError(f"{quoted(name)} is not a fixed set of numbers. Use another feature.")
        if name not in self._leaves:
            return Branch(name, tuple(self._branches[name]))
        leaf = self._leaves[name]
        if not leaf.size:
            raise ExpressionError(f"{quoted(name)} is empty. Use another feature.")
        # Python normalises non-ASCII names, so only quotes keep them exact.
        text = name if is_name(name) and name.isascii() else f"feature({name!r})"
        selection = np.arange(leaf.start, leaf.start + leaf.size).reshape(leaf.shape)
        term = terms.columns(text, selection, flag=self.are_flags(selection)).as_group()
        if name == "observation" or leaf.size > _POINT_SIZE:
            self.divisible.add(term)
        return term


def same(one: Value, other: Value) -> bool:
    """Whether two values are the same thing, whatever numbers they hold now."""
    return _identity(one) == _identity(other)


def _identity(value: Value) -> object:
    return (Term, value.text) if isinstance(value, Term) else value


def written(name: str, keys: Keys = ()) -> str:
    """A name as an expression has to spell it. A leaf's `keys` tell whether its dots mean nesting."""
    first, *rest = name.split(".")
    words = [part for part in rest if not re.fullmatch("0|[1-9][0-9]*", part)]
    if name.isascii() and all(map(is_name, (first, *words))) and not any("." in str(key) for key in keys):
        return first + "".join(f".{part}" if part in words else f"[{part}]" for part in rest)
    return f'feature("{name}")' if repr(name) == f"'{name}'" and '"' not in name else f"feature({name!r})"
