"""Adding up, for each candidate page, what a query's clauses bring it."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from sitebee.indexing.arrays import Array
from sitebee.indexing.segment.snapshot import Postings


class Accumulator:
    """The candidates' postings of all the clauses, end to end: a NumPy call costs more than hundreds of postings do."""

    def __init__(self, index_size: int, clauses: list[Postings], deciding: list[Array]) -> None:
        """`deciding` are the docs of those clauses that make a page a candidate."""
        self._is_candidate = np.zeros(index_size, bool)
        for docs in deciding:
            self._is_candidate[docs] = True
        self.candidates = self._is_candidate.nonzero()[0] if len(deciding) > 1 else deciding[0]
        # Only the entries of candidates are ever written or read, so this costs little even for millions of pages.
        self._place = np.empty(index_size, np.intp)
        self._place[self.candidates] = np.arange(len(self.candidates))

        self.postings = found = clauses[0] if len(clauses) == 1 else Postings.end_to_end(clauses)
        ends = np.array([0, *accumulate([len(clause.docs) for clause in clauses])])
        if len(deciding) < len(clauses):
            at = self._is_candidate[found.docs].nonzero()[0]
            self.postings, ends = found.take(at), at.searchsorted(ends)
        self._owners, self._sizes = self._place[self.postings.docs], ends[1:] - ends[:-1]

    def sum(self, by_clause: Sequence[float], by_posting: Array | None = None) -> Array:
        """For each candidate, over the clauses that it has. `by_posting` are factors."""
        values = np.array(by_clause, float).repeat(self._sizes)
        if by_posting is not None:
            values *= by_posting
        return np.bincount(self._owners, values, len(self.candidates))

    def has_all(self, wanted: Sequence[bool]) -> Array:
        has: Array = self.sum(wanted) == sum(wanted)
        return has
