"""`horme show`."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Annotated, Any

import typer

from horme.cli import sections
from horme.cli.options import Domain, Json, Memory, OtherPurpose
from horme.cli.running import Result
from horme.cli.settings import Settings, read_settings
from horme.cli.text import Flow, Part, Table, count, numbers, paragraphs
from horme.errors import HormeError

if TYPE_CHECKING:
    from horme.motivation.rehearsal import Answer
    from horme.skills.operators.wording import Operator

OPERATORS = 36  # shown without --all
CHOICES = 5
WIDTH = 80

Entry = Mapping[str, Any]


def show(
    memory: Memory,
    goal: Annotated[
        str | None, typer.Argument(metavar="[GOAL]", help="A desire's name, or any condition in quotes.")
    ] = None,
    settings: Settings = None,
    purpose: OtherPurpose = None,
    domain: Domain = None,
    everything: Annotated[bool, typer.Option("--all", help="Show every operator and recent choice.")] = False,
    as_json: Json = False,
) -> Result:
    """Show what the robot has learned, and why it chose as it did.

    Given a GOAL, say whether it can meet that, with what chance and by which steps, or why not.
    It needs no world, and the memory does not change.
    """
    from horme.robot import load

    if (given := read_settings(settings or [])) and goal is None:
        raise HormeError("--set gives a value to a goal's variable. Name the goal too.")
    with load(memory, purpose=purpose, domain=domain, inherit=False) as robot:
        if goal is not None:
            answer = robot.answer(goal, **given)
            return Result(list(_answer(answer)), answer, width=WIDTH)
        account = {"memory": str(memory), **robot.account()}
    recent = account["recent_choices"]
    text = paragraphs(
        [sections.holdings(account)],
        sections.standings(account["desires"]),
        sections.conflicts(account["conflicts"]),
        sections.violations(account["violations"]),
        _operators(account["operators"], None if everything else OPERATORS),
        _effects(account["effects"]),
        _skills(account["skills"]),
        _contexts(account["contexts"]),
        _choices(recent if everything else recent[-CHOICES:], account["choices"]),
    )
    return Result(text, account, width=WIDTH)


def _answer(answer: "Answer") -> Iterator[Part]:
    if not answer["can"]:
        yield Flow("", [f"It cannot meet '{answer['goal']}':", f"{answer['why_not']}."])
        return
    taking = f"in about {count(round(answer['steps'] or 0), 'step')}."
    yield Flow(
        "", [f"It can meet '{answer['goal']}',", f"with a chance of {_percent(answer['chance'])},", taking]
    )
    runs = [(step, len(list(run))) for step, run in groupby(answer["plan"])]
    for number, (step, times) in enumerate(runs, 1):
        yield Flow(f"  {number}. ", [step + f", {times} times" * (times > 1)])
    if answer["why_not"]:
        yield Flow("", ["Where it fails,", f"{answer['why_not']}."])


def _effects(effects: Sequence[Entry]) -> Iterator[Part]:
    rows = [
        (one["name"], f"{one['found']:,}", f"{one['proficiency']:.0%}", ", ".join(one["needs"]) or "-")
        for one in effects
    ]
    if rows:
        yield Table(["Effect", "Found at step", "Proficiency", "Needs"], rows)


def _operators(operators: Sequence["Operator"], most: int | None) -> Iterator[Part]:
    if not operators:
        return
    yield "Operators: what each action does, and with what chance"
    # The `when` keeps the outcomes of one rule together.
    shown = sorted(operators, key=lambda one: (-one["tries"], one["when"], -one["chance"]))[:most]
    for action in dict.fromkeys(one["action"] for one in operators):
        if own := [one for one in shown if one["action"] == action]:
            yield f"  action {action}"
        for (when, tries), outcomes in groupby(own, itemgetter("when", "tries")):
            tests = [f"{'and' if number else 'when'} {test}" for number, test in enumerate(when)]
            tried = f"({tries:,} {'try' if tries == 1 else 'tries'})"
            yield Flow("    ", [*(tests or ["always"]), tried])
            for one in outcomes:
                effects = _commas(one["effects"]) or ["no steady effect"]
                yield Flow(f"      {_percent(one['chance']):>4}  ", effects)
    if hidden := len(operators) - len(shown):
        yield f"  These are the {len(shown)} most tried. --all shows {hidden:,} more."


def _skills(skills: Sequence[Entry]) -> Iterator[Part]:
    if skills:
        yield "Skills"
    for skill in skills:
        yield Flow("  achieves ", [skill["achieves"]])
        if skill["by_moving"]:
            yield Flow("    by moving  ", [skill["by_moving"]])
        if span := skill["range"]:
            yield Flow("    over       ", [numbers(span["low"], 3), f"to {numbers(span['high'], 3)}"])
        yield Flow("    serves     ", _commas(skill["serves"]) or ["no desire of this purpose"])


def _contexts(accounts: Sequence[Entry]) -> Iterator[Part]:
    # A mean over all steps tells no contexts apart.
    telling = [
        account
        for account in accounts
        if any((one["occasion"], one["condition"]) != ("any step", "True") for one in account["contexts"])
    ]
    if telling:
        yield "Contexts: where each desire pays, and how much on average"
    for account in telling:
        fit = [] if account["fit"] is None else [f"(fit {account['fit']:.2f})"]
        yield Flow("  ", [f"{account['desire']}: paid on {count(account['paid'], 'step')}", *fit])
        for occasion, contexts in groupby(account["contexts"], itemgetter("occasion")):
            yield Flow("    ", [occasion])
            for one in contexts:
                condition = "in any state" if one["condition"] == "True" else f"when {one['condition']}"
                support = f"({count(one['steps'], 'step')}{', tentative' if one['tentative'] else ''})"
                yield Flow(f"      {numbers(one['payoff'], 3):>7}  ", [condition, support])


def _choices(recent: Sequence[Entry], total: int) -> Iterator[Part]:
    if recent:
        yield f"Choices: the last {len(recent)} of {total:,}, with * on the option chosen"
        rows = [
            ("" if number else f"{choice['step']:,}", *cells)
            for choice in recent
            for number, cells in enumerate(_options(choice))
        ]
        yield Table(["Step", "Option", "Desirability", "Priority x expected payoff = term"], rows)


def _options(choice: Entry) -> Iterator[tuple[str, str, str]]:
    """Rows for one choice, with the chosen option first and the others by desirability."""
    chosen, options = choice["desire"], choice["options"]
    if choice["urgent"]:
        yield f"* {chosen}", "-", "set out in time to refill"
        return
    sums = {name: sum(p * payoff for p, payoff in terms.values()) for name, terms in options.items()}
    for name in sorted(options, key=lambda name: (name != chosen, -sums[name])):
        first, *others = (
            f"{desire}: {numbers(priority, 3)} x {numbers(payoff, 3)} = {numbers(priority * payoff, 3)}"
            for desire, (priority, payoff) in options[name].items()
        )
        yield f"{'*' if name == chosen else ' '} {name}", numbers(sums[name], 3), first
        yield from (("", "", term) for term in others)
        if name == chosen and choice["goal"]:
            yield "", "", f"to try {choice['goal']}"


def _commas(items: Sequence[str]) -> list[str]:
    return [*(f"{item}," for item in items[:-1]), *items[-1:]]


def _percent(chance: float) -> str:
    """Never rounded to certainty."""
    return "<1%" if 0 < chance < 0.01 else ">99%" if 0.99 < chance < 1 else f"{chance:.0%}"
