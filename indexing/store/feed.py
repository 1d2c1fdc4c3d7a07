"""Stored pages as the index takes them."""

from collections.abc import Sequence

import sqlalchemy as sa

from indexing.batches import chunks
from indexing.engines.page import IndexPage, PageSize
from indexing.fate import Fate
from indexing.store.database import Store
from indexing.store.schema import contents, pages, sites
from indexing.store.sites import load_templates

_IS_INDEXED = pages.c.fate == Fate.INDEXED
_WITH_SITE = pages.join(sites, sites.c.id == pages.c.site_id)
_OWN_COLUMNS = [pages.c[name] for name in IndexPage.__struct_fields__ if name in pages.c]


def sizes(store: Store, page_ids: Sequence[int] | None) -> list[PageSize]:
    """Those of the pages that belong in the index. None means all pages."""
    query = sa.select(pages.c.id, pages.c.size, sites.c.private).select_from(_WITH_SITE).where(_IS_INDEXED)
    queries = [query] if page_ids is None else [query.where(pages.c.id.in_(ids)) for ids in chunks(page_ids)]
    with store.read() as db:
        return [PageSize(*row) for query in queries for row in db.execute(query.order_by(pages.c.id))]


def load(store: Store, page_ids: Sequence[int], *, private: bool) -> list[IndexPage]:
    """A page that has meanwhile left, or changed sides, is skipped: the log will bring it up again."""
    query = (
        sa.select(*_OWN_COLUMNS, contents.c.content, sites.c.url)
        .select_from(_WITH_SITE.outerjoin(contents, contents.c.page_id == pages.c.id))
        .where(_IS_INDEXED, sites.c.private == private)
    )
    with store.read() as db:
        found = [
            IndexPage(*row) for ids in chunks(page_ids) for row in db.execute(query.where(pages.c.id.in_(ids))).all()
        ]
        templates = load_templates(db, sorted({page.site_id for page in found if page.content}))
    for page in found:
        page.template = templates.get(page.site_id, page.template)
    return found
