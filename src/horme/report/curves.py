"""Competence and interest over time."""

import numpy as np

from horme.motivation.practising.curriculum import describe
from horme.motivation.reasons import practised
from horme.motivation.state.competence import WINDOW, Record, interval
from horme.motivation.state.repertoire import Repertoire
from horme.report.charts import COLOURS, Chart, linear, percent
from horme.words import count

MOST_CURVES = 18
MOST_TOPICS = 24  # in one chart, the grey ones included


def competence(repertoire: Repertoire) -> list[Chart]:
    mind = repertoire.mind
    tested = [desire for desire in practised(repertoire) if len(mind.record(desire).tests) > 1]
    return [curve(desire.name, mind.record(desire), mind.steps) for desire in tested[:MOST_CURVES]]


def curve(name: str, record: Record, now: int) -> Chart:
    steps, met, _ = np.array(record.tests).T
    passed, trials = (np.convolve(x, np.ones(WINDOW // 2, int))[: len(met)] for x in (met, met * 0 + 1))
    low, high = np.array(list(map(interval, passed.tolist(), trials.tolist()))).T
    is_whole, note = record.count == len(met), count(record.count, "self-test")
    chart = Chart(name, linear("step", 0 if is_whole else steps[0], now), percent("met"))
    chart.note = note if is_whole else f"the last {len(met):,} of {note}"
    chart.line("", 0, steps, passed / trials, (low, high))
    return chart


def interest(repertoire: Repertoire) -> list[Chart]:
    """One chart for each kind of topic. A lone topic has no rival for attention, and gets none."""
    mind = repertoire.mind
    samples = {name: np.array(own) for name, own in mind.diary.interest.items() if own}
    found = {describe(repertoire, effect): effect.found for effect in mind.effects}
    probes = {"stretch the body", *(f"probe {repertoire.name(anchor)}" for anchor in repertoire.things)}
    missions = samples.keys() - probes - found.keys()
    charts = []
    for title, topics in (("Effects", found.keys()), ("Probes", probes), ("Missions", missions)):
        names = [name for name in samples if name in topics]
        if len(samples) < 2 or not any(np.ptp(samples[name][:, 1]) for name in names):
            continue
        keenest = sorted(names, key=lambda name: -samples[name][:, 1].max())[:MOST_TOPICS]
        chart = Chart(
            title, linear("step", 0, mind.steps), linear("interest", 0, samples[keenest[0]][:, 1].max())
        )
        for name in keenest[COLOURS:]:
            chart.line("", None, *samples[name].T)
        for colour, name in enumerate(name for name in names if name in keenest[:COLOURS]):
            steps, level = samples[name].T
            if name in found:  # it is first sampled at the next choice
                steps, level = np.r_[[min(found[name], steps[0])] * 2, steps], np.r_[0, level[0], level]
                chart.mark(f"{name}: discovered at step {found[name]:,}", colour, steps[0], level[1])
            chart.line(name, colour, steps, level)
        if len(names) > COLOURS:
            chart.note = f"the {COLOURS} keenest of {len(names)} are named"
        charts.append(chart)
    return charts
