"""The total, the facets and each site's share, counted from the matches in a whole index."""

from functools import partial

import numpy as np

from sitebee.indexing.arrays import Array
from sitebee.indexing.segment.snapshot import Snapshot
from sitebee.search.rank.rerank import Ranking
from sitebee.search.rank.retrieve.pools import Counts
from sitebee.search.results import FACET_VALUES, FACETS


def count(ranking: Ranking, *, facets: bool) -> Counts:
    snapshot, docs = ranking.scorer.snapshot, ranking.matches.docs
    by_facet = {name: _facet(snapshot, name, docs) for name in FACETS} if facets else None
    return Counts(len(docs), by_facet, None if ranking.sites is None else partial(_on_same_site, ranking.sites))


def _facet(snapshot: Snapshot, name: str, docs: Array) -> dict[str, int]:
    """The commonest values among the docs."""
    labels, numbers = snapshot.labelled(name)
    counts = np.bincount(numbers.take(docs))
    used = counts.nonzero()[0]
    commonest = used[(-counts[used]).argsort(kind="stable")[:FACET_VALUES]]
    return {labels[at]: int(counts[at]) for at in commonest.tolist() if labels[at]}


def _on_same_site(sites: Array, snapshot: Snapshot, docs: Array) -> list[int]:
    counts: list[int] = np.bincount(sites)[snapshot.labelled("site")[1][docs]].tolist()
    return counts
