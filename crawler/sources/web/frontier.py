"""The URLs of one site that wait their turn, breadth first."""

from collections import deque
from collections.abc import Iterable
from itertools import filterfalse
from typing import NamedTuple

from sitebee.indexing.scope import Scope
from sitebee.indexing.urls import page_key, site_host, split_origin


class Entry(NamedTuple):
    url: str
    key: str
    depth: int
    parent: str = ""  # empty when a sitemap, a feed or the store vouches for it
    hops: int = 0  # redirects that led here


class Frontier:
    def __init__(self, scope: Scope, home: str, max_depth: int | None) -> None:
        self.queue: deque[Entry] = deque()
        self.queued: set[str] = set()
        self.home = home  # the origin that answers; links to its www or http twins are fetched from here
        self._scope, self._host, self._max_depth = scope, site_host(f"{home}/"), max_depth
        self._met: set[str] = set()

    def follows_links_at(self, depth: int) -> bool:
        return self._max_depth is None or depth < self._max_depth

    def offer(self, urls: Iterable[str], depth: int, parent: str = "") -> None:
        """Links found at `depth`."""
        if not self.follows_links_at(depth):
            return
        for url in filterfalse(self._met.__contains__, urls):
            self._met.add(url)
            if self._scope.refusal(url) is None and (entry := self._entry(url, depth + 1, parent)):
                self.queue.append(entry)

    def push_redirect(self, url: str, source: Entry) -> None:
        """A redirect is no step deeper. Its target goes first."""
        key = page_key(url)
        if self._scope.refusal(url) is None and key not in self.queued:
            self.queued.add(key)
            self.queue.appendleft(Entry(url, key, source.depth, source.parent, source.hops + 1))

    def push(self, url: str, depth: int) -> None:
        """A URL that needs no link to it. It may have been queued before."""
        self.queued.discard(page_key(url))
        self.queue.extend(filter(None, [self._entry(url, depth, "")]))

    def has_met_outsiders(self) -> bool:
        """Whether any link led to this host, but not into the seed's folder."""
        inside = f"{self.home}{self._scope.prefix}"
        return any(url.startswith(f"{self.home}/") and not url.startswith(inside) for url in self._met)

    def _entry(self, url: str, depth: int, parent: str) -> Entry | None:
        key = page_key(url)
        if key in self.queued:
            return None
        self.queued.add(key)
        if not url.startswith(f"{self.home}/") and site_host(url) == self._host:
            url = self.home + split_origin(url)[1]
        return Entry(url, key, depth, parent)
