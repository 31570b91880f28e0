"""CURVES in numbers: an energy between referents and drawings, climbed to draw and fitted to learn."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

import horme.skills.training  # noqa: F401  # it sets JAX's threads
from horme.arrays import Array
from horme.social.signs.encoders import MEANING, Encoder, encode, new_placed
from horme.social.signs.settings import Search
from horme.social.signs.sketching import SIDE, render, stroke

Nets = dict[str, Any]  # the encoders `referent` and `drawing`, and the `temperature`
Moments = list[Any]  # Adam's, as a list so that they can be saved

# The published 0.025, which is summed over 64 candidates while their energies are averaged.
OFF_PAGE = 0.025 * 64

_adam = optax.scale_by_adam()
perceive = jax.jit(encode)


def new_nets(rng: np.random.Generator, referent: Encoder) -> Nets:
    drawing = new_placed(rng, (SIDE, SIDE, 1))
    return {"referent": referent, "drawing": drawing, "temperature": np.array(0.07, np.float32)}


def new_moments(values: Any) -> Moments:
    return [np.array(0, np.int32), *(jax.tree.map(np.zeros_like, values) for _ in range(2))]


def contrast(energy: Any) -> Any:
    """For each referent, the mean cross-entropy of its row and its column."""
    both = jax.nn.log_softmax(energy, -1) + jax.nn.log_softmax(energy, -2)
    return -jnp.diagonal(both, axis1=-2, axis2=-1) / 2


def draw(
    nets: Nets, meanings: Any, starts: Array, search: Search, discriminative: bool
) -> tuple[Array, Array]:
    """A command and its drawing for each meaning, from `starts` [candidates, meanings, COMMAND]."""
    commands, moments = starts, new_moments(starts)
    for _ in range(search.steps):  # on a CPU, XLA's convolutions are three times slower inside its own loops
        commands, moments = _improve(commands, moments, nets, meanings, search.rate, discriminative)
    return jax.device_get(_best(commands, nets, meanings, discriminative))


@jax.jit
def read(nets: Nets, meanings: Any, drawings: Any) -> Any:
    """For each drawing, which of the meanings has the highest energy."""
    return _energies(nets, meanings, drawings).argmax(0)


@jax.jit
def aptest(nets: Nets, meanings: Any, commands: Any) -> Any:
    """For each meaning, the one of these commands whose drawing has the highest energy."""
    return commands[_energies(nets, meanings, render(stroke(commands))).argmax(1)]


@jax.jit
def learn(
    nets: Nets, moments: Moments, views: Any, drawings: Any, weights: Any, rate: float, referent_rate: float
) -> tuple[Nets, Moments]:
    """One Adam step on the weighted contrasts. `views` holds the referents in turn, once or several times."""

    def loss(nets: Nets) -> Any:
        meanings = encode(nets["referent"], views).reshape(-1, len(drawings), MEANING)
        return (weights * contrast(_energies(nets, meanings, drawings))).mean()

    steps, state = _adam.update(jax.grad(loss)(nets), optax.ScaleByAdamState(*moments))
    rates = jax.tree.map(lambda _: rate, nets)
    rates["referent"] = jax.tree.map(lambda _: referent_rate, nets["referent"])
    return jax.tree.map(lambda value, size, step: value - size * step, nets, rates, steps), list(state)


def _energies(nets: Nets, meanings: Any, drawings: Any) -> Any:
    """[..., referent, drawing], where either the meanings or the drawings may come in several sets."""
    signs = encode(nets["drawing"], drawings.reshape(-1, SIDE, SIDE, 1)).reshape(
        *drawings.shape[:-2], MEANING
    )
    return jnp.clip(jnp.exp(nets["temperature"]), 0.01, 100) * meanings @ signs.swapaxes(-1, -2)


def _costs(commands: Any, nets: Nets, meanings: Any, discriminative: bool) -> Any:
    energy = _energies(nets, meanings, render(stroke(commands)))
    return jnp.where(discriminative, contrast(energy), -jnp.diagonal(energy, axis1=1, axis2=2))


@jax.jit
def _improve(
    commands: Any, moments: Moments, nets: Nets, meanings: Any, rate: float, discriminative: bool
) -> tuple[Any, Moments]:
    def loss(commands: Any) -> Any:
        beyond = jnp.maximum(abs(stroke(commands)) / 2 - 0.5, 0)
        return _costs(commands, nets, meanings, discriminative).sum() + OFF_PAGE * (beyond**2).sum()

    step, state = _adam.update(jax.grad(loss)(commands), optax.ScaleByAdamState(*moments))
    return commands - rate * step, list(state)


@jax.jit
def _best(commands: Any, nets: Nets, meanings: Any, discriminative: bool) -> tuple[Any, Any]:
    best = commands[_costs(commands, nets, meanings, discriminative).argmin(0), jnp.arange(len(meanings))]
    return best, render(stroke(best))
