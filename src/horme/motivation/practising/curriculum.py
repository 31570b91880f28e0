"""What to practise next: each topic's interest is what the drives make of it, times its relevance."""

import math
from collections import defaultdict
from typing import NamedTuple

from horme.arrays import draw
from horme.errors import HormeError
from horme.motivation.acting.handling import is_set
from horme.motivation.state import aims
from horme.motivation.state.drives import Topic, effectance
from horme.motivation.state.imagination import Imagined
from horme.motivation.state.repertoire import DOUBT, Repertoire
from horme.motivation.state.situation import Situation
from horme.purpose import Desire, Own
from horme.skills.effects import SLIDES, Effect

BODY = "body"  # its key among the probes
IDLE = 0.01  # the interest that is left when no drive has any
KEEN = 3.0  # the relevance of a thing that the purpose needs moved, and that nothing has moved yet
MARK = 0.3  # that of one which has never stirred, when the same desire mentions another that has
NEWS = 0.1  # that of a mission for which nothing has been moved yet
FANCY = 0.2  # that of an imagined one

Activity = Desire | Effect | int | None  # to pursue, to repeat, a thing to probe, or the body to stretch


class Lesson(NamedTuple):
    activity: Activity
    name: str
    interest: float


def pick(situation: Situation) -> Activity:
    """Draw an activity in proportion to its interest."""
    mind, lessons = situation.mind, syllabus(situation)
    mind.diary.found_interesting(mind.steps, {lesson.name: lesson.interest for lesson in lessons})
    lessons = [lesson for lesson in lessons if _is_possible(situation, lesson.activity)]
    return lessons[draw(situation.rng, [each.interest for each in lessons])].activity if lessons else None


def syllabus(situation: Situation) -> list[Lesson]:
    """Everything that is relevant enough to be practised."""
    mind, repertoire = situation.mind, situation.repertoire
    relevance, lessons = Relevance(repertoire), []

    def add(activity: Activity, topic: Topic, weight: float, duty: float = IDLE) -> None:
        if weight:
            lessons.append(Lesson(activity, topic.name, weight * (duty + _appeal(situation, topic))))

    for desire in aims.wanted(situation.scope) if mind.discrete else aims.missions(repertoire):
        record = mind.record(desire)
        results = [met for _, met, _ in record.tests[-40:]]
        topic = Topic(
            desire.name,
            "imagined" if isinstance(desire, Imagined) else "mission",
            record.count,
            results,
            record.competence,
        )
        # What the user asks for is practised even with every drive off.
        add(
            desire,
            topic,
            relevance.of_mission(desire),
            IDLE if isinstance(desire, Own | Imagined) else 1.1 - record.competence,
        )
    if mind.discrete or mind.actions.choices:
        return lessons
    if mind.workspace:
        results = mind.probes.get(BODY, [])
        add(None, Topic("stretch the body", "probe", len(results), results, 0), 0.2)
    saliency: dict[int, float] = defaultdict(float)
    for effect in mind.effects:
        topic = Topic(
            describe(repertoire, effect), "effect", effect.tries, effect.results, effect.proficiency
        )
        saliency[effect.anchor] = max(saliency[effect.anchor], effectance(topic))
        add(effect, topic, relevance.of_effect(effect))
    for anchor in repertoire.things:
        results = mind.probes.get(str(anchor), [])
        topic = Topic(f"probe {repertoire.name(anchor)}", "probe", len(results), results, 0, saliency[anchor])
        add(anchor, topic, relevance.of_thing(anchor))
    return lessons


def describe(repertoire: Repertoire, effect: Effect) -> str:
    thing = repertoire.name(effect.anchor)
    if effect.kind == "switch":
        return f"set {repertoire.scope.name([effect.column])} to {effect.value:.2g} at {thing}"
    return f"{effect.kind} {thing}"


def _appeal(situation: Situation, topic: Topic) -> float:
    total = 0.0
    for name, (weight, drive) in situation.mind.working.drives.items():
        if not 0 <= (appeal := drive(topic)) < math.inf:
            raise HormeError(
                f"The drive '{name}' gave {appeal} for '{topic.name}'. Return a number of 0 or more."
            )
        total += weight * appeal
    return total


