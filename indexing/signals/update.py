"""Work out a site's signals from the store, and write back those that changed."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import sqlalchemy as sa

from sitebee.indexing.fate import Fate
from sitebee.indexing.packing import pack
from sitebee.indexing.signals.edits import Edits, NeedsWholePass
from sitebee.indexing.signals.rows import Row, save_signals
from sitebee.indexing.signals.touched import Touched
from sitebee.indexing.signals.whole_site import WholeSite
from sitebee.indexing.signals.workings import Workings
from sitebee.indexing.store import changes
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.schema import sites


class _Update(NamedTuple):
    rows: list[Row]  # those that changed
    reindexed: list[Row]
    workings: Workings
    template: frozenset[str] | None = None  # if it changed


def update_signals(
    store: Store, site_id: int, touched: Touched, still_ours: Callable[[sa.Connection], bool]
) -> dict[int, Fate]:
    """Returns the fates, indexed or duplicate, of the pages that it changed."""
    with store.read() as db:
        update = _after_edits(db, site_id, touched) or _afresh(db, site_id, touched)
    with store.write() as db:
        if not still_ours(db):
            return {}
        template = {} if update.template is None else {"template": pack(sorted(update.template))}
        db.execute(sites.update().where(sites.c.id == site_id).values(signals_stale=False, **template))
        save_signals(db, update.rows)
        update.workings.save(db)
        changes.record(db, [page.id for page in update.reindexed])
    return {page.id: Fate(page.fate) for page in update.rows}


def update_idle_signals(store: Store, site_id: int) -> None:
    """For a site whose pages were taken out or hidden between runs."""
    is_idle = sa.select(sites.c.id).where(sites.c.id == site_id, sites.c.lease_owner.is_(None)).with_for_update()
    update_signals(store, site_id, Touched(is_known=False), lambda db: bool(db.scalar(is_idle)))


def _after_edits(db: sa.Connection, site_id: int, touched: Touched) -> _Update | None:
    if touched.is_known and touched.edited and (workings := Workings.stored(db, site_id)):
        with suppress(NeedsWholePass):
            rows = Edits(db, site_id, workings, touched.edited).changed_rows()
            return _Update(rows, rows, workings)
    return None


def _afresh(db: sa.Connection, site_id: int, touched: Touched) -> _Update:
    site = WholeSite(db, site_id, touched)
    rows = site.changed_rows()
    if site.template == site.old_template:
        return _Update(rows, rows, site.workings())
    return _Update(rows, site.kept, site.workings(), site.template)
