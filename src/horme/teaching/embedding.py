"""Which nouns belong to a kind, by word embeddings. The model runs on this machine."""

import itertools
import logging
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from horme.arrays import Array
from horme.errors import HormeError
from horme.world.extras import missing_extra

MODEL = "Xenova/all-MiniLM-L6-v2"
FILES = ("tokenizer.json", "onnx/model.onnx")
FRAME = "a photo of a {}"  # so that "orange" and "apple" are read as things
# Some words are like everything, so likeness is counted from a word's median likeness to these.
UNRELATED = ("rope", "cloud", "pencil", "door", "stone", "lamp", "coin", "leaf", "wheel", "sock", "fish")
LEAST_LIFT = 0.12
# A ball is quite like fruit, but more like sports equipment. So a kind must come close to its best rival.
RIVALS = (
    *("fruit", "vegetables", "toys", "tools", "containers", "animals", "furniture", "clothes", "vehicles"),
    *("sports equipment", "body parts"),
)
SHARE_OF_RIVAL = 0.8


class NoEmbeddingError(HormeError):
    """The extra is not installed, or the model is not on this machine."""


class Embedding:
    """The model in the folder HORME_EMBEDDING, or else in Hugging Face's cache. `download` may fill that."""

    def __init__(self, *, download: bool = False) -> None:
        try:
            paths = [_find(name, download) for name in FILES]
            # Its import is slow, so it waits until the model is known to be here.
            import onnxruntime
            from tokenizers import Tokenizer
        except ModuleNotFoundError as error:
            raise NoEmbeddingError(missing_extra(error) or str(error)) from None
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        try:
            self._tokenizer = Tokenizer.from_file(paths[0])
            self._session = onnxruntime.InferenceSession(paths[1], options, ["CPUExecutionProvider"])
        except Exception as error:  # neither library has a narrower base class
            raise HormeError(
                f"Cannot read the embedding model in {Path(paths[0]).parent}: {error}. "
                f"The folder must hold {' and '.join(FILES)}."
            ) from None
        self._vectors: dict[str, Array] = {}

    def members(self, kind: str, nouns: Sequence[str]) -> list[str]:
        """Those of `nouns` that are of `kind`. Embeddings are blind to negation, so give no sentences."""
        if not nouns:
            return []
        rival = np.max([self._lifts(other, nouns) for other in RIVALS], 0)
        belongs = self._lifts(kind, nouns) >= np.maximum(LEAST_LIFT, SHARE_OF_RIVAL * rival)
        return list(itertools.compress(nouns, belongs))

    def _lifts(self, kind: str, nouns: Sequence[str]) -> Array:
        return self._likeness(kind, nouns) - np.median(self._likeness(kind, UNRELATED))

    def _likeness(self, word: str, nouns: Sequence[str]) -> Array:
        return np.array([self._vector(noun) for noun in nouns]) @ self._vector(word)

    def _vector(self, noun: str) -> Array:
        if noun not in self._vectors:
            tokens = self._tokenizer.encode(FRAME.format(noun.replace("_", " ")))
            ids = np.array([tokens.ids[: sum(tokens.attention_mask)]], np.int64)
            inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
            mean = self._session.run(None, inputs)[0][0].mean(0)
            self._vectors[noun] = mean / np.linalg.norm(mean)
        return self._vectors[noun]


def _find(name: str, download: bool) -> str:
    if folder := os.environ.get("HORME_EMBEDDING"):
        return str(Path(folder, name))
    import huggingface_hub

    if isinstance(path := huggingface_hub.try_to_load_from_cache(MODEL, name), str):
        return path
    if not download:
        raise NoEmbeddingError(
            f"The embedding model is not on this machine. Add --download to fetch {MODEL} (90 MB) from "
            "Hugging Face, or set HORME_EMBEDDING to a folder that holds it."
        )
    logging.getLogger("horme").warning(f"Downloading {MODEL}/{name}. None of your text is sent.")
    try:
        return huggingface_hub.hf_hub_download(MODEL, name)
    except Exception as error:  # whatever its HTTP library raises, which differs between releases
        raise HormeError(f"Cannot download {MODEL}: {error}. Try again, or set HORME_EMBEDDING.") from None
