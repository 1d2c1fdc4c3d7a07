"""A page, with its exact copies, as an OpenSearch document."""

from collections.abc import Iterable
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from sitebee.indexing.engines.opensearch.packed import packed_fields
from sitebee.indexing.engines.opensearch.paths import folder_terms, path_terms
from sitebee.indexing.engines.query_parts import sites_of
from sitebee.indexing.page.fields import SEPARATOR, VERSION, key_of, labels_of
from sitebee.indexing.page.masks import mask_of
from sitebee.indexing.segment import posting_marks
from sitebee.indexing.segment.batch import analyse_batch
from sitebee.indexing.segment.field_labels import FieldLabels
from sitebee.indexing.segment.field_table import FieldTable
from sitebee.indexing.segment.forward import Forward
from sitebee.indexing.segment.inversion import Inverted
from sitebee.indexing.segment.page import IndexPage
from sitebee.indexing.segment.posting_marks import POSITION_SHIFT
from sitebee.indexing.segment.quantities import basis_of
from sitebee.indexing.segment.segment import filter_paths
from sitebee.indexing.text.words import PART, latin_stemmer
from sitebee.indexing.urls.identity import site_host, split_origin
from sitebee.indexing.urls.versions import NUMBER_MASK

STATE_ID = "state"  # the one document that is not a page
URLS = "addresses"  # nested documents, so that one and the same URL has to pass every filter
QUANTITIES = f"{URLS}.quantities"  # nested in turn: a mapping has no room for a field of each name
_GAP = "~"  # a position without a term
_PROMINENCE = [
    3 * bool(marks & (posting_marks.IN_TITLE | posting_marks.IN_TITLE_PART | posting_marks.IN_H1))
    + (marks & ~(posting_marks.IN_TITLE_PART | posting_marks.IN_H1)).bit_count()
    for marks in range(256)
]

ANALYSIS = {
    "tokenizer": {"spaces": {"type": "whitespace", "max_token_length": 1000}},
    "filter": {
        # "a|b" is two terms at one position.
        "stacked": {"type": "pattern_capture", "patterns": ["([^|]+)"], "preserve_original": False},
        # "a|3" is a term that occurs three times.
        "counted": {"type": "delimited_term_freq", "delimiter": "|"},
    },
    "analyzer": {name: {"tokenizer": "spaces", "filter": [name]} for name in ("stacked", "counted")},
}
# A word's rarity comes with the query, as its boost.
SIMILARITY = {
    "saturating": {
        "type": "scripted",
        "script": {
            "source": "query.boost * doc.freq"
            " / (doc.freq + 9.6 + 3.2 * doc.length * field.docCount / field.sumTotalTermFreq)"
        },
    },
    "linear": {"type": "scripted", "script": {"source": "0.1 * query.boost * doc.freq"}},
}
_COUNTED = {"type": "text", "analyzer": "counted", "index_options": "freqs"}
_STACKED = {"type": "text", "analyzer": "stacked", "norms": False}
_FILTER = {"type": "keyword", "doc_values": False}
_URL_ENTRY = {
    **dict.fromkeys(["paths", "folders", "group"], _FILTER),
    **{
        name: {"type": "keyword"}
        for name in ("site", "sites", "language", "type", "field_labels", "field_keys", "version")
    },
    **{name: {"type": "long"} for name in ("page", "day", "version_rank", "version_number")},
    **{name: {"type": "keyword", "index": False, "doc_values": False} for name in ("url", "public_url")},
    "is_copy": {"type": "boolean"},
    "quantities": {"type": "nested", "properties": {"field": _FILTER, "amount": {"type": "double"}}},
}
_KEPT = [f"{URLS}.{name}" for name in ("page", "url", "public_url", "version", "version_rank", "is_copy")]
MAPPING = {
    "dynamic": "strict",
    "_source": {"includes": [*_KEPT, "state"]},
    "properties": {
        "terms": _COUNTED | {"similarity": "saturating"},
        "prominent": _COUNTED | {"similarity": "linear"},
        "text": _STACKED,
        "title": _STACKED,
        **dict.fromkeys(["title_terms", "withheld_terms", "names", "page_names"], _FILTER),
        **{name: {"type": "keyword"} for name in ("site", "stemmer", "words", "private_words", "field_names")},
        "field_forms": {"type": "keyword", "index": False},
        **{name: {"type": "long"} for name in ("page", "group", "day", "length", "expiry")},
        **{name: {"type": "boolean"} for name in ("private", "has_copies", "is_copy", "is_exact_copy")},
        "is_only_for_visitors": {"type": "boolean"},
        **{name: {"type": "binary", "doc_values": True} for name in ("head", "postings", "body")},
        URLS: {"type": "nested", "properties": _URL_ENTRY},
        "state": {"type": "object", "enabled": False},
    },
}


def encode_copy_sets(copy_sets: list[list[IndexPage]], private: bool) -> list[bytes]:
    return [msgspec.json.encode(_document(copy_set, private)) for copy_set in copy_sets]


