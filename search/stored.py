"""Pages read back from the store, one by URL or all in turn."""

from collections.abc import Iterator
from functools import partial
from typing import Any, Literal

import sqlalchemy as sa

from sitebee.indexing.content import Content, Links, unpack
from sitebee.indexing.fate import KEPT, Fate
from sitebee.indexing.markdown import to_markdown
from sitebee.indexing.masks import BLANK, Mask, folder_address, mask_of
from sitebee.indexing.quoting import quotable
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.lookup import page_url, rows_for_url
from sitebee.indexing.store.privacy import PrivateScopes, is_hidden
from sitebee.indexing.store.schema import contents, pages, sites
from sitebee.indexing.store.site_rows import Site, select_sites
from sitebee.indexing.urls import page_key
from sitebee.indexing.versions import UNVERSIONED_RANK
from sitebee.search.results import Page

_Row = sa.Row[*tuple[Any, ...]]
Versions = Literal["distinct", "each", "current"]
_BATCH = 200
_PAGES = sa.select(
    pages.c.id, pages.c.url, pages.c.title, pages.c.language, pages.c.type, contents.c.content, contents.c.links
).outerjoin(contents, contents.c.page_id == pages.c.id)


def stored_page(store: Store, url: str, *, public_only: bool, quotable_only: bool = False) -> Page | None:
    """With `public_only` the page is masked, and holds only the text that may be quoted."""
    with store.read() as db:
        for site, row in _rows_for_address(db, url, public_only):
            if row is not None and row.fate in KEPT and not (public_only and is_hidden(db, site, row.url)):
                # A crawl may have removed it since.
                found = db.execute(_PAGES.where(pages.c.id == row.id)).first()
                mask = mask_of(site.id, site.url) if public_only else None
                return _page(found, mask, quotable_only=public_only or quotable_only) if found else None
    return None


def all_pages(store: Store, *, public_only: bool = False, versions: Versions = "distinct") -> Iterator[Page]:
    """`public_only` means what it does for `stored_page`. A version that is an exact copy comes only with "each"."""
    of_site = sites.c.id.label("site_id"), sites.c.url.label("site_url"), sites.c.private
    query = _PAGES.join(sites, sites.c.id == pages.c.site_id).add_columns(*of_site)
    is_wanted: sa.ColumnElement[bool] = pages.c.fate == Fate.INDEXED
    if versions == "each":
        is_wanted |= (pages.c.fate == Fate.DUPLICATE) & pages.c.version.is_not(None)
    query = query.where(is_wanted).order_by(pages.c.id).limit(_BATCH)
    last, superseded = 0, _superseded(store) if versions == "current" else set()
    while True:
        with store.read() as db:
            rows = db.execute(query.where(pages.c.id > last)).all()
            scopes = PrivateScopes(db)
            shown = [row for row in rows if not (public_only and (row.private or scopes.hide(row.url, row.site_url)))]
        if not rows:
            return
        for row in (row for row in shown if row.id not in superseded):
            if page := _page(
                row, mask_of(row.site_id, row.site_url) if public_only else None, quotable_only=public_only
            ):
                yield page
        last = rows[-1].id


def _superseded(store: Store) -> set[int]:
    """The pages that share a hit with a better version."""
    rank = sa.func.coalesce(pages.c.version_rank, UNVERSIONED_RANK)
    query = sa.select(pages.c.id, pages.c.hit_group).where(pages.c.fate == Fate.INDEXED, pages.c.hit_group.is_not(None))
    with store.read() as db:
        rows = db.execute(query.order_by(rank, pages.c.id.desc())).all()
    return {row.id for row in rows} - set({row.hit_group: row.id for row in rows}.values())


def _rows_for_address(db: sa.Connection, address: str, public_only: bool) -> Iterator[tuple[Site, _Row | None]]:
    """An address is a URL or its masked form. A visitor's guess at what a mask hides tells them nothing."""
    if in_folder := folder_address(address):
        site_id, path = in_folder
        for site in select_sites(db, sites.c.id == site_id, sites.c.url.startswith("file:")):
            yield from (entry for entry in rows_for_url(db, site.url + path) if entry[0].id == site_id)
        return
    url = page_url(db, address)
    if url is None or (public_only and url.startswith("file:")):
        return
    for site, row in rows_for_url(db, url):
        mask = mask_of(site.id, site.url)
        if not public_only or mask.url(url) == url:
            yield site, row
        if public_only and mask.has_secrets:
            yield from ((site, row) for row in _rows_behind_mask(db, site, mask, page_key(url)))


def _rows_behind_mask(db: sa.Connection, site: Site, mask: Mask, key: str) -> list[_Row]:
    path = key.partition("?")[0]
    clue = path.partition(BLANK)[0] if BLANK in path else f"{path}?"
    query = pages.select().where(pages.c.site_id == site.id, pages.c.url.contains(clue, autoescape=True))
    return [row for row in db.execute(query.order_by(pages.c.fate, pages.c.id)) if page_key(mask.url(row.url)) == key]


def _page(row: _Row, mask: Mask | None = None, *, quotable_only: bool = False) -> Page | None:
    """None once it has expired."""
    content, stored_links = unpack(row.content, Content), unpack(row.links, Links)
    markdown_at = partial(to_markdown, row.url, content, stored_links, mask=mask, quotable_only=quotable_only)
    url, title, links = row.url, row.title, stored_links.content
    if content.has_expired:
        return None
    if mask:
        url, title, content = mask.url(url), mask.text(title), mask.content(content)
        links = [(shown, mask.text(text)) for target, text in links if (shown := mask.link(target))]
    if quotable_only and content.limits_quoting:
        # The store does not say where on the page a link stands, so any link's text may be hidden.
        content, links = quotable(content), [(target, "") for target in dict(links)]
    page = Page(
        url=url,
        title=title,
        description=content.description,
        text=content.text,
        headings=content.outline(),
        links=links,
        language=row.language,
        type=row.type,
        published=content.published,
        modified=content.modified,
    )
    page._attach(markdown_at)
    return page
