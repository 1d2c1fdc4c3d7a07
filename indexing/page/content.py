"""The stored forms of a Document: its text, and its links."""

import re
import time
from datetime import date
from functools import lru_cache
from operator import attrgetter, itemgetter
from typing import Any, TypeVar

import msgspec

from sitebee.indexing.page.document import DEFINITION, IN_LINKS, IN_ROW, Document, Heading, Link, facts
from sitebee.indexing.page.structure import fits
from sitebee.indexing.runtime.packing import decompress

_EPOCH = date(1970, 1, 1)
_USUAL_FIELDS, _USUAL_LINK_FIELDS = 5, 3
T = TypeVar("T")


class Content(msgspec.Struct, array_like=True, gc=False):
    """A page's text as it is stored, by position. A new fact needs no place here: it goes in `others`."""

    description: str = ""
    text: str = ""
    headings: list[tuple[int, int, str]] = []  # line, level, anchor
    published: str = ""
    modified: str = ""
    max_snippet: int | None = None
    unavailable_after: int | None = None
    nosnippet: list[tuple[int, int]] = []  # start and end of each stretch of the text that is never quoted
    structure: bytes = b""  # packed apart, since only Markdown needs it
    fields: dict[str, list[str]] = {}
    breadcrumbs: list[str] = []
    site_name: str = ""
    comments: str = ""
    hyphenated: list[str] = []
    others: dict[str, Any] = {}  # by name, unless empty or zero

    @classmethod
    def of(cls, document: Document) -> "Content":
        content = cls(*_placed_facts(document))
        content.others = {name: value for name in OTHER_FACTS if (value := getattr(document, name))}
        content.headings = [(heading["line"], heading["level"], heading["anchor"]) for heading in document.headings]
        content.nosnippet = [(start, start + len(text)) for start, text in document.nosnippet]
        if not all(document.text.startswith(text, start) for start, text in document.nosnippet):
            # An item pipeline has moved the hidden text, so no part is known to be safe to quote.
            content.max_snippet, content.nosnippet = 0, []
        if not (document.structure and fits(document.structure, document.text)):
            content.structure = b""
        # An item pipeline may have taken words out of the text.
        if document.hyphenated:
            kept = set(re.findall(r"\w+", document.text))
            content.hyphenated = [word for word in document.hyphenated if word.replace("\xad", "") in kept]
        return content

    @property
    def limits_quoting(self) -> bool:
        return self.max_snippet is not None or bool(self.nosnippet)

    @property
    def has_expired(self) -> bool:
        return is_past(self.unavailable_after)

    def others_among(self, names: tuple[str, ...]) -> dict[str, Any]:
        return {name: value for name, value in self.others.items() if name in names}

    def encoded(self) -> bytes:
        return _encoded(self, _USUAL_FIELDS)

    def outline(self) -> list[Heading]:
        """Its headings and defined terms. Each anchor among them names a section for `to_markdown`."""
        lines = self.text.split("\n")
        return [
            Heading(line=line, level=level, text=lines[line], anchor=anchor)
            for line, level, anchor in self.headings
            if level and line < len(lines)
        ]


class Links(msgspec.Struct, array_like=True, gc=False):
    content: list[Link] = []
    navigation: list[str] = []
    canonical: str = ""
    alternates: dict[str, str] = {}  # the page's URL in each language
    role: str = ""
    anchors: list[str] = []  # the content links that name a place on their page, with their fragments
    headings: list[str] = []  # the texts of content links that are headings too, as a teaser's title often is

    @classmethod
    def of(cls, document: Document) -> "Links":
        links = cls(*_link_facts(document))
        headings = {heading["text"] for heading in document.headings if 0 < heading["level"] < DEFINITION}
        links.headings = sorted(headings.intersection(map(itemgetter(1), document.links)))
        return links

    def encoded(self) -> bytes:
        return _encoded(self, _USUAL_LINK_FIELDS)

    def urls(self) -> list[str]:
        return [url for url, _ in self.content] + self.navigation


OTHER_FACTS = tuple(name for name in facts(without=IN_ROW | IN_LINKS) if name not in Content.__struct_fields__)
_placed_facts, _link_facts = attrgetter(*Content.__struct_fields__[:-1]), attrgetter(*facts(IN_LINKS))


def _encoded(value: msgspec.Struct, usual: int) -> bytes:
    """A page's digests are of these bytes, so the fields that few pages use are left off the others."""
    fields = list(msgspec.structs.astuple(value))
    while len(fields) > usual and not fields[-1] and fields[-1] != 0:
        fields.pop()
    return msgspec.msgpack.encode(fields)


def unpack(blob: bytes | None, kind: type[T]) -> T:
    return msgspec.msgpack.decode(decompress(blob), type=kind) if blob else kind()


def is_past(moment: int | None) -> bool:
    return moment is not None and moment <= time.time()


def day_number(iso_day: str) -> int:
    """Days since 1970. Zero stands for no date."""
    return max((date.fromisoformat(iso_day[:10]) - _EPOCH).days, 0) if iso_day else 0


@lru_cache(maxsize=4096)
def day_text(number: int) -> str:
    return date.fromordinal(_EPOCH.toordinal() + number).isoformat() if number else ""
