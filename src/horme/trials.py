"""Attempts at a goal in the world, with no exploring and no learning, and their scores."""

from collections.abc import Callable
from typing import TypedDict

import numpy as np

from horme.motivation.competence import interval
from horme.motivation.policy import Policy
from horme.motivation.pursuit import HORIZON, Outcome, Pursuit
from horme.world.gym import World

WATCH = 100  # steps for which a met goal is watched, in a world with no known time limit


class Score(TypedDict):
    """One desire's results on fresh episodes. Shares lie between 0 and 1."""

    episodes: int
    competence: float  # the share in which the goal was met
    interval: tuple[float, float]  # Wilson's, 95%
    kept: float  # met, and true at the end
    already: float  # met before the robot had moved
    steps: float | None  # the median until it was met


def attempt(world: World, pursuit: Pursuit, seed: int, watch: Callable[[], object] = lambda: None) -> Outcome:
    """Run one episode. `watch` is called after the reset and after each step."""
    policy, hold = Policy(pursuit.situation, pursuit), pursuit.desire.hold
    row, over, steps = world.reset(seed), False, 0
    end = world.time_limit or HORIZON + (hold or 0)
    while True:
        policy.observe(row)
        watch()
        if over or steps >= end:
            return pursuit.outcome()
        if not world.time_limit and policy.status == "met":
            end = min(end, steps + WATCH)
        row, terminated, truncated = world.step(policy.act())
        over, steps = terminated or truncated, steps + 1


def score(outcomes: list[Outcome]) -> Score:
    times = [outcome.met_at for outcome in outcomes if outcome.met_at is not None]
    return Score(
        episodes=len(outcomes),
        competence=len(times) / len(outcomes),
        interval=interval(len(times), len(outcomes)),
        kept=sum(outcome.kept for outcome in outcomes) / len(outcomes),
        already=sum(outcome.already for outcome in outcomes) / len(outcomes),
        steps=float(np.median(times)) if times else None,
    )
