"""What the robot can do and how reliably, and the likely reason for what it cannot, as plain data."""

from collections.abc import Iterator, Sequence
from typing import Literal, TypedDict

import numpy as np

from horme.motivation.acting.plans import blockade, contradiction
from horme.motivation.acting.pursuit import Pursuit
from horme.motivation.practising.curriculum import describe
from horme.motivation.state import aims
from horme.motivation.state.competence import WINDOW, interval
from horme.motivation.state.conflicts import conflicts
from horme.motivation.state.imagination import Imagined, recombinations
from horme.motivation.state.mind import Mind, Stream
from horme.motivation.state.repertoire import DOUBT, Repertoire
from horme.motivation.state.situation import Situation
from horme.motivation.state.standing import standing
from horme.purpose import Desire, Own, Scope
from horme.skills.effects import RECENT, Effect
from horme.words import count

ABLE = 0.8  # the share of recent tests that it must pass
FEW = 5  # tests; fewer settle nothing
STARTS = 3  # remembered ones, from which a plan is tried

Kind = Literal["mission", "need", "own mission", "effect", "thing"]
Cause = Literal[
    "conflict",
    "avoidance",
    "unmoved",
    "never reached",
    "no plan",
    "stalled",
    "few tests",
    "needs a switch",
    "improving",
    "unreliable",
]


class Reason(TypedDict):
    cause: Cause
    text: str  # a sentence or two, with the remedy if there is one


class Ability(TypedDict):
    name: str
    kind: Kind
    key: str | None  # of its record, if it is a desire
    verdict: str  # a desire's standing; else "can do" or "cannot yet"
    passed: int  # of the recent tests
    recent: int
    tests: int  # ever
    interval: tuple[float, float]  # Wilson's, 95%
    reason: Reason | None  # None if the robot can do it


def abilities(mind: Mind, scope: Scope) -> list[Ability]:
    """The user's desires, the robot's own missions, its effects and, in free play, what it cannot move."""
    repertoire = Repertoire(mind, scope)
    clashes = conflicts(scope, mind.experience.rows) if len(mind.experience) else []
    found = [_of_desire(repertoire, desire, clashes) for desire in practised(repertoire)]
    found += [_of_effect(repertoire, effect) for effect in mind.effects]
    if not aims.wanted(scope):
        stirred = {*repertoire.loose(), *(effect.anchor for effect in mind.effects)}
        for anchor in (anchor for anchor in repertoire.things if anchor not in stirred):
            name, probes = f"move {repertoire.name(anchor)}", len(mind.probes.get(str(anchor), ()))
            reason = _unmoved(repertoire, [anchor]) if probes >= DOUBT else _few(probes, "probe")
            found.append(_ability(name, "thing", [], probes, reason))
    return found


def practised(repertoire: Repertoire) -> list[Desire]:
    """The user's desires, and the robot's own: all in free play, and otherwise those it has tested."""
    wanted, mind = aims.wanted(repertoire.scope), repertoire.mind
    own = [] if mind.discrete else aims.own_missions(repertoire)
    imagined = [mission for mission, _, _ in recombinations(repertoire.scope)]
    tested = (m for m in (*own, *imagined) if not wanted or (m.key in mind.records and mind.record(m).count))
    return [*wanted, *tested]


def _ability(
    name: str,
    kind: Kind,
    results: Sequence[int],
    tests: int,
    reason: Reason | None,
) -> Ability:
    return Ability(
        name=name,
        kind=kind,
        key=None,
        verdict="cannot yet" if reason else "can do",
        passed=sum(results),
        recent=len(results),
        tests=tests,
        interval=interval(sum(results), len(results)) if results else (0.0, 1.0),
        reason=reason,
    )


def _is_able(results: Sequence[int]) -> bool:
    return len(results) >= FEW and sum(results) >= ABLE * len(results)


