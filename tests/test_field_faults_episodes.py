"""Faults reported of other learners, cases 9 to 15: episodes and goals."""

import os
import subprocess
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.vector import AutoresetMode
from test_cli import MODULE, _project, data, quirk  # noqa: F401
from test_field_faults_spaces import Echo
from test_resuming import differences
from toys import REACH, Grid, Plane

import horme
from horme.memory import experience
from horme.memory.experience import Experience


class Corridor(Grid):
    """Each episode ends on arrival at the middle cell: for good, or as a time-out."""

    def __init__(self, fatal):
        super().__init__("SSSSSSS", limit=20)
        self.fatal = fatal

    def step(self, action):
        before = self.x
        observation, _, _, truncated, _ = super().step(action)
        ends = self.x == 3 != before
        return observation, 0.0, ends and self.fatal, truncated or (ends and not self.fatal), {}


@pytest.mark.parametrize(("fatal", "status"), [(True, "no plan"), (False, "running")])
def test_09_only_termination_removes_the_future(fatal, status):
    robot = horme.Robot({}, env=Corridor(fatal)).learn(300)
    rows, steps = robot.mind.experience.rows, robot.mind.experience.steps()
    x, policy = rows[:, robot.mind.layout.names.index("x")], robot.pursue("x == 6")
    assert not set(steps[(x[steps + 1] == 3) & (x[steps] != 3)] + 1) & set(steps)  # both reset
    policy({"x": 0, "y": 0, "key": 0})
    assert policy.status == status


class Counter(gym.Env):
    observation_space, action_space = spaces.Discrete(9), spaces.Discrete(2)

    def __init__(self, end=3):
        self.end = end

    def reset(self, *, seed=None, options=None):
        self.count = 0
        return 0, {}

    def step(self, action):
        self.count += 1
        return self.count, 0.0, self.count == self.end, False, {}


@pytest.mark.parametrize("end", [3, 5])
def test_10_no_step_crosses_a_reset_and_final_states_survive(end):
    stored = horme.Robot({}, env=gym.wrappers.Autoreset(Counter(end))).learn(4 * end).mind.experience
    counts, steps = stored.rows[:, 0], stored.steps()
    assert counts.tolist() == [*range(end + 1)] * 4
    assert (counts[steps + 1] - counts[steps]).tolist() == [1] * 4 * end


def test_10_a_world_that_hides_its_final_states_is_refused():
    env = Counter()
    env.metadata = {"autoreset_mode": AutoresetMode.SAME_STEP}
    with pytest.raises(horme.HormeError, match="Turn its autoreset off"):
        horme.Robot({}, env=env)


def test_11_a_world_that_never_ends_is_practised_and_judged():
    robot = horme.Robot(REACH, env=Plane(limit=None)).learn(steps=1200)
    assert robot.resets > 3
    assert robot.evaluate(5)["reach"]["kept"] == 1


def test_11_episodes_of_one_step_do_no_harm():
    robot = horme.Robot(REACH, env=Plane(limit=1)).learn(steps=400)
    assert robot.resets == 400
    assert robot.evaluate(5)["reach"]["competence"] < 1


@pytest.mark.parametrize("seed", range(10))
def test_11_a_full_store_never_joins_steps_that_did_not_follow_each_other(seed):
    rng, stored = np.random.default_rng(seed), Experience(1, 1)
    stored.capacity = 100
    for count in range(2000):
        if not count or rng.random() < seed / 20:
            stored.begin(np.array([count + 1000.0 * rng.integers(1000)]))
        else:
            stored.extend(stored.rows[-1].copy(), stored.rows[-1] + 1, blind=True)
    steps = stored.steps()
    assert len(stored) <= 100
    assert (stored.rows[steps + 1] == stored.rows[steps] + 1).all()
    assert (stored.actions[steps] == stored.rows[steps]).all()
    assert set(np.flatnonzero(stored.blind)) <= set(steps)


def test_11_hindsight_stays_in_its_episode_through_a_save_and_a_full_store(monkeypatch):
    monkeypatch.setattr(experience, "MAX_ROWS", 100)
    horme.Robot({}, env=Counter(8)).learn(69, out="m")
    stored = horme.load("m", env=Counter(8)).learn(66).mind.experience
    entries = np.arange(len(stored))
    assert len(stored) <= 100
    for end in (stored.first(entries), stored.last(entries)):
        assert (stored.rows[end, 0] - stored.rows[:, 0] == end - entries).all()


