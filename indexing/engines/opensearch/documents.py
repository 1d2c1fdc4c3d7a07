"""A page as an OpenSearch document."""

import re
from base64 import b64decode, b64encode
from collections.abc import Iterable
from typing import Any

import msgspec
import numpy as np

from sitebee.indexing.engines.query_parts import sites_of
from sitebee.indexing.fields import SEPARATOR, VERSION, key_of
from sitebee.indexing.masks import mask_of
from sitebee.indexing.packing import compress, decompress
from sitebee.indexing.segment import posting_marks
from sitebee.indexing.segment.batch import analyse_batch
from sitebee.indexing.segment.field_table import FieldTable
from sitebee.indexing.segment.inversion import Inverted
from sitebee.indexing.segment.page import IndexPage
from sitebee.indexing.segment.posting_marks import POSITION_SHIFT
from sitebee.indexing.segment.segment import filter_paths
from sitebee.indexing.text.words import PART, latin_stemmer
from sitebee.indexing.urls import site_host, split_origin
from sitebee.indexing.versions import NUMBER_MASK

STATE_ID = "state"  # the one document that is not a page
_FOLDER_END = re.compile(r"[/?]")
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
MAPPING = {
    "dynamic": "strict",
    "_source": {"includes": ["url", "public_url", "segment", "state"]},
    "properties": {
        "terms": _COUNTED | {"similarity": "saturating"},
        "prominent": _COUNTED | {"similarity": "linear"},
        "text": _STACKED,
        "title": _STACKED,
        **dict.fromkeys(["title_terms", "names", "page_names", "sites", "paths", "folders", "field_keys"], _FILTER),
        **{name: {"type": "keyword"} for name in ("site", "language", "type", "stemmer", "words", "private_words")},
        **{name: {"type": "keyword"} for name in ("field_names", "field_labels", "version")},
        **{name: {"type": "long"} for name in ("version_rank", "version_number")},
        **{name: {"type": "long"} for name in ("page", "group", "day", "length", "authority", "link_share", "expiry")},
        **{name: {"type": "boolean"} for name in ("private", "has_copies", "is_variant", "is_copy")},
        **{name: {"type": "keyword", "index": False, "doc_values": False} for name in ("url", "public_url")},
        "segment": {"type": "binary"},
        "state": {"type": "object", "enabled": False},
    },
}


class PackedPage(msgspec.Struct, array_like=True):
    """A segment of one page, which OpenSearch stores and hands back."""

    terms: bytes  # each between line feeds
    counts: bytes
    marks: bytes
    occurrence_bounds: bytes
    forward: bytes


def encode_pages(pages: list[IndexPage], private: bool) -> list[bytes]:
    return [msgspec.json.encode(_document(page, private)) for page in pages]


def decode_page(encoded: str) -> PackedPage:
    return msgspec.msgpack.decode(decompress(b64decode(encoded)), type=PackedPage)


def _document(page: IndexPage, private: bool) -> dict[str, Any]:
    inverted, forward = analyse_batch([page])
    terms, host, mask = inverted.terms, site_host(page.url), mask_of(page.site_id, page.site_url)
    packed = PackedPage(
        terms="\n".join(["", *terms, ""]).encode(),
        counts=inverted.counts.tobytes(),
        marks=inverted.marks.tobytes(),
        occurrence_bounds=inverted.occurrence_bounds.astype("<u4").tobytes(),
        forward=b"".join(forward.pieces()),
    )
    positions, fields = _positions(inverted), FieldTable([forward], np.ones(1, bool)).of_doc(0)
    paths = filter_paths(page.url, mask) if mask.applies_to(page.url) else [split_origin(page.url)[1]]
    [names] = forward.name_tables
    is_page_name = names.entries & (posting_marks.IN_TITLE | posting_marks.IN_URL | posting_marks.IN_LINK_2) != 0
    return {
        "terms": _counted(terms, inverted.counts.tolist()),
        "prominent": _counted(terms, map(_PROMINENCE.__getitem__, inverted.marks.tolist())),
        "text": " ".join(positions),
        "title": " ".join(positions[: int(inverted.title_lengths[0])]),
        "title_terms": [terms[at] for at in np.flatnonzero(posting_marks.is_in_title(inverted.marks))],
        "names": names.keys.tolist(),
        "page_names": names.keys[is_page_name].tolist(),
        "private_words" if private else "words": list(inverted.spellings),
        "site": host,
        "sites": sites_of(host),
        "paths": paths,
        "folders": [path[: end.end()] for path in paths for end in _FOLDER_END.finditer(path)],
        "field_names": list(fields),
        "field_labels": forward.labels["field_values"],
        "field_keys": [name + SEPARATOR + key_of(name, value) for name, values in fields.items() for value in values],
        "version": next(iter(fields.get(VERSION, ())), None),
        "version_rank": (rank := int(forward.column("version_rank")[0])),
        "version_number": rank & NUMBER_MASK,
        "language": page.language,
        "stemmer": latin_stemmer(page.language),
        "type": page.type,
        "page": page.id,
        "group": int(forward.column("group")[0]) or page.id,
        "has_copies": (page.copy_of, page.hit_group) != (None, None) or VERSION in fields,
        "is_copy": page.is_copy,
        "is_variant": bool(forward.column("is_variant")[0]),
        "day": page.day,
        "length": int(inverted.text_lengths[0]),
        "authority": page.authority or 0,
        "link_share": page.link_share,
        "private": private,
        "expiry": int(forward.column("expiry")[0]) or None,
        "url": page.url,
        "public_url": mask.url(page.url),
        "segment": b64encode(compress(msgspec.msgpack.encode(packed))).decode(),
    }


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
