"""Chromium, through scrapy-playwright. It starts when the first page needs it, and has no network of its own."""

import asyncio
import logging
import os
import shutil
from contextlib import suppress

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.settings import Settings

from sitebee.crawler.causes import cause
from sitebee.crawler.state.run_end import Stop
from sitebee.indexing.store.runs import Outcome

try:
    from playwright.async_api import Error as BrowserError
    from playwright.async_api import Page
    from scrapy_playwright.handler import Config, ScrapyPlaywrightDownloadHandler
    from scrapy_playwright.page import PageMethod
    from scrapy_playwright.provider import PlaywrightBrowserProvider

    from sitebee.crawler.browser.tab import Tab
except ImportError:
    raise Stop(Outcome.FAILED, cause("no_render_extra")) from None

_COMMANDS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge")
_APPLICATIONS = ("Chromium", "Google Chrome", "Microsoft Edge")
INSTALL_LOCATIONS = (
    *(f"{folder}/{command}" for folder in ("/usr/bin", "/usr/local/bin", "/snap/bin") for command in _COMMANDS),
    "/opt/google/chrome/chrome",
    *(
        f"{folder}/{name}.app/Contents/MacOS/{name}"
        for folder in ("/Applications", "~/Applications")
        for name in _APPLICATIONS
    ),
)
PAGES_AT_ONCE = 4
_FLAGS = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--disable-quic",
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
]

# It logs a traceback for each page that fails. We record the page's fate instead.
logging.getLogger("scrapy-playwright").setLevel(logging.ERROR)


class _Finished(Exception):
    pass


class Browser(ScrapyPlaywrightDownloadHandler):  # type: ignore[misc]
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        # A project's own PLAYWRIGHT_* settings could name a browser that has a network.
        self.config = Config.from_settings(Settings())
        self.browser_provider_cls = PlaywrightBrowserProvider
        self._tabs = asyncio.Semaphore(PAGES_AT_ONCE)
        self._starting: asyncio.Task[None] | None = None

    async def open(self, url: str, tab: Tab) -> str:
        """Shows a page in a tab until it has settled. Returns what went wrong, if anything did."""

        async def capture(page: Page) -> None:
            await tab.settle(page)
            # The handler would go on to wait for a load event, which a page that left or hangs never sends.
            raise _Finished

        context = str(id(tab))  # its own, so that what one page's scripts store cannot change the next page
        meta = {
            "verbatim_url": True,
            "playwright": True,
            "playwright_context": context,
            "playwright_context_kwargs": {"service_workers": "block", "accept_downloads": False},
            "playwright_page_init_callback": tab.prepare,
            "playwright_page_goto_kwargs": {"wait_until": "commit"},
            "playwright_page_methods": [PageMethod(capture)],
        }
        await self.start()
        try:
            async with self._tabs:
                try:
                    with suppress(_Finished):
                        await self.download_request(Request(url, meta=meta))
                finally:
                    if wrapper := self.context_wrappers.get(context):
                        await wrapper.context.close()
        except BrowserError as error:
            return _first_line(error)
        except TimeoutError:
            return "its scripts never finished"
        return ""

    async def start(self) -> None:
        # The parent launches when the engine starts, which a handler made on demand has missed.
        self._starting = self._starting or asyncio.create_task(self._start())
        try:
            await asyncio.shield(self._starting)
            await self._maybe_launch_browser()
        except BrowserError as error:
            raise Stop(Outcome.FAILED, cause("chromium_fails", error=_first_line(error)), is_our_fault=True) from None

    async def _start(self) -> None:
        await self._launch()
        program = find_chromium(self.browser_provider.browser_type.executable_path)
        if program is None:
            raise Stop(Outcome.FAILED, cause("no_chromium"), is_our_fault=True)
        # Chromium's sandbox refuses to start as root.
        self.config.launch_options = {"executable_path": program, "args": _FLAGS, "chromium_sandbox": os.geteuid() != 0}


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]


def find_chromium(playwrights_own: str) -> str | None:
    """On the PATH, then where `playwright install chromium` puts it, then where installers do."""
    places = (*_COMMANDS, playwrights_own, *(os.path.expanduser(path) for path in INSTALL_LOCATIONS))  # noqa: PTH111
    return next(filter(None, map(shutil.which, places)), None)