def test_12_a_goal_that_is_not_one_truth_is_explained_at_the_start():
    env = Plane()
    with pytest.raises(horme.HormeError, match=r"missions\.high: .*all\(\)"):
        horme.Robot({"missions": {"high": "hand > 0.5"}}, env=env)
    assert env.resets == 0


def test_12_a_lopsided_goal_gives_one_row_and_a_batch_the_same_answers():
    goal = {"goal": "max(hand) > top", "for_any": {"top": {"low": 0, "high": 1}}}
    robot = horme.Robot({"missions": {"high": goal}}, env=Plane).learn(50)
    (high,), rows = robot.scope.desires["high"].stages, robot.mind.experience.rows
    tops = np.linspace(-1, 1, len(rows))
    singly = [high.holds(row[None], None, {"top": top})[0] for row, top in zip(rows, tops, strict=True)]
    assert high.holds(rows, None, {"top": tops}).tolist() == singly == (rows[:, :2].max(1) > tops).tolist()


@pytest.mark.parametrize(
    ("goal", "met", "margin"),
    [
        ("abs(metres - 1) < 0.3 and angle_between(angle, -3.1) < 0.1", True, 0.1 - (2 * np.pi - 6.2)),
        ("abs(metres - 1) < 0.1 and angle_between(angle, -3.1) < 9", False, -0.1),
        ("abs(metres - 1) < 9 and angle_between(angle, 2.9) < 0.1", False, -0.1),
        ("metres > 50", False, -48.8),
    ],
)
def test_13_success_is_the_declared_condition_with_its_final_margin(goal, met, margin):
    space = spaces.Dict(metres=spaces.Box(0, 99, ()), angle=spaces.Box(-4, 4, ()))
    env = Echo(None, space, lambda _: {"metres": 1.2, "angle": 3.1})
    outcome = horme.Robot({"episode_steps": 3}, env=env).learn(10).do(goal)
    assert (outcome.met, outcome.already, outcome.margin) == (met, met, pytest.approx(margin))


class Bench(gym.Env):
    """A slider, a sensor of pure noise, and a pit beyond the slider's left end."""

    observation_space = spaces.Dict(
        slider=spaces.Box(-1, 1, (1,), float), noise=spaces.Box(-1, 1, (1,), float)
    )
    action_space = spaces.Box(-1, 1, (1,))

    def __init__(self, pay=lambda: 0.0):
        self.pay = pay

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.slider = self.np_random.uniform(-0.5, 0.5, 1)
        return self.sense(), {}

    def step(self, action):
        self.slider = np.clip(self.slider + 0.1 * action, -1, 1)
        return self.sense(), self.pay(), self.slider[0] < -0.9, False, {"pay": self.pay()}

    def sense(self):
        return {"slider": self.slider, "noise": self.np_random.uniform(-1, 1, 1)}


def test_14_free_play_learns_the_slider_and_the_reward_changes_nothing():
    purpose = {"episode_steps": 30}
    robot = horme.Robot(purpose, env=Bench()).learn(900, out="unpaid")
    horme.Robot(purpose, env=Bench(np.random.default_rng().normal)).learn(900, out="paid")
    assert differences("unpaid", "paid") == []
    assert sum(robot.do("abs(slider - at) < 0.1", {"at": at}).kept for at in np.linspace(-0.6, 0.8, 10)) >= 9


@pytest.mark.parametrize(("purpose", "steps"), [("dot.yaml", 400), ("taxi.yaml", 150)])
def test_15_a_seed_gives_the_same_memory_in_fresh_processes(purpose, steps):
    Path("taxi.yaml").write_text(
        "env: Taxi-v4\nepisode_steps: 30\nfeatures: {row: observation // 100}\n"
        "missions: {top: row == 0, bottom: row == 4}\navoid: {a: observation == 7, b: observation == 9}"
    )
    for salt in "12":
        command = [*MODULE, "learn", purpose, "--out", salt, "--steps", str(steps), "--seed", "0"]
        subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": salt}, check=True, capture_output=True)
    assert differences("1", "2") == []
    stored = horme.load("1").mind.experience
    starts = stored.rows[np.unique(stored.first(stored.steps()))]
    assert len(np.unique(starts, axis=0)) > len(starts) / 2


def test_15_check_compares_steps_as_well_as_resets():
    assert data("check dot.yaml --steps 20")["notices"] == []
    quirk("if self.clock: self.dot += 1e-9 * self.steps")  # a drift that survives a reset
    (notice,) = data("check dot.yaml --steps 20")["notices"]
    assert notice.startswith("With the same seed and actions, dot[0] differed at step 1,")
