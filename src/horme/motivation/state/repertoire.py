"""What the robot can change, and which way of doing so has worked best: a quick one, or a learned skill."""

import re
from collections.abc import Collection
from typing import Literal, NamedTuple

import numpy as np

from horme.arrays import Array, norm
from horme.motivation.state.competence import latest_chance
from horme.motivation.state.mind import Focus, Mind
from horme.purpose import Condition, Scope
from horme.skills.control import Control, Lent
from horme.skills.effects import SLIDES, Effect, Kind
from horme.skills.goals import Point

WINDOW = 40  # tests by which a way is judged
MISSES = 2  # among them, that a quick way may have and still be enough
PROBES = 201  # of each thing, whose results are kept
DOUBT = 4  # fruitless probes of a thing, after which it is no longer taken to be like its kin

PartKind = Literal["hand", "thing", "switch", "grip"]


class Part(NamedTuple):
    """Something that the robot can set."""

    kind: PartKind
    own: tuple[int, ...]  # its columns
    columns: tuple[int, ...]  # the same, or the copies of them that a condition reads
    ends: tuple[float, ...] = ()  # a grip's value when it has let go, and when it holds

    @property
    def number(self) -> int:
        """A thing's anchor, or a switch's column."""
        return min(self.own)


class Repertoire:
    def __init__(self, mind: Mind, scope: Scope) -> None:
        self.mind, self.scope = mind, scope
        self._families: tuple[object, list[list[int]]] = None, []  # with the workspace that they are of

    @property
    def things(self) -> dict[int, Array]:
        return self.mind.workspace.things if self.mind.workspace else {}

    def name(self, anchor: int) -> str:
        assert self.mind.body
        own = self.things[anchor]
        features = (f.columns for f in self.scope.features.values())
        copies = (c for c in features if sorted(self.mind.body.original[list(c)]) == sorted(own))
        return self.scope.name(next(copies, own.tolist()))

    def kin(self, anchor: int) -> list[int]:
        """The other things of this one's kinds, the closest first."""
        if self._families[0] is not self.mind.workspace:
            kinds = (
                [t for member in kind for t in self.touched(member)] for kind in self.scope.kinds.values()
            )
            self._families = self.mind.workspace, sorted(kinds, key=len)
        near = (thing for kind in self._families[1] if anchor in kind for thing in kind)
        return [thing for thing in dict.fromkeys(near) if thing != anchor]

    def touched(self, columns: Collection[int]) -> list[int]:
        """The things that have some of these columns in their position."""
        if not self.mind.body or not (workspace := self.mind.workspace):
            return []
        originals = self.mind.body.original[list(columns)].tolist()
        return sorted({workspace.anchors[column] for column in originals if column in workspace.anchors})

    def effect(self, kind: Kind, anchor: int) -> Effect | None:
        """What works to move a thing in one way: its own effect or, until it proves different, its kin's."""
        known = {effect.anchor: effect for effect in self.mind.effects if effect.kind == kind}
        is_own = anchor in known or len(self.mind.probes.get(str(anchor), ())) >= DOUBT
        options = (known.get(thing) for thing in ([anchor] if is_own else self.kin(anchor)))
        return next((effect for effect in options if effect and effect.works), None)

    def handle(self, anchor: int) -> Effect | None:
        """The best way to move a thing."""
        sliding = filter(None, (self.effect(kind, anchor) for kind in SLIDES))
        return self.effect("hold", anchor) or max(
            sliding, key=lambda effect: effect.promise + effect.proficiency / 4, default=None
        )

    def setters(self, column: int) -> list[Effect]:
        """The effects that set a switch, the surest first."""
        effects = (effect for effect in self.mind.effects if effect.column == column and effect.works)
        return sorted(effects, key=lambda effect: -effect.proficiency)

    def loose(self) -> list[int]:
        """The things that are known to move."""
        moved = {effect.anchor for effect in self.mind.effects if effect.kind != "switch"}
        return [anchor for anchor in self.things if anchor in moved or self.handle(anchor)]

    def anchor(self, goals: object) -> int | None:
        """The thing whose position is the goal, if there is one."""
        if not isinstance(goals, Point) or not len(goals.hand):
            return None
        things = self.touched(tuple(goals.columns))
        return things[0] if things and len(self.things[things[0]]) == len(goals.columns) else None

    def lend(self, skill: Control, anchor: int | None) -> Control | Lent:
        owner = self.anchor(skill.goals)
        if not self.mind.workspace or anchor not in self.things or owner is None or owner == anchor:
            return skill
        return Lent(skill, self.mind.workspace.swap(owner, anchor))

    def skill(self, focus: Focus | None) -> Control | Lent | None:
        return self.lend(focus.skill, focus.anchor) if focus and focus.skill else None

    def learned(self, anchor: int) -> Control | Lent | None:
        """The most practised skill for placing a thing, its own or its kin's."""
        family = [anchor, *self.kin(anchor)]
        skills = [skill for skill in self.mind.skills if skill.lessons and self.anchor(skill.goals) in family]
        return self.lend(max(skills, key=lambda skill: skill.lessons), anchor) if skills else None

    def parts(self, condition: Condition) -> list[Part]:
        """What the robot can set in a condition. None, if it affects something there that is no such part."""
        mind, body, workspace = self.mind, self.mind.body, self.mind.workspace
        if not body or condition.uses_previous or mind.actions.choices:
            return []
        read = {int(body.original[column]): column for column in condition.columns}

        def part(kind: PartKind, own: list[int]) -> Part:
            return Part(kind, tuple(own), tuple(read.get(column, column) for column in own))

        touched = self.touched(condition.columns)
        grip = {column: ends for column in read if (ends := self.grip(column, touched))}
        parts = [part("switch", [column]) for column in read if self.setters(column) and column not in grip]
        parts += [
            part("thing", self.things[a].tolist()) for a in touched if self.handle(a) or self.learned(a)
        ]
        parts += [part("grip", [column])._replace(ends=ends) for column, ends in grip.items()]
        settled = {column for anchor in touched for column in self.things[anchor]} | set(grip)
        settled |= set(workspace.switches) if workspace else set()
        if rest := sorted(column for column in read if body.affected[column] and column not in settled):
            limbs = [workspace.hand.tolist()] if workspace else []
            if not parts:
                limbs += [group for group in (*self.limbs(), rest) if body.driven[group].all()]
            if not (limb := next((limb for limb in limbs if set(rest) <= set(limb)), None)):
                return []
            parts.append(part("hand", limb))
        return parts

    def grip(self, column: int, things: list[int]) -> tuple[float, float] | None:
        """If a column follows the actions that hold one of these things: its `Part.ends`."""
        body, hold = self.mind.body, next(filter(None, (self.effect("hold", a) for a in things)), None)
        if not body or not hold or self.touched([column]):
            return None
        closing, effect = hold.manoeuvre.after - hold.manoeuvre.before, body.effect[:, column]
        along, ends = effect @ closing / (norm(closing) + 1e-12), (body.low[column], body.high[column])
        if abs(along) <= max(0.8 * norm(effect), 0.05 * (ends[1] - ends[0])):
            return None
        return ends if along > 0 else (ends[1], ends[0])

    def limbs(self) -> list[list[int]]:
        """Columns that go together, such as the coordinates of a position. A route needs them all."""
        assert self.mind.body
        points = [skill.goals.columns for skill in self.mind.skills if isinstance(skill.goals, Point)]
        keys = [np.array(leaf.group, int) for leaf in self.mind.layout.leaves]
        groups = [
            *points,
            *(np.array(feature.columns, int) for feature in self.scope.features.values()),
            *keys,
        ]
        return [self.mind.body.original[group].tolist() for group in groups if 1 < len(group) <= 3]

    def is_quick(self, parts: list[Part]) -> bool:
        """Whether there is a way to set these parts without learned skills, or only a chain can set them."""
        things = [part.number for part in parts if part.kind == "thing"]
        return len(things) > 1 or bool(parts and all(map(self.handle, things)))

    def is_enough(self, parts: list[Part]) -> bool:
        """Whether the quick way does so well that a learned skill would add nothing."""
        if not self.is_quick(parts):
            return False
        effects = [self.handle(part.number) for part in parts if part.kind == "thing"]
        if len(effects) > 1 or any(effect and effect.is_finding_aim for effect in effects):
            return True
        return self.tests(parts, quick=True).count(0) <= MISSES

    def prefers_quick(self, parts: list[Part], rng: np.random.Generator | None) -> bool:
        """Whether to pass over a learned skill. Given `rng`, the worse way gets some practice too."""
        if not self.is_quick(parts):
            return False
        quick_tests, learned_tests = self.tests(parts, quick=True), self.tests(parts, quick=False)
        quick = (sum(quick_tests) + 0.5) / (len(quick_tests) + 3)
        # A learned skill that has had no test is taken for a beginner, unless the quick way has had none.
        successes = latest_chance(learned_tests) * len(learned_tests)
        learned = (successes + (0.1 if quick_tests else 0.5)) / (len(learned_tests) + 3)
        if rng is None:
            return quick > learned or sum(part.kind == "thing" for part in parts) > 1
        return self.is_enough(parts) or rng.random() < (
            0.4 if quick > max(learned, 0.3) else 0.2 if quick > learned else 0.1
        )

    def note(self, parts: list[Part], quick: bool, success: bool) -> None:
        if parts:
            self.mind.ways[way(parts, quick)] = [*self.tests(parts, quick), int(success)][-WINDOW:]
        effects = [self.handle(part.number) for part in parts if part.kind == "thing"]
        if quick and len(effects) == 1 and effects[0]:
            effects[0].styles[0][success] += 1
            effects[0].restyle()

    def note_probe(self, key: str, found: bool) -> None:
        self.mind.probes[key] = [*self.mind.probes.get(key, []), int(found)][-PROBES:]

    def reconsider(self, anchor: int) -> None:
        """Forget how quick ways have done with a thing, now that it will be handled differently."""
        for tallies in (self.mind.ways, self.mind.misses):
            for key in [
                key for key in tallies if key.startswith("quick") and str(anchor) in re.findall(r"\d+", key)
            ]:
                del tallies[key]

    def tests(self, parts: list[Part], quick: bool) -> list[int]:
        return self.mind.ways.get(way(parts, quick), [])


def way(parts: list[Part], quick: bool) -> str:
    """The name under which the tests of one way to set some parts are kept."""
    return f"{'quick' if quick else 'learned'} {sorted(column for part in parts for column in part.own)}"
