"""One site's requests: robots.txt first, and again when that may help."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from functools import partial

from scrapy import Request

from sitebee.crawler.causes import cause
from sitebee.crawler.fetch.answer import Answer
from sitebee.crawler.fetch.cookies import CookieJar
from sitebee.crawler.fetch.network import Network
from sitebee.crawler.fetch.redirects import follow
from sitebee.crawler.fetch.robots import MAX_ROBOTS_BYTES, ROBOTS_LIFETIME, Robots
from sitebee.crawler.fetch.transport import OVERLOADED, Transport
from sitebee.crawler.fetch.wire.byte_budget import Share
from sitebee.crawler.fetch.wire.handler import Limits, Want
from sitebee.crawler.state.run_end import Stop
from sitebee.indexing.extract.source import Extraction
from sitebee.indexing.page.fate import Fate
from sitebee.indexing.store.runs import Outcome
from sitebee.indexing.store.site_rows import Site
from sitebee.indexing.urls.identity import resolve, split_origin

_ATTEMPTS_WHEN_OVERLOADED, _ATTEMPTS = 3, 2
_FAILURES_BEFORE_DOUBT = 5
_ACCEPT = "text/html,application/xhtml+xml,*/*;q=0.8"
# For projects that name one of Scrapy's middlewares, or a subclass of one, in DOWNLOADER_MIDDLEWARES.
_REQUEST_META = dict.fromkeys(
    ["allow_offsite", "dont_merge_cookies", "dont_obey_robotstxt", "dont_redirect", "dont_retry", "verbatim_url"], True
)


class Fetcher:
    def __init__(self, site: Site, network: Network, *, uses_cache: bool = True) -> None:
        """A site with a login never uses Scrapy's HTTP cache, which would write its pages and cookies down."""
        self.transport = Transport(site, network)
        self._network, self._renders = network, site.options.render and not site.submitted
        self._headers = {"User-Agent": network.user_agent, "Accept": _ACCEPT}
        self._meta: dict[str, object] = {**_REQUEST_META}
        if site.options.logs_in or not uses_cache:
            self._meta["dont_cache"] = True
        if proxy := self.transport.router.own_proxy:
            self._meta["proxy"] = proxy
        self._robots: dict[str, tuple[Robots | str, float]] = {}
        self._robots_locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._failures = 0
        self._last_good_url: str | None = None

    async def robots(self, url: str) -> Robots | str:
        """The rules for a URL's origin, or why they cannot be had. In that case nothing may be fetched."""
        origin = split_origin(url)[0]
        if self._needs_robots(origin):
            async with self._robots_locks[origin]:
                if self._needs_robots(origin):
                    robots = await self._fetch_robots(origin)
                    self._robots[origin] = robots, time.monotonic() + ROBOTS_LIFETIME
                    if isinstance(robots, Robots):
                        host = self.transport.host(origin)
                        host.crawl_delay = max(host.crawl_delay, robots.crawl_delay)
        return self._robots[origin][0]

    def forget_robots(self) -> None:
        self._robots.clear()

    async def refusal(self, url: str) -> Extraction | None:
        """What robots.txt has against a URL."""
        robots = await self.robots(url)
        if isinstance(robots, str):
            return Extraction(Fate.UNREACHABLE, f"robots.txt: {robots}")
        rule = robots.refusal(url)
        return Extraction(Fate.ROBOTS, rule) if rule else None

    async def page(self, url: str, want: Want, headers: dict[str, str], memory: Share, jar: CookieJar) -> Answer:
        """Like `get`, but stops the run when the whole site is down rather than this page."""
        answer, failures = await self._attempts(url, want, headers, memory, jar, retry=True)
        self._failures += failures
        if not answer.has_failed:
            self._failures = 0
            # A redirect may be a link that does something, and is better not asked for twice.
            is_good = 0 < answer.response.status < 400 and not (answer.is_redirect and self._last_good_url)
            self._last_good_url = url if is_good else self._last_good_url
        elif self._failures >= _FAILURES_BEFORE_DOUBT:
            self._failures = 0
            good = self._last_good_url
            if not good or (await self.get(good, Want.HEAD, retry=False, jar=CookieJar(jar.parent))).has_failed:
                raise Stop(Outcome.FAILED, cause("site_failing", reason=answer.problem))
        return answer

    async def get(
        self,
        url: str,
        want: Want,
        headers: dict[str, str] | None = None,
        *,
        retry: bool = True,
        memory: Share | None = None,
        jar: CookieJar | None = None,
    ) -> Answer:
        """A body that will wait to be parsed needs `memory`."""
        return (await self._attempts(url, want, headers or {}, memory, jar, retry=retry))[0]

    async def post(self, url: str, form: bytes, headers: dict[str, str]) -> Answer:
        """Once only. The form is a secret, which middlewares do not see."""
        return await self._download(url, Want.START, headers, None, None, form)

    @staticmethod
    async def follow(
        url: str, get: Callable[[str], Awaitable[Answer]], may_follow: Callable[[str], Awaitable[bool]]
    ) -> Answer:
        """The answer at the end of a URL's redirects. It is itself a redirect if that may not be followed."""

        async def step(url: str) -> tuple[Answer, str | None]:
            answer = await get(url)
            location = answer.location
            return answer, location if location and await may_follow(location) else None

        hops, is_loop = await follow(url, step)
        return Answer.without_response(url, Fate.REDIRECT_LOOP, "") if is_loop else hops[-1]

    def _needs_robots(self, origin: str) -> bool:
        return origin not in self._robots or self._robots[origin][1] < time.monotonic()

    async def _fetch_robots(self, origin: str) -> Robots | str:
        """RFC 9309: redirects are followed even to other hosts, and a 4xx or a loop means that there are no rules."""
        router = self.transport.router

        async def admit(url: str | None) -> bool:
            if url and router.is_own(origin):
                await router.admit(url)
            return True

        answer = await self.follow(f"{origin}/robots.txt", partial(self.get, want=Want.START), admit)
        if answer.fate is Fate.IGNORED:
            return answer.fate.label
        if answer.has_failed or answer.fate is Fate.UNREADABLE:
            return answer.problem
        robots = Robots(answer.response.body if answer.response.status < 300 else b"")
        for sitemap in robots.sitemaps:
            await admit(resolve(f"{origin}/", sitemap))
        return robots

    async def _attempts(
        self, url: str, want: Want, headers: dict[str, str], memory: Share | None, jar: CookieJar | None, *, retry: bool
    ) -> tuple[Answer, int]:
        """The last answer, and how many attempts failed."""
        attempt = 0
        while True:
            answer, attempt = await self._download(url, want, headers, memory, jar), attempt + 1
            status = answer.response.status
            attempts = _ATTEMPTS if status >= 500 or answer.may_pass else 1
            if not retry or attempt >= (_ATTEMPTS_WHEN_OVERLOADED if status in OVERLOADED else attempts):
                return answer, attempt - (not answer.has_failed)

    async def _download(
        self,
        url: str,
        want: Want,
        headers: dict[str, str],
        memory: Share | None,
        jar: CookieJar | None,
        form: bytes = b"",
    ) -> Answer:
        network = self._network
        max_bytes = MAX_ROBOTS_BYTES if want is Want.START else network.max_bytes
        limits = Limits(want, max_bytes, self._renders)
        request = Request(url, method="POST" if form else "GET", headers=self._headers | headers, meta=self._meta)
        if memory:
            memory.shrink(0)
        try:
            send = partial(self.transport.send, url=url, limits=limits, memory=memory, form=form, jar=jar)
            answer = Answer.from_response(url, await network.download(request, send), limits)
        except Stop:
            raise
        except Exception as error:
            return Answer.from_error(url, error.with_traceback(None))  # which is in a cycle with these frames
        body = answer.response.body
        if memory and body and not memory.size:  # it came from a middleware
            await memory.take(*network.bodies.claim(body, len(body), answer.kind, renders=limits.renders))
        return answer
