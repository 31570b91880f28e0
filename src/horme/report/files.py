"""The two files that the report adds to a memory folder. The memory needs neither."""

import base64
import json
import os
from pathlib import Path
from typing import NamedTuple

PAGE = "report.html"
CLIPS = "clips.json"
MOST_CLIPS = 24


class Clip(NamedTuple):
    """One attempt at a desire."""

    domain: str | None
    key: str  # the desire's, so that a clip does not outlive an edit of its goal
    step: int  # at which it ended
    steps: int
    met: bool
    webp: str  # animated, in base64


def replace(path: Path, text: str) -> None:
    """Write a file whole or not at all."""
    draft = path.with_name(f".horme-draft-{os.getpid()}-{path.name}")
    try:
        draft.write_text(text, "utf-8", "backslashreplace")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read_clips(folder: Path) -> list[Clip]:
    """The clips, oldest first. A damaged file holds none: the next run films new ones."""
    try:
        clips = [Clip(**entry) for entry in json.loads((folder / CLIPS).read_bytes())]
        for clip in clips:
            base64.b64decode(clip.webp, validate=True)
        return [c._replace(step=int(c.step), steps=int(c.steps), key=str(c.key)) for c in clips]
    except (OSError, ValueError, TypeError, OverflowError, RecursionError):
        return []


def keep_clip(folder: Path, clip: Clip) -> None:
    """Add a clip in place of the last one of its desire."""
    others = [old for old in read_clips(folder) if (old.domain, old.key) != (clip.domain, clip.key)]
    replace(folder / CLIPS, json.dumps([each._asdict() for each in [*others, clip][-MOST_CLIPS:]]))
