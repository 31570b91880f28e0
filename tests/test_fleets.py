"""Several copies of a world feed one learner, and memories merge."""

import copy
import os
import signal
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv, VectorWrapper
from hypothesis import given, settings
from hypothesis import strategies as st
from test_cli import _project, cli, contents, data, purpose, quirk  # noqa: F401
from test_field_faults_episodes import Counter
from test_resuming import HALL, differences, hall
from toys import REACH, Cart, Grid, Plane, play, with_purpose

import horme
from horme import cluster
from horme.fleets import dispatch
from horme.memory.experience import Experience
from horme.motivation.practising import debriefing
from horme.motivation.state import competence
from horme.skills.effects import RESULTS, Effect, Manoeuvre

STACK = Path(__file__).parent.parent / "examples" / "stack.yaml"


@pytest.fixture(scope="module")
def workers():
    """A cluster to join, with no TLS, on loopback."""
    from distributed import LocalCluster

    options = {"threads_per_worker": 1, "dashboard_address": "127.0.0.1:0", "host": "127.0.0.1"}
    with LocalCluster(n_workers=2, scheduler_kwargs={"dashboard": False}, **options) as local:
        yield local.scheduler_address


@pytest.mark.parametrize("wrap", [lambda env: env, VectorWrapper])
@pytest.mark.parametrize("mode", AutoresetMode)
def test_no_step_crosses_a_reset_and_final_states_survive(mode, wrap):
    env = wrap(SyncVectorEnv([Counter, partial(Counter, 5)], autoreset_mode=mode))
    robot = horme.Robot({}, env=env).learn(61)
    episodes = [rows[:, 0].tolist() for rows, _ in robot.mind.experience.episodes()]
    assert all(counts == [*range(len(counts))] for counts in episodes)
    ended = [rows[-1, 0] for rows, _ in robot.mind.experience.episodes() if rows[-1, -1]]
    assert set(ended) == {3, 5} and len(ended) >= len(episodes) - 2
    assert 60 <= robot.steps == sum(map(len, episodes)) - len(episodes) <= 61
    assert robot.resets == len(episodes)


def test_a_world_that_is_batched_by_nature_is_never_reset_in_part():
    env = gym.make_vec("CartPole-v1", 4, vectorization_mode="vector_entry_point")
    robot = horme.Robot({}, env=env).learn(200)
    experience = robot.mind.experience
    rows, steps = experience.rows, experience.steps()
    assert np.allclose(rows[steps + 1, 0], rows[steps, 0] + 0.02 * rows[steps, 1], atol=1e-6)
    assert robot.resets > 4 and robot.mind.time_limit == 500


def test_a_vector_teaches_a_skill_and_counts_every_step():
    env = SyncVectorEnv([Plane] * 4)
    robot = horme.Robot(REACH, env=env).learn(1003)
    assert robot.steps == sum(each.steps for each in env.envs) == 1000
    assert robot.standing()["reach"]["tests"] > 5
    assert robot.evaluate(10)["reach"]["competence"] == 1


def test_a_vector_teaches_operators_and_effects():
    walker = horme.Robot(HALL, env=SyncVectorEnv([hall] * 3)).learn(1500)
    assert walker.do("x == 7 and y == 1").met
    builder = horme.Robot(STACK, env=SyncVectorEnv([lambda: horme.Robot(STACK).world.env] * 2)).learn(1500)
    assert next(iter(builder.evaluate(5).values()))["competence"] >= 0.8


def test_an_error_in_a_vector_loses_no_step(tmp_path):
    env = SyncVectorEnv([Plane] * 2)
    env.envs[1].pay = lambda: 1 / (env.envs[1].steps - 11)
    with pytest.raises(ZeroDivisionError):
        horme.Robot(REACH, env=env).learn(100, out=tmp_path / "m")
    assert horme.load(tmp_path / "m").steps == 20


class Braked(Plane):
    def stop(self):
        with Path("calls").open("a") as calls:
            calls.write("stop ")

    def close(self):
        with Path("calls").open("a") as calls:
            calls.write("close ")


