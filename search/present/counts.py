"""The total, the facets and each site's share, counted from the matches in a whole index."""

from functools import partial

import numpy as np

from sitebee.indexing.arrays import Array
from sitebee.indexing.engines.query_parts import sites_of
from sitebee.indexing.fields import SINGLE, facet_names
from sitebee.indexing.segment.snapshot import Snapshot
from sitebee.search.rank.rerank import Ranking
from sitebee.search.rank.retrieve.pools import Counts, Request
from sitebee.search.results import FACET_VALUES


def count(ranking: Ranking, request: Request) -> Counts:
    snapshot, matches, by_facet = ranking.scorer.snapshot, ranking.matches, None
    if request.facets:
        docs, complete = matches.listing or (matches.docs, matches.complete)
        docs = docs[complete] if request.sort == "date" and matches.complete.all() and complete.any() else docs
        by_facet = {name: _facet(snapshot, name, docs) for name in facet_names(snapshot.totals().fields)}
        by_facet = {name: counts for name, counts in by_facet.items() if counts or name in SINGLE}
    return Counts(len(matches.docs), by_facet, None if ranking.sites is None else partial(_on_same_site, ranking.sites))


def _facet(snapshot: Snapshot, name: str, docs: Array) -> dict[str, int]:
    """The commonest values among these addresses, each with the total that a filter for it would give."""
    if name in SINGLE:
        values, numbers = snapshot.labelled(name)
        numbers = numbers.take(docs)
    else:
        field, is_listed = snapshot.fields.values(name), np.zeros(snapshot.size, bool)
        is_listed[docs] = True
        own = is_listed[field.docs]
        values, docs, numbers = field.values, field.docs[own], field.numbers[own]
    counts = snapshot.hits_by_number(docs, numbers)
    used = counts.nonzero()[0]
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
