"""Nested dicts and lists that hold arrays, split into plain JSON and named arrays, and joined again."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from horme.arrays import Array

ARRAY = "$array"
_TYPES = {"b": "BOOL", "i": "I{}", "u": "U{}", "f": "F{}"}


def split(tree: Any, arrays: dict[str, Array], path: str = "") -> Any:
    """Move the tree's arrays into `arrays`, and return it with a reference in the place of each."""
    if isinstance(tree, np.ndarray):
        arrays[path] = tree
        return {ARRAY: path}
    if isinstance(tree, dict):
        return {key: split(item, arrays, f"{path}/{key}") for key, item in tree.items()}
    if isinstance(tree, list | tuple):
        return [split(item, arrays, f"{path}/{i}") for i, item in enumerate(tree)]
    return tree.item() if isinstance(tree, np.generic) else tree


def join(tree: Any, arrays: dict[str, Array]) -> Any:
    """The inverse of `split`; tuples come back as lists."""
    if isinstance(tree, dict):
        # A desire may have the same name as the marker, but nothing that is kept by desire is text.
        if isinstance(name := tree.get(ARRAY), str):
            return arrays[name]
        return {key: join(item, arrays) for key, item in tree.items()}
    return [join(item, arrays) for item in tree] if isinstance(tree, list) else tree


def pieces(arrays: Mapping[str, Array]) -> list[bytes | memoryview]:
    """The arrays as a safetensors file, in pieces that share their memory.

    The library's `save` takes twice their size again, and its `save_file` can leave a stray file on a kill.
    """
    header, views, start = {}, [], 0
    for name, array in sorted(arrays.items(), key=lambda item: -item[1].itemsize):  # so that all are aligned
        dtype, end = _TYPES[array.dtype.kind].format(8 * array.itemsize), start + array.nbytes
        header[name], start = {"dtype": dtype, "shape": array.shape, "data_offsets": [start, end]}, end
        views.append(np.ascontiguousarray(array, array.dtype.newbyteorder("<")).ravel().view(np.uint8).data)
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    return [len(text).to_bytes(8, "little"), text, *views]
