"""The page of an architect and a builder: how they learned, and what their messages came to mean."""

from pathlib import Path

import numpy as np

from horme.report.charts import Chart, labelled, linear, percent
from horme.report.sheet import Section, Sheet, Table
from horme.skills.operators.sensors import action_name
from horme.social.guidance import Guidance, load
from horme.words import count

MODES = {"guided": "guided", "alone": "acting alone", "random": "replaced by random actions"}


def sheet(path: Path) -> Sheet:
    pair = load(path)
    rounds = pair.progress.rounds
    lead = (
        f"An architect and a builder with {count(pair.settings.messages, 'message')}, after "
        f"{count(len(rounds), 'round')} and {count(pair.progress.steps, 'step')}. "
        f"The architect's goal is {pair.goal}; the builder is never told."
    )
    return Sheet(lead, [_scores(pair), *([_learning(pair), _meanings(pair)] if rounds else [])])


def _scores(pair: Guidance) -> Section:
    rows = [
        [
            goal,
            MODES[mode],
            f"{score['episodes']:,} of {count(limit, 'step')}",
            f"{score['competence']:.0%}",
            "{:.0%} to {:.0%}".format(*score["interval"]),
        ]
        for (goal, mode, limit), score in pair.scores.items()
    ]
    if not rows:
        return Section("Success", "This builder has not been evaluated. Call evaluate(), and save again.")
    return Section("Success", tables=[Table(["Goal", "Builder", "Episodes", "Met", "95% interval"], rows)])


def _learning(pair: Guidance) -> Section:
    steps, success, accuracy = np.array([(r.steps, r.success, r.accuracy) for r in pair.progress.rounds]).T
    chart = Chart("Each guiding frame", linear("steps", 0, steps[-1], whole=True), percent("share"))
    chart.line("episodes that met the goal", 0, steps, success)
    chart.line("actions that the architect's model foretells", 1, steps, accuracy)
    note = "" if pair.settings.intent else "This is the control: the guiding messages were random."
    return Section("Learning", note, charts=[chart])


def _meanings(pair: Guidance) -> Section:
    chances, shares = pair.lexicon(), pair.progress.usage / pair.progress.usage.sum()
    messages, actions = map(np.arange, chances.shape)
    chart = Chart(
        "The builder's response", labelled("message", messages), labelled("action's number", actions)
    )
    chart.shade(chances, 0, 1, ("never", "always"))
    rows = [
        [
            str(m),
            f"{shares[m]:.0%}",
            action_name(pair.actions, chances[m].argmax()),
            f"{chances[m].max():.0%}",
        ]
        for m in np.argsort(-shares, kind="stable")
        if shares[m]
    ]
    return Section(
        "What the messages mean",
        "The table lists the messages of the last guiding frame. Chances are averaged over recent states.",
        [Table(["Message", "Sent", "Likeliest action", "Its chance"], rows)],
        [chart],
    )
