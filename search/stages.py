"""The stages from a plan to hits, which are the same for every index: retrieve, fuse, rerank and present."""

import msgspec
from msgspec.structs import replace

from sitebee.indexing.engines.query_parts import GROUP, Filter
from sitebee.search.present.counts import count
from sitebee.search.present.hits import make_hits
from sitebee.search.query.filters import url_filter
from sitebee.search.query.plan import Plan
from sitebee.search.rank.blend import blend
from sitebee.search.rank.boosts import Boosts
from sitebee.search.rank.copies import one_for_each_group
from sitebee.search.rank.fuse import fuse
from sitebee.search.rank.rerank import Ranking, rerank
from sitebee.search.rank.retrieve.meaning import by_meaning
from sitebee.search.rank.retrieve.names import by_names
from sitebee.search.rank.retrieve.pools import Counts, IndexView, Pool, Request
from sitebee.search.rank.retrieve.words import by_words
from sitebee.search.rank.similarities import Comparer
from sitebee.search.results import Hit


class FoundHits(msgspec.Struct, gc=False):
    hits: list[Hit]
    counts: Counts
    cut_short: bool
    pages: list[Filter]  # if the request asks: the filter that its page passes, at any of its URLs


def answer(index: IndexView, plan: Plan, request: Request) -> FoundHits:
    shortlist = index.shortlist(plan, request)
    rankings = [rank(pool, plan, request.boosts, request.meaning, request.language) for pool in shortlist.pools]
    counts = shortlist.counts or count(rankings[0], request)
    hits: list[Hit] = []
    cut_short = plan.cut_short or shortlist.cut_short
    for ranking in rankings:
        hits += make_hits(ranking, plan, request, counts, index)
        cut_short |= ranking.matches.cut_short
    return FoundHits(hits, counts, cut_short, [_page_of(rankings[0], hits[0])] if request.names_page and hits else [])


def _page_of(ranking: Ranking, hit: Hit) -> Filter:
    group = ranking.scorer.snapshot.column("group").item(ranking.matches.shown[ranking.places[0]])
    return Filter(GROUP, str(group)) if group else url_filter(hit.url)


def rank(
    pool: Pool, plan: Plan, boosts: Boosts | None = None, meaning: Comparer | None = None, language: str = ""
) -> Ranking:
    scorer, blended = pool.scorer, None
    matches = by_words(scorer, plan, pool.clauses)
    matches = fuse(scorer, matches, [by_names(scorer, plan, matches.clauses)])
    if meaning and plan.clauses and pool.sort != "as given" and (similar := meaning(scorer.snapshot)):
        matches, blended = blend(scorer, plan, matches, similar, by_meaning(pool, plan, similar, matches))
    matches = one_for_each_group(scorer.snapshot, matches, plan.filters)
    if boosts:
        matches = replace(matches, factor=matches.factor * boosts.factors(scorer.snapshot)[matches.shown])
    if (preferred := scorer.language_factors(language, matches.docs)) is not None:
        matches = replace(matches, factor=matches.factor * preferred)
    return rerank(pool, plan, matches, blended)
