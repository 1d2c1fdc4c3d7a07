"""Pages read back from the store, one by URL or all in turn."""

from collections.abc import Iterator

import sqlalchemy as sa

from indexing.content import Content, Links, unpack
from indexing.document import Heading
from indexing.fate import KEPT, Fate
from indexing.store.database import Store
from indexing.store.lookup import rows_for_url
from indexing.store.schema import contents, pages
from indexing.urls import normalize
from search.results import Page

_BATCH = 200
_PAGES = sa.select(
    pages.c.id, pages.c.url, pages.c.title, pages.c.language, pages.c.type, contents.c.content, contents.c.links
).outerjoin(contents, contents.c.page_id == pages.c.id)


def stored_page(store: Store, url: str, *, public_only: bool) -> Page | None:
    address = normalize(url)
    with store.read() as db:
        for site, row in rows_for_url(db, address) if address else ():
            if row is not None and row.fate in KEPT and not (public_only and site.private):
                # A crawl may have removed it since.
                return next(map(_page, db.execute(_PAGES.where(pages.c.id == row.id))), None)
    return None


def all_pages(store: Store) -> Iterator[Page]:
    query = _PAGES.where(pages.c.fate == Fate.INDEXED).order_by(pages.c.id).limit(_BATCH)
    last = 0
    while True:
        with store.read() as db:
            rows = db.execute(query.where(pages.c.id > last)).all()
        if not rows:
            return
        yield from map(_page, rows)
        last = rows[-1].id


def _page(row: sa.Row[*tuple[object, ...]]) -> Page:
    content = unpack(row.content, Content)
    lines = content.text.split("\n")
    headings = [
        Heading(line=line, level=level, text=lines[line], anchor=anchor)
        for line, level, anchor in content.headings
        if level and line < len(lines)
    ]
    links = unpack(row.links, Links).content
    return Page(
        row.url,
        row.title,
        content.description,
        content.text,
        headings,
        links,
        row.language,
        row.type,
        content.published,
        content.modified,
    )
