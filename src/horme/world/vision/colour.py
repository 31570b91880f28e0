"""A detector for objects of one plain colour each."""

from collections.abc import Mapping, Sequence

import numpy as np
from skimage.measure import label, regionprops

from horme.arrays import Array, norm
from horme.errors import HormeError
from horme.world.vision.detection import Detection


class ColourDetector:
    """Finds the connected patches of each colour. Shade changes a colour's brightness, and not its tint.

    Args:
        colours: for each label, its red, green and blue as the camera sees them, from 0 to 255.
        tolerance: how far a tint may be off. A tint is a colour divided by its brightest channel.
        shade: the factor by which a pixel may be darker or brighter.
        least_pixels: smaller patches are ignored.
    """

    def __init__(
        self,
        colours: Mapping[str, Sequence[float]],
        *,
        tolerance: float = 0.12,
        shade: float = 1.8,
        least_pixels: int = 3,
    ) -> None:
        if not (tolerance > 0 and shade > 1 and least_pixels >= 1):
            raise HormeError("Set `tolerance` above 0, `shade` above 1 and `least_pixels` to 1 or more.")
        self._labels = list(colours)
        self._tints, self._brightness = _split(np.array(list(colours.values())))
        self._tolerance, self._shade, self._least_pixels = tolerance, shade, least_pixels

    def __call__(self, image: Array) -> list[Detection]:
        tints, brightness = _split(image)
        classes, best = np.zeros(image.shape[:2], int), np.full(image.shape[:2], self._tolerance, float)
        for number, (tint, usual) in enumerate(zip(self._tints, self._brightness, strict=True), 1):
            error = norm(tints - tint)
            is_it = (error < best) & (brightness > usual / self._shade) & (brightness < usual * self._shade)
            classes[is_it], best[is_it] = number, error[is_it]
        found = []
        for patch in regionprops(label(classes)):
            if patch.num_pixels >= self._least_pixels:
                (top, left, bottom, right), mask = patch.bbox, np.zeros(classes.shape, bool)
                mask[patch.slice] = patch.image
                name = self._labels[classes[patch.slice][patch.image][0] - 1]
                found.append(Detection(name, (left, top, right, bottom), mask))
        return found


def _split(colours: Array) -> tuple[Array, Array]:
    """Tints and brightnesses. Adding one gives black a tint."""
    colours = colours.astype(np.float32) + 1
    brightness = np.maximum(np.maximum(colours[..., 0], colours[..., 1]), colours[..., 2])
    return colours / brightness[..., None], brightness
