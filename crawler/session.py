"""One process's work: take due sites through a window, visit each, and keep the index following."""

import asyncio
import logging
import resource
import time
from collections.abc import Awaitable, Callable, Sequence

from crawler.closing import Ending, Stop, close_run
from crawler.folders import visit_folder
from crawler.journal import Journal
from crawler.ledger import Ledger
from crawler.summary import Summary
from indexing.document import Fate
from indexing.extract.source import Reading
from indexing.indexer import Indexer
from indexing.store.database import Store, StoreError
from indexing.store.leases import Leases, due_sites
from indexing.store.runs import Outcome
from indexing.store.sites import Site
from indexing.workers import JobFailed, Workers
from settings import SitebeeError

PARSE_SECONDS = 120
PARSE_MEMORY = 2 * 2**30
_READER = "indexing.extract.reading"
_TICK = 0.25  # seconds between writes to the store
_SITES_PER_TICK = 100
_FILES_PER_SITE = 4  # sockets, counting those that are idle
_PAGES_WORTH_WARMING = 500

logger = logging.getLogger(__name__)
VisitWebSite = Callable[[Ledger, Ending], Awaitable[None]]


class Session:
    def __init__(self, store: Store, summary: Summary, *, accept: bool = False) -> None:
        self.store, self.summary, self._accept = store, summary, accept
        self._leases = Leases(store)
        self._journal = Journal(store, self._leases)
        self._parsers = Workers(store.options.workers, queued=8, seconds=PARSE_SECONDS, memory=PARSE_MEMORY)
        self._indexer = Indexer(store)
        self._running: dict[int, asyncio.Task[None]] = {}
        self._waiting: list[int] = []
        self._site_ended = asyncio.Event()
        self._flushed: asyncio.Future[None] | None = None
        self._finishing = asyncio.Event()

    def warm_up(self, workers: int) -> None:
        self._parsers.warm_up(_READER, workers)

    async def read(self, function: str, *arguments: object) -> Reading:
        """Run a function of indexing.extract.reading in a worker."""
        try:
            reading: Reading = await self._parsers.run(f"{_READER}:{function}", *arguments)
        except JobFailed as error:
            return Reading(Fate.UNREADABLE, str(error))
        return reading

    async def run(self, site_ids: Sequence[int] | None, visit_web_site: VisitWebSite | None = None) -> None:
        """Visit those of the sites that are due; None means any. Ends with the index up to date."""
        try:
            async with asyncio.TaskGroup() as tasks:
                chores = tasks.create_task(self._do_chores())
                tasks.create_task(self._follow_with_index())
                await self._visit_all(tasks, site_ids, visit_web_site)
                self._parsers.close()
                self._finishing.set()
                chores.cancel()
        except* SitebeeError as errors:
            raise errors.exceptions[0] from None
        await self._indexer.catch_up()

    async def keep_progress(self) -> None:
        """After an interruption: save what has been read and make it searchable."""
        self._journal.flush()
        await self._indexer.catch_up(wait=False)

    def close(self) -> None:
        self._parsers.close()
        self._indexer.close()
        try:
            self._leases.close()
        except StoreError:
            logger.debug("The leases end with this process", exc_info=True)

    async def _visit_all(self, tasks: asyncio.TaskGroup, among: Sequence[int] | None, web: VisitWebSite | None) -> None:
        due_by, window = (time.time(), min(self.store.options.sites_at_once, _open_file_limit() // _FILES_PER_SITE))
        wanted = None if among is None else set(among)
        claimed_any = True
        # A second round finds the sites of a process that has died meanwhile.
        while claimed_any:
            self._leases.free_those_of_the_dead()
            self._waiting = [id for id in reversed(due_sites(self.store, due_by)) if wanted is None or id in wanted]
            claimed_any = False
            while self._waiting or self._running:
                room = min(window - len(self._running), _SITES_PER_TICK)
                offered = [self._waiting.pop() for _ in range(min(room, len(self._waiting)))]
                claimed = self._leases.claim(offered, due_by) if offered else []
                for site in claimed:
                    self._running[site.id] = tasks.create_task(self._visit(site, web))
                    claimed_any = True
                self.summary.sites_left = len(self._waiting) + len(self._running)
                if self._waiting and len(self._running) < window:
                    await asyncio.sleep(_TICK * len(claimed) / _SITES_PER_TICK)
                elif self._running:
                    self._site_ended.clear()
                    await self._site_ended.wait()
        self.summary.busy = sum(wanted is None or id in wanted for id in due_sites(self.store, due_by))

    async def _visit(self, site: Site, visit_web_site: VisitWebSite | None) -> None:
        try:
            ledger, ending = Ledger(site, self._journal), Ending(accept=self._accept)
            try:
                if site.folder:
                    await visit_folder(ledger, ending, self)
                elif visit_web_site:
                    await visit_web_site(ledger, ending)
            except Stop as stop:
                ending.stop = stop
            except StoreError:
                raise
            except Exception as error:
                logger.exception("Unexpected error on %s", site.name)
                ending.stop = Stop(Outcome.FAILED, f"Unexpected error: {error!r}.")
            if len(self._running) == 1 and not self._waiting:
                self._journal.flush()
                self._finishing.set()
                if ledger.relinked and ledger.kept_count - site.pages > _PAGES_WORTH_WARMING:
                    self._parsers.close()
                    self._indexer.warm_up()
            else:
                # Sites that end together share one transaction.
                self._flushed = self._flushed or asyncio.get_running_loop().create_future()
                await asyncio.shield(self._flushed)
            if report := await close_run(ledger, ending):
                self.summary.add(report)
        finally:
            del self._running[site.id]
            self._site_ended.set()

    async def _do_chores(self) -> None:
        renewed = time.monotonic()
        while True:
            await asyncio.sleep(_TICK)
            self._journal.flush()
            if flushed := self._flushed:
                self._flushed = None
                flushed.set_result(None)
            while self._journal.lost:
                if task := self._running.get(self._journal.lost.pop()):
                    task.cancel()
            if time.monotonic() - renewed > self.store.options.lease_seconds / 4:
                self._leases.renew()
                renewed = time.monotonic()
            self.summary.show_progress()

    async def _follow_with_index(self) -> None:
        """A lone site's pages are indexed again at its end, with their links, so until then this takes little."""
        rest = 1.0
        while True:
            try:
                await asyncio.wait_for(self._finishing.wait(), rest)
            except TimeoutError:
                is_alone, started = len(self._running) + len(self._waiting) <= 1, time.monotonic()
                await self._indexer.catch_up(most_changes=100 if is_alone else None, wait=False)
                rest = max(1.0, (time.monotonic() - started) * (10 if is_alone else 4))
            else:
                return


def _open_file_limit() -> int:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = max(soft, 8192) if hard == resource.RLIM_INFINITY else max(soft, min(hard, 8192))
    resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    return wanted
