"""What kind of thing each column is, and whether the world is one of outcomes or one of smooth motion."""

import math
from dataclasses import dataclass

import numpy as np

from horme.arrays import Array, fingerprints, thin
from horme.memory.experience import Experience
from horme.world.actions import Actions
from horme.world.layout import Layout

MOST_ACTIONS = 256
MOST_COLUMNS = 100  # that change
MOST_BLURRED = 12
FEW_VALUES = 64


@dataclass(frozen=True)
class Sensors:
    """Each field has one entry for each column."""

    low: Array  # the range seen
    high: Array
    usual: Array
    grain: Array  # differences smaller than this are rounding
    values: Array  # how many different ones were seen
    exact: Array  # it takes few values, or whole ones
    sharp: Array  # its changes repeat exactly, as a counter's do
    ordinal: Array  # it moves in regular steps, so its values have an order
    signal: Array  # it reports on the latest step, and has no bearing on the next
    noise: Array  # it varies a lot, with no regard to its last value or to the action

    @property
    def signals(self) -> list[int]:
        return np.flatnonzero(self.signal).tolist()

    @property
    def labels(self) -> Array:
        """The signals that tell outcomes apart."""
        return self.signal & ~self.noise

    def whole(self, rows: Array) -> Array:
        return (rows / self.grain).round()


def sort_sensors(
    layout: Layout, before: Array, action: Array, after: Array, earlier_action: Array, once: Array
) -> Sensors:
    """`action` and `earlier_action` number the actions that led to `after` and to `before`.

    `once` picks one of each distinct step.
    """
    every = before, action, after
    before, action, after, earlier_action = (part[once] for part in (*every, earlier_action))
    rows = np.concatenate([before, after])
    low, high = rows.min(0), rows.max(0)
    integral = layout.discrete | ((rows == rows.round()).all(0) & (high > low))
    grain = np.where(integral, 1, 2.0 ** np.floor(np.log2(np.where(high > low, high - low, 1))) / 2**13)
    facts = np.tile([1.0, 0, 1, 0, 0, 1], (len(low), 1))  # those of a column that never changes
    facts[:, 1] = (low / grain).round()
    for column in np.flatnonzero(high > low).tolist():
        facts[column] = _facts(before[:, column] / grain[column], after[:, column] / grain[column])
    values, mode, mode_share, regular_share, step_share, step = facts.T
    changes = (np.abs(every[2] - every[0]) > grain / 2).sum(0)
    # A level that creeps has shown few values early on, but has room for many.
    room = np.where(np.isfinite(layout.high - layout.low), layout.high - layout.low, high - low) / (
        step * grain
    )
    few = (values <= np.clip(changes / 3, 4, FEW_VALUES)) & ((room <= FEW_VALUES) | (step_share < 0.5))
    sharp = integral | few | (regular_share > 0.75) | ((mode_share > 0.6) & (mode == 0))
    ordinal = ~sharp | (step_share > 0.3)

    # A state outlasts the action that brought it about; a signal does not.
    away = before - mode * grain
    tried = (np.abs(away) > grain) | (layout.categorical & (values > 2)) | (integral & (away != 0))
    tried &= ((action != earlier_action) & (earlier_action >= 0))[:, None]
    change = np.abs(after - before)
    lasted = (change < grain / 2) | (~layout.categorical & (change < np.abs(away) * 0.45))
    signal = sharp & (tried.sum(0) > 0) & ((lasted & tried).sum(0) < 0.15 * tried.sum(0))
    signal &= (step_share < 0.6) | (values <= 2) | (mode_share > 0.5)
    old, new = ((part / grain).round().T for part in (before, after))
    for column in np.flatnonzero(signal).tolist():
        signal[column] = _kinds(action, new[column]) < _kinds(action, new[column] - old[column])
    noise = (every[2] != every[2][0]).any(0)
    for column in np.flatnonzero(noise).tolist():
        noise[column] = _is_noise(every[0][:, column], every[1], every[2][:, column])
    if (signal | noise | (values == 1))[:-1].all():  # something must be the state
        signal[(values * ~noise).argmax()] = False
    signal[-1] = True
    # Praise may take any value, but if an outcome's label fixes it, it is a signal like the label.
    for label in np.flatnonzero(signal & integral & (values > 2) & (values < len(after) / 2)):
        fixed = (values > 1) & ~integral
        fixed[fixed] = [_kinds(new[label], own) == _kinds(new[label]) for own in new[fixed]]
        signal, sharp = signal | fixed, sharp | fixed
    exact = integral | few | signal
    coded = (every[0] / grain).round(), every[1], (every[2] / grain).round()
    for column in sorted(np.flatnonzero(signal[:-1]).tolist(), key=lambda column: values[column]):
        signal[column] = not _matters(*coded, ~signal, exact, column)
    usual = np.where(exact, (mode * grain), (np.median(rows, 0) + (low + high) / 2) / 2)
    return Sensors(low, high, usual, grain, values, exact, sharp, ordinal, signal, noise)


