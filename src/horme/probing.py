"""What a purpose's features and desires amount to in a world that has just been reset."""

from collections.abc import Iterator
from contextlib import closing
from copy import copy
from dataclasses import replace
from typing import Any, TypedDict

import numpy as np

from horme.arrays import Array
from horme.motivation.slips import slips
from horme.motivation.state.conflicts import conflicts
from horme.purpose import Condition, Desire, Like, Purpose, Scope
from horme.purpose.names import written
from horme.world.gym import World, open_world
from horme.world.layout import Layout


class Verdict(TypedDict):
    """One condition's value."""

    condition: str
    true: bool
    margin: float


class Appraisal(TypedDict):
    """One desire's value, for one draw of its variables."""

    role: str
    variables: dict[str, Any]
    goal: list[Verdict]
    when: Verdict | None
    trigger: Verdict | None
    hold: int | str
    utility: float
    priority: float


class Findings(TypedDict):
    world: str | None
    time_limit: int | None
    observation: dict[str, Any]  # by the name that an expression gives each part
    features: dict[str, Any]
    desires: dict[str, Appraisal]
    notices: list[str]


def check(purpose: Purpose, domain: str | None = None, seed: int = 0, steps: int = 0) -> Findings:
    """Validate a purpose against its world. That moves only if given `steps`, to see if it repeats itself."""
    spec = replace(purpose.world(domain), leave="listen")
    with closing(open_world(spec)) as world:
        scope = purpose.bind(world.layout, domain)
        row = world.reset(seed) if steps else world.begin(seed)
        unrepeatable = list(_about_repeating(world, seed, steps)) if steps else []
    rows, rng = row[None], np.random.default_rng(seed)
    desires = {name: _appraise(desire, rows, rng) for name, desire in scope.desires.items()}
    notices = [*world.notices, *_about_observation(world.layout, row), *unrepeatable]
    for name, desire in scope.desires.items():
        if all(stage["true"] for stage in desires[name]["goal"]):
            notices += _about_truth(desire)
    notices += [*slips(scope, world.time_limit, rows), *_conflicts(scope, rows)]
    if not desires:
        notices.append("There are no desires, so the robot will play freely.")
    return Findings(
        world=spec.env,
        time_limit=world.time_limit,
        observation={
            written(leaf.name, leaf.keys): row[leaf.columns].reshape(leaf.shape).tolist()
            for leaf in world.layout.leaves
        },
        features={name: feature.value(rows)[0].tolist() for name, feature in scope.features.items()},
        desires=desires,
        notices=notices,
    )


def _appraise(desire: Desire, rows: Array, rng: np.random.Generator) -> Appraisal:
    values = desire.draw(rng, rows)

    def judge(condition: Condition) -> Verdict:
        margin = float(condition.margin(rows, None, values)[0])
        return Verdict(condition=condition.text, true=margin > 0, margin=margin)

    return Appraisal(
        role=desire.role,
        variables={name: value.tolist() for name, value in values.items()},
        goal=[judge(stage) for stage in desire.stages],
        when=judge(desire.when) if desire.when else None,
        trigger=judge(desire.trigger) if desire.trigger else None,
        hold=desire.hold or "forever",
        utility=float(desire.utility.value(rows, None, values)[0]),
        priority=float(desire.priority.value(rows, None, values)[0]),
    )


def _conflicts(scope: Scope, rows: Array) -> list[str]:
    """One observation would pin a `like` variable to one value, and so show conflicts that are not there."""
    known = copy(scope)
    known.desires = {name: desire for name, desire in scope.desires.items() if not _uses_like(desire)}
    return conflicts(known, rows) if known.desires else []


def _uses_like(desire: Desire) -> bool:
    return any(isinstance(variable, Like) for variable in desire.variables.values())


def _about_observation(layout: Layout, row: Array) -> Iterator[str]:
    yield from layout.notices()
    if faulty := layout.faulty(row):
        yield f"{', '.join(faulty[:5])} gave NaN or infinity at reset. Such steps are not learned from."


def _about_repeating(world: World, seed: int, steps: int) -> Iterator[str]:
    """Equal resets prove little: a hidden speed or a warm solver shows only once the world moves."""
    first, again = (_wander(world, seed, steps) for _ in range(2))
    for step, (one, other) in enumerate(zip(first, again, strict=False)):
        if len(columns := np.flatnonzero((one != other) & ~(np.isnan(one) & np.isnan(other)))):
            yield (
                f"With the same seed and actions, {world.layout.names[columns[0]]} differed "
                f"{f'at step {step:,}' if step else 'at reset'}, so runs will not repeat. "
                "In a simulator, make reset(seed=) set all of its state."
            )
            return


def _wander(world: World, seed: int, steps: int) -> list[Array]:
    """The rows of one episode of random actions, cut short after `steps`."""
    rng, rows, over = np.random.default_rng(seed), [world.reset(seed)], False
    while len(rows) <= steps and not over:
        row, terminated, truncated = world.step(rng.uniform(-1, 1, world.actions.size))
        rows.append(row)
        over = terminated or truncated
    return rows


def _about_truth(desire: Desire) -> Iterator[str]:
    """What it means that a desire's goal holds before the robot has moved."""
    said = f"{desire.name!r} is already true at reset"
    if _uses_like(desire):
        yield f"{said}, perhaps only because `like` has just this one observation to draw from."
    elif desire.role == "avoid":
        yield f"{said}, so the robot starts inside what it should avoid."
    elif desire.role == "mission" and desire.hold == 1:  # a need, or a goal to be held, may well start true
        yield f"{said}, so it is met without a move. Tighten it, or add `hold:` to have it kept."
