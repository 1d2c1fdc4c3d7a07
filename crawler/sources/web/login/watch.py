"""Lets through only what was read while the login held. A session may end at any time, and without a word.

A page vouches for itself if it is as stored, or carries the links that only members are shown. Any other waits until
a witness has been seen after it. Until there is a witness, pages are compared with what an anonymous visitor gets.
"""

import asyncio

from sitebee.crawler.causes import Cause, cause
from sitebee.crawler.fetch.cookies import CookieJar
from sitebee.crawler.sources.web.detours import Errand, Refusal, Trip
from sitebee.crawler.sources.web.login.logouts import Logouts, link_name, link_shape
from sitebee.crawler.sources.web.login.witness import Witness, links_of, members_links, traits
from sitebee.crawler.sources.web.session import Session
from sitebee.crawler.state.run_end import Stop
from sitebee.crawler.state.sign_in_pages import is_sign_in_url
from sitebee.crawler.state.site_state import SiteState
from sitebee.crawler.state.visits import Visit, describe
from sitebee.indexing.extract.source import Extraction
from sitebee.indexing.page.fate import KEPT, TRANSIENT, Fate
from sitebee.indexing.store.runs import Outcome
from sitebee.indexing.urls.identity import page_key, without_query
from sitebee.indexing.urls.scope import Scope

_WITNESSES = 3
_FIRST_COMPARISONS, _THEN_EVERY = 8, 10
_ATTEMPTS = 3
_SHRUNK, _TEASER = 0.9, 0.7  # shares of a page's length
_NO_READING = TRANSIENT - {Fate.DENIED}


