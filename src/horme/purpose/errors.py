"""Faults in a purpose, and how they get their location."""

from collections.abc import Iterator
from contextlib import contextmanager

from horme.errors import HormeError


class PurposeError(HormeError):
    """A fault at a known place. It reads `file:line: cause. Remedy`."""

    def __init__(self, where: str, message: str) -> None:
        super().__init__(where, message)
        self.where = where

    def __str__(self) -> str:
        return ": ".join(self.args)


class ExpressionError(HormeError):
    """A fault in an expression, raised by code that does not know where the expression was written."""


@contextmanager
def located(where: str) -> Iterator[None]:
    """Give a place to the expression faults in the block. Faults that have one already keep it."""
    try:
        yield
    except ExpressionError as error:
        raise PurposeError(where, str(error)) from None
    except RecursionError:
        raise PurposeError(where, "features are nested too deeply. Use fewer levels.") from None


def quoted(text: object, width: int = 60) -> str:
    """User text for a message: short, and with control characters escaped."""
    whole = str(text)
    return repr(whole if len(whole) <= width else whole[: width - 3] + "...")
