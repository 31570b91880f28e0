"""The robot's place in a graph of operators, and what the avoidances leave it free to do there."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from horme.arrays import Array
from horme.motivation.state.situation import Situation
from horme.skills.operators.graph import END, Edges, Graph, Place
from horme.skills.operators.planner import Focus
from horme.skills.operators.rules import BLUR
from horme.skills.operators.values import Values, best_of, solve

RISK = 0.01  # the extra chance of a violation that is put down to the rules' own errors
CAUTION = 0.98  # the discount on violations to come
SOLVED, FOR_EACH = 64, 12  # results that a graph keeps, and how many more for each desire
MOST_NUMBERS = 25_000_000  # in those further results

T = TypeVar("T")


class Scene(NamedTuple):
    """A graph, the robot's place in it, and the actions that the avoidances allow."""

    graph: Graph
    place: Place
    allowed: Array | None  # [nodes, actions]
    allowed_here: Array
    binding: object
    risk: Array  # of each action here
    desires: int

    def solved(self, key: object, work: Callable[[], T]) -> T:
        """What `work` gives, kept while the graph stays as it is and the result stays in use."""
        solved, key, edges = self.graph.solved, (key, self.binding), self.graph.edges
        solved[key] = result = solved.pop(key) if key in solved else work()
        room = MOST_NUMBERS // (len(edges.pair) + edges.size * self.desires + 1)
        if len(solved) > SOLVED + min(FOR_EACH * self.desires, room):
            del solved[next(iter(solved))]
        return result

    def of_edges(self, edges: Edges, key: object, work: Callable[[], Array]) -> Array:
        """The same, for a value on each of the graph's edges or of the place's."""
        if edges is self.graph.edges:
            return self.solved(key, work)
        if edges is not self.place.edges:
            return work()
        if key not in self.place.known:
            self.place.known[key] = work()
        return self.place.known[key]

    def q(self, values: Values) -> Array:
        return np.where(self.allowed_here, values.at(self.place), -np.inf)

    def policy(self, values: Values) -> Array:
        return (values.q if self.allowed is None else np.where(self.allowed, values.q, -np.inf)).argmax(1)

    def idle(self) -> int:
        """The safest action; and of those, the one that changes least, both here and as a rule."""
        edges, (before, action, after, _) = self.place.edges, self.graph.rules.examples
        state = self.graph.state
        changes = edges.expect((edges.after != edges.before)[:, state].sum(1))[0]
        usual = self.solved(
            "restless",
            lambda: (
                np.bincount(action, (before != after)[:, state].sum(1), edges.actions)
                / (np.bincount(action, minlength=edges.actions) + 1e-9)
            ),
        )
        ending = edges.expect(edges.to == END)[0]
        return int(
            np.lexsort([changes + usual / 2, ending.round(3), np.round(self.risk, 3), ~self.allowed_here])[0]
        )


class Rut:
    """Between the points of a grid, standing still or turning to and fro can look like progress.

    So an action loses its appeal each time it is repeated in one spot, until real progress is made.
    """

    def __init__(self) -> None:
        self._repeats: dict[bytes, Array] = {}
        self._record = -np.inf

    def choose(self, now: Scene, q: Array) -> int:
        if now.place.node is not None:
            return int(q.argmax())
        if q.max() > self._record:
            self._record, self._repeats = q.max() + abs(q.max()) / 200, {}
        sensors = now.graph.rules.sensors
        blurred = [column for column in now.graph.state if not sensors.sharp[column]]
        spot = (BLUR * now.place.row[blurred] / (sensors.high - sensors.low)[blurred]).round()
        repeats = self._repeats.setdefault(spot.tobytes(), np.zeros(len(q)))
        action = int((q - 0.1 * abs(q.max()) * repeats).argmax())
        repeats[action] += bool(blurred)
        return action


def scene(situation: Situation, columns: frozenset[int], held: frozenset[int] = frozenset()) -> Scene:
    planner, avoidances = situation.planner, situation.avoidances
    assert planner
    graph, place = planner.locate(situation.row, Focus(columns, avoidances.columns, held))
    free = Scene(
        graph,
        place,
        None,
        np.ones(graph.edges.actions, bool),
        (avoidances.binding, avoidances.values),
        np.zeros(graph.edges.actions),
        len(situation.scope.desires),
    )
    if not avoidances.binding:
        return free

    def harm(edges: Edges) -> tuple[Array, Array]:
        gravity = avoidances.gravity(edges.after, edges.before).sum(1)
        # Ending the episode is no way out of a violation.
        inside = avoidances.gravity(*[edges.before[ends := edges.to == END]] * 2).sum(1)
        gravity[ends] += inside / (1 - CAUTION)
        return -gravity, np.full(len(gravity), CAUTION)

    def work() -> tuple[Values, float, Array]:
        risk = solve(graph.edges, harm, None, 200)
        gravity = avoidances.gravity(graph.edges.after, graph.edges.before)
        slack = RISK * float(gravity[gravity > 0].min(initial=1e6 if gravity.any() else 1))
        return risk, slack, risk.q >= best_of(risk.q)[:, None] - slack

    risk, slack, allowed = free.solved("risk", work)
    here = risk.at(place)
    return free._replace(allowed=allowed, allowed_here=here >= here.max() - slack, risk=-here * RISK / slack)
