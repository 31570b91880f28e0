"""Records a world to an .mp4 or .gif file."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from horme.errors import HormeError
from horme.world.extras import missing_extra
from horme.world.gym import World


@contextmanager
def record(path: str | os.PathLike[str], world: World) -> Iterator[Callable[[], None]]:
    """Yields a function that adds the world's present frame; call it after each reset and step."""
    file = Path(path)
    options: dict[str, dict[str, Any]] = {
        ".mp4": {"fps": world.fps, "macro_block_size": 2},  # by default sides are stretched to 16s
        ".gif": {"duration": 1000 / world.fps, "loop": 0},
    }
    if file.suffix.lower() not in options:
        raise HormeError(f"Cannot write the video {file}. End its name with .mp4 or .gif.")
    if not file.parent.is_dir():
        raise HormeError(f"Cannot write the video {file}: there is no folder {file.parent}. Make it first.")
    if file.is_dir() or any(each.exists() and not os.access(each, os.W_OK) for each in (file, file.parent)):
        raise HormeError(f"Cannot write the video {file}: it is a folder or is read-only. Choose another.")
    if not world.renders:
        raise HormeError("The world cannot render a video. It must support render_mode='rgb_array'.")
    try:
        import imageio.v2 as imageio
        import imageio_ffmpeg  # noqa: F401  (imageio would advise another way to install it)
    except ModuleNotFoundError as error:
        raise HormeError(f"Cannot write a video. {missing_extra(error) or error}") from error
    # To shield ffmpeg from Ctrl-C, imageio would fork, which can hang once JAX has started its threads.
    os.environ.setdefault("IMAGEIO_FFMPEG_NO_PREVENT_SIGINT", "1")
    # Filmed under another name, so that a failed run leaves an earlier video as it was.
    with TemporaryDirectory(prefix=".horme-", dir=file.parent) as scratch:
        draft = Path(scratch, file.name)
        writer: Any = imageio.get_writer(draft, **options[file.suffix.lower()])
        with writer:
            yield lambda: writer.append_data(world.frame())
        draft.replace(file)
