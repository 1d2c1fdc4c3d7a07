"""Sitemaps and feeds: lists of URLs, some with the date of their last change."""

import re
import zlib
from itertools import islice

from lxml import etree
from lxml.etree import _Element as Element
from w3lib.encoding import html_to_unicode

from indexing.document import Fate
from indexing.extract.dates import parse_date
from indexing.extract.source import Reading, Source
from indexing.urls import normalize, resolve

# The sitemap protocol allows 50 MB and 50,000 entries.
MAX_LISTING_BYTES = 64 * 2**20
MAX_ENTRIES = 200_000
_BARE_AMPERSAND = re.compile(r"(<!\[CDATA\[(?:[^\]]|\](?!\]>))*+)|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)")
_DATES = ("lastmod", "updated", "modified", "pubDate", "date", "published")


def read_listing(source: Source) -> Reading:
    body = source.body
    if body.startswith(b"\x1f\x8b"):
        body = zlib.decompressobj(wbits=31).decompress(body, MAX_LISTING_BYTES + 1)
    if len(body) > MAX_LISTING_BYTES:
        return Reading(Fate.TOO_LARGE, f"a sitemap may hold {MAX_LISTING_BYTES >> 20} MB")
    text = html_to_unicode(source.content_type, body)[1].strip()
    reading = Reading(Fate.LISTING)
    if not text.startswith("<"):
        urls = (normalize(line) for line in text.splitlines()[:MAX_ENTRIES])
        reading.entries = {url: 0 for url in urls if url and not url.startswith("file:")}
        return reading
    parser = etree.XMLParser(recover=True, resolve_entities=False, encoding="utf-8")
    root = etree.fromstring(_BARE_AMPERSAND.sub(lambda match: match[1] or "&amp;", text).encode(), parser)
    entries = () if root is None else root.iter("{*}url", "{*}sitemap", "{*}item", "{*}entry")
    for entry in islice(entries, MAX_ENTRIES):
        address, changed = _read_entry(entry)
        if url := address and resolve(source.url, address):
            if _name(entry) == "sitemap":
                reading.sitemaps.append(url)
            else:
                reading.entries[url] = changed
    return reading


def _read_entry(entry: Element) -> tuple[str, float]:
    values: dict[str, str] = {}
    for child in entry.iterchildren(etree.Element):
        if child.get("rel", "alternate") == "alternate":
            values.setdefault(_name(child), child.get("href") or (child.text or "").strip())
    date = next((values[name] for name in _DATES if name in values), "")
    moment = parse_date(date) if date else None
    return values.get("loc") or values.get("link", ""), moment.timestamp() if moment else 0


def _name(element: Element) -> str:
    """Without its namespace, which sitemaps often get wrong."""
    return re.split("[}:]", str(element.tag))[-1]
