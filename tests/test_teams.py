"""Teams: who does what is learned, in worlds of continuous and of discrete actions."""

from functools import partial
from pathlib import Path

import numpy as np
import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test
from teams import is_delivered, success
from teams_worlds import Couriers, Exits, Plotter

from horme.envs.two_arms import TwoArms
from horme.report import write_report
from horme.social.teams import Team, load

EXAMPLE = Path(__file__).parents[1] / "examples" / "two_arms.yaml"
POST = {"missions": {"deliver": "parcel == door"}}
PEN = {
    "features": {"x": "observation[0]", "y": "observation[1]"},
    "domains": {"across": {}, "down": {"features": {"x": "observation[1]", "y": "observation[0]"}}},
}
DOT = {"goal": "abs(x - at[0]) < 0.05 and abs(y - at[1]) < 0.05", "for_any": {"at": [[0.7, -0.7], [-0.7, 0]]}}


def play(policy, env, seed=0):
    """Yields after each step."""
    observations, _ = env.reset(seed=seed)
    while env.agents:
        observations, *_ = env.step(policy(observations, env.agents))
        yield


@pytest.fixture(scope="module")
def arms(tmp_path_factory):
    """The folder of two arms that have practised."""
    Team(EXAMPLE, seed=1).learn(3000, out=(folder := tmp_path_factory.mktemp("arms")))
    return folder


@pytest.fixture(scope="module")
def plotter(tmp_path_factory):
    Team(PEN | {"missions": {"dot": DOT}}, env=Plotter).learn(
        900, out=(folder := tmp_path_factory.mktemp("pen"))
    )
    return folder


def test_the_two_arms_keep_to_pettingzoos_rules():
    parallel_api_test(TwoArms(["block", "apple"]), num_cycles=30)
    parallel_seed_test(partial(TwoArms, max_cycles=30))
    assert TwoArms().action_space("gantry").shape != TwoArms().action_space("crane").shape


def test_neither_arm_reaches_the_other_end():
    env = TwoArms(max_cycles=50)
    env.reset(seed=0)
    while env.agents:
        seen, *_ = env.step({"gantry": [1, -0.5, 1, 0], "crane": [0, 0, 0, 3, -3]})
    assert seen["gantry"]["hand"][0] == pytest.approx(0.07, abs=0.005)
    assert np.hypot(*seen["crane"]["hand"][:2] - [0.5, 0.2]) == pytest.approx(0.57, abs=0.005)


@pytest.mark.parametrize(
    ("tray", "giver", "taker"), [("east", "gantry", "crane"), ("west", "crane", "gantry")]
)
def test_the_arms_hand_the_block_over_in_whichever_direction_it_must_go(arms, tray, giver, taker):
    team, env, roles = load(arms), TwoArms(tray=tray, max_cycles=130), {}
    assert success(team, env, is_delivered, episodes=5) >= 0.8
    policy = team.pursue("deliver")
    for _ in play(policy, env):
        roles |= dict.fromkeys(pair for pair in policy.roles.items() if pair[1] != "wait")
    assert list(roles) == [(giver, "hand over block"), (giver, "step back"), (taker, "place block")]
    assert policy.status == "met"


@pytest.mark.parametrize("still", ["gantry", "crane"])
def test_one_arm_alone_fails(arms, still):
    assert success(load(arms, mode="independent"), TwoArms(), is_delivered, episodes=2, still=still) == 0


def test_the_arms_meet_a_new_goal_and_say_when_they_cannot(arms):
    team, env = load(arms), TwoArms(tray="east")
    list(play(team.pursue("block[0] > 0.3 and block[2] > 0.15"), env))
    x, _, z = env.data.body("block").xpos
    assert x > 0.3 and z > 0.15
    next(play(policy := team.pursue("block[0] > 2"), env))
    assert policy.status == "no plan" and "no relay of members" in policy.reason


def test_members_adopt_goals_that_they_see_a_peer_reach():
    make = partial(Couriers, [(0, 4), (0, 4)])
    keen, aloof = (
        Team({}, env=make, adopt=adopt).learn(500).roster.members.values() for adopt in (True, False)
    )
    assert all(member.notes.matched for member in keen)
    assert not any(member.notes.adopted or member.notes.admired for member in aloof)


def test_the_report_shows_roles_and_reach(arms):
    page = write_report(arms).read_text()
    for words in ("2 members that work together", "hand over block", "crane: block", "handed over at"):
        assert words in page


def test_three_couriers_learn_where_their_beats_meet(tmp_path):
    make = partial(Couriers, [(0, 2), (2, 5), (5, 7)])
    team = Team(POST, env=make, seed=1).learn(3500, out=tmp_path)
    assert success(team, make(), lambda env: env.parcel == env.door, episodes=8) == 1
    handed = {(deed["member"], *deed["place"]) for deed in team.roster.ledger.deeds[-30:] if "place" in deed}
    assert handed == {("ada", 2), ("bo", 2), ("bo", 5), ("cy", 5)}
    assert "bo: parcel" in write_report(tmp_path).read_text()


@pytest.mark.parametrize("mode", ["together", "independent"])
def test_members_that_finish_early_each_meet_their_own_goal(mode):
    team = Team({"missions": {"leave": "me == 7"}}, env=Exits, mode=mode).learn()
    assert team.standing()["leave"]["verdict"] == "competent"
    assert team.evaluate(5)["leave"]["competence"] == 1
    env = Exits()
    counts = {len(env.agents) for _ in play(team.pursue(), env)}
    assert list(env.at) == [7, 7, 7] and counts & {1, 2}


def test_each_clause_goes_to_the_member_that_can_meet_it(plotter):
    env, policy = Plotter(), load(plotter).pursue("dot", at=[0.3, 0.8])
    list(play(policy, env))
    assert env.pen == pytest.approx([0.3, 0.8], abs=0.05)
    assert "at[0]" in policy.roles["across"] and "at[1]" in policy.roles["down"]


def test_a_member_keeps_to_its_own_alternative(plotter):
    env, policy = Plotter(), load(plotter).pursue("x > 0.8 or y > 0.8")
    list(play(policy, env))
    assert sum(env.pen > 0.8) == 1 and sorted(policy.roles.values())[1] == "wait"


def test_a_team_obeys_a_new_purpose_of_stages_priorities_and_avoidances(plotter):
    missions = {
        "corner": {"goal": ["x > 0.7 and y > 0.7", "x < -0.7 and y > 0.7"], "priority": 2},
        "foot": {"goal": "y < -0.9", "trigger": "x < -0.7"},
    }
    team = load(plotter, purpose=PEN | {"missions": missions, "avoid": {"edge": "y < -0.5"}})
    env, policy = Plotter(), team.pursue()
    env.limit = 70
    served, path = zip(*((policy.desire, env.pen.copy()) for _ in play(policy, env)), strict=True)
    assert list(dict.fromkeys(served)) == ["corner", "foot"]
    assert (np.array(path) > 0.7).all(1).any() and np.array(path)[:, 1].min() > -0.5
    assert "edge" in policy.reason


def test_a_loaded_team_goes_on_as_the_saved_one_would(tmp_path):
    make = partial(Couriers, [(0, 2), (2, 4)])
    team = Team(POST, env=make).learn(300, out=tmp_path / "a")
    team.evaluate(2)
    team.learn(200, out=tmp_path / "a")
    Team(POST, env=make).learn(300, out=tmp_path / "b")
    load(tmp_path / "b", env=make).learn(200, out=tmp_path / "b")
    assert team.steps == 500
    assert len({(tmp_path / name / "arrays.safetensors").read_bytes() for name in "ab"}) == 1
