"""The day-and-night house of Baldassarre and others, "Purpose for Open-Ended Learning Robots"."""

from collections.abc import Sequence

import numpy as np
from gymnasium import spaces

from horme.envs import canvas
from horme.envs.base import Sensors, SmallWorld, real, require, whole

ACTIONS = ("north", "east", "south", "west", "wait")
MOVES = ((0, -1), (1, 0), (0, 1), (-1, 0), (0, 0))
DAY = 240  # steps from one dawn to the next
DUSK = 160  # the first step of the night
BATTERY = 300  # steps on one charge
PLANS = {
    1: (
        "...#....H",
        "...#.....",
        ".........",
        "##.###.##",
        "....#....",
        "C...#....",
    ),
    2: (
        "..#...#.C",
        "..#...#..",
        "....#....",
        "#.#####.#",
        "...#.....",
        "H......#.",
    ),
}
WIDTH, HEIGHT = 9, 6

Cell = tuple[int, int]


class House(SmallWorld):
    """Rooms on a grid, with a human (H) who smiles by day, and a charger (C).

    Attributes:
        cells: the free cells as (x, y), from the top left.
        human, charger, position: cells.
        time: steps since the last dawn.
        charge: steps left in the battery.
    """

    options = ("position", "time", "battery")

    def __init__(self, domain: int = 1, render_mode: str | None = None) -> None:
        require(domain in tuple(PLANS), "domain must be 1 or 2.")
        sensors = {
            "position": whole(np.array([WIDTH - 1, HEIGHT - 1])),
            "walls": spaces.MultiBinary(4),
            "time": whole(DAY - 1),
            "battery": real(0, 1),
            **{name: spaces.Discrete(2) for name in ("at_human", "at_charger", "smile")},
        }
        super().__init__(len(ACTIONS), sensors, render_mode)
        marks = {(x, y): mark for y, row in enumerate(PLANS[domain]) for x, mark in enumerate(row)}
        self.cells = tuple(cell for cell, mark in marks.items() if mark != "#")
        self.human, self.charger = (next(cell for cell in marks if marks[cell] == mark) for mark in "HC")
        self._walls = {
            (x, y): [(x + dx, y + dy) not in self.cells for dx, dy in MOVES] for x, y in self.cells
        }
        self.position, self.time, self.charge = self.charger, 0, BATTERY

    def neighbour(self, cell: Cell, action: int) -> Cell:
        """Where an action leads from a cell."""
        dx, dy = MOVES[action]
        return cell if self._walls[cell][action] else (cell[0] + dx, cell[1] + dy)

    def act(self, action: int) -> None:
        self.position = self.neighbour(self.position, action)
        self.time = (self.time + 1) % DAY
        self.charge = BATTERY if self.position == self.charger else max(self.charge - 1, 0)

    def _begin(self, position: Sequence[int] | None = None, time: int = 0, battery: float = 1.0) -> None:
        if position is None:
            plain = [cell for cell in self.cells if cell not in (self.human, self.charger)]
            position = plain[self.np_random.integers(len(plain))]
        require(tuple(position) in self.cells, f"position must be a free cell (x, y), and {position} is not.")
        require(time in range(DAY), f"time must be a whole number from 0 to {DAY - 1}.")
        require(0 < battery <= 1, "battery must be over 0, and at most 1.")
        self.position, self.time = (int(position[0]), int(position[1])), int(time)
        self.charge = max(round(battery * BATTERY), 1)

    def _sense(self) -> Sensors:
        at_human = self.position == self.human
        return {
            "position": np.array(self.position),
            "walls": np.array(self._walls[self.position][:4], np.int8),
            "time": np.array(self.time),
            "battery": np.array(self.charge / BATTERY),
            "at_human": int(at_human),
            "at_charger": int(self.position == self.charger),
            "smile": int(at_human and self.time < DUSK),
        }

    def _ended(self) -> bool:
        return not self.charge

    def _draw(self) -> canvas.Canvas:
        picture = canvas.Canvas(WIDTH, HEIGHT + 1, canvas.INK)
        for cell in self.cells:
            picture.box(*cell, 1, 1, canvas.PAPER if self.time < DUSK else canvas.DUSK)
        picture.box(*self.charger, 1, 1, canvas.GREEN)
        picture.disc(self.human[0] + 0.5, self.human[1] + 0.5, 0.45, canvas.AMBER)
        picture.disc(self.position[0] + 0.5, self.position[1] + 0.5, 0.3, canvas.BLUE)
        picture.gauge(0.3, HEIGHT + 0.35, 4, self.charge / BATTERY, canvas.GREEN)
        picture.gauge(4.7, HEIGHT + 0.35, 4, self.time / DAY, canvas.AMBER)
        return picture
