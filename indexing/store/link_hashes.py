"""Which pages link to a URL. A page's row holds a short hash of each URL that it leads to.

A bare title has none, since they would add much to its row. Few bare titles have links, and those are read instead.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache
from hashlib import blake2b

import sqlalchemy as sa

from sitebee.indexing.page.content import Links, unpack
from sitebee.indexing.page.fate import Fate
from sitebee.indexing.store.schema import contents, link_hashes, pages
from sitebee.indexing.store.site_rows import of_site
from sitebee.indexing.urls.identity import page_key

_HASH_BYTES = 6  # among a million URLs, another has the same hash as a given one in one case of 280 million
_HASH = re.compile(b".{%d}" % _HASH_BYTES, re.DOTALL)
_MOST_SOUGHT_IN_SQL = 4
_LISTED = pages.alias()
_UNHASHED = sa.select(_LISTED.c.id).where(
    _LISTED.c.site_id == sa.bindparam("site_id"), ~sa.exists().where(link_hashes.c.page_id == _LISTED.c.id)
)


def hashes_of(urls: Iterable[str]) -> bytes:
    return b"".join(dict.fromkeys(map(_hash_of_url, urls)))


def linkers(db: sa.Connection, site_id: int, keys: Collection[str]) -> dict[str, list[tuple[int, str]]]:
    """For each page key, the depth and URL of the site's pages that link or redirect to it."""
    steps = pages.c.depth - sa.case((pages.c.fate == Fate.REDIRECT, 1), else_=0)  # a redirect is no step deeper
    found, on_site = defaultdict(list), of_site(site_id, link_hashes.c.page_id)
    if len(keys) <= _MOST_SOUGHT_IN_SQL:
        position = sa.func.instr if db.dialect.name == "sqlite" else sa.func.pg_catalog.position
        for key in keys:
            # With a join, SQLite would read the row of every page, and not only of those that link here.
            linking = sa.select(link_hashes.c.page_id).where(on_site, position(link_hashes.c.marks, _hash(key)) > 0)
            rows = db.execute(sa.select(steps, pages.c.url).where(pages.c.id.in_(linking))).all()
            found[key] = [(depth, url) for depth, url in rows]
    else:
        sought = {_hash(key): key for key in keys}
        query = sa.select(steps, pages.c.url, link_hashes.c.marks).where(pages.c.id == link_hashes.c.page_id, on_site)
        for depth, url, hashes in db.execute(query):
            for found_hash in sought.keys() & _HASH.findall(hashes):
                found[sought[found_hash]].append((depth, url))
    query = sa.select(steps, pages.c.url, contents.c.links).where(pages.c.id == contents.c.page_id)
    for depth, url, links in db.execute(query.where(pages.c.id.in_(_UNHASHED)), {"site_id": site_id}):
        for key in {page_key(link) for link in unpack(links, Links).urls() if "//" in link}:
            if key in keys:
                found[key].append((depth, url))
    return dict(found)


@lru_cache(maxsize=2**14)
def _hash_of_url(url: str) -> bytes:
    # An item pipeline may have put anything among the links.
    return _hash(page_key(url) if "//" in url else url)


def _hash(key: str) -> bytes:
    return blake2b(key.encode(), digest_size=_HASH_BYTES).digest()
