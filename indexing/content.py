"""The stored forms of a Document: its text, and its links."""

import time
from datetime import date
from functools import lru_cache
from typing import TypeVar

import msgspec

from sitebee.indexing.document import Link
from sitebee.indexing.packing import decompress

_EPOCH = date(1970, 1, 1)
_USUAL_FIELDS = 5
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

    @property
    def limits_quoting(self) -> bool:
        return self.max_snippet is not None or bool(self.nosnippet)

    @property
    def has_expired(self) -> bool:
        return is_past(self.unavailable_after)

    def encoded(self) -> bytes:
        """A page's digest is of these bytes, so the fields that few pages use are left off the others."""
        fields = msgspec.structs.astuple(self)
        is_ordinary = not self.limits_quoting and self.unavailable_after is None
        return msgspec.msgpack.encode(fields[:_USUAL_FIELDS] if is_ordinary else fields)


class Links(msgspec.Struct, array_like=True, gc=False):
    content: list[Link] = []
    navigation: list[str] = []
    canonical: str = ""

    def urls(self) -> list[str]:
        return [url for url, _ in self.content] + self.navigation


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
