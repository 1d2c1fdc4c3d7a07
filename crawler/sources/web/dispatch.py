"""Works through a site's queue: several visits at once, within the site's limits on depth, pages and time."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import Awaitable, Callable

from sitebee.crawler.causes import Cause, cause
from sitebee.crawler.fetch.throttle import Throttle
from sitebee.crawler.fetch.transport import Transport
from sitebee.crawler.sources.web.frontier import Entry
from sitebee.crawler.sources.web.triage import Triage
from sitebee.crawler.state.run_end import Stop
from sitebee.crawler.state.site_state import SiteState
from sitebee.crawler.state.visits import Visit
from sitebee.indexing.extract.source import Extraction
from sitebee.indexing.page.fate import Fate
from sitebee.indexing.store.runs import Outcome
from sitebee.indexing.urls.identity import page_key

_SPARE_URLS = 1000  # beyond twice the page limit, for those that turn out not to be pages

VisitEntry = Callable[[Entry], Awaitable[None]]


class Dispatcher:
    def __init__(self, queue: deque[Entry], triage: Triage, site_state: SiteState, throttle: Throttle) -> None:
        self._triage, self._level = triage, 0
        self._queue, self._site_state, self._options = queue, site_state, site_state.site.options
        # Enough to keep the connections busy while earlier pages are parsed.
        self._width = throttle.connections + 1 if throttle.delay else 2 * throttle.connections + 14
        self._most_urls = 2 * self._options.max_pages + _SPARE_URLS
        self._deadline = time.monotonic() + (self._options.max_time or float("inf"))
        self._depths: Counter[int] = Counter()  # of the visits under way
        self._progress = asyncio.Event()
        self._new_in_flight = self._turned_away = 0

    @property
    def has_enough(self) -> bool:
        """Whether more URLs would be of no use."""
        return self._is_out_of_time() or len(self._queue) > self._most_urls

    async def drain(self, visit: VisitEntry) -> None:
        queue, depths = self._queue, self._depths
        try:
            async with asyncio.TaskGroup() as tasks:
                while (not self._is_out_of_time() and self._has_next()) or depths:
                    if not queue or depths.total() >= self._width or self._must_wait(queue[0]):
                        self._progress.clear()
                        await self._progress.wait()
                        continue
                    entry = queue.popleft()
                    self._level = entry.depth
                    if not self._triage.admits(entry):
                        continue
                    is_new = not self._site_state.is_kept(entry.key)
                    if is_new and self._is_full(entry):
                        self._turned_away += 1
                        self._triage.end(entry)
                        continue
                    depths[entry.depth] += 1
                    self._new_in_flight += is_new
                    tasks.create_task(self._run(visit, entry, is_new))
        except* Exception as errors:
            raise errors.exceptions[0] from None

    def notes(self) -> list[Cause]:
        """What the limits cost."""
        notes, options = [], self._options
        if count := self._turned_away:
            notes.append(cause("page_limit", limit=options.max_pages, count=count))
        if self._is_out_of_time() and (count := len(self._queue) + self._triage.untried()):
            notes.append(cause("time_limit", limit=f"{options.max_time:,g}", count=count))
        return notes

    def _has_next(self) -> bool:
        """What was held back comes after all else, or under a limit on depth at the end of its level."""
        queue = self._queue
        is_time = not queue or (self._options.depth is not None and queue[0].depth > self._level)
        if is_time and (entry := self._triage.next()):
            self._level = entry.depth
            queue.appendleft(entry)
        return bool(queue)

    async def _run(self, visit: VisitEntry, entry: Entry, is_new: bool) -> None:
        try:
            await visit(entry)
        finally:
            self._triage.end(entry)
            self._depths[entry.depth] -= 1
            if not self._depths[entry.depth]:
                del self._depths[entry.depth]
            self._new_in_flight -= is_new
            self._progress.set()

    def _must_wait(self, entry: Entry) -> bool:
        """Limits are exact: a level ends before the next begins, and no more is fetched than can be kept."""
        if not self._depths:
            return False
        if self._is_out_of_time() or (self._options.depth is not None and entry.depth > min(self._depths)):
            return True
        return self._new_in_flight > 0 and self._site_state.kept_count + self._new_in_flight >= self._options.max_pages

    def _is_full(self, entry: Entry) -> bool:
        site_state = self._site_state
        return site_state.kept_count >= self._options.max_pages or (
            entry.key not in site_state.known and len(site_state.known) > self._most_urls
        )

    def _is_out_of_time(self) -> bool:
        return time.monotonic() > self._deadline


class BusyPages:
    """A page that asked for a long wait last time is visited last, so that it cannot hold up the others again."""

    def __init__(self, site_state: SiteState, transport: Transport) -> None:
        self._site_state, self._transport = site_state, transport
        self._postponed: dict[str, Entry] | None = {}  # None once their turn has come

    def postpone(self, entry: Entry) -> bool:
        page = self._site_state.current(entry.key)
        if self._postponed is None or page is None or (page.failure or page.fate) is not Fate.BUSY:
            return False
        self._postponed[entry.key] = entry
        self._site_state.reached.add(entry.key)
        return True

    async def visit_last(self, visit: VisitEntry, dispatcher: Dispatcher) -> None:
        """If the rest of the site has answered, another long wait does not defer the run."""
        site_state, entries, self._postponed = self._site_state, self._postponed or {}, None
        seen = (site_state.staged.get(key, page) for key, page in site_state.kept())
        has_answers = any(page.run == site_state.site.run and page.failure is None for page in seen)
        try:
            # The one that has waited longest goes first, since each may be the last of this run.
            for entry in sorted(entries.values(), key=lambda entry: site_state.known[entry.key].run):
                await visit(entry)
                await dispatcher.drain(visit)
        except Stop as stop:
            if not (stop.outcome is Outcome.DEFERRED and has_answers and self._transport.busy_url):
                raise
            self.note()

    def note(self) -> None:
        """Marks the page that has just asked for a long wait, if there is one."""
        url = self._transport.busy_url
        if url and not url.endswith("/robots.txt"):
            page = self._site_state.current(page_key(url))
            self._site_state.record(Visit(url, page.depth if page else 1, Extraction(Fate.BUSY, "Retry-After")))
