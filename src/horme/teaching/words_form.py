"""The form that a model fills in, and how a filled one becomes entries of a purpose file.

The short form offers only real names, each with the relations that suit it. The long form takes expressions.
"""

import ast
import itertools
import re
from collections.abc import Iterable, Mapping
from typing import Any

from horme.errors import HormeError
from horme.purpose.syntax import parse
from horme.teaching.words_vocabulary import Vocabulary

Json = dict[str, Any]

SECTIONS = {"achieve": "missions", "keep": "needs", "never": "avoid"}
COMPARISONS = {"above": ">", "below": "<", "at least": ">=", "at most": "<=", "equal to": "==", "not": "!="}
HEIGHTS = {"higher than": ">", "lower than": "<"}
RELATIONS = ("near", "in", "away from", "on top of", "sorted into")
MOST_CLAUSES = 3  # a small model may go on until a list is full
MOST_STAGES = 8

# The end of a phrase. A point or comma inside a number or a name is none.
_BREAK = re.compile(
    r"[.,;:!?]\s|[\n\u3001\u3002\uff0c]|\b(?:and|but|then|while|without|nor)\b", re.IGNORECASE
)
_TEXT: Json = {"type": "string"}
_NUMBER: Json = {"type": "number"}
_NULL: Json = {"type": "null"}
_OPTIONAL = ("when", "trigger", "priority", "utility")


def schema(sentence: str, vocabulary: Vocabulary) -> Json:
    """It keeps to OpenAI's strict mode: every key is required, and no other is allowed."""
    flags, numbers = vocabulary.of_sort("flag"), vocabulary.of_sort("number")
    things = [*vocabulary.kinds, *vocabulary.things]
    forms = [
        (flags, {"is": {"type": "boolean"}}),
        (numbers, {"is": _enum(COMPARISONS), "value": _either(_NUMBER, _enum(numbers))}),
        (things, {"is": _enum(RELATIONS), "other": _enum(things), "distance": _either(_NULL, _NUMBER)}),
        (things, {"is": _enum(HEIGHTS), "value": _NUMBER}),
    ]
    clause = _either(
        *(_record({"name": _enum(names)} | rest) for names, rest in forms if names),
        _record({"expression": _TEXT}),
    )
    clauses = _list({"$ref": "#/$defs/clause"}, 1, MOST_CLAUSES)
    variable = _either(
        _record({"name": _TEXT, "low": _TEXT, "high": _TEXT}),
        _record({"name": _TEXT, "like": _TEXT}),
        _record({"name": _TEXT, "values": {"type": "array", "items": _TEXT}}),
    )
    long_form = {
        "stages": _list(_TEXT, 1, MOST_STAGES),
        "for_any": _list(variable, 0, MOST_STAGES),
        "hold": _either(_NULL, {"type": "integer"}, _enum(["forever"])),
    } | dict.fromkeys(_OPTIONAL, _either(_NULL, _TEXT))
    head = {"words": _TEXT, "role": _enum(SECTIONS)}
    desire = _either(*(_record(head | rest) for rest in ({"all": clauses}, {"any": clauses}, long_form)))
    # One desire at most for each phrase, since a small model invents more if there is room.
    phrases = max(1, sum(bool(phrase.strip()) for phrase in _BREAK.split(sentence)))
    top = _record({"desires": _list(desire, 0, phrases), "left_out": _list(_TEXT, 0, phrases)})
    return top | {"$defs": {"clause": clause}}


def entry(desire: Mapping[str, Any], vocabulary: Vocabulary) -> str | Json:
    """A desire that fits the schema, as it would be written in a purpose file."""
    if "stages" in desire:
        return _long_form(desire)
    joiner, clauses = (" and ", desire["all"]) if "all" in desire else (" or ", desire["any"])
    # One thing of a kind is enough to break an avoidance, but a goal asks for them all.
    quantifier = "any" if desire["role"] == "never" else "all"
    texts = dict.fromkeys(_plain(_clause(clause, quantifier, vocabulary)) for clause in clauses)
    return joiner.join(
        f"({text})" if len(texts) > 1 and isinstance(parse(text), ast.BoolOp | ast.IfExp) else text
        for text in texts
    )


def _plain(text: str) -> str:
    """One whole expression on one line, so that no bracket or comment can reach into the next clause."""
    tree = parse(text)
    return text.strip() if text.isprintable() and "#" not in text else ast.unparse(tree)


