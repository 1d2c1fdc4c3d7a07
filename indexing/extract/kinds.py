"""Which reader takes a body. Light to import: the crawler needs no parser."""

import re
from importlib.util import find_spec

SNIFF_BYTES = 1024

_OFFICE_TYPES = {"wordprocessingml": "docx", "presentationml": "pptx", "spreadsheetml": "xlsx"}
_OFFICE_MODULES = {"docx": "docx", "pptx": "pptx", "xlsx": "openpyxl"}
KINDS_BY_SUFFIX = {
    **dict.fromkeys(["html", "htm", "xhtml", "shtml"], "html"),
    **dict.fromkeys(["md", "markdown"], "markdown"),
    "txt": "text",
    "pdf": "pdf",
    "docx": "docx",
    "pptx": "pptx",
    "xlsx": "xlsx",
}
_NEVER_READ = re.compile(r"(image|audio|video|font)/|.*(css|script|json|wasm)$")
_PROLOGUE = rb"\s*+(?>(?:<!--.*?-->|<\?[^>]*>|<!(?!doctype html)[^>]*>)\s*)*+"
_HTML_START = re.compile(
    _PROLOGUE + rb"<(!doctype html|html|head|body|title|meta|link|base|script|style|frameset|iframe"
    rb"|h[1-3]|div|p|table|center|font|a|b|br)[\s>]",
    re.I | re.S,
)
LISTING_ROOT = r"<(\w+:)?(urlset|sitemapindex|rss|feed|RDF)[\s>]"
_LISTING_START = re.compile(_PROLOGUE + LISTING_ROOT.encode(), re.S)


def could_be_read(content_type: str) -> bool:
    """False when the headers alone rule a response out."""
    return not _NEVER_READ.match(_media_type(content_type))


def kind_of(content_type: str, url: str, start: bytes) -> str | None:
    """Which reader takes a body with these first bytes. They outrank the Content-Type, which is often wrong."""
    media_type = _media_type(content_type)
    by_suffix = KINDS_BY_SUFFIX.get(url.partition("?")[0].rpartition(".")[2].lower())
    start = start[:SNIFF_BYTES].removeprefix(b"\xef\xbb\xbf")
    if start.lstrip().startswith(b"%PDF-"):
        return "pdf"
    if start.startswith(b"PK\x03\x04"):
        kind = next((kind for name, kind in _OFFICE_TYPES.items() if name in media_type), by_suffix)
        return kind if kind in _OFFICE_MODULES and find_spec(_OFFICE_MODULES[kind]) else None
    if _LISTING_START.match(start):
        return "listing"
    if media_type in ("text/markdown", "text/x-markdown") or (by_suffix == "markdown" and "html" not in media_type):
        return "markdown"
    if _HTML_START.match(start):
        return "html"
    if media_type == "application/pdf" or (by_suffix == "pdf" and "html" not in media_type):
        return "pdf"
    if start.count(0) > len(start) // 100 + 2 and not start.startswith((b"\xff\xfe", b"\xfe\xff")):
        return None
    if "html" in media_type or by_suffix == "html":
        return "html"
    return "text" if media_type == "text/plain" or by_suffix == "text" else None


def _media_type(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()
