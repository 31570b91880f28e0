"""Gradient steps on a skill's networks."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from horme.skills import network
from horme.skills.network import Net, best_choice, forward, steer

RATE = 2e-3
TARGET_RATE = 0.04
PERFORMER_RATE = 0.003
EFFORT = 0.05
LIKENESS, DOUBT = 3.0, 1.0  # how hard a wary lesson holds an actor, and a critic, to the replayed actions

Nets = dict[str, Any]
_adam = optax.scale_by_adam()


# XLA reads this when it first computes. On networks this small, its threads cost more time than they save.
os.environ.setdefault("PJRT_NPROC", "1")


def train(
    nets: Nets, replay: tuple[Any, ...], rounds: int, choices: tuple[int, ...], wary: bool = False
) -> Nets:
    """The networks after some rounds, each on its share of `replay`; unchanged if that would ruin them.

    `replay` holds inputs, action, reward, the discount on what follows, and the next inputs.
    A round is two critic steps and one actor step, as in TD3 (Fujimoto et al. 2018) but with one critic.
    Discrete actions need no actor: their critic gives a value for each choice.
    With no practice to correct it, a critic overrates actions that were never tried. So a `wary` lesson
    keeps near the replayed ones, as in TD3+BC (Fujimoto and Gu 2021) or CQL (Kumar et al. 2020).
    """
    pairs = jax.tree.map(
        lambda part: part.reshape(rounds, 2, len(part) // rounds // 2, *part.shape[1:]), replay
    )
    trained = jax.device_get(_rounds(nets, pairs, choices, wary))
    return trained if all(np.isfinite(part).all() for part in jax.tree.leaves(trained)) else nets


@partial(jax.jit, static_argnames=("choices", "wary"))
def _rounds(nets: Nets, pairs: tuple[Any, ...], choices: tuple[int, ...], wary: bool) -> Nets:
    return jax.lax.scan(lambda nets, pair: (_round(nets, pair, choices, wary), None), nets, pairs)[0]


def _round(nets: Nets, pair: tuple[Any, ...], choices: tuple[int, ...], wary: bool) -> Nets:
    def value(critic: Net, seen: Any, action: Any) -> Any:
        return network.value(critic, seen[0], seen[1], action, choices, jnp)

    def critic_loss(critic: Net, x: Any, action: Any, target: Any) -> Any:
        loss = optax.huber_loss(value(critic, x, action), target).mean()
        if wary and choices:
            merits = forward(critic, x[0], jnp, bounded=True)[..., 1:]
            blocks = (jnp.split(part, np.cumsum(choices)[:-1], -1) for part in (merits, action))
            loss += DOUBT * sum(map(optax.softmax_cross_entropy, *blocks), jnp.zeros(())).mean()
        return loss

    def actor_loss(actor: Net, critic: Net, x: Any, taken: Any) -> Any:
        raw = steer(actor, *x, xp=jnp)
        action = jnp.tanh(raw)
        loss = -value(critic, x, action).mean() + EFFORT * (action**2).mean() + 1e-3 * (raw**2).mean()
        return loss + LIKENESS * ((action - taken) ** 2).mean() if wary else loss

    x, action, reward, discount, after = pair
    after = jax.tree.map(jnp.concatenate, after)
    if choices:
        following = best_choice(forward(nets["critic"], after[0], jnp, bounded=True)[..., 1:], choices, jnp)
    else:
        following = jnp.tanh(steer(nets["actor"], *after, xp=jnp))
    target = reward + discount * jnp.minimum(value(nets["target"], after, following), 0).reshape(reward.shape)
    for i in range(2):
        seen = x[0][i], x[1][i]
        nets = _descend(nets, "critic", partial(critic_loss, x=seen, action=action[i], target=target[i]))
    if not choices:
        nets = _descend(nets, "actor", partial(actor_loss, critic=nets["critic"], x=seen, taken=action[1]))
    return nets | {
        "target": optax.incremental_update(nets["critic"], nets["target"], TARGET_RATE),
        "performer": optax.incremental_update(
            nets["critic" if choices else "actor"], nets["performer"], PERFORMER_RATE
        ),
    }


def _descend(nets: Nets, name: str, loss: Callable[[Net], Any]) -> Nets:
    moments = optax.ScaleByAdamState(*nets[f"{name}_moments"])
    step, moments = _adam.update(jax.grad(loss)(nets[name]), moments)
    net = jax.tree.map(lambda weights, change: weights - RATE * change, nets[name], step)
    return nets | {name: net, f"{name}_moments": list(moments)}
