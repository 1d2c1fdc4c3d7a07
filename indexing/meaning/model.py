"""An embedding model: texts to vectors, and vectors to similarities."""

from collections.abc import Callable
from functools import cached_property

import msgspec
import numpy as np

from sitebee.indexing.meaning import ModelUnavailable
from sitebee.indexing.runtime.arrays import Array
from sitebee.indexing.runtime.packing import hash64

try:
    from tokenizers import Tokenizer, Truncation

    from sitebee.indexing.meaning.bert import Bert, Config
    from sitebee.indexing.meaning.layout import CONFIG, TOKENIZER, WEIGHTS, ModelFiles, Steps, unit
except ImportError as error:
    raise ModelUnavailable(f"Search by meaning needs sitebee's `meaning` extra ({error}).") from None

PASSAGE_TOKENS, QUERY_TOKENS = 112, 48
_NONSENSE = ("", "vrelk mozzat", "hjkwpd", "drindle", "щукрен длоп", "魑魉饕鬣")
_UNRELATED = ("how to bake bread", "The court met in May.", "renew a passport", "Set the timeout of a socket.")


class Model:
    """Safe to share between threads. Its vectors have length 1."""

    def __init__(self, name: str) -> None:
        try:
            files = ModelFiles(name)
            self._steps = steps = Steps(files)
            config = msgspec.json.decode(files.needed(steps.encoder_folder + CONFIG).read_bytes(), type=Config)
            config.check()
            self._tokenizer = Tokenizer.from_file(files.needed(steps.encoder_folder + TOKENIZER)).compile()
            self._bert = Bert(config, files.needed(steps.encoder_folder + WEIGHTS))
            self._most_tokens = config.max_position_embeddings
            self.cost = config.num_hidden_layers / 6 * (config.hidden_size / 384) ** 2  # the English default's is 1
            traits = repr((PASSAGE_TOKENS, *steps.traits())).encode()
            last = self._bert.tensor(f"encoder.layer.{config.num_hidden_layers - 1}.output.dense.weight")
            # The same for a copy under another name, and different once a model is trained further.
            self.name, self.fingerprint = name, hash64(traits + last.tobytes())
            self.of_query("")  # so that a model that cannot run fails here
        except Exception as error:  # the hub, the tokenizer and the runtime each have errors of their own
            cause = str(error).strip().partition("\n")[0].rstrip(".")
            raise ModelUnavailable(f"The model {name} cannot be loaded: {cause}.") from error

    def of_passage(self, text: str) -> Array:
        return self._vector(self._steps.passage_prompt, text, PASSAGE_TOKENS)

    def of_query(self, text: str) -> Array:
        return self._vector(self._steps.query_prompt, text, QUERY_TOKENS)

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
        nonsense = unit(np.mean(list(map(self.of_query, _NONSENSE)), axis=0))
        queries = np.array([_without(self.of_query(text), nonsense) for text in _UNRELATED])
        scores = queries @ np.array(list(map(self.of_passage, _UNRELATED))).T
        is_same = np.eye(len(scores), dtype=bool)
        return nonsense, max(float(scores[~is_same].mean()), 0), float(scores[is_same].mean())

    def _vector(self, prompt: str, text: str, most_tokens: int) -> Array:
        tokens = self._tokens(prompt + text, most_tokens)
        # The prompt's tokens include the one that opens every text, but not the one that ends it.
        skipped = len(self._tokens(prompt, most_tokens)) - 1 if prompt and not self._steps.pools_prompt else 0
        return self._steps.vector(self._bert.states(tokens), min(skipped, len(tokens) - 1))

    def _tokens(self, text: str, most: int) -> list[int]:
        text = text.lower() if self._steps.lowers_case else text
        return self._tokenizer.encode(text, padding=None, truncation=Truncation(min(most, self._most_tokens))).ids


def _without(vector: Array, direction: Array) -> Array:
    return vector - float(vector @ direction) * direction
