"""An index on disk, which is one pool: all its pages are scored."""

from sitebee.indexing.engines.query_parts import Pattern
from sitebee.indexing.engines.whoosh.reader import WhooshReader
from sitebee.indexing.segment.snapshot import Snapshot
from sitebee.search.query.planner import Plan
from sitebee.search.rank.retrieve.matching import PatternFinder
from sitebee.search.rank.retrieve.pools import IndexView, Pool, Request, Shortlist
from sitebee.search.rank.scoring import Scorer
from sitebee.search.rank.weights import Weights


class LocalIndex:
    def __init__(self, reader: WhooshReader, *, public_only: bool) -> None:
        self._reader, self._public_only = reader, public_only
        self._view: _LocalView | None = None

    def latest(self) -> IndexView:
        view, snapshot = self._view, self._reader.snapshot()
        snapshot = snapshot.for_visitors if self._public_only else snapshot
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

    def urls_with(self, pattern: Pattern) -> list[str]:
        docs = PatternFinder(self._snapshot).find(pattern).docs
        return [self._snapshot.card(doc)[0] for doc in docs.tolist()]
