"""Simulated pages that change at mixed rates, and how fresh a schedule keeps them."""

import random
from bisect import bisect_right
from typing import NamedTuple

from sitebee.crawler.state import schedule
from sitebee.indexing.page.fate import Fate
from sitebee.indexing.store.pages import PageState
from sitebee.settings.site_options import DAY

START, END = 60 * DAY, 420 * DAY
# Mean days between a page's changes: the share of such pages.
MIXES = {
    "documentation": {2: 0.02, 7: 0.05, 30: 0.13, 180: 0.3, 2000: 0.5},
    "news with an archive": {0.25: 0.02, 2: 0.08, 14: 0.05, 2000: 0.85},
    "even spread": {1: 0.2, 7: 0.2, 30: 0.2, 120: 0.2, 1000: 0.2},
}


class Score(NamedTuple):
    freshness: float
    requests: float  # for each page and day


def histories(mix, pages, seed=0):
    """For each page, the moments at which it changes: a Poisson process."""
    chance, found = random.Random(seed), []
    for days, share in mix.items():
        for _ in range(round(share * pages)):
            found.append(changes := [0.0])
            while changes[-1] < END:
                changes.append(changes[-1] + chance.expovariate(1 / (days * DAY)))
    return found


def adaptive_visits(changes, options):
    page, visits = PageState("", Fate.INDEXED, 1), [0]
    for now in range(DAY, END, DAY):
        if schedule.page_is_due(page, options, now):
            has_changed = changes[bisect_right(changes, page.checked_at)] <= now
            page.revisit, page.checked_at = schedule.next_revisit(page.revisit, has_changed, options), now
            visits.append(now)
    return visits


def fixed_visits(days):
    return range(0, END, round(days * DAY))


def score(pages, visits_to):
    fresh = requests = 0
    for changes in pages:
        visits = list(visits_to(changes))
        requests += sum(visit >= START for visit in visits)
        for visit, following in zip(visits, [*visits[1:], END], strict=True):
            fresh += max(min(changes[bisect_right(changes, visit)], following) - max(visit, START), 0)
    return Score(fresh / len(pages) / (END - START), requests / len(pages) / ((END - START) / DAY))


def fixed_requests_for(pages, freshness):
    """What a fixed schedule spends to be this fresh."""
    short, long = 0.25, 60.0
    for _ in range(12):
        days = (short * long) ** 0.5
        found = score(pages, lambda _, days=days: fixed_visits(days))
        short, long = (days, long) if found.freshness > freshness else (short, days)
    return found.requests


def compare(pages, options):
    """The adaptive score, and its requests as a share of those of a fixed schedule that is as fresh."""
    adaptive = score(pages, lambda changes: adaptive_visits(changes, options))
    return adaptive, adaptive.requests / fixed_requests_for(pages, adaptive.freshness)
