"""What the robot says of itself is true: its verdicts, its scores and the chances that it states."""

from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from toys import REACH, TURN, Dial, Plane

import horme
from horme.motivation.state.avoidance import breaks
from horme.motivation.state.competence import PATIENCE, RECHECK, Record, until_settled

EXAMPLES = Path(__file__).parent.parent / "examples"


class Fuse(gym.Env):
    """Whatever is done, it ends at the fifth step."""

    action_space = spaces.Discrete(2)
    observation_space = spaces.Dict(time=spaces.Discrete(6))

    def reset(self, *, seed=None, options=None):
        self.time = 0
        return {"time": 0}, {}

    def step(self, action):
        self.time += 1
        return {"time": self.time}, 0.0, self.time == 5, False, {}


class Drifter(gym.Env):
    """It gains height as it is told, and also slides, until it falls off one side."""

    action_space = spaces.Box(-1.0, 1.0, (2,), float)
    observation_space = spaces.Box(-3.0, 3.0, (2,), float)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.at = self.np_random.uniform(-0.3, 0.3, 2)
        return self.at, {}

    def step(self, action):
        self.at = (self.at + 0.1 * action).clip(-3, 3)
        return self.at, 0.0, abs(self.at[0]) > 1, False, {}


@pytest.mark.parametrize(
    ("hold", "avoid", "met", "broke"),
    [
        (9, {}, 1, 0),
        (9, {"crash": "terminated"}, 0, 1),
        (9, {"edge": "time > 3"}, 0, 1),
        (2, {"crash": "terminated"}, 1, 1),
    ],
)
def test_an_ending_that_is_to_be_avoided_completes_no_hold(hold, avoid, met, broke):
    robot = horme.Robot({"missions": {"wait": {"goal": "time > 1", "hold": hold}}, "avoid": avoid}, env=Fuse)
    score = robot.learn(300).evaluate(2)["wait"]
    assert (score["competence"], score["broke"]) == (met, broke)
    assert robot.standing()["wait"]["tests"] and (robot.standing()["wait"]["competence"] > 0) == (not broke)


@pytest.mark.parametrize(("avoid", "is_punished"), [({}, False), ({"fall": "terminated"}, True)])
def test_a_network_is_not_paid_for_an_ending_that_is_to_be_avoided(monkeypatch, avoid, is_punished):
    endings = []

    def train(nets, replay, *_):
        _, _, payoffs, discounts, _ = replay
        endings.extend(payoffs[discounts == 0])
        return nets

    monkeypatch.setattr("horme.skills.training.train", train)
    goal = "observation[1] > -9 + 0 * previous(observation[1])"  # always true, and a matter for a network
    horme.Robot({"episode_steps": 80, "missions": {"up": goal}, "avoid": avoid}, env=Drifter).learn(1200)
    assert endings and all((payoff < -50) == is_punished for payoff in endings)


def test_a_verdict_is_earned_again_when_the_world_may_have_changed():
    world = gym.wrappers.TransformAction(Plane(), lambda action: sign * action, None)
    sign = 1
    robot = horme.Robot(REACH, env=world).learn()
    ((name, before),) = robot.standing().items()
    assert robot.learn().standing()[name] == before | {"tests": before["tests"] + RECHECK}

    def interrupt(robot):
        if robot.standing()[name]["verdict"] != "competent":
            raise KeyboardInterrupt

    sign = -1
    with pytest.raises(KeyboardInterrupt):
        robot.learn(progress=interrupt)


def test_a_stalled_desire_gets_more_practice_when_asked_again():
    clock = [2 * PATIENCE]
    is_over = until_settled([Record(began=0)], lambda: sum(clock))
    for steps, expected in ((0, False), (PATIENCE, False), (1, True)):
        clock.append(steps)
        assert is_over() == expected


def test_a_recheck_that_is_stopped_goes_on_where_it_was(tmp_path):
    horme.Robot({"missions": {"wait": "time > 1"}}, env=Fuse).learn().save(tmp_path)
    unbroken, stopped = (horme.load(tmp_path, env=Fuse) for _ in range(2))
    until_settled(list(stopped.mind.records.values()), lambda: stopped.steps)
    stopped.learn(10).save(tmp_path)
    assert horme.load(tmp_path, env=Fuse).learn().standing() == unbroken.learn().standing()


