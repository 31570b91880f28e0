"""Occasions: the kinds of step on which a desire is at stake, such as reaching the human.

An occasion goes with the payoff but does not settle it. What settles it is the context.
"""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import rel_entr

from horme.arrays import Array, thin
from horme.motivation.contexts.history import History
from horme.purpose import Desire

MOST_OCCASIONS = 4
MOST_TRIED = 12
SAMPLE = 2000
EVIDENCE = 4.0  # in nats


class Occasion(NamedTuple):
    text: str
    steps: Array


class _Candidate(NamedTuple):
    """A flag that takes a value on a step, or else an action that is chosen for it."""

    factor: int
    value: float
    changes: bool

    def marks(self, before: Array, after: Array) -> Array:
        return (after == self.value) & (before != self.value) if self.changes else before == self.value

    def text(self, history: History) -> str:
        name = history.factors[self.factor].name
        if self.changes:
            return f"{name} becomes {'true' if self.value else 'false'}"
        return f"action {self.value:g}" if name == "action" else f"{name} is {self.value:g}"


def find_occasions(
    history: History, desire: Desire, payoffs: Array, signals: Collection[int]
) -> Iterator[Occasion]:
    """Occasions that cover the paying steps, the most telling first. The last resort is any step."""
    hits, others = thin(history.steps[payoffs[history.steps] != 0], SAMPLE), thin(history.steps, SAMPLE)
    entries = np.concatenate([hits, others])
    before, after = history.table(entries).T, history.table(entries + 1).T
    candidates = list(_candidates(history, before[:, : len(hits)], signals))
    marks = np.array([c.marks(before[c.factor], after[c.factor]) for c in candidates], bool)
    hit, other = np.split(marks.reshape(-1, len(entries)), [len(hits)], axis=1)
    left, rest = np.ones(len(hits), bool), np.ones(len(others), bool)
    # The best of many useless candidates shows some evidence. What the goal itself reads is no such guess.
    guessed = [history.factors[c.factor].columns.isdisjoint(desire.stages[-1].columns) for c in candidates]
    needed = EVIDENCE + np.log(len(candidates) or 1) * np.array(guessed)
    found = 0
    for _ in range(min(MOST_TRIED, len(candidates))):
        if found == MOST_OCCASIONS or left.mean() < 0.05:
            break
        surplus = _evidence(hit[:, left], other[:, rest]) - needed
        best = int(surplus.argmax())
        if surplus[best] < 0:
            break
        needed[best] = np.inf
        series = history.series(candidates[best].factor)
        steps = history.steps[candidates[best].marks(series[:-1], series[1:])[history.steps]]
        # A flag that always pays the same only says the goal again.
        if np.ptp(payoffs[steps]) or not candidates[best].changes:
            yield Occasion(candidates[best].text(history), steps)
            left, rest, found = left & ~hit[best], rest & ~other[best], found + 1
    if left.mean() > 0.5:
        yield Occasion("any step", history.steps)


def _candidates(history: History, paying: Array, signals: Collection[int]) -> Iterator[_Candidate]:
    for index, factor in enumerate(history.factors):
        if factor.kind == "flag" and factor.columns.isdisjoint(signals):
            yield from (_Candidate(index, value, True) for value in (1, 0))
        elif factor.kind == "label" and not factor.columns:
            yield from (_Candidate(index, value, False) for value in np.unique(paying[index]))


def _evidence(hit: Array, other: Array) -> Array:
    """For each candidate, how unlikely it is to mark this many paying steps by chance, in nats."""
    recall = hit.mean(axis=1)
    rate = (other.sum(axis=1) + 0.5) / (other.shape[1] + 1)
    surprise = hit.shape[1] * (rel_entr(recall, rate) + rel_entr(1 - recall, 1 - rate))
    return np.where((recall > 1.5 * rate) & (recall > 0.2), surprise, 0.0)
