"""Contexts are found where a payoff has them, and nowhere else."""

import json
from dataclasses import asdict
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

from horme.memory.experience import Experience
from horme.motivation.contexts import Account, find_contexts
from horme.purpose import read_purpose
from horme.world.gym import open_world

EXAMPLES = Path(__file__).parent.parent / "examples"
NOISE = ("hiss", "drift", "coins", "die")


class Orchard(gym.Env):
    """The season and the warmth last an episode. `luck` and the sensors in NOISE bear on nothing."""

    def __init__(self, hisses=3):
        self.action_space = spaces.Box(-2.0, 2.0, (2,))
        self.hisses = hisses
        shapes = {"place": (2,), "warmth": (), "hiss": (hisses,), "drift": (2,)}
        self.observation_space = spaces.Dict(
            {name: spaces.Box(-np.inf, np.inf, shape) for name, shape in shapes.items()}
            | {"season": spaces.Discrete(4), "die": spaces.Discrete(20)}
            | {"luck": spaces.Discrete(2), "coins": spaces.MultiBinary(2)}
        )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        rng = self.np_random
        self.now = {"place": rng.uniform(-1, 1, 2), "season": rng.integers(4), "warmth": rng.uniform(0, 30)}
        self.now["drift"] = np.zeros(2)
        return self.step(np.zeros(2))[0], {}

    def step(self, action):
        rng, now = self.np_random, self.now
        now |= {
            "place": (now["place"] + 0.2 * action).clip(-1, 1),
            "drift": now["drift"] + rng.normal(size=2),
        }
        fresh = {
            "hiss": rng.normal(size=self.hisses),
            "coins": rng.integers(2, size=2),
            "die": rng.integers(20),
        }
        return now | fresh | {"luck": rng.random() < 0.05}, 0, False, False, {}


def wander(purpose, steps, env=None, seed=0):
    """The arguments of `find_contexts` after a random walk."""
    purpose = read_purpose(purpose)
    world, rng = open_world(purpose.world(), env), np.random.default_rng(seed)
    experience, over = Experience(world.layout.size, world.actions.size), True
    for _ in range(steps):
        if over:
            experience.begin(world.reset(rng.integers(2**31)))
        action = world.actions.nearest(rng.uniform(-1, 1, world.actions.size))
        row, *endings = world.step(action)
        experience.extend(action, row)
        over = any(endings)
    return experience, purpose.bind(world.layout), world.actions


def orchard(missions, steps=4000, seed=0, hisses=3, **more):
    return wander({"episode_steps": 20, "missions": missions, **more}, steps, Orchard(hisses), seed)


def payoffs(account):
    return {(context.occasion, context.condition): context.payoff for context in account.contexts}


def test_the_human_pays_by_day_and_the_charger_when_the_battery_is_low():
    lived = wander(EXAMPLES / "house.yaml", 30_000)
    social, energy, _, _, disturb = accounts = find_contexts(*lived)
    visit = "at_human becomes true"
    assert payoffs(social) == pytest.approx({(visit, "day"): 1, (visit, "not day"): 0}, abs=0.03)
    assert payoffs(disturb) == pytest.approx({(visit, "day"): 0, (visit, "not day"): -10}, abs=0.3)
    low, *_, high = energy.contexts
    assert (low.condition[:10], high.condition[:11]) == ("battery < ", "battery >= ")
    assert low.payoff > 0.4 > 0.1 > high.payoff
    assert min(social.fit, energy.fit) > 0.6
    assert not any(context.tentative for account in accounts for context in account.contexts)


def test_a_threshold_on_a_noisy_sonar_is_found_for_the_action_that_it_concerns():
    experience, scope, actions = wander(EXAMPLES / "rover.yaml", 4000)
    *_, crash = find_contexts(experience, scope, actions, signals=[scope.layout.names.index("bump")])
    bumps = {c.occasion: c.condition.split(" < ") for c in crash.contexts if c.payoff < -0.9}
    assert {occasion: (sensor, float(limit)) for occasion, (sensor, limit) in bumps.items()} == {
        "action 0": ("sonar.front", pytest.approx(0.4, abs=0.03)),
        "action 3": ("sonar.back", pytest.approx(0.2, abs=0.03)),
    }


@pytest.mark.parametrize("hisses", [3, 200])
def test_labels_and_amounts_are_told_from_noise(hisses):
    pick = {"goal": "norm(place) < 0.5", "utility": "3 if season == 2 else 1.5 if warmth > 20 else 0.1"}
    experience, scope, actions = orchard({"pick": pick}, hisses=hisses)
    (account,) = find_contexts(experience, scope, actions)
    assert {context.occasion for context in account.contexts} == {"(norm(place) < 0.5) becomes true"}
    assert [context.payoff for context in account.contexts] == pytest.approx([3, 1.5, 0.1], abs=0.15)
    assert account.contexts[0].condition == "season == 2"

    # The conditions are expressions that select the very steps that they count.
    inside, at = scope.condition(pick["goal"]).holds(experience.rows), experience.steps()
    before = experience.rows[at[inside[at + 1] & ~inside[at]]]
    for context in account.contexts:
        assert scope.condition(context.condition).holds(before).sum() == context.steps


@pytest.mark.parametrize("steps", [100, 400, 2000])
def test_pure_chance_has_no_context(steps):
    for seed in range(4):
        experience, scope, actions = orchard({"gamble": "luck"}, steps, seed)
        (account,) = find_contexts(experience, scope, actions, [scope.layout.names.index("luck")], seed)
        assert [(c.occasion, c.condition, c.steps) for c in account.contexts] == [("any step", "True", steps)]
        assert account.fit is None or account.fit < 0.1


def test_variables_are_averaged_over_and_features_keep_their_names():
    go = {"goal": "abs(east - spot) < 0.2", "for_any": {"spot": {"low": 0.6, "high": 1}}}
    roam = {"goal": "distance(place, spot) < 0.5", "for_any": {"spot": {"like": "place"}}}
    lived = orchard({"go": go, "roam": roam, "never": "east > 5"}, features={"east": "place[0]"})
    go, roam, never = accounts = find_contexts(*lived, seed=3)
    assert "east" in go.contexts[0].condition
    assert go.contexts[0].payoff > 0.15 > 0.03 > go.contexts[-1].payoff
    assert roam.paid > 0
    assert never == Account("never", 0, None, [])
    text = json.dumps([asdict(account) for account in accounts], allow_nan=False)
    assert not any(word in text for word in (*NOISE, "place[0]"))
    assert accounts == find_contexts(*lived, seed=3)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("steps", [0, 1, 2, 30, 600])
def test_little_experience_and_awkward_numbers_still_give_an_account(steps):
    missions = {
        "endless": {"goal": "place[0] > previous(place[0])", "utility": "1 / (season - 1)"},
        "tiny": {"goal": "coins[0]", "utility": 1e-12, "when": "root > 0.5"},
        "always": "True",
    }
    accounts = find_contexts(*orchard(missions, steps, features={"root": "sqrt(place[1])", "two": 2}))
    assert [account.desire for account in accounts] == list(missions)
    assert all(bool(account.paid) == bool(account.contexts) for account in accounts)
    assert all(context.steps > 0 for account in accounts for context in account.contexts)
    json.dumps([asdict(account) for account in accounts], allow_nan=False)
