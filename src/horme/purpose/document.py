"""YAML text or a Python dict to plain data that remembers where each value was written."""

import io
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from ruamel.yaml import YAML
from ruamel.yaml.composer import Composer, MaxDepthExceededError
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.reader import Reader, ReaderError

from horme.purpose.errors import PurposeError, quoted
from horme.purpose.limits import MAX_FILE_BYTES, MAX_NESTING, MAX_VALUES

Keys = tuple[str, ...]

_TAG = "tag:yaml.org,2002:"
_TOO_LARGE = f"the purpose is larger than {MAX_FILE_BYTES:,} bytes. Check that it is the right file."
_TOO_DEEP = f"the purpose is nested more than {MAX_NESTING} levels deep, or contains itself. Flatten it."
_TOO_MANY = f"the purpose has more than {MAX_VALUES:,} values, counting each alias in full. Use fewer."
_TOO_LONG = f"the purpose is larger than {MAX_FILE_BYTES:,} bytes, counting each alias in full. Use fewer."
_QUOTES = 'Put an expression in quotes if it starts with a bracket or is inside {...} or [...]: "x[2] < 1".'


@dataclass(frozen=True)
class Document:
    """A purpose as dicts, lists and scalars."""

    name: str
    text: str
    data: Any
    lines: Mapping[Keys, int] | None  # None for a dict, which has no lines

    def where(self, *keys: str | int) -> str:
        """The place of the value at `keys`, or of the nearest value that encloses it."""
        path = tuple(map(str, keys))
        if self.lines is None:
            return ".".join((self.name, *path))
        while path and path not in self.lines:
            path = path[:-1]
        return f"{self.name}:{self.lines.get(path, 1)}"


def read_text(path: Path) -> str:
    """The text of a purpose file, in any encoding that YAML allows."""
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise PurposeError(str(path), f"{error.strerror}. Give the path of a purpose file.") from None
    if len(raw) > MAX_FILE_BYTES:
        raise PurposeError(f"{path.name}:1", _TOO_LARGE)
    try:
        return raw.decode(Reader(raw).encoding or "utf-8").removeprefix("\ufeff")
    except ReaderError as error:
        raise _unreadable(path.name, raw[: error.position].count(b"\n")) from None


def from_text(text: str, name: str) -> Document:
    if len(text) > MAX_FILE_BYTES:
        raise PurposeError(f"{name}:1", _TOO_LARGE)
    yaml = YAML(typ="safe", pure=True)
    yaml.Composer, yaml.max_depth = _Composer, MAX_NESTING
    yaml.composer.warn_double_anchors = False
    try:
        root = yaml.compose(text.replace("\xa0", " "))  # text pasted from a page has no-break spaces
    except ReaderError as error:
        raise _unreadable(name, text[: error.position].count("\n")) from None
    except MarkedYAMLError as error:
        raise _malformed(error, text, name) from None
    except (AssertionError, ValueError, OverflowError):
        # ruamel.yaml gives these, with no line, for an unknown %YAML version or an impossible escape.
        raise PurposeError(f"{name}:1", "not valid YAML. Check the directives and backslashes.") from None
    reader = _NodeReader(yaml, name)
    return Document(name, text, None if root is None else reader.read(root, ()), reader.lines)


def from_mapping(mapping: Mapping[Any, Any], name: str) -> Document:
    meter = _Meter()

    def plain(value: Any, path: Keys) -> Any:
        where = ".".join((name, *path[:4]))
        if excess := meter.excess(value, len(path) + 1):
            raise PurposeError(where, excess)
        if isinstance(value, np.ndarray) and value.ndim:
            value = list(value[:MAX_VALUES])  # enough to be refused
        elif isinstance(value, np.ndarray | np.generic):
            value = value.tolist()
        if isinstance(value, Mapping):
            return {_key(str(key)): plain(item, (*path, str(key))) for key, item in value.items()}
        if isinstance(value, list | tuple | range):
            return [plain(item, (*path, str(place))) for place, item in enumerate(value)]
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if value is None:
            return None
        for scalar in (bool, int, float, str):
            if isinstance(value, scalar):
                return scalar(value)  # YAML cannot write their subclasses
        raise PurposeError(
            where,
            f"a purpose cannot hold a {type(value).__name__}. Use text, numbers, lists and dicts, "
            "and pass a world that is built in Python as env=.",
        )

    data = plain(mapping, ())
    yaml = YAML(typ="safe", pure=True)
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.width = MAX_FILE_BYTES
    yaml.dump(data, stream := io.StringIO())
    if len(stream.getvalue().encode()) > MAX_FILE_BYTES:
        raise PurposeError(name, _TOO_LARGE)
    return Document(name, stream.getvalue(), data, None)


