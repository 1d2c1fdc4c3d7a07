"""A site's links: how much authority each page has, and what other pages call it."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from itertools import chain
from operator import itemgetter

import numpy as np

from sitebee.indexing.page.content import Links
from sitebee.indexing.runtime.arrays import Array

MAX_AUTHORITY = 15
_DAMPING = 0.85
_SETTLED = 0.01  # rounds end when none adds more to a rank, which is then within this share of its limit
_GRAIN = 2.0**-30  # multiples of this add up exactly, so the order of the pages cannot matter
_PAGES_AT_ONCE = 5000  # keeps temporary arrays small
_NAVIGATION_WEIGHT = 0.1
_TEXTS_PER_PAGE = 12
_PAGES_FOR_LEVEL = (2, 6)  # a text is of level 2, or 3, when this many pages use it


class _Urls(dict[str, int]):
    """Numbers each distinct URL, and notes the page that it leads to."""

    def __init__(self, find: Callable[[str], int]) -> None:
        self._find = find
        self.pages: list[int] = []

    def __missing__(self, url: str) -> int:
        self[url] = number = len(self.pages)
        self.pages.append(self._find(url))
        return number


class LinkGraph:
    """Pages are numbered from zero. `find` gives a URL's page, or -1. Add all links before asking anything."""

    def __init__(self, size: int, find: Callable[[str], int]) -> None:
        self._size, self._urls = size, _Urls(find)
        self._texts: Counter[tuple[int, str]] = Counter()
        # Runs of URLs: one for each page's content links, then one for its navigation.
        self._targets, self._run_bounds, self._sources = array("i"), array("q", [0]), array("i")

    def add(self, source: int, links: Links) -> list[int]:
        """Returns the pages that its content links lead to."""
        number_of = self._urls.__getitem__
        content = list(map(number_of, map(itemgetter(0), links.content)))
        self._texts.update(zip(content, map(itemgetter(1), links.content), strict=True))
        self._sources.append(source)
        for run in (dict.fromkeys(content), map(number_of, links.navigation)):
            self._targets.fromlist(list(run))
            self._run_bounds.append(len(self._targets))
        return list(map(self._urls.pages.__getitem__, content))

    def find(self, url: str) -> int:
        """As the `find` that it was given, which is asked once for each URL."""
        return self._urls.pages[self._urls[url]]

    def ranks(self) -> list[float]:
        """PageRank, with 1 for a page that nothing links to."""
        rank = gain = np.ones(self._size)
        while gain.max(initial=0) > _SETTLED:
            gain = self._passed_on(gain)
            rank = rank + gain
        ranks: list[float] = rank.tolist()
        return ranks

    def _passed_on(self, rank: Array) -> Array:
        """What each page gets from those that link to it."""
        received = np.zeros(self._size)
        for sources, shares, sizes, targets in self._parts:
            given = np.rint(rank[sources] * shares / _GRAIN) * _GRAIN
            received += np.bincount(targets, given.repeat(sizes), self._size)
        return received

    def texts(self) -> dict[int, dict[str, int]]:
        """For each page, the texts of the links to it, and how many pages use each."""
        used: defaultdict[int, dict[str, int]] = defaultdict(dict)
        nodes = self._urls.pages
        for (url, text), pages in self._texts.items():
            if text and (node := nodes[url]) >= 0:
                texts = used[node]
                texts[text] = texts.get(text, 0) + pages
        return used

    @cached_property
    def _parts(self) -> list[tuple[Array, Array, Array, Array]]:
        pages = np.array(self._urls.pages, np.int32)
        return [self._links_from(start, pages) for start in range(0, len(self._sources), _PAGES_AT_ONCE)]

    def _links_from(self, start: int, pages: Array) -> tuple[Array, Array, Array, Array]:
        """For some pages' runs: the source, the share of its rank that each link gets, the size; then all targets."""
        sources = np.asarray(self._sources[start : start + _PAGES_AT_ONCE], int).repeat(2)
        bounds = np.asarray(self._run_bounds[2 * start : 2 * start + len(sources) + 1])
        targets = pages[self._targets[bounds[0] : bounds[-1]]]
        inside = np.flatnonzero((targets >= 0) & (targets != sources.repeat(np.diff(bounds))))
        sizes = np.diff(inside.searchsorted(bounds - bounds[0]))
        weights = np.tile([1, _NAVIGATION_WEIGHT], len(sources) // 2)
        # A page with nothing but a menu passes on little, as if it had one more link that leads nowhere.
        totals = (weights * sizes).reshape(-1, 2).sum(axis=1).repeat(2) + 1
        return sources, _DAMPING * weights / totals, sizes, targets[inside]


def authority(rank: float) -> int:
    """Two for each doubling of rank."""
    return round(min(2 * math.log2(rank), MAX_AUTHORITY))


def link_texts(texts: Mapping[str, int], vague: set[str]) -> str | None:
    """Lines of a level (1 to 3) followed by a text."""
    some, many = _PAGES_FOR_LEVEL
    best = sorted([(-1 - (n >= some) - (n >= many), text) for text, n in texts.items() if text not in vague])
    return "\n".join([f"{-level}{text}" for level, text in best[:_TEXTS_PER_PAGE]]) or None


def vague_texts(texts: Iterable[Mapping[str, int]], size: int) -> set[str]:
    """Those that lead to many of a site's pages. "Next" and "Read more" lead everywhere, and describe nothing."""
    most = max(8, size // 20)
    return {text for text, spread in Counter(chain.from_iterable(texts)).items() if spread > most}
