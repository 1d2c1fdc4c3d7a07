"""Adding up, for each candidate page, what a query's words bring it."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from sitebee.indexing.arrays import Array
from sitebee.indexing.segment.snapshot import Postings


class Tally:
    """The candidates' postings of all the words, end to end: a NumPy call costs more than hundreds of postings do."""

    def __init__(self, index_size: int, words: list[Postings], telling: list[Array]) -> None:
        """`telling` are the docs of those words that make a page a candidate."""
        self._is_candidate = np.zeros(index_size, bool)
        for docs in telling:
            self._is_candidate[docs] = True
        self.candidates = self._is_candidate.nonzero()[0] if len(telling) > 1 else telling[0]
        # Only the entries of candidates are ever written or read, so this costs little even for millions of pages.
        self._place = np.empty(index_size, np.intp)
        self._place[self.candidates] = np.arange(len(self.candidates))

        self.postings = found = words[0] if len(words) == 1 else Postings.end_to_end(words)
        ends = np.array([0, *accumulate([len(word.docs) for word in words])])
        if len(telling) < len(words):
            at = self._is_candidate[found.docs].nonzero()[0]
            self.postings, ends = found.take(at), at.searchsorted(ends)
        self._owners, self._sizes = self._place[self.postings.docs], ends[1:] - ends[:-1]

    def sum(self, by_word: Sequence[float], by_posting: Array | None = None) -> Array:
        """For each candidate, over the words that it has. `by_posting` are factors."""
        values = np.array(by_word, float).repeat(self._sizes)
        if by_posting is not None:
            values *= by_posting
        return np.bincount(self._owners, values, len(self.candidates))

    def has_all(self, wanted: Sequence[bool]) -> Array:
        has: Array = self.sum(wanted) == sum(wanted)
        return has

    def sum_by_doc(self, docs: Array, values: Array) -> Array:
        """The docs may repeat, and need not be candidates."""
        at = self._is_candidate[docs].nonzero()[0]
        return np.bincount(self._place[docs[at]], values[at], len(self.candidates))
