"""The world of a robot: opened when it is needed, and refused if it is not the remembered one."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from horme.errors import HormeError
from horme.motivation.practising.episode import Episode
from horme.motivation.state.interest import interest
from horme.motivation.state.mind import Mind
from horme.world.spec import WorldSpec

if TYPE_CHECKING:
    from horme.world.gym import World


@dataclass
class Habitat:
    spec: WorldSpec
    env: Any  # an instance or a factory that stands in for the spec's
    render_mode: str | None
    _world: "World | None" = None

    @property
    def name(self) -> str | None:
        return self.spec.env.rpartition(":")[2] if self.spec.env and self.env is None else None

    def open(self, mind: Mind | None) -> "World":
        from horme.world.gym import open_world

        if not self._world:
            self._world = open_world(self.spec, self.env, render_mode=self.render_mode)
            if mind:
                self.compare(mind)
                mind.time_limit = self._world.time_limit
        return self._world

    def compare(self, mind: Mind) -> None:
        """Raise if the world has another name than the remembered one or, once it is open, other spaces."""
        changes = [f"it was {mind.world} and is now {self.name}"] if mind.is_foreign(self.name) else []
        if world := self._world:
            changes += mind.differences(world.layout, world.actions)
        if changes:
            self.close()
            raise HormeError(
                f"This is not the world in which the memory was learned: {'; '.join(changes)}. "
                "Use that world, or learn into a new folder."
            )

    def close(self, *, urgently: bool = False) -> None:
        world, self._world = self._world, None
        if world:
            world.close(whoever_made_it=urgently)


def opening(world: "World", episode: Episode) -> Iterator[None]:
    """Reset the world and begin the episode. It pauses after each step of a camera's first look round."""
    mind = episode.situation.mind
    row = world.begin(episode.seed, partial(interest, episode.situation))
    mind.resets += 1
    while world.is_searching:
        row, mind.steps = world.glance(), mind.steps + 1
        yield
    episode.begin(row)
