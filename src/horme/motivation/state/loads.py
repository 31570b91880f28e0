"""Keeping what the hand holds or pushes out of the avoidances. A forward model cannot tell when it does."""

from collections.abc import Callable

import numpy as np

from horme.arrays import Array, norm
from horme.motivation.state.avoidance import Avoidances
from horme.motivation.state.repertoire import Repertoire
from horme.skills.limb import Limb

SHARES = np.array([0.4, 0.8, 1.3])  # of a move's whole length, at which the load is looked at

Response = Callable[[Array], Array]  # from [n, axes] moves of the hand to those of a thing


class Loads:
    """The things that the avoidances mention, through one episode."""

    def __init__(self, limb: Limb, repertoire: Repertoire, avoidances: Avoidances) -> None:
        self.limb, self._repertoire, self._avoidances = limb, repertoire, avoidances
        read, workspace = limb.hand.body.original[list(avoidances.columns)], limb.workspace
        # For each, whether they mind where it is along the surface.
        self._things = {
            anchor: bool(workspace.flat(1.0 * np.isin(workspace.things[anchor], read)).any())
            for anchor in repertoire.touched(avoidances.columns)
        }

    def screen(self, row: Array, previous: Array, action: Array) -> Array:
        """`action` if it takes no thing into an avoidance; or else the most similar among the safest."""
        for anchor, minds_place in self._things.items():
            if self.limb.holds(anchor) and self._repertoire.handle(anchor):
                action = self._safest(row, previous, action, anchor, lambda moves: moves)
            elif minds_place and (response := self._pushed(anchor)):
                action = self._safest(row, previous, action, anchor, response)
        return action

    def _pushed(self, anchor: int) -> Response | None:
        """A thing that the hand is beside gives way straight from it, once the gap is closed."""
        limb, workspace = self.limb, self.limb.workspace
        if not (push := self._repertoire.effect("push", anchor)):
            return None
        offset = limb.at(anchor) - limb.here
        gap, height = workspace.flat(offset), -(offset + push.manoeuvre.offset) @ workspace.up
        if height > workspace.size or not 0.3 * push.value < norm(gap) < push.value + limb.hand.length:
            return None
        away, slack = gap / norm(gap), np.maximum(norm(gap) - 1.3 * push.value, 0)
        return lambda moves: np.outer(np.maximum(moves @ away - slack, 0), away)

    def _safest(self, row: Array, previous: Array, action: Array, anchor: int, response: Response) -> Array:
        hand, own = self.limb.hand, self.limb.workspace.things[anchor].tolist()
        # The move itself; then the same without one axis or another; then each way, and staying.
        spare, axes = hand.spare(action), np.eye(len(own))
        move = (action - spare) @ hand.body.effect[:, hand.columns]
        moves = np.vstack(
            [move, move * (1 - axes), move * axes, norm(move) * axes, -norm(move) * axes, 0 * move]
        )
        carry = hand.body.carry[hand.columns]
        shifts = response((moves + carry * (row - previous)[hand.columns]) / np.maximum(1 - carry, 0.2))
        copies = np.flatnonzero(np.isin(hand.body.original, own))
        rows = np.tile(row, (len(SHARES), len(moves), 1))
        along = [own.index(column) for column in hand.body.original[copies]]
        rows[:, :, copies] += np.multiply.outer(SHARES, shifts[:, along])
        rows = rows.reshape(-1, len(row))
        depth = np.maximum(self._avoidances.margins(rows, np.tile(row, (len(rows), 1))), 0).sum(1)
        harm = depth.reshape(len(SHARES), -1).sum(0)
        best = np.where(harm <= harm.min(), norm(moves - move), np.inf).argmin()
        return (moves[best] @ hand.inverse + spare).clip(-1, 1) if best else action
