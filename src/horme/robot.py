"""The robot: perceive, choose what to practise, act, learn, remember."""

import itertools
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from horme.errors import HormeError
from horme.memory import folder, packing
from horme.memory.experience import Experience
from horme.motivation import review, standing
from horme.motivation.mind import Mind, Stream
from horme.motivation.policy import Policy
from horme.motivation.practice import Practice
from horme.motivation.pursuit import Outcome, Pursuit
from horme.purpose import Desire, Purpose, parse_purpose, read_purpose
from horme.shell import Budget, every, held_signals, whole
from horme.world.faults import Sensors

if TYPE_CHECKING:
    from horme.trials import Score
    from horme.world.gym import World

SAVE_EVERY = 30  # seconds
REPORT_EVERY = 0.2

PathLike = str | os.PathLike[str]
PurposeLike = PathLike | Mapping[str, Any]


class Robot:
    """A robot that practises what serves a purpose, and then does what it is asked.

    Args:
        purpose: the path of a purpose file, or a dict of the same form.
        env: a Gymnasium environment or a factory for one, in place of the purpose's `env`.
        seed: fixes every reset, goal and action of practice.
        domain: one of the purpose's `domains`.
        render_mode: for the world that the purpose names; `rgb_array` to record video.
    """

    _world: "World | None"

    def __init__(
        self,
        purpose: PurposeLike,
        *,
        env: Any = None,
        seed: int = 0,
        domain: str | None = None,
        render_mode: str | None = None,
    ) -> None:
        seed = whole("seed", seed)
        self._set_up(read_purpose(purpose), env, domain, render_mode)
        self._world = world = self._open()
        with ExitStack() as failing:
            failing.callback(self.close)
            self.scope = self.purpose.bind(world.layout, domain)
            failing.pop_all()
        experience = Experience(world.layout.size, world.actions.size)
        self.mind = Mind(world.layout, world.actions, experience, seed, self._world_name(), world.time_limit)

    def learn(
        self,
        steps: int | None = None,
        *,
        minutes: float | None = None,
        out: PathLike | None = None,
        progress: Callable[[Self], object] | None = None,
    ) -> Self:
        """Practise for `steps` or `minutes` more or, given neither, until competent or stalled.

        With `out`, the memory is saved there every 30 seconds and at the end, also on Ctrl-C or an error.
        `progress` is called with the robot a few times a second.
        """
        budget = Budget(steps, minutes)
        if budget.unlimited and not review.wanted(self.scope):
            budget = Budget(standing.FREE_PLAY, None)
        return self._run(self._practise(until_settled=budget.unlimited), budget, out, progress)

    def _practise(self, *, until_settled: bool) -> Iterator[None]:
        """The loop. It pauses after each step in the world, where the mind is whole and can be saved."""
        mind, scope, world = self.mind, self.scope, self.world
        sensors = Sensors(mind.layout)
        while not (until_settled and standing.is_settled(mind, scope)):
            practice = Practice(mind, scope, mind.rng(Stream.PRACTICE, mind.resets))
            seed = int(mind.rng(Stream.RESET, mind.resets).integers(2**31))
            row = sensors.mend(world.reset(seed), mind.steps)
            mind.resets += 1
            if unbroken := sensors.sound:
                mind.experience.begin(row)
            practice.observe(row)
            over = False
            while not over and (move := practice.choose()):
                row, terminated, truncated = world.step(move.action)
                mind.steps += 1
                row = sensors.mend(row, mind.steps)
                if sensors.sound and unbroken:
                    mind.experience.extend(move.action, row, practice.aim, move.blind)
                elif sensors.sound:
                    mind.experience.begin(row)
                unbroken = sensors.sound
                practice.observe(row)
                if over := terminated or truncated:
                    practice.finish()
                review.reflect(mind, scope, practice.skill)
                yield

    def pursue(self, goal: str | None = None, /, **variables: Any) -> Policy:
        """A policy for one episode, for a desire's name or any condition. Unset variables are drawn."""
        return self._policy(self._desire(goal, variables), variables, self._draws)

    def do(
        self, goal: str, variables: Mapping[str, Any] | None = None, *, video: PathLike | None = None
    ) -> Outcome:
        """Pursue a goal for one fresh episode, and say how it went. The memory does not change."""
        from horme.trials import attempt
        from horme.world.video import record

        desire = self._desire(goal, variables or {})
        rng = self._draws
        policy = self._policy(desire, variables or {}, rng)
        with ExitStack() as stack:
            watch = stack.enter_context(record(video, self.world)) if video else lambda: None
            return attempt(self.world, policy, desire.hold, int(rng.integers(2**31, 2**32)), watch)

    def evaluate(
        self, episodes: int = 100, *, progress: Callable[[], object] = lambda: None
    ) -> dict[str, "Score"]:
        """Competence at each mission and need, on fresh episodes and goals. The memory does not change.

        `progress` is called after each episode.
        """
        from horme.trials import attempt, score

        scores = {}
        for desire in review.wanted(self.scope):
            rng, outcomes = self.mind.rng(Stream.EVALUATION), []
            for _ in range(whole("episodes", episodes, 1)):
                # Practice draws its seeds from below 2**31, so these episodes are new to the robot.
                seed = int(rng.integers(2**31, 2**32))
                outcomes.append(
                    attempt(self.world, self._policy(desire, {}, rng), desire.hold, seed, lambda: None)
                )
                progress()
            scores[desire.name] = score(outcomes)
        return scores

    def standing(self) -> dict[str, standing.Standing]:
        """How each mission and need stands, by the self-tests made in practice."""
        return {desire.name: standing.standing(self.mind, desire) for desire in review.wanted(self.scope)}

    @property
    def steps(self) -> int:
        """Steps of practice over the memory's whole life, self-tests included."""
        return self.mind.steps

    @property
    def resets(self) -> int:
        return self.mind.resets

    def save(self, path: PathLike) -> None:
        """Write the memory folder, whole or not at all. Anything else at `path` is left alone."""
        arrays: dict[str, Any] = {}
        mind = packing.split(self.mind.to_tree(), arrays)
        meta = {"purpose_folder": str(self.purpose.folder), "domain": self._domain, "mind": mind}
        folder.write(path, meta, arrays, self.purpose.text)

    @property
    def world(self) -> "World":
        """The world, opened on first use. One that is not the remembered world is refused."""
        if not self._world:
            self._world, mind = self._open(), self.mind
            changes = mind.layout.differences(self._world.layout) + mind.actions.differences(
                self._world.actions
            )
            if self._is_elsewhere():
                changes.insert(0, f"it was {mind.world} and is now {self._world_name()}")
            if changes:
                self.close()
                raise HormeError(
                    f"This is not the world in which the memory was learned: {'; '.join(changes)}. "
                    "Use that world, or learn into a new folder."
                )
            mind.time_limit = self._world.time_limit
        return self._world

    def close(self) -> None:
        """Close the world if horme made it. It is opened again when needed."""
        world, self._world = self._world, None
        if world:
            world.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(
        self,
        loop: Iterator[None],
        budget: Budget,
        out: PathLike | None,
        progress: Callable[[Self], object] | None,
    ) -> Self:
        from threadpoolctl import threadpool_limits

        _ = self.world  # a wrong world is refused before any folder is made
        ticks = [every(REPORT_EVERY, lambda: progress(self))] if progress else []
        with held_signals() as signals, ExitStack() as stack:
            # The matrices are small: more threads would spend more CPU time and save none.
            stack.enter_context(threadpool_limits(1))
            if out is not None:
                stack.enter_context(folder.lock(out))
                stack.push(lambda error, *_: self.save(out) if self.steps or not error else None)
                ticks.append(every(SAVE_EVERY, lambda: self.save(out)))
            # On an error or a signal, the world stops before the slow save.
            stack.push(lambda error, *_: self.close() if error or signals else None)
            for taken in itertools.count():
                if signals or not budget.allows(taken) or next(loop, False) is False:
                    break
                for tick in ticks:
                    tick()
        return self

    def _set_up(self, purpose: Purpose, env: Any, domain: str | None, render_mode: str | None) -> None:
        self.purpose, self._env, self._domain, self._render_mode = purpose, env, domain, render_mode
        self._world = None
        self._requests = itertools.count()

    def _open(self) -> "World":
        from horme.world.gym import open_world

        return open_world(self.purpose.world(self._domain), self._env, render_mode=self._render_mode)

    def _world_name(self) -> str | None:
        name = self.purpose.world(self._domain).env
        return name.rpartition(":")[2] if name and self._env is None else None

    def _is_elsewhere(self) -> bool:
        return len({self.mind.world, self._world_name()} - {None}) > 1

    @property
    def _draws(self) -> np.random.Generator:
        return self.mind.rng(Stream.REQUEST, next(self._requests))

    def _desire(self, goal: str | None, variables: Mapping[str, Any]) -> Desire:
        if goal is None and (desires := review.wanted(self.scope)):
            goal = desires[0].name
        if not isinstance(goal, str):
            raise HormeError(f"The goal is {goal!r}. Give a desire's name or a condition, as text.")
        desire = self.scope.goal(goal, variables)
        if desire.role == "avoid":
            raise HormeError(
                f"'{desire.name}' is something to avoid. Name a mission or a need, or write a condition."
            )
        return desire

    def _policy(self, desire: Desire, given: Mapping[str, Any], rng: np.random.Generator) -> Policy:
        return Policy(
            self.mind, Pursuit(self.mind, desire, desire.draw(rng, self.mind.experience.rows, given))
        )


def load(
    path: PathLike,
    *,
    env: Any = None,
    purpose: PurposeLike | None = None,
    seed: int | None = None,
    domain: str | None = None,
    render_mode: str | None = None,
) -> Robot:
    """The robot in a memory folder. Its world is opened only when it is asked to act in it.

    `purpose`, `seed` and `domain` replace the saved ones; the skills stay. See `Robot` for the arguments.
    """
    meta, arrays, text = folder.read(path)
    if purpose is None:
        wanted = parse_purpose(text, name=str(Path(path, folder.PURPOSE)), folder=meta["purpose_folder"])
    else:
        wanted = read_purpose(purpose)
    if domain is None and meta["domain"] in wanted.domains:
        domain = meta["domain"]
    robot = Robot.__new__(Robot)
    robot._set_up(wanted, env, domain, render_mode)
    robot.mind = Mind.from_tree(packing.join(meta["mind"], arrays))
    if seed is not None:
        robot.mind.seed = whole("seed", seed)
    if env is not None or (purpose is not None and robot._is_elsewhere()):
        _ = robot.world  # refuses a changed world, which is the cause of any name that would not bind
    robot.scope = wanted.bind(robot.mind.layout, domain)
    return robot
