"""What a converter hands back."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from sitebee.indexing.page.fate import Fate


class Metadata(NamedTuple):
    """What a file says of itself, in its front matter or its properties."""

    title: str = ""
    description: str = ""
    published: str = ""  # ISO dates
    modified: str = ""
    tags: tuple[str, ...] = ()
    unpublished: str = ""  # the words that withhold the page
    robots: str = ""  # as in a robots meta tag
    is_unsearchable: bool = False  # it is to be left out of the site's own search
    fields: Mapping[str, list[str]] = {}  # the lines of each field of its front matter
    starts_at: int = 0  # when it will be published, if that is what it waits for

    def or_else(self, other: "Metadata") -> "Metadata":
        own = {name: value for name, value in self._asdict().items() if value}
        return other._replace(**own)._replace(fields={**other.fields, **self.fields})


@dataclass
class Converted:
    html: str
    about: Metadata = field(default_factory=Metadata)
    type: str = ""  # when the whole file shows another than its first bytes did
    left_out: Counter[str] = field(default_factory=Counter)
    places: list[tuple[str, str]] = field(default_factory=list)  # of a PDF: each page's text and anchor
    other_spellings: list[str] = field(default_factory=list)  # which find the file, but are not its text
    has_web_links: bool = False  # those of an Office file often lead into its author's disk


class Refused(Exception):
    def __init__(self, fate: Fate, detail: str) -> None:
        self.fate, self.detail = fate, detail


def damaged() -> Refused:
    return Refused(Fate.UNREADABLE, "it is damaged, or is no document")


def locked() -> Refused:
    return Refused(Fate.UNREADABLE, "it is protected by a password")
