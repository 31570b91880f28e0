"""Taking in what a scout found. Others have reported since it left, so its tallies add to theirs."""

import numpy as np

from horme.arrays import Array
from horme.motivation.learning import modelling
from horme.motivation.practising.episode import remember
from horme.motivation.practising.scouting import Briefing, Findings, Tallies
from horme.motivation.state.competence import Record
from horme.motivation.state.mind import Mind, Stream
from horme.motivation.state.repertoire import PROBES, WINDOW
from horme.motivation.state.situation import Situation
from horme.purpose import Scope
from horme.skills.aiming import SHOTS
from horme.skills.effects import RESULTS, Effect


def debrief(mind: Mind, scope: Scope, briefing: Briefing, findings: Findings) -> None:
    before, after, then = briefing.tallies, findings.tallies, briefing.mind["workspace"]
    end = mind.steps + findings.steps
    _add_tests(mind, before, after, end)
    # A review that finds another hand voids all that was learned about things.
    if then and mind.workspace and np.array_equal(then["hand"], mind.workspace.hand):
        _add_lists(mind.probes, before.probes, after.probes, PROBES)
        _add_effects(mind, before.effects, after.effects)
    mind.diary.add(findings.diary, mind.steps - briefing.mind["steps"])
    _relive(mind, scope, findings)
    mind.steps, mind.resets = end, mind.resets + findings.resets


def _relive(mind: Mind, scope: Scope, findings: Findings) -> None:
    """Go through the steps as if they were the mind's own, with the same reviews and lessons."""
    log, rng = findings.log, mind.rng(Stream.PRACTICE, mind.resets)
    for entry, row in enumerate(log["rows"]):
        action, aim, blind = (log[name][entry - 1] for name in ("actions", "aims", "blind"))
        if not entry or log["episode"][entry] != log["episode"][entry - 1]:
            situation = Situation(mind, scope, rng, learning=True)
        else:
            situation.action, mind.working.testing = action, entry in findings.tests
        situation.observe(row)
        if remember(mind.experience, situation, aim, blind):
            mind.steps += 1
            modelling.reflect(situation, None)


def _add_tests(mind: Mind, before: Tallies, after: Tallies, step: int) -> None:
    for key, record in after.records.items():
        own = mind.records.setdefault(key, Record(mind.steps))
        count = record.count - (before.records[key].count if key in before.records else 0)
        for _, met, kept in record.tests[len(record.tests) - count :]:
            own.add(step, bool(met), bool(kept))
    for key, tally in after.pokes.items():
        gain = np.subtract(tally, before.pokes.get(key, 0))
        mind.pokes[key] = (gain + mind.pokes.get(key, 0)).tolist()
    _add_lists(mind.ways, before.ways, after.ways, WINDOW)
    misses = [{k: v.tolist() for k, v in each.misses.items()} for each in (mind, before, after)]
    _add_lists(misses[0], misses[1], misses[2], WINDOW)
    mind.misses = {key: np.array(rows) for key, rows in misses[0].items()}


Lists = dict[str, list[int]]


def _add_lists(own: Lists, before: Lists, after: Lists, most: int) -> None:
    """Each list keeps its `most` latest items, and may have been begun anew."""
    for key in before.keys() - after.keys():
        own.pop(key, None)
    for key, items in after.items():
        new = _appended(before.get(key, []), items, most)
        own[key] = items if new is None else [*own.get(key, []), *new][-most:]


def _appended(before: list[int], after: list[int], most: int) -> list[int] | None:
    """The fewest items that turn one list into the other, or None if it was begun anew."""
    lost = range(len(before) + 1) if len(after) >= most else [0]
    kept = (len(before) - count for count in lost if before[count:] == after[: len(before) - count])
    return next((after[count:] for count in kept), None)


def _add_effects(mind: Mind, before: list[Effect], after: list[Effect]) -> None:
    assert mind.workspace and mind.body
    for place, effect in enumerate(after):
        own = next((each for each in mind.effects if each.is_like(effect, mind.body)), None)
        if place < len(before) and own:
            _add_tries(own, before[place], effect)
        elif place >= len(before) and not own and effect.anchor in mind.workspace.things:
            mind.effects.append(effect)


def _add_tries(own: Effect, before: Effect, after: Effect) -> None:
    styles = (_styles(after, before) - before.styles + _styles(own, before)).clip(0)
    is_reversed = own.is_reversed(before)
    if (tries := after.tries - before.tries) or after.results != before.results:
        new = after.results[max(len(after.results) - tries, 0) :]
        is_anew = len(after.results) < min(len(before.results) + tries, RESULTS)
        own.results = after.results if is_anew else [*own.results, *new][-RESULTS:]
        own.tries, own.worth = own.tries + tries, after.worth
        for key, counts in after.given.items():
            gain = np.subtract(counts, before.given.get(key, 0))
            own.given[key] = (gain + own.given.get(key, 0)).tolist()
        if is_anew or any(new):
            own.value, own.manoeuvre = after.value, after.manoeuvre
            is_reversed = after.is_reversed(before)
    if new_shots := _appended(before.shots.tolist(), after.shots.tolist(), SHOTS):
        own.shots = np.array([*own.shots, *new_shots][-SHOTS:])
    own.styles = (styles[::-1] if is_reversed else styles).tolist()
    own.restyle()


def _styles(effect: Effect, like: Effect) -> Array:
    """An effect's tallies of styles, in the order that they have in another."""
    return np.array(effect.styles[::-1] if effect.is_reversed(like) else effect.styles)
