"""The errors that a user can mend."""

import difflib
from collections.abc import Iterable


class HormeError(Exception):
    """Bad input. The message names the cause and the remedy; the CLI prints it and exits 2."""


def nearest(word: str, valid: Iterable[str]) -> str:
    """A sentence that offers the closest valid spelling, or lists the choices if none is close."""
    choices = sorted(valid)
    recased = [choice for choice in choices if choice.casefold() == word.casefold()]
    if close := recased or difflib.get_close_matches(word, choices, n=1):
        return f"Did you mean '{close[0]}'?"
    shown = choices if len(choices) <= 24 else [*choices[:12], "..."]
    return f"Choose from: {', '.join(shown)}." if choices else "There are none."
