"""One page of results from OpenSearch, which counts the matches and picks candidates. They are ranked here."""

from dataclasses import replace

import numpy as np

from sitebee.indexing.engines.opensearch import fitting
from sitebee.indexing.engines.opensearch.queries import Selection
from sitebee.indexing.engines.opensearch.reader import DEEPEST_HIT, Candidates, OpenSearchReader, OpenSearchView
from sitebee.indexing.engines.tree import Demand, Pattern
from sitebee.search.present.explanation import explained
from sitebee.search.present.hits import FACET_VALUES, make_hits
from sitebee.search.query import budget
from sitebee.search.query.planner import Plan
from sitebee.search.query.term_weights import least_coverage, name_worths, weigh
from sitebee.search.rank import rerank
from sitebee.search.rank.local import Ranked, Ranker, Wish, sites_if_several
from sitebee.search.rank.scoring import Scorer
from sitebee.search.rank.weights import Weights
from sitebee.search.results import FACETS, Hit

# These are ranked by the shared code. Later hits keep the engine's order.
CANDIDATES = 50


class ClusterIndex:
    def __init__(self, reader: OpenSearchReader) -> None:
        self._reader = reader

    def latest(self) -> Ranker:
        return _ClusterRanker(self._reader.view())

    def close(self) -> None:
        self._reader.close()


class _ClusterRanker:
    def __init__(self, view: OpenSearchView) -> None:
        self.words = self._view = view
        self._weights = Weights()

    def rank(self, plan: Plan, wish: Wish) -> Ranked:
        view, totals = self._view, self._view.totals()
        # The engine may be asked less than the query says. Its candidates are then held to all of it here.
        asked = fitting.alternatives([unit.patterns for unit in plan.units])
        demands = weigh(plan, view.frequencies(asked), totals.page_count, self._weights)
        sent = [demand._replace(patterns=patterns) for demand, patterns in zip(demands, asked, strict=True)]
        needed = [demand for demand in sent if demand.is_needed]
        if not (plan.only_filters or any(demand.weight for demand in needed)):
            return Ranked(0, [], {name: {} for name in FACETS} if wish.facets else None)
        least = least_coverage(demands, view.best_coverage(needed)) if len(needed) > 1 else 0
        names = name_worths(plan, demands, totals.stemmers, self._weights)
        selection = Selection(sent, least, *fitting.conditions(plan.excluded, plan.filters), names)
        if wish.by_date and view.count(selection._replace(only_complete=True), (), 0).total:
            selection = selection._replace(only_complete=True)
        total, facets, site_count = view.count(selection, FACETS if wish.facets else (), FACET_VALUES)

        hits: list[Hit] = []
        start, end, leaders = wish.start, min(wish.end, total, wish.start + _affordable_hits(plan)), []
        if start < end and not wish.by_date:
            head = view.best(selection, CANDIDATES, sites=rerank.SITES_PROMOTED if site_count > 1 else 0)
            hits += self._hits(plan, demands, head, wish._replace(end=end), reorder=True)
            leaders, start, end = head.groups, max(start - len(head.groups), 0), end - len(head.groups)
        if start < end:
            tail = view.in_order(selection, start, end, after=leaders, by_date=wish.by_date)
            hits += self._hits(plan, demands, tail, wish._replace(start=0, end=end - start), reorder=False)
        if site_count > 1 and hits:
            counts = view.hits_by_site(selection, sorted({hit.site for hit in hits}))
            hits = [replace(hit, more_from_site=max(counts.get(hit.site, 1) - 1, 0)) for hit in hits]
        is_whole = sent == demands and (set(selection.excluded), selection.filters) == (
            set(plan.excluded),
            plan.filters,
        )
        reached = min(wish.start + _affordable_hits(plan), DEEPEST_HIT)
        return Ranked(total, hits, facets if wish.facets else None, not is_whole or reached < min(wish.end, total))

    def urls_with(self, pattern: Pattern) -> list[str]:
        return self._view.urls_with(pattern)

    def _hits(self, plan: Plan, demands: list[Demand], found: Candidates, wish: Wish, *, reorder: bool) -> list[Hit]:
        snapshot = found.snapshot
        scorer = Scorer(snapshot, self._weights, self._view.totals())
        matches = scorer.match(plan, demands)
        if wish.start >= len(matches.docs):
            return []
        if reorder:
            order = rerank.by_relevance(snapshot, matches, self._weights, wish.end, sites_if_several(snapshot, matches))
        else:
            scores = rerank.final_scores(matches.relevance, matches.factor, matches.complete)
            order = rerank.Order(np.arange(len(scores)), scores)
        order.places = order.places[wish.start : wish.end]
        hits = make_hits(scorer, plan, matches, order, None, snippets=wish.snippets, explain=False)
        return explained(hits, scorer, plan, matches, order) if wish.explain else hits


def _affordable_hits(plan: Plan) -> int:
    patterns = {*plan.excluded, *(pattern for unit in plan.units for pattern in unit.patterns)}
    return max(budget.CANDIDATE_LOOKUPS // max(sum(len(pattern.terms) for pattern in patterns), 1), CANDIDATES)
