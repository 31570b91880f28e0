"""The robot's model of its own body: what its actions move, and how fast."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from horme.arrays import Array, thin
from horme.memory.experience import Experience
from horme.world.layout import Layout

SAMPLE = 4000  # steps that a survey looks at, so that its cost stays level
OPENING = 120  # changes of action that show a spring
BABBLE = 240  # steps of random action that show a body
LONGEST_LAG = 5  # steps
SIGNIFICANT = 4.75  # standard deviations
STRIDE = 0.2  # of a spread
STIR = 1e-3  # a change smaller than this share of a column's spread is rest


@dataclass(frozen=True)
class Body:
    """Facts about each column of the observation. Every field has the columns as its last axis."""

    low: Array  # the range seen so far
    high: Array
    spread: Array  # standard deviation
    home: Array  # the usual value at the start of an episode
    pace: Array  # the size of one step's change, while it changes
    resting: Array  # it mostly lies still under random actions
    changes: Array  # it has changed within an episode
    affected: Array  # the robot can change it, directly or not
    driven: Array  # a linear map from the action predicts its movement
    effect: Array  # [action size, columns]: that map
    carry: Array  # the share of its last movement that carries on
    copy: Array  # it always equals an earlier column
    original: Array  # that column, if a neighbour is copied along with it; else its own number

    def stride(self, columns: Array) -> int:
        """The steps that these columns need to move by a fifth of their spread: the unit of skill time."""
        columns = columns[self.pace[columns] > 0]
        if not len(columns):
            return 1
        return int(np.clip(STRIDE * np.median(self.spread[columns] / self.pace[columns]), 1, 8))


def survey(
    experience: Experience, layout: Layout, earlier: Body | None = None, things: Sequence[int] = ()
) -> Body:
    """Find the body in the experience so far. The columns of `things` are known to be no part of it."""
    discrete = layout.discrete
    rows, steps = experience.rows, thin(experience.steps(), 5 * SAMPLE)
    low, high, spread = rows.min(0), rows.max(0), thin(rows, 5 * SAMPLE).std(0)
    spread = np.where(high > low, np.maximum(spread, (high - low) / 50), 0)
    moves = rows[steps + 1] - rows[steps]
    stir = np.maximum(STIR * spread, _jitter(moves, high - low))
    moved = np.abs(moves) > stir

    opening, later = np.split(np.flatnonzero(experience.blind), [SAMPLE // 8])
    blind = np.r_[opening, thin(later, SAMPLE - SAMPLE // 8)]  # the opening is the least obstructed
    start = experience.first(blind)
    # Movements and actions now, one step ago and two steps ago. All is at rest before an episode begins.
    past = [np.maximum(blind - lag, start) for lag in range(3)]
    moves_ago = [rows[blind + 1] - rows[blind], rows[blind] - rows[past[1]], rows[past[1]] - rows[past[2]]]
    actions_ago = [experience.causes(index).astype(float) for index in past]
    stirred = np.abs(moves_ago[0]) > stir

    effect, carry, explained = _fit(actions_ago[0], moves_ago[0], moves_ago[1])
    often_still = stirred.sum(0) < 0.6 * len(blind)
    # A thing that the hand carries for part of the time follows the actions too, but less well.
    driven = (explained > np.where(often_still, 0.7, 0.3)) & ~discrete
    home = np.median(rows[np.unique(experience.first(steps))], 0) if len(steps) else rows[0]

    def is_free(values: Array) -> Array:
        return np.minimum(values - low, high - values) > (high - low) / 100

    free = is_free(rows[blind + 1])
    # An axis that is often at the end of its range, or up against a wall, follows the actions only between.
    beside = np.r_[driven[1:], False] | np.r_[False, driven[:-1]]
    least = np.where(earlier.driven if earlier else False, 0.4, np.where(beside & is_free(home), 0.8, 1))
    moving = free & stirred
    for column in np.flatnonzero(~driven & ~discrete & (moving.sum(0) > np.maximum(least * free.sum(0), 20))):
        own = moving[:, column]
        driven[column] = (
            _fit(actions_ago[0][own], *(move[own, column, None] for move in moves_ago[:2]))[2][0] > 0.5
        )
    resting = often_still & ~driven
    # Blocked steps must not be taken for the rule, and a held action cannot tell its effect from the carry.
    free = moving & (actions_ago[0] != actions_ago[1]).any(1, keepdims=True)
    for column in np.flatnonzero(driven & (free.sum(0) > 3 * len(effect))):
        causes = np.column_stack([actions_ago[0], moves_ago[1][:, column]])[free[:, column]]
        *effect[:, column], carry[column] = _refit(causes, moves_ago[0][free[:, column], column])
    carry = carry.clip(0, 1)
    free |= moving & (actions_ago[1] != actions_ago[2]).any(1, keepdims=True)
    for column in np.flatnonzero((carry > 0.8) & ~discrete & (free.sum(0) > 8 * len(effect)) & ~often_still):
        # Later on the hand is often up against things, while its set point runs on.
        own = np.flatnonzero(free[:, column])[:OPENING]
        fit = _fit_spring(np.array(actions_ago[:2])[:, own], np.array([m[own, column] for m in moves_ago]))
        if fit and fit[1] < carry[column] - 0.03:
            driven[column], effect[:, column], carry[column] = True, *fit
    if earlier:  # a hand that is caught in a handle seems to drive it
        known = np.isin(earlier.original, things)
        driven, resting = driven & ~known, resting | known
    # A thing that is pushed moves for several steps; a target that the world redraws jumps in one.
    glides = (moved[1:] & moved[:-1]).sum(0) > 0.3 * moved.sum(0)
    caused = _responds(actions_ago, moves_ago, rows[blind])
    caused |= _follows(moves_ago[0] - moves_ago[1], caused | driven)
    speeds = rows[np.array([blind + 1, *past[:2]])].sum(0)[:, caused | driven]
    caused |= _integrates(np.sum(moves_ago, 0), speeds) & ~often_still
    affected = moved.any(0) & (driven | caused | (resting & (glides | discrete)))
    if earlier:
        affected |= earlier.affected  # later experience may show an effect less clearly
        low, high = np.minimum(low, earlier.low), np.maximum(high, earlier.high)
    affected[-1] = False  # `terminated` is an outcome, not something to steer

    is_echo = _echoes(rows, thin(steps, SAMPLE)) & moved.any(0) & ~discrete
    _, first, kind = np.unique(thin(rows, SAMPLE), axis=1, return_index=True, return_inverse=True)
    own, source = np.arange(len(low)), first[kind.ravel()]
    in_step = np.diff(source) == 1
    original = np.where(np.r_[in_step, False] | np.r_[False, in_step], source, own)
    for key in (leaf.columns for leaf in layout.leaves if leaf.size <= 3):
        if (original[key] == own[key]).any():  # one thing that lies on another is no copy of it
            original[key] = own[key]
    return Body(
        low=low,
        high=high,
        spread=spread,
        home=home,
        pace=np.sqrt((moves_ago[0] ** 2).sum(0) / np.maximum(stirred.sum(0), 1)),
        resting=resting & ~is_echo,
        changes=moved.any(0),
        affected=affected,
        driven=driven & ~is_echo,
        effect=effect,
        carry=carry,
        copy=source != own,
        original=original,
    )


def find_lag(experience: Experience) -> int:
    """The steps for which nothing answers a switch of action. Only the first babbling counts, so it stays."""
    if len(blind := np.flatnonzero(experience.blind)[:BABBLE]) < BABBLE:
        return 0
    blind = blind[(blind > experience.first(blind)) & (blind + LONGEST_LAG < experience.last(blind))]
    if not len(blind):
        return 0
    rows = experience.rows[blind + np.arange(-1, LONGEST_LAG + 2)[:, None]]
    actions, bends = experience.actions[blind], np.diff(rows, 2, axis=0)
    switch = actions - experience.actions[blind - 1]
    # A switch is the more telling, but only the new action is unrelated to all that came before it.
    fresh = (actions - actions.mean(0)) * switch.any(1, keepdims=True)
    scores = np.array(
        [[_response(cause, bend, rows[1]).max() for bend in bends] for cause in (switch, fresh)]
    )
    is_clear, both = scores.max() > 1.25 * SIGNIFICANT, scores.min(0)
    # A body on a spring answers only faintly at first.
    return int((both >= min(0.6 * both.max(), 0.85 * SIGNIFICANT)).argmax()) if is_clear else 0


def _jitter(moves: Array, span: Array) -> Array:
    """How much a column at rest changes by its sensor's noise, which takes back what it has just given."""
    if len(moves) < 10:
        return np.zeros(len(span))
    usual, signs = np.median(np.abs(moves), 0), np.sign(moves)
    # A coordinate that has never moved is judged by the range of those beside it.
    scale = np.max([np.roll(span, shift) for shift in range(-2, 3)], 0)
    return 6 * usual * ((signs[1:] * signs[:-1]).mean(0) < -0.2) * (usual < 0.03 * scale)


