"""Additions to a purpose that have been checked, and wait for the user's consent."""

import io
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from ruamel.yaml import YAML

from horme.arrays import Array
from horme.errors import HormeError
from horme.motivation.state.appraisal import holds
from horme.motivation.state.conflicts import conflicts
from horme.motivation.state.mind import Mind
from horme.purpose import Desire, Scope
from horme.purpose.limits import MAX_FILE_BYTES
from horme.teaching.pupil import Pupil
from horme.teaching.words_vocabulary import Vocabulary

MOST_STATES = 10_000

State = dict[str, Any]


class Evidence(NamedTuple):
    """A goal, or its last stage, on remembered states. Each state gives the features that it reads."""

    share: float | None  # of the states in which it holds
    holds: list[State]
    fails: list[State]
    variables: State  # as drawn for these states


class Proposal:
    """Nothing changes until `adopt` is called.

    Attributes:
        additions: new `kinds`, `missions`, `needs` and `avoid`, as in a purpose file.
        text: the same, as YAML.
        evidence: example states for each new desire.
        notices: reasons to look twice.
    """

    def __init__(
        self, robot: Pupil, vocabulary: Vocabulary, additions: dict[str, Any], notices: Sequence[str] = ()
    ) -> None:
        self._robot, self._purpose, self.additions = robot, robot.purpose, additions
        scope = robot.purpose.extended(additions, robot.domain).bind(robot.mind.layout, robot.domain)
        desires = [desire for name, desire in scope.desires.items() if name not in robot.scope.desires]
        for stage in (stage for desire in desires for stage in desire.stages):
            if not stage.columns:
                raise HormeError(f"the goal '{stage.text}' reads nothing that the robot observes")
        rows, previous = remembered(robot.mind)
        self.evidence = {desire.name: _evidence(desire, vocabulary, rows, previous) for desire in desires}
        self.notices = [*notices, *self._doubts(scope, rows)]
        yaml = YAML()
        yaml.width, yaml.default_flow_style = MAX_FILE_BYTES, False
        yaml.dump(_with_flat_lists(additions), stream := io.StringIO())
        self.text = stream.getvalue()

    def __repr__(self) -> str:
        return self.text + "".join(f"# {notice}\n" for notice in self.notices)

    def adopt(self) -> None:
        """Add it to the robot's purpose. `robot.save` then keeps it."""
        if self._robot.purpose is not self._purpose:
            raise HormeError("The purpose has changed since this was proposed. Ask for a new proposal.")
        self._robot.adopt(**self.additions)

    def _doubts(self, scope: Scope, rows: Array) -> Iterator[str]:
        for name, evidence in self.evidence.items():
            if evidence.share == 0:
                yield f"'{name}' holds in no remembered state. Check its names and numbers."
            elif evidence.share == 1:
                yield f"'{name}' holds in every remembered state. Check that it is not the wrong way round."
        if len(rows) and self.evidence:
            yield from (
                text for text in conflicts(scope, rows) if any(f"'{n}'" in text for n in self.evidence)
            )
        domain = self._robot.domain
        if set(self._purpose.domains) - {domain} and (self.evidence or domain is None):
            yield "This applies in the purpose's other domains too. Try each with `horme check --domain`."


def remembered(mind: Mind) -> tuple[Array, Array]:
    """States from all over the robot's experience, and the state before each."""
    experience = mind.experience
    index = np.sort(np.random.default_rng(0).permutation(len(experience))[:MOST_STATES])
    return experience.rows[index], experience.before(index)


def _evidence(desire: Desire, vocabulary: Vocabulary, rows: Array, previous: Array) -> Evidence:
    if not len(rows):
        return Evidence(None, [], [], {})
    variables, goal = desire.draw(np.random.default_rng(0), rows), desire.stages[-1]
    true, gap = holds(desire, rows, previous, variables), np.abs(goal.margin(rows, previous, variables))
    columns = {*goal.columns, *(desire.when.columns if desire.when else ())}
    read = {text: name for text, name in vocabulary.names.items() if name.columns & columns}
    shown = {text: name for text, name in read.items() if name.columns <= columns} or read

    def states(side: Array) -> list[State]:
        """A typical one, and one near the boundary. The very nearest would print alike on both sides."""
        order = np.flatnonzero(side)[np.argsort(gap[side], kind="stable")]
        picked = [
            {text: name.values[i].tolist() for text, name in shown.items() if name.whole not in shown}
            for i in (order[[len(order) // 2, len(order) // 10]] if len(order) else ())
        ]
        return picked[:1] if picked[:1] == picked[1:] else picked

    drawn = {name: value.tolist() for name, value in variables.items()}
    return Evidence(float(true.mean()), states(true), states(~true), drawn)


def _with_flat_lists(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _with_flat_lists(value) for key, value in data.items()}
    if isinstance(data, list):
        data = YAML().seq(data)
        data.fa.set_flow_style()
    return data
