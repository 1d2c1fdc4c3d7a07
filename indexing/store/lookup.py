"""Finding the sites and the stored row that a URL belongs to."""

from typing import Any

import sqlalchemy as sa

from indexing.scope import Scope
from indexing.store.pages import url_hash
from indexing.store.schema import pages, sites
from indexing.store.sites import Site, select_sites
from indexing.urls import page_key, site_host


def rows_for_url(db: sa.Connection, url: str) -> list[tuple[Site, sa.Row[*tuple[Any, ...]] | None]]:
    """Each site on the URL's host, with its row for the URL if it has one. The likeliest comes first."""
    labels = site_host(url).split(".")
    hosts = [".".join(labels[at:]) for at in range(len(labels))]
    found = []
    for site in select_sites(db, sites.c.host.in_(hosts)):
        if Scope(site.url, site.options).has_host(url):
            rows = db.execute(pages.select().where(pages.c.site_id == site.id, pages.c.key == url_hash(url))).all()
            found.append((site, next((row for row in rows if page_key(row.url) == page_key(url)), None)))

    def unlikeliness(entry: tuple[Site, Any]) -> tuple[int, bool]:
        site, row = entry
        return 1000 if row is None else row.fate, Scope(site.url, site.options).refusal(url) is not None

    return sorted(found, key=unlikeliness)
