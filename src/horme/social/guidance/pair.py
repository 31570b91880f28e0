"""An architect and a builder, who take turns to learn until messages mean something."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, replace
from functools import partial
from typing import Any, Literal, Self, get_args

import numpy as np
from threadpoolctl import threadpool_limits

from horme.arrays import Array
from horme.errors import HormeError
from horme.memory import folder, keeping
from horme.memory.folder import PathLike
from horme.minds import saved_purpose
from horme.motivation.state.competence import interval
from horme.purpose import Purpose, read_purpose
from horme.robot import Robot
from horme.shell import UNPRACTISED, log, whole
from horme.social.guidance import checks
from horme.social.guidance.builder import Builder, Senses, responses
from horme.social.guidance.knowledge import Dynamics, Heuristic, Knowledge, Variables, knowledge_for
from horme.social.guidance.playing import Played, Speak, Stage, joined, play, staged
from horme.social.guidance.progress import Progress, Round, Study
from horme.social.guidance.settings import FAST, Settings
from horme.teaching.pupil import PurposeLike
from horme.trials import Score
from horme.world.actions import Actions
from horme.world.layout import Layout

KIND = "guidance"
COPIES = 100
WELL = 0.98  # the success of a guiding frame that counts toward the streak
STRAYING = 0.5  # a builder that only obeyed would never hear how to recover from its own mistakes
START, ROUND, VOICE, TEST, REQUEST = range(5)  # streams of random numbers

Mode = Literal["guided", "alone", "random"]
MakeSpeaker = Callable[[Variables, np.random.Generator], Speak]


class Guidance:
    """An architect that knows the goal and can only send messages, and a builder that can only act.

    Args:
        purpose: the path of a purpose file, or a dict of the same form.
        goal: the name of one of its missions or needs, or any condition.
        dynamics: `dynamics(state, action)` gives the next state, for a batch.
        heuristic: `heuristic(state, **variables)` gives about how many steps the goal is away.
        operators: a robot that has learned this world's operators, in place of those two.
        variables: fixed values for the goal's variables. The others are drawn for each episode.
        env: a Gymnasium environment or a factory for one, in place of the purpose's `env`.
        copies: how many copies of the world may be open at once. An instance is never copied.
    """

    scores: dict[tuple[str, str, int], Score]  # the present builder's, by goal, mode and time limit

    def __init__(
        self,
        purpose: PurposeLike,
        goal: str,
        *,
        dynamics: Dynamics | None = None,
        heuristic: Heuristic | None = None,
        operators: Robot | None = None,
        variables: Mapping[str, Any] | None = None,
        settings: Settings = FAST,
        env: Any = None,
        copies: int = COPIES,
        seed: int = 0,
    ) -> None:
        wanted = read_purpose(purpose)
        with staged(wanted.world(), env, 1) as stage:
            layout, actions = checks.playable(stage.first)
        self._set_up(wanted, layout, actions, settings, seed)
        self._equip(dynamics, operators, env, copies)
        self.aim(goal, heuristic=heuristic, variables=variables)
        self._knowledge()
        self.progress = self._study.start(layout.size, self._rng(START))

    def aim(
        self, goal: str, *, heuristic: Heuristic | None = None, variables: Mapping[str, Any] | None = None
    ) -> Self:
        """Give the architect another goal, and the heuristic for it. Nothing that was learned changes."""
        self._desire = checks.guidable(self._scope, goal, variables or {})
        self.goal, self._heuristic = goal, heuristic
        self.variables = {name: np.array(value, float) for name, value in (variables or {}).items()}
        fixed = (f"{name}={value.tolist()}" for name, value in self.variables.items())
        self._title = ", ".join([goal, *fixed])
        return self

    def learn(
        self,
        rounds: int | None = None,
        *,
        out: PathLike | None = None,
        progress: Callable[[Self], object] = lambda _: None,
    ) -> Self:
        """Play so many more rounds or, given none, until guiding goes well or the settings' rounds are up.

        After each round the pair is saved to `out`, if that is given, and `progress` is called with it.
        """
        left = self.settings.rounds - len(self.progress.spent_on(self._title))
        left = left if rounds is None else whole("rounds", rounds)
        self._knowledge()
        with self._stage() as stage, nullcontext() if out is None else folder.lock(out, KIND):
            for _ in range(left):
                if rounds is None and self._is_fluent(self.progress):
                    break
                self.progress, self.scores = self._round(stage, may_end=rounds is None), {}
                if out is not None:
                    self.save(out)
                progress(self)
            if out is not None:  # there may have been no round to play
                self.save(out)
        should_be_fluent = rounds is None and self.settings.intent and self.settings.streak
        if should_be_fluent and not self._is_fluent(self.progress):
            log.warning(
                "The rounds are up, and %.0f%% of the last guided episodes met the goal. If more is "
                "possible, check the dynamics and the heuristic, or try more messages or another seed.",
                100 * self.progress.rounds[-1].success,
            )
        return self

    def _round(self, stage: Stage, *, may_end: bool) -> Progress:
        now, settings, rng = self.progress, self.settings, self._rng(ROUND, len(self.progress.rounds))
        if settings.intent and now.model is None:
            now = self._modelled(stage, now, rng)
        speaker = self._guiding(now) if settings.intent else self._babbling
        frame = self._play(stage, now, speaker, rng, steps=settings.guiding_steps)
        steps = now.steps + len(frame.steps.rows)
        record = Round(self._title, steps, float(np.mean(frame.met_at >= 0)), now.accuracy)
        usage = np.bincount(frame.steps.messages, minlength=settings.messages)
        now = replace(now, steps=steps, rounds=(*now.rounds, record), usage=usage)
        if may_end and self._is_fluent(now):  # one more fit would leave a builder that nobody has tested
            return now
        return self._modelled(stage, self._study.imitate(now, frame.steps, rng), rng)

    def _modelled(self, stage: Stage, now: Progress, rng: np.random.Generator) -> Progress:
        frame = self._play(stage, now, self._babbling, rng, steps=self.settings.modelling_steps).steps
        return self._study.model(replace(now, steps=now.steps + len(frame.rows)), frame, rng)

    def _is_fluent(self, now: Progress) -> bool:
        streak = self.settings.streak
        return 0 < streak == sum(one.success >= WELL for one in now.spent_on(self._title)[-streak:])

    def internalise(self, steps: int = 100_000) -> Self:
        """Guide the builder for so many steps, from which it learns to tell itself the messages."""
        now, rng, steps = self.progress, self._rng(VOICE), whole("steps", steps, 1)
        with self._stage() as stage:
            frame = self._play(stage, now, self._guiding(now), rng, steps=steps, straying=STRAYING).steps
            now = replace(now, steps=now.steps + len(frame.rows))
            self.progress = self._study.internalise(now, frame, rng)
        self.scores = {case: score for case, score in self.scores.items() if case[1] != "alone"}
        return self

    def evaluate(self, episodes: int = 300, *, mode: Mode = "guided", steps: int | None = None) -> Score:
        """Success on fresh episodes, with nothing learned from them. `steps` replaces the time limit.

        The builder is `guided` by the architect, acts `alone`, or is replaced by `random` actions.
        """
        if mode not in get_args(Mode):
            raise HormeError(f"mode is {mode!r}. Choose from: {', '.join(get_args(Mode))}.")
        now, rng, episodes = self.progress, self._rng(TEST), whole("episodes", episodes, 1)
        speaker: MakeSpeaker = self._musing if mode == "alone" else self._babbling
        speaker = self._guiding(now) if mode == "guided" else speaker
        with self._stage(steps) as stage:
            _, met_at, held = self._play(
                stage, now, speaker, rng, episodes=episodes, straying=mode == "random"
            )
        times = met_at[met_at >= 0]
        score = self.scores[self._title, mode, stage.first.time_limit or 0] = Score(
            episodes=episodes,
            competence=len(times) / episodes,
            interval=interval(len(times), episodes),
            kept=float(held.mean()),
            already=float(np.mean(met_at == 0)),
            broke=0.0,  # guidance refuses avoidances
            steps=float(np.median(times)) if len(times) else None,
        )
        return score

    @property
    def builder(self) -> Builder:
        """`builder(observation, message)` gives an action."""
        return self._builder(self.progress, self._request())

    def architect(self, **variables: Any) -> Callable[[Any], int]:
        """A function from each observation of one episode to a message. Variables not given are drawn."""
        rng, given = self._request(), self.variables | variables
        values = self._scope.goal(self.goal, given).draw(rng, self.progress.sample, given)
        speak = self._guiding(self.progress)({name: value[None] for name, value in values.items()}, rng)
        return lambda observation: int(speak(self.layout.flatten(observation)[None], np.ones(1, bool))[0])

    def lexicon(self) -> Array:
        """[messages, actions]: the builder's chance of each action, averaged over recent states."""
        if not len(self.progress.sample):
            raise HormeError("The pair has not played yet. Call `learn` first.")
        return responses(self.progress.policy, self._study.senses(self.progress.sample)).mean(0)

    def save(self, path: PathLike) -> None:
        """Write the folder, whole or not at all. Functions and operators are not saved."""
        tree = {
            "purpose_folder": str(self.purpose.folder),
            "layout": self.layout.to_json(),
            "actions": self.actions.to_json(),
            "settings": asdict(self.settings),
            "seed": self.seed,
            "goal": self.goal,
            "variables": list(self.variables.items()),
            "progress": self.progress.to_tree(),
            "scores": list(self.scores.items()),
        }
        keeping.keep(path, KIND, tree, self.purpose.text)

    def _set_up(
        self, purpose: Purpose, layout: Layout, actions: Actions, settings: Settings, seed: int
    ) -> None:
        if not isinstance(settings, Settings):
            raise HormeError(f"settings is {settings!r}. Give FAST, PUBLISHED or Settings(...).")
        self.purpose, self.layout, self.actions, self.settings = purpose, layout, actions, settings
        self.seed, self._scope, self._requests = whole("seed", seed), purpose.bind(layout), 0
        self._study = Study(Senses(layout), math.prod(actions.choices), settings)
        self.scores = {}

    def _equip(self, dynamics: Dynamics | None, operators: Robot | None, env: Any, copies: int) -> None:
        self._dynamics, self._operators, self._env = dynamics, operators, env
        self._copies = whole("copies", copies, 1)

    def _rng(self, *stream: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, *stream])

    def _request(self) -> np.random.Generator:
        self._requests += 1
        return self._rng(REQUEST, self._requests)

    @contextmanager
    def _stage(self, steps: int | None = None) -> Iterator[Stage]:
        spec = self.purpose.world()
        spec = spec if steps is None else replace(spec, episode_steps=whole("steps", steps, 1))
        with threadpool_limits(1), staged(spec, self._env, self._copies) as stage:
            checks.same_world("The pair", self.layout, self.actions, *checks.playable(stage.first))
            if steps is not None and stage.first.time_limit != steps:
                raise HormeError(f"The world ends its episodes before {steps} steps. Raise its own limit.")
            yield stage

    def _play(
        self,
        stage: Stage,
        now: Progress,
        speaker: MakeSpeaker,
        rng: np.random.Generator,
        *,
        steps: int = 0,
        episodes: int = 0,
        straying: float = 0.0,
    ) -> Played:
        """Whole episodes: a test of so many, or a frame that has at least so many steps."""
        act = partial(self._builder(now, rng).act, straying=straying)
        seeds = UNPRACTISED if episodes else (0, UNPRACTISED[0])
        parts: list[Played] = []
        played, taken = 0, 0
        while played < episodes or taken < steps:
            length = taken / played if played else stage.first.time_limit or 1
            worlds = stage.take(episodes - played if episodes else math.ceil((steps - taken) / length))
            rows = np.array([world.reset(int(rng.integers(*seeds))) for world in worlds])
            seen = np.vstack([now.sample, rows])
            drawn = [self._desire.draw(rng, seen, self.variables) for _ in worlds]
            variables = {name: np.array([values[name] for values in drawn]) for name in drawn[0]}
            parts.append(play(worlds, rows, speaker(variables, rng), act, self._desire.stages[0], variables))
            played, taken = played + len(worlds), taken + len(parts[-1].steps.rows)
        frames, met_at, held = zip(*parts, strict=True)
        return Played(joined(frames), np.concatenate(met_at), np.concatenate(held))

    def _builder(self, now: Progress, rng: np.random.Generator) -> Builder:
        return Builder(self.layout, self.actions, self.settings.messages, now.policy, now.voice, rng)

    def _knowledge(self) -> Knowledge:
        return knowledge_for(
            self.layout, self.actions, self._desire, self._dynamics, self._heuristic, self._operators
        )

    def _guiding(self, now: Progress) -> MakeSpeaker:
        from horme.social.guidance.architect import Architect, Guide

        # The control is given the builder's true policy, so that only the builder's learning is on trial.
        if (model := now.model if self.settings.intent else now.policy) is None:
            raise HormeError("The architect knows nothing of the builder yet. Call `learn` first.")
        senses, goal = self._study.senses, self._desire.stages[0]
        return partial(
            Guide,
            Architect(goal, self._knowledge(), lambda rows: responses(model, senses(rows)), self.settings),
        )

    def _babbling(self, _: Variables, rng: np.random.Generator) -> Speak:
        return lambda rows, _: rng.integers(self.settings.messages, size=len(rows))

    def _musing(self, _: Variables, rng: np.random.Generator) -> Speak:
        builder = self._builder(self.progress, rng)
        return lambda rows, _: builder.prompt(rows)


def load(
    path: PathLike,
    *,
    dynamics: Dynamics | None = None,
    heuristic: Heuristic | None = None,
    operators: Robot | None = None,
    env: Any = None,
    copies: int = COPIES,
) -> Guidance:
    """The pair in a folder. Its builder needs no other argument to act; see `Guidance` for those."""
    tree, text = keeping.fetch(path, KIND)
    purpose = saved_purpose(path, text, tree["purpose_folder"])
    layout, actions = Layout.from_json(tree["layout"]), Actions.from_json(tree["actions"])
    pair = Guidance.__new__(Guidance)
    pair._set_up(purpose, layout, actions, Settings(**tree["settings"]), tree["seed"])
    pair._equip(dynamics, operators, env, copies)
    pair.progress = Progress.from_tree(tree["progress"])
    pair.scores = {tuple(case): score for case, score in tree["scores"]}
    return pair.aim(tree["goal"], heuristic=heuristic, variables=dict(tree["variables"]))
