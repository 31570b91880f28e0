"""Films a few of the attempts that a run makes anyway, within a small share of its time."""

import base64
import gc
import io
import math
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from horme.memory.folder import PathLike, is_memory
from horme.motivation.acting.pursuit import Pursuit
from horme.motivation.choosing.offers import Option
from horme.report.files import Clip, keep_clip
from horme.robot import Robot

if TYPE_CHECKING:
    from PIL.Image import Image

OPENING, SHARE = 0.6, 0.03  # the seconds that filming may take at once, and its share of the run after that
OVERDRAFT = 1.0  # seconds beyond that, at which a take is given up
TAKE = 0.3  # seconds that one take should cost
FEWEST, MOST = 10, 24  # frames aimed at
SIDE = 256  # pixels
PATIENCE = 1500  # steps of practice after which a desire is filmed even though it mostly fails


@contextmanager
def filming(robot: Robot, out: PathLike) -> Iterator[None]:
    """Keep clips in the memory folder `out` while the robot learns or lives there.

    A world that was not opened with `render_mode="auto"` or `"rgb_array"`, or cannot draw, gives none.
    """
    before = robot.onlooker
    if robot.world.renders_harmlessly:
        robot.onlooker = Camera(robot, Path(out)).watch
    try:
        yield
    finally:
        robot.onlooker = before


@dataclass
class _Take:
    """An attempt that is under way, filmed or not."""

    key: str
    began: int
    tests: int  # of its desire, beforehand
    stride: int  # steps between frames; 0 if it is not filmed
    frames: list["Image"] = field(default_factory=list)


class Camera:
    """It only reads the mind, so learning is the same with it and without."""

    def __init__(self, robot: Robot, out: Path) -> None:
        self._robot, self._out = robot, out
        self._began, self._spent, self._frame_cost = time.monotonic(), 0.0, TAKE / FEWEST
        self._attempt: object = None
        self._take: _Take | None = None
        self._lengths: dict[str, int] = {}  # of each desire's last attempt
        self._filmed: dict[str, tuple[int, bool]] = {}  # the step and result of each desire's last clip
        self._is_broken = False

    def watch(self, attempt: Pursuit | Option | None) -> None:
        if self._is_broken or (attempt is self._attempt and not (self._take and self._take.stride)):
            return
        began = time.monotonic()
        with _hushed():
            try:
                self._follow(attempt)
            except Exception:  # no OpenGL, a missing library or a full disk: the run matters more
                self._is_broken = True
            if self._is_broken:
                gc.collect()  # a half-made renderer complains as it goes
        self._spent += time.monotonic() - began

    def _follow(self, attempt: Pursuit | Option | None) -> None:
        if attempt is not self._attempt:
            self._end()
            self._attempt, self._take = attempt, self._begin(attempt) if attempt else None
        if (take := self._take) and take.stride and not (self._robot.steps - take.began) % take.stride:
            self._shoot(take)

    @property
    def _credit(self) -> float:
        return OPENING + SHARE * (time.monotonic() - self._began) - self._spent

    def _begin(self, attempt: Pursuit | Option) -> _Take | None:
        mind = self._robot.mind
        desire = (
            attempt.desire if isinstance(attempt, Pursuit) else self._robot.scope.desires.get(attempt.name)
        )
        if not desire or not (record := mind.records.get(key := desire.key)):
            return None
        is_able = record.competence >= 0.6
        if last := self._filmed.get(key):
            # Credit is held back for desires that have no clip yet, or none of a success.
            is_better = is_able and not last[1]
            is_due = self._credit > 0 if is_better else mind.steps > 1.5 * last[0] and self._credit > TAKE
        else:
            is_due = self._credit > 0 and (is_able or mind.steps - record.began >= PATIENCE)
        frames = min(max(TAKE / self._frame_cost, FEWEST), MOST)
        stride = math.ceil(self._lengths.get(key, 1) / frames)
        return _Take(key, mind.steps, record.count, stride * is_due)

    def _shoot(self, take: _Take) -> None:
        from PIL import Image

        began = time.monotonic()
        picture = Image.fromarray(self._robot.world.frame())
        picture.thumbnail((SIDE, SIDE), Image.Resampling.BOX)
        take.frames.append(picture)
        self._frame_cost = max(time.monotonic() - began, 1e-6)
        if len(take.frames) > 2 * MOST:
            take.frames, take.stride = take.frames[::2], 2 * take.stride
        if self._credit < -OVERDRAFT:
            take.stride = 0

    def _end(self) -> None:
        mind, take = self._robot.mind, self._take
        # An attempt that was cut short is not recorded, and shows nothing.
        if not take or (record := mind.records[take.key]).count == take.tests or mind.steps == take.began:
            return
        steps, met = mind.steps - take.began, bool(record.tests[-1][1])
        self._lengths[take.key] = steps
        if not take.stride or not is_memory(self._out):
            return
        self._shoot(take)
        pace = min(max(1000 * take.stride / self._robot.world.fps, 80), 300)
        webp, domain = _animate(take.frames, round(pace)), self._robot.domains[0]["name"]
        keep_clip(self._out, Clip(domain, take.key, mind.steps, steps, met, webp))
        self._filmed[take.key] = mind.steps, met


@contextmanager
def _hushed() -> Iterator[None]:
    """Keep graphics libraries from troubling the user about pictures that nobody asked for."""
    hook, sys.unraisablehook = sys.unraisablehook, lambda _: None
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        sys.unraisablehook = hook


def _animate(frames: list["Image"], milliseconds: int) -> str:
    file, (first, *rest) = io.BytesIO(), frames
    times = [milliseconds] * len(rest) + [1000]  # it rests on the result
    first.save(file, "WEBP", save_all=True, append_images=rest, duration=times, quality=65, method=0)
    return base64.b64encode(file.getvalue()).decode()
