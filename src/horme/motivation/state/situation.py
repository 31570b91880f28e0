"""The present moment of an episode, which everything that acts in it shares."""

from functools import cached_property

import numpy as np

from horme.arrays import Array
from horme.motivation.state.avoidance import Avoidances
from horme.motivation.state.loads import Loads
from horme.motivation.state.mind import Mind
from horme.motivation.state.repertoire import Repertoire
from horme.motivation.state.shield import Shield
from horme.purpose import Scope
from horme.skills.body import LONGEST_LAG
from horme.skills.limb import Limb
from horme.skills.operators.planner import Planner
from horme.skills.operators.sensors import number_actions


class Situation:
    """Unless it is `learning`, nothing that happens in it changes the mind."""

    def __init__(self, mind: Mind, scope: Scope, rng: np.random.Generator, *, learning: bool) -> None:
        self.mind, self.scope, self.rng, self.learning = mind, scope, rng, learning
        self.repertoire = Repertoire(mind, scope)
        self.step = -1
        self.row: Array = np.empty(0)
        self.previous: Array = np.empty(0)
        self.first: Array = np.empty(0)
        self.action: Array | None = None  # the one that led here
        self.surprised = False  # by the latest step
        self.is_reoriented = False  # a review has just lost the hand or a thing, so moves under way are void
        self._sent = [np.zeros(mind.actions.size)] * (LONGEST_LAG + 1)  # the latest actions
        self._was_sound = True
        self._fork: Planner | None = None
        self._limb: Limb | None = None
        self._watched: Loads | None = None

    @property
    def remembered(self) -> Array:
        """The rows seen so far, for variables to be drawn from; with none stored, the present one."""
        return self.mind.experience.rows if len(self.mind.experience) else self.row[None]

    @property
    def ahead(self) -> tuple[Array, Array]:
        """The row on which the next action will take effect, and the one before it."""
        row, previous, lag = self.row, self.previous, self.mind.experience.lag
        if lag and (foresight := self.mind.foresight):
            for action in self._sent[-lag:]:
                row, previous = foresight.predict(row[None], previous[None], action[None])[0], row
        return row, previous

    @property
    def arriving(self) -> Array:
        """The action that takes effect on this step, once one has been taken."""
        return self._sent[-1 - self.mind.experience.lag]

    @cached_property
    def avoidances(self) -> Avoidances:
        return Avoidances(self.scope, self.remembered)

    @cached_property
    def shield(self) -> Shield:
        return Shield(self.mind, self.avoidances)

    @property
    def limb(self) -> Limb:
        """For a world in which things have been found."""
        body, workspace = self.mind.body, self.mind.workspace
        assert body and workspace
        if not self._limb or self._limb.workspace is not workspace:
            self._limb = Limb(self, body, workspace, self.repertoire.loose)
        return self._limb

    @property
    def planner(self) -> Planner | None:
        """None in a world that operators do not suit, and before the first step."""
        if self.learning:
            return self.mind.working.planner
        if not self._fork and (planner := self.mind.settled_planner(self.scope)):
            self._fork = planner.fork()
        return self._fork

    def observe(self, row: Array, *, sound: bool = True) -> None:
        """Nothing is concluded from a step that begins or ends with a row that is not `sound`."""
        if not (sound and self._was_sound):
            self.action = None
        self.step, self._was_sound = self.step + 1, sound
        self.previous, self.row = self.row if self.step else row, row
        self.first = self.first if self.step else row
        self.avoidances.observe(row, self.previous)
        self.surprised = False
        if self.action is not None and (planner := self.planner):
            self.surprised = planner.notice(
                self.previous, int(number_actions(self.mind.actions, self.action)), row
            )

    def take(self, action: Array) -> Array:
        """The action to send: this one, unless it would break an avoidance. Operators have seen to that."""
        if not self.planner:
            if self.avoidances.binding and self.mind.effects and self.mind.workspace:
                action = self._loads().screen(self.row, self.previous, action)
            action = self.shield.screen(*self.ahead, action)
        self.action = action
        self._sent = [*self._sent[1:], self.action]
        return self.action

    def _loads(self) -> Loads:
        if not self._watched or self._watched.limb is not self.limb:
            self._watched = Loads(self.limb, self.repertoire, self.avoidances)
        return self._watched
