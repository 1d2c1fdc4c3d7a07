"""Retrieval by meaning: the pages that are hits though the words did not find them."""

from functools import partial, reduce

import numpy as np

from sitebee.indexing.runtime.arrays import Array
from sitebee.indexing.segment.snapshot import Snapshot
from sitebee.search.query.plan import Plan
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
    """Filters and exclusions play no part in the choice, so they only ever take hits away.

    A cluster has counted its matches already, and gets no more.
    """
    snapshot, question, values = pool.scorer.snapshot, similarities.question, similarities.of_best_passage
    essential = [entry.postings.docs for entry in matches.by_clause if entry.clause.is_essential]
    is_name = question.length <= _LONGEST_NAME and not question.ignores_correction
    is_found_name = is_name and len(reduce(partial(np.intersect1d, assume_unique=True), essential))
    # A model gives random letters a vector too, which is near whatever else it cannot read.
    is_nonsense = not (question.is_readable or any(map(len, essential)))
    if is_found_name or is_nonsense or matches.cut_short or pool.clauses is not None:
        return np.zeros(0, np.intp)
    least = float(np.interp(np.log(snapshot.page_count), np.log(_PAGE_COUNTS), _LEAST))
    related = np.flatnonzero(values >= least - _BEHIND_BEST * (snapshot.group_numbers is not None))
    for entry in matches.by_clause:
        if entry.clause.is_required:
            related = related[np.isin(related, entry.postings.docs)]
    docs = np.setdiff1d(_most_similar(snapshot, related, values, least), matches.docs, assume_unique=True)
    passing = PatternFinder(snapshot).allowed(plan, docs)
    return docs if passing is None else docs[passing]


def _most_similar(snapshot: Snapshot, related: Array, values: Array, least: float) -> Array:
    """Of each site in each language, since a search is often kept to one of those."""
    (languages, language_of), site_of = snapshot.labelled("language"), snapshot.labelled("site")[1]
    scopes = site_of[related].astype(np.int64) * len(languages) + language_of[related]
    # A page's versions count once and come in together, so that the current one is shown even if it falls just short.
    sets = -1 - related
    if snapshot.group_numbers is not None:
        sets = np.where(snapshot.group_numbers[related] > 0, snapshot.group_numbers[related], sets)
    order = np.lexsort((snapshot.column("page_id")[related], -values[related], scopes))
    order = order[np.sort(np.unique(sets[order], return_index=True)[1])]
    similarity, best = values[related[order]], scopes[order].searchsorted(scopes[order])
    is_near = similarity >= np.maximum(similarity[best] - _BEHIND_BEST, least)
    is_chosen = (np.arange(len(order)) - best < _MOST_ADMITTED) & is_near
    chosen: Array = related[np.isin(sets, sets[order[is_chosen]])]
    return chosen
