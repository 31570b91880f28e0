"""The detector interface: an image in, labelled objects out."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

from horme.arrays import Array


@dataclass(frozen=True)
class Detection:
    """One object in an image."""

    label: str
    box: tuple[float, float, float, float]  # left, top, right and bottom, in pixels from the top left corner
    mask: Array | None = None  # bool[height, width]: its own pixels in the box, which place it better


class Detector(Protocol):
    def __call__(self, image: Array) -> Iterable[Detection]:
        """The objects in an RGB image, uint8[height, width, 3]."""
