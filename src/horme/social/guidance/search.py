"""Monte Carlo tree search over messages, compiled, with one tree for each of several episodes.

A simulation that comes to a state which has not been opened yet waits there, so that the caller can open the
states of all the trees in one batch.
"""

import math

import numpy as np

from horme.arrays import Array
from horme.social.guidance.knowledge import DISCOUNT
from horme.world.extras import needing_extras

with needing_extras():
    from numba import njit

EXPLORATION = 2 * math.sqrt(2)
DEEPEST = 500
NONE = -1

# `opened` is the state's row in the tables of responses and of first edges.
STATE = np.dtype([("worth", "f8"), ("opened", "i4"), ("is_final", "?")], align=True)
EDGE = np.dtype([("to", "i4"), ("chance", "f4"), ("reward", "f4")])
# `at` is the node where a simulation waits, and `left` the simulations that are still to end.
TREE = np.dtype([(name, "i4") for name in ("size", "at", "depth", "left")])
NODE = np.dtype(
    [*((name, "i4") for name in ("state", "parent", "message", "sibling", "visits")), ("reward", "f4")]
)
ARM = np.dtype([("visits", "f4"), ("total", "f4"), ("child", "i4")])


@njit(error_model="numpy")
def simulate(
    trees: Array,
    nodes: Array,
    arms: Array,
    states: Array,
    responses: Array,
    first: Array,
    edges: Array,
    prior: int,
    rng: np.random.Generator,
) -> None:
    """Run each tree's simulations until none is left or one has to wait. Node 0 is the root."""
    for t in range(len(trees)):
        tree = trees[t]
        while tree["left"]:
            at = tree["at"]
            node = nodes[t, at]
            opened = states[node["state"]]["opened"]
            if opened == NONE:
                break
            if not node["visits"]:
                _prime(arms[t, at], prior, states, responses[opened], first[opened], edges)
                node["visits"] = prior * arms.shape[2]
            message = _select(arms[t, at], node["visits"], rng)
            action, luck = 0, rng.random()
            while action + 1 < responses.shape[2] and (luck := luck - responses[opened, message, action]) > 0:
                action += 1
            edge, luck = first[opened, action], rng.random()
            while edge + 1 < first[opened, action + 1] and (luck := luck - edges[edge]["chance"]) > 0:
                edge += 1
            state, arm = edges[edge]["to"], arms[t, at, message]
            at = arm["child"]
            while at != NONE and nodes[t, at]["state"] != state:
                at = nodes[t, at]["sibling"]
            if at == NONE:
                at = tree["size"]
                leaf = nodes[t, at]
                leaf["state"], leaf["reward"], leaf["visits"] = state, edges[edge]["reward"], 0
                leaf["parent"], leaf["message"], leaf["sibling"] = tree["at"], message, arm["child"]
                arm["child"], tree["size"] = at, at + 1
            elif not states[state]["is_final"] and tree["depth"] + 1 < DEEPEST:
                tree["at"], tree["depth"] = at, tree["depth"] + 1
                continue
            value = states[state]["worth"]
            while at:
                node = nodes[t, at]
                value, at = node["reward"] + DISCOUNT * value, node["parent"]
                arm = arms[t, at, node["message"]]
                arm["visits"] += 1
                arm["total"] += value
                nodes[t, at]["visits"] += 1
            tree["at"], tree["depth"], tree["left"] = 0, 0, tree["left"] - 1


@njit(error_model="numpy")
def _prime(arms: Array, prior: int, states: Array, responses: Array, first: Array, edges: Array) -> None:
    """Start each message with `prior` visits at its expected worth after one step.

    While the builder is near to random, that tells messages apart where thousands of samples would not.
    """
    for message in range(len(arms)):
        arms[message]["visits"], arms[message]["total"], arms[message]["child"] = prior, 0, NONE
    for action in range(responses.shape[1] if prior else 0):
        worth = 0.0
        for edge in edges[first[action] : first[action + 1]]:
            worth += edge["chance"] * (edge["reward"] + DISCOUNT * states[edge["to"]]["worth"])
        for message in range(len(arms)):
            arms[message]["total"] += prior * worth * responses[message, action]


@njit(error_model="numpy")
def _select(arms: Array, visits: int, rng: np.random.Generator) -> int:
    """An unused message if there is one, or else the one with the highest upper bound. Ties go by chance."""
    best, chosen, ties = -math.inf, 0, 0
    if visits < len(arms):
        skipped = int(rng.random() * (len(arms) - visits))
        while arms[chosen]["visits"] or (skipped := skipped - 1) >= 0:
            chosen += 1
        return chosen
    reach = EXPLORATION * math.sqrt(math.log(visits))
    for message in range(len(arms)):
        arm = arms[message]
        bound = (arm["total"] + reach * math.sqrt(arm["visits"])) / arm["visits"]
        if bound > best:
            best, chosen, ties = bound, message, 1
        elif bound == best and rng.random() * (ties := ties + 1) < 1:
            chosen = message
    return chosen


@njit(error_model="numpy")
def advance(trees: Array, nodes: Array, arms: Array, sent: Array, reached: Array) -> None:
    """Keep the part of each tree that follows from the message that was sent and the state that it led to."""
    places = np.empty(nodes.shape[1], np.int32)
    for t in range(len(trees)):
        root, size = arms[t, 0, sent[t]]["child"] if nodes[t, 0]["visits"] else NONE, 1
        while root != NONE and nodes[t, root]["state"] != reached[t]:
            root = nodes[t, root]["sibling"]
        nodes[t, 0]["state"], nodes[t, 0]["visits"] = reached[t], 0
        # A node comes after its parent, so one pass moves the subtree to the front.
        for old in range(root, trees[t]["size"] if root != NONE else NONE):
            parent = nodes[t, old]["parent"]
            if old != root and (parent < root or places[parent] == NONE):
                places[old] = NONE
                continue
            new = places[old] = size if old != root else 0
            node = nodes[t, new] = nodes[t, old]
            for message in range(arms.shape[2] if node["visits"] else 0):
                arms[t, new, message] = arms[t, old, message]
                arms[t, new, message]["child"] = NONE
            if new:
                arm = arms[t, places[parent], node["message"]]
                nodes[t, new]["parent"], nodes[t, new]["sibling"] = places[parent], arm["child"]
                arm["child"], size = new, size + 1
        trees[t]["size"] = size
