"""What visitors searched for, and where the search failed them. `sitebee queries` and /admin show the same lists."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal, NamedTuple

import sqlalchemy as sa

from sitebee.indexing.store.database import Store
from sitebee.web.analytics.popularity import RECENT_DAYS, first_day, total
from sitebee.web.tables import search_counts

Report = Literal["top", "no_results", "partial", "corrected", "no_clicks"]
# The measure by which each report lists and orders its queries.
REPORTS: dict[Report, str] = {
    "top": "searches",
    "no_results": "misses",
    "partial": "partial",
    "corrected": "corrected",
    "no_clicks": "seen",
}
_counts = search_counts.c


@dataclass(frozen=True)
class QueryRow:
    """The measures are described in `tables`."""

    query: str
    filters: list[str]  # each is name:value
    searches: int
    misses: int
    corrected: int
    partial: int
    seen: int
    clicks: int


class DayCount(NamedTuple):
    day: date
    searches: int
    misses: int


def report_rows(
    store: Store, report: Report, days: int = RECENT_DAYS, limit: int = 20, offset: int = 0
) -> list[QueryRow]:
    measures = map(total, ("searches", "misses", "corrected", "partial", "seen", "clicks"))
    query = _rows(report, days).add_columns(*measures)
    query = query.order_by(total(REPORTS[report]).desc(), _counts.query, _counts.filters).limit(limit).offset(offset)
    with store.read() as db:
        return [QueryRow(text, filters.splitlines(), *sums) for text, filters, *sums in db.execute(query)]


def report_length(store: Store, report: Report, days: int = RECENT_DAYS) -> int:
    with store.read() as db:
        return db.execute(sa.select(sa.func.count()).select_from(_rows(report, days).subquery())).scalar_one()


def daily_counts(store: Store, days: int = RECENT_DAYS) -> list[DayCount]:
    """Oldest first, with the days on which nobody searched."""
    first = first_day(days)
    query = sa.select(_counts.day, total("searches"), total("misses")).where(_counts.day >= first)
    with store.read() as db:
        found = {day: (searches, misses) for day, searches, misses in db.execute(query.group_by(_counts.day))}
    return [DayCount(date(1970, 1, 1) + timedelta(day), *found.get(day, (0, 0))) for day in range(first, first + days)]


def _rows(report: Report, days: int) -> "sa.Select[str, str]":
    is_recent = _counts.day >= first_day(days)
    query = sa.select(_counts.query, _counts.filters).where(is_recent)
    if report == "no_clicks":
        # A visitor who narrows a search and then opens a hit was served by the first search too.
        clicked = search_counts.alias()
        query = query.where(
            _counts.query.not_in(
                sa.select(clicked.c.query).where(clicked.c.day >= first_day(days), clicked.c.clicks > 0)
            )
        )
    return query.group_by(_counts.query, _counts.filters).having(total(REPORTS[report]) > 0)
