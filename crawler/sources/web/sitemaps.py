"""The walk through a site's sitemaps, which asks only for those that may have changed."""

import time
from collections import deque

from msgspec.structs import replace

from sitebee.crawler.causes import Cause, cause
from sitebee.crawler.fetch.fetcher import Fetcher
from sitebee.crawler.fetch.robots import Robots
from sitebee.crawler.sources.web.dispatch import BusyPages, Dispatcher
from sitebee.crawler.sources.web.frontier import Entry, Frontier
from sitebee.crawler.sources.web.listings import Listings
from sitebee.crawler.state.announcements import latest_moment
from sitebee.crawler.state.site_state import SiteState
from sitebee.indexing.page.fate import Fate
from sitebee.indexing.store.list_memory import Listing
from sitebee.indexing.urls.change_lists import IDLE_SITEMAP, PUBLISHERS
from sitebee.indexing.urls.identity import normalize, page_key, resolve, site_host
from sitebee.indexing.urls.programs import SITEMAPS

MAX_SITEMAPS = 1000
_MOST_NOTES = 5
_FEW_SITEMAPS = 4


class Sitemaps:
    def __init__(self, site_state: SiteState, frontier: Frontier, fetcher: Fetcher, listings: Listings) -> None:
        self._site_state, self._frontier, self._fetcher, self._listings = site_state, frontier, fetcher, listings
        self._met: set[str] = set()
        self._hosts: set[str] = set()
        self._has_guessed = False
        self.has_entries = False  # on the site's host
        self.notes: list[Cause] = []

    async def read(self, dispatcher: Dispatcher, busy_pages: BusyPages, programs: list[str]) -> set[str] | None:
        """Those that robots.txt names, on whatever host, and those that they list or redirect to.

        If they give nothing, the usual places are tried. Those never lead to another site.
        Returns the URLs of those that gave nothing, or None if a limit ended the walk.
        """
        home, scope, met = self._frontier.home, self._frontier.scope, self._met
        robots = await self._fetcher.robots(f"{home}/")
        named = (resolve(f"{home}/", url) for url in (robots.sitemaps if isinstance(robots, Robots) else ()) if url)
        waiting: deque[tuple[str, float | None]] = deque((url, None) for url in named if url)
        self._hosts = {site_host(url) for url, _ in waiting}
        failed: set[str] = set()
        guesses = [[f"{home}{scope.prefix}{SITEMAPS[name]}"] for name in programs if name in SITEMAPS]
        guesses.append([f"{home}{scope.prefix}sitemap.xml", f"{home}/sitemap.xml"])
        while waiting or (guesses and not self.has_entries):
            if not waiting:
                waiting += ((url, None) for url in guesses.pop(0))
                self._has_guessed = True
            url, index_date = waiting.popleft()
            if url in met or not (scope.has_host(url) or site_host(url) in self._hosts):
                continue
            if len(met) >= MAX_SITEMAPS:
                self.notes.append(cause("sitemap_limit", count=MAX_SITEMAPS))
                return None
            met.add(url)
            listing = None if busy_pages.postpone(Entry(url, page_key(url), 1)) else await self._get(url, index_date)
            if listing is None:
                failed.add(url)
                continue
            self._listings.take(url, listing)
            waiting += self._children(listing).items()
            self.has_entries |= listing.names_host
            if dispatcher.has_enough:
                return None
        return failed

    async def _get(self, url: str, index_date: float | None) -> Listing | None:
        """`index_date` is None unless an index has led here."""
        before, now = self._site_state.announcements.memory.listings.get(url), int(time.time())
        recent = None if before is None or self._site_state.is_round_due(before.read_at) else before
        is_child = recent is not None and index_date is not None and not recent.sitemaps
        if recent and is_child and (IDLE_SITEMAP.search(url) or _is_as_dated(recent, index_date or 0)):
            return recent
        answer, extraction = await self._listings.fetch(url, recent, self._may_follow, retry=not self._has_guessed)
        status = answer.response.status
        if status == 304 or (status < 300 and answer.response.body):
            self._met.add(end := normalize(answer.url) or url)
            self._hosts.add(site_host(end))
        if recent and status == 304:
            return replace(recent, checked_at=now, index_date=index_date or 0)
        is_expected = self._has_guessed or (answer.fate is Fate.ROBOTS and self._frontier.scope.has_host(url))
        is_amiss = (answer.fate or status >= 300) and not is_expected
        problem = answer.problem if is_amiss else extraction.detail
        if problem and len(self.notes) < _MOST_NOTES:
            self.notes.append(cause("sitemap_unread", url=url, reason=problem))
        if not (extraction.entries or extraction.sitemaps):
            return None
        listing = self._listings.listing_of(extraction, answer)
        listing.index_date = index_date or 0
        if before:
            is_belied = _is_as_dated(before, listing.index_date) and before.entries != listing.entries
            listing.has_belied_index = before.has_belied_index or is_belied
        return listing

    def _children(self, index: Listing) -> dict[str, float]:
        """Without their dates, where those hide deletions and it costs little to ask."""
        names = self._site_state.announcements.programs.values()
        is_short = sum(not IDLE_SITEMAP.search(url) for url in index.sitemaps) <= _FEW_SITEMAPS
        if is_short and any(PUBLISHERS[name].index_misses_deletions for name in names):
            return dict.fromkeys(index.sitemaps, 0)
        return index.sitemaps

    async def _may_follow(self, url: str) -> bool:
        return (self._frontier.scope.has_host(url) or not self._has_guessed) and not await self._fetcher.refusal(url)


def _is_as_dated(sitemap: Listing, index_date: float) -> bool:
    """Whether its index says that it has not changed since it was last asked for."""
    is_same = bool(index_date) and index_date == sitemap.index_date and not sitemap.has_belied_index
    return is_same and (latest_moment(index_date) == int(index_date) or latest_moment(index_date) <= sitemap.checked_at)
