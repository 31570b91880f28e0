"""Vision from the purpose file to the policy."""

import copy
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from open_ended import is_sorted, make, success
from vision import aims, cluttered, is_located, one_domain
from worlds import read_example

import horme
from horme.errors import HormeError
from horme.probing import check
from horme.purpose import read_purpose
from horme.world.offscreen import prepare_offscreen

pytest.importorskip("mujoco")
prepare_offscreen()

FRUIT = one_domain()
ARM = np.array([0.5, -0.3, -1, 0], np.float32)

DOT = '''
import gymnasium, numpy as np
from horme.world.vision import Detection

class Dot(gymnasium.Env):
    """A red square, seen from 1 m above. The observation is the image alone."""
    observation_space = gymnasium.spaces.Box(0, 255, (100, 100, 3), np.uint8)
    action_space = gymnasium.spaces.Box(-1, 1, (2,))

    def reset(self, *, seed=None, options=None):
        self.at = np.array([30.0, 40.0])
        return self.step(np.zeros(2))[0], {}

    def step(self, action):
        self.at = np.clip(self.at - 4 * action, 10, 90)
        (row, column), image = self.at.round().astype(int), np.zeros((100, 100, 3), np.uint8)
        image[row - 4 : row + 4, column - 4 : column + 4, 0] = 200
        return image, 0, False, False, {}

def Bright(label):
    def detect(image):
        rows, columns = np.nonzero(image.any(2))
        return [Detection(label, (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1))]
    return detect

def Wrong():
    return lambda image: [("dot", 1, 2)]
'''
DOT_PURPOSE = """env: dot.py:Dot
episode_steps: 40
vision:
  image: observation
  position: [0, 0, 1]
  angles: [0, pi / 2]
  field_of_view: 0.49
  objects:
    dot: {size: 0.04, height: 0.001, label: spot}
  detector: dot.py:Bright
  args: {label: spot}
missions:
  home: distance(dot[:2], [0.15, 0]) < 0.03
"""


@pytest.fixture
def dot(tmp_path):
    (tmp_path / "dot.py").write_text(DOT)
    (path := tmp_path / "dot.yaml").write_text(DOT_PURPOSE)
    return path


def changed(*keys, to):
    purpose = part = copy.deepcopy(FRUIT)
    for key in keys[:-1]:
        part = part[key]
    part[keys[-1]] = to
    return purpose


def test_the_camera_leaves_the_physics_alone_and_hides_the_positions():
    with make(read_example("fruit")) as plain, make(FRUIT) as watched:
        plain.reset(seed=3), watched.reset(seed=3)
        for _ in range(10):
            truth, (seen, *_, info) = plain.step(ARM)[0], watched.step(np.r_[ARM, 0.3, 1])
    assert set(seen) == {"hand", "grip", "image", "depth", "gaze"}
    assert watched.observation_space.contains(seen)
    np.testing.assert_equal(info["places"] | {"hand": seen["hand"], "grip": seen["grip"]}, truth)


@pytest.mark.parametrize("domain", ["orchard", "tropical"])
def test_objects_are_found_where_they_are(domain):
    purpose = read_example("fruit_by_camera")
    with horme.Robot(purpose, domain=domain) as robot, make(purpose, domain) as env:
        row, truth = robot.world.reset(1), env.reset(seed=1)[1]["places"]
    seen = {leaf.name: row[leaf.columns] for leaf in robot.mind.layout.leaves}
    assert set(seen) == {*truth, "hand", "grip", "terminated"}
    assert robot.mind.actions.size == 4
    for kind in robot.purpose.world(domain).vision.objects:
        assert is_located(seen, truth, kind.features, truth)


class WithoutInfo(gymnasium.Wrapper):
    steps = 0

    def reset(self, **keywords):
        return self.env.reset(**keywords)[0], {}

    def step(self, action):
        self.steps += 1
        assert self.action_space.contains(action)
        return *self.env.step(action)[:4], {}


def test_it_learns_to_sort_by_camera_and_does_so_after_loading(tmp_path):
    with WithoutInfo(make(FRUIT)) as env:
        horme.Robot(FRUIT, env=env).learn(1200).save(tmp_path / "memory")
    assert env.steps == 1200
    robot = horme.load(tmp_path / "memory")
    assert robot.mind.experience.rows.shape[1] == 23
    with make(FRUIT) as env:
        ask, judge = (lambda *_: ("sort", {})), (lambda _, info, __: is_sorted(info["places"], info, None))
        assert success(robot, env, ask, judge, 3) > 0.6


