"""What a memory holds, as plain data: its skills, its recent choices, and what stands in its way."""

from dataclasses import asdict
from typing import Any

from horme.motivation.contexts import find_contexts
from horme.motivation.practising.curriculum import describe
from horme.motivation.state.aims import wanted
from horme.motivation.state.conflicts import conflicts
from horme.motivation.state.mind import Mind
from horme.motivation.state.repertoire import Repertoire
from horme.motivation.state.standing import standing
from horme.purpose import Scope
from horme.skills.control import Control
from horme.skills.effects import Effect
from horme.skills.goals import Point
from horme.skills.operators.wording import operators


def account(mind: Mind, scope: Scope) -> dict[str, Any]:
    planner, has_lived = mind.settled_planner(scope), len(mind.experience.steps()) > 0
    signals = planner.rules.sensors.signals if planner else []
    contexts = find_contexts(mind.experience, scope, mind.actions, signals) if has_lived else []
    return {
        "world": mind.world,
        "steps": mind.steps,
        "resets": mind.resets,
        "desires": {desire.name: standing(mind, desire) for desire in wanted(scope)},
        "violations": violations(mind, scope),
        "conflicts": conflicts(scope, mind.experience.rows) if has_lived else [],
        "operators": operators(planner.rules) if planner else [],
        "effects": [_effect(Repertoire(mind, scope), effect) for effect in mind.effects],
        "skills": [] if planner else [_skill(Repertoire(mind, scope), skill) for skill in mind.skills],
        "contexts": list(map(asdict, contexts)),
        "choices": mind.diary.choices,
        "recent_choices": mind.diary.recent,
    }


def violations(mind: Mind, scope: Scope) -> dict[str, dict[str, int | None]]:
    """For each avoidance, how often practice or life has entered it, and the step at which it last did."""
    names = [name for name, desire in scope.desires.items() if desire.role == "avoid"]
    counts = {name: mind.diary.violations.get(name) for name in names}
    return {name: {"times": c[0] if c else 0, "last_step": c[1] if c else None} for name, c in counts.items()}


def _effect(repertoire: Repertoire, effect: Effect) -> dict[str, Any]:
    return {
        "name": describe(repertoire, effect),
        "found": effect.found,
        "proficiency": effect.proficiency,
        "needs": [repertoire.scope.name([column]) for column in effect.needs],
    }


def _skill(repertoire: Repertoire, skill: Control) -> dict[str, Any]:
    mind, scope = repertoire.mind, repertoire.scope
    served = {focus.condition for focus in mind.foci if focus.skill is skill}
    facts = {
        "serves": [d.name for d in wanted(scope) if served & {stage.expanded for stage in d.stages}],
        "lessons": skill.lessons,
    }
    if not isinstance(goals := skill.goals, Point):
        return facts | {"achieves": goals.condition.expanded, "by_moving": None, "range": None}
    reached = goals.landmarks.min(0).tolist(), goals.landmarks.max(0).tolist()
    return facts | {
        "achieves": f"{scope.name(goals.columns.tolist())} at a given value",
        "by_moving": scope.name(goals.hand.tolist()) if len(goals.hand) else None,
        "range": dict(zip(("low", "high"), reached, strict=True)),
    }
