"""Learning from recordings, and exchanging experience with Minari."""

import json
import signal

import gymnasium as gym
import minari
import numpy as np
import pytest
from gymnasium import spaces
from test_cli import _project, cli, data, quirk  # noqa: F401
from test_imitation import WORLD, shown  # noqa: F401
from toys import REACH, Grid, Plane

import horme
from horme.memory import experience
from horme.motivation.learning import study

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:minari")

BALANCE = {"env": "CartPole-v1", "missions": {"balance": {"goal": "not terminated", "hold": "forever"}}}


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "store"))
    return tmp_path / "store"


def record(env, steps, policy=None):
    episodes = []
    env.action_space.seed(0)
    while sum(len(episode["actions"]) for episode in episodes) < steps:
        observations, actions, ends = [env.reset(seed=len(episodes))[0]], [], (False, False)
        while not any(ends):
            actions.append(policy(observations[-1]) if policy else env.action_space.sample())
            observation, _, *ends, _ = env.step(actions[-1])
            observations.append(observation)
        episodes.append({"observations": observations, "actions": actions, "terminated": bool(ends[0])})
    return episodes


def collect(env, name, steps):
    """Random actions, recorded by Minari itself."""
    record(collector := minari.DataCollector(env), steps)
    return collector.create_dataset(name)


def competence(robot, episodes=10):
    return next(iter(robot.evaluate(episodes).values()))["competence"]


def test_random_steps_in_a_minari_data_set_give_a_skill_with_no_practice(store):
    dataset, world = collect(Plane(pay=lambda: np.nan), "plane/random-v0", 400), Plane()
    robot = horme.Robot(REACH, env=world).study("plane/random-v0")
    assert (robot.steps, world.steps, world.resets) == (0, 0, 0)
    assert robot.mind.experience.blind.mean() > 0.7
    assert competence(robot) == 1 and competence(horme.Robot(REACH, env=Plane)) < 0.3
    for same in (dataset, store / "plane/random-v0", store / "plane/random-v0/data"):
        assert len(robot.study(same).mind.experience.steps()) == 400


def test_operators_are_learned_from_recordings():
    def maze():
        return Grid("S.#.", "K.D.", limit=40)

    robot = horme.Robot({"missions": {"out": "x == 3 and y == 0"}}, env=maze).study(record(maze(), 1500))
    assert robot.do("out").met_at == 5


def test_networks_learn_from_a_skilled_driver_and_resume_after_ctrl_c(monkeypatch):
    monkeypatch.setattr(study, "LESSONS", (60, 60))
    purpose, rng = BALANCE | {"episode_steps": 100}, np.random.default_rng(0)

    def driver(seen):
        return int(seen @ [0.1, 0.5, 10, 2] > 0) if rng.random() > 0.1 else int(rng.integers(2))

    episodes, robot = (
        record(gym.make("CartPole-v1", max_episode_steps=100), 2000, driver),
        horme.Robot(purpose),
    )
    with pytest.raises(KeyboardInterrupt):
        robot.study(episodes, progress=lambda share: share > 0.09 and signal.raise_signal(signal.SIGINT))
    assert [skill.lessons for skill in robot.mind.skills] == [6]
    robot.study(episodes).study(episodes)
    assert [skill.lessons for skill in robot.mind.skills] == [60] and not robot.mind.experience.blind.any()
    assert competence(robot, 5) >= 0.8 and competence(horme.Robot(purpose), 5) == 0


def test_demonstrations_give_a_grasp_with_no_practice(shown):  # noqa: F811
    robot = horme.Robot(WORLD | {"missions": {"put": "distance(block, bowl) < 0.05"}}).study(shown)
    assert competence(robot, 5) >= 0.8


def test_a_guess_from_skilled_steps_gives_way_to_the_robots_own_survey():
    """Whoever recorded this knew where the puck would jump, and so seems to have moved it."""

    class Jumpy(Plane):
        def sense(self):
            if self.time:
                self.own = np.clip(self.own + self.jump, -1, 1)
            else:
                self.own = self.puck
            self.jump = self.np_random.uniform(-0.1, 0.1, 2)
            return {"hand": self.hand, "puck": self.own, "noise": np.array(self.jump[0] + 0.5)}

    episodes = record(Jumpy(), 500, lambda seen: np.float32([0.3, 10, 0]) * np.float32(seen["noise"] - 0.5))
    robot = horme.Robot(REACH, env=Jumpy).study(episodes)
    puck = robot.mind.layout.names.index("puck[0]")
    assert not robot.mind.experience.blind.any() and robot.mind.body.affected[puck]
    assert not robot.learn(300).mind.body.affected[puck]
    assert competence(robot) == 1


class Odd(gym.Env):
    observation_space = spaces.Dict(
        arm=spaces.Tuple((spaces.Box(-9, 9, (2, 2)), spaces.Discrete(4, start=-1))),
        lamps=spaces.MultiBinary(2),
        dials=spaces.MultiDiscrete([2, 3]),
    )

    def __init__(self, actions):
        self.action_space = actions

    def reset(self, *, seed=None, options=None):
        self.observation_space.seed(seed)
        return self.observation_space.sample(), {}

    def step(self, action):
        observation = self.observation_space.sample()
        return observation, 1.0, observation["arm"][1] == 2, False, {}


