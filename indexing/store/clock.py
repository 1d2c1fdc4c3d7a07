"""Recovering from a run under a clock that was set ahead."""

import time

import sqlalchemy as sa

from sitebee.indexing.batches import chunks
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.schema import pages, runs, sites

_SKEW = 600  # seconds by which the machines of a cluster may differ


def forget_the_future(store: Store) -> None:
    """A site whose last run lies ahead of now is due at once, every page of it, and its waits start again."""
    now = time.time()
    is_ahead = (runs.c.finished_at > now + _SKEW) | (sites.c.run_started_at > now + _SKEW)
    with store.read() as db:
        query = sa.select(sites.c.id).outerjoin(runs, runs.c.id == sites.c.last_run_id).where(is_ahead)
        found = db.scalars(query).all()

    def clamped(table: sa.Table, *names: str) -> dict[str, sa.ColumnElement[float]]:
        return {name: sa.case((table.c[name] > now, int(now)), else_=table.c[name]) for name in names}

    for ids in chunks(found):
        with store.write() as db:
            times = clamped(sites, "created_at", "indexed_at", "held_since", "accepted_at")
            afresh = {"due_at": 0, "not_before": 0, "revisit_all": True, "run_started_at": None}
            db.execute(sites.update().where(sites.c.id.in_(ids)).values(times | afresh))
            for table, names in ((pages, ("checked_at", "failing_since")), (runs, ("started_at", "finished_at"))):
                db.execute(table.update().where(table.c.site_id.in_(ids)).values(clamped(table, *names)))
