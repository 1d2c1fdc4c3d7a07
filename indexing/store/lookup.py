"""Finding the sites and the stored row that a URL belongs to."""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

import sqlalchemy as sa

from sitebee.indexing.extract.file_types import PAGE_SUFFIX
from sitebee.indexing.page.fate import KEPT, Fate
from sitebee.indexing.store.pages import around
from sitebee.indexing.store.schema import outranked, pages, sites
from sitebee.indexing.store.site_rows import ACTIVE, ANY_HOST, IS_COLLECTION, Site, of_site, select_sites
from sitebee.indexing.urls.identity import (
    alias_key,
    directory_of_index,
    host_and_parents,
    normalize,
    page_key,
    quote_file_name,
    site_host,
    split_origin,
    with_own_fragment,
    without_anchor,
)
from sitebee.indexing.urls.scope import parse_seed

_Row = sa.Row[*tuple[Any, ...]]
_ROWS = sa.select(pages, outranked.c.is_for_visitors).outerjoin(outranked, outranked.c.page_id == pages.c.id)
_STANDINGS = {None: 0, True: 1, False: 2}  # shown to all, to visitors, and to nobody
_RELATIVE = re.compile(rf"/(?!/)|[^/:]*{PAGE_SUFFIX}|[^/:.]+/")  # as no host name is spelt


class KeptPage(NamedTuple):
    id: int
    url: str
    fate: int

    @property
    def is_indexed(self) -> bool:
        return self.fate == Fate.INDEXED


def kept_pages(db: sa.Connection, site_id: int) -> list[KeptPage]:
    query = sa.select(pages.c.id, pages.c.url, pages.c.fate).where(of_site(site_id), pages.c.fate.in_(sorted(KEPT)))
    return list(map(KeptPage._make, db.execute(query).all()))


def sites_holding(db: sa.Connection, url: str) -> list[Site]:
    """The sites on the URL's host, and the collections."""
    related = select_sites(db, sites.c.host.in_([*host_and_parents(site_host(url)), ANY_HOST]))
    return [site for site in related if site.is_collection or site.scope.has_host(url)]


def url_of(db: sa.Connection, url: str, otherwise: str = "") -> str:
    """A URL as an owner types it. A path in an indexed folder stands for its URL."""
    if "://" not in url and "\0" not in url:
        path = Path(os.path.realpath(Path(url).parent), Path(url).name)
        for site in select_sites(db, sites.c.folder != ""):
            if path.is_relative_to(folder := os.path.realpath(site.folder)):
                return site.url + "/".join(map(quote_file_name, path.relative_to(folder).parts))
    return otherwise or page_url(db, url) or parse_seed(url).url


def url_or_path(db: sa.Connection, given: str) -> str:
    """As `url_of`, and a path such as /swarms.html is a URL of the site if there is only one."""
    if _RELATIVE.match(given) and (given[0] == "/" or not _names_a_site(db, given)):
        ids = db.scalars(sa.select(sites.c.id).where(sites.c.state == ACTIVE, ~IS_COLLECTION).limit(2)).all()
        for site in select_sites(db, sites.c.id.in_(ids)) if len(ids) == 1 else ():
            origin, path = split_origin(site.url)[0], "/" + given.lstrip("/")
            is_from_top = site.scope.spans(origin + path) or any(row for _, row in rows_for_url(db, origin + path))
            whole = origin + ("" if is_from_top else site.scope.prefix[:-1]) + path
            return url_of(db, given, otherwise=page_url(db, whole) or "")
    return url_of(db, given)


def _names_a_site(db: sa.Connection, given: str) -> bool:
    host = given.partition("/")[0].lower()
    return db.scalar(sa.select(sites.c.id).where(sites.c.host == host).limit(1)) is not None


def page_url(db: sa.Connection, given: str) -> str | None:
    """Normalized. A route is part of it on a site that is rendered, but not the anchor that a hit's link adds."""
    url, routed = normalize(given), normalize(given, keep_route=True)
    if url and "#" in given:
        part = with_own_fragment(url, given)
        if any(site.is_collection for site, _ in rows_for_url(db, part)):
            return part
    if not (url and routed and routed != url and any(site.options.render for site in sites_holding(db, url))):
        return url
    is_stored = any(row for _, row in rows_for_url(db, routed))
    return routed if is_stored else normalize(without_anchor(routed), keep_route=True)


def rows_for_url(db: sa.Connection, url: str) -> list[tuple[Site, _Row | None]]:
    """Each site on the URL's host, with its row for the URL if it has one. The one that is shown comes first."""
    rows = [(site, _own_row(db, site, url)) for site in sites_holding(db, url)]
    if any(row and row.is_for_visitors is not None for _, row in rows):
        # The page that outranks it may spell the URL otherwise.
        rows = [(site, row if row and row.fate in KEPT else _kept_alias(db, site, url) or row) for site, row in rows]

    def unlikeliness(entry: tuple[Site, Any]) -> tuple[int, int, bool]:
        site, row = entry
        standing = _STANDINGS[row.is_for_visitors] if row and row.fate in KEPT else len(_STANDINGS)
        return standing, 1000 if row is None else row.fate, site.scope.refusal(url) is not None

    return sorted(((site, row) for site, row in rows if row or not site.is_collection), key=unlikeliness)


def _own_row(db: sa.Connection, site: Site, url: str) -> _Row | None:
    row = _row(db, site, url)
    if site.folder and (row is None or row.fate not in KEPT):
        # A folder's index file has two URLs, and is stored under one.
        others = [f"{url}index.html", f"{url}index.htm"] if url.endswith("/") else [directory_of_index(url)]
        rows = (_row(db, site, other) for other in others if other)
        return next((other for other in rows if other and (other.etag or other.fate in KEPT)), row)
    return row


def _row(db: sa.Connection, site: Site, url: str) -> _Row | None:
    rows = db.execute(_ROWS.where(around(site.id, [url]))).all()
    return next((row for row in rows if page_key(row.url) == page_key(url)), None)


def _kept_alias(db: sa.Connection, site: Site, url: str) -> _Row | None:
    rows = db.execute(_ROWS.where(around(site.id, [url]), pages.c.fate.in_(KEPT))).all()
    return next((row for row in rows if alias_key(row.url) == alias_key(url)), None)