@pytest.fixture
def ctrl_c():
    """Tests that run in the background hand down an ignored SIGINT."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield partial(signal.raise_signal, signal.SIGINT)
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_stops_the_copies_before_it_closes_them(ctrl_c):
    robot = horme.Robot(REACH, env=AsyncVectorEnv([Braked] * 2, context="spawn"))
    Path("calls").write_text("")
    with pytest.raises(KeyboardInterrupt):
        robot.learn(out="m", minutes=1, progress=lambda _: ctrl_c())
    assert Path("calls").read_text().split() == ["stop", "stop", "close", "close"]
    assert horme.load("m").steps == robot.steps > 0


def test_a_link_that_ctrl_c_breaks_is_no_crash(ctrl_c):
    def pay():
        if env.envs[1].steps == 11:
            ctrl_c()
            raise BrokenPipeError
        return 0

    env = SyncVectorEnv([Plane, partial(Plane, pay=pay)])
    with pytest.raises(KeyboardInterrupt):
        horme.Robot(REACH, env=env).learn(100, out="m")
    assert horme.load("m").steps == 20


@pytest.mark.filterwarnings("ignore:.*ERROR")
def test_the_error_of_a_copy_in_another_process_is_the_one_raised():
    env = AsyncVectorEnv([Braked, partial(Braked, pay=partial(divmod, 1, 0))], context="spawn")
    with pytest.raises(ZeroDivisionError):
        horme.Robot(REACH, env=env).learn(100)


@pytest.mark.parametrize("mode", ["sync", "vector_entry_point"])
def test_a_vector_keeps_the_time_limit_that_it_was_given(mode):
    env = gym.make_vec("CartPole-v1", 2, mode, max_episode_steps=900)
    assert horme.Robot({}, env=env).mind.time_limit == 900


def test_the_workers_do_not_change_what_is_learned(workers):
    quirk("if not self.clock and self.dot[0] > 0.15: return {'dot': self.dot * np.nan}")
    here = data("learn dot.yaml --out here --steps 603 --copies 4 --workers 1")
    there = data(f"learn dot.yaml --out there --steps 603 --copies 4 --scheduler {workers}")
    assert here["steps"] == there["steps"] == 603
    assert not differences("here", "there")
    assert data("eval there --episodes 10")["desires"]["go"]["competence"] == 1


def test_operators_come_out_the_same_on_workers(workers, tmp_path):
    lake = {
        "env": "FrozenLake-v1",
        "args": {"is_slippery": False},
        "missions": {"cross": "observation == 15"},
    }
    for name in "ab":
        robot = horme.Robot(lake).learn(500, fleet=horme.Fleet(3, scheduler=workers), out=tmp_path / name)
    assert not differences(tmp_path / "a", tmp_path / "b")
    assert robot.do("cross").met


def test_an_interrupted_fleet_says_how_to_resume_as_a_fleet(workers, monkeypatch):
    def interrupt(*arguments):
        debriefing.debrief(*arguments)
        raise KeyboardInterrupt

    horme.Robot("dot.yaml").save("m")
    monkeypatch.setattr(dispatch, "debrief", interrupt)
    result = cli(f"learn dot.yaml --out m --minutes 1 --copies 1 --scheduler {workers}")
    assert result.exit_code == 130 and f"--copies=1 --scheduler={workers}" in result.stderr


def test_a_killed_worker_changes_nothing(workers, tmp_path):
    line = f"learn dot.yaml --steps 200 --copies 2 --scheduler {workers} --out"
    data(f"{line} whole")
    mark = str(tmp_path / "killed")
    quirk(
        f"if self.steps == 35 and os.getpid() != {os.getpid()} and not os.path.exists({mark!r}):",
        f"    open({mark!r}, 'w').close(), os._exit(1)",
    )
    data(f"{line} broken")
    assert Path(mark).exists() and not differences("whole", "broken")


def test_a_fault_on_a_worker_is_raised_here_and_the_memory_is_kept(workers):
    quirk("if self.steps > 45: raise ValueError('a loose cable')")
    with pytest.raises(ValueError, match="a loose cable"):
        cli(f"learn dot.yaml --out m --steps 500 --copies 2 --scheduler {workers}")
    assert 0 < horme.load("m").steps <= 90


def test_a_world_that_only_the_workers_cannot_open_says_so(workers):
    with Path("dot.py").open("a") as world:
        world.write(f"if os.getpid() != {os.getpid()}: open('mesh.stl')")
    result = cli(f"learn dot.yaml --out m --steps 50 --scheduler {workers}")
    assert result.exit_code == 2 and "mesh.stl" in result.stderr and "--carry" in result.stderr


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: horme.Fleet(0), "copies is 0"),
        (lambda: horme.Fleet(1001), "at most 1,000"),
        (lambda: horme.Fleet(2, workers=3), "Give more copies"),
        (lambda: horme.Robot({}, env=Plane).learn(9, fleet=4), "fleet is 4"),
        (lambda: horme.Robot({}, env=Plane()).learn(9, fleet=horme.Fleet()), "a function that makes one"),
        (lambda: horme.Robot({}, env=SyncVectorEnv([Plane])).learn(9, fleet=horme.Fleet()), "fleet already"),
        (lambda: horme.Robot({"wrappers": ["a:B"]}, env=SyncVectorEnv([Plane])), "needs a single world"),
    ],
)
def test_bad_fleets_are_refused_before_any_worker_starts(make, cause, monkeypatch):
    monkeypatch.delattr(cluster, "connect")
    with pytest.raises(horme.HormeError, match=cause):
        make()


BITS = st.lists(st.integers(0, 1), max_size=8)


@settings(derandomize=True, deadline=None)
@given(BITS, BITS, BITS)
def test_a_scout_s_tests_are_added_to_those_of_others(past, others, new):
    before, after = {"k": past[-6:]}, {"k": (past + new)[-6:]}
    alone, together = dict(before), {"k": (past + others)[-6:]}
    for own in (alone, together):
        debriefing._add_lists(own, before, after, 6)
    assert alone == after
    if len(past + new) < 6:
        assert together == {"k": (past + others + new)[-6:]}


def test_two_scouts_that_both_change_their_grip_change_it_once():
    one = np.ones(1)
    own = Effect("push", 0, Manoeuvre(one, one, one, one), results=[1], tries=1)
    before, after = copy.deepcopy(own), copy.deepcopy(own)
    after.styles[0][0] += 1
    after.restyle()
    after.styles[0][1] += 2
    for _ in range(2):
        debriefing._add_tries(own, before, after)
    assert own.manoeuvre.before == -1 and own.styles == [[0, 4], [2, 0]]


def test_a_scout_with_more_tries_than_are_kept_reports_all_its_latest():
    own = Effect("hold", 0, Manoeuvre(*np.ones((4, 1))), results=[0] * RESULTS, tries=RESULTS)
    before, after = copy.deepcopy(own), copy.deepcopy(own)
    after.results, after.tries = [1] * RESULTS, 2 * RESULTS + 3
    debriefing._add_tries(own, before, after)
    assert own.results == after.results


def test_merged_rules_join_what_neither_knew_alone():
    def world(start):
        return Grid(start, limit=4)

    west, east = (horme.Robot({}, env=world(line)).learn(300) for line in ("S.......", "....S..."))
    seen = [{*robot.mind.experience.rows[:, 1]} for robot in (west, east)]
    west.merge(east)
    assert {*west.mind.experience.rows[:, 1]} == seen[0] | seen[1] and east.steps == 300
    assert west.answer("x == 7")["chance"] > 0


def test_a_merged_memory_has_the_skills_of_both(tmp_path):
    aims = {"east": "hand[0] > 0.5", "far": "distance(puck, [0.5, 0.5]) < 0.2"}
    first, second = (
        horme.Robot({"missions": {name: goal}}, env=Plane, seed=seed).learn(steps)
        for seed, ((name, goal), steps) in enumerate(zip(aims.items(), (300, 1500), strict=True))
    )
    assert not first.mind.effects
    first.merge(second).save(tmp_path / "both")
    both = horme.load(tmp_path / "both", purpose={"missions": aims}, env=Plane)
    assert (both.steps, len(both.mind.experience.steps())) == (1800, 1800)
    assert both.standing()["far"] == second.standing()["far"]
    assert all(score["competence"] >= 0.8 for score in both.evaluate(10).values())
    assert both.learn(200).steps == 2000


def test_networks_and_domains_come_along(tmp_path):
    wish = {
        "missions": {"slow": {"goal": "norm(speed) < 0.01", "hold": "forever"}},
        "domains": {"a": {}, "b": {}},
    }
    novice = horme.Robot(wish, env=Cart, domain="a", seed=1).learn(60)
    horme.Robot(wish, env=Cart, domain="a").learn(600, out=tmp_path / "m")
    expert = horme.load(tmp_path / "m", env=Cart, domain="b").learn(30)
    lessons = horme.load(tmp_path / "m").mind.skills[0].lessons
    novice.merge(expert)
    assert lessons and [skill.lessons for skill in novice.mind.skills] == [lessons]
    assert [(each["name"], each["steps"]) for each in novice.domains] == [("a", 660), ("b", 630)]


def test_recordings_that_both_have_studied_are_not_taken_off_their_practice():
    actions = np.random.default_rng(0).integers(5, size=(5, 60))
    moves = iter(actions.flat)
    tapes = [{"observations": play(Grid("S...."), lambda _: next(moves), 0), "actions": a} for a in actions]
    first, second = (horme.Robot({}, env=Grid(at)).study(tapes).learn(60) for at in ("S....", "....S"))
    assert (first.merge(second).steps, first.resets, len(first.mind.experience.steps())) == (120, 2, 420)


@pytest.mark.parametrize("order", [1, -1])
def test_no_goal_stalls_for_the_steps_of_another_robot(order, monkeypatch, tmp_path):
    monkeypatch.setattr(competence, "PATIENCE", 300)
    wish = {"missions": {"east": "hand[0] > 0.5"}}
    pair = horme.Robot(wish, env=Plane).learn(400), horme.Robot({}, env=Plane, seed=1).learn(900)
    before = pair[0].standing()
    merged = with_purpose(horme.Robot.merge(*pair[::order]), tmp_path / "m", wish, env=Plane)
    assert merged.standing() == before and merged.learn().steps > 1300


@pytest.mark.parametrize("order", [1, -1])
def test_a_memory_without_domains_joins_the_latest(order):
    pair = horme.Robot({"domains": {"a": {}}}, env=Plane), horme.Robot({}, env=Plane, seed=1)
    merged = horme.Robot.merge(*(robot.learn(30) for robot in pair[::order]))
    assert [each["steps"] for each in merged.domains] == [60]


def test_an_episode_that_recurs_keeps_its_frequency():
    seldom, often = Experience(1, 1), Experience(1, 1)
    for experience in [seldom, *[often] * 5]:
        experience.begin(np.zeros(1))
        experience.extend(np.ones(1), np.ones(1))
    assert [seldom.add(often), seldom.add(often)] == [(4, 4), (0, 0)]


def test_merge_counts_a_common_past_once_and_loses_nothing():
    data("learn dot.yaml --out a --steps 300 --no-clips")
    data("learn dot.yaml --out b --steps 100 --seed 1 --no-clips")
    before = contents("a"), contents("b")
    assert data("merge a b --out c")["steps"] == 400
    assert [data("merge c a b --out c")[key] for key in ("steps", "resets")] == [400, 40]
    horme.Robot({}, env=Plane).learn(5, out="other")
    for line, cause in [
        ("merge a other --out d", "not memories of the same body"),
        ("merge a c --out b", "would be lost"),
        ("merge a --out d", "two or more"),
        ("merge a nowhere --out d", "does not exist"),
    ]:
        result = cli(line)
        assert result.exit_code == 2 and cause in result.stderr
    assert (contents("a"), contents("b")) == before and not Path("d").exists()
