"""Sitemaps and feeds: lists of URLs, some with the date of their last change."""

import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from itertools import islice

from lxml import etree
from lxml.etree import _Element as Element
from w3lib.encoding import html_to_unicode

from sitebee.indexing.extract.dates import parse_date
from sitebee.indexing.extract.file_types import GZIP_START, LISTING_ROOT
from sitebee.indexing.extract.program_lists import read_program_list
from sitebee.indexing.extract.source import Extraction, Source
from sitebee.indexing.page.fate import Fate
from sitebee.indexing.urls.identity import resolve

# The sitemap protocol allows 50 MB and 50,000 entries.
MAX_LISTING_BYTES = 64 * 2**20
MAX_ENTRIES = 200_000
_BARE_AMPERSAND = re.compile(r"(<!\[CDATA\[(?:[^\]]|\](?!\]>))*+)|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)")
_LONGEST_PROLOGUE = 2**16
_URL_LINE = re.compile(r"^[^\S\n]*+(https?://.+)", re.IGNORECASE | re.MULTILINE)
_ENTRIES, _SITEMAP_ROOTS = ("url", "sitemap", "item", "entry"), ("urlset", "sitemapindex")
_DATES = ("lastmod", "updated", "modified", "pubdate", "date", "published")


def read_listing(source: Source) -> Extraction:
    body = source.body
    if body.startswith(GZIP_START):
        body = zlib.decompressobj(wbits=31).decompress(body, MAX_LISTING_BYTES + 1)
    if len(body) > MAX_LISTING_BYTES:
        return Extraction(Fate.TOO_LARGE, f"a sitemap may hold {MAX_LISTING_BYTES >> 20} MB")
    text = html_to_unicode(source.content_type, body)[1]
    if text.lstrip().startswith(("[", "{")) and (own := read_program_list(source.url, text)).is_feed:
        return own
    extraction = Extraction(Fate.LISTING)
    # Stray output often comes before the XML. Leaving out the prologue also leaves out its entities.
    if start := re.search(LISTING_ROOT, text[:_LONGEST_PROLOGUE], re.IGNORECASE):
        entries = _xml_entries(text[start.start() :])
        extraction.is_feed = start[2].lower() not in _SITEMAP_ROOTS
    else:
        entries = ((line[1], 0, False) for line in _URL_LINE.finditer(text.replace("\r", "\n")))
    for href, changed, is_sitemap in islice(entries, MAX_ENTRIES):
        if url := href and resolve(source.url, href):
            if is_sitemap:
                extraction.sitemaps[url] = changed
            else:
                extraction.entries[url] = max(changed, extraction.entries.get(url, 0))
    if next(entries, None):
        extraction.detail = f"only its first {MAX_ENTRIES:,} entries count"
    return extraction


def _xml_entries(text: str) -> Iterator[tuple[str, float, bool]]:
    """Each entry is dropped once read, so that the tree stays small."""
    xml = BytesIO(_BARE_AMPERSAND.sub(lambda match: match[1] or "&amp;", text).encode())
    with suppress(etree.XMLSyntaxError):  # past recovery: the entries so far still count
        for _, entry in etree.iterparse(xml, recover=True, resolve_entities=False, encoding="utf-8"):
            # A childless <url> is a feed's logo, unless it stands where an entry should.
            name = _name(entry)
            if name in _ENTRIES and (len(entry) or next(map(_name, entry.iterancestors()), "") in _SITEMAP_ROOTS):
                yield *_read_entry(entry), name == "sitemap"
                entry.clear()


def _read_entry(entry: Element) -> tuple[str, float]:
    values = {} if len(entry) else {"loc": (entry.text or "").strip()}
    for child in entry.iterchildren(etree.Element):
        if child.get("rel", "alternate") == "alternate":
            values.setdefault(_name(child), child.get("href") or (child.text or "").strip())
    date = next((values[name] for name in _DATES if name in values), "")
    moment = parse_date(date) if date else None
    permalink = values.get("guid", "") if _URL_LINE.match(values.get("guid", "")) else ""
    return values.get("loc") or values.get("link") or permalink, moment.timestamp() if moment else 0


def _name(element: Element) -> str:
    """Without its namespace, which sitemaps often get wrong."""
    return str(element.tag).rpartition("}")[2].rpartition(":")[2].lower()
