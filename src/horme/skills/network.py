"""Small perceptrons as lists of (weights, bias). The same code runs on NumPy to act and on JAX to learn."""

import itertools
from types import ModuleType
from typing import Any

import numpy as np

from horme.arrays import Array

Net = list[Any]
WIDTH = 128
FREE = 0.7  # the weight of the action as such, against its parts along the goal's directions


def new_net(rng: np.random.Generator, inputs: int, hidden: int, outputs: int, width: int = WIDTH) -> Net:
    sizes = [inputs, *[width] * hidden, outputs]
    return [
        [(rng.uniform(-1, 1, (a, b)) / np.sqrt(a)).astype(np.float32), np.zeros(b, np.float32)]
        for a, b in itertools.pairwise(sizes)
    ]


def forward(net: Net, x: Any, xp: ModuleType = np, *, bounded: bool = False) -> Any:
    """`bounded` normalises the first layer, which keeps values from running away on unseen inputs."""
    for i, (weights, bias) in enumerate(net[:-1]):
        x = x @ weights + bias
        if bounded and i == 0:
            x = x * ((x * x).mean(-1, keepdims=True) + 1e-5) ** -0.5
        x = xp.maximum(x, 0)
    return x @ net[-1][0] + net[-1][1]


def steer(actor: Net, x: Any, axes: Any, *, xp: ModuleType = np) -> Any:
    """An action before squashing: a free part, plus a part along each of `axes` [..., k, action size]."""
    out, size = forward(actor, x, xp), axes.shape[-1]
    return out[..., :size] + (out[..., size:, None] * axes).sum(-2)


def value(critic: Net, x: Any, axes: Any, action: Any, choices: tuple[int, ...], xp: ModuleType = np) -> Any:
    """What the critic makes of an action. For discrete ones it has an output for each choice."""
    if not choices:
        along = (axes * action[..., None, :]).sum(-1)
        return forward(critic, xp.concatenate([x, FREE * action, 2 * along], -1), xp, bounded=True)[..., 0]
    out = forward(critic, x, xp, bounded=True)
    advantage = out[..., 1:] - out[..., 1:].mean(-1, keepdims=True)
    return out[..., 0] + (advantage * action).sum(-1) / len(choices)


def best_choice(values: Any, choices: tuple[int, ...], xp: ModuleType = np) -> Any:
    """The one-hot code that picks the highest value in each block of choices."""
    blocks = xp.split(values, np.cumsum(choices)[:-1], -1)
    picks = [block.argmax(-1)[..., None] == np.arange(block.shape[-1]) for block in blocks]
    return xp.concatenate(picks, -1).astype(np.float32)


def rescale_inputs(net: Net, factor: Array, shift: Array) -> Net:
    """The same function of new inputs, where `old = new * factor + shift` for the leading inputs."""
    weights, bias = np.array(net[0][0]), net[0][1]
    bias = (bias + shift @ weights[: len(shift)]).astype(np.float32)
    weights[: len(factor)] *= factor[:, None]
    return [[weights, bias], *net[1:]]
