"""Dynamic programming on a graph, at a bounded cost."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from horme.arrays import Array
from horme.skills.operators.graph import Edges, Place

WORK = 4e7  # edge visits for one solution

Objective = Callable[[Edges], tuple[Array, Array]]
"""For each edge, its reward and the weight of the value that follows it."""


Measure = Callable[[Edges, Array], tuple[Array, Array]]
"""For the chosen edges, whether each stops, and its payoffs [chosen, k]."""


def sweeps_for(edges: Edges) -> int:
    return int(np.clip(WORK / (len(edges.pair) + 1), 100, 2000))


def best_of(q: Array) -> Array:
    """The largest of each row; for short rows, much quicker than `q.max(1)`."""
    return np.maximum.reduce(np.ascontiguousarray(q.T))


@dataclass(frozen=True, eq=False)
class Values:
    """What each action is worth in each state, if the best allowed ones follow."""

    objective: Objective
    q: Array
    v: Array

    def at(self, place: Place) -> Array:
        if place.node is not None:
            return self.q[place.node]
        if self not in place.known:
            reward, carry = self.objective(place.edges)
            place.known[self] = place.edges.expect(reward + carry * self.v[place.edges.to])[0]
        return place.known[self]


def solve(
    edges: Edges, objective: Objective, allowed: Array | None, sweeps: int, pace: float = 1.0
) -> Values:
    """Value iteration. A `pace` under 1 damps the swings that endless cycles cause."""
    reward, carry = objective(edges)
    q = now = edges.expect(reward)
    barred = 0 if allowed is None else np.where(allowed, 0, -np.inf)
    v = np.zeros(edges.size)
    for _ in range(sweeps):
        change = best_of(q + barred) - v
        v = v + pace * change
        q = now + edges.expect(carry * v[edges.to])
        if (np.abs(change) <= 1e-5 * np.abs(v) + 1e-12).all():
            break
    return Values(objective, q, v)


@dataclass(frozen=True)
class Forecast:
    """Sums along a policy's path until it stops: its chance of stopping, its steps, and some payoffs."""

    totals: Array  # [states, 2 + k]

    def at(self, place: Place, action: int, measure: Measure) -> tuple[float, float, Array]:
        """The chance of stopping, the steps until then if it does, and the expected payoffs."""
        if place.node is not None:
            totals = self.totals[place.node]
        else:
            own = place.edges.pair == action
            following = self.totals[place.edges.to[own]]
            totals = place.edges.chance[own] @ _extend(*measure(place.edges, own), following)
        return (
            min(float(totals[0]), 1.0),
            float(totals[1] / totals[0]) if totals[0] > 0 else np.inf,
            totals[2:],
        )


def forecast(edges: Edges, policy: Array, measure: Measure) -> Forecast:
    """`policy` gives each state's action, or -1 to give up."""
    own = np.flatnonzero(policy[edges.pair // edges.actions] == edges.pair % edges.actions)
    own = own[np.argsort(edges.pair[own], kind="stable")]
    stops, payoffs = measure(edges, own)
    chance, to = edges.chance[own, None], edges.to[own]
    totals = np.zeros((edges.size, 2 + payoffs.shape[1]))
    states, starts = np.unique(edges.pair[own] // edges.actions, return_index=True)
    for _ in range(sweeps_for(edges) // 2 if len(own) else 0):
        new = chance * _extend(stops, payoffs, totals[to])
        new = new if len(starts) == len(own) else np.add.reduceat(new, starts)
        settled = np.abs(new[:, 0] - totals[states, 0]).max() < 1e-3
        totals[states] = new
        if settled:
            break
    return Forecast(totals)


def _extend(stops: Array, payoffs: Array, following: Array) -> Array:
    totals = following * ~stops[:, None]
    totals[:, 0] += stops
    totals[:, 1] += totals[:, 0]
    totals[:, 2:] += payoffs
    return totals
