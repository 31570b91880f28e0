"""The team: its public verbs, and its folder."""

import copy
import itertools
import logging
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import Any, Literal, Self

import numpy as np

from horme.errors import HormeError, nearest
from horme.memory import keeping
from horme.memory.experience import Experience
from horme.memory.folder import PathLike
from horme.minds import saved_purpose
from horme.motivation.acting.pursuit import HORIZON, Outcome
from horme.motivation.learning import bookmark
from horme.motivation.state import aims, drives
from horme.motivation.state.competence import Record, until_settled
from horme.motivation.state.mind import Mind, Stream
from horme.motivation.state.standing import FREE_PLAY, Standing
from horme.purpose import Purpose, read_purpose
from horme.shell import UNPRACTISED, Budget, afterwards, run, whole
from horme.social.teams.commons import Commons
from horme.social.teams.policy import TeamPolicy
from horme.social.teams.roster import Ledger, Member, Notes, Roster
from horme.social.teams.shares import Goal
from horme.social.teams.training import Training
from horme.teaching.pupil import PurposeLike
from horme.trials import WATCH, Score, score

KIND = "team"
MODES = ("together", "independent")

Mode = Literal["together", "independent"]


class Team:
    """Robots that share a world and a purpose, practise, and then do what the team is asked.

    Args:
        purpose: the path of a purpose file, or a dict of the same form.
        env: a PettingZoo parallel environment or a factory for one, in place of the purpose's `env`.
        seed: fixes every reset, goal and action of practice.
        mode: `together` to split the purpose and hand objects over; `independent` for each to serve it all.
        adopt: whether members that work together try for goals that they have seen a peer reach.
    """

    _world: Commons | None

    def __init__(
        self,
        purpose: PurposeLike,
        *,
        env: Any = None,
        seed: int = 0,
        mode: Mode = "together",
        adopt: bool = True,
    ) -> None:
        ledger = Ledger(whole("seed", seed))
        self._set_up(read_purpose(purpose), env, mode, adopt)
        self._world = world = Commons(self.purpose.world(), env)
        with ExitStack() as failing:
            failing.callback(self.close)
            members = {}
            seeds = np.random.SeedSequence(ledger.seed).generate_state(len(world.spaces)).tolist()
            for (name, (layout, actions)), own in zip(world.spaces.items(), seeds, strict=True):
                for notice in layout.notices():
                    logging.getLogger("horme").warning("For '%s': %s", name, notice)
                experience = Experience(layout.size, actions.size)
                mind = Mind(layout, actions, experience, own, time_limit=world.time_limit)
                members[name] = mind, Notes(np.empty((0, layout.size)), np.zeros(layout.size, int))
            self.roster = _enrol(self.purpose, members, ledger)
            failing.pop_all()

    def learn(
        self,
        steps: int | None = None,
        *,
        minutes: float | None = None,
        out: PathLike | None = None,
        progress: Callable[["Team"], object] | None = None,
    ) -> Self:
        """Practise for `steps` of the world or `minutes` more or, given neither, until competent or stalled.

        With `out`, the team is saved there every 30 seconds and at the end, also on Ctrl-C or an error.
        `progress` is called with the team a few times a second.
        """
        budget, world = Budget(steps, minutes), self.world
        if budget.unlimited and not aims.wanted(self.roster.first.scope):
            budget = Budget(FREE_PLAY, None)
        records = [self.roster.record(desire) for desire in aims.wanted(self.roster.first.scope)]
        is_done = until_settled(records, lambda: self.steps) if budget.unlimited else lambda: False

        loop = Training(self.roster, world, together=self._is_together, adopting=self.adopt).run(is_done)
        setting, appetites = (self.purpose.text, self.mode), drives.weighted(self.purpose, drives.INNATE)
        for member in self.roster.members.values():
            loop = bookmark.resumed(loop, member.mind, member.scope, setting, appetites)
        run(self, loop, budget, out, progress, kind=KIND, has_learned=lambda: self.steps, stop=self._stop)
        return self

    def pursue(self, goal: str | None = None, /, **variables: Any) -> TeamPolicy:
        """A policy for one episode: for a desire's name or any condition or, given none, for all desires.

        Variables that are not given are drawn.
        """
        goals = (
            [goal]
            if goal is not None or variables
            else [d.name for d in aims.wanted(self.roster.first.scope)]
        )
        if not goals:
            raise HormeError("The purpose has no mission or need. Give a condition to pursue.")
        rng = self.roster.rng(Stream.REQUEST, next(self._requests))
        return TeamPolicy(
            self.roster,
            [self._goal(each, variables) for each in goals],
            variables,
            rng,
            together=self._is_together,
        )

    def evaluate(
        self, episodes: int = 100, *, progress: Callable[[], object] = lambda: None
    ) -> dict[str, Score]:
        """Competence at each mission and need, on fresh episodes and goals. The team does not change.

        `progress` is called after each episode.
        """
        episodes, scores = whole("episodes", episodes, 1), {}
        with afterwards(self._stop):
            for desire in aims.wanted(self.roster.first.scope):
                rng, outcomes = self.roster.rng(Stream.EVALUATION), []
                for _ in range(episodes):
                    outcomes.append(self._attempt(self._goal(desire.name, {}), rng))
                    progress()
                scores[desire.name] = score(outcomes)
        return scores

    def standing(self) -> dict[str, Standing]:
        """How each mission and need stands, by the team's self-tests."""
        found = {}
        for desire in aims.wanted(self.roster.first.scope):
            record = self.roster.record(desire)
            own = Standing(verdict="not yet competent", competence=record.competence, tests=record.count)
            if record.competent:
                own["verdict"] = "competent"
            elif record.stalled(self.steps):
                own["verdict"] = "stalled" if record.ever_met else "never reached"
            found[desire.name] = own
        return found

    @property
    def members(self) -> list[str]:
        return list(self.roster.members)

    @property
    def steps(self) -> int:
        """Steps of the world over the team's whole life, self-tests included."""
        return self.roster.ledger.steps

    @property
    def resets(self) -> int:
        return self.roster.ledger.resets

    def save(self, path: PathLike) -> None:
        """Write the team's folder, whole or not at all. Anything else at `path` is left alone."""
        ledger, members = self.roster.ledger, []
        for member in self.roster.members.values():
            bookmark.place(member.mind)
            members.append({"name": member.name, "mind": member.mind.to_tree(), "notes": vars(member.notes)})
        tree = {
            "purpose_folder": str(self.purpose.folder),
            "mode": self.mode,
            "adopt": self.adopt,
            "ledger": vars(ledger)
            | {"records": {key: vars(record) for key, record in ledger.records.items()}},
            "members": members,
        }
        keeping.keep(path, KIND, tree, self.purpose.text)

    @classmethod
    def load(
        cls, path: PathLike, *, env: Any = None, purpose: PurposeLike | None = None, mode: Mode | None = None
    ) -> Self:
        """The team in a folder. Its world is opened only when it is asked to act in it.

        `purpose` and `mode` replace the saved ones; the skills stay.
        """
        tree, text = keeping.fetch(path, KIND)
        if purpose is None:
            wanted = saved_purpose(path, text, tree["purpose_folder"])
        else:
            wanted = read_purpose(purpose)
        team = cls.__new__(cls)
        team._set_up(wanted, env, tree["mode"] if mode is None else mode, tree["adopt"])
        # Self-tests in one mode say nothing of the other.
        records = tree["ledger"]["records"] if team.mode == tree["mode"] else {}
        ledger = Ledger(
            **tree["ledger"] | {"records": {key: Record(**each) for key, each in records.items()}}
        )
        members = {m["name"]: (Mind.from_tree(m["mind"]), Notes(**m["notes"])) for m in tree["members"]}
        team.roster = _enrol(wanted, members, ledger)
        return team

    @property
    def world(self) -> Commons:
        """The world, opened on first use. One that is not the remembered world is refused."""
        if not self._world:
            self._world = world = Commons(self.purpose.world(), self._env)
            if changes := _differences(self.roster, world):
                self.close()
                raise HormeError(
                    f"This is not the world in which the team learned: {'; '.join(changes)}. "
                    "Use that world, or start a new team."
                )
            for member in self.roster.members.values():
                member.mind.time_limit = world.time_limit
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

    def _set_up(self, purpose: Purpose, env: Any, mode: Mode, adopt: bool) -> None:
        if mode not in MODES:
            raise HormeError(f"mode is {mode!r}. {nearest(str(mode), MODES)}")
        self.purpose, self.mode, self.adopt = purpose, mode, bool(adopt)
        self._env, self._requests = env, itertools.count()
        self._world = None

    def _stop(self, _: bool) -> None:
        if self._world:
            self._world.stop()

    @property
    def _is_together(self) -> bool:
        return self.mode == "together"

    def _goal(self, text: str | None, variables: Mapping[str, Any]) -> Goal:
        return {
            name: aims.sought(member.scope, text, variables) for name, member in self.roster.members.items()
        }

    def _attempt(self, goal: Goal, rng: np.random.Generator) -> Outcome:
        world, policy = self.world, TeamPolicy(self.roster, [goal], {}, rng, together=self._is_together)
        (venture,) = policy.ventures
        world.reset(int(rng.integers(*UNPRACTISED)))
        end = world.time_limit or HORIZON + (venture.desire.hold or 0)
        for step in itertools.count():
            policy.observe(world.rows, world.present)
            if not world.time_limit and venture.is_met:
                end = min(end, step + WATCH)
            if not world.present or step >= end:
                break
            world.step(policy.act())
        return venture.outcome()


