"""The builder: a policy over observations and messages. It is told no goal and no reward."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from horme.arrays import Array
from horme.errors import HormeError
from horme.skills.network import Net, forward, new_net
from horme.skills.operators.sensors import action_code
from horme.world.actions import Actions
from horme.world.bounds import INFINITE
from horme.world.layout import Layout

MOST_LABELS = 1024  # a sensor with more is read as an amount
CHUNK = 1024  # pairs of a state and a message whose layers fit the processor's cache


class Senses:
    """Rows as a network's inputs: amounts scaled to [0, 1] by their bounds, and labels one-hot."""

    def __init__(self, layout: Layout) -> None:
        low, span = layout.low[:-1], (layout.high - layout.low)[:-1]
        labels = layout.categorical[:-1] & (span > 1) & (span < MOST_LABELS)
        self._amounts = np.flatnonzero(~labels)
        self._bounded = span[~labels] < INFINITE
        self._low = np.where(self._bounded, low[~labels], 0)
        self._span = np.where(self._bounded & (span[~labels] > 0), span[~labels], 1)
        pairs = [(c, low[c] + i) for c in np.flatnonzero(labels) for i in range(int(span[c]) + 1)]
        self._columns, self._labels = np.array([c for c, _ in pairs], int), np.array([v for _, v in pairs])

    def __call__(self, rows: Array) -> Array:
        amounts = (rows[:, self._amounts] - self._low) / self._span
        amounts[:, ~self._bounded] = np.arcsinh(amounts[:, ~self._bounded])
        return np.hstack([amounts, rows[:, self._columns] == self._labels], dtype=np.float32)


def fresh_net(rng: np.random.Generator, inputs: int, outputs: int, width: int) -> Net:
    """Two hidden layers, with biases drawn as the weights are, which is PyTorch's way and the paper's."""
    return [
        [weights, (rng.uniform(-1, 1, len(bias)) / np.sqrt(len(weights))).astype(np.float32)]
        for weights, bias in new_net(rng, inputs, 2, outputs, width)
    ]


def with_messages(seen: Array, messages: Array, vocabulary: int) -> Array:
    return np.hstack([seen, messages[:, None] == np.arange(vocabulary)], dtype=np.float32)


def responses(net: Net, seen: Array) -> Array:
    """[n, messages, actions]: the chance of each action after each message."""
    (weights, bias), size = net[0], seen.shape[1]
    # The first layer is the sum of a part for the state and a part for the message.
    states, messages = seen @ weights[:size] + bias, weights[size:]
    step = max(CHUNK // len(messages), 1)
    logits = np.concatenate(
        [
            forward(net[1:], np.maximum(states[i : i + step, None] + messages, 0).reshape(-1, len(bias)))
            for i in range(0, len(seen), step)
        ]
    )
    # NumPy is slow to reduce along a short last axis.
    return softmax(logits.T.copy(), 0).T.reshape(len(seen), len(messages), -1)


def sample(logits: Array, rng: np.random.Generator) -> Array:
    return (logits + rng.gumbel(size=logits.shape)).argmax(1)


@dataclass
class Builder:
    """Call it with a raw observation and a message for a raw action.

    Attributes:
        policy: from an observation and a message to the logits of the actions.
        voice: from an observation to the logits of what the architect would say, once that is internalised.
    """

    layout: Layout
    actions: Actions
    vocabulary: int
    policy: Net
    voice: Net | None
    rng: np.random.Generator

    def __post_init__(self) -> None:
        self.senses = Senses(self.layout)

    def __call__(self, observation: Any, message: int | None = None) -> Any:
        """Given no message, it tells itself one."""
        rows = self.layout.flatten(observation)[None]
        if message is not None and (np.ndim(message) or message not in range(self.vocabulary)):
            raise HormeError(f"There is no message {message!r}. Choose from 0 to {self.vocabulary - 1}.")
        messages = self.prompt(rows) if message is None else np.array([message])
        return self.actions.to_world(action_code(self.actions, self.act(rows, messages)[0]))

    def act(self, rows: Array, messages: Array, straying: float = 0.0) -> Array:
        """The number of an action for each row. With the chance `straying` it is a random one."""
        logits = forward(self.policy, with_messages(self.senses(rows), messages, self.vocabulary))
        if straying:
            logits[self.rng.random(len(rows)) < straying] = 0
        return sample(logits, self.rng)

    def prompt(self, rows: Array) -> Array:
        """The message that it would expect for each row."""
        if self.voice is None:
            raise HormeError("The builder cannot act alone yet. Call `internalise` first.")
        return sample(forward(self.voice, self.senses(rows)), self.rng)
