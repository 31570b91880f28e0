"""A purpose bound to one world's layout: its features and desires compiled, and new goals on demand."""

import ast
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from horme.arrays import Array
from horme.errors import nearest
from horme.purpose import operations, terms
from horme.purpose.clauses import Junction, take_apart
from horme.purpose.compiler import compile_term, compile_value
from horme.purpose.desire import Choice, Desire, Like, Own, Range, Variable, WholeRange
from horme.purpose.errors import ExpressionError, PurposeError, located, quoted
from horme.purpose.expression import Condition, Expression, fits
from horme.purpose.limits import MAX_GUARDED
from horme.purpose.names import Branch, Items, Names, Value, is_name
from horme.purpose.schema import DesireSpec, KindSpec, Source, VariableSpec
from horme.purpose.terms import Shape, Term
from horme.world.layout import Layout
from horme.world.ros.spec import RosSpec

Shapes = Mapping[str, Shape]


class Scope:
    """Everything that a purpose's names mean in one world. `Purpose.bind` makes it."""

    def __init__(
        self,
        layout: Layout,
        features: Mapping[str, Source],
        kinds: Mapping[str, KindSpec],
        desires: Mapping[str, DesireSpec],
        setting: str = "",
    ) -> None:
        self.layout = layout
        self.local: set[str] = set()  # names that another domain of the purpose lacks
        self.ros: RosSpec | None = None  # how the topics of a bag become observations
        self._negations: dict[str, Condition] = {}
        self._clauses: dict[str, Junction | Condition] = {}
        self._own: dict[tuple[int, ...], Own] = {}
        self._names = Names(layout.leaves, layout.skipped)
        for name, source in features.items():
            with located(source.where):
                self._names.define(name, partial(self._feature, source))
        # For each kind, inner ones too, the columns of each of its members.
        self.kinds = {name: self._members(name) for name in self._define_kinds(kinds)}
        self.features = {name: self._expression(source) for name, source in features.items()}
        compiled = [self._desire(name, spec) for name, spec in desires.items()]
        setting += " ".join(sorted(desire.key for desire in compiled if desire.role == "avoid"))
        self.desires = {desire.name: replace(desire, setting=setting) for desire in compiled}

    def goal(self, text: str, variables: Mapping[str, Any] | None = None) -> Desire:
        """The desire named `text`, or else a mission to make the condition `text` true.

        `variables` are the values that the caller means to use; they are checked against the goal.
        """
        where = f"goal {quoted(text)}"
        with located(where):
            values = {name: _numbers(name, value) for name, value in (variables or {}).items()}
            desire = self.desires.get(text) or self.desires.get(text.strip())
            desire = desire or self._new_desire(Source(text.strip(), where), values)
            for name, value in values.items():
                if name not in desire.variables:
                    raise ExpressionError(
                        f"it has no variable {quoted(name)}. {nearest(name, desire.variables)}"
                    )
                if not fits(value, shape := desire.variables[name].shape):
                    raise ExpressionError(f"{quoted(name)} has shape {value.shape}. Give it shape {shape}.")
        return desire

    def condition(self, text: str, shapes: Shapes | None = None) -> Condition:
        """Compile a condition. Its variables hide features of the same name, so any `expanded` text fits."""
        return self._condition(Source(text, f"condition {quoted(text)}"), shapes or {})

    def expression(self, text: str) -> Expression:
        return self._expression(Source(text, f"expression {quoted(text)}"))

    def negated(self, condition: Condition) -> Condition:
        if (text := f"not ({condition.expanded})") not in self._negations:
            self._negations[text] = self.condition(text, condition.variables)
        return self._negations[text]

    def clauses(self, condition: Condition) -> Junction | Condition:
        if (text := condition.expanded) not in self._clauses:
            self._clauses[text] = take_apart(
                condition, lambda part: self.condition(part, condition.variables)
            )
        return self._clauses[text]

    def name(self, columns: Sequence[int]) -> str:
        """What the user calls some columns."""
        return self._wholes.get(frozenset(columns), ", ".join(self.layout.names[c] for c in columns))

    @cached_property
    def _wholes(self) -> dict[frozenset[int], str]:
        """The first name that each set of columns has: a feature's, or else a key's."""
        wholes = [(feature.columns, name) for name, feature in self.features.items()]
        wholes += [(leaf.group, leaf.name) for leaf in self.layout.leaves]
        return {frozenset(columns): name for columns, name in reversed(wholes)}

    def own_mission(self, name: str, columns: Sequence[int], near: Array) -> Own:
        """To bring some columns within `near` of any values that they have had."""
        if (key := tuple(columns)) not in self._own:
            self._own[key] = self._own_mission(name, columns)
        mission = self._own[key]
        return replace(mission, variables=mission.variables | {"_near": Choice(near[None])})

    def _own_mission(self, name: str, columns: Sequence[int]) -> Own:
        items = [
            f"feature({leaf.name!r}){self.layout.names[column].removeprefix(leaf.name)}"
            for column in columns
            for leaf in self.layout.leaves
            if leaf.start <= column < leaf.columns.stop
        ]
        text, where = f"[{', '.join(items)}]", "a goal of the robot's own"
        variables: dict[str, Variable] = {"_goal": Like(self._expression(Source(text, where)))}
        goal = self.condition(
            f"norm(({text} - _goal) / _near) < 1", dict.fromkeys(("_goal", "_near"), (len(columns),))
        )
        one = self._expression(Source("1", where))
        return Own(f"place {name}", "mission", (goal,), 1, one, one, None, None, variables)

    def _feature(self, source: Source) -> Term:
        with located(source.where):
            return compile_term(source.text, self._names).as_group()

    def _define_kinds(self, kinds: Mapping[str, KindSpec]) -> list[str]:
        defined = list(kinds)
        for name, kind in kinds.items():
            with located(kind.where):
                self._names.define(name, partial(self._kind, name, kind))
            defined += self._define_kinds(kind.inner)
            if not kind.inner:
                self._names.innermost_kinds.append(name)
        return defined

    def _members(self, name: str) -> list[set[int]]:
        def columns(value: Value) -> set[int]:
            if isinstance(value, Branch):
                return {column for leaf in self._names.leaves_in(value) for column in leaf.group}
            if isinstance(value, Items):
                return set().union(*map(columns, value.members))
            return value.all_reads() if isinstance(value, Term) else set()

        kind = self._names.find(name)
        assert isinstance(kind, Items)
        return [columns(member) for member in kind.members]

    def _kind(self, name: str, kind: KindSpec) -> Items:
        members: list[Value] = []
        for source in kind.members:
            with located(source.where):
                member = compile_value(source.text, self._names)
            # A kind may list other kinds by name.
            members += member.members if isinstance(member, Items) and member.kind else [member]
        with located(kind.where):
            return Items(tuple(members), name)

    def _expression(self, source: Source) -> Expression:
        with located(source.where):
            return Expression(source.text, self._feature(source), {})

    def _number(self, source: Source, shapes: Shapes) -> Expression:
        with located(source.where):
            term = terms.single(compile_term(source.text, self._names, shapes))
            if term.shape:
                raise ExpressionError(
                    f"{term.describe()}. Make it one number, with an index, norm() or sum()."
                )
            return Expression(source.text, term, shapes)

    def _condition(self, source: Source, shapes: Shapes) -> Condition:
        with located(source.where):
            term = operations.condition(compile_term(source.text, self._names, shapes))
            return Condition(source.text, term, shapes)

    def _desire(self, name: str, spec: DesireSpec) -> Desire:
        variables = {key: self._variable(key, variable) for key, variable in spec.variables.items()}
        shapes = {key: variable.shape for key, variable in variables.items()}
        stages = tuple(self._condition(stage, shapes) for stage in spec.stages)
        for key in {key for stage in stages for key in _counted(stage)}:
            if isinstance(box := variables.get(key), Range) and not (np.append(box.low, box.high) % 1).any():
                variables[key] = WholeRange(box.low, box.high)
        if spec.role == "avoid":
            variables = _guarded(variables, spec.stages[0].where)
        return Desire(
            name=name,
            role=spec.role,
            stages=stages,
            hold=spec.hold,
            utility=self._number(spec.utility, shapes),
            priority=self._number(spec.priority, shapes),
            when=self._condition(spec.when, shapes) if spec.when else None,
            trigger=self._condition(spec.trigger, shapes) if spec.trigger else None,
            variables=variables,
        )

    def _variable(self, name: str, spec: VariableSpec) -> Variable:
        if name in self._names:
            raise PurposeError(
                spec.where, f"{quoted(name)} is a feature or kind already. Rename the variable."
            )
        return Like(self._expression(spec.values)) if isinstance(spec.values, Source) else spec.values

    def _new_desire(self, source: Source, values: Mapping[str, Array]) -> Desire:
        text = source.text
        if is_name(text.replace("-", "_").replace(" ", "_")) and self._is_unknown(text, values):
            raise ExpressionError(
                f"no desire has this name, and it is no condition. {nearest(text, self.desires)}"
            )
        one = Source("1", source.where)
        variables = {name: VariableSpec(source.where, Choice(value[None])) for name, value in values.items()}
        desire = self._desire(text, DesireSpec("mission", (source,), 1, one, one, None, None, variables))
        if unused := [name for name in values if name not in desire.stages[0].variables]:
            raise ExpressionError(f"it does not use the variable {quoted(unused[0])}. Leave that out.")
        return desire

    def _is_unknown(self, words: str, values: Mapping[str, Array]) -> bool:
        """Whether plain words are more likely a misspelt desire than a faulty condition."""
        return bool(self.desires) and not any(
            word in self._names or word in values or word in ("not", "True", "False", "true", "false")
            for word in words.split()[:1]
        )


