"""The robot: perceive, choose what to practise, act, learn, remember."""

import itertools
from collections.abc import Callable, Mapping
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from horme import minds
from horme.errors import HormeError
from horme.habitat import Habitat, opening
from horme.memory import folder, packing
from horme.memory.folder import PathLike
from horme.motivation.acting.pursuit import Outcome, Pursuit
from horme.motivation.choosing.arbitration import Arbiter
from horme.motivation.choosing.policy import Policy
from horme.motivation.learning import bookmark, merging
from horme.motivation.practising.episode import Episode, MakeAgent
from horme.motivation.practising.life import Life
from horme.motivation.practising.practice import Practice
from horme.motivation.state import aims, drives, standing
from horme.motivation.state.competence import until_settled
from horme.motivation.state.mind import Stream
from horme.motivation.state.repertoire import Repertoire
from horme.motivation.state.situation import Situation
from horme.purpose import Desire, Purpose, read_purpose
from horme.shell import UNPRACTISED, Budget, Loop, afterwards, run, whole
from horme.teaching.pupil import Pupil, PurposeLike
from horme.world.faults import Mender

if TYPE_CHECKING:
    from horme.fleets import Fleet
    from horme.measures import Measures
    from horme.motivation.rehearsal import Answer
    from horme.trials import Score, Upset
    from horme.world.gym import World

Progress = Callable[["Robot"], object] | None


