"""Endless URL spaces. A large honest site differs from them in that its pages keep saying new things,
or keep leading to new things, as a gallery does.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain

from sitebee.indexing.document import Document
from sitebee.indexing.scope import is_media_file
from sitebee.indexing.urls import alias_key, page_key, split_origin

BARREN_PAGES = 100  # in a row, of one shape, without a new word
LONGEST_CHAIN = 1000  # links from the seed before plain numbered pages come under watch
_MOST_QUERY_COPIES = 10
_MOST_REPEATS = 3
_FACET_DEPTHS = 3
_MOST_SEGMENTS = 40
_DATE = re.compile(
    r"(?<!\d)[12]\d{3}[-/_.]?(?:0?[1-9]|1[0-2])(?:[-/_.]?[0-3]?\d)?(?!\d)|[?&](?:year|month|week|day|date)="
)
_CALENDAR = re.compile("calendar|agenda", re.IGNORECASE)
_NUMBER = re.compile(r"-?\d+")
_WORD = re.compile(r"\b\d*[^\W\d]\w*")
_WORDS_REMEMBERED = 50_000


@dataclass
class _Watch:
    words: set[int] = field(default_factory=set)
    barren: int = 0

    def learn(self, document: Document) -> bool:
        """Whether a page has a new word."""
        words = set(map(hash, _WORD.findall(f"{document.title} {document.text[:20_000]}")))
        is_new = not words <= self.words
        if len(self.words) < _WORDS_REMEMBERED:
            self.words |= words
        return is_new


class Traps:
    def __init__(self, closed: Iterable[str]) -> None:
        self.closed = set(closed)
        self._closed_before = frozenset(self.closed)
        self._watches: dict[str, _Watch] = {}
        self._fertile: set[str] = set()  # pages of a closed shape that said something new
        self._originals: dict[int, str] = {}  # the first page with each text
        self._copies: dict[str, int] = {}
        self._breeding: Counter[int] = Counter()
        self._media: dict[int, int] = {}  # for each image or film, the first page that was seen to link to it
        self._endings: dict[int, int] = {}  # for each last segment of a path, a bit for each depth it had

    def refusal(self, url: str, depth: int, parent: str) -> str | None:
        """Why a new URL is not worth fetching, or None."""
        segments = _segments(url)
        if segments and "." not in segments[-1] and not segments[-1].isdigit():
            ending = hash(segments[-1])
            self._endings[ending] = self._endings.get(ending, 0) | 1 << min(len(segments), _MOST_SEGMENTS)
        if len(segments) > _MOST_REPEATS and _repeats(segments):
            return "its path repeats itself"
        if self._breeding and self._breeding[self._copies.get(page_key(parent), 0)] >= BARREN_PAGES:
            return "the page that links to it keeps turning up under new addresses"
        if "//" in split_origin(url)[1] and self._is_copy_by_its_slashes(page_key(parent)):
            return "it differs from another page only by a doubled slash"
        if not self.closed or (shape := self._shape(url)) not in self.closed or not self._is_suspect(url, depth):
            return None
        # In later runs only the trap's own links are refused, so that a new article of the same shape gets in.
        if shape in self._closed_before and (self._shape(parent) not in self.closed or parent in self._fertile):
            return None
        return f"{BARREN_PAGES} pages like {shape} in a row said nothing new"

    def observe_copies(
        self, key: str, parent: str, digest: int, links: Iterable[str] = (), *, has_text: bool = True
    ) -> None:
        """Copies that lead to more copies: a catch-all page with relative links, or an unknown session parameter.

        A mirror of some pages, such as an older version of a manual, repeats each text only a few times.
        """
        original = self._originals.setdefault(digest, key)
        parents_digest = self._copies.get(page_key(parent)) if parent and self._copies else None
        if original == key:
            self._breeding.pop(parents_digest or 0, None)
        elif has_text:
            self._copies[key] = digest
            if self._links_to_new_media(key, links):
                self._breeding.pop(digest, None)
            elif parents_digest is not None:
                differs_only_in_query = original.partition("?")[0] == key.partition("?")[0]
                self._breeding[digest] += BARREN_PAGES // _MOST_QUERY_COPIES if differs_only_in_query else 1

    def observe(self, url: str, depth: int, document: Document, parent: str = "") -> None:
        was_closed = bool(self._closed_before) and self._shape(url) in self._closed_before
        if not (was_closed or self._is_suspect(url, depth)):
            parents_watch = self._watches.get(self._shape(parent)) if self._watches and parent else None
            if parents_watch and parents_watch.learn(document):
                parents_watch.barren = 0
            return
        watch = self._watches.setdefault(shape := self._shape(url), _Watch())
        links = chain((link for link, _ in document.links), document.navigation)
        is_fertile = watch.learn(document) | self._links_to_new_media(page_key(url), links)
        watch.barren = 0 if is_fertile else watch.barren + 1
        if was_closed and not watch.barren:
            self._fertile.add(url)
        if watch.barren >= BARREN_PAGES:
            self.closed.add(shape)

    def _links_to_new_media(self, key: str, links: Iterable[str]) -> bool:
        """By file name, since a relative link on a catch-all page has a new folder each time."""
        names = {hash(link.rpartition("/")[2]) for link in links if is_media_file(link)}
        return hash(key) in {self._media.setdefault(name, hash(key)) for name in names}

    def _is_copy_by_its_slashes(self, key: str) -> bool:
        """Most servers ignore a doubled slash. Relative links would then lead through the whole site again."""
        return key in self._copies and alias_key(f"//{self._originals[self._copies[key]]}") == alias_key(f"//{key}")

    def _is_suspect(self, url: str, depth: int) -> bool:
        """Whether it may be part of a calendar, a facet search or an endless chain."""
        address = split_origin(url)[1]
        path, _, query = address.partition("?")
        is_calendar = _DATE.search(address) or (_CALENDAR.search(path) and _NUMBER.search(address))
        return bool(is_calendar) or "&" in query or depth > LONGEST_CHAIN or self._has_path_facets(url)

    def _shape(self, url: str) -> str:
        """What the URLs of one trap have in common."""
        if self._has_path_facets(url):
            return f"/{_segments(url)[0]}/…/…"
        path, mark, _ = split_origin(url)[1].partition("?")
        return _NUMBER.sub("N", path) + (mark and "?…")

    def _has_path_facets(self, url: str) -> bool:
        """As in /shop/red/large: filters combine freely, so each ends paths of many lengths."""
        last = _segments(url)[-2:]
        return len(last) == 2 and all(self._endings.get(hash(name), 0).bit_count() >= _FACET_DEPTHS for name in last)


def _segments(url: str) -> list[str]:
    return split_origin(url)[1].partition("?")[0].rstrip("/").split("/")[1:]


def _repeats(segments: list[str]) -> bool:
    counts = Counter(segment for segment in segments if not segment.isdigit())
    return len(segments) > _MOST_SEGMENTS or max(counts.values(), default=0) > _MOST_REPEATS
