"""A refresh's account of a site. It knows only the pages at hand, holds no lease, and writes them at once."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from sitebee.crawler.state import decision
from sitebee.crawler.state.error_pages import error_words
from sitebee.crawler.state.losses import CERTAIN, SEVERAL, appearance, is_denied
from sitebee.crawler.state.site_state import SiteState
from sitebee.crawler.state.visits import Visit
from sitebee.crawler.state.write_buffer import SiteLost, WriteBuffer
from sitebee.indexing.page.fate import TRANSIENT, Fate
from sitebee.indexing.store import pages, schema
from sitebee.indexing.store.pages import PageState, Write, erasure
from sitebee.indexing.store.refreshes import note_refreshed
from sitebee.indexing.store.removals import removals_for
from sitebee.indexing.store.schema import sites
from sitebee.indexing.store.site_rows import Site, select_sites
from sitebee.indexing.urls.identity import MAX_REDIRECTS, alias_key, directory_of_index, page_key


class Refreshed(NamedTuple):
    before: PageState | None
    after: PageState


class RefreshState(SiteState):
    """What a visit finds is in `staged` until it is saved or forgotten, and is never staged in the store."""

    def __init__(self, site: Site, buffer: WriteBuffer) -> None:
        super().__init__(site, buffer)
        self.kept_count = site.pages
        self._visits: dict[str, Visit] = {}

    def load(self, urls: Sequence[str]) -> None:
        with self.buffer.store.read() as db:
            self.known |= pages.find_states(db, self.site.id, urls)

    def spellings(self, url: str) -> list[str]:
        """The URLs to read for this one, so that no stored page keeps the old text under another spelling.

        A deploy knows the names of files, such as a/index.html or a.html, which a site may link to as a/ or a.
        """
        served = directory_of_index(url) or url.removesuffix(".html")
        with self.buffer.store.read() as db:
            found = [page for each in sorted({url, served}) for page in pages.kept_aliases(db, self.site.id, each)]
        stored = {
            page_key(page.url): page.url
            for page in found
            if alias_key(page.url) == alias_key(url) or page_key(page.url) == page_key(served)
        }
        is_file_name = page_key(served) in stored and page_key(url) not in stored
        return list((stored if is_file_name else {page_key(url): url} | stored).values())

    def load_some(self, count: int) -> list[PageState]:
        """Any few of the indexed pages."""
        with self.buffer.store.read() as db:
            query = sa.select(schema.pages.c.url).filter_by(site_id=self.site.id, fate=Fate.INDEXED).limit(count)
            found = pages.find_states(db, self.site.id, db.scalars(query).all())
        self.known |= found
        return list(found.values())

    def is_readable_as_stored(self, page: PageState) -> bool:
        return False

    def current_links(self, key: str) -> list[str]:
        return []

    def record(self, visit: Visit) -> None:
        self._visits[key := page_key(visit.url)] = visit
        self.staged[key] = self._decided(key).state

    def forget(self, keys: Iterable[str]) -> None:
        for key in list(keys):
            del self._visits[key], self.staged[key]

    def failure(self, key: str) -> str:
        """Why a visit says nothing about its page. Empty if it does."""
        page = self.staged[key]
        if self._is_shut(key) or not (page.failure or page.fate in TRANSIENT):
            return ""
        is_redirect = page.failure is Fate.REDIRECT
        return (
            f"a temporary redirect to {page.detail}"
            if is_redirect
            else page.detail or (page.failure or page.fate).label
        )

    def doubtful(self, *, every_change: bool) -> set[str]:
        """The changes that may come from a fault of the whole site: refusals, errors, and several losses or twins."""
        changed = {
            key: page
            for key, page in self.staged.items()
            if self.is_kept(key) and not self.failure(key) and page.fate not in CERTAIN
            if self._is_shut(key) or page.digest != self.known[key].digest
        }
        if every_change:
            return set(changed)
        looks = [appearance(page) for page in changed.values()]  # zero for a page that is gone
        return {
            key
            for key, page in changed.items()
            if self._is_shut(key) or looks.count(appearance(page)) >= SEVERAL or self._reads_as_error(key)
        }

    def save(self, db: sa.Connection, keys: Sequence[str]) -> list[Refreshed]:
        """Raises SiteLost if the site's options are no longer those by which the pages were read."""
        site, this_site = self.site, sites.c.id == self.site.id
        db.execute(sa.select(sites.c.id).where(this_site).with_for_update())  # a run's writes wait for this
        if [_terms(now) for now in select_sites(db, this_site)] != [_terms(site)]:
            raise SiteLost
        shut = set(filter(self._is_shut, keys))
        stored = pages.find_states(db, site.id, [self._visits[key].url for key in keys])
        self.known = {key: page for key, page in self.known.items() if key not in keys} | stored
        self._removals = removals_for(db, site)
        writes = {key: self._decided(key) for key in keys}
        for key in shut.intersection(stored):
            writes[key] = erasure(
                stored[key], Fate.DENIED, writes[key].state.detail, relink=not site.options.titles_only
            )
        pages.save(db, list(writes.values()))
        note_refreshed(db, site.id, [write.state.id for write in writes.values()])
        done = [Refreshed(stored.get(key), write.state) for key, write in writes.items()]
        gain = sum((after.fate is Fate.INDEXED) - bool(old and old.fate is Fate.INDEXED) for old, after in done)
        db.execute(sites.update().where(this_site).values(pages=sites.c.pages + gain))
        self.kept_count += gain
        self.known |= {key: write.state for key, write in writes.items()}
        return done

    def _decided(self, key: str) -> Write:
        return decision.decide(self.known.get(key), self._seen(self._visits[key], key), self.terms()).write

    def _is_shut(self, key: str) -> bool:
        """Whether the page has been made private. With a login, it may as well be the login that has failed."""
        return not self.site.options.logs_in and is_denied(self.staged[key], self.destination)

    def _reads_as_error(self, key: str) -> bool:
        document = self._visits[key].extraction.document
        return bool(document and error_words(f"{document.title} {document.text}"))

    def _erase_excluded(self) -> list[PageState]:
        return []

    def _load(self) -> None:
        """The start page, and those by which the login is checked."""
        with self.buffer.store.read() as db:
            self._removals = removals_for(db, self.site)
        self.load([self.site.url, *(self.site.login_memory or {}).get("witnesses", ())])
        url = self.site.url
        for _ in range(MAX_REDIRECTS):
            if not (url := self.redirect_target(page_key(url)) or ""):
                break
            self.load([url])


def _terms(site: Site) -> tuple[object, ...]:
    return site.url, site.folder, site.state, site.given_options