class LoginWatch:
    def __init__(
        self, site_state: SiteState, session: Session, anonymous: Session, logouts: Logouts, refusal: Refusal
    ) -> None:
        self._site_state, self._session, self._anonymous = site_state, session, anonymous
        self._logouts, self._refusal = logouts, refusal
        self._witnesses: list[Witness] = []
        self._remembered = (site_state.site.login_memory or {}).get("witnesses")  # None if no run has looked
        self._compared = 0
        self._unproven: list[str] = []  # read while there was no witness
        self._doubted: list[str] = []  # those of them that were kept from the store
        self._stale: list[str] = []
        self._put_off: list[str] | None = []  # None once their turn has come
        self._group = _Group()
        self._is_fresh = False  # nothing has been asked in this session yet
        self._lost_to = ""  # the link that has ended a session which we cannot renew

    @property
    def has_doubts(self) -> bool:
        return bool(self._doubted)

    async def start(self) -> None:
        await self._session.sign_in(is_first=True)
        site_state = self._site_state
        scope = Scope(site_state.site.url, site_state.site.options)
        for url in list(self._remembered or ()):
            is_of_use = site_state.is_kept(page_key(url)) and not (scope.refusal(url) or await self._refusal(url))
            trip = await self._session.visit(Errand(url, site_state.known[page_key(url)].depth)) if is_of_use else None
            if trip and await self._learn(trip):
                return
            if self._remembered and (trip is None or self._is_as_stored(trip)):  # it is now open to all
                self._remembered = [other for other in self._remembered if other != url]

    async def visit(self, errand: Errand) -> Trip:
        group = self._group
        if self._lost_to:
            return _unread(errand, Extraction(Fate.UNREACHABLE, "the login had ended"))
        is_apart = self._logouts.is_suspect(errand.url) or (self._may_be_logout(errand.url) and not self._session.form)
        async with group.turn:
            if is_apart or (self._is_learning and errand.stored is None):
                await self._settle()
                return await self._put_off_if_suspect(errand) or await self._visit_alone(errand)
            self._is_fresh = False
        with group:
            trip = await self._session.visit(errand)
        if self._vouches_for_itself(trip):
            return trip
        group.waiting.append(trip)
        async with group.turn:
            if any(other is trip for other in group.waiting):
                await self._settle()
            if errand.url in group.spoilt:
                group.spoilt.remove(errand.url)
                await self._settle()
                return await self._visit_alone(errand)
            return await self._conclude(trip)

    async def works(self, urls: list[str]) -> bool:
        """Whether the login is seen to make a difference, on these pages if on no other yet."""
        for url in urls:
            if not self._witnesses:
                await self._learn(await self._session.visit(Errand(url)))
        return bool(self._witnesses)

    def take_stale(self) -> list[str]:
        """Suspects come last of all, when the end of the session can cost no page."""
        stale, self._stale = self._stale, []
        if not stale and self._put_off is not None:
            stale, self._put_off = self._put_off, None
            if self._session.form and not self._witnesses and len(self._unproven) > 1:
                stale.append(self._unproven[-1])  # in a new session
        return stale

    def memory(self) -> dict[str, list[str]]:
        urls = list(dict.fromkeys([*(witness.url for witness in self._witnesses), *(self._remembered or ())]))
        is_known = self._witnesses or self._remembered is not None or (self._compared and not self._doubted)
        return self._logouts.memory() | ({"witnesses": urls[:_WITNESSES]} if is_known else {})

    def notes(self) -> list[Cause]:
        if self._lost_to:
            return [cause("logout_link", link=self._lost_to)]
        if self._compared > 1 and not self._witnesses:
            return [cause("login_idle")]
        return []

    @property
    def _is_learning(self) -> bool:
        return len(self._witnesses) < _WITNESSES and self._compared < _FIRST_COMPARISONS

    def _may_be_logout(self, url: str) -> bool:
        return link_shape(url) in members_links(self._witnesses) and not self._site_state.is_kept(page_key(url))

    def _is_for_members(self, url: str) -> bool:
        return any(link_shape(url) in witness.signed_in for witness in self._witnesses)

    async def _is_no_page(self, trip: Trip) -> bool:
        """A session may just happen to run out at a page, which must not be lost for that."""
        url, usual = trip.errand.url, self._group.last_look
        if len(self._witnesses) > 1 and self._may_be_logout(url) and not trip.document:
            return True
        if not trip.document:
            return usual is not None and (traits(trip) != traits(usual) or trip.jar.replaced > usual.jar.replaced)
        anonymous = await self._as_anonymous(url) if self._is_for_members(url) else None
        return anonymous is not None and anonymous.fingerprint == trip.fingerprint

    def _is_as_stored(self, trip: Trip) -> bool:
        if not trip.visits:
            return True
        stored = self._site_state.known.get(page_key(trip.errand.url))
        if not stored or stored.fate not in KEPT or trip.fate is not Fate.INDEXED:
            return False
        seen = describe(trip.visits[0], stored.site_id)[0]
        has_its_text = seen.digest == stored.digest or 0 != seen.fingerprint == stored.fingerprint
        return has_its_text and seen.links_digest == stored.links_digest

    def _vouches_for_itself(self, trip: Trip) -> bool:
        if trip.fate in _NO_READING or self._is_as_stored(trip):
            return True
        if len(self._witnesses) < 2 or trip.jar.replaced or self._may_be_logout(trip.errand.url):
            return False
        links = members_links(self._witnesses)
        return bool(links) and links - {link_shape(trip.errand.url)} <= (own := links_of(trip)) and bool(links & own)

    async def _put_off_if_suspect(self, errand: Errand) -> Trip | None:
        """A session that we cannot renew is not risked on a link that may end it."""
        url, logouts = errand.url, self._logouts
        if not self._session.form and self._may_be_logout(url) and (trip := await self._as_anonymous(url)):
            usual = [witness.refusal for witness in self._witnesses]
            drops = trip.jar.dropped.difference(*(other.jar.dropped for other in usual))
            if drops and len(usual) > 1 and self._put_off is None:
                logouts.convict(url)
            elif drops or (trip.target and trip.visits[0].temporary and traits(trip) not in map(traits, usual)):
                logouts.suspect(url)
        if self._put_off is None or not logouts.is_suspect(url):
            return None
        self._put_off.append(url)
        return _unread(errand, Extraction(Fate.OUT_OF_SCOPE, "it may end the login"))

    async def _settle(self) -> None:
        """One look at a witness serves all the visits that have been made since the last."""
        trips = await self._group.take_waiting()
        if trips and self._witnesses and not await self._is_alive():
            self._group.spoilt.update(trip.errand.url for trip in trips)
            await self._recover(trips)

    async def _visit_alone(self, errand: Errand) -> Trip:
        url = errand.url
        for _ in range(_ATTEMPTS):
            if refusal := self._logouts.refusal(url):
                return _unread(errand, refusal)
            is_last = self._logouts.is_suspect(url) and not self._session.form
            if is_last and self._witnesses and not await self._is_alive():
                raise _ended()
            was_fresh, self._is_fresh = self._is_fresh, False
            trip = await self._session.visit(errand)
            if not self._witnesses or self._vouches_for_itself(trip) or await self._is_alive():
                self._logouts.clear(url)
                return await self._conclude(trip)
            if is_last and await self._is_no_page(trip):
                self._lost_to = link_name(url)
                return self._convicted(trip)
            await self._recover([trip])
            if was_fresh and not self._logouts.refusal(url):
                if not (await self._is_alive() and await self._is_alive()):
                    # Not the page, but the witnesses are to blame: they have changed.
                    self._remembered, self._witnesses = [witness.url for witness in self._witnesses], []
                    await self._renew()
                elif not self._site_state.is_kept(page_key(url)):
                    self._logouts.convict(url)
        return _unread(errand, self._logouts.refusal(url) or Extraction(Fate.SIGN_IN))

    async def _conclude(self, trip: Trip) -> Trip:
        """For a visit that no witness has spoken against."""
        if trip.fate in _NO_READING or self._is_as_stored(trip):
            if self._is_learning and trip.errand.stored is None:
                await self._learn(trip, is_needed=not self._witnesses)
            return trip
        if not self._witnesses:
            return await self._without_witness(trip)
        witness = self._witnesses[0]
        # The server may know nothing of sessions, and end one only by taking its cookie away.
        takes_cookie = trip.jar.replaced and not self._site_state.is_kept(page_key(trip.errand.url))
        if takes_cookie and witness.is_anonymous(await self._session.read(Errand(witness.url), trip.jar.own)):
            # So does the sign-in page, which may start an anonymous session.
            return trip if trip.visits[-1].asks_to_sign_in and not trip.target else self._convicted(trip)
        if self._is_learning:
            await self._learn(trip, is_needed=False)
        return trip

    def _convicted(self, trip: Trip) -> Trip:
        self._logouts.convict(trip.errand.url)
        return _unread(trip.errand, self._logouts.refusal(trip.errand.url) or Extraction(Fate.SIGN_IN))

    async def _without_witness(self, trip: Trip) -> Trip:
        errand, count = trip.errand, len(self._unproven)
        stored = self._site_state.known.get(page_key(errand.url))
        stored = stored if stored and stored.fate in KEPT else None
        if trip.target and trip.jar.dropped & trip.jar.replaced and not (stored or _leads_to_sign_in(trip)):
            await self._renew()
            self._remembered = self._remembered if self._session.form else [self._site_state.site.url]
            return self._convicted(trip)
        is_sampled = stored or self._remembered or count < 2 * _FIRST_COMPARISONS or count % _THEN_EVERY == 0
        if is_sampled and await self._learn(trip):
            return trip
        # The session may have ended before it could show itself. A new one is tried ever more seldom.
        if self._session.form and errand.depth and (count.bit_count() <= 1 or errand.url in self._unproven[-1:]):
            await self._renew()
            if await self._learn(trip := await self._session.visit(errand)):
                return trip
        self._unproven.append(errand.url)
        if trip.fate in (None, *TRANSIENT, Fate.TAKEN_DOWN) or _leads_to_sign_in(trip) or not (trip.document or stored):
            return trip
        has_shrunk = stored and trip.document and describe(trip.visits[0], 0)[0].size < _SHRUNK * stored.size
        if self._remembered or (self._remembered is None and has_shrunk and trip.fate is Fate.INDEXED):
            self._doubted.append(errand.url)
            return _unread(errand, Extraction(Fate.SIGN_IN))
        return trip

    async def _learn(self, trip: Trip, *, is_needed: bool = True) -> bool:
        """Whether the page is a witness. It is then kept as one."""
        url = trip.errand.url
        if not trip.document or trip.visits[0].asks_to_sign_in or any(url == other.url for other in self._witnesses):
            return False
        self._compared += 1
        ours, theirs = [trip], list(filter(None, [await self._as_anonymous(url)]))
        if not (theirs and Witness.of(ours, theirs)):
            return False
        if theirs[0].document:
            theirs += filter(None, [await self._as_anonymous(url)])
            # Where the anonymous page holds still, a further witness is not worth another reading.
            if is_needed or traits(theirs[0]) != traits(theirs[-1]):
                ours.append(await self._session.visit(Errand(url)))
                if not self._witnesses and all(_length(other) < _TEASER * _length(trip) for other in ours[1:] + theirs):
                    ours.pop()  # the session has ended between the two
        if witness := Witness.of(ours, theirs):
            self._witnesses.append(witness)
            self._stale += self._unproven[1:] + self._doubted if self._session.form else self._doubted
            self._unproven, self._doubted = [], []
        return witness is not None

    async def _as_anonymous(self, url: str) -> Trip | None:
        try:
            trip = await self._anonymous.visit(Errand(url))
        except Stop as stop:
            if stop.outcome is not Outcome.FAILED:
                raise
            return None
        return None if trip.fate is Fate.UNREACHABLE else trip

    async def _is_alive(self) -> bool:
        """A witness may have changed, so the session has only ended if all of them say so."""
        self._is_fresh = False
        for witness in list(self._witnesses):
            errand = Errand(witness.url)
            self._group.last_look = trip = await self._session.visit(errand)
            if not witness.is_signed_in(trip):
                renewed = await self._session.read_with_renewals(errand, trip)
                if renewed is None or not witness.is_signed_in(renewed):
                    continue
                self._session.adopt(renewed)
            self._witnesses.sort(key=lambda other: other is not witness)
            return True
        return False

    async def _recover(self, trips: list[Trip]) -> None:
        """The session has ended during these visits."""
        new = [trip for trip in trips if not self._site_state.is_kept(page_key(trip.errand.url))]
        culprits = [trip.errand.url for trip in new if self._acts_as_logout(trip)]
        if len(culprits) == 1:
            self._logouts.convict(culprits[0])
        if self._session.form:
            await self._renew()
            return
        for trip in new if len(culprits) != 1 else ():
            if not trip.document or self._is_for_members(trip.errand.url):
                self._logouts.suspect(trip.errand.url)
        raise _ended(culprits[0] if len(culprits) == 1 else "")

    def _acts_as_logout(self, trip: Trip) -> bool:
        """Whether a link for members got an answer that the end of the session does not explain."""
        usual = self._group.last_look
        if usual is None or not self._is_for_members(trip.errand.url):
            return False
        if trip.jar.replaced - usual.jar.replaced:
            is_on_every_page = len(self._witnesses) > 1 and self._may_be_logout(trip.errand.url)
            return is_on_every_page or (not trip.document and traits(trip) != traits(usual))
        if not trip.target or not trip.visits[0].temporary or traits(trip) == traits(usual) or _leads_to_sign_in(trip):
            return False
        offered = {without_query(str(trait)) for witness in self._witnesses for trait in witness.anonymous}
        return self._may_be_logout(trip.errand.url) and without_query(page_key(trip.target)) not in offered

    async def _renew(self) -> None:
        await self._session.sign_in()
        self._is_fresh = True


