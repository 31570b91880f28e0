"""Flat pictures of boxes and discs, drawn with NumPy alone."""

import numpy as np
from numpy.typing import NDArray

Picture = NDArray[np.uint8]
Colour = tuple[int, int, int]

PAPER: Colour = (245, 242, 235)
DUSK: Colour = (110, 116, 150)
GREY: Colour = (190, 190, 190)
INK: Colour = (50, 52, 60)
BLUE: Colour = (50, 110, 210)
GREEN: Colour = (60, 170, 90)
AMBER: Colour = (240, 180, 50)
RED: Colour = (215, 70, 60)


class Canvas:
    """`width` by `height` units, with the origin at the top left."""

    def __init__(self, width: float, height: float, ground: Colour = PAPER) -> None:
        # Video encoders want sides that are multiples of 16.
        across, down = 320, 16 * round(20 * height / width)
        self._x = (np.arange(across) + 0.5) * width / across
        self._y = (np.arange(down)[:, None] + 0.5) * height / down
        self.pixels: Picture = np.full((down, across, 3), ground, np.uint8)

    def box(self, x: float, y: float, width: float, height: float, colour: Colour) -> None:
        self.pixels[(x <= self._x) & (self._x < x + width) & (y <= self._y) & (self._y < y + height)] = colour

    def disc(self, x: float, y: float, radius: float, colour: Colour) -> None:
        self.pixels[np.hypot(self._x - x, self._y - y) < radius] = colour

    def gauge(self, x: float, y: float, width: float, share: float, colour: Colour) -> None:
        self.box(x, y, width, 0.3, GREY)
        self.box(x, y, width * share, 0.3, colour)
