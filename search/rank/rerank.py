"""Putting matches in order: the opening and the best section of the leaders, and varied sites.

How many leaders are looked at never depends on the page asked for, so pages of results do not overlap.
"""

import msgspec
import numpy as np

from sitebee.indexing.engines.query_parts import Order
from sitebee.indexing.runtime.arrays import Array
from sitebee.indexing.segment.snapshot import Snapshot
from sitebee.search.query.plan import Plan
from sitebee.search.rank.blend import Blend
from sitebee.search.rank.fuse import final_scores
from sitebee.search.rank.matches import Matches
from sitebee.search.rank.opening import best_opening_gain, opening_gains
from sitebee.search.rank.retrieve.pools import Pool
from sitebee.search.rank.scoring import Scorer
from sitebee.search.rank.section_scan import SectionScan
from sitebee.search.rank.verbatim import verbatim_docs
from sitebee.search.rank.weights import QUESTION_LEADERS, SITES_PROMOTED

# The pages whose openings are looked at, and those whose sections are. An answer may be a small part of its page.
_FOR_KEYWORDS, _FOR_A_QUESTION = (30, 10), (60, QUESTION_LEADERS)
_SHORTEST_LINE = 6  # clauses. Fewer words stand in a row by chance
LEADERS = 20  # among which sites take turns
HITS_PER_SITE = 3  # before other sites get their turn
_NONE = np.zeros(0, np.intp)


class Ranking(msgspec.Struct, gc=False, kw_only=True):
    scorer: Scorer
    matches: Matches
    places: Array = _NONE  # of the matches to show, in order
    scores: Array = _NONE  # by place
    sites: Array | None = None  # by place, if there are several
    scan: SectionScan | None = None  # of the leaders
    opening: Array | None = None  # by place
    section_gains: dict[int, float] = {}  # by place
    second_score: float | None = None  # of the second best page, if the best is the first to show
    blend: Blend | None = None


def rerank(pool: Pool, plan: Plan, matches: Matches, blend: Blend | None = None) -> Ranking:
    snapshot = pool.scorer.snapshot
    if pool.sort not in ("relevance", "as given") and matches.complete.any() and not matches.complete.all():
        matches = matches.where(matches.complete)
    if pool.start >= min(pool.end, len(matches.docs)):
        return Ranking(scorer=pool.scorer, matches=matches)
    scores = final_scores(matches.relevance, matches.factor)
    sites = _sites_if_several(snapshot, matches)
    if pool.sort == "relevance":
        return _by_relevance(pool, plan, matches, scores, sites, blend)
    if pool.sort == "date":
        places = _best(snapshot, matches, snapshot.column("day")[matches.docs] + scores, pool.end)
    elif isinstance(pool.sort, Order):
        keys = snapshot.fields.order_keys(pool.sort.field, pool.sort.groups, is_descending=pool.sort.is_descending)
        places = _best(snapshot, matches, keys[matches.shown] + scores, pool.end)
    else:
        places = np.arange(len(scores))
    return Ranking(
        scorer=pool.scorer,
        matches=matches,
        places=places[pool.start : pool.end],
        scores=scores,
        sites=sites,
        blend=blend,
    )


def _by_relevance(
    pool: Pool, plan: Plan, matches: Matches, scores: Array, sites: Array | None, blend: Blend | None
) -> Ranking:
    snapshot = pool.scorer.snapshot
    ranking = Ranking(scorer=pool.scorer, matches=matches, scores=scores, sites=sites, blend=blend)
    has_several_words = [entry.clause.makes_match for entry in matches.by_clause].count(True) > 1
    opened, scanned = _FOR_A_QUESTION if pool.scorer.asking(plan) else _FOR_KEYWORDS
    places = _best(snapshot, matches, scores, max(pool.end, opened if has_several_words else LEADERS))
    if len(places) > 1 and has_several_words:
        contenders, ranking.opening = places[:opened], np.zeros(len(scores))
        ranking.opening[contenders] = opening_gains(pool.scorer, matches, matches.docs[contenders])
        _refine(ranking, contenders, ranking.opening[contenders])
        _score_sections(ranking, plan, ranking.opening, places[:scanned])
    if sites is not None:
        places = _varied(snapshot, matches, ranking.scores, places, sites)
    if not pool.start:
        ranking.second_score = ranking.scores.item(places[1]) if len(places) > 1 else 0
    ranking.places = places[pool.start : pool.end]
    return ranking


