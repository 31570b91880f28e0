"""From detections in an image to the room that objects take in the world."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.cluster.vq import vq
from scipy.ndimage import minimum_filter

from horme.arrays import Array, norm
from horme.world.spec import ObjectSpec
from horme.world.vision.detection import Detection
from horme.world.vision.view import View

OVERSIZE = 1.2  # what is wider than this many times its kind's size is not one such object
HIDDEN = 0.08  # the share of an outline that may border on something nearer


@dataclass(frozen=True)
class Sighting:
    """The upright box round what was seen of one object."""

    low: Array
    high: Array
    is_cut: bool  # by the edge of the image
    is_whole: bool  # neither cut nor partly hidden

    @property
    def centre(self) -> Array:
        return (self.low + self.high) / 2

    @property
    def extent(self) -> Array:
        return self.high - self.low

    def fits(self, kind: ObjectSpec) -> bool:
        return bool(self.extent.max() < OVERSIZE * max(kind.size, kind.height))

    def joined(self, other: "Sighting") -> "Sighting":
        low, high = np.minimum(self.low, other.low), np.maximum(self.high, other.high)
        return Sighting(low, high, self.is_cut or other.is_cut, False)

    def misfit(self, position: Array, kind: ObjectSpec) -> float:
        """How far a position is from those that this sighting allows. A part allows more than the whole."""
        reach = np.array([kind.size, kind.size, kind.height]) / 2
        play = 0 if self.is_whole else np.maximum(reach - self.extent / 2, 0)
        return float(norm(np.maximum(np.abs(position - self.centre) - play, 0)))


def locate(detections: Iterable[Detection], kind: ObjectSpec, view: View, surface: float) -> list[Sighting]:
    """The objects of a kind. Patches that touch are told apart by size, and pieces are put together."""
    sightings: list[Sighting] = []
    own = (detection for detection in detections if detection.label == kind.label)
    pieces = [piece for detection in own for piece in _pieces(detection, kind, view, surface)]
    for piece in sorted(pieces, key=lambda piece: -piece.extent.max()):
        gather(sightings, piece, kind)
    return sightings


def gather(sightings: list[Sighting], piece: Sighting, kind: ObjectSpec) -> None:
    """Join a piece to the first sighting with which it could be one object, or else add it."""
    for number, sighting in enumerate(sightings):
        if (both := sighting.joined(piece)).fits(kind):
            sightings[number] = both
            return
    sightings.append(piece)


def _pieces(detection: Detection, kind: ObjectSpec, view: View, surface: float) -> Iterator[Sighting]:
    if detection.mask is None or view.depth is None:
        yield from _from_box(detection, kind, view, surface)
        return
    pixels = np.argwhere(detection.mask & (view.depth > 0))
    if not len(pixels):
        return
    points = view.position + view.rays(pixels + 0.5) * view.depth[*pixels.T, None]
    is_clear = not _is_hidden(detection.mask, view.depth, 3 * view.grain(points[0]))
    for count in range(1, kind.count + 1):
        pieces = []
        for part in _clusters(points, count):
            is_cut = _is_cut(pixels[part].min(0), pixels[part].max(0) + 1, view)
            is_whole = is_clear and not is_cut and count == 1
            low, high = points[part].min(0), points[part].max(0)
            if is_whole:  # but for its underside
                low[2] = min(low[2], high[2] - kind.height)
            pieces.append(Sighting(low, high, is_cut, is_whole))
        if all(piece.fits(kind) for piece in pieces):
            yield from pieces
            return


def _from_box(detection: Detection, kind: ObjectSpec, view: View, surface: float) -> Iterator[Sighting]:
    """A box is taken for an upright card through the object's middle, as tall as the kind."""
    low, high = np.reshape(detection.box, (2, 2))[:, ::-1].astype(float)
    ray = view.rays((low + high) / 2)
    if view.depth is None:
        depth = (surface + kind.height / 2 - view.position[2]) / ray[2] if ray[2] else 0
    else:
        (top, left), (bottom, right) = np.maximum([3 * low + high, low + 3 * high], 0).astype(int) // 4
        middle = view.depth[top : bottom + 1, left : right + 1]
        depth = np.nanmedian(middle) + min(kind.size, kind.height) / 2 if (middle > 0).any() else 0
    if depth > 0:
        width = (high - low)[1] * depth / view.focal_length
        reach = np.array([min(width, kind.size), min(width, kind.size), kind.height]) / 2
        centre, is_cut = view.position + depth * ray, _is_cut(low, high, view)
        yield Sighting(centre - reach, centre + reach, is_cut, not is_cut)


def _is_cut(low: Array, high: Array, view: View) -> bool:
    return bool((low < 1).any() or (high > np.subtract(view.shape, 1)).any())


def _is_hidden(mask: Array, depth: Array, gap: float) -> bool:
    """Whether something nearer by `gap` borders on a patch."""
    beside = minimum_filter(np.where(mask & (depth > 0), depth, np.inf), 3)
    outline = np.isfinite(beside) & ~mask
    return bool((depth[outline] < beside[outline] - gap).sum() > HIDDEN * outline.sum())


def _clusters(points: Array, count: int) -> list[Array]:
    """The members of each cluster, by k-means from points that lie far apart."""
    centres = points[[norm(points - points.mean(0)).argmax()]]
    while len(centres) < count:
        centres = np.vstack([centres, points[vq(points, centres)[1].argmax()]])
    for _ in range(4 if count > 1 else 1):
        nearest = vq(points, centres)[0]
        members = [np.flatnonzero(nearest == number) for number in np.unique(nearest)]
        centres = np.array([points[each].mean(0) for each in members])
    return members
