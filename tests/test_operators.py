from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from toys import Grid, play

import horme
from horme.motivation.state.novelty import bell
from horme.skills.operators.rules import resample
from horme.skills.operators.trees import Table, Target, grow

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.mark.parametrize("seed", range(10))
def test_a_tree_recovers_a_rule_that_sets_here_and_adds_there(seed):
    rng = np.random.default_rng(seed)
    x = np.column_stack([rng.integers(4, size=400), rng.integers(20, size=400), rng.random(400)]).astype(
        float
    )
    action, limit = rng.integers(4), rng.uniform(0.3, 0.7)
    new = np.where(x[:, 0] != action, x[:, 1], np.where(x[:, 2] > limit, x[:, 1] + 2, 0))
    targets = [
        Target(adds, values, np.unique(values, return_inverse=True)[1])
        for adds, values in ((True, new - x[:, 1]), (False, new))
    ]
    tree = grow(Table(x, np.ones(400), np.array([True, True, False])), np.arange(3), targets, sharp=True)
    unseen = np.array([[action, 77, limit + 0.1], [action, 77, limit - 0.1], [(action + 1) % 4, 77, 0]])
    leaf = tree.leaves(unseen)
    assert (tree.value[tree.first[leaf]] + tree.adds[leaf] * 77).tolist() == [79, 0, 77]
    assert len(list(tree.paths())) == 3


def test_a_tree_takes_noise_for_chance():
    rng = np.random.default_rng(0)
    labels = (rng.random(2000) < 0.3).astype(int)
    table = Table(rng.random((2000, 3)), np.ones(2000), np.zeros(3, bool))
    tree = grow(table, np.arange(3), [Target(False, labels, labels)], sharp=True)
    assert tree.chance == pytest.approx([0.7, 0.3], abs=0.03)


@pytest.mark.parametrize("seed", range(10))
def test_resampling_keeps_each_sources_chances_whole(seed):
    rng = np.random.default_rng(seed)
    source = np.repeat(np.arange(300), rng.integers(1, 20, 300))
    chance = rng.random(len(source)) ** 4
    chance /= np.bincount(source, chance)[source]
    kept, new = resample(source, chance, 8)
    assert np.bincount(source[kept]).max() <= 8
    assert np.bincount(source[kept], new) == pytest.approx(np.ones(300))
    assert np.abs(new - chance[kept]).max() <= 1 / 8


def test_curiosity_is_bell_shaped_over_familiarity():
    assert bell(0) < bell(2) == 1 > bell(10) > bell(100)


def test_it_fetches_a_key_for_a_door_by_the_shortest_way():
    env = Grid("S..#...", ".#.D...", "K#.#...")
    robot = horme.Robot({"missions": {"out": "x == 6 and y == 0"}}, env=env).learn()
    assert robot.standing()["out"]["verdict"] == "competent"
    assert robot.do("out").met_at == 12
    assert robot.do("x == 4 and y == 2").met_at == 10


def test_rules_carry_over_to_states_never_seen():
    class Counter(gym.Env):
        observation_space, action_space = spaces.Box(0, 500, (), int), spaces.Discrete(2)

        def reset(self, *, seed=None, options=None):
            self.count = 0
            return self.count, {}

        def step(self, action):
            self.count = min(self.count + 3, 500) if action else max(self.count - 1, 0)
            return self.count, 0, False, False, {}

    robot = horme.Robot({}, env=Counter()).learn(steps=20)
    assert robot.mind.experience.rows.max() <= 60
    assert robot.do("observation == 200").met_at == 68


def test_a_policy_plans_again_when_surprised_and_the_memory_does_not_change():
    robot = horme.Robot({}, env=Grid("S....", ".....")).learn(steps=200)
    walled = play(Grid("S.#..", "....."), robot.pursue("x == 4 and y == 0"), 0)
    assert (walled[-1]["x"], walled[-1]["y"]) == (4, 0)
    assert robot.do("x == 4 and y == 0").met_at == 4


def test_it_says_when_it_has_no_plan():
    outcome = horme.Robot({}, env=Grid("S.#.")).learn(steps=100).do("x == 3")
    assert not outcome.met
    assert "no way" in outcome.no_plan


def test_on_ice_the_chance_of_success_comes_before_speed():
    purpose = {"env": "FrozenLake-v1", "missions": {"across": "observation == 15"}}
    score = horme.Robot(purpose).learn(steps=5000).evaluate(200)["across"]
    assert score["competence"] > 0.62  # the best possible is 0.74; the shortest way gives 0.05


