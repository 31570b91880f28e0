"""The construction grid of Barde and others, "Learning to Guide and to Be Guided" (ICLR 2022)."""

import numpy as np
from gymnasium import spaces

from horme.envs import canvas
from horme.envs.base import Sensors, SmallWorld, require, whole

ACTIONS = ("wait", "west", "east", "south", "north", "toggle")
MOVES = ((0, 0), (-1, 0), (1, 0), (0, 1), (0, -1), (0, 0))
TOGGLE = ACTIONS.index("toggle")
LONGEST_SIDE = 64

Cell = tuple[int, int]


class BuildWorld(SmallWorld):
    """An agent that lifts, carries and drops blocks. The world holds no goal: that is the purpose's.

    Attributes:
        agent: its cell as (x, y), from the top left.
        blocks: their cells.
        held: the number of the block in the hand, or None.
    """

    def __init__(self, width: int = 5, height: int = 6, blocks: int = 3, render_mode: str | None = None):
        for name, side in {"width": width, "height": height}.items():
            require(
                isinstance(side, int | np.integer) and 2 <= side <= LONGEST_SIDE,
                f"{name} must be a whole number from 2 to {LONGEST_SIDE}.",
            )
        require(
            isinstance(blocks, int | np.integer) and 1 <= blocks <= width * height,
            f"blocks must be a whole number from 1 to {width * height}.",
        )
        corner = np.array([width - 1, height - 1])
        sensors = {
            "agent": whole(corner),
            "holding": spaces.Discrete(2),
            "blocks": whole(np.tile(corner, (blocks, 1))),
            "held": spaces.MultiBinary(blocks),
        }
        super().__init__(len(ACTIONS), sensors, render_mode)
        self.width, self.height = width, height
        self.agent: Cell = (0, 0)
        self.blocks: list[Cell] = [divmod(cell, height) for cell in range(blocks)]
        self.held: int | None = None

    def act(self, action: int) -> None:
        x, y = self.agent[0] + MOVES[action][0], self.agent[1] + MOVES[action][1]
        if 0 <= x < self.width and 0 <= y < self.height:
            self.agent = x, y
        if self.held is not None:
            self.blocks[self.held] = self.agent
        if action == TOGGLE and self.blocks.count(self.agent) == 1:
            self.held = self.blocks.index(self.agent) if self.held is None else None

    def _begin(self) -> None:
        cells = self.np_random.choice(self.width * self.height, len(self.blocks), replace=False)
        self.blocks = [divmod(cell, self.height) for cell in cells.tolist()]
        self.agent = divmod(int(self.np_random.integers(self.width * self.height)), self.height)
        self.held = None

    def _sense(self) -> Sensors:
        return {
            "agent": np.array(self.agent),
            "holding": int(self.held is not None),
            "blocks": np.array(self.blocks),
            "held": np.array([block == self.held for block in range(len(self.blocks))], np.int8),
        }

    def _draw(self) -> canvas.Canvas:
        # A square picture has room for any grid.
        side = max(self.width, self.height)
        picture = canvas.Canvas(side, side, canvas.GREY)
        for x, y in np.ndindex(self.width, self.height):
            picture.box(x + 0.02, y + 0.02, 0.96, 0.96, canvas.PAPER)
        for block, (x, y) in enumerate(self.blocks):
            if block != self.held:
                picture.box(x + 0.1, y + 0.1, 0.8, 0.8, canvas.AMBER)
        x, y = self.agent
        picture.disc(x + 0.5, y + 0.5, 0.33, canvas.BLUE)
        if self.held is not None:
            picture.box(x + 0.33, y + 0.33, 0.34, 0.34, canvas.AMBER)
        return picture
