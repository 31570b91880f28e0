"""The graphical referential game: two agents take turns to draw referents and to pick them out."""

from collections.abc import Callable
from dataclasses import asdict
from enum import IntEnum
from functools import partial
from typing import NamedTuple, Self, TypedDict

import jax
import numpy as np

from horme.arrays import Array
from horme.errors import HormeError
from horme.memory import keeping
from horme.memory.folder import PathLike
from horme.shell import Budget, Loop, run, whole
from horme.social.signs import geometry
from horme.social.signs.referents import Referents
from horme.social.signs.settings import FAST, Search, Settings
from horme.social.signs.signer import KEPT, Signer
from horme.social.signs.sketching import COMMAND, stroke

KIND = "signs"


class Stream(IntEnum):
    """What a random generator is for."""

    SIGNER = 0
    STANCE = 1
    ROUND = 2
    EVALUATION = 3


class Trial(NamedTuple):
    """Rounds without learning."""

    understood: Array  # [speaker, referent, round]
    strokes: Array  # [speaker, referent, round, points, 2]


class Measures(TypedDict):
    singles: float  # the share of drawings that were understood
    pairs: float  # the same for pairs, which are never practised
    coherence: geometry.Coherence
    topography: list[float]  # for each of `referents.pairs`, averaged over the agents


class Game:
    """Two agents that invent signs by CURVES (Karch, Lemesle et al. 2023).

    Args:
        referents: what they talk about.
        seed: fixes their networks and every round.
        shared: whether the listener sees the very views that the speaker saw, or others.
        fixed: whether each agent has one perspective for the whole game, or a new one each round.
        settings: `FAST`, `PUBLISHED` or your own.
    """

    def __init__(
        self,
        referents: Referents,
        *,
        seed: int = 0,
        shared: bool = True,
        fixed: bool = False,
        settings: Settings = FAST,
    ) -> None:
        if not isinstance(referents, Referents):
            raise HormeError(
                f"The referents are a {type(referents).__name__}. Make them with one_hot, digits, vectors "
                "or pictures."
            )
        if not isinstance(settings, Settings):
            raise HormeError(f"The settings are {settings!r}. Give FAST, PUBLISHED or a Settings.")
        self.referents, self.seed, self.settings = referents, whole("seed", seed), settings
        self.shared, self.fixed = bool(shared), bool(fixed)
        stances = [[self.seed, Stream.STANCE, 0 if shared else i] if fixed else None for i in range(2)]
        self.signers = [
            Signer(referents, settings, self._rng(Stream.SIGNER, i), stances[i]) for i in range(2)
        ]
        self.history: list[float] = []  # each round's success

    def learn(
        self,
        rounds: int | None = None,
        *,
        minutes: float | None = None,
        out: PathLike | None = None,
        progress: Callable[["Game"], object] | None = None,
    ) -> Self:
        """Play on single features for `rounds` or `minutes` more or, given neither, until `planned`.

        With `out`, the game is saved there every 30 seconds and at the end, also on Ctrl-C or an error.
        `progress` is called with the game a few times a second.
        """
        if rounds is None and minutes is None:
            rounds = max(self.planned - len(self.history), 0)
        budget = Budget(None if rounds is None else whole("rounds", rounds), minutes)
        run(self, self._rounds(), budget, out, progress, kind=KIND, has_learned=lambda: self.history)
        return self

    @property
    def planned(self) -> int:
        """The rounds of a whole game."""
        return (
            self.settings.varied_rounds if self.referents.varies and not self.fixed else self.settings.rounds
        )

    def _rounds(self) -> Loop:
        while True:
            self._practise()
            yield

    def _practise(self) -> None:
        rng = self._rng(Stream.ROUND, len(self.history))
        role = int(rng.integers(2))
        _, drawings, understood = self._play(rng, role, self.referents.singles, Signer.rehearse)
        self.signers[role].learn(rng, drawings, understood)
        self.signers[1 - role].learn(rng, drawings)
        self.history.append(float(understood.mean()))

    def _play(
        self, rng: np.random.Generator, role: int, context: Array, speak: Callable[..., tuple[Array, Array]]
    ) -> tuple[Array, Array, Array]:
        """The speaker draws each referent. Returns the commands, the drawings, and which were understood."""
        speaker, listener = self.signers[role], self.signers[1 - role]
        views = speaker.look(rng, context)
        commands, drawings = speak(speaker, rng, speaker.perceive(views))
        if not self.shared:
            views = listener.look(rng, context)
        picks = listener.listen(listener.perceive(views), drawings)
        return commands, drawings, picks == np.arange(len(context))

    def trial(self, rounds: int = 100, *, pairs: bool = True, discriminative: bool = False) -> Trial:
        """So many rounds for each speaker, with all pairs or all single features as the context."""
        rng, rounds = self._rng(Stream.EVALUATION, bool(pairs)), whole("rounds", rounds, 1)
        context = self.referents.pairs if pairs else self.referents.singles
        speak, shape = partial(Signer.speak, discriminative=bool(discriminative)), (2, len(context), rounds)
        understood, commands = np.zeros(shape, bool), np.zeros((*shape, COMMAND))
        for role, turn in np.ndindex(2, rounds):
            commands[role, :, turn], _, understood[role, :, turn] = self._play(rng, role, context, speak)
        return Trial(understood, stroke(commands))

    def evaluate(self, rounds: int = 100, *, pairs: bool = True, discriminative: bool = False) -> float:
        """The share of a `trial`'s drawings that are understood. The agents do not change."""
        return float(self.trial(rounds, pairs=pairs, discriminative=discriminative).understood.mean())

    def measure(self, rounds: int = 100, *, discriminative: bool = False) -> Measures:
        """Success, the three coherences and the topographic scores. The agents do not change."""
        rounds = whole("rounds", rounds, 2)
        return self.judge(
            *(self.trial(rounds, pairs=p, discriminative=discriminative) for p in (False, True))
        )

    def judge(self, singles: Trial, pairs: Trial) -> Measures:
        """The measures of two trials."""
        scores = [
            geometry.topography(singles.strokes[i], pairs.strokes[i], self.referents.pairs) for i in (0, 1)
        ]
        return Measures(
            singles=float(singles.understood.mean()),
            pairs=float(pairs.understood.mean()),
            coherence=geometry.coherence(singles.strokes),
            topography=np.mean(scores, 0).tolist(),
        )

    def save(self, path: PathLike) -> None:
        """Write the folder, whole or not at all. Anything else at `path` is left alone."""
        tree = {
            "referents": vars(self.referents),
            "settings": asdict(self.settings),
            "options": {"seed": self.seed, "shared": self.shared, "fixed": self.fixed},
            "signers": jax.device_get(
                [{name: getattr(signer, name) for name in KEPT} for signer in self.signers]
            ),
            "history": np.array(self.history),
        }
        keeping.keep(path, KIND, tree)

    def _rng(self, stream: Stream, moment: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, stream, moment])


def load(path: PathLike) -> Game:
    """The game in a folder. It goes on as if it had never stopped."""
    tree, _ = keeping.fetch(path, KIND)
    searches = {name: Search(**tree["settings"][name]) for name in ("training", "speaking")}
    game = Game(
        Referents(**tree["referents"]), settings=Settings(**tree["settings"] | searches), **tree["options"]
    )
    for signer, kept in zip(game.signers, tree["signers"], strict=True):
        vars(signer).update(kept)
    game.history = tree["history"].tolist()
    return game
