"""A purpose packed with its code and files, to travel to a worker."""

import ast
import hashlib
import os
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from horme.errors import HormeError
from horme.memory.folder import PathLike
from horme.purpose import Purpose, parse_purpose

MAX_PARCEL_BYTES = 64 * 2**20


@dataclass(frozen=True)
class Parcel:
    """A purpose with its own files, for a process that may not see this disk. `pack` makes one."""

    text: str
    name: str
    folder: str  # where it was packed
    files: Mapping[str, bytes]  # by their paths from there
    seal: bytes  # the checksums of those paths and files

    @property
    def digest(self) -> str:
        """The same for the same text and files, wherever they lie."""
        return hashlib.sha256(hashlib.sha256(self.text.encode()).digest() + self.seal).hexdigest()

    @contextmanager
    def opened(self) -> Iterator[Purpose]:
        """The purpose, with its files on this machine's disk until the block ends.

        The originals serve if they are here and unchanged, so that a world also finds what lies beside them.
        Afterwards its modules are forgotten, since the next parcel may have others of the same names.
        """
        with ExitStack() as stack:
            folder = Path(self.folder)
            if not all(_holds(folder / name, content) for name, content in self.files.items()):
                folder = self._unpack(Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="horme-"))))
            stack.enter_context(_forgetting({(folder / name).resolve() for name in self.files}))
            yield parse_purpose(self.text, name=self.name, folder=folder)

    def _unpack(self, root: Path) -> Path:
        # Deep enough that `../world.py` stays inside.
        folder = root.joinpath(*["_"] * max(name.split("/").count("..") for name in self.files))
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in self.files.items():
            if not Path(name).is_absolute():  # the purpose names that very place, which is not ours to fill
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(content)
        return folder


def pack(purpose: Purpose, carry: PathLike | Iterable[PathLike] = ()) -> Parcel:
    """The purpose, each `file.py` that it names, and the modules beside those that they import. None is run.

    `carry` adds files and folders that a world reads, such as a robot's meshes.
    """
    folder, files, size = purpose.folder, dict[str, bytes](), 0
    waiting = [(path, path.parent) for path in own_code(purpose)]
    for extra in map(Path, [carry] if isinstance(carry, str | os.PathLike) else carry):
        if not extra.exists():
            raise HormeError(f"There is no {extra} to carry. Check the path.")
        inside = (path for path in extra.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
        found = [Path(os.path.relpath(path, folder)) for path in (inside if extra.is_dir() else [extra])]
        waiting += [(path, path.parent) for path in found]
    seen = set()
    while waiting:
        path, top = entry = waiting.pop()
        if entry in seen or not (folder / path).is_file():  # a missing world is reported when it is opened
            continue
        seen.add(entry)
        if (name := path.as_posix()) not in files:
            if (size := size + (folder / path).stat().st_size) > MAX_PARCEL_BYTES:
                raise HormeError(
                    f"With {path}, the files of {purpose.name} exceed {MAX_PARCEL_BYTES >> 20} MB. "
                    "Install large files on the workers, and carry fewer."
                )
            try:
                files[name] = (folder / path).read_bytes()
            except OSError as error:
                raise HormeError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from None
        if path.suffix == ".py":
            waiting += [(module, top) for module in _imported(files[name], path, top)]
    parts = (part for name, content in sorted(files.items()) for part in (os.fsencode(name), content))
    seal = b"".join(hashlib.sha256(part).digest() for part in parts)
    return Parcel(purpose.text, purpose.name, str(folder), files, seal)


def own_code(purpose: Purpose) -> Iterator[Path]:
    """Each `file.py` that a purpose names."""
    for spec in map(purpose.world, (None, *purpose.domains)):
        for entry in (spec.env or "", *spec.wrappers, spec.vision.detector if spec.vision else ""):
            if (source := entry.rpartition(":")[0]).endswith(".py"):
                yield Path(source)


def _imported(code: bytes, path: Path, top: Path) -> Iterator[Path]:
    """Every file below `top` that an import in `code` could mean."""
    nodes = []
    with suppress(SyntaxError, ValueError):  # reported, with its line, when the world is opened
        nodes = list(ast.walk(ast.parse(code)))
    for node in nodes:
        if isinstance(node, ast.Import):
            start, names = top, [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.level <= len(path.parents):
            start = path.parents[node.level - 1] if node.level else top
            names = [f"{node.module or ''}.{alias.name}" for alias in node.names]
        else:
            continue
        for name in names:
            place = start
            for part in filter(None, name.split(".")):
                yield from (place / f"{part}.py", place / part / "__init__.py")
                place /= part


def _holds(path: Path, content: bytes) -> bool:
    with suppress(OSError):
        return path.read_bytes() == content
    return False


@contextmanager
def _forgetting(files: set[Path]) -> Iterator[None]:
    """Undo the imports of these files that the block makes."""
    modules, search = set(sys.modules), set(sys.path)
    try:
        yield
    finally:
        folders = {str(parent) for file in files for parent in file.parents}
        own = {*map(str, files), *folders}
        # Inner modules first, as working out a folder's path needs its parent.
        for name in sorted(set(sys.modules) - modules, reverse=True):
            about = getattr(sys.modules[name], "__dict__", {})
            # A folder with no __init__.py is a module too, and has only a path.
            places = [about["__file__"]] if about.get("__file__") else list(about.get("__path__", ()))
            if any(os.path.realpath(place) in own for place in places):
                del sys.modules[name]
        sys.path[:] = [entry for entry in sys.path if entry in search or entry not in folders]
