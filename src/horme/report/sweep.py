"""The page of a sweep."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from horme.aggregates import Entry, Estimate, finished, grouped, summary
from horme.report.charts import COLOURS, Chart, linear, percent
from horme.report.sheet import Section, Sheet, Table
from horme.words import count

METHOD = (
    "A run's score is the share of {episodes} in which it met a goal, averaged over its missions and needs. "
    "Each figure is the interquartile mean of the finished runs. In brackets is its 95% interval, from a "
    "bootstrap over the runs of each purpose; with fewer than ten runs, it tends to be too narrow."
)


def sheet(path: Path) -> Sheet:
    data = summary(path)
    runs = data["runs"]
    method = METHOD.format(episodes=count(data["episodes"], "fresh episode"))
    by_setting, *by_purpose = tables(data)
    sections = [Section("Scores", method, [by_setting])]
    if charts := [*_curves(data), *_profiles(data)]:
        sections.append(Section("Curves", charts=charts))
    if by_purpose:
        sections.append(Section("By purpose", tables=by_purpose))
    if failed := failures(data):
        sections.append(Section("Failed runs", "They count in no figure. Sweep again to retry them.", failed))
    rows = [(*_label(run), *_cells(run), Path(run["memory"] or "-").name) for run in runs]
    header = ("Purpose", "Setting", "Seed", "Score", "Desires", "Steps", "Memory in runs/")
    return Sheet(lead(data), [*sections, Section("Runs", tables=[Table(header, rows)])])


def lead(data: dict[str, Any]) -> str:
    states = [run["state"] for run in data["runs"]]
    others = (f", {states.count(state):,} {state}" for state in ("failed", "waiting") if state in states)
    return f"{states.count('finished'):,} of {count(len(states), 'run')} finished{''.join(others)}."


def tables(data: dict[str, Any]) -> list[Table]:
    """By setting and, if there are several purposes, by purpose too."""
    settings, header = data["settings"], ("Runs", "Score", "Steps")

    def cells(figures: dict[str, Any]) -> tuple[str, str, str]:
        runs = f"{figures['finished']:,} of {figures['runs']:,}"
        return runs, _written(figures["score"], ".0%"), _written(figures["steps"], ",.0f")

    width = 4 + (len(settings) > 1)
    rows = [
        (each["setting"], *cells(each), _written(each["beats_first"], ".0%"))[:width] for each in settings
    ]
    by_setting = Table(("Setting", *header, "Beats the first")[:width], rows)
    if len(purposes := settings[0]["purposes"]) == 1:
        return [by_setting]
    rows = [(name, each["setting"], *cells(each["purposes"][name])) for name in purposes for each in settings]
    return [by_setting, Table(("Purpose", "Setting", *header), rows)]


def failures(data: dict[str, Any]) -> list[Table]:
    rows = [(*_label(run), run["error"]) for run in data["runs"] if run["state"] == "failed"]
    return [Table(("Purpose", "Setting", "Seed", "Error"), rows)] if rows else []


def _label(run: Entry) -> tuple[str, str, str]:
    return run["purpose"], run["setting"], str(run["seed"])


def _cells(run: Entry) -> tuple[str, str, str]:
    if run["state"] != "finished":
        return run["state"], "-", "-"
    desires = ", ".join(f"{name} {share:.0%}" for name, share in run["desires"].items())
    return f"{run['score']:.0%}", desires, f"{run['steps']:,}"


def _written(figure: Estimate | None, form: str) -> str:
    if not figure:
        return "-"
    value, interval = format(figure["value"], form), figure["interval"]
    return (
        f"{value} ({interval[0]:{form}} to {interval[1]:{form}})"
        if interval and (np.ptp(interval) or "%" in form)
        else value
    )


def _styled(settings: list[dict[str, Any]]) -> Iterator[tuple[str, int | None, dict[str, Any]]]:
    """Each setting that has a score, with its name and colour. Those beyond the colours are grey."""
    for at, each in enumerate(settings):
        if each["score"]:
            yield (each["setting"], at, each) if at < COLOURS else ("", None, each)


def _curves(data: dict[str, Any]) -> list[Chart]:
    if (points := data["points"]) == 1:
        return []
    chart = Chart("Learning curves", linear("step", 0, data["steps"]), percent("score"))
    steps = data["steps"] * np.arange(1, points + 1) // points
    for name, colour, each in _styled(data["settings"]):
        values = np.array([point["value"] for point in each["curve"]])
        low, high = np.transpose([point["interval"] or [point["value"]] * 2 for point in each["curve"]])
        chart.line(name, colour, steps, values, None if colour is None else (low, high))
    return [chart] if chart.lines else []


def _profiles(data: dict[str, Any]) -> list[Chart]:
    chart = Chart("Performance profiles", percent("score"), percent("runs that reach it"))
    levels, runs = np.arange(101) / 100, grouped(finished(data["runs"]), "setting")
    for name, colour, each in _styled(data["settings"]):
        scores = np.array([run["score"] for run in runs[each["setting"]]])
        chart.line(name, colour, levels, (scores >= levels[:, None]).mean(1))
    return [chart] if chart.lines else []