def _is_possible(situation: Situation, activity: Activity) -> bool:
    """A switch that is set already cannot be practised, unless letting go may undo it."""
    if not isinstance(activity, Effect) or activity.kind != "switch":
        return True
    return not is_set(situation, activity) or situation.limb.holds(activity.anchor)


class Relevance:
    """How much each topic bears on the purpose. In free play everything counts alike."""

    def __init__(self, repertoire: Repertoire) -> None:
        self._repertoire, self._mind = repertoire, repertoire.mind
        desires = aims.wanted(repertoire.scope)
        self._is_free = not desires
        self._need: dict[int, float] = defaultdict(float)  # for each thing and switch that a desire mentions
        self._unready: set[str] = set()
        self._marks: set[int] = set()
        self._stuck = 0.0  # how far the robot should look beyond what the purpose mentions
        for desire in (
            [*desires, *aims.imagined(repertoire)]
            if self._mind.workspace and not self._mind.actions.choices
            else []
        ):
            self._weigh(desire)

    def of_mission(self, desire: Desire) -> float:
        if self._is_free or not isinstance(desire, Own):
            return (NEWS if desire.key in self._unready else 1) * (
                FANCY if isinstance(desire, Imagined) else 1
            )
        parts = self._repertoire.parts(desire.stages[0])
        (anchor,) = self._repertoire.touched(desire.stages[0].columns)
        return self._need[anchor] * (0.1 if self._repertoire.is_enough(parts) else 1)

    def of_thing(self, anchor: int) -> float:
        if self._is_free:
            return 1
        repertoire = self._repertoire
        keenness = 0.02 if repertoire.effect("hold", anchor) else 1 if repertoire.handle(anchor) else KEEN
        if anchor in self._marks and len(self._mind.probes.get(str(anchor), [])) >= 2:
            keenness = min(keenness, MARK)
        return max(self._need[anchor] * keenness, self._stuck)

    def of_effect(self, effect: Effect) -> float:
        if self._is_free:
            return 1
        if effect.kind == "switch":
            served = [
                self._need[other.anchor] for other in self._mind.effects if effect.column in other.needs
            ]
            return max(self._need[effect.column], self._stuck, *served)
        is_spare = effect.kind in SLIDES and self._repertoire.effect("hold", effect.anchor)
        return 0 if is_spare else self._need[effect.anchor]

    def _weigh(self, desire: Desire) -> None:
        mind, repertoire, record = self._mind, self._repertoire, self._mind.record(desire)
        assert mind.workspace and mind.body
        read, is_failing = set[int](), record.count >= 3 and record.competence < 0.3
        for columns in ({*mind.body.original[list(stage.columns)].tolist()} for stage in desire.stages):
            things = repertoire.touched(columns)
            # The hand alone may meet a condition that mentions it, as when it is to reach a thing.
            if (
                columns.isdisjoint(mind.workspace.hand)
                or len(things) > 1
                or is_failing
                or any(map(repertoire.handle, things))
            ):
                read |= columns
        things = repertoire.touched(read)
        switches = [column for column in mind.workspace.switches.tolist() if column in read]
        for number in (*things, *switches):
            self._need[number] = max(
                self._need[number],
                (1.05 - record.competence) * (FANCY if isinstance(desire, Imagined) else 1),
            )
        if isinstance(desire, Imagined) or (not things and not switches):
            return
        still = {anchor for anchor in things if not mind.body.changes[repertoire.things[anchor]].any()}
        if len(still) < len(things):
            self._marks |= {anchor for anchor in still if not repertoire.handle(anchor)}
        is_unmoved = not any(map(repertoire.handle, things)) and not any(map(repertoire.setters, switches))
        tried = min((len(mind.probes.get(str(anchor), [])) for anchor in things), default=DOUBT)
        if is_unmoved and record.competence < 0.3:
            self._unready.add(desire.key)
            self._stuck = max(self._stuck, tried >= DOUBT)
        elif record.count >= 5 and record.competence < 0.85:  # something may be in the way now and then
            self._stuck = max(self._stuck, 0.3)
