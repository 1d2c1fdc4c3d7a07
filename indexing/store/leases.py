"""Which sites are due, and their leases: a site belongs to one process at a time, and a dead process keeps none."""

import time
import uuid
from collections.abc import Collection, Sequence

import sqlalchemy as sa

from sitebee.indexing.runtime.batches import chunks
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.refreshes import forget_refreshed
from sitebee.indexing.store.schema import pages, runs, sites
from sitebee.indexing.store.site_rows import ACTIVE, IS_COLLECTION, RELEASED, Site, select_sites

_SKEW = 600  # seconds by which the machines of a cluster may differ
_OWNED = (
    sa.select(sites.c.id)
    .where(sites.c.lease_owner == sa.bindparam("owner"), sites.c.id.in_(sa.bindparam("ids", expanding=True)))
    .order_by(sites.c.id)
    .with_for_update()
)


class Leases:
    """One process's leases. It holds a lock in its own name, by which others see that it lives.

    Leases also run out unless renewed, for a process that hangs or is cut off.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self.owner = f"crawl-{uuid.uuid4().hex}"
        self._sign_of_life = store.lock(self.owner)
        self._sign_of_life.try_acquire()

    def claim(self, site_ids: Sequence[int], due_by: float) -> list[Site]:
        """Take those of the sites that are free and due, and open a run for each, or resume its open one."""
        now = time.time()
        free = sa.select(sites.c.id).where(is_due(due_by), sites.c.lease_until < now, sites.c.id.in_(site_ids))
        with self._store.write() as db:
            taken = sites.c.id.in_(ids := db.scalars(free.with_for_update(skip_locked=True)).all())
            forget_refreshed(db, ids)
            db.execute(
                sites.update()
                .where(taken)
                .values(
                    lease_owner=self.owner,
                    lease_until=now + self._store.options.lease_seconds,
                    run=sites.c.run + sa.case((sites.c.run_started_at.is_(None), 1), else_=0),
                    run_started_at=sa.func.coalesce(sites.c.run_started_at, now),
                )
            )
            return select_sites(db, taken)

    def renew(self) -> set[int]:
        """Returns the sites that are still ours."""
        until = time.time() + self._store.options.lease_seconds
        is_ours = sites.c.lease_owner == self.owner
        with self._store.write() as db:
            db.execute(sites.update().where(is_ours).values(lease_until=until))
            return set(db.scalars(sa.select(sites.c.id).where(is_ours)))

    def held(self, db: sa.Connection, site_ids: Collection[int]) -> set[int]:
        """Which of these sites are still ours. They stay so until the transaction ends."""
        batches = chunks(sorted(site_ids))
        return {found for ids in batches for found in db.scalars(_OWNED, {"owner": self.owner, "ids": ids})}

    def close(self) -> None:
        try:
            _release(self._store, self.owner)
        finally:
            self._sign_of_life.discard()


def free_leases_of_the_dead(store: Store) -> None:
    for owner in dead_owners(store):
        _release(store, owner)


def _release(store: Store, owner: str) -> None:
    with store.write() as db:
        db.execute(sites.update().where(sites.c.lease_owner == owner).values(RELEASED))


def dead_owners(store: Store) -> set[str]:
    """The processes that have leases and no sign of life."""
    with store.read() as db:
        owners = db.scalars(sa.select(sites.c.lease_owner).where(sites.c.lease_owner > "").distinct()).all()
    dead = set()
    for owner in owners:
        lock = store.lock(owner)
        if lock.try_acquire():
            lock.discard()
            dead.add(owner)
    return dead


def is_due(moment: float) -> sa.ColumnElement[bool]:
    return sa.and_(sites.c.state == ACTIVE, ~IS_COLLECTION, sites.c.due_at <= moment)


def due_sites(store: Store, moment: float, *, only_free: bool = False) -> list[int]:
    query = sa.select(sites.c.id).where(is_due(moment)).order_by(sites.c.due_at, sites.c.id)
    with store.read() as db:
        return list(db.scalars(query.where(sites.c.lease_until < moment) if only_free else query))


def forget_the_future(store: Store) -> None:
    """After a run under a clock that was set ahead, its site is due at once, in full, and its waits start again."""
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
