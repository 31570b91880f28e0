"""What demonstrations give: first experience, and the manoeuvres by which things were moved."""

import numpy as np

from horme.arrays import Array, norm
from horme.motivation.mind import Mind, Working
from horme.skills.effects import Effect, Manoeuvre
from horme.skills.things import Hand, is_move

MOVED = 1.5  # in units of what counts as near


def watch(mind: Mind, rows: Array, actions: Array | None) -> None:
    """Remember a demonstration. Without actions it tells where things can be, but not how they got there."""
    experience = mind.experience
    experience.begin(rows[0])
    for step, row in enumerate(rows[1:]):
        if actions is None:
            experience.begin(row)
        else:
            experience.extend(actions[step], row)
    if actions is not None and not mind.actions.choices:
        mind.shown.append({"rows": rows, "actions": actions})
    mind.bookmark, mind.working = None, Working()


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