def _document(copy_set: list[IndexPage], private: bool) -> dict[str, Any]:
    page, *copies = copy_set
    # A copy stands alone only if just one of it and its original is private. Either way, visitors must not find it.
    private |= page.is_exact_copy
    inverted, forward = analyse_batch([replace(page, is_textless=False), *copies])
    terms, positions = inverted.terms, _positions(inverted)
    table = FieldTable([FieldLabels(forward)], np.ones(len(copy_set), bool))
    url_entries = _url_entries(copy_set, forward, table)
    [names] = forward.name_tables
    is_page_name = names.entries & (posting_marks.IN_TITLE | posting_marks.IN_URL | posting_marks.IN_LINK_2) != 0
    return packed_fields(inverted, forward) | {
        "terms": _counted(terms, inverted.counts.clip(1).tolist()),
        "prominent": _counted(terms, map(_PROMINENCE.__getitem__, inverted.marks.tolist())),
        "text": " ".join(positions),
        "title": " ".join(positions[: int(inverted.title_lengths[0])]),
        "title_terms": [terms[at] for at in np.flatnonzero(posting_marks.is_in_title(inverted.marks))],
        "withheld_terms": _withheld_terms(inverted, forward),
        "names": names.keys.tolist(),
        "page_names": names.keys[is_page_name].tolist(),
        "private_words" if private else "words": list(inverted.spellings),
        **{name: url_entries[0][name] for name in ("site", "page", "group", "day", "is_copy")},
        "field_names": table.names,
        "field_forms": [SEPARATOR.join(map(str, entry)) for entry in table.form_counts()],
        "stemmer": latin_stemmer(page.language),
        "has_copies": (page.copy_of, page.hit_group) != (None, None) or VERSION in table.names,
        "is_exact_copy": page.is_exact_copy,
        "length": int(inverted.text_lengths[0]),
        "private": private,
        "is_only_for_visitors": page.is_only_for_visitors,
        "expiry": int(forward.column("expiry")[0]) or None,
        URLS: url_entries,
    }


def _url_entries(copy_set: list[IndexPage], forward: Forward, table: FieldTable) -> list[dict[str, Any]]:
    ranks, groups, are_copies = (forward.column(name).tolist() for name in ("version_rank", "group", "is_copy"))
    url_entries = []
    for doc, page in enumerate(copy_set):
        fields, host, mask = table.of_doc(doc), site_host(page.url), mask_of(page.site_id, page.site_url)
        paths = filter_paths(page.url, mask) if mask.applies_to(page.url) else [split_origin(page.url)[1]]
        entry = {
            "page": page.id,
            "url": page.url,
            "public_url": mask.url(page.url),
            "site": host,
            "sites": sites_of(host),
            "paths": [term for path in paths for term in path_terms(path)],
            "folders": [term for path in paths for term in folder_terms(path)],
            "field_labels": labels_of(fields),
            "field_keys": [name + SEPARATOR + key_of(name, value) for name, own in fields.items() for value in own],
            "quantities": [
                {"field": name + SEPARATOR + basis_of(form), "amount": amount}
                for name, amount, form in table.quantities_of(doc)
            ],
            "version": next(iter(fields.get(VERSION, ())), None),
            "version_rank": ranks[doc],
            "version_number": ranks[doc] & NUMBER_MASK,
            "language": page.language,
            "type": page.type,
            "day": page.day,
            "group": groups[doc] or page.id,
            "is_copy": bool(are_copies[doc]),
        }
        url_entries.append(entry)
    return url_entries


def _withheld_terms(inverted: Inverted, forward: Forward) -> list[str]:
    """Those of one page that it has nowhere but in link text, or in text that may not be quoted."""
    is_shown = posting_marks.is_shown_label(inverted.marks, forward.column("is_front_page")[0])
    if forward.column("snippet_bound")[0] != 1:
        passages = inverted.passage_lengths.cumsum().searchsorted(inverted.occurrences >> POSITION_SHIFT, "right")
        terms = np.arange(len(inverted.terms)).repeat(np.diff(inverted.occurrence_bounds))
        is_shown[terms[forward.column("passage_is_hidden")[passages] == 0]] = True
    return [inverted.terms[at] for at in np.flatnonzero(~is_shown)]


def _counted(terms: list[str], counts: Iterable[int]) -> str:
    return " ".join(f"{term}|{count}" for term, count in zip(terms, counts, strict=True) if count)


def _positions(inverted: Inverted) -> list[str]:
    """The terms at each position of one page, for phrases."""
    occurrences = inverted.occurrences
    terms = np.arange(len(inverted.terms)).repeat(np.diff(inverted.occurrence_bounds))
    whole = occurrences & 3 != PART
    slots = [_GAP] * int(inverted.page_lengths[0])
    for position, term in zip((occurrences[whole] >> POSITION_SHIFT).tolist(), terms[whole].tolist(), strict=True):
        held = slots[position]
        slots[position] = inverted.terms[term] if held == _GAP else f"{held}|{inverted.terms[term]}"
    return slots
