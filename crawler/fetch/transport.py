"""One site's requests beneath the downloader middlewares: throttle, address guard, credentials and cookies.

All of these go by the URL that is really fetched, so no middleware can lead a secret astray or go round a limit.
"""

import asyncio
import time
from collections import defaultdict
from contextlib import closing
from functools import lru_cache, partial

from scrapy import Request
from scrapy.exceptions import CannotResolveHostError, DownloadFailedError
from scrapy.http import Response
from scrapy.responsetypes import responsetypes

from sitebee.crawler.causes import cause
from sitebee.crawler.fetch.answer import REFUSAL_FLAGS, Answer
from sitebee.crawler.fetch.cookies import CookieJar
from sitebee.crawler.fetch.credentials import Credentials
from sitebee.crawler.fetch.network import Network
from sitebee.crawler.fetch.routing import Router
from sitebee.crawler.fetch.throttle import HostThrottle, TooLongToWait, retry_after
from sitebee.crawler.fetch.wire.byte_budget import Share
from sitebee.crawler.fetch.wire.dns import host_name
from sitebee.crawler.fetch.wire.handler import Download, Limits, Message, Want
from sitebee.crawler.fetch.wire.tls import tls_context
from sitebee.crawler.state.run_end import Stop
from sitebee.indexing.store.runs import Outcome
from sitebee.indexing.store.site_rows import Site
from sitebee.indexing.urls.identity import as_sent, site_host, split_origin

OVERLOADED = (429, 503)


