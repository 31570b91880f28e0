"""What to measure the robot against in Factory and RandomMDP: the best policy, and two plain explorers.

`python benchmarks/yardsticks.py` prints the table in docs/envs.md.
"""

import random
from dataclasses import dataclass

import gymnasium as gym
import numpy as np
from running import print_header
from scipy import optimize, sparse
from scipy.sparse.linalg import spsolve

import horme.envs  # noqa: F401  registers the worlds

CASES = {
    "factory": ("horme/Factory-v0", {}),
    "mdp-10": ("horme/RandomMDP-v0", {"states": 10, "actions": 5, "outcomes": 22}),
    "mdp-20": ("horme/RandomMDP-v0", {"states": 20, "actions": 10, "outcomes": 44}),
    "mdp-1000": ("horme/RandomMDP-v0", {"states": 1000, "actions": 10}),
}
EPSILON, LEARNING_RATE, DISCOUNT = 0.1, 0.5, 0.95


def make(case, seed=0):
    """The world of a case. Each seed gives a RandomMDP another layout."""
    name, args = CASES[case]
    return gym.make(name, **args, **({"seed": seed} if args else {}))


def _flows(env):
    """For each pair of state and action: its expected praise, and its inflow less outflow at each state."""
    world = env.unwrapped
    pairs = [(state, branches) for state, row in enumerate(world.model) for branches in row]
    praise = np.array([sum(b.chance * world.praises[b.outcome] for b in branches) for _, branches in pairs])
    entries = [(b.chance, b.state, pair) for pair, (_, branches) in enumerate(pairs) for b in branches]
    entries += [(-1.0, state, pair) for pair, (state, _) in enumerate(pairs)]
    values, states, columns = zip(*entries, strict=True)
    balance = sparse.csr_array((values, (states, columns)))
    # The balances sum to zero, so the first can give way to "the shares sum to one".
    return praise, sparse.vstack([np.ones((1, len(pairs))), balance[1:]]), np.eye(1, len(world.model))[0]


def best_shares(env):
    """[states, actions]: the share of all steps that a best policy spends on each, by linear programming."""
    praise, balance, totals = _flows(env)
    return optimize.linprog(-praise, A_eq=balance, b_eq=totals).x.reshape(len(totals), -1)


def best_rate(env):
    """The most praise per step that any policy earns in the long run. Exact."""
    return float(_flows(env)[0] @ best_shares(env).ravel())


def random_rate(env):
    """The long-run praise per step of uniformly random actions. Exact."""
    praise, balance, totals = _flows(env)
    actions = env.action_space.n
    policy = sparse.kron(sparse.eye(len(totals)), np.full((actions, 1), 1 / actions))
    return float(praise @ policy @ spsolve(sparse.csc_array(balance @ policy), totals))


def share(env, rate):
    """A praise rate on the scale from a random policy, 0, to the best, 1."""
    floor = random_rate(env)
    return (rate - floor) / (best_rate(env) - floor)


@dataclass(frozen=True)
class Run:
    steps_to_all: float  # actions until every outcome had been seen; infinite if that was beyond the limit
    seen: int  # outcomes
    rate: float  # praise per step over the second half of `steps`


def random_actions(env, seed, steps=20_000, limit=2_000_000):
    """Act at random for `steps`, and then on until all outcomes are seen or `limit` steps are spent."""
    rng, actions = random.Random(seed), int(env.action_space.n)
    return _run(env.unwrapped, seed, steps, limit, lambda state: rng.randrange(actions), lambda *step: None)


def epsilon_greedy(env, seed, steps=20_000, limit=2_000_000):
    """The same for tabular Q-learning on the praise. Values start at zero, and ties are broken at random."""
    rng, actions = random.Random(seed), int(env.action_space.n)
    values = [[0.0] * actions for _ in env.unwrapped.model]

    def choose(state):
        if rng.random() < EPSILON:
            return rng.randrange(actions)
        best = max(values[state])
        return rng.choice([action for action, value in enumerate(values[state]) if value == best])

    def learn(state, action, praise, after):
        target = praise + DISCOUNT * max(values[after])
        values[state][action] += LEARNING_RATE * (target - values[state][action])

    return _run(env.unwrapped, seed, steps, limit, choose, learn)


def _run(world, seed, steps, limit, choose, learn):
    # `state` numbers the readings of the state's sensors one to one, so it tells the agent nothing more.
    world.reset(seed=seed)
    first_seen, praises = {}, []
    for step in range(1, max(steps, limit) + 1):
        state = world.state
        world.act(action := choose(state))
        praise = world.praises[world.outcome]
        learn(state, action, praise, world.state)
        first_seen.setdefault(world.outcome, step)
        if step <= steps:
            praises.append(praise)
        elif len(first_seen) == world.outcomes:
            break
    found = max(first_seen.values()) if len(first_seen) == world.outcomes else float("inf")
    return Run(found, len(first_seen), float(np.mean(praises[steps // 2 :])))


def main():
    print_header("World", "Best rate", "Random rate", "Random: steps", "ε-greedy: steps", "ε-greedy: share")
    for case in CASES:
        rows = []
        for seed in range(10):
            env = make(case, seed)
            blind, greedy = random_actions(env, seed), epsilon_greedy(env, seed)
            exact = best_rate(env), random_rate(env)
            rows.append((*exact, blind.steps_to_all, greedy.steps_to_all, share(env, greedy.rate)))
        print("| {} | {:.3f} | {:.3f} | {:,.0f} | {:,.0f} | {:.0%} |".format(case, *np.median(rows, axis=0)))


if __name__ == "__main__":
    main()
