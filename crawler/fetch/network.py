"""What the sites of one process share, and the path of every request through Scrapy's downloader middlewares."""

import asyncio
import logging
import urllib.request
from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import TYPE_CHECKING

from pydispatch.dispatcher import getAllReceivers
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, DownloadFailedError
from scrapy.http import Response

from sitebee.crawler.core_stats import counter_of
from sitebee.crawler.fetch.throttle import Throttle
from sitebee.crawler.fetch.wire.bodies import BodyBudget
from sitebee.crawler.fetch.wire.dns import Resolver
from sitebee.crawler.fetch.wire.handler import HttpHandler
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.host_turns import HostTurns, TurnsInDatabase, TurnsInFile
from sitebee.indexing.store.site_rows import Site
from sitebee.indexing.urls.identity import MAX_REDIRECTS
from sitebee.settings.options import Options

if TYPE_CHECKING:
    from sitebee.crawler.browser.driver import Browser

_SIGNALS = (
    signals.request_reached_downloader,
    signals.response_downloaded,
    signals.request_left_downloader,
    signals.response_received,
)
_logger = logging.getLogger(__name__)


class Network:
    def __init__(self, crawler: Crawler, options: Options, store: Store | None = None) -> None:
        """With a `store`, it takes turns at each host with the other processes of that store."""
        self.crawler, settings = crawler, crawler.settings
        self.user_agent: str = settings["USER_AGENT"] or options.user_agent
        self.timeout = settings.getfloat("DOWNLOAD_TIMEOUT")
        self.max_bytes = settings.getint("DOWNLOAD_MAXSIZE") or options.max_bytes
        self.throttle = Throttle(
            settings.getfloat("DOWNLOAD_DELAY"),
            settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN"),
            options.connections_per_address,
            options.max_wait,
        )
        self._local_turns = TurnsInFile(store) if store else None
        self._turns = TurnsInDatabase(store) if store and not store.is_sqlite else self._local_turns
        self.resolver, self.bodies = Resolver(), BodyBudget(options.data_dir)
        self.proxies = urllib.request.getproxies()
        verify = settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES")
        self.handler = HttpHandler(self.resolver, self.bodies, self.timeout, verify=verify)
        self._count_response = counter_of(crawler, "response_received")
        # Components have connected by now. A signal that nobody hears still costs time.
        self._heard = {signal for signal in _SIGNALS if any(getAllReceivers(crawler, signal))}
        self._logs = settings["LOG_LEVEL"] in ("DEBUG", logging.DEBUG)

    def turns_for(self, site: Site) -> HostTurns | None:
        """A directory's requests are too many for a trip to the database each."""
        return self._local_turns if site.listed else self._turns

    @cached_property
    def browser(self) -> "Browser":
        from sitebee.crawler.browser.driver import Browser

        return Browser(self.crawler)

    async def aclose(self) -> None:
        if "browser" in vars(self):
            await self.browser.close()
        await self.handler.close()
        await self.resolver.close()
        if self._local_turns:
            self._local_turns.close()

    async def download(self, request: Request, send: Callable[[Request], Awaitable[Response]]) -> Response:
        """`send` is called beneath the middlewares, so whatever it checks holds for any request that they make of ours.

        Scrapy's engine and slots are left out. They would throttle each request a second time.
        """

        async def send_with_signals(request: Request) -> Response:
            self._signal(signals.request_reached_downloader, request=request)
            try:
                response = await send(request)
                self._signal(signals.response_downloaded, request=request, response=response)
                return response
            finally:
                self._signal(signals.request_left_downloader, request=request)

        engine, meta = self.crawler.engine, dict(request.meta)
        for _ in range(MAX_REDIRECTS + 1):
            try:
                result = await engine.downloader.middleware.download_async(send_with_signals, request)
            except CloseSpider as close:
                await asyncio.shield(engine.close_spider_async(reason=close.reason))  # which cancels this task
                raise asyncio.CancelledError from None
            if isinstance(result, Response):
                result.request = result.request or request
                if self._logs:
                    _logger.debug("Crawled (%d) %s %s", result.status, request, " ".join(result.flags))
                self._count_response()
                self._signal(signals.response_received, request=request, response=result)
                return result
            request = result.replace(meta=meta | result.meta)
        raise DownloadFailedError("downloader middlewares keep replacing the request")

    def _signal(self, signal: object, **arguments: object) -> None:
        if signal in self._heard:
            self.crawler.signals.send_catch_log(signal, spider=self.crawler.spider, **arguments)