class _Meter:
    """Counts values and their text as they are read, since an alias stands for any amount of both."""

    def __init__(self) -> None:
        self._values = self._characters = 0

    def excess(self, value: object, depth: int) -> str | None:
        """The limit that this value takes the purpose past, if any."""
        self._values += 1
        self._characters += len(value) if isinstance(value, str) else 0
        if depth > MAX_NESTING:
            return _TOO_DEEP
        return (
            _TOO_MANY
            if self._values > MAX_VALUES
            else _TOO_LONG
            if self._characters > MAX_FILE_BYTES
            else None
        )


class _Composer(Composer):
    """Stops at the limit on values, because parsing is the slow part of reading."""

    values = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.values += 1
        if self.values > MAX_VALUES:
            raise MarkedYAMLError(problem=_TOO_MANY, problem_mark=self.parser.peek_event().start_mark)
        return super().compose_node(parent, index)


class _NodeReader:
    """Builds the data from YAML's nodes, which unlike its loaded values all have a line."""

    def __init__(self, yaml: YAML, name: str) -> None:
        self._yaml = yaml
        self._name = name
        self._meter = _Meter()
        self.lines: dict[Keys, int] = {}

    def read(self, node: Node, path: Keys, depth: int = 1) -> Any:
        if excess := self._meter.excess(node.value, depth):
            raise self._fault(node, excess)
        self.lines.setdefault(path, node.start_mark.line + 1)
        tag = str(node.tag).removeprefix(_TAG)
        if isinstance(node, MappingNode) and tag == "map":
            return self._mapping(node, path, depth)
        if isinstance(node, SequenceNode) and tag == "seq":
            return [self.read(item, (*path, str(place)), depth + 1) for place, item in enumerate(node.value)]
        if isinstance(node, ScalarNode) and tag in ("str", "timestamp", "value"):
            return node.value
        if isinstance(node, ScalarNode) and tag in ("null", "bool", "int", "float"):
            try:
                return self._yaml.constructor.construct_object(node)
            except (ValueError, LookupError):
                raise self._fault(node, f"{quoted(node.value)} is not a valid {tag}. Mend it.") from None
        raise self._fault(node, f"the YAML tag {quoted(tag)} is not allowed. Remove it; write 'not' for '!'.")

    def _mapping(self, node: MappingNode, path: Keys, depth: int) -> dict[str | int, Any]:
        own: dict[str | int, Any] = {}
        merges: list[Node] = []
        for key, value in node.value:
            if not isinstance(key, ScalarNode):
                raise self._fault(key, f"a key must be a name. {_QUOTES}")
            if key.tag == f"{_TAG}merge":
                merges += value.value if isinstance(value, SequenceNode) else [value]
                continue
            here = (*path, key.value)
            if _key(key.value) in own:
                raise self._fault(
                    key,
                    f"duplicate key {quoted(key.value)}, first used on line {self.lines[here]}. Keep one.",
                )
            self.lines.setdefault(here, key.start_mark.line + 1)
            own[_key(key.value)] = self.read(value, here, depth + 1)
        for merge in merges:
            if not isinstance(shared := self.read(merge, path, depth + 1), dict):
                raise self._fault(merge, "'<<' merges mappings only. Give it one.")
            own |= {key: value for key, value in shared.items() if key not in own}
        return own

    def _fault(self, node: Node, message: str) -> PurposeError:
        return PurposeError(f"{self._name}:{node.start_mark.line + 1}", message)


def _key(text: str) -> str | int:
    """A key stays as it was typed, except that a world's arguments may need whole numbers."""
    digits = text.removeprefix("-")
    return int(text) if digits.isdecimal() and len(digits) < 20 and str(int(text)) == text else text


def _unreadable(name: str, lines_before: int) -> PurposeError:
    return PurposeError(f"{name}:{lines_before + 1}", "unreadable character. Save the file as UTF-8 text.")


def _malformed(error: MarkedYAMLError, text: str, name: str) -> PurposeError:
    context = error.context or ""
    # An unclosed quote or bracket shows only later, so point to where it was opened.
    opened = any(word in context for word in ("quoted", "flow", "simple key"))
    mark = (error.context_mark if opened else None) or error.problem_mark
    where = f"{name}:{mark.line + 1}"
    if isinstance(error, MaxDepthExceededError):
        return PurposeError(where, _TOO_DEEP)
    if error.problem == _TOO_MANY:
        return PurposeError(where, _TOO_MANY)
    line = "".join(text.split("\n")[mark.line : mark.line + 1])
    if "\t" in line:
        remedy = "Use spaces, not tabs."
    elif line.startswith("```"):
        remedy = "Remove the ``` lines: they belong to Markdown."
    elif "document" in context:
        remedy = "Keep one purpose in a file."
    else:
        remedy = f"Check the indentation, and the space after each colon. {_QUOTES}"
    return PurposeError(where, f"not valid YAML ({error.problem}). {remedy}")
