"""Plans made with operators: to one goal, or for the steady payoff of several missions."""

from collections.abc import Callable
from functools import partial

import numpy as np

from horme.arrays import Array, tame, thin
from horme.motivation.acting.plans import HOPELESS, Prospect, blockade, contradiction
from horme.motivation.acting.scene import Rut, Scene, scene
from horme.motivation.state.appraisal import Steps, holds, payoff
from horme.motivation.state.situation import Situation
from horme.motivation.state.tracking import Tracker
from horme.skills.operators.graph import END, Edges
from horme.skills.operators.sensors import action_code
from horme.skills.operators.values import Forecast, Values, forecast, solve, sweeps_for

PATIENT, HASTY = 0.999, 0.98  # discounts, for exact graphs and for others
KEEP = 15  # steps for which a met goal should be able to stay true

Test = Callable[[Array, Array], Array]  # of the rows after and before some steps


def _followed(
    situation: Situation, own: list[Tracker], others: list[Tracker]
) -> tuple[frozenset[int], list[Tracker]]:
    """The columns for a plan, and the other desires that it can follow without a share of the grid."""
    assert situation.planner
    columns = frozenset().union(*(tracker.desire.columns for tracker in own))
    loose = set(np.flatnonzero(~situation.planner.rules.sensors.exact).tolist()) - columns
    others = [tracker for tracker in others if loose.isdisjoint(tracker.desire.columns)]
    return columns.union(*(tracker.desire.columns for tracker in others)), others


def _identity(tracker: Tracker) -> object:
    values = tuple(value.tobytes() for value in tracker.variables.values())
    return tracker.desire.name, tracker.desire.key, values


def _payoffs(now: Scene, trackers: list[Tracker], edges: Edges, chosen: Array | slice = slice(None)) -> Array:
    """[chosen edges, trackers]. Each desire's are worked out once, however many plans look at them."""
    steps, signals = Steps(edges.after, edges.before, edges.before), now.graph.rules.sensors.signals
    payoffs = [
        now.of_edges(edges, ("payoff", _identity(t)), partial(payoff, t.desire, steps, t.variables, signals))
        for t in trackers
    ]
    return np.reshape([each[chosen] for each in payoffs], (len(trackers), len(edges.to[chosen]))).T


