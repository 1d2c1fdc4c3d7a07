"""The one way in: runs in a worker process and turns a Source into an Extraction."""

import re
from contextlib import suppress
from itertools import starmap

from sitebee.indexing.extract import by_products, directives
from sitebee.indexing.extract.conventions import PAGEFIND_BODY
from sitebee.indexing.extract.dates import iso_moment
from sitebee.indexing.extract.file_types import kind_of
from sitebee.indexing.extract.html import tree
from sitebee.indexing.extract.html.reader import drop_links, read_html
from sitebee.indexing.extract.html.titles import main_heading
from sitebee.indexing.extract.source import MAX_LINKS, MAX_TEXT_LENGTH, Extraction, Publishing, Rules, Source
from sitebee.indexing.extract.source_digest import source_digest
from sitebee.indexing.page.content import is_past
from sitebee.indexing.page.document import MAX_TITLE_LENGTH, TITLES_ONLY, Document, facts
from sitebee.indexing.page.fate import Fate
from sitebee.indexing.text.fingerprints import fingerprint
from sitebee.indexing.text.shingles import shingles_of
from sitebee.indexing.urls.programs import program_of

_KEPT_WITH_TITLES = facts(TITLES_ONLY)
_LONGEST_FINGERPRINTED = 1500
_SCRIPTS = {
    "ja": re.compile("[\u3041-\u30fa]+"),
    "zh": re.compile("[\u4e00-\u9fff]+"),
    "ko": re.compile("[\uac00-\ud7a3]+"),
    "ru": re.compile("[А-я]+"),
}
_ENGLISH = frozenset({"the", "and", "of", "is", "that", "with", "this", "are", "from", "be", "it", "which"})
_LANGUAGES_OF_SCRIPT = {"zh": ("ja", "ko"), "ru": ("be", "bg", "kk", "ky", "mk", "mn", "sr", "tg", "uk")}


def read(source: Source) -> Extraction:
    if source.kind == "listing":
        from sitebee.indexing.extract.listings import read_listing

        return read_listing(source)
    source = source._replace(robots=source.rules.obeyed(source.robots))
    if source.kind == "html":
        extraction = read_html(source)
    elif kinds := [kind for kind in by_products.suspected(source.url, source.rules.wanted) if not kind.needs_markup]:
        return Extraction(Fate.BY_PRODUCT, by_products.explanation(kinds[0]))
    else:
        from sitebee.indexing.extract.documents import read_document

        extraction = read_document(source)
    if document := extraction.document:
        if "nofollow" in source.robots:
            extraction.unfollowed += drop_links(document)
        if "noindex" in source.robots:
            extraction.fate, extraction.detail = Fate.NOINDEX, "X-Robots-Tag"
        robots = source.robots | extraction.robots
        document.max_snippet = directives.max_snippet(robots)
        document.unavailable_after = expiry = directives.unavailable_after(robots)
        if expiry and is_past(expiry) and extraction.fate is Fate.INDEXED:
            extraction.fate, extraction.detail = Fate.EXPIRED, iso_moment(expiry)
        if extraction.fate is Fate.INDEXED:
            extraction.detail = "; ".join(filter(None, [_what_is_cut(document, source.rules), extraction.detail]))
        if source.is_compared:
            extraction.shingles = shingles_of(document.text) if extraction.fate is Fate.INDEXED else None
            extraction.program = program_of(source.body) if source.kind == "html" else ""
        extraction.document = document = _completed(document, source)
        extraction.fingerprint = _fingerprint(document)
    return extraction


def read_sources(calls: list[tuple[Source]]) -> list[Extraction]:
    return list(starmap(read, calls))


def read_files(calls: list[tuple[str, str, Rules, Publishing]]) -> list[Extraction]:
    return list(starmap(read_file, calls))


def read_file(path: str, url: str, rules: Rules, publishing: Publishing) -> Extraction:
    body = _bytes_of(path)
    kind = kind_of("", url, body)
    if not kind:
        return Extraction(Fate.UNSUPPORTED)
    extraction = read(Source(url, body, kind, rules=rules, publishing=publishing))
    extraction.source_digest = source_digest(body, rules, is_html=kind == "html")
    return extraction


def _bytes_of(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123 - Path is slow
        return file.readall()


def are_unchanged(files: list[tuple[str, str, int]], rules: Rules) -> list[bool]:
    """For paths, their URLs, and the digests that they had."""
    return [_is_unchanged(*file, rules) for file in files]


def _is_unchanged(path: str, url: str, digest: int, rules: Rules) -> bool:
    try:
        body = _bytes_of(path)
    except OSError:
        return False  # reading the page will report it
    return digest == source_digest(body, rules, is_html=kind_of("", url, body) == "html", known=digest)


def with_pagefind_body(paths: list[str]) -> list[str]:
    """Those of the HTML files that have the mark, and do not merely speak of it."""
    marked, selector = [], f"[{PAGEFIND_BODY}]"
    for path in paths:
        with suppress(OSError):  # reading the page will report it
            if PAGEFIND_BODY.encode() in (body := _bytes_of(path)):
                root = tree.parse(body.decode(errors="replace"))
                marked += [path] if root.matches(selector) or root.select_one(selector) else []
    return marked


def _what_is_cut(document: Document, rules: Rules) -> str:
    if len(document.links) + len(document.navigation) >= MAX_LINKS:
        return f"only its first {MAX_LINKS:,} links are followed"
    is_long = len(document.text) > MAX_TEXT_LENGTH and not rules.titles_only
    return f"only its first {MAX_TEXT_LENGTH:,} characters are indexed" if is_long else ""


def _completed(document: Document, source: Source) -> Document:
    rules = source.rules
    document.title = (document.title or main_heading(document, 6) or source.name)[:MAX_TITLE_LENGTH]
    document.language = _language(document)
    if rules.titles_only:
        document.navigation += dict.fromkeys(url for url, _ in document.links)
        return Document(**{name: getattr(document, name) for name in _KEPT_WITH_TITLES})
    if len(document.text) > MAX_TEXT_LENGTH:
        document.text = document.text[:MAX_TEXT_LENGTH]
        last_line = document.text.count("\n")
        document.headings = [heading for heading in document.headings if heading["line"] <= last_line]
        document.nosnippet = [
            (start, text[: MAX_TEXT_LENGTH - start]) for start, text in document.nosnippet if start < MAX_TEXT_LENGTH
        ]
    return document


def _language(document: Document) -> str:
    """The declared language, unless the script shows it to be wrong. Undeclared English shows by its small words."""
    sample = f"{document.title} {document.text[:1000]}"
    if len(sample.encode()) > 1.2 * len(sample):
        for language, script in _SCRIPTS.items():
            share = sum(map(len, script.findall(sample))) / len(sample)
            if share > (0.4 if language == "ru" else 0.15):
                return document.language if document.language in _LANGUAGES_OF_SCRIPT.get(language, ()) else language
    if not document.language and len(_ENGLISH.intersection(sample.split())) >= 3:
        return "en"
    return document.language


def _fingerprint(document: Document) -> int:
    """Zero for a long page: error and maintenance pages are short."""
    if len(document.text) > _LONGEST_FINGERPRINTED:
        return 0
    return fingerprint(f"{document.title}\n{document.text}", document.url)
