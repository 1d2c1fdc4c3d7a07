"""Build one segment's files. Large segments are built in worker processes."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from sitebee.indexing.engines.whoosh import layout
from sitebee.indexing.engines.whoosh.decoding import TermReader
from sitebee.indexing.engines.whoosh.encoding import encode_columns, encode_postings
from sitebee.indexing.engines.whoosh.manifest import SegmentEntry, write_durably
from sitebee.indexing.segment.batch import analyse_batch
from sitebee.indexing.segment.forward import Forward
from sitebee.indexing.segment.page import IndexPage, PageParcel
from sitebee.indexing.segment.segment import Segment
from sitebee.indexing.text.words import latin_stemmer


def build_segment(folder: Path, pages: PageParcel, weight: int, private: bool) -> SegmentEntry:
    inverted, forward = analyse_batch(pages)
    terms, postings = encode_postings(inverted)
    files = {layout.TERMS: terms, layout.POSTINGS: postings, layout.FORWARD: forward.pieces()}
    files |= encode_columns(pages, inverted.text_lengths)
    entry = SegmentEntry(
        id=os.urandom(8).hex(),
        doc_count=len(inverted.page_lengths),
        text_length=int(inverted.text_lengths.sum()),
        weight=weight,
        private=private,
        files={},
        pages_by_stemmer=_pages_by_stemmer(forward),
    )
    entry.files = {ending: write_durably(entry.path(folder, ending), pieces) for ending, pieces in files.items()}
    return entry


def segment_in_memory(pages: Iterable[IndexPage]) -> Segment:
    inverted, forward = analyse_batch(pages)
    terms, postings, columns = (memoryview(b"".join(file)) for file in (*encode_postings(inverted), forward.pieces()))
    return Segment(Forward.from_buffer(columns), TermReader(terms, postings).lookup)


def _pages_by_stemmer(forward: Forward) -> dict[str, int]:
    counts: Counter[str] = Counter()
    for language, count in zip(forward.labels["language"], np.bincount(forward.column("language")), strict=True):
        counts[latin_stemmer(language)] += int(count)
    return dict(counts)
