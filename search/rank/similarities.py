"""How near each page's vectors are to a question's."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from sitebee.indexing.arrays import Array
from sitebee.indexing.segment.snapshot import Snapshot

if TYPE_CHECKING:
    from sitebee.indexing.meaning.table import Table
    from sitebee.search.query.question import Question

RELATED = 0.3  # the least similarity that shows a passage to be about the question
_BEST_SHARE = 0.3  # of a page's similarity; the rest is that of its opening


class Similarities:
    """Of one question to the docs of a snapshot: 0 is as unrelated texts are, and 1 is the same text."""

    def __init__(self, question: "Question", table: "Table", pages: Array, by_row: Array) -> None:
        """`pages` gives each doc's page in the table, or -1, and `by_row` has a value for each row."""
        self.question, self._table, self._pages, self._by_row = question, table, pages, by_row
        firsts = table.bounds[:-1]
        best, opening = np.maximum.reduceat(by_row, firsts), np.add.reduceat(by_row * table.shares, firsts)
        # The last place is for the docs with no vectors.
        self.of_best_passage: Array = np.append(best, np.nan)[pages]
        self.of_page: Array = np.append(_BEST_SHARE * best + (1 - _BEST_SHARE) * opening, np.nan)[pages]

    def best_passage(self, doc: int) -> int:
        """Counted from the doc's title. 0 if the doc has no passage that is like the question."""
        if not self.of_best_passage[doc] >= RELATED:
            return 0
        start, end = self._table.bounds[self._pages[doc] :][:2]
        return int(self._table.passages[start + self._by_row[start:end].argmax()])


Comparer = Callable[[Snapshot], Similarities | None]  # for one query
