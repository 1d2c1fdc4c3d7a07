"""A batch of indexed pages, as searches read it."""

from collections.abc import Callable
from functools import cached_property

import msgspec
import numpy as np

from sitebee.indexing.page.masks import Mask, labelled_mask
from sitebee.indexing.runtime.arrays import Array
from sitebee.indexing.segment.field_labels import FieldLabels
from sitebee.indexing.segment.forward import Forward
from sitebee.indexing.segment.vocabulary import Spellings
from sitebee.indexing.urls.identity import split_origin

OWNERS_PATH = "!"  # goes before a path that only the owner may match; a path in a query starts with a slash


class TermEntry(msgspec.Struct, gc=False):
    """Views of the index's own bytes."""

    gaps: memoryview  # from one doc number to the next, in their own width
    last_doc: int
    counts: memoryview
    marks: memoryview
    first_occurrence: int
    end_occurrence: int


class Segment:
    def __init__(self, forward: Forward, lookup: Callable[[bytes], TermEntry | None]) -> None:
        self.forward, self.lookup, self.field_labels = forward, lookup, FieldLabels(forward)

    @cached_property
    def spellings(self) -> Spellings:
        return Spellings(self.forward.words(), self.forward.column("word_count"))

    @cached_property
    def sorted_paths(self) -> tuple[list[str], Array]:
        """Every page's `filter_paths` in order, and the doc that each belongs to."""
        counts, labels = self.forward.column("passage_count").astype(int), self.forward.labels["mask"]
        urls = self.forward.labels_of((counts.cumsum() - counts).tolist())
        paths, docs = [split_origin(url)[1] for url in urls], list(range(len(urls)))
        for doc, number in enumerate(self.forward.column("mask").tolist() if any(labels) else ()):
            if labels[number]:
                paths[doc], own = filter_paths(urls[doc], labelled_mask(labels[number]))
                paths.append(own)
                docs.append(doc)
        order = sorted(range(len(paths)), key=paths.__getitem__)
        return [paths[at] for at in order], np.array(docs, np.int32)[order]


def filter_paths(url: str, mask: Mask) -> tuple[str, str]:
    """What `path:` is matched against for a masked page: the path that visitors see, and the one for its owner."""
    return split_origin(mask.url(url))[1], OWNERS_PATH + split_origin(url)[1]
