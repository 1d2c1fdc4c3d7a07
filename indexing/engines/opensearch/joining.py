"""Candidates from OpenSearch, joined into a segment, so that the ranking code reads them as it does a local index."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np

from sitebee.indexing.engines.opensearch.packed import WORD, Body, Candidate, Lookups
from sitebee.indexing.runtime.arrays import Array, spread
from sitebee.indexing.runtime.packing import decompress
from sitebee.indexing.segment.columns import HIT_COLUMNS, LABELS, NUMBERS
from sitebee.indexing.segment.forward import Forward, NameTable
from sitebee.indexing.segment.posting_marks import POSITION_SHIFT
from sitebee.indexing.segment.sections import record_bounds
from sitebee.indexing.segment.segment import Segment, TermEntry
from sitebee.indexing.segment.snapshot import Snapshot

_MOST_POSITIONS = 2 ** (32 - POSITION_SHIFT)  # in one segment
BodyFetcher = Callable[[list[Candidate]], dict[int, Body]]  # by page id


class CandidateSnapshot(Snapshot):
    """The candidates in their order, as an index in which only the lookups can be looked up."""

    def __init__(self, candidates: Sequence[Candidate], lookups: Lookups, fetch: BodyFetcher) -> None:
        self._bodies = _Bodies(candidates, fetch)
        self._candidate_of = [candidate for candidate in candidates for _ in candidate.head.url_entries]
        segments = [_segment(run, lookups, self._bodies) for run in _runs(candidates)]
        super().__init__(segments, [np.zeros(0, int)] * len(segments))

    def show_only(self, docs: Iterable[int]) -> None:
        """The other docs will read as if they had a title and no text."""
        self._bodies.wanted = [self._candidate_of[doc] for doc in docs]


class _Bodies:
    """Fetched in one request, when the first is needed."""

    def __init__(self, wanted: Sequence[Candidate], fetch: BodyFetcher) -> None:
        self.wanted, self._fetch = list(wanted), fetch

    @cached_property
    def by_page(self) -> dict[int, Body]:
        return self._fetch(self.wanted)


def _runs(candidates: Sequence[Candidate]) -> Iterable[Sequence[Candidate]]:
    """As many at a time as a segment has positions for."""
    lengths = _numbers(candidates)["length"]
    bases = np.append(0, lengths.cumsum())[_first_docs(candidates)].tolist()
    start = 0
    while start < len(candidates):
        end = max(bisect_right(bases, bases[start] + _MOST_POSITIONS - 1) - 1, start + 1)
        yield candidates[start:end]
        start = end


def _numbers(candidates: Sequence[Candidate]) -> dict[str, Array]:
    rows = np.frombuffer(b"".join([candidate.head.numbers for candidate in candidates]), "<i8")
    return dict(zip(NUMBERS, rows.reshape(-1, len(NUMBERS)).T.copy(), strict=True))


def _first_docs(candidates: Sequence[Candidate]) -> list[int]:
    return [0, *accumulate([len(candidate.head.url_entries) for candidate in candidates])]


def _segment(candidates: Sequence[Candidate], lookups: Lookups, bodies: _Bodies) -> Segment:
    forward, size = _JoinedForward(candidates, bodies), 4 * len(lookups.keys)
    lengths = np.frombuffer(b"".join([each.excerpt[:size] for each in candidates]), WORD).astype(np.intp)
    words = np.frombuffer(b"".join([each.excerpt[size:] for each in candidates]), WORD)
    # The entries come page by page, and a segment has them key by key.
    keys, pages = lengths.reshape(len(candidates), -1).T.nonzero()
    at = pages * len(lookups.keys) + keys
    starts, sizes = (lengths.cumsum() - lengths)[at], lengths[at] - 1
    docs = np.array(_first_docs(candidates))[pages]
    counts, marks = (words[starts] >> 8).astype(np.uint8), words[starts].astype(np.uint8)

    doc_lengths = forward.column("length")
    bases = (doc_lengths.cumsum() - doc_lengths << POSITION_SHIFT).astype(np.uint32)
    forward.occurrences = words[spread(starts + 1, sizes)] + bases[docs].repeat(sizes)
    occurrence_bounds = np.append(0, sizes.cumsum())
    bounds = keys.searchsorted(np.arange(len(lookups.terms) + 1)).tolist()
    named = slice(bounds[-1], None)
    entries = (docs[named] << 8 | marks[named]).astype(np.uint32)
    forward.name_tables = [NameTable(0, lookups.names[keys[named] - len(lookups.terms)], entries)]

    def lookup(term: bytes) -> TermEntry | None:
        start, end = bounds[lookups.terms[term]], bounds[lookups.terms[term] + 1]
        if start == end:
            return None
        gaps = docs[start:end].copy()
        gaps[1:] -= docs[start : end - 1]
        return TermEntry(
            gaps=gaps.data,
            last_doc=docs.item(end - 1),
            counts=counts.data[start:end],
            marks=marks.data[start:end],
            first_occurrence=occurrence_bounds.item(start),
            end_occurrence=occurrence_bounds.item(end),
        )

    return Segment(forward, lookup)


class _JoinedForward(Forward):
    """It has no spellings: OpenSearch answers for those."""

    def __init__(self, candidates: Sequence[Candidate], bodies: _Bodies) -> None:
        self._candidates, self._bodies = candidates, bodies
        heads = [candidate.head for candidate in candidates]
        self._url_entries = [entry for head in heads for entry in head.url_entries]
        # A label may repeat, since each doc has one of its own.
        self.labels = {name: [entry.labels[at] for entry in self._url_entries] for at, name in enumerate(LABELS)}
        self.labels["field_values"] = [label for head in heads for label in head.field_labels]
        self._columns = _numbers(candidates) | {name: np.arange(len(own)) for name, own in self.labels.items()}
        self._first_passages = [0, *accumulate(self._columns["passage_count"].tolist())]
        self._candidate_bounds = [self._first_passages[doc] for doc in _first_docs(candidates)]

    def column(self, name: str) -> Array:
        if name == "passage_length":
            heads = (candidate.head for candidate in self._candidates)
            return np.concatenate([np.frombuffer(head.passage_lengths, head.passage_length_type) for head in heads])
        if name == "passage_traits":
            return np.frombuffer(b"".join([candidate.head.passage_traits for candidate in self._candidates]), np.uint8)
        if name == "field_amount":
            return np.frombuffer(b"".join([candidate.head.field_amounts for candidate in self._candidates]), "<i8")
        if name == "field_form":
            return np.frombuffer(b"".join([candidate.head.field_forms for candidate in self._candidates]), "<u2")
        if name == "section_bounds":
            return record_bounds(self.column("section_text"))
        if name not in self._columns:
            self._columns[name] = self._body_column(name)
        return self._columns[name]

    def _body_column(self, name: str) -> Array:
        """Without its body, a page has no sections, and its passages are hidden."""
        (kind, filler), at = HIT_COLUMNS[name], list(HIT_COLUMNS).index(name)
        bodies, bounds = self._bodies.by_page, self._candidate_bounds
        parts = [
            decompress(body.columns[at]) if (body := bodies.get(candidate.page_id)) else filler * (end - start)
            for candidate, start, end in zip(self._candidates, bounds, bounds[1:], strict=False)
        ]
        return np.frombuffer(b"".join(parts), kind)

    def passage(self, number: int) -> tuple[str, str]:
        doc = bisect_right(self._first_passages, number) - 1
        if number == self._first_passages[doc]:
            return self._url_entries[doc].url, self._url_entries[doc].title
        at = bisect_right(self._candidate_bounds, number) - 1
        return self._bodies.by_page[self._candidates[at].page_id].passage(number - self._candidate_bounds[at])

    def labels_of(self, numbers: list[int]) -> list[str]:
        return [self.passage(number)[0] for number in numbers]
