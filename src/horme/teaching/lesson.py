"""What teaching comes to."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from horme.errors import HormeError
from horme.purpose import Scope
from horme.purpose.errors import quoted
from horme.teaching.atoms import Atoms
from horme.teaching.formulas import Formula, leaves

ALTERNATIVES = 5


@dataclass(frozen=True)
class Lesson:
    name: str
    goal: str  # the condition that is adopted
    alternatives: list[str]  # others that fit, the likeliest first
    notes: list[str] = field(default_factory=list)


def check_name(scope: Scope, name: object) -> None:
    if not isinstance(name, str) or not name.strip():
        raise HormeError(f"The mission's name is {name!r}. Give it a name, as text.")
    if name in scope.desires and scope.desires[name].role != "mission":
        role = "a need" if scope.desires[name].role == "need" else "an avoidance"
        raise HormeError(f"{quoted(name)} is {role}, which teaching does not replace. Choose another name.")


def distinct(atoms: Atoms, formulas: Iterable[Formula]) -> Iterator[Formula]:
    """The first formula and its alternatives, leaving out any that only changes or adds to an earlier one."""
    seen: list[set[int]] = []
    for formula in formulas:
        sources = set(atoms.source[leaves(formula)].tolist())
        if not any(earlier <= sources for earlier in seen):
            seen.append(sources)
            yield formula
            if len(seen) > ALTERNATIVES:
                return
