"""Finding words side by side, from their positions, and what that costs."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable

import numpy as np

from sitebee.indexing.engines.query_parts import Pattern, Term
from sitebee.indexing.runtime.arrays import Array, run_bounds, spread
from sitebee.indexing.segment import posting_marks
from sitebee.indexing.segment.posting_marks import FLAGS, POSITION_SHIFT, flag_table
from sitebee.indexing.segment.snapshot import Postings, Snapshot
from sitebee.indexing.text.words import PART
from sitebee.search.query import budget

_MARKS = flag_table(lambda text_field, kind: posting_marks.FIELD_MARKS[text_field], np.uint8)


class Phrases:
    """For one query. A step of work is one occurrence of a phrase's rarest term, tried against one of its terms."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._occurrences: dict[Term, list[Array]] = {}
        self._counts: dict[Term, int] = {}

    def find(self, pattern: Pattern, within: list[Array] | None = None) -> Postings:
        """`within` has the `doc_bounds`, in each segment, of the only docs to look in."""
        snapshot = self._snapshot
        terms = self._rarest_first(pattern)
        docs, counts, marks, occurrences = [], [], [], []
        for number, found in enumerate(self._of(terms[0][1])):
            if within is not None and len(found):
                edges = found.searchsorted(within[number])
                found = found[spread(edges[::2], edges[1::2] - edges[::2])]
            if len(found) and len(found := self._starts(found, terms, number)):
                own, bounds = self._by_doc(found, number)
                docs.append(own)
                counts.append(bounds[1:] - bounds[:-1])
                marks.append(np.bitwise_or.reduceat(_MARKS.take(found & FLAGS), bounds[:-1]))
                occurrences.append((number, found))
        if not docs:
            return Postings()
        totals = np.minimum(2 * np.concatenate(counts), posting_marks.MAX_COUNT).astype(np.uint8)
        postings = Postings(np.concatenate(docs), totals, np.concatenate(marks), occurrences)
        return postings if snapshot.is_whole else postings.where(snapshot.live[postings.docs])

    def rarest(self, pattern: Pattern) -> Term:
        return self._rarest_first(pattern)[0][1]

    def are_affordable(self, patterns: Iterable[Pattern]) -> bool:
        steps = [len(terms) * min([self._count(term) for _, term in terms]) for terms, *_ in patterns]
        return sum(steps) <= self._allowance()

    def affordable_docs(self, patterns: Iterable[Pattern], docs: Array) -> list[int]:
        """The first of these docs, as far as the budget goes, in ascending order."""
        costs = np.zeros(self._snapshot.size, np.int64)
        steps_by_term = self._steps(patterns)
        for term, steps in steps_by_term.items():
            for number, found in enumerate(self._of(term)):
                if len(found):
                    own, bounds = self._by_doc(found, number)
                    costs[own] += steps * (bounds[1:] - bounds[:-1])
        # Each phrase also has to find where each doc begins.
        asked, allowance = costs[docs] + steps_by_term.total(), self._allowance()
        possible = asked <= allowance
        return sorted(docs[possible][asked[possible].cumsum() <= allowance].tolist())

    def _allowance(self) -> float:
        return max(budget.PHRASE_STEPS, budget.PHRASE_STEPS_PER_POSITION * self._snapshot.position_bases[-1])

    def _steps(self, patterns: Iterable[Pattern]) -> Counter[Term]:
        """The most steps that each occurrence of a term leads to."""
        steps: Counter[Term] = Counter()
        for pattern in patterns:
            steps[self.rarest(pattern)] += len(pattern.terms)
        return steps

    def _starts(self, found: Array, terms: list[tuple[int, Term]], segment: int) -> Array:
        """Where the phrase begins, given occurrences of the first of `terms`."""
        shift = terms[0][0] << POSITION_SHIFT
        starts: Array = found[(found & 3 != PART) & (found >= shift)] - shift
        for offset, term in terms[1:]:
            candidates = self._of(term)[segment]
            if not (len(starts) and len(candidates)):
                return np.zeros(0, np.uint32)
            wanted = (starts & ~np.uint32(FLAGS)) + (offset << POSITION_SHIFT)
            nearest = candidates.take(candidates.searchsorted(wanted), mode="clip")
            starts = starts[((nearest ^ wanted) <= FLAGS) & (nearest & 3 != PART)]
        return starts

    def _by_doc(self, found: Array, segment: int) -> tuple[Array, Array]:
        """The docs that these occurrences are in, and the bounds of each doc's share."""
        snapshot = self._snapshot
        first, end = snapshot.doc_bases[segment : segment + 2]
        starts, base = snapshot.doc_starts[first : end + 1], snapshot.position_bases[segment]
        # The shorter list is looked up in the longer.
        if len(found) < len(starts):
            docs = starts.searchsorted((found >> POSITION_SHIFT) + np.int64(base), "right") + (first - 1)
            bounds = run_bounds(docs)
            return docs[bounds[:-1]], bounds
        bounds = found.searchsorted((starts - base << POSITION_SHIFT).astype(np.uint32))
        docs = (bounds[1:] > bounds[:-1]).nonzero()[0]
        return docs + first, np.append(bounds[docs], len(found))

    def _rarest_first(self, pattern: Pattern) -> list[tuple[int, Term]]:
        return sorted(pattern.terms, key=lambda entry: self._count(entry[1]))

    def _count(self, term: Term) -> int:
        if term not in self._counts:
            self._counts[term] = sum(map(len, self._of(term)))
        return self._counts[term]

    def _of(self, term: Term) -> list[Array]:
        if term not in self._occurrences:
            self._occurrences[term] = self._snapshot.occurrences(term)
        return self._occurrences[term]


def doc_bounds(snapshot: Snapshot, segment: int, docs: list[int]) -> Array:
    """The start and end of each of the ascending docs that is in this segment, as occurrences of the segment."""
    starts, base = snapshot.doc_starts.data, snapshot.position_bases[segment]
    first, end = snapshot.doc_bases[segment : segment + 2]
    own = docs[bisect_left(docs, first) : bisect_left(docs, end)]
    return np.array([starts[edge] - base << POSITION_SHIFT for doc in own for edge in (doc, doc + 1)], np.uint32)
