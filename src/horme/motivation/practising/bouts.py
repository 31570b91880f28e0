"""Bouts of practice: the robot babbles, tinkers with a thing, exercises a mission or tests an operator."""

from horme.motivation.practising import curriculum, tinkering
from horme.motivation.practising.curiosity import Experiment
from horme.motivation.practising.curriculum import Activity
from horme.motivation.practising.exercise import Exercise
from horme.motivation.practising.poking import Move, Moves
from horme.motivation.state import aims
from horme.motivation.state.situation import Situation
from horme.purpose import Desire
from horme.skills.effects import Effect
from horme.skills.operators.sensors import action_code


class Bouts:
    def __init__(self, situation: Situation) -> None:
        self._situation, self._mind = situation, situation.mind
        self.exercise = Exercise(situation)
        self._unfinished: int | None = None  # the action whose test was put off by new rules

    def pick(self) -> Activity:
        return curriculum.pick(self._situation)

    def one(self, activity: Activity, *, only_new: bool = False) -> Moves:
        """One bout. With `only_new`, it is empty if the operators have nothing left to test."""
        situation, mind, began = self._situation, self._mind, self._situation.step
        self.exercise.clear()
        if situation.planner:
            yield from self._experiment(only_new)
        elif mind.discrete:
            yield Move(action_code(mind.actions, 0))
        else:
            if mind.working.living and isinstance(activity, Desire):
                self._chose(f"practice at '{activity.name}'", 1, 1 - mind.record(activity).competence)
            elif mind.working.living:
                self._chose("play", 1, 1)
            yield from self._practise(activity)
            if situation.step == began:
                yield from self.exercise.babble(1)

    def _practise(self, activity: Activity) -> Moves:
        if not self._mind.reviewed:
            return self.exercise.babble(*(10, 4) if self._mind.discrete is False else (1, 1))
        if isinstance(activity, Desire):
            return self.exercise.bout(activity)
        if isinstance(activity, Effect):
            return map(Move, tinkering.repeat(self._situation, activity))
        if activity is None:
            return self._stretch()
        return map(Move, tinkering.probe(self._situation, activity))

    def _stretch(self) -> Moves:
        """Babble, which finds out how far the hand can reach."""
        self._situation.repertoire.note_probe(curriculum.BODY, False)
        yield from self.exercise.babble(30)

    def _experiment(self, only_new: bool) -> Moves:
        experiment, mind = Experiment(self._situation, self._is_blocked), self._mind
        mind.working.is_exhausted = not experiment.is_new
        if only_new and not experiment.is_new:
            return
        if experiment.action != self._unfinished:  # or else it is the same choice, planned again
            self._chose(experiment.goal, experiment.interest, mind.discovery)
        while (action := experiment.act()) is not None:
            yield Move(action)
        self._unfinished = None if experiment.is_over else experiment.action

    def _is_blocked(self) -> bool:
        return any(self.exercise.pursue(desire).obstacle() for desire in aims.wanted(self._situation.scope))

    def _chose(self, goal: str, interest: float, expected: float) -> None:
        self._mind.diary.chose(
            self._mind.steps, "curiosity", {"curiosity": {"curiosity": (interest, expected)}}, goal=goal
        )
