"""The one way in: runs in a worker process and turns a Source into an Extraction."""

import re
from itertools import starmap
from pathlib import Path

from sitebee.indexing.content import is_past
from sitebee.indexing.document import MAX_TITLE_LENGTH, Document
from sitebee.indexing.extract import by_products, directives
from sitebee.indexing.extract.dates import iso_moment
from sitebee.indexing.extract.html import read_html
from sitebee.indexing.extract.kinds import kind_of
from sitebee.indexing.extract.source import MAX_LINKS, MAX_TEXT_LENGTH, Extraction, Rules, Source
from sitebee.indexing.extract.titles import main_heading
from sitebee.indexing.fate import Fate
from sitebee.indexing.text.fingerprints import fingerprint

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
    if source.kind == "html":
        extraction = read_html(source)
    elif kinds := [kind for kind in by_products.suspected(source.url, source.rules.wanted) if not kind.needs_markup]:
        return Extraction(Fate.BY_PRODUCT, by_products.explanation(kinds[0]))
    else:
        from sitebee.indexing.extract.documents import read_document

        extraction = read_document(source)
    if document := extraction.document:
        if "nofollow" in source.robots:
            document.links, document.navigation = [], []
        if "noindex" in source.robots:
            extraction.fate, extraction.detail = Fate.NOINDEX, "X-Robots-Tag"
        robots = source.robots | extraction.robots
        document.max_snippet = directives.max_snippet(robots)
        document.unavailable_after = expiry = directives.unavailable_after(robots)
        if expiry and is_past(expiry) and extraction.fate is Fate.INDEXED:
            extraction.fate, extraction.detail = Fate.EXPIRED, iso_moment(expiry)
        if extraction.fate is Fate.INDEXED:
            extraction.detail = "; ".join(filter(None, [_what_is_cut(document, source.rules), extraction.detail]))
        _complete(document, source)
        extraction.fingerprint = _fingerprint(document)
    return extraction


def read_sources(calls: list[tuple[Source]]) -> list[Extraction]:
    return list(starmap(read, calls))


def read_files(calls: list[tuple[str, str, Rules]]) -> list[Extraction]:
    return list(starmap(read_file, calls))


def read_file(path: str, url: str, rules: Rules) -> Extraction:
    body = Path(path).read_bytes()
    kind = kind_of("", url, body)
    return read(Source(url, body, kind, rules=rules)) if kind else Extraction(Fate.UNSUPPORTED)


def _what_is_cut(document: Document, rules: Rules) -> str:
    if len(document.links) + len(document.navigation) >= MAX_LINKS:
        return f"only its first {MAX_LINKS:,} links are followed"
    is_long = len(document.text) > MAX_TEXT_LENGTH and not rules.titles_only
    return f"only its first {MAX_TEXT_LENGTH:,} characters are indexed" if is_long else ""


def _complete(document: Document, source: Source) -> None:
    rules = source.rules
    document.title = (document.title or main_heading(document, 6) or source.name)[:MAX_TITLE_LENGTH]
    document.language = _language(document)
    if rules.titles_only:
        document.navigation += dict.fromkeys(url for url, _ in document.links)
        document.description, document.text, document.headings, document.links = "", "", [], []
        document.link_share, document.nosnippet, document.hyphenated = 0, [], []
        document.structure, document.comments, document.site_name = b"", "", ""
        document.breadcrumbs, document.fields, document.alternates = [], {}, {}
    elif len(document.text) > MAX_TEXT_LENGTH:
        document.text = document.text[:MAX_TEXT_LENGTH]
        last_line = document.text.count("\n")
        document.headings = [heading for heading in document.headings if heading["line"] <= last_line]
        document.nosnippet = [
            (start, text[: MAX_TEXT_LENGTH - start]) for start, text in document.nosnippet if start < MAX_TEXT_LENGTH
        ]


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
