"""How the pages of a search write a phrase, and which of them have two words near each other. For completions."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import product

import numpy as np

from sitebee.indexing.runtime.arrays import Array
from sitebee.indexing.segment.posting_marks import IN_HEADING, IN_TITLE, POSITION_SHIFT
from sitebee.indexing.segment.snapshot import Postings, Snapshot
from sitebee.search.rank.retrieve.pools import IndexView

_PAGES, _PASSAGES = 12, 3  # that are read for one phrase, and on each of those pages
_NEAR = 4  # positions


def is_prominent(postings: Postings) -> Array:
    found: Array = postings.marks & (IN_TITLE | IN_HEADING) != 0
    return found


def near(snapshot: Snapshot, postings: Postings, other: Postings) -> Postings:
    """Those on whose pages the word stands within a few words of the other one."""
    is_near = np.zeros(snapshot.size, bool)
    for (segment, own), (number, theirs) in product(postings.occurrences, other.occurrences):
        fewer, more = sorted([own, theirs], key=len)
        if number == segment and len(fewer):
            positions = fewer >> POSITION_SHIFT
            earliest = np.maximum(positions, _NEAR) - _NEAR
            first = more.take(more.searchsorted(earliest << POSITION_SHIFT), mode="clip") >> POSITION_SHIFT
            close = positions[(earliest <= first) & (first <= positions + _NEAR)]
            close = close + np.int64(snapshot.position_bases[segment])
            is_near[snapshot.doc_starts.searchsorted(close, "right") - 1] = True
    return postings.where(is_near[postings.docs])


def wordings(
    index: IndexView, snapshot: Snapshot, phrases: Sequence[Postings], written: re.Pattern[str]
) -> list[Counter[str]]:
    """For each phrase, what `written` finds where it stands on a few pages. Hidden text is not read."""
    page_ids, bounds = snapshot.column("page_id"), snapshot.column("snippet_bound")
    samples = [each.docs[np.lexsort((page_ids[each.docs], ~is_prominent(each)))[:_PAGES]].tolist() for each in phrases]
    index.show_only(snapshot, sorted({doc for docs in samples for doc in docs}))
    found = []
    for postings, docs in zip(phrases, samples, strict=True):
        counts: Counter[str] = Counter()
        for doc in docs:
            for passage in _passages(snapshot, postings, doc):
                if bounds.item(doc) != 1 or passage == snapshot.first_passages.item(doc):
                    counts.update(written.findall(snapshot.passage(passage)[1]))
        found.append(counts)
    return found


def _passages(snapshot: Snapshot, postings: Postings, doc: int) -> list[int]:
    start, end = snapshot.doc_starts[doc : doc + 2].tolist()
    for segment, occurrences in postings.occurrences:
        base, next_base = snapshot.position_bases[segment : segment + 2]
        if base <= start < next_base:
            first, last = occurrences.searchsorted([start - base << POSITION_SHIFT, end - base << POSITION_SHIFT])
            positions = (occurrences[first:last] >> POSITION_SHIFT) + np.int64(base)
            passages: list[int] = np.unique(snapshot.passage_starts.searchsorted(positions, "right") - 1).tolist()
            return passages[:_PASSAGES]
    return []
