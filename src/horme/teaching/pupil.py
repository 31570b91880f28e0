"""The robot's verbs for being taught. Each imports its route only when it is used."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Self

from horme.motivation.state.mind import Mind
from horme.purpose import Purpose, Scope
from horme.shell import whole

if TYPE_CHECKING:
    from horme.teaching.alignment import Alignment
    from horme.teaching.lesson import Lesson
    from horme.teaching.words_proposal import Proposal
    from horme.world.gym import World

PurposeLike = str | os.PathLike[str] | Mapping[str, Any] | Purpose


class Pupil(ABC):
    mind: Mind
    scope: Scope
    purpose: Purpose
    domain: str | None  # None for the purpose's top level

    @property
    @abstractmethod
    def world(self) -> "World": ...

    def adopt(self, **desires: Mapping[str, Any]) -> None:
        """Add `missions`, `needs`, `avoid` or `kinds`, as in a purpose file. On an error nothing changes."""
        purpose = self.purpose.extended(desires, self.domain)
        self.scope, self.purpose = purpose.bind(self.mind.layout, self.domain), purpose
        self.mind.working.forget()

    def teach(
        self,
        name: str,
        examples: Any = None,
        counterexamples: Any = None,
        *,
        ask: Any = None,
        questions: int = 30,
    ) -> "Lesson":
        """Adopt a mission from observations or files of them, or from `ask`'s verdicts. It needs no world."""
        from horme.teaching.routes import lesson

        taught = lesson(self.mind, self.scope, name, examples, counterexamples, ask, questions)
        self.adopt(missions={name: taught.goal})
        return taught

    def imitate(self, demonstrations: Any, name: str | None = None) -> "Lesson | None":
        """Take in recorded episodes as experience. Given a `name`, their endings also teach a mission."""
        from horme.motivation.learning.imitation import watch
        from horme.motivation.state.repertoire import Repertoire
        from horme.teaching.demonstrations import by_demonstration
        from horme.teaching.studying import read_all

        episodes, taught = read_all(self.mind, self.scope, [demonstrations], "demonstrations"), None
        if name is not None:
            taught = by_demonstration(Repertoire(self.mind, self.scope), name, episodes)
            self.adopt(missions={name: taught.goal})
        watch(self.mind, [(episode.rows, episode.actions) for episode in episodes])
        return taught

    def study(self, *data: Any, progress: Callable[[float], object] = lambda _: None) -> Self:
        """Learn from recordings, and take no step. Episodes that the memory holds already are passed over.

        Each is a Minari data set (an id, a folder or the object), a file of episodes, or a list of them.
        `progress` is called with the share of the lessons that is done.
        """
        from horme.teaching.studying import study

        study(self.mind, self.scope, data, progress)
        return self

    def export(self, name: str) -> Any:
        """Write the experience as a new Minari data set, such as `push/practice-v0`, and return that."""
        from horme.teaching.datasets import write_dataset

        return write_dataset(self.mind, name)

    def alignment(self, name: str, true: PurposeLike, *, episodes: int = 20) -> "Alignment":
        """How a mission matches the `true` purpose (a file, dict or condition). The memory is unchanged."""
        from horme.teaching.alignment import align, read_truth

        truth = read_truth(true, name, self.purpose, self.scope, self.domain)
        return align(self.mind, self.scope, lambda: self.world, name, truth, whole("episodes", episodes))

    def interpret(
        self, sentence: str, endpoint: str | None = None, *, download: bool = False, **options: Any
    ) -> "Proposal":
        """Desires for a sentence, to inspect and adopt. `options` are `model`, `key` and `timeout`."""
        from horme.teaching import language, words

        return words.interpret(self, sentence, language.Endpoint(endpoint, **options), download=download)

    def match_kinds(self, *nouns: str, download: bool = False) -> "Proposal":
        """The objects that belong to kinds such as "fruit", to inspect and adopt."""
        from horme.teaching import words

        return words.match_kinds(self, nouns, download=download)
