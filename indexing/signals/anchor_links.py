"""How many of a site's pages link to each anchor of another page."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cache
from operator import add
from urllib.parse import unquote

from sitebee.indexing.page.content import Links
from sitebee.indexing.segment.sections import MAX_LINK_LEVEL

_MOST_ANCHORS, _LONGEST_ANCHOR = 1000, 300  # for one page; characters


class AnchorLinks:
    """`find` gives a URL's page, or -1."""

    def __init__(self, find: Callable[[str], int]) -> None:
        self._find, self._pages = find, Counter[str]()

    def add(self, links: Links) -> None:
        if links.content:
            self._pages.update(links.anchors)

    def by_page(self) -> dict[int, str]:
        """Lines of a level, as a hexadecimal digit, followed by an anchor."""
        counts: defaultdict[int, dict[str, int]] = defaultdict(dict)
        for link, pages in self._pages.items():
            url, _, anchor = link.rpartition("#")
            anchor = unquote(anchor) if "%" in anchor else anchor
            if (page := self._find(url)) >= 0 and 0 < len(anchor) <= _LONGEST_ANCHOR and anchor.isprintable():
                counts[page][anchor] = counts[page].get(anchor, 0) + pages
        return {page: _lines(own) for page, own in counts.items()}


@cache
def _level(pages: int) -> str:
    """With two for each doubling, few new links make their target be indexed again."""
    return f"{min(round(2 * math.log2(1 + pages)), MAX_LINK_LEVEL):x}"


def _lines(counts: dict[str, int]) -> str:
    lines = map(add, map(_level, counts.values()), counts)
    return "\n".join(sorted(lines, reverse=True)[:_MOST_ANCHORS])
