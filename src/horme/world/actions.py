"""Actions of any supported space as one flat code, which is all that the learner sees."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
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
    block for each component, one after the other. A Dict or Tuple has the numbers of its `parts` side by
    side; unless all of those are choices, it is continuous, and its whole numbers are rounded.
    """

    shape: tuple[int, ...]
    dtype: str
    low: tuple[float, ...]  # one for each dimension or component
    high: tuple[float, ...]
    choices: tuple[int, ...]  # how many values each component has; empty for continuous actions
    scalar: bool  # a Discrete space, whose action is a plain int
    parts: tuple["Actions", ...] = ()  # of a Dict or a Tuple
    keys: tuple[str | int, ...] = ()  # of a Dict, sorted

    @classmethod
    def of(cls, space: Any) -> Self:
        """The actions of a Gymnasium action space."""
        from gymnasium import spaces

        if isinstance(space, spaces.Tuple) and len(space):
            return cls._joined(tuple(map(cls.of, space)), ())
        if isinstance(space, spaces.Dict) and len(space) and all(isinstance(k, str | int) for k in space):
            keys = tuple(sorted(space, key=str))
            return cls._joined(tuple(cls.of(space[key]) for key in keys), keys)
        if not is_numeric(space) or not math.prod(space.shape):
            raise HormeError(
                f"The action space {space} is not supported. Use a wrapper that makes it Box, Discrete, "
                "MultiDiscrete or MultiBinary with at least one number, alone or inside Dict and Tuple."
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

    @classmethod
    def _joined(cls, parts: tuple["Actions", ...], keys: tuple[str | int, ...]) -> Self:
        low, high, choices = (
            sum((getattr(part, name) for part in parts), ()) for name in ("low", "high", "choices")
        )
        choices = choices if len(choices) == len(low) else ()
        _check_size(sum(choices) or len(low))
        return cls((len(low),), "float64", low, high, choices, False, parts, keys)

    @cached_property
    def size(self) -> int:
        """The length of a code."""
        return sum(self.choices) or len(self.low)

    @cached_property
    def _bounds(self) -> Array:
        return np.array([self.low, self.high])

    @property
    def _places(self) -> Sequence[str | int]:
        return self.keys or range(len(self.parts))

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
        """The raw action for a code, or a batch of them. It lies in the action space: NaN counts as 0."""
        code = np.asarray(code, np.float64)
        code = np.where(np.isnan(code), 0.0, code)
        low, high = self._bounds
        if self.choices:
            blocks = np.split(code, np.cumsum(self.choices[:-1], dtype=int), -1)
            return self._raw(low + np.stack([block.argmax(-1) for block in blocks], -1))
        share = (code.clip(-1, 1) + 1) / 2
        # The bounds are exact in the action's dtype, so rounding to it cannot cross them.
        return self._raw((low * (1 - share) + high * share).clip(low, high))

    def _raw(self, numbers: Array) -> Any:
        if self.parts:
            pieces = np.split(numbers, np.cumsum([len(part.low) for part in self.parts[:-1]], dtype=int), -1)
            return self.nested([part._raw(piece) for part, piece in zip(self.parts, pieces, strict=True)])
        numbers = numbers if np.dtype(self.dtype).kind == "f" else numbers.round()
        action = numbers.astype(self.dtype).reshape((*numbers.shape[:-1], *self.shape))
        return int(action) if self.scalar and not action.ndim else action

    def nested(self, values: list[Any]) -> Any:
        """A value for each of the `parts`, in their dict or tuple."""
        return dict(zip(self.keys, values, strict=True)) if self.keys else tuple(values)

    def leaves(self, name: str = "action") -> Iterator[tuple[str, "Actions"]]:
        """The parts that have none of their own, in order, with names such as `action.arm`."""
        if not self.parts:
            yield name, self
        for key, part in zip(self._places, self.parts, strict=True):
            yield from part.leaves(f"{name}.{key}")

    def numbers(self, action: Any, batch: tuple[int, ...] = ()) -> Array:
        """A raw action's numbers, flat. If its form is wrong: LookupError, TypeError or ValueError."""
        if not self.parts:
            return np.asarray(action, np.float64).reshape((*batch, len(self.low)))
        if self.keys or isinstance(action, Mapping):
            by_text = {str(key): value for key, value in dict(action).items()}  # as JSON has them
            action = [by_text[str(key)] for key in self._places]
        return np.concatenate(
            [part.numbers(x, batch) for part, x in zip(self.parts, action, strict=True)], -1
        )

    def codes(self, numbers: Array) -> Array:
        """The code for each row of numbers. Continuous ones are clipped, as worlds do."""
        low, high = self._bounds
        if self.choices:
            blocks = [np.arange(a, b + 1) == x[:, None] for a, b, x in zip(low, high, numbers.T, strict=True)]
            return np.hstack(blocks, dtype=np.float32)
        codes = np.divide(2 * numbers - low - high, high - low, np.zeros_like(numbers), where=high > low)
        return codes.clip(-1, 1).astype(np.float32)

    def name(self, code: Array) -> str:
        """The action as the world takes it, with lists for arrays."""
        return str(json.loads(json.dumps(self.to_world(code), default=np.ndarray.tolist)))

    def differences(self, other: "Actions", *, dtypes: bool = True) -> list[str]:
        """In words, how `other` (the world now) differs from these actions (the remembered ones)."""
        if (before := self._describe(dtypes)) != (now := other._describe(dtypes)):
            return [f"the action was {before} and is now {now}"]
        return [
            change
            for (name, old), (_, new) in zip(self.leaves(), other.leaves(), strict=True)
            if (change := changed_bounds(name, (old.low, old.high), (new.low, new.high)))
        ]

    def _describe(self, dtypes: bool) -> str:
        if self.parts:
            inner = [part._describe(dtypes) for part in self.parts]
            named = [f"{key!r}: {text}" for key, text in zip(self.keys, inner, strict=False)]
            return f"{'Dict' if self.keys else 'Tuple'}({', '.join(named or inner)})"
        if self.scalar:
            return "a single choice"
        kind = "discrete" if self.choices else "continuous"
        return f"{kind} {self.dtype if dtypes else 'numbers'} of shape {self.shape}"

    def to_json(self) -> dict[str, Any]:
        data = {key: list(x) if isinstance(x, tuple) else x for key, x in asdict(self).items()}
        if not self.parts:
            del data["parts"], data["keys"]
            return data
        return data | {"parts": [part.to_json() for part in self.parts]}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        fields: dict[str, Any] = {key: tuple(x) if isinstance(x, list) else x for key, x in data.items()}
        fields["parts"] = tuple(map(cls.from_json, data.get("parts", ())))
        return cls(**fields)


def _check_size(size: int) -> None:
    if size > MAX_CODE_SIZE:
        raise HormeError(
            f"The action space has {size:,} dimensions or choices, over the limit of {MAX_CODE_SIZE:,}. "
            "Offer fewer with a wrapper."
        )
