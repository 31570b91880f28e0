"""Between steps the robot looks over its experience: it surveys its body, sets up skills, and studies."""

from dataclasses import replace
from functools import partial

import numpy as np

from horme.arrays import Array
from horme.motivation.acting.attention import Attention
from horme.motivation.learning import imitation
from horme.motivation.state.aims import is_lasting, missions, wanted
from horme.motivation.state.avoidance import breaks
from horme.motivation.state.mind import Focus, Mind, Stream
from horme.motivation.state.repertoire import Repertoire
from horme.purpose import Condition, Desire, Own, Scope
from horme.skills.body import BABBLE, find_lag, survey
from horme.skills.control import Control, Lent
from horme.skills.foresight import learn_foresight
from horme.skills.goals import Margin, Point
from horme.skills.things import Hand, Thing
from horme.skills.workspace import Workspace, survey_workspace

GLANCE = 90  # steps of random action before the first review, for a plain body
LESSON_EVERY = 25  # steps; up to three times as many for a slow body
CATCH_UP = 150  # lessons
ENOUGH_MOVES = 100  # of a thing, before its skill starts to learn
PATIENCE = 4000  # steps to wait for them

Subject = tuple[Focus, Point | Margin | None]


def reflect(repertoire: Repertoire, practised: Control | Lent | None) -> None:
    """After a step: review the experience or take a lesson, if one is due."""
    mind = repertoire.mind
    if mind.steps % 50 == 0 and _is_due(repertoire):
        review(repertoire, mind.rng(Stream.REVIEW, mind.steps))
    if mind.steps % LESSON_EVERY or not mind.reviewed or not mind.body:
        return
    # The range grows between reviews, and goals are looked for within it.
    latest = mind.experience.rows[-2 * LESSON_EVERY :]
    low, high = np.minimum(mind.body.low, latest.min(0)), np.maximum(mind.body.high, latest.max(0))
    mind.body = replace(mind.body, low=low, high=high)
    rng = mind.rng(Stream.STUDY, mind.steps)
    if skills := [practised] if practised else needed(repertoire):
        skill = skills[rng.integers(len(skills))]
        if mind.steps % (LESSON_EVERY * min(skill.stride, 3)) == 0:
            # A skill that begins late has much experience to catch up on.
            behind = skill.lessons < min(mind.steps / LESSON_EVERY / 6, CATCH_UP)
            for _ in range(3 if behind else 1):
                mind.working.study(
                    partial(skill.study, mind.experience, mind.body, rng, partial(breaks, repertoire.scope))
                )


def _stages(repertoire: Repertoire) -> list[tuple[Desire, Condition]]:
    return [(desire, stage) for desire in missions(repertoire) for stage in desire.stages]


def needed(repertoire: Repertoire) -> list[Control | Lent]:
    """The skills for whatever no quick way does well enough."""
    skills = []
    for desire, stage in _stages(repertoire):
        skill = repertoire.skill(repertoire.mind.focus(stage.expanded, lasting := is_lasting(desire, stage)))
        if skill and (lasting or not repertoire.is_enough(repertoire.parts(stage))):
            skills.append(skill)
    return skills


