"""One mind from two of the same body: all their experience, and the more practised of each skill."""

from dataclasses import replace

import numpy as np

from horme.arrays import Array
from horme.memory.experience import Experience
from horme.memory.recorded import recognise
from horme.motivation.learning import modelling, review
from horme.motivation.state.mind import Mind, Stream, Working
from horme.motivation.state.repertoire import Repertoire
from horme.purpose import Scope


def merge(mind: Mind, other: Mind) -> None:
    """Add to `mind` all that `other` has, which is not to be used again. A common past counts once."""
    _merge_pasts(mind, other)
    _merge_effects(mind, other)
    _merge_skills(mind, other)
    for key, record in other.records.items():
        mind.records[key] = max(mind.records.get(key, record), record, key=lambda each: each.count)
    for name in ("probes", "ways", "misses"):
        own = getattr(mind, name)
        own |= {key: max(own.get(key, tally), tally, key=len) for key, tally in getattr(other, name).items()}
    mind.pokes |= {key: max(mind.pokes.get(key, tally), tally) for key, tally in other.pokes.items()}
    for name in ("body", "foresight", "discrete"):
        if getattr(mind, name) is None:
            setattr(mind, name, getattr(other, name))
    mind.reviewed = mind.reviewed or other.reviewed
    mind.bookmark, mind.working = None, Working()


def settle(mind: Mind, scope: Scope) -> None:
    """Look over a merged mind's experience as a whole."""
    modelling.remodel(mind, scope)
    mind.working = Working()
    if mind.discrete is False and mind.reviewed:
        review.review(Repertoire(mind, scope), mind.rng(Stream.REVIEW, mind.steps))


def _merge_pasts(mind: Mind, other: Mind) -> None:
    own, theirs = mind.experience, other.experience
    lived = np.array([(each.steps, each.resets) for each in (mind, other)])
    twins = recognise(own, theirs, mind.actions)
    common = _common_past(own, theirs, twins, lived)
    # A recording lacks what only the robot that lived it knew.
    held = np.flatnonzero(twins >= 0)
    own.aims[twins[held]] = np.fmax(own.aims[twins[held]], theirs.aims[held])
    own.blind[twins[held]] |= theirs.blind[held]
    own.recorded[twins[held]] &= theirs.recorded[held]
    if not any(own.add(theirs)) and common[0] == other.steps:
        return
    mind.steps, mind.resets = (lived.sum(0) - common).tolist()
    mind.shown += other.shown
    mind.diary.add(other.diary, delay := mind.steps - other.steps)
    # No goal has stalled for the steps that the other robot took.
    for record in mind.records.values():
        record.postpone(mind.steps - int(lived[0, 0]))
    for record in other.records.values():
        record.postpone(delay)
        record.tests = [[step + delay, *result] for step, *result in record.tests]


def _common_past(own: Experience, theirs: Experience, twins: Array, lived: Array) -> Array:
    """The steps and the resets that both minds count: the episodes that both have as practice."""
    ours, others = ~own.recorded, ~theirs.recorded
    stored = np.array([_count(own, ours), _count(theirs, others)])
    shared = _count(theirs, others & np.isin(twins, np.flatnonzero(ours)))
    # More steps than were lived are recordings from before format 4, taken to be among the shared.
    unmarked = (stored - lived).clip(0) * (stored > lived)[:, :1]
    stored, shared = stored - unmarked, (shared - unmarked.max(0)).clip(0)
    # Steps that were faulty or have been forgotten are common in proportion, in the younger mind.
    younger = lived[:, 0].argmin()
    return np.minimum(shared * lived[younger] // stored[younger].clip(1), lived.min(0))


def _count(experience: Experience, chosen: Array) -> Array:
    """The steps and the episodes of some entries, which make up whole episodes."""
    steps = chosen[experience.steps()].sum()
    return np.array([steps, chosen.sum() - steps])


def _merge_effects(mind: Mind, other: Mind) -> None:
    own, theirs = mind.workspace, other.workspace
    if not theirs or not other.body:
        return
    if not own or not np.array_equal(own.hand, theirs.hand):
        # Each found another hand, and only one can be right: the one that has had more effect.
        if not own or sum(sum(e.results) for e in other.effects) > sum(sum(e.results) for e in mind.effects):
            mind.workspace, mind.effects, mind.body, mind.probes = theirs, other.effects, other.body, {}
        else:
            other.probes = {}
        return
    new = ~np.isin(theirs.positions, own.positions).any(1)
    mind.workspace = replace(
        own,
        positions=np.vstack([own.positions, theirs.positions[new]]),
        switches=np.union1d(own.switches, theirs.switches).astype(int),
    )
    for effect in (each for each in other.effects if each.anchor in mind.workspace.things):
        twin = next((at for at, each in enumerate(mind.effects) if each.is_like(effect, other.body)), None)
        if twin is None:
            mind.effects.append(effect)
        else:
            mind.effects[twin] = max(mind.effects[twin], effect, key=lambda e: (e.proficiency, e.tries))


def _merge_skills(mind: Mind, other: Mind) -> None:
    # Sorted, so that of the skills for one kind of goal the most practised comes last.
    skills = sorted([*other.skills, *mind.skills], key=lambda skill: skill.lessons)
    best = {(review.signature(skill.goals), skill.lasting): skill for skill in skills}
    for focus in other.foci:
        if not (own := mind.focus(focus.condition, focus.lasting)):
            mind.foci.append(focus)
        elif focus.skill and (not own.skill or own.skill.lessons < focus.skill.lessons):
            own.skill, own.anchor = focus.skill, focus.anchor
    for focus in mind.foci:
        if focus.skill:
            focus.skill = best[review.signature(focus.skill.goals), focus.skill.lasting]
