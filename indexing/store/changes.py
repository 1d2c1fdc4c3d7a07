"""The log of changed pages that the index follows."""

import uuid
from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from sitebee.indexing.store.cursor import Cursor
from sitebee.indexing.store.schema import changes, counters, pages


class Log(NamedTuple):
    head: Cursor
    forgotten: int

    def reaches(self, cursor: Cursor | None) -> bool:
        """Whether an index at this cursor can catch up from the log, or must be rebuilt."""
        if cursor is None or cursor.store_id != self.head.store_id:
            return False
        return self.forgotten <= cursor.change <= self.head.change


def reserve(db: sa.Connection, counter: sa.Column[int], count: int) -> range:
    db.execute(counters.update().values({counter: counter + count}))
    last: int = db.execute(sa.select(counter)).scalar_one()
    return range(last - count + 1, last + 1)


def record(db: sa.Connection, page_ids: Sequence[int]) -> None:
    if page_ids:
        numbered = zip(reserve(db, counters.c.last_change, len(page_ids)), page_ids, strict=True)
        db.execute(changes.insert(), [{"number": number, "page_id": page_id} for number, page_id in numbered])


def record_site(db: sa.Connection, site_id: int) -> None:
    record(db, db.scalars(sa.select(pages.c.id).where(pages.c.site_id == site_id)).all())


def log(db: sa.Connection) -> Log:
    row = db.execute(counters.select()).one()
    return Log(Cursor(row.store_id, row.last_change), row.forgotten_change)


def changed_pages(db: sa.Connection, after: int, through: int) -> list[int]:
    return sorted(set(db.scalars(sa.select(changes.c.page_id).where(changes.c.number.between(after + 1, through)))))


def start_own_history(db: sa.Connection) -> None:
    """For a copy of a store: an index that followed the original would take the copy's next changes as done."""
    db.execute(counters.update().values(store_id=uuid.uuid4().hex))


def forget(db: sa.Connection, through: int) -> None:
    db.execute(counters.update().values(forgotten_change=through))
    db.execute(changes.delete().where(changes.c.number <= through))
