"""A beam search for the formulas that best explain what the user has said."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from horme.arrays import Array
from horme.teaching.atoms import Atoms, count, pack
from horme.teaching.formulas import HOLE, Formula, Join, join, leaves, narrowed, swapped, truth

AND, OR = 0.7, 2.0  # the costs of one more atom, besides its own


class Fit(NamedTuple):
    """How formulas bear on the evidence, [n] each."""

    missed: Array  # wanted states that it rejects
    admitted: Array  # unwanted ones that it accepts
    covered: Array  # states of the contrast that it accepts, if they are counted


class Scores(NamedTuple):
    """Log-likelihoods, [n] each."""

    now: Array
    if_narrowed: Array  # what it may come to with an `and`
    if_widened: Array  # or with an `or`


@dataclass(frozen=True)
class Search:
    atoms: Atoms
    wanted: Array  # the user's verdict on each shown state
    judge: Callable[[Fit], Scores]
    most_atoms: int
    width: int
    counts_contrast: bool

    def run(self) -> dict[Formula, float]:
        """Good formulas with their log-posteriors, the best first."""
        found: dict[Formula, float] = {}
        frames: list[Formula] = [HOLE]
        for _ in range(self.most_atoms):
            now, narrow, wide = self._fill(frames)
            found |= now
            frames = [frame for each in self._best(narrow, self.width) for frame in narrowed(each)]
            frames += [join(False, each, HOLE) for each in self._best(wide, self.width // 2)]
        # An atom that was chosen early may not be the best beside the later ones.
        joins: dict[Formula, float] = {each: score for each, score in found.items() if isinstance(each, Join)}
        best = self._best(joins, self.width // 2)
        found |= self._fill(dict.fromkeys(swapped(each, n, HOLE) for each in best for n in leaves(each)))[0]
        return dict(sorted(found.items(), key=lambda item: -item[1]))

    def cost(self, formula: Formula) -> float:
        if not isinstance(formula, Join):
            return 0.0 if formula == HOLE else float(self.atoms.costs[formula])
        joining = (AND if formula.needs_all else OR) * (len(formula.parts) - 1)
        return joining + sum(map(self.cost, formula.parts))

    def _fill(self, frames: Iterable[Formula]) -> list[dict[Formula, float]]:
        """The best ways to fill each frame's hole, by each of the three scores."""
        results: list[dict[Formula, float]] = [{}, {}, {}]
        for frame in frames:
            numbers, fit = self._fit(frame)
            costs = self.atoms.costs[numbers] + self.cost(frame)
            for result, likelihood in zip(results, self.judge(fit), strict=True):
                scores = likelihood - costs
                most = 40 * self.width if frame == HOLE else self.width if result is results[0] else 4
                for best in (
                    np.argpartition(-scores, most)[:most] if len(scores) > most else range(len(scores))
                ):
                    result[swapped(frame, HOLE, int(numbers[best]))] = float(scores[best])
        return results

    def _fit(self, frame: Formula) -> tuple[Array, Fit]:
        """The atoms that are worth trying in a hole, and how each fits there."""
        atoms, yes, no = self.atoms, pack(self.wanted), pack(~self.wanted)
        shown = _filled(frame, atoms.shown, atoms.shown)
        missed, admitted = count(yes & ~shown), count(no & shown)
        is_useful = np.ones(len(missed), bool)
        is_useful[[n for n in leaves(frame) if n != HOLE]] = False
        if not self.counts_contrast:
            return np.flatnonzero(is_useful), Fit(missed[is_useful], admitted[is_useful], np.zeros(1))
        if frame != HOLE:  # counting is the slow part: spare it where the atom loses examples, or adds none
            without = count(yes & ~_filled(frame, atoms.shown, np.zeros_like(yes)))
            is_alternative = isinstance(frame, Join) and not frame.needs_all and HOLE in frame.parts
            is_useful &= (missed == missed.min()) | (is_alternative & (missed <= without // 2))
        numbers = np.flatnonzero(is_useful)
        covered = count(_filled(frame, atoms.contrast, atoms.contrast[numbers]))
        return numbers, Fit(missed[numbers], admitted[numbers], covered)

    def _best(self, scores: dict[Formula, float], most: int) -> list[Formula]:
        """The best formulas, with no more than two that differ in their numbers alone."""
        kinds: dict[tuple[int, ...], list[Formula]] = {}
        best: list[Formula] = []
        for formula in sorted(scores, key=scores.__getitem__, reverse=True):
            if len(best) == most:
                break
            alike = kinds.setdefault(tuple(sorted(self.atoms.source[leaves(formula)].tolist())), [])
            if len(alike) < 2:
                alike.append(formula)
                best.append(formula)
        return best


def _filled(frame: Formula, masks: Array, filling: Array) -> Array:
    return truth(frame, lambda number: filling if number == HOLE else masks[number])
