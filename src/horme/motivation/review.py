"""Between steps the robot looks over its experience: it surveys its body, sets up skills, and studies."""

from dataclasses import replace

import numpy as np

from horme.motivation.attention import Attention
from horme.motivation.mind import Focus, Mind, Stream
from horme.purpose import Condition, Desire, Scope
from horme.skills.body import survey
from horme.skills.control import Control
from horme.skills.foresight import learn_foresight
from horme.skills.goals import Margin, Point
from horme.skills.things import Hand, Thing

FIRST_REVIEW = 300  # steps of random action before it
LESSON_EVERY = 25  # steps; up to three times as many for a slow body
CATCH_UP = 150  # lessons
ENOUGH_MOVES = 100  # of a thing, before its skill starts to learn
PATIENCE = 4000  # steps to wait for them

Subject = tuple[Focus, Point | Margin | None]


def wanted(scope: Scope) -> list[Desire]:
    """The desires that practice serves."""
    return [desire for desire in scope.desires.values() if desire.is_sought]


def is_lasting(desire: Desire, stage: Condition) -> bool:
    return desire.hold is None and stage is desire.stages[-1]


def playthings(scope: Scope) -> dict[str, tuple[int, ...]]:
    """What free play attends to: the named features, or else the parts of the observation."""
    named = {f"play {feature.expanded}": feature.columns for feature in scope.features.values()}
    leaves = scope.layout.leaves[:-1]
    return named or {f"play {leaf.name}": tuple(range(leaf.start, leaf.start + leaf.size)) for leaf in leaves}


def foci(mind: Mind, scope: Scope) -> list[Focus | None]:
    """The focus for each thing that the purpose asks for; None where no review has yet made one."""
    keys = [
        (stage.expanded, is_lasting(desire, stage)) for desire in wanted(scope) for stage in desire.stages
    ]
    return [mind.focus(*key) for key in keys or [(name, False) for name in playthings(scope)]]


def reflect(mind: Mind, scope: Scope, practised: Control | None) -> None:
    """After a step: review the experience or take a lesson, if one is due."""
    if mind.steps % 50 == 0 and _is_due(mind, scope):
        review(mind, scope, mind.rng(Stream.REVIEW, mind.steps))
    if mind.steps % LESSON_EVERY or not mind.body:
        return
    rng = mind.rng(Stream.STUDY, mind.steps)
    skills = (
        [practised] if practised else [focus.skill for focus in foci(mind, scope) if focus and focus.skill]
    )
    if skills:
        skill = skills[rng.integers(len(skills))]
        if mind.steps % (LESSON_EVERY * min(skill.stride, 3)) == 0:
            # A skill that begins late has much experience to catch up on.
            behind = skill.lessons < min(mind.steps / LESSON_EVERY / 6, CATCH_UP)
            for _ in range(3 if behind else 1):
                skill.study(mind.experience, mind.body, rng)


