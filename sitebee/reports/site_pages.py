"""A site's URLs that failed, and those that were left out, a screenful at a time."""

import sqlalchemy as sa

from sitebee.indexing.page.fate import BROKEN, Fate
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.removals import LET_IN
from sitebee.indexing.store.schema import pages
from sitebee.indexing.store.site_rows import Site, of_site
from sitebee.reports.why import HAS_FAILED, Why, why_stored

_IS_LEFT_OUT = pages.c.fate.not_in(sorted(BROKEN | {Fate.INDEXED})) & (pages.c.detail != LET_IN)


def failed_pages(store: Store, site: Site, limit: int, offset: int) -> tuple[list[Why], int]:
    """Some of them, and how many there are."""
    return _some(store, site, HAS_FAILED, limit, offset)


def left_out_counts(store: Store, site: Site) -> dict[Fate, int]:
    """The commonest first."""
    query = sa.select(pages.c.fate, sa.func.count()).where(of_site(site.id), _IS_LEFT_OUT).group_by(pages.c.fate)
    with store.read() as db:
        return {Fate(fate): count for fate, count in db.execute(query.order_by(sa.func.count().desc(), pages.c.fate))}


def left_out_pages(store: Store, site: Site, fate: int, limit: int, offset: int) -> tuple[list[Why], int]:
    return _some(store, site, _IS_LEFT_OUT & (pages.c.fate == fate), limit, offset)


def _some(store: Store, site: Site, chosen: sa.ColumnElement[bool], limit: int, offset: int) -> tuple[list[Why], int]:
    with store.read() as db:
        ids = db.scalars(sa.select(pages.c.id).where(of_site(site.id), chosen).order_by(pages.c.url)).all()
        rows = db.execute(pages.select().where(pages.c.id.in_(ids[offset : offset + limit])).order_by(pages.c.url))
        return [why_stored(db, row) for row in rows.all()], len(ids)
