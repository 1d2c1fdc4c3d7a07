"""What retrievers find in one snapshot, and what the later stages of ranking pass on."""

from typing import NamedTuple

import msgspec
import numpy as np

from sitebee.indexing.engines.query_parts import WeightedClause
from sitebee.indexing.runtime.arrays import Array
from sitebee.indexing.segment.snapshot import Postings


class ClausePostings(msgspec.Struct, gc=False):
    clause: WeightedClause
    postings: Postings
    by_pattern: list[Postings]


class Listing(NamedTuple):
    """Every URL that matches and passes the filters, before each group is made one hit."""

    docs: Array
    complete: Array


class Matches(msgspec.Struct, gc=False, kw_only=True):
    """The pages that match. Their arrays run in parallel, and an index into them is a place."""

    by_clause: list[ClausePostings]
    docs: Array  # ascending
    relevance: Array  # the sum of a page's gains
    factor: Array  # what that sum is multiplied by
    complete: Array  # it has every word
    cut_short: bool = False  # the budget did not cover every page
    shown_docs: Array | None = None  # the doc to show for each, if any is an exact copy
    listing: Listing | None = None

    @property
    def shown(self) -> Array:
        return self.docs if self.shown_docs is None else self.shown_docs

    @property
    def clauses(self) -> list[WeightedClause]:
        return [entry.clause for entry in self.by_clause]

    def where(self, chosen: Array) -> "Matches":
        at = chosen.nonzero()[0] if chosen.dtype == bool else chosen
        return Matches(
            by_clause=self.by_clause,
            docs=self.docs[at],
            relevance=self.relevance[at],
            factor=self.factor[at],
            complete=self.complete[at],
            cut_short=self.cut_short,
            shown_docs=None if self.shown_docs is None else self.shown_docs[at],
            listing=self.listing,
        )


class Gains(msgspec.Struct, gc=False):
    """What a further retriever adds to the relevance of some docs. They may repeat, in any order."""

    docs: Array
    values: Array

    def of(self, docs: Array) -> Array:
        """The sum for each of these ascending docs, of which there is at least one."""
        at = docs.searchsorted(self.docs)
        is_among = docs.take(at, mode="clip") == self.docs
        return np.bincount(at, self.values * is_among, len(docs))[: len(docs)]
