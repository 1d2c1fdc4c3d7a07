"""One visit to one page: its request, and the redirects that may lead back to it."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import NamedTuple
from urllib.parse import unquote

from cachetools import LRUCache

from sitebee.crawler.fetch.cookies import CookieJar
from sitebee.crawler.fetch.fetcher import Fetcher
from sitebee.crawler.fetch.redirects import follow
from sitebee.crawler.fetch.wire.byte_budget import Share
from sitebee.crawler.fetch.wire.handler import Want
from sitebee.crawler.sources.web.page_reader import PageReader, validators_of
from sitebee.crawler.state.visits import Visit
from sitebee.indexing.extract.directives import changes_what_is_stored
from sitebee.indexing.extract.source import Extraction
from sitebee.indexing.page.document import Document
from sitebee.indexing.page.fate import Fate
from sitebee.indexing.store.pages import PageState
from sitebee.indexing.text.fingerprints import fingerprint
from sitebee.indexing.urls.identity import page_key, split_origin, without_query
from sitebee.indexing.urls.scope import Scope

_REMEMBERED = 1000
_MOST_RELOADS = 3
_START = 2000  # characters
AS_STORED = -1  # for the fingerprint of a page that is too long to have one stored

Refusal = Callable[[str], Awaitable[Extraction | None]]  # why a URL may not be asked for
IsKnown = Callable[[str], bool]  # whether a page key is stored or queued already


class Errand(NamedTuple):
    """A page to ask for."""

    url: str
    depth: int = 1
    want: Want = Want.PAGE
    stored: PageState | None = None  # to ask only whether it has changed


class Trip(NamedTuple):
    """What came of an errand."""

    errand: Errand
    visits: list[Visit]  # the page's own, then those of the pages that it led on to; none if it is as stored
    jar: CookieJar
    has_come_back: bool = False  # it was asked for again, after a detour or a reload
    validators: tuple[str, str] | None = None  # the present ones, if the page was sent in full but is as stored

    @property
    def fate(self) -> Fate | None:
        return self.visits[0].extraction.fate if self.visits else None

    @property
    def target(self) -> str:
        """Where it redirects."""
        return self.visits[0].extraction.detail if self.fate is Fate.REDIRECT else ""

    @property
    def document(self) -> Document | None:
        return self.visits[0].extraction.document if self.visits else None

    @property
    def fingerprint(self) -> int:
        """Of the start of its text, or zero if it has none."""
        if not self.visits:
            return (self.errand.stored and self.errand.stored.fingerprint) or AS_STORED
        if known := self.visits[0].extraction.fingerprint:
            return known
        document = self.document
        return fingerprint(f"{document.title}\n{document.text[:_START]}", document.url) if document else 0


class _Hop(NamedTuple):
    url: str
    visit: Visit | None  # None when the page is as stored
    location: str = ""  # where it redirects, spelt as the server spelt it
    cookies: frozenset[bytes] = frozenset()  # the names of those that it sets
    has_reloaded: bool = False
    validators: tuple[str, str] | None = None

    @property
    def target(self) -> str:
        return self.visit.extraction.detail if self.visit and self.visit.extraction.fate is Fate.REDIRECT else ""


class Detours:
    """A redirect to another page is for the frontier to follow, unless it may be a detour.

    A detour leads back: / sends us to /init, which sets a cookie and sends us to / again.
    """

    def __init__(self, fetcher: Fetcher, reader: PageReader, scope: Scope, refusal: Refusal, is_known: IsKnown) -> None:
        self._fetcher, self._reader, self._scope = fetcher, reader, scope
        self._refusal, self._is_known = refusal, is_known
        self._locations = LRUCache[str, str](_REMEMBERED)  # the server's spelling of the pages that it sent us to
        self._leads_back = LRUCache[str, bool](_REMEMBERED)  # by URL, without its query

    async def follow(self, errand: Errand, jar: CookieJar) -> Trip:
        url, depth, key = errand.url, errand.depth, page_key(errand.url)
        location = self._locations.get(url)
        locations = {url: location} if location and not await self._refusal(location) else {}

        async def step(url: str) -> tuple[_Hop, str | None]:
            hop = await _past_reloads(partial(self._ask, url, locations.get(url, url), errand, jar))
            if not (target := hop.target):
                return hop, None
            is_own = page_key(target) == key
            if is_own or self._may_lead_back(hop, key, depth):
                if not (refusal := await self._refusal(hop.location)):
                    locations[target] = hop.location
                    return hop, target
                if is_own and page_key(url) == key:
                    return _Hop(url, Visit(url, depth, refusal)), None
            if hop.location != target:
                self._locations[target] = hop.location
            return hop, None

        hops, is_loop = await follow(url, step)
        last_own = max(number for number, hop in enumerate(hops) if page_key(hop.url) == key)
        own = hops[last_own]
        if is_loop and own.target and page_key(own.target) == key:
            return Trip(errand, [Visit(own.url, depth, Extraction(Fate.REDIRECT_LOOP, "it redirects to itself"))], jar)
        if len(hops) == 1 or not own.target:
            for hop in hops[:last_own]:
                if page_key(hop.url) != key:
                    self._leads_back[without_query(hop.url)] = True
            return Trip(errand, [own.visit] if own.visit else [], jar, last_own > 0 or own.has_reloaded, own.validators)
        others = {hop.url: hop.visit for hop in hops if page_key(hop.url) != key}
        for other in others:
            if self._leads_back.get(without_query(other)) is None and self._scope.refusal(other):
                self._leads_back[without_query(other)] = False
        return Trip(errand, list(filter(None, [own.visit, *others.values()])), jar)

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

    async def _ask(self, url: str, location: str, errand: Errand, jar: CookieJar) -> _Hop:
        _, depth, want, stored = errand
        given = location.partition("#")[0]
        is_comparable = stored and stored.url == url and not self._reader.renderer
        validators = conditions(stored.etag, stored.last_modified) if stored and is_comparable else {}
        with Share() as memory:
            answer = await self._fetcher.page(given, want, validators, memory, jar)
            if answer.response.status == 304 and validators:
                if not changes_what_is_stored(answer.directives()):
                    return _Hop(url, None)
                answer = await self._fetcher.page(given, want, {}, memory, jar)  # its server may have new orders
            # The start page is always read, since much else is judged by it.
            known = stored.source_digest if stored and stored.url == url and depth else 0
            if known and known == await self._reader.digest(answer, known):
                return _Hop(url, None, validators=validators_of(answer))
            visit = await self._reader.visit(url, depth, answer, jar)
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
    return hop._replace(cookies=cookies | hop.cookies, has_reloaded=True) if cookies else hop


def conditions(etag: str, last_modified: str) -> dict[str, str]:
    headers = {"If-None-Match": etag, "If-Modified-Since": last_modified}
    return {name: value for name, value in headers.items() if value}
