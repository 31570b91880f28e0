"""A Gymnasium environment seen as rows and codes, with its reward and info left behind."""

from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode

from horme.arrays import Array
from horme.errors import HormeError
from horme.world.actions import Actions
from horme.world.extras import missing_extra
from horme.world.layout import Layout
from horme.world.making import TEAM_HINT, make_env, wrap
from horme.world.offscreen import (
    IF_OFFERED,
    OFFSCREEN_HINT,
    check_window,
    is_safe_to_draw,
    prepare_offscreen,
    undisturbed,
)
from horme.world.spec import WorldSpec
from horme.world.vector import Copies
from horme.world.vision import Interest, senses
from horme.world.vision.spaces import learners_spaces


class World:
    """An open world. `open_world` makes one."""

    def __init__(self, env: Any, spec: WorldSpec, *, ours: bool) -> None:
        with spec.blaming("env"):
            _check_interface(env)
        observations, actions = learners_spaces(env, spec)
        with spec.blaming("env"):
            self.layout, self.actions = Layout.of(observations), Actions.of(actions)
        self._spec, self._senses, episode_steps = spec, senses(None), spec.episode_steps
        self.time_limit: int | None = min(filter(None, (episode_steps, *_own_limits(env))), default=None)
        self.fps: float = getattr(env, "metadata", {}).get("render_fps") or 30
        self._env = env
        self.copies = env if isinstance(env, Copies) else None
        self._episode_steps = episode_steps
        self._ours = ours
        self._steps = 0
        self.is_moving = False  # it is owed a `stop`
        self.has_terminated = False  # at the latest step
        *_, self._core = _layers(env)
        # A world that runs on by itself says, after each step, whether that `missed` its moment.
        self.is_real_time = bool(getattr(self._core, "metadata", {}).get("real_time"))

    @property
    def missed(self) -> bool:
        """Whether the latest step was not the one asked for, so that nothing may be learned from it."""
        return self.is_real_time and bool(getattr(self._core, "missed", False))

    @property
    def notices(self) -> list[str]:
        """What listening to a robot has found amiss."""
        return getattr(self._core, "notices", []) if self.is_real_time else []

    @property
    def env(self) -> Any:
        """The environment itself: for those who test the robot, and never for the learner."""
        return self._env

    def reset(self, seed: int, interest: Interest | None = None) -> Array:
        """Start an episode and return its first row, once a camera has looked round for the `interest`."""
        row = self.begin(seed, interest)
        while self.is_searching:
            row = self.glance()
        return row

    @property
    def is_searching(self) -> bool:
        return self._senses.is_searching

    def glance(self) -> Array:
        """A step of the camera's first look round, in which the rest of the robot keeps still."""
        row, terminated, truncated = self.step(self.actions.nought)
        if terminated or truncated:
            with self._spec.blaming("vision"):
                raise HormeError(
                    f"The episode ended at step {self._steps}, while the camera was looking round. "
                    "Allow more `episode_steps`, narrow the gaze's `area`, or check its `still`."
                )
        return row

    def begin(self, seed: int, interest: Interest | None = None) -> Array:
        """Start an episode, and take no step."""
        self._steps, self.is_moving, self._senses = 0, True, senses(self._spec, interest)
        observation, _ = _answer("reset", self._env.reset(seed=int(seed)), "observation", "info")
        return self.layout.flatten(self._senses.see(observation))

    def step(self, code: Array) -> tuple[Array, bool, bool]:
        """Act once. Returns the next row, whether the episode ended, and whether it ran out of time."""
        answer = self._env.step(self._senses.command(self.actions.to_world(code)))
        observation, _, terminated, truncated, _ = _answer(
            "step", answer, "observation", "reward", "terminated", "truncated", "info"
        )
        self._steps += 1
        if np.size(terminated) != 1 or np.size(truncated) != 1:
            raise HormeError("The world's step must give one truth each for terminated and truncated.")
        out_of_time = self._episode_steps is not None and self._steps >= self._episode_steps
        observation, terminated = self._senses.see(observation), bool(terminated)
        self.has_terminated = terminated
        out_of_time |= bool(self._senses.obstacle and self._senses.is_searching)
        return self.layout.flatten(observation, terminated), terminated, bool(truncated) or out_of_time

    @property
    def renders(self) -> bool:
        """Whether the world was made to give frames."""
        return getattr(self._env, "render_mode", None) == "rgb_array"

    @property
    def renders_harmlessly(self) -> bool:
        """Whether frames can be taken during practice without changing or ending it."""
        return self.renders and is_safe_to_draw(self._env)

    def frame(self) -> Array:
        """A picture of the world after the last reset or step, uint8[height, width, 3]."""
        try:
            with undisturbed(self._env):
                picture = self._env.render()
        except Exception as error:  # every graphics library has its own errors
            cause = missing_extra(error) or f"{type(error).__name__}: {error}. {OFFSCREEN_HINT}"
            raise HormeError(f"The world cannot render. {cause}") from error
        if np.ndim(picture) != 3:
            raise HormeError("The world gave no picture. Its render() must return one in 'rgb_array' mode.")
        return np.array(picture, np.uint8)

    def stop(self) -> None:
        """Call the environment's own `stop`, if it has one: no action is known to be safe for every robot."""
        was_moving, self.is_moving = self.is_moving, False
        stops = (getattr(layer, "stop", None) for layer in _layers(self._env))
        if was_moving and (stop := next(filter(callable, stops), None)):
            stop()

    def close(self, *, whoever_made_it: bool = False) -> None:
        """Stop the environment, and close it if horme made it. Closing again does nothing."""
        closes, self._ours = self._ours or whoever_made_it, False
        try:
            self.stop()
        finally:
            if closes:
                _close(self._env)


