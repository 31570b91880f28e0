"""A condition taken apart at its `and`s and `or`s."""

import ast
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from horme.purpose.expression import Condition
from horme.purpose.syntax import parse


@dataclass(frozen=True)
class Junction:
    needs_all: bool
    parts: tuple["Junction | Condition", ...]


def take_apart(condition: Condition, compile_part: Callable[[str], Condition]) -> Junction | Condition:
    leaf = cache(compile_part)  # a clause that recurs is one object

    def apart(node: ast.expr) -> Junction | Condition:
        if isinstance(node, ast.BoolOp):
            return Junction(isinstance(node.op, ast.And), tuple(map(apart, node.values)))
        return leaf(ast.unparse(node))

    return apart(parse(condition.expanded))
