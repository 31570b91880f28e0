"""A world's spaces as the learner meets them: objects in place of images, and no say in the gaze."""

from typing import Any

import numpy as np
from gymnasium import spaces

from horme.errors import HormeError, nearest
from horme.world.spec import GazeSpec, VisionSpec, WorldSpec
from horme.world.vision import choosing


def learners_spaces(env: Any, spec: WorldSpec) -> tuple[Any, Any]:
    """The spaces of observations and of actions. A `vision` that does not suit the world is refused."""
    observations, actions, vision = env.observation_space, env.action_space, spec.vision
    if vision:
        with spec.blaming("vision"):
            observations = _observations(observations, vision)
            actions = _actions(actions, vision.gaze) if vision.gaze else actions
        choosing.detector(spec)  # one that cannot be made is refused before the robot moves
    return observations, actions


def _observations(space: Any, vision: VisionSpec) -> spaces.Dict:
    parts = dict(space.spaces) if isinstance(space, spaces.Dict) else {"observation": space}
    for key in ("image", "depth", "position", "angles", "hand"):
        if isinstance(name := getattr(vision, key), str) and name not in parts:
            raise HormeError(
                f"The observation has no '{name}' to serve as `{key}`. {nearest(name, map(str, parts))}"
            )
    parts = {name: part for name, part in parts.items() if name not in vision.consumed}
    for name in (name for kind in vision.objects for name in kind.features):
        if name in parts:
            raise HormeError(
                f"'{name}' is in the observation already. Rename the object, and set its `label`."
            )
        parts[name] = spaces.Box(-np.inf, np.inf, (3,), np.float64)
    return spaces.Dict(parts)


def _actions(space: Any, gaze: GazeSpec) -> spaces.Box:
    size = len(gaze.still) + 2
    if not isinstance(space, spaces.Box) or space.dtype.kind != "f" or space.shape != (size,):
        raise HormeError(
            f"The action space is {space}, but pan, tilt and the numbers of `still` make {size}. "
            "They must fill one flat Box of floats."
        )
    own, rest = list(gaze.actions), np.delete(np.arange(size), gaze.actions)
    for key, values, places in (("limits", gaze.limits, own), ("still", gaze.still, rest)):
        low, high, sent = space.low[places], space.high[places], values.astype(space.dtype)
        if (sent < low).any() or (sent > high).any():
            raise HormeError(f"The gaze's `{key}` must lie within the action space, from {low} to {high}.")
    return spaces.Box(space.low[rest], space.high[rest], dtype=space.dtype.type)
