"""An index on disk, which is one pool: all its pages are scored."""

from collections import defaultdict

import numpy as np

from sitebee.indexing.engines.query_parts import Filter, PageVersion, Pattern, SiteCount
from sitebee.indexing.engines.whoosh.reader import WhooshReader
from sitebee.indexing.page.fields import VERSION
from sitebee.indexing.segment.snapshot import Snapshot
from sitebee.search.query.plan import Plan
from sitebee.search.query.ranges import Scales
from sitebee.search.rank.retrieve.matching import PatternFinder
from sitebee.search.rank.retrieve.pools import IndexView, Pool, Request, Shortlist
from sitebee.search.rank.scoring import Scorer
from sitebee.search.rank.weights import Weights


class LocalIndex:
    def __init__(self, reader: WhooshReader, *, masked: bool) -> None:
        self._reader, self._masked = reader, masked
        self._view: _LocalView | None = None

    def latest(self, query: str = "") -> IndexView:
        view, snapshot = self._view, self._reader.snapshot()
        snapshot = snapshot.for_visitors if self._masked else snapshot
        if view is None or view.words is not snapshot:
            self._view = view = _LocalView(snapshot)
        return view

    def close(self) -> None:
        self._reader.close()
        self._view = None


class _LocalView:
    def __init__(self, snapshot: Snapshot) -> None:
        self.words = self._snapshot = snapshot
        self._scorer = Scorer(snapshot, Weights())

    def shortlist(self, plan: Plan, request: Request) -> Shortlist:
        return Shortlist([Pool(self._scorer, request.start, request.end, request.sort)])

    def scales(self) -> Scales:
        return self._snapshot.fields.scales

    def has_value(self, wanted: Filter) -> bool:
        return self._snapshot.fields.has(wanted.field, wanted.value)

    def show_only(self, snapshot: Snapshot, docs: list[int]) -> None:
        """Every text is at hand."""

    def urls_with(self, pattern: Pattern) -> list[str]:
        docs = PatternFinder(self._snapshot).find(pattern).docs
        return [self._snapshot.card(doc)[0] for doc in docs.tolist()]

    def versions(self, snapshot: Snapshot, docs: list[int]) -> list[list[PageVersion]]:
        if snapshot.group_numbers is None or not snapshot.group_numbers[docs].any():
            return []
        ranks, is_copy = snapshot.column("version_rank"), snapshot.column("is_copy")
        return [
            [
                PageVersion(labels[0], snapshot.card(other)[0], ranks.item(other), bool(is_copy.item(other)))
                for other in snapshot.in_group_of(doc)
                if (labels := snapshot.fields.of_doc(other).get(VERSION))
            ]
            for doc in docs
        ]

    def sites(self) -> list[SiteCount]:
        snapshot, ranks = self._snapshot, self._snapshot.column("version_rank")
        hosts, host_of = snapshot.labelled("site")
        docs, field = np.flatnonzero(snapshot.live), snapshot.fields.values(VERSION)
        versions: defaultdict[int, dict[str, int]] = defaultdict(dict)
        firsts = np.unique(field.docs, return_index=True)[1]  # a page goes by the first of its versions
        for doc, number in zip(field.docs[firsts].tolist(), field.numbers[firsts].tolist(), strict=True):
            known, label = versions[host_of.item(doc)], field.values[number]
            known[label] = max(known.get(label, 0), ranks.item(doc))
        counts = snapshot.hits_by_number(docs, host_of[docs]).tolist()
        return [SiteCount(hosts[at], count, versions[at]) for at, count in enumerate(counts) if count]
