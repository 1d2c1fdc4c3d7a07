"""A page as extracted."""

from dataclasses import dataclass, field
from typing import TypedDict

DEFINITION = 7  # the heading level of a defined term, such as a <dt>
MAX_TITLE_LENGTH = 300

Link = tuple[str, str]  # URL and text


class Heading(TypedDict):
    line: int  # its line in Document.text
    level: int  # 1 to 6, DEFINITION, or 0 for a place that has an anchor but no heading
    text: str
    anchor: str


@dataclass
class DocumentValues:
    """The parts of a document that are plain values, which item pipelines and feed exports can use."""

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
    max_snippet: int | None = None  # the most characters that may be quoted
    unavailable_after: int | None = None  # seconds since 1970
    nosnippet: list[tuple[int, str]] = field(default_factory=list)  # text never to quote, and where it starts
    fields: dict[str, list[str]] = field(default_factory=dict)  # "tag", "version" and the owner's own
    breadcrumbs: list[str] = field(default_factory=list)
    site_name: str = ""
    alternates: dict[str, str] = field(default_factory=dict)  # the page's URL in each language, by hreflang
    comments: str = ""  # its readers' comments, which are searched but are not its text


@dataclass
class Document(DocumentValues):
    structure: bytes = field(default=b"", repr=False)  # packed; whoever changes the text clears it
    hyphenated: list[str] = field(default_factory=list)  # the text's words that had soft hyphens, with them
