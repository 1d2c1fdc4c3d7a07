"""One process's work: take due sites through a window, visit each, and keep the index following."""

import asyncio
import logging
import sys
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import count

from sitebee.crawler.causes import cause
from sitebee.crawler.parsers import Parsers
from sitebee.crawler.report import Report
from sitebee.crawler.sources.folder.scan import visit_folder
from sitebee.crawler.state.run_end import Ending, Stop, close_run
from sitebee.crawler.state.site_state import SiteState
from sitebee.crawler.state.write_buffer import SiteLost, WriteBuffer
from sitebee.crawler.summary import STOPPED_EARLY, Summary
from sitebee.indexing.indexer import Indexer, embed_missing
from sitebee.indexing.runtime.event_loop import raise_file_limit
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.leases import Leases, due_sites, forget_the_future, free_leases_of_the_dead
from sitebee.indexing.store.runs import Outcome
from sitebee.indexing.store.site_rows import Site
from sitebee.indexing.store.sites import ask_for_full_visit
from sitebee.settings import SitebeeError, StoreError

_TICK = 0.25  # seconds between writes to the store
_SITES_PER_TICK = 100
_MOST_FILES = 8192
_FILES_PER_SITE = 4  # sockets, counting those that are idle
_EARLY_PAGES = 100  # indexed at a time while a lone site is read
_QUICK_RUN_SECONDS = 30
_REST_PER_SECOND = 10  # of indexing. Fewer and larger segments need less merging
_LONGEST_REST = 120
_POLL_SECONDS = 1
_PAGES_WORTH_WARMING = 500

logger = logging.getLogger(__name__)
VisitWebSite = Callable[[SiteState], Awaitable[Ending]]


