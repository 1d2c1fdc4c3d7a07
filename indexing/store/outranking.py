"""Where several sites hold a page at one URL, one of them is shown: the owner's record, or else the newest reading.

The others stay in the store, and return when it goes. Visitors are shown the best of those that are public, so a
private record changes nothing for them.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from operator import attrgetter
from typing import NamedTuple

import sqlalchemy as sa

from sitebee.indexing.page.fate import KEPT, Fate
from sitebee.indexing.runtime.batches import chunks
from sitebee.indexing.store import changes
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.privacy import PrivateScopes, key_of, keys_above
from sitebee.indexing.store.schema import outranked, pages, sites
from sitebee.indexing.store.site_rows import ANY_HOST, IS_COLLECTION
from sitebee.indexing.urls.identity import alias_key, host_and_parents, site_host

_reading = attrgetter("is_record", "title", "digest")
_IS_KEPT = pages.c.fate.in_(KEPT)
_PLACES = sa.select(pages.c.site_id, pages.c.key, pages.c.url).where(_IS_KEPT)
_RIVALS = (
    sa.select(
        *pages.c["id", "site_id", "url", "title", "digest", "checked_at"],
        pages.c.size > 0,
        pages.c.hit_group.is_not(None),
        IS_COLLECTION,
        sites.c.private,
        sites.c.url,
    )
    .join(sites, sites.c.id == pages.c.site_id)
    .where(_IS_KEPT, pages.c.site_id == sa.bindparam("site"), pages.c.key.in_(sa.bindparam("keys", expanding=True)))
)


class _Rival(NamedTuple):
    id: int
    site_id: int
    url: str
    title: str
    digest: int
    checked_at: int
    has_text: bool
    has_copies: bool
    is_record: bool
    is_private: bool  # its site
    site_url: str


class _Loss(NamedTuple):
    """A row of `outranked`."""

    page_id: int
    site_id: int
    winner_id: int
    is_for_visitors: bool
    copied_digest: int | None


def is_outranked(*, for_visitors: bool) -> sa.ColumnElement[bool]:
    """For a query on pages."""
    audience = ~outranked.c.is_for_visitors if for_visitors else sa.true()
    return sa.exists().where(outranked.c.page_id == pages.c.id, audience)


def settle(store: Store, page_ids: Sequence[int] | None) -> bool:
    """Decide anew at the URLs of these changed pages (None: all). Returns whether it has logged further changes."""
    with store.read() as db:
        changed = set(page_ids or ())
        if page_ids is None:
            before = {row.page_id: _Loss(*row) for row in db.execute(outranked.select())}
            page_ids = db.scalars(sa.select(pages.c.id).where(_IS_KEPT)).all()
        else:
            before = _losses(db, outranked.c.page_id, page_ids) | _losses(db, outranked.c.winner_id, page_ids)
            page_ids = sorted(changed.union(before, (loss.winner_id for loss in before.values())))
        contests, scopes = _contests(db, page_ids), PrivateScopes(db)
        before |= _losses(db, outranked.c.page_id, [page.id for rivals in contests for page in rivals])
        after = {loss.page_id: loss for rivals in contests for loss in _decide(rivals, scopes, before, changed)}
    dropped, added = set(before.values()) - set(after.values()), set(after.values()) - set(before.values())
    if not (dropped or added):
        return False
    with store.write() as db:
        for ids in chunks([loss.page_id for loss in dropped | added]):
            db.execute(outranked.delete().where(outranked.c.page_id.in_(ids)))
        if added:
            db.execute(outranked.insert(), [loss._asdict() for loss in added])
        # To the index it is all one which page has won.
        moved = {loss._replace(winner_id=0) for loss in dropped} ^ {loss._replace(winner_id=0) for loss in added}
        changes.record(db, sorted({loss.page_id for loss in moved}.union(_exact_copies(db, moved))))
    return bool(moved)


def _any_losses(db: sa.Connection) -> bool:
    return db.scalar(sa.select(outranked.c.page_id).limit(1)) is not None


def _losses(db: sa.Connection, column: sa.ColumnElement[int], ids: Sequence[int]) -> dict[int, _Loss]:
    found = (db.execute(outranked.select().where(column.in_(some))) for some in chunks(ids if _any_losses(db) else ()))
    return {row.page_id: _Loss(*row) for rows in found for row in rows}


def _contests(db: sa.Connection, page_ids: Sequence[int]) -> list[list[_Rival]]:
    """For each of these pages' URLs that several sites hold, all their pages at it."""
    if len(db.execute(sa.select(sites.c.id).limit(2)).all()) < 2:
        return []
    holders, wanted = _Holders(db), defaultdict[int, set[int]](set)
    for ids in chunks(page_ids):
        rows = db.execute(_PLACES.where(pages.c.id.in_(ids))).all()
        holders.load({site_host(row.url) for row in rows})
        for site_id, key, url in rows:
            for other in holders.others(url, site_id):
                wanted[other].add(key)
    # Most URLs have no rival, so a page's own site is asked only about those that do.
    found = set(_rivals(db, wanted))
    own = defaultdict[int, set[int]](set)
    if urls := {alias_key(page.url) for page in found}:
        for ids in chunks(page_ids):
            for site_id, key, url in db.execute(_PLACES.where(pages.c.id.in_(ids))).all():
                if alias_key(url) in urls:
                    own[site_id].add(key)
    by_url = defaultdict[str, list[_Rival]](list)
    for page in {page.id: page for page in (*found, *_rivals(db, own))}.values():
        by_url[alias_key(page.url)].append(page)
    return [rivals for rivals in by_url.values() if len({page.site_id for page in rivals}) > 1]


