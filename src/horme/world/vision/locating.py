"""From detections in an image to the room that objects take in the world."""

from collections.abc import Iterable, Iterator, Sequence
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
MARGIN = 2  # pixels round a box, which hold the outline of its mask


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
        return bool(_fit(self.extent, kind))

    def joined(self, other: "Sighting") -> "Sighting":
        low, high = np.minimum(self.low, other.low), np.maximum(self.high, other.high)
        return Sighting(low, high, self.is_cut or other.is_cut, False)

    def play(self, kind: ObjectSpec) -> Array:
        """How far the object's middle may be from the centre, on each axis. A part leaves that open."""
        reach = np.array([kind.size, kind.size, kind.height]) / 2
        return np.zeros(3) if self.is_whole else np.maximum(reach - self.extent / 2, 0)


def locate(detections: Iterable[Detection], kind: ObjectSpec, view: View, surface: float) -> list[Sighting]:
    """The objects of a kind. Patches that touch are told apart by size, and pieces are put together."""
    own = (detection for detection in detections if detection.label == kind.label)
    pieces = [piece for detection in own for piece in _pieces(detection, kind, view, surface)]
    return gathered([], sorted(pieces, key=lambda piece: -piece.extent.max()), kind)


def gathered(known: Sequence[Sighting], pieces: Sequence[Sighting], kind: ObjectSpec) -> list[Sighting]:
    """Each piece is joined to the first sighting with which it could be one object, or else added."""
    sightings = list(known)
    boxes = np.array([(each.low, each.high) for each in (*known, *pieces)])
    for piece in pieces:
        low, high = boxes[: len(sightings)].swapaxes(0, 1)
        fits = _fit(np.maximum(high, piece.high) - np.minimum(low, piece.low), kind)
        if fits.any():
            number = int(fits.argmax())
            sightings[number] = piece = sightings[number].joined(piece)
        else:
            number = len(sightings)
            sightings.append(piece)
        boxes[number] = piece.low, piece.high
    return sightings


def _fit(extents: Array, kind: ObjectSpec) -> Array:
    return extents.max(-1) < OVERSIZE * max(kind.size, kind.height)


def _pieces(detection: Detection, kind: ObjectSpec, view: View, surface: float) -> Iterator[Sighting]:
    if detection.mask is None or view.depth is None:
        yield from _from_box(detection, kind, view, surface)
        return
    corners = np.reshape(detection.box, (2, 2))[:, ::-1] + np.array([[-MARGIN], [MARGIN]])
    corners = corners.clip(0, view.shape).astype(int)
    window = tuple(map(slice, *corners))
    mask, depth = detection.mask[window], view.depth[window]
    pixels = np.argwhere(mask & (depth > 0)) + corners[0]
    if not len(pixels):
        return
    points = view.position + view.rays(pixels + 0.5) * view.depth[*pixels.T, None]
    is_clear = not _is_hidden(mask, depth, 3 * view.grain(points[0]))
    for clusters in _splits(points, kind.count):
        order = np.argsort(clusters, kind="stable")
        starts = np.flatnonzero(np.diff(clusters[order], prepend=-1))
        lows, highs = (end.reduceat(points[order], starts) for end in (np.minimum, np.maximum))
        if not _fit(highs - lows, kind).all():
            continue
        for low, high, own in zip(lows, highs, np.split(pixels[order], starts[1:]), strict=True):
            is_cut = _is_cut(own.min(0), own.max(0) + 1, view)
            if is_whole := is_clear and not is_cut and len(starts) == 1:  # but for its underside
                low[2] = min(low[2], high[2] - kind.height)
            yield Sighting(low, high, is_cut, is_whole)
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


def _splits(points: Array, most: int) -> Iterator[Array]:
    """Each point's cluster, among ever more clusters: by k-means from points that lie far apart."""
    yield np.zeros(len(points), int)
    seeds = [points[norm(points - points.mean(0)).argmax()]]
    gaps = norm(points - seeds[0])
    while len(seeds) < most:
        # A heap is not worth trying at every count, since pieces too many are joined again.
        for _ in range(min(max(len(seeds) // 4, 1), most - len(seeds))):
            seeds.append(points[gaps.argmax()])
            gaps = np.minimum(gaps, norm(points - seeds[-1]))
        nearest = vq(points, np.array(seeds))[0]
        for _ in range(3):
            sums, sizes = np.array([np.bincount(nearest, axis) for axis in points.T]), np.bincount(nearest)
            nearest = vq(points, (sums[:, sizes > 0] / sizes[sizes > 0]).T)[0]
        yield nearest
