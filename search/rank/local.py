"""One page of results from a plan. An index on disk is scored whole; see cluster.py for one that is not."""

from typing import NamedTuple, Protocol

from sitebee.indexing.arrays import Array
from sitebee.indexing.engines.tree import Pattern
from sitebee.indexing.engines.whoosh.reader import WhooshReader
from sitebee.indexing.segment.snapshot import Snapshot
from sitebee.search.present.explanation import explained
from sitebee.search.present.hits import facet, make_hits
from sitebee.search.query.planner import Plan
from sitebee.search.query.spelling import Words
from sitebee.search.rank import matching, rerank
from sitebee.search.rank.scoring import Matches, Scorer
from sitebee.search.rank.weights import Weights
from sitebee.search.results import FACETS, Hit


class Wish(NamedTuple):
    start: int
    end: int
    by_date: bool
    facets: bool
    snippets: bool
    explain: bool


class Ranked(NamedTuple):
    total: int
    hits: list[Hit]
    facets: dict[str, dict[str, int]] | None
    cut_short: bool = False


class Ranker(Protocol):
    """The index at one commit."""

    @property
    def words(self) -> Words: ...

    def rank(self, plan: Plan, wish: Wish) -> Ranked: ...

    def urls_with(self, pattern: Pattern) -> list[str]: ...


class Index(Protocol):
    def latest(self) -> Ranker: ...

    def close(self) -> None: ...


class LocalIndex:
    def __init__(self, reader: WhooshReader, *, public_only: bool) -> None:
        self._reader, self._public_only = reader, public_only
        self._ranker: _LocalRanker | None = None

    def latest(self) -> Ranker:
        ranker, snapshot = self._ranker, self._reader.snapshot()
        snapshot = snapshot.for_visitors if self._public_only else snapshot
        if ranker is None or ranker.words is not snapshot:
            self._ranker = ranker = _LocalRanker(snapshot)
        return ranker

    def close(self) -> None:
        self._reader.close()
        self._ranker = None


class _LocalRanker:
    def __init__(self, snapshot: Snapshot) -> None:
        self.words = self._snapshot = snapshot
        self._scorer = Scorer(snapshot, Weights())

    def rank(self, plan: Plan, wish: Wish) -> Ranked:
        snapshot, scorer = self._snapshot, self._scorer
        matches = rerank.without_copies(snapshot, scorer.match(plan))
        if wish.by_date and matches.complete.any():
            matches = matches.where(matches.complete)
        hits = []
        if wish.start < min(wish.end, len(matches.docs)):
            sites = sites_if_several(snapshot, matches)
            if wish.by_date:
                order = rerank.by_date(snapshot, matches, wish.end)
            else:
                order = rerank.by_relevance(snapshot, matches, scorer.weights, wish.end, sites)
            order.places = order.places[wish.start :]
            hits = make_hits(scorer, plan, matches, order, sites, snippets=wish.snippets, explain=False)
            hits = explained(hits, scorer, plan, matches, order) if wish.explain else hits
        counts = {name: facet(snapshot, name, matches.docs) for name in FACETS} if wish.facets else None
        return Ranked(len(matches.docs), hits, counts, matches.cut_short)

    def urls_with(self, pattern: Pattern) -> list[str]:
        docs = matching.Finder(self._snapshot).find(pattern).docs
        return [self._snapshot.card(doc)[0] for doc in docs.tolist()]


def sites_if_several(snapshot: Snapshot, matches: Matches) -> Array | None:
    hosts, site_of = snapshot.labelled("site")
    sites = site_of[matches.docs] if len(hosts) > 1 else None
    return sites if sites is not None and (sites != sites[:1]).any() else None
