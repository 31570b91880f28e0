"""Memories of earlier formats, brought up to the present one as they are read."""

from typing import Any

import numpy as np

from horme.arrays import Array
from horme.memory import packing


def upgrade(version: int, meta: dict[str, Any], arrays: dict[str, Array]) -> dict[str, Any]:
    """The `meta` in the present format. Any arrays that this needs are added to `arrays`."""
    # Formats 3 and 4 only add what has a default: `shots`, the forward model's `pairs`, and `recorded`.
    return _from_1(meta, arrays) if version == 1 else meta


def _from_1(meta: dict[str, Any], arrays: dict[str, Array]) -> dict[str, Any]:
    """Format 1 had one mind for all domains, and knew nothing of effects."""
    mind = meta["mind"] | {
        "workspace": None,
        "effects": [],
        "probes": {},
        "ways": {},
        "misses": {},
        "shown": [],
        "bookmark": None,
    }
    mind["foci"] = [focus | {"anchor": None} for focus in mind["foci"]]
    mind["diary"] = mind["diary"] | {"interest": {}}
    if body := mind["body"]:
        own = np.arange(len(packing.join(body["copy"], arrays)))
        mind["body"] = body | {"original": packing.split(own, arrays, "/body/original")}
    return {"purpose_folder": meta["purpose_folder"], "minds": [{"domain": meta["domain"], "mind": mind}]}
