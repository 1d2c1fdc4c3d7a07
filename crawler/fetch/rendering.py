"""Pages that need JavaScript, through scrapy-playwright.

The browser has no network of its own. Whatever it asks for is fetched by the site's Fetcher, and so
under the same scope, robots.txt, pauses and limits as a page.
"""

import asyncio
import logging
import os
import re
import shutil
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from w3lib.encoding import html_to_unicode

from sitebee.crawler.fetch.bodies import BodyCache
from sitebee.crawler.fetch.fetcher import REDIRECTS, Answer, Fetcher
from sitebee.crawler.fetch.handler import Want
from sitebee.crawler.state.run_end import Stop
from sitebee.indexing.extract.source import Reading, Source
from sitebee.indexing.fate import Fate
from sitebee.indexing.scope import Scope
from sitebee.indexing.store.runs import Outcome
from sitebee.indexing.urls import normalize, split_origin

try:
    from playwright.async_api import Error as BrowserError
    from playwright.async_api import Page, Route
    from playwright.async_api import Request as BrowserRequest
    from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler
    from scrapy_playwright.page import PageMethod
except ImportError:
    raise Stop(Outcome.FAILED, "Rendering needs sitebee's `render` extra.") from None

_BROWSERS = ("chromium", "chromium-browser", "google-chrome")
_FLAGS = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--disable-quic",
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
]
_PAGES_AT_ONCE = 4
_QUIET_SECONDS = 0.3
_SETTLING_SECONDS = 3  # after its last request, a page is taken as it stands
_PLACEHOLDER_LENGTH = 40  # as in "Loading, please wait"
_REPEATS = 3
_CACHE_BUSTER = re.compile(r"\d{10,}")
_UTF8_HTML = "text/html; charset=utf-8"
_REQUESTS_PER_PAGE = 100
_REDIRECTS = 5
_CACHE_BYTES, _CACHE_ENTRY_BYTES = 64 * 2**20, 4096
_FETCHED = ("script", "xhr", "fetch")
_SCRIPTS = BodyCache[Answer](_CACHE_BYTES)  # one for the process, so that it does not grow with the number of sites

# It logs a traceback for each page that fails. We record the page's fate instead.
logging.getLogger("scrapy-playwright").setLevel(logging.ERROR)


def _browser() -> str:
    found = next(filter(None, map(shutil.which, _BROWSERS)), None)
    if found is None:
        raise Stop(Outcome.FAILED, "Rendering needs Chromium on the PATH.")
    return found


class BrowserHandler(ScrapyPlaywrightDownloadHandler):  # type: ignore[misc]
    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        # Chromium's sandbox refuses to start as root.
        self.config.launch_options = {
            "executable_path": _browser(),
            "args": _FLAGS,
            "chromium_sandbox": os.geteuid() != 0,
        }
        self.config.max_pages_per_context = _PAGES_AT_ONCE
        self._launching: asyncio.Task[None] | None = None

    async def download_request(self, request: Request) -> Response:
        # The parent launches when the engine starts, which a handler loaded on demand has missed.
        self._launching = self._launching or asyncio.create_task(self._launch())
        try:
            await asyncio.shield(self._launching)
            await self._maybe_launch_browser()
        except BrowserError as error:
            cause = str(error).partition("\n")[0]
            raise Stop(Outcome.FAILED, f"Chromium does not start: {cause}", is_our_fault=True) from None
        response: Response = await super().download_request(request)
        return response


