"""`horme teach`."""

import itertools
import sys
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from horme.cli import saying
from horme.cli.options import Domain, Json, Memory, Move, whole_number
from horme.cli.running import Result, say
from horme.cli.text import Part, Table, command_line, count, numbers, paragraphs
from horme.cli.writing import changing
from horme.errors import HormeError

if TYPE_CHECKING:
    from horme.purpose import Scope
    from horme.teaching.alignment import Alignment, Competence
    from horme.teaching.lesson import Lesson

NEAREST_PAIRS = 4  # whose distances are shown with a state


def teach(
    memory: Memory,
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="The mission's name.")] = None,
    examples: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="States that fulfil it, or episodes that end so: CSV, JSON or Excel."
        ),
    ] = None,
    counterexamples: Annotated[Path | None, typer.Option(metavar="FILE", help="States that do not.")] = None,
    ask: Annotated[
        bool, typer.Option("--ask", help="Show states, and ask whether each is well done.")
    ] = False,
    questions: Annotated[
        int, typer.Option(parser=whole_number(1), metavar="N", help="How many to ask.")
    ] = 30,
    against: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Measure the mission against this true purpose.")
    ] = None,
    episodes: Annotated[
        int, typer.Option(parser=whole_number(0), metavar="N", help="For each competence; 0 needs no world.")
    ] = 20,
    demonstrations: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Episodes to learn from. With NAME, they teach it too."),
    ] = None,
    sentence: saying.Sentence = None,
    kinds: saying.Kinds = None,
    endpoint: saying.EndpointUrl = None,
    model: saying.Model = None,
    timeout: saying.Timeout = None,
    download: saying.Download = False,
    yes: saying.Yes = False,
    domain: Domain = None,
    as_json: Json = False,
    move: Move = False,
) -> Result:
    """Teach a mission by example, feedback, words or demonstration, or measure one against your purpose.

    The mission is written into DIR's purpose, where you can read and edit it. Teaching needs no world.
    """
    from horme.purpose import read_purpose
    from horme.robot import load

    is_teaching = bool(examples or counterexamples or ask)
    if sentence is not None or kinds:
        if name or is_teaching or against or demonstrations:
            raise HormeError(
                "--say and --kind take no NAME and no other way of teaching. Give one at a time."
            )
        return saying.say(
            memory,
            sentence,
            endpoint,
            model,
            yes,
            kinds=kinds,
            timeout=timeout,
            download=download,
            domain=domain,
        )
    if demonstrations:
        if is_teaching or against:
            raise HormeError("--demonstrations takes no other way of teaching. Give one at a time.")
        return _imitate(memory, name, demonstrations, domain)
    if not is_teaching and not against:
        raise HormeError(
            "There is nothing to teach from. Give --examples FILE, --ask, --say SENTENCE, "
            "--demonstrations FILE or --against FILE."
        )
    if name is None:
        raise HormeError(f"The mission has no name. Give one: {command_line('teach', memory, 'NAME')} ...")
    if against:
        read_purpose(against)  # a faulty file is refused before any question is asked
    sections: list[list[Part]] = []
    data: dict[str, Any] = {"name": name}
    with (
        changing(memory, domain, move=move)
        if is_teaching
        else load(memory, domain=domain, move=move) as robot
    ):
        if is_teaching:
            asking = _at_the_terminal(robot.scope, questions) if ask else None
            lesson = robot.teach(name, examples, counterexamples, ask=asking, questions=questions)
            robot.save(memory)
            sections += _taught(lesson, memory)
            data |= asdict(lesson)
        if against:
            data["alignment"] = robot.alignment(name, against, episodes=episodes)
            sections.append([_aligned(data["alignment"])])
    return Result(paragraphs(*sections), data)


def _imitate(memory: Path, name: str | None, demonstrations: Path, domain: str | None) -> Result:
    with changing(memory, domain) as robot:
        before = len(robot.mind.experience)
        lesson = robot.imitate(demonstrations, name)
        robot.save(memory)
    added = len(robot.mind.experience) - before
    text = paragraphs(
        [f"Remembered {count(added, 'observation')}."], *(_taught(lesson, memory) if lesson else [])
    )
    return Result(text, {"observations": added, **(asdict(lesson) if lesson else {})})


def _at_the_terminal(scope: "Scope", questions: int) -> Callable[[Any], bool | None]:
    from horme.teaching.feedback import verdict

    turns = itertools.count(1)

    def ask(observation: Any) -> bool | None:
        say(f"\nState {next(turns)} of {questions}")
        for text, value in _readings(scope, observation):
            say(f"  {text} = {numbers(value, 3)}")
        while True:
            print("Well done? (yes, no or stop) ", end="", file=sys.stderr, flush=True)
            line = sys.stdin.readline()
            if not line or line.strip().casefold() in ("stop", "quit", "q"):
                say("")
                return None
            try:
                return verdict(line)
            except HormeError:
                say("Type 'well done' or y, 'no' or n, or 'stop'.")

    return ask


def _readings(scope: "Scope", observation: Any) -> Iterator[tuple[str, Any]]:
    """Every feature, and the least distances, which are hard to tell from coordinates."""
    from horme.teaching.parts import alike, parts, points

    row, named = scope.layout.flatten(observation)[None], parts(scope)

    def reading(text: str) -> tuple[str, Any]:
        return text, scope.expression(text).value(row)[0]

    yield from (reading(part.text) for part in named)
    pairs = alike([place for place in points(named) if not place.is_guess])
    distances = (reading(f"distance({a.text}, {b.text})") for a, b in pairs)
    yield from sorted(distances, key=lambda each: each[1])[:NEAREST_PAIRS]


def _taught(lesson: "Lesson", memory: Path) -> list[list[Part]]:
    from horme.memory.folder import PURPOSE

    others = [f"  {goal}" for goal in lesson.alternatives]
    return [
        [f"Adopted the mission '{lesson.name}':", f"  {lesson.goal}", *lesson.notes],
        ["Others that fit, the likeliest first:", *others] if others else [],
        [
            f"Edit it in {memory / PURPOSE}.",
            f"Try it:      {command_line('do', memory, lesson.name)}",
            f"Practise it: {command_line('live', memory, '--minutes', 1)}",
        ],
    ]


def _aligned(found: "Alignment") -> Table:
    def share(value: float | None) -> str:
        return "-" if value is None else f"{value:.0%}"

    def tried(result: "Competence | None") -> tuple[str, str]:
        if not result:
            return "-", "no episodes"
        low, high = result["interval"]
        return share(
            result["competence"]
        ), f"{result['episodes']:,} episodes; 95% interval {low:.0%} to {high:.0%}"

    rows = [
        ("Precision", share(found["precision"]), f"{found['in_mission']:,} states that meet the mission"),
        ("Recall", share(found["recall"]), f"{found['in_purpose']:,} states that meet the purpose"),
        ("At least one way", *tried(found["at_least_one"])),
        ("Every way", *tried(found["every"])),
    ]
    return Table(("Measure", "Share", "Of"), rows)
