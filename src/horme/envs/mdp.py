"""The random decision processes of "A Motivational System That Drives the Development of Activity"."""

import math

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from horme.envs import canvas
from horme.envs.base import Sensors, require
from horme.envs.labelled import Branch, LabelledWorld, Model

OUTCOMES_PER_STATE = 2.2  # as in both of the paper's processes
STAY = -1

Integers = NDArray[np.int64]


def _subcycles(rng: np.random.Generator, states: int, most: int) -> list[Integers]:
    """The states, shuffled and cut into at most `most` groups of two or more."""
    cuts = np.cumsum(rng.integers(2, 6, states))
    return np.split(rng.permutation(states), cuts[cuts <= states - 2][: most - 1])


def _skeleton(rng: np.random.Generator, states: int, actions: int, transitions: int) -> Integers:
    """[states, actions]: where each action leads, with just enough transitions to go anywhere."""
    cycles = _subcycles(rng, states, max(1, transitions - states))
    edges = [edge for cycle in cycles for edge in zip(cycle, np.roll(cycle, -1), strict=True)]
    if len(cycles) > 1:
        edges += [(rng.choice(cycles[i - 1]), rng.choice(cycle)) for i, cycle in enumerate(cycles)]
    leads = np.full((states, actions), STAY)
    for source, target in edges:
        leads[source, rng.choice(np.flatnonzero(leads[source] == STAY))] = target
    return leads


def _transitions(rng: np.random.Generator, states: int, actions: int, count: int) -> Integers:
    """A skeleton filled out to `count` transitions, leaving each action a state for its default outcome."""
    leads = _skeleton(rng, states, actions, count)
    while not (free := leads == STAY).any(axis=0).all():
        leads = _skeleton(rng, states, actions, count)
    missing = count - np.count_nonzero(~free)
    for action in range(actions):
        free[rng.choice(np.flatnonzero(free[:, action])), action] = False
    sources, chosen = rng.permutation(np.argwhere(free))[:missing].T
    leads[sources, chosen] = (sources + rng.integers(1, states, missing)) % states
    return leads


def _praises(rng: np.random.Generator, outcomes: int) -> list[float]:
    while True:
        signs = rng.choice([-1, 0, 1], outcomes, p=[0.1, 0.8, 0.1])
        # With no praise to earn, there would be no best policy to find.
        if signs.max() > 0:
            return [0.0, *(signs * rng.uniform(0, 0.5, outcomes)).tolist()]


class RandomMDP(LabelledWorld):
    """A random graph of states. `seed` fixes the graph; the seed of `reset` picks only the start.

    Attributes:
        defaults: for each action, the label of the outcome that leaves the state as it is.
    """

    def __init__(
        self,
        states: int = 10,
        actions: int = 5,
        outcomes: int | None = None,
        seed: int = 0,
        render_mode: str | None = None,
    ) -> None:
        for name, value in {"states": states, "actions": actions}.items():
            require(
                isinstance(value, int | np.integer) and value > 1, f"{name} must be a whole number over 1."
            )
        fewest, most = states + actions, states * actions
        if outcomes is None:
            outcomes = min(max(round(OUTCOMES_PER_STATE * states), fewest), most)
        require(
            isinstance(outcomes, int | np.integer) and fewest <= outcomes <= most,
            f"With {states} states and {actions} actions, outcomes must be from {fewest} to {most}.",
        )
        rng = np.random.default_rng(seed)
        leads = _transitions(rng, states, actions, outcomes - actions)
        labels = (1 + rng.permutation(outcomes)).tolist()
        self.defaults = tuple(labels.pop() for _ in range(actions))
        model: Model = [
            [
                (Branch(1.0, default, state) if target == STAY else Branch(1.0, labels.pop(), target),)
                for default, target in zip(self.defaults, targets, strict=True)
            ]
            for state, targets in enumerate(leads.tolist())
        ]
        super().__init__(model, _praises(rng, outcomes), {"state": spaces.Discrete(states)}, render_mode)

    def _begin(self) -> None:
        self.state, self.outcome = int(self.np_random.integers(len(self.model))), 0

    def _sense(self) -> Sensors:
        return super()._sense() | {"state": self.state}

    def _draw(self) -> canvas.Canvas:
        side = math.ceil(math.sqrt(len(self.model)))
        picture = canvas.Canvas(side, side)
        praise = self.praises[self.outcome]
        colours = {branches[0].state: canvas.GREY for branches in self.model[self.state]}
        colours[self.state] = canvas.GREEN if praise > 0 else canvas.RED if praise < 0 else canvas.BLUE
        for state, colour in colours.items():
            picture.disc(state % side + 0.5, state // side + 0.5, 0.45, colour)
        return picture
