"""Analyse a batch of pages into postings and forward data, whichever engine will hold them."""

from array import array
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from indexing.engines.forward import FIELD_SEPARATOR, Forward, PassageWriter
from indexing.engines.inversion import Inverted, TokenStream
from indexing.engines.outline import outline
from indexing.engines.page import IndexPage
from indexing.engines.zones import Array
from indexing.text.names import name_keys
from indexing.text.words import latin_stemmer
from indexing.urls import site_host

# Shorter pages on different sites are more likely alike by chance than copies.
_SHORTEST_COPY = 200


def analyse_batch(pages: Sequence[IndexPage]) -> tuple[Inverted, Forward]:
    stream, passages = TokenStream(), PassageWriter()
    names = array("q")  # key << 31 | doc << 8 | marks
    passage_counts, groups, title_gaps = [], [], []
    keys_of = lru_cache(maxsize=None)(name_keys)
    for doc, page in enumerate(pages):
        language, layout = latin_stemmer(page.language), outline(page)
        stream.add(layout, language)
        records = [f"{page.url}{FIELD_SEPARATOR}{page.title}"]
        records += [f"{s.anchor}{FIELD_SEPARATOR}{text}" for s in layout.sections for text in s.passages]
        passages.add(records)
        passage_counts.append(len(records))
        title_gaps.append(layout.own_title.count("\n"))
        groups.append(page.copy_of or (page.digest if layout.size >= _SHORTEST_COPY else 0))
        for marks, name in layout.names:
            entry = doc << 8 | marks
            keys = keys_of(name, language)
            names.extend([key << 31 | entry for key in (keys if page.content or page.depth == 0 else keys[:1])])
    inverted = stream.invert()

    columns: dict[str, Array] = {
        "page_id": np.array([page.id for page in pages]),
        "day": np.array([page.day for page in pages]),
        "authority": np.array([page.authority or 0 for page in pages]),
        "link_share": np.array([page.link_share for page in pages]),
        "is_front_page": np.array([page.depth == 0 for page in pages], np.uint8),
        "is_variant": np.array([page.copy_of not in (None, page.digest) for page in pages], np.uint8),
        "group": np.array(groups),
        "length": inverted.page_lengths,
        "text_length": inverted.text_lengths,
        "title_length": inverted.title_lengths - np.array(title_gaps),
        "passage_count": np.array(passage_counts),
        "passage_length": inverted.passage_lengths,
    }
    labels = {}
    for name, values in {
        "site": [site_host(page.url) for page in pages],
        "language": [page.language for page in pages],
        "type": [page.type for page in pages],
    }.items():
        numbers: dict[str, int] = {}
        columns[name] = np.array([numbers.setdefault(value, len(numbers)) for value in values])
        labels[name] = list(numbers)
    return inverted, Forward.of(columns, labels, inverted.spellings, passages, _name_table(names), inverted.occurrences)


def _name_table(entries: "array[int]") -> tuple[Array, Array]:
    """Sorted keys, and doc << 8 | marks for each, with one row for each key and doc."""
    rows = np.sort(np.asarray(entries, np.int64))
    firsts = np.flatnonzero(np.diff(rows >> 8, prepend=-1))
    rows = np.bitwise_or.reduceat(rows, firsts)
    return (rows >> 31).astype(np.uint32), (rows & 0x7FFFFFFF).astype(np.uint32)