def _score_sections(ranking: Ranking, plan: Plan, opening: Array, leaders: Array) -> None:
    scorer, matches, asking = ranking.scorer, ranking.matches, ranking.scorer.asking(plan)
    docs = matches.docs[leaders].tolist()
    best = _best_by_words(ranking, opening, leaders) if asking else 1
    ranking.scan = scan = SectionScan(scorer, plan, matches.by_clause, docs, best=best)
    # A section that is called just what was asked for opens with those words, wherever on its page it is.
    for doc in scan.with_named_section():
        opening[leaders[docs.index(doc)]] = best_opening_gain(scorer, matches)
    gains = scan.gains(docs)
    if asking and len(plan.clauses) >= _SHORTEST_LINE and len(complete := leaders[matches.complete[leaders]]):
        # A pasted line may be a small part of a long section. The last name is the whole query.
        line, blend = plan.names[-1].text, ranking.blend
        verbatim = blend.verbatim if blend else verbatim_docs(scorer, matches, matches.docs[complete], line)
        for doc in set(verbatim).intersection(docs):
            gains[docs.index(doc)] += asking * scorer.weights.answer * best
    ranking.section_gains = dict(zip(leaders.tolist(), gains, strict=True))
    _refine(ranking, leaders, opening[leaders] + gains)


def _best_by_words(ranking: Ranking, opening: Array, places: Array) -> float:
    """The best raw score among these, without what meaning brought."""
    matches = ranking.matches
    by_words = matches.relevance[places] + opening[places]
    if ranking.blend:
        by_words -= ranking.blend.gains.of(matches.docs)[places]
    return float((by_words * matches.factor[places]).max())


def _refine(ranking: Ranking, places: Array, gains: Array) -> None:
    """Score these leading places again with further gains, and sort them in place."""
    matches = ranking.matches
    ranking.scores[places] = refined = final_scores(matches.relevance[places] + gains, matches.factor[places])
    places[:] = places[(-refined).argsort(kind="stable")]


def _sites_if_several(snapshot: Snapshot, matches: Matches) -> Array | None:
    hosts, site_of = snapshot.labelled("site")
    sites = site_of[matches.docs] if len(hosts) > 1 else None
    return sites if sites is not None and (sites != sites[:1]).any() else None


def _best(snapshot: Snapshot, matches: Matches, keys: Array, count: int) -> Array:
    """Ties go to the page met first."""
    page_ids, keys = snapshot.column("page_id"), -keys
    if len(keys) <= 4 * count:
        return np.lexsort((page_ids[matches.docs], keys))[:count]
    parted = keys.copy()
    parted.partition(count - 1)
    places = (keys <= parted[count - 1]).nonzero()[0]
    best: Array = places[np.lexsort((page_ids[matches.docs[places]], keys[places]))[:count]]
    return best


def _varied(snapshot: Snapshot, matches: Matches, scores: Array, places: Array, sites: Array) -> Array:
    """Among the leaders, a site's later hits make way for the best hits of other sites.

    Variety is no reason for a partial match to pass a complete one.
    """
    leaders = places[:LEADERS].tolist()
    shown: dict[int, int] = {}
    front: list[int] = []
    back: list[int] = []
    for place, site in zip(leaders, sites[leaders].tolist(), strict=True):
        shown[site] = shown.get(site, 0) + 1
        waits = shown[site] > HITS_PER_SITE or (not matches.complete[place] and matches.complete[back].any())
        (back if waits else front).append(place)
    if not back:
        return places
    best_of_site = np.zeros(int(sites.max()) + 1)
    np.maximum.at(best_of_site, sites, scores)
    best_of_site[list(shown)] = np.inf
    champions = np.flatnonzero(scores == best_of_site[sites])
    champions = champions[np.unique(sites[champions], return_index=True)[1]]
    champions = champions[matches.complete[champions] >= matches.complete[back].any()]
    front += champions[_best(snapshot, matches.where(champions), scores[champions], SITES_PROMOTED)].tolist()
    head = front + back
    return np.concatenate([head, places[~np.isin(places, head)]])
