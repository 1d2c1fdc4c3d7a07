"""Which cookies a crawl keeps: those of its start and those that let it in, and none that change how pages read.

Any other cookie serves the visit that was given it, and is then only a spare, to try on a page that will not open.
"""

import asyncio
from collections import Counter, defaultdict
from typing import NamedTuple

from cachetools import LRUCache

from sitebee.crawler.fetch.cookies import Cookie, CookieJar, CookieKey, Cookies
from sitebee.crawler.fetch.fetcher import Fetcher
from sitebee.crawler.sources.web.detours import AS_STORED, Detours, Errand, IsKnown, Trip
from sitebee.crawler.sources.web.login.sign_in import FormLogin
from sitebee.indexing.page.fate import TRANSIENT, Fate
from sitebee.indexing.urls.identity import page_key, split_origin, without_query

_MOST_SPARES = 16
_LONGEST_GATE_TEXT = 1000  # characters
_MOST_CHECKS = 20  # for switches that prove to be none
_SHUT = frozenset(
    {
        Fate.DENIED,
        Fate.HTTP_ERROR,
        Fate.NOT_FOUND,
        Fate.REDIRECT_LOOP,
        Fate.EMPTY,
        Fate.TAKEN_DOWN,
        Fate.NEEDS_JAVASCRIPT,
    }
)


class _Barrier(NamedTuple):
    """What is served where a page might be. Pages that meet the same one are likely to need the same cookies."""

    fate: Fate
    place: str = ""  # a redirect's target, or the folder that refuses
    fingerprint: int = 0  # of a short page, which is a barrier only if it stands at several URLs


class _Sample(NamedTuple):
    """A page that was read as it should be."""

    errand: Errand
    fingerprint: int


class Moment(NamedTuple):
    """How things stood when a visit began."""

    sample: _Sample | None
    visited: int
    resets: int


