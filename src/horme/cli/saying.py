"""`horme teach --say` and `--kind`."""

import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from horme.cli import running
from horme.cli.running import FAILED, Result
from horme.cli.text import Part, numbers, paragraphs, render
from horme.cli.writing import changing
from horme.errors import HormeError

if TYPE_CHECKING:
    from horme.robot import Robot
    from horme.teaching.words_proposal import Evidence, Proposal, State

Sentence = Annotated[
    str | None, typer.Option("--say", metavar="SENTENCE", help="Say what you want, to a language model.")
]
Kinds = Annotated[
    list[str] | None,
    typer.Option("--kind", metavar="NOUN", help="Match a kind, such as fruit, to objects. Repeatable."),
]
EndpointUrl = Annotated[
    str | None,
    typer.Option(
        "--endpoint",
        metavar="URL",
        help="An OpenAI-compatible server; by default HORME_ENDPOINT. Its key is read from HORME_API_KEY.",
    ),
]
Model = Annotated[
    str | None, typer.Option("--model", metavar="NAME", help="The endpoint's model; by default HORME_MODEL.")
]
Timeout = Annotated[
    float | None, typer.Option("--timeout", metavar="S", help="Seconds to wait for it; by default 120.")
]
Download = Annotated[
    bool, typer.Option("--download", help="Fetch the embedding model (90 MB) from Hugging Face if need be.")
]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Adopt the proposal without being asked.")]


def say(
    memory: Path,
    sentence: str | None,
    endpoint: str | None = None,
    model: str | None = None,
    yes: bool = False,
    *,
    kinds: Sequence[str] | None = None,
    timeout: float | None = None,
    download: bool = False,
    domain: str | None = None,
) -> Result:
    """Propose what a sentence asks, or else some kinds, and adopt that if the user confirms."""
    from horme.memory import folder

    propose = _proposer(sentence, kinds, endpoint, model, timeout, download)
    with changing(memory, domain) as robot:
        proposal = propose(robot)
        shown, asked = _words(proposal), not yes and sys.stdin is not None and sys.stdin.isatty()
        if adopted := _confirms(shown) if asked else yes:
            proposal.adopt()
            robot.save(memory)
    if adopted:
        verdict = f"Adopted. To edit it, open {memory / folder.PURPOSE}."
    else:
        verdict = "Not adopted." if asked else "Not adopted: there is no terminal to ask at. Add --yes."
    data = {
        "memory": str(memory),
        "adopted": adopted,
        "additions": proposal.additions,
        "evidence": {name: evidence._asdict() for name, evidence in proposal.evidence.items()},
        "notices": proposal.notices,
    }
    return Result(paragraphs([] if asked else shown, [verdict]), data, 0 if adopted else FAILED)


def _proposer(
    sentence: str | None,
    kinds: Sequence[str] | None,
    url: str | None,
    model: str | None,
    timeout: float | None,
    download: bool,
) -> Callable[["Robot"], "Proposal"]:
    from horme.teaching.language import Endpoint
    from horme.teaching.words import interpret, match_kinds

    if sentence is None:
        return lambda robot: match_kinds(robot, kinds or (), download=download)
    if kinds:
        raise HormeError("Give --say or --kind, not both. A sentence's own nouns are matched anyway.")
    endpoint = Endpoint(url, model, timeout=timeout)

    def ask(robot: "Robot") -> "Proposal":
        running.say(f"Asking {endpoint.url}.")
        return interpret(robot, sentence, endpoint, download=download)

    return ask


def _confirms(shown: list[Part]) -> bool:
    running.say("\n".join([*render(shown, None), ""]))
    print("Adopt this? [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _words(proposal: "Proposal") -> list[Part]:
    return paragraphs(
        proposal.text.rstrip("\n").split("\n"),
        *(_examples(name, evidence) for name, evidence in proposal.evidence.items()),
        [f"Notice: {notice}" for notice in proposal.notices],
    )


def _examples(name: str, evidence: "Evidence") -> Iterator[str]:
    if evidence.share is None:
        yield f"{name} has no example states: the robot has not practised yet."
        return
    drawn = f", with {_state(evidence.variables)}" if evidence.variables else ""
    yield f"{name} holds in {100 * evidence.share:.3g}% of remembered states{drawn}."
    yield from (f"  true:  {_state(state)}" for state in evidence.holds)
    yield from (f"  false: {_state(state)}" for state in evidence.fails)


def _state(state: "State") -> str:
    import numpy as np

    # Rounded against the largest element, so that a position reads 0 and not 1.2e-17.
    tidy = {name: np.where(np.abs(v) < 1e-4 * np.abs(v).max(), 0, v) for name, v in state.items()}
    return ", ".join(f"{name} = {numbers(value, 3)}" for name, value in tidy.items())
