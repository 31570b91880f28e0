"""Recordings from people become experience and skills."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

from threadpoolctl import threadpool_limits

from horme.errors import HormeError
from horme.motivation.learning.study import lessons, take_in
from horme.motivation.state.mind import Mind
from horme.purpose import Scope
from horme.shell import held_signals
from horme.teaching.recordings import Episode, read_episodes


def read_all(mind: Mind, scope: Scope, sources: Sequence[Any], label: str) -> list[Episode]:
    """The episodes of some sources: at least one, and no more than a memory holds."""
    episodes = [each for source in sources for each in read_episodes(source, scope, mind.actions, label)]
    if not episodes:
        raise HormeError("The data holds no episodes. Give at least one.")
    if (size := sum(len(episode.rows) for episode in episodes)) > mind.experience.capacity:
        raise HormeError(
            f"The data has {size:,} observations, and a memory of this world holds "
            f"{mind.experience.capacity:,}. Give fewer episodes."
        )
    return episodes


def study(mind: Mind, scope: Scope, sources: Sequence[Any], progress: Callable[[float], object]) -> None:
    """All sources are read before the mind changes, and Ctrl-C leaves it fit to be saved."""
    episodes = [(each.rows, each.actions) for each in read_all(mind, scope, sources, "data")]
    if not (steps := sum(len(actions) for _, actions in episodes if actions is not None)):
        logging.getLogger("horme").warning("The data has no actions, so it shows states but trains no skill.")
    with held_signals() as signals, threadpool_limits(1):
        new = take_in(mind, scope, episodes)
        for share in lessons(mind, scope, new or steps, is_new=bool(new)):
            progress(share)
            if signals:
                break
