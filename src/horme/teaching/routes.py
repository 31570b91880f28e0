"""From the arguments of `Robot.teach` to a lesson."""

from collections.abc import Callable
from typing import Any

from horme.errors import HormeError
from horme.motivation.state.mind import Mind, Stream
from horme.motivation.state.repertoire import Repertoire
from horme.purpose import Scope
from horme.shell import whole
from horme.teaching.examples import by_example
from horme.teaching.feedback import by_feedback
from horme.teaching.lesson import Lesson, check_name
from horme.teaching.recordings import read_states
from horme.teaching.states import observation


def lesson(
    mind: Mind,
    scope: Scope,
    name: str,
    examples: Any,
    counterexamples: Any,
    ask: Callable[[Any], Any] | None,
    questions: int,
) -> Lesson:
    check_name(scope, name)
    if ask is None:
        yes, no = (
            read_states(examples, scope, "examples"),
            read_states(counterexamples, scope, "counterexamples"),
        )
        return by_example(Repertoire(mind, scope), name, yes, no)
    if examples is not None or counterexamples is not None:
        raise HormeError("Teach by examples or by asking, not both. Leave one out.")
    if not callable(ask):
        raise HormeError(f"ask is {ask!r}. Give a function from an observation to True or False.")
    return by_feedback(
        scope,
        mind.experience.rows,
        name,
        lambda row: ask(observation(scope.layout, row)),
        whole("questions", questions, 1),
        mind.rng(Stream.REQUEST),
    )
