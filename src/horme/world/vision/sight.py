"""One episode's vision: raw observations become named positions, and actions gain a direction of gaze."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from horme.arrays import Array
from horme.errors import HormeError
from horme.world.layout import is_sound
from horme.world.spec import WorldSpec
from horme.world.vision import choosing
from horme.world.vision.attention import Attention
from horme.world.vision.detection import Detection
from horme.world.vision.locating import locate
from horme.world.vision.search import Search
from horme.world.vision.tracking import Tracker
from horme.world.vision.view import View

LONGEST_OPENING = 200  # glances; a camera that does not turn as it is told would never finish
UNCOVERING = 30  # steps for which the robot moves without an object, since its own hand may be hiding it


class Sight:
    """`interest` is as for `Attention`; None means every object. A `search` replaces the usual one."""

    def __init__(
        self, spec: WorldSpec, interest: Mapping[str, Array] | None = None, search: Search | None = None
    ) -> None:
        assert spec.vision
        self._spec, self._vision, vision = spec, spec.vision, spec.vision
        self._trackers = [Tracker(kind, vision.surface) for kind in vision.objects]
        self._tracks = [track for tracker in self._trackers for track in tracker.tracks]
        if interest is None:
            interest = {track.name: np.empty((0, 3)) for track in self._tracks}
        self._interest = {name: places[places.any(1)] for name, places in interest.items()}
        self._attention = vision.gaze and Attention(
            vision.gaze, self._trackers, self._interest, search or Search(vision.gaze, vision.surface)
        )
        self._gaze: Array = vision.gaze.limits.mean(0) if vision.gaze else np.empty(0)
        self._glances = self._steps = 0  # in all, and since the first look round

    @property
    def is_searching(self) -> bool:
        return self._is_opening or bool(self._attention and self._steps > UNCOVERING and self.obstacle)

    @property
    def obstacle(self) -> str | None:
        names = [t.name for t in self._tracks if t.position is None and t.name in self._interest]
        return f"the camera has not found {', '.join(names)}" if names and self._steps else None

    @property
    def _is_opening(self) -> bool:
        return bool(self._attention and self._attention.is_opening and self._glances < LONGEST_OPENING)

    def see(self, observation: Any) -> dict[str, Any]:
        parts = observation if isinstance(observation, Mapping) else {"observation": observation}
        with self._spec.blaming("vision"):
            image, view, hand = self._read(parts)
        self._glances += 1
        if is_sound(np.r_[view.position, view.angles]).all():  # a picture from nowhere tells nothing
            detections = self._detect(image)
            for tracker in self._trackers:
                tracker.update(locate(detections, tracker.kind, view, self._vision.surface), view, hand)
            if self._attention:
                self._gaze = self._attention.choose(view, hand)
        self._steps += not self._is_opening
        seen = {key: part for key, part in parts.items() if key not in self._vision.consumed}
        for track in self._tracks:
            # NaN keeps a step from being learned from, which an object that does not matter should not do.
            unknown = np.full(3, np.nan if track.name in self._interest else 0.0)
            seen[track.name] = unknown if track.position is None else track.position
        return seen

    def command(self, action: Any) -> Any:
        if not (gaze := self._vision.gaze):
            return action
        whole = np.empty(len(action) + 2, action.dtype)
        whole[list(gaze.actions)] = self._gaze
        whole[np.delete(np.arange(len(whole)), gaze.actions)] = gaze.still if self.is_searching else action
        return whole

    def _read(self, parts: Mapping[str, Any]) -> tuple[Array, View, Array | None]:
        vision, image = self._vision, _part(parts, self._vision.image)
        if image.ndim != 3 or image.shape[2] != 3 or image.dtype != np.uint8:
            raise HormeError(
                f"'{vision.image}' is {image.dtype} of shape {image.shape}. Give an RGB image, as uint8 of "
                "shape (height, width, 3)."
            )
        shape, depth = (image.shape[0], image.shape[1]), None
        if vision.depth:
            depth = _numbers(parts, vision.depth, shape)
            depth = np.where(is_sound(depth) & (depth > 0), depth, np.nan)
        position, angles = _numbers(parts, vision.position, (3,)), _numbers(parts, vision.angles, (2,))
        hand = _numbers(parts, vision.hand, (3,)) if vision.hand else None
        view = View(position, angles, vision.field_of_view, shape, depth)
        return image, view, hand if hand is not None and is_sound(hand).all() else None

    def _detect(self, image: Array) -> list[Detection]:
        found = choosing.detector(self._spec)(image)
        detections = list(found) if np.iterable(found) else [found]
        with self._spec.blaming("vision"):
            for each in detections:
                if not (
                    isinstance(each, Detection)
                    and np.shape(each.box) == (4,)
                    and np.isfinite(each.box).all()
                    and (
                        each.mask is None or (each.mask.shape == image.shape[:2] and each.mask.dtype == bool)
                    )
                ):
                    raise HormeError(
                        f"The detector '{self._vision.detector}' gave {each!r:.80}. It must return a list of "
                        "horme.world.vision.Detection, each with a box of four numbers and either no mask "
                        "or a boolean one of the image's size."
                    )
        return detections


def _part(parts: Mapping[str, Any], name: str) -> Array:
    if name not in parts:
        raise HormeError(
            f"The observation has no '{name}'. Pass it whole, as the world's reset and step give it."
        )
    return np.asarray(parts[name])


def _numbers(parts: Mapping[str, Any], source: Array | str, shape: tuple[int, ...]) -> Array:
    if not isinstance(source, str):
        return source
    if (value := _part(parts, source)).shape not in (shape, (*shape, 1)):
        raise HormeError(f"'{source}' has shape {value.shape}, and vision needs shape {shape}.")
    return value.reshape(shape).astype(float)
