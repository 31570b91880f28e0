"""Worlds with delay, drift, noise and targets that move, on which the quick ways and rules must still do."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from toys import with_purpose

import horme
from horme.memory.experience import Experience
from horme.motivation.acting.pursuit import Pursuit
from horme.motivation.choosing.gauges import find_gauges, find_station
from horme.motivation.state.competence import latest_chance
from horme.motivation.state.repertoire import Repertoire
from horme.motivation.state.situation import Situation
from horme.skills.atlas import chart
from horme.skills.body import survey
from horme.skills.control import Control

PLANE = spaces.Box(-9.0, 9.0, (2,), float)
POND = {"pond": "norm(at) < 0.3"}


@pytest.fixture(autouse=True)
def no_networks(monkeypatch):
    monkeypatch.setattr(Control, "study", lambda *_: None)


class Boat(gym.Env):
    """It starts in the west, obeys after a `lag`, keeps a share of its speed, and is blown north."""

    action_space = spaces.Box(-1.0, 1.0, (2,), float)
    observation_space = spaces.Dict(at=PLANE, speed=PLANE)

    def __init__(self, lag=0, carry=0.0, wind=0.0, noise=0.0):
        self.lag, self.carry, self.wind, self.noise = lag, carry, wind, noise

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.at, self.speed = self.np_random.uniform([-0.9, -0.8], [-0.7, 0.8]), np.zeros(2)
        self.orders = [np.zeros(2)] * self.lag
        return self.sense(), {}

    def step(self, action):
        self.orders.append(action)
        push = 0.1 * self.orders.pop(0) + [0, self.wind]
        before, self.at = self.at, (self.at + self.carry * self.speed + (1 - self.carry) * push).clip(-1, 1)
        self.speed = self.at - before
        return self.sense(), 0.0, False, False, {}

    def sense(self):
        return {"at": self.np_random.normal(self.at, self.noise), "speed": self.speed}


class Mower(Boat):
    observation_space = spaces.Dict(at=PLANE, speed=PLANE, fuel=spaces.Box(0.0, 1.0, (), float))

    def reset(self, *, seed=None, options=None):
        self.fuel = 1.0
        return super().reset(seed=seed)

    def step(self, action):
        self.fuel = np.clip(self.fuel + (0.1 if np.linalg.norm(self.at + 0.7) < 0.3 else -0.01), 0, 1)
        return super().step(action)[0], 0.0, self.fuel == 0, False, {}

    def sense(self):
        return super().sense() | {"fuel": np.array(self.fuel)}


class Puck(gym.Env):
    """In millimetres, with the puck's y before its x, and a little noise on every sensor."""

    action_space = spaces.Box(-30.0, 30.0, (2,), float)
    observation_space = spaces.Box(-1e3, 2e3, (4,), float)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.hand, self.puck = self.np_random.uniform(100, 900, 2), self.np_random.uniform(350, 650, 2)
        return self.sense(), {}

    def step(self, action):
        for _ in range(3):
            self.hand = (self.hand + np.array([-action[1], action[0]]) / 3).clip(0, 1000)
            if 0 < (apart := np.linalg.norm(gap := self.puck - self.hand)) < 60:
                self.puck = (self.hand + 60 * gap / apart).clip(0, 1000)
        return self.sense(), 0.0, False, False, {}

    def sense(self):
        return self.np_random.normal(np.r_[self.puck[::-1], self.hand], 2)


class Hunt(gym.Env):
    """It ends on a target that lies anywhere."""

    action_space = spaces.Discrete(4)
    observation_space = spaces.Dict(dict.fromkeys(("agent", "target"), spaces.MultiDiscrete([7, 7])))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.agent, self.target = np.transpose(divmod(self.np_random.choice(49, 2, replace=False), 7))
        return {"agent": self.agent, "target": self.target}, {}

    def step(self, action):
        self.agent = (self.agent + ((1, 0), (-1, 0), (0, 1), (0, -1))[action]).clip(0, 6)
        return {"agent": self.agent, "target": self.target}, 0.0, all(self.agent == self.target), False, {}


