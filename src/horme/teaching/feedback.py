"""A mission from praise: the robot asks about the states on which its guesses disagree most."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import softmax

from horme.arrays import Array
from horme.errors import HormeError
from horme.purpose import Scope
from horme.purpose.errors import quoted
from horme.teaching import formulas, quantities
from horme.teaching.atoms import Atoms, count, pack, tabulate, unpack
from horme.teaching.lesson import Lesson, distinct
from horme.teaching.parts import overlooked
from horme.teaching.search import AND, OR, Fit, Scores, Search
from horme.teaching.states import FEW, background

MOST_QUESTIONS = 1000
SLIP = 0.1  # the chance that an answer is wrong
MISTAKE = math.log((1 - SLIP) / SLIP)
MOST_ATOMS = 3
WIDTH = 12
COMMITTEE = 1000
DRAWS = 15_000  # formulas of each shape, from which the committee is picked
SELDOM = 3.0
LIKELIER = 0.003  # the agreement that a formula may give up for being e times likelier
PREFERENCE = 0.02  # for a real state over a made-up one, in the share of guesses that it splits off
SURE = 0.85  # an expected agreement
ANSWERS = {"well done": True, "yes": True, "y": True, "no": False, "n": False}

Ask = Callable[[Array], Any]  # of a row


class Inquiry:
    """The states that can be asked about, the answers so far, and the missions that they point to."""

    def __init__(self, scope: Scope, remembered: Array, rng: np.random.Generator) -> None:
        nothing = np.empty((0, scope.layout.size))
        self.states, self.real = background(scope, remembered, nothing, rng)
        self.asked: list[int] = []
        self.answers: list[bool] = []
        self._scope, self._rng, self._open = scope, rng, np.ones(len(self.states), bool)
        offered = [*quantities.standing(scope), *quantities.landmarks(scope, self.states)]
        self._standing = self._atoms = self._tabulate(offered)
        self._praised = 0  # when places were last fitted
        if not len(self._atoms.costs):
            raise HormeError("No feature has varied yet, so there is nothing to ask. Practise first.")

    def question(self) -> int | None:
        """The state whose answer is least sure, which tells most. None once all have been asked about."""
        if not self._open.any():
            return None
        weights, truths = self._committee(self._evidence())
        doubt = PREFERENCE * (np.arange(len(self.states)) < self.real) - np.abs(weights @ truths - 0.5)
        return int(np.where(self._open, doubt, -np.inf).argmax())

    def tell(self, state: int, is_good: bool) -> None:
        self.asked.append(state)
        self.answers.append(is_good)
        self._open &= (self.states != self.states[state]).any(1)

    def goals(self) -> tuple[list[str], float]:
        """The best guess and its alternatives, and its expected agreement on good states and others alike."""
        atoms = self._evidence()
        weights, truths = self._committee(atoms)
        sizes = truths.sum(1)
        good, bad = weights / sizes, weights / (len(self.states) - sizes)
        worth = ((good + bad) @ truths - bad.sum()) / 2  # of accepting each state
        found = Search(atoms, np.array(self.answers), _judge, MOST_ATOMS, WIDTH, counts_contrast=False).run()
        guesses, scores = list(found)[:COMMITTEE], np.array([*found.values()][:COMMITTEE])
        masks = np.array([formulas.truth(each, atoms.contrast.__getitem__) for each in guesses])
        agreements = 0.5 + unpack(masks, len(self.states)) @ worth
        best = int((agreements + LIKELIER * scores).argmax())
        chosen = distinct(atoms, [guesses[best], *guesses])
        return [formulas.text(each, lambda n: atoms[n].text) for each in chosen], float(agreements[best])

    def _tabulate(self, offered: list[quantities.Quantity]) -> Atoms:
        return tabulate(self._scope, offered, self.states, self.states[:0], np.empty(0, bool))

    def _evidence(self) -> Atoms:
        """The atoms, with their verdicts on the states that were asked about."""
        asked, answers = np.array(self.asked, int), np.array(self.answers, bool)
        if answers.sum() >= max(1.5 * self._praised, 2):
            self._praised = int(answers.sum())
            fitted = quantities.fitted(self._scope, self.states[asked[answers]])
            self._atoms = self._standing + self._tabulate(fitted)
        bits = self._atoms.contrast.view(np.uint8)[:, asked // 8] >> (asked % 8).astype(np.uint8) & 1
        return replace(self._atoms, shown=pack(bits))

    def _committee(self, atoms: Atoms) -> tuple[Array, Array]:
        """A weighted sample of formulas from the posterior: their weights, and truths [formulas, states].

        The best formulas alone would be too sure of themselves: there are very many fair ones.
        """
        rng, answers = self._rng, np.array(self.answers, bool)
        yes, no = pack(answers), pack(~answers)

        def fit(masks: Array) -> Scores:
            return _judge(Fit(count(yes & ~masks), count(no & masks), np.zeros(1)))

        alone = fit(atoms.shown)
        groups: list[tuple[np.ufunc, Array, Array]] = [
            (np.bitwise_and, np.arange(len(atoms.costs))[None], alone.now - atoms.costs)
        ]
        for combine, promise, cost, size in (
            (np.bitwise_and, alone.if_narrowed, AND, 2),
            (np.bitwise_and, alone.if_narrowed, AND, 3),
            (np.bitwise_or, alone.if_widened, OR, 2),
        ):
            chances = softmax(promise - atoms.costs)
            drawn = rng.permutation(
                np.repeat(np.arange(len(chances)), rng.multinomial(size * DRAWS, chances))
            )
            drawn = drawn.reshape(size, DRAWS)
            prior = -atoms.costs[drawn].sum(0) - cost * (size - 1)
            odds = np.log(chances[drawn]).sum(0) + math.log(DRAWS * math.factorial(size))
            groups.append((combine, drawn, fit(combine.reduce(atoms.shown[drawn])).now + prior - odds))
        # Priority sampling keeps every heavy formula, and a fair share of the light ones.
        weights = softmax(np.concatenate([scores for _, _, scores in groups]))
        priorities = weights / (1 - rng.random(len(weights)))
        bar = np.partition(priorities, -COMMITTEE)[-COMMITTEE]
        kept = np.split(priorities > bar, np.cumsum([len(scores) for _, _, scores in groups[:-1]]))
        masks = np.vstack(
            [
                c.reduce(atoms.contrast[drawn[:, keep]])
                for (c, drawn, _), keep in zip(groups, kept, strict=True)
            ]
        )
        # A purpose can be met, and is seldom met already.
        share = count(masks) / len(self.states)
        weights = np.maximum(weights[priorities > bar], bar) * np.exp(-SELDOM * share)
        weights, masks = weights[(share > 0) & (share < 1)], masks[(share > 0) & (share < 1)]
        return (weights / weights.sum()).astype(np.float32), unpack(masks, len(self.states)).astype(
            np.float32
        )


def _judge(fit: Fit) -> Scores:
    missed, admitted = -MISTAKE * fit.missed, -MISTAKE * fit.admitted
    return Scores(missed + admitted, missed + admitted / 4, missed / 4 + admitted)


def by_feedback(
    scope: Scope, remembered: Array, name: str, ask: Ask, questions: int, rng: np.random.Generator
) -> Lesson:
    """The mission that best explains the answers to `questions` questions, or fewer if `ask` gives None."""
    if questions > MOST_QUESTIONS:
        raise HormeError(f"questions is {questions:,}. Ask {MOST_QUESTIONS:,} at most.")
    inquiry = Inquiry(scope, remembered, rng)
    while len(inquiry.asked) < questions and (state := inquiry.question()) is not None:
        if (answer := ask(inquiry.states[state])) is None:
            break
        inquiry.tell(state, verdict(answer))
    if not any(inquiry.answers):
        raise HormeError(
            f"None of {len(inquiry.answers)} answers was 'well done', so nothing was taught. "
            "Answer more questions, let the robot practise more, or teach by example."
        )
    (goal, *others), agreement = inquiry.goals()
    verdicts = scope.condition(goal).holds(inquiry.states[inquiry.asked])
    notes = ["The answers leave much in doubt. Give more, or teach by example."] if agreement < SURE else []
    if len(slips := np.flatnonzero(verdicts != inquiry.answers) + 1):
        notes.append(f"It takes these answers for slips: {', '.join(map(str, slips))}.")
    if inquiry.real < FEW:
        notes.append("With no experience, the states were made up. Practise first for real ones.")
    return Lesson(name, goal, others, notes + overlooked(scope))


def verdict(answer: Any) -> bool:
    """Whether an answer is praise."""
    if isinstance(answer, str):
        if (words := " ".join(answer.casefold().split()).rstrip(".!")) in ANSWERS:
            return ANSWERS[words]
    elif np.size(answer) == 1 and np.ravel(answer)[0] in (0, 1):
        return bool(np.ravel(answer)[0])
    raise HormeError(f"The answer is {quoted(answer)}. Say 'well done' or 'no', or give True or False.")
