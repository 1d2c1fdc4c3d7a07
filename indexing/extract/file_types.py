"""The table of file types, and which of them a body is. Light to import: the crawler needs no parser."""

import re
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote, unquote

SNIFF_BYTES = 1024
ZIP_START = b"PK\x03\x04"
OLE_START = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"  # of Office files before 2007, and of locked ones since
GZIP_START = b"\x1f\x8b"
PACKED_STARTS = (ZIP_START, OLE_START, GZIP_START)  # of workbooks and archives

_OFFICE_OPEN_XML = "application/vnd.openxmlformats-officedocument"
_OPEN_DOCUMENT = "application/vnd.oasis.opendocument"
_CSV_TYPES = "text/csv application/csv text/comma-separated-values text/tab-separated-values"


class FileType(NamedTuple):
    suffixes: str
    media_types: str
    reader: str = "office"  # the module of documents/ that converts it to HTML
    # A build or a checkout writes pages and their sources anew, whereas a document is put in place as it is.
    has_file_date: bool = True


FILE_TYPES = {
    "html": FileType("html htm xhtml shtml", "", "", has_file_date=False),
    "text": FileType("txt", "text/plain", "plain_text"),
    "markdown": FileType("md markdown", "text/markdown text/x-markdown", "markdown", has_file_date=False),
    "mdx": FileType("mdx", "text/mdx", "markdown", has_file_date=False),
    "rst": FileType("rst", "text/x-rst text/prs.fallenstein.rst", "rst", has_file_date=False),
    "ipynb": FileType("ipynb", "application/x-ipynb+json", "notebook", has_file_date=False),
    "csv": FileType("csv tsv", _CSV_TYPES, "tables"),
    "pdf": FileType("pdf", "application/pdf", "pdf"),
    "rtf": FileType("rtf", "application/rtf text/rtf"),
    "doc": FileType("doc", "application/msword"),
    "xls": FileType("xls", "application/vnd.ms-excel"),
    "docx": FileType("docx docm", f"{_OFFICE_OPEN_XML}.wordprocessingml.document"),
    "pptx": FileType("pptx pptm ppsx", f"{_OFFICE_OPEN_XML}.presentationml.presentation"),
    "xlsx": FileType("xlsx xlsm", f"{_OFFICE_OPEN_XML}.spreadsheetml.sheet"),
    "odt": FileType("odt", f"{_OPEN_DOCUMENT}.text"),
    "odp": FileType("odp", f"{_OPEN_DOCUMENT}.presentation"),
    "ods": FileType("ods", f"{_OPEN_DOCUMENT}.spreadsheet"),
    "epub": FileType("epub", "application/epub+zip"),
}
KINDS_BY_SUFFIX = {suffix: kind for kind, row in FILE_TYPES.items() for suffix in row.suffixes.split()}
_KINDS_BY_TYPE = {media_type: kind for kind, row in FILE_TYPES.items() for media_type in row.media_types.split()}
_CONTAINERS = {kind for kind, row in FILE_TYPES.items() if row.reader == "office"} - {"rtf"}
MARKUP_KINDS = {kind for kind, row in FILE_TYPES.items() if row.reader in ("markdown", "rst")}  # may start with a tag
_SCRIPT_SUFFIXES = ("php", "asp", "aspx", "ashx", "jsp", "cgi", "cfm")
PAGE_SUFFIX = rf"\.(?:{'|'.join([*KINDS_BY_SUFFIX, *_SCRIPT_SUFFIXES])})$"
_UNTELLING_TYPES = re.compile(r"|text/(html|plain)|\w+/(octet-stream|(x-|force-)?download)")
_UNTELLING_SUFFIXES = ("", *_SCRIPT_SUFFIXES, "do", "action")
# OpenDocument and EPUB start with a member that names their type, and Office's files with one of their own.
_OWN_TYPE = re.compile(rb"mimetype(application/[a-z.+]+)")
_OFFICE_MEMBERS = (b"[Content_Types].xml", b"_rels/", b"docProps/", b"word/", b"ppt/", b"xl/")
_FIRST_MEMBER = 30  # where its name starts
_NEVER_READ = re.compile(r"(image|audio|video|font)/|.*(css|script|json|wasm)$")
_PROLOGUE = rb"\s*+(?>(?:<!--.*?-->|<\?[^>]*>|<!(?!doctype html)[^>]*>)\s*)*+"
_HTML_START = re.compile(
    _PROLOGUE + rb"<(!doctype html|html|head|body|title|meta|link|base|script|style|frameset|iframe"
    rb"|h[1-3]|div|p|table|center|font|a|b|br)[\s>]",
    re.I | re.S,
)
LISTING_ROOT = r"<(\w+:)?(urlset|sitemapindex|rss|feed|RDF)[\s>]"
_LISTING_START = re.compile(_PROLOGUE + LISTING_ROOT.encode(), re.S)


