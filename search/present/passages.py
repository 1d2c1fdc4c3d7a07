"""Which passage of each hit to show."""

from bisect import bisect_left

import numpy as np
from msgspec.structs import replace

from sitebee.indexing.arrays import spread
from sitebee.indexing.segment.posting_marks import POSITION_SHIFT
from sitebee.indexing.segment.snapshot import Postings, Snapshot
from sitebee.indexing.text.definitions import AskedName, last_part_key, likeness
from sitebee.search.rank.blend import Blend
from sitebee.search.rank.matches import ClausePostings
from sitebee.search.rank.passage_scan import BestPassage, PassageScan
from sitebee.search.rank.rerank import Ranking

_MOST_NAMESAKES = 200  # on one page


def best_passages(ranking: Ranking, docs: list[int], asked: AskedName | None) -> list[BestPassage]:
    snapshot, by_clause, scan = ranking.scorer.snapshot, ranking.matches.by_clause, ranking.scan
    if not (scan and scan.covers(docs)):
        scan = PassageScan(snapshot, by_clause, docs)
    defining = _defining_passages(snapshot, docs, asked.name) if asked else {}
    bests = _among_shown(snapshot, by_clause, docs, scan.best(docs, defining))
    if not (blend := ranking.blend):
        return bests
    pairs = zip(docs, bests, strict=True)
    return [best if doc in defining else _by_meaning(snapshot, blend, doc, best) for doc, best in pairs]


def _defining_passages(snapshot: Snapshot, docs: list[int], asked: str) -> dict[int, int]:
    """For each doc that defines the name, where it first does so. Zero stands for the page as a whole."""
    sections, firsts, found = snapshot.sections, snapshot.first_passages.data, {}
    keys, key, section_of = snapshot.column("section_name"), last_part_key(asked), sections.of_passage.data
    for doc in docs:
        if not sections.opens[firsts[doc]]:
            continue
        page, last = section_of[firsts[doc]], section_of[firsts[doc + 1] - 1]
        if not (named := (keys[page : last + 1] == key).nonzero()[0][:_MOST_NAMESAKES].tolist()):
            continue
        rating, at = max((likeness(asked, sections.fields(page + at)[0]), -at) for at in named)
        if rating and (at or "." in asked):
            found[doc] = at and bisect_left(section_of, page - at, firsts[doc], firsts[doc + 1])
    return found


def _by_meaning(snapshot: Snapshot, blend: Blend, doc: int, best: BestPassage) -> BestPassage:
    """Where the words did not find the page, or are not in its text, the passage that is most like the question."""
    if best.passage and doc not in blend.admitted:
        return best
    first, end = snapshot.first_passages[doc : doc + 2].tolist()
    number = first + blend.similarities.best_passage(doc)
    # The page may have changed since it was embedded.
    if not first < number < end or number == best.passage or snapshot.column("passage_is_hidden").item(number):
        return best
    return BestPassage(number if number > first + 1 else 0, title_matches=best.title_matches)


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
    better = dict(zip(again, PassageScan(snapshot, by_clause, again).best(again, {}), strict=True))
    return [better.get(doc, best) for doc, best in zip(docs, bests, strict=True)]
