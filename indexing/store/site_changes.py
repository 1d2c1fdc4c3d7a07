"""A change to a site's options that takes effect at once, and which pages it would cost."""

from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa

from sitebee.indexing.store.database import Store
from sitebee.indexing.store.lookup import KeptPage, kept_pages
from sitebee.indexing.store.removals import erase_left_out
from sitebee.indexing.store.schema import sites
from sitebee.indexing.store.site_rows import Site, select_sites
from sitebee.indexing.store.sites import checked_options, update_site, with_options

_BOUNDS = ("include", "exclude", "follow_only", "subdomains")


def change_options(store: Store, site_id: int, options: Mapping[str, Any]) -> None:
    """Unlike `add_sites`, it leaves a proposed site a stranger's."""
    given = checked_options(options)
    with store.write() as db:
        for site in select_sites(db, sites.c.id == site_id):
            changed = with_options(site, given)
            ids = [page.id for page in pages_left_out(db, site, changed)]
            update_site(db, site, given)
            erase_left_out(db, changed, ids)


def pages_left_out(db: sa.Connection, site: Site, changed: Site) -> list[KeptPage]:
    if all(getattr(site.options, name) == getattr(changed.options, name) for name in _BOUNDS):
        return []
    old, new = site.scope, changed.scope
    # A page that was outside the bounds already, as where a redirect has led, is left for a crawl to judge.
    return [
        page
        for page in kept_pages(db, site.id)
        if new.is_follow_only(page.url)
        or (new.refusal(page.url) and (new.spans(page.url) or not old.refusal(page.url)))
    ]
