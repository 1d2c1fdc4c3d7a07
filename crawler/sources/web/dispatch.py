"""Works through a site's queue: several visits at once, within the site's limits on depth, pages and time."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import Awaitable, Callable

from sitebee.crawler.fetch.throttle import Throttle
from sitebee.crawler.sources.web.frontier import Entry
from sitebee.crawler.state.site_state import SiteState

_SPARE_URLS = 1000  # beyond twice the page limit, for those that turn out not to be pages

VisitEntry = Callable[[Entry], Awaitable[None]]


class Dispatcher:
    def __init__(self, queue: deque[Entry], site_state: SiteState, throttle: Throttle) -> None:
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
                while (queue and not self._is_out_of_time()) or depths:
                    if not queue or depths.total() >= self._width or self._must_wait(queue[0]):
                        self._progress.clear()
                        await self._progress.wait()
                        continue
                    entry = queue.popleft()
                    is_new = not self._site_state.is_kept(entry.key)
                    if is_new and self._is_full(entry):
                        self._turned_away += 1
                        continue
                    depths[entry.depth] += 1
                    self._new_in_flight += is_new
                    tasks.create_task(self._run(visit, entry, is_new))
        except* Exception as errors:
            raise errors.exceptions[0] from None

    def notes(self) -> list[str]:
        """What the limits cost."""
        notes, options = [], self._options
        if count := self._turned_away:
            notes.append(f"The page limit (max_pages = {options.max_pages:,}) left {count:,} URLs unvisited.")
        if self._is_out_of_time() and (count := len(self._queue)):
            notes.append(f"The time limit (max_time = {options.max_time:,g} s) left {count:,} URLs unvisited.")
        return notes

    async def _run(self, visit: VisitEntry, entry: Entry, is_new: bool) -> None:
        try:
            await visit(entry)
        finally:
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
