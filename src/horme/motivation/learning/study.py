"""Learning from recorded episodes, with no world: remember them, find the body in them, and take lessons."""

import copy
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from horme.arrays import Array, thin
from horme.memory.experience import Experience
from horme.motivation.learning import imitation, review
from horme.motivation.state.avoidance import breaks
from horme.motivation.state.mind import Mind, Stream
from horme.motivation.state.repertoire import Repertoire
from horme.purpose import Scope
from horme.skills.body import BABBLE
from horme.skills.control import Control, Lent
from horme.skills.operators.sensors import suits_operators

LESSONS = 300, 2000  # for each skill: enough to converge on a small recording, and the most for a large one
AMPLE = 5000  # steps
SHOWN = 20  # episodes that are kept as demonstrations
STRETCH = 50  # steps that are judged together
SAMPLE = 6000
FRESH = 0.05  # the least variance, in each dimension, of what is new in a random action; uniform has 0.33
UNFORESEEN = 0.9  # and the least share of that which the state leaves unexplained


def take_in(mind: Mind, scope: Scope, episodes: Sequence[imitation.Recording]) -> int:
    """Remember the new episodes, and set up whichever kind of skill suits them. Returns the steps added."""
    experience, kept = mind.experience, len(mind.shown)
    added, begun = imitation.watch(mind, episodes)
    if not added:
        return 0
    start, steps = max(len(experience) - added - begun, 0), experience.steps()
    if not mind.steps and not mind.body:
        mind.discrete = suits_operators(mind.layout, mind.actions, _without_jolts(experience), None)
    shown, mind.shown = mind.shown[kept:], mind.shown[:kept]
    if mind.discrete is False:
        steps = steps[steps >= start]
        is_random = are_random(mind, steps)
        experience.blind[steps] |= is_random  # if the store has overflowed, older steps are among these
        if is_random.mean() < 0.9:  # a bump by chance is no manoeuvre
            mind.shown += [shown[at] for at in thin(np.arange(len(shown)), SHOWN)]
        _review(Repertoire(mind, scope))
    return added


def _without_jolts(experience: Experience) -> Experience:
    """A copy that is cut at each collision. Beside those, the effect of a gentle action would not show."""
    steps, calm = experience.steps(), copy.deepcopy(experience)
    jolts = np.abs(experience.rows[steps + 1] - 2 * experience.rows[steps] + experience.before(steps))
    usual = np.quantile(jolts, 0.9, axis=0)
    cuts = steps[((jolts > 5 * usual) & (usual > 0)).any(1)]
    calm.episode[:] += np.searchsorted(cuts, np.arange(len(calm)))
    return calm


def _review(repertoire: Repertoire) -> None:
    """With too few random steps, the body is a guess from all steps, until practice has babbled."""
    mind = repertoire.mind
    experience, shown = mind.experience, mind.shown
    if not mind.reviewed and experience.blind.sum() < BABBLE:
        mind.experience = copy.deepcopy(experience)
        mind.experience.blind[experience.steps()] = True
    try:
        review.review(repertoire, mind.rng(Stream.REVIEW, mind.steps))
    finally:
        if mind.experience is not experience:
            mind.experience, mind.shown, mind.reviewed = experience, shown, 0


def are_random(mind: Mind, steps: Array) -> Array:
    """For each step, whether the actions about it change often, and in no way that the state foretells.

    Only such steps show cause. Whoever follows a moving target would otherwise seem to move it.
    """
    from sklearn.ensemble import ExtraTreesRegressor

    experience = mind.experience
    first = experience.first(steps)
    stretch = np.unique(first + (steps - first) // STRETCH, return_inverse=True)[1]
    if stretch.max() < 1 or len(steps) < 2 * STRETCH:
        return np.zeros(len(steps), bool)
    rows, actions = experience.rows[steps], experience.actions[steps]
    # Random actions may be held or smoothed, so only what is new in each is judged.
    follows = (steps > first)[:, None]
    last = np.hstack([experience.actions[steps - 1] * follows, follows, ~follows])
    fresh = actions - last @ np.linalg.lstsq(last, actions)[0]
    state, foreseen = np.hstack([rows, rows - experience.before(steps), last]), np.zeros_like(fresh)
    for half in (stretch % 2 == 0, stretch % 2 == 1):
        seen = thin(np.flatnonzero(~half), SAMPLE)
        trees = ExtraTreesRegressor(20, min_samples_leaf=5, max_features=0.5, random_state=0)
        trees.fit(state[seen], fresh[seen].squeeze())
        foreseen[half] = trees.predict(state[half]).reshape(half.sum(), -1)
    new, left = (np.bincount(stretch, (part**2).sum(1)) for part in (fresh, fresh - foreseen))
    least = FRESH * len(mind.actions.low) * np.bincount(stretch)
    passed = ((new > least) & (left > UNFORESEEN * new))[stretch]
    # Among skilled stretches, a few pass by chance. To miss random ones costs only a little babbling.
    return passed & (passed.mean() > 0.5)


def lessons(mind: Mind, scope: Scope, steps: int, *, is_new: bool) -> Iterator[float]:
    """Train each skill that is needed on `steps` recorded steps. Yields the share done after each lesson.

    Recordings that were taken in before get only the lessons that are still owed.
    """
    if not mind.body or mind.discrete is not False or not steps:
        return
    due = min(int(np.clip(steps // review.LESSON_EVERY, *LESSONS)), steps // 5)
    wary = bool(not mind.reviewed and mind.experience.blind.mean() < 0.5)  # few other actions have been tried
    skills = _pupils(Repertoire(mind, scope), steps)
    turns = [skill for skill in skills for _ in range(due if is_new else due - skill.lessons)]
    for done, skill in enumerate(turns, 1):
        rng = mind.rng(Stream.STUDY, 2**40 + skill.lessons)  # beyond any step of practice
        skill.study(mind.experience, mind.body, rng, partial(breaks, scope), wary=wary)
        yield done / len(turns)


def _pupils(repertoire: Repertoire, steps: int) -> list[Control | Lent]:
    """The skills to train. Given ample data, networks do better than an untested push."""
    mind, workspace = repertoire.mind, repertoire.mind.workspace
    skills = review.needed(repertoire)
    if workspace and steps >= AMPLE and not mind.ways:
        for skill in mind.skills:
            if (anchor := repertoire.anchor(skill.goals)) is not None:
                heights = mind.experience.rows[:, workspace.things[anchor]] @ workspace.up
                if np.quantile(heights, 0.95) < workspace.ground + workspace.size:
                    skills.append(skill)
    # Things of one kind share a skill.
    return list({id(skill.skill if isinstance(skill, Lent) else skill): skill for skill in skills}.values())
