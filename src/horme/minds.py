"""The mind for a domain: an empty one, the one that was saved, or the heir of another domain's."""

import copy
import logging
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from horme.errors import HormeError
from horme.habitat import Habitat
from horme.memory import folder
from horme.memory.experience import Experience
from horme.motivation.learning import merging
from horme.motivation.learning.inheritance import inherit
from horme.motivation.state.mind import Mind
from horme.motivation.state.repertoire import Repertoire
from horme.purpose import Purpose, Scope, parse_purpose

Saved = dict[str, Any]  # a domain, and its mind as a tree


def saved_purpose(path: folder.PathLike, text: str, origin: str) -> Purpose:
    """A folder's copy of its purpose. Its `file.py` is still looked for at the `origin`."""
    return parse_purpose(text, name=str(Path(path, folder.PURPOSE)), folder=origin)


def empty(habitat: Habitat, purpose: Purpose, domain: str | None, seed: int) -> tuple[Mind, Scope]:
    """It opens the world."""
    world = habitat.open(None)
    with ExitStack() as failing:
        failing.callback(habitat.close)
        scope = purpose.bind(world.layout, domain)
        failing.pop_all()
    for notice in world.layout.notices():
        logging.getLogger("horme").warning(notice)
    experience = Experience(world.layout.size, world.actions.size)
    return Mind(world.layout, world.actions, experience, seed, habitat.name, world.time_limit), scope


def find(minds: list[Saved], purpose: Purpose, domain: str | None) -> Saved | None:
    """The domain's own. The latest one stands in if the purpose no longer has its domain."""
    is_homeless = minds[0]["domain"] not in (*purpose.domains, purpose.pick(None))
    return next((saved for saved in minds if saved["domain"] == domain), minds[0] if is_homeless else None)


def restored(habitat: Habitat, purpose: Purpose, domain: str | None, saved: Saved) -> tuple[Mind, Scope]:
    """It opens the world only if the caller has passed one in."""
    mind = Mind.from_tree(saved["mind"])
    habitat.compare(mind)  # first, as a changed world is the cause of any name that would not bind
    # Until the world is opened, only the purpose can tell of a new limit.
    mind.time_limit = habitat.spec.episode_steps or mind.time_limit
    if habitat.env is not None:
        habitat.open(mind)
    return mind, purpose.bind(mind.layout, domain)


def heir(habitat: Habitat, purpose: Purpose, domain: str | None, saved: Saved) -> tuple[Mind, Scope]:
    """It opens the world, to see how much of the saved mind applies there."""
    past = _copy(saved)
    mind, scope = empty(habitat, purpose, domain, past.seed)
    if past.differences(mind.layout, mind.actions):
        inherit(Repertoire(mind, scope), Repertoire(past, purpose.names(past.layout, saved["domain"])))
        return mind, scope
    # It has yet to be tested here.
    past = replace(past, world=mind.world, time_limit=mind.time_limit, records={}, bookmark=None)
    if past.workspace:  # things may lie elsewhere, and two worlds' rows would blur the survey of the body
        past = replace(past, experience=mind.experience, diary=mind.diary, steps=0, resets=0, reviewed=0)
    return past, scope


def merge(own: list[Saved], theirs: list[Saved], mind: Mind) -> list[Saved]:
    """Merge domain by domain. `mind` is the first of `own`, and is changed; the rest are returned."""
    minds = {saved["domain"]: _copy(saved) for saved in own[1:]}
    minds = {own[0]["domain"]: mind} | minds
    others = {saved["domain"]: _copy(saved) for saved in theirs}
    # A memory that names no domain would be out of reach beside one that does.
    names = own[0]["domain"], theirs[0]["domain"]
    if None in names and minds.keys().isdisjoint(others):
        others[names[0]] = others.pop(names[1])
    if not (shared := [domain for domain in others if domain in minds]):
        _compare(mind, next(iter(others.values())), by_name=False)
    for domain in shared:  # all, before any is changed
        _compare(minds[domain], others[domain], by_name=True)
    for domain in shared:
        merging.merge(minds[domain], others[domain])
    merged = (others | minds).items()
    return [{"domain": domain, "mind": each.to_tree()} for domain, each in merged if each is not mind]


def _compare(mind: Mind, other: Mind, *, by_name: bool) -> None:
    changes = mind.differences(other.layout, other.actions)
    if by_name and mind.is_foreign(other.world):
        changes.insert(0, f"one was learned in {mind.world} and the other in {other.world}")
    if changes:
        raise HormeError(
            f"These are not memories of the same body: {'; '.join(changes)}. "
            "To keep several worlds in one memory, make them `domains` of one purpose."
        )


def _copy(saved: Saved) -> Mind:
    return Mind.from_tree(copy.deepcopy(saved["mind"]))
