"""The second stage of ranking: one hit for each set of copies, nearness for the leaders, and varied sites.

How many leaders are looked at never depends on the page asked for, so pages of results do not overlap.
"""

from typing import NamedTuple

import numpy as np

from indexing.arrays import Array
from indexing.engines.snapshot import Snapshot
from search.passages import PassageScan
from search.scoring import Matches
from search.weights import Weights

LEADERS = 20
HITS_PER_SITE = 3  # before other sites get their turn
SITES_PROMOTED = 20


class Order(NamedTuple):
    places: Array  # in the matches, best first
    scores: Array
    scan: PassageScan | None  # of the leaders
    nearness: Array  # for each of the matches


def final_scores(relevance: Array, factor: Array, complete: Array) -> Array:
    """Under 1 for a partial match, from 1 to 2 for a page with every word."""
    raw = (relevance * factor).astype(np.float64)
    scores: Array = raw / (1 + raw) + complete
    return scores


def without_copies(snapshot: Snapshot, matches: Matches) -> Matches:
    """Of each set of copies, keep the original if it matches as fully as any, with the best score among them."""
    if snapshot.copy_sets is None:
        return matches
    sets = snapshot.copy_sets.take(matches.docs)
    copies = sets.nonzero()[0]
    if len(copies) < 2:
        return matches
    raw = matches.relevance[copies] * matches.factor[copies]
    is_variant = snapshot.column("is_variant")[matches.docs[copies]]
    order = np.lexsort((-raw, is_variant, ~matches.complete[copies], sets[copies]))
    firsts = np.flatnonzero(np.diff(sets[copies[order]], prepend=0))
    shown = copies[order[firsts]]
    matches.relevance[shown] = np.maximum.reduceat(raw[order], firsts) / matches.factor[shown]
    keep = sets == 0
    keep[shown] = True
    return matches.where(keep)


def by_relevance(snapshot: Snapshot, matches: Matches, weights: Weights, count: int, sites: Array | None) -> Order:
    """The best `count`. `sites` has each match's site, if there are several."""
    scores = final_scores(matches.relevance, matches.factor, matches.complete)
    places = _best(snapshot, matches, scores, max(count, LEADERS))
    nearness, scan = np.zeros(len(scores), np.float32), None
    if len(places) > 1 and sum(entry.demand.is_needed for entry in matches.found) > 1:
        leaders = places[:LEADERS]
        docs = matches.docs.take(leaders)
        scan = PassageScan(snapshot, matches.found, docs)
        nearness[leaders] = gains = scan.nearness(docs, weights)
        scores[leaders] = final_scores(
            matches.relevance[leaders] + gains, matches.factor[leaders], matches.complete[leaders]
        )
        places[:LEADERS] = leaders[(-scores[leaders]).argsort(kind="stable")]
    if sites is not None:
        places = _varied(snapshot, matches, scores, places, sites)
    return Order(places[:count], scores, scan, nearness)


def by_date(snapshot: Snapshot, matches: Matches, count: int) -> Order:
    scores = final_scores(matches.relevance, matches.factor, matches.complete)
    places = _best(snapshot, matches, snapshot.column("day")[matches.docs] + scores / 2, count)
    return Order(places, scores, None, np.zeros(len(scores), np.float32))


def _best(snapshot: Snapshot, matches: Matches, keys: Array, count: int) -> Array:
    """Ties go to the page met first."""
    places = np.arange(len(keys))
    if len(keys) > 4 * count:
        places = (keys >= np.partition(keys, -count)[-count]).nonzero()[0]
    page_ids = snapshot.column("page_id").take(matches.docs.take(places))
    best: Array = places.take(np.lexsort((page_ids, -keys.take(places)))[:count])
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
