"""The table of a page's facts: what each is, and what becomes of it."""

from dataclasses import dataclass, field
from enum import Flag
from inspect import get_annotations
from typing import Annotated, TypedDict

import msgspec

# A fact that says nothing is stored in the page's Content, masked for visitors, withheld by a page that has a
# max-snippet limit, and left out by a titles-only site. Facts that Content or the pages table has a place for are
# searched and shown by code of their own. Any other needs only its line here, and code that fills it in.
Use = Flag("Use", "IN_ROW IN_LINKS SEARCHED FILTERED SHOWN RANKED UNMASKED NO_QUOTE TITLES_ONLY")
IN_ROW, IN_LINKS = Use.IN_ROW, Use.IN_LINKS  # stored in the pages table, or in Links, instead
SEARCHED, FILTERED = Use.SEARCHED, Use.FILTERED  # as part of the text; as a field of its name
SHOWN = Use.SHOWN  # as an attribute of Hit and of Page, which both must declare
RANKED = Use.RANKED  # a whole number, which ranking reads as a column of its name
UNMASKED, NO_QUOTE, TITLES_ONLY = Use.UNMASKED, Use.NO_QUOTE, Use.TITLES_ONLY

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

    url: Annotated[str, IN_ROW | SEARCHED | SHOWN | NO_QUOTE | TITLES_ONLY]
    title: Annotated[str, IN_ROW | SEARCHED | SHOWN | NO_QUOTE | TITLES_ONLY] = ""
    description: Annotated[str, SEARCHED] = ""
    text: Annotated[str, SEARCHED] = ""  # the main content, one block to a line
    headings: list[Heading] = field(default_factory=list)
    links: Annotated[list[Link], IN_LINKS] = field(default_factory=list)
    navigation: Annotated[list[str], IN_LINKS | TITLES_ONLY] = field(default_factory=list)  # outside the main content
    language: Annotated[str, IN_ROW | FILTERED | SHOWN | UNMASKED | NO_QUOTE | TITLES_ONLY] = ""
    type: Annotated[str, IN_ROW | FILTERED | SHOWN | UNMASKED | NO_QUOTE | TITLES_ONLY] = "html"
    published: Annotated[str, UNMASKED | NO_QUOTE | TITLES_ONLY] = ""  # ISO dates
    modified: Annotated[str, UNMASKED | NO_QUOTE | TITLES_ONLY] = ""
    canonical: Annotated[str, IN_LINKS | TITLES_ONLY] = ""
    link_share: Annotated[int, IN_ROW | RANKED] = 0  # percent of the text that is inside links
    max_snippet: Annotated[int | None, NO_QUOTE | TITLES_ONLY] = None  # the most characters that may be quoted
    unavailable_after: Annotated[int | None, NO_QUOTE | TITLES_ONLY] = None  # seconds since 1970
    nosnippet: list[tuple[int, str]] = field(default_factory=list)  # text never to quote, and where it starts
    # "tag", "version" and the owner's own
    fields: Annotated[dict[str, list[str]], SEARCHED | FILTERED | SHOWN | NO_QUOTE] = field(default_factory=dict)
    breadcrumbs: Annotated[list[str], SHOWN] = field(default_factory=list)
    site_name: Annotated[str, NO_QUOTE] = ""
    alternates: Annotated[dict[str, str], IN_LINKS] = field(default_factory=dict)  # its URL in each language
    comments: Annotated[str, SEARCHED] = ""  # its readers' comments, which are not its text
    is_talk: Annotated[int, RANKED | NO_QUOTE] = 0  # 1 for a wiki's talk page, whose whole text counts as comments
    image: Annotated[str, SHOWN] = ""  # the http or https URL of its picture
    role: Annotated[str, IN_LINKS] = ""  # "attachment", "editor", "redirect" or "revision", if its markup says so


@dataclass
class Document(DocumentValues):
    """A page as extracted."""

    structure: bytes = field(default=b"", repr=False)  # packed; whoever changes the text clears it
    hyphenated: list[str] = field(default_factory=list)  # the text's words that had soft hyphens, with them
    link_anchors: Annotated[list[str], IN_LINKS] = field(default_factory=list)  # its links' URLs that have a fragment


class Signals(msgspec.Struct, gc=False):
    """The facts that only the whole site shows. Each is a column of the pages table, so it needs a migration."""

    authority: Annotated[int | None, RANKED] = None  # a ranked one is a level, under 2**15
    link_texts: str | None = None
    anchor_links: str | None = None  # how much each of its anchors is linked to
    copy_of: int | None = None
    version: str | None = None
    version_rank: int | None = None
    hit_group: int | None = None  # equal for the versions and exact copies of one page
    repeats: str | None = None  # the stretches of its text that only repeat pages that it links to


def facts(having: Use | None = None, without: Use | None = None, *, of: type = Document) -> tuple[str, ...]:
    """The names of those that have all of some uses and none of some others, in the table's order."""
    hints = {name: hint for base in reversed(of.__mro__) for name, hint in get_annotations(base).items()}
    uses = {name: getattr(hint, "__metadata__", [Use(0)])[0] for name, hint in hints.items()}
    return tuple(name for name, use in uses.items() if (having or use) in use and not use & (without or Use(0)))