def test_in_life_too_an_attempt_that_breaks_an_avoidance_fails():
    purpose = {"missions": {"a": "time == 3", "b": "time == 4"}, "avoid": {"mud": "time == 2"}}
    standing = horme.Robot(purpose, env=Fuse).learn(300).live(500).standing()["a"]
    assert standing["tests"] > 40 and standing["competence"] == 0 and standing["verdict"] != "never reached"


@pytest.mark.parametrize(
    ("more", "expected"), [({}, True), ({"trigger": "time > 9"}, False), ({"hold": 3}, False)]
)
def test_an_ending_is_blamed_only_for_an_avoidance_that_it_surely_breaks(more, expected):
    robot = horme.Robot({"avoid": {"late": {"goal": "time == 5"} | more}}, env=Fuse).learn(5)
    assert breaks(robot.scope, robot.mind.experience, np.array([4, 5])).tolist() == [False, expected]


def test_a_goal_that_can_only_be_passed_through_is_not_said_to_be_held_for_ever(tmp_path):
    def belt():
        return gym.wrappers.TransformAction(Dial(), lambda act: {"speed": 0.2 + act["speed"] / 3}, None)

    horme.Robot({"missions": {"at": "abs(angle - 1) < 0.3"}}, env=belt).learn(1000).save(tmp_path)
    for hold, chance in ((1, 1), (15, 0), ("forever", 0)):
        purpose = {"missions": {"at": {"goal": "abs(angle - 1) < 0.31", "hold": hold}}}
        assert horme.load(tmp_path, purpose=purpose).answer("at")["chance"] == pytest.approx(chance, abs=0.25)


def test_a_car_meets_a_lower_threshold_and_knows_what_it_cannot_do():
    robot = horme.Robot(EXAMPLES / "mountain_car.yaml", seed=100).learn(12_000)
    for goal in ("position > 0", "position < -1", "0 < position < 0.2"):
        met = np.mean([robot.do(goal).met for _ in range(20)])
        assert robot.answer(goal)["chance"] == pytest.approx(met, abs=0.35)
        assert met == 1 or goal != "position > 0"


def test_a_stated_chance_allows_for_a_longer_hold_and_a_shorter_episode(tmp_path):
    horme.Robot({"missions": {"turn": TURN}}, env=Dial).learn(1000).save(tmp_path)

    def chance(hold, **more):
        purpose = {"missions": {"turn": TURN | {"hold": hold}}} | more
        return horme.load(tmp_path, purpose=purpose).answer("turn")["chance"]

    assert chance(5, episode_steps=30) > 0.9
    assert chance(29, episode_steps=30) < 0.5 and chance(5, episode_steps=6) < 0.5


class Cards(gym.Env):
    """Action 0 sticks, and ends it; 1 draws from 1 to 10. Over 21 is bust."""

    action_space = spaces.Discrete(2)
    observation_space = spaces.Dict(total=spaces.Discrete(32))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.total = self.np_random.integers(2, 12)
        return {"total": self.total}, {}

    def step(self, action):
        self.total += action * self.np_random.integers(1, 11)
        return {"total": self.total}, 0.0, not action or self.total > 21, False, {}


def test_it_takes_an_ending_with_the_goal_true_over_a_chance_of_staying():
    robot = horme.Robot({"missions": {"good": "18 <= total <= 21"}}, env=Cards).learn(1500)
    assert [robot.pursue("good")({"total": total}) for total in (12, 18, 19, 20)] == [1, 0, 0, 0]


def test_it_does_not_jump_into_a_hole_where_it_can_stay():
    lake = {"env": "FrozenLake-v1", "args": {"is_slippery": False}}
    outcome = horme.Robot(lake | {"missions": {"row": "4 <= observation <= 7"}}).learn(600).do("row")
    assert outcome.stayed and outcome.steps == 100
