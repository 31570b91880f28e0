"""Routes, and what a user of teams is told about bad input."""

from itertools import pairwise

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pettingzoo.utils import BaseParallelWrapper, parallel_to_aec
from teams_worlds import Couriers, Exits, Plotter
from test_teams import EXAMPLE, POST
from typer.testing import CliRunner

import horme
from horme.cli import app
from horme.memory import folder
from horme.social.teams import Team, load
from horme.social.teams.reach import Reach, Router


def reach_of(low, high):
    """That of a courier who has carried the parcel up and down its beat."""
    member = Team({}, env=Couriers).roster.first
    rows = np.zeros((2 * (high - low) + 1, member.mind.layout.size))
    rows[:, member.objects["parcel"][0]] = [*range(low, high), *range(high, low - 1, -1)]
    member.mind.experience.begin(rows[0])
    for row in rows[1:]:
        member.mind.experience.extend(member.mind.actions.nought, row)
    return Reach(member, "parcel")


def best(reaches, here, goal):
    return Router(reaches, None).best(np.array([here], float), np.array([[goal]], float))


@settings(max_examples=25, deadline=None, database=None, derandomize=True)
@given(st.lists(st.integers(2, 6), min_size=1, max_size=5), st.randoms(), st.booleans())
def test_a_route_keeps_each_member_to_its_ground_and_arrives(lengths, random, backwards):
    beats = list(pairwise(np.cumsum([0, *lengths]).tolist()))
    here, goal = (0, sum(lengths))[:: -1 if backwards else 1]
    random.shuffle(beats)
    reaches = {beat: reach_of(*beat) for beat in beats}
    for _ in beats:
        leg = best(reaches, here, goal)
        assert {here, leg.place[0]} == set(leg.member)
        here = leg.place[0]
    assert leg.is_last and here == goal


def test_a_failure_moves_the_hand_over_elsewhere():
    reaches = {"giver": reach_of(0, 6), "taker": reach_of(3, 9)}
    first = best(reaches, 0, 9).place
    reaches["taker"].note("take", first, False)
    second = best(reaches, 0, 9).place
    assert first != second and 3 <= first <= 6 and 3 <= second <= 6


def test_a_robot_given_a_teams_world_is_pointed_to_teams(tmp_path):
    with pytest.raises(horme.HormeError, match=r"horme\.social\.teams\.Team"):
        horme.Robot(POST, env=Couriers())
    result = CliRunner().invoke(app, ["learn", str(EXAMPLE), "--out", str(tmp_path / "out")])
    assert result.exit_code == 2 and "horme.social.teams.Team" in result.output
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("purpose", "options", "message"),
    [
        ({"env": "CartPole-v1"}, {}, "module:factory"),
        ({}, {"env": lambda: gymnasium.make("CartPole-v1")}, "use horme.Robot"),
        ({}, {"env": lambda: parallel_to_aec(Couriers())}, "aec_to_parallel"),
        ({}, {"env": Couriers, "mode": "independant"}, "Did you mean 'independent'"),
        ({}, {"env": Couriers, "seed": -1}, "seed is -1"),
        ({"domains": {"adda": {}}}, {"env": Couriers}, "Did you mean 'ada'"),
        ({"missions": {"go": "parcl == 1"}}, {"env": Couriers}, "as 'ada' sees"),
        ({"env": "horme.envs.two_arms:TwoArms", "args": {"meet": 1}}, {}, "meet must lie"),
    ],
)
def test_a_team_that_cannot_be_made_says_why(purpose, options, message):
    with pytest.raises(horme.HormeError, match=message):
        Team(purpose, **options)


def test_a_policy_says_what_is_wrong_with_its_input():
    team, env = Team(POST, env=Couriers), Couriers()
    with pytest.raises(horme.HormeError, match="reset returns"):
        team.pursue()(env.reset())
    with pytest.raises(horme.HormeError, match="no observation for the agent 'bob'"):
        team.pursue()(env.reset()[0], ["bob"])
    with pytest.raises(horme.HormeError, match="no mission or need"):
        Team({}, env=Couriers).pursue()
    policy = team.pursue()
    assert set(policy(env.reset()[0])) == {"ada", "bo", "cy"} and policy.status == "no plan"


def test_folders_and_worlds_are_not_mixed_up(tmp_path):
    Team({}, env=Exits).save(tmp_path / "team")
    horme.Robot({"env": "CartPole-v1"}).save(tmp_path / "robot")
    with pytest.raises(horme.HormeError, match="its agents were 0, 1, 2 and are now across, down"):
        load(tmp_path / "team", env=Plotter).learn(1)
    with pytest.raises(horme.HormeError, match="holds a robot memory"):
        Team({}, env=Exits).learn(1, out=tmp_path / "robot")
    with pytest.raises(horme.HormeError, match="holds a team memory"):
        horme.load(tmp_path / "team")


def test_a_world_that_fails_is_stopped_and_the_team_is_saved(tmp_path):
    class Brittle(Plotter):
        stops = 0

        def step(self, actions):
            if self.steps == 30:
                raise OSError("link lost")
            return super().step(actions)

        def stop(self):
            self.stops += 1

    with pytest.raises(OSError, match="link lost"):
        Team({}, env=(env := Brittle())).learn(100, out=tmp_path)
    assert env.stops == 1 and load(tmp_path).steps == 30


def test_a_member_that_joins_late_gets_its_turn_and_episode_steps_apply():
    class Late(Plotter):
        def reset(self, seed=None, options=None):
            observations, infos = super().reset(seed)
            self.agents = ["across"]
            return {"across": observations["across"]}, infos

        def step(self, actions):
            observations, *rest = super().step(actions)
            self.agents = list(self.possible_agents) if self.steps == 3 else self.agents
            return {agent: self.sense(agent) for agent in [*observations, *self.agents]}, *rest

    team = Team({"episode_steps": 10}, env=Late).learn(40)
    assert team.resets == 4
    assert [member.mind.steps for member in team.roster.members.values()] == [20, 14]


def test_a_wrappers_own_stop_is_called():
    class Braked(BaseParallelWrapper):
        stops = 0

        def stop(self):
            self.stops += 1

    Team({}, env=(env := Braked(Plotter()))).learn(2)
    assert env.stops == 1


def test_a_new_folder_holds_the_team_from_its_first_step(tmp_path):
    class Peeking(Plotter):
        def step(self, actions):
            saved.append(folder.is_memory(tmp_path))
            return super().step(actions)

    saved = []
    Team({}, env=Peeking).learn(2, out=tmp_path)
    assert saved == [False, True]


def test_a_member_with_no_domain_has_the_top_levels_features():
    purpose = {
        "features": {"x": "observation[0]"},
        "domains": {"down": {"features": {"x": "observation[1]"}}},
    }
    members = Team(purpose, env=Plotter).roster.members
    assert {name: member.objects["x"] for name, member in members.items()} == {"across": [0], "down": [1]}
