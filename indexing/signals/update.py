"""Work out a site's signals from the store, and write back those that changed."""

from collections.abc import Callable

import sqlalchemy as sa

from sitebee.indexing.page.fate import KEPT, Fate
from sitebee.indexing.runtime.packing import pack
from sitebee.indexing.signals.site_pages import hidden_pages, save_signals
from sitebee.indexing.signals.whole_site import WholeSite
from sitebee.indexing.store import changes
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.pages import mark_signals_stale
from sitebee.indexing.store.refreshes import refresh_notes
from sitebee.indexing.store.schema import pages, sites
from sitebee.indexing.store.site_rows import load_templates


def update_signals(store: Store, site_id: int, still_ours: Callable[[sa.Connection], bool]) -> dict[int, Fate]:
    """Returns the fates, indexed or duplicate, of the pages that it changed."""
    while True:
        with store.read() as db:
            notes = refresh_notes(db, site_id)
            site = WholeSite(db, site_id)
            changed = site.changed_pages()
            is_new_template = site.template != load_templates(db, [site_id])[site_id]
        with store.write() as db:
            if not still_ours(db):
                return {}
            # Another site can be made private at any time, whoever holds this one.
            if hidden_pages(db, site_id, site.kept) != site.hidden:
                continue
            # A page that was refreshed meanwhile waits for the next pass. Starting again might never end.
            refreshed = {page_id for _, page_id in refresh_notes(db, site_id) - notes}
            changed = [page for page in changed if page.id not in refreshed]
            template = {"template": pack(sorted(site.template))} if is_new_template else {}
            db.execute(sites.update().where(sites.c.id == site_id).values(signals_stale=bool(refreshed), **template))
            save_signals(db, changed)
            changes.record(db, [page.id for page in (site.kept if is_new_template else changed)])
        return {page.id: Fate(page.fate) for page in changed}


def update_idle_signals(store: Store, site_id: int) -> None:
    """For a site whose pages were taken out or hidden between runs, or whose run was cut off."""
    is_idle = sa.select(sites.c.id).where(sites.c.id == site_id, sites.c.lease_owner.is_(None)).with_for_update()
    kept = sa.select(sa.func.count()).where(pages.c.site_id == site_id, pages.c.fate.in_(KEPT)).scalar_subquery()
    decided = sa.select(sites.c.options, kept).where(sites.c.id == site_id)
    with store.read() as db:
        before = db.execute(decided).first()
    update_signals(store, site_id, lambda db: bool(db.scalar(is_idle)))
    with store.write() as db:
        # The pass has cleared the flag, also for what the owner has decided since it read the site.
        if db.execute(decided).first() != before:
            mark_signals_stale(db, [site_id])
