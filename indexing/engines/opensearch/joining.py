"""Candidates from OpenSearch, each a segment of one page, joined so that a query looks each term up once."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate, repeat

import numpy as np

from sitebee.indexing.arrays import Array
from sitebee.indexing.engines.opensearch.documents import PackedPage
from sitebee.indexing.segment.forward import Forward, NameTable
from sitebee.indexing.segment.posting_marks import POSITION_SHIFT
from sitebee.indexing.segment.segment import Segment, TermEntry

_MOST_POSITIONS = 2 ** (32 - POSITION_SHIFT)  # in one segment
_FIELDS = "field_values"
_FEW_TERMS = 16  # searching a page's terms for each of these is quicker than going through them all


def joined_segments(pages: Sequence[PackedPage], terms: Iterable[str]) -> list[Segment]:
    """The pages in their order, with the postings of these terms only."""
    numbers = {term.encode(): number for number, term in enumerate(set(terms))}
    forwards = [Forward.from_buffer(memoryview(page.forward)) for page in pages]
    lengths = [forward.column("length").item() for forward in forwards]
    segments, start = [], 0
    while start < len(pages):
        bases = [0, *accumulate(lengths[start:])]
        count = max(bisect_right(bases, _MOST_POSITIONS - 1) - 1, 1)
        part = slice(start, start + count)
        segments.append(_segment(pages[part], forwards[part], bases[:count], numbers))
        start += count
    return segments


def _segment(
    pages: Sequence[PackedPage], forwards: list[Forward], position_bases: list[int], numbers: dict[bytes, int]
) -> Segment:
    by_page = [_postings(page, numbers) for page in pages]
    table = np.concatenate(by_page, axis=1)
    order = table[0].argsort(kind="stable")
    terms, counts, marks, starts, ends = table[:, order]
    docs = np.arange(len(pages)).repeat([own.shape[1] for own in by_page])[order]

    views = [forward.occurrences.data for forward in forwards]
    stretches = zip(docs.tolist(), starts.tolist(), ends.tolist(), strict=True)
    occurrences = (np.array(position_bases, np.uint32) << POSITION_SHIFT)[docs].repeat(ends - starts)
    occurrences += np.frombuffer(b"".join([views[doc][start:end] for doc, start, end in stretches]), np.uint32)
    occurrence_bounds = np.append(0, (ends - starts).cumsum())

    bounds = terms.searchsorted(np.arange(len(numbers) + 1)).tolist()
    count_bytes, mark_bytes = counts.astype(np.uint8).data, marks.astype(np.uint8).data

    def lookup(term: bytes) -> TermEntry | None:
        start, end = bounds[numbers[term]], bounds[numbers[term] + 1]
        if start == end:
            return None
        gaps = docs[start:end].copy()
        gaps[1:] -= docs[start : end - 1]
        return TermEntry(
            gaps=gaps.data,
            last_doc=docs.item(end - 1),
            counts=count_bytes[start:end],
            marks=mark_bytes[start:end],
            first_occurrence=occurrence_bounds.item(start),
            end_occurrence=occurrence_bounds.item(end),
        )

    return Segment(_JoinedForward(forwards, occurrences), lookup)


def _postings(page: PackedPage, numbers: dict[bytes, int]) -> Array:
    """A column for each wanted term that the page has: its number, count and marks, and its occurrences' bounds."""
    if len(numbers) > _FEW_TERMS:
        own = page.terms.split(b"\n")[1:-1]
        wanted = np.fromiter(map(numbers.get, own, repeat(-1)), np.intp, len(own))
        at = (wanted >= 0).nonzero()[0]
        terms = wanted[at]
    else:
        offsets = [(number, page.terms.find(b"\n%b\n" % term)) for term, number in numbers.items()]
        found = [(number, page.terms.count(b"\n", 0, offset)) for number, offset in offsets if offset >= 0]
        terms, at = np.array(found, np.intp).reshape(-1, 2).T
    counts, marks = np.frombuffer(page.counts, np.uint8), np.frombuffer(page.marks, np.uint8)
    bounds = np.frombuffer(page.occurrence_bounds, "<u4")
    return np.array([terms, counts[at], marks[at], bounds[at], bounds[at + 1]], np.intp)


class _JoinedForward(Forward):
    """Reads through to each page's own data. It has no spellings: OpenSearch answers for those."""

    def __init__(self, pages: list[Forward], occurrences: Array) -> None:
        self._pages, self.occurrences = pages, occurrences
        self._columns: dict[str, Array] = {}
        # A label may repeat, since each page has one of its own.
        self.labels = {name: [page.labels[name][0] for page in pages] for name in pages[0].labels if name != _FIELDS}
        self.labels[_FIELDS] = [label for page in pages for label in page.labels[_FIELDS]]
        self.name_tables = [
            NameTable(doc, table.keys, table.entries) for doc, page in enumerate(pages) for table in page.name_tables
        ]
        self._first_passages = [0, *accumulate(self.column("passage_count").tolist())]

    def column(self, name: str) -> Array:
        if name in self.labels:
            return np.arange(len(self.labels[name]))
        if name not in self._columns:
            self._columns[name] = np.concatenate([page.column(name) for page in self._pages])
        return self._columns[name]

    def passage(self, number: int) -> tuple[str, str]:
        doc = bisect_right(self._first_passages, number) - 1
        return self._pages[doc].passage(number - self._first_passages[doc])

    def labels_of(self, numbers: list[int]) -> list[str]:
        return [self.passage(number)[0] for number in numbers]
