"""What one posting, name or section gains a page, by BM25F, and the factor that the page brings itself."""

from typing import NamedTuple

import numpy as np

from sitebee.indexing.engines.query_parts import Totals
from sitebee.indexing.runtime.arrays import Array
from sitebee.indexing.segment.posting_marks import COUNT_OF_KIND, TextField, flag_table
from sitebee.indexing.segment.sections import LINK_SHIFT, TITLE_LENGTHS
from sitebee.indexing.segment.snapshot import Postings, Snapshot
from sitebee.search.query.plan import Plan, Role
from sitebee.search.rank.weights import Weights

_USUAL_LENGTH, _LONGEST = 1000, 3  # words on a page, and the multiple of that past which length makes no difference
_USUAL_SECTION = 100  # words. One that is shorter is no better for it
_KANA_SHARE = 0.2  # of a word. A clause in kana is only an ending, or one of the pairs that make up a word
_KEYWORDS, _QUESTION = 3, 5  # words in a query, with its stop words
# A section's words are nearer to equal than a page's, since rarity among pages says little within one.
_EVENING = 0.75
_ALL_TOGETHER = 1.5  # a power, by which a section with most of the words beats several times one with a few
_LEAST_COUNT = 1e-6  # all that a word has which is only in a page's comments
_COUNTS = flag_table(lambda text_field, kind: COUNT_OF_KIND[kind] / 2 * (text_field < TextField.COMMENT), float)
_HEADING_COUNTS = _COUNTS * flag_table(lambda text_field, kind: text_field > TextField.TITLE, float)
_COUNTS *= flag_table(lambda text_field, kind: text_field != TextField.TITLE, float)
LINK_LEVELS = np.arange(256) >> LINK_SHIFT
_TITLE_LENGTHS = np.maximum((np.arange(256) & TITLE_LENGTHS) - 1, 1)


class SectionCounts(NamedTuple):
    """Of the sections that hold any of a query's words. The first two have a row for each word."""

    counts: Array
    in_title: Array  # of the section's page
    starts: Array  # positions
    lengths: Array
    traits: Array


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
        self.page_factors *= 1 - w.talk_page * column("is_talk")

        # Tables over the 256 combinations of marks.
        title, part, url, heading, definition, *links = ((np.arange(256) >> bit) & 1 for bit in range(8))
        level = sum(links)
        h1 = definition  # a bit that words and names use differently
        counts = w.title_count * (title | part | h1) + w.heading_count * heading + w.link_count * level
        counts[0] = _LEAST_COUNT
        gains = w.url * url + w.heading * heading + w.link * level
        self._field_count, self._field_gain = counts.astype(np.float32), gains.astype(np.float32)
        self._title_gain = np.maximum(w.title * title, w.title_part * (part | h1)).astype(np.float32)
        called = [w.title_name * title, w.heading_name * heading, w.definition_name * definition, w.term_name * part]
        self._name_gain = (np.maximum.reduce(called) + w.url_name * url + w.link_name * level).astype(np.float32)

        self.section_counts = _COUNTS + w.section_heading * _HEADING_COUNTS  # by an occurrence's flags
        self.start_counts = _COUNTS
        self.nearness = np.array([w.same_passage, w.side_by_side, w.in_order, w.same_heading])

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

    @staticmethod
    def asking(plan: Plan) -> float:
        """From 0 for keywords to 1 for a whole question."""
        labels = [clause.label for clause in plan.clauses if clause.role <= Role.STOP_WORD]
        words = sum([_KANA_SHARE if "\u3040" <= label < "\u3100" else 1 for label in labels])
        return min(max(words - _KEYWORDS, 0) / (_QUESTION - _KEYWORDS), 1)

    def section_gains(self, found: SectionCounts, weights: list[float], in_heading: Array, worth: Array) -> Array:
        """For keywords. The last two are the number and the worth of the query's words in each heading."""
        w, shares = self.weights, [weight**_EVENING for weight in weights]
        lengths = 1 - w.section_b + w.section_b / _USUAL_SECTION * np.maximum(found.lengths, _USUAL_SECTION)
        counts = found.counts / lengths + found.in_title
        gains: Array = np.dot([share / sum(shares) for share in shares], counts / (counts + w.section_k1))
        gains **= _ALL_TOGETHER
        gains *= w.section + w.section_link * LINK_LEVELS[found.traits]
        gains += w.whole_heading * np.minimum(in_heading / _TITLE_LENGTHS[found.traits], 1) * worth
        return gains

    def coverage_factors(self, coverage: Array, words: Array | int) -> Array:
        """The longer a query is, the more of its words are only the asker's way of putting it."""
        factors: Array = coverage.astype(np.float32) ** (
            self.weights.coverage_power / words**self.weights.coverage_easing
        )
        return factors

    def language_factors(self, language: str, docs: Array) -> Array | None:
        """None where the visitor's language makes no difference."""
        languages, numbers = self.snapshot.labelled("language")
        if not language or language not in languages or len(languages) == 1:
            return None
        factors: Array = 1 - self.weights.other_language * (numbers[docs] != languages.index(language))
        return factors

    def name_gains(self, marks: Array) -> Array:
        gains: Array = self._name_gain[marks]
        return gains
