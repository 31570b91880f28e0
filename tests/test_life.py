import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from toys import Cart, Grid, play, with_purpose

import horme
from horme.motivation.choosing.gauges import find_gauges
from horme.skills.operators import rules
from horme.world.actions import Actions


def test_attempts_that_end_the_episode_count_for_and_against():
    purpose = {"env": "FrozenLake-v1", "missions": {"across": "observation == 15"}}
    robot = horme.Robot(purpose).live(steps=6000)
    recent = np.array(robot.mind.record(robot.scope.desires["across"]).tests)[-60:, 1]
    assert 0.4 < recent.mean() < 0.95


def test_a_need_that_is_met_in_life_is_recorded_as_met():
    purpose = {"needs": {"west": "x == 0", "east": "x == 4"}}
    standing = horme.Robot(purpose, env=Grid("S....", limit=None)).live(steps=400).standing()
    assert [own["verdict"] for own in standing.values()] == ["competent"] * 2


def test_a_goal_held_forever_leaves_room_for_others(tmp_path):
    robot = horme.Robot({}, env=Grid("S....", ".....")).learn(steps=200)
    purpose = {"needs": {"north": {"goal": "y == 0", "hold": "forever"}}, "missions": {"east": "x == 4"}}
    assert any(
        o["x"] == 4 for o in play(Grid("S....", "....."), with_purpose(robot, tmp_path, purpose).pursue(), 0)
    )
    del purpose["missions"]
    policy = with_purpose(robot, tmp_path, purpose).pursue()
    assert [o["y"] for o in play(Grid("S....", "....."), policy, 0, 4, at=(0, 1))] == [1, 0, 0, 0, 0]
    assert policy.desire == "north"


@pytest.mark.parametrize("arbitration", ["weighted", "hierarchy", "softmax"])
@pytest.mark.parametrize("priority", ["1 / y", "-1", "sqrt(-1 - y)"])
def test_wild_priorities_break_neither_life_nor_the_save(tmp_path, arbitration, priority):
    purpose = {"needs": {"east": {"goal": "x == 2", "priority": priority}}, "arbitration": arbitration}
    horme.Robot(purpose, env=Grid("S..")).live(steps=100, out=tmp_path)
    policy = horme.load(tmp_path).pursue()
    play(Grid("S.."), policy, 0, 5)
    assert policy.status == ("met" if priority == "1 / y" else "no plan")


def test_a_verdict_does_not_outlive_a_new_avoidance(tmp_path):
    purpose = {"missions": {"east": "x == 4"}}
    robot = horme.Robot(purpose, env=Grid("S....")).learn()
    assert with_purpose(robot, tmp_path, purpose).standing()["east"]["verdict"] == "competent"
    assert (
        with_purpose(robot, tmp_path, purpose | {"avoid": {"gap": "x == 2"}}).standing()["east"]["tests"] == 0
    )


def test_a_gauge_is_not_lost_when_docking_has_become_a_habit():
    class Docking(gym.Wrapper):
        """The charger works only when the robot waits on it."""

        def step(self, action):
            world, charge = self.unwrapped, self.unwrapped.charge
            _, *rest = self.env.step(action)
            world.charge = world.capacity if action == 4 and world.x == 0 else charge - 1
            return world.sense(), 0, world.charge == 0, *rest[2:]

    purpose = {
        "missions": {"far": "x == 5"},
        "needs": {"full": {"goal": "battery > 0.9", "trigger": "battery < 0.1"}},
    }
    robot = horme.Robot(purpose, env=Docking(Grid("CS....", battery=20, limit=None))).live(steps=1000)
    resets = robot.resets
    assert robot.live(steps=3000).resets == resets + 1
    assert len(find_gauges(robot.mind, robot.scope)) == 1


def test_a_rare_event_is_not_lost_in_a_long_experience(monkeypatch):
    robot = horme.Robot({}, env=Grid("S..", "..K", limit=None)).learn(steps=50)
    experience, key = robot.mind.experience, robot.mind.layout.names.index("key")
    experience.rows[:, key] = np.arange(len(experience)) == 20
    monkeypatch.setattr(rules, "MOST_EXAMPLES", 5)
    assert robot.mind.settled_planner(robot.scope).rules.sensors.values[key] == 2


def test_doing_nothing_is_the_action_nearest_to_zero():
    box = spaces.Box(np.array([0.0, -1, 2]), np.array([1.0, 3, 5]), dtype=float)
    for space, nothing in (box, [0, 0, 2]), (spaces.MultiDiscrete([3, 2], start=[-1, 5]), [0, 5]):
        assert Actions.of(space).to_world(Actions.of(space).nought).tolist() == nothing


def test_discrete_pushes_on_a_heavy_body_are_a_control_problem():
    pushes = gym.wrappers.TransformAction(Cart(), lambda a: a - 1.0, spaces.MultiDiscrete([3, 3]))
    robot = horme.Robot({"missions": {"go": "distance(at, [0.5, -0.5]) < 0.2"}}, env=pushes).learn(steps=2500)
    assert robot.mind.discrete is False
    assert robot.evaluate(10)["go"]["kept"] >= 0.9
