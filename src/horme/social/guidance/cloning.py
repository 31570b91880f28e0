"""Behavioural cloning: a fresh network fitted to choices that were observed."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

import horme.skills.training  # noqa: F401  (it keeps XLA to one thread)
from horme.arrays import Array
from horme.skills.network import Net, forward
from horme.social.guidance.builder import fresh_net
from horme.social.guidance.settings import Settings

BATCH = 256

_adam = optax.scale_by_adam()


def clone(
    inputs: Array, choices: Array, outputs: int, rate: float, settings: Settings, rng: np.random.Generator
) -> tuple[Net, float]:
    """The last weights, and their accuracy on the examples that were held out."""
    net = fresh_net(rng, inputs.shape[1], outputs, settings.width)
    order, count = rng.permutation(len(inputs)), max(int(settings.held_out * len(inputs)), 1)
    unseen, taught = order[:count], order[min(count, len(order) - 1) :]
    # The moments start as NumPy arrays, since each shape of JAX's zeros would be compiled.
    zeros = jax.tree.map(np.zeros_like, net)
    state, best, stale = (net, optax.ScaleByAdamState(np.int32(0), zeros, zeros)), -1.0, 0
    for _ in range(settings.epochs):
        # The last batch wraps round, so that one shape is compiled.
        for batch in np.resize(rng.permutation(taught), (-(-len(taught) // BATCH), BATCH)):
            state = _descend(state, inputs[batch], choices[batch], rate)
        net = jax.device_get(state[0])
        accuracy = float((forward(net, inputs[unseen]).argmax(1) == choices[unseen]).mean())
        best, stale = max(best, accuracy), 0 if accuracy > best else stale + 1
        if stale >= settings.patience:
            break
    return net, accuracy


@jax.jit
def _descend(state: Any, inputs: Array, choices: Array, rate: float) -> Any:
    def loss(net: Net) -> Any:
        return optax.softmax_cross_entropy_with_integer_labels(forward(net, inputs, jnp), choices).mean()

    net, moments = state
    step, moments = _adam.update(jax.grad(loss)(net), moments)
    return jax.tree.map(lambda weights, change: weights - rate * change, net, step), moments