def _enrol(purpose: Purpose, members: Mapping[str, tuple[Mind, Notes]], ledger: Ledger) -> Roster:
    """A domain that has a member's name gives that member's features and kinds."""
    if strangers := [name for name in purpose.domains if name not in members]:
        raise HormeError(
            f"{purpose.where('domains')}: a team's domains are its members, and '{strangers[0]}' is none. "
            f"{nearest(strangers[0], members)}"
        )
    enrolled, top = {}, copy.copy(purpose)
    top.domains = ()  # or where there is no `env`, the first of them would stand in for the top level
    for name, (mind, notes) in members.items():
        try:
            scope = purpose.bind(mind.layout, name) if name in purpose.domains else top.bind(mind.layout)
        except HormeError as error:
            raise HormeError(f"{error} (This is as '{name}' sees the world.)") from None
        enrolled[name] = Member(name, mind, scope, notes)
    return Roster(enrolled, ledger)


def _differences(roster: Roster, world: Commons) -> list[str]:
    if world.spaces.keys() != roster.members.keys():
        return [f"its agents were {', '.join(roster.members)} and are now {', '.join(world.spaces)}"]
    return [
        f"for '{name}', {change}"
        for name, (layout, actions) in world.spaces.items()
        for change in roster.members[name].mind.differences(layout, actions)
    ]
