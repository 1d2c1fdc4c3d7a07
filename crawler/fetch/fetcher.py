"""One site's requests: robots.txt first, each in its turn, and again when that may help."""

import asyncio
import logging
import string
import time
import urllib.request
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple
from urllib.parse import quote

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.signals import response_received

from sitebee.crawler.fetch.bodies import Body, BodyBudget, Room
from sitebee.crawler.fetch.credentials import Access
from sitebee.crawler.fetch.dns import Resolver
from sitebee.crawler.fetch.handler import Transfer, Want
from sitebee.crawler.fetch.robots import MAX_ROBOTS_BYTES, ROBOTS_LIFETIME, Robots
from sitebee.crawler.fetch.throttle import Host, Pacer, TooLongToWait, retry_after
from sitebee.crawler.state.run_end import Stop
from sitebee.indexing.extract.source import robots_directives
from sitebee.indexing.fate import Fate
from sitebee.indexing.store.runs import Outcome
from sitebee.indexing.store.site_rows import Site
from sitebee.indexing.urls import resolve, site_host, split_origin, without_port
from sitebee.settings.options import load_options

REDIRECTS = frozenset({301, 302, 303, 307, 308})
_OVERLOADED = (429, 503)
_ATTEMPTS_WHEN_OVERLOADED, _ATTEMPTS = 3, 2
_ROBOTS_REDIRECTS = 5
_FAILURES_BEFORE_DOUBT = 5
_ACCEPT = "text/html,application/xhtml+xml,*/*;q=0.8"


class Answer(NamedTuple):
    response: Response
    transfer: Transfer

    def header(self, name: str) -> str:
        value = self.response.headers.get(name)
        return value.decode("utf-8", "replace") if value else ""

    def location(self, *, keep_tracking: bool = False) -> str | None:
        # The bytes go back as they came, whatever their encoding.
        location = quote(self.response.headers.get("Location") or b"", string.punctuation)
        return resolve(self.response.url, location, keep_tracking=keep_tracking) if location else None

    def directives(self) -> frozenset[str]:
        """What its X-Robots-Tag headers ask of us."""
        tags = self.response.headers.getlist("X-Robots-Tag")
        return frozenset[str]().union(*(robots_directives(tag.decode("latin-1")) for tag in tags))

    @property
    def has_failed(self) -> bool:
        return self.transfer.fate is Fate.UNREACHABLE or self.response.status >= 500 or self.response.status == 429

    @property
    def problem(self) -> str:
        return self.transfer.detail or f"HTTP {self.response.status}"


@dataclass
class Network:
    """What the sites of one process share."""

    crawler: Crawler
    pacer: Pacer
    resolver: Resolver
    proxies: dict[str, str] = field(default_factory=urllib.request.getproxies)
    bodies: BodyBudget = field(default_factory=lambda: BodyBudget(load_options().data_dir))

    async def download(self, request: Request) -> Response:
        """Scrapy's engine and slots cost more than the request does, so they are passed by unless a user hooks in."""
        crawler = self.crawler
        if self._is_watched:
            return await crawler.engine.download_async(request)
        response = await crawler.engine.downloader.handlers.download_request_async(request)
        response.request = request
        crawler.signals.send_catch_log(response_received, response=response, request=request, spider=crawler.spider)
        return response

    @cached_property
    def _is_watched(self) -> bool:
        has_hooks = self.crawler.engine.downloader.middleware.middlewares or self.crawler.settings.getdict("EXTENSIONS")
        return bool(has_hooks) or logging.getLogger("scrapy").isEnabledFor(logging.DEBUG)


@dataclass
class _Origin:
    host: Host
    secrets: dict[str, str]  # as headers
    proxy: str | None
    address: asyncio.Semaphore | None = None
    robots: Robots | str | None = None  # or why it cannot be had
    robots_expire: float = 0
    robots_turn: asyncio.Lock = field(default_factory=asyncio.Lock)


class _Turn:
    """A request's hold on its host and address. It ends once."""

    def __init__(self, host: Host, address: asyncio.Semaphore) -> None:
        self._host, self._address, self._has_ended = host, address, False

    def end(self, transfer: Transfer, *, overloaded: bool = False) -> None:
        if not self._has_ended:
            self._has_ended, answered = True, transfer.answered or time.monotonic()
            self._host.leave(self._address, transfer.sent or answered, answered, overloaded=overloaded)