class Robot(Pupil):
    """A robot that practises what serves a purpose, and then does what it is asked.

    Args:
        purpose: the path of a purpose file, or a dict of the same form.
        env: a Gymnasium environment or a factory for one, in place of the purpose's `env`.
        seed: fixes every reset, goal and action of practice.
        domain: one of the purpose's `domains`.
        render_mode: for the world that the purpose names; `rgb_array` to record video.
        move: the go-ahead to move a ROS 2 robot. It is never saved.
    """

    _elsewhere: list[minds.Saved]

    def __init__(
        self,
        purpose: PurposeLike,
        *,
        env: Any = None,
        seed: int = 0,
        domain: str | None = None,
        render_mode: str | None = None,
        move: bool = False,
    ) -> None:
        seed = whole("seed", seed)
        self._set_up(read_purpose(purpose), env, domain, render_mode, move)
        self.mind, self.scope = minds.empty(self._habitat, self.purpose, self.domain, seed)

    def learn(
        self,
        steps: int | None = None,
        *,
        minutes: float | None = None,
        out: PathLike | None = None,
        progress: Progress = None,
        fleet: "Fleet | None" = None,
    ) -> Self:
        """Practise for `steps` or `minutes` more or, given neither, until competent or stalled.

        With `out`, the memory is saved there every 30 seconds and at the end, also on Ctrl-C or an error.
        `progress` is called with the robot a few times a second. A `fleet` practises in several copies of
        the world at once, and so does a world that is a vector environment.
        """
        budget = Budget(steps, minutes)
        if budget.unlimited and not aims.wanted(self.scope):
            budget = Budget(standing.FREE_PLAY, None)

        is_done = (
            until_settled([*map(self.mind.record, aims.wanted(self.scope))], lambda: self.steps)
            if budget.unlimited
            else lambda: False
        )

        if fleet is None and not self.world.copies:
            return self._run(self._loop(Practice, is_done), budget, out, progress)
        if self.world.is_real_time:
            raise HormeError(
                "This world is one robot in real time, so it has no copies. Learn without a fleet."
            )
        from horme.fleets import practise

        loop = practise(
            self.mind, self.scope, self._habitat, self.purpose, self.domain, fleet, budget, is_done
        )
        return self._run(loop, Budget(None, None), out, progress)  # it keeps to the budget itself

    def live(
        self,
        steps: int | None = None,
        *,
        minutes: float | None = None,
        out: PathLike | None = None,
        progress: Progress = None,
    ) -> Self:
        """Serve all desires, learning all the while, for `steps` or `minutes` or until interrupted.

        The world is reset at the start, and then only when it ends an episode. See `learn` for the rest.
        """
        life = partial(Life, arbitration=self.purpose.arbitration)
        return self._run(self._loop(life), Budget(steps, minutes), out, progress, living=True)

    def _loop(self, make_agent: MakeAgent, is_done: Callable[[], bool] = lambda: False) -> Loop:
        """Perceive, choose, act, remember, learn. It pauses after each step, where the mind can be saved."""
        mind, scope, world, mender = self.mind, self.scope, self.world, Mender(self.mind.layout)
        mind.working.homework = [] if world.is_real_time else None
        while not is_done():
            episode = Episode(mind, scope, make_agent, mender)
            yield from opening(world, episode)
            while episode.move:
                self.onlooker(episode.agent.attempt)
                episode.see(*world.step(episode.act()), missed=world.missed)
                episode.learn()
                episode.choose()  # before the pause, so that an episode which the agent ends is over by then
                mind.working.catch_up(at_rest=not episode.move)
                yield
            self.onlooker(None)

    def pursue(self, goal: str | None = None, /, **variables: Any) -> Policy:
        """A policy for one episode: for a desire's name or any condition or, given none, for all desires.

        Variables that are not given are drawn.
        """
        if goal is None and not variables:
            situation = Situation(self.mind, self.scope, self._draws(), learning=False)
            return Policy(situation, Arbiter(situation, self.purpose.arbitration), self._habitat.spec)
        pursuit = self._pursuit(self._desire(goal, variables), variables, self._draws())
        return Policy(pursuit.situation, pursuit, self._habitat.spec)

    def do(
        self, goal: str, variables: Mapping[str, Any] | None = None, *, video: PathLike | None = None
    ) -> Outcome:
        """Pursue a goal for one fresh episode, and say how it went. The memory does not change."""
        from horme.world.video import record

        rng = self._draws()
        pursuit = self._pursuit(self._desire(goal, variables or {}), variables or {}, rng)
        with ExitStack() as stack:
            watch = stack.enter_context(record(video, self.world)) if video else lambda: None
            return self._attempt(pursuit, rng, watch=watch)

    def evaluate(
        self, episodes: int = 100, *, progress: Callable[[], object] = lambda: None
    ) -> dict[str, "Score"]:
        """Competence at each mission and need, on fresh episodes and goals. The memory does not change.

        `progress` is called after each episode.
        """
        from horme.trials import score

        episodes = whole("episodes", episodes, 1)
        return {d.name: score(self._attempts(episodes, progress, d, None)) for d in aims.wanted(self.scope)}

    def measure(self, episodes: int = 20, *, progress: Callable[[], object] = lambda: None) -> "Measures":
        """The diversity of what it has reached, and success at unpractised goals and in an upset world."""
        from horme.measures import measure

        return measure(
            Repertoire(self.mind, self.scope),
            partial(self._attempts, whole("episodes", episodes, 1), progress),
        )

    def answer(self, goal: str, /, **variables: Any) -> "Answer":
        """Whether it can meet a goal, with what chance and by which steps, or why not. It needs no world."""
        from horme.motivation.rehearsal import answer

        desire, rng = self._desire(goal, variables), self.mind.rng(Stream.EVALUATION)
        return answer(
            self.mind, desire, lambda: self._pursuit(desire, variables, rng), is_usual=not variables
        )

    def standing(self) -> dict[str, standing.Standing]:
        """How each mission and need stands, by the self-tests made in practice."""
        return {desire.name: standing.standing(self.mind, desire) for desire in aims.wanted(self.scope)}

    def account(self) -> dict[str, Any]:
        """What the robot has learned, and why it chose as it did, as plain data. It needs no world."""
        from horme.account import account

        return account(self.mind, self.scope)

    @property
    def steps(self) -> int:
        """Steps of practice over the memory's whole life, self-tests included."""
        return self.mind.steps

    @property
    def resets(self) -> int:
        return self.mind.resets

    @property
    def domains(self) -> list[dict[str, Any]]:
        """Each domain that the memory holds, the present one first."""
        saved = [{"domain": self.domain, "mind": vars(self.mind)}, *self._elsewhere]
        return [
            {"name": m["domain"]} | {k: m["mind"][k] for k in ("world", "steps", "resets")} for m in saved
        ]

    def merge(self, *others: "Robot | PathLike") -> Self:
        """Add the experience and the skills of other robots or memory folders, which stay as they are."""
        for number, other in enumerate(others, 1):
            theirs = (other if isinstance(other, Robot) else load(other))._saved()
            try:
                self._elsewhere = minds.merge(self._saved(), theirs, self.mind)
            except HormeError as error:
                name = f"robot {number}" if isinstance(other, Robot) else other
                raise HormeError(f"Cannot merge {name}. {error}") from None
        merging.settle(self.mind, self.scope)
        return self

    def _saved(self) -> list[minds.Saved]:
        bookmark.place(self.mind)
        return [{"domain": self.domain, "mind": self.mind.to_tree()}, *self._elsewhere]

    def save(self, path: PathLike) -> None:
        """Write the memory folder, whole or not at all. Anything else at `path` is left alone."""
        arrays: dict[str, Any] = {}
        meta = {"purpose_folder": str(self.purpose.folder), "minds": packing.split(self._saved(), arrays)}
        folder.write(path, meta, arrays, self.purpose.text)

    @property
    def world(self) -> "World":
        """The world, opened on first use. One that is not the remembered world is refused."""
        return self._habitat.open(self.mind)

    def close(self) -> None:
        """Close the world if horme made it. It is opened again when needed."""
        self._habitat.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(
        self, loop: Loop, budget: Budget, out: PathLike | None, progress: Progress, *, living: bool = False
    ) -> Self:
        world = self.world  # a wrong world is refused before any folder is made
        setting, appetites = (self.purpose.text, self.domain), drives.weighted(self.purpose, self.drives)
        loop = bookmark.resumed(loop, self.mind, self.scope, setting, appetites, living=living)

        def stop(urgently: bool) -> None:
            return self._habitat.close(urgently=True) if urgently else world.stop()

        run(self, loop, budget, out, progress, kind=folder.ROBOT, has_learned=lambda: self.steps, stop=stop)
        return self

    def _set_up(
        self, purpose: Purpose, env: Any, domain: str | None, render_mode: str | None, move: bool
    ) -> None:
        self.purpose, self.domain = purpose, purpose.pick(domain)
        self._elsewhere = []  # the minds of other domains, as they were saved
        spec = replace(purpose.world(domain), leave="move" if move is True else None)
        self._habitat = Habitat(spec, env, render_mode)
        self.drives = dict(drives.INNATE)
        self._requests = itertools.count()
        # Told before each step which self-test or option is under way, and None at an episode's end.
        self.onlooker: Callable[[Any], None] = lambda _: None

    def _draws(self) -> np.random.Generator:
        """Fresh ones for each request."""
        return self.mind.rng(Stream.REQUEST, next(self._requests))

    def _desire(self, goal: str | None, variables: Mapping[str, Any]) -> Desire:
        return aims.sought(self.scope, goal, variables)

    def _attempt(self, pursuit: Pursuit, rng: np.random.Generator, **options: Any) -> Outcome:
        from horme.trials import attempt

        world = self.world
        with afterwards(lambda _: world.stop()):
            return attempt(world, pursuit, int(rng.integers(*UNPRACTISED)), **options)

    def _attempts(
        self, episodes: int, progress: Callable[[], object], desire: Desire, upset: "Upset"
    ) -> list[Outcome]:
        from horme.world.perturbing import changed_physics

        rng, outcomes = self.mind.rng(Stream.EVALUATION), []
        with changed_physics(self.world.env) if upset == "physics" else nullcontext():
            for _ in range(episodes):
                outcomes.append(self._attempt(self._pursuit(desire, {}, rng), rng, upset=upset))
                progress()
        return outcomes

    def _pursuit(self, desire: Desire, given: Mapping[str, Any], rng: np.random.Generator) -> Pursuit:
        situation = Situation(self.mind, self.scope, rng, learning=False)
        return Pursuit(situation, desire, desire.draw(rng, self.mind.experience.rows, given))