class Renderer:
    def __init__(self, crawler: Crawler, fetcher: Fetcher, scope: Scope) -> None:
        _browser()
        self._crawler, self._fetcher, self._scope = crawler, fetcher, scope
        self._patience = max(crawler.settings.getfloat("DOWNLOAD_TIMEOUT"), 2 * _SETTLING_SECONDS)
        self._max_bytes = crawler.settings.getint("DOWNLOAD_MAXSIZE")
        self._cache_key = object()  # what one site's login fetched is not for another
        self._room = asyncio.Semaphore(_PAGES_AT_ONCE)

    async def render(self, served: Source) -> Source | Reading:
        """The page once its scripts have run, or else what became of it."""
        tab = _Tab(served, self._resource, self._patience)
        meta: dict[str, Any] = {
            "download_handler": "browser",
            "download_slot": f"browser {served.url}",
            "verbatim_url": True,
            "playwright": True,
            "playwright_context_kwargs": {"service_workers": "block", "accept_downloads": False},
            "playwright_page_init_callback": tab.prepare,
            "playwright_page_goto_kwargs": {"wait_until": "commit"},
            "playwright_page_methods": [PageMethod(tab.capture)],
        }
        problem = "it gave nothing"
        try:
            async with self._room:
                with suppress(_Finished):
                    await self._crawler.engine.download_async(Request(served.url, meta=meta))
        except BrowserError as error:
            problem = str(error).partition("\n")[0]
        except TimeoutError:
            problem = "its scripts never finished"
        if tab.stop:
            raise tab.stop
        if tab.moved_to:
            return Reading(Fate.REDIRECT, tab.moved_to)
        if len(tab.html) > self._max_bytes:
            return Reading(Fate.TOO_LARGE, f"over {self._max_bytes:,} bytes once rendered")
        if not tab.html:
            return Reading(Fate.UNREADABLE, f"the browser could not render it: {problem}")
        return served._replace(body=tab.html, content_type=_UTF8_HTML)

    async def _resource(self, asked: BrowserRequest) -> Answer | None:
        """Scripts and data may lie outside the seed's folder, but not on another site."""
        url = normalize(asked.url, keep_tracking=True)
        headers = {name.title(): value for name, value in asked.headers.items() if name == "accept" or name[:2] == "x-"}
        for _ in range(_REDIRECTS):
            if url is None or not self._scope.has_host(url) or self._scope.ban(split_origin(url)[1]):
                break
            if cached := _SCRIPTS.get((self._cache_key, asked.url)):
                return cached
            robots = await self._fetcher.robots(url)
            if isinstance(robots, str) or robots.refusal(url):
                break
            answer = await self._fetcher.get(url, Want.ANYTHING, headers)
            if answer.response.status not in REDIRECTS:
                is_reusable = asked.resource_type == "script" and not answer.has_failed and not answer.transfer.fate
                if is_reusable:
                    _SCRIPTS.put((self._cache_key, asked.url), answer, len(answer.response.body) + _CACHE_ENTRY_BYTES)
                return None if answer.transfer.fate else answer
            url = answer.location(keep_tracking=True)
        return None


class _Finished(Exception):
    pass


class _Tab:
    """One page in the browser: answers its requests, and waits for it to settle."""

    def __init__(self, served: Source, fetch: Callable[[BrowserRequest], Awaitable[Answer | None]], patience: float):
        self.html, self.moved_to = b"", ""
        self.stop: Stop | None = None
        self._served, self._fetch, self._patience = served, fetch, patience
        self._has_opened = False
        self._asked: Counter[str] = Counter()
        self._fetching, self._budget = 0, _REQUESTS_PER_PAGE
        self._last_fetch = 0.0

    async def prepare(self, page: Page, _: Request) -> None:
        await page.route("**", self._serve)

    async def capture(self, page: Page) -> None:
        await self._settle(page)
        # The handler would go on to wait for a load event, which a page that left or hangs never sends.
        raise _Finished

    async def _settle(self, page: Page) -> None:
        """Playwright's "networkidle" never comes on a page that polls, and takes no note of timers."""
        self._last_fetch, previous = time.monotonic(), None
        while not (self.moved_to or self.stop):
            await asyncio.sleep(_QUIET_SECONDS)
            quiet_for = time.monotonic() - self._last_fetch
            if self._fetching or quiet_for < _QUIET_SECONDS:
                continue
            async with asyncio.timeout(self._patience):
                text = await page.evaluate("document.body?.innerText ?? ''")
                if (text == previous and len(text) > _PLACEHOLDER_LENGTH) or quiet_for > _SETTLING_SECONDS:
                    # The handler's own response is encoded as the page declares, which may not hold this text.
                    self.html = (await page.content()).encode("utf-8", "replace")
                    return
            previous = text

    async def _serve(self, route: Route) -> None:
        asked = route.request
        with suppress(BrowserError):  # the page has closed
            if not self._has_opened:
                self._has_opened = True
                html = html_to_unicode(self._served.content_type, self._served.body, url=self._served.url)[1]
                await route.fulfill(content_type=_UTF8_HTML, body=html)
            elif asked.resource_type == "stylesheet":
                await route.fulfill(content_type="text/css", body="")  # bundlers give up when one fails to load
            elif answer := await self._answer(asked):
                status, body = answer.response.status, answer.response.body
                await route.fulfill(status=status, content_type=answer.header("Content-Type"), body=body)
            else:
                await route.abort("aborted")

    async def _answer(self, asked: BrowserRequest) -> Answer | None:
        if asked.method != "GET":
            return None
        if asked.is_navigation_request() and asked.frame.parent_frame is None:
            target = normalize(asked.url)
            self.moved_to = self.moved_to or (target if target and target != self._served.url else "")
        # A page that polls gets a few answers, whatever its cache-busting numbers.
        self._asked[address := _CACHE_BUSTER.sub("", asked.url)] += 1
        if asked.resource_type not in _FETCHED or self._asked[address] > _REPEATS or self._budget <= 0:
            return None
        self._budget -= 1
        self._fetching += 1
        try:
            return await self._fetch(asked)
        except Stop as stop:
            self.stop = stop
            return None
        finally:
            self._fetching -= 1
            self._last_fetch = time.monotonic()
