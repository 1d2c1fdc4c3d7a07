"""The URLs of one site that wait their turn, breadth first."""

from collections import deque
from collections.abc import Collection, Iterable
from itertools import filterfalse
from typing import NamedTuple

from sitebee.indexing.extract.file_types import FILE_TYPES, KINDS_BY_SUFFIX, suffix_of
from sitebee.indexing.urls.identity import page_key, site_host, split_origin
from sitebee.indexing.urls.scope import Scope

_DOCUMENT_SUFFIXES = {each for each, kind in KINDS_BY_SUFFIX.items() if FILE_TYPES[kind].reader in ("pdf", "office")}


class Entry(NamedTuple):
    url: str
    key: str
    depth: int
    parent: str = ""  # empty when a sitemap, a feed or the store vouches for it
    hops: int = 0  # redirects that led here
    is_forced: bool = False  # it is read in full, due or not


class Frontier:
    def __init__(self, scope: Scope, home: str, max_depth: int | None) -> None:
        self.queue: deque[Entry] = deque()
        self.queued: set[str] = set()
        self.home = home  # the origin that answers; links to its www or http twins are fetched from here
        self.scope, self._host, self._max_depth = scope, site_host(f"{home}/"), max_depth
        self.met: set[str] = set()
        self.held: dict[str, Entry] = {}  # by key: taken from the queue, and not thought worth a request so far
        self.vouched: set[str] = set()  # the keys of those that a link had queued before a sitemap or feed named them

    def follows_links_at(self, depth: int) -> bool:
        return self._max_depth is None or depth < self._max_depth

    def offer(self, urls: Iterable[str], depth: int, parent: str = "") -> None:
        """Links found at `depth`."""
        if not self.follows_links_at(depth):
            return
        for url in filterfalse(self.met.__contains__, urls):
            self.met.add(url)
            if self.scope.refusal(url) is None and (entry := self._entry(url, depth + 1, parent)):
                self.queue.append(entry)

    def vouch(self, urls: Collection[str], depth: int) -> None:
        """The entries of a sitemap or feed."""
        for key in filter(self.queued.__contains__, map(page_key, urls)):
            self.vouched.add(key)
            if entry := self.held.pop(key, None):
                self.queue.append(entry)
        self.offer(urls, depth)

    def push_redirect(self, url: str, source: Entry) -> None:
        """A redirect is no step deeper. Its target goes first."""
        key = page_key(url)
        is_owed = not source.parent and self.held.pop(key, None) is not None
        if self.scope.refusal(url) is None and (is_owed or key not in self.queued):
            self.queued.add(key)
            self.queue.appendleft(Entry(url, key, source.depth, source.parent, source.hops + 1))

    def push(self, url: str, depth: int, *, is_forced: bool = False) -> None:
        """A URL that needs no link to it. It may have been queued before."""
        self.queued.discard(key := page_key(url))
        self.held.pop(key, None)
        if entry := self._entry(url, depth, ""):
            self.queue.append(entry._replace(is_forced=is_forced))

    def withdraw(self, keys: set[str]) -> None:
        """The caller will visit them."""
        self.queued |= keys
        for _ in range(len(self.queue) if keys else 0):
            if (entry := self.queue.popleft()).key not in keys:
                self.queue.append(entry)

    def has_met_outsiders(self) -> bool:
        """Whether any link led to this host, but not into the seed's folder."""
        inside = f"{self.home}{self.scope.prefix}"
        return any(url.startswith(f"{self.home}/") and not url.startswith(inside) for url in self.met)

    def documents_outside(self) -> list[str]:
        """The paths of linked PDFs and Office files that are on this host, but not in the seed's folder."""
        scope = self.scope
        if scope.prefix == "/":
            return []
        documents = (url for url in self.met if suffix_of(url) in _DOCUMENT_SUFFIXES and scope.has_host(url))
        paths = (split_origin(url)[1] for url in documents if not scope.spans(url) and scope.refusal(url))
        return [path for path in paths if not scope.ban(path)]

    def _entry(self, url: str, depth: int, parent: str) -> Entry | None:
        key = page_key(url)
        if key in self.queued:
            return None
        self.queued.add(key)
        if not url.startswith(f"{self.home}/") and site_host(url) == self._host:
            url = self.home + split_origin(url)[1]
        return Entry(url, key, depth, parent)
