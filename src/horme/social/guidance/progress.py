"""What a pair has learned so far, and how a frame changes it. The fits see only `Steps`."""

from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any, NamedTuple, Self

import numpy as np

from horme.arrays import Array, thin
from horme.skills.network import Net, rescale_inputs
from horme.social.guidance.builder import Senses, fresh_net, with_messages
from horme.social.guidance.playing import Steps, joined
from horme.social.guidance.settings import Settings

SAMPLE = 500  # rows kept to show what the messages mean
VOICE = Settings(width=128, epochs=20, builder_rate=1e-2)  # guessing a message is far harder than obeying one


class Round(NamedTuple):
    goal: str  # with its fixed variables
    steps: int  # in the world, since the start
    success: float  # in its guiding frame
    accuracy: float  # of the architect's model in that frame, on held-out steps


@dataclass(frozen=True)
class Progress:
    """It is replaced whole, so that an interrupted round leaves no trace."""

    policy: Net
    sample: Array  # of the rows that the architect last watched
    usage: Array  # how often each message was sent in the last guiding frame
    voice: Net | None = None
    model: Net | None = None
    accuracy: float = 0.0
    guided: tuple[Steps, ...] = ()  # the frames that are carried over in the builder's buffer
    watched: tuple[Steps, ...] = ()  # and in the architect's
    steps: int = 0
    rounds: tuple[Round, ...] = ()

    def spent_on(self, goal: str) -> list[Round]:
        """The latest rounds, back to the last change of goal."""
        return [*takewhile(lambda one: one.goal == goal, reversed(self.rounds))][::-1]

    def to_tree(self) -> dict[str, Any]:
        return vars(self)

    @classmethod
    def from_tree(cls, tree: dict[str, Any]) -> Self:
        parts: dict[str, Any] = {"guided": Steps, "watched": Steps, "rounds": Round}
        lists: dict[str, Any] = {
            name: tuple(part(*one) for one in tree[name]) for name, part in parts.items()
        }
        return cls(**tree | lists)


@dataclass(frozen=True)
class Study:
    """The fits that follow each kind of frame."""

    senses: Senses
    actions: int
    settings: Settings

    def start(self, columns: int, rng: np.random.Generator) -> Progress:
        sample, messages = np.empty((0, columns)), self.settings.messages
        policy = fresh_net(rng, self.senses(sample).shape[1] + messages, self.actions, self.settings.width)
        return Progress(policy, sample, np.zeros(messages, int))

    def model(self, now: Progress, frame: Steps, rng: np.random.Generator) -> Progress:
        """The architect learns what the builder does."""
        frames = (*now.watched, frame)
        model, accuracy = self._fit(frames, self.settings.model_rate, rng)
        sample = thin(frame.rows, SAMPLE)
        return replace(now, model=model, accuracy=accuracy, sample=sample, watched=self._carried(frames))

    def imitate(self, now: Progress, frame: Steps, rng: np.random.Generator) -> Progress:
        """The builder learns to do what it did under guidance, whether or not that went well."""
        frames = (*now.guided, frame)
        policy, _ = self._fit(frames, self.settings.builder_rate, rng)
        return replace(now, policy=policy, voice=None, guided=self._carried(frames))

    def internalise(self, now: Progress, frame: Steps, rng: np.random.Generator) -> Progress:
        """The builder learns what the architect says."""
        from horme.social.guidance.cloning import clone

        seen, messages = self.senses(frame.rows), self.settings.messages
        return replace(now, voice=clone(seen, frame.messages, messages, VOICE.builder_rate, VOICE, rng)[0])

    def _fit(self, frames: tuple[Steps, ...], rate: float, rng: np.random.Generator) -> tuple[Net, float]:
        from horme.social.guidance.cloning import clone

        steps, messages = joined(frames), self.settings.messages
        inputs = with_messages(self.senses(steps.rows), steps.messages, messages)
        gain = np.ones(inputs.shape[1], np.float32)
        gain[-messages:] = self.settings.loudness
        net, accuracy = clone(inputs * gain, steps.actions, self.actions, rate, self.settings, rng)
        return rescale_inputs(net, gain, np.zeros_like(gain)), accuracy

    def _carried(self, frames: tuple[Steps, ...]) -> tuple[Steps, ...]:
        return frames[max(len(frames) - self.settings.carry, 0) :]
