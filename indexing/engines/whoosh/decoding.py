"""Read the files that layout.py describes, in place and without Whoosh."""

import struct
from typing import Literal
from zlib import crc32

import numpy as np

from sitebee.indexing.engines.whoosh.layout import BEFORE_COUNTS, BEFORE_MARKS, BLOCK_HEAD, BUCKET, BUCKETS, FIELD_KEY
from sitebee.indexing.segment.segment import TermEntry

_read_slot = struct.Struct("!Iq").unpack_from
_read_key_length = struct.Struct("!i").unpack_from
_read_info = struct.Struct("!5xI10xIqi").unpack_from
_read_tail = struct.Struct("<II").unpack_from
_GAP_WIDTHS: dict[int, tuple[Literal["B", "H", "I"], int]] = {66: ("B", 1), 72: ("H", 2), 73: ("I", 4)}  # by typecode
_TO_GAPS, _TO_COUNTS, _TO_MARKS = BLOCK_HEAD.itemsize, BEFORE_COUNTS.itemsize, BEFORE_MARKS.itemsize


class TermReader:
    """Holds no position in its files, so any number of threads can share it."""

    def __init__(self, terms: memoryview, postings: memoryview) -> None:
        self._terms, self._postings = terms, postings
        directory = len(terms) - 4 - int.from_bytes(terms[-4:]) - BUCKETS * BUCKET.itemsize
        self._buckets: list[tuple[int, int]] = np.frombuffer(terms, BUCKET, BUCKETS, directory).tolist()

    def lookup(self, term: bytes) -> TermEntry | None:
        terms, key = self._terms, FIELD_KEY + term
        hashed = crc32(key)
        table, slots = self._buckets[hashed % BUCKETS]
        for probe in range(hashed >> 8, (hashed >> 8) + slots):
            found, position = _read_slot(terms, table + probe % slots * 12)
            if not position:
                break
            if found == hashed:
                key_end = position + 8 + _read_key_length(terms, position)[0]
                if terms[position + 8 : key_end] == key:
                    return self._entry(*_read_info(terms, key_end))
        return None

    def _entry(self, count: int, last_doc: int, offset: int, length: int) -> TermEntry:
        postings, gaps_at = self._postings, offset + _TO_GAPS
        typecode, width = _GAP_WIDTHS[postings[gaps_at - 6]]
        gaps_end = gaps_at + count * width
        counts_at = gaps_end + _TO_COUNTS
        marks_at = counts_at + count + _TO_MARKS
        first_occurrence, end_occurrence = _read_tail(postings, offset + length - 8)
        return TermEntry(
            gaps=postings[gaps_at:gaps_end].cast(typecode),
            last_doc=last_doc,
            counts=postings[counts_at : counts_at + count],
            marks=postings[marks_at : marks_at + count],
            first_occurrence=first_occurrence,
            end_occurrence=end_occurrence,
        )