def test_the_taxi_delivers_with_rules_over_the_purposes_features():
    robot = horme.Robot(EXAMPLES / "taxi.yaml").learn(steps=3000)
    assert robot.evaluate(50)["deliver"]["competence"] >= 0.95
    assert any(test.startswith("row") for rule in robot.account()["operators"] for test in rule["when"])


def test_every_outcome_of_the_factory_is_found_and_the_robot_then_works():
    robot = horme.Robot(EXAMPLES / "factory.yaml").live(steps=1500)
    names, rows = robot.mind.layout.names, robot.mind.experience.rows
    assert set(rows[1:, names.index("outcome")]) == set(range(1, 20))
    assert rows[-400:, names.index("praise")].mean() > 0.23
    assert not robot.mind.experience.blind.any()


def test_the_rover_learns_where_it_bumps_and_is_not_stranded():
    robot = horme.Robot(EXAMPLES / "rover.yaml").live(steps=700)
    rules = [rule for rule in robot.account()["operators"] if rule["action"] == "0"]
    (bump,) = (rule for rule in rules if "bump = 1" in rule["effects"])
    name, _, threshold = bump["when"][0].split()
    assert (name, float(threshold)) == ("sonar.front", pytest.approx(0.4, abs=0.1))
    assert robot.resets == 1


@pytest.mark.parametrize(
    ("world", "discrete"),
    [("MountainCar-v0", False), ("CartPole-v1", False), ("Acrobot-v1", False), ("Blackjack-v1", True)],
)
def test_the_kind_of_skill_follows_from_how_well_outcomes_are_predicted(world, discrete):
    assert horme.Robot({"env": world}).learn(steps=200).mind.discrete is discrete


@pytest.mark.parametrize("map_name", ["4x4", "8x8"])
def test_a_state_that_is_one_number_is_not_taken_for_a_signal(map_name):
    args = {"map_name": map_name, "is_slippery": False}
    side = int(map_name[0])
    purpose = {"env": "FrozenLake-v1", "args": args, "missions": {"across": f"observation == {side**2 - 1}"}}
    assert horme.Robot(purpose).learn(steps=1500).do("across").met_at == 2 * side - 2


@pytest.mark.parametrize(
    "lines", [("S....", ".XXX.", "....."), ("S.X..", "....."), ("S....", "XXX..", ".....")]
)
def test_one_early_mishap_does_not_end_exploration(lines):
    purpose = {"missions": {"far": f"x == 4 and y == {len(lines) - 1}"}, "avoid": {"burn": "terminated"}}
    robot = horme.Robot(purpose, env=Grid(*lines)).learn(steps=500)
    assert robot.do("far").met
    assert robot.account()["violations"]["burn"]["times"] <= 12


def test_a_new_wall_is_a_wall_at_every_level_of_the_battery():
    robot = horme.Robot({}, env=Grid("S....", "C....", battery=32)).learn(steps=500)
    walled = play(Grid("S.#..", "C....", battery=32), robot.pursue("x == 4 and y == 0 and battery > 0"), 0, 9)
    assert (walled[-1]["x"], walled[-1]["y"]) == (4, 0)


def test_noise_is_told_from_the_state():
    class Noisy(gym.ObservationWrapper):
        def __init__(self, env):
            super().__init__(env)
            extra = {"dice": spaces.MultiDiscrete([6, 6]), "hiss": spaces.Box(0.0, 1.0, (), float)}
            self.observation_space = spaces.Dict(dict(env.observation_space) | extra)

        def observation(self, observation):
            return observation | {"dice": self.np_random.integers(6, size=2), "hiss": self.np_random.random()}

    robot = horme.Robot({}, env=Noisy(Grid("S.#..", "....."))).learn(steps=400)
    assert robot.do("x == 4 and y == 0").met_at == 6
    noise = robot.mind.working.planner.rules.sensors.noise
    assert np.array(robot.mind.layout.names)[noise].tolist() == ["dice[0]", "dice[1]", "hiss"]


def test_praise_is_a_signal_even_where_most_steps_are_praised():
    world = gym.make("horme.envs:horme/RandomMDP-v0", states=40, actions=4, outcomes=100)
    praise = np.random.default_rng(0).random(101)
    space = spaces.Dict(dict(world.observation_space) | {"praise": spaces.Box(0.0, 1.0, (), float)})
    world = gym.wrappers.TransformObservation(world, lambda o: o | {"praise": praise[o["outcome"]]}, space)
    robot = horme.Robot({}, env=world).learn(steps=400)
    assert robot.mind.settled_planner(robot.scope).rules.state.tolist() == [
        robot.mind.layout.names.index("state")
    ]