class Journey:
    """To the steps that pass a test, as surely as possible and then as soon as possible; and then to stay."""

    def __init__(
        self,
        situation: Situation,
        key: object,
        test: Test,
        columns: frozenset[int],
        held: frozenset[int] = frozenset(),
    ) -> None:
        self._situation, self._key, self._test, self._columns, self._held = (
            situation,
            key,
            test,
            columns,
            held,
        )
        self._hold: int | None = 1
        self._rut = Rut()
        self._others: list[Tracker] = []

    def act(self, *, eager: bool = False) -> Array:
        now = self._scene()
        q = now.q(self._stay(now)) + self._ending(now) if self._is_there() else np.zeros(1)
        if q.max() > 0:
            # Slipping out of the goal can be mended; an ending outside it cannot.
            edges = now.place.edges
            fatal = edges.expect((edges.to == END) & ~self._test(edges.after, edges.before))[0]
            q = np.where(fatal <= fatal[q > 0].min() + 0.01, q, -np.inf)
            # A grid blurs the goal's edge, so of equally good ways to stay, take the one that goes deepest.
            action = int(
                np.where(q >= 0.99 * q.max(), self._depth(now), -np.inf).argmax()
                if now.place.node is None
                else q.argmax()
            )
        else:
            q = now.q(self._reach(now))
            action = self._rut.choose(now, q) if q.max() > 0 else now.idle()
        return action_code(self._situation.mind.actions, action)

    def prospect(self) -> Prospect:
        now = self._scene()
        if (q := now.q(reach := self._reach(now))).max() <= 0:
            return HOPELESS

        def measure(edges: Edges, chosen: Array) -> tuple[Array, Array]:
            arrives = self._test(edges.after[chosen], edges.before[chosen])
            return arrives, _payoffs(now, self._others, edges, chosen)

        key = "forecast", self._key, tuple(map(_identity, self._others))
        ahead = now.solved(
            key, lambda: forecast(now.graph.edges, np.where(reach.v > 0, now.policy(reach), -1), measure)
        )
        chance, steps, payoffs = ahead.at(now.place, int(q.argmax()), measure)
        besides = {t.desire.name: float(amount) for t, amount in zip(self._others, payoffs, strict=True)}
        return Prospect(chance, steps, self._utility(now), besides)

    def obstacle(self) -> str | None:
        now = self._scene()
        if now.q(self._reach(now)).max() > 0:
            return None
        free = now._replace(allowed=None, allowed_here=now.allowed_here | True, binding=None)
        if free.q(reach := self._reach(free)).max() <= 0:
            bound = (
                "" if now.graph.is_whole else f", among the {len(now.graph.rows):,} states that were searched"
            )
            return f"the rules learned so far give no way to it{bound}"
        avoidances, edges = self._situation.avoidances, now.graph.edges

        def measure(edges: Edges, chosen: Array | slice = slice(None)) -> tuple[Array, Array]:
            steps = edges.after[chosen], edges.before[chosen]
            return self._test(*steps), avoidances.gravity(*steps)

        def work() -> tuple[bool, Forecast]:
            arrives, gravity = measure(edges)
            return bool(gravity[arrives].any(1).all()), forecast(edges, free.policy(reach), measure)

        always, ahead = now.solved(("conflict", self._key), work)
        gravity = ahead.at(now.place, int(free.q(reach).argmax()), measure)[2]
        return (contradiction if always else blockade)(avoidances.to_blame(gravity > 0))

    def foresee(self, action: int) -> tuple[Array, Array]:
        """The rows that may follow an action, and their chances. Only what the plan follows changes."""
        now = self._scene()
        edges, followed = now.place.edges.among(now.place.edges.pair == action), list(now.graph.predicted)
        rows = np.tile(self._situation.row, (len(edges.after), 1))
        rows[:, followed] = edges.after[:, followed]
        return rows, edges.chance

    def _scene(self) -> Scene:
        return scene(self._situation, self._columns, self._held)

    def _is_there(self) -> bool:
        return False

    def _utility(self, now: Scene) -> float:
        return 1.0

    def _depth(self, now: Scene) -> Array:
        return np.zeros(now.place.edges.actions)

    def _ending(self, now: Scene) -> Array:
        """An ending with the goal true is nearly as good as staying, unless that is to be for ever."""
        edges = now.place.edges
        won = edges.expect((edges.to == END) & self._test(edges.after, edges.before))[0]
        return 0.9 * self._span * won * (self._hold is not None)

    def _stay(self, now: Scene) -> Values:
        """The steps for which the test can go on being passed, up to the number that matters."""

        def objective(edges: Edges) -> tuple[Array, Array]:
            stays = self._test(edges.after, edges.before) & (edges.to != END)
            return stays * 1.0, stays

        return now.solved(
            ("stay", self._key), lambda: solve(now.graph.edges, objective, now.allowed, self._span)
        )

    @property
    def _span(self) -> int:
        return min(max(self._hold or 200, KEEP), 200)

    def _reach(self, now: Scene) -> Values:
        discount = PATIENT if now.graph.is_exact else HASTY

        def work() -> Values:
            stay, hold = self._stay(now).v, min(self._hold or 200, 200)
            worth = np.minimum((stay + 1) / hold, 1) ** 4 * (0.995 + 0.005 * stay / self._span)
            worth[END] = self._hold is not None

            def objective(edges: Edges) -> tuple[Array, Array]:
                arrives = self._test(edges.after, edges.before)
                return arrives * worth[edges.to], discount * ~arrives

            return solve(now.graph.edges, objective, now.allowed, sweeps_for(now.graph.edges))

        return now.solved(("reach", self._key), work)


