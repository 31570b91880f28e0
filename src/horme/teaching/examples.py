"""A mission from states that fulfil it, and maybe some that do not.

A formula explains examples well if it is short and few other states meet it: had the user meant something
wider, some of the examples would have strayed.
"""

import math
from dataclasses import replace

import numpy as np

from horme.arrays import Array
from horme.errors import HormeError
from horme.motivation.state.repertoire import Repertoire
from horme.purpose import Scope
from horme.teaching import formulas, quantities
from horme.teaching.atoms import Atom, Atoms, pack, tabulate, unpack
from horme.teaching.formulas import Formula
from horme.teaching.lesson import Lesson, distinct
from horme.teaching.pairs import telling
from horme.teaching.parts import overlooked, parts
from horme.teaching.quantities import Quantity
from horme.teaching.recordings import Shown
from horme.teaching.rounding import roundest
from horme.teaching.search import Fit, Scores, Search
from horme.teaching.states import FEW, background

MOST_SHOWN = 2000
MOST_ATOMS = 4
WIDTH = 16
MISTAKE = 1000.0  # so that no saving in length pays for one
WEIGHT = 0.8  # of an example, since a user's are never quite independent
ENOUGH = 20  # examples, beyond which more only show more of the user's habits
GRIP = 6.0  # the further cost of testing it
RARE = 1e-3  # a share of the contrast, below which a formula gains little by being narrower


def by_example(repertoire: Repertoire, name: str, yes: Shown, no: Shown) -> Lesson:
    """The simplest mission that holds in each of `yes` and in none of `no`."""
    _check(yes, no)
    scope, remembered = repertoire.scope, repertoire.mind.experience.rows
    shown, places = np.vstack([yes.rows, no.rows]), [*yes.places, *no.places]
    wanted = np.arange(len(shown)) < len(yes.rows)
    if len(remembered) < FEW:
        remembered = np.vstack([remembered, yes.passed, no.passed])
    contrast, real = background(scope, remembered, shown, np.random.default_rng(0))
    pairs = telling(scope, contrast, yes.rows, no.rows)
    offered = [each for each in quantities.standing(scope) if not each.pair or each.pair in pairs]
    offered += quantities.fitted(scope, yes.rows)
    atoms = tabulate(scope, _wary_of_grip(repertoire, offered), contrast, shown, wanted)
    if real >= FEW:
        _discount_crowding(atoms, real, len(contrast))
    # Counterexamples say what matters more surely than the robot's experience can.
    weight = WEIGHT * min(len(np.unique(yes.rows, axis=0)), ENOUGH) / (1 + len(no.rows) / 5)

    def judge(fit: Fit) -> Scores:
        gain = -weight * np.log(fit.covered / len(contrast) + RARE)
        share = 1 - fit.missed / len(yes.rows)
        return Scores(
            gain - MISTAKE * (fit.missed + fit.admitted),
            gain - MISTAKE * fit.missed - 20 * fit.admitted / max(len(no.rows), 1),
            np.where(fit.missed > 0, share * gain + 10 * share - 2 * fit.admitted, -MISTAKE),
        )

    found = Search(atoms, wanted, judge, MOST_ATOMS, WIDTH, counts_contrast=True).run()
    if not found:
        raise HormeError(
            "No feature differs between any two states. Give counterexamples, or practise first."
        )
    best = max(found.values())
    fitting = (formula for formula, score in found.items() if score > best - MISTAKE / 2)
    rows = np.vstack([shown, contrast])
    goal, *others = (_settled(scope, atoms, each, rows, wanted) for each in distinct(atoms, fitting))
    notes = ["The last state of each recorded episode was taken as the example."] if len(yes.passed) else []
    if wrong := [places[i] for i in np.flatnonzero(scope.condition(goal).holds(shown) != wanted)]:
        notes.append(f"No short condition fits all that was shown. This one is wrong about {_some(wrong)}.")
    if scope.condition(goal).holds(contrast).mean() > 0.5 and not len(no.rows):
        notes.append(
            "Most states meet this mission. If you meant more, give more examples, or counterexamples."
        )
    if real < FEW and not len(no.rows):
        notes.append(
            "With no experience to compare, this is a guess. Give counterexamples, or practise first."
        )
    return Lesson(name, goal, others, notes + overlooked(scope))


def _wary_of_grip(repertoire: Repertoire, offered: list[Quantity]) -> list[Quantity]:
    """How the fingers stand is mostly how an example was brought about, and not what it is to show."""
    held = [effect.anchor for effect in repertoire.mind.effects if effect.kind == "hold"]
    names = {
        text
        for part in (parts(repertoire.scope) if held else ())
        for text, column in zip(part.elements, part.columns, strict=False)
        if repertoire.grip(column, held)
    }
    names |= {f"abs({name})" for name in names}
    return [
        each if names.isdisjoint(each.sides or [each.value]) else replace(each, cost=each.cost + GRIP)
        for each in offered
    ]