class Fetcher:
    def __init__(self, site: Site, network: Network) -> None:
        self._site, self._network = site, network
        self._access = Access(site, network.proxies)
        settings = network.crawler.settings
        self._headers = {"User-Agent": settings["USER_AGENT"], "Accept": _ACCEPT}
        self._max_bytes = settings.getint("DOWNLOAD_MAXSIZE")
        self._origins: dict[str, _Origin] = {}
        self._failures = 0
        self.busy_url = ""  # the last to fail with a Retry-After that is too long to wait for
        self._last_good_url: str | None = None
        if site.not_before > time.time():
            self._origin(split_origin(site.url)[0]).host.hold(site.not_before - time.time())

    def close(self) -> float:
        """Returns the time until which the site asked to be left alone, or 0."""
        held = max((origin.host.held_until for origin in self._origins.values()), default=0) - time.monotonic()
        for origin in self._origins.values():
            self._network.pacer.retire(origin.host)
        return time.time() + held if held > 0 else 0

    async def robots(self, url: str) -> Robots | str:
        """The rules for a URL's origin, or why they cannot be had. In that case nothing may be fetched."""
        name = split_origin(url)[0]
        origin = self._origin(name)
        if origin.robots is None or origin.robots_expire < time.monotonic():
            async with origin.robots_turn:
                if origin.robots is None or origin.robots_expire < time.monotonic():
                    origin.robots = await self._fetch_robots(f"{name}/robots.txt")
                    origin.robots_expire = time.monotonic() + ROBOTS_LIFETIME
                    if isinstance(origin.robots, Robots):
                        origin.host.crawl_delay = max(origin.host.crawl_delay, origin.robots.crawl_delay)
        return origin.robots

    async def page(self, url: str, want: Want, headers: dict[str, str], room: Room) -> Answer:
        """Like `get`, but stops the run when the whole site is down rather than this page."""
        answer = await self.get(url, want, headers, room=room)
        if not answer.has_failed:
            self._failures = 0
            self._last_good_url = url if answer.response.status < 400 else self._last_good_url
        elif self._failures >= _FAILURES_BEFORE_DOUBT:
            self._failures = 0
            if not self._last_good_url or (await self._send(self._last_good_url, Want.HEAD, None)).has_failed:
                raise Stop(Outcome.FAILED, f"The site is failing ({answer.problem}).")
        return answer

    async def get(
        self,
        url: str,
        want: Want,
        headers: dict[str, str] | None = None,
        *,
        retry: bool = True,
        room: Room | None = None,
    ) -> Answer:
        """A body that will wait to be parsed needs a `room`."""
        attempt = 0
        while True:
            answer, attempt = await self._send(url, want, headers, room), attempt + 1
            status = answer.response.status
            self._failures += answer.has_failed
            attempts = _ATTEMPTS if status >= 500 or answer.transfer.may_pass else 1
            if not retry or attempt >= (_ATTEMPTS_WHEN_OVERLOADED if status in _OVERLOADED else attempts):
                return answer

    async def _fetch_robots(self, url: str) -> Robots | str:
        """RFC 9309: redirects are followed even to other hosts, and a 4xx means that there are no rules."""
        failures = self._failures
        for _ in range(_ROBOTS_REDIRECTS + 1):
            answer = await self.get(url, Want.START)
            self._failures = failures
            if answer.has_failed:
                return answer.problem
            if answer.response.status not in REDIRECTS or not (location := answer.location(keep_tracking=True)):
                return Robots(answer.response.body)
            url = location
        return Robots()

    async def _send(self, url: str, want: Want, headers: dict[str, str] | None, room: Room | None = None) -> Answer:
        origin = self._origin(split_origin(url)[0])
        max_bytes = MAX_ROBOTS_BYTES if want is Want.START else self._max_bytes
        body = Body(self._network.bodies, room)
        transfer = Transfer(want, max_bytes, body, self._site.submitted, self._site.options.ca_file, origin.proxy)
        host = site_host(url)
        address = origin.address = origin.address or await self._address(url, origin)
        if address is None:
            transfer.fate, transfer.detail = Fate.UNREACHABLE, "the host name does not resolve"
            return Answer(Response(url, 0), transfer)
        # A page keeps its slot in Scrapy while it waits for room, which a script or robots.txt may be needed to free.
        meta = {"transfer": transfer, "download_slot": host if room else f"{host} support", "verbatim_url": True}
        request = Request(url, headers=self._headers | (headers or {}) | origin.secrets, meta=meta)
        try:
            await origin.host.enter(address)
        except TooLongToWait as wait:
            message = f"The site asks for a wait of {wait.seconds:,.0f} seconds ({wait.asked_by}), more than max_wait."
            raise Stop(Outcome.DEFERRED, f"{message} It is left for later.") from None
        status, turn = 0, _Turn(origin.host, address)
        transfer.on_arrival = turn.end
        try:
            answer = Answer(await self._network.download(request), transfer)
            status = answer.response.status
            if status >= 300 and "Retry-After" in answer.response.headers:
                origin.host.hold(seconds := retry_after(answer.header("Retry-After"), answer.header("Date")))
                if answer.has_failed and seconds > self._network.pacer.max_wait:
                    self.busy_url = url
            return answer
        finally:
            turn.end(transfer, overloaded=status in _OVERLOADED)

    async def _address(self, url: str, origin: _Origin) -> asyncio.Semaphore | None:
        name = without_port(url.split("/", 3)[2]).strip("[]")
        try:
            # Behind a proxy, only the proxy can look names up.
            key = name if origin.proxy else min(await self._network.resolver.addresses(name))[1]
        except (OSError, UnicodeError):
            return None
        return self._network.pacer.address(key)

    def _origin(self, name: str) -> _Origin:
        if name not in self._origins:
            host = self._network.pacer.host(site_host(f"{name}/"))
            self._origins[name] = _Origin(host, self._access.headers(name), self._access.proxy(name))
        return self._origins[name]
