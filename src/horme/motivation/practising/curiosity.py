"""Planning to act: try to bring about a novel outcome again, where its operator has not yet been tested.

When the operator proves too general, the failure is a new outcome. No action is ever random.
"""

from collections.abc import Callable

import numpy as np

from horme.arrays import Array
from horme.motivation.acting.scene import Rut, Scene, scene
from horme.motivation.state.situation import Situation
from horme.skills.operators.graph import END, Edges
from horme.skills.operators.planner import EXPLORING
from horme.skills.operators.sensors import action_code, action_name
from horme.skills.operators.values import best_of

NEARNESS = 0.75  # the discount for each step to a test
LOST = 0.75  # what is left of the hope of discovery after a test could not be reached
MOST_MISHAPS = 12
LEAST_INTEREST = 0.4  # familiar outcomes may still have exceptions


class Experiment:
    """The way to the most promising test of an operator, and then the test.

    One mishap can make a rule forbid far too much. So when nothing else is left to test and some desire
    `is_blocked`, the robot dares to test such a rule where it has not been borne out, a few times in all.
    """

    def __init__(self, situation: Situation, is_blocked: Callable[[], bool]) -> None:
        novelty = situation.mind.working.novelty
        assert novelty
        self._situation, self._novelty = situation, novelty
        outcomes, interest = zip(
            *map(novelty.most_interesting, range(novelty.rules.action_count)), strict=True
        )
        self._interest = np.maximum(interest, LEAST_INTEREST)
        self._daring = False
        now = self._scene()
        self._rows = now.graph.rows
        self.is_new, self._measure = True, novelty.untested
        if not self._search(now):
            self._daring = self._may_dare(now) and is_blocked()
            if not (self._daring and self._search(self._scene())):
                self.is_new, self._daring, self._measure = False, False, novelty.seldom_tested
                self._search(now)
        self._deadline = situation.step + 3 * self._sweeps + 5
        self.is_over, self._rut = False, Rut()
        self.action = action = self._destination(self._scene())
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
        now = self._scene()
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

    def _scene(self) -> Scene:
        now = scene(self._situation, self._novelty.columns | {EXPLORING})
        if not self._daring:
            return now
        # A step that is known to be harmless may be taken, even if the rules see no safe way on from there.
        edges, gravity = now.graph.edges, self._situation.avoidances.gravity
        harmless = now.solved(
            "harmless", lambda: edges.expect(gravity(edges.after, edges.before).sum(1)) == 0
        )
        return now._replace(allowed=harmless, allowed_here=harmless[now.place.node])

    def _options(self, now: Scene) -> tuple[Array, Array]:
        """For each action here, its worth as a test and as a step towards one."""
        edges = now.place.edges
        slots = self._novelty.slots(now.place.row[None])[0]
        test = self._worth_of(slots, 0, edges.expect(edges.to == END)[0], now.allowed_here)
        return test, self._travel(edges, now.allowed_here)

    def _travel(self, own: Edges, allowed: Array | float) -> Array:
        """What each action from one state is worth as a step towards a test."""
        return NEARNESS * own.expect(self._worth[own.to])[0] * allowed

    def _worth_of(self, slots: Array, kind: Array | int, ending: Array, allowed: Array | float) -> Array:
        worth = (self._measure(slots) * self._interest)[kind]
        if self._daring:
            return worth * self._novelty.is_untried(slots)[kind]
        # In life, an ending is too high a price for a test; in practice it only costs a reset.
        return worth * allowed * (1 - ending * (1.0 if self._situation.mind.working.living else 0.5))

    def _may_dare(self, now: Scene) -> bool:
        """Only a sensed avoidance or an ending is in doubt: a forbidden place is known from the purpose."""
        avoidances, rules = self._situation.avoidances, self._novelty.rules
        before, _, after, _ = rules.examples
        mishaps = (after[:, -1] > 0) | avoidances.gravity(after, before).any(1)
        sensed = (
            rules.sensors.signal | (rules.sensors.values <= 2) & (rules.layout.high - rules.layout.low <= 1)
        )[list(avoidances.columns)]
        return bool(now.graph.is_exact and sensed.all() and 0 < mishaps.sum() < MOST_MISHAPS)

    def _search(self, now: Scene) -> bool:
        """Spread the tests' worth backwards, until no further test could beat the best that is in reach."""
        edges, novelty = now.graph.edges, self._novelty
        slots, kind = now.solved(("slots", id(novelty)), lambda: novelty.node_slots(now.graph.rows))
        ending = now.solved("ending", lambda: edges.expect(edges.to == END))
        allowed = 1.0 if now.allowed is None else now.allowed
        self._tests = self._worth_of(slots, kind, ending, allowed)
        self._tests[END] = 0
        self._worth = stop = best_of(self._tests)
        here, most, reached = self._options(now)[0].max(), stop.max(), -1
        for self._sweeps in range(1, 1000):
            best = max(here, self._travel(now.place.edges, now.allowed_here).max())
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
            travel = self._travel(own, 1 if now.allowed is None else now.allowed[node])
        return int(test.argmax())
