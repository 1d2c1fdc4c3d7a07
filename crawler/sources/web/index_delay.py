"""DokuWiki marks a page noindex for five days after each edit. That is automatic, and not the owner's word.

Its hidden pages bear the same mark. They never come in its feed, and nor do those that the reader may not see.
"""

import asyncio
import time
from functools import partial

from sitebee.crawler.fetch.fetcher import Fetcher
from sitebee.crawler.fetch.wire.handler import Want
from sitebee.crawler.sources.web.page_reader import Read
from sitebee.crawler.state.site_state import SiteState
from sitebee.indexing.extract.source import Extraction, Source
from sitebee.indexing.page.fate import Fate
from sitebee.indexing.urls.change_lists import DOKUWIKI_EDITS
from sitebee.indexing.urls.identity import page_key, split_origin
from sitebee.indexing.urls.wiki_links import pages_meant
from sitebee.settings.site_options import DAY

# DokuWiki's own `indexdelay`, and an hour for clocks that differ. A noindex that outlasts it is the owner's doing.
_DELAY = 5 * DAY + 3600
_FEED_LIFETIME = 300
_ALL_CHANGES = f"?{DOKUWIKI_EDITS}&purge=1"  # not from its cache


class IndexDelay:
    def __init__(self, site_state: SiteState, fetcher: Fetcher, read: Read) -> None:
        self._site_state, self._fetcher, self._read = site_state, fetcher, read
        self._feeds: dict[str, tuple[float, dict[str, float] | None]] = {}  # when each was asked for, and its edits
        self._lock = asyncio.Lock()

    async def read(self, source: Source) -> Extraction:
        """A page that the owner's own wiki announces is read as it will be when the delay is over."""
        met_at, site = time.monotonic(), self._site_state.site
        extraction = await self._read(source)
        if not (extraction.delay_feed and extraction.document) or site.submitted or site.listed:
            return extraction
        feed, key = extraction.delay_feed, page_key(source.url)
        # The start page goes by the wiki's own URL too.
        is_start = extraction.document.canonical == source.url == feed.removesuffix("feed.php")
        is_stored = self._site_state.is_kept(key)
        edits = await self._edits(feed, met_at - _FEED_LIFETIME)
        if is_stored and not _delay_end(edits or {}, source.url, is_start=is_start):
            edits = await self._edits(feed, met_at)  # it may have been edited since
        if edits is None and is_stored:
            return Extraction(Fate.HTTP_ERROR, "it says noindex, and the wiki's feed of edits cannot be read")
        if end := _delay_end(edits or {}, source.url, is_start=is_start):
            extraction = await self._read(source._replace(is_announced=True))
            extraction.delayed_until = end
        return extraction

    async def _edits(self, feed: str, since: float) -> dict[str, float] | None:
        """When each page was edited, by a reading that is no older than `since`. None if the feed is failing."""
        async with self._lock:
            if feed not in self._feeds or self._feeds[feed][0] < since:
                self._feeds[feed] = time.monotonic(), await self._fetch(feed)
            return self._feeds[feed][1]

    async def _fetch(self, feed: str) -> dict[str, float] | None:
        for url in (feed + _ALL_CHANGES, feed):
            if await self._may_fetch(url):
                answer = await self._fetcher.follow(
                    url, partial(self._fetcher.get, want=Want.ANYTHING), self._may_fetch
                )
                if answer.has_failed:
                    return None
                listing = await self._read(Source(url, answer.response.body, "listing", answer.header("Content-Type")))
                return {page_key(page): moment for page, moment in pages_meant(listing.entries).items()}
        return {}

    async def _may_fetch(self, url: str) -> bool:
        scope = self._site_state.site.scope
        return scope.has_host(url) and not scope.ban(split_origin(url)[1]) and not await self._fetcher.refusal(url)


def _delay_end(edits: dict[str, float], url: str, *, is_start: bool) -> int:
    """Zero unless the page is in its delay."""
    spellings = [url, *(url + start for start in ("doku.php?id=start", "doku.php/start", "start") if is_start)]
    end = int(max(edits.get(page_key(each), 0) for each in spellings)) + _DELAY
    return end if end > time.time() else 0
