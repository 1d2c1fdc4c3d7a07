"""The second stage of ranking: one hit for each set of copies, nearness for the leaders, and varied sites.

How many leaders are looked at never depends on the page asked for, so pages of results do not overlap.
"""

import msgspec
import numpy as np

from sitebee.indexing.arrays import Array, run_bounds
from sitebee.indexing.segment.snapshot import Snapshot
from sitebee.search.rank.proximity import PassageScan
from sitebee.search.rank.scoring import Matches
from sitebee.search.rank.weights import Weights

LEADERS = 20
HITS_PER_SITE = 3  # before other sites get their turn
SITES_PROMOTED = 20


class Order(msgspec.Struct, gc=False):
    places: Array  # in the matches, best first
    scores: Array
    scan: PassageScan | None = None  # of the leaders
    nearness: dict[int, float] = {}  # by place


def final_scores(relevance: Array, factor: Array, complete: Array) -> Array:
    """Under 1 for a partial match, from 1 to 2 for a page with every word."""
    raw = relevance * factor
    scores: Array = raw / (1 + raw) + complete
    return scores


def without_copies(snapshot: Snapshot, matches: Matches) -> Matches:
    """Of each set of copies, keep the original if it matches as fully as any, with the best score among them."""
    if snapshot.copy_sets is None:
        return matches
    sets = snapshot.copy_sets.take(matches.docs)
    copies = sets.nonzero()[0]
    if len(set(sets[copies].tolist())) == len(copies):
        return matches
    raw = matches.relevance[copies] * matches.factor[copies]
    is_variant = snapshot.column("is_variant")[matches.docs[copies]]
    order = np.lexsort((-raw, is_variant, ~matches.complete[copies], sets[copies]))
    firsts = run_bounds(sets[copies[order]])[:-1]
    shown = copies[order[firsts]]
    matches.relevance[shown] = np.maximum.reduceat(raw[order], firsts) / matches.factor[shown]
    keep = sets == 0
    keep[shown] = True
    return matches.where(keep)


def by_relevance(snapshot: Snapshot, matches: Matches, weights: Weights, count: int, sites: Array | None) -> Order:
    """The best `count`. `sites` has each match's site, if there are several."""
    scores = final_scores(matches.relevance, matches.factor, matches.complete)
    order = Order(_best(snapshot, matches, scores, max(count, LEADERS)), scores)
    if len(order.places) > 1 and [entry.demand.is_needed for entry in matches.found].count(True) > 1:
        leaders = order.places[:LEADERS]
        docs = matches.docs[leaders].tolist()
        order.scan = PassageScan(snapshot, matches.found, docs)
        gains = order.scan.nearness(docs, weights)
        order.nearness = dict(zip(leaders.tolist(), gains, strict=True))
        scores[leaders] = refined = final_scores(
            matches.relevance[leaders] + gains, matches.factor[leaders], matches.complete[leaders]
        )
        leaders[:] = leaders[(-refined).argsort(kind="stable")]
    if sites is not None:
        order.places = _varied(snapshot, matches, scores, order.places, sites)
    order.places = order.places[:count]
    return order


def by_date(snapshot: Snapshot, matches: Matches, count: int) -> Order:
    scores = final_scores(matches.relevance, matches.factor, matches.complete)
    return Order(_best(snapshot, matches, snapshot.column("day")[matches.docs] + scores / 2, count), scores)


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
    """Among the leaders, a site's later hits make way for the best hits of other sites."""
    leaders = places[:LEADERS].tolist()
    shown: dict[int, int] = {}
    front: list[int] = []
    back: list[int] = []
    for place, site in zip(leaders, sites[leaders].tolist(), strict=True):
        shown[site] = shown.get(site, 0) + 1
        (front if shown[site] <= HITS_PER_SITE else back).append(place)
    if not back:
        return places
    best_of_site = np.zeros(int(sites.max()) + 1)
    np.maximum.at(best_of_site, sites, scores)
    best_of_site[list(shown)] = np.inf
    champions = np.flatnonzero(scores == best_of_site[sites])
    champions = champions[np.unique(sites[champions], return_index=True)[1]]
    # A partial match never passes a complete one.
    champions = champions[matches.complete[champions] >= matches.complete[leaders[-1]]]
    front += champions[_best(snapshot, matches.where(champions), scores[champions], SITES_PROMOTED)].tolist()
    head = sorted(front + back, key=lambda place: not matches.complete[place])
    return np.concatenate([head, places[~np.isin(places, head)]])
