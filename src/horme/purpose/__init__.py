"""The purpose file and its expression language."""

from horme.purpose.desire import Choice, Desire, Like, Own, Range, Variable
from horme.purpose.errors import PurposeError
from horme.purpose.expression import Condition, Expression
from horme.purpose.file import Purpose, parse_purpose, read_purpose
from horme.purpose.scope import Scope

__all__ = [
    "Choice",
    "Condition",
    "Desire",
    "Expression",
    "Like",
    "Own",
    "Purpose",
    "PurposeError",
    "Range",
    "Scope",
    "Variable",
    "parse_purpose",
    "read_purpose",
]