def _fit(actions: Array, move: Array, last_move: Array) -> tuple[Array, Array, Array]:
    """Fit `move = actions @ effect + carry * last_move` for each column.

    Returns effect, carry, and the share of what the carry leaves unexplained that the actions explain.
    """
    # Collisions are outliers that would swamp the squares.
    limit = 2 * np.quantile(np.abs(move - last_move), 0.95, axis=0) if len(move) else 0
    last_move = move - np.clip(move - last_move, -limit, limit)
    actions, move, last_move = (x - x.sum(0) / max(len(x), 1) for x in (actions, move, last_move))
    solve = np.linalg.pinv(actions, rcond=1e-4)

    def slope(x: Array, y: Array) -> Array:
        return (x * y).sum(0) / ((x * x).sum(0) + 1e-300)

    carry = np.clip(slope(*(x - actions @ (solve @ x) for x in (last_move, move))), 0, 1)
    effect = solve @ (move - carry * last_move)
    without = ((move - slope(last_move, move) * last_move) ** 2).sum(0)
    within = ((move - carry * last_move - actions @ effect) ** 2).sum(0)
    return effect, carry, (without - within) / (without + 1e-300)


def _fit_spring(actions: Array, moves: Array) -> tuple[Array, float] | None:
    """The effect and carry of a column that trails a set point on a damped spring, if it does.

    From one step to the next it seems to coast for ever, and only a second step back shows that it settles.
    `actions` are [2, n, action size] and `moves` are [3, n], the latest first.
    """
    fit = _refit(causes := np.column_stack([*moves[1:], *actions]), moves[0])
    (one, two), (prompt, late) = fit[:2], fit[2:].reshape(2, -1)
    errors = moves[0] - causes @ fit, moves[0] - moves[1:].T @ _refit(moves[1:].T, moves[0])
    within, without = np.median(np.abs(errors), 1)
    loss, total = 1 - one - two, prompt + late
    if within > 0.6 * without or not -0.8 < two < -0.1 or loss < 0.05 or prompt @ (prompt + 3 * late) < 0:
        return None
    # The simpler model with the same top speed and the same mean delay.
    delay = (one + 2 * two) / loss + late @ total / (total @ total)
    return total / loss / (1 + delay), delay / (1 + delay)


