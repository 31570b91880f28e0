"""Attempts at a goal in the world, with no exploring and no learning, and their scores."""

from collections.abc import Callable
from functools import partial
from typing import Literal, TypedDict

import numpy as np

from horme.arrays import thin
from horme.motivation.acting.pursuit import HORIZON, Outcome, Pursuit
from horme.motivation.choosing.policy import Policy
from horme.motivation.state.competence import interval
from horme.motivation.state.interest import interest
from horme.motivation.state.situation import Situation
from horme.world.gym import World
from horme.world.perturbing import STICKY, WEAKER

WATCH = 100  # steps for which a met goal is watched, in a world with no known time limit
NOISE = 0.02  # of a continuous sensor's standard deviation

Upset = Literal["noise", "physics"] | None


class Score(TypedDict):
    """One desire's results on fresh episodes. Shares lie between 0 and 1."""

    episodes: int
    competence: float  # the share in which the goal was met
    interval: tuple[float, float]  # Wilson's, 95%
    kept: float  # met, and true at the end
    already: float  # met before the robot had moved
    broke: float  # an avoidance was broken
    steps: float | None  # the median until it was met


def attempt(
    world: World, pursuit: Pursuit, seed: int, watch: Callable[[], object] = lambda: None, upset: Upset = None
) -> Outcome:
    """Run one episode. `watch` is called after the reset and after each step."""
    situation, hold, rng = pursuit.situation, pursuit.desire.hold, np.random.default_rng(seed)
    mind, policy = situation.mind, Policy(situation, pursuit)
    judge, verdict, noise = policy, pursuit, None
    if upset == "noise":  # the robot is misled, and the judge is not
        verdict = Pursuit(
            Situation(mind, situation.scope, rng, learning=False), pursuit.desire, pursuit.variables
        )
        judge = Policy(verdict.situation, verdict)
        noise = (
            NOISE * thin(mind.experience.rows, 4000).std(0) * ~mind.layout.discrete
            if len(mind.experience)
            else 0
        )
    row, over, steps, action = world.reset(seed, partial(interest, situation, pursuit.desire)), False, 0, None
    end = world.time_limit or HORIZON + (hold or 0)
    while True:
        judge.observe(row)
        watch()
        if over or steps >= end:
            return verdict.outcome()
        if not world.time_limit and verdict.status == "met":
            end = min(end, steps + WATCH)
        if noise is not None:
            policy.observe(rng.normal(row, noise))
        last, action = action, policy.act()
        if upset == "physics" and not mind.actions.choices:
            action = mind.actions.nought + WEAKER * (action - mind.actions.nought)
        elif upset == "physics" and last is not None and rng.random() < STICKY:
            action = last
        row, terminated, truncated = world.step(action)
        over, steps = terminated or truncated, steps + 1


def score(outcomes: list[Outcome]) -> Score:
    times = [outcome.met_at for outcome in outcomes if outcome.met_at is not None]
    return Score(
        episodes=len(outcomes),
        competence=len(times) / len(outcomes),
        interval=interval(len(times), len(outcomes)),
        kept=sum(outcome.kept for outcome in outcomes) / len(outcomes),
        already=sum(outcome.already for outcome in outcomes) / len(outcomes),
        broke=sum(bool(outcome.broke) for outcome in outcomes) / len(outcomes),
        steps=float(np.median(times)) if times else None,
    )
