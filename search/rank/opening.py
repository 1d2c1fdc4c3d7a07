"""How early in a page's text the query's words first stand. A page tends to begin by saying what it is about."""

import numpy as np

from sitebee.indexing.runtime.arrays import Array
from sitebee.indexing.segment.posting_marks import FLAGS, IS_COMMENT, POSITION_SHIFT
from sitebee.indexing.segment.snapshot import Snapshot
from sitebee.search.rank.matches import ClausePostings, Matches
from sitebee.search.rank.scoring import Scorer
from sitebee.search.rank.term_weights import word_count

_LAST_POSITION = 2 ** (32 - POSITION_SHIFT) - 1  # of a segment


def opening_gains(scorer: Scorer, matches: Matches, docs: Array) -> Array:
    clauses = matches.clauses
    gains = scorer.opening_gains(first_positions(scorer.snapshot, matches.by_clause, docs), word_count(clauses))
    totals: Array = np.dot([clause.weight for clause in clauses], gains)
    return totals


def best_opening_gain(scorer: Scorer, matches: Matches) -> float:
    """That of a page which begins with the query."""
    weight = sum([clause.weight for clause in matches.clauses])
    return weight * float(scorer.opening_gains(np.zeros(1), word_count(matches.clauses))[0])


def first_positions(snapshot: Snapshot, by_clause: list[ClausePostings], docs: Array) -> Array:
    """A row for each clause: how many positions of each doc's text come before it. Infinite if the text lacks it."""
    lists = [
        (row, segment, occurrences)
        for row, entry in enumerate(by_clause)
        for segment, occurrences in entry.postings.occurrences
        if len(occurrences)
    ]
    if not lists:
        return np.full((len(by_clause), len(docs)), np.inf)
    rows, segments, _ = zip(*lists, strict=True)
    # A page's first passage is its title.
    starts, bases = snapshot.passage_starts[snapshot.first_passages[docs] + 1], np.array(snapshot.position_bases)
    wanted = (np.minimum(np.maximum(starts - bases[:, None], 0), _LAST_POSITION) << POSITION_SHIFT).astype(np.uint32)
    found = np.array([own.take(own.searchsorted(wanted[segment]), mode="clip") for _, segment, own in lists])
    positions = (found >> POSITION_SHIFT) + bases.take(segments)[:, None]
    is_inside = (positions >= starts) & (positions < snapshot.doc_starts[docs + 1])
    is_inside &= ~IS_COMMENT[found & FLAGS]
    distances = np.where(is_inside, positions - starts, np.inf)
    if rows == tuple(range(len(by_clause))):  # one list for each clause
        return distances
    firsts = np.full((len(by_clause), len(docs)), np.inf)
    bounds = [at for at, row in enumerate(rows) if not at or row != rows[at - 1]]
    firsts[list(dict.fromkeys(rows))] = np.minimum.reduceat(distances, bounds)
    return firsts
