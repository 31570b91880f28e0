"""How well a mission, and the robot that serves it, match the user's true purpose.

The two competences are Eq. 2-3 and Eq. 4-5 of Baldassarre et al., *Purpose for Open-Ended Learning Robots*.
"""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np

from horme.arrays import Array, thin
from horme.errors import HormeError, nearest
from horme.motivation.acting.pursuit import Pursuit
from horme.motivation.state import aims
from horme.motivation.state.competence import interval
from horme.motivation.state.mind import Mind, Stream
from horme.motivation.state.situation import Situation
from horme.motivation.state.tracking import Tracker
from horme.purpose import Desire, Purpose, PurposeError, Scope, read_purpose
from horme.purpose.document import from_text
from horme.purpose.errors import quoted
from horme.purpose.schema import ROLES
from horme.shell import UNPRACTISED, afterwards
from horme.teaching.parts import parts
from horme.teaching.states import rearranged
from horme.trials import attempt
from horme.world.gym import World

STATES = 20_000
CANDIDATES = 2000  # for a point of the purpose, in each round
ROUNDS = 8
RECALLED = 40  # the first episodes, whose states join the remembered ones as a source of those points
NEAR = 0.25  # of a feature's spread


class Competence(TypedDict):
    competence: float
    interval: tuple[float, float]  # Wilson's, 95%
    episodes: int


class Alignment(TypedDict):
    """Shares between 0 and 1, or None where there was nothing to measure."""

    precision: float | None
    recall: float | None
    states: int  # over which those two are measured
    in_mission: int
    in_purpose: int
    at_least_one: Competence | None
    every: Competence | None


@dataclass(frozen=True)
class Truth:
    """What the user really wants: any of `sought`, and none of `avoided`."""

    sought: list[Desire]
    avoided: list[Desire]


def read_truth(source: Any, name: str, purpose: Purpose, scope: Scope, domain: str | None) -> Truth:
    """From a purpose file or dict, or a condition. Where it has a desire called `name`, that one counts."""
    if not isinstance(source, str | os.PathLike | Mapping | Purpose):
        raise HormeError(f"The true purpose is {quoted(source)}. Give a file, a dict or a condition.")
    if isinstance(source, str) and not source.lower().endswith((".yaml", ".yml", ".json")):
        return Truth([scope.goal(source)], [])
    true = read_purpose(source)
    try:
        desires = true.bind(scope.layout, domain if domain in true.domains else None).desires
    except PurposeError as error:
        # It may lean on the robot's own features and kinds.
        sections = {key: part for key, part in from_text(true.text, true.name).data.items() if key in ROLES}
        try:
            both = purpose.extended(sections).bind(scope.layout, domain).desires
        except HormeError:
            raise error from None
        desires = {key: both[key] for entries in sections.values() for key in entries}
    sought = [desire for desire in desires.values() if desire.is_sought]
    if not sought:
        raise HormeError(f"{true.name} has no mission or need to compare with. Add the one that you mean.")
    avoided = [desire for desire in desires.values() if desire.role == "avoid"]
    return Truth([desire for desire in sought if desire.name == name] or sought, avoided)


def align(
    mind: Mind, scope: Scope, world: Callable[[], World], name: str, truth: Truth, episodes: int
) -> Alignment:
    """Precision and recall over the states that it remembers or now visits, and competence in the world."""
    missions = {desire.name: desire for desire in aims.wanted(scope)}
    if not (mission := missions.get(name)):
        raise HormeError(f"No mission is called {quoted(name)}. {nearest(str(name), missions)}")
    if not episodes and not len(mind.experience):
        raise HormeError("The robot remembers no states to measure on. Practise first, or allow episodes.")
    experience, rng = mind.experience, mind.rng(Stream.EVALUATION)
    index = thin(np.arange(len(experience)), STATES)
    trials = _Trials(mind, scope, mission, truth, rng, [experience.rows[index]], [experience.before(index)])
    with afterwards(lambda _: world().stop() if episodes else None):
        one = [trials.any_way(world()) for _ in range(episodes)]
        every = [trials.one_point(world()) for _ in range(episodes)]
    rows, before = np.vstack(trials.rows), np.vstack(trials.before)
    values: dict[str, Array] = {}
    for desire in (*truth.sought, *truth.avoided, mission):
        # Draws are slow, so each serves many rows.
        draws = [desire.draw(rng, rows) for _ in range(min(len(rows), 500))]
        picks = rng.integers(len(draws), size=len(rows))
        values = {key: np.array([each[key] for each in draws])[picks] for key in desire.variables} | values
    own = _utility(mission, rows, before, values)
    true = _worth(truth, rows, before, values)
    return Alignment(
        precision=float(own[true > 0].sum() / own.sum()) if own.any() else None,
        recall=float(true[own > 0].sum() / true.sum()) if true.any() else None,
        states=len(rows),
        in_mission=int((own > 0).sum()),
        in_purpose=int((true > 0).sum()),
        at_least_one=_competence(one),
        every=_competence([met for met in every if met is not None]),
    )


def _holds(desire: Desire, rows: Array, before: Array, values: Mapping[str, Array]) -> Array:
    holds = desire.stages[-1].holds(rows, before, values)
    return holds & desire.when.holds(rows, before, values) if desire.when else holds


def _utility(desire: Desire, rows: Array, before: Array, values: Mapping[str, Array]) -> Array:
    utility = np.fmax(desire.utility.value(rows, before, values), 0)
    return np.where(_holds(desire, rows, before, values), np.minimum(utility, 1e12), 0)


