"""Stored pages as the index takes them."""

from collections.abc import Sequence

import sqlalchemy as sa

from sitebee.indexing.page.fate import Fate
from sitebee.indexing.page.template import own_title
from sitebee.indexing.runtime.batches import chunks
from sitebee.indexing.segment.page import IndexPage, PageSize
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.outranking import is_outranked
from sitebee.indexing.store.privacy import PrivateScopes
from sitebee.indexing.store.schema import contents, outranked, pages, sites
from sitebee.indexing.store.site_rows import load_templates

_IS_DUPLICATE = (pages.c.fate == Fate.DUPLICATE) & (pages.c.size > 0)
# Where one of the pages with a text gives way to another site's, each of them is indexed with that text.
_IS_EXACT_COPY = _IS_DUPLICATE & ~sa.exists().where(
    outranked.c.copied_digest == pages.c.digest, outranked.c.site_id == pages.c.site_id
)
_IS_INDEXED = ((pages.c.fate == Fate.INDEXED) | _IS_DUPLICATE) & ~is_outranked(for_visitors=True)
_WITH_SITE = pages.join(sites, sites.c.id == pages.c.site_id)
_OWN_COLUMNS = [pages.c[name] for name in IndexPage.__struct_fields__ if name in pages.c]


def sizes(store: Store, page_ids: Sequence[int] | None) -> list[PageSize]:
    """Those of the pages that belong in the index. None means all pages.

    An exact copy is indexed by its URL alone.
    """
    with store.read() as db:
        scopes = PrivateScopes(db)
        url_columns = [pages.c.url, sites.c.url] if scopes else []
        size = sa.case((_IS_EXACT_COPY, 0), else_=pages.c.size)
        query = sa.select(pages.c.id, pages.c.site_id, size, sites.c.private, *url_columns).select_from(_WITH_SITE)
        query = query.where(_IS_INDEXED).order_by(pages.c.id)
        queries = [query] if page_ids is None else [query.where(pages.c.id.in_(ids)) for ids in chunks(page_ids)]
        return [
            PageSize(id, site_id, size, private=private or (bool(urls) and scopes.hide(*urls)))
            for query in queries
            for id, site_id, size, private, *urls in db.execute(query)
        ]


def load(store: Store, page_ids: Sequence[int], *, private: bool) -> list[IndexPage]:
    """A page that has meanwhile left, or changed sides, is skipped: the log will bring it up again."""
    query = (
        sa.select(
            sites.c.private,
            *_OWN_COLUMNS,
            contents.c.content,
            sites.c.url.label("site_url"),
            _IS_EXACT_COPY.label("is_exact_copy"),
            is_outranked(for_visitors=False).label("is_only_for_visitors"),
        )
        .select_from(_WITH_SITE.outerjoin(contents, contents.c.page_id == pages.c.id))
        .where(_IS_INDEXED)
    )
    with store.read() as db:
        scopes = PrivateScopes(db)
        names, found = query.selected_columns.keys(), []
        for ids in chunks(page_ids):
            for row in db.execute(query.where(pages.c.id.in_(ids))).all():
                fields = dict(zip(names, row, strict=True))
                if (fields.pop("private") or scopes.hide(fields["url"], fields["site_url"])) == private:
                    found.append(IndexPage(**fields))
        templates = load_templates(db, sorted({page.site_id for page in found if page.content}))
    for page in found:
        page.template = templates.get(page.site_id, page.template)
        page.is_textless = page.is_exact_copy
        if page.depth:
            page.title = own_title(page.title, page.content, page.template)
    return found