class Scheduler:
    def __init__(self, store: Store, parsers: Parsers, summary: Summary, *, accept: bool = False) -> None:
        self.store, self.parsers, self.summary, self._accept = store, parsers, summary, accept
        self._leases = Leases(store)
        self._buffer = WriteBuffer(store, self._leases)
        self._indexer = Indexer(store)
        self._running: dict[int, asyncio.Task[None]] = {}
        self._closing: set[int] = set()
        self._waiting: list[int] = []
        self._site_ended = asyncio.Event()
        self._finishing = asyncio.Event()

    async def run(self, site_ids: Sequence[int] | None, visit_web_site: VisitWebSite | None = None) -> None:
        """Visit those of the sites that are due; None means any. Ends with the index up to date."""
        forget_the_future(self.store)
        if self._indexer.is_behind():
            await self._indexer.publish(wait=False)  # pages that were just made private must not wait for a crawl
        try:
            async with asyncio.TaskGroup() as tasks:
                chores = tasks.create_task(self._do_chores())
                tasks.create_task(self._follow_with_index())
                await self._visit_all(tasks, site_ids, visit_web_site)
                self.parsers.close()
                self._finishing.set()
                chores.cancel()
        except* SitebeeError as errors:
            raise errors.exceptions[0] from None
        await self._indexer.publish()
        self.summary.progress.clear()
        notes, self.summary.warnings = await embed_missing(self.store, verbose=self.summary.verbose)
        self.summary.closing_notes += notes

    async def keep_progress(self) -> None:
        """After an interruption: save what has been read and make it searchable."""
        self.parsers.close()
        with suppress(SitebeeError):  # the next run will meet it, and say so
            self._buffer.flush()
            await self._indexer.catch_up(wait=False)

    def close(self) -> None:
        self.parsers.close()
        self._indexer.close()
        try:
            self._leases.close()
        except StoreError:
            logger.debug("The leases end with this process", exc_info=True)

    async def _visit_all(self, tasks: asyncio.TaskGroup, among: Sequence[int] | None, web: VisitWebSite | None) -> None:
        due_by, wanted = time.time(), None if among is None else set(among)
        # Another round finds the sites of a process that has died meanwhile, and those given new options.
        while True:
            self._buffer.flush()
            self._buffer.lost.clear()
            free_leases_of_the_dead(self.store)
            due = [id for id in due_sites(self.store, due_by) if wanted is None or id in wanted]
            self._waiting = due[::-1]
            if not await self._visit_waiting(tasks, due_by, web):
                break
        self.summary.busy = len(due)

    async def _visit_waiting(self, tasks: asyncio.TaskGroup, due_by: float, web: VisitWebSite | None) -> bool:
        """Returns whether any of them was free."""
        window = min(self.store.options.sites_at_once, raise_file_limit(_MOST_FILES) // _FILES_PER_SITE) if web else 1
        claimed_any = False
        while self._waiting or self._running:
            room = min(window - len(self._running), _SITES_PER_TICK, len(self._waiting))
            claimed = self._leases.claim([self._waiting.pop() for _ in range(room)], due_by) if room else []
            for site in claimed:
                self._running[site.id] = tasks.create_task(self._visit(site, web))
                self._running[site.id].add_done_callback(partial(self._end, site))
                claimed_any = True
            self.summary.progress.sites_left = len(self._waiting) + len(self._running)
            self._buffer.is_shared = len(self._running) > 1
            if self._waiting and len(self._running) < window:
                await asyncio.sleep(_TICK * len(claimed) / _SITES_PER_TICK)
            elif self._running:
                self._site_ended.clear()
                await self._site_ended.wait()
        return claimed_any

    async def _visit(self, site: Site, web: VisitWebSite | None) -> None:
        site.accepts_hold |= self._accept  # not stored: if this process dies, nobody vouches for the next run
        with suppress(SiteLost):
            site_state = SiteState(site, self._buffer)
            if site_state.excluded:
                await self._indexer.catch_up(wait=False)
            ending = await self._visit_pages(site_state, web)
            self._closing.add(site.id)
            if len(self._running) == 1 and not self._waiting:
                self._finishing.set()
                if site_state.signals_stale and site_state.kept_count - site.pages > _PAGES_WORTH_WARMING:
                    self.parsers.close()
                    self._indexer.warm_up()
            self.summary.add(await close_run(site_state, ending, self._indexer))
            return
        self.summary.lose(site.name)

    async def _visit_pages(self, site_state: SiteState, web: VisitWebSite | None) -> Ending:
        try:
            if web and not site_state.site.folder:
                return await web(site_state)
            return await visit_folder(site_state, self.parsers, self.summary.progress)
        except Stop as stop:
            return Ending(stop)
        except (StoreError, SiteLost):
            raise
        except Exception as error:
            logger.exception("Unexpected error on %s", site_state.site.name)
            return Ending(Stop(Outcome.FAILED, cause("unexpected", error=repr(error)), is_our_fault=True))

    def _end(self, site: Site, task: asyncio.Task[None]) -> None:
        if task.cancelled() and site.id in self._buffer.lost:
            self.summary.lose(site.name)
        del self._running[site.id]
        self._closing.discard(site.id)
        self._site_ended.set()

    async def _do_chores(self) -> None:
        renewed = time.monotonic()
        while True:
            await asyncio.sleep(_TICK)
            self._buffer.flush()
            # A site that is closing may have given up its lease itself, and otherwise finds out at its next write.
            visiting = self._running.keys() - self._closing
            if time.monotonic() - renewed > self.store.options.lease_seconds / 4:
                self._buffer.lost |= visiting - self._leases.renew()
                renewed = time.monotonic()
            for site_id in visiting & self._buffer.lost:
                self._running[site_id].cancel()
            self.summary.progress.draw()

    async def _follow_with_index(self) -> None:
        """A lone site's pages are indexed again at its end, with their links, so until then this takes little."""
        rest, begun = 1.0, time.monotonic()
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._finishing.wait(), rest)
                return
            is_alone, started = len(self._running) + len(self._waiting) <= 1, time.monotonic()
            may_end_soon = started - begun < min(self.summary.progress.visited / _EARLY_PAGES, _QUICK_RUN_SECONDS)
            if not (is_alone and may_end_soon):
                await self._indexer.catch_up(most_changes=_EARLY_PAGES if is_alone else None, wait=False)
            rest = min(max(1.0, (time.monotonic() - started) * _REST_PER_SECOND), _LONGEST_REST)


async def run_folder(store: Store, parsers: Parsers, site_id: int, *, accept: bool, verbose: bool) -> Report:
    """It needs no Scrapy, which would take longer to load than a small change takes to index."""
    summary = Summary(named=True, verbose=verbose)
    scheduler = Scheduler(store, parsers, summary, accept=accept)
    try:
        for attempt in count():
            ask_for_full_visit(store, [site_id])
            await scheduler.run([site_id])
            if not summary.busy:
                break
            # The other process listed the folder earlier, and so may miss what has changed since.
            if verbose and not attempt:
                print("Waiting for another process that is indexing this folder.", file=sys.stderr)
            await asyncio.sleep(_POLL_SECONDS)
    except asyncio.CancelledError:
        await scheduler.keep_progress()
        if verbose:
            summary.report(STOPPED_EARLY).show()
        raise
    finally:
        scheduler.close()
        summary.progress.clear()
    return summary.report()
