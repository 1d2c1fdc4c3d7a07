"""How near each page's vectors are to a question's."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from sitebee.indexing.runtime.arrays import Array, spread
from sitebee.indexing.segment.sections import LINK_SHIFT
from sitebee.indexing.segment.snapshot import Snapshot

if TYPE_CHECKING:
    from sitebee.indexing.meaning.table import Table
    from sitebee.search.query.question import Question

RELATED = 0.3  # the least similarity that shows a passage to be about the question
_BEST_SHARE = 0.5  # of a page's similarity; the rest is that of its opening
# A page is as similar as one section is, if that is more, less what the best of many is ahead by anyway.
_BY_CHANCE = 0.15
_LINK_GAIN = 0.028  # in similarity, for each level of the links to a section
_MOST_LEVELS = 7  # about ten pages. More link to a broad topic, which is no likelier to be the answer


class Similarities:
    """Of one question to the docs of a snapshot: 0 is as unrelated texts are, and 1 is the same text."""

    def __init__(self, question: "Question", table: "Table", pages: Array, links: Array, by_row: Array) -> None:
        """`pages` gives each doc's page in the table, or -1, and `links` and `by_row` have a value for each row."""
        self.question, self._table, self._pages = question, table, pages
        self._by_row = by_row + _LINK_GAIN * np.minimum(links, _MOST_LEVELS)
        firsts = table.bounds[:-1]
        best, opening = np.maximum.reduceat(by_row, firsts), np.add.reduceat(by_row * table.shares, firsts)
        # The last place is for the docs with no vectors.
        self.of_best_passage: Array = np.append(best, np.nan)[pages]
        whole = _BEST_SHARE * best + (1 - _BEST_SHARE) * opening
        section = np.maximum.reduceat(self._by_row, firsts) - _BY_CHANCE
        self.of_page: Array = np.append(np.maximum(whole, section), np.nan)[pages]

    def of_excerpts(self, doc: int) -> tuple[Array, Array]:
        """The first passage of each of the doc's excerpts, counted from its title, and its similarity."""
        page = self._pages.item(doc)
        own = slice(*self._table.bounds[page : page + 2]) if page >= 0 else slice(0)
        return self._table.passages[own], self._by_row[own]


def link_levels(snapshot: Snapshot, table: "Table", pages: Array) -> Array:
    """For each row of the table, that of the section which it starts. Zero if it starts none."""
    docs, levels = (pages >= 0).nonzero()[0], np.zeros(len(table.passages), np.float32)
    starts, sizes = table.bounds[pages[docs]], np.diff(table.bounds)[pages[docs]]
    rows, owners = spread(starts, sizes), docs.repeat(sizes)
    # The page may have changed since it was embedded.
    passages = np.minimum(
        snapshot.first_passages[owners] + table.passages[rows], snapshot.first_passages[owners + 1] - 1
    )
    levels[rows] = snapshot.column("passage_traits")[passages] >> LINK_SHIFT
    return levels


Comparer = Callable[[Snapshot], Similarities | None]  # for one query