def _of_desire(repertoire: Repertoire, desire: Desire, clashes: list[str]) -> Ability:
    record, verdict = repertoire.mind.record(desire), standing(repertoire.mind, desire)["verdict"]
    results = [met for _, met, _ in record.tests[-WINDOW // 2 :]]
    reason = None if _is_able(results) else next(_reasons(repertoire, desire, verdict, clashes))
    kind: Kind = (
        "own mission"
        if isinstance(desire, Own | Imagined)
        else "need"
        if desire.role == "need"
        else "mission"
    )
    ability = _ability(desire.name, kind, results, record.count, reason)
    ability["key"], ability["verdict"] = desire.key, verdict
    return ability


def _reasons(repertoire: Repertoire, desire: Desire, verdict: str, clashes: list[str]) -> Iterator[Reason]:
    """The explanations that fit, the most telling first. The last fits anything."""
    mind, record = repertoire.mind, repertoire.mind.record(desire)
    results = [met for _, met, _ in record.tests[-WINDOW:]]
    for sentence in clashes:
        if sentence.startswith(f"'{desire.name}' cannot be met"):
            yield Reason(cause="conflict", text=sentence)
    is_hopeless = not any(results[-FEW:]) and len(mind.experience.steps()) > 0
    obstacle = _obstacle(repertoire, desire) if is_hopeless else None
    if obstacle and obstacle.startswith((blockade([]).partition(",")[0], contradiction([]))):
        yield Reason(cause="avoidance", text=f"It is barred: {obstacle}.")
    if is_hopeless and mind.body and not mind.discrete:
        yield from _out_of_reach(repertoire, desire)
    if verdict == "never reached":
        yield Reason(
            cause="never reached",
            text=f"Its goal has not been seen true in {count(mind.steps, 'step')}. Check that it can be, "
            "with `horme check`, or practise for longer.",
        )
    if obstacle:
        yield Reason(cause="no plan", text=f"The robot has no plan: {obstacle}.")
    if record.count < FEW:
        yield _few(record.count, "self-test")
    if verdict == "stalled":
        since = max(record.best_at, record.began)
        yield Reason(
            cause="stalled", text=f"Practice has stalled: it has done no better since step {since:,}."
        )
    for sentence in clashes:
        if f"'{desire.name}'" in sentence and "cannot both" in sentence:
            yield Reason(cause="conflict", text=sentence)
    yield _trend(results)


def _obstacle(repertoire: Repertoire, desire: Desire) -> str | None:
    """Why there is no plan from any of the latest starts of an episode, if there is none."""
    mind, obstacle = repertoire.mind, None
    rng, experience = mind.rng(Stream.EVALUATION), mind.experience
    for start in np.flatnonzero(np.diff(experience.episode, prepend=-1))[-STARTS:]:
        situation = Situation(mind, repertoire.scope, rng, learning=False)
        situation.observe(experience.rows[start])
        pursuit = Pursuit(situation, desire, desire.draw(rng, experience.rows))
        pursuit.observe()
        if not (obstacle := pursuit.obstacle()):
            return None
    return obstacle


def _out_of_reach(repertoire: Repertoire, desire: Desire) -> Iterator[Reason]:
    body, workspace = repertoire.mind.body, repertoire.mind.workspace
    assert body
    for stage in desire.stages:
        read = list(stage.columns)
        things, others = repertoire.touched(stage.columns), set(body.original[read].tolist())
        still = [a for a in things if a not in repertoire.loose() and not repertoire.learned(a)]
        # A thing that the hand is only to reach, or that others are put in, need not move.
        if still and still == things and workspace and others.isdisjoint(workspace.hand.tolist()):
            yield _unmoved(repertoire, still)
        elif (
            read
            and not stage.uses_previous
            and not body.affected[read].any()
            and read[-1] < len(body.low) - 1
        ):
            name = repertoire.scope.name(read)
            yield Reason(cause="unmoved", text=f"Nothing that the robot has done affects {name}.")


def _unmoved(repertoire: Repertoire, anchors: list[int]) -> Reason:
    probes = sum(len(repertoire.mind.probes.get(str(anchor), ())) for anchor in anchors)
    names = " or ".join(map(repertoire.name, anchors))
    return Reason(cause="unmoved", text=f"It has found no way to move {names}, in {count(probes, 'probe')}.")


def _few(tests: int, noun: str) -> Reason:
    had = f"only {count(tests, noun)}" if tests else f"no {noun}"
    return Reason(cause="few tests", text=f"It has had {had}. Practise more.")


def _trend(results: Sequence[int]) -> Reason:
    half = len(results) // 2
    earlier, later = np.mean(results[:half]), np.mean(results[half:])
    if later > earlier + 0.1:
        text = f"It is still improving, from {earlier:.0%} to {later:.0%} over its last {len(results)} tests."
        return Reason(cause="improving", text=f"{text} Practise more.")
    how = "It works only some of the time" if any(results) else "None of its recent tests succeeded"
    return Reason(cause="unreliable", text=f"{how}, and nothing is known to be in its way. Practise more.")


def _of_effect(repertoire: Repertoire, effect: Effect) -> Ability:
    results = effect.results[-RECENT:]
    if _is_able(results):
        reason = None
    elif len(results) < FEW:
        reason = _few(len(results), "test")
    elif effect.needs:
        switches = " and ".join(repertoire.scope.name([column]) for column in effect.needs)
        reason = Reason(cause="needs a switch", text=f"It mostly fails unless {switches} is set first.")
    else:
        reason = _trend(effect.results)
    return _ability(describe(repertoire, effect), "effect", results, effect.tries, reason)
