"""What a search needs of an index, on disk or in a cluster: pools of pages in which to rank."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Literal, Protocol

import msgspec

from sitebee.indexing.engines.query_parts import Bounds, Filter, PageVersion, Pattern, SiteCount, WeightedClause
from sitebee.indexing.runtime.arrays import Array
from sitebee.indexing.segment.snapshot import Snapshot
from sitebee.search.query.plan import Plan
from sitebee.search.query.ranges import Scales, Sort
from sitebee.search.query.spelling import Words
from sitebee.search.rank.boosts import Boosts
from sitebee.search.rank.scoring import Scorer
from sitebee.search.rank.similarities import Comparer
from sitebee.search.results import ALL_FACET_VALUES, FACET_VALUES, Range


class Request(msgspec.Struct, gc=False):
    """Which hits the caller wants, and what with them."""

    start: int
    end: int
    sort: Sort
    facets: bool
    snippets: bool
    explain: bool
    boosts: Boosts | None = None
    meaning: Comparer | None = None
    language: str = ""  # the visitor's
    all_values: Collection[str] = ()  # the fields whose facets are not cut short
    ranges: Mapping[str, Bounds] = {}  # the fields to give a range for, each with the amounts that count
    names_page: bool = False  # whether to say by which filter the first hit is found

    def facet_size(self, name: str) -> int:
        return ALL_FACET_VALUES if name in self.all_values else FACET_VALUES


class Pool(msgspec.Struct, gc=False):
    """Pages that are ranked together. Of their matches, those from `start` to `end` become hits."""

    scorer: Scorer  # which holds the pages' snapshot
    start: int
    end: int
    sort: Sort | Literal["as given"] = "relevance"
    clauses: Sequence[WeightedClause] | None = None  # weighed by the whole index, if the pool is only a part


class Counts(msgspec.Struct, gc=False):
    """Of all of a query's matches."""

    total: int
    facets: dict[str, dict[str, int]] | None
    # For each of some docs, the matches on its site. None if all matches are on one site.
    on_same_site: Callable[[Snapshot, Array], list[int]] | None = None
    ranges: dict[str, Range] = {}
    partial: int = 0  # the matches that lack a word


class Shortlist(msgspec.Struct, gc=False):
    pools: list[Pool]  # in the order of their hits
    counts: Counts | None = None  # None if the one pool is the whole index, so that its matches can be counted
    cut_short: bool = False


class IndexView(Protocol):
    """The index at one commit."""

    @property
    def words(self) -> Words: ...

    def shortlist(self, plan: Plan, request: Request) -> Shortlist: ...

    def scales(self) -> Scales:
        """Of the fields that hold numbers or dates."""

    def has_value(self, wanted: Filter) -> bool:
        """Whether some page has this value, in a field that may have several."""

    def show_only(self, snapshot: Snapshot, docs: list[int]) -> None:
        """Of a pool's docs, only these become hits. A cluster fetches the text of no others."""

    def urls_with(self, pattern: Pattern) -> list[str]: ...

    def versions(self, snapshot: Snapshot, docs: list[int]) -> list[list[PageVersion]]:
        """For each of a pool's docs, every version of its page. Or nothing, if none has a second."""

    def sites(self) -> list[SiteCount]: ...


class Index(Protocol):
    def latest(self, query: str = "") -> IndexView:
        """A cluster looks up the words of the coming query in the same request."""

    def close(self) -> None: ...
