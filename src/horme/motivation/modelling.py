"""Keeping the operators up to date as the robot lives, at a cost that stays level."""

import numpy as np

from horme.motivation import review
from horme.motivation.mind import Mind
from horme.motivation.novelty import Novelty
from horme.motivation.situation import Situation
from horme.purpose import Scope
from horme.skills.control import Control, Lent
from horme.skills.operators.graph import Bounds
from horme.skills.operators.planner import Planner
from horme.skills.operators.rules import Rules
from horme.skills.operators.sensors import number_actions, suits_operators

DEPTH = 40  # steps beyond the remembered states that a plan looks, while the rules still change
SURPRISED, CALM = 0.04, 0.3  # the growth of experience at which the rules are learned anew
MEMORY = 60  # tests over which the rate of discovery is averaged


def reflect(situation: Situation, practised: Control | Lent | None) -> None:
    """Learn from the latest step, with whichever kind of skill suits the world."""
    mind, scope, working = situation.mind, situation.scope, situation.mind.working
    age, urgent = mind.steps - working.modelled, False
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
    # Once tests have stopped showing anything new, what surprises are left are mostly chance.
    is_young = mind.discovery > 0.01 and working.is_stale
    growth = SURPRISED if is_young or mind.discrete is None else CALM / (1 + working.is_stale)
    if mind.actions.choices and (urgent or age > growth * min(mind.steps, len(mind.experience))):
        remodel(mind, scope)
    if mind.discrete is False:
        review.reflect(situation.repertoire, practised)


def remodel(mind: Mind, scope: Scope) -> None:
    working = mind.working
    if mind.discrete is not False or not any(skill.lessons > 40 for skill in mind.skills):
        mind.discrete = suits_operators(mind.layout, mind.actions, mind.experience, mind.discrete)
    working.modelled, working.is_stale, working.is_exhausted = mind.steps, False, False
    working.planner = working.novelty = None
    if mind.discrete and len(mind.experience.steps()):
        rules = Rules(mind.layout, mind.actions, mind.experience, scope.features)
        # Young rules are soon replaced, so they are not worth unrolling far.
        bounds = Bounds(DEPTH, min(10_000 + 300 * len(mind.experience), Bounds().edges))
        working.planner, working.novelty = Planner(rules, bounds), Novelty(rules)
        working.forget()
