"""The arm that draws: a command becomes a stroke through movement primitives, and a stroke a drawing."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from horme.arrays import Array

BASES = 20  # for each axis
COMMAND = 2 * BASES
POINTS = 11
SIDE = 52
SHARPNESS = 100.0  # ink fades as exp(-SHARPNESS * distance ** 2)

_ROWS, _COLUMNS = np.linspace(-1, 1, SIDE, dtype=np.float32)[np.indices((SIDE, SIDE)).reshape(2, -1)]
_PIXELS = np.stack([_ROWS, _COLUMNS, np.ones_like(_ROWS)], -1)
_stored: Any = jax.lax.optimization_barrier  # or XLA would work a value out anew for each use


def _move(commands: Array) -> Array:
    """One axis of the arm, from commands [..., BASES] to places [..., POINTS]."""
    centres, weights = np.exp(-np.arange(BASES) / (BASES - 1)), 500 * (2 * commands - 1)
    phase, speed, places = 1.0, 0.0, [np.zeros(commands.shape[:-1])]
    for _ in range(POINTS - 1):
        phase *= 0.9
        bases = np.exp(-(BASES**1.5) * (phase - centres) ** 2 / centres)
        force = 1.3 * phase * (weights @ bases) / bases.sum()
        speed += 0.1 * (10 * (2.5 * (1 - places[-1]) - speed) + force)
        places.append(places[-1] + 0.1 * speed)
    return np.stack(places, -1) / 5


# The arm is affine in its command, so one matrix stands for the whole movement.
_REST = _move(np.full(BASES, 0.5)).astype(np.float32)
_MAP = (_move(0.5 + np.eye(BASES)) - _REST).astype(np.float32)


def stroke(commands: Any) -> Any:
    """The points [..., POINTS, 2], as row and column, that commands [..., COMMAND] lead the pen through."""
    axes = commands.reshape(*commands.shape[:-1], 2, BASES)
    return ((axes - 0.5) @ _MAP + _REST).swapaxes(-1, -2)


@jax.custom_vjp
def render(points: Any) -> Any:
    """The drawings [..., SIDE, SIDE] of strokes, from 0 (blank) to 1. The page spans -1 to 1."""
    _, ink = _segments(points)
    blank = 1 - ink[..., 0, :]
    for segment in range(1, POINTS - 1):
        blank *= 1 - ink[..., segment, :]
    return (1 - blank).reshape(*points.shape[:-2], SIDE, SIDE)


def _segments(points: Any) -> tuple[Any, Any]:
    """For each segment and pixel: how far along the segment the nearest point is, and the ink."""
    start, span = points[..., :-1, :, None], jnp.diff(points, axis=-2)[..., None]
    unit = span / ((span * span).sum(-2, keepdims=True) + 1e-12)
    down, across = _ROWS - start[..., 0, :], _COLUMNS - start[..., 1, :]
    along = jnp.clip(down * unit[..., 0, :] + across * unit[..., 1, :], 0, 1)
    down, across = down - along * span[..., 0, :], across - along * span[..., 1, :]
    # The floor keeps far pixels from turning denormal, which is slow.
    return along, jnp.exp(jnp.maximum(-SHARPNESS * (down * down + across * across), -30))


def _forwards(points: Any) -> tuple[Any, tuple[Any, Any]]:
    drawing = render(points)
    return drawing, (points, drawing)


def _backwards(kept: tuple[Any, Any], pull: Any) -> tuple[Any]:
    """The gradient, with its sums over pixels as matrix products: far quicker than the automatic one.

    Each pixel pulls its nearest point towards itself, and the segment's two ends share that pull.
    """
    points, drawing = kept
    along, ink = _segments(points)
    pull = _stored((pull * (1 - drawing)).reshape(*points.shape[:-2], 1, -1))
    pull = pull * 2 * SHARPNESS * ink / jnp.maximum(1 - ink, 1e-6)
    pull, along = _stored((pull, along))
    plain, once, twice = (weights @ _PIXELS for weights in (pull, pull * along, pull * along * along))
    start, span = points[..., :-1, :], jnp.diff(points, axis=-2)
    both = plain[..., :2] - plain[..., 2:] * start - once[..., 2:] * span
    end = once[..., :2] - once[..., 2:] * start - twice[..., 2:] * span
    return (jnp.zeros_like(points).at[..., :-1, :].add(both - end).at[..., 1:, :].add(end),)


render.defvjp(_forwards, _backwards)
