"""How much an architect and a builder play, search and study."""

import math
from dataclasses import dataclass
from numbers import Real

from horme.errors import HormeError
from horme.shell import whole

# The least and the most of each whole number.
_COUNTS = {
    "messages": (1, 256),
    "rounds": (1, math.inf),
    "streak": (0, math.inf),
    "guiding_steps": (1, 10**6),
    "modelling_steps": (1, 10**6),
    "simulations": (1, 1000),
    "prior": (0, 10**6),
    "width": (1, 1024),
    "epochs": (1, math.inf),
    "patience": (1, math.inf),
    "carry": (0, 100),
}
# What each other number must stay below. All are above 0.
_AMOUNTS = {"held_out": 1, "model_rate": 1, "builder_rate": 1, "loudness": 100}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The defaults are the fast ones. Change a preset with `dataclasses.replace`."""

    messages: int = 18
    rounds: int = 100  # at most; each is a guiding frame and a modelling frame
    streak: int = 5  # guiding frames in a row that must go well for learning to end early; 0 for never
    guiding_steps: int = 2000  # at least, in whole episodes
    modelling_steps: int = 6000
    simulations: int = 20  # for each message that is sent
    prior: int = 50  # simulations that a message's expected worth after one step counts as
    width: int = 64  # of the two hidden layers
    epochs: int = 20
    patience: int = 300  # epochs without a better accuracy on the held-out share
    held_out: float = 0.05
    model_rate: float = 1e-2
    builder_rate: float = 2e-2
    loudness: float = 3.0  # the height of the one-hot message, beside observations that reach 1
    carry: int = 0  # earlier frames that stay in each buffer
    intent: bool = True  # False is the control in which the guiding messages are random

    def __post_init__(self) -> None:
        for name, (least, most) in _COUNTS.items():
            if (count := whole(name, getattr(self, name), least)) > most:
                raise HormeError(f"{name} is {count:,}. Give {most:,} at most.")
            object.__setattr__(self, name, count)
        for name, bound in _AMOUNTS.items():
            if not (isinstance(amount := getattr(self, name), Real) and 0 < float(amount) < bound):
                raise HormeError(f"{name} is {amount!r}. Give a number above 0 and below {bound}.")
        if not isinstance(self.intent, bool):
            raise HormeError(f"intent is {self.intent!r}. Give True or False.")


FAST = Settings()
PUBLISHED = Settings(
    rounds=60,
    streak=0,
    guiding_steps=12_000,
    modelling_steps=12_000,
    simulations=100,
    prior=0,
    width=126,
    epochs=1000,
    held_out=0.3,
    model_rate=5e-4,
    builder_rate=1e-4,
    loudness=1.0,
)
