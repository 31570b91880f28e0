"""Wording that the terminal and the report share."""

import re

# With the marks that break a line or reverse the text after them.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line, with its control characters written as escapes, so that no terminal obeys them."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def count(number: float, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