class Joints(gym.Env):
    """Two joints that turn at the speeds given. It senses their cosines and sines."""

    action_space = spaces.Box(-1.0, 1.0, (2,), float)
    observation_space = spaces.Box(-1.0, 1.0, (4,), float)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.angles = self.np_random.uniform(-2, 2, 2)
        return self.step(np.zeros(2))[0], {}

    def step(self, action):
        self.angles = self.angles + 0.1 * action
        return np.r_[np.cos(self.angles), np.sin(self.angles)], 0.0, False, False, {}


class Room(gym.Env):
    """It starts far in the west."""

    action_space = spaces.Box(-1.0, 1.0, (2,), float)
    observation_space = spaces.Box(-2.0, 2.0, (2,), float)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.at = self.np_random.uniform([-1.8, -1], [-1.2, 1])
        return self.at, {}

    def step(self, action):
        self.at = (self.at + 0.1 * action).clip(-2, 2)
        return self.at, 0.0, False, False, {}


class Jostled(Boat):
    """Now and then something stops it, wherever it is."""

    def step(self, action):
        return super().step(action * (self.np_random.random() > 0.05))


class Yard(gym.Env):
    """A grid with a charger in one corner. A flat battery stays flat, and stops nothing."""

    action_space = spaces.Discrete(4)
    observation_space = spaces.Dict(x=spaces.Discrete(7), y=spaces.Discrete(7), battery=spaces.Discrete(41))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.at, self.battery = self.np_random.integers(0, 3, 2), 40
        return {"x": self.at[0], "y": self.at[1], "battery": 40}, {}

    def step(self, action):
        self.at = (self.at + ((1, 0), (-1, 0), (0, 1), (0, -1))[action]).clip(0, 6)
        self.battery = max(self.battery - 1, 0) if self.at.any() else 40
        return {"x": self.at[0], "y": self.at[1], "battery": self.battery}, 0.0, False, False, {}


def crossing(near=0.1, **more):
    east = {"spot": {"low": [0.5, -0.8], "high": [0.9, 0.8]}}
    return {
        "episode_steps": 60,
        "missions": {"go": {"goal": f"distance(at, spot) < {near}", "for_any": east}},
    } | more


def competence(robot, episodes):
    return robot.evaluate(episodes)["go"]["competence"]


@pytest.mark.parametrize(("lag", "carry"), [(0, 0.0), (0, 0.9), (1, 0.0), (3, 0.0), (2, 0.9)])
def test_late_actions_are_allowed_for_also_after_loading(tmp_path, lag, carry):
    world = Boat(lag, carry)
    horme.Robot(crossing(), env=world).learn(500).save(tmp_path / "m")
    robot = horme.load(tmp_path / "m", env=world)
    assert robot.mind.experience.lag == lag
    assert robot.evaluate(3)["go"]["kept"] == 1


def test_the_hand_leans_into_a_wind():
    assert competence(horme.Robot(crossing(0.03), env=Boat(wind=0.06)).learn(800), 4) == 1


def test_practice_goes_on_beyond_the_range_seen():
    robot = horme.Robot(crossing(), env=Boat()).learn(300)
    robot.mind.body.high[0] = 0
    world, rng = Boat(), np.random.default_rng(0)
    pursuit = Pursuit(
        Situation(robot.mind, robot.scope, rng, learning=True),
        robot.scope.desires["go"],
        {"spot": np.array([0.9, 0])},
    )
    observation = world.reset(seed=0)[0]
    for _ in range(40):
        pursuit.situation.observe(robot.mind.layout.flatten(observation))
        pursuit.observe()
        observation = world.step(pursuit.act())[0]
    assert pursuit.status == "met"


