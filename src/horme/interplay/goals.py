"""A goal of a purpose behind the GoalEnv interface, for hindsight replay."""

import ast
import math
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from horme.arrays import Array
from horme.errors import HormeError
from horme.interplay.judged import Judged, joined, unbounded
from horme.purpose import Condition, Desire, Expression, Scope


class GoalEnv(Judged):
    """The reward is 1 while the goal is true, and otherwise 0.

    `desired_goal` holds the variables, and `achieved_goal` what the condition compares them with. Any other
    readings that it needs follow in `achieved_goal`, and their places in `desired_goal` are ignored.
    """

    def compute_reward(self, achieved_goal: Any, desired_goal: Any, info: Any = None) -> Any:
        """For one pair of goals, or a batch."""
        achieved, desired = (np.reshape(goal, (-1, self._size)) for goal in (achieved_goal, desired_goal))
        variables, start = {}, 0
        for name, counterpart in self._counterparts.items():
            part = slice(start, start := start + math.prod(counterpart.shape))
            variables[_stand_in(name)] = achieved[:, part].reshape(-1, *counterpart.shape)
            variables[name] = desired[:, part].reshape(-1, *counterpart.shape)
        rows = np.zeros((len(achieved), self._scope.layout.size))
        rows[:, self._condition.columns] = achieved[:, start:]
        margin = self._condition.margin(rows, None, variables).reshape(np.shape(achieved_goal)[:-1])
        return np.where(margin > 0, 1.0, margin if self._dense else 0.0)[()]

    def compute_terminated(self, achieved_goal: Any, desired_goal: Any, info: Any) -> Any:
        """The world ends episodes whatever the goal, so this is read from `info`."""
        return _flags(info, "terminated")

    def compute_truncated(self, achieved_goal: Any, desired_goal: Any, info: Any) -> Any:
        return _flags(info, "truncated")

    def _choose(self, goal: str | None) -> list[Desire]:
        names = [name for name, desire in self._scope.desires.items() if desire.is_sought]
        if goal is None and len(names) != 1:
            raise HormeError(f"A GoalEnv serves one goal, and the purpose has {len(names)}. Give one.")
        return super()._choose(names[0] if goal is None else goal)

    def _set_up(self) -> Space[Any]:
        desire = self._desires[0]
        if len(desire.stages) > 1 or desire.stages[0].uses_previous or desire.when or desire.trigger:
            raise HormeError(
                f"'{desire.name}' has stages, `previous`, `when` or `trigger`, and a GoalEnv judges a goal "
                "by one state alone. Use RewardEnv."
            )
        self._condition, self._counterparts = _separate(self._scope, desire)
        self._size = len(self._condition.columns) + sum(
            math.prod(c.shape) for c in self._counterparts.values()
        )
        return spaces.Dict(
            observation=spaces.flatten_space(self.world.observation_space),
            achieved_goal=unbounded(self._size),
            desired_goal=unbounded(self._size),
        )

    def _observation(self, observation: Any) -> dict[str, Any]:
        others, variables = self._row[list(self._condition.columns)], self._trackers[0].variables
        return {
            "observation": spaces.flatten(self.world.observation_space, observation),
            "achieved_goal": joined(
                [*(c.value(self._row[None]) for c in self._counterparts.values()), others]
            ),
            "desired_goal": joined(
                [*(variables[name] for name in self._counterparts), np.zeros(len(others))]
            ),
        }

    def _reward(self, observation: Any) -> float:
        return float(self.compute_reward(observation["achieved_goal"], observation["desired_goal"]))


def _flags(info: Any, key: str) -> bool | Array:
    return info[key] if isinstance(info, dict) else np.array([each[key] for each in info])


def _stand_in(name: str) -> str:
    return f"_achieved_{name}"


def _separate(scope: Scope, desire: Desire) -> tuple[Condition, dict[str, Expression]]:
    """The goal with a stand-in for what each variable is compared with; and those counterparts."""
    shapes, found = desire.stages[0].variables, dict[str, Expression]()
    tree = ast.parse(desire.stages[0].expanded)
    for one, other in (pair for node in ast.walk(tree) for pair in _compared(node)):
        if isinstance(one, ast.Name) and one.id in shapes and not _names(other) & shapes.keys():
            counterpart = scope.expression(ast.unparse(other))
            if counterpart.columns and counterpart.shape == shapes[one.id]:
                found.setdefault(one.id, counterpart)
    if lone := sorted(shapes.keys() - found.keys()):
        raise HormeError(
            f"Hindsight needs to know what value of '{lone[0]}' a state has achieved. Compare it directly "
            f"with a feature, as in `distance(block, {lone[0]}) < 0.05`, or use RewardEnv."
        )
    stand_ins = {counterpart.expanded: _stand_in(name) for name, counterpart in found.items()}

    class Replacer(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> Any:
            name = isinstance(node, ast.expr) and stand_ins.get(ast.unparse(node))
            return ast.Name(name) if name else self.generic_visit(node)

    shapes = shapes | {_stand_in(name): shape for name, shape in shapes.items()}
    return scope.condition(ast.unparse(Replacer().visit(tree)), shapes), dict(sorted(found.items()))


def _compared(node: ast.AST) -> list[tuple[ast.expr, ast.expr]]:
    """The two sides of a distance, an angle, a difference or a comparison, both ways round."""
    match node:
        case (
            ast.Call(func=ast.Name("distance" | "angle_between"), args=[one, other])
            | ast.BinOp(one, ast.Sub(), other)
            | ast.Compare(one, _, [other])
        ):
            return [(one, other), (other, one)]
    return []


def _names(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
