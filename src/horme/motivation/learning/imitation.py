"""What demonstrations give: first experience, and the manoeuvres by which things were moved."""

from collections.abc import Sequence

import numpy as np

from horme.arrays import Array, norm
from horme.memory.experience import Experience
from horme.memory.recorded import recognise
from horme.motivation.state.mind import Mind, Working
from horme.skills.effects import Effect, Manoeuvre
from horme.skills.things import Hand, is_move

MOVED = 1.5  # in units of what counts as near

Recording = tuple[Array, Array | None]  # rows, and the actions between them


def watch(mind: Mind, recordings: Sequence[Recording]) -> tuple[int, int]:
    """Remember the episodes that the mind lacks. Returns the steps and the episodes that this adds."""
    recorded = _as_experience(recordings, mind.actions.size)
    recorded.recorded[:] = True
    twins = recognise(mind.experience, recorded, mind.actions)
    starts = np.cumsum([0, *(len(rows) for rows, _ in recordings[:-1])])
    for (rows, actions), twin in zip(recordings, twins[starts], strict=True):
        if twin < 0 and actions is not None and not mind.actions.choices:
            mind.shown.append({"rows": rows, "actions": actions})
    if any(added := mind.experience.add(recorded)):
        mind.bookmark, mind.working = None, Working()
    return added


def _as_experience(recordings: Sequence[Recording], action_size: int) -> Experience:
    """Without actions, each row is an episode: it tells where things can be, but not how they got there."""
    rows = np.vstack([own for own, _ in recordings])
    actions, begins, start = np.zeros((len(rows), action_size), np.float32), np.ones(len(rows), bool), 0
    for own, taken in recordings:
        if taken is not None:
            actions[start : start + len(taken)], begins[start + 1 : start + len(own)] = taken, False
        start += len(own)
    aims, blind = np.full(rows.shape, np.nan, np.float32), np.zeros(len(rows), bool)
    return Experience.from_tree(
        {"rows": rows, "actions": actions, "aims": aims, "blind": blind, "episode": begins.cumsum()}
    )


def take_up(mind: Mind) -> None:
    """Make effects of the manoeuvres that were shown, once the hand and the things are known."""
    body, workspace = mind.body, mind.workspace
    if not body or not workspace:
        return
    hand, size = Hand(body, workspace.hand), workspace.size
    for shown in mind.shown:
        rows, actions = shown["rows"], shown["actions"]
        for anchor, columns in workspace.things.items():
            moving = np.flatnonzero(is_move(np.diff(rows[:, columns], axis=0), 5 * size))
            if not len(moving) or norm(rows[-1, columns] - rows[0, columns]) < MOVED * size:
                continue
            gaps = rows[:, workspace.hand] - rows[:, columns]
            offset = np.median(gaps[moving], 0)
            far = np.flatnonzero(norm(gaps[: moving[0]] - offset) > size)
            if not len(far):
                continue
            side = (gaps[far[-1]] - offset) / norm(gaps[far[-1]] - offset)
            before, after = (hand.spare(np.sign(actions[at].mean(0))) for at in (far[-1:], moving))
            manoeuvre = Manoeuvre(workspace.up if side @ workspace.up > 0.6 else side, offset, before, after)
            effect = Effect("hold", anchor, manoeuvre, found=mind.steps, results=[1])
            if norm(after - before) < 0.5:  # nothing closed on it
                effect.kind, effect.value = "push", max(float(norm(workspace.flat(offset))), 0.3 * size)
            if not any((known.kind, known.anchor) == (effect.kind, anchor) for known in mind.effects):
                mind.effects.append(effect)
    mind.shown = []
