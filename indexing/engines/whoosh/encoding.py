"""Write the files that layout.py describes, a whole segment at a time. Whoosh's writer costs 20 times as much."""

import pickle
from collections.abc import Iterable, Sequence
from typing import Any
from zlib import compress, crc32

import numpy as np

from sitebee.indexing.engines.whoosh import layout
from sitebee.indexing.runtime.arrays import Array
from sitebee.indexing.segment.inversion import Inverted
from sitebee.indexing.segment.page import IndexPage

Pieces = list[bytes | memoryview]
_SLOTS_PER_KEY = 1.5


def encode_postings(inverted: Inverted) -> tuple[Pieces, Pieces]:
    """The term dictionary and the postings file."""
    bounds, docs = inverted.posting_bounds, inverted.docs
    firsts, sizes = bounds[:-1], np.diff(bounds)
    gaps = np.diff(docs, prepend=np.uint32(0))
    gaps[firsts] = docs[firsts]
    widest = np.maximum.reduceat(gaps, firsts)
    widths = np.select([widest < 2**8, widest < 2**16], [1, 2], 4).astype(np.uint8)
    gap_bytes = gaps.view(np.uint8).reshape(-1, 4)[np.arange(4, dtype=np.uint8) < widths.repeat(sizes)[:, None]]
    shared = {
        "doc_count": sizes,
        "last_doc": docs[bounds[1:] - 1],
        "most_weight": np.maximum.reduceat(inverted.counts, firsts).clip(1),  # Whoosh skips a block that has none
    }
    frame = (layout.BLOCK_HEAD, layout.BEFORE_COUNTS, layout.BEFORE_MARKS, layout.BLOCK_TAIL)
    lengths = sizes * (widths + 2) + sum(part.itemsize for part in frame)
    typecodes = np.frombuffer(b" BH I", np.uint8)[widths]
    head = {"length": 8 - lengths, "typecode": typecodes, "gap_bytes": sizes * widths}
    tail = {"first_occurrence": inverted.occurrence_bounds[:-1], "end_occurrence": inverted.occurrence_bounds[1:]}
    count = len(firsts)
    postings = _interleave(
        _records(layout.BLOCK_HEAD, count, **layout.BLOCK_OPCODES, **shared, **head),
        (gap_bytes, sizes * widths),
        _records(layout.BEFORE_COUNTS, count, opcodes=b"\x86RB", count=sizes),
        (inverted.counts, sizes),
        _records(layout.BEFORE_MARKS, count, opcodes=b"B", count=sizes),
        (inverted.marks, sizes),
        _records(layout.BLOCK_TAIL, count, opcodes=b"\x87.", **tail),
    )
    infos = _records(
        layout.TERM_INFO,
        count,
        **shared,
        weight=np.add.reduceat(inverted.counts, firsts, dtype=np.int64),
        most_length=255,
        first_doc=docs[firsts],
        offset=lengths.cumsum() - lengths,
        length=lengths,
    )
    # Never empty, since an empty file cannot be mapped.
    return _dictionary([term.encode() for term in inverted.terms], infos), [postings.data, b"\0"]


def encode_columns(pages: Iterable[IndexPage], text_lengths: Array) -> dict[str, Pieces]:
    """Stored fields and field lengths, by file ending."""
    # Bare titles come by the million, and repeating them here would double the index.
    stored = [
        compress(pickle.dumps({"page": page.id, "url": page.url, "title": page.title}, 2), 0) if page.content else b""
        for page in pages
    ]
    code = "H" if any(stored) else "B"
    sizes = np.array([len(value) for value in stored], f">{code}")
    lengths = layout.LENGTH_OF_BYTE.searchsorted(text_lengths).clip(1, 255).astype(np.uint8)
    return {
        layout.STORED: [b"".join(stored), sizes.tobytes(), code.encode()],
        f"._{layout.FIELD}_len.col": [lengths.tobytes()],
    }


def _dictionary(terms: Sequence[bytes], infos: tuple[Array, Array]) -> Pieces:
    count = len(terms)
    lengths = np.fromiter(map(len, terms), np.int64, count)
    heads = _records(layout.KEY_HEAD, count, key_length=lengths + 2, value_length=layout.TERM_INFO.itemsize)
    entries = _interleave(heads, (np.frombuffer(b"".join(terms), np.uint8), lengths), infos)
    sizes = lengths + layout.KEY_HEAD.itemsize + layout.TERM_INFO.itemsize
    positions = len(layout.DICTIONARY_HEAD) + sizes.cumsum() - sizes
    hashes = np.fromiter((crc32(layout.FIELD_KEY + term) for term in terms), np.int64, count)

    bucket_of = hashes % layout.BUCKETS
    slot_counts = np.ceil(np.bincount(bucket_of, minlength=layout.BUCKETS) * _SLOTS_PER_KEY).astype(np.int64)
    first_slots = slot_counts.cumsum() - slot_counts
    owners = np.full(slot_counts.sum(), -1)
    # Linear probing for all keys at once: each round, those that found their slot taken try the next.
    waiting, probe = np.arange(count), 0
    while len(waiting):
        buckets = bucket_of[waiting]
        wanted = first_slots[buckets] + ((hashes[waiting] >> 8) + probe) % slot_counts[buckets]
        free = owners[wanted] < 0
        owners[wanted[free]] = waiting[free]
        waiting, probe = waiting[owners[wanted] != waiting], probe + 1
    slots = _records(
        layout.SLOT, len(owners), hash=np.append(hashes, 0)[owners], position=np.append(positions, 0)[owners]
    )
    tables_at = len(layout.DICTIONARY_HEAD) + len(entries) + first_slots * layout.SLOT.itemsize
    directory = _records(layout.BUCKET, layout.BUCKETS, position=tables_at, slots=slot_counts)
    extras = pickle.dumps({"fieldmap": {layout.FIELD: 0}, "indextype": "I", "indexlen": count}, 2)
    extras += positions.astype(">u4").tobytes()
    return [layout.DICTIONARY_HEAD, entries.data, slots[0].data, directory[0].data, extras, len(extras).to_bytes(4)]


def _records(dtype: np.dtype[Any], length: int, /, **fields: Any) -> tuple[Array, Array]:
    """Fixed-size records as their bytes, and the size of each."""
    records = np.zeros(length, dtype)
    for name, values in fields.items():
        records[name] = values
    return records.view(np.uint8), np.full(length, dtype.itemsize)


def _interleave(*parts: tuple[Array, Array]) -> Array:
    """Each part is bytes and their sizes by term. The result has every part of one term, then of the next."""
    sizes = np.stack([sizes for _, sizes in parts], axis=1)
    source = np.tile(np.arange(len(parts), dtype=np.uint8), len(sizes)).repeat(sizes.ravel())
    result = np.empty(len(source), np.uint8)
    for number, (values, _) in enumerate(parts):
        result[source == number] = values
    return result
