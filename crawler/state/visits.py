"""What one visit to a URL found, and its stored form."""

import re
from zlib import crc32

import msgspec
from msgspec.structs import replace

from sitebee.indexing.extract.source import Extraction
from sitebee.indexing.page.content import Content, Links, day_number
from sitebee.indexing.page.document import Document
from sitebee.indexing.page.fate import Fate
from sitebee.indexing.page.fields import EVENT_DATE, PLACE, PRICE, SKU
from sitebee.indexing.runtime.packing import compress
from sitebee.indexing.store.link_hashes import hashes_of
from sitebee.indexing.store.pages import PageBody, PageState, page_digest
from sitebee.indexing.text.cleaning import one_line
from sitebee.indexing.text.names import bare_name, title_segments

_LONGEST_DETAIL = 4096
_FILE_ETAG = re.compile(r'(?:W/)?"[\da-f]+-[\da-f]+(?:-\w+)?"')  # its time and size, as nginx and Apache give them


class Visit(msgspec.Struct, frozen=True):
    url: str
    depth: int
    extraction: Extraction
    etag: str = ""
    last_modified: str = ""
    day: str = ""  # by the server or the file system, for a page that gives no date itself
    temporary: bool = False  # a redirect that may be taken back
    asks_to_sign_in: bool = False


def is_from_file(url: str, etag: str, last_modified: str) -> bool:
    """Whether a server has sent a file as it is, so that no program made the page."""
    return bool(last_modified and "?" not in url and (url.endswith((".html", ".htm")) or _FILE_ETAG.fullmatch(etag)))


def describe(visit: Visit, site_id: int) -> tuple[PageState, PageBody]:
    """The stored form of a visit."""
    extraction, document = visit.extraction, visit.extraction.document
    state = PageState(visit.url, extraction.fate, site_id, depth=visit.depth, source_digest=extraction.source_digest)
    state.detail = one_line(extraction.detail)[:_LONGEST_DETAIL]
    reading = PageBody(link_hashes=hashes_of([state.detail] if state.fate is Fate.REDIRECT else []))
    if document is None:
        return state, reading
    if document.links or document.navigation or document.canonical or document.alternates or document.role:
        encoded = (links := Links.of(document)).encoded()
        reading.links, state.links_digest = compress(encoded), crc32(encoded) >> 1
        reading.link_hashes += hashes_of(links.urls())
    if extraction.fate is Fate.INDEXED:
        _describe_text(document, state, reading)
        reading.day = day_number(document.modified or document.published or ("" if extraction.is_built else visit.day))
        state.fingerprint = extraction.fingerprint
    return state, reading


def _describe_text(document: Document, state: PageState, reading: PageBody) -> None:
    stored = Content.of(document)
    # Copies may differ in their markup. A change in that alone is stored, and not indexed.
    content = replace(stored, structure=b"").encoded()
    state.structure_digest = crc32(stored.structure) >> 1
    state.title = one_line(document.title)
    reading.language, reading.type, reading.link_share = document.language, document.type, document.link_share
    if document.text or document.description or document.fields or document.comments or document.image:
        reading.content, state.size = compress(stored.encoded()), len(content)
        reading.twin = _title_hash(document)
    elif document.unavailable_after:
        reading.content = compress(content)  # a bare title expires too
    state.digest = page_digest(state.title, document.language, content, is_bare=not reading.content)


def _title_hash(document: Document) -> int:
    """Only pages that agree in this are compared as near-copies: the title's first part, and the main heading.

    Products and events that differ in what a visitor compares are no copies, however alike their texts are.
    """
    heading = next((heading["text"] for heading in document.headings if heading["level"] == 1), "")
    item = "".join(f"\n{value}" for name in (SKU, PRICE, EVENT_DATE, PLACE) for value in document.fields.get(name, ()))
    return crc32(f"{bare_name(title_segments(document.title)[0])}\n{heading}{item}".encode()) >> 1
