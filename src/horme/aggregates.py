"""A sweep's results, summed up as Agarwal et al. (2021) advise: the interquartile mean of the runs' scores,
with an interval from a bootstrap that keeps each purpose's number of runs."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypedDict

import numpy as np

from horme.arrays import Array
from horme.memory.folder import PathLike
from horme.memory.keeping import fetch

KIND = "sweep"
RUNS = "runs"  # the folder of the runs' memories
RESAMPLES = 2000

Entry = dict[str, Any]  # one run


class Estimate(TypedDict):
    value: float
    interval: tuple[float, float] | None  # 95%; None where a purpose has one run, and so no spread to see


def estimate(strata: Sequence[Sequence[float]], statistic: Callable[..., Array]) -> Estimate:
    """`statistic` takes an array [resamples, runs] for each stratum. The runs' order makes no difference."""
    samples, rng = [np.sort(stratum) for stratum in strata], np.random.default_rng(0)
    value = float(statistic(*(sample[None] for sample in samples))[0])
    if min(map(len, samples)) < 2:
        return Estimate(value=value, interval=None)
    resampled = statistic(*(rng.choice(sample, (RESAMPLES, len(sample))) for sample in samples))
    low, high = np.quantile(resampled, [0.025, 0.975]).tolist()
    return Estimate(value=value, interval=(low, high))


def interquartile_mean(*strata: Array) -> Array:
    from scipy.stats import trim_mean

    return trim_mean(np.hstack(strata), 0.25, axis=1)


def improvement(*strata: Array) -> Array:
    """The chance that a run beats a rival's, or half for a tie. The strata alternate between the two."""
    from scipy.stats import rankdata

    chances = []
    for own, rival in zip(strata[::2], strata[1::2], strict=True):
        count, ranks = own.shape[1], rankdata(np.hstack([own, rival]), axis=1)
        chances.append((ranks[:, :count].mean(1) - (count + 1) / 2) / rival.shape[1])
    return np.mean(chances, 0)


def summary(path: PathLike) -> dict[str, Any]:
    """All that a sweep's folder holds, as plain data. Only finished runs count towards its figures."""
    tree, _ = fetch(path, KIND)
    runs = [_entry(path, run, tree["results"].get(run["key"])) for run in tree["runs"]]
    settings = grouped(runs, "setting")
    first = _scores(next(iter(settings.values())))
    return {key: tree[key] for key in ("steps", "points", "episodes", "domain")} | {
        "settings": [
            {"setting": setting}
            | _figures(own)
            | {
                "beats_first": _beats(_scores(own), first) if at else None,
                "purposes": {name: _figures(each) for name, each in grouped(own, "purpose").items()},
            }
            for at, (setting, own) in enumerate(settings.items())
        ],
        "runs": runs,
    }


def grouped(runs: Sequence[Entry], key: str) -> dict[str, list[Entry]]:
    groups: dict[str, list[Entry]] = {}
    for run in runs:
        groups.setdefault(run[key], []).append(run)
    return groups


def finished(runs: Sequence[Entry]) -> list[Entry]:
    return [run for run in runs if run["state"] == "finished"]


def _entry(path: PathLike, run: Entry, result: Entry | None) -> Entry:
    state = "waiting" if result is None else "failed" if "error" in result else "finished"
    entry = run | {"state": state} | (result or {})
    key = entry.pop("key")
    entry["memory"] = str(Path(path, RUNS, key)) if entry.pop("has_memory", False) else None
    return entry


def _scores(
    runs: Sequence[Entry], read: Callable[[Entry], float] = lambda run: run["score"]
) -> dict[str, list[float]]:
    return {name: list(map(read, own)) for name, own in grouped(finished(runs), "purpose").items()}


def _figures(runs: list[Entry]) -> dict[str, Any]:
    def middle(read: Callable[[Entry], float]) -> Estimate | None:
        strata = _scores(runs, read)
        # Without one of the purposes, it would be a figure for an easier or a harder set.
        is_whole = len(strata) == len(grouped(runs, "purpose"))
        return estimate([*strata.values()], interquartile_mean) if is_whole else None

    done, score = finished(runs), middle(lambda run: run["score"])
    points = range(len(done[0]["curve"]) if score else 0)
    return {
        "runs": len(runs),
        "finished": len(done),
        "score": score,
        "steps": middle(lambda run: run["steps"]),
        "curve": [middle(lambda run, at=at: run["curve"][at][1]) for at in points],  # type: ignore[misc]
    }


def _beats(own: dict[str, list[float]], rival: dict[str, list[float]]) -> Estimate | None:
    if not own or own.keys() != rival.keys():
        return None
    return estimate([side[name] for name in own for side in (own, rival)], improvement)
