"""Retrieval by meaning: the pages that are hits though the words did not find them."""

import numpy as np

from sitebee.indexing.arrays import Array
from sitebee.indexing.segment.snapshot import Snapshot
from sitebee.search.query.planner import Plan
from sitebee.search.rank.copies import with_passing_address
from sitebee.search.rank.matches import Matches
from sitebee.search.rank.retrieve.matching import PatternFinder
from sitebee.search.rank.retrieve.pools import Pool
from sitebee.search.rank.similarities import RELATED, Similarities

# The more pages, the more similar the nearest is by chance. So the least for a hit rises with their logarithm.
_PAGE_COUNTS, _LEAST = (30, 2000), (RELATED, 0.42)
_BEHIND_BEST = 0.12  # how much less similar than the most similar page a hit may be
_MOST_ADMITTED = 10
_LONGEST_NAME = 2  # words


def by_meaning(pool: Pool, plan: Plan, similarities: Similarities, matches: Matches) -> Array:
    """They meet every condition of the query. A cluster has counted its matches already, and gets no more."""
    snapshot, question, values = pool.scorer.snapshot, similarities.question, similarities.of_best_passage
    is_found_name = question.length <= _LONGEST_NAME and matches.complete.any() and not question.ignores_correction
    # A model gives random letters a vector too, which is near whatever else it cannot read.
    is_nonsense = not (question.is_readable or len(matches.docs))
    if is_found_name or is_nonsense or matches.cut_short or pool.clauses is not None:
        return np.zeros(0, np.intp)
    least = np.interp(np.log(snapshot.page_count), np.log(_PAGE_COUNTS), _LEAST)
    related = _allowed(snapshot, plan, matches, np.flatnonzero(values >= least))
    docs: Array = related[values[related] >= values[related].max(initial=0) - _BEHIND_BEST]
    docs = docs[~np.isin(docs, matches.docs)]
    docs = docs[np.lexsort((snapshot.column("page_id")[docs], -values[docs]))]
    if (sets := snapshot.copy_sets) is None:
        return docs[:_MOST_ADMITTED]
    # A page's versions count once and come in together, so that the current one is shown.
    keys = np.where(sets > 0, sets, -1 - np.arange(len(sets)))
    chosen = list(dict.fromkeys(keys[docs].tolist()))[:_MOST_ADMITTED]
    return np.setdiff1d(related[np.isin(keys[related], chosen)], matches.docs)


def _allowed(snapshot: Snapshot, plan: Plan, matches: Matches, docs: Array) -> Array:
    for entry in matches.by_clause:
        if entry.clause.is_required:
            docs = docs[np.isin(docs, entry.postings.docs)]
    if (passing := PatternFinder(snapshot).allowed(plan, docs)) is not None:
        docs = docs[passing]
    return with_passing_address(snapshot, docs, plan.filters) if plan.filters else docs
