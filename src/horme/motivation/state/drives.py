"""Drives: each says how much it wants the robot to practise a topic, from 0 to about 1."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from horme.errors import nearest
from horme.purpose import Purpose, PurposeError
from horme.purpose.errors import quoted

WINDOW = 10  # tries


@dataclass(frozen=True)
class Topic:
    """Something that could be practised, as a drive sees it."""

    name: str
    kind: Literal["probe", "effect", "mission", "imagined"]  # to try out, to cause, or to pursue
    tries: int
    results: Sequence[int]  # of the latest tries, oldest first: 1 for a success, or for a probe's discovery
    proficiency: float
    saliency: float = 0.0  # for a probe, the effectance of what has been found on its thing


Drive = Callable[[Topic], float]


def novelty(topic: Topic) -> float:
    """What has seldom been tried."""
    return 1 / (1 + (topic.tries / 6) ** 2)


def surprise(topic: Topic) -> float:
    """What has lately been harder to predict than usual. Mere chance is always hard, and so earns little."""
    belief, errors = 0.5, []
    for seen, result in enumerate(topic.results[-2 * WINDOW :]):
        errors.append((result - belief) ** 2)
        belief += (result - belief) / (seen + 2)
    return max(fmean(errors[-3:]) - fmean(errors), 0) if errors else 0


def effectance(topic: Topic) -> float:
    """What the robot has caused and cannot yet cause at will. It fades if practice does not help."""
    if topic.kind == "probe":
        return topic.saliency / 4
    return (1 - topic.proficiency) / (1 + topic.tries / (3 * WINDOW))


def progress(topic: Topic) -> float:
    """What the robot is getting better or worse at, by more than luck would explain."""
    half = min(len(topic.results) // 2, WINDOW)
    if topic.kind == "probe" or half < 2:
        return 0
    change = fmean(topic.results[-half:]) - fmean(topic.results[-2 * half : -half])
    return max(abs(change) - 1.5 / WINDOW, 0)


def imagination(topic: Topic) -> float:
    """A goal made up from parts of missions. With this drive off, none is made up."""
    return effectance(topic) if topic.kind == "imagined" else 0


INNATE: Mapping[str, Drive] = {d.__name__: d for d in (novelty, surprise, effectance, progress, imagination)}


def weighted(purpose: Purpose, drives: Mapping[str, Drive]) -> dict[str, tuple[float, Drive]]:
    """Each drive that is on, with the weight that the purpose gives it."""
    for name in purpose.drives:
        if name not in drives:
            raise PurposeError(
                purpose.where("drives", name), f"unknown drive {quoted(name)}. {nearest(name, drives)}"
            )
    return {
        name: (weight, drive) for name, drive in drives.items() if (weight := purpose.drives.get(name, 1))
    }
