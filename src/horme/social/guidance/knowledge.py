"""What an architect knows of the world: where actions lead, and about how far a goal is."""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Protocol

import numpy as np

from horme.arrays import Array
from horme.errors import HormeError, nearest
from horme.purpose import Condition, Desire
from horme.robot import Robot
from horme.skills.operators.graph import Edges, Graph, Place
from horme.skills.operators.planner import Focus, Planner
from horme.skills.operators.rules import Branches
from horme.skills.operators.values import solve, sweeps_for
from horme.social.guidance.checks import same_world
from horme.world.actions import Actions
from horme.world.layout import Layout

DISCOUNT = 0.95
REMEMBERED = 50_000  # rows whose outlook is kept

State = Mapping[str, Array]
Variables = Mapping[str, Array]
Dynamics = Callable[[State, Array], Any]
Heuristic = Callable[..., Any]


class Knowledge(Protocol):
    def branches(self, rows: Array) -> Branches:
        """The results of every action. `source` is `row * actions + action`, in rising order."""

    def steps(self, rows: Array, variables: Variables) -> Array:
        """An estimate of the steps from each row to the goal, whose variables are given for each row."""


def knowledge_for(
    layout: Layout,
    actions: Actions,
    desire: Desire,
    dynamics: Dynamics | None,
    heuristic: Heuristic | None,
    robot: Robot | None,
) -> Knowledge:
    if robot is None and callable(dynamics) and callable(heuristic):
        try:
            inspect.signature(heuristic).bind({}, **desire.variables)
        except TypeError as error:
            call = f"heuristic({', '.join(['state', *desire.variables])})"
            raise HormeError(f"The heuristic does not fit '{desire.name}': {error}. Give {call}.") from None
        return Given(layout, math.prod(actions.choices), dynamics, heuristic)
    if not isinstance(robot, Robot) or dynamics or heuristic:
        raise HormeError(
            "The architect must know the world. Give the functions dynamics= and heuristic=, "
            "or else a Robot as operators=."
        )
    same_world("The robot", robot.mind.layout, robot.mind.actions, layout, actions)
    if not (planner := robot.mind.settled_planner(robot.scope)):
        raise HormeError(
            "The robot has no operators. Let it learn first or, if they do not suit its world, "
            "give dynamics= and heuristic=."
        )
    return Learned(planner.fork(), desire.stages[0])


@dataclass(frozen=True)
class Given:
    """The user's own functions, which see a batch of states as the observation's parts by name."""

    layout: Layout
    actions: int
    dynamics: Dynamics
    heuristic: Heuristic

    def branches(self, rows: Array) -> Branches:
        before, count = rows.repeat(self.actions, 0), len(rows) * self.actions
        answer = self.dynamics(self._state(before), np.arange(count) % self.actions)
        outcomes = [(1.0, answer)] if isinstance(answer, Mapping) else answer
        if not isinstance(outcomes, list | tuple) or not outcomes or not all(map(_is_outcome, outcomes)):
            raise HormeError("The dynamics must return a dict of arrays, or a list of (chance, dict).")
        chance = np.stack([_fitted("The dynamics' chance", p, (count,)) for p, _ in outcomes], 1)
        if not ((chance >= 0).all() and (np.abs(chance.sum(1) - 1) < 1e-5).all()):
            raise HormeError("The dynamics' chances must be 0 or more, and add up to 1 for each step.")
        after = np.stack([self._rows(state, before) for _, state in outcomes], 1)
        return Branches(np.nonzero(chance)[0], chance[chance > 0], after[chance > 0])

    def steps(self, rows: Array, variables: Variables) -> Array:
        return _fitted("The heuristic's answer", self.heuristic(self._state(rows), **variables), (len(rows),))

    def _state(self, rows: Array) -> State:
        return {leaf.name: leaf.shaped(rows) for leaf in self.layout.leaves}

    def _rows(self, state: State, before: Array) -> Array:
        after, leaves = before.copy(), {leaf.name: leaf for leaf in self.layout.leaves}
        for name, value in state.items():
            if name not in leaves:
                raise HormeError(
                    f"The dynamics gave {name!r}, which is not observed. {nearest(name, leaves)}"
                )
            value = _fitted(f"The dynamics' {name!r}", value, (len(after), *leaves[name].shape))
            after[:, leaves[name].columns] = value.reshape(len(after), -1)
        return after


def _is_outcome(outcome: Any) -> bool:
    return isinstance(outcome, list | tuple) and len(outcome) == 2 and isinstance(outcome[1], Mapping)


def _fitted(what: str, value: Any, shape: tuple[int, ...]) -> Array:
    array = np.asarray(value)
    if array.dtype.kind not in "biuf" or array.shape not in (shape, ()):
        raise HormeError(f"{what} is {array.dtype} of shape {array.shape}. Give numbers of shape {shape}.")
    if np.isnan(array).any():
        raise HormeError(f"{what} holds NaN. Give a number for every state.")
    return array if array.shape else np.full(shape, array)


class Learned:
    """A robot's operators. The steps to the goal are those of its own best plan."""

    def __init__(self, planner: Planner, goal: Condition) -> None:
        self._planner, self._goal = planner, goal
        self._focus = Focus(frozenset(goal.columns), frozenset(), frozenset())
        self._results = lru_cache(REMEMBERED)(self._find_results)
        self._distance = lru_cache(REMEMBERED)(self._find_distance)

    def branches(self, rows: Array) -> Branches:
        action, chance, after = zip(*(self._results(row.tobytes()) for row in rows), strict=True)
        source = [i * self._planner.rules.action_count + own for i, own in enumerate(action)]
        return Branches(*map(np.concatenate, (source, chance, after)))

    def steps(self, rows: Array, variables: Variables) -> Array:
        values = [
            tuple(variables[name][i].tobytes() for name in self._goal.variables) for i in range(len(rows))
        ]
        return np.array([self._distance(row.tobytes(), own) for row, own in zip(rows, values, strict=True)])

    def _locate(self, row: bytes) -> tuple[Graph, Place]:
        return self._planner.locate(np.frombuffer(row), self._focus)

    def _find_results(self, row: bytes) -> Branches:
        graph, place = self._locate(row)
        edges = place.edges
        # What has no bearing on the goal is not predicted, and is taken to stay as it is.
        after, columns = np.tile(place.row, (len(edges.pair), 1)), [*graph.predicted, -1]
        after[:, columns] = edges.after[:, columns]
        # So is everything, after an action for which the graph had no room.
        idle = np.setdiff1d(np.arange(edges.actions), edges.pair)
        action, chance = np.r_[edges.pair, idle], np.r_[edges.chance, np.ones(len(idle))]
        order = np.argsort(action, kind="stable")
        return Branches(action[order], chance[order], np.vstack([after, *[place.row] * len(idle)])[order])

    def _find_distance(self, row: bytes, values: tuple[bytes, ...]) -> float:
        graph, place = self._locate(row)
        shapes = self._goal.variables.items()
        variables = {
            name: np.frombuffer(v).reshape(shape) for (name, shape), v in zip(shapes, values, strict=True)
        }

        def objective(edges: Edges) -> tuple[Array, Array]:
            arrives = self._goal.holds(edges.after, edges.before, variables)
            return arrives, DISCOUNT * ~arrives

        if (key := ("guidance", self._goal.expanded, values)) not in graph.solved:
            graph.solved[key] = solve(graph.edges, objective, None, sweeps_for(graph.edges))
        worth = graph.solved[key].at(place).max()
        return 1 + math.log(worth, DISCOUNT) if worth > 0 else math.inf
