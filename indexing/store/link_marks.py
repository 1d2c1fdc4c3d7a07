"""Which pages link to an address. A page's row holds a short hash, a mark, of each address that it leads to."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache
from hashlib import blake2b

import sqlalchemy as sa

from sitebee.indexing.fate import Fate
from sitebee.indexing.store.schema import link_marks, pages
from sitebee.indexing.store.site_rows import of_site
from sitebee.indexing.urls import page_key

_MARK_BYTES = 6  # among a million addresses, another has the same mark as a given one in one case of 280 million
_MARK = re.compile(b".{%d}" % _MARK_BYTES, re.DOTALL)
_MOST_SOUGHT_IN_SQL = 4


def marks_of(urls: Iterable[str]) -> bytes:
    return b"".join(dict.fromkeys(map(_mark_of_url, urls)))


def linkers(db: sa.Connection, site_id: int, keys: Collection[str]) -> dict[str, list[tuple[int, str]]]:
    """For each page key, the depth and URL of the site's pages that link or redirect to it."""
    steps = pages.c.depth - sa.case((pages.c.fate == Fate.REDIRECT, 1), else_=0)  # a redirect is no step deeper
    found, on_site = defaultdict(list), of_site(site_id, link_marks.c.page_id)
    if len(keys) <= _MOST_SOUGHT_IN_SQL:
        position = sa.func.instr if db.dialect.name == "sqlite" else sa.func.pg_catalog.position
        for key in keys:
            # With a join, SQLite would read the row of every page, and not only of those that link here.
            linking = sa.select(link_marks.c.page_id).where(on_site, position(link_marks.c.marks, _mark(key)) > 0)
            rows = db.execute(sa.select(steps, pages.c.url).where(pages.c.id.in_(linking))).all()
            found[key] = [(depth, url) for depth, url in rows]
    else:
        sought = {_mark(key): key for key in keys}
        marked = sa.select(steps, pages.c.url, link_marks.c.marks).where(pages.c.id == link_marks.c.page_id, on_site)
        for depth, url, marks in db.execute(marked):
            for mark in sought.keys() & _MARK.findall(marks):
                found[sought[mark]].append((depth, url))
    return dict(found)


@lru_cache(maxsize=2**14)
def _mark_of_url(url: str) -> bytes:
    # An item pipeline may have put anything among the links.
    return _mark(page_key(url) if "//" in url else url)


def _mark(key: str) -> bytes:
    return blake2b(key.encode(), digest_size=_MARK_BYTES).digest()
