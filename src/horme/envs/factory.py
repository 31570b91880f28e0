"""The block-painting factory of "A Motivational System That Drives the Development of Activity"."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from horme.envs import canvas
from horme.envs.base import Sensors, whole
from horme.envs.labelled import Branch, LabelledWorld, Model

ACTIONS = ("grasp", "drop", "spray", "rest", "refill")
OUTCOMES = (
    "none",
    *("pick-up", "pu-fail", "fumble"),
    *("drop-complete-block", "drop-incomplete-block", "drop-nothing", "chip-block"),
    *("paint", "repaint", "paint-gripper", "out-of-paint", "miss"),
    *("rest", "rest-holding", "idle"),
    *("refill", "top-up", "overfill", "spill"),
)
PRAISE = {
    "drop-complete-block": 1.0,
    "drop-incomplete-block": -0.25,
    "chip-block": -0.25,
    "paint-gripper": -0.25,
    "overfill": -0.5,
}
FULL = 3  # coats in the gun
SPENT = 8  # the most fatigue
SLIPS = {6: 0.25, 7: 0.5, 8: 0.75}  # the chance of failing, by fatigue


class State(NamedTuple):
    holding: bool = False
    painted: bool = False
    paint: int = FULL
    fatigue: int = 0


Result = tuple[str, State]


def _rest(state: State) -> Result:
    if not state.fatigue:
        return "idle", state
    if state.holding:
        return "rest-holding", state._replace(fatigue=state.fatigue - 1)
    return "rest", state._replace(fatigue=0)


def _grasp(state: State) -> tuple[Result, ...]:
    if state.holding:
        return (("pu-fail", state),)
    return ("pick-up", state._replace(holding=True)), ("fumble", state)


def _drop(state: State) -> tuple[Result, ...]:
    empty = state._replace(holding=False, painted=False)
    if state.painted:
        return ("drop-complete-block", empty), ("chip-block", empty)
    return (("drop-incomplete-block" if state.holding else "drop-nothing", empty),)


def _spray(state: State) -> tuple[Result, ...]:
    if not state.paint:
        return (("out-of-paint", state),)
    used = state._replace(paint=state.paint - 1)
    if state.holding and not state.painted:
        return ("paint", used._replace(painted=True)), ("miss", used)
    return (("repaint" if state.holding else "paint-gripper", used),)


def _refill(state: State) -> tuple[Result, ...]:
    if state.paint == FULL:
        return (("overfill", state),)
    return ("top-up" if state.paint else "refill", state._replace(paint=FULL)), ("spill", state)


# Each gives the usual result and, if a tired robot can fail at it, the failure.
_WORK = {"grasp": _grasp, "drop": _drop, "spray": _spray, "refill": _refill}


def results(state: State, action: str) -> list[tuple[float, Result]]:
    """What can come of an action, with the chance of each."""
    if action == "rest":
        return [(1.0, _rest(state))]
    usual, *failure = _WORK[action](state._replace(fatigue=min(state.fatigue + 1, SPENT)))
    slip = SLIPS.get(state.fatigue)
    return [(1 - slip, usual), (slip, failure[0])] if slip and failure else [(1.0, usual)]


def _tabulate() -> tuple[list[State], Model]:
    """Every state that can be reached, with the start first, and the model over them."""
    states = [State()]

    def branch(chance: float, result: Result) -> Branch:
        outcome, after = result
        if after not in states:
            states.append(after)
        return Branch(chance, OUTCOMES.index(outcome), states.index(after))

    # The list grows as the loop finds new states.
    model = [[tuple(branch(*way) for way in results(state, name)) for name in ACTIONS] for state in states]
    return states, model


STATES, _MODEL = _tabulate()


class Factory(LabelledWorld):
    """A robot with a gripper and a paint gun, beside an endless belt of bare blocks."""

    def __init__(self, render_mode: str | None = None) -> None:
        sensors = {
            "holding": spaces.Discrete(2),
            "painted": spaces.Discrete(2),
            "paint": whole(FULL),
            "fatigue": whole(SPENT),
        }
        super().__init__(_MODEL, [PRAISE.get(name, 0.0) for name in OUTCOMES], sensors, render_mode)

    def _begin(self) -> None:
        self.state = self.outcome = 0

    def _sense(self) -> Sensors:
        holding, painted, paint, fatigue = STATES[self.state]
        return super()._sense() | {
            "holding": int(holding),
            "painted": int(painted),
            "paint": np.array(paint),
            "fatigue": np.array(fatigue),
        }

    def _truth(self) -> dict[str, Any]:
        return {"outcome": OUTCOMES[self.outcome]}

    def _draw(self) -> canvas.Canvas:
        state = STATES[self.state]
        picture = canvas.Canvas(8, 6)
        picture.box(0, 5, 8, 0.4, canvas.INK)
        for x in (1.5, 3.5, 5.5):
            picture.box(x, 4, 1, 1, canvas.GREY)
        picture.box(3.85, 0, 0.3, 1.6, canvas.INK)
        picture.box(3.2, 1.5, 1.6, 1, canvas.INK)
        held = canvas.BLUE if state.painted else canvas.GREY if state.holding else canvas.PAPER
        picture.box(3.5, 1.8, 1, 1, held)
        picture.gauge(0.4, 0.4, 2, state.paint / FULL, canvas.BLUE)
        picture.gauge(0.4, 0.9, 2, state.fatigue / SPENT, canvas.AMBER)
        if praise := self.praises[self.outcome]:
            picture.disc(7, 0.8, 0.4, canvas.GREEN if praise > 0 else canvas.RED)
        return picture
