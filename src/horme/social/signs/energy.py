"""One agent of CURVES (Karch, Lemesle et al. 2023): it draws, reads and learns, knowing nothing of the other."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

import horme.skills.training  # noqa: F401  # it sets JAX's threads
from horme.arrays import Array
from horme.social.signs.settings import Search
from horme.social.signs.encoders import Encoder, encode, new_placed
from horme.social.signs.sketching import COMMAND, SIDE, render, stroke

Nets = dict[str, Any]  # the encoders `referent` and `drawing`, and the `temperature`

Moments = list[Any]  # Adam's, as a list so that they can be saved

# The published 0.025, which is summed over 64 candidates while their energies are averaged.
OFF_PAGE = 0.025 * 64

_adam = optax.scale_by_adam()


def new_nets(rng: np.random.Generator, referent: Encoder) -> Nets:
    drawing = new_placed(rng, (SIDE, SIDE, 1))
    return {"referent": referent, "drawing": drawing, "temperature": np.array(0.07, np.float32)}


def new_moments(nets: Nets) -> list[Any]:
    return [np.array(0, np.int32), *(jax.tree.map(np.zeros_like, nets) for _ in range(2))]


@jax.jit
def perceive(encoder: Encoder, views: Any) -> Any:
    return encode(encoder, views)


def energies(meanings: Any, signs: Any, temperature: Any) -> Any:
    """[..., referent, drawing], from the two kinds of meaning."""
    return jnp.clip(jnp.exp(temperature), 0.01, 100) * meanings @ signs.swapaxes(-1, -2)


def contrast(energy: Any) -> Any:
    """For each referent, the mean cross-entropy of its row and its column."""
    both = jax.nn.log_softmax(energy, -1) + jax.nn.log_softmax(energy, -2)
    return -jnp.diagonal(both, axis1=-2, axis2=-1) / 2


def draw(nets: Nets, meanings: Any, starts: Array, search: Search, discriminative: bool) -> tuple[Array, Array]:
    """A command and its drawing for each meaning, from `starts` [candidates, meanings, COMMAND]."""
    commands, moments = starts, new_moments(starts)
    for _ in range(search.steps):  # on a CPU, XLA's convolutions are three times slower inside its own loops
        commands, moments = _improve(commands, moments, nets, meanings, search.rate, discriminative)
    return jax.device_get(_best(commands, nets, meanings, discriminative))


def _costs(commands: Any, nets: Nets, meanings: Any, discriminative: bool) -> Any:
    signs = encode(nets["drawing"], render(stroke(commands)).reshape(-1, SIDE, SIDE, 1))
    energy = energies(meanings, signs.reshape(*commands.shape[:2], -1), nets["temperature"])
    return jnp.where(discriminative, contrast(energy), -jnp.diagonal(energy, axis1=1, axis2=2))


@jax.jit
def _improve(
    commands: Any, moments: Moments, nets: Nets, meanings: Any, rate: float, discriminative: bool
) -> tuple[Any, Moments]:
    def loss(commands: Any) -> Any:
        beyond = jnp.maximum(abs(stroke(commands)) / 2 - 0.5, 0)
        return _costs(commands, nets, meanings, discriminative).sum() + OFF_PAGE * (beyond**2).sum()

    return _descend(commands, moments, loss, rate)


@jax.jit
def _best(commands: Any, nets: Nets, meanings: Any, discriminative: bool) -> tuple[Any, Any]:
    best = commands[_costs(commands, nets, meanings, discriminative).argmin(0), jnp.arange(len(meanings))]
    return best, render(stroke(best))


def _descend(values: Any, moments: Moments, loss: Callable[[Any], Any], rate: float) -> tuple[Any, Moments]:
    step, state = _adam.update(jax.grad(loss)(values), optax.ScaleByAdamState(*moments))
    return jax.tree.map(lambda value, change: value - rate * change, values, step), list(state)


@jax.jit
def read(nets: Nets, meanings: Any, drawings: Any) -> Any:
    """For each drawing, which of the meanings has the highest energy."""
    return (meanings @ encode(nets["drawing"], drawings[..., None]).T).argmax(0)


@jax.jit
def learn(
    nets: Nets, moments: list[Any], views: Any, drawings: Any, weights: Any, rate: float, decay: float, heat: float
) -> tuple[Nets, list[Any]]:
    """One Adam step on the weighted contrasts. `views` holds the referents in turn, once or several times."""

    def loss(nets: Nets) -> Any:
        meanings = encode(nets["referent"], views).reshape(-1, len(drawings), 32)
        signs = encode(nets["drawing"], drawings[..., None])
        return (weights * contrast(energies(meanings, signs, nets["temperature"]))).mean()

    step, moments = _adam.update(jax.grad(loss)(nets), optax.ScaleByAdamState(*moments))
    step["temperature"] *= heat
    new = jax.tree.map(lambda weights, change: weights - rate * change, nets, step)
    new["drawing"] = jax.tree.map(lambda w: w * (1 - rate * decay), new["drawing"])
    return new, list(moments)
