"""Goals that nobody has asked for: the relation of one mission, applied to an object of another."""

import ast
import itertools
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from horme.errors import HormeError
from horme.purpose import Desire, Expression, Scope


class Imagined(Desire):
    """A mission that the robot has made up."""


@lru_cache(maxsize=8)
def recombinations(scope: Scope) -> list[tuple[Imagined, Expression, Expression]]:
    """Each new mission, with the object that it replaces and the one that it puts there."""
    missions = [
        d for d in scope.desires.values() if d.role == "mission" and d.is_sought and len(d.stages) == 1
    ]
    objects = {desire.name: _objects(scope, desire) for desire in missions}
    known, found = {desire.stages[0].expanded for desire in missions}, []
    for desire, other in itertools.islice(itertools.permutations(missions, 2), 100):
        for old, new in itertools.product(objects[desire.name], objects[other.name]):
            if old.shape != new.shape or old.columns == new.columns:
                continue
            stage = desire.stages[0]
            text = _exchanged(stage.text, old.text, new.text)
            try:
                goal = scope.condition(text, stage.variables)
            except HormeError:  # such as `kind()` of something that has none
                continue
            if goal.expanded not in known:
                known.add(goal.expanded)
                plain = replace(desire, name=f"imagine {text}", stages=(goal,), when=None, trigger=None)
                found.append(
                    (Imagined(**{k: getattr(plain, k) for k in plain.__dataclass_fields__}), old, new)
                )
    return found


def _objects(scope: Scope, desire: Desire) -> list[Expression]:
    """The features and keys that a mission names."""
    known = {*scope.features, *(leaf.name for leaf in scope.layout.leaves[:-1])}
    names = dict.fromkeys(node.id for node in _names(ast.parse(f"({desire.stages[0].text}\n)")))
    return [scope.expression(name) for name in names if name in known]


def _exchanged(text: str, one: str, other: str) -> str:
    tree = ast.parse(f"({text}\n)")
    for node in _names(tree):
        node.id = {one: other, other: one}.get(node.id, node.id)
    return ast.unparse(tree)


def _names(tree: ast.AST) -> Iterator[ast.Name]:
    return (node for node in ast.walk(tree) if isinstance(node, ast.Name))
