"""One agent: it draws, reads and learns. Nothing but drawings and outcomes passes between two of them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from horme.arrays import Array
from horme.errors import HormeError
from horme.social.signs import energy
from horme.social.signs.encoders import new_placed, new_pooled, trim
from horme.social.signs.referents import Referents
from horme.social.signs.settings import Search, Settings
from horme.social.signs.sketching import COMMAND, SIDE

KEPT = "nets", "moments", "habits", "record"  # what a signer learns
RECALLED = 16  # perspectives that are averaged when a referent is named, not shown


class Signer:
    """An agent of a `Game`. With a `stance`, which is a seed, it always has the same perspective."""

    def __init__(
        self, referents: Referents, settings: Settings, rng: np.random.Generator, stance: list[int] | None
    ) -> None:
        self.referents, self.settings, self._rng, self._stance = referents, settings, rng, stance
        pooled = {"one-hot": False, "vectors": True, "pictures": settings.pooled}[referents.kind]
        self._referent_rate = settings.pooled_rate if pooled else settings.rate
        self.nets = energy.new_nets(rng, (new_pooled if pooled else new_placed)(rng, referents.shape))
        self.moments = energy.new_moments(self.nets)
        self.habits = rng.random((len(referents.names), COMMAND), np.float32)  # where searches ended
        self.record = [0.0, 0.0]  # its summed success as speaker, and the number of those rounds

    def draw(self, *names: str, discriminative: bool = False) -> Array:
        """The sign for one feature or two: [52, 52], from 0 (blank) to 1.

        A descriptive sign is as like its referent as can be; a discriminative one is unlike the others too.
        """
        referent = self.referents.find(names)
        rivals = self.referents.singles if len(referent) == 1 else self.referents.pairs
        context = rivals if discriminative else np.array([referent])
        _, drawings = self.speak(self._rng, self._recall(context), discriminative)
        return drawings[context.tolist().index(list(referent))]

    def read(self, drawing: ArrayLike) -> tuple[str, ...]:
        """The feature, or the two, that it takes a drawing to stand for."""
        contexts = self.referents.singles, self.referents.pairs
        [best] = self.listen(np.concatenate([self._recall(c) for c in contexts]), _checked(drawing)[None])
        return self.referents.named([*contexts[0], *contexts[1]][best])

    def look(self, rng: np.random.Generator, context: Array) -> Array:
        """Its view of each referent."""
        if self._stance:
            return self.referents.views(np.random.default_rng(self._stance), context, fixed=True)
        return self.referents.views(rng, context)

    def perceive(self, views: Array) -> Any:
        return energy.perceive(self.nets["referent"], trim(self.nets["referent"], views))

    def speak(self, rng: np.random.Generator, meanings: Any, discriminative: bool) -> tuple[Array, Array]:
        """A command and its drawing for each meaning. One candidate starts from a habit, if any."""
        search = self.settings.speaking
        starts = _starts(rng, search, len(meanings))
        if self.settings.fresh < 1:
            starts[0] = energy.aptest(self.nets, meanings, self.habits)
        return energy.draw(self.nets, meanings, starts, search, discriminative)

    def rehearse(self, rng: np.random.Generator, meanings: Any) -> tuple[Array, Array]:
        """As `speak`, in training. The energy changes slowly, so short searches add up to a long one."""
        settings = self.settings
        starts = _starts(rng, settings.training, len(meanings))
        resumed = rng.random(len(meanings)) >= settings.fresh
        starts[0, resumed] = self.habits[resumed]
        commands, drawings = energy.draw(
            self.nets, meanings, starts, settings.training, settings.discriminative
        )
        self.habits = np.where(resumed[:, None], commands, self.habits)
        return commands, drawings

    def listen(self, meanings: Any, drawings: Array) -> Array:
        """For each drawing, the place of the meaning that fits it best."""
        return np.asarray(energy.read(self.nets, meanings, drawings))

    def learn(self, rng: np.random.Generator, drawings: Array, understood: Array | None = None) -> None:
        """Tie each feature to its drawing. The speaker weighs each by whether it was `understood`."""
        settings, weights = self.settings, np.ones(len(drawings))
        if understood is not None:
            total, count = self.record
            weights = understood - settings.baseline * total / max(count, 1)
            self.record = [total + float(understood.mean()), count + 1]
        times = settings.perspectives if self.referents.varies and not self._stance else 1
        views = trim(self.nets["referent"], self.look(rng, np.tile(self.referents.singles, (times, 1))))
        self.nets, self.moments = energy.learn(
            self.nets, self.moments, views, drawings, weights, settings.rate, self._referent_rate
        )

    def _recall(self, context: Array) -> Array:
        total = np.sum([self.perceive(self.look(self._rng, context)) for _ in range(RECALLED)], 0)
        return total / np.linalg.norm(total, axis=-1, keepdims=True)


def _starts(rng: np.random.Generator, search: Search, count: int) -> Array:
    return rng.random((search.candidates, count, COMMAND), np.float32)


def _checked(drawing: ArrayLike) -> Array:
    remedy = f"Give {SIDE} by {SIDE} numbers, from 0 (blank) to 1."
    try:
        pixels = np.asarray(drawing, np.float32)
    except (TypeError, ValueError):
        raise HormeError(f"The drawing is no array of numbers. {remedy}") from None
    if pixels.shape != (SIDE, SIDE):
        raise HormeError(f"The drawing has shape {pixels.shape}. {remedy}")
    if not 0 <= pixels.min() <= pixels.max() <= 1:
        raise HormeError(f"The drawing runs from {pixels.min():g} to {pixels.max():g}. {remedy}")
    if not pixels.any():
        raise HormeError("The drawing is blank. Give one that a signer drew.")
    return pixels
