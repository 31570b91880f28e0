"""A PettingZoo parallel environment seen as rows and codes, with its rewards and infos left behind."""

from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

from horme.arrays import Array
from horme.errors import HormeError
from horme.world.actions import Actions
from horme.world.gym import is_factory
from horme.world.layout import Layout
from horme.world.making import make_part, wrap
from horme.world.spec import WorldSpec

MOST_MEMBERS = 32


class Commons:
    """The world that a team shares. `env`, an instance or a factory, stands in for the spec's.

    Attributes:
        spaces: each member's layout and actions. A member's name is its agent's id, as text.
        rows: what each member saw after the latest step or reset, those that have just left included.
        present: the members that are to act next. The episode is over when there are none.
        gone: those that have left this episode.
    """

    def __init__(self, spec: WorldSpec, env: Any) -> None:
        if spec.vision:
            with spec.blaming("vision"):
                raise HormeError("A team cannot use `vision`. Give its members positions instead.")
        self._ours, self.time_limit = env is None or is_factory(env), spec.episode_steps
        self._env = _make(spec) if env is None else env() if self._ours else env
        self._is_moving, self._steps = False, 0
        self.rows: dict[str, Array] = {}
        self.present: list[str] = []
        self.gone: set[str] = set()
        with ExitStack() as failing:
            failing.callback(self.close)
            self._env = env = wrap(self._env, spec)
            with spec.blaming("env"):
                _check_interface(env)
                self._ids = {str(agent): agent for agent in env.possible_agents}
                self.spaces = {name: _spaces(env, agent) for name, agent in self._ids.items()}
            failing.pop_all()

    def reset(self, seed: int) -> None:
        self._is_moving, self._steps, self.gone = True, 0, set()
        observations, _ = _answer("reset", self._env.reset(seed=seed), "observations", "infos")
        self.present = list(map(str, self._env.agents))
        self._see(observations, {}, self.present)
        if not self.present:
            raise HormeError("The world has no agents after a reset. Its reset must fill `agents`.")

    def step(self, codes: Mapping[str, Array]) -> None:
        actions = {self._ids[name]: self.spaces[name][1].to_world(codes[name]) for name in self.present}
        parts = "observations", "rewards", "terminations", "truncations", "infos"
        observations, _, terminations, truncations, _ = _answer("step", self._env.step(actions), *parts)
        self._steps += 1
        acted = self.present
        # Some worlds list an agent for one step more after it has ended.
        live = (
            agent for agent in self._env.agents if not (terminations.get(agent) or truncations.get(agent))
        )
        self.present = [] if self._steps == self.time_limit else list(map(str, live))
        self.gone |= {*acted} - {*self.present}
        self._see(observations, terminations, [*acted, *self.present])

    def stop(self) -> None:
        """Call the environment's own `stop`, if it has one: no action is known to be safe for every robot."""
        was_moving, self._is_moving = self._is_moving, False
        # Most wrappers pass on what they lack, but those that change the API do not.
        stops = (getattr(env, "stop", None) for env in (self._env, getattr(self._env, "unwrapped", None)))
        if was_moving and (stop := next(filter(callable, stops), None)):
            stop()

    def close(self) -> None:
        """Stop the environment, and close it if horme made it."""
        with ExitStack() as stack:
            if self._ours and hasattr(self._env, "close"):
                stack.callback(self._env.close)
            self.stop()

    def _see(self, observations: Any, terminations: Any, names: list[str]) -> None:
        self.rows = {}
        for name in dict.fromkeys(names):
            if name not in self._ids or (agent := self._ids[name]) not in observations:
                raise HormeError(
                    f"The world gave no observation for '{name}', or left it out of `possible_agents`. "
                    "Check it with pettingzoo.test.parallel_api_test."
                )
            self.rows[name] = self.spaces[name][0].flatten(observations[agent], bool(terminations.get(agent)))


def _make(spec: WorldSpec) -> Any:
    if not spec.env or not spec.env.rpartition(":")[0]:
        with spec.blaming("env"):
            raise HormeError(
                "A team's world is named as `module:factory` or `file.py:Class`, such as "
                "`env: horme.envs.two_arms:TwoArms`, or passed as env=. For a Gymnasium id, use "
                "horme.Robot."
            )
    return make_part(spec, "env", "world", spec.env, spec.args, {})


def _check_interface(env: Any) -> None:
    if hasattr(env, "agent_iter"):
        raise HormeError(
            "The world takes turns (PettingZoo's AEC API). Use its `parallel_env`, or the wrapper "
            "`pettingzoo.utils:aec_to_parallel`."
        )
    needed = ("possible_agents", "observation_space", "action_space", "reset", "step")
    if missing := [name for name in needed if not hasattr(env, name)]:
        raise HormeError(
            f"The world is a {type(env).__name__}, which has no {', '.join(missing)}. Give a PettingZoo "
            "parallel environment; for a Gymnasium one, use horme.Robot."
        )
    if not 0 < len(env.possible_agents) <= MOST_MEMBERS:
        raise HormeError(f"The world has {len(env.possible_agents)} agents. A team has 1 to {MOST_MEMBERS}.")


def _spaces(env: Any, agent: Any) -> tuple[Layout, Actions]:
    try:
        return Layout.of(env.observation_space(agent)), Actions.of(env.action_space(agent))
    except HormeError as error:
        raise HormeError(f"For '{agent}': {error}") from None


def _answer(method: str, answer: Any, *parts: str) -> Any:
    if not isinstance(answer, tuple | list) or len(answer) != len(parts):
        raise HormeError(f"The world's {method} must return ({', '.join(parts)}), as in PettingZoo.")
    return answer