@pytest.mark.parametrize("name", ["block", "orange"])
def test_the_camera_looks_at_what_the_purpose_mentions(name):
    purpose = cluttered({"lift": f"{name}[2] > 0.1"}) | {"episode_steps": 80}
    with horme.Robot(purpose) as robot, make(purpose) as env:
        assert 0.7 < aims(robot, env, "lift", {name}, episodes=1) < 1


def test_an_object_that_is_not_there_is_named():
    purpose = changed("vision", "objects", "pear", "colour", to=[0, 0, 255])
    with horme.Robot(purpose) as robot, make(purpose) as env:
        (observation, _), policy = env.reset(seed=1), robot.pursue("sort")
        for _ in range(130):
            observation = env.step(action := policy(observation))[0]
        assert (policy.status, policy.reason) == ("no plan", "the camera has not found pear1, pear2")
        assert action[:4].tolist() == FRUIT["vision"]["gaze"]["still"]
        with pytest.raises(HormeError, match=r"pear1\[0\].* gave NaN"):
            robot.learn(400)


def test_a_fixed_camera_and_a_detector_of_your_own(dot):
    assert check(read_purpose(dot))["observation"]["dot"] == pytest.approx([0.1, 0.05, 0], abs=0.001)
    with horme.Robot(dot) as robot:
        assert robot.learn(600).evaluate(3)["home"]["competence"] == 1


def test_opening_a_memory_does_not_import_its_detector(dot):
    horme.Robot(dot).save(memory := dot.parent / "memory")
    Path(dot.parent, "dot.py").write_text("raise RuntimeError('imported')")
    policy = horme.load(memory).pursue("home")
    with pytest.raises(HormeError, match=r"purpose.yaml:3: Cannot make the detector.*imported"):
        policy(np.zeros((100, 100, 3), np.uint8))


def test_a_missing_extra_is_named(dot):
    dot.write_text(DOT_PURPOSE.replace("dot.py:Bright", "huggingface").replace("{label: spot}", "{}"))
    script = "import sys; sys.modules['transformers'] = None; from horme.cli import main; main()"
    run = subprocess.run([sys.executable, "-c", script, "check", dot], capture_output=True, text=True)
    assert run.returncode == 2 and ".[detection]" in run.stderr


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("image: observation", "image: observaton", "yaml:3: .* no 'observaton' .* Did you mean"),
        ("  position: [0, 0, 1]\n", "", "yaml:3: 'vision' has no 'position'"),
        ("[0, 0, 1]", "[0, 1]", r"yaml:5: .* must be \[x, y, z\]"),
        ("0.49", "60", "yaml:7: .* radians"),
        ("size: 0.04", "size: big", "yaml:9: .* a length above 0"),
        ("label: spot}", "lable: spot}", "yaml:9: unknown key 'lable'"),
        ("dot.py:Bright", "colour", "yaml:9: 'dot' has no 'colour'"),
        ("dot.py:Bright", "color", "yaml:10: unknown detector 'color'. Did you mean 'colour'"),
        ("args: {label", "args: {name", "yaml:3: Cannot make the detector .* 'name'"),
        ("Bright\n  args: {label: spot}", "Wrong", "yaml:3: .* must return a list of"),
    ],
)
def test_faults_are_located(dot, old, new, message):
    dot.write_text(DOT_PURPOSE.replace(old, new, 1))
    with pytest.raises(HormeError, match=message):
        check(read_purpose(dot))


@pytest.mark.parametrize(
    ("keys", "value", "message"),
    [
        (("gaze", "actions"), [4, 4], "two places of pan and tilt"),
        (("gaze", "still"), [0, 0, 0, 0, 1], "make 7"),
        (("gaze", "limits", "high"), [3, 3], "`limits` must lie within the action space"),
        (("angles",), [0, 1], "since the camera turns"),
        (("hand",), "grip", r"'grip' has shape \(\)"),
        (("objects", "hand"), {"size": 1, "colour": [1, 2, 3]}, "'hand' is in the observation already"),
        (("objects", "pear", "colour"), [150, 12, 32], "cannot tell 'pear' from 'apple'"),
        (("objects", "pear", "colour"), [0, 0, 300], "from 0 to 255"),
    ],
)
def test_a_camera_that_does_not_suit_the_world_is_refused(keys, value, message):
    with pytest.raises(HormeError, match=message):
        check(read_purpose(changed("vision", *keys, to=value)))


def test_an_episode_too_short_to_look_round_is_refused():
    with horme.Robot(FRUIT | {"episode_steps": 1}) as robot, pytest.raises(HormeError, match="looking round"):
        robot.learn(10)