@pytest.mark.parametrize(
    "actions",
    [
        spaces.Discrete(3, start=-1),
        spaces.MultiDiscrete([2, 3]),
        spaces.MultiBinary(2),
        spaces.Box(np.float32([0, -5]), np.float32([1, 20])),
    ],
)
def test_an_export_loads_in_minari_and_comes_back_the_same(actions, monkeypatch):
    monkeypatch.setattr(study, "LESSONS", (0, 0))
    robot = horme.Robot({"episode_steps": 5}, env=Odd(actions)).learn(40)
    robot.export("odd/practice-v0")
    dataset = minari.load_dataset("odd/practice-v0")
    assert dataset.total_steps == 40 and "odd/practice-v0" in minari.list_local_datasets()
    for episode in dataset:
        assert all(action in dataset.action_space and action in actions for action in episode.actions)
        assert all(
            tuple(each) in dataset.observation_space["arm"]
            for each in zip(*episode.observations["arm"], strict=True)
        )
        assert episode.terminations.tolist() == (episode.observations["arm"][1][1:] == 2).tolist()
        assert (episode.terminations ^ episode.truncations).tolist() == [False] * (len(episode) - 1) + [True]
        assert not episode.rewards.any()
    own, other = robot.mind.experience, horme.Robot({}, env=Odd(actions)).study(dataset).mind.experience
    assert np.array_equal(own.rows, other.rows) and np.allclose(own.actions, other.actions, atol=1e-6)
    assert len(robot.study(dataset).mind.experience) == len(other)
    with pytest.raises(horme.HormeError, match="exists already"):
        robot.export("odd/practice-v0")


@pytest.mark.parametrize(
    ("observations", "actions"),
    [
        (spaces.Dict({5: spaces.Discrete(2)}), spaces.Discrete(2)),
        (spaces.Dict({"arm/left": spaces.Discrete(2)}), spaces.Discrete(2)),
        (spaces.Tuple([spaces.Text(2), spaces.Discrete(2)]), spaces.Discrete(2)),
        (spaces.Discrete(2), spaces.Dict({5: spaces.Discrete(2)})),
    ],
)
def test_parts_that_minari_cannot_name_are_refused(observations, actions, store):
    world = gym.wrappers.TransformObservation(Odd(actions), lambda _: observations.sample(), observations)
    with pytest.raises(horme.HormeError, match="Minari cannot store the part"):
        horme.Robot({}, env=world).learn(5).export("odd-v0")
    assert not (store / "odd-v0").exists()


def test_a_data_set_larger_than_the_memory_is_thinned(monkeypatch, caplog):
    dataset = collect(Plane(), "large-v0", 500)
    monkeypatch.setattr(experience, "MAX_ROWS", 200)
    assert len(horme.Robot(REACH, env=Plane).study(dataset).mind.experience) == 5 * 26
    assert "5 of its 20 episodes" in caplog.text
    with pytest.raises(horme.HormeError, match="fewer episodes"):
        horme.Robot(REACH, env=Plane).study(record(Plane(), 500))


def test_faulty_data_is_named_and_changes_nothing(store):
    robot, good = horme.Robot(BALANCE), record(gym.make("CartPole-v1"), 20)
    collect(gym.make("MountainCar-v0", max_episode_steps=3), "car-v0", 3)
    collect(Odd(spaces.Discrete(2)), "odd-v0", 3)
    for name in ("cut-v0", "bare-v0"):
        collect(gym.make("CartPole-v1"), name, 3)
    (store / "cut-v0/data/main_data.hdf5").write_bytes(b"half")
    index = store / "bare-v0/data/metadata.json"
    index.write_text(
        json.dumps({k: v for k, v in json.loads(index.read_text()).items() if k != "action_space"})
    )
    for source, message in [
        ("car-v0", "actions are not this world's"),
        ("odd-v0", "odd-v0: 'observation'"),
        ("cur-v0", "no such file or local Minari data set. Did you mean"),
        ("cut-v0", "Minari cannot read it"),
        ("bare-v0", "would run the code"),
        ([good[0] | {"terminated": "no"}], "true or false"),
    ]:
        with pytest.raises(horme.HormeError, match=message):
            robot.study(good, source)
    assert not len(robot.mind.experience)
    for name, message in {
        "../up-v0": "no Minari id",
        "plain": "no Minari id",
        "empty-v0": "no steps",
    }.items():
        with pytest.raises(horme.HormeError, match=message):
            robot.export(name)


def test_the_commands_export_and_study_once(tmp_path):
    horme.Robot("dot.yaml").learn(200).save(tmp_path / "old")
    assert data(f"export {tmp_path / 'old'} dot-v0")["steps"] == 200
    command = f"learn dot.yaml --out {tmp_path / 'new'} --data dot-v0 --no-clips --steps"
    assert "added 200 steps" in cli(f"{command} 0").stderr
    assert data(f"eval {tmp_path / 'new'} --quick --episodes 5")["desires"]["go"]["competence"] == 1
    assert data(f"show {tmp_path / 'new'}")["steps"] == 0 and (tmp_path / "new/report.html").exists()
    assert "added 0 steps" in cli(f"{command} 10").stderr
    assert cli(f"learn dot.yaml --out {tmp_path / 'none'} --data gone.csv").exit_code == 2
    assert not (tmp_path / "none").exists()


def test_what_was_studied_outlives_a_fault_at_the_first_step(tmp_path):
    horme.Robot("dot.yaml").learn(50).export("dot-v0")
    quirk("if self.steps: raise OSError('no power')")
    with pytest.raises(OSError, match="no power"):
        cli(f"learn dot.yaml --out {tmp_path / 'new'} --data dot-v0 --no-clips")
    assert len(horme.load(tmp_path / "new").mind.experience.steps()) == 50
