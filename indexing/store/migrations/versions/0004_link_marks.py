"""What finds the links to a page, and follows up a changed link, without reading a whole site."""

from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa
from alembic import op

from sitebee.indexing.page.content import Links, unpack
from sitebee.indexing.page.fate import Fate
from sitebee.indexing.store.link_hashes import hashes_of
from sitebee.indexing.store.pages import url_hash

revision = "0004"
down_revision = "0003"

_pages = sa.table("pages", *map(sa.column, ("id", "key", "url", "fate", "detail")))
_contents = sa.table("contents", sa.column("page_id"), sa.column("links", sa.LargeBinary))


def upgrade() -> None:
    op.add_column("pages", sa.Column("structure_digest", sa.Integer(), nullable=False, server_default="0"))
    op.create_table(
        "workings",
        sa.Column("site_id", sa.BigInteger(), primary_key=True),
        sa.Column("block", sa.Integer(), primary_key=True),
        sa.Column("data", sa.LargeBinary(), nullable=False),
    )
    link_marks = op.create_table(
        "link_marks",
        sa.Column(
            "page_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True, autoincrement=False
        ),
        sa.Column("marks", sa.LargeBinary(), nullable=False),
    )
    db = op.get_bind()
    for rows in _stored_pages(db):
        if marks := [{"page_id": row.id, "marks": hashes_of(urls)} for row in rows if (urls := _targets(row))]:
            db.execute(link_marks.insert(), marks)
        # A page now shares its key with its aliases.
        if keys := [{"page_id": row.id, "key": key} for row in rows if (key := url_hash(row.url)) != row.key]:
            db.execute(_pages.update().where(_pages.c.id == sa.bindparam("page_id")), keys)


def _stored_pages(db: sa.Connection) -> Iterator[Sequence[Any]]:
    query = sa.select(_pages, _contents.c.links).outerjoin(_contents, _contents.c.page_id == _pages.c.id)
    last = 0
    while rows := db.execute(query.where(_pages.c.id > last).order_by(_pages.c.id).limit(1000)).all():
        yield rows
        last = rows[-1].id


def _targets(row: Any) -> list[str]:
    return [row.detail] * (row.fate == Fate.REDIRECT) + unpack(row.links, Links).urls()
