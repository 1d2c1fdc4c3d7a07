"""One page in the browser: answers its requests, and waits for it to settle."""

import asyncio
import re
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress

from playwright.async_api import Error as BrowserError
from playwright.async_api import Page, Route
from playwright.async_api import Request as BrowserRequest
from w3lib.encoding import html_to_unicode

from sitebee.crawler.fetch.answer import Answer
from sitebee.crawler.state.run_end import Stop
from sitebee.indexing.extract.source import Source
from sitebee.indexing.urls.identity import normalize, without_query

UTF8_HTML = "text/html; charset=utf-8"
_QUIET_SECONDS = 0.3
_SETTLING_SECONDS = 3  # after its last request, a page is taken as it stands
_PLACEHOLDER_LENGTH = 40  # as in "Loading, please wait"
_REPEATS = 3
_CACHE_BUSTER = re.compile(r"\d{10,}")
_REQUESTS_PER_PAGE = 100
_FETCHED = ("script", "xhr", "fetch")
# docsify marks a place on a page with ?id= in the route, which therefore names no other page.
_LINKS_WITH_FRAGMENTS = """ignoresNofollow => [...document.links]
    .filter(link => link.hash && (ignoresNofollow || !link.relList.contains('nofollow')))
    .map(link => window.$docsify ? link.href.replace(/(#.*?)\\?id=.*/, '$1') : link.href)"""

# From a URL, the page's own headers for it and whether it is a script, to its answer or why there is none.
FetchResource = Callable[[str, dict[str, str], bool], Awaitable[Answer | str]]


class Tab:
    def __init__(self, served: Source, fetch: FetchResource, timeout: float) -> None:
        self.html, self.moved_to, self.problem = b"", "", ""
        self.fragment_links: list[str] = []
        self.stop: Stop | None = None
        self._served, self._fetch, self._patience = served, fetch, max(timeout, 2 * _SETTLING_SECONDS)
        self._has_opened = False
        self._asked: Counter[str] = Counter()
        self._fetching, self._budget = 0, _REQUESTS_PER_PAGE
        self._last_fetch = 0.0

    async def prepare(self, page: Page, _: object) -> None:
        await page.route("**", self._serve)

    async def settle(self, page: Page) -> None:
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
                    links = await page.evaluate(_LINKS_WITH_FRAGMENTS, self._served.rules.ignore_nofollow)
                    self.fragment_links = list(map(str, links)) if isinstance(links, list) else []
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
                await route.fulfill(content_type=UTF8_HTML, body=html)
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
            self.moved_to = self.moved_to or (target if target and target != normalize(self._served.url) else "")
        # A page that polls gets a few answers, whatever its cache-busting numbers.
        self._asked[plain_url := _CACHE_BUSTER.sub("", asked.url)] += 1
        if asked.resource_type not in _FETCHED or self._asked[plain_url] > _REPEATS or self._budget <= 0:
            return None
        self._budget -= 1
        self._fetching += 1
        headers = {name.title(): value for name, value in asked.headers.items() if name == "accept" or name[:2] == "x-"}
        try:
            answer = await self._fetch(asked.url, headers, is_script := asked.resource_type == "script")
            if isinstance(answer, Answer):
                return answer
            if is_script and not self.problem:
                self.problem = f"its script {without_query(asked.url)} was not loaded ({answer})"
            return None
        except Stop as stop:
            self.stop = stop
            return None
        finally:
            self._fetching -= 1
            self._last_fetch = time.monotonic()
