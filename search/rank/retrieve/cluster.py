"""An index in OpenSearch, which counts the matches and picks the candidates that make the pools."""

from functools import partial

from msgspec.structs import replace

from sitebee.indexing.engines.opensearch import fitting
from sitebee.indexing.engines.opensearch.joining import CandidateSnapshot
from sitebee.indexing.engines.opensearch.packed import Candidate, Lookups
from sitebee.indexing.engines.opensearch.queries import Selection
from sitebee.indexing.engines.opensearch.reader import DEEPEST_HIT, OpenSearchReader, OpenSearchView, Survey
from sitebee.indexing.engines.query_parts import Filter, PageVersion, Pattern, SiteCount, Term, Totals, WeightedClause
from sitebee.indexing.page.fields import SINGLE
from sitebee.indexing.runtime.arrays import Array
from sitebee.indexing.segment.snapshot import Snapshot
from sitebee.indexing.text.words import fold, form_term
from sitebee.search.bands import ranges_of
from sitebee.search.query import budget, spacing
from sitebee.search.query.parser import parse
from sitebee.search.query.patterns import phrase_pattern
from sitebee.search.query.plain_words import plain_words
from sitebee.search.query.plan import Plan
from sitebee.search.query.ranges import Scales
from sitebee.search.rank.retrieve.matching import PatternFinder
from sitebee.search.rank.retrieve.pools import Counts, IndexView, Pool, Request, Shortlist
from sitebee.search.rank.scoring import Scorer
from sitebee.search.rank.term_weights import ROUNDING, least_coverage, name_weights, weigh
from sitebee.search.rank.weights import SITES_PROMOTED, Weights

# These are ranked by our scores. Later hits keep the engine's order.
CANDIDATES = 50
_EXPECTED_CHARACTERS = 200  # of a query, whose words are looked up ahead
_FEW_WORDS = 3  # that some page is likely to have all of


