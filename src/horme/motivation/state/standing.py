"""How each desire stands, and whether more practice is worth while."""

from typing import Literal, TypedDict

import numpy as np

from horme.arrays import thin
from horme.motivation.state.mind import Mind, Stream
from horme.purpose import Desire

FREE_PLAY = 30_000  # steps, when neither a desire nor a budget says when to stop


class Standing(TypedDict):
    verdict: Literal["competent", "not yet competent", "stalled", "never reached"]
    competence: float  # the share of recent self-tests in which the goal was met
    tests: int


def standing(mind: Mind, desire: Desire) -> Standing:
    record = mind.record(desire)
    result = Standing(verdict="not yet competent", competence=record.competence, tests=record.count)
    if record.competent:
        result["verdict"] = "competent"
    elif not record.ever_met and not _ever_true(mind, desire):
        result["verdict"] = "never reached"
    elif record.stalled(mind.steps):
        result["verdict"] = "stalled"
    return result


def _ever_true(mind: Mind, desire: Desire) -> bool:
    """Whether the goal's last stage holds in a remembered state, for some values of its variables."""
    experience, rng = mind.experience, mind.rng(Stream.EVALUATION)
    if not len(experience):
        return False
    index = thin(np.arange(len(experience)), 50_000)
    states = experience.rows[index], experience.before(index)
    draws = (desire.draw(rng, experience.rows) for _ in range(8 if desire.variables else 1))
    return any(desire.stages[-1].holds(*states, values).any() for values in draws)