def _long_form(desire: Mapping[str, Any]) -> str | Json:
    stages = [_plain(stage) for stage in desire["stages"]]
    fields: Json = {"goal": stages if len(stages) > 1 else stages[0]}
    fields |= {key: _plain(desire[key]) for key in _OPTIONAL if desire[key] is not None}
    fields |= {} if desire["hold"] is None else {"hold": desire["hold"]}
    for variable in desire["for_any"]:
        rest = {key: value for key, value in variable.items() if key != "name"}
        fields.setdefault("for_any", {})[variable["name"]] = rest.get("values", rest)
    return fields if len(fields) > 1 or len(stages) > 1 else stages[0]


def _clause(clause: Mapping[str, Any], quantifier: str, vocabulary: Vocabulary) -> str:
    if "expression" in clause:
        return clause["expression"]
    name, relation = clause["name"], clause["is"]
    if isinstance(relation, bool):
        return name if relation else f"not {name}"
    if clause.get("value") == name or (clause.get("other") == name and name not in vocabulary.kinds):
        raise HormeError(f"it compares '{name}' with itself")
    if relation in COMPARISONS:
        return f"{name} {COMPARISONS[relation]} {clause['value']}"
    loops = _loop_names(vocabulary)
    if relation == "sorted into":
        return _sorted(name, clause["other"], _reach(clause, vocabulary), loops, vocabulary)
    one = loops[0] if name in vocabulary.kinds else name
    if relation in HEIGHTS:
        text = f"{one}[2] {HEIGHTS[relation]} {clause['value']}"
    else:
        text = _placed(one, clause, loops[1], vocabulary)
    return text if one == name else f"{quantifier}({text} for {one} in {name})"


def _placed(one: str, clause: Mapping[str, Any], loop: str, vocabulary: Vocabulary) -> str:
    name, relation, other, reach = clause["name"], clause["is"], clause["other"], _reach(clause, vocabulary)
    two = loop if other in vocabulary.kinds else other
    text = f"distance({one}, {two}) {'>' if relation == 'away from' else '<'} {reach}"
    if relation == "on top of":
        # Over it as well as near it: the offset is more upward than sideways.
        text += f" and {one}[2] - {two}[2] > distance({one}[:2], {two}[:2])"
    if two == other:
        return text
    overlap = {*vocabulary.kinds.get(name, [name])} & {*vocabulary.kinds[other]}
    distinct = f" if {two} is not {one}" if overlap else ""
    return f"{'all' if relation == 'away from' else 'any'}({text} for {two} in {other}{distinct})"


def _sorted(kind: str, places: str, reach: float, loops: list[str], vocabulary: Vocabulary) -> str:
    """Two things share a place if and only if they are of one inner kind."""
    if not vocabulary.is_mixed(kind):
        raise HormeError(f"it sorts '{kind}', which has no inner kinds to tell apart")
    if kind == places or len(vocabulary.kinds.get(places, ())) < 2:
        raise HormeError(f"it sorts into '{places}', which is not several other things")
    a, b, c, d = loops
    return (
        f"all(any(distance({a}, {c}) < {reach} and distance({b}, {d}) < {reach} "
        f"for {c} in {places} for {d} in {places} if ({c} is {d}) == (kind({a}) == kind({b}))) "
        f"for {a} in {kind} for {b} in {kind} if {a} is not {b})"
    )


def _reach(clause: Mapping[str, Any], vocabulary: Vocabulary) -> float:
    reach = vocabulary.near(clause["name"]) if clause["distance"] is None else clause["distance"]
    if reach is None:
        raise HormeError("it gives no distance, and the robot has had no practice to judge one by")
    if not reach > 0:
        raise HormeError(f"it gives a distance of {reach}")
    return reach


def _loop_names(vocabulary: Vocabulary) -> list[str]:
    names = (f"{letter}{number or ''}" for number in itertools.count() for letter in "abcd")
    return list(itertools.islice(filter(vocabulary.is_free, names), 4))


def _enum(values: Iterable[str]) -> Json:
    return {"type": "string", "enum": list(values)}


def _either(*options: Json) -> Json:
    return {"anyOf": list(options)}


def _list(items: Json, least: int, most: int) -> Json:
    return {"type": "array", "items": items, "minItems": least, "maxItems": most}


def _record(fields: Json) -> Json:
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}
