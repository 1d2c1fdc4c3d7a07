"""Pages that need JavaScript, through scrapy-playwright.

The browser has no network of its own. Whatever it asks for is fetched by the site's Fetcher, and so
under the same scope, robots.txt, pauses and limits as a page.
"""

import asyncio
import logging
import os
import shutil
from contextlib import suppress
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.closing import Stop
from crawler.fetching import REDIRECTS, Answer, Fetcher
from crawler.transport import Want
from indexing.scope import Scope
from indexing.store.runs import Outcome
from indexing.urls import normalize

try:
    from playwright.async_api import Error as BrowserError
    from playwright.async_api import Page, Route
    from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler
    from scrapy_playwright.page import PageMethod
except ImportError:
    raise Stop(Outcome.FAILED, "Rendering needs sitebee's `render` extra.") from None

_BROWSERS = ("chromium", "chromium-browser", "google-chrome")
_FLAGS = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--disable-quic",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
]
_PAGES_AT_ONCE = 4
_RENDER_SECONDS = 120
_REQUESTS_PER_PAGE = 100
_REDIRECTS = 5
_CACHE_BYTES = 64 * 2**20
_FETCHED = ("script", "xhr", "fetch")

logger = logging.getLogger(__name__)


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
        self.config.navigation_timeout_ms = _RENDER_SECONDS * 1000
        self._launching: asyncio.Task[None] | None = None

    async def download_request(self, request: Request) -> Response:
        # The parent launches when the engine starts, which a handler loaded on demand has missed.
        self._launching = self._launching or asyncio.create_task(self._launch())
        await asyncio.shield(self._launching)
        response: Response = await super().download_request(request)
        return response


class Renderer:
    def __init__(self, crawler: Crawler, fetcher: Fetcher, scope: Scope) -> None:
        _browser()
        self._crawler, self._fetcher, self._scope = crawler, fetcher, scope
        self._scripts: dict[str, Answer] = {}
        self._room = asyncio.Semaphore(_PAGES_AT_ONCE)

    async def render(self, url: str, first: Answer) -> bytes:
        """The page as UTF-8 once its scripts have run, or nothing. `first` is the page as served."""
        opened: list[Page] = []
        stops: list[Stop] = []
        budget = iter(range(_REQUESTS_PER_PAGE))

        async def serve(route: Route) -> None:
            asked, answer = route.request, None
            turn = next(budget, None)
            if turn == 0:
                answer = first
            elif turn and asked.method == "GET" and asked.resource_type in _FETCHED:
                try:
                    answer = await self._resource(asked.url, is_script=asked.resource_type == "script")
                except Stop as stop:
                    stops.append(stop)
            with suppress(BrowserError):  # the page has closed
                if answer is None:
                    await route.abort("aborted")
                else:
                    response = answer.response
                    await route.fulfill(
                        status=response.status, content_type=answer.header("Content-Type"), body=response.body
                    )

        async def prepare(page: Page, _: Request) -> None:
            opened.append(page)
            await page.route("**", serve)

        meta: dict[str, Any] = {
            "download_handler": "browser",
            "download_slot": f"browser {url}",
            "playwright": True,
            "playwright_context_kwargs": {"service_workers": "block", "accept_downloads": False},
            "playwright_page_init_callback": prepare,
            "playwright_page_goto_kwargs": {"wait_until": "networkidle"},
            "playwright_page_methods": [PageMethod(_as_utf8, captured := list[str]())],
        }
        try:
            async with self._room, asyncio.timeout(_RENDER_SECONDS):
                await self._crawler.engine.download_async(Request(url, meta=meta))
        except (BrowserError, TimeoutError) as error:
            logger.warning("Cannot render %s: %s", url, str(error).partition("\n")[0] or "timed out")
            for page in opened:
                await page.close()
        if stops:
            raise stops[0]
        return "".join(captured).encode("utf-8", "replace")

    async def _resource(self, address: str, *, is_script: bool) -> Answer | None:
        url = first_url = normalize(address, keep_tracking=True)
        for _ in range(_REDIRECTS):
            if url is None or url.startswith("file:") or not self._scope.has_host(url):
                break
            if url in self._scripts:
                return self._scripts[url]
            robots = await self._fetcher.robots(url)
            if isinstance(robots, str) or robots.refusal(url):
                break
            answer = await self._fetcher.get(url, Want.ANYTHING)
            if answer.response.status not in REDIRECTS:
                if is_script and sum(len(kept.response.body) for kept in self._scripts.values()) < _CACHE_BYTES:
                    self._scripts[str(first_url)] = answer
                return None if answer.transfer.fate else answer
            url = answer.location(keep_tracking=True)
        return None


async def _as_utf8(page: Page, captured: list[str]) -> None:
    """The handler's own response is encoded as the page declares, which may not hold what scripts wrote."""
    captured.append(await page.content())
