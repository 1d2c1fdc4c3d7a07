"""An embedding model, from a folder or the Hugging Face hub, in the layout of Sentence Transformers."""

import re
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from sitebee.indexing.arrays import Array
from sitebee.indexing.meaning import ModelUnavailable
from sitebee.indexing.packing import hash64

try:
    import huggingface_hub
    from tokenizers import Tokenizer, Truncation

    from sitebee.indexing.meaning.bert import Bert, Config
except ImportError as error:
    raise ModelUnavailable(f"Search by meaning needs sitebee's `meaning` extra ({error}).") from None

PASSAGE_TOKENS, QUERY_TOKENS = 112, 48
_CONFIG, _TOKENIZER, _WEIGHTS = "config.json", "tokenizer.json", "model.safetensors"
_POOLING, _PROMPTS = "1_Pooling/config.json", "config_sentence_transformers.json"
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
# The E5 models name their prompts only in their model cards.
_E5, _E5_PROMPTS = re.compile(r"\be5-[^/]*$"), {"query": "query: ", "passage": "passage: "}
_NONSENSE = ("", "vrelk mozzat", "hjkwpd", "drindle", "щукрен длоп", "魑魉饕鬣")
_UNRELATED = ("how to bake bread", "The court met in May.", "renew a passport", "Set the timeout of a socket.")


class Model:
    """Safe to share between threads. Its vectors have length 1."""

    def __init__(self, name: str) -> None:
        try:
            find = _files_of(name)
            config = msgspec.json.decode(_needed(find, _CONFIG).read_bytes(), type=Config)
            config.check()
            self._tokenizer = Tokenizer.from_file(_needed(find, _TOKENIZER)).compile()
            self._uses_first_token = bool(_settings(find, _POOLING).get("pooling_mode_cls_token"))
            prompts = _settings(find, _PROMPTS).get("prompts") or (_E5_PROMPTS if _E5.search(name) else {})
            self._query_prompt = prompts.get("query", "")
            self._passage_prompt = prompts.get("passage") or prompts.get("document", "")
            self._bert = Bert(config, _needed(find, _WEIGHTS))
            self._most_tokens = config.max_position_embeddings
            self.cost = config.num_hidden_layers / 6 * (config.hidden_size / 384) ** 2  # the English default's is 1
            traits = repr((PASSAGE_TOKENS, self._uses_first_token, self._passage_prompt)).encode()
            last = self._bert.tensor(f"encoder.layer.{config.num_hidden_layers - 1}.output.dense.weight")
            # The same for a copy under another name, and different once a model is trained further.
            self.name, self.fingerprint = name, hash64(traits + last.tobytes())
            self.of_query("")  # so that a model that cannot run fails here
        except Exception as error:  # the hub, the tokenizer and the runtime each have errors of their own
            cause = str(error).strip().partition("\n")[0].rstrip(".")
            raise ModelUnavailable(f"The model {name} cannot be loaded: {cause}.") from error

    def of_passage(self, text: str) -> Array:
        return self._vector(self._passage_prompt + text, PASSAGE_TOKENS)

    def of_query(self, text: str) -> Array:
        return self._vector(self._query_prompt + text, QUERY_TOKENS)

    def pieces(self, word: str) -> int:
        """How many tokens it takes. A word that the model knows takes few."""
        return len(self._tokenizer.encode(word, add_special_tokens=False, padding=None))

    def similarities(self, question: str, products: Callable[[Array], Array]) -> Array:
        """From 0 for unrelated texts to 1 for the same text. `products` multiplies passages' vectors by a vector."""
        nonsense, unrelated, same = self._gauge
        scaled: Array = (products(_without(self.of_query(question), nonsense)) - unrelated) / (same - unrelated)
        return scaled

    @cached_property
    def _gauge(self) -> tuple[Array, float, float]:
        """The direction of nonsense, and what unrelated and equal texts score without it.

        A model puts all that it cannot read in one place, near pages that say little. And the cosine of unrelated
        texts is near 0 for some models, but 0.7 for others.
        """
        nonsense = _unit(np.mean(list(map(self.of_query, _NONSENSE)), axis=0))
        queries = np.array([_without(self.of_query(text), nonsense) for text in _UNRELATED])
        scores = queries @ np.array(list(map(self.of_passage, _UNRELATED))).T
        is_same = np.eye(len(scores), dtype=bool)
        return nonsense, max(float(scores[~is_same].mean()), 0), float(scores[is_same].mean())

    def _vector(self, text: str, most_tokens: int) -> Array:
        truncation = Truncation(min(most_tokens, self._most_tokens))
        states = self._bert.states(self._tokenizer.encode(text, padding=None, truncation=truncation).ids)
        return _unit(states[0] if self._uses_first_token else states.mean(axis=0))


def _unit(vector: Array) -> Array:
    return vector / max(float(np.linalg.norm(vector)), 1e-12)


def _without(vector: Array, direction: Array) -> Array:
    return vector - float(vector @ direction) * direction


_Finder = Callable[[str], Path | None]


def _files_of(name: str) -> _Finder:
    folder = Path(name).expanduser()
    if not folder.is_dir():
        if not _HUB_NAME.fullmatch(name):
            raise FileNotFoundError("it is neither a folder nor a name like owner/model")
        # The weights come last, so a model that has them is whole, unless another program fetched them.
        cached = [huggingface_hub.try_to_load_from_cache(name, file) for file in (_CONFIG, _TOKENIZER, _WEIGHTS)]
        if not all(isinstance(path, str) for path in cached):
            return partial(_download, name)
        folder = Path(str(cached[-1])).parent
    return lambda file: folder / file if (folder / file).is_file() else None


def _download(name: str, file: str) -> Path | None:
    try:
        return Path(huggingface_hub.hf_hub_download(name, file))
    except huggingface_hub.errors.RemoteEntryNotFoundError:
        return None
    except huggingface_hub.errors.LocalEntryNotFoundError:
        raise OSError("it is not in this machine's cache, and the Hugging Face hub did not supply it") from None


def _needed(find: _Finder, file: str) -> Path:
    if path := find(file):
        return path
    raise FileNotFoundError(f"it has no {file}")


def _settings(find: _Finder, file: str) -> dict[str, Any]:
    return msgspec.json.decode(path.read_bytes(), type=dict[str, Any]) if (path := find(file)) else {}
