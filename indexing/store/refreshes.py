"""Pages that the owner wants read now: the requests that wait, and the pages that a run must then leave alone."""

import time
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from sitebee.indexing.runtime.batches import chunks
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.lookup import page_url, sites_holding
from sitebee.indexing.store.pages import Write, find_states
from sitebee.indexing.store.schema import refresh_requests, refreshed, staged
from sitebee.indexing.store.site_rows import ACTIVE
from sitebee.indexing.urls.identity import page_key, split_origin
from sitebee.settings import InputError

_RETRY_SECONDS = (60, 240, 900, 3600, 4 * 3600, 16 * 3600)
_OF_SITES = refreshed.c.site_id.in_(sa.bindparam("site_ids", expanding=True))
_REFRESHED = sa.select(refreshed.c.site_id, refreshed.c.page_id).where(_OF_SITES)


class RefreshRequest(NamedTuple):
    site_id: int
    url: str
    id: int = 0  # zero if it is not stored
    failures: int = 0


def requests_for(db: sa.Connection, given: str) -> list[RefreshRequest]:
    """One for each site that takes the URL in. Raises InputError, with the reason, if none does."""
    if (url := page_url(db, given)) is None:
        raise InputError("it is not a full URL like https://example.org/page")
    if split_origin(url)[1] == "/robots.txt":
        raise InputError("it holds rules for crawlers, and is no page")
    reasons, found = [], []
    for site in sites_holding(db, url):
        if site.is_collection:
            continue
        if refusal := site.scope.refusal(url, any_type=bool(site.folder)):
            reasons.append(f"it is no part of {site.name}, since {refusal}")
        elif site.state != ACTIVE:
            reasons.append(f"its site, {site.name}, is {site.state}")
        else:
            found.append(RefreshRequest(site.id, url))
    if not found:
        raise InputError(reasons[0] if reasons else "it belongs to no registered site; `sitebee crawl` registers one")
    return found


def enqueue(store: Store, requests: Iterable[RefreshRequest]) -> None:
    """A page that waits already gets a new request, since the old one may be under way."""
    table = refresh_requests
    with store.write() as db:
        for some in chunks(list(dict.fromkeys((site_id, url) for site_id, url, *_ in requests))):
            db.execute(table.delete().where(sa.tuple_(table.c.site_id, table.c.url).in_(some)))
            db.execute(table.insert(), [{"site_id": site_id, "url": url} for site_id, url in some])
    store.make_durable()


def waiting_sites(store: Store) -> list[int]:
    query = sa.select(refresh_requests.c.site_id).where(refresh_requests.c.not_before <= time.time()).distinct()
    with store.read() as db:
        return list(db.scalars(query))


def waiting(store: Store, site_id: int, most: int) -> list[RefreshRequest]:
    """The newest first, so that an edit does not wait behind a whole deploy."""
    table = refresh_requests
    query = sa.select(*(table.c[name] for name in RefreshRequest._fields)).order_by(table.c.id.desc()).limit(most)
    with store.read() as db:
        rows = db.execute(query.where(table.c.site_id == site_id, table.c.not_before <= time.time()))
        return [RefreshRequest(*row) for row in rows]


def close_requests(db: sa.Connection, done: Sequence[RefreshRequest], failed: Sequence[RefreshRequest] = ()) -> None:
    """Those that failed are tried again later, for about a day."""
    table = refresh_requests
    spent = [request for request in failed if request.failures >= len(_RETRY_SECONDS)]
    db.execute(table.delete().where(table.c.id.in_([request.id for request in (*done, *spent)])))
    for request in failed:
        if request.id and request not in spent:
            later = {"failures": request.failures + 1, "not_before": time.time() + _RETRY_SECONDS[request.failures]}
            db.execute(table.update().where(table.c.id == request.id).values(later))


def note_refreshed(db: sa.Connection, site_id: int, page_ids: Sequence[int]) -> None:
    if page_ids:
        db.execute(refreshed.delete().where(refreshed.c.site_id == site_id, refreshed.c.page_id.in_(page_ids)))
        db.execute(refreshed.insert(), [{"site_id": site_id, "page_id": page_id} for page_id in page_ids])


def refreshed_pages(db: sa.Connection, site_ids: Collection[int]) -> dict[int, set[int]]:
    """By site: those that have been refreshed since a run last took it. What that run knows of them is stale."""
    found: dict[int, set[int]] = {}
    for ids in chunks(list(site_ids)):
        for site_id, page_id in db.execute(_REFRESHED, {"site_ids": ids}):
            found.setdefault(site_id, set()).add(page_id)
    return found


def refresh_notes(db: sa.Connection, site_id: int) -> set[tuple[int, int]]:
    """A number for each refresh, and its page. Two readings differ by what was refreshed between them."""
    query = sa.select(refreshed.c.id, refreshed.c.page_id).where(refreshed.c.site_id == site_id)
    return {(number, page_id) for number, page_id in db.execute(query)}


def without_refreshed(db: sa.Connection, writes: Sequence[Write], page_ids: dict[int, set[int]]) -> list[Write]:
    """Those of a run's writes that undo no refresh. A page that a refresh has added first gets its id here."""
    for site_id in page_ids:
        new = [write.state for write in writes if write.state.site_id == site_id and not write.state.id]
        for some in chunks(new):
            stored = find_states(db, site_id, [page.url for page in some])
            for page in some:
                page.id = twin.id if (twin := stored.get(page_key(page.url))) else 0
    return [write for write in writes if write.state.id not in page_ids.get(write.state.site_id, ())]


def forget_refreshed(db: sa.Connection, site_ids: Sequence[int]) -> None:
    """When a run takes the sites. What an earlier one had staged for those pages is older than they are."""
    page_ids = sa.select(refreshed.c.page_id).where(_OF_SITES)
    db.execute(staged.delete().where(staged.c.page_id.in_(page_ids)), {"site_ids": site_ids})
    db.execute(refreshed.delete().where(_OF_SITES), {"site_ids": site_ids})
