"""The stored forms of a Document: its text, and its links."""

import re
import time
from datetime import date
from functools import lru_cache
from typing import TypeVar

import msgspec

from sitebee.indexing.document import Document, Heading, Link
from sitebee.indexing.packing import decompress
from sitebee.indexing.structure import fits

_EPOCH = date(1970, 1, 1)
_USUAL_FIELDS, _USUAL_LINK_FIELDS = 5, 3
T = TypeVar("T")


class Content(msgspec.Struct, array_like=True, gc=False):
    """Stored by position: add fields at the end, with defaults."""

    description: str = ""
    text: str = ""
    headings: list[tuple[int, int, str]] = []  # line, level, anchor
    published: str = ""
    modified: str = ""
    max_snippet: int | None = None  # the most characters that may be quoted
    unavailable_after: int | None = None  # seconds since 1970
    nosnippet: list[tuple[int, int]] = []  # start and end of each stretch of the text that is never quoted
    structure: bytes = b""  # packed apart, since only Markdown needs it
    fields: dict[str, list[str]] = {}
    breadcrumbs: list[str] = []
    site_name: str = ""
    comments: str = ""
    hyphenated: list[str] = []

    @classmethod
    def of(cls, document: Document) -> "Content":
        headings = [(heading["line"], heading["level"], heading["anchor"]) for heading in document.headings]
        content = cls(document.description, document.text, headings, document.published, document.modified)
        content.max_snippet, content.unavailable_after = document.max_snippet, document.unavailable_after
        if all(document.text.startswith(text, start) for start, text in document.nosnippet):
            content.nosnippet = [(start, start + len(text)) for start, text in document.nosnippet]
        else:
            # An item pipeline has moved the hidden text, so no part is known to be safe to quote.
            content.max_snippet = 0
        if document.structure and fits(document.structure, document.text):
            content.structure = document.structure
        content.fields, content.breadcrumbs = document.fields, document.breadcrumbs
        content.site_name, content.comments = document.site_name, document.comments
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

    @classmethod
    def of(cls, document: Document) -> "Links":
        return cls(document.links, document.navigation, document.canonical, document.alternates)

    def encoded(self) -> bytes:
        return _encoded(self, _USUAL_LINK_FIELDS)

    def urls(self) -> list[str]:
        return [url for url, _ in self.content] + self.navigation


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