class Transport:
    def __init__(self, site: Site, network: Network) -> None:
        self._options, self._network = site.options, network
        self._turns = network.turns_for(site)
        self.credentials, self.router = Credentials(site), Router(site, network)
        # Cookies are not told apart by port or scheme, so those of a login need a jar of their own.
        self.cookies, self._other_cookies = CookieJar(), CookieJar()
        self.busy_url = ""  # the last to fail with a Retry-After that is too long to wait for
        self._hosts: dict[str, HostThrottle] = {}
        self._addresses: defaultdict[bool, dict[str, asyncio.Semaphore]] = defaultdict(dict)
        try:
            if site.options.ca_file:
                tls_context(site.options.ca_file)
        except OSError as error:
            raise Stop(Outcome.FAILED, cause("bad_ca_file", path=site.options.ca_file, error=str(error))) from None
        if site.not_before > time.time():
            self.host(split_origin(site.url)[0]).hold(site.not_before - time.time())

    def close(self) -> float:
        """Returns the time until which the site asked to be left alone, or 0."""
        for host in self._hosts.values():
            self._network.throttle.retire(host)
        own = (host.held_until for origin, host in self._hosts.items() if self.router.is_own(origin))
        held = max(own, default=0) - time.monotonic()
        return time.time() + held if held > 0 else 0

    def host(self, origin: str) -> HostThrottle:
        if origin not in self._hosts:
            name = site_host(f"{origin}/")
            self._hosts[origin] = self._network.throttle.host(
                name, partial(self._turns.of, name) if self._turns else None
            )
        return self._hosts[origin]

    async def send(
        self, request: Request, *, url: str, limits: Limits, memory: Share | None, form: bytes, jar: CookieJar | None
    ) -> Response:
        """`url` is what we asked for, and `request` what the middlewares made of it.

        With `memory`, the body waits for a share of it before it is loaded. A `jar` stands in for the site's own.
        """
        message = await self._message(request, url, form, jar or self.cookies)
        origin = split_origin(message.url)[0]
        host, address = self.host(origin), await self._address(origin, is_proxied=bool(message.proxy))
        try:
            await host.enter(address)
        except TooLongToWait as wait:
            if self.router.is_own(origin) or message.url != url:
                asked = cause("long_wait", count=round(wait.seconds), header=wait.asked_by)
                raise Stop(Outcome.DEFERRED, asked) from None
            raise DownloadFailedError(
                f"its host asks for a wait of {wait.seconds:,.0f} seconds ({wait.asked_by}), more than max_wait"
            ) from None
        sent = time.monotonic()
        try:
            download = await self._network.handler.download(message, limits)
        except BaseException:
            host.leave(address, sent, time.monotonic(), overloaded=False)
            raise
        bodies = self._network.bodies
        with closing(download.body) as body:
            queue, cost = bodies.claim(body.start(2), body.size, download.kind, renders=limits.renders)
            try:
                self._hold(url, host, download)
                # A small body waits briefly, and holds back its host meanwhile, so that few of them can pile up.
                if memory and cost and queue is bodies.small:
                    await memory.take(queue, cost)
            finally:
                host.leave(address, sent, download.answered, overloaded=download.status in OVERLOADED)
            if memory and queue is not bodies.small:
                await memory.take(queue, cost)
            # A cache must keep no part of a body, and no 304 that answers our validators rather than its own.
            is_ours = download.status == 304 and "cached_response" not in request.meta
            if download.refusal or limits.want is Want.HEAD or is_ours:
                request.meta["dont_cache"] = True
            return _response(request.url, download, body.read())

    async def _message(self, request: Request, url: str, form: bytes, jar: CookieJar) -> Message:
        target = url if request.url == url else as_sent(url, request.url)
        if target is None:
            raise DownloadFailedError("a downloader middleware asks for a URL that is not http or https")
        origin = split_origin(target)[0]
        is_trusted = self.credentials.trusts(origin)
        if form and not is_trusted:
            raise DownloadFailedError(f"the password may not go to {origin}")
        headers = {
            name.decode(): b", ".join(values).decode("utf-8", "replace")
            for name, values in request.headers.items()
            if values
        }
        headers.setdefault("User-Agent", self._network.user_agent)
        secrets = self.credentials.headers(origin)
        cookies = [headers.get("Cookie"), secrets.get("Cookie"), *_cookie_pairs(request)]
        headers |= secrets
        if any(cookies):
            headers["Cookie"] = "; ".join(filter(None, cookies))
        jar = jar if is_trusted or not self._options.logs_in else self._other_cookies
        proxy, guarded = await self.router.route(origin, split_origin(url)[0], request.meta)
        body = form or request.body
        return Message(request.method, target, headers, body, jar, guarded, proxy, self._options.ca_file)

    async def _address(self, origin: str, *, is_proxied: bool) -> asyncio.Semaphore:
        known, name = self._addresses[is_proxied], host_name(origin)
        if name not in known:
            try:
                # Behind a proxy, only the proxy can look names up.
                address = name if is_proxied else min(await self._network.resolver.addresses(name))[1]
            except (OSError, UnicodeError):
                raise CannotResolveHostError("the host name does not resolve") from None
            known[name] = self._network.throttle.address(address)
        return known[name]

    def _hold(self, url: str, host: HostThrottle, download: Download) -> None:
        if download.status < 300 or not any(name.lower() == b"retry-after" for name, _ in download.headers):
            return
        answer = Answer(url, Response(url, download.status, download.headers))
        host.hold(seconds := retry_after(answer.header("Retry-After"), answer.header("Date")))
        if answer.has_failed and seconds > self._network.throttle.max_wait and self.router.is_own(split_origin(url)[0]):
            self.busy_url = url


def _cookie_pairs(request: Request) -> list[str]:
    """Those that a middleware has put in `Request.cookies`, in either of its forms."""
    cookies = request.cookies
    pairs = cookies.items() if isinstance(cookies, dict) else ((each["name"], each["value"]) for each in cookies)
    return ["=".join(part.decode() if isinstance(part, bytes) else str(part) for part in pair) for pair in pairs]


def _response(url: str, download: Download, body: bytes) -> Response:
    content_type = next((value for name, value in download.headers if name.lower() == b"content-type"), b"")
    flags = [REFUSAL_FLAGS[download.refusal]] if download.refusal else None
    return _response_class(content_type[:100])(url, download.status, download.headers, body, flags)


@lru_cache(maxsize=256)
def _response_class(content_type: bytes) -> type[Response]:
    return responsetypes.from_content_type(content_type)
