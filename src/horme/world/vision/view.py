"""A pinhole camera's geometry. The z axis is up; pan turns left from the x axis, and tilt down from level."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from horme.arrays import Array, norm


@dataclass(frozen=True)
class View:
    """One glance. Pixels are (row, column) from the top left corner, and depth is along the line of sight."""

    position: Array
    angles: Array  # pan and tilt
    field_of_view: float  # from top to bottom
    shape: tuple[int, int]  # rows and columns
    depth: Array | None = None  # [rows, columns]; NaN where there is no reading

    @cached_property
    def axes(self) -> Array:
        """The directions down the image, to its right, and into it."""
        (sin_pan, sin_tilt), (cos_pan, cos_tilt) = np.sin(self.angles), np.cos(self.angles)
        return np.array(
            [
                [-sin_tilt * cos_pan, -sin_tilt * sin_pan, -cos_tilt],
                [sin_pan, -cos_pan, 0],
                [cos_tilt * cos_pan, cos_tilt * sin_pan, -sin_tilt],
            ]
        )

    @cached_property
    def focal_length(self) -> float:
        """In pixels."""
        return float(self.shape[0] / 2 / np.tan(self.field_of_view / 2))

    def rays(self, pixels: Array) -> Array:
        """For pixels [..., 2], the way from the camera to the point at depth 1."""
        return (pixels - np.divide(self.shape, 2)) / self.focal_length @ self.axes[:2] + self.axes[2]

    def project(self, points: Array) -> tuple[Array, Array]:
        """The pixels and depths of points [..., 3]."""
        local = (points - self.position) @ self.axes.T
        depth = np.maximum(local[..., 2:], 1e-9)  # what is behind the camera lands far outside the image
        return local[..., :2] / depth * self.focal_length + np.divide(self.shape, 2), local[..., 2]

    def contains(self, points: Array) -> Array:
        pixels, depth = self.project(points)
        return ((pixels >= 0) & (pixels < self.shape)).all(-1) & (depth > 0)

    def grain(self, point: Array) -> float:
        """The width of a pixel at a point."""
        return float(norm(point - self.position)) / self.focal_length

    def sees_past(self, point: Array) -> bool:
        """Whether the depth image shows that nothing is at a point in view, or in front of it."""
        pixel, depth = self.project(point)
        return self.depth is not None and bool(self.depth[tuple(pixel.astype(int))] > depth)

    def towards(self, points: Array) -> Array:
        """The pan and tilt that put points [..., 3] in the middle."""
        way = points - self.position
        return np.stack(
            [np.arctan2(way[..., 1], way[..., 0]), np.arctan2(-way[..., 2], norm(way[..., :2]))], -1
        )
