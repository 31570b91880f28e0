"""Keeping the operators up to date as the robot lives, at a cost that stays level."""

import numpy as np

from horme.memory.experience import Experience
from horme.motivation.learning import review
from horme.motivation.state.mind import Mind
from horme.motivation.state.novelty import Novelty
from horme.motivation.state.situation import Situation
from horme.purpose import Scope
from horme.skills.control import Control, Lent
from horme.skills.operators.graph import Bounds
from horme.skills.operators.planner import News, Planner, Visit
from horme.skills.operators.rules import Rules
from horme.skills.operators.sensors import number_actions, suits_operators

DEPTH = 40  # steps beyond the remembered states that a plan looks, while the rules still change
SURPRISED, CALM = 0.04, 0.3  # the growth of experience at which the rules are learned anew
MEMORY = 60  # tests over which the rate of discovery is averaged


def notice(situation: Situation) -> bool:
    """Count the latest step against the operators' novelty. Returns whether they need learning at once."""
    mind, working, urgent = situation.mind, situation.mind.working, False
    if working.novelty and situation.action is not None:
        step = (
            situation.previous[None],
            number_actions(mind.actions, situation.action[None]),
            situation.row[None],
        )
        sensors = working.novelty.rules.sensors
        # A sensor that has never stirred before is in no graph at all.
        urgent = bool(((sensors.values == 1) & (situation.row != sensors.low)).any())
        found = working.novelty.note(*step, np.ones(1)) or situation.surprised or urgent
        urgent |= situation.surprised and bool(situation.avoidances.broken)
        working.is_stale |= found
        working.is_exhausted &= not found
        if working.testing:
            mind.discovery += (found - mind.discovery) / MEMORY
    working.testing = False
    return urgent


def reflect(situation: Situation, practised: Control | Lent | None) -> None:
    """Learn from the latest step, with whichever kind of skill suits the world."""
    mind, scope, working = situation.mind, situation.scope, situation.mind.working
    age, urgent = mind.steps - working.modelled, notice(situation)
    # Once tests have stopped showing anything new, what surprises are left are mostly chance.
    is_young = mind.discovery > 0.01 and working.is_stale
    growth = SURPRISED if is_young or mind.discrete is None else CALM / (1 + working.is_stale)
    # Rules that rest on forgotten steps could not be learned again by a run that resumes.
    urgent |= bool(working.planner) and len(mind.experience) < working.remembered
    working.remembered = len(mind.experience)
    if mind.actions.choices and (urgent or age > growth * min(mind.steps, len(mind.experience))):
        remodel(mind, scope)
    if mind.discrete is False:
        before = mind.workspace
        review.reflect(situation.repertoire, practised)
        after = mind.workspace
        situation.is_reoriented = bool(before and after is not before and not (after and after.keeps(before)))


def remodel(mind: Mind, scope: Scope) -> None:
    working = mind.working
    if mind.discrete is not False or not any(skill.lessons > 40 for skill in mind.skills):
        mind.discrete = suits_operators(mind.layout, mind.actions, mind.experience, mind.discrete)
    working.modelled, working.is_stale, working.is_exhausted = mind.steps, False, False
    working.planner = working.novelty = None
    if mind.discrete and len(mind.experience.steps()):
        working.planner, working.novelty = learn_operators(mind, scope, mind.experience)
        working.forget()


def recall(mind: Mind, scope: Scope, entries: int, journal: list[Visit | News]) -> None:
    """Bring back the operators that were learned from the first `entries`, with all that they met since."""
    planner, novelty = learn_operators(mind, scope, mind.experience.until(entries))
    planner.replay(journal)
    rows, steps = mind.experience.rows, mind.experience.steps()
    if len(steps := steps[steps + 1 >= entries]):
        actions = number_actions(mind.actions, mind.experience.actions[steps])
        novelty.note(rows[steps], actions, rows[steps + 1], np.ones(len(steps)))
    mind.working.planner, mind.working.novelty = planner, novelty


def learn_operators(mind: Mind, scope: Scope, experience: Experience) -> tuple[Planner, Novelty]:
    rules = Rules(mind.layout, mind.actions, experience, scope.features)
    # Young rules are soon replaced, so they are not worth unrolling far.
    bounds = Bounds(DEPTH, min(10_000 + 300 * len(experience), Bounds().edges))
    return Planner(rules, bounds), Novelty(rules)
