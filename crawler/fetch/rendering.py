"""Pages that need JavaScript.

Whatever the browser asks for is fetched by the site's Fetcher, and so under the same robots.txt, throttle, address
guard and limits as a page.
"""

import asyncio
from functools import partial
from typing import NamedTuple

from sitebee.crawler.fetch.answer import Answer
from sitebee.crawler.fetch.browser import PAGES_AT_ONCE
from sitebee.crawler.fetch.dns import PRIVATE_ADDRESS
from sitebee.crawler.fetch.fetcher import Fetcher
from sitebee.crawler.fetch.handler import Want
from sitebee.crawler.fetch.lru import LruCache
from sitebee.crawler.fetch.network import Network
from sitebee.crawler.fetch.tab import UTF8_HTML, Tab
from sitebee.indexing.extract.source import MAX_LINKS, Extraction, Source
from sitebee.indexing.fate import Fate
from sitebee.indexing.scope import Scope
from sitebee.indexing.urls import as_sent, normalize, route_of, split_origin

_CACHE_BYTES, _CACHE_ENTRY_BYTES = 64 * 2**20, 4096
_SCRIPTS = LruCache[Answer](_CACHE_BYTES)  # one for the process, so that it does not grow with the number of sites
_HOSTS_NAMED = 3


class Rendered(NamedTuple):
    source: Source
    routes: list[str]  # links like #/guide, which are pages only to a browser
    problem: str  # with the first script that could not be had


class Renderer:
    def __init__(self, network: Network, fetcher: Fetcher, scope: Scope) -> None:
        self._network, self._fetcher, self._scope = network, fetcher, scope
        self._cache_key = object()  # what one site's login fetched is not for another
        self._tabs = asyncio.Semaphore(PAGES_AT_ONCE)
        self._private_hosts: set[str] = set()

    async def render(self, served: Source) -> Rendered | Extraction:
        """The page once its scripts have run, or else what became of it."""
        tab, max_bytes = Tab(served, self._resource, self._network.timeout), self._network.max_bytes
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

    def notes(self) -> list[str]:
        if not self._private_hosts:
            return []
        hosts = ", ".join(sorted(self._private_hosts)[:_HOSTS_NAMED])
        return [f"Scripts or data were not loaded from private addresses: {hosts}. To allow one, use --allow-host."]

    async def _resource(self, asked: str, headers: dict[str, str], is_script: bool) -> Answer | str:
        """Or why it cannot be had."""
        url = as_sent(asked, asked)
        if url is None:
            return "not a web address"
        if known := _SCRIPTS.get((self._cache_key, url)) or await self._refusal(url):
            return known

        async def may_follow(url: str) -> bool:
            return not await self._refusal(url)

        answer = await self._fetcher.follow(
            url, partial(self._fetcher.get, want=Want.ANYTHING, headers=headers), may_follow
        )
        if answer.fate or answer.is_redirect or (is_script and answer.response.status != 200):
            return answer.problem
        if is_script:
            _SCRIPTS.put((self._cache_key, url), answer, len(answer.response.body) + _CACHE_ENTRY_BYTES)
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
