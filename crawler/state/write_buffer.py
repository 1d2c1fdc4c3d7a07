"""Gathers the writes of every site in progress into few transactions, each fenced by the leases."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from sitebee.indexing.store import pages
from sitebee.indexing.store.collections import count_pages
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.leases import Leases
from sitebee.indexing.store.pages import Write
from sitebee.indexing.store.refreshes import refreshed_pages, without_refreshed
from sitebee.indexing.store.runs import Stamp, stamp_sites
from sitebee.settings import StoreError

_MOST_WRITES = 1000
_MOST_BYTES = 4 * 2**20


class SiteLost(Exception):
    """The site was removed, given other options, or passed to another process."""


class WriteBuffer:
    def __init__(self, store: Store, leases: Leases) -> None:
        self.store, self.leases = store, leases
        self.lost: set[int] = set()  # ids of sites whose writes were refused
        self.is_shared = False  # by several sites, so that waiting for the next flush saves transactions
        self._waiting: dict[tuple[int, str], tuple[Write, bool]] = {}
        self._stamps: list[Stamp] = []
        self._bytes = 0
        self._flushed = asyncio.Event()
        self._failure: StoreError | None = None

    def add(self, key: str, write: Write, *, staged: bool = False) -> None:
        self.flush_page(write.state.site_id, key)
        self._waiting[write.state.site_id, key] = write, staged
        self._bytes += write.state.size if write.reading else 0
        if len(self._waiting) >= _MOST_WRITES or self._bytes >= _MOST_BYTES:
            self.flush()

    def flush_page(self, site_id: int, key: str) -> None:
        """Make sure that no write to this page is still waiting."""
        if (site_id, key) in self._waiting:
            self.flush()

    async def written(self, site_id: int) -> None:
        """Returns when all that was added is in the store."""
        if self.is_shared:
            await self._flushed.wait()
        else:
            self.flush()
        if site_id in self.lost:
            raise SiteLost

    async def stamp(self, stamp: Stamp) -> None:
        """End a site's run, together with the last of its pages."""
        self._stamps.append(stamp)
        await self.written(stamp.run.site_id)

    @contextmanager
    def transaction(self, site_id: int) -> Iterator[sa.Connection]:
        with self.store.write() as db:
            if not self.leases.held(db, [site_id]):
                raise SiteLost
            yield db

    def flush(self) -> None:
        # The sites' states believe in what was dropped, so nothing that follows from it may be written.
        if self._failure:
            raise self._failure
        try:
            self._write()
        except StoreError as error:
            self._failure = error
            raise
        self._waiting, self._stamps, self._bytes = {}, [], 0
        self._flushed.set()
        self._flushed.clear()

    def _write(self) -> None:
        site_ids = {site_id for site_id, _ in self._waiting} | {stamp.run.site_id for stamp in self._stamps}
        if not site_ids:
            return
        with self.store.write() as db:
            self.lost |= site_ids - self.leases.held(db, site_ids)
            ours = [entry for (site_id, _), entry in self._waiting.items() if site_id not in self.lost]
            refreshed = refreshed_pages(db, site_ids)
            pages.save(db, without_refreshed(db, [write for write, staged in ours if not staged], refreshed))
            pages.stage(db, [write for write, staged in ours if staged])
            stamps = [stamp for stamp in self._stamps if stamp.run.site_id not in self.lost]
            for stamp in stamps:
                if stamp.site.id in refreshed:
                    stamp.values["pages"] = stamp.run.pages = count_pages(db, stamp.site)
            stamp_sites(db, stamps)