class Errand(Journey):
    """A journey to a desire's present stage. It also forecasts what `others` get on the way."""

    def __init__(self, situation: Situation, tracker: Tracker, others: list[Tracker]) -> None:
        desire, stage = tracker.desire, tracker.desire.stages[tracker.stage]
        is_last = stage is desire.stages[-1]

        def test(after: Array, before: Array) -> Array:
            if not is_last:
                return stage.holds(after, before, tracker.variables) & (after[:, -1] == 0)
            true = holds(desire, after, before, tracker.variables)
            if desire.role == "mission" and desire.utility.columns:
                return true & (desire.utility.value(after, before, tracker.variables) > 0)
            return true

        columns, others = _followed(situation, [tracker], others)
        super().__init__(situation, (_identity(tracker), tracker.stage), test, columns)
        self._tracker, self._others, self._hold = tracker, others, desire.hold if is_last else 1

    def _is_there(self) -> bool:
        return self._tracker.held > 0

    def _depth(self, now: Scene) -> Array:
        edges, tracker = now.place.edges, self._tracker
        return edges.expect(tracker.desire.stages[-1].margin(edges.after, edges.before, tracker.variables))[0]

    def _utility(self, now: Scene) -> float:
        """The mean over the steps that arrive, with the sensors that the plan does not follow as they are."""
        desire, edges = self._tracker.desire, now.graph.edges
        arrivals = now.solved(
            ("arrivals", self._key), lambda: thin(np.flatnonzero(self._test(edges.after, edges.before)), 32)
        )
        rows = np.tile(self._situation.row, (2, max(len(arrivals), 1), 1))
        followed = list(now.graph.predicted)
        if len(arrivals):
            rows[:, :, followed] = np.stack([edges.after[arrivals], edges.before[arrivals]])[:, :, followed]
        return float(tame(desire.utility.value(rows[0], rows[1], self._tracker.variables)).mean())


class Round:
    """The best steady payoff from missions that pay each time, one perhaps on the way to another."""

    def __init__(self, situation: Situation, trackers: list[Tracker], weights: Array) -> None:
        """`weights` are the priorities of the missions among `trackers`, and zero for the other desires."""
        missions = [tracker for tracker, weight in zip(trackers, weights, strict=True) if weight]
        self._situation, (self._columns, self._trackers) = situation, _followed(situation, missions, trackers)
        weights = weights[[tracker in self._trackers for tracker in trackers]]
        self._rut = Rut()
        # Rounded, so that a priority that creeps does not call for a new plan at every step.
        share = np.abs(weights) / np.abs(weights).max()
        self._weights = np.sign(weights) * 2 ** (np.round(4 * np.log2(share + 1e-12)) / 4) * (share > 0)
        self._key = tuple(map(_identity, self._trackers)), self._weights.tobytes()

    def act(self) -> Array:
        now = scene(self._situation, self._columns)
        return action_code(self._situation.mind.actions, self._rut.choose(now, now.q(self._values(now))))

    def prospect(self) -> Prospect:
        """As far as the first payoff."""
        now = scene(self._situation, self._columns)
        values = self._values(now)

        def measure(edges: Edges, chosen: Array) -> tuple[Array, Array]:
            payoffs = _payoffs(now, self._trackers, edges, chosen)
            # Costs on the way are left out: the plan has already found them worth the later payoffs.
            return payoffs @ self._weights > 0, np.maximum(payoffs, 0)

        if (q := now.q(values)).max() <= 0:
            return HOPELESS
        ahead = now.solved(
            ("forecast", self._key), lambda: forecast(now.graph.edges, now.policy(values), measure)
        )
        chance, steps, payoffs = ahead.at(now.place, int(q.argmax()), measure)
        return Prospect(
            chance, steps, 0, {t.desire.name: float(p) for t, p in zip(self._trackers, payoffs, strict=True)}
        )

    def _values(self, now: Scene) -> Values:
        discount = 0.995 if now.graph.is_exact else HASTY

        def objective(edges: Edges) -> tuple[Array, Array]:
            reward = _payoffs(now, self._trackers, edges) @ self._weights
            # An ending forfeits all later payoffs, and must not pass for an escape from bad ones.
            dies = (edges.to == END) & (reward <= 0)
            return reward + dies * 2 * reward.min(initial=0), np.full(len(reward), discount)

        sweeps = min(sweeps_for(now.graph.edges), 800 if now.graph.is_exact else 150)
        return now.solved(
            ("round", self._key), lambda: solve(now.graph.edges, objective, now.allowed, sweeps, 0.9)
        )
