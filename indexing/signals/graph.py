"""A site's links: how much authority each page has, and what other pages call it."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable

import numpy as np

from indexing.arrays import Array
from indexing.content import Links
from indexing.document import Link

MAX_AUTHORITY = 15
_DAMPING = 0.85
_ROUNDS = 20
_NAVIGATION_WEIGHT = 0.1
_TEXTS_PER_PAGE = 12
_PAGES_FOR_LEVEL = (2, 6)  # a text is of level 2, or 3, when this many pages use it


class _Targets(dict[str, int]):
    def __init__(self, find: Callable[[str], int]) -> None:
        self._find = find

    def __missing__(self, url: str) -> int:
        self[url] = node = self._find(url)
        return node


class LinkGraph:
    """Pages are numbered from zero. `find` gives a URL's number, or -1."""

    def __init__(self, size: int, find: Callable[[str], int]) -> None:
        self._size, self._node = size, _Targets(find).__getitem__
        self._texts: Counter[Link] = Counter()
        # Runs of targets: one for each page's content links, then one for its navigation.
        self._targets, self._run_lengths, self._sources = array("i"), array("i"), array("i")

    def add(self, source: int, links: Links) -> None:
        self._texts.update(links.content)
        self._sources.append(source)
        for urls in (dict(links.content), links.navigation):
            self._targets.extend(map(self._node, urls))
            self._run_lengths.append(len(urls))

    def authority(self) -> list[float]:
        """PageRank in doublings above the least a page can have."""
        lengths, targets = np.asarray(self._run_lengths, int), np.asarray(self._targets, int)
        sources = np.asarray(self._sources, int).repeat(2).repeat(lengths)
        weights = np.tile([1, _NAVIGATION_WEIGHT], len(self._sources)).repeat(lengths)
        inside = (targets >= 0) & (targets != sources)
        sources, targets, weights = sources[inside], targets[inside], weights[inside]
        # A page with nothing but a menu passes on little, as if it had one more link that leads nowhere.
        weights *= _DAMPING / (np.bincount(sources, weights, self._size) + 1)[sources]
        rank: Array = np.ones(self._size)
        for _ in range(_ROUNDS):
            rank = 1 + np.bincount(targets, rank[sources] * weights, self._size)
        levels: list[float] = np.minimum(2 * np.log2(rank), MAX_AUTHORITY).tolist()
        return levels

    def link_texts(self) -> dict[int, str]:
        """For each page, lines of a level (1 to 3) followed by a text."""
        used: defaultdict[int, Counter[str]] = defaultdict(Counter)
        spread: Counter[str] = Counter()
        for (url, text), pages in self._texts.items():
            if text and (node := self._node(url)) >= 0:
                used[node][text] += pages
                spread[text] += 1
        # "Next" and "Read more" lead everywhere, and so describe nothing.
        too_spread = max(8, self._size // 20)
        lines = {}
        for node, texts in used.items():
            best = sorted((-_level(pages), text) for text, pages in texts.items() if spread[text] <= too_spread)
            lines[node] = "\n".join(f"{-level}{text}" for level, text in best[:_TEXTS_PER_PAGE])
        return lines


def _level(pages: int) -> int:
    return 1 + (pages >= _PAGES_FOR_LEVEL[0]) + (pages >= _PAGES_FOR_LEVEL[1])
