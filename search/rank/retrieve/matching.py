"""Which pages have a pattern."""

from collections.abc import Sequence

import numpy as np

from sitebee.indexing.engines.query_parts import Pattern
from sitebee.indexing.runtime.arrays import Array, run_bounds
from sitebee.indexing.segment import posting_marks
from sitebee.indexing.segment.snapshot import Postings, Snapshot
from sitebee.search.query.plan import Plan
from sitebee.search.rank.retrieve.phrases import Phrases, doc_bounds


class PatternFinder:
    """For one query. It looks for each pattern once, however often the query has it."""

    def __init__(self, snapshot: Snapshot, phrases: Phrases | None = None, within: list[int] | None = None) -> None:
        """Exact patterns are looked for only `within` these ascending docs, so no other doc is allowed."""
        self._snapshot, self._phrases, self._within = snapshot, phrases or Phrases(snapshot), within
        segments = range(len(snapshot.segments))
        self._bounds = None if within is None else [doc_bounds(snapshot, segment, within) for segment in segments]
        self._found: dict[Pattern, Postings] = {}

    def find(self, pattern: Pattern) -> Postings:
        if (found := self._found.get(pattern)) is None:
            self._found[pattern] = found = self._look_for(pattern, self._bounds)
        return found

    def allowed(self, plan: Plan, docs: Array) -> Array | None:
        """Which of these docs pass the plan's exclusions. None means all."""
        if not plan.excluded and self._within is None:
            return None
        passing = np.ones(len(docs), bool) if self._within is None else np.isin(docs, self._within)
        if plan.excluded:
            excluded = np.zeros(self._snapshot.size, bool)
            for pattern in set(plan.excluded):
                excluded[self._look_for(pattern, self._bounds if len(pattern.terms) > 1 else None).docs] = True
            passing &= ~excluded[docs]
        return passing

    def _look_for(self, pattern: Pattern, within: list[Array] | None) -> Postings:
        if pattern.exact:
            found = self._phrases.find(pattern, within)
        else:
            postings, term = self._snapshot.postings, pattern.terms[0][1]
            found = postings(term[0]) if len(term) == 1 else union(list(map(postings, term)))
        return found.where(posting_marks.is_in_title(found.marks)) if pattern.in_title else found


def union(lists: Sequence[Postings]) -> Postings:
    if len(lists) > 1:
        lists = [postings for postings in lists if len(postings.docs)]
    if len(lists) < 2:
        return lists[0] if lists else Postings()
    occurrences = [found for postings in lists for found in postings.occurrences]
    size = max([postings.docs.item(-1) for postings in lists]) + 1
    if sum([len(postings.docs) for postings in lists]) > size:
        # With more postings than docs, a table of all docs is cheaper than sorting.
        seen, counts, marks = np.zeros(size, bool), np.zeros(size, np.int32), np.zeros(size, np.uint8)
        for postings in lists:
            seen[postings.docs] = True
            counts[postings.docs] += postings.counts
            marks[postings.docs] |= postings.marks
        docs = seen.nonzero()[0]
        counts, marks = counts[docs], marks[docs]
    else:
        joined = Postings.end_to_end(lists)
        joined = joined.take(joined.docs.argsort(kind="stable"))
        firsts = run_bounds(joined.docs)[:-1]
        docs, counts = joined.docs[firsts], np.add.reduceat(joined.counts, firsts, dtype=np.int32)
        marks = np.bitwise_or.reduceat(joined.marks, firsts)
    return Postings(docs, np.minimum(counts, posting_marks.MAX_COUNT).astype(np.uint8), marks, occurrences)
