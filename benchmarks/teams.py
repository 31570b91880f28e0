"""Teams, scored by the world's own state on fresh episodes. The case `spread` needs `pip install mpe2`."""

import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import mean

import numpy as np
from running import arguments, print_measures, run_all
from teams_worlds import Couriers

from horme.envs.two_arms import TwoArms
from horme.social.teams import Team

EXAMPLE = Path(__file__).parents[1] / "examples" / "two_arms.yaml"
DELIVER = "distance(block, tray) < 0.05"
STEPS, EPISODES = 6000, 100
SPREAD = {
    "env": "mpe2.simple_spread_v4:parallel_env",
    "args": {"continuous_actions": True},
    "features": {
        name: f"observation[{start}:{start + 2}]"
        for name, start in zip(("mark1", "mark2", "mark3", "peer1", "peer2"), range(4, 14, 2), strict=True)
    },
    "kinds": {"marks": ["mark1", "mark2", "mark3"]},
    "missions": {
        "cover": "all(norm(m) < 0.1 or distance(m, peer1) < 0.1 or distance(m, peer2) < 0.1 for m in marks)"
    },
}


def is_delivered(env):
    return np.linalg.norm(env.data.body("block").xpos - env.data.body("tray").xpos) < 0.05


def is_covered(env):
    world = env.unwrapped.world
    agents, marks = (
        np.array([each.state.p_pos for each in kind]) for kind in (world.agents, world.landmarks)
    )
    return (np.linalg.norm(marks[:, None] - agents, axis=2).min(1) < 0.1).all()


def truths(team, env, test, goal=None, episodes=EPISODES, still=None):
    """For each episode, whether the test was passed after each step. The agent `still` does nothing."""
    for episode in range(episodes):
        observations, _ = env.reset(seed=2**32 + episode)
        policy, passed = team.pursue(goal), []
        while env.agents:
            actions = policy(observations, env.agents)
            observations, *_ = env.step(actions | ({still: 0 * actions[still]} if still else {}))
            passed.append(bool(test(env)))
        yield passed


def success(*arguments, **options):
    """The share of episodes that end with the test passed."""
    return mean(passed[-1] for passed in truths(*arguments, **options))


def two_arms(seed):
    team = Team(EXAMPLE, seed=seed).learn(STEPS)
    seconds, scored = time.process_time(), partial(success, env=TwoArms(), test=is_delivered)
    with tempfile.TemporaryDirectory() as folder:
        team.save(folder)
        apart = Team.load(folder, mode="independent")
    return {
        "together": scored(team),
        "the same skills, independent": scored(apart),
        "the same skills, gantry alone": scored(apart, still="crane"),
        "the same skills, crane alone": scored(apart, still="gantry"),
        "CPU seconds to learn": seconds,
    }


def independent(seed):
    team = Team(EXAMPLE, seed=seed, mode="independent").learn(STEPS)
    return {"success": success(team, TwoArms(), is_delivered)}


def shifted(seed):
    """The shared strip lies elsewhere, and the crane never starts with the block."""
    make = partial(TwoArms, meet=0.1, tray="east")
    team = Team(EXAMPLE, env=make, seed=seed).learn(STEPS)
    places = [deed["place"][0] for deed in team.roster.ledger.deeds if "place" in deed]
    return {"success": success(team, make(), is_delivered), "mean x of the hand-overs": mean(places)}


def adoption(seed):
    figures, env = {}, TwoArms()
    for name, purpose, steps in (("the purpose", EXAMPLE, 1500), ("free play", {}, 2500)):
        for adopt in (True, False):
            team = Team(purpose, env=env, seed=seed, adopt=adopt).learn(steps)
            label = f"{steps:,} steps of {name}, {'with' if adopt else 'without'}"
            figures[label] = success(team, env, is_delivered, DELIVER, episodes=20)
    return figures


def couriers(seed):
    team = Team({"missions": {"deliver": "parcel == door"}}, env=Couriers, seed=seed).learn(STEPS)
    return {"success": success(team, Couriers(), lambda env: env.parcel == env.door)}


def spread(seed):
    from mpe2.simple_spread_v4 import parallel_env

    team = Team(SPREAD, seed=seed).learn(15_000)
    seconds, episodes = time.process_time(), list(truths(team, parallel_env(**SPREAD["args"]), is_covered))
    return {
        "covered at some step": mean(map(any, episodes)),
        "covered at the end": mean(passed[-1] for passed in episodes),
        "CPU seconds to learn": seconds,
    }


CASES = {case.__name__: case for case in (two_arms, independent, shifted, adoption, couriers, spread)}


def run(case, seed):
    return CASES[case](seed)


def shown(name, value):
    return f"{value:.0f}" if "seconds" in name else f"{value:.2f}" if " x " in name else f"{value:.0%}"


if __name__ == "__main__":
    print_measures(run_all(run, arguments(__doc__, CASES, seeds=3)), mean, shown)
