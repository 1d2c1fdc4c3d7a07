"""What a site says of its own pages, in sitemaps, feeds and lists of versions."""

import time
from collections.abc import Awaitable, Callable, Collection, Iterable
from functools import partial

from sitebee.crawler.fetch.answer import Answer
from sitebee.crawler.fetch.fetcher import Fetcher
from sitebee.crawler.fetch.wire.byte_budget import Share
from sitebee.crawler.fetch.wire.handler import Want
from sitebee.crawler.sources.version_lists import is_version_list, places_of_lists, read_version_lists
from sitebee.crawler.sources.web.detours import conditions
from sitebee.crawler.sources.web.frontier import Entry, Frontier
from sitebee.crawler.sources.web.page_reader import Read, validators_of
from sitebee.crawler.state.site_state import SiteState
from sitebee.indexing.extract.source import Extraction, Source
from sitebee.indexing.page.fate import Fate
from sitebee.indexing.store.list_memory import Listing
from sitebee.indexing.urls.identity import normalize, page_key
from sitebee.indexing.urls.wiki_links import pages_meant

_MOST_PROGRAMS = 5


class Listings:
    def __init__(self, site_state: SiteState, frontier: Frontier, fetcher: Fetcher, read: Read) -> None:
        self._site_state, self._frontier, self._fetcher, self._read = site_state, frontier, fetcher, read
        self.versions: dict[str, dict[str, bool]] | None = None
        self._passed_over: set[str] = set()

    async def fetch(
        self, url: str, stored: Listing | None, may_follow: Callable[[str], Awaitable[bool]], *, retry: bool = True
    ) -> tuple[Answer, Extraction]:
        """A list that no link leads to. With `stored`, only if it has changed."""
        if refusal := await self._fetcher.refusal(url):
            return Answer.without_response(url, refusal.fate, refusal.detail), Extraction(Fate.EMPTY)
        headers = conditions(stored.etag, stored.last_modified) if stored else {}
        with Share() as memory:
            get = partial(self._fetcher.get, want=Want.ANYTHING, headers=headers, retry=retry, memory=memory)
            answer = await self._fetcher.follow(url, get, may_follow)
            if answer.response.status >= 300 or not answer.response.body:
                return answer, Extraction(Fate.EMPTY, "" if answer.fate is None else answer.detail)
            source = Source(
                normalize(answer.url) or url, answer.response.body, "listing", answer.header("Content-Type")
            )
            return answer, await self._read(source)

    def listing_of(self, extraction: Extraction, answer: Answer | None = None) -> Listing:
        scope, front = self._frontier.scope, self._site_state.destination(self._site_state.site.url)
        entries, now = pages_meant(extraction.entries, front.url if front else ""), int(time.time())
        listing = Listing({url: date for url, date in entries.items() if scope.spans(url)}, now, checked_at=now)
        listing.sitemaps, listing.is_feed = extraction.sitemaps, extraction.is_feed
        listing.names_host = any(map(scope.has_host, entries))
        listing.etag, listing.last_modified = validators_of(answer) if answer else ("", "")
        return listing

    def take(
        self,
        url: str,
        listing: Listing,
        *,
        offered: Collection[str] | None = None,
        removed: Iterable[str] = (),
        has_gap: bool = False,
    ) -> None:
        """`offered` are the entries to follow, if not all."""
        self.bring_forward(self._site_state.announcements.take(url, listing, removed, has_gap=has_gap))
        self._offer(listing, listing.entries if offered is None else offered)

    def take_linked(self, url: str, depth: int, extraction: Extraction) -> None:
        """One that has been visited like a page. One that has come back empty says nothing."""
        announcements, listing = self._site_state.announcements, self.listing_of(extraction)
        listing.link_depth, is_blank = depth, not (extraction.entries or extraction.sitemaps)
        if url in announcements.listings or (is_blank and url in announcements.memory.listings):
            self._offer(listing, listing.entries)
        else:
            self.take(url, listing)

    def to_visit_first(self) -> list[Entry]:
        """The linked lists that earlier runs found worth reading, so that no page is visited before their news."""
        site_state, frontier, entries = self._site_state, self._frontier, []
        for url, depth in site_state.announcements.linked_lists().items():
            page = site_state.current(key := page_key(url))
            is_allowed = page and site_state.is_readable_as_stored(page) and frontier.scope.refusal(url) is None
            if is_allowed and key not in site_state.reached and frontier.follows_links_at(depth - 1):
                entries.append(Entry(url, key, depth))
        frontier.withdraw({entry.key for entry in entries})
        return entries

    def pass_over(self, entry: Entry, fate: Fate) -> None:
        """It is not due, though a list that is read later may still say otherwise."""
        self._passed_over.add(entry.key)
        if fate is Fate.LISTING and (listing := self._site_state.announcements.memory.listings.get(entry.url)):
            self._offer(listing, listing.entries)

    def bring_forward(self, keys: set[str]) -> None:
        for key in keys & self._passed_over:
            self._passed_over.remove(key)
            page = self._site_state.known[key]
            self._frontier.push(page.url, max(page.depth, 1))

    def note_programs(self, programs: dict[str, str]) -> None:
        """Those that a page has named, by their roots."""
        for root, name in programs.items():
            if self._frontier.scope.has_host(root) and not self._site_state.site.options.titles_only:
                known = self._site_state.announcements.programs
                if len(known) < _MOST_PROGRAMS and page_key(root) not in map(page_key, known):
                    known[root] = name

    async def read_version_lists(self) -> None:
        """A list that cannot be had tonight stays as it was. A wrong guess is only made again in the slow round."""
        site_state, bodies, has_failed = self._site_state, dict[str, bytes](), False
        named = [page.url for page in site_state.known.values() if is_version_list(page.url)]
        refused = site_state.announcements.refused
        for choices in places_of_lists(named, (page.url for _, page in site_state.kept())):
            for url in choices:
                if (
                    url not in bodies
                    and site_state.is_round_due(refused.get(url, 0))
                    and self._frontier.scope.refusal(url) is None
                    and not await self._fetcher.refusal(url)
                ):
                    answer = await self._fetcher.get(url, Want.ANYTHING, retry=False)
                    bodies[url], has_failed = answer.response.body, has_failed or answer.has_failed
                    refused.pop(url, None)
                    is_expected = url in named or answer.has_failed or site_state.site.version_lists
                    if not (is_expected or read_version_lists({url: bodies[url]}).defaults):
                        refused[url] = int(time.time())
                if has_failed or (url in bodies and read_version_lists({url: bodies[url]}).defaults):
                    break
        lists = read_version_lists(bodies)
        self._frontier.offer(lists.urls, 0)  # only a script links the versions to each other
        self.versions = (site_state.site.version_lists or {}) | lists.defaults if has_failed else lists.defaults

    def _offer(self, listing: Listing, urls: Collection[str]) -> None:
        if listing.link_depth is None:
            self._frontier.vouch(urls, 0)
        else:
            self._frontier.vouch([*urls, *listing.sitemaps], max(listing.link_depth - 1, 0))
