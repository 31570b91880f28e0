"""Actions of any supported space as one flat code, which is all that the learner sees."""

import math
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from horme.arrays import Array
from horme.errors import HormeError
from horme.world.bounds import INFINITE, bounds, changed_bounds, is_numeric

MAX_CODE_SIZE = 1024
MAX_BOX_CHOICES = 16  # an integer Box with a wider range is treated as continuous, and rounded


@dataclass(frozen=True)
class Actions:
    """Turns a code, float32[size], into the world's own action.

    Without `choices` the code holds a number in [-1, 1] for each dimension. With them it holds a one-hot
    block for each component, one after the other.
    """

    shape: tuple[int, ...]
    dtype: str
    low: tuple[float, ...]  # one for each dimension or component
    high: tuple[float, ...]
    choices: tuple[int, ...]  # how many values each component has; empty for continuous actions
    scalar: bool  # a Discrete space, whose action is a plain int

    @classmethod
    def of(cls, space: Any) -> Self:
        """The actions of a Gymnasium action space."""
        from gymnasium import spaces

        if not is_numeric(space) or not math.prod(space.shape):
            raise HormeError(
                f"The action space {space} is not supported. Use a wrapper that makes it one Box, Discrete, "
                "MultiDiscrete or MultiBinary with at least one number."
            )
        _check_size(math.prod(space.shape))
        low, high = bounds(space)
        if max(map(abs, low + high)) >= INFINITE:
            raise HormeError(
                f"The action space {space} is unbounded, so there is no safe range to practise in. Give it "
                "finite limits, in the world's action_space or in a wrapper listed under `wrappers:`."
            )
        counts = tuple(int(top - bottom) + 1 for bottom, top in zip(low, high, strict=True))
        continuous = isinstance(space, spaces.Box) and (
            space.dtype.kind == "f" or max(counts) > MAX_BOX_CHOICES
        )
        choices = () if continuous else counts
        _check_size(sum(choices))
        shape = tuple(map(int, space.shape))
        return cls(shape, space.dtype.name, low, high, choices, isinstance(space, spaces.Discrete))

    @cached_property
    def size(self) -> int:
        """The length of a code."""
        return sum(self.choices) or len(self.low)

    @cached_property
    def _bounds(self) -> Array:
        return np.array([self.low, self.high])

    @cached_property
    def nought(self) -> Array:
        """The code of the action that is nearest to all zeros."""
        low, high = self._bounds
        if self.choices:
            return self.nearest(np.concatenate([-np.abs(np.arange(a, b + 1)) for a, b in self._bounds.T]))
        return self.nearest(np.divide(-low - high, high - low, out=np.zeros(self.size), where=high > low))

    def nearest(self, vector: Array) -> Array:
        """The code that is closest to any vector of the right length."""
        if not self.choices:
            return vector.clip(-1, 1)
        blocks = np.split(vector, np.cumsum(self.choices)[:-1])
        return np.concatenate([np.arange(len(block)) == block.argmax() for block in blocks], dtype=np.float32)

    def to_world(self, code: Array) -> Any:
        """The raw action for a code. It always lies in the action space: NaN counts as 0."""
        code = np.asarray(code, np.float64).reshape(self.size)
        code = np.where(np.isnan(code), 0.0, code)
        low, high = self._bounds
        if self.choices:
            action = low + [
                block.argmax() for block in np.split(code, np.cumsum(self.choices[:-1], dtype=int))
            ]
        else:
            share = (code.clip(-1, 1) + 1) / 2
            # The bounds are exact in the action's dtype, so rounding to it cannot cross them.
            action = (low * (1 - share) + high * share).clip(low, high)
        if np.dtype(self.dtype).kind != "f":
            action = action.round()
        return int(action[0]) if self.scalar else action.astype(self.dtype).reshape(self.shape)

    def differences(self, other: "Actions") -> list[str]:
        """In words, how `other` (the world now) differs from these actions (the remembered ones)."""
        if self._describe() != other._describe():
            return [f"the action was {self._describe()} and is now {other._describe()}"]
        change = changed_bounds("action", (self.low, self.high), (other.low, other.high))
        return [change] if change else []

    def _describe(self) -> str:
        if self.scalar:
            return "a single choice"
        return f"{'discrete' if self.choices else 'continuous'} {self.dtype} of shape {self.shape}"

    def to_json(self) -> dict[str, Any]:
        return {key: list(x) if isinstance(x, tuple) else x for key, x in asdict(self).items()}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        fields: dict[str, Any] = {key: tuple(x) if isinstance(x, list) else x for key, x in data.items()}
        return cls(**fields)


def _check_size(size: int) -> None:
    if size > MAX_CODE_SIZE:
        raise HormeError(
            f"The action space has {size:,} dimensions or choices, over the limit of {MAX_CODE_SIZE:,}. "
            "Offer fewer with a wrapper."
        )
