"""Pages that need JavaScript.

Whatever the browser asks for is fetched by the site's Fetcher, and so under the same robots.txt, throttle, address
guard and limits as a page.
"""

import asyncio
from functools import partial
from typing import NamedTuple

from cachetools import LRUCache

from sitebee.crawler.browser.driver import PAGES_AT_ONCE
from sitebee.crawler.browser.tab import UTF8_HTML, Tab
from sitebee.crawler.causes import Cause, cause
from sitebee.crawler.fetch.answer import Answer
from sitebee.crawler.fetch.cookies import CookieJar
from sitebee.crawler.fetch.fetcher import Fetcher
from sitebee.crawler.fetch.network import Network
from sitebee.crawler.fetch.wire.dns import PRIVATE_ADDRESS
from sitebee.crawler.fetch.wire.handler import Want
from sitebee.indexing.extract.source import MAX_LINKS, Extraction, Source
from sitebee.indexing.page.fate import Fate
from sitebee.indexing.urls.identity import as_sent, normalize, route_of, split_origin
from sitebee.indexing.urls.scope import Scope

_CACHE_BYTES, _ENTRY_BYTES = 64 * 2**20, 4096
# One for the process, so that it does not grow with the number of sites.
_SCRIPTS = LRUCache[tuple[object, str], Answer](_CACHE_BYTES, lambda script: len(script.response.body) + _ENTRY_BYTES)
_HOSTS_NAMED = 3


class Rendered(NamedTuple):
    source: Source
    routes: list[str]  # links like #/guide, which are pages only to a browser
    problem: str  # with the first script that could not be had


class Renderer:
    def __init__(self, network: Network, fetcher: Fetcher, scope: Scope, twin: "Renderer | None" = None) -> None:
        """A `twin` is asked for what lies on other hosts, where a login makes no difference."""
        self._twin = twin
        self._network, self._fetcher, self._scope = network, fetcher, scope
        self._cache_key = object()  # what one site's login fetched is not for another
        self._tabs = asyncio.Semaphore(PAGES_AT_ONCE)
        self._private_hosts: set[str] = set()

    async def render(self, served: Source, jar: CookieJar) -> Rendered | Extraction:
        """The page once its scripts have run, or else what became of it."""
        tab, max_bytes = Tab(served, partial(self._resource, jar), self._network.timeout), self._network.max_bytes
        async with self._tabs:
            problem = await self._network.browser.open(served.url, tab)
        if tab.stop:
            raise tab.stop
        if tab.moved_to:
            return Extraction(Fate.REDIRECT, tab.moved_to)
        if len(tab.html) > max_bytes:
            return Extraction(Fate.TOO_LARGE, f"over {max_bytes:,} bytes once rendered")
        if not tab.html:
            return Extraction(Fate.UNREADABLE, f"the browser could not render it: {problem or 'it gave nothing'}")
        links = (link for link in dict.fromkeys(tab.fragment_links[:MAX_LINKS]) if route_of(link))
        routes = dict.fromkeys(normalize(link, keep_route=True) for link in links if link.startswith("http"))
        return Rendered(served._replace(body=tab.html, content_type=UTF8_HTML), list(filter(None, routes)), tab.problem)

    def notes(self) -> list[Cause]:
        if not self._private_hosts:
            return []
        hosts = ", ".join(sorted(self._private_hosts)[:_HOSTS_NAMED])
        return [cause("private_hosts", hosts=hosts)]

    async def _resource(self, jar: CookieJar, asked: str, headers: dict[str, str], is_script: bool) -> Answer | str:
        """Or why it cannot be had."""
        url = as_sent(asked, asked)
        if url is None:
            return "not a web address"
        if self._twin and not self._scope.has_host(url):
            return await self._twin._resource(jar, asked, headers, is_script)
        if known := _SCRIPTS.get((self._cache_key, url)) or await self._refusal(url):
            return known

        async def may_follow(url: str) -> bool:
            return not await self._refusal(url)

        answer = await self._fetcher.follow(
            url, partial(self._fetcher.get, want=Want.ANYTHING, headers=headers, jar=jar), may_follow
        )
        if answer.fate or answer.is_redirect or (is_script and answer.response.status != 200):
            return answer.problem
        if is_script and _SCRIPTS.getsizeof(answer) <= _CACHE_BYTES:
            _SCRIPTS[self._cache_key, url] = answer
        return answer

    async def _refusal(self, url: str) -> str:
        """Scripts and data may lie outside the seed's folder, and on other hosts."""
        origin, path = split_origin(url)
        if self._scope.has_host(url) and (ban := self._scope.ban(path)):
            return ban
        refusal = await self._fetcher.refusal(url)
        if refusal and refusal.detail.endswith(PRIVATE_ADDRESS):
            self._private_hosts.add(origin.partition("://")[2])
        return f"{refusal.fate.label}, {refusal.detail}" if refusal else ""
