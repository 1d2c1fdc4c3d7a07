"""Analyse a batch of pages into postings and forward data, whichever engine will hold them."""

from array import array
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from sitebee.indexing.arrays import Array
from sitebee.indexing.fields import VERSION, labels_of
from sitebee.indexing.masks import mask_label, mask_of
from sitebee.indexing.packing import hash64
from sitebee.indexing.segment.forward import FIELD_SEPARATOR, Forward, PassageWriter
from sitebee.indexing.segment.inversion import Inverted, TokenStream
from sitebee.indexing.segment.name_table import NameWriter
from sitebee.indexing.segment.page import IndexPage
from sitebee.indexing.segment.passages import Outline, outline
from sitebee.indexing.segment.sections import SectionWriter
from sitebee.indexing.text.words import latin_stemmer
from sitebee.indexing.urls import page_key, site_host
from sitebee.indexing.versions import UNVERSIONED_RANK, declared_placing

# Shorter pages on different sites are more likely to be equal by chance than to be copies.
_SHORTEST_COPY = 200
_WIDE_COLUMNS = ("page_id", "group", "expiry", "snippet_bound", "version_rank", "text_id")


def analyse_batch(pages: Iterable[IndexPage]) -> tuple[Inverted, Forward]:
    """Holds no page longer than it takes to read it."""
    stream, passages, sections, names = TokenStream(), PassageWriter(), SectionWriter(), NameWriter()
    numbers: dict[str, array[int]] = {}
    labels: defaultdict[str, dict[str, int]] = defaultdict(dict)
    hidden: list[int] = []
    field_numbers, field_values = dict[str, int](), array("i")
    passage_total = 0
    for page in pages:
        language, layout = latin_stemmer(page.language), outline(page)
        field_labels = labels_of(layout.fields)
        field_values.extend([field_numbers.setdefault(label, len(field_numbers)) for label in field_labels])
        stream.add(layout, language)
        records = [f"{page.url}{FIELD_SEPARATOR}{mask_of(page.site_id, page.site_url).text(page.title)}"]
        for section in layout.sections:
            texts = section.passages
            if unquoted := section.hidden:
                hidden += (passage_total + len(records) + at for at in unquoted)
                texts = ["" if at in unquoted else text for at, text in enumerate(texts)]
            records += map((section.anchor + FIELD_SEPARATOR).__add__, texts)
        passages.add(records)
        if page.content:
            sizes = [(section.label, len(section.passages)) for section in layout.sections]
            sections.add_page(layout.name, [page.url, layout.own_title, *layout.breadcrumbs], sizes)
        else:
            sections.add_bare_title()
        passage_total += len(records)
        names.add(layout, language)
        facts = _facts(page, layout, len(records)) | {"field_count": len(field_labels)}
        for name, label in _labels(page).items():
            seen = labels[name]
            facts[name] = seen.setdefault(label, len(seen))
        numbers = numbers or {name: array("q" if name in _WIDE_COLUMNS else "i") for name in facts}
        for name, value in facts.items():
            numbers[name].append(value)
    name_table = names.table()
    del names
    inverted = stream.invert()

    columns: dict[str, Array] = {name: np.asarray(values) for name, values in numbers.items()}
    columns |= sections.columns() | {
        "field_values": np.asarray(field_values),
        "length": inverted.page_lengths,
        "text_length": inverted.text_lengths,
        "title_length": inverted.title_lengths,
        "passage_length": inverted.passage_lengths,
        "passage_is_hidden": np.bincount(np.array(hidden, int), minlength=passage_total),
    }
    lists = {name: list(seen) for name, seen in labels.items()} | {"field_values": list(field_numbers)}
    return inverted, Forward.of(columns, lists, inverted.spellings, passages, name_table, inverted.occurrences)


def _labels(page: IndexPage) -> dict[str, str]:
    """The columns whose values are texts that many pages share."""
    mask = mask_label(page.site_id, page.site_url, page.url)
    return {"site": site_host(page.url), "language": page.language, "type": page.type, "mask": mask}


def _facts(page: IndexPage, layout: Outline, passage_count: int) -> dict[str, int]:
    declared = None if page.version else declared_placing(page.url, layout.fields.get(VERSION, ()))
    rank = declared.rank if declared else UNVERSIONED_RANK if page.version_rank is None else page.version_rank
    return {
        "page_id": page.id,
        "day": page.day,
        "authority": page.authority or 0,
        "link_share": page.link_share,
        "is_front_page": page.depth == 0,
        "is_variant": page.is_copy or page.copy_of not in (None, page.digest),
        "group": declared.group
        if declared and not page.hit_group
        else page.hit_group or page.copy_of or _copy_set(page, layout),
        "version_rank": rank,
        "is_address_only": page.is_address_only,
        # It leads from an exact copy to its original.
        "text_id": hash64(f"{page.site_id} {page.digest}".encode()) if page.hit_group else 0,
        "passage_count": passage_count,
        # Zero stands for none in both.
        "expiry": layout.unavailable_after or 0,
        "snippet_bound": 0 if layout.max_snippet is None else layout.max_snippet + 1,
    }


def _copy_set(page: IndexPage, layout: Outline) -> int:
    """A number that copies on other sites share. A short page has only the copy that an overlapping site holds."""
    if layout.size >= _SHORTEST_COPY:
        return page.digest
    return hash64(page_key(page.url).encode()) if page.content else 0
