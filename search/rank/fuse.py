"""One score for each page, from what the retrievers found and from the page's own standing."""

from collections.abc import Iterable

from msgspec.structs import replace

from sitebee.indexing.runtime.arrays import Array
from sitebee.search.rank.matches import Gains, Matches
from sitebee.search.rank.scoring import Scorer


def fuse(scorer: Scorer, by_words: Matches, others: Iterable[Gains]) -> Matches:
    """Words decide which pages match. The other retrievers add to their relevance."""
    docs, relevance = by_words.docs, by_words.relevance
    for gains in others:
        if len(docs) and len(gains.docs):
            relevance = relevance + gains.of(docs)
    return replace(by_words, relevance=relevance, factor=scorer.page_factors[docs] * by_words.factor)


def final_scores(relevance: Array, factor: Array) -> Array:
    """From 0 to 1."""
    raw = relevance * factor
    scores: Array = raw / (1 + raw)
    return scores
