"""Value maps: of each effect, of each learned skill's critic, and of the operators' plans."""

import time

import numpy as np

from horme.arrays import Array, fingerprints, thin
from horme.motivation.acting.pursuit import Pursuit
from horme.motivation.practising.curriculum import describe
from horme.motivation.state import aims
from horme.motivation.state.mind import Stream
from horme.motivation.state.repertoire import Repertoire
from horme.motivation.state.situation import Situation
from horme.purpose import Desire
from horme.report.charts import Chart, binned, labelled, number
from horme.report.graph import achieves
from horme.report.space import grid, plane
from horme.skills.control import Control
from horme.skills.effects import DISTANCES, SPEEDS
from horme.skills.goals import Point
from horme.skills.operators.rules import Rules
from horme.words import count

MOST_EFFECTS, MOST_SKILLS, MOST_PLANS = 12, 6, 4
LEVELS = 16  # of a sensor that a plan is mapped over, at most
PLANNING = 1.5  # CPU seconds, after which the remaining plans go unmapped


def effect_maps(repertoire: Repertoire) -> list[Chart]:
    mind, charts = repertoire.mind, []
    size = mind.workspace.size if mind.workspace else 1.0
    seen = [effect for effect in mind.effects if effect.worth[1].any()]
    for effect in sorted(seen, key=lambda effect: -effect.tries)[:MOST_EFFECTS]:
        x = binned("distance from the hand", DISTANCES * size)
        y = binned("the hand's speed, per stride", SPEEDS * size)
        chart = Chart(describe(repertoire, effect), x, y, f"an effect, from {count(effect.tries, 'test')}")
        chart.shade(effect.values, 0, 1, ("0", "1: sure, at once"))
        charts.append(chart)
    return charts


def skill_maps(repertoire: Repertoire) -> list[Chart]:
    skills = sorted((s for s in repertoire.mind.skills if s.lessons), key=lambda skill: -skill.lessons)
    return [chart for skill in skills[:MOST_SKILLS] if (chart := _critic(repertoire, skill))]


def _critic(repertoire: Repertoire, skill: Control) -> Chart | None:
    mind, scope, goals = repertoire.mind, repertoire.scope, skill.goals
    if not mind.body or not len(goals.wanted) or not len(mind.experience):
        return None
    rows, goal = thin(mind.experience.rows, 3000), goals.wanted[0]
    base = mind.experience.rows[mind.experience.first(np.array([-1]))]
    varied = [c for c in np.flatnonzero(np.ptp(rows[:, :-1], axis=0)).tolist() if not mind.body.copy[c]]
    columns = [column for column in goals.columns.tolist() if column in varied][:2]
    columns += _most_telling(skill, base[0], rows, [c for c in varied if c not in columns])[
        : 2 - len(columns)
    ]
    if len(columns) < 2:
        return None
    (across, x), (up, y) = (grid(scope, rows, column) for column in columns)
    states = plane(base, columns, across, up)
    # The hand goes with the thing, so that only the goal's side varies.
    if isinstance(goals, Point) and len(goals.hand):
        states[:, goals.hand] += states[:, goals.columns] - base[:, goals.columns]
    cells = skill.values(states, np.tile(goal, (len(states), 1))).reshape(len(across), len(up))
    chart = Chart(achieves(scope, skill), x, y, f"a skill's critic, after {count(skill.lessons, 'lesson')}")
    chart.shade(cells, cells.min(), cells.max(), (f"{number(cells.min())}: costly", number(cells.max())))
    if isinstance(goals, Point) and set(columns) <= set(goals.columns.tolist()):
        at = dict(zip(goals.columns.tolist(), goal.tolist(), strict=True))
        chart.mark("the goal", 1, at[columns[0]], at[columns[1]])
        chart.note += "; the dot is the goal"
    return chart


def _most_telling(skill: Control, row: Array, rows: Array, columns: list[int]) -> list[int]:
    """The columns, in order of how much the critic's value changes with each alone."""
    columns = columns[:200]
    if not columns:
        return []
    states = np.tile(row, (len(columns), 3, 1))
    states[np.arange(len(columns)), :, columns] = np.quantile(rows[:, columns], [0.02, 0.5, 0.98], axis=0).T
    values = skill.values(states.reshape(-1, len(row)), np.tile(skill.goals.wanted[0], (3 * len(columns), 1)))
    return [columns[i] for i in np.argsort(-np.ptp(values.reshape(-1, 3), axis=1))]


def plan_maps(repertoire: Repertoire, rules: Rules) -> list[Chart]:
    """The steps to each goal, over the two sensors that the actions change most often."""
    before, action, after, _ = (thin(part, 5000) for part in rules.examples)
    old, new = rules.read(before, action), rules.read(after, action)
    levels = [np.unique(values) for values in old.T]
    usable = [
        i
        for i, x in enumerate(rules.inputs)
        if x.columns and x.whole and 2 < len(levels[i]) <= LEVELS and not rules.ticks[list(x.columns)].any()
    ]
    if len(axes := sorted(sorted(usable, key=lambda i: -(old[:, i] != new[:, i]).mean())[:2])) < 2:
        return []
    # Each cell stands for the remembered state that is most like the commonest one in all else.
    others = [i for i in usable if i not in axes] or axes
    _, first, times = np.unique(fingerprints(old[:, others]), return_index=True, return_counts=True)
    usual = old[first[times.argmax()]]
    apart = np.delete(np.abs(old - usual) / (np.ptp(old, axis=0) + 1e-9), axes, 1)[
        :, len(rules.actions.choices) :
    ]
    order = np.argsort(-np.sqrt(apart).sum(1))
    cells = np.column_stack([np.searchsorted(levels[i], old[order, i]) for i in axes]).tolist()
    # Clocks are set alike, or the wait for a time of day would drown out the way there.
    rows = np.where(rules.ticks, before[first[times.argmax()]], before[order])
    states = dict(zip(map(tuple, cells), rows, strict=True))
    charts, deadline = list[Chart](), time.process_time() + PLANNING
    for desire in aims.wanted(repertoire.scope)[:MOST_PLANS]:
        steps = np.full([len(levels[i]) for i in axes], np.nan)
        values = desire.draw(repertoire.mind.rng(Stream.EVALUATION), before)
        for cell, row in states.items():
            if time.process_time() > deadline:
                return charts
            steps[cell] = _steps(repertoire, desire, values, row)
        if np.isfinite(steps).any() and (most := np.nanmax(steps)) > (least := np.nanmin(steps)):
            x, y = (labelled(rules.inputs[i].name, levels[i]) for i in axes)
            charts.append(chart := Chart(desire.name, x, y, "steps to the goal, by the operators' plan"))
            chart.shade(-steps, -most, -least, (f"{number(most)} steps", number(least)))
    return charts


def _steps(repertoire: Repertoire, desire: Desire, values: dict[str, Array], row: Array) -> float:
    mind = repertoire.mind
    situation = Situation(mind, repertoire.scope, mind.rng(Stream.EVALUATION), learning=False)
    situation.observe(row)
    pursuit = Pursuit(situation, desire, values)
    pursuit.observe()
    if pursuit.held:
        return 0
    return prospect.steps if (prospect := pursuit.prospect()).chance else np.nan
