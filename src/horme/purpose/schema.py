"""The keys of a purpose file and the types of their values: all that can be checked without a world."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from horme.arrays import Array
from horme.errors import nearest
from horme.purpose.compiler import compile_term
from horme.purpose.desire import Choice, Range, Role
from horme.purpose.document import Document, Keys
from horme.purpose.errors import ExpressionError, PurposeError, located, quoted
from horme.purpose.names import Names, is_name
from horme.purpose.ros import read_ros
from horme.purpose.syntax import QUOTE_IT, is_split, parse
from horme.purpose.terms import number
from horme.purpose.vision import read_vision

ROLES: dict[str, Role] = {"missions": "mission", "needs": "need", "avoid": "avoid"}
_ARBITRATIONS = ("weighted", "hierarchy", "softmax")
_DOMAIN_KEYS = ("env", "args", "wrappers", "episode_steps", "vision", "ros", "features", "kinds")
_TOP_KEYS = (*_DOMAIN_KEYS, *ROLES, "domains", "arbitration", "drives")
_SWITCHES = {"off": 0.0, "false": 0.0, "no": 0.0, "on": 1.0, "true": 1.0, "yes": 1.0}
_DESIRE_KEYS = ("goal", "hold", "utility", "priority", "when", "trigger", "for_any")


@dataclass(frozen=True)
class Source:
    """An expression's text, and where it was written."""

    text: str
    where: str


@dataclass(frozen=True)
class KindSpec:
    where: str
    members: tuple[Source, ...]  # those of its inner kinds too
    inner: dict[str, "KindSpec"]


@dataclass(frozen=True)
class DomainSpec:
    """The top level of a file, or an entry of `domains`."""

    world: dict[str, Any]  # whichever of env, args, wrappers, episode_steps, vision and ros it sets
    where: dict[str, str]
    features: dict[str, Source]
    kinds: dict[str, KindSpec]


@dataclass(frozen=True)
class VariableSpec:
    where: str
    values: Range | Choice | Source  # a Source is the feature after `like`


@dataclass(frozen=True)
class DesireSpec:
    role: Role
    stages: tuple[Source, ...]
    hold: int | None
    utility: Source
    priority: Source
    when: Source | None
    trigger: Source | None
    variables: dict[str, VariableSpec]


@dataclass(frozen=True)
class PurposeSpec:
    top: DomainSpec
    domains: dict[str, DomainSpec]
    desires: dict[str, DesireSpec]
    arbitration: str
    drives: dict[str, float]


@dataclass(frozen=True)
class _Entry:
    """A value in the document."""

    document: Document
    path: Keys
    value: Any

    @property
    def where(self) -> str:
        return self.document.where(*self.path)

    def fault(self, message: str) -> PurposeError:
        return PurposeError(self.where, message)

    def expected(self, what: str) -> PurposeError:
        subject = quoted(self.path[-1]) if self.path else "the purpose"
        found = "empty" if self.value is None else quoted(self.value)
        return self.fault(f"{subject} is {found}. It must be {what}.")

    def fields(self, allowed: Collection[str] | None = None) -> dict[str, "_Entry"]:
        """The entries of a mapping; an empty value has none."""
        if not isinstance(self.value, dict | None):
            raise self.expected("a mapping of 'name: value' lines, with a space after each colon")
        fields = {
            str(key): _Entry(self.document, (*self.path, str(key)), value)
            for key, value in (self.value or {}).items()
        }
        for key, entry in fields.items():
            if allowed is not None and key not in allowed:
                remedy = QUOTE_IT if is_split(key) else nearest(key.lower(), allowed)
                if key.partition(":")[0] in allowed:
                    remedy = "Put a space after the colon."
                raise entry.fault(f"unknown key {quoted(key)}. {remedy}")
        return fields

    def named(self) -> dict[str, "_Entry"]:
        """The entries of a mapping whose keys will be written in expressions."""
        fields = self.fields()
        for key, entry in fields.items():
            if not is_name(key):
                remedy = (
                    "Use letters, digits and underscores, start with a letter, and avoid Python's keywords."
                )
                raise entry.fault(f"{quoted(key)} cannot be a name. {QUOTE_IT if is_split(key) else remedy}")
        return fields

    def items(self) -> list["_Entry"]:
        """The entries of a list; a lone value stands for a list of one."""
        if not isinstance(self.value, list):
            return [] if self.value is None else [self]
        return [_Entry(self.document, (*self.path, str(i)), item) for i, item in enumerate(self.value)]

    def string(self, what: str) -> str:
        if not isinstance(self.value, str) or not self.value.strip():
            raise self.expected(what)
        return self.value.strip()

    def count(self, what: str) -> int:
        """A positive whole number, which may be written as 1e3 or in quotes."""
        try:
            value = float(str(self.value))
        except ValueError:
            value = 0.0
        if value < 1 or not value.is_integer():
            raise self.expected(what)
        return int(value)

    def source(self) -> Source:
        """An expression, which YAML may have read as a number or a list."""
        text = self._written()
        with located(self.where):
            parse(text)
        return Source(text, self.where)

    def _written(self) -> str:
        if isinstance(self.value, list):
            return f"[{', '.join(item._written() for item in self.items())}]"
        if isinstance(self.value, dict | None):
            raise self.expected("an expression")
        if isinstance(self.value, float) and not np.isfinite(self.value):
            raise self.fault(f"{self.value} is not allowed. A number must be finite.")
        return str(self.value).strip()

    def numbers(self) -> Array:
        """Finite numbers, which may be written as expressions such as -pi / 2."""
        source = self.source()
        try:
            value = np.asarray(number(compile_term(source.text, Names())).constant)
        except ExpressionError:
            raise self.fault(
                f"{quoted(source.text)} is not a number or a regular list of numbers. To range over objects, "
                "let a variable i take [0, 1] and write [a, b][i] in the goal."
            ) from None
        if not np.isfinite(value).all():
            raise self.expected("finite")
        return value