def test_the_hand_is_not_caught_at_a_pond():
    robot = horme.Robot(crossing(avoid=POND), env=Boat(), seed=1).learn(700)
    outcomes = [robot.do("go") for _ in range(12)]
    assert all(outcome.met and not outcome.broke for outcome in outcomes)


@pytest.mark.parametrize("seed", [1, 2])
def test_practice_finds_the_way_round_a_fence_to_ground_that_it_has_not_seen(seed):
    fence = "abs(observation[0]) < 0.04 and observation[1] < 1.2"
    purpose = {"missions": {"go": "distance(observation, [1.5, 0]) < 0.1"}, "avoid": {"fence": fence}}
    robot = horme.Robot(purpose | {"episode_steps": 100}, env=Room, seed=seed).learn(1000)
    assert (outcome := robot.do("go")).kept and not outcome.broke


def test_a_sensed_avoidance_is_remembered_by_place_while_the_goal_lies_beyond_the_range_seen():
    purpose = {"missions": {"go": "distance(observation, [1.9, 0]) < 0.1"}, "avoid": {"end": "terminated"}}
    assert horme.Robot(purpose | {"episode_steps": 100}, env=Room, seed=1).learn(1000).do("go").kept


def test_a_joint_keeps_to_its_limit_though_its_effect_depends_on_how_it_stands():
    robot = horme.Robot({"episode_steps": 50, "avoid": {"fold": "observation[0] < -0.5"}}, env=Joints)
    mind, world = robot.learn(1500).mind, Joints()
    for seed in range(10):
        situation = Situation(mind, robot.scope, np.random.default_rng(0), learning=False)
        observation = world.reset(seed=seed)[0]
        for _ in range(50):
            situation.observe(mind.layout.flatten(observation))
            observation = world.step(situation.take(np.full(2, (-1.0) ** seed)))[0]
            assert observation[0] > -0.5


def test_what_stops_the_robot_by_chance_is_no_wall():
    world, rng = Jostled(), np.random.default_rng(0)
    mind = horme.Robot({}, env=world).mind
    for seed in range(100):
        mind.experience.begin(mind.layout.flatten(world.reset(seed=seed)[0]))
        for action in np.repeat(rng.uniform(-1, 1, (10, 2)), 5, 0):
            mind.experience.extend(action, mind.layout.flatten(world.step(action)[0]), blind=True)
    assert (
        chart(mind.experience, survey(mind.experience, mind.layout), np.arange(2), np.full(2, 0.2)).marks
        is None
    )


def test_a_noisy_position_is_known_by_its_speed():
    assert horme.Robot(crossing(), env=Boat(carry=0.95, noise=0.01)).learn(300).mind.body.affected[:2].all()


@pytest.mark.parametrize("seed", [1, 2])
def test_a_noisy_puck_with_its_axes_the_other_way_round_is_pushed(seed):
    goal = "distance([observation[1], observation[0]], [300, 700]) < 40"
    robot = horme.Robot({"episode_steps": 120, "missions": {"go": goal}}, env=Puck, seed=seed).learn(800)
    assert competence(robot, 3) == 1


@pytest.mark.parametrize(
    ("zone", "status"), [("distance(puck, [500, 500]) < 70", "met"), ("450 < puck[0] < 550", "no plan")]
)
def test_a_pushed_puck_keeps_out_of_a_zone_that_is_forbidden_after_learning(tmp_path, zone, status):
    features = {"puck": "[observation[1], observation[0]]"}
    spot = {"low": [300, 300], "high": [700, 700]}
    missions = {"go": {"goal": "distance(puck, spot) < 40", "for_any": {"spot": spot}}}
    purpose, world = {"episode_steps": 150, "features": features, "missions": missions}, Puck()
    robot = horme.Robot(purpose, env=world, seed=1).learn(1500)
    robot = with_purpose(robot, tmp_path, purpose | {"avoid": {"zone": zone}})
    for y in (470, 500, 540):
        world.reset(seed=y)
        world.puck, policy = np.array([350.0, y]), robot.pursue("go", spot=[660, 500])
        for _ in range(200):
            world.step(policy(world.sense()))
            assert np.linalg.norm(world.puck - 500) > 70
            assert status == "met" or world.puck[0] < 450
        assert policy.status == status


