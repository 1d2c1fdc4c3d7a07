"""A batch of indexed pages, as searches read it."""

from collections.abc import Callable
from functools import cached_property

import msgspec
import numpy as np

from indexing.arrays import Array
from indexing.engines.forward import Forward
from indexing.engines.vocabulary import Vocabulary
from indexing.urls import split_origin


class TermEntry(msgspec.Struct, gc=False):
    """Views of the index's own bytes."""

    gaps: memoryview  # from one doc number to the next, in their own width
    last_doc: int
    counts: memoryview
    marks: memoryview
    first_occurrence: int
    end_occurrence: int


Card = tuple[str, str]  # a page's URL and title


class Segment:
    def __init__(
        self,
        forward: Forward,
        lookup: Callable[[bytes], TermEntry | None],
        card: Callable[[int], Card | None] = lambda doc: None,
    ) -> None:
        """`card` is a shortcut that an engine may have, past unpacking a page's first passage."""
        self.forward, self.lookup, self.card = forward, lookup, card

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.forward.words(), self.forward.column("word_count"))

    @cached_property
    def sorted_paths(self) -> tuple[list[str], Array]:
        """Every page's URL path in order, and the doc that each belongs to."""
        counts = self.forward.column("passage_count").astype(int)
        paths = [split_origin(url)[1] for url in self.forward.labels_of((counts.cumsum() - counts).tolist())]
        docs = sorted(range(len(paths)), key=paths.__getitem__)
        return [paths[doc] for doc in docs], np.array(docs, np.int32)
