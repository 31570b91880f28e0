"""What `RewardEnv` and `GoalEnv` share: a world, opened and judged by a purpose."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from typing import Any

import gymnasium
import numpy as np

from horme.arrays import Array
from horme.errors import HormeError
from horme.motivation.state.tracking import Tracker
from horme.purpose import Desire, Like, read_purpose
from horme.robot import Robot
from horme.teaching.pupil import PurposeLike
from horme.world.faults import Mender
from horme.world.gym import open_world


class Judged(gymnasium.Env[Any, Any], ABC):
    """It is no `Wrapper`, since libraries would reach through one to the world's own `compute_reward`.

    Args:
        purpose: a path or a dict; or a robot, whose experience then supplies `{like:}` variables.
        goal: a desire's name or any condition.
        variables: values to fix. The others are drawn at each reset.
        dense: also charge for the distance from the goal, by its margin.
        env, domain, render_mode: as for `Robot`.

    Attributes:
        world: the environment inside.
    """

    def __init__(
        self,
        purpose: PurposeLike | Robot,
        goal: str | None = None,
        variables: Mapping[str, Any] | None = None,
        *,
        dense: bool = False,
        env: Any = None,
        domain: str | None = None,
        render_mode: str | None = None,
    ) -> None:
        self._given, self._dense, self._remembered = dict(variables or {}), dense, np.empty(0)
        if isinstance(purpose, Robot):
            wanted, domain = purpose.purpose, domain or purpose.domain
            self._remembered = purpose.mind.experience.rows.copy()
        else:
            wanted = read_purpose(purpose)
        if (spec := wanted.world(domain)).vision:
            raise HormeError(
                "A purpose with `vision` cannot serve as a reward. Use one that reads the state."
            )
        self._world = open_world(spec, env, render_mode=render_mode)
        self.world, self.action_space = self._world.env, self._world.env.action_space
        self.render_mode = getattr(self.world, "render_mode", None)
        self.metadata = getattr(self.world, "metadata", self.metadata)
        self._draws, self._mender = np.random.default_rng(), Mender(self._world.layout)
        with ExitStack() as failing:
            failing.callback(self.close)
            self._scope = wanted.bind(self._world.layout, domain)
            self._desires = self._choose(goal)
            self.observation_space = self._set_up()
            failing.pop_all()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is not None:
            # With the world's own seed, goals would follow starts.
            self._draws = np.random.default_rng([seed, 1])
        self._world.is_moving = True
        observation, info = self.world.reset(seed=seed, **{"options": options} if options else {})
        self._trackers = [
            Tracker(d, d.draw(self._draws, self._remembered, self._given)) for d in self._desires
        ]
        self._steps = 0
        info = self._perceive(observation, False, info)
        return self._observation(observation), info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, paid, terminated, truncated, info = self.world.step(action)
        self._steps += 1
        terminated, truncated = bool(terminated), bool(truncated or self._steps == self._world.time_limit)
        info = self._perceive(observation, terminated, info)
        info |= {"world_reward": paid, "terminated": terminated, "truncated": truncated}
        observation = self._observation(observation)
        return observation, self._reward(observation), terminated, truncated, info

    def render(self) -> Any:
        return self.world.render()

    def close(self) -> None:
        self._world.close()

    @abstractmethod
    def _set_up(self) -> gymnasium.Space[Any]:
        """The observation space."""

    @abstractmethod
    def _observation(self, observation: Any) -> Any: ...

    @abstractmethod
    def _reward(self, observation: Any) -> float: ...

    def _choose(self, goal: str | None) -> list[Desire]:
        """The goal and then the avoidances or, given no goal, all desires."""
        desires = list(self._scope.desires.values())
        if goal is None and self._given:
            raise HormeError("Variables belong to a goal. Name the goal too.")
        if goal is not None:
            if (own := self._scope.goal(goal, self._given)).role == "avoid":
                raise HormeError(f"'{own.name}' is something to avoid. Name a mission or a need.")
            desires = [own, *(desire for desire in desires if desire.role == "avoid")]
        if not desires:
            raise HormeError("The purpose has no desires, so nothing would pay. Add one, or give a goal.")
        for desire in desires:
            for name, variable in desire.variables.items():
                if isinstance(variable, Like) and name not in self._given and not len(self._remembered):
                    raise HormeError(
                        f"'{name}' of '{desire.name}' is drawn from experience. Fix its value, or pass a "
                        "robot that has practised in place of the purpose."
                    )
        return desires

    def _perceive(self, observation: Any, terminated: bool, info: Mapping[str, Any]) -> dict[str, Any]:
        row = self._mender.mend(self._world.layout.flatten(observation, terminated), self._steps)
        self._previous: Array = self._row if self._steps else row
        self._row: Array = row
        for tracker in self._trackers:
            tracker.observe(row, self._previous)
        return dict(info) | {
            "is_success": all(
                is_met(each) for each in self._trackers if each.desire.is_sought and each.active
            ),
            "broke": [t.desire.name for t in self._trackers if t.desire.role == "avoid" and pays(t)],
        }


def is_met(tracker: Tracker) -> bool:
    """A goal to hold forever is met for as long as it is true."""
    return tracker.held >= (tracker.desire.hold or 1)


def pays(tracker: Tracker) -> bool:
    return is_met(tracker) and tracker.active


def joined(values: Iterable[Array]) -> Array:
    return np.concatenate([np.empty(0), *map(np.ravel, values)])


def unbounded(size: int) -> gymnasium.spaces.Box:
    return gymnasium.spaces.Box(-np.inf, np.inf, (size,), np.float64)
