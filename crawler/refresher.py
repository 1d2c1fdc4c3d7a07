"""Reads single pages of registered sites now, beside any run. Nothing here loads a whole site."""

import asyncio
import sys
import time
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from importlib import import_module
from typing import Protocol

import sqlalchemy as sa

from sitebee.crawler.parsers import Parsers
from sitebee.crawler.sources.folder.scan import FolderRefresh
from sitebee.crawler.state.refresh_state import Refreshed, RefreshState
from sitebee.crawler.state.run_end import SiteReport, Stop
from sitebee.crawler.state.write_buffer import SiteLost, WriteBuffer
from sitebee.crawler.summary import Summary
from sitebee.indexing.indexer import Indexer, embed_missing
from sitebee.indexing.page.fate import KEPT, Fate
from sitebee.indexing.runtime.batches import chunks
from sitebee.indexing.store import refreshes
from sitebee.indexing.store.collections import count_pages
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.leases import Leases
from sitebee.indexing.store.locks import POLL_SECONDS
from sitebee.indexing.store.refreshes import RefreshRequest
from sitebee.indexing.store.runs import Outcome, Run
from sitebee.indexing.store.schema import refresh_requests, sites
from sitebee.indexing.store.site_rows import ACTIVE, Site, select_sites
from sitebee.indexing.text.cleaning import one_line
from sitebee.settings import SitebeeError, StoreError

_BATCH = 10  # pages that are judged and saved together
_SITES_AT_ONCE = 20
_SMALL_SITE = 2000  # pages. A larger site's signals wait for its next run, or for the watcher's round
_PAGES_NAMED = 20


class PageSource(Protocol):
    async def visit(self, url: str) -> None:
        """Records what it finds in the site's state."""

    async def is_sound(self, doubtful: set[str]) -> bool:
        """Whether the site as a whole works, so that these changes are the pages' own."""


OpenWebSite = Callable[[RefreshState], AbstractAsyncContextManager[PageSource]]


class _Tally:
    """What has come of one site's requests."""

    def __init__(self) -> None:
        self.done: list[Refreshed] = []
        self.failed: dict[str, str] = {}  # by URL
        self.pages, self.looks_wrong = 0, False

    def report(self, site: Site) -> SiteReport:
        run = Run(site.id, time.time(), time.time(), Outcome.FAILED if self.failed else Outcome.OK, pages=self.pages)
        left_out = [page for _, page in self.done if page.fate not in KEPT]
        for before, after in self.done:
            if before and before.fate in KEPT:
                run.changed += after.fate in KEPT and after.digest != before.digest
                run.removed += after.fate not in KEPT
            else:
                run.added += after.fate in KEPT
        causes = [f"{url} was not refreshed: {cause.rstrip('.')}." for url, cause in self.failed.items()]
        run.message = " ".join(causes[:_PAGES_NAMED])
        notes = [f"{page.url}: {page.fate.label}{page.detail and f' ({page.detail})'}." for page in left_out]
        skipped = Counter(page.fate.label for page in left_out)
        return SiteReport(site.name, run, True, skipped, Counter(self.failed.values()), notes[:_PAGES_NAMED])


