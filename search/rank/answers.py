"""How well each section answers a whole question, beside the other sections of the leading pages."""

from typing import NamedTuple

import numpy as np

from sitebee.indexing.runtime.arrays import Array
from sitebee.indexing.segment.posting_marks import FLAGS
from sitebee.search.rank.occurrences import KEY_SHIFT, PATTERN_BITS, PATTERN_MASK, Occurrences
from sitebee.search.rank.scoring import LINK_LEVELS, Scorer, SectionCounts

_LINK_LEVELS = np.minimum(LINK_LEVELS, 9)  # about twenty pages. More link to a broad topic, and not to an answer
_START = 50  # positions. A section begins by saying what it is about, so a word there counts twice
_PAGE_RARITY = 0.25  # the power of a word's rarity among pages. The rest goes to its rarity among sections


class Yardstick(NamedTuple):
    """It is taken from the leaders once, so that a section scores the same among any other pages."""

    shares: Array  # of the words
    mean_length: float
    k1: float
    best: float  # what the best section gains
    scale: float = 1


def yardstick_of(
    scorer: Scorer, docs: list[int], found: SectionCounts, weights: list[float], best: float, asking: float
) -> Yardstick:
    """By it, the best of these sections gains what the best page scores, whatever the site's scale of links.

    Long pages have most words somewhere, so it takes sections to tell which words are rare.
    """
    snapshot, own = scorer.snapshot, np.array(docs)
    firsts, of_passage = snapshot.first_passages, snapshot.section_spans.of_passage
    sections = max(int((of_passage[firsts[own + 1] - 1] - of_passage[firsts[own]]).sum()), 1)
    having = np.count_nonzero(found.counts, axis=1)
    rarities = np.log1p((sections - having + 0.5) / (having + 0.5))
    shares = rarities ** (1 - _PAGE_RARITY) * np.array(weights) ** _PAGE_RARITY
    length = int((snapshot.doc_starts[own + 1] - snapshot.doc_starts[own]).sum())
    # Any section may mention a question's everyday words, so repeats count for more than they do for keywords.
    w = scorer.weights
    k1 = w.section_k1 + asking * (w.answer_k1 - w.section_k1)
    unscaled = Yardstick(shares / shares.sum(), max(length / sections, 1), k1, w.answer * best)
    return unscaled._replace(scale=unscaled.best / (answer_gains(scorer, unscaled, found).max() or 1))


def answer_gains(scorer: Scorer, yardstick: Yardstick, found: SectionCounts) -> Array:
    """BM25, and more where the site links to the section."""
    w, counts = scorer.weights, found.counts + found.in_title
    saturation = yardstick.k1 * (1 - w.answer_b + w.answer_b / yardstick.mean_length * found.lengths)
    gains: Array = (yardstick.scale * yardstick.shares).dot(counts / (counts + saturation))
    gains *= 1 + w.answer_link * _LINK_LEVELS[found.traits]
    return gains


def counts_in_answer(scorer: Scorer, flags: Array, offsets: Array) -> Array:
    """What each occurrence counts for, this far into its section."""
    counts: Array = scorer.section_counts[flags] + scorer.start_counts[flags] * (offsets < _START)
    return counts


def with_rows(scorer: Scorer, found: SectionCounts, further: Occurrences) -> SectionCounts:
    """Further words are counted in the same sections."""
    keys, size, words = further.keys, len(found.starts), len(further.weights)
    owners = np.maximum(found.starts.searchsorted(keys >> KEY_SHIFT, "right") - 1, 0)
    offsets = (keys >> KEY_SHIFT) - found.starts[owners]
    each = counts_in_answer(scorer, (keys >> PATTERN_BITS) & FLAGS, offsets)
    each *= (offsets >= 0) & (offsets < found.lengths[owners])
    ranks = np.array([rank for rank, _, _ in further.patterns])[keys & PATTERN_MASK]
    counts = np.bincount(ranks * size + owners, each, words * size)[: words * size].reshape(words, size)
    in_title = np.vstack([found.in_title, np.zeros_like(counts, bool)])
    return found._replace(counts=np.vstack([found.counts, counts]), in_title=in_title)
