"""The total, the facets and each site's share, counted from the matches in a whole index."""

from functools import partial

import numpy as np

from sitebee.indexing.engines.query_parts import sites_of
from sitebee.indexing.page.fields import MAX_FACETS, SINGLE, facet_names
from sitebee.indexing.runtime.arrays import Array
from sitebee.indexing.segment.snapshot import Snapshot
from sitebee.search.rank.rerank import Ranking
from sitebee.search.rank.retrieve.pools import Counts, Request
from sitebee.search.results import FACET_VALUES


def count(ranking: Ranking, request: Request) -> Counts:
    snapshot, matches, by_facet = ranking.scorer.snapshot, ranking.matches, None
    if request.facets:
        docs, complete = matches.listing or (matches.docs, matches.complete)
        docs = docs[complete] if request.sort == "date" and matches.complete.all() and complete.any() else docs
        is_listed = np.zeros(snapshot.size, bool)
        is_listed[docs] = True
        names = facet_names(snapshot.fields.commonest_names(is_listed, MAX_FACETS))
        by_facet = {name: _facet(snapshot, name, docs, is_listed) for name in names}
        by_facet = {name: counts for name, counts in by_facet.items() if counts or name in SINGLE}
    return Counts(len(matches.docs), by_facet, None if ranking.sites is None else partial(_on_same_site, ranking.sites))


def _facet(snapshot: Snapshot, name: str, docs: Array, is_listed: Array) -> dict[str, int]:
    """The commonest values among these URLs, each with the total that a filter for it would give."""
    if name in SINGLE:
        values, numbers = snapshot.labelled(name)
        numbers = numbers.take(docs)
    else:
        field = snapshot.fields.values(name)
        own = is_listed[field.docs]
        values, docs, numbers = field.values, field.docs[own], field.numbers[own]
    counts = snapshot.hits_by_number(docs, numbers)
    used = counts.nonzero()[0]
    if name in SINGLE:  # ties go by alphabet, which is the order that a field's values are in already
        used = np.array(sorted(used.tolist(), key=values.__getitem__), np.intp)
    commonest = [at for at in used[(-counts[used]).argsort(kind="stable")[: FACET_VALUES + 1]].tolist() if values[at]]
    found = {values[at]: int(counts[at]) for at in commonest[:FACET_VALUES]}
    if name == "site" and len(used) > 1:
        endings = tuple(found)
        related = [
            (at, values[at])
            for at in used.tolist()
            if values[at].partition(":")[0].endswith(endings) or values[at].endswith(endings)
        ]
        for site in found:
            if len(hosts := [at for at, host in related if site in host and site in sites_of(host)]) > 1:
                within = docs[np.isin(numbers, hosts)]
                found[site] = int(snapshot.hits_by_number(within, np.zeros(len(within), np.intp))[0])
    return dict(sorted(found.items(), key=lambda entry: -entry[1]))


def _on_same_site(sites: Array, snapshot: Snapshot, docs: Array) -> list[int]:
    counts: list[int] = np.bincount(sites)[snapshot.labelled("site")[1][docs]].tolist()
    return counts
