"""The names that pages go by, as a table of keys."""

import itertools
from array import array
from collections import defaultdict
from operator import itemgetter

import numpy as np

from sitebee.indexing.runtime.arrays import Array, run_bounds
from sitebee.indexing.segment.passages import PageLayout
from sitebee.indexing.segment.posting_marks import IN_TITLE
from sitebee.indexing.text.definitions import index_keys
from sitebee.indexing.text.name_keys import name_keys

_MOST_KEYS = 2  # of one name
_NO_KEY = -1
_marks, _name = itemgetter(0), itemgetter(1)


class NameWriter:
    """Headings and link texts recur, so each distinct name gets its keys once."""

    def __init__(self) -> None:
        next_number = itertools.count().__next__
        self._by_language = defaultdict[str, defaultdict[str, int]](lambda: defaultdict(next_number))
        self._numbers, self._marks, self._name_counts = array("i"), bytearray(), array("i")
        self._defined, self._defined_counts = array("I"), array("i")

    def add(self, page: PageLayout, language: str) -> None:
        self._numbers.extend(map(self._by_language[language].__getitem__, map(_name, page.names)))
        self._marks.extend(map(_marks, page.names))
        self._name_counts.append(len(page.names))
        defined = [key for each in page.definitions if each.name for key in index_keys(each)]
        self._defined.fromlist(defined)
        self._defined_counts.append(len(defined))

    def table(self) -> tuple[Array, Array]:
        """Sorted keys, and doc << 8 | marks for each, with one row for each key and doc."""
        keys = np.full((sum(map(len, self._by_language.values())), _MOST_KEYS), _NO_KEY)
        for language, numbers in self._by_language.items():
            padded = [(*name_keys(name, language), _NO_KEY, _NO_KEY)[:_MOST_KEYS] for name in numbers]
            keys[list(numbers.values())] = np.reshape(padded, (-1, _MOST_KEYS))
        docs = np.arange(len(self._name_counts)) << 8
        entries = docs.repeat(self._name_counts) | np.frombuffer(self._marks, np.uint8)
        named = keys[np.asarray(self._numbers)] << 31 | entries[:, None]
        defined = np.asarray(self._defined, np.int64) << 31 | docs.repeat(self._defined_counts) | IN_TITLE
        rows = np.sort(np.concatenate([named[named >= 0], defined]))
        rows = np.bitwise_or.reduceat(rows, run_bounds(rows >> 8)[:-1])
        return (rows >> 31).astype(np.uint32), (rows & 0x7FFFFFFF).astype(np.uint32)
