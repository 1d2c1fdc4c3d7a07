"""A site's links: how much authority each page has, and what other pages call it."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable
from operator import itemgetter

import numpy as np

from sitebee.indexing.arrays import Array
from sitebee.indexing.content import Links

MAX_AUTHORITY = 15
_DAMPING = 0.85
_ROUNDS = 20
_PAGES_AT_ONCE = 5000  # keeps temporary arrays small
_NAVIGATION_WEIGHT = 0.1
_TEXTS_PER_PAGE = 12
_PAGES_FOR_LEVEL = (2, 6)  # a text is of level 2, or 3, when this many pages use it


class _Addresses(dict[str, int]):
    """Numbers each distinct URL, and notes the page that it leads to."""

    def __init__(self, find: Callable[[str], int]) -> None:
        self._find = find
        self.pages: list[int] = []

    def __missing__(self, url: str) -> int:
        self[url] = number = len(self.pages)
        self.pages.append(self._find(url))
        return number


class LinkGraph:
    """Pages are numbered from zero. `find` gives a URL's page, or -1."""

    def __init__(self, size: int, find: Callable[[str], int]) -> None:
        self._size, self._addresses = size, _Addresses(find)
        self._texts: Counter[tuple[int, str]] = Counter()
        # Runs of addresses: one for each page's content links, then one for its navigation.
        self._targets, self._run_bounds, self._sources = array("i"), array("q", [0]), array("i")

    def add(self, source: int, links: Links) -> None:
        number_of = self._addresses.__getitem__
        content = list(map(number_of, map(itemgetter(0), links.content)))
        self._texts.update(zip(content, map(itemgetter(1), links.content), strict=True))
        self._sources.append(source)
        for run in (dict.fromkeys(content), map(number_of, links.navigation)):
            self._targets.fromlist(list(run))
            self._run_bounds.append(len(self._targets))

    def authority(self) -> list[float]:
        """PageRank in doublings above the least a page can have."""
        pages = np.array(self._addresses.pages, np.int32)
        parts = [self._links_from(start, pages) for start in range(0, len(self._sources), _PAGES_AT_ONCE)]
        rank: Array = np.ones(self._size)
        for _ in range(_ROUNDS):
            before, rank = rank, np.ones(self._size)
            for sources, shares, sizes, targets in parts:
                rank += np.bincount(targets, (before[sources] * shares).repeat(sizes), self._size)
        levels: list[float] = np.minimum(2 * np.log2(rank), MAX_AUTHORITY).tolist()
        return levels

    def link_texts(self) -> dict[int, str]:
        """For each page, lines of a level (1 to 3) followed by a text."""
        used: defaultdict[int, dict[str, int]] = defaultdict(dict)
        spread: defaultdict[str, int] = defaultdict(int)
        nodes = self._addresses.pages
        for (address, text), pages in self._texts.items():
            if text and (node := nodes[address]) >= 0:
                texts = used[node]
                texts[text] = texts.get(text, 0) + pages
                spread[text] += 1
        # "Next" and "Read more" lead everywhere, and so describe nothing.
        too_spread, (some, many) = max(8, self._size // 20), _PAGES_FOR_LEVEL
        lines = {}
        for node, texts in used.items():
            best = [(-1 - (n >= some) - (n >= many), text) for text, n in texts.items() if spread[text] <= too_spread]
            lines[node] = "\n".join([f"{-level}{text}" for level, text in sorted(best)[:_TEXTS_PER_PAGE]])
        return lines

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
