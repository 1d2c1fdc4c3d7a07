"""The parts in Whoosh's usual form: its table of contents, stored fields and field lengths."""

import pickle
import warnings
import zlib
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from sitebee.indexing.arrays import Array
from sitebee.indexing.engines.whoosh import layout
from sitebee.indexing.engines.whoosh.manifest import INDEX_NAME, Manifest
from sitebee.indexing.engines.whoosh.schema import schema
from sitebee.indexing.segment.page import IndexPage

with warnings.catch_warnings(action="ignore"):  # Whoosh's source raises SyntaxWarnings when first compiled
    from whoosh.codec.whoosh3 import W3Codec, W3Segment
    from whoosh.filedb.filestore import FileStorage
    from whoosh.index import TOC
    from whoosh.util.numeric import byte_to_length


def column_files(pages: Iterable[IndexPage], text_lengths: Array) -> dict[str, list[bytes | memoryview]]:
    # Bare titles come by the million, and repeating them here would double the index.
    stored = [
        zlib.compress(pickle.dumps({"page": page.id, "url": page.url, "title": page.title}, 2), 0)
        if page.content
        else b""
        for page in pages
    ]
    code = "H" if any(stored) else "B"
    sizes = np.array([len(value) for value in stored], f">{code}")
    steps = np.array([byte_to_length(byte) for byte in range(256)])
    lengths = steps.searchsorted(text_lengths).clip(1, 255).astype(np.uint8)
    return {
        layout.STORED: [b"".join(stored), sizes.tobytes(), code.encode()],
        f"._{layout.FIELD}_len.col": [lengths.tobytes()],
    }


def write_table_of_contents(folder: Path, manifest: Manifest) -> None:
    segments, stemmers = [], Counter[str]()
    for entry in manifest.segments:
        deleted = set(entry.deleted_docs.tolist()) or None
        segment = W3Segment(W3Codec(compression=0), INDEX_NAME, entry.doc_count, entry.id, deleted)
        segment._fieldlengths = {layout.FIELD: entry.text_length}
        segments.append(segment)
        stemmers.update(entry.pages_by_stemmer)
    # Whoosh makes one term of a word, so it gets the stemmer that most pages have.
    commonest = max(stemmers, key=stemmers.__getitem__, default="en")
    TOC(schema(commonest), segments, manifest.generation).write(FileStorage(str(folder)), INDEX_NAME)