def _guarded(variables: dict[str, Variable], where: str) -> dict[str, Variable]:
    """An avoidance's variables, with whole numbers listed: a sample of them would leave some unguarded."""
    boxes = {key: box for key, box in variables.items() if isinstance(box, WholeRange)}
    sizes = [len(each.values) for each in variables.values() if isinstance(each, Choice)]
    sizes += [int(size) for box in boxes.values() for size in np.ravel(box.high - box.low + 1)]
    if (count := math.prod(sizes)) > MAX_GUARDED:
        raise PurposeError(
            where,
            f"this avoidance has {count:,} combinations of values, and the limit is {MAX_GUARDED:,}. "
            "Write the bounds into its condition, as in '3 <= x <= 90'.",
        )
    for key, box in boxes.items():
        offsets = np.array(list(np.ndindex(*np.ravel(box.high - box.low + 1).astype(int))))
        variables = variables | {key: Choice(box.low + offsets.reshape(-1, *box.shape))}
    return variables


def _counted(condition: Condition) -> set[str]:
    """The names that are tested for equality or used as an index, where a fraction would never fit."""
    places: list[ast.AST] = []
    for node in ast.walk(ast.parse(condition.expanded)):
        if isinstance(node, ast.Subscript):
            places.append(node.slice)
        elif isinstance(node, ast.Compare) and isinstance(
            node.ops[0], ast.Eq | ast.NotEq | ast.In | ast.NotIn
        ):
            places += [
                part
                for part in (node.left, *node.comparators)
                if not isinstance(part, ast.Call | ast.Compare)
            ]
    return {node.id for place in places for node in ast.walk(place) if isinstance(node, ast.Name)}


def _numbers(name: str, value: Any) -> Array:
    try:
        array = np.array(value, float)
    except (TypeError, ValueError, OverflowError):
        array = np.empty(0)
    if not array.size or not np.isfinite(array).all():
        raise ExpressionError(f"{quoted(name)} is {quoted(value)}. Give a finite number, or a list of them.")
    return array
