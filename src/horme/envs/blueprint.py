"""What an architect is given about BuildWorld: its dynamics, and estimates of the steps that a task takes.

A state holds the world's sensors for a batch, each [n, ...]. Distances are Manhattan, and a toggle costs 1.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from horme.envs.buildworld import MOVES, TOGGLE

Array = NDArray[Any]
State = Mapping[str, Array]

_MOVES = np.array(MOVES)


@dataclass(frozen=True)
class Blueprint:
    """For a BuildWorld of this size, with any number of blocks."""

    width: int = 5
    height: int = 6

    def dynamics(self, state: State, action: Array) -> State:
        agent = (state["agent"] + _MOVES[action]).clip(0, (self.width - 1, self.height - 1))
        held = state["held"] > 0
        blocks = np.where(held[..., None], agent[:, None], state["blocks"])
        # With one block on the agent's cell, that block is either underfoot or free to be dropped.
        here = _apart(blocks, agent[:, None]) == 0
        held = held ^ (here & ((action == TOGGLE) & (here.sum(1) == 1))[:, None])
        return {"agent": agent, "blocks": blocks, "held": held, "holding": held.any(1)}

    def grasp(self, state: State) -> Array:
        """Reach the nearest block and lift it."""
        return _fetching(state["agent"], state["blocks"], state["held"] > 0).min(1)

    def place(self, state: State, target: Array) -> Array:
        """Deliver the held block, or else the one with the shortest way from the agent to the target."""
        fetching = _fetching(state["agent"], state["blocks"], state["held"] > 0)
        return (fetching + _apart(state["blocks"], target[:, None]) + 1).min(1)

    def h_line(self, state: State) -> Array:
        return _line(state["agent"], state["blocks"], state["held"] > 0, self.width)

    def v_line(self, state: State) -> Array:
        return _line(state["agent"][:, ::-1], state["blocks"][..., ::-1], state["held"] > 0, self.height)

    def shapes(self, state: State, shape: Array) -> Array:
        """Match blocks to cells at the least total distance; deliver the held one, then the nearest first."""
        from scipy.optimize import linear_sum_assignment

        agent, blocks, held = state["agent"], state["blocks"], state["held"] > 0
        each, costs = np.arange(len(agent)), _apart(blocks[:, :, None], shape[:, None])
        # Of equally short matchings, take one that leaves blocks where they lie.
        costs = costs - 0.01 * ((costs == 0) & ~held[..., None])
        cells = shape[each[:, None], [linear_sum_assignment(cost)[1] for cost in costs]]
        carrying = _apart(blocks, cells)
        left, steps = held | (carrying > 0), np.zeros(len(agent))
        while left.any():
            fetching = np.where(left, _fetching(agent, blocks, held), np.inf)
            block = fetching.argmin(1)
            steps += np.where(left.any(1), fetching[each, block] + carrying[each, block] + 1, 0)
            agent, held, left[each, block] = cells[each, block], held & False, False
        return steps


def _apart(a: Array, b: Array) -> Array:
    gaps = np.abs(a - b)
    return gaps[..., 0] + gaps[..., 1]


def _fetching(agent: Array, blocks: Array, held: Array) -> Array:
    """[n, blocks]: the steps until each is in the hand. While one is there, no other can be."""
    steps = np.where(held.any(1, keepdims=True), np.inf, _apart(blocks, agent[:, None]) + 1)
    return np.where(held, 0, steps)


def _line(agent: Array, blocks: Array, held: Array, length: int) -> Array:
    """Build along the first axis from the most central block, at the end that is on the agent's side."""
    each, blocks, steps = np.arange(len(agent)), blocks.copy(), np.zeros(len(agent))
    spread = _apart(blocks[:, :, None], blocks[:, None]).sum(2)
    anchor = blocks[each, np.where(held, np.inf, spread).argmin(1)]
    low = high = anchor[:, :1]
    for _ in range(blocks.shape[1]):
        along = np.where(~held & (blocks[..., 1] == anchor[:, 1:]), blocks[..., 0], np.inf)
        for _ in range(blocks.shape[1] - 1):
            low, high = low - (along == low - 1).any(1)[:, None], high + (along == high + 1).any(1)[:, None]
        if not (left := (along < low) | (along > high)).any():
            break
        fetching = np.where(left, _fetching(agent, blocks, held), np.inf)
        block, busy = fetching.argmin(1), left.any(1)
        source = blocks[each, block]
        upper = (low == 0) | ((source[:, :1] > anchor[:, :1]) & (high + 1 < length))
        agent = np.hstack([np.where(upper, high + 1, low - 1), anchor[:, 1:]])
        steps += np.where(busy, fetching[each, block] + _apart(source, agent) + 1, 0)
        blocks[each[busy], block[busy]], held = agent[busy], held & False
    return steps