class Session:
    def __init__(self, detours: Detours, fetcher: Fetcher, form: FormLogin | None, is_known: IsKnown) -> None:
        self._detours, self._fetcher, self.form, self._is_known = detours, fetcher, form, is_known
        self._lock = asyncio.Lock()
        self._spares = LRUCache[CookieKey, Cookie](_MOST_SPARES)
        self._barred: defaultdict[_Barrier, dict[str, None]] = defaultdict(dict)  # URLs, in order
        self._meetings: Counter[tuple[_Barrier, frozenset[CookieKey]]] = Counter()  # with these spares at hand
        self._openers: dict[_Barrier, set[CookieKey]] = {}
        self._switches: set[frozenset[CookieKey]] = set()  # needed by some pages, and changing others
        self._sample: _Sample | None = None
        self._languages: set[str] = set()
        self._visited: list[str] = []
        self._stale: list[str] = []
        self._resets = self._checks = 0

    @property
    def _jar(self) -> CookieJar:
        return self._fetcher.transport.cookies

    async def sign_in(self, *, is_first: bool = False) -> None:
        if self.form:
            self._fetcher.transport.cookies = await self.form.sign_in()
            if is_first:
                self._fetcher.forget_robots()  # it may have been behind the login too

    async def visit(self, errand: Errand) -> Trip:
        had_spares = bool(self._spares)
        trip = await self.read(errand)
        if errand.depth == 0:
            (trip.jar.parent or self._jar).adopt(trip.jar)
        elif trip.has_come_back and trip.jar.own and trip.fate not in _SHUT:
            async with self._lock:
                await self._keep(trip, set(trip.jar.own))
        if (barrier := _barrier(trip)) is None:
            return trip
        # A link that only sets a cookie and sends us on is no page that failed to open.
        if not (trip.target and trip.jar.own) or len(trip.visits) > 1:
            self._barred[barrier][errand.url] = None
        elif not had_spares:
            return trip
        may_be_the_page = barrier.fingerprint or (len(trip.visits) > 1 and not trip.jar.own)
        if not self._spares or (may_be_the_page and len(self._barred[barrier]) < 2):
            return trip
        async with self._lock:
            return await self._open(trip, barrier) or trip

    async def read(self, errand: Errand, cookies: Cookies | None = None) -> Trip:
        """Once, with the session's cookies and these."""
        trip = await self._detours.follow(errand, CookieJar(self._jar, cookies))
        if errand.depth:
            self._spares.update({key: cookie for key, cookie in trip.jar.own.items() if not cookie.has_expired})
        return trip

    async def read_with_renewals(self, errand: Errand, failed: Trip) -> Trip | None:
        """With the newest values that the server has offered for the cookies that `failed`, if there are any."""
        sent = failed.jar.sent
        renewals = {
            key: cookie for key, cookie in self._spares.items() if sent.get(key.name) not in (None, cookie.value)
        }
        return await self.read(errand, renewals) if renewals else None

    def adopt(self, trip: Trip) -> None:
        self._jar.adopt(trip.jar, {key for key in trip.jar.own if key in self._jar.own or key.name in trip.jar.sent})

    def moment(self) -> Moment:
        return Moment(self._sample, len(self._visited), self._resets)

    async def check(self, trip: Trip, moment: Moment) -> bool:
        """A switch may keep its choice on the server. If this visit threw one, a new session takes over.

        Returns whether the visit was made in a session that is still in use.
        """
        url, language = trip.errand.url, trip.document.language if trip.document else ""
        is_bounce = bool(trip.target) and trip.visits[0].temporary and self._is_known(page_key(trip.target))
        may_switch = is_bounce or (bool(language) and language not in self._languages)
        self._languages.add(language)
        if may_switch and trip.jar.sent and moment.sample and self._checks < _MOST_CHECKS:
            async with self._lock:
                if moment.resets == self._resets and await self._reset_if_changed(moment.sample):
                    self._stale += self._visited[moment.visited :]
                    return False
        if moment.resets != self._resets:
            self._stale += [] if may_switch else [url]
            return False
        if trip.jar.sent and not may_switch:
            self._visited.append(url)
        is_plain = trip.errand.depth == 0 or not (trip.jar.own or "?" in url)
        # Other bytes need not mean another text, so a page that is known by its bytes alone makes a poor sample.
        is_poor = may_switch or (trip.validators and trip.fingerprint == AS_STORED)
        if trip.fate in (None, Fate.INDEXED) and is_plain and not (is_poor and self._sample):
            stored = trip.errand.stored if trip.fingerprint == AS_STORED else None
            self._sample = _Sample(Errand(url, 1, trip.errand.want, stored), trip.fingerprint)
        return True

    def take_stale(self) -> list[str]:
        """With one page for each barrier that has not met the present spares."""
        for barrier, urls in self._barred.items() if self._spares else ():
            if len(urls) > (barrier.fate is not Fate.DENIED) and self._meeting(barrier) not in self._meetings:
                self._meetings[self._meeting(barrier)] = 0
                self._stale.append(next(reversed(urls)))
        stale, self._stale = self._stale, []
        return stale

    def _meeting(self, barrier: _Barrier) -> tuple[_Barrier, frozenset[CookieKey]]:
        return barrier, frozenset(self._spares)

    async def _open(self, shut: Trip, barrier: _Barrier) -> Trip | None:
        """The page, if spare cookies open it."""
        spares = set(self._spares)
        if (keys := self._openers.get(barrier)) and (trip := await self._try(shut, barrier, keys)):
            return trip
        self._meetings[meeting := self._meeting(barrier)] += 1
        if self._meetings[meeting].bit_count() != 1:  # ever more seldom
            return None
        new = {key for key in spares if key.name not in shut.jar.sent}
        for keys in filter(None, [new, spares] if new != spares else [spares]):
            if trip := await self._try(shut, barrier, keys):
                break
        else:
            return None
        for key in sorted(keys):
            if len(keys) > 1 and (plainer := await self._try(shut, barrier, keys - {key})):
                keys, trip = keys - {key}, plainer
        assert trip
        if barrier.fingerprint and not await self._parts_pages(trip, barrier, keys):
            return None
        self._openers[barrier] = keys
        self._stale += [url for url in self._barred.pop(barrier, ()) if url != shut.errand.url]
        if self._sample and self._sample.fingerprint == barrier.fingerprint:
            self._sample = None
        await self._keep(trip, keys)
        return trip

    async def _try(self, shut: Trip, barrier: _Barrier, keys: set[CookieKey]) -> Trip | None:
        trip = await self.read(shut.errand, {key: self._spares[key] for key in keys if key in self._spares})
        is_page = trip.fate not in _SHUT | TRANSIENT and not trip.target
        return trip if is_page and _barrier(trip) != barrier else None

    async def _parts_pages(self, trip: Trip, barrier: _Barrier, keys: set[CookieKey]) -> bool:
        """Behind a gate there are different pages. Copies of one page stay copies in any language."""
        url = next((url for url in self._barred[barrier] if url != trip.errand.url), trip.errand.url)
        other = await self._try(trip._replace(errand=Errand(url, want=trip.errand.want)), barrier, keys)
        return other is not None and other.fingerprint != trip.fingerprint

    async def _keep(self, trip: Trip, keys: set[CookieKey]) -> None:
        """Keeps the cookies that a page needed, unless another page reads differently with them."""
        if frozenset(keys) in self._switches:
            return
        if sample := self._sample:
            trip = await self.read(sample.errand, {key: trip.jar.own[key] for key in keys & trip.jar.own.keys()})
            if trip.fingerprint not in (0, sample.fingerprint):
                self._switches.add(frozenset(keys))
                return
        self._jar.adopt(trip.jar, keys)

    async def _reset_if_changed(self, sample: _Sample) -> bool:
        self._checks += 1
        if (await self.read(sample.errand)).fingerprint in (0, sample.fingerprint):
            return False
        jar = await self.form.sign_in() if self.form else CookieJar()
        if (await self._detours.follow(sample.errand, jar)).fingerprint != sample.fingerprint:
            self._checks += _MOST_CHECKS // 2  # the page changes by itself
            return False
        self._fetcher.transport.cookies, self._sample = jar, sample
        self._resets, self._checks = self._resets + 1, self._checks - 1
        return True


def _barrier(trip: Trip) -> _Barrier | None:
    if trip.target:
        return _Barrier(Fate.REDIRECT, without_query(trip.target)) if trip.visits[0].temporary else None
    if trip.fate in _SHUT:
        return _Barrier(trip.fate, split_origin(without_query(trip.errand.url))[1].rpartition("/")[0])
    if trip.fate is not None and trip.document and 0 < len(trip.document.text) < _LONGEST_GATE_TEXT:
        return _Barrier(trip.fate, fingerprint=trip.fingerprint)
    return None
