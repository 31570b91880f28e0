"""Syntax trees to terms. Kinds, generators and strings exist only here: they are gone by run time."""

import ast
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from horme.errors import nearest
from horme.purpose import operations as ops
from horme.purpose import terms
from horme.purpose.errors import ExpressionError, quoted
from horme.purpose.limits import MAX_EXPRESSION_PARTS
from horme.purpose.names import Branch, Items, Names, Value, same
from horme.purpose.syntax import parse
from horme.purpose.terms import Shape, Term

Local = Mapping[str, Value]

_SYMBOLS: dict[type[ast.AST], str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%"},
    **{ast.Pow: "**", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="},
}
# What an item that a filter drops counts as.
_NEUTRAL = {"sum": 0.0, "min": math.inf, "max": -math.inf}


def compile_value(text: str, names: Names) -> Value:
    """What `text` stands for, which need not be numbers."""
    return _Compiler(names).value(parse(text), {})


def compile_term(text: str, names: Names, shapes: Mapping[str, Shape] | None = None) -> Term:
    """`text` as a term over `names` and variables of the given shapes."""
    local = {name: terms.variable(name, tuple(shape)) for name, shape in (shapes or {}).items()}
    return _Compiler(names).term(parse(text), local)


class _Compiler:
    def __init__(self, names: Names) -> None:
        self._names = names
        self._parts = 0

    def term(self, node: ast.expr, local: Local) -> Term:
        return self._numbers(self.value(node, local))

    def value(self, node: ast.expr, local: Local) -> Value:
        self._spend(1)
        match node:
            case ast.Constant(value=bool(value)):
                return ops.boolean(value)
            case ast.Constant(value=str(text)):
                return text
            case ast.Constant(value=int(value) | float(value)):
                return terms.constant(float(value))
            case ast.Name(id=name):
                return self._names.find(name, local)
            case ast.Attribute(value=owner, attr=key):
                return self._child(self.value(owner, local), key)
            case ast.Subscript(value=owner, slice=index):
                return self._subscript(self.value(owner, local), index, local)
            case ast.List(elts=items) | ast.Tuple(elts=items):
                return Items(tuple(self.value(item, local) for item in items))
            case ast.GeneratorExp() | ast.ListComp():
                return self._listed(node, local)
            case ast.BinOp(left=left, op=op, right=right):
                return ops.arithmetic(_SYMBOLS[type(op)], self.term(left, local), self.term(right, local))
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return ops.negation(self.term(operand, local))
            case ast.UnaryOp(op=op, operand=operand):
                return (ops.negative if isinstance(op, ast.USub) else terms.number)(self.term(operand, local))
            case ast.BoolOp(op=op, values=parts):
                name = "all" if isinstance(op, ast.And) else "any"
                return ops.join(name, [self.term(part, local) for part in parts])
            case ast.Compare(left=left, ops=relations, comparators=rest):
                sides = pairwise(self.value(side, local) for side in (left, *rest))
                links = [self._relate(op, a, b) for op, (a, b) in zip(relations, sides, strict=True)]
                return ops.join("all", links)
            case ast.IfExp(test=test, body=then, orelse=otherwise):
                choice = ops.condition(self.term(test, local))
                if choice.constant is not None:
                    return self.value(then if choice.constant > 0 else otherwise, local)
                return ops.choose(choice, self.term(then, local), self.term(otherwise, local))
            case ast.Call(func=ast.Name(id=name), args=arguments):
                return self._call(name, arguments, local)
        raise ExpressionError(f"{quoted(ast.unparse(node))} has no value here. Remove it.")

    def _spend(self, parts: int) -> None:
        self._parts += parts
        if self._parts > MAX_EXPRESSION_PARTS:
            raise ExpressionError(
                f"with its generators written out, the expression has more than {MAX_EXPRESSION_PARTS:,} "
                "parts. Use smaller kinds, or work on whole vectors."
            )

    def _numbers(self, value: Value) -> Term:
        if isinstance(value, Term):
            return value
        if isinstance(value, str):
            raise ExpressionError(
                f"{quoted(value)} is text, where a number is needed. Remove the quotes; "
                "text can only be compared with kind()."
            )
        if isinstance(value, Branch) and not value.is_tuple:
            parts = nearest("", (f"{value.text}.{key}" for key in value.keys))
            raise ExpressionError(f"{quoted(value.text)} has several parts. {parts}")
        members = self._members(value)
        return terms.stack([terms.single(m) if isinstance(m, Term) else self._numbers(m) for m in members])

    def _members(self, value: Value) -> Sequence[Value]:
        if isinstance(value, Items):
            self._spend(len(value.members))
            return value.members
        if isinstance(value, Branch):
            return [self._child(value, key) for key in value.keys]
        term = self._numbers(value)
        if not term.shape:
            raise ExpressionError(f"{quoted(term.text)} is a single number. Put a kind or a list after 'in'.")
        self._spend(term.shape[0])
        return [self._take(term, (place,)) for place in range(term.shape[0])]

    def _child(self, owner: Value, key: str) -> Value:
        if not isinstance(owner, Branch):
            raise ExpressionError(
                f"there is no part {quoted(key)}: only a Dict has named parts. Use an index, as in x[0]."
            )
        if key not in owner.keys:
            raise ExpressionError(
                f"{quoted(owner.text)} has no part {quoted(key)}. {nearest(key, owner.keys)}"
            )
        return self._names.find(f"{owner.text}.{key}")

    def _subscript(self, owner: Value, node: ast.expr, local: Local) -> Value:
        index = [self._index(part, local) for part in (node.elts if isinstance(node, ast.Tuple) else [node])]
        match owner, index:
            case _, [str(key)]:
                return self._child(owner, key)
            case Branch(), [int(place)]:
                return self._child(owner, str(place + len(owner.keys) if place < 0 else place))
            case Items(members=members), [int(place)] if -len(members) <= place < len(members):
                return members[place]
        term = self._numbers(owner)
        fixed: list[int | slice] = []
        for part in index:
            if isinstance(part, int | slice):
                fixed.append(part)
            elif any(isinstance(earlier, slice) for earlier in fixed):
                raise ExpressionError("a computed index cannot follow a slice. Index first, then slice.")
            else:
                term, fixed = self._gather(self._take(term, tuple(fixed)), self._numbers(part)), []
        return self._take(term, tuple(fixed))

    def _take(self, term: Term, index: tuple[int | slice, ...]) -> Term:
        if not index:
            return term
        taken = terms.take(term, index)
        if taken.selection is not None:
            taken = replace(taken, flag=self._names.are_flags(taken.selection))
        return taken.as_group() if term in self._names.divisible else taken

    def _gather(self, table: Term, index: Term) -> Term:
        if index.constant is None or len(index.shape) != 1:
            return terms.look_up(table, index)
        picked = terms.stack([self._take(table, (_whole(place),)) for place in index.constant.tolist()])
        return picked.as_group() if table in self._names.divisible else picked

    def _index(self, node: ast.expr, local: Local) -> int | slice | Value:
        """An index as a Python one, where it is known already."""
        if isinstance(node, ast.Slice):
            ends = [end and self._index(end, local) for end in (node.lower, node.upper, node.step)]
            if not all(end is None or isinstance(end, int) for end in ends) or ends[2] == 0:
                raise ExpressionError(
                    f"the slice {quoted(ast.unparse(node))} is not fixed. Use whole numbers, as in x[0:3]."
                )
            return slice(*ends)
        value = self.value(node, local)
        if (
            isinstance(value, Term)
            and (fixed := terms.number(value).constant) is not None
            and not value.shape
        ):
            return _whole(float(fixed))
        return value

    def _relate(self, op: ast.cmpop, left: Value, right: Value) -> Term:
        if isinstance(op, ast.Is | ast.IsNot):
            if any(isinstance(side, Term) and side.constant is not None for side in (left, right)):
                raise ExpressionError("'is' tells objects apart, not values. Compare with == or !=.")
            return ops.boolean(same(left, right) == isinstance(op, ast.Is))
        if isinstance(op, ast.In | ast.NotIn):
            name, symbol = ("any", "==") if isinstance(op, ast.In) else ("all", "!=")
            return ops.join(name, [self._equate(symbol, left, member) for member in self._members(right)])
        if isinstance(op, ast.Eq | ast.NotEq):
            return self._equate(_SYMBOLS[type(op)], left, right)
        return ops.compare(_SYMBOLS[type(op)], self._numbers(left), self._numbers(right))

    def _equate(self, symbol: str, left: Value, right: Value) -> Term:
        """Whether two things are equal, or unequal, as wholes."""
        equal = symbol == "=="
        kinds = [side.kind if isinstance(side, Items) else side for side in (left, right)]
        if isinstance(kinds[0], str) and isinstance(kinds[1], str):
            for kind in map(str, kinds):
                if kind not in (known := self._names.innermost_kinds):
                    raise ExpressionError(f"{quoted(kind)} is not an innermost kind. {nearest(kind, known)}")
            return ops.boolean((kinds[0] == kinds[1]) == equal)
        if all(isinstance(side, Branch) and not side.is_tuple for side in (left, right)):
            return ops.boolean(same(left, right) == equal)
        a, b = self._numbers(left), self._numbers(right)
        if a.selection is not None and same(a, b):
            return ops.boolean(equal)
        return ops.quantify("all" if equal else "any", ops.compare(symbol, a, b))

    def _call(self, name: str, arguments: Sequence[ast.expr], local: Local) -> Value:
        if name in ("all", "any", *_NEUTRAL) and len(arguments) == 1:
            return self._aggregate(name, arguments[0], local)
        if name == "kind":
            return self._names.kind_of(self.value(arguments[0], local))
        if name == "feature":
            if not isinstance(key := self.value(arguments[0], local), str):
                raise ExpressionError('feature() takes a key. Put it in quotes, as in feature("joint-pos").')
            return self._names.find(key)
        parts = [self.term(argument, local) for argument in arguments]
        match name:
            case "previous":
                return terms.previous(*parts)
            case "norm":
                return ops.norm(*parts)
            case "distance":
                return ops.distance(*parts)
            case "angle_between":
                return ops.angle_between(*parts)
        return ops.call(name, parts)

    def _aggregate(self, name: str, node: ast.expr, local: Local) -> Term:
        """all, any, sum, min or max of one argument."""
        whole = ops.fold if name in _NEUTRAL else ops.quantify
        match node:
            case ast.GeneratorExp() | ast.ListComp():
                items = list(self._rounds(node.elt, node.generators, local, ops.boolean(True)))
            case ast.Compare(left=left, ops=[ast.Eq() | ast.NotEq() as op], comparators=[right]) if (
                sides := self._vectors(left, right, local)
            ):
                # Here `a == b` speaks of each element, as in `any(a == b)`.
                return whole(name, ops.compare(_SYMBOLS[type(op)], *sides))
            case _:
                value = self.value(node, local)
                if isinstance(value, Term):
                    return whole(name, value)
                items = [(ops.boolean(True), member) for member in self._members(value)]
        parts = [_filtered(name, kept, terms.single(self._numbers(item))) for kept, item in items]
        if name not in _NEUTRAL:
            return ops.join(name, parts)
        return ops.fold(name, terms.stack(parts)) if parts else terms.constant(_NEUTRAL[name])

    def _vectors(self, left: ast.expr, right: ast.expr, local: Local) -> list[Term]:
        """Both sides of an equation as terms, or nothing if neither has elements."""
        sides = [self.value(left, local), self.value(right, local)]
        parts = [self._numbers(side) for side in sides if not isinstance(side, str)]
        return parts if len(parts) == 2 and any(part.shape for part in parts) else []

    def _listed(self, node: ast.GeneratorExp | ast.ListComp, local: Local) -> Items:
        items = list(self._rounds(node.elt, node.generators, local, ops.boolean(True)))
        if any(kept.constant is None for kept, _ in items):
            raise ExpressionError(
                "this list's length would keep changing. Put it directly in all, any, sum, min or max."
            )
        return Items(tuple(item for _, item in items))

    def _rounds(
        self, item: ast.expr, loops: Sequence[ast.comprehension], local: Local, kept: Term
    ) -> Iterator[tuple[Term, Value]]:
        """A generator written out: each item, with the condition under which its filters keep it."""
        if not loops:
            yield kept, self.value(item, local)
            return
        loop, name = loops[0], ast.unparse(loops[0].target)
        for member in self._members(self.value(loop.iter, local)):
            inner = {**local, name: member}
            passes = ops.join("all", [kept, *(ops.condition(self.term(test, inner)) for test in loop.ifs)])
            if passes.constant is None or passes.constant > 0:
                yield from self._rounds(item, loops[1:], inner, passes)


def _filtered(name: str, kept: Term, item: Term) -> Term:
    """`item` where `kept` holds, and elsewhere something that leaves the aggregate `name` unchanged."""
    if name in _NEUTRAL:
        return item if kept.constant is not None else ops.choose(kept, item, terms.constant(_NEUTRAL[name]))
    if name == "all":
        return ops.join("any", [ops.negation(kept), ops.quantify("all", item)])
    # A vector item is refused here: it could mean some element of some item, or every element of one.
    return ops.join("all", [kept, ops.condition(item)])


def _whole(index: float) -> int:
    if not index.is_integer():
        raise ExpressionError(f"the index {index} is not a whole number. Use one that is.")
    return int(index)
