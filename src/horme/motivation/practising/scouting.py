"""A scout practises with a copy of a mind, and reports back. It takes no lessons and makes no review."""

import copy
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from horme.arrays import Array
from horme.memory.experience import Experience
from horme.motivation.learning import modelling
from horme.motivation.practising.episode import Episode
from horme.motivation.practising.practice import Practice
from horme.motivation.state import competence
from horme.motivation.state.diary import Diary
from horme.motivation.state.drives import Drive
from horme.motivation.state.mind import Mind, Stream, Working
from horme.purpose import Scope
from horme.skills.effects import Effect
from horme.world.faults import Mender

STALE = 0.25  # the share of all experience that scouts may be unaware of, in the field and in their stock
LONGEST = 1000  # steps after which a scout begins no more episodes


@dataclass
class Tallies:
    """The parts of a mind that practice itself changes."""

    records: dict[str, competence.Record]
    effects: list[Effect]
    probes: dict[str, list[int]]
    ways: dict[str, list[int]]
    misses: dict[str, Array]
    pokes: dict[str, list[int]]

    @classmethod
    def of(cls, source: "Mind | Tallies") -> "Tallies":
        """A copy."""
        # The lists in these are replaced, and never changed.
        records = {k: replace(r, tests=r.tests[-2 * competence.WINDOW :]) for k, r in source.records.items()}
        effects, pokes = copy.deepcopy((source.effects, source.pokes))
        return cls(records, effects, dict(source.probes), dict(source.ways), dict(source.misses), pokes)


@dataclass(frozen=True)
class Briefing:
    """All that a scout is told, but for the experience."""

    mind: dict[str, Any]  # as a tree
    tallies: Tallies
    drives: dict[str, tuple[float, Drive]]
    enough: int  # steps
    most: float
    mender: Mender  # its copy's own, so that no reading stands in from another's episode


@dataclass(frozen=True)
class Findings:
    log: dict[str, Array]  # an experience, as a tree
    tests: set[int]  # its entries that a test of an operator led to
    tallies: Tallies
    diary: Diary
    steps: int
    resets: int
    mender: Mender


def brief(mind: Mind, number: int, scouts: int, most: float, mender: Mender) -> Briefing:
    """For one of several scouts, which may take at `most` so many steps."""
    seed = int(mind.rng(Stream.SCOUT, mind.resets * scouts + number).integers(2**63))
    nothing: dict[str, Any] = {part.name: {} for part in fields(Tallies)}
    empty = Experience(mind.layout.size, mind.actions.size)
    tree = replace(
        mind, seed=seed, experience=empty, diary=Diary(), shown=[], bookmark=None, **nothing
    ).to_tree()
    for skill in tree["skills"]:
        nets = skill["nets"] if skill["lessons"] else {}
        skill["nets"] = {name: net for name, net in nets.items() if not name.endswith("_moments")}
    enough = int(np.clip(STALE * mind.steps / scouts, 1, LONGEST))
    return Briefing(tree, Tallies.of(mind), mind.working.drives, enough, most, mender)


class Store:
    """Gives the *stock*: a copy of the experience for scouts to consult, renewed as that grows."""

    def __init__(self, mind: Mind) -> None:
        self._mind, self._due = mind, -1.0

    def stock(self) -> Experience:
        mind = self._mind
        if mind.steps > self._due:
            self._stock = Experience.from_tree(mind.experience.to_tree())
            self._stock.lag = mind.experience.lag
            self._due = mind.steps + STALE * len(mind.experience)
        return self._stock


class Camp:
    """Where scouts set out from. It learns each stock's operators once."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self._stock: Experience | None = None

    def equip(self, mind: Mind) -> None:
        if not mind.discrete or not len(mind.experience.steps()):
            return
        if self._stock is not mind.experience:
            self._operators = modelling.learn_operators(mind, self.scope, mind.experience)
            self._stock = mind.experience
        rules = self._operators[0].rules
        mind.working.planner, mind.working.novelty = copy.deepcopy(self._operators, {id(rules): rules})


class Scout:
    """What it does depends on its briefing, its stock and its world alone."""

    def __init__(self, briefing: Briefing, stock: Experience, camp: Camp) -> None:
        self.briefing, self._scope, self._mender = briefing, camp.scope, briefing.mender
        self.mind = replace(
            Mind.from_tree(briefing.mind),
            experience=stock,
            diary=Diary(),
            working=Working(drives=briefing.drives),
            **vars(Tallies.of(briefing.tallies)),
        )
        camp.equip(self.mind)
        self._log = Experience(self.mind.layout.size, self.mind.actions.size)
        self._tests: set[int] = set()

    @property
    def steps(self) -> int:
        return self.mind.steps - self.briefing.mind["steps"]

    @property
    def may_step(self) -> bool:
        return self.steps < self.briefing.most

    @property
    def has_enough(self) -> bool:
        return self.steps >= min(self.briefing.enough, self.briefing.most)

    def episode(self) -> Episode:
        return Episode(self.mind, self._scope, Practice, self._mender, self._log)

    def see(self, episode: Episode, row: Array, terminated: bool, truncated: bool) -> None:
        """Take in a step of the episode, and choose the next."""
        episode.see(row, terminated, truncated)
        if self.mind.working.testing:
            self._tests.add(len(self._log) - 1)
        modelling.notice(episode.situation)
        episode.choose()

    def findings(self) -> Findings:
        mind, resets = self.mind, self.mind.resets - self.briefing.mind["resets"]
        tallies = Tallies(**{part.name: getattr(mind, part.name) for part in fields(Tallies)})
        return Findings(
            self._log.to_tree(), self._tests, tallies, mind.diary, self.steps, resets, self._mender
        )
