"""Stored pages as the signals see them, and which of them a link leads to."""

from collections.abc import Iterable, Sequence
from operator import attrgetter

import msgspec
import sqlalchemy as sa

from sitebee.indexing.fate import Fate
from sitebee.indexing.store.schema import pages
from sitebee.indexing.urls import alias_key, follow_redirects, page_key


class Signals(msgspec.Struct, gc=False):
    """What is written back for a page."""

    fate: int
    detail: str
    authority: int | None
    link_texts: str | None
    copy_of: int | None
    version: str | None
    version_rank: int | None
    hit_group: int | None


class Row(Signals):
    id: int
    key: int
    url: str
    title: str
    language: str
    size: int
    digest: int
    twin: int
    depth: int
    failure: int | None


_ROWS = sa.select(*(pages.c[name] for name in Row.__struct_fields__))
_UPDATE = pages.update().where(pages.c.id == sa.bindparam("page_id"))
_signals_of = attrgetter("id", *Signals.__struct_fields__)


def load_rows(db: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[Row]:
    return [Row(*row) for row in db.execute(_ROWS.where(*conditions)).all()]


def save_signals(db: sa.Connection, rows: Sequence[Row]) -> None:
    if rows:
        names = "page_id", *Signals.__struct_fields__
        db.execute(_UPDATE, [dict(zip(names, _signals_of(row), strict=True)) for row in rows])


class Addresses:
    """Takes the kept pages in their order of preference, and any rows that may be redirects."""

    def __init__(self, kept: Sequence[Row], others: Iterable[Row]) -> None:
        self._redirects = {page_key(page.url): page.detail for page in others if page.fate == Fate.REDIRECT}
        self.by_key = {page_key(page.url): number for number, page in enumerate(kept)}
        self._by_alias = {alias_key(kept[number].url): number for number in reversed(range(len(kept)))}

    def find(self, url: str) -> int | None:
        """The place among the kept pages of the one that a link leads to."""
        url = follow_redirects(url, self._redirects.get) or url
        number = self.by_key.get(page_key(url))
        return self._by_alias.get(alias_key(url)) if number is None else number
