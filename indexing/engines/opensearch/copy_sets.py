"""Which pages share a document. A page's exact copies are further URLs in its own, so a text is indexed once."""

from collections import defaultdict
from collections.abc import Sequence

import sqlalchemy as sa

from sitebee.indexing.page.fate import Fate
from sitebee.indexing.runtime.batches import chunks
from sitebee.indexing.segment.page import PageSize
from sitebee.indexing.store import feed
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.schema import pages

CopySet = list[PageSize]  # the first has the text
_MAY_SHARE_TEXT = sa.select(pages.c.id, pages.c.site_id, pages.c.digest, pages.c.fate).where(
    pages.c.hit_group.is_not(None), pages.c.size > 0
)


def copy_sets(store: Store, page_ids: Sequence[int] | None) -> list[CopySet]:
    """The whole copy set of each of these pages that belongs in the index. None means all pages.

    Private and public pages never share a document, since visitors are kept from whole documents.
    """
    with store.read() as db:
        related = {row.id: row for row in _related(db, page_ids)}
    found: defaultdict[object, CopySet] = defaultdict(list)
    for page in feed.sizes(store, None if page_ids is None else sorted({*page_ids, *related})):
        row = related.get(page.id)
        if row and row.fate == Fate.DUPLICATE and page.size:
            row = None  # it is indexed with its own text
        copy_set = found[(row.site_id, row.digest, page.private) if row else page.id]
        if not (row and copy_set) or row.fate == Fate.DUPLICATE:
            copy_set.append(page)
        elif related[copy_set[0].id].fate == Fate.DUPLICATE:
            copy_set.insert(0, page)
        else:
            found[page.id].append(page)  # its site's copies have yet to be worked out
    return list(found.values())


def _related(db: sa.Connection, page_ids: Sequence[int] | None) -> "Sequence[sa.Row[int, int, int, int]]":
    if page_ids is None:
        return db.execute(_MAY_SHARE_TEXT).all()
    own = (row for ids in chunks(page_ids) for row in db.execute(_MAY_SHARE_TEXT.where(pages.c.id.in_(ids))))
    rows: list[sa.Row[int, int, int, int]] = []
    for texts in chunks(sorted({(row.site_id, row.digest) for row in own})):
        site_ids, digests = map(set, zip(*texts, strict=True))
        rows += db.execute(_MAY_SHARE_TEXT.where(pages.c.site_id.in_(site_ids), pages.c.digest.in_(digests)))
    return rows
