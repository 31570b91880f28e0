"""Sensors that give NaN or infinity."""

import logging

import numpy as np

from horme.arrays import Array
from horme.errors import HormeError
from horme.world.layout import Layout, is_sound

LONGEST_FAULT = 100  # observations in a row

log = logging.getLogger("horme")


class Mender:
    """Stands each faulty sensor's last good reading in for it, so that the robot can go on acting."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._last = np.zeros(layout.size)
        self._named: set[str] = set()
        self._run = 0

    @property
    def sound(self) -> bool:
        """Whether the latest row needed no mending."""
        return not self._run

    def mend(self, row: Array, step: int) -> Array:
        good = is_sound(row)
        self._run = 0 if good.all() else self._run + 1
        if self._run:
            self._report(self._layout.faulty(row), step)
            row = np.where(good, row, self._last)
        self._last = row
        return row

    def _report(self, names: list[str], step: int) -> None:
        fault = f"{', '.join(names[:5])} gave NaN or infinity at step {step:,}"
        if self._run > LONGEST_FAULT:
            raise HormeError(
                f"{fault}, and no observation was whole in the {LONGEST_FAULT} steps before. "
                "Mend the sensor, or clip its readings with a wrapper."
            )
        if not self._named.issuperset(names):
            self._named.update(names)
            log.warning("%s. Such steps are not learned from; the last good reading stands in.", fault)