def load(
    path: PathLike,
    *,
    env: Any = None,
    purpose: PurposeLike | None = None,
    seed: int | None = None,
    domain: str | None = None,
    render_mode: str | None = None,
    inherit: bool = True,
    move: bool = False,
) -> Robot:
    """The robot in a memory folder. Its world is opened only when it is asked to act in it.

    `purpose`, `seed` and `domain` replace the saved ones; the skills stay. A domain that the memory has not
    been in is opened at once or, without `inherit`, refused. See `Robot` for the other arguments.
    """
    meta, arrays, text = folder.read(path)
    if purpose is None:
        wanted = minds.saved_purpose(path, text, meta["purpose_folder"])
    else:
        wanted = read_purpose(purpose)
    saved = packing.join(meta["minds"], arrays)
    if domain is None and saved[0]["domain"] in wanted.domains:
        domain = saved[0]["domain"]
    robot = Robot.__new__(Robot)
    robot._set_up(wanted, env, domain, render_mode, move)
    if not (own := minds.find(saved, wanted, robot.domain)) and not inherit:
        raise HormeError(
            f"{path} has not been in the domain '{robot.domain}'. Run `horme learn` there first."
        )
    robot._elsewhere = [other for other in saved if other is not own]
    take_up = minds.restored if own else minds.heir
    robot.mind, robot.scope = take_up(robot._habitat, wanted, robot.domain, own or saved[0])
    if seed is not None:
        robot.mind.seed = whole("seed", seed)
    return robot
