"""Keeping count of searches in the store. `query_reports` reads the counts."""

import time
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

import sqlalchemy as sa

from sitebee.indexing.runtime.batches import chunks
from sitebee.indexing.store.database import Store
from sitebee.indexing.text.cleaning import one_line
from sitebee.settings.site_options import DAY
from sitebee.web.analytics.visitors import pseudonym, pseudonym_key
from sitebee.web.tables import MEASURES, insert_into, query_visitors, recent_searches, search_counts

RECENT_DAYS = 30
DAYS_KEPT = 365
REPEAT_SECONDS = 3600  # within this time, a visitor's same search counts once
# Together these fit an entry of PostgreSQL's index, at four bytes a character.
_LONGEST_QUERY, _LONGEST_FILTERS = 200, 400


class Outcome(StrEnum):
    FOUND = "found"
    PREFIX = "prefix"  # found, with a word taken as the start of another
    CORRECTED = "corrected"
    PARTIAL = "partial"  # no hit has every word
    NOTHING = "nothing"


class Search(NamedTuple):
    query: str  # as `counted_form` gives it
    address: str
    outcome: Outcome
    at: float
    filters: str = ""  # as `counted_filters` gives them
    browser: str = ""  # tells apart people at one address. A program has none, and its every call counts.
    is_clicked: bool = False
    is_staff: bool = False

    @property
    def may_become_popular(self) -> bool:
        # A search passes over emoji and other symbols, so finding a page says nothing of them.
        has_symbols = any(unicodedata.category(character) == "So" for character in self.query)
        return self.outcome is Outcome.FOUND and not (self.filters or self.is_staff or has_symbols)


class QueryCount(NamedTuple):
    query: str
    searches: int


def counted_form(query: str) -> str:
    return one_line(query).lower()[:_LONGEST_QUERY].rstrip()


def counted_filters(filters: Mapping[str, Iterable[str]]) -> str:
    """A line of name:value for each."""
    lines = {one_line(f"{name}:{value}") for name, values in filters.items() for value in values}
    return "\n".join(sorted(lines))[:_LONGEST_FILTERS].rstrip()


def save_searches(store: Store, searches: Sequence[Search]) -> None:
    with store.write() as db:
        key = pseudonym_key(db)
        _add_counts(db, _without_repeats(db, key, searches))
        pseudonyms = {
            (search.query, pseudonym(key, search.address, f"query {search.query}")): day_of(search.at)
            for search in searches
            if search.may_become_popular
        }
        if pseudonyms:
            insert = insert_into(db, query_visitors)
            db.execute(
                insert.on_conflict_do_update(index_elements=["query", "mark"], set_={"day": insert.excluded.day}),
                [{"query": query, "mark": visitor, "day": day} for (query, visitor), day in pseudonyms.items()],
            )


def _without_repeats(db: sa.Connection, key: bytes, searches: Sequence[Search]) -> list[tuple[Search, bool]]:
    """Each with whether it is new, as opposed to the first click on one that has been counted.

    The store remembers who searched, since a reload may reach another process.
    """
    recent = recent_searches.c
    db.execute(recent_searches.delete().where(recent.expires_at < min(search.at for search in searches)))
    known = {
        (row.query, row.mark): row._asdict()
        for queries in chunks(list({search.query for search in searches if search.browser}))
        for row in db.execute(recent_searches.select().where(recent.query.in_(queries)))
    }
    kept, changed = [], {}
    for search in searches:
        if not search.browser:
            kept.append((search, True))
            continue
        visitor = pseudonym(key, search.address, f"search {search.browser}\n{search.query}\n{search.filters}")
        earlier = known.get(name := (search.query, visitor))
        if earlier is None or (search.is_clicked and not earlier["is_clicked"]):
            kept.append((search, earlier is None))
            values = {"is_clicked": search.is_clicked, "expires_at": search.at + REPEAT_SECONDS}
            known[name] = changed[name] = {"query": search.query, "mark": visitor, **values}
    if changed:
        insert = insert_into(db, recent_searches)
        clicked = {"is_clicked": insert.excluded.is_clicked}
        db.execute(insert.on_conflict_do_update(index_elements=["query", "mark"], set_=clicked), list(changed.values()))
    return kept


def _add_counts(db: sa.Connection, searches: Iterable[tuple[Search, bool]]) -> None:
    counts: defaultdict[tuple[int, str, str], Counter[str]] = defaultdict(Counter)
    for search, is_new in searches:
        count = counts[day_of(search.at), search.query, search.filters]
        count["clicks"] += search.is_clicked
        if is_new:
            count["searches"] += 1
            count["misses"] += search.outcome is Outcome.NOTHING
            count["corrected"] += search.outcome is Outcome.CORRECTED
            count["partial"] += search.outcome is Outcome.PARTIAL
            count["seen"] += bool(search.browser) and search.outcome is not Outcome.NOTHING
    if counts:
        insert = insert_into(db, search_counts)
        sums = {name: search_counts.c[name] + insert.excluded[name] for name in MEASURES}
        db.execute(
            insert.on_conflict_do_update(index_elements=["day", "query", "filters"], set_=sums),
            [
                {"day": day, "query": query, "filters": filters} | {name: count[name] for name in MEASURES}
                for (day, query, filters), count in counts.items()
            ],
        )


def forget_old_searches(store: Store) -> None:
    with store.write() as db:
        db.execute(search_counts.delete().where(search_counts.c.day < first_day(DAYS_KEPT)))
        db.execute(query_visitors.delete().where(query_visitors.c.day < first_day(RECENT_DAYS)))


def shared_queries(store: Store, limit: int) -> list[QueryCount]:
    """The top queries among those that several different visitors made, with no filters, and found as spelled."""
    counts, since = search_counts.c, first_day(RECENT_DAYS)
    shared = (
        sa.select(query_visitors.c.query)
        .where(query_visitors.c.day >= since)
        .group_by(query_visitors.c.query)
        .having(sa.func.count() >= store.options.popular_visitors)
    )
    query = (
        sa.select(counts.query, total("searches"))
        .where(counts.day >= since, counts.filters == "", counts.query.in_(shared))
        .group_by(counts.query)
        .order_by(total("searches").desc(), counts.query)
        .limit(limit)
    )
    with store.read() as db:
        return [QueryCount(*row) for row in db.execute(query)]


def total(measure: str) -> sa.ColumnElement[int]:
    return sa.cast(sa.func.sum(search_counts.c[measure]), sa.BigInteger)


def day_of(moment: float) -> int:
    return int(moment // DAY)


def first_day(days: int) -> int:
    """Of the last so many, today included."""
    return day_of(time.time()) - days + 1
