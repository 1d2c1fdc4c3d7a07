"""What a search returns, to Python, the CLI and HTTP alike."""

from collections.abc import Callable
from dataclasses import dataclass, field
from html import escape
from typing import Any, Literal

from sitebee.indexing.page.document import Heading, Link
from sitebee.indexing.urls.identity import with_anchor

FACET_VALUES = 20  # the commonest of each facet are counted
ALL_FACET_VALUES = 1000  # or this many, for a field whose values are all asked for
Span = tuple[int, int]  # start and end, in characters


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    anchor: str
    link: str
    snippet: str = ""  # only if the section is the second best answer of all
    matches: tuple[Span, ...] = ()  # in the snippet


@dataclass(frozen=True, slots=True, kw_only=True)
class OtherVersion:
    version: str
    url: str


@dataclass(frozen=True, slots=True, kw_only=True)
class SiteSummary:
    site: str
    pages: int  # all versions of a page count as one
    versions: list[str]  # the current one first
    current_version: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Hit:
    url: str  # without a fragment
    title: str  # without the site's name
    snippet: str  # plain text
    anchor: str  # the fragment of the best section, or ""
    text_fragment: str = ""  # words for a browser to scroll to, percent-encoded, if the anchor is far above them
    score: float  # from 0 to 1
    complete: bool  # the page has every word that the query needs
    missing: tuple[str, ...] = ()  # those that it lacks, as they were searched for. Empty for a pinned page
    section: str  # its title, or "" for the top of the page
    breadcrumbs: tuple[str, ...]  # the page's own trail, then the headings that enclose the section
    sections: tuple[Section, ...]  # up to three more of the page's sections that match, best first
    matches: tuple[Span, ...]  # in the snippet
    title_matches: tuple[Span, ...]
    section_matches: tuple[Span, ...]
    snippet_html: str  # escaped, with <mark> around the matches
    site: str
    language: str
    type: str
    date: str  # ISO, or ""
    image: str = ""  # the URL of its own picture
    fields: dict[str, list[str]] = field(hash=False)  # such as version, tag and the owner's own
    version: str  # the first of its versions, or ""
    other_versions: list[OtherVersion] = field(hash=False)
    pinned: bool = False
    more_from_site: int  # other hits on this site, when the results come from several
    explanation: dict[str, float] | None = None

    @property
    def link(self) -> str:
        return link_to(self.url, self.anchor, self.text_fragment)

    @property
    def trail(self) -> list[str]:
        """The breadcrumbs that are worth showing beside the title."""
        return [step for step in self.breadcrumbs if step != self.title]


@dataclass(frozen=True, slots=True)
class Band:
    """Both ends are in it, and None is an open one. A date is an ISO text."""

    min: int | float | str | None
    max: int | float | str | None
    count: int  # the total with this range as a filter

    def holds(self, value: Any) -> bool:
        return bool((self.min is None or self.min <= value) and (self.max is None or value <= self.max))


@dataclass(frozen=True, slots=True)
class Range:
    """Of a field's values among all the matches."""

    kind: Literal["number", "date"]
    min: int | float | str
    max: int | float | str
    bands: list[Band] = field(hash=False)
    unit: str = ""  # that all these amounts are in, such as "kg" or "EUR"


@dataclass(frozen=True, slots=True, kw_only=True)
class Results:
    query: str
    total: int
    partial: int = 0  # how many of those lack a word. A pinned page never counts
    hits: list[Hit]
    suggestion: str | None  # the corrected query, which the hits are then for
    page: int
    limit: int
    facets: dict[str, dict[str, int]] | None = None
    ranges: dict[str, Range] = field(default_factory=dict)  # with the facets, for the fields of numbers or dates
    strict: bool = False  # the query is a few words among items with fields, so the hits that lack one come last
    cut_short: bool = False  # the query was over a limit, so the hits and counts are for part of it
    flags: tuple[str, ...] = ()  # words with a dash that were searched for
    excluded: tuple[str, ...] = ()  # words and phrases whose pages were left out
    prefixes: tuple[str, ...] = ()  # words that no page has, which were searched as the start of longer ones


class _WithMarkdown:
    """The stored page is no field, since it may hold what the fields withhold and must not be serialized."""

    __slots__ = ("_markdown_at",)
    _markdown_at: Callable[[str], str | None]

    def _attach(self, markdown_at: Callable[[str], str | None]) -> None:
        object.__setattr__(self, "_markdown_at", markdown_at)

    @property
    def markdown(self) -> str:
        return self._markdown_at("") or ""

    def section(self, anchor: str) -> str | None:
        """The Markdown of the section at an anchor, with its subsections. None if there is no such section."""
        return self._markdown_at(anchor)


@dataclass(frozen=True, slots=True, kw_only=True)
class Page(_WithMarkdown):
    url: str
    title: str
    description: str
    text: str
    headings: list[Heading]
    links: list[Link]
    language: str
    type: str
    published: str
    modified: str
    image: str = ""

    @property
    def terms(self) -> dict[str, int]:
        """The index terms of the title and text, with their counts."""
        from collections import Counter

        from sitebee.indexing.text.words import analyse, latin_stemmer

        entries = analyse(f"{self.title}\n{self.text}", latin_stemmer(self.language))[1]
        return dict(Counter(term for term, _, _ in entries))


def link_to(url: str, anchor: str, text_fragment: str = "") -> str:
    if text_fragment:
        return f"{url}#{anchor}:~:text={text_fragment}"
    return with_anchor(url, anchor) if anchor else url


def marked_html(text: str, matches: tuple[Span, ...]) -> str:
    """Indexed text holds no control characters, so two of them can stand for the tags while it is escaped."""
    for start, end in reversed(matches):
        text = f"{text[:start]}\1{text[start:end]}\2{text[end:]}"
    return escape(text).replace("\1", "<mark>").replace("\2", "</mark>")
