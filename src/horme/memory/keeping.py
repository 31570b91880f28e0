"""Folders that hold something other than one robot's mind, such as a lexicon, with a memory's guarantees."""

from typing import Any

from horme.memory import folder, packing


def keep(path: folder.PathLike, kind: str, tree: Any, purpose_text: str = "") -> None:
    """Save nested dicts, lists and arrays, whole or not at all. A folder of another kind is left alone."""
    arrays: dict[str, Any] = {}
    folder.write(path, {"kind": kind, "tree": packing.split(tree, arrays)}, arrays, purpose_text)


def fetch(path: folder.PathLike, kind: str) -> tuple[Any, str]:
    """The tree that was kept, and the purpose's text."""
    meta, arrays, text = folder.read(path, kind)
    return packing.join(meta["tree"], arrays), text