def could_be_read(content_type: str, name: str = "") -> bool:
    """False when the headers alone rule a response out. `name` is a URL or a file's name."""
    media_type = _media_type(content_type)
    is_notebook = media_type == "application/json" and suffix_of(name) == "ipynb"
    return is_notebook or media_type in _KINDS_BY_TYPE or not _NEVER_READ.match(media_type)


def kind_of(content_type: str, name: str, start: bytes) -> str | None:
    """Which reader takes a body with these first bytes. They outrank the Content-Type, which is often wrong."""
    media_type, suffix = _media_type(content_type), suffix_of(name)
    by_type, by_suffix = _KINDS_BY_TYPE.get(media_type), KINDS_BY_SUFFIX.get(suffix)
    start = start[:SNIFF_BYTES].removeprefix(b"\xef\xbb\xbf")
    if start.lstrip().startswith(b"%PDF-"):
        return "pdf"
    if start.startswith(b"{\\rtf"):
        return "rtf"
    if start.startswith((ZIP_START, OLE_START)):
        declared = next((kind for kind in (by_suffix, by_type) if kind in _CONTAINERS), None)
        is_unnamed = suffix in _UNTELLING_SUFFIXES and _UNTELLING_TYPES.fullmatch(media_type)
        return declared or (_container_kind(start) if is_unnamed else None)
    if _LISTING_START.match(start):
        return "listing"
    # Servers send text/plain for what they do not know, and Windows calls a CSV file an Excel file.
    declared = by_type if by_type not in (None, "text", "xls") else by_suffix or by_type
    if "html" in media_type:
        declared = "html"
    if declared not in MARKUP_KINDS and _HTML_START.match(start):
        return "html"
    if declared == "pdf":
        return "pdf"
    if start.count(0) > len(start) // 100 + 2 and not start.startswith((b"\xff\xfe", b"\xfe\xff")):
        return None
    # Programs export plain text under the suffixes that Word and Excel open.
    is_text = not start.lstrip().startswith((b"<", b"MIME-Version"))
    return {"xls": "csv", "doc": "text", "rtf": "text"}.get(declared or "", declared) if is_text else declared


def file_name_in(disposition: str) -> str:
    """From a Content-Disposition header. `filename*` outranks `filename`, and a path is cut off (RFC 6266)."""
    if not disposition:
        return ""
    # Searches import this module too, and have no use for these.
    from email.message import Message
    from email.utils import collapse_rfc2231_value

    header = Message()
    header["Content-Disposition"] = disposition.encode(errors="replace").decode()
    with suppress(ValueError, TypeError):  # of broken continuations and charsets
        # Encoded parameters come last.
        for key, value in reversed(header.get_params([], "Content-Disposition")):
            if key.lower() == "filename":
                name = collapse_rfc2231_value(value) if isinstance(value, tuple) else unquote(value)
                return re.split(r"[/\\]", name)[-1]
    return ""


def telling_name(url: str, file_name: str) -> str:
    """The one whose suffix says what the file is."""
    name = quote(file_name, errors="replace")
    return name if suffix_of(name) else url


def suffix_of(name: str) -> str:
    _, dot, suffix = name.partition("?")[0].rpartition("/")[2].rpartition(".")
    return suffix.lower() if dot else ""


def _container_kind(start: bytes) -> str | None:
    """It may be the wrong one of Office's kinds: the reader, which has the whole file, looks again."""
    if start.startswith(OLE_START):
        return "doc"
    if own_type := _OWN_TYPE.match(start, _FIRST_MEMBER):
        kind = _KINDS_BY_TYPE.get(own_type[1].decode())
        return kind if kind in _CONTAINERS else None
    return "docx" if start.startswith(_OFFICE_MEMBERS, _FIRST_MEMBER) else None


def _media_type(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()