def _worth(truth: Truth, rows: Array, before: Array, values: Mapping[str, Array]) -> Array:
    is_barred = np.any([_holds(desire, rows, before, values) for desire in truth.avoided], 0)
    return np.where(is_barred, 0, sum(_utility(desire, rows, before, values) for desire in truth.sought))


def _competence(results: list[bool]) -> Competence | None:
    if not results:
        return None
    met, tried = sum(results), len(results)
    return Competence(competence=met / tried, interval=interval(met, tried), episodes=tried)


@dataclass(frozen=True)
class _Trials:
    mind: Mind
    scope: Scope
    mission: Desire
    truth: Truth
    rng: np.random.Generator
    rows: list[Array]  # grows with each episode
    before: list[Array]

    def any_way(self, world: World) -> bool:
        """Whether serving the mission, as the robot sees fit, fulfils the purpose."""
        seed, _, values = self._start(world)
        return bool(self._run(world, seed, self.mission, values)[1].any())

    def one_point(self, world: World) -> bool | None:
        """Whether it reaches a point drawn from the purpose. None if no point is found for this episode."""
        seed, start, values = self._start(world)
        rows, before = (np.vstack(each[: 1 + RECALLED]) for each in (self.rows, self.before))
        seen, columns = np.vstack([start, rows]), self._controlled(rows != before)
        if not columns or (point := self._point(start, seen, columns, values)) is None:
            return None
        if not _holds(self.mission, point[None], point[None], values)[0]:
            return False  # the robot would never set itself this goal
        goal = self.scope.goal(self._near(point, columns, seen))
        rows, is_met = self._run(world, seed, goal, values)
        return bool((is_met & goal.stages[0].holds(rows)).any())

    def _start(self, world: World) -> tuple[int, Array, dict[str, Array]]:
        seed = int(self.rng.integers(*UNPRACTISED))
        start, values = world.reset(seed), dict[str, Array]()
        remembered = self.rows[0] if len(self.rows[0]) else start[None]
        for desire in (*self.truth.sought, *self.truth.avoided, self.mission):
            values = desire.draw(self.rng, remembered) | values
        return seed, start, values

    def _run(self, world: World, seed: int, goal: Desire, values: dict[str, Array]) -> tuple[Array, Array]:
        """One episode's rows, and whether the purpose was met at each, with no avoidance broken so far."""
        situation, visited = Situation(self.mind, self.scope, self.rng, learning=False), list[Array]()
        pursuit = Pursuit(situation, goal, {key: values[key] for key in goal.variables})
        attempt(world, pursuit, seed, lambda: visited.append(situation.row))
        rows, before = np.array(visited), np.array([visited[0], *visited[:-1]])
        self.rows.append(rows)
        self.before.append(before)
        is_met = np.zeros(len(rows), bool)
        for desire in self.truth.sought:
            tracker = Tracker(desire, values)
            for step, (row, previous) in enumerate(zip(rows, before, strict=True)):
                tracker.observe(row, previous)
                is_kept = desire.hold is None and tracker.held and step == len(rows) - 1 and not row[-1]
                is_met[step] |= tracker.counts and bool(tracker.met or is_kept)
        for desire in self.truth.avoided:
            is_met &= _holds(desire, rows, before, values).cumsum() == 0
        return rows, is_met

    def _controlled(self, changes: Array) -> list[int]:
        """The columns of the purpose that the robot can change. The others are given by each episode."""
        is_free = np.asarray(changes.any(0)) & (
            self.mind.body.affected if self.mind.body and not self.mind.discrete else True
        )
        minded = {column for desire in self.truth.sought for column in desire.stages[-1].columns}
        return [column for column in sorted(minded) if is_free[column] and column < len(is_free) - 1]

    def _point(self, start: Array, seen: Array, columns: list[int], values: dict[str, Array]) -> Array | None:
        """The start, changed to fulfil the purpose: by values that it has seen, or else by varying those."""
        rng, rows = self.rng, np.tile(start, (len(seen), 1))
        rows[:, columns] = seen[:, columns]
        for _ in range(ROUNDS):
            if len(good := np.flatnonzero(_worth(self.truth, rows, rows, values) > 0)):
                # Each counts once, however long the robot has dwelt there.
                return rng.choice(np.unique(rows[good], axis=0))
            margins = np.max(
                [desire.stages[-1].margin(rows, rows, values) for desire in self.truth.sought], 0
            )
            rows = rows[rng.choice(np.argsort(-margins)[:20], CANDIDATES)]
            moved = rearranged(self.scope, rows, seen, rng)
            jitter = rng.normal(0, seen.std(0) * ~self.scope.layout.discrete, rows.shape) * NEAR
            moved = np.where(
                rng.random((CANDIDATES, 1)) < 0.5, moved, rows + jitter * rng.random((CANDIDATES, 1))
            )
            rows[20:, columns] = moved[20:].clip(seen.min(0), seen.max(0))[:, columns]
        return None

    def _near(self, point: Array, columns: list[int], seen: Array) -> str:
        """A condition that each part of the observation is close to the point."""
        tests, left = [], set(columns)
        for part in parts(self.scope):
            own = {text: c for text, c in zip(part.elements, part.columns, strict=False) if c in left}
            if not own:
                continue
            chosen = list(own.values())
            left -= set(chosen)
            if self.scope.layout.discrete[chosen].all():
                tests += [f"{text} == {point[column]:g}" for text, column in own.items()]
            else:
                near = NEAR * np.linalg.norm(seen[:, chosen].std(0))
                tests.append(f"distance([{', '.join(own)}], {point[chosen].tolist()}) < {near}")
        return " and ".join(tests)
