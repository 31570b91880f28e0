"""Recordings from people become experience and skills."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

from threadpoolctl import threadpool_limits

from horme.errors import HormeError
from horme.motivation.mind import Mind
from horme.motivation.study import lessons, take_in, unseen
from horme.purpose import Scope
from horme.shell import held_signals
from horme.teaching.recordings import read_episodes


def study(mind: Mind, scope: Scope, sources: Sequence[Any], progress: Callable[[float], object]) -> None:
    """All sources are read before the mind changes, and Ctrl-C leaves it fit to be saved."""
    episodes = [
        (episode.rows, episode.actions)
        for source in sources
        for episode in read_episodes(source, scope, mind.actions, "data")
    ]
    if not episodes:
        raise HormeError("The data holds no episodes. Give at least one.")
    if (size := sum(len(rows) for rows, _ in episodes)) > mind.experience.capacity:
        raise HormeError(
            f"The data has {size:,} observations, and a memory of this world holds "
            f"{mind.experience.capacity:,}. Give fewer episodes."
        )
    new = unseen(mind.experience, episodes)
    steps = sum(len(actions) for _, actions in new or episodes if actions is not None)
    if new and not steps:
        logging.getLogger("horme").warning("The data has no actions, so it shows states but trains no skill.")
    with held_signals() as signals, threadpool_limits(1):
        if new:
            take_in(mind, scope, new)
        for share in lessons(mind, scope, steps, is_new=bool(new)):
            progress(share)
            if signals:
                break
