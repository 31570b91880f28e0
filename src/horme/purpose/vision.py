"""The key `vision` of a purpose file."""

from typing import TYPE_CHECKING, Any

import numpy as np

from horme.arrays import Array
from horme.errors import nearest
from horme.purpose.errors import PurposeError, quoted
from horme.world.spec import GazeSpec, ObjectSpec, VisionSpec

if TYPE_CHECKING:
    from horme.purpose.schema import _Entry

MOST_OF_A_KIND = 100

_NEEDED = ("objects", "position", "angles", "field_of_view")
_OPTIONAL = ("image", "depth", "hand", "surface", "detector", "args", "gaze")
_DETECTORS = ("colour", "huggingface")


def read_vision(entry: "_Entry") -> VisionSpec:
    fields = _fields(entry, _NEEDED, _OPTIONAL)
    given: dict[str, Any] = {
        key: fields[key].string("a key of the observation")
        for key in ("image", "depth", "hand")
        if key in fields
    }
    detector = _detector(fields["detector"]) if "detector" in fields else _DETECTORS[0]
    if "surface" in fields:
        given["surface"] = float(_numbers(fields["surface"], (), "a height"))
    if "args" in fields:
        given["args"] = {name: argument.value for name, argument in fields["args"].fields().items()}
    if "gaze" in fields:
        given["gaze"] = _gaze(fields["gaze"])
        if not isinstance(fields["angles"].value, str):
            raise fields["angles"].expected("a key of the observation, since the camera turns")
    return VisionSpec(
        _objects(fields["objects"], needs_colour=detector == "colour"),
        _observed(fields["position"], 3, "[x, y, z]"),
        _observed(fields["angles"], 2, "[pan, tilt] in radians"),
        _positive(fields["field_of_view"], "an angle in radians, above 0 and below pi", np.pi),
        detector=detector,
        **given,
    )


def _detector(entry: "_Entry") -> str:
    name = entry.string("colour, huggingface or file.py:Class")
    if name not in _DETECTORS and ":" not in name:
        raise entry.fault(
            f"unknown detector {quoted(name)}. {nearest(name, _DETECTORS)} Write your own as file.py:Class."
        )
    return name


def _objects(entry: "_Entry", *, needs_colour: bool) -> tuple[ObjectSpec, ...]:
    kinds: list[ObjectSpec] = []
    for name, each in entry.named().items():
        kind = _object(name, each, needs_colour)
        for other in kinds:
            if other.label == kind.label or (needs_colour and other.colour == kind.colour):
                raise each.fault(
                    f"the detector cannot tell {quoted(name)} from {quoted(other.name)}. "
                    "Make them one entry, with a 'count'."
                )
            if shared := set(other.features) & set(kind.features):
                raise each.fault(f"two objects would be named {quoted(min(shared))}. Rename one.")
        kinds.append(kind)
    if not kinds:
        raise entry.expected("at least one line such as 'apple: {size: 0.04, colour: [160, 10, 30]}'")
    return tuple(kinds)


def _object(name: str, entry: "_Entry", needs_colour: bool) -> ObjectSpec:
    fields = _fields(entry, ("size", "colour")[: 1 + needs_colour], ("colour", "count", "height", "label"))
    size, height = (
        _positive(fields.get(key, fields["size"]), "a length above 0") for key in ("size", "height")
    )
    count, colour = 1, None
    if "count" in fields:
        what = f"a whole number from 1 to {MOST_OF_A_KIND}"
        if (count := fields["count"].count(what)) > MOST_OF_A_KIND:
            raise fields["count"].expected(what)
    if "colour" in fields:
        what = "[red, green, blue], each from 0 to 255"
        colour = tuple(_numbers(fields["colour"], (3,), what).tolist())
        if min(colour) < 0 or max(colour) > 255:
            raise fields["colour"].expected(what)
    label = fields["label"].string("the detector's word for it") if "label" in fields else name
    return ObjectSpec(name, label, size, height, count, colour)


def _gaze(entry: "_Entry") -> GazeSpec:
    fields = _fields(entry, ("actions", "limits", "area", "still"))
    still = _numbers(fields["still"], (len(fields["still"].items()) or 1,), "a list of the other actions")
    what = f"the two places of pan and tilt in the action, from 0 to {len(still) + 1}"
    actions = _numbers(fields["actions"], (2,), what)
    if len(set(actions.tolist()) & set(range(len(still) + 2))) < 2:
        raise fields["actions"].expected(what)
    limits, area = _range(fields["limits"], "[pan, tilt] in radians"), _range(fields["area"], "[x, y]")
    return GazeSpec(tuple(map(int, actions)), limits, area, still)


def _fields(entry: "_Entry", needed: tuple[str, ...], optional: tuple[str, ...] = ()) -> dict[str, "_Entry"]:
    fields = entry.fields({*needed, *optional})
    if missing := [key for key in needed if key not in fields]:
        raise entry.fault(
            f"{quoted(entry.path[-1])} has no {quoted(missing[0])}. It needs {', '.join(needed)}."
        )
    return fields


def _range(entry: "_Entry", what: str) -> Array:
    fields = _fields(entry, ("low", "high"))
    low, high = (_numbers(fields[end], (2,), what) for end in ("low", "high"))
    if (low > high).any():
        raise entry.fault(f"'low' {low.tolist()} is above 'high' {high.tolist()}. Swap them.")
    return np.array([low, high])


def _observed(entry: "_Entry", size: int, what: str) -> Array | str:
    what += ", or a key of the observation"
    return entry.string(what) if isinstance(entry.value, str) else _numbers(entry, (size,), what)


def _positive(entry: "_Entry", what: str, below: float = np.inf) -> float:
    if not 0 < (value := float(_numbers(entry, (), what))) < below:
        raise entry.expected(what)
    return value


def _numbers(entry: "_Entry", shape: tuple[int, ...], what: str) -> Array:
    try:
        value = entry.numbers().astype(float)
    except PurposeError:
        raise entry.expected(what) from None
    if value.shape != shape:
        raise entry.expected(what)
    return value
