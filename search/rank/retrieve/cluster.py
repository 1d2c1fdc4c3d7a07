"""An index in OpenSearch, which counts the matches and picks the candidates that make the pools."""

from functools import partial

from msgspec.structs import replace

from sitebee.indexing.arrays import Array
from sitebee.indexing.engines.opensearch import fitting
from sitebee.indexing.engines.opensearch.queries import Selection
from sitebee.indexing.engines.opensearch.reader import DEEPEST_HIT, Candidates, OpenSearchReader, OpenSearchView
from sitebee.indexing.engines.query_parts import PageVersion, Pattern, SiteCount, WeightedClause
from sitebee.indexing.fields import SINGLE, facet_names
from sitebee.indexing.segment.snapshot import Snapshot
from sitebee.search.query import budget
from sitebee.search.query.planner import Plan
from sitebee.search.query.term_weights import least_coverage, name_weights, weigh
from sitebee.search.rank.rerank import SITES_PROMOTED
from sitebee.search.rank.retrieve.pools import Counts, IndexView, Pool, Request, Shortlist
from sitebee.search.rank.scoring import Scorer
from sitebee.search.rank.weights import Weights
from sitebee.search.results import FACET_VALUES

# These are ranked by our scores. Later hits keep the engine's order.
CANDIDATES = 50


class ClusterIndex:
    def __init__(self, reader: OpenSearchReader) -> None:
        self._reader = reader

    def latest(self) -> IndexView:
        return _ClusterView(self._reader.view())

    def close(self) -> None:
        self._reader.close()


class _ClusterView:
    def __init__(self, engine: OpenSearchView) -> None:
        self.words = self._engine = engine
        self._weights = Weights()

    def shortlist(self, plan: Plan, request: Request) -> Shortlist:
        engine = self._engine
        # The engine may be asked less than the query says. Retrieval then holds its candidates to all of it.
        asked = fitting.alternatives([clause.patterns for clause in plan.clauses])
        clauses = weigh(plan, engine.frequencies(asked), engine.totals().page_count, self._weights)
        sent = [replace(clause, patterns=patterns) for clause, patterns in zip(clauses, asked, strict=True)]
        if not (plan.only_filters or any(clause.weight for clause in sent if clause.makes_match)):
            return Shortlist([], Counts(0, {name: {} for name in SINGLE} if request.facets else None))
        selection = self._selection(plan, sent, request)
        found = engine.count(selection, facet_names(engine.totals().fields) if request.facets else (), FACET_VALUES)
        counts = Counts(
            total=found.total,
            facets=found.facets if request.facets else None,
            on_same_site=partial(self._on_same_site, selection) if found.site_count > 1 else None,
        )
        terms = _terms(plan)
        wanted_end = min(request.end, found.total)
        lookups = len(terms) + budget.LOOKUPS_PER_CLAUSE * len(clauses)
        end = min(wanted_end, request.start + max(budget.CANDIDATE_LOOKUPS // max(lookups, 1), CANDIDATES))
        sites = SITES_PROMOTED if found.site_count > 1 else 0
        pools = self._pools(selection, clauses, terms, replace(request, end=end), sites)
        is_whole = (
            sent == clauses and set(selection.excluded) == set(plan.excluded) and selection.filters == plan.filters
        )
        return Shortlist(pools, counts, cut_short=not is_whole or min(end, DEEPEST_HIT) < wanted_end)

    def urls_with(self, pattern: Pattern) -> list[str]:
        return self._engine.urls_with(pattern)

    def versions(self, snapshot: Snapshot, docs: list[int]) -> list[list[PageVersion]]:
        groups = snapshot.column("group")[docs].tolist()
        found = self._engine.versions(groups)
        return [found.get(group, []) for group in groups]

    def sites(self) -> list[SiteCount]:
        return self._engine.sites()

    def _selection(self, plan: Plan, clauses: list[WeightedClause], request: Request) -> Selection:
        engine, deciding = self._engine, [clause for clause in clauses if clause.makes_match]
        excluded, filters = fitting.conditions(plan.excluded, plan.filters)
        selection = Selection(
            clauses=clauses,
            least_coverage=least_coverage(clauses, engine.best_coverage(deciding)) if len(deciding) > 1 else 0,
            excluded=excluded,
            filters=filters,
            names=name_weights(plan, clauses, engine.totals().stemmers, self._weights),
        )
        complete = selection._replace(only_complete=True)
        return complete if request.sort == "date" and engine.count(complete, (), 0).total else selection

    def _pools(
        self, selection: Selection, clauses: list[WeightedClause], terms: set[str], request: Request, sites: int
    ) -> list[Pool]:
        """The leading candidates, and then those that follow them in the engine's order, as far as each is needed.

        The best page of each of the leading `sites` sites is among the leaders.
        """
        pools, start, end, leaders, by_date = [], request.start, request.end, [], request.sort == "date"
        if start < end and not by_date:
            head = self._engine.best(selection, CANDIDATES, sites=sites)
            leaders = head.copy_sets
            if start < len(leaders):
                pools.append(Pool(self._scorer(head, terms), start, end, "relevance", clauses))
            start, end = max(start - len(leaders), 0), end - len(leaders)
        if start < end:
            tail = self._engine.in_order(selection, start, end, after=leaders, by_date=by_date)
            pools.append(Pool(self._scorer(tail, terms), 0, end - start, "as given", clauses))
        return pools

    def _scorer(self, candidates: Candidates, terms: set[str]) -> Scorer:
        return Scorer(self._engine.snapshot(candidates, terms), self._weights, self._engine.totals())

    def _on_same_site(self, selection: Selection, snapshot: Snapshot, docs: Array) -> list[int]:
        hosts, host_of = snapshot.labelled("site")
        sites = [hosts[number] for number in host_of[docs].tolist()]
        counts = self._engine.hits_by_site(selection, sorted(set(sites)))
        return [max(counts.get(site, 1), 1) for site in sites]


def _terms(plan: Plan) -> set[str]:
    patterns = [*plan.excluded, *(pattern for clause in plan.clauses for pattern in clause.patterns)]
    return {stem for pattern in patterns for _, term in pattern.terms for stem in term}
