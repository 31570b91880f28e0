"""Drives, effects, chains, objects and domains."""

import re
import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers import FlattenObservation
from test_resuming import broken_and_unbroken
from toys import Dial, Grid, Ice, Plane, play

import horme
from horme.motivation.state import drives
from horme.motivation.state.drives import Topic
from horme.skills.body import survey
from horme.skills.control import Lent

EXAMPLES = Path(__file__).parent.parent / "examples"
TABLETOP = "horme.envs:horme/Tabletop-v0"


class Rink(gym.Env):
    """Seen from above: a round hand, two discs that it can only push, a post and a noisy sensor."""

    action_space = spaces.Box(-1.0, 1.0, (2,), np.float32)

    def __init__(self, discs=("red", "blue")):
        self.discs = discs
        places = dict.fromkeys(("hand", "post", *discs), spaces.Box(-2.0, 2.0, (2,), float))
        self.observation_space = spaces.Dict(places | {"noise": spaces.Box(0.0, 1.0, (), float)})

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        spots = self.np_random.uniform(-0.1, 0.1, (4, 2)) + np.array([[0, 0], [0, 0.8], [-0.5, 0], [0.5, 0]])
        self.at, self.time = dict(zip(("hand", "post", *self.discs), spots, strict=True)), 0
        return self.sense(), {}

    def step(self, action):
        for _ in range(4):
            self.at["hand"] = np.clip(self.at["hand"] + 0.015 * action, -1, 1)
            for disc in self.discs:
                gap = self.at[disc] - self.at["hand"]
                self.at[disc] = self.at["hand"] + gap * max(0.12 / np.linalg.norm(gap), 1)
        self.time += 1
        return self.sense(), 0.0, False, self.time == 120, {}

    def sense(self):
        return self.at | {"noise": np.array(self.np_random.random())}


class Maze(gym.Env):
    """A point that always starts at one end of a winding corridor."""

    LINES = (".#...", ".#.#.", ".#.#.", "...#.")
    action_space = spaces.Box(-1.0, 1.0, (2,), np.float32)
    observation_space = spaces.Box(0.0, 5.0, (2,), float)

    def reset(self, *, seed=None, options=None):
        self.at, self.time = np.array([0.5, 0.5]), 0
        return self.at.copy(), {}

    def step(self, action):
        for axis in (0, 1):
            x, y = moved = self.at + 0.15 * action * np.eye(2)[axis]
            if 0 < x < 5 and 0 < y < 4 and self.LINES[int(y)][int(x)] == ".":
                self.at = moved
        self.time += 1
        return self.at.copy(), 0.0, False, self.time == 200, {}


def share(robot, goal, episodes=8, **variables):
    return np.mean([robot.do(goal, variables).kept for _ in range(episodes)])


def effects(robot):
    return {effect["name"]: effect for effect in robot.account()["effects"]}


@pytest.fixture(scope="module")
def player():
    return horme.Robot(EXAMPLES / "play.yaml", seed=1).learn(5000)


@pytest.fixture(scope="module")
def locksmith():
    return horme.Robot(EXAMPLES / "locked_box.yaml").learn(3000)


@pytest.mark.filterwarnings("ignore:.*(infinity|symmetric)")
@pytest.mark.parametrize("args", [{}, {"objects": ["block", "bowl"], "locked": "block", "noise": True}])
def test_the_tabletop_follows_the_protocol(args):
    env = gym.make(TABLETOP, **args).unwrapped
    check_env(env, skip_render_check=True)
    assert ("lid" in env.observation_space.spaces) == bool(args)


@pytest.mark.parametrize("args", [{"objects": ["anvil"]}, {"locked": "box"}, {"clutter": 99}, {"side": "up"}])
def test_the_tabletop_refuses_what_it_lacks(args):
    with pytest.raises(ValueError, match=r"must be|at most"):
        gym.make(TABLETOP, **args)


def descend(env, name, grip):
    observation, _ = env.reset(seed=3)
    for lift in [0.12] * 15 + [0] * 6:
        move = np.clip((observation[name] + [0, 0, lift] - observation["hand"]) / 0.04, -1, 1)
        observation, _, _, _, info = env.step(np.r_[move, grip])
    return observation, info