def read_spec(document: Document) -> PurposeSpec:
    """Check the document against the format."""
    root = _Entry(document, (), document.data)
    fields = root.fields(_TOP_KEYS)
    top = _domain(fields)
    domains = fields["domains"].fields() if "domains" in fields else {}
    return PurposeSpec(
        top,
        {name: _domain(entry.fields(_DOMAIN_KEYS)) for name, entry in domains.items()},
        dict(_desires(fields)),
        _arbitration(fields["arbitration"]) if "arbitration" in fields else _ARBITRATIONS[0],
        {name: _weight(entry) for name, entry in fields["drives"].fields().items()}
        if "drives" in fields
        else {},
    )


def _weight(entry: _Entry) -> float:
    word = str(entry.value).lower()
    try:
        weight = _SWITCHES[word] if word in _SWITCHES else float(word)
    except ValueError:
        weight = -1
    if not 0 <= weight <= 1e6:
        raise entry.expected("a weight from 0 to 1,000,000, or 'off'")
    return weight


def _arbitration(entry: _Entry) -> str:
    if entry.value not in _ARBITRATIONS:
        raise entry.fault(
            f"unknown arbitration {quoted(entry.value)}. {nearest(str(entry.value), _ARBITRATIONS)}"
        )
    return str(entry.value)


def _domain(fields: dict[str, _Entry]) -> DomainSpec:
    world: dict[str, Any] = {}
    features: dict[str, Source] = {}
    kinds: dict[str, KindSpec] = {}
    for key, entry in fields.items():
        if entry.value is None:
            continue
        match key:
            case "env":
                world[key] = entry.string("a Gymnasium id or file.py:Class")
            case "args":
                world[key] = {name: argument.value for name, argument in entry.fields().items()}
            case "wrappers":
                world[key] = tuple(item.string("module:Class") for item in entry.items())
            case "episode_steps":
                world[key] = entry.count("a whole number of steps, 1 or more")
            case "vision":
                world[key] = read_vision(entry)
            case "ros":
                world[key] = read_ros(entry)
            case "features":
                features = {name: feature.source() for name, feature in entry.named().items()}
            case "kinds":
                kinds = _kinds(entry)
    where = {key: fields[key].where for key in world}
    if "ros" in world:
        for key in sorted(world.keys() & {"env", "args", "vision"}):
            raise fields[key].fault(
                f"'ros' is the world, so {quoted(key)} has no use. Leave one of them out."
            )
        world["env"], where["env"] = world["ros"].name, where["ros"]
    return DomainSpec(world, where, features, kinds)


def _kinds(entry: _Entry) -> dict[str, KindSpec]:
    kinds = {}
    for name, kind in entry.named().items():
        if isinstance(kind.value, dict):
            inner = _kinds(kind)
            members = [member for each in inner.values() for member in each.members]
        else:
            inner, members = {}, [member.source() for member in kind.items()]
        kinds[name] = KindSpec(kind.where, tuple({each.text: each for each in members}.values()), inner)
    return kinds


def _desires(fields: dict[str, _Entry]) -> Iterator[tuple[str, DesireSpec]]:
    seen: dict[str, str] = {}
    for section in (key for key in fields if key in ROLES):
        for name, entry in fields[section].fields().items():
            if name in seen:
                raise entry.fault(f"{quoted(name)} is a desire under '{seen[name]}' already. Rename one.")
            seen[name] = section
            yield name, _desire(entry, ROLES[section])


def _desire(entry: _Entry, role: Role) -> DesireSpec:
    fields = entry.fields(_DESIRE_KEYS) if isinstance(entry.value, dict) else {"goal": entry}
    stages = tuple(stage.source() for stage in fields["goal"].items()) if "goal" in fields else ()
    if not stages:
        raise entry.fault(
            f"{quoted(entry.path[-1])} has no goal. Add 'goal:' and a condition, indented below it."
        )
    sources = {
        key: fields[key].source() for key in ("utility", "priority", "when", "trigger") if key in fields
    }
    variables = fields["for_any"].named() if "for_any" in fields else {}
    return DesireSpec(
        role,
        stages,
        _hold(fields["hold"]) if "hold" in fields else 1,
        sources.get("utility", Source("-1" if role == "avoid" else "1", entry.where)),
        sources.get("priority", Source("1", entry.where)),
        sources.get("when"),
        sources.get("trigger"),
        {name: VariableSpec(each.where, _values(each)) for name, each in variables.items()},
    )


def _hold(entry: _Entry) -> int | None:
    return (
        None if entry.value == "forever" else entry.count("a whole number of steps, 1 or more, or 'forever'")
    )


def _values(entry: _Entry) -> Range | Choice | Source:
    if isinstance(entry.value, list) and entry.value:
        return Choice(entry.numbers())
    fields = entry.fields(("low", "high", "like")) if isinstance(entry.value, dict) else {}
    if set(fields) == {"like"}:
        return fields["like"].source()
    if set(fields) != {"low", "high"}:
        raise entry.expected("{low: ..., high: ...}, a list of values, or {like: FEATURE}")
    low, high = fields["low"].numbers(), fields["high"].numbers()
    if low.shape and high.shape and low.shape != high.shape:
        raise entry.fault(f"'low' has shape {low.shape} but 'high' has shape {high.shape}. Make them match.")
    if (low > high).any():
        raise entry.fault(f"'low' {low.tolist()} is above 'high' {high.tolist()}. Swap them.")
    return Range(*(np.array(end) for end in np.broadcast_arrays(low, high)))
