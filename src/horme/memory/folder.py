"""One memory folder on disk: plain JSON and arrays, saved atomically by one writer at a time.

A save first writes its three files under hidden names that carry its number. Renaming the new
`memory.json` into place commits it, and the other two follow. Readers look for the committed number's
hidden names first, so a writer may die between any two steps. The purpose is the user's to edit: it is
written only if it differs, and the text that it replaces is kept.
"""

import hashlib
import itertools
import json
import logging
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import filelock
import numpy as np
import safetensors.numpy

from horme.arrays import Array
from horme.errors import HormeError
from horme.memory.upgrading import upgrade

FORMAT = 4
INDEX = "memory.json"
ARRAYS = "arrays.safetensors"
PURPOSE = "purpose.yaml"
ROBOT = "robot"  # the kind of memory that names none

_MARKER = "horme memory"
_LOCK = ".horme.lock"
_STAGED = re.compile(r"\.horme-(?P<save>\d+)-(?P<name>memory\.json|arrays\.safetensors|purpose\.yaml)")

log = logging.getLogger("horme")

PathLike = str | os.PathLike[str]


class Saved(NamedTuple):
    """What one save holds. `purpose_text` includes any edits made to the folder's copy since."""

    meta: dict[str, Any]
    arrays: dict[str, Array]
    purpose_text: str


def is_memory(path: PathLike) -> bool:
    """Whether the folder is marked as a memory. `read` tells whether it is also sound."""
    with _explaining("read", path):
        return _marked_index(Path(path)) is not None


def kind(path: PathLike) -> str | None:
    """What the memory holds, or None where there is nothing yet. Anything but a memory is an error."""
    with _explaining("read", path):
        index = _index(Path(path))
    return index["meta"].get("kind", ROBOT) if index else None


def check_target(path: PathLike, wanted: str = ROBOT) -> None:
    """Raise unless `path` holds nothing, or a memory of that kind."""
    if (found := kind(path)) not in (None, wanted):
        raise HormeError(f"{path} holds a {found} memory, not a {wanted} memory. Choose another folder.")


def check_exists(path: PathLike) -> None:
    """Raise, with the reason, unless `path` is a memory. To lock it would make the folder."""
    if not is_memory(path):
        read(path)


@contextmanager
def lock(path: PathLike, kind: str = ROBOT) -> Iterator[None]:
    """Be the only writer of a memory, making its folder if need be. The holding thread may lock again."""
    check_target(path, kind)
    # The system drops this lock when its holder dies. Sharing one instance per path makes it re-entrant.
    writer = filelock.FileLock(Path(path).resolve() / _LOCK, timeout=0, is_singleton=True)
    with ExitStack() as held:
        with _explaining("write to", path):
            try:
                held.enter_context(writer)
            except filelock.Timeout:
                raise HormeError(
                    f"{path} is in use: another run is writing to it. Stop it, or choose another folder."
                ) from None
        yield


def write(path: PathLike, meta: dict[str, Any], arrays: Mapping[str, Array], purpose_text: str) -> None:
    """Save, replacing the previous save whole or not at all. `meta` must be strict JSON."""
    folder = Path(path)
    # safetensors copies raw memory, and np.ascontiguousarray would turn 0-d arrays into 1-d.
    data = safetensors.numpy.save({name: np.asarray(array, order="C") for name, array in arrays.items()})
    with lock(folder, meta.get("kind", ROBOT)), _explaining("save to", folder):
        save = _settle(folder) + 1
        index = {"marker": _MARKER, "format": FORMAT, "save": save, "sha256": _checksums(meta, data)}
        text = json.dumps(index | {"meta": meta}, indent=1, allow_nan=False)
        files = {ARRAYS: data, PURPOSE: purpose_text.encode(), INDEX: text.encode()}
        if _holds(folder / PURPOSE, files[PURPOSE]):
            del files[PURPOSE]
        try:
            for name, content in files.items():
                _write_durably(_staged(folder, save, name), content)
            _sync(folder)
            _staged(folder, save, INDEX).replace(folder / INDEX)
            _sync(folder)
        finally:
            _settle(folder)


def read(path: PathLike, kind: str = ROBOT) -> Saved:
    """The last whole save. It takes no lock and changes nothing, so it works beside a writer."""
    folder = Path(path)
    check_target(folder, kind)
    with _explaining("read", folder):
        index, data, purpose = _snapshot(folder, kind)
    for name, checksum in _checksums(index["meta"], data).items():
        if checksum != index["sha256"].get(name):
            raise _damaged(folder, f"{ARRAYS if name == 'arrays' else INDEX} does not match its checksum")
    try:
        purpose_text = purpose.decode()
    except UnicodeDecodeError:
        raise HormeError(f"{folder / PURPOSE} is not UTF-8 text. Save it as UTF-8.") from None
    arrays = dict(sorted(safetensors.numpy.load(data).items()))
    return Saved(upgrade(index["format"], index["meta"], arrays), arrays, purpose_text)


