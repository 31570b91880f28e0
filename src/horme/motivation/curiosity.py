"""Planning to act: try to bring about a novel outcome again, where its operator has not yet been tested.

When the operator proves too general, the failure is a new outcome. No action is ever random.
"""

import numpy as np

from horme.arrays import Array
from horme.motivation.scene import Rut, Scene, scene
from horme.motivation.situation import Situation
from horme.skills.operators.graph import END
from horme.skills.operators.sensors import action_code, action_name
from horme.skills.operators.values import best_of

NEARNESS = 0.75  # the discount for each step to a test
LOST = 0.75  # what is left of the hope of discovery after a test could not be reached
LEAST_INTEREST = 0.4  # familiar outcomes may still have exceptions


class Experiment:
    """The way to the most promising test of an operator, and then the test."""

    def __init__(self, situation: Situation) -> None:
        novelty = situation.mind.working.novelty
        assert novelty
        self._situation, self._novelty = situation, novelty
        outcomes, interest = zip(
            *map(novelty.most_interesting, range(novelty.rules.action_count)), strict=True
        )
        self._interest = np.maximum(interest, LEAST_INTEREST)
        now = scene(situation, novelty.columns)
        self._rows = now.graph.rows
        for self.is_new, self._measure in ((True, novelty.untested), (False, novelty.seldom_tested)):
            if self._search(now):
                break
        self._deadline = situation.step + 3 * self._sweeps + 5
        self.is_over, self._rut = False, Rut()
        self.action = action = self._destination(now)
        self.interest = float(interest[action])
        self.goal = f"action {action_name(novelty.rules.actions, action)}, in the hope of {outcomes[action]}"

    def act(self) -> Array | None:
        """The next action, or None when the test is made or the plan has failed."""
        situation = self._situation
        if self.is_over or situation.mind.working.novelty is not self._novelty:
            return None
        if situation.step > self._deadline:
            situation.mind.discovery *= LOST
            self.is_over = True
            return None
        now = scene(situation, self._novelty.columns)
        if now.graph.rows is not self._rows:
            return None
        test, travel = self._options(now)
        self.is_over = test.max() >= travel.max()
        number = (
            test.argmax() if self.is_over else self._rut.choose(now, np.where(travel > 0, travel, -np.inf))
        )
        number = number if max(test.max(), travel.max()) > 0 else now.idle()
        if self.is_over and self.is_new:
            situation.mind.working.testing = True
        return action_code(situation.mind.actions, int(number))

    def _options(self, now: Scene) -> tuple[Array, Array]:
        """For each action here, its worth as a test and as a step towards one."""
        edges = now.place.edges
        test = self._measure(self._novelty.slots(now.place.row[None])[0])[0] * self._interest
        test = test * self._survival(edges.expect(edges.to == END)[0])
        return test * now.allowed_here, NEARNESS * edges.expect(self._worth[edges.to])[0] * now.allowed_here

    def _survival(self, ending: Array) -> Array:
        """In life, an ending is too high a price for a test; in practice it only costs a reset."""
        return 1 - ending * (1.0 if self._situation.mind.working.living else 0.5)

    def _search(self, now: Scene) -> bool:
        """Spread the tests' worth backwards, until no further test could beat the best that is in reach."""
        edges, novelty = now.graph.edges, self._novelty
        slots, kind = now.solved(("slots", id(novelty)), lambda: novelty.slots(now.graph.rows))
        survival = now.solved("survival", lambda: self._survival(edges.expect(edges.to == END)))
        allowed = 1.0 if now.allowed is None else now.allowed
        self._tests = (self._measure(slots) * self._interest)[kind] * survival * allowed
        self._tests[END] = 0
        self._worth = stop = best_of(self._tests)
        own = now.place.edges
        here, most, reached = self._options(now)[0].max(), stop.max(), -1
        for self._sweeps in range(1, 1000):
            best = max(here, (NEARNESS * own.expect(self._worth[own.to])[0] * now.allowed_here).max())
            before, reached = reached, int(np.count_nonzero(self._worth))
            if best >= most * NEARNESS ** (self._sweeps + 1) or (
                before == reached and (not best or self._sweeps > 30)
            ):
                break
            self._worth = np.maximum(stop, best_of(NEARNESS * edges.expect(self._worth[edges.to]) * allowed))
        return bool(best > 0)

    def _destination(self, now: Scene) -> int:
        """The action that is tested at the end of the likeliest path."""
        test, travel = self._options(now)
        edges, own = now.graph.edges, now.place.edges
        for _ in range(self._sweeps):
            if test.max() >= travel.max():
                break
            node = own.to[(own.chance * self._worth[own.to] * (own.pair == travel.argmax())).argmax()]
            own = edges.leaving(node)
            test = self._tests[node]
            travel = (
                NEARNESS
                * own.expect(self._worth[own.to])[0]
                * (1 if now.allowed is None else now.allowed[node])
            )
        return int(test.argmax())
