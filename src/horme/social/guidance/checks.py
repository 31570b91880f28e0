"""The worlds and goals that guidance suits."""

import math
from collections.abc import Mapping
from typing import Any

from horme.errors import HormeError
from horme.purpose import Desire, Scope
from horme.world.actions import Actions
from horme.world.gym import World
from horme.world.layout import Layout

MOST_ACTIONS = 64


def playable(world: World) -> tuple[Layout, Actions]:
    if not world.actions.choices or math.prod(world.actions.choices) > MOST_ACTIONS:
        raise HormeError(
            f"Guidance needs discrete actions, {MOST_ACTIONS} at most. Offer a few with a wrapper."
        )
    if not world.time_limit:
        raise HormeError("Guidance needs episodes that end. Add `episode_steps` to the purpose.")
    return world.layout, world.actions


def same_world(learner: str, layout: Layout, actions: Actions, now: Layout, actions_now: Actions) -> None:
    if changes := layout.differences(now) + actions.differences(actions_now):
        raise HormeError(f"{learner} learned in another world: {'; '.join(changes)}. Use the same for both.")


def guidable(scope: Scope, goal: str, variables: Mapping[str, Any]) -> Desire:
    if avoided := [desire.name for desire in scope.desires.values() if desire.role == "avoid"]:
        raise HormeError(
            f"The builder is told no desires, so it cannot avoid '{avoided[0]}'. "
            "Use a purpose without `avoid`, in a world where any action is safe."
        )
    if not isinstance(goal, str):
        raise HormeError(f"The goal is {goal!r}. Name a mission or a need, or write a condition.")
    desire = scope.goal(goal, variables)
    if len(desire.stages) > 1 or desire.hold != 1 or desire.when:
        raise HormeError(
            f"An architect's goal is one condition, and '{desire.name}' has stages, `hold` or `when`. "
            "Give the condition alone."
        )
    return desire
