"""Which passage of each hit to show."""

import numpy as np
from msgspec.structs import replace

from sitebee.indexing.arrays import spread
from sitebee.indexing.segment.posting_marks import POSITION_SHIFT
from sitebee.indexing.segment.snapshot import Postings, Snapshot
from sitebee.search.rank.matches import ClausePostings
from sitebee.search.rank.passage_scan import BestPassage, PassageScan
from sitebee.search.rank.rerank import Ranking


def best_passages(ranking: Ranking, docs: list[int]) -> list[BestPassage]:
    snapshot, by_clause, scan = ranking.scorer.snapshot, ranking.matches.by_clause, ranking.scan
    if not (scan and scan.covers(docs)):
        scan = PassageScan(snapshot, by_clause, docs)
    return _among_shown(snapshot, by_clause, docs, scan.best(docs))


def _among_shown(
    snapshot: Snapshot, by_clause: list[ClausePostings], docs: list[int], bests: list[BestPassage]
) -> list[BestPassage]:
    """Where the best passage is hidden, choose again as if the hidden passages held none of the words."""
    is_hidden, firsts = snapshot.column("passage_is_hidden"), snapshot.first_passages
    again = sorted(doc for doc, best in zip(docs, bests, strict=True) if is_hidden.item(best.passage))
    if not again:
        return bests
    hidden = np.concatenate([firsts[doc] + is_hidden[firsts[doc] : firsts[doc + 1]].nonzero()[0] for doc in again])
    edges = snapshot.passage_starts[[hidden, hidden + 1]]

    def shown(postings: Postings) -> Postings:
        kept = []
        for segment, occurrences in postings.occurrences:
            base, end = snapshot.position_bases[segment : segment + 2]
            own = (edges.clip(base, end) - base << POSITION_SHIFT).astype(np.uint32)
            starts, ends = occurrences.searchsorted(own)
            kept.append((segment, np.delete(occurrences, spread(starts, ends - starts))))
        return replace(postings, occurrences=kept)

    by_clause = [replace(entry, by_pattern=list(map(shown, entry.by_pattern))) for entry in by_clause]
    better = dict(zip(again, PassageScan(snapshot, by_clause, again).best(again), strict=True))
    return [better.get(doc, best) for doc, best in zip(docs, bests, strict=True)]