@pytest.mark.parametrize("reflex", [True, False])
def test_the_reflex_closes_an_open_gripper_on_the_jar_which_lights(reflex):
    observation, info = descend(gym.make(TABLETOP, reflex=reflex), "jar", 1)
    assert (observation["lit"], info["grasped"]) == ((1, ["jar"]) if reflex else (0, []))


def test_the_lid_keeps_the_hand_out_until_the_button_is_pressed():
    env = gym.make(TABLETOP, objects=["block"], locked="block")
    observation, _ = descend(env, "block", 1)
    assert observation["hand"][2] > 0.06
    assert observation["lid"] < 0.1
    assert descend(env, "button", -1)[0]["lid"] > 0.5


def test_free_play_finds_the_effects_and_none_on_the_box(player):
    assert {"push ball", "hold jar", "set lit to 1 at jar"} <= effects(player).keys()
    assert not {"push box", "hold box", "hold ball"} & effects(player).keys()
    assert share(player, "lit == 1 and jar[2] > 0.15") >= 0.85


def test_interest_in_an_effect_rises_on_discovery_and_falls_with_proficiency(player):
    (began, first), *_, (_, last) = player.mind.diary.interest["set lit to 1 at jar"]
    assert began >= effects(player)["set lit to 1 at jar"]["found"]
    assert first > max(1, 3 * last)


def test_an_effects_value_rises_towards_its_thing(player):
    values = next(effect for effect in player.mind.effects if effect.kind == "switch" and effect.value).values
    assert np.nanmean(values[0]) > np.nanmean(values[-2:]) > 0


def topic(results, kind="effect"):
    return Topic("", kind, len(results), results, np.mean(results[-12:]))


def test_drives_prefer_learning_to_mastery_noise_and_the_impossible():
    def appeal(results):
        return sum(drive(topic(list(results))) for drive in drives.INNATE.values())

    coins = np.mean([appeal(np.random.default_rng(seed).integers(2, size=300)) for seed in range(50)])
    assert appeal([0] * 12 + [0, 1, 0, 1, 1, 0, 1, 1]) > 3 * max(appeal([1] * 40), appeal([0] * 300), coins)
    assert drives.surprise(topic([1] * 20 + [0])) > 0.2 > drives.surprise(topic([1, 0] * 10))


def test_a_user_can_add_a_drive_and_weight_it():
    def probes_of_the_post(weight):
        robot = horme.Robot({"drives": {"nosy": weight, "surprise": "off"}}, env=Rink)
        robot.drives["nosy"] = lambda topic: topic.name == "probe post"
        mind = robot.learn(1500).mind
        return len(mind.probes.get(str(robot.scope.expression("post").columns[0]), []))

    assert probes_of_the_post(100) > 3 * probes_of_the_post("off")


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ({"novelt": 1}, "unknown drive 'novelt'.*novelty"),
        ({"novelty": -1}, "from 0"),
        ({"novelty": "lots"}, "'off'"),
    ],
)
def test_a_bad_drive_is_named(weights, message):
    with pytest.raises(horme.HormeError, match=message):
        horme.Robot({"drives": weights}, env=Rink).learn(5)


def test_a_drive_that_gives_nonsense_is_named():
    robot = horme.Robot({"missions": {"go": "hand[0] > 0.5"}}, env=Rink)
    robot.drives["odd"] = lambda _: float("nan")
    with pytest.raises(horme.HormeError, match="The drive 'odd' gave nan"):
        robot.learn(5)


def test_a_purpose_keeps_practice_off_other_things():
    robot = horme.Robot({"missions": {"move": "distance(red, [-0.5, -0.5]) < 0.1"}}, env=Rink).learn(1500)
    assert list(effects(robot)) == ["push red"]
    assert share(robot, "move") == 1


def test_it_finds_the_button_that_frees_the_block(locksmith):
    assert effects(locksmith)["hold block"]["needs"] == ["lid"]
    assert share(locksmith, "fetch") >= 0.85
    first, second, *_ = locksmith.answer("fetch")["plan"]
    assert re.fullmatch(r"set lid to (1|0\.9\d) at button", first) and second == "hold block"


