"""Collections of records. Each is a row among the sites that is never due, and whose pages may be on any host."""

import re
from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa

from sitebee.indexing.page.fate import Fate
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.schema import counters, pages, sites
from sitebee.indexing.store.site_rows import ANY_HOST, Site, collection_url, of_site, select_sites
from sitebee.indexing.store.sites import checked_options, new_site, update_site
from sitebee.settings import InputError, StoreError

_NAME = re.compile(r"\w[\w.-]{0,99}")


def check_name(name: object) -> None:
    if not (isinstance(name, str) and _NAME.fullmatch(name)):
        raise InputError(f"{name!r} cannot name a collection. Use up to 100 letters, digits, dots and dashes.")


def add_collection(store: Store, name: str, options: Mapping[str, Any]) -> Site:
    """Register it, or change the options of the one that is there."""
    given, url = checked_options(options), collection_url(name)
    with store.write() as db:
        db.execute(sa.select(counters).with_for_update())  # two processes may both be the first
        if found := select_sites(db, sites.c.key == url):
            update_site(db, found[0], given)
        else:
            db.execute(sites.insert().values(new_site(url, url, given) | {"host": ANY_HOST}))
        return select_sites(db, sites.c.key == url)[0]


def find_collection(store: Store, name: str) -> Site:
    check_name(name)
    with store.read() as db:
        for site in select_sites(db, sites.c.key == collection_url(name)):
            return site
    raise InputError(f"There is no collection {name}. `sitebee sites list` shows them.")


def lock_collection(db: sa.Connection, site: Site) -> None:
    """Until the transaction ends, so that two writers cannot both add one URL."""
    if db.scalar(sa.select(sites.c.id).where(sites.c.id == site.id).with_for_update()) is None:
        raise StoreError(f"The collection {site.name} was removed meanwhile.")


def count_pages(db: sa.Connection, site: Site) -> int:
    is_indexed = of_site(site.id) & (pages.c.fate == Fate.INDEXED)
    return db.execute(sa.select(sa.func.count()).select_from(pages).where(is_indexed)).scalar_one()
