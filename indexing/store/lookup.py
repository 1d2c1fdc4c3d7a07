"""Finding the sites and the stored row that a URL belongs to."""

import os
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from sitebee.indexing.fate import KEPT
from sitebee.indexing.scope import Scope, parse_seed
from sitebee.indexing.store.pages import around
from sitebee.indexing.store.schema import pages, sites
from sitebee.indexing.store.site_rows import ANY_HOST, Site, select_sites
from sitebee.indexing.urls import (
    directory_of_index,
    host_and_parents,
    normalize,
    page_key,
    quote_file_name,
    site_host,
    with_own_fragment,
    without_anchor,
)


def sites_holding(db: sa.Connection, url: str) -> list[Site]:
    """The sites on the URL's host, and the collections."""
    related = select_sites(db, sites.c.host.in_([*host_and_parents(site_host(url)), ANY_HOST]))
    return [site for site in related if site.is_collection or Scope(site.url, site.options).has_host(url)]


def url_of(db: sa.Connection, address: str, otherwise: str = "") -> str:
    """An address as an owner types it. A path in an indexed folder stands for its URL."""
    if "://" not in address and "\0" not in address:
        path = Path(os.path.realpath(Path(address).parent), Path(address).name)
        for site in select_sites(db, sites.c.folder != ""):
            if path.is_relative_to(folder := os.path.realpath(site.folder)):
                return site.url + "/".join(map(quote_file_name, path.relative_to(folder).parts))
    return otherwise or page_url(db, address) or parse_seed(address).url


def page_url(db: sa.Connection, address: str) -> str | None:
    """Normalized. A route is part of it on a site that is rendered, but not the anchor that a hit's link adds."""
    url, routed = normalize(address), normalize(address, keep_route=True)
    if url and "#" in address:
        part = with_own_fragment(url, address)
        if any(site.is_collection for site, _ in rows_for_url(db, part)):
            return part
    if not (url and routed and routed != url and any(site.options.render for site in sites_holding(db, url))):
        return url
    is_stored = any(row for _, row in rows_for_url(db, routed))
    return routed if is_stored else normalize(without_anchor(routed), keep_route=True)


def rows_for_url(db: sa.Connection, url: str) -> list[tuple[Site, sa.Row[*tuple[Any, ...]] | None]]:
    """Each site on the URL's host, with its row for the URL if it has one. The likeliest comes first."""
    found = []
    for site in sites_holding(db, url):
        row = _row(db, site, url)
        if site.folder and (row is None or row.fate not in KEPT):
            # A folder's index file has two addresses, and is stored under one.
            others = [f"{url}index.html", f"{url}index.htm"] if url.endswith("/") else [directory_of_index(url)]
            rows = (_row(db, site, other) for other in others if other)
            row = next((other for other in rows if other and (other.etag or other.fate in KEPT)), row)
        if row or not site.is_collection:
            found.append((site, row))

    def unlikeliness(entry: tuple[Site, Any]) -> tuple[int, bool]:
        site, row = entry
        return 1000 if row is None else row.fate, Scope(site.url, site.options).refusal(url) is not None

    return sorted(found, key=unlikeliness)


def _row(db: sa.Connection, site: Site, url: str) -> sa.Row[*tuple[Any, ...]] | None:
    rows = db.execute(pages.select().where(around(site.id, [url]))).all()
    return next((row for row in rows if page_key(row.url) == page_key(url)), None)