def test_two_blocks_are_stacked_and_a_grip_serves_both(tmp_path):
    robot = horme.Robot(EXAMPLES / "stack.yaml").learn(800)
    assert share(robot, "stack") >= 0.85
    # The lower one has to be placed first, though it is named last.
    tower = "distance(block2, block1 + [0, 0, 0.04]) < 0.015 and distance(block1[:2], [0, 0]) < 0.02"
    assert share(robot, tower) >= 0.75
    assert share(robot, "sum(b[0] > 0.1 for b in blocks) == 2") >= 0.75


def test_pushed_things_are_placed_in_turn():
    purpose = {"kinds": {"discs": ["red", "blue"]}, "missions": {"low": "all(d[1] < -0.4 for d in discs)"}}
    assert share(horme.Robot(purpose, env=Rink).learn(1500), "low") >= 0.85


def test_things_are_found_in_one_flat_array():
    def flat():
        return FlattenObservation(gym.make(TABLETOP, objects=["block"]))

    robot = horme.Robot({}, env=flat).learn(1500)
    assert share(robot, "distance(observation[0:3], [0, 0.1, 0.15]) < 0.03") >= 0.85


def test_a_second_domain_starts_with_the_skills_and_leaves_the_first_whole(tmp_path):
    first = horme.Robot(EXAMPLES / "fruit.yaml").learn(700, out=tmp_path)
    second = horme.load(tmp_path, domain="tropical")
    assert second.steps == 0
    assert share(second, "sort", 3) >= 0.6
    second.learn(400, out=tmp_path)
    assert horme.load(tmp_path).steps == 400
    again = horme.load(tmp_path, domain="orchard")
    assert np.array_equal(again.mind.experience.rows, first.mind.experience.rows)


def test_a_learned_skill_serves_its_kind_here_and_in_another_domain(tmp_path):
    purpose = {
        "missions": {"drag": {"goal": "discs[0][1] < -0.3", "hold": "forever"}},
        "domains": {"a": {"kinds": {"discs": ["red", "blue"]}}, "b": {"kinds": {"discs": ["aqua", "zinc"]}}},
    }
    robot = horme.Robot(purpose, env=Rink).learn(2500, out=tmp_path)
    other = horme.load(tmp_path, env=lambda: Rink(("aqua", "zinc")), domain="b")
    observation, goal = Rink().reset(seed=0)[0], np.array([-0.5, -0.5])

    def action(robot, name, disc):
        mind, anchor = robot.mind, robot.scope.expression(name).columns[0]
        skill = robot._pursuit(robot.scope.desires["drag"], {}, None).situation.repertoire.learned(anchor)
        row = mind.layout.flatten(dict.fromkeys(("red", "blue", "aqua", "zinc"), np.ones(2)) | disc)
        return isinstance(skill, Lent), skill.act(row, row, goal)

    scene = {key: observation[key] for key in ("hand", "post", "noise")}
    results = [
        action(one, name, scene | {name: observation["red"]})
        for one, name in ((robot, "red"), (robot, "blue"), (other, "aqua"), (other, "zinc"))
    ]
    assert sorted(lent for lent, _ in results) == [False, False, True, True]
    assert np.array([act for _, act in results]) == pytest.approx(np.tile(results[0][1], (4, 1)), abs=1e-4)


def test_it_maps_a_maze_from_one_start_and_plans_the_way_to_the_far_end():
    robot = horme.Robot({}, env=Maze).learn(7000)
    end = play(Maze(), robot.pursue("distance(observation, [4.5, 3.5]) < 0.3"), 0)[-1]
    assert np.linalg.norm(end - [4.5, 3.5]) < 0.3


def test_tinkering_resumes_as_if_it_had_never_stopped(tmp_path):
    purpose = {"missions": {"up": "block[2] > 0.15"}}
    marks = broken_and_unbroken(
        tmp_path, purpose, lambda: gym.make(TABLETOP, objects=["block"], locked="block"), 1200
    )
    assert marks


