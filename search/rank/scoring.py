"""What one posting or name gains a page, by BM25F, and the factor that the page brings itself."""

import numpy as np

from sitebee.indexing.arrays import Array
from sitebee.indexing.engines.query_parts import Totals
from sitebee.indexing.segment.snapshot import Postings, Snapshot
from sitebee.search.rank.weights import Weights

_USUAL_LENGTH, _LONGEST = 1000, 3  # words on a page, and the multiple of that past which length makes no difference


class Scorer:
    """Holds what the weights make of one snapshot's pages. The snapshot may be a sample of a larger index."""

    def __init__(self, snapshot: Snapshot, weights: Weights, totals: Totals | None = None) -> None:
        self.snapshot, self.weights, self.totals = snapshot, weights, totals or snapshot.totals()
        w = weights

        def column(name: str) -> Array:
            return snapshot.column(name).astype(np.float32)

        self._per_count = 0.5 / (1 - w.b + w.b * column("text_length") / self.totals.mean_length)
        # Where pages are short, all of a page is its opening.
        self._opening = w.opening * min(self.totals.mean_length / _USUAL_LENGTH, _LONGEST) ** 0.5
        self._title_share = np.maximum(column("title_length"), 1) ** -w.title_length_power
        self.page_factors: Array = (1 + w.authority * column("authority")) * (
            1 + w.front_page * column("is_front_page")
        )
        self.page_factors *= 1 - w.link_list * column("link_share") / 100

        # Tables over the 256 combinations of marks.
        title, part, url, heading, definition, *links = ((np.arange(256) >> bit) & 1 for bit in range(8))
        level = sum(links)
        h1 = definition  # a bit that words and names use differently
        counts = w.title_count * (title | part | h1) + w.heading_count * heading + w.link_count * level
        gains = w.url * url + w.heading * heading + w.link * level
        self._field_count, self._field_gain = counts.astype(np.float32), gains.astype(np.float32)
        self._title_gain = np.maximum(w.title * title, w.title_part * (part | h1)).astype(np.float32)
        called = [w.title_name * title, w.heading_name * heading, w.definition_name * definition, w.term_name * part]
        self._name_gain = (np.maximum.reduce(called) + w.url_name * url + w.link_name * level).astype(np.float32)

    def word_gains(self, postings: Postings) -> Array:
        docs, marks = postings.docs, postings.marks.astype(np.intp)
        count = postings.counts * self._per_count[docs]
        count += self._field_count[marks]
        gains: Array = count / (count + self.weights.k1)
        gains += self._field_gain[marks]
        gains += self._title_gain[marks] * self._title_share[docs]
        return gains

    def opening_gains(self, firsts: Array, words: Array | int) -> Array:
        """For words that first stand this far into a page's text. A query of one word gains nothing."""
        w = self.weights
        gains: Array = (words > 1) * self._opening * words**w.opening_growth / (1 + (firsts / w.opening_width) ** 2)
        return gains

    def coverage_factors(self, coverage: Array, words: Array | int) -> Array:
        """The longer a query is, the more of its words are only the asker's way of putting it."""
        factors: Array = coverage.astype(np.float32) ** (
            self.weights.coverage_power / words**self.weights.coverage_easing
        )
        return factors

    def name_gains(self, marks: Array) -> Array:
        gains: Array = self._name_gain[marks]
        return gains
