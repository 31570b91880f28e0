"""In a world of operators: how often each outcome has come about, and how desirable it was."""

import numpy as np

from horme.arrays import Array, tame, thin
from horme.motivation.state.appraisal import Steps, payoff
from horme.motivation.state.mind import Mind, Stream
from horme.motivation.state.novelty import bell
from horme.purpose import Scope
from horme.report.charts import COLOURS, Chart, linear, logarithmic
from horme.report.graph import deed, routine
from horme.skills.operators.rules import Rules
from horme.skills.operators.sensors import action_name, number_actions
from horme.skills.operators.wording import effects_of

MOST = 40  # outcomes drawn, the grey ones included
TIMES = 60
CHUNK = 50_000  # steps looked at together
APPRAISED = 5000  # steps from which an outcome's payoff is worked out


def outcomes(mind: Mind, scope: Scope, rules: Rules) -> list[Chart]:
    """The memory keeps no history of desirability, so it is replayed: expected payoff plus curiosity."""
    experience, steps = mind.experience, mind.experience.steps()
    rows, action = experience.rows, number_actions(mind.actions, experience.actions[steps])
    chunks = np.array_split(np.arange(len(steps)), len(steps) // CHUNK + 1)
    marks = np.concatenate([rules.outcomes(rows[steps[c]], action[c], rows[steps[c] + 1]) for c in chunks])
    _, kind, totals = np.unique(marks, return_inverse=True, return_counts=True)
    if len(totals) < 2:
        return []
    members = np.split(np.argsort(kind, kind="stable"), totals.cumsum()[:-1])
    members = sorted(members, key=len, reverse=True)[: 5 * MOST]
    worth = _worth(mind, scope, rules, [steps[thin(own, APPRAISED // len(members))] for own in members])
    # The outcomes that the purpose cares about come first, and then the commonest.
    telling = [i for i in np.argsort(-np.abs(worth))[: COLOURS // 2].tolist() if worth[i]]
    order = list(dict.fromkeys([*telling, *range(len(members))]))[:MOST]
    ceiling = float(np.abs(worth).max()) or 1.0
    title = "step" if len(steps) >= 0.99 * mind.steps else "remembered step"
    low, high = min(worth[order].min(), 0), worth[order].max() + ceiling
    desirability = Chart("Desirability", logarithmic(title, len(steps)), linear("desirability", low, high))
    counts = Chart(
        "Outcome counts", linear(title, 0, len(steps)), linear("times", 0, totals.max(), whole=True)
    )
    counts.note = f"{min(COLOURS, len(totals))} of {len(totals):,} outcomes are named below"
    desirability.note = "on a logarithmic scale of time"
    shown = [steps[thin(members[number], 200)] for number in order[:COLOURS]]
    effects = [effects_of(rules, rows[own], rows[own + 1]) for own in shown]
    # The grey lines go underneath.
    for place, number in (*list(enumerate(order))[COLOURS:], *enumerate(order[:COLOURS])):
        own, name, colour = members[number], "", None
        if place < COLOURS:
            name = deed(action_name(mind.actions, int(action[own[0]])), effects[place], routine(effects))
            colour = place
        times = np.unique(np.geomspace(own[0] + 1, len(steps), TIMES).round())
        desirability.line("", colour, times, worth[number] + ceiling * bell(np.searchsorted(own, times)))
        times = np.linspace(own[0], len(steps), TIMES)
        counts.line(name, colour, times, np.searchsorted(own, times))
    return [desirability, counts]


def _worth(mind: Mind, scope: Scope, rules: Rules, groups: list[Array]) -> Array:
    """For each group of steps, the mean of priority times payoff, summed over the desires."""
    experience, index, rng = mind.experience, np.concatenate(groups), mind.rng(Stream.EVALUATION)
    steps = Steps(experience.rows[index + 1], experience.rows[index], experience.before(index))
    total = np.zeros(len(index))
    for desire in scope.desires.values():
        values = desire.draw(rng, experience.rows)
        priority = tame(desire.priority.value(steps.before, steps.earlier, values))
        total += priority * payoff(desire, steps, values, rules.sensors.signals)
    return np.array([part.mean() for part in np.split(total, np.cumsum(list(map(len, groups)))[:-1])])
