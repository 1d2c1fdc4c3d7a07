"""One visit to one page: its request, and the redirects that may lead back to it."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple
from urllib.parse import unquote

from sitebee.crawler.fetch.byte_budget import Share
from sitebee.crawler.fetch.fetcher import Fetcher
from sitebee.crawler.fetch.handler import Want
from sitebee.crawler.fetch.lru import LruCache
from sitebee.crawler.fetch.redirects import follow
from sitebee.crawler.sources.web.form_login import FormLogin
from sitebee.crawler.sources.web.page_reader import PageReader
from sitebee.crawler.state.visits import Visit
from sitebee.indexing.extract.directives import changes_what_is_stored
from sitebee.indexing.extract.source import Extraction
from sitebee.indexing.fate import Fate
from sitebee.indexing.scope import Scope
from sitebee.indexing.store.pages import PageState
from sitebee.indexing.urls import MAX_REDIRECTS, page_key, split_origin, without_query

_VISITS_AHEAD, _REMEMBERED = 2 * MAX_REDIRECTS, 1000
_MOST_RELOADS = 3


class _Hop(NamedTuple):
    url: str
    visit: Visit | None  # None when the page is as stored
    location: str = ""  # where it redirects, spelt as the server spelt it
    cookies: frozenset[bytes] = frozenset()  # the names of those that it sets

    @property
    def target(self) -> str:
        return self.visit.extraction.detail if self.visit and self.visit.extraction.fate is Fate.REDIRECT else ""


class PageFetcher:
    """A redirect to another page is for the frontier to follow, unless it may be a detour.

    A detour leads back: / sends us to /init, which sets a cookie and sends us to / again.
    """

    def __init__(
        self,
        fetcher: Fetcher,
        reader: PageReader,
        scope: Scope,
        is_known: Callable[[str], bool],
        login: FormLogin | None = None,
    ) -> None:
        """`is_known` says whether a page key is stored or queued already."""
        self._fetcher, self._reader, self._scope, self._is_known, self._login = fetcher, reader, scope, is_known, login
        self.refusal = fetcher.refusal
        self._ahead = LruCache[Visit](_VISITS_AHEAD)  # met on a way that did not lead back, and soon asked for
        self._locations = LruCache[str](_REMEMBERED)  # the server's spelling of the pages that it sent us to
        self._leads_back = LruCache[bool](_REMEMBERED)  # by URL, without its query

    async def fetch(self, url: str, depth: int, want: Want, stored: PageState | None) -> Visit | None:
        """None when the page is as `stored`. The URL itself must have passed `refusal`."""
        if ahead := self._ahead.pop((url, want)):
            return replace(ahead, depth=depth)
        visit = partial(self._follow, depth=depth, want=want, stored=stored)
        visits = await (self._login.visit(url, visit) if self._login else visit(url))
        for other in visits[1:]:
            self._ahead.put((other.url, want), other)
        return visits[0] if visits else None

    async def _follow(self, url: str, depth: int, want: Want, stored: PageState | None) -> list[Visit]:
        """The page's own visit, then those of the pages that it led on to. Empty when it is as `stored`."""
        key = page_key(url)
        location = self._locations.pop(url)
        locations = {url: location} if location and not await self.refusal(location) else {}

        async def step(url: str) -> tuple[_Hop, str | None]:
            hop = await _past_reloads(partial(self._ask, url, locations.get(url, url), depth, want, stored))
            if not (target := hop.target):
                return hop, None
            is_own = page_key(target) == key
            if is_own or self._may_lead_back(hop, key, depth):
                if not (refusal := await self.refusal(hop.location)):
                    locations[target] = hop.location
                    return hop, target
                if is_own and page_key(url) == key:
                    return _Hop(url, Visit(url, depth, refusal)), None
            if hop.location != target:
                self._locations.put(target, hop.location)
            return hop, None

        hops, is_loop = await follow(url, step)
        last_own = max(number for number, hop in enumerate(hops) if page_key(hop.url) == key)
        own = hops[last_own]
        if is_loop and own.target and page_key(own.target) == key:
            return [Visit(own.url, depth, Extraction(Fate.REDIRECT_LOOP, "it redirects to itself"))]
        if len(hops) == 1 or not own.target:
            for hop in hops[:last_own]:
                if page_key(hop.url) != key:
                    self._leads_back.put(without_query(hop.url), True)
            return [own.visit] if own.visit else []
        others = {hop.url: hop.visit for hop in hops if page_key(hop.url) != key}
        for other in others:
            if self._leads_back.get(without_query(other)) is None and self._scope.refusal(other):
                self._leads_back.put(without_query(other), False)
        return list(filter(None, [own.visit, *others.values()]))

    def _may_lead_back(self, hop: _Hop, key: str, depth: int) -> bool:
        target, scope = hop.target, self._scope
        if not (hop.cookies or (hop.visit and hop.visit.temporary)):
            return False
        if not scope.has_host(target) or scope.ban(split_origin(target)[1]):
            return False
        if (leads_back := self._leads_back.get(without_query(target))) is not None:
            return leads_back
        if scope.refusal(target) is None:
            return not self._is_known(page_key(target))  # it would be fetched next in any case
        names_the_page = unquote(without_query(key[key.index("/") :])) in unquote(target.partition("?")[2])
        return depth == 0 or bool(hop.cookies) or names_the_page

    async def _ask(self, url: str, location: str, depth: int, want: Want, stored: PageState | None) -> _Hop:
        address = location.partition("#")[0]
        validators = _validators(stored) if stored and stored.url == url and not self._reader.renderer else {}
        with Share() as memory:
            answer = await self._fetcher.page(address, want, validators, memory)
            if answer.response.status == 304 and validators:
                if not changes_what_is_stored(answer.directives()):
                    return _Hop(url, None)
                answer = await self._fetcher.page(address, want, {}, memory)  # its server may have new orders
            visit = await self._reader.visit(url, depth, answer)
            cookies = frozenset(cookie.partition(b"=")[0] for cookie in answer.headers("Set-Cookie"))
            return _Hop(url, visit, answer.location or visit.extraction.detail, cookies)


async def _past_reloads(ask: Callable[[], Awaitable[_Hop]]) -> _Hop:
    """A page that sets a cookie and reloads is asked for again. One that always does so is taken as it is."""
    hop, cookies = await ask(), frozenset[bytes]()
    for _ in range(_MOST_RELOADS):
        if not (hop.visit and hop.visit.extraction.reloads and hop.cookies - cookies):
            break
        cookies |= hop.cookies
        hop = await ask()
    return hop._replace(cookies=cookies | hop.cookies) if cookies else hop


def _validators(page: PageState) -> dict[str, str]:
    headers = {"If-None-Match": page.etag, "If-Modified-Since": page.last_modified}
    return {name: value for name, value in headers.items() if value}
