"""A page as extracted, and what can become of a URL."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import TypedDict

DEFINITION = 7  # the heading level of a defined term, such as a <dt>

Link = tuple[str, str]  # URL and text


class Heading(TypedDict):
    line: int  # its line in Document.text
    level: int  # 1 to 6, DEFINITION, or 0 for a place that has an anchor but no heading
    text: str
    anchor: str


@dataclass
class Document:
    url: str
    title: str = ""
    description: str = ""
    text: str = ""  # the main content, one block to a line
    headings: list[Heading] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    navigation: list[str] = field(default_factory=list)  # links outside the main content
    language: str = ""
    type: str = "html"
    published: str = ""  # ISO dates
    modified: str = ""
    canonical: str = ""
    link_share: int = 0  # percent of the text that is inside links


class Fate(IntEnum):
    """The numbers are stored: never reuse one."""

    INDEXED = 0
    DUPLICATE = 1
    REDIRECT = 2
    NOT_FOUND = 3
    SOFT_404 = 4
    NOINDEX = 5
    ROBOTS = 6
    OUT_OF_SCOPE = 7
    TRAP = 8
    EMPTY = 9
    NEEDS_JAVASCRIPT = 10
    LISTING = 11
    UNSUPPORTED = 12
    TOO_LARGE = 13
    UNREADABLE = 14
    HTTP_ERROR = 15
    UNREACHABLE = 16
    REDIRECT_LOOP = 17
    DROPPED = 18

    @property
    def label(self) -> str:
        return _LABELS.get(self) or self.name.lower().replace("_", " ")


_LABELS = {
    Fate.SOFT_404: "not-found page served as 200",
    Fate.ROBOTS: "forbidden by robots.txt",
    Fate.TRAP: "crawler trap",
    Fate.NEEDS_JAVASCRIPT: "empty without JavaScript",
    Fate.LISTING: "sitemap or feed",
    Fate.UNSUPPORTED: "unsupported file type",
    Fate.HTTP_ERROR: "HTTP error",
    Fate.DROPPED: "dropped by an item pipeline",
}

# The page's text is in the store.
KEPT = frozenset({Fate.INDEXED, Fate.DUPLICATE})
# The visit went badly, which says nothing about the page: a stored copy stays.
TRANSIENT = frozenset({Fate.HTTP_ERROR, Fate.UNREACHABLE, Fate.REDIRECT_LOOP, Fate.UNREADABLE, Fate.TOO_LARGE})
BROKEN = TRANSIENT | {Fate.NOT_FOUND, Fate.SOFT_404}