def _rivals(db: sa.Connection, keys_by_site: dict[int, set[int]]) -> Iterator[_Rival]:
    for site_id, keys in keys_by_site.items():
        for some in chunks(list(keys)):
            yield from map(_Rival._make, db.execute(_RIVALS, {"site": site_id, "keys": some}).all())


class _Holders:
    """The sites that could hold a URL: those above it, and the collections."""

    def __init__(self, db: sa.Connection) -> None:
        self._db, self._parents = db, cache(host_and_parents)
        self._collections = set(db.scalars(sa.select(sites.c.id).where(sites.c.host == ANY_HOST)))
        self._by_host: dict[str, list[int]] = {}
        self._by_key = defaultdict[str, list[int]](list)

    def load(self, hosts: Iterable[str]) -> None:
        new = {parent for host in hosts for parent in self._parents(host) if parent not in self._by_host}
        self._by_host |= {host: [] for host in new}
        for some in chunks(list(new)):
            for site_id, host, url in self._db.execute(
                sa.select(*sites.c["id", "host", "url"]).where(sites.c.host.in_(some))
            ):
                self._by_host[host].append(site_id)
                self._by_key[key_of(url)].append(site_id)

    def others(self, url: str, own: int) -> set[int]:
        is_alone = all(self._by_host[host] in ([], [own]) for host in self._parents(site_host(url)))
        above = () if is_alone else (site_id for key in keys_above(url) for site_id in self._by_key.get(key, ()))
        return self._collections.union(above) - {own}


def _decide(rivals: list[_Rival], scopes: PrivateScopes, before: dict[int, _Loss], changed: set[int]) -> list[_Loss]:
    def rank(page: _Rival) -> tuple[int, ...]:
        # Times are in whole seconds. Within one, the last to change wins, unless it has lost and not been read since.
        loss = before.get(page.id)
        standing = 2 if loss is None else 3 if loss.winner_id == page.id else loss.is_for_visitors
        return page.is_record, page.has_text, page.checked_at, standing, page.id in changed, page.id

    def best(among: list[_Rival]) -> _Rival:
        """Of equal readings the first site's, so that a visit that finds no change makes none."""
        top = max(among, key=rank)
        equal = (page for page in among if _reading(page) == _reading(top))
        return min(equal, key=lambda page: (page.site_id, page.id))

    public = [page for page in rivals if not (page.is_private or scopes.hide(page.url, page.site_url))]
    winner = best(rivals)
    public_winner = best(public) if public and winner not in public else winner
    losses = []
    for page in rivals:
        if page.site_id != winner.site_id:
            is_for_visitors = page in public and page.site_id == public_winner.site_id
            by = public_winner if page in public and not is_for_visitors else winner
            losses.append(
                _Loss(page.id, page.site_id, by.id, is_for_visitors, page.digest if page.has_copies else None)
            )
    return losses


def _exact_copies(db: sa.Connection, losses: Iterable[_Loss]) -> Iterator[int]:
    """They can no longer leave their text to a page that is not shown, or now can again."""
    digests = defaultdict[int, set[int]](set)
    for loss in losses:
        if loss.copied_digest is not None:
            digests[loss.site_id].add(loss.copied_digest)
    for site_id, wanted in digests.items():
        copies = sa.select(pages.c.id, pages.c.digest).where(pages.c.site_id == site_id, pages.c.fate == Fate.DUPLICATE)
        yield from (page_id for page_id, digest in db.execute(copies).all() if digest in wanted)