def _discount_crowding(atoms: Atoms, real: int, total: int) -> None:
    """Made-up states crowd things together, so a test that they are apart is judged on real ones alone."""
    is_length = np.array([sort == "length" for _, sort in atoms.quantities], bool)
    apart = is_length[atoms.source] & np.isfinite(atoms.limits[:, 0])
    for some in np.array_split(np.flatnonzero(apart), apart.sum() // 1000 + 1):  # all at once would be large
        atoms.contrast[some] = pack(np.tile(unpack(atoms.contrast[some], real), total // real + 1)[:, :total])


def _check(yes: Shown, no: Shown) -> None:
    if not len(yes.rows):
        raise HormeError("There are no examples. Give at least one state in which the mission is fulfilled.")
    if (total := len(yes.rows) + len(no.rows)) > MOST_SHOWN:
        raise HormeError(f"There are {total:,} examples and counterexamples. Give {MOST_SHOWN:,} at most.")

    def marks(rows: Array) -> list[bytes]:
        # One state may have been written once in single precision and once in double.
        return [row.tobytes() for row in rows[:, :-1].astype(np.float32) + np.float32(0)]

    place_of = dict(zip(marks(yes.rows), yes.places, strict=True))
    clashes = [
        f"{place_of[m]} and {at}" for m, at in zip(marks(no.rows), no.places, strict=True) if m in place_of
    ]
    if clashes:
        raise HormeError(
            f"The same state is both an example and a counterexample: {_some(clashes)}. "
            "Remove one of each pair."
        )


def _some(items: list[str]) -> str:
    return "; ".join(items[:10]) + (f"; and {len(items) - 10:,} more" if len(items) > 10 else "")


def _settled(scope: Scope, atoms: Atoms, formula: Formula, rows: Array, wanted: Array) -> str:
    """The formula's text, with each limit moved to where it most likely belongs."""
    chosen = {number: atoms[number] for number in formulas.leaves(formula)}
    values = {n: scope.expression(atom.quantity.value).value(rows).ravel() for n, atom in chosen.items()}

    def truths(number: int, forced: bool) -> Array:
        return formulas.truth(
            formula, lambda n: np.full(len(rows), forced) if n == number else chosen[n].passes(values[n])
        )

    for number, atom in chosen.items():
        is_equality = atom.sort in ("label", "whole") and atom.high - atom.low == 1
        is_comparison = atom.quantity.sides and (atom.quantity.family == "difference" or 0 in atom[2:4])
        if atom.sort == "flag" or is_equality or is_comparison:
            continue
        decides = truths(number, True) & ~truths(number, False)
        for sign, end in ((1, "high"), (-1, "low")):
            if math.isfinite(limit := sign * getattr(atom, end)):
                inside = decides & atom._replace(**{end: sign * math.inf}).passes(values[number])  # type: ignore[arg-type]
                limit = sign * _limit(atom, limit, sign * values[number], inside, wanted)
                chosen[number] = atom = atom._replace(high=limit) if sign > 0 else atom._replace(low=limit)
    return formulas.text(formula, lambda number: chosen[number].text)


def _limit(atom: Atom, limit: float, values: Array, decides: Array, wanted: Array) -> float:
    """An upper limit that gives the same verdicts on the shown states, from its posterior.

    A rare goal gets a generous one, which loses few other states for the wanted ones that it gains.
    """
    given, matters = values[: len(wanted)], decides[: len(wanted)]
    yes, no = given[matters & wanted & (given < limit)], given[matters & ~wanted & (given >= limit)]
    if not len(yes):
        return limit
    others = np.sort(values[len(wanted) :][decides[len(wanted) :]])
    edge, total = yes.max(), len(values) - len(wanted)
    width = max(np.ptp(yes), values.std() / 4)
    end = min(edge + width * max(8 / len(yes), 0.1), no.min(initial=np.inf))
    prior: Array
    if atom.sort in ("label", "whole"):
        options = np.unique(np.floor(np.linspace(edge, max(end - 1, edge), 40))) + 0.5
        prior = np.ones(len(options))
    elif end - edge > 1e-8 * abs(edge):
        # A number that is the roundest of a long stretch is drawn at every finer scale too.
        cuts = [np.linspace(edge, end, pieces + 1) for pieces in (1, 2, 4, 8, 16)]
        options, place = np.unique([x for c in cuts for x in roundest(c[:-1], c[1:])], return_inverse=True)
        prior = np.bincount(place, np.concatenate([np.diff(each) for each in cuts]))
    else:
        return limit
    cover = np.searchsorted(others, options) / total + 10 * RARE * (1 + (options - edge) / width)
    # A centre that was fitted to the examples has used some of them up.
    free = len(yes) / (2 if atom.quantity.family in ("place", "displacement") else 1)
    posterior = np.cumsum(prior * (cover / cover[0]) ** -free)
    return float(options[np.searchsorted(posterior, posterior[-1] * np.clip(1 - cover[0], 0.5, 0.85))])
