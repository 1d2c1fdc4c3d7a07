"""How many pages a change would take from visitors, or show them, with a sample. Nothing here writes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import sqlalchemy as sa

from sitebee.indexing.page.fate import Fate
from sitebee.indexing.runtime.batches import chunks
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.lookup import kept_pages
from sitebee.indexing.store.privacy import IS_FOLDER, PrivateScopes, pages_hidden_by
from sitebee.indexing.store.removals import is_pattern, pages_matching, pages_removed_with
from sitebee.indexing.store.schema import pages, sites
from sitebee.indexing.store.site_changes import pages_left_out
from sitebee.indexing.store.site_rows import IS_COLLECTION, Site, select_sites, unregistered_site
from sitebee.indexing.store.sites import checked_options, with_options
from sitebee.indexing.urls.identity import alias_key, host_and_parents, site_host
from sitebee.indexing.urls.scope import Seed

SAMPLE_SIZE = 6
T = TypeVar("T")


class Pages(NamedTuple):
    total: int = 0
    sample: Sequence[tuple[str, str]] = ()  # URLs and titles


class Effect(NamedTuple):
    erased: Pages = Pages()
    hidden: Pages = Pages()  # from visitors
    shown: Pages = Pages()
    staying: Pages = Pages()  # one site loses them, and another still holds them

    def __bool__(self) -> bool:
        return any(each.total for each in self)


def of_options(store: Store, site: Site, options: Mapping[str, Any]) -> Effect:
    changed = with_options(site, checked_options(options))
    with store.read() as db:
        erased = {page.id for page in pages_left_out(db, site, changed) if page.is_indexed}
        before, after = _copies_hidden_by(db, site), _copies_hidden_by(db, changed)
        if changed.private:
            erased |= before - after  # a private site that shrinks does not uncover them
            hidden = after - before | (set() if site.private else _public_pages(db, site))
            return _erasing(db, site, erased)._replace(hidden=sample_of(db, hidden - erased))
        shown = before | _public_pages(db, changed) if site.private else set()
        return _erasing(db, site, erased)._replace(shown=sample_of(db, shown - erased))


def of_adding_as_private(store: Store, seed: Seed) -> Effect:
    with store.read() as db:
        known = select_sites(db, sites.c.key == seed.key)
    new = replace(unregistered_site(-1, seed.key), url=seed.url, host=site_host(seed.url), folder="")
    return of_options(store, known[0] if known else new, {"public": False})


def of_removing_site(store: Store, site: Site) -> Effect:
    with store.read() as db:
        own = {page.id for page in kept_pages(db, site.id) if page.is_indexed}
        return _erasing(db, site, own | _copies_hidden_by(db, site))


def of_taking_down(store: Store, url: str) -> Effect:
    """The URL may be a pattern."""
    with store.read() as db:
        if is_pattern(db, url):
            return Effect(sample_of(db, [page.id for page in pages_matching(db, url) if page.is_indexed]))
        return Effect(sample_of(db, [page.id for page in pages_removed_with(db, url)]))


def sample_of(db: sa.Connection, page_ids: Iterable[int]) -> Pages:
    """A page that two sites hold counts once."""
    ids = sorted({key: page_id for page_id, key in _keys(db, page_ids).items()}.values())
    query = sa.select(pages.c.url, pages.c.title).where(pages.c.id.in_(spread(ids, SAMPLE_SIZE))).order_by(pages.c.url)
    return Pages(len(ids), [(url, title) for url, title in db.execute(query)])


def spread(items: Sequence[T], most: int) -> list[T]:
    """Some from every part of a sequence."""
    count = min(most, len(items))
    return [items[at * len(items) // count] for at in range(count)]


def _keys(db: sa.Connection, page_ids: Iterable[int]) -> dict[int, str]:
    query = sa.select(pages.c.id, pages.c.url)
    rows = (row for ids in chunks(sorted(page_ids)) for row in db.execute(query.where(pages.c.id.in_(ids))))
    return {page_id: alias_key(url) for page_id, url in rows}


def _erasing(db: sa.Connection, site: Site, page_ids: set[int]) -> Effect:
    others = select_sites(db, _is_near(site), ~IS_COLLECTION, sites.c.id != site.id) if page_ids else []
    kept = (page for other in others for page in kept_pages(db, other.id))
    held = {alias_key(page.url) for page in kept if page.is_indexed and page.id not in page_ids}
    staying = {page_id for page_id, key in _keys(db, page_ids).items() if key in held} if held else set()
    return Effect(sample_of(db, page_ids - staying), staying=sample_of(db, staying))


def _is_near(site: Site) -> sa.ColumnElement[bool]:
    return sites.c.host.in_(host_and_parents(site.host)) | sites.c.host.endswith(f".{site.host}", autoescape=True)


def _public_pages(db: sa.Connection, site: Site) -> set[int]:
    """Those of a site that no other, private site hides."""
    is_near = _is_near(site)
    may_hide = sa.true() if site.is_collection else is_near | IS_FOLDER if site.folder else is_near
    scopes = PrivateScopes(db, select_sites(db, sites.c.private, ~IS_COLLECTION, sites.c.id != site.id, may_hide))
    return {page.id for page in kept_pages(db, site.id) if page.is_indexed and not scopes.hide(page.url, site.url)}


def _copies_hidden_by(db: sa.Connection, site: Site) -> set[int]:
    """The indexed pages of other, public sites."""
    hidden = pages_hidden_by(db, site) if site.private and not site.is_collection else {}
    query = sa.select(pages.c.id).where(pages.c.fate == Fate.INDEXED)
    return {page_id for ids in chunks(list(hidden)) for page_id in db.scalars(query.where(pages.c.id.in_(ids)))}
