"""From experience to an account of each desire: how well its payoff is predicted, and where it pays."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from horme.arrays import Array
from horme.memory.experience import Experience
from horme.motivation.contexts import clusters, rules
from horme.motivation.contexts.history import History
from horme.motivation.contexts.model import SAMPLE, UtilityModel, held_out, held_out_fit, sample, shortlist
from horme.motivation.contexts.occasions import Occasion, find_occasions
from horme.motivation.contexts.rules import Rule, Test
from horme.purpose import Desire, Scope
from horme.world.actions import Actions

FEW = 40  # paying steps of an occasion; with fewer, a test on unseen ones is too weak
FEW_PAYMENTS = 10
SURE = 3.5  # standard errors


@dataclass(frozen=True)
class Context:
    occasion: str  # the kind of step, such as `at_human becomes true`, `action 2` or `any step`
    condition: str  # on the state before the step and on its `action`; `True` if nothing was found to matter
    payoff: float  # the mean over the steps that match both
    steps: int
    tentative: bool  # too few steps to test it on unseen ones


@dataclass(frozen=True)
class Account:
    desire: str
    paid: int  # steps on which its payoff was not zero
    fit: float | None  # the utility model's R² on held-out steps; None if there is too little to judge by
    contexts: list[Context]  # those of one occasion are together, the largest payoff or penalty first


def find_contexts(
    experience: Experience, scope: Scope, actions: Actions, signals: Collection[int] = (), seed: int = 0
) -> list[Account]:
    """An account of each desire of `scope`, in order. `signals` are as for `appraisal.payoff`."""
    history = History(experience, scope, actions)
    if not len(history.steps):
        return [Account(name, 0, None, []) for name in scope.desires]
    # Imported before the limit is set, which binds only the libraries already loaded.
    import sklearn  # noqa: F401

    mentioned = _mentioned(scope)
    with threadpool_limits(1):
        return [
            _account(history, desire, signals, mentioned, np.random.default_rng(seed))
            for desire in scope.desires.values()
        ]


def _mentioned(scope: Scope) -> set[int]:
    """The columns that the purpose reads anywhere."""
    parts = [part for d in scope.desires.values() for part in (*d.stages, d.when, d.utility) if part]
    return {column for part in (*parts, *scope.features.values()) for column in part.columns}


def _account(
    history: History, desire: Desire, signals: Collection[int], mentioned: set[int], rng: np.random.Generator
) -> Account:
    payoffs = history.payoffs(desire, signals, rng)
    paid = int(np.count_nonzero(payoffs[history.steps]))
    if not paid:
        return Account(desire.name, 0, None, [])
    contexts = []
    for occasion in find_occasions(history, desire, payoffs, signals):
        steps = sample(occasion.steps, payoffs, SAMPLE, rng)[0]
        table, worth = history.table(steps), payoffs[steps]
        found = _learn_rules(history, table, worth, rng) if len(steps) >= FEW else [()]
        tentative = found == [()] and np.count_nonzero(worth) < FEW
        if tentative:
            found = _guess_rules(history, table, worth, mentioned, rng)
        measured = [_measure(history, occasion, rule, payoffs, bool(tentative)) for rule in found]
        contexts += sorted(measured, key=lambda context: -abs(context.payoff))
    fit = held_out_fit(history, payoffs, rng) if paid >= FEW_PAYMENTS else None
    return Account(desire.name, paid, fit, contexts)


def _learn_rules(history: History, table: Array, paid: Array, rng: np.random.Generator) -> list[Rule]:
    """Cluster half of an occasion's steps, and keep the distinctions that the other half bears out."""
    test = held_out(len(table), 2)
    seen, unseen = table[~test], table[test]
    model = UtilityModel(shortlist(history.factors, seen, paid[~test]), seen, paid[~test], rng)
    relevance = model.relevance(unseen, paid[test], rng)
    if not relevance:
        return [()]
    levels = clusters.levels(history.factors, seen, relevance, model.predict(seen), rng)
    # The user's features may say the same in better words.
    columns = {column for index in relevance for column in history.factors[index].columns}
    offered = [
        i for i, f in enumerate(history.factors) if i in relevance or (f.named and f.columns & columns)
    ]

    def judge(rule: Rule, split: Test) -> bool:
        expected, _ = _contrast(rule, split, seen, paid[~test])
        correlation, count = _contrast(rule, split, unseen, paid[test])
        return np.sign(expected) * correlation * np.sqrt(count) > SURE

    return rules.grow(history.factors, offered, seen, levels, judge)


def _guess_rules(
    history: History, table: Array, paid: Array, mentioned: set[int], rng: np.random.Generator
) -> list[Rule]:
    """One distinction at most. Among a few steps some sensor fits by chance, so only the purpose's count."""
    offered = [
        i for i, factor in enumerate(history.factors) if factor.columns and factor.columns <= mentioned
    ]
    if len(table) < 4 or not offered or not np.ptp(paid):
        return [()]
    levels = clusters.levels(history.factors, table, dict.fromkeys(offered, 1.0), paid, rng)

    def judge(rule: Rule, split: Test) -> bool:
        return not rule and abs(_contrast(rule, split, table, paid)[0]) > 0.8

    return rules.grow(history.factors, offered, table, levels, judge)


def _contrast(rule: Rule, split: Test, table: Array, paid: Array) -> tuple[float, int]:
    """Among the steps that meet a rule, the correlation of a test with the payoff, and their number."""
    inside = rules.matches(rule, table)
    side, paid = split.holds(table[inside, split.factor]), paid[inside]
    if side.all() or not side.any() or not np.ptp(paid):
        return 0.0, len(paid)
    return float(np.corrcoef(side, paid)[0, 1]), len(paid)


def _measure(history: History, occasion: Occasion, rule: Rule, payoffs: Array, tentative: bool) -> Context:
    """A rule's figures, over all of the experience and not the sample."""
    steps = occasion.steps
    for test in rule:
        steps = steps[test.holds(history.series(test.factor)[steps])]
    condition = rules.spell(rule, history.factors)
    return Context(occasion.text, condition, float(payoffs[steps].mean()), len(steps), tentative)
