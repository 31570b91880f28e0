"""The purpose file: read and checked, but not yet tied to a world."""

import copy
import io
import itertools
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from horme.errors import nearest
from horme.purpose.document import Document, from_mapping, from_text, read_text
from horme.purpose.errors import PurposeError, quoted
from horme.purpose.limits import MAX_FILE_BYTES
from horme.purpose.schema import ROLES, DomainSpec, read_spec
from horme.purpose.scope import Scope
from horme.world.layout import Layout
from horme.world.spec import WorldSpec


class Purpose:
    """What the user wants. Reading one imports and runs nothing.

    Attributes:
        text: YAML that reads back to the same purpose.
        name: the file's name, for messages.
        folder: the absolute folder that `file.py:Class` is relative to.
        arbitration: weighted, hierarchy or softmax.
        drives: the weights that it gives to drives.
        domains: the names under `domains`.
    """

    def __init__(self, document: Document, folder: Path) -> None:
        self._document = document
        self._spec = read_spec(document)
        self.text = document.text
        self.name = document.name
        self.folder = folder.absolute()
        self.arbitration = self._spec.arbitration
        self.drives = self._spec.drives
        self.domains = tuple(self._spec.domains)

    def where(self, *keys: str | int) -> str:
        """Where the value at `keys` was written, such as `push.yaml:3`."""
        return self._document.where(*keys)

    def world(self, domain: str | None = None) -> WorldSpec:
        """How to open the world of a domain."""
        spec = self._domain(domain)
        return WorldSpec(
            env=spec.world.get("env"),
            args=copy.deepcopy(spec.world.get("args", {})),
            wrappers=spec.world.get("wrappers", ()),
            episode_steps=spec.world.get("episode_steps"),
            vision=spec.world.get("vision"),
            ros=spec.world.get("ros"),
            folder=self.folder,
            where=dict.fromkeys(("env", "args", "wrappers"), spec.where.get("env", self.where()))
            | spec.where,
        )

    def bind(self, layout: Layout, domain: str | None = None) -> Scope:
        """Compile the features and desires for a world's observations."""
        spec = self._domain(domain)
        setting = [spec.world.get(key) for key in ("args", "wrappers", "episode_steps")]
        scope = Scope(
            layout,
            spec.features,
            spec.kinds,
            self._spec.desires,
            json.dumps(setting, default=lambda _: None, skipkeys=True),
        )
        everywhere = (_names(self._domain(name)) for name in (None, *self.domains))
        scope.local = _names(spec) - set.intersection(*everywhere)
        scope.ros = spec.world.get("ros")
        return scope

    def extended(self, desires: Mapping[str, Mapping[str, Any]], domain: str | None = None) -> "Purpose":
        """This purpose with more desires, given by section and name. One of the same name is replaced.

        `kinds` go to `domain`, since they list its objects. The text keeps its comments and its order.
        """
        yaml = YAML()
        yaml.preserve_quotes, yaml.width = True, MAX_FILE_BYTES
        top = yaml.load(self.text.replace("\xa0", " ")) or {}
        for section, entries in from_mapping(desires, self.name).data.items():
            for name, other in itertools.product(
                entries, ROLES.keys() - {section} if section in ROLES else ()
            ):
                (top.get(other) or {}).pop(name, None)
            place = top
            for key in ("domains", domain, section) if section == "kinds" and domain else (section,):
                key = next((own for own in place if str(own) == key), key)  # YAML reads `1:` as a number
                place[key] = place.get(key) or {}
                place = place[key]
            place.update(entries)
        yaml.dump(top, stream := io.StringIO())
        return parse_purpose(stream.getvalue(), name=self.name, folder=self.folder)

    def pick(self, domain: str | None) -> str | None:
        """The domain that is meant, where None is the top level."""
        if domain is None:
            return None if "env" in self._spec.top.world or not self.domains else self.domains[0]
        if domain not in self.domains:
            raise PurposeError(
                self.where("domains"), f"unknown domain {quoted(domain)}. {nearest(domain, self.domains)}"
            )
        return domain

    def names(self, layout: Layout, domain: str | None) -> Scope:
        """A domain's features and kinds alone, which fit it even if the desires no longer do."""
        spec = self._domain(domain)
        return Scope(layout, spec.features, spec.kinds, {})

    def _domain(self, name: str | None) -> DomainSpec:
        """A domain laid over the top level."""
        top = self._spec.top
        if (name := self.pick(name)) is None:
            return top
        own = self._spec.domains[name]
        # Settings written for one world would be wrong for another.
        elsewhere = "env" in top.world and own.world.get("env", top.world["env"]) != top.world["env"]
        world, where = ({}, {}) if elsewhere else (top.world, top.where)
        args = world.get("args", {}) | own.world.get("args", {})
        return DomainSpec(
            world | own.world | {"args": args},
            where | own.where,
            top.features | own.features,
            top.kinds | own.kinds,
        )


def _names(domain: DomainSpec) -> set[str]:
    """Its features, kinds and their members."""
    names, kinds = set(domain.features), [domain.kinds]
    for level in kinds:
        names |= {*level, *(member.text for kind in level.values() for member in kind.members)}
        kinds += [kind.inner for kind in level.values()]
    return names


def read_purpose(source: str | os.PathLike[str] | Mapping[str, Any] | Purpose) -> Purpose:
    """Read a purpose from a file, or from a dict of the same form."""
    if isinstance(source, Purpose):
        return source
    if isinstance(source, Mapping):
        return Purpose(from_mapping(source, "purpose"), Path.cwd())
    if not isinstance(source, str | os.PathLike):
        raise PurposeError(
            "purpose", f"it is a {type(source).__name__}. Give a path or a dict; a world is env=."
        )
    path = Path(source)
    return parse_purpose(read_text(path), name=path.name, folder=path.parent)


def parse_purpose(text: str, *, name: str, folder: str | os.PathLike[str]) -> Purpose:
    """Read a purpose from YAML text. `name` stands for the file in messages."""
    return Purpose(from_text(text, name), Path(folder))