def open_world(spec: WorldSpec, env: Any = None, *, render_mode: str | None = None) -> World:
    """Open the world that `spec` names.

    `env`, an instance or a factory that takes no arguments, stands in for `spec.env`, `spec.args` and
    `render_mode`. The spec's wrappers and `episode_steps` still apply.
    """
    if render_mode in ("rgb_array", IF_OFFERED) or spec.vision:
        prepare_offscreen()
    if isinstance(env, str):
        raise HormeError(f"env= takes a world or a factory. Put its name in the purpose, as `env: {env}`.")
    ours = env is None or is_factory(env)
    if ours:
        env = make_env(spec, render_mode) if env is None else env()
    try:
        if render_mode == "human":
            check_window(env)
        if isinstance(env, gymnasium.vector.VectorEnv):
            _check_plain(spec)
            env = Copies(env)
        env = wrap(env, spec)
        return World(env, spec, ours=ours)
    except BaseException:
        if ours:
            _close(env)
        raise


def is_factory(env: Any) -> bool:
    return callable(env) and (isinstance(env, type) or not hasattr(env, "step"))


def _close(env: Any) -> None:
    if hasattr(env, "close"):
        env.close()


def _check_plain(spec: WorldSpec) -> None:
    if key := "wrappers" if spec.wrappers else "vision" if spec.vision else None:
        with spec.blaming(key):
            raise HormeError(
                f"`{key}` needs a single world, and this is a vector environment. "
                "Give a single one, and make a fleet of it with `--copies`."
            )


def _check_interface(env: Any) -> None:
    if hasattr(env, "possible_agents") and callable(getattr(env, "action_space", None)):
        raise HormeError(f"The world has several agents, and a robot is one. {TEAM_HINT}")
    if getattr(env, "metadata", {}).get("autoreset_mode") in (AutoresetMode.SAME_STEP, "SameStep"):
        raise HormeError(
            "The world resets itself within the step that ends an episode, which hides the last observation. "
            "Turn its autoreset off."
        )
    needed = ("observation_space", "action_space", "reset", "step")
    if missing := [name for name in needed if not hasattr(env, name)]:
        raise HormeError(
            f"The world is a {type(env).__name__}, which has no {', '.join(missing)}. "
            "Give a Gymnasium environment, or a function that makes one."
        )


def _own_limits(env: Any) -> Iterator[int | None]:
    yield getattr(getattr(env, "spec", None), "max_episode_steps", None)
    if isinstance(env, Copies):
        yield env.time_limit
    # An environment that was not made from an id has no spec for TimeLimit to write in.
    for layer in _layers(env):
        if isinstance(layer, gymnasium.wrappers.TimeLimit):
            yield layer._max_episode_steps


def _layers(env: Any) -> Iterator[Any]:
    """The environment's wrappers, outermost first, and then what they wrap."""
    yield env
    while isinstance(env, gymnasium.Wrapper):
        yield (env := env.env)


def _answer(method: str, answer: Any, *parts: str) -> Any:
    if not isinstance(answer, tuple | list) or len(answer) != len(parts):
        raise HormeError(f"The world's {method} must return ({', '.join(parts)}), as in Gymnasium 1.")
    return answer