def test_a_gauge_is_refilled_where_it_has_risen():
    needs = {"fuel": {"goal": "fuel > 0.9", "trigger": "fuel < 0.3"}}
    world = Mower()
    policy = horme.Robot(crossing(episode_steps=200, needs=needs), env=world).learn(1000).pursue()
    observation = world.reset(seed=0)[0]
    for _ in range(250):
        observation, _, is_flat, _, _ = world.step(policy(observation))
        assert not is_flat


def test_a_small_charger_is_found():
    robot = horme.Robot(crossing(needs={"fuel": "fuel > 0.3"}), env=Mower()).learn(300)
    mind, rng = robot.mind, np.random.default_rng(0)
    mind.experience = Experience(mind.layout.size, 2)
    for place in np.vstack([rng.uniform(-1, 1, (3000, 2)), rng.normal(0.5, 0.12, (300, 2))]):
        change = 0.1 if np.linalg.norm(place - 0.5) < 0.06 else -0.01
        levels = rng.uniform(0.4, 0.8) + np.array([0, change])
        before, after = ({"at": place, "speed": [0, 0], "fuel": fuel} for fuel in levels)
        mind.experience.begin(mind.layout.flatten(before))
        mind.experience.extend(np.zeros(2), mind.layout.flatten(after))
    mind.body.spread[:2] = 0.6
    (gauge,) = find_gauges(mind, robot.scope)
    assert find_station(Repertoire(mind, robot.scope), gauge)[1] == pytest.approx([0.5, 0.5], abs=0.04)


@pytest.mark.parametrize("seed", [0, 3])
def test_a_battery_that_was_first_refilled_when_flat_is_not_left_to_run_flat(seed):
    purpose = {
        "missions": {"tour": {"goal": ["x == y == 6", "x == 6 and y == 0"]}},
        "needs": {"fed": "battery > 10"},
    }
    world = Yard()
    policy = horme.Robot(purpose | {"episode_steps": 200}, env=world, seed=seed).learn(1500).pursue()
    observation = world.reset(seed=3)[0]
    for _ in range(150):
        observation = world.step(policy(observation))[0]
        assert observation["battery"] > 10


def test_a_rule_about_a_target_holds_wherever_that_lies():
    robot = horme.Robot({"episode_steps": 40, "missions": {"go": "terminated"}}, env=Hunt).learn(600)
    assert competence(robot, 10) == 1
    assert "target[0] - agent[0]" in str(robot.account()["operators"])


def test_a_stated_chance_follows_a_breakthrough_but_not_a_slip():
    assert latest_chance([0] * 10 + [1] * 10) > 0.95
    assert latest_chance([1] * 19 + [0]) == pytest.approx(0.95)
    assert latest_chance([0, 1] * 10) == pytest.approx(0.5, abs=0.06)
    assert latest_chance([]) == 0


def test_trying_the_worse_way_does_not_count_against_the_mission():
    robot = horme.Robot(crossing(), env=Boat()).learn(300)
    mind, desire, rng = robot.mind, robot.scope.desires["go"], np.random.default_rng(0)
    mind.skills[0].lessons, mind.records, quick = 1, {}, 0
    for _ in range(30):
        mind.ways = {"quick [0, 1]": [0] * 9, "learned [0, 1]": [1] * 9}
        pursuit = Pursuit(Situation(mind, robot.scope, rng, learning=True), desire, {"spot": np.zeros(2)})
        pursuit.situation.observe(mind.experience.rows[0])
        pursuit.observe()
        pursuit.record(desire)
        quick += pursuit.is_quick
    assert 0 < quick == 30 - mind.record(desire).count