def _snapshot(folder: Path, kind: str) -> tuple[dict[str, Any], bytes, bytes]:
    """The index, arrays and purpose of one and the same save."""
    while index := _index(folder):
        with _open(folder, index["save"], ARRAYS) as arrays, _open(folder, index["save"], PURPOSE) as purpose:
            # Files are replaced only after the index is, so an unchanged index vouches for both.
            if _index(folder) != index:
                continue
            if not (arrays and purpose):
                raise _damaged(folder, f"{PURPOSE if arrays else ARRAYS} is missing")
            return index, arrays.read(), purpose.read()
    state = "nothing has been saved in it" if folder.exists() else "it does not exist"
    remedy = (
        "Make one with `horme learn PURPOSE --out DIR`" if kind == ROBOT else "Check the path, or save one"
    )
    raise HormeError(f"{folder} is not a memory: {state}. {remedy}.")


def _open(folder: Path, save: int, name: str) -> AbstractContextManager[BinaryIO | None]:
    for path in (_staged(folder, save, name), folder / name):
        try:
            return path.open("rb")
        except FileNotFoundError:
            continue
    return nullcontext()


def _index(folder: Path) -> dict[str, Any] | None:
    """The checked index of a memory, or None where there is nothing yet. Anything else is an error."""
    if not folder.exists():
        return None
    if not folder.is_dir():
        raise HormeError(f"{folder} is not a memory: it is a file, and a memory is a folder. Choose another.")
    # Listed before the index is read, so that a first save under way cannot pass for damage.
    names = {
        path.name for path in folder.iterdir() if path.name != _LOCK and not _STAGED.fullmatch(path.name)
    }
    match _marked_index(folder):
        case {"format": int(version)} if version > FORMAT:
            raise HormeError(
                f"{folder} is a memory in format {version}, newer than this horme, which knows format "
                f"{FORMAT}. Upgrade horme."
            )
        case {"format": version, "save": int(), "sha256": dict(), "meta": dict()} as index if (
            version in range(1, FORMAT + 1)
        ):
            return index
        case None if not names:
            return None
        case None if ARRAYS not in names:
            raise HormeError(
                f"{folder} is not a memory, so horme leaves it alone: it holds '{min(names)}' and no index "
                "written by horme. Choose another folder."
            )
    raise _damaged(folder, f"{INDEX} is {'unreadable' if INDEX in names else 'missing'}")


def _marked_index(folder: Path) -> dict[str, Any] | None:
    if not (folder / INDEX).is_file():
        return None
    try:
        index = json.loads((folder / INDEX).read_bytes())
    except (ValueError, RecursionError):
        return None
    return index if isinstance(index, dict) and index.get("marker") == _MARKER else None


def _settle(folder: Path) -> int:
    """Finish the committed save, drop what any other left behind, and return the committed number."""
    index = _index(folder)
    save = index["save"] if index else 0
    for path in list(folder.iterdir()):
        if staged := _STAGED.fullmatch(path.name):
            if int(staged["save"]) != save:
                path.unlink()
                continue
            if staged["name"] == PURPOSE:
                _set_aside(folder / PURPOSE)
            path.replace(folder / staged["name"])
    return save


def _set_aside(purpose: Path) -> None:
    """Keep a purpose that is about to be replaced, once for each version: there may be no other copy."""
    if not purpose.is_file():
        return
    text = purpose.read_bytes()
    names = (purpose.with_suffix(f".{number}{purpose.suffix}") for number in itertools.count(1))
    kept = next(name for name in names if not name.exists() or _holds(name, text))
    purpose.replace(kept)  # a rename needs no room on the disk
    log.warning("Another purpose replaces %s, whose text is kept as %s.", purpose, kept)


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content


def _staged(folder: Path, save: int, name: str) -> Path:
    return folder / f".horme-{save}-{name}"


def _checksums(meta: dict[str, Any], data: bytes) -> dict[str, str]:
    parts = {"meta": json.dumps(meta).encode(), "arrays": data}
    return {name: hashlib.sha256(content).hexdigest() for name, content in parts.items()}


def _write_durably(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _sync(folder: Path) -> None:
    """Make the folder's entries survive a power cut."""
    if os.name == "posix":  # Windows cannot open a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _damaged(folder: Path, cause: str) -> HormeError:
    return HormeError(
        f"The memory {folder} is damaged: {cause}. Restore it from a copy, or start anew in another folder."
    )


@contextmanager
def _explaining(verb: str, path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise HormeError(
            f"Cannot {verb} {path}: {error.strerror or error}. Check the path, its permissions and the "
            "free space. Any earlier save is intact."
        ) from error
