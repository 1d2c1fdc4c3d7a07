"""The stages from a plan to hits, which are the same for every index: retrieve, fuse, rerank and present."""

import msgspec

from sitebee.search.present.counts import count
from sitebee.search.present.hits import make_hits
from sitebee.search.query.planner import Plan
from sitebee.search.rank.copies import without_copies
from sitebee.search.rank.fuse import fuse
from sitebee.search.rank.rerank import Ranking, rerank
from sitebee.search.rank.retrieve.names import by_names
from sitebee.search.rank.retrieve.pools import Counts, IndexView, Pool, Request
from sitebee.search.rank.retrieve.words import by_words
from sitebee.search.results import Hit


class Answer(msgspec.Struct, gc=False):
    hits: list[Hit]
    counts: Counts
    cut_short: bool


def answer(index: IndexView, plan: Plan, request: Request) -> Answer:
    shortlist = index.shortlist(plan, request)
    rankings = [rank(pool, plan) for pool in shortlist.pools]
    counts = shortlist.counts or count(rankings[0], facets=request.facets)
    hits: list[Hit] = []
    cut_short = plan.cut_short or shortlist.cut_short
    for ranking in rankings:
        hits += make_hits(ranking, plan, request, counts)
        cut_short |= ranking.matches.cut_short
    return Answer(hits, counts, cut_short)


def rank(pool: Pool, plan: Plan) -> Ranking:
    scorer = pool.scorer
    matches = by_words(scorer, plan, pool.clauses)
    matches = fuse(scorer, matches, [by_names(scorer, plan, matches.clauses)])
    return rerank(pool, without_copies(scorer.snapshot, matches))