def _is_due(repertoire: Repertoire) -> bool:
    mind = repertoire.mind
    if not mind.reviewed:  # an inherited body is no reason to skip looking at this one
        blind = mind.experience.blind.sum()
        # Demonstrations show the things and their ranges, which leaves only the body to find.
        return bool(blind >= BABBLE or (blind >= GLANCE / (2 if mind.shown else 1) and _is_plain(repertoire)))
    return (
        bool(mind.shown and mind.workspace)
        or mind.steps >= mind.reviewed + np.clip(mind.reviewed // 3, 200, 10_000)
        or any(
            not mind.focus(stage.expanded, is_lasting(desire, stage)) for desire, stage in _stages(repertoire)
        )
    )


def _is_plain(repertoire: Repertoire) -> bool:
    """Whether there is a hand that answers at once to the actions, with things about it."""
    mind = repertoire.mind
    if mind.actions.choices:
        return False
    body = survey(mind.experience, mind.layout)
    workspace = survey_workspace(mind.layout, body, mind.experience, _named(repertoire.scope), None)
    return bool(workspace and workspace.up.any() and Hand(body, workspace.hand).momentum < 0.6)


def _named(scope: Scope) -> list[tuple[int, ...]]:
    stages = [stage for desire in wanted(scope) for stage in desire.stages]
    return [group for each in (*scope.features.values(), *stages) for group in each.groups]


def review(repertoire: Repertoire, rng: np.random.Generator) -> None:
    mind, scope = repertoire.mind, repertoire.scope
    handled = [c for anchor, own in repertoire.things.items() if repertoire.handle(anchor) for c in own]
    # What recordings have suggested gives way to the first survey that the robot makes for itself.
    is_guess = not mind.reviewed and len(mind.experience.steps()) > mind.steps
    mind.experience.lag = find_lag(mind.experience)
    mind.body = survey(mind.experience, mind.layout, None if is_guess else mind.body, handled)
    mind.foresight = learn_foresight(mind.experience, mind.body, mind.layout.discrete)
    mind.reviewed = mind.steps
    mind.working.forget()
    _settle(mind, survey_workspace(mind.layout, mind.body, mind.experience, _named(scope), mind.workspace))
    imitation.take_up(mind)

    attention = Attention(mind.layout, mind.body, mind.experience, rng)
    alike: dict[tuple[object, bool], list[Subject]] = {}
    for desire, stage in _stages(repertoire):
        focus, goals = _attend(repertoire, attention, desire, stage)
        if goals:
            focus.anchor, goals = _shared(repertoire, goals)
            alike.setdefault((signature(goals), focus.lasting), []).append((focus, goals))
    known = {(signature(skill.goals), skill.lasting): skill for skill in mind.skills}
    for key, group in alike.items():
        lasting = group[0][0].lasting
        skill = _adjust(mind, known.get(key), _merge([goals for _, goals in group if goals]), lasting)
        skill.calibrate(mind.experience, mind.body, rng, _ignored(repertoire, skill.goals))
        for focus, _ in group:
            focus.skill = skill


def _settle(mind: Mind, workspace: Workspace | None) -> None:
    """Adopt a new survey of the workspace, and drop the effects that it shows to have been mistaken."""
    is_same = workspace and mind.workspace and np.array_equal(workspace.hand, mind.workspace.hand)
    if workspace and is_same:
        mastered = [e.column for e in mind.effects if e.kind == "switch" and e.proficiency > 0.5]
        workspace = replace(workspace, switches=np.union1d(workspace.switches, mastered).astype(int))
        columns = (-1, *workspace.switches)
        mind.effects = [e for e in mind.effects if e.anchor in workspace.things and e.column in columns]
        if mind.workspace and not np.array_equal(workspace.up, mind.workspace.up):
            mind.probes = {}  # the first probes of a thing come from above, and these did not
    else:
        mind.effects, mind.probes = [], {}
    mind.workspace = workspace


def _attend(repertoire: Repertoire, attention: Attention, desire: Desire, stage: Condition) -> Subject:
    mind, lasting = repertoire.mind, is_lasting(desire, stage)
    groups = (stage.columns,) if isinstance(desire, Own) else stage.groups
    focus = _focus(mind, stage.expanded, lasting, attention.things(groups))
    if len(things := repertoire.touched(stage.columns)) > 1 and not lasting and not mind.actions.choices:
        # Several that move are a matter for a chain, and it takes a while to see how many do.
        loose = len(set(things) & set(repertoire.loose()))
        if loose > 1 or (not loose and mind.steps < PATIENCE):
            return focus, None
    if _waits_for_moves(mind, attention, focus, stage.columns):
        return focus, None
    parts = [] if lasting else repertoire.parts(stage)
    if focus.skill and any(part.kind == "thing" for part in parts) and repertoire.is_enough(parts):
        return focus, None  # its networks are idle, and fitting their goals is most of a review's cost
    if isinstance(desire, Own):
        return focus, attention.free_point(np.array(stage.columns), focus.things[0] if focus.things else None)
    goals = attention.goals(stage, desire, focus.things)
    if (
        focus.skill
        and focus.skill.lessons
        and signature(_shared(repertoire, goals)[1]) != signature(focus.skill.goals)
        and mind.record(desire).competence > 0.8
    ):
        return focus, None  # a skill that works is not given up for a better-looking one
    return focus, goals


def _shared(repertoire: Repertoire, goals: Point | Margin) -> tuple[int | None, Point | Margin]:
    """The goals' thing, and the same goals for the first of its kind, whose skill they all share."""
    anchor, mind = repertoire.anchor(goals), repertoire.mind
    if anchor is None or not (kin := repertoire.kin(anchor)):
        return anchor, goals
    assert mind.workspace and mind.body and isinstance(goals, Point)
    trained = (repertoire.anchor(skill.goals) for skill in mind.skills if skill.lessons)
    first = next((a for a in trained if a is not None and a in (anchor, *kin)), min(anchor, *kin))
    return anchor, replace(
        goals, columns=mind.workspace.swap(anchor, first)[mind.body.original[goals.columns]]
    )


def _ignored(repertoire: Repertoire, goals: Point | Margin) -> Array:
    """Noise, and for a thing's skill the other things."""
    body, workspace, anchor = repertoire.mind.body, repertoire.mind.workspace, repertoire.anchor(goals)
    assert body
    ignored = ~body.affected & ~body.resting & (body.pace > 1.2 * body.spread)
    if workspace and anchor is not None:
        ignored |= (workspace.owner >= 0) & (workspace.owner != anchor)
    ignored[goals.columns] = False
    return ignored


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


def signature(goals: Point | Margin) -> object:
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
