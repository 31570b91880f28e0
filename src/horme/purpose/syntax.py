"""Text to a syntax tree that holds only what the expression language allows. Nothing is evaluated."""

import ast
import re
import warnings

from horme.errors import nearest
from horme.purpose.errors import ExpressionError, quoted
from horme.purpose.limits import MAX_EXPRESSION_DEPTH, MAX_EXPRESSION_LENGTH

# Each function's number of arguments; None means one or more.
FUNCTIONS: dict[str, int | None] = {
    **dict.fromkeys(("abs", "sqrt", "exp", "log", "round", "radians", "sin", "cos", "tan"), 1),
    **dict.fromkeys(("norm", "all", "any", "sum", "previous", "kind", "feature"), 1),
    **dict.fromkeys(("atan2", "angle_between", "distance"), 2),
    "clip": 3,
    **dict.fromkeys(("min", "max"), None),
}

QUOTE_IT = "Inside {...} or [...], YAML splits at commas: put the whole expression in quotes."
TOO_DEEP = f"the expression is nested more than {MAX_EXPRESSION_DEPTH} levels deep. Simplify it."

_ALLOWED = (
    *(ast.Constant, ast.Name, ast.Attribute, ast.Subscript, ast.Slice, ast.List, ast.Tuple, ast.Call),
    *(ast.BinOp, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow),
    *(ast.UnaryOp, ast.UAdd, ast.USub, ast.Not, ast.BoolOp, ast.boolop, ast.Compare, ast.cmpop, ast.IfExp),
    *(ast.GeneratorExp, ast.ListComp, ast.comprehension, ast.expr_context),
)
_INSTEAD: dict[type[ast.AST], str] = {
    ast.BitAnd: "Write 'and' for '&'.",
    ast.BitOr: "Write 'or' for '|'.",
    ast.Invert: "Write 'not' for '~'.",
    ast.BitXor: "Write '**' for a power.",
    ast.Set: "Write a list in square brackets.",
    ast.keyword: "Give arguments by position.",
}
_SLIPS = {
    r"(?<![<>=!])=(?!=)": "Compare with ==, <= or >=.",
    r"&&|\|\||!(?!=)|\b(AND|OR|NOT)\b": "Write 'and', 'or' and 'not'.",
    r"\d,\d": "Write decimals with a point.",
    "[\u2018\u2019\u201c\u201d]": "Use straight quotes, not curly ones.",
}
# Signs as a word processor or a pasted paper gives them. The pattern passes over text in quotes.
_TYPESET = {"\u2212": "-", "\u2013": "-", "\u00d7": "*", "≤": "<=", "≥": ">=", "≠": "!="}
_SIGN = re.compile(rf"""("|')(?:\\.|(?!\1)[^\\])*+\1?|[{"".join(_TYPESET)}]""")


def parse(text: str) -> ast.expr:
    """The checked tree of `text`."""
    if len(text) > MAX_EXPRESSION_LENGTH:
        raise ExpressionError(
            f"the expression is longer than {MAX_EXPRESSION_LENGTH:,} characters. Shorten it."
        )
    text = _SIGN.sub(lambda found: _TYPESET.get(found[0], found[0]), text.strip())
    if not text:
        raise ExpressionError("the expression is empty. Write one, such as 'observation[0] > 1'.")
    try:
        with warnings.catch_warnings(action="ignore"):
            # Brackets let an expression run over several lines.
            tree = ast.parse(f"({text}\n)" if "\n" in text else text, mode="eval").body
    except (SyntaxError, ValueError) as error:
        cause = re.split(r"[;.(] ?(?=[A-Za-z])", error.msg)[0] if isinstance(error, SyntaxError) else error
        raise ExpressionError(f"cannot read {quoted(text)}: {str(cause).strip()}. {_remedy(text)}") from None
    except (RecursionError, MemoryError):
        raise ExpressionError(TOO_DEEP) from None
    if isinstance(tree, ast.Tuple) and not text.startswith("("):
        raise ExpressionError(
            f"{quoted(text)} has a stray comma. Write decimals with a point, lists in square brackets, "
            "and 'and' between conditions."
        )
    _check(tree, text, depth=1)
    return tree


def is_split(text: str) -> bool:
    """Whether `text` looks like a piece of an expression that YAML cut at a comma."""
    return text.count("(") != text.count(")")


def _remedy(text: str) -> str:
    if is_split(text):
        return f"Match the brackets. {QUOTE_IT}"
    slips = (remedy for pattern, remedy in _SLIPS.items() if re.search(pattern, text))
    return next(slips, "Use Python's syntax, as in 'distance(a, b) < 0.05'.")


def _check(node: ast.AST, text: str, depth: int) -> None:
    if depth > MAX_EXPRESSION_DEPTH:
        raise ExpressionError(TOO_DEEP)
    if not _is_allowed(node):
        remedy = _INSTEAD.get(type(node), "Use numbers, names, lists, arithmetic, comparisons and functions.")
        raise ExpressionError(f"{quoted(text)} uses syntax that expressions do not have. {remedy}")
    for child in ast.iter_child_nodes(node):
        _check(child, text, depth + 1)
    if isinstance(node, ast.Call):
        _check_call(node)


def _is_allowed(node: ast.AST) -> bool:
    if isinstance(node, ast.Constant):
        return isinstance(node.value, float | str) or (isinstance(node.value, int) and node.value < 1e308)
    if isinstance(node, ast.comprehension):
        return isinstance(node.target, ast.Name) and not node.is_async
    return isinstance(node, _ALLOWED)


def _check_call(call: ast.Call) -> None:
    name = ast.unparse(call.func)
    if name not in FUNCTIONS:
        # Only the last part of a name such as np.linalg.norm can match.
        raise ExpressionError(f"unknown function {quoted(name)}. {nearest(name.split('.')[-1], FUNCTIONS)}")
    wanted = FUNCTIONS[name]
    if not call.args or wanted not in (None, len(call.args)):
        counts = {None: "one or more arguments", 1: "one argument", 2: "two arguments", 3: "three arguments"}
        raise ExpressionError(f"{name}() was given {len(call.args)}. Give it {counts[wanted]}.")