class ClusterIndex:
    def __init__(self, reader: OpenSearchReader) -> None:
        self._reader = reader

    def latest(self, query: str = "") -> IndexView:
        def expected(totals: Totals) -> list[Term]:
            start = query[:_EXPECTED_CHARACTERS]
            words = plain_words(parse(start, totals.fields).expressions)
            respaced = spacing.expected_terms(words, totals.stemmers)
            as_typed = ((form,) for word in words if (form := form_term(fold(word.text))))
            return list({*(term for _, term in phrase_pattern(start, totals.stemmers).terms), *respaced, *as_typed})

        return _ClusterView(self._reader.view(expected))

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
        names = name_weights(plan, clauses, engine.totals().stemmers, self._weights)
        lookups = Lookups(_terms([*plan.excluded, *(p for clause in plan.clauses for p in clause.patterns)]), names)
        selection = Selection(
            sent, 0, *fitting.conditions(plan.excluded, plan.filters), names, is_strict=plan.is_strict
        )
        selection, found = self._survey(selection, lookups, request)
        facets = engine.facets(selection, request.facet_size) if request.facets else None
        within = {name: bounds for name, bounds in request.ranges.items() if name in (facets or ())}
        counts = Counts(
            total=found.total,
            partial=found.partial,
            facets=facets,
            ranges=ranges_of(engine.amounts(selection, within), engine.scales, within),
            on_same_site=partial(self._on_same_site, selection) if found.site_count > 1 else None,
        )
        wanted_end = min(request.end, found.total)
        cost = len(lookups.terms) + budget.LOOKUPS_PER_CLAUSE * len(clauses)
        end = min(wanted_end, request.start + max(budget.CANDIDATE_LOOKUPS // max(cost, 1), CANDIDATES))
        pools = self._pools(selection, found, clauses, lookups, replace(request, end=end))
        is_whole = (
            sent == clauses and set(selection.excluded) == set(plan.excluded) and selection.filters == plan.filters
        )
        return Shortlist(pools, counts, cut_short=not is_whole or min(end, DEEPEST_HIT) < wanted_end)

    def scales(self) -> Scales:
        return self._engine.scales

    def has_value(self, wanted: Filter) -> bool:
        return self._engine.has_value(wanted)

    def show_only(self, snapshot: Snapshot, docs: list[int]) -> None:
        assert isinstance(snapshot, CandidateSnapshot)
        snapshot.show_only(docs)

    def urls_with(self, pattern: Pattern) -> list[str]:
        [asked] = fitting.alternatives([(pattern,)])
        if asked == (pattern,):
            return self._engine.urls_with(pattern)
        # The engine finds the pages with the start of a long phrase, and the rest is checked here.
        clause = WeightedClause(patterns=asked, weight=1, makes_match=True, is_essential=True, is_required=True)
        selection, lookups = Selection([clause], 0, [], [], {}), Lookups(_terms([pattern]), [])
        most = max(budget.CANDIDATE_LOOKUPS // len(lookups.terms), CANDIDATES)
        snapshot = self._engine.snapshot(self._engine.pages(selection, lookups, most), lookups)
        self.show_only(snapshot, [])
        return [snapshot.card(doc)[0] for doc in PatternFinder(snapshot).find(pattern).docs.tolist()]

    def versions(self, snapshot: Snapshot, docs: list[int]) -> list[list[PageVersion]]:
        groups = snapshot.column("group")[docs].tolist()
        found = self._engine.versions(groups)
        return [found.get(group, []) for group in groups]

    def sites(self) -> list[SiteCount]:
        return self._engine.sites()

    def _survey(self, selection: Selection, lookups: Lookups, request: Request) -> tuple[Selection, Survey]:
        """Settles which partial matches count, which depends on the page that has most of the words."""
        engine, clauses = self._engine, selection.clauses
        deciding = [clause for clause in clauses if clause.makes_match]

        def survey(best: float) -> tuple[Selection, Survey]:
            settled = selection._replace(least_coverage=least_coverage(clauses, best) if len(deciding) > 1 else 0)
            if request.sort == "relevance":
                return settled, engine.survey(settled, lookups, CANDIDATES * (request.start < request.end))
            found = engine.survey(complete := settled._replace(only_complete=True), lookups, 0)
            return (complete, found) if found.total else (settled, engine.survey(settled, lookups, 0))

        if len(deciding) > _FEW_WORDS:
            return survey(engine.best_coverage(deciding))
        settled, found = survey(whole := sum(clause.weight for clause in deciding))
        if len(deciding) < 2 or found.has_every_word or (best := engine.best_coverage(deciding)) > whole - ROUNDING:
            return settled, found
        return survey(best)

    def _pools(
        self, selection: Selection, found: Survey, clauses: list[WeightedClause], lookups: Lookups, request: Request
    ) -> list[Pool]:
        """The leading candidates, and then those that follow them in the engine's order, as far as each is needed."""
        pools, start, end, leaders = [], request.start, request.end, {each.group: each for each in found.leaders}
        if start < end and leaders:
            if found.site_count > 1 and found.total > len(leaders):
                for candidate in self._engine.best_of_sites(selection, lookups, SITES_PROMOTED):
                    leaders.setdefault(candidate.group, candidate)
            if start < len(leaders):
                pools.append(Pool(self._scorer([*leaders.values()], lookups), start, end, "relevance", clauses))
            start, end = max(start - len(leaders), 0), end - len(leaders)
        if start < end:
            tail = self._engine.in_order(selection, lookups, start, end, after=[*leaders], sort=request.sort)
            pools.append(Pool(self._scorer(tail, lookups), 0, end - start, "as given", clauses))
        return pools

    def _scorer(self, candidates: list[Candidate], lookups: Lookups) -> Scorer:
        return Scorer(self._engine.snapshot(candidates, lookups), self._weights, self._engine.totals())

    def _on_same_site(self, selection: Selection, snapshot: Snapshot, docs: Array) -> list[int]:
        hosts, host_of = snapshot.labelled("site")
        sites = [hosts[number] for number in host_of[docs].tolist()]
        counts = self._engine.hits_by_site(selection, sorted(set(sites)))
        return [max(counts.get(site, 1), 1) for site in sites]


def _terms(patterns: list[Pattern]) -> set[str]:
    return {stem for pattern in patterns for _, term in pattern.terms for stem in term}
