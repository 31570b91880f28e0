"""Nested dicts and lists that hold arrays, split into plain JSON and named arrays, and joined again."""

from typing import Any

import numpy as np

from horme.arrays import Array

ARRAY = "$array"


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