def _facts(before: Array, after: Array) -> tuple[float, ...]:
    values, counts = np.unique(after.round(), return_counts=True)
    change = (after - before).round()
    repeats = np.unique(change[change != 0], return_counts=True)[1]
    regular = np.sort(repeats[repeats > 1])[-8:].sum() / max(repeats.sum(), 1)
    steps, repeats = np.unique(np.abs(change[change != 0]), return_counts=True)
    step, step_share = (
        (steps[repeats.argmax()], (repeats.max() - 0.5) / repeats.sum()) if len(steps) else (1, 0)
    )
    distinct = len(np.union1d(values, before.round()))
    return distinct, values[counts.argmax()], counts.max() / len(after), regular, step_share, step


def _pairs(*parts: Array) -> float:
    """How many pairs of steps agree in all these."""
    counts = np.unique(fingerprints(np.column_stack(parts)), return_counts=True)[1]
    return float((counts * (counts - 1)).sum() / 2)


def _kinds(*parts: Array) -> int:
    return len(np.unique(fingerprints(np.column_stack(parts))))


def _is_noise(before: Array, action: Array, after: Array) -> bool:
    """Whether steps with one action and one old level agree on the new level no more than by chance."""
    level = np.unique(np.append(before, after), return_inverse=True)[1]
    old, new = (level * 4 // (level.max() + 1)).reshape(2, -1)
    by_chance, alike = ((np.bincount(new) / len(new)) ** 2).sum(), _pairs(action, old)
    if alike < 10 or by_chance > 0.7:
        return False
    return bool(
        _pairs(action, old, new) / alike < by_chance + min(0.05 + alike**-0.25 / 2, (1 - by_chance) / 2)
    )


def _matters(before: Array, action: Array, after: Array, state: Array, exact: Array, column: int) -> bool:
    """Whether steps from one state agree much more often in their results when this column agrees too."""
    start, result = (before[:, state], action), after[:, exact]
    alike, alike_agreeing = _pairs(*start, before[:, column]), _pairs(*start, before[:, column], result)
    unlike, unlike_agreeing = _pairs(*start) - alike, _pairs(*start, result) - alike_agreeing
    return min(alike, unlike) >= 5 and alike_agreeing / alike > 2 * unlike_agreeing / unlike + 0.1


def number_actions(actions: Actions, codes: Array) -> Array:
    """Each one-hot code as one number."""
    blocks = np.split(codes, np.cumsum(actions.choices)[:-1], -1)
    return np.asarray(np.ravel_multi_index([block.argmax(-1) for block in blocks], actions.choices))


def action_code(actions: Actions, number: int) -> Array:
    picks = zip(np.unravel_index(number, actions.choices), actions.choices, strict=True)
    return np.concatenate([np.arange(size) == pick for pick, size in picks], dtype=np.float32)


def action_name(actions: Actions, number: int) -> str:
    """The action as the world takes it."""
    return actions.name(action_code(actions, number))


def survey_steps(layout: Layout, actions: Actions, experience: Experience, steps: Array) -> Sensors:
    number = number_actions(actions, experience.actions[steps])
    earlier = number_actions(actions, experience.actions[steps - 1])
    earlier = np.where(experience.first(steps) == steps, -1, earlier)
    before, after = experience.rows[steps], experience.rows[steps + 1]
    # A habit repeats a few steps without end, and would drown out the rest.
    marks = fingerprints(np.column_stack([before, number, after]).astype(np.float32).view(np.int32))
    once = np.unique(marks, return_index=True)[1]
    return sort_sensors(layout, before, number, after, earlier, once)


def suits_operators(
    layout: Layout, actions: Actions, experience: Experience, so_far: bool | None
) -> bool | None:
    """Whether actions have outcomes that rules can predict; None while it is too early to tell.

    They do not if the robot moves something whose next move a linear model predicts far better than
    any fixed effect of the action does.
    """
    if not actions.choices or math.prod(actions.choices) > MOST_ACTIONS:
        return False
    if len(steps := thin(experience.steps(), 3000)) < 6:
        return True
    sensors = survey_steps(layout, actions, experience, steps)
    blurred = ~sensors.sharp
    if (sensors.values > 1).sum() > MOST_COLUMNS or blurred.sum() > MOST_BLURRED:
        return False
    if not blurred.any():
        return True
    if len(steps) < 3 * (2 * blurred.sum() + actions.size):
        return None
    rows, after = (experience.rows[steps + lag][:, blurred] for lag in (0, 1))
    history = np.column_stack([rows, rows - experience.before(steps)[:, blurred], np.ones(len(steps))])
    chosen = experience.actions[steps]

    def error(x: Array, y: Array) -> Array:
        fit, _, rank, _ = np.linalg.lstsq(x, y)
        return np.sqrt(((y - x @ fit) ** 2).sum(0) / max(len(y) - rank, 1))

    fixed = np.minimum(error(chosen, after - rows), error(chosen, after))
    linear = error(np.hstack([history, chosen]), after)
    is_moved = (linear < 0.9 * error(history, after)).any()
    return not (is_moved and (linear < (0.5 if so_far is False else 0.3) * fixed).any())
