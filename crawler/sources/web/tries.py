"""A request that tests a shape of URL, and how many that yield nothing close the shape."""

import re
from dataclasses import dataclass

from sitebee.crawler.sources.web.frontier import Entry
from sitebee.crawler.sources.web.ledgers import REAL, Ledger
from sitebee.crawler.sources.web.novelty import Yield
from sitebee.indexing.urls import shapes
from sitebee.indexing.urls.identity import page_key

# How many tries that yield nothing close a shape.
VIEW_TRIES, QUERY_TRIES, PATH_TRIES, ENDLESS_TRIES, CHAIN_TRIES = 3, 8, 30, 100, 1000
_LANGUAGE_QUERY = re.compile(r"[?&](?:lang|language|locale|hl)=")


@dataclass(slots=True)
class Try:
    """A URL as it was classed when its turn came."""

    entry: Entry
    series: Ledger
    view: Ledger | None
    subject: str  # a page key
    marks: frozenset[str]  # those of its view and of its query
    is_next_part: bool
    is_included: bool
    gate: Ledger | None = None  # where it counts as pending
    is_barren: bool = False
    has_led: bool = False  # to a page with new content

    @property
    def is_compound(self) -> bool:
        """Whether its query does more than name a page and a part of it."""
        return sum(part.is_parameter and not part.is_paging for part in shapes.parts_of(self.entry.url)) > 1


def patience(attempt: Try, parent: Try | None, result: Yield) -> int:
    """How many such answers close its series, or zero if no number does."""
    series, url = attempt.series, attempt.entry.url
    has_barren_parent, is_compound = parent is not None and parent.is_barren, attempt.is_compound or attempt.view
    if result is Yield.THIN:
        is_endless = is_compound or "?" in url or shapes.is_dated(url) or attempt.entry.depth > CHAIN_TRIES
        return has_barren_parent * (ENDLESS_TRIES if is_endless else CHAIN_TRIES)
    if (series.good >= REAL and not is_compound and not attempt.is_next_part) or _LANGUAGE_QUERY.search(url):
        return ENDLESS_TRIES * (result is not Yield.MISSING)
    if (
        result is Yield.REPEAT
        and attempt.view
        and not series.good
        and page_key(attempt.entry.parent) != attempt.subject
    ):
        return VIEW_TRIES
    if result is Yield.REPEAT:
        return QUERY_TRIES if is_compound or "?" in url else PATH_TRIES
    if is_compound and has_barren_parent:
        return QUERY_TRIES
    if not series.is_first_from(attempt.entry.parent) or (result is Yield.MISSING and not is_compound):
        return 0
    if is_compound:
        return QUERY_TRIES
    return ENDLESS_TRIES if parent and parent.series is series else PATH_TRIES
