"""A batch of indexed pages, as searches read it."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from indexing.arrays import Array
from indexing.engines.forward import Forward
from indexing.engines.vocabulary import Vocabulary
from indexing.urls import split_origin


class TermEntry(NamedTuple):
    gaps: Array  # from one doc number to the next
    counts: Array
    marks: Array
    first_occurrence: int
    end_occurrence: int


class Segment:
    def __init__(self, forward: Forward, lookup: Callable[[bytes], TermEntry | None]) -> None:
        self.forward, self.lookup = forward, lookup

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