def test_imagination_recombines_relations_and_objects():
    missions = {"low": "red[1] < -0.3", "near": "distance(blue, post) < 0.4"}
    names = {
        weight: horme.Robot({"missions": missions, "drives": {"imagination": weight}}, env=Rink)
        .learn(2500)
        .mind.diary.interest
        for weight in ("on", "off")
    }
    assert {"imagine blue[1] < -0.3", "imagine distance(red, post) < 0.4"} <= names["on"].keys() - names[
        "off"
    ].keys()


def test_the_three_measures(locksmith):
    masses = locksmith.world.env.unwrapped.model.body_mass.copy()
    measures = locksmith.measure(5)
    assert measures["diversity"]["block"]["places"] > measures["diversity"]["block"]["even"] > 10
    assert measures["unpractised"]["block"]["competence"] >= 0.6
    assert min(measures["noise"]["fetch"]["competence"], measures["physics"]["fetch"]["competence"]) >= 0.6
    assert np.array_equal(locksmith.world.env.unwrapped.model.body_mass, masses)


@pytest.mark.parametrize("goal", ["fetch", "lid > 0.5", "block[2] > 0.6", "chest[0] > 0.5", "hand[2] > 0.34"])
def test_the_stated_chance_is_near_the_measured_one(locksmith, goal):
    answer = locksmith.answer(goal)
    assert answer["chance"] == pytest.approx(np.mean([locksmith.do(goal).met for _ in range(10)]), abs=0.2)
    assert answer["can"] != bool(answer["why_not"])


def test_operators_answer_by_playing_the_episode_out():
    robot = horme.Robot({"missions": {"out": "x == 4"}}, env=lambda: Grid("SKD..#.")).learn(400)
    assert robot.answer("out") | {"goal": ""} == {
        "goal": "", "can": True, "chance": 1, "steps": 4, "plan": ["action 1"] * 4, "why_not": None,
    }  # fmt: skip
    assert "no way to it" in robot.answer("x == 6")["why_not"]


def test_a_goal_on_thin_ice_is_kept_without_falling_in():
    robot = horme.Robot({"env": "FrozenLake-v1", "missions": {"corner": "observation == 3"}}).learn(4000)
    assert robot.evaluate(20)["corner"]["competence"] == 1


def keyed():
    return Grid("SKD..", ".S#..")


@pytest.mark.parametrize(
    ("name", "env", "desire", "least"),
    [
        ("format-1-control", Plane, "place", 0.5),
        ("format-1-operators", keyed, "leave", 1),
        ("format-2-control", Rink, "place", 0.9),
        ("format-2-operators", keyed, "leave", 1),
        ("format-3-control", Ice, "send", 0.5),
        ("format-4-control", Dial, "turn", 0.5),
    ],
)
def test_a_memory_of_each_format_opens_acts_and_goes_on_learning(tmp_path, name, env, desire, least):
    shutil.copytree(Path(__file__).parent / "memories" / name, tmp_path / "memory")
    robot = horme.load(tmp_path / "memory", env=env)
    steps, rows = robot.steps, robot.mind.experience.rows.copy()
    assert robot.evaluate(30)[desire]["competence"] >= least
    robot.learn(200, out=tmp_path / "memory")
    assert (again := horme.load(tmp_path / "memory")).steps == steps + 200
    assert np.array_equal(again.mind.experience.rows[: len(rows)], rows)


def test_long_holds_do_not_blur_the_model_of_the_hand():
    robot = horme.Robot({"env": TABLETOP, "args": {"objects": ["box"]}})
    experience, rng = robot.mind.experience, np.random.default_rng(0)
    experience.begin(robot.world.reset(0))
    for _ in range(200):
        action = rng.normal(0, 0.4, 4).clip(-1, 1)
        for _ in range(rng.integers(1, 17)):
            experience.extend(action, robot.world.step(action)[0], blind=True)
    body, hand = survey(experience, robot.mind.layout), list(robot.scope.expression("hand").columns)
    start = robot.world.reset(0)
    from_rest = (robot.world.step(np.full(4, 0.3))[0] - start)[hand] / 0.3
    assert np.diag(body.effect[:, hand]) == pytest.approx(from_rest, rel=0.15)
    assert body.carry[hand].max() < 0.35