def _echoes(rows: Array, steps: Array) -> Array:
    """Whether each column repeats another a step late, as in stacked frames."""
    earlier = {column.tobytes() for column in rows[steps].T}
    return np.array([column.tobytes() in earlier for column in rows[steps + 1].T])


def _refit(causes: Array, move: Array) -> Array:
    """Least squares that gives way to outliers, since a body that is blocked does not follow its actions."""
    causes, weight = np.column_stack([causes, np.ones(len(move))]), np.ones(len(move))
    for _ in range(6):
        weighted = causes.T * weight
        fit = np.linalg.lstsq(weighted @ causes, weighted @ move, rcond=1e-12)[0]
        error = np.abs(causes @ fit - move)
        weight = 1 / (1 + (error / (2 * np.median(error) + 1e-300)).clip(0, 1e6) ** 2)
    return fit[:-1]


def _follows(bends: Array, leaders: Array) -> Array:
    """Whether each column changes speed along with a leading one, as a fingertip does with its joint."""
    bends = bends / (np.linalg.norm(bends, axis=0) + 1e-300)
    return (np.abs(bends.T @ bends[:, leaders]) > 0.4).any(1) & (len(bends) > 100)


def _integrates(moves: Array, speeds: Array) -> Array:
    """Whether each column moves by one of some `speeds`. That shows even where noise hides its bends."""
    moves, speeds = (x - x.sum(0) / max(len(x), 1) for x in (moves, speeds))
    moves, speeds = (x / (np.linalg.norm(x, axis=0) + 1e-300) for x in (moves, speeds))
    return (np.abs(moves.T @ speeds) > 0.85).any(1) & (len(moves) > 100)


def _responds(actions_ago: list[Array], moves_ago: list[Array], rows: Array) -> Array:
    """Whether each column's movement follows a switch of action."""
    if not len(rows):
        return np.zeros(rows.shape[1], bool)
    bend = moves_ago[0] - moves_ago[1]
    scores = [
        _response(actions_ago[lag] - actions_ago[lag + 1], change, rows)
        for lag in (0, 1)
        for change in (bend, bend - (moves_ago[1] - moves_ago[2]))
    ]
    return np.max(scores, 0) > SIGNIFICANT


def _response(switch: Array, change: Array, rows: Array) -> Array:
    """For each column, the score of a sign test of its change against a switch of action.

    The switch is also multiplied by the signs of other columns, since a turning joint moves a
    coordinate one way or the other according to where it stands.
    """
    context = np.sign(rows - np.median(rows, 0))[:, :32]
    context = np.column_stack([np.ones(len(rows)), context, np.sign(rows[:, :32])])
    causes = (np.sign(switch)[:, :16, None] * context[:, None, :]).reshape(len(rows), -1)
    change = np.sign(change)
    return (np.abs(causes.T @ change) / np.sqrt(np.abs(causes).T @ np.abs(change) + 1)).max(0)