def _is_due(mind: Mind, scope: Scope) -> bool:
    if mind.experience.blind.sum() < FIRST_REVIEW * 0.8:
        return False
    return mind.steps >= mind.reviewed + np.clip(mind.reviewed // 3, 200, 10_000) or None in foci(mind, scope)


def review(mind: Mind, scope: Scope, rng: np.random.Generator) -> None:
    mind.body = survey(mind.experience, mind.layout.discrete, mind.body)
    mind.foresight = learn_foresight(mind.experience, mind.body, mind.layout.discrete)
    mind.reviewed = mind.steps
    mind.working.forget()
    attention = Attention(mind.layout, mind.body, mind.experience, rng)
    subjects = [
        _attend(mind, attention, desire, stage) for desire in wanted(scope) for stage in desire.stages
    ]
    subjects = subjects or [_play(mind, attention, *item) for item in playthings(scope).items()]

    alike: dict[tuple[object, bool], list[Subject]] = {}
    for focus, goals in subjects:
        if goals:
            alike.setdefault((_signature(goals), focus.lasting), []).append((focus, goals))
    known = {(_signature(skill.goals), skill.lasting): skill for skill in mind.skills}
    for key, group in alike.items():
        lasting = group[0][0].lasting
        skill = _adjust(mind, known.get(key), _merge([goals for _, goals in group if goals]), lasting)
        skill.calibrate(mind.experience, mind.body, rng)
        for focus, _ in group:
            focus.skill = skill


def _attend(mind: Mind, attention: Attention, desire: Desire, stage: Condition) -> Subject:
    focus = _focus(mind, stage.expanded, is_lasting(desire, stage), attention.things(stage.groups))
    if _waits_for_moves(mind, attention, focus, stage.columns):
        return focus, None
    goals = attention.goals(stage, desire, focus.things)
    if (
        focus.skill
        and _signature(goals) != _signature(focus.skill.goals)
        and mind.record(desire).competence > 0.8
    ):
        return focus, None  # a skill that works is not given up for a better-looking one
    return focus, goals


def _play(mind: Mind, attention: Attention, name: str, columns: tuple[int, ...]) -> Subject:
    focus = _focus(mind, name, False, attention.things((columns,)))
    affected = [column for column in columns if attention.body.affected[column]]
    if not affected or _waits_for_moves(mind, attention, focus, columns):
        return focus, None
    thing = focus.things[0] if focus.things else None
    return focus, attention.free_point(np.sort(thing.columns if thing else affected), thing)


def _focus(mind: Mind, condition: str, lasting: bool, things: list[Thing]) -> Focus:
    if not (focus := mind.focus(condition, lasting)):
        mind.foci.append(focus := Focus(condition, lasting, [], None))
    # A thing once found is not lost to one survey that sees it less clearly.
    found = {frozenset(thing.columns): thing for thing in [*focus.things, *things]}
    focus.things = list(found.values())
    return focus


def _waits_for_moves(mind: Mind, attention: Attention, focus: Focus, columns: tuple[int, ...]) -> bool:
    """Whether the goal is all about things that have hardly moved yet, so there is nothing to learn from."""
    body, rows, steps = attention.body, mind.experience.rows, mind.experience.steps()
    if focus.skill or not focus.things or body.driven[list(columns)].any():
        return False
    hands = [Hand(body, thing.hand) for thing in focus.things]
    return mind.steps < PATIENCE * hands[0].stride and all(
        thing.moved(rows[steps], rows[steps + 1], hand.length).sum() < ENOUGH_MOVES * hand.stride
        for thing, hand in zip(focus.things, hands, strict=True)
    )


def _signature(goals: Point | Margin) -> object:
    """Equal for goals that one skill can serve."""
    return (
        goals.condition.expanded if isinstance(goals, Margin) else (tuple(goals.columns), tuple(goals.hand))
    )


def _merge(group: list[Point | Margin]) -> Point | Margin:
    pooled = np.concatenate([goals.wanted for goals in group])
    points = [goals for goals in group if isinstance(goals, Point)]
    if not points:
        return replace(group[0], wanted=pooled)
    tightest = min(points, key=lambda point: np.log(point.tolerance).sum())
    return replace(tightest, wanted=pooled)


def _adjust(mind: Mind, skill: Control | None, goals: Point | Margin, lasting: bool) -> Control:
    assert mind.body
    columns = np.flatnonzero(mind.body.affected)
    if isinstance(goals, Point):
        columns = goals.hand if len(goals.hand) else goals.columns
    stride = 1 if mind.layout.discrete[columns].any() else mind.body.stride(columns)
    if not skill:
        return Control(mind.layout, mind.actions, goals, stride, lasting)
    # Whatever scales the networks' inputs stays as it was.
    if isinstance(goals, Point) and isinstance(skill.goals, Point):
        skill.goals = replace(
            goals, unit=skill.goals.unit, length=skill.goals.length, steering=skill.goals.steering
        )
    else:
        skill.goals = replace(goals, span=skill.goals.span)
    return skill
