"""The cases of `wide.py` for other libraries, sweeps and other robots."""

import json
from concurrent.futures import Future
from contextlib import nullcontext
from pathlib import Path
from unittest import mock

import numpy as np
from gymnasium import spaces
from scaling import case, horme_command
from teams_worlds import Crowd
from wide_yard import Yard, yard

import horme
from horme.interplay import GoalEnv, Predictor, RewardEnv


@case("`Predictor.predict`", "worlds in a batch, from 8")
def predictor(scale):
    model, world = Predictor(horme.Robot(yard()).learn(300), "rake"), Yard()
    world.reset(seed=0)
    batch = world.scatter(8 * scale)
    return lambda: [model.predict(batch, episode_start=step == 0) for step in range(20)]


@case("`GoalEnv.compute_reward`", "goals in a batch, from 256")
def goal_env(scale):
    env, goals = GoalEnv(yard()), np.random.default_rng(0).random((2, 256 * scale, 2))
    return lambda: [env.compute_reward(*goals) for _ in range(1000)]


@case("`RewardEnv.step`", "desires, from 5")
def reward_env(scale):
    env = RewardEnv(yard(missions={f"m{n}": f"rake[0] > {n / 100}" for n in range(5 * scale)}), dense=True)
    env.reset(seed=0)
    return lambda: [env.step(np.ones(2)) for _ in range(200)]


class Cluster:
    """Four workers whose runs take no time, which leaves a sweep's own work to be timed."""

    def nthreads(self):
        return [1] * 4

    def get_executor(self, pure):
        return self

    def submit(self, _, run, protocol, keeps_memory):
        scores = np.random.default_rng(run.seed).random(protocol.points).tolist()
        result = {"score": scores[-1], "desires": {"rake": scores[-1]}, "steps": 1000, "resets": 25}
        (future := Future()).set_result((result | {"curve": list(enumerate(scores))}, None))
        return future


def sweep_command(*options):
    Path("yard.json").write_text(json.dumps(yard()))

    @mock.patch("horme.cluster.connect", lambda *_, **__: nullcontext(Cluster()))
    def command():
        horme_command("sweep", "yard.json", "--out", "sweep", "--steps", 1000, "--points", 5, *options)

    return command


@case("`horme sweep`, without its runs", "seeds, from 40")
def sweep_seeds(scale):
    return sweep_command("--seeds", 40 * scale)


@case("`horme sweep`, without its runs, carrying 30 MB", "settings, from 4")
def sweep_settings(scale):
    Path("meshes").write_bytes(bytes(30 * 2**20))
    return sweep_command("--carry", "meshes", "--vary", f"args.dials={','.join(map(str, range(4 * scale)))}")


class Porters(Crowd):
    """Each porter drags the crates that it is near."""

    limit = 40
    actions = spaces.Box(-1, 1, (2,), np.float32)

    def __init__(self, porters, crates):
        self.possible_agents, self.crates = list(range(porters)), [f"crate{n}" for n in range(crates)]
        self.sensors = spaces.Dict({name: spaces.Box(-1, 1, (2,), float) for name in ["me", *self.crates]})

    def begin(self, rng):
        self.at = rng.uniform(-0.5, 0.5, (len(self.agents), 2))
        self.loads = rng.uniform(-0.5, 0.5, (len(self.crates), 2))

    def move(self, agent, action):
        is_near = np.linalg.norm(self.loads - self.at[agent], axis=1, keepdims=True) < 0.2
        self.loads = (self.loads + 0.1 * action * is_near).clip(-1, 1)
        self.at[agent] = (self.at[agent] + 0.1 * action).clip(-1, 1)

    def sense(self, agent):
        return {"me": self.at[agent].copy(), **dict(zip(self.crates, self.loads, strict=True))}


def team(porters, crates):
    from horme.social.teams import Team

    purpose = {"missions": {"stow": "distance(crate0, [0.6, 0.6]) < 0.2"}}
    return Team(purpose, env=Porters(porters, crates))


@case("`Team.learn`", "members, from 3")
def team_members(scale):
    porters = team(3 * scale, 2)
    return lambda: porters.learn(1200)


@case("`Team.learn`", "objects, from 2")
def team_objects(scale):
    porters = team(2, 2 * scale)
    return lambda: porters.learn(1000)


@case("`Team.evaluate`", "members, from 3")
def team_evaluate(scale):
    porters = team(3 * scale, 2)
    porters.mode = "independent"  # all practise at once
    porters.learn(300).mode = "together"
    return lambda: porters.evaluate(3)


def guidance(**settings):
    from horme.envs.blueprint import Blueprint
    from horme.social.guidance import Guidance, Settings

    plan, purpose = Blueprint(), Path(__file__).parents[1] / "examples/build.yaml"
    settings = Settings(**{"guiding_steps": 400, "modelling_steps": 400, "epochs": 3} | settings)
    pair = Guidance(purpose, "place", dynamics=plan.dynamics, heuristic=plan.place, settings=settings)
    return lambda: pair.learn(1)


@case("A round of guidance", "steps in a frame, from 400")
def guidance_steps(scale):
    return guidance(guiding_steps=400 * scale, modelling_steps=400 * scale)


@case("A round of guidance", "messages, from 18")
def guidance_messages(scale):
    return guidance(messages=18 * scale)


@case("`Game.learn`, of signs", "rounds, from 5")
def signs_rounds(scale):
    from horme.social import signs

    game = signs.Game(signs.one_hot())
    return lambda: game.learn(5 * scale)


@case("`Game.judge`, of signs", "rounds of the trials, from 100")
def signs_measures(scale):
    from horme.social import signs
    from horme.social.signs.game import Trial

    game, shape = signs.Game(signs.one_hot(["a", "b", "c"])), (2, 3, 100 * scale)
    trial = Trial(np.ones(shape, bool), np.random.default_rng(0).random((*shape, 11, 2)))
    return lambda: game.judge(trial, trial)
