"""How often each query is made: the counts in the store, and their rankings."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple

import sqlalchemy as sa

from sitebee.indexing.store.database import Store
from sitebee.indexing.text.cleaning import one_line
from sitebee.settings.site_options import DAY
from sitebee.web.tables import query_counts, query_visitors
from sitebee.web.upserts import insert_into
from sitebee.web.visitors import mark, marking_key

RECENT_DAYS = 30
DAYS_KEPT = 365
_LONGEST_QUERY = 200
_SEARCHES, _MISSES = (sa.cast(sa.func.sum(query_counts.c[name]), sa.BigInteger) for name in ("searches", "misses"))


class Search(NamedTuple):
    query: str  # as `counted_form` gives it
    address: str
    found: bool
    at: float


@dataclass(frozen=True)
class QueryCount:
    query: str
    searches: int
    misses: int  # searches that found nothing


class DayCount(NamedTuple):
    day: date
    searches: int
    misses: int


def counted_form(query: str) -> str:
    return one_line(query).lower()[:_LONGEST_QUERY].rstrip()


def save_searches(store: Store, searches: Sequence[Search]) -> None:
    made = Counter((_day(search.at), search.query) for search in searches)
    missed = Counter((_day(search.at), search.query) for search in searches if not search.found)
    with store.write() as db:
        key, insert = marking_key(db), insert_into(db, query_counts)
        sums = {name: query_counts.c[name] + insert.excluded[name] for name in ("searches", "misses")}
        db.execute(
            insert.on_conflict_do_update(index_elements=["day", "query"], set_=sums),
            [
                {"day": day, "query": query, "searches": count, "misses": missed[day, query]}
                for (day, query), count in made.items()
            ],
        )
        # Only a query that finds something can become popular, so the others need no marks.
        if visitors := {(s.query, mark(key, s.address, f"query {s.query}")): _day(s.at) for s in searches if s.found}:
            insert = insert_into(db, query_visitors)
            db.execute(
                insert.on_conflict_do_update(index_elements=["query", "mark"], set_={"day": insert.excluded.day}),
                [{"query": query, "mark": visitor, "day": day} for (query, visitor), day in visitors.items()],
            )


def forget_old_searches(store: Store) -> None:
    with store.write() as db:
        db.execute(query_counts.delete().where(query_counts.c.day < _first_day(DAYS_KEPT)))
        db.execute(query_visitors.delete().where(query_visitors.c.day < _first_day(RECENT_DAYS)))


def top_queries(store: Store, days: int = RECENT_DAYS, limit: int = 20) -> list[QueryCount]:
    return _ranked(store, _SEARCHES, days, limit)


def unanswered_queries(store: Store, days: int = RECENT_DAYS, limit: int = 20) -> list[QueryCount]:
    return _ranked(store, _MISSES, days, limit)


def shared_queries(store: Store, limit: int) -> list[QueryCount]:
    """The top queries among those that found something for several different visitors."""
    shared = (
        sa.select(query_visitors.c.query)
        .where(query_visitors.c.day >= _first_day(RECENT_DAYS))
        .group_by(query_visitors.c.query)
        .having(sa.func.count() >= store.options.popular_visitors)
    )
    return _ranked(store, _SEARCHES, RECENT_DAYS, limit, query_counts.c.query.in_(shared))


def daily_counts(store: Store, days: int = RECENT_DAYS) -> list[DayCount]:
    """Oldest first, with the days on which nobody searched."""
    first = _first_day(days)
    query = sa.select(query_counts.c.day, _SEARCHES, _MISSES).where(query_counts.c.day >= first)
    with store.read() as db:
        found = {day: (searches, misses) for day, searches, misses in db.execute(query.group_by(query_counts.c.day))}
    return [DayCount(date(1970, 1, 1) + timedelta(day), *found.get(day, (0, 0))) for day in range(first, first + days)]


def _ranked(
    store: Store, measure: sa.ColumnElement[int], days: int, limit: int, *conditions: sa.ColumnElement[bool]
) -> list[QueryCount]:
    query = (
        sa.select(query_counts.c.query, _SEARCHES, _MISSES)
        .where(query_counts.c.day >= _first_day(days), *conditions)
        .group_by(query_counts.c.query)
        .having(measure > 0)
        .order_by(measure.desc(), query_counts.c.query)
        .limit(limit)
    )
    with store.read() as db:
        return [QueryCount(*row) for row in db.execute(query)]


def _day(moment: float) -> int:
    return int(moment // DAY)


def _first_day(days: int) -> int:
    return _day(time.time()) - days + 1
