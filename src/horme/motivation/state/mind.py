"""All that a robot has learned, and how it is written to a memory."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from enum import IntEnum
from typing import Any

import numpy as np

from horme.arrays import Array
from horme.memory.experience import Experience
from horme.motivation.state.competence import Record
from horme.motivation.state.diary import Diary
from horme.motivation.state.drives import Drive
from horme.motivation.state.novelty import Novelty
from horme.purpose import Desire, Scope
from horme.skills.atlas import Atlas
from horme.skills.body import Body, find_lag
from horme.skills.control import Control
from horme.skills.effects import Effect, Manoeuvre
from horme.skills.foresight import Foresight
from horme.skills.goals import Margin, Point
from horme.skills.operators.graph import Bounds
from horme.skills.operators.planner import Planner
from horme.skills.operators.rules import Rules
from horme.skills.things import Thing
from horme.skills.workspace import Workspace
from horme.world.actions import Actions
from horme.world.layout import Layout

MOST_HOMEWORK = 40  # lessons


class Stream(IntEnum):
    """What a random generator is for."""

    PLAN = 0
    PRACTICE = 1
    RESET = 2
    REVIEW = 3
    STUDY = 4
    EVALUATION = 5
    REQUEST = 6
    SCOUT = 7


@dataclass
class Focus:
    """What practice attends to for one condition, and the skill that it trains once there is one."""

    condition: str  # self-contained text
    lasting: bool
    things: list[Thing]
    skill: Control | None
    anchor: int | None = None  # the thing that the skill is to place here; it may be another's of its kind


@dataclass
class Working:
    """What is worked out from the rest of the mind and the purpose, and so is saved only as a `bookmark`."""

    living: bool = False
    drives: dict[str, tuple[float, Drive]] = field(default_factory=dict)  # with their weights
    run: str | None = None  # marks the purpose and activity, while a run is under way
    remembered: int = 0  # the length of the experience after the latest step
    planner: Planner | None = None
    novelty: Novelty | None = None
    modelled: int = 0  # the step at which those two were made
    is_stale: bool = False  # something has surprised them since
    is_exhausted: bool = False  # no untested precondition is within reach
    testing: bool = False  # the latest action tested one
    homework: list[Callable[[], None]] | None = None  # lessons put off, if the world will not wait
    gauges: list[Any] | None = None
    utilities: dict[str, float] = field(default_factory=dict)
    atlases: dict[bytes, Atlas] = field(default_factory=dict)
    hazards: dict[tuple[bytes, tuple[int, ...]], Array] = field(default_factory=dict)
    watches: dict[tuple[int, ...], Any] = field(default_factory=dict)

    def study(self, lesson: Callable[[], None]) -> None:
        if self.homework is None:
            lesson()
        else:
            self.homework.append(lesson)

    def catch_up(self, *, at_rest: bool) -> None:
        """Take the lessons that were put off, if the robot is at rest anyway or they have piled up."""
        if self.homework and (at_rest or len(self.homework) >= MOST_HOMEWORK):
            while self.homework:
                self.homework.pop(0)()

    def forget(self) -> None:
        """Drop what newer experience may have put out of date."""
        self.gauges, self.utilities, self.atlases, self.hazards, self.watches = None, {}, {}, {}, {}


@dataclass
class Mind:
    layout: Layout
    actions: Actions
    experience: Experience
    seed: int
    world: str | None = None  # its name, if it was opened by name
    time_limit: int | None = None
    steps: int = 0
    resets: int = 0
    reviewed: int = 0  # the step of the last review
    body: Body | None = None
    foci: list[Focus] = field(default_factory=list)
    pokes: dict[str, list[int]] = field(default_factory=dict)  # by way to poke: steps, and those with effect
    records: dict[str, Record] = field(default_factory=dict)  # by `Desire.key`
    workspace: Workspace | None = None
    effects: list[Effect] = field(default_factory=list)
    probes: dict[str, list[int]] = field(default_factory=dict)  # by thing: whether each found a new effect
    ways: dict[str, list[int]] = field(default_factory=dict)  # by way to set some columns: its latest tests
    misses: dict[str, Array] = field(default_factory=dict)  # by way: how near its latest tests came
    shown: list[dict[str, Array]] = field(default_factory=list)  # demonstrations that no review has looked at
    foresight: Foresight | None = None
    discrete: bool | None = None  # whether operators suit the world; None while that is unclear
    discovery: float = 0.5  # the share of recent tests of an operator that showed something new
    diary: Diary = field(default_factory=Diary)
    bookmark: dict[str, Any] | None = None
    working: Working = field(default_factory=Working)

    @property
    def skills(self) -> list[Control]:
        return list({id(focus.skill): focus.skill for focus in self.foci if focus.skill}.values())

    def rng(self, stream: Stream, moment: int = 0) -> np.random.Generator:
        """Randomness that depends on the seed and the moment alone, so a resumed run draws the same."""
        return np.random.default_rng([self.seed, stream, moment])

    def differences(self, layout: Layout, actions: Actions) -> list[str]:
        """In words, how these spaces differ from its own."""
        return self.layout.differences(layout) + self.actions.differences(actions)

    def is_foreign(self, world: str | None) -> bool:
        """Whether a world has another name than its own. One with no name may be any."""
        return len({self.world, world} - {None}) > 1

    def focus(self, condition: str, lasting: bool) -> Focus | None:
        return next((f for f in self.foci if (f.condition, f.lasting) == (condition, lasting)), None)

    def record(self, desire: Desire) -> Record:
        """The desire's self-tests. A desire whose goal has been edited starts with none."""
        if desire.key not in self.records:
            self.records[desire.key] = Record(began=self.steps)
        return self.records[desire.key]

    def settled_planner(self, scope: Scope) -> Planner | None:
        """A planner on all experience, for use while no more is being gathered."""
        if self.discrete and not self.working.planner and len(self.experience.steps()):
            self.working.planner = Planner(
                Rules(self.layout, self.actions, self.experience, scope.features), Bounds()
            )
        return self.working.planner

    def to_tree(self) -> dict[str, Any]:
        skills = self.skills
        numbers = {id(skill): number for number, skill in enumerate(skills)}
        saved = {name: part for name, part in _fields(self).items() if name != "working"}
        return saved | {
            "foresight": self.foresight and _fields(self.foresight),
            "workspace": self.workspace and _fields(self.workspace),
            "effects": [_fields(e) | {"manoeuvre": _fields(e.manoeuvre)} for e in self.effects],
            "diary": _fields(self.diary),
            "layout": self.layout.to_json(),
            "actions": self.actions.to_json(),
            "experience": self.experience.to_tree(),
            "body": self.body and _fields(self.body),
            "skills": [_skill_to_tree(skill) for skill in skills],
            "foci": [
                _fields(f) | {"things": list(map(_fields, f.things)), "skill": numbers.get(id(f.skill))}
                for f in self.foci
            ],
            "records": {key: _fields(record) for key, record in self.records.items()},
        }

    @classmethod
    def from_tree(cls, tree: dict[str, Any]) -> "Mind":
        tree = tree | {
            "layout": Layout.from_json(tree["layout"]),
            "actions": Actions.from_json(tree["actions"]),
        }
        skills = [
            Control(
                tree["layout"], tree["actions"], **skill | {"goals": _goals(skill["goals"], tree["layout"])}
            )
            for skill in tree.pop("skills")
        ]
        tree["experience"] = Experience.from_tree(tree["experience"])
        tree["experience"].lag = find_lag(tree["experience"]) if tree["reviewed"] else 0
        tree["body"] = tree["body"] and Body(**tree["body"])
        tree["foresight"] = tree["foresight"] and Foresight(**tree["foresight"])
        tree["workspace"] = tree["workspace"] and Workspace(**tree["workspace"])
        tree["effects"] = [Effect(**e | {"manoeuvre": Manoeuvre(**e["manoeuvre"])}) for e in tree["effects"]]
        tree["diary"] = Diary(**tree["diary"])
        tree["records"] = {key: Record(**record) for key, record in tree["records"].items()}
        tree["foci"] = [
            Focus(
                f["condition"],
                f["lasting"],
                [Thing(**t) for t in f["things"]],
                dict(enumerate(skills)).get(f["skill"]),
                f["anchor"],
            )
            for f in tree["foci"]
        ]
        return cls(**tree)


def _fields(instance: Any) -> dict[str, Any]:
    return {part.name: getattr(instance, part.name) for part in fields(instance)}


def _skill_to_tree(skill: Control) -> dict[str, Any]:
    goals = _fields(skill.goals)
    if isinstance(skill.goals, Margin):
        goals |= {
            "condition": skill.goals.condition.expanded,
            "variables": [*skill.goals.condition.variables.items()],
        }
    return {name: part for name, part in _fields(skill).items() if name not in ("layout", "actions")} | {
        "goals": goals
    }


def _goals(tree: dict[str, Any], layout: Layout) -> Point | Margin:
    if "condition" not in tree:
        return Point(**tree)
    shapes = {name: tuple(shape) for name, shape in tree["variables"]}
    condition = Scope(layout, {}, {}, {}).condition(tree["condition"], shapes)
    return Margin(condition, tree["span"], tree["wanted"])
