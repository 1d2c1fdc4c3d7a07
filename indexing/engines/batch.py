"""Analyse a batch of pages into postings and forward data, whichever engine will hold them."""

from array import array
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from indexing.arrays import Array, run_bounds
from indexing.engines.forward import FIELD_SEPARATOR, Forward, PassageWriter
from indexing.engines.inversion import Inverted, TokenStream
from indexing.engines.outline import Outline, outline
from indexing.engines.page import IndexPage
from indexing.packing import hash64
from indexing.text.names import name_keys
from indexing.text.words import latin_stemmer
from indexing.urls import page_key, site_host

# Shorter pages on different sites are more likely alike by chance than copies.
_SHORTEST_COPY = 200


def analyse_batch(pages: Iterable[IndexPage]) -> tuple[Inverted, Forward]:
    """Holds no page longer than it takes to read it."""
    stream, passages = TokenStream(), PassageWriter()
    names = array("q")  # key << 31 | doc << 8 | marks
    numbers: dict[str, array[int]] = {}
    labels: dict[str, dict[str, int]] = {"site": {}, "language": {}, "type": {}}
    keys_of = lru_cache(maxsize=2**16)(name_keys)
    for doc, page in enumerate(pages):
        language, layout = latin_stemmer(page.language), outline(page)
        stream.add(layout, language)
        records = [f"{page.url}{FIELD_SEPARATOR}{page.title}"]
        records += [f"{s.anchor}{FIELD_SEPARATOR}{text}" for s in layout.sections for text in s.passages]
        passages.add(records)
        names.extend([key << 31 | doc << 8 | marks for marks, name in layout.names for key in keys_of(name, language)])
        facts = _facts(page, layout, len(records))
        for (name, seen), label in zip(labels.items(), (site_host(page.url), page.language, page.type), strict=True):
            facts[name] = seen.setdefault(label, len(seen))
        numbers = numbers or {name: array("q" if name in ("page_id", "group") else "i") for name in facts}
        for name, value in facts.items():
            numbers[name].append(value)
    keys_of.cache_clear()
    inverted = stream.invert()

    columns: dict[str, Array] = {name: np.asarray(values) for name, values in numbers.items()}
    columns |= {
        "length": inverted.page_lengths,
        "text_length": inverted.text_lengths,
        "title_length": inverted.title_lengths - columns.pop("title_gaps"),
        "passage_length": inverted.passage_lengths,
    }
    lists = {name: list(seen) for name, seen in labels.items()}
    return inverted, Forward.of(columns, lists, inverted.spellings, passages, _name_table(names), inverted.occurrences)


def _facts(page: IndexPage, layout: Outline, passage_count: int) -> dict[str, int]:
    return {
        "page_id": page.id,
        "day": page.day,
        "authority": page.authority or 0,
        "link_share": page.link_share,
        "is_front_page": page.depth == 0,
        "is_variant": page.copy_of not in (None, page.digest),
        "group": page.copy_of or _likes_of(page, layout),
        "passage_count": passage_count,
        "title_gaps": layout.own_title.count("\n"),
    }


def _likes_of(page: IndexPage, layout: Outline) -> int:
    """A number that copies on other sites share. A short page has only the copy that an overlapping site holds."""
    if layout.size >= _SHORTEST_COPY:
        return page.digest
    return hash64(page_key(page.url).encode()) if page.content else 0


def _name_table(entries: "array[int]") -> tuple[Array, Array]:
    """Sorted keys, and doc << 8 | marks for each, with one row for each key and doc."""
    rows = np.sort(np.asarray(entries, np.int64))
    firsts = run_bounds(rows >> 8)[:-1]
    rows = np.bitwise_or.reduceat(rows, firsts)
    return (rows >> 31).astype(np.uint32), (rows & 0x7FFFFFFF).astype(np.uint32)
