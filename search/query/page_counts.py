"""How many pages have a word or a few words side by side, for a plan that must choose between readings."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np

from sitebee.indexing.engines.query_parts import Pattern
from sitebee.indexing.runtime.arrays import Array
from sitebee.indexing.runtime.batches import chunks
from sitebee.indexing.segment.posting_marks import FLAGS, POSITION_SHIFT, TextField, flag_table
from sitebee.indexing.segment.snapshot import Snapshot
from sitebee.indexing.text.words import PART

_LEAVES = 400  # in one request to a cluster, which is sent each of them twice
_IS_IN_TITLE = flag_table(lambda text_field, kind: text_field == TextField.TITLE, bool)


class Cluster(Protocol):
    def frequencies(self, clauses: Sequence[tuple[Pattern, ...]]) -> list[int]: ...


def page_counts(index: Snapshot | Cluster, patterns: Sequence[Pattern]) -> list[int]:
    if isinstance(index, Snapshot):
        return [_count(index, pattern) for pattern in patterns]
    widest = max((sum(len(term) for _, term in pattern.terms) for pattern in patterns), default=1)
    batches = chunks(patterns, max(_LEAVES // widest, 1))
    return [count for batch in batches for count in index.frequencies([(pattern,) for pattern in batch])]


def are_on_pages(index: Snapshot | Cluster, patterns: Sequence[Pattern]) -> list[bool]:
    if isinstance(index, Snapshot):
        return [_has_phrase(index, each) if each.exact else index.has(each.terms[0][1]) for each in patterns]
    return list(map(bool, page_counts(index, patterns)))


def _count(snapshot: Snapshot, pattern: Pattern) -> int:
    if not (pattern.exact or pattern.in_title):
        lists = [docs for stem in pattern.terms[0][1] if len(docs := snapshot.postings(stem).docs)]
        return len(np.unique(np.concatenate(lists))) if len(lists) > 1 else sum(map(len, lists))
    return sum(len(np.unique(_live_docs(snapshot, *found))) for found in _phrase_starts(snapshot, pattern))


def _has_phrase(snapshot: Snapshot, pattern: Pattern) -> bool:
    return any(len(_live_docs(snapshot, *found)) for found in _phrase_starts(snapshot, pattern))


def _live_docs(snapshot: Snapshot, base: int, starts: Array) -> Array:
    docs = snapshot.doc_starts.searchsorted(starts + np.int64(base), "right") - 1
    live: Array = docs[snapshot.live[docs]]
    return live


def _phrase_starts(snapshot: Snapshot, pattern: Pattern) -> Iterator[tuple[int, Array]]:
    """For each segment that has the phrase, its first position and where in it the phrase starts."""
    offsets = [offset for offset, _ in pattern.terms]
    by_segment = zip(*(snapshot.occurrences(term) for _, term in pattern.terms), strict=True)
    for base, lists in zip(snapshot.position_bases, by_segment, strict=False):
        (rarest, shift), *others = sorted(zip(lists, offsets, strict=True), key=lambda entry: len(entry[0]))
        if pattern.in_title:
            rarest = rarest[_IS_IN_TITLE[rarest & FLAGS]]
        if not len(rarest):
            continue
        starts = (rarest[rarest & 3 != PART] >> POSITION_SHIFT) - shift
        for found, offset in others:
            wanted = starts + offset
            nearest = found.take(found.searchsorted(wanted << POSITION_SHIFT), mode="clip")
            starts = starts[(nearest >> POSITION_SHIFT == wanted) & (nearest & 3 != PART)]
        if len(starts):
            yield base, starts
