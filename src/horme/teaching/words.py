"""Teaching by words: a sentence or a noun becomes a proposal, which the user may adopt."""

import ast
import itertools
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from horme.errors import HormeError
from horme.purpose.errors import PurposeError, quoted
from horme.purpose.syntax import parse
from horme.teaching import words_form, words_prompt
from horme.teaching.embedding import Embedding, NoEmbeddingError
from horme.teaching.language import Endpoint, ReplyError
from horme.teaching.pupil import Pupil
from horme.teaching.words_proposal import Proposal, remembered
from horme.teaching.words_vocabulary import Vocabulary

LONGEST_SENTENCE = 2000  # characters
NAME_WORDS, NAME_LENGTH = 6, 48


def interpret(robot: Pupil, sentence: str, endpoint: Endpoint, *, download: bool = False) -> Proposal:
    """What a language model takes `sentence` to ask. `download` allows fetching the embedding model."""
    if not isinstance(sentence, str) or not sentence.strip() or len(sentence) > LONGEST_SENTENCE:
        raise HormeError(f"Say what the robot should do, as text of 1 to {LONGEST_SENTENCE:,} characters.")
    vocabulary = Vocabulary(robot.scope, *remembered(robot.mind))
    notices = _match_nouns(sentence, vocabulary, download)
    answer = endpoint.ask(
        words_prompt.messages(sentence, vocabulary), words_form.schema(sentence, vocabulary)
    )
    left_out = [f"The model left out {quoted(words)}." for words in answer["left_out"] if words.strip()]
    if not answer["desires"]:
        raise ReplyError(
            " ".join(["it found nothing that this world's names can express.", *left_out, *notices])
        )
    try:
        return Proposal(robot, vocabulary, _additions(answer["desires"], vocabulary), left_out + notices)
    except HormeError as error:
        # Its line would be one of a file that was never written.
        raise ReplyError(error.args[-1] if isinstance(error, PurposeError) else str(error)) from None


def match_kinds(robot: Pupil, nouns: Sequence[str], *, download: bool = False) -> Proposal:
    """A `kinds:` entry for each noun, of the things in the robot's domain. It needs no endpoint."""
    vocabulary = Vocabulary(robot.scope, *remembered(robot.mind))
    if not nouns:
        raise HormeError("Give a noun to match, such as 'fruit'.")
    for noun in nouns:
        if not vocabulary.is_free(noun):
            raise HormeError(
                f"{quoted(noun)} is in use or cannot be a name. Give one new word, such as 'fruit'."
            )
    embedding = Embedding(download=download)
    for noun in nouns:
        if not vocabulary.match(noun, embedding.members):
            things = ", ".join(vocabulary.things) or "none"
            raise HormeError(
                f"Nothing here is like {quoted(noun)}. The things are: {things}. "
                "Try another word, or list the members under 'kinds'."
            )
    return Proposal(robot, vocabulary, {"kinds": vocabulary.entries(nouns)})


def _match_nouns(sentence: str, vocabulary: Vocabulary, download: bool) -> list[str]:
    """Offer each new word as a kind, if things match it. Gives a notice if that cannot be tried."""
    if not vocabulary.things:
        return []
    try:
        embedding = Embedding(download=download)
    except NoEmbeddingError as error:
        if download:
            raise
        return [f"New words such as 'fruit' were not matched to things. {error}"]
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    for word in dict.fromkeys(re.findall(r"[^\W\d_]{3,}", sentence.lower())):
        if word not in ENGLISH_STOP_WORDS and not vocabulary.knows(word):
            vocabulary.match(word, embedding.members)
    return []


def _additions(desires: Sequence[Mapping[str, Any]], vocabulary: Vocabulary) -> dict[str, Any]:
    sections: dict[str, dict[str, Any]] = {}
    taken, used = set(vocabulary.scope.desires), set[str]()
    for desire in desires:
        section = sections.setdefault(words_form.SECTIONS[desire["role"]], {})
        if (entry := words_form.entry(desire, vocabulary)) not in section.values():
            section[name := _name(desire["words"], taken)] = entry
            taken.add(name)
            used |= _names_in(entry)
    kinds = vocabulary.entries(used)
    return ({"kinds": kinds} if kinds else {}) | sections


def _name(words: str, taken: Collection[str]) -> str:
    """A new name, so that no reply can replace a desire that the user has."""
    parts = re.findall(r"[^\W\d_]+\d*", re.sub("['\u2019]", "", words.lower()))
    parts = [part for part in parts if part not in ("a", "an", "the")]
    stem = "_".join(parts[:NAME_WORDS])[:NAME_LENGTH] or "said"
    names = itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(2)))
    return next(name for name in names if name not in taken)


def _names_in(entry: Any) -> set[str]:
    if isinstance(entry, str):
        return {node.id for node in ast.walk(parse(entry)) if isinstance(node, ast.Name)}
    parts = entry.values() if isinstance(entry, dict) else entry if isinstance(entry, list) else ()
    return set().union(*map(_names_in, parts))
