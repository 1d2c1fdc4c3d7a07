"""Asks the programs behind a site for their own lists of changes."""

import time
from datetime import UTC, datetime

from sitebee.crawler.fetch.fetcher import Fetcher
from sitebee.crawler.sources.web.listings import Listings
from sitebee.crawler.state.site_state import SiteState
from sitebee.indexing.store.list_memory import Listing
from sitebee.indexing.urls.change_lists import PUBLISHERS, OwnList
from sitebee.indexing.urls.identity import split_origin

_MOST_PARTS = 10
_OVERLAP = 3600  # a change can be logged some time after its date
_REMEMBERED = 500  # entries, apart from those just read


class ProgramLists:
    def __init__(self, site_state: SiteState, fetcher: Fetcher, listings: Listings) -> None:
        self._site_state, self._fetcher, self._listings = site_state, fetcher, listings
        self._asked: set[str] = set()
        self.failed: set[str] = set()  # the URLs of those that gave nothing

    async def read(self) -> None:
        """Those of the programs that have been met so far. One that is closed to us waits for the slow round."""
        programs, refused = self._site_state.announcements.programs, self._site_state.announcements.refused
        for root, name in list(programs.items()):
            lists = {each.url(root): each for each in PUBLISHERS[name].lists}
            if root in self._asked:
                continue
            self._asked.add(root)
            was_closed = refused.keys() >= lists.keys()
            for url, own_list in lists.items():
                if self._site_state.is_round_due(refused.get(url, 0)):
                    refused.pop(url, None)
                    await self._read(url, own_list)
                else:
                    was_closed = False
            if was_closed and refused.keys() >= lists.keys():
                del programs[root]  # until a page names it again

    async def _read(self, url: str, own_list: OwnList) -> None:
        before = self._site_state.announcements.memory.listings.get(url)
        since = _since(before) if before and own_list.since else 0
        first = f"{url}&{own_list.since}={datetime.fromtimestamp(since, UTC):%Y-%m-%dT%H:%M:%SZ}" if since else url
        part, listing, removed = first, None, set[str]()
        for _ in range(_MOST_PARTS if before else 1):
            if not await self._may_fetch(part):
                self._site_state.announcements.forget(url)
                break
            answer, extraction = await self._listings.fetch(part, None, self._may_fetch)
            if not extraction.is_feed:
                if listing is None and not answer.has_failed:
                    self._site_state.announcements.refused[url] = int(time.time())
                    self._site_state.announcements.forget(url)
                break
            latest: dict[str, float] = listing.entries if listing else {}
            listing = self._listings.listing_of(extraction, answer)
            removed |= set(extraction.removed) - latest.keys()
            listing.entries |= latest
            has_more = extraction.continuation and min(extraction.entries.values(), default=since) >= since
            if not (part := f"{first}&{extraction.continuation}" if has_more else ""):
                break
        if listing is None or (own_list.is_whole and not listing.entries):
            self.failed.add(url)
            return
        listing.is_feed = listing.tells_edits = not own_list.is_whole
        fresh = [link for link in listing.entries if link not in removed]
        if before and own_list.since:
            earlier = sorted(before.entries.items(), key=lambda entry: -entry[1])[:_REMEMBERED]
            listing.entries |= {link: date for link, date in earlier if link not in listing.entries}
        self._listings.take(url, listing, offered=fresh, removed=removed, has_gap=bool(part))

    async def _may_fetch(self, url: str) -> bool:
        """A program's root often lies outside the folder of its pages."""
        scope = self._site_state.site.scope
        return scope.has_host(url) and not scope.ban(split_origin(url)[1]) and not await self._fetcher.refusal(url)


def _since(before: Listing) -> float:
    """By the program's clock or by ours, whichever is behind. Zero asks for the latest, however old."""
    return max(min(max(before.entries.values(), default=0), before.read_at) - _OVERLAP, 0)
