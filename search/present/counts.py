"""The total, the facets and each site's share, counted from the matches in a whole index."""

from collections.abc import Mapping
from functools import partial
from itertools import pairwise

import numpy as np

from sitebee.indexing.engines.query_parts import Bounds, sites_of
from sitebee.indexing.page.fields import MAX_FACETS, SINGLE, facet_names
from sitebee.indexing.runtime.arrays import Array
from sitebee.indexing.segment.snapshot import Snapshot
from sitebee.search.bands import Edges, ranges_of
from sitebee.search.rank.rerank import Ranking
from sitebee.search.rank.retrieve.pools import Counts, Request


def count(ranking: Ranking, request: Request) -> Counts:
    snapshot, matches, by_facet = ranking.scorer.snapshot, ranking.matches, None
    ranges = {}
    if request.facets:
        docs, complete = matches.listing or (matches.docs, matches.complete)
        docs = docs[complete] if request.sort != "relevance" and matches.complete.all() and complete.any() else docs
        is_listed = np.zeros(snapshot.size, bool)
        is_listed[docs] = True
        names = facet_names(snapshot.fields.commonest_names(is_listed, MAX_FACETS))
        by_facet = {name: _facet(snapshot, name, docs, is_listed, request.facet_size(name)) for name in names}
        by_facet = {name: counts for name, counts in by_facet.items() if counts or name in SINGLE}
        if within := {name: bounds for name, bounds in request.ranges.items() if name in by_facet}:
            ranges = ranges_of(_ListedAmounts(snapshot, within, is_listed), snapshot.fields.scales, within)
    on_same_site = None if ranking.sites is None else partial(_on_same_site, ranking.sites)
    total = len(matches.docs)
    return Counts(total, by_facet, on_same_site, ranges, partial=total - int(np.count_nonzero(matches.complete)))


class _ListedAmounts:
    def __init__(self, snapshot: Snapshot, within: Mapping[str, Bounds], is_listed: Array) -> None:
        self._snapshot = snapshot
        self._fields = {name: snapshot.fields.amounts(name, bounds.bases) for name, bounds in within.items()}
        self._places = {}  # in each field's amounts
        for name, field in self._fields.items():
            own = field.between(within[name].low, within[name].high)
            self._places[name] = is_listed.take(field.docs[own]).nonzero()[0] + own.start

    def extents(self) -> dict[str, tuple[float, float]]:
        found = ((name, self._fields[name].amounts, places) for name, places in self._places.items() if len(places))
        return {name: (amounts.item(places[0]), amounts.item(places[-1])) for name, amounts, places in found}

    def values_between(self, edges: Edges) -> dict[str, list[int]]:
        return {name: list(map(len, self._cut(name, edges))) for name in edges}

    def hits_between(self, edges: Edges) -> dict[str, list[int]]:
        return {name: [self._hits(name, places) for places in self._cut(name, edges)] for name in edges}

    def _cut(self, name: str, edges: Edges) -> list[Array]:
        places = self._places[name]
        cuts = places.searchsorted(self._fields[name].amounts.searchsorted(edges[name])).tolist()
        return [places[start:end] for start, end in pairwise([0, *cuts, len(places)])]

    def _hits(self, name: str, places: Array) -> int:
        field = self._fields[name]
        if field.has_one_each and self._snapshot.group_numbers is None:
            return len(places)
        is_among = np.zeros(self._snapshot.size, bool)
        is_among[field.docs[places]] = True
        return _hits_among(self._snapshot, is_among.nonzero()[0])


def _hits_among(snapshot: Snapshot, docs: Array) -> int:
    return int(snapshot.hits_by_number(docs, np.zeros(len(docs), np.intp)).sum())


def _facet(snapshot: Snapshot, name: str, docs: Array, is_listed: Array, size: int) -> dict[str, int]:
    """The commonest values among these URLs, each with the total that a filter for it would give."""
    if name in SINGLE:
        values, numbers = snapshot.labelled(name)
        numbers = numbers.take(docs)
    else:
        field = snapshot.fields.values(name)
        own = is_listed.take(field.docs).nonzero()[0]
        values, docs, numbers = field.values, field.docs.take(own), field.numbers.take(own)
    counts = snapshot.hits_by_number(docs, numbers)
    used = (counts > 0).nonzero()[0]
    if name in SINGLE:  # ties go by alphabet, which is the order that a field's values are in already
        used = np.array(sorted(used.tolist(), key=values.__getitem__), np.intp)
    commonest = [at for at in used[_highest(counts[used], size + 1)].tolist() if values[at]]
    found = {values[at]: int(counts[at]) for at in commonest[:size]}
    if name == "site" and len(used) > 1:
        endings = tuple(found)
        related = [
            (at, values[at])
            for at in used.tolist()
            if values[at].partition(":")[0].endswith(endings) or values[at].endswith(endings)
        ]
        for site in found:
            if len(hosts := [at for at, host in related if site in host and site in sites_of(host)]) > 1:
                found[site] = _hits_among(snapshot, docs[np.isin(numbers, hosts)])
    return dict(sorted(found.items(), key=lambda entry: -entry[1]))


def _highest(counts: Array, size: int) -> Array:
    """The places of the highest counts, in order. Of equals, the first."""
    places = np.arange(min(len(counts), size))
    if len(counts) > size:
        # Sorting all would take long for a field in which each page has a value of its own.
        least = len(reaching := np.bincount(counts)[::-1].cumsum()) - 1 - reaching.searchsorted(size)
        above = (counts > least).nonzero()[0]
        places = np.append(above, (counts == least).nonzero()[0][: size - len(above)])
    highest: Array = places[(-counts[places]).argsort(kind="stable")]
    return highest


def _on_same_site(sites: Array, snapshot: Snapshot, docs: Array) -> list[int]:
    counts: list[int] = np.bincount(sites)[snapshot.labelled("site")[1][docs]].tolist()
    return counts
