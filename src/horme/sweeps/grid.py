"""The runs of a sweep: each purpose under each combination of settings, with each seed."""

import copy
import hashlib
import itertools
import json
import math
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from horme.errors import HormeError, nearest
from horme.memory.folder import PathLike
from horme.parcels import Parcel, own_code, pack
from horme.purpose import Purpose, read_purpose
from horme.purpose.document import from_mapping, from_text
from horme.purpose.schema import ROLES
from horme.shell import whole
from horme.teaching.pupil import PurposeLike

MOST_RUNS = 10_000
UNCHANGED = "as written"

_NAMED = (*ROLES, "features", "kinds", "domains")  # sections in which a misspelt key would be a new entry


@dataclass(frozen=True)
class Protocol:
    """What all runs share."""

    steps: int | None  # None is until competent or stalled
    points: int  # at which a run is scored
    episodes: int
    domain: str | None

    @classmethod
    def of(cls, steps: int | None, points: int, episodes: int, domain: str | None) -> "Protocol":
        steps, points = None if steps is None else whole("steps", steps), whole("points", points, 1)
        if points > (steps or 1):
            raise HormeError(f"{points:,} points need a budget of at least as many steps. Give one.")
        return cls(steps, points, whole("episodes", episodes, 1), domain)


@dataclass(frozen=True)
class Run:
    purpose: str
    setting: str
    seed: int
    parcel: Parcel
    key: str  # changes with whatever bears on the result, and names the run's memory


def grid(
    purposes: PurposeLike | Sequence[PurposeLike],
    vary: Mapping[str, Sequence[Any]],
    seeds: int | Iterable[int],
    protocol: Protocol,
    carry: PathLike | Sequence[PathLike],
) -> list[Run]:
    """Every variant is checked here, before any worker starts. The first seed of each comes first."""
    named = _named([purposes] if isinstance(purposes, str | os.PathLike | Mapping | Purpose) else purposes)
    choices = {key: _listed(key, values) for key, values in vary.items()}
    numbers = _seeds(seeds)
    if (size := len(named) * math.prod(map(len, choices.values())) * len(numbers)) > MOST_RUNS:
        raise HormeError(f"That makes {size:,} runs, over the limit of {MOST_RUNS:,}. Split the sweep.")
    variants, packed, files = [], dict[object, Parcel](), dict[bytes, Mapping[str, bytes]]()
    for values, (name, purpose) in itertools.product(itertools.product(*choices.values()), named.items()):
        setting = dict(zip(choices, values, strict=True))
        (varied := _varied(purpose, setting)).pick(protocol.domain)
        # Files are read once for each purpose, and all variants that carry the same share one copy.
        if (source := (name, *own_code(varied))) not in packed:
            parcel = pack(varied, carry)
            packed[source] = replace(parcel, files=files.setdefault(parcel.seal, parcel.files))
        parcel = replace(packed[source], text=varied.text)
        label = ", ".join(f"{key}={_written(value)}" for key, value in setting.items()) or UNCHANGED
        digest = hashlib.sha256(repr((parcel.digest, protocol)).encode()).hexdigest()[:12]
        stem = re.sub(r"[^\w-]", "_", Path(name).stem)[:40]
        variants.append((name, label, parcel, f"{stem}-{digest}"))
    return [
        Run(name, label, seed, parcel, f"{stem}-{seed}")
        for seed in numbers
        for name, label, parcel, stem in variants
    ]


def _named(sources: Sequence[PurposeLike]) -> dict[str, Purpose]:
    """Files go by their names or, where two share one, by their paths."""
    if not (purposes := list(map(read_purpose, sources))):
        raise HormeError("There is no purpose to sweep. Give at least one.")
    names = [purpose.name for purpose in purposes]
    labels = [
        name
        if names.count(name) == 1
        else f"{name} {at + 1}"
        if isinstance(source, Mapping | Purpose)
        else os.path.relpath(source)
        for at, (name, source) in enumerate(zip(names, sources, strict=True))
    ]
    return dict(zip(_distinct("the purposes", labels), purposes, strict=True))


def _seeds(seeds: int | Iterable[int]) -> Sequence[int]:
    if not isinstance(seeds, Iterable):
        return range(whole("seeds", seeds, 1))
    return _distinct("the seeds", [whole("a seed", seed) for seed in itertools.islice(seeds, MOST_RUNS + 1)])


def _listed(key: str, values: Any) -> list[Any]:
    if isinstance(values, str | Mapping) or not np.iterable(values):
        raise HormeError(f"The values of '{key}' are {values!r}. Give a list.")
    values = from_mapping({key: list(values)}, "vary").data.popitem()[1]
    _distinct(f"the values of '{key}'", list(map(_written, values)))
    return values


def _distinct(what: str, items: list[Any]) -> list[Any]:
    if not items or len(set(items)) < len(items):
        raise HormeError(f"Among {what}, {'one comes twice' if items else 'there are none'}. Give each once.")
    return items


def _written(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _varied(purpose: Purpose, setting: Mapping[str, Any]) -> Purpose:
    """The purpose with a new value at each dotted key."""
    if not setting:
        return purpose
    top = from_text(purpose.text, purpose.name).data or {}
    for key, value in setting.items():
        place, path = top, key.split(".")
        for depth, part in enumerate(path):
            known = {str(own): own for own in place}
            if depth == 1 and path[0] in _NAMED and part not in known:
                raise HormeError(
                    f"Cannot vary '{key}': {purpose.name} has no '{part}'. {nearest(part, known)}"
                )
            own = known.get(part, part)
            if depth == len(path) - 1:
                place[own] = copy.deepcopy(value)
                break
            if depth == 1 and path[0] in ROLES and not isinstance(place[own], dict):
                place[own] = {"goal": place[own]}
            place[own] = place.get(own) or {}
            if not isinstance(place := place[own], dict):
                raise HormeError(
                    f"Cannot vary '{key}': in {purpose.name}, '{part}' has no keys. Vary it whole."
                )
    return Purpose(from_mapping(top, purpose.name), purpose.folder)
