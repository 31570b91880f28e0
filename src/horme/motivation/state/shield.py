"""Screening the actions of continuous control: one passes if the robot could still brake after it."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from horme.arrays import Array, thin
from horme.motivation.state.avoidance import Avoidances
from horme.motivation.state.mind import Mind

ESCAPES = 12
MISJUDGED = 0.2  # the share by which the model may underrate an approach


class Watch(NamedTuple):
    """How each binding avoidance is watched. Distances are in its margin's units."""

    reach: (
        Array  # further off than this it needs no look ahead; minus infinity if the model cannot foresee it
    )
    berth: Array
    scale: Array  # of a step
    horizon: int


class Shield:
    def __init__(self, mind: Mind, avoidances: Avoidances) -> None:
        self._mind, self._avoidances = mind, avoidances
        self.escorted = False  # a route is leading the robot out of an avoidance

    def screen(self, row: Array, previous: Array, action: Array) -> Array:
        """`action` itself if it is safe; or else the most similar among the safest."""
        escorted, self.escorted = self.escorted, False
        if escorted or not self._avoidances.binding or not self._mind.foresight:
            return action
        watch = self._watch()
        if (
            watch.reach.max() < 0
            or (self._avoidances.margins(row[None], previous[None]) < -watch.reach).all()
        ):
            return action
        escapes = self._escapes
        if not (harm := self._harm(row, previous, action[None], escapes, watch))[0]:
            return action
        options = (
            escapes
            if self._mind.actions.choices
            else np.vstack([escapes, (escapes + action) / 2, np.outer([0.75, 0.35, 0.2], action)])
        )
        options = np.vstack([action, options])
        options = options[((options - action) ** 2).sum(1).argsort(kind="stable")]
        # One of the most similar is usually harmless, and then the rest need no look.
        for some in np.split(options[1:], [4, 12]):
            if len(some) and harm.all():
                harm = np.r_[harm, self._harm(row, previous, some, escapes, watch)]
        return options[best] if (best := (harm <= harm.min() * 1.02).argmax()) else action

    def _harm(self, row: Array, previous: Array, options: Array, escapes: Array, watch: Watch) -> Array:
        """For each option, the violation that is foreseen if the best of the escapes is held after it."""
        foresight = self._mind.foresight
        assert foresight
        first = foresight.predict(
            np.tile(row, (len(options), 1)), np.tile(previous, (len(options), 1)), options
        )
        path = [np.tile(row, (len(options) * len(escapes), 1)), np.repeat(first, len(escapes), 0)]
        held = np.tile(escapes, (len(options), 1))
        for _ in range(watch.horizon):
            path.append(foresight.predict(path[-1], path[-2], held))
        rows = np.concatenate(path)
        before = np.concatenate([np.tile(previous, (len(held), 1)), rows[: -len(held)]])
        margin = self._avoidances.margins(rows, before).reshape(len(path), len(held), -1)
        depth = (margin + watch.berth + MISJUDGED * np.maximum(margin - margin[0], 0))[1:] / watch.scale
        depth = np.maximum(depth, 0) * (watch.reach > -np.inf)
        # Once it is clear and drawing away, the escape has done its work, wherever holding it would lead.
        over = np.maximum.accumulate((np.diff(margin, axis=0) < 0) & (depth == 0))
        gravity = self._avoidances.weights(row, previous)
        return ((depth * ~over).sum(0) @ gravity).reshape(len(options), -1).min(1)

    @cached_property
    def _escapes(self) -> Array:
        actions, rng = self._mind.actions, np.random.default_rng(0)
        axes = (
            np.eye(actions.size)
            if actions.choices
            else np.vstack([np.eye(actions.size), -np.eye(actions.size)])
        )
        corners = np.sign(rng.normal(size=(ESCAPES, actions.size)))
        codes = [
            actions.nearest(v) for v in np.vstack([np.zeros(actions.size), thin(axes, ESCAPES), corners])
        ]
        return np.unique(codes, axis=0)

    def _watch(self) -> Watch:
        watches, binding = self._mind.working.watches, self._avoidances.binding
        if binding not in watches:
            watches[binding] = _study(self._mind, self._avoidances)
        return watches[binding]


def _study(mind: Mind, avoidances: Avoidances) -> Watch:
    """Replay remembered steps, to see how well the model foresees each avoidance."""
    assert mind.foresight and mind.body
    experience, predict = mind.experience, mind.foresight.predict
    steps = experience.steps()
    steps = thin(steps[np.isin(steps + 1, steps)] if len(steps) > mind.resets else steps[:-1], 2000)
    rows, previous = [experience.rows[steps + lag] for lag in range(3)], experience.before(steps)
    now, then, later = (avoidances.margins(*pair) for pair in zip(rows, [previous, *rows], strict=False))

    def foreseen(index: Array) -> tuple[Array, Array]:
        """The margins one and two steps on, with the actions of these entries."""
        after = predict(rows[0], previous, experience.causes(index))
        last = predict(after, rows[0], experience.causes(index + 1))
        return avoidances.margins(after, rows[0]), avoidances.margins(last, after)

    (soon, informed), (_, blind) = foreseen(steps), foreseen(np.random.default_rng(0).permutation(steps))
    # Screening helps only if the model knows what the actions do to the margin.
    steerable = np.abs(later - informed).mean(0) < 0.85 * np.abs(later - blind).mean(0)
    # What is sensed only on arrival, such as a bump, gives no warning by its margin.
    abrupt, onset = (np.abs(now) == 0.5).all(0), (then > 0) & (now <= 0)
    trusted = np.where(abrupt, (onset & (soon > 0)).sum(0) > 0.2 * onset.sum(0), steerable)

    columns = [c for c in avoidances.columns if not mind.layout.discrete[c]] or mind.body.driven
    horizon = int(np.clip(1.5 / (1.01 - mind.body.carry[columns].max(initial=0)), 2, 24))
    scale = np.where(abrupt, 1, np.quantile(np.abs(then - now), 0.9, axis=0) + 1e-12)
    reach = np.where(trusted, np.where(abrupt, np.inf, 1.5 * (horizon + 1) * scale), -np.inf)
    berth = np.minimum(2 * np.quantile(np.abs(then - soon), 0.9, axis=0) + scale / 5, scale)
    berth = np.minimum(berth, np.abs(now.min(0)) / 4)  # a tight limit must leave some room
    return Watch(reach, berth * ~abrupt, scale, horizon)