class Refresher:
    def __init__(self, store: Store, parsers: Parsers, summary: Summary, open_web_site: OpenWebSite) -> None:
        self._store, self._parsers, self._summary, self._open_web_site = store, parsers, summary, open_web_site
        self._buffer, self._indexer = WriteBuffer(store, Leases(store)), Indexer(store)
        self._room = asyncio.Semaphore(_SITES_AT_ONCE)
        self._changed: set[int] = set()  # the sites whose signals and vectors are behind

    def close(self) -> None:
        self._indexer.close()
        with suppress(SitebeeError):
            self._buffer.leases.close()

    async def refresh(self, requests: Iterable[RefreshRequest]) -> None:
        """These, or else all the stored ones."""
        by_site = defaultdict[int, list[RefreshRequest]](list)
        for request in requests:
            by_site[request.site_id].append(request)
        try:
            async with asyncio.TaskGroup() as tasks:
                for site_id in by_site or refreshes.waiting_sites(self._store):
                    tasks.create_task(self._report(site_id, by_site.get(site_id)))
        except* SitebeeError as errors:
            raise errors.exceptions[0] from None
        await self._follow_up()

    async def serve(self) -> None:
        """Take the stored requests as they come, for ever."""
        await self._indexer.catch_up(wait=False)  # a kill may have come between a refresh and its indexing
        if not self._store.options.opensearch_url:
            for module in ("building", "table_of_contents"):
                import_module(f"sitebee.indexing.engines.whoosh.{module}")
        import_module("sitebee.indexing.signals.update")
        running: dict[int, asyncio.Task[None]] = {}
        following: asyncio.Task[None] | None = None
        try:
            async with asyncio.TaskGroup() as tasks:
                while True:
                    running = {site_id: task for site_id, task in running.items() if not task.done()}
                    for site_id in set(refreshes.waiting_sites(self._store)) - running.keys():
                        running[site_id] = tasks.create_task(self._log(site_id))
                    if self._changed and not running and (following is None or following.done()):
                        following = tasks.create_task(self._follow_up())
                    await asyncio.sleep(POLL_SECONDS)
        except* SitebeeError as errors:
            raise errors.exceptions[0] from None

    async def _report(self, site_id: int, given: list[RefreshRequest] | None) -> None:
        if report := await self._refresh_site(site_id, given):
            self._summary.add(report)

    async def _log(self, site_id: int) -> None:
        if (report := await self._refresh_site(site_id, None)) and report.run.message:
            print(one_line(f"sitebee: {report.run.message}"), file=sys.stderr, flush=True)

    async def _refresh_site(self, site_id: int, given: list[RefreshRequest] | None) -> SiteReport | None:
        """The given requests, or else the stored ones."""
        tally, batches = _Tally(), iter(chunks(given or [], _BATCH))
        batch: Sequence[RefreshRequest] = ()
        async with self._room:
            while True:
                with self._store.read() as db:
                    site = next(iter(select_sites(db, sites.c.id == site_id, sites.c.state == ACTIVE)), None)
                if site is None:
                    with self._store.write() as db:
                        db.execute(refresh_requests.delete().filter_by(site_id=site_id))
                    return None
                # Options that change meanwhile make it start again.
                with suppress(SiteLost):
                    site_state = RefreshState(site, self._buffer)
                    async with self._open(site_state) as source:
                        while True:
                            async with self._turn(site_id):
                                batch = (
                                    batch or next(batches, ())
                                    if given
                                    else refreshes.waiting(self._store, site_id, _BATCH)
                                )
                                if not batch:
                                    tally.pages = self._pages_now(site_state)
                                    return tally.report(site)
                                await self._refresh_batch(site_state, source, batch, tally)
                                batch = ()
                            await self._indexer.catch_up()

    def _pages_now(self, site_state: RefreshState) -> int:
        """The stored count leaves out what an unfinished run has added."""
        if not site_state.site.run_started_at:
            return site_state.kept_count
        with self._store.read() as db:
            return count_pages(db, site_state.site)

    def _open(self, site_state: RefreshState) -> AbstractAsyncContextManager[PageSource]:
        return FolderRefresh(site_state, self._parsers) if site_state.site.folder else self._open_web_site(site_state)

    @asynccontextmanager
    async def _turn(self, site_id: int) -> AsyncIterator[None]:
        """Of two processes that refresh one page, the later reading is also the later to be saved."""
        lock = self._store.lock(f"refresh-{site_id}")
        while not lock.try_acquire():
            await asyncio.sleep(POLL_SECONDS)
        try:
            yield
        finally:
            lock.release()

    async def _refresh_batch(
        self, site_state: RefreshState, source: PageSource, batch: Sequence[RefreshRequest], tally: _Tally
    ) -> None:
        keys: dict[RefreshRequest, set[str]] = {}  # of the pages that each has led to
        causes: dict[RefreshRequest, str] = {}
        try:
            for request in batch:
                earlier = set(site_state.staged)
                await source.visit(request.url)
                keys[request] = site_state.staged.keys() - earlier
            failures = {key: cause for key in site_state.staged if (cause := site_state.failure(key))}
            doubtful = site_state.doubtful(every_change=tally.looks_wrong)
            if doubtful and not await source.is_sound(doubtful):
                tally.looks_wrong = True
                failures |= dict.fromkeys(doubtful, "the whole site looks wrong, so the stored page was kept")
        except StoreError:
            raise
        except Exception as error:  # a request that cannot be met must not stand before the rest for ever
            cause = str(error) if isinstance(error, Stop | OSError) else f"Unexpected error: {error!r}"
            failures, causes = dict.fromkeys(site_state.staged, cause), dict.fromkeys(batch, cause)
        room = site_state.site.options.max_pages - site_state.kept_count
        new = [
            key for key, page in site_state.staged.items() if page.fate is Fate.INDEXED and not site_state.is_kept(key)
        ]
        failures |= dict.fromkeys(new[max(room, 0) :], "the site has reached its max_pages")
        causes |= {request: failures[key] for request, found in keys.items() for key in found if key in failures}
        site_state.forget(failures)
        with self._store.write() as db:
            tally.done += site_state.save(db, list(site_state.staged))
            refreshes.close_requests(db, [request for request in batch if request not in causes], list(causes))
        site_state.forget(site_state.staged)
        tally.failed |= {request.url: cause for request, cause in causes.items()}
        self._changed.add(site_state.site.id)

    async def _follow_up(self) -> None:
        """What can wait until the pages are searchable."""
        from sitebee.indexing.signals.update import update_idle_signals

        changed, self._changed = self._changed, set()
        is_due = sites.c.signals_stale & (sites.c.pages <= _SMALL_SITE) & sites.c.lease_owner.is_(None)
        for ids in chunks(sorted(changed)):
            with self._store.read() as db:
                due = db.scalars(sa.select(sites.c.id).where(is_due, sites.c.id.in_(ids))).all()
            for site_id in due:
                await asyncio.to_thread(update_idle_signals, self._store, site_id)
        if changed:
            await self._indexer.catch_up()
            self._summary.warnings = (await embed_missing(self._store, verbose=False))[1]
