"""The networks that map referents and drawings into one space of meanings.

An encoder is a dict. Its `filters` are stride-2 convolutions, and vectors need none. A *placed* encoder
has a `head` that reads all places at once, as published. A *pooled* one has a `pool` that reads each place
alike and adds them up; it has no biases, so a blank place adds nothing and a scene is the sum of its parts.
"""

import itertools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from horme.arrays import Array
from horme.skills.network import forward, new_net

Encoder = dict[str, Any]

MEANING = 32  # numbers
CHANNELS = 8, 16, 32
PADDING = 1, 1, 0
STRIDE = 2 ** len(CHANNELS)
KERNEL = 4
WINDOW = 32  # pixels; it holds a cell of 28 wherever the stride falls


def new_placed(rng: np.random.Generator, shape: tuple[int, ...]) -> Encoder:
    """For vectors [size], one linear map; for square images [side, side, channels], a convolutional net."""
    if len(shape) == 1:
        return {"filters": [], "head": new_net(rng, shape[0], 0, MEANING)}
    side = shape[0]
    for padding in PADDING:
        side = (side + 2 * padding - 3) // 2 + 1
    filters = [[weights, np.zeros(weights.shape[-1], np.float32)] for weights in _filters(rng, shape[-1], 3)]
    return {"filters": filters, "head": new_net(rng, side * side * CHANNELS[-1], 1, MEANING)}


def new_pooled(rng: np.random.Generator, shape: tuple[int, ...]) -> Encoder:
    """For sets of vectors [places, size], or images [side, side, channels]."""
    filters = _filters(rng, shape[-1], KERNEL) if len(shape) == 3 else []
    net = new_net(rng, CHANNELS[-1] if filters else shape[-1], 1, MEANING)
    return {"filters": filters, "pool": [weights for weights, _ in net]}


def encode(encoder: Encoder, x: Any) -> Any:
    """Meanings of length 1, [n, MEANING], for a batch."""
    x = x.astype(jnp.float32)
    if "pool" in encoder:
        for weights in encoder["filters"]:
            x = jax.nn.relu(_convolve(x, weights, len(weights) - 1))
        hidden, out = encoder["pool"]
        x = jax.nn.relu(x.reshape(len(x), -1, len(hidden)) @ hidden).sum(1) @ out
    else:
        for (weights, bias), padding in zip(encoder["filters"], PADDING, strict=False):
            x = jax.nn.relu(_convolve(x, weights, padding) + bias)
        x = forward(encoder["head"], x.reshape(len(x), -1), jnp)
    return x * jax.lax.rsqrt((x * x).sum(-1, keepdims=True) + 1e-12)


def trim(encoder: Encoder, views: Array) -> Array:
    """Images cut to a window around their ink, if it all fits and the encoder would see no difference."""
    if "pool" not in encoder or not encoder["filters"]:
        return views
    flat, side = views.reshape(len(views), views.shape[1], -1), views.shape[1]
    inked = np.stack([flat.max(2), flat.max(1).reshape(len(views), side, -1).max(2)], 1) > 0
    corners = np.minimum(inked.argmax(-1) // STRIDE * STRIDE, side - WINDOW)
    if (inked & (np.arange(side) >= corners[..., None] + WINDOW)).any():
        return views
    return np.stack(
        [view[i : i + WINDOW, j : j + WINDOW] for view, (i, j) in zip(views, corners, strict=True)]
    )


def _filters(rng: np.random.Generator, channels: int, k: int) -> list[Array]:
    sizes = itertools.pairwise([channels, *CHANNELS])
    return [new_net(rng, k * k * a, 0, b)[0][0].reshape(k, k, a, b) for a, b in sizes]


def _convolve(x: Any, weights: Any, padding: int) -> Any:
    return jax.lax.conv_general_dilated(
        x, weights, (2, 2), [(padding, padding)] * 2, dimension_numbers=("NHWC", "HWIO", "NHWC")
    )