class _Group:
    """The visits that are under way, and those that wait for a look at a witness. Holding `turn` lets none begin."""

    def __init__(self) -> None:
        self.turn, self._under_way, self._has_landed = asyncio.Lock(), 0, asyncio.Event()
        self.waiting: list[Trip] = []
        self.spoilt: set[str] = set()  # the URLs of those whose session has proved to be over
        self.last_look: Trip | None = None

    def __enter__(self) -> None:
        self._under_way += 1

    def __exit__(self, *_: object) -> None:
        self._under_way -= 1
        self._has_landed.set()

    async def take_waiting(self) -> list[Trip]:
        while self._under_way:
            self._has_landed.clear()
            await self._has_landed.wait()
        trips, self.waiting = self.waiting, []
        return trips


def _length(trip: Trip) -> int:
    return len(trip.document.text) if trip.document else 0


def _leads_to_sign_in(trip: Trip) -> bool:
    return is_sign_in_url(trip.target) or trip.visits[-1].asks_to_sign_in


def _unread(errand: Errand, why: Extraction) -> Trip:
    return Trip(errand, [Visit(errand.url, errand.depth, why)], CookieJar())


def _ended(culprit: str = "") -> Stop:
    why = cause("login_ended", link=link_name(culprit)) if culprit else cause("login_expired")
    return Stop(Outcome.FAILED, why, is_our_fault=True)
