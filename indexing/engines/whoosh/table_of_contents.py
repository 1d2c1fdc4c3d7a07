"""The one file that Whoosh itself writes."""

import warnings
from collections import Counter
from pathlib import Path

from sitebee.indexing.engines.whoosh import layout
from sitebee.indexing.engines.whoosh.manifest import INDEX_NAME, Manifest
from sitebee.indexing.engines.whoosh.schema import schema

with warnings.catch_warnings(action="ignore"):  # Whoosh's source raises SyntaxWarnings when first compiled
    from whoosh.codec.whoosh3 import W3Codec, W3Segment
    from whoosh.filedb.filestore import FileStorage
    from whoosh.index import TOC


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
