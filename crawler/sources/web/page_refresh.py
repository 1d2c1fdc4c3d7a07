"""Single pages of a site, fetched as its crawl would fetch them. Their links are left for that crawl."""

import time
from collections.abc import Callable
from typing import Self

from sitebee.crawler.sources.web.frontier import Entry
from sitebee.crawler.sources.web.site_crawl import SiteCrawl
from sitebee.crawler.state.losses import appearance
from sitebee.crawler.state.refresh_state import RefreshState
from sitebee.indexing.page.fate import KEPT, Fate
from sitebee.indexing.store.schema import sites
from sitebee.indexing.urls.identity import MAX_REDIRECTS, page_key, site_host, split_origin


class PageRefresh:
    def __init__(self, site_state: RefreshState, open_crawl: Callable[[RefreshState], SiteCrawl]) -> None:
        self._site_state, self._open_crawl = site_state, open_crawl
        self._crawl: SiteCrawl | None = None
        self._is_signed_in = False
        self._front = site_state.destination(site_state.site.url)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._crawl and (not_before := self._crawl.close()) > time.time():
            is_sooner = (sites.c.id == self._site_state.site.id) & (sites.c.not_before < not_before)
            with self._site_state.buffer.store.write() as db:
                db.execute(sites.update().where(is_sooner).values(not_before=not_before))

    async def visit(self, url: str) -> None:
        for spelling in self._site_state.spellings(url):
            await self._visit(spelling)

    async def _visit(self, url: str) -> None:
        site_state, crawl = self._site_state, await self._ready_crawl()
        site_state.load([url])
        stored = site_state.known.get(page_key(url))
        url, depth = (stored.url, stored.depth) if stored else (self._at_home(url), 1)
        for hops in range(MAX_REDIRECTS + 1):
            if (key := page_key(url)) in site_state.staged:
                break
            await crawl.visit_alone(Entry(url, key, depth, hops=hops, is_forced=True))
            target = site_state.redirect_target(key) if key in site_state.staged else None
            if target is None or site_state.site.scope.refusal(target):
                break
            site_state.load([url := target])

    async def is_sound(self, doubtful: set[str]) -> bool:
        """Whether the start page still answers as it did, and not as these pages do."""
        site_state, front = self._site_state, self._front
        if front is None:
            return True
        is_asked_for = (key := page_key(front.url)) in site_state.staged
        await self._visit(front.url)
        now = site_state.staged.get(key)
        looks = {appearance(site_state.staged[other]) for other in doubtful - {key}}
        if now and not is_asked_for:
            site_state.forget([key])
        if now is None or now.failure or now.fate not in (*KEPT, Fate.REDIRECT, front.fate):
            return False
        return now.digest == front.digest or appearance(now) not in looks

    async def _ready_crawl(self) -> SiteCrawl:
        self._crawl = self._crawl or self._open_crawl(self._site_state)
        if not self._is_signed_in:
            await self._crawl.sign_in()
            self._is_signed_in = True
        return self._crawl

    def _at_home(self, url: str) -> str:
        """As with a link, the www or http twin of the site's origin is not asked."""
        site = self._site_state.site
        is_guess = site.bare and not site.options.logs_in  # no run has found out whether it has https
        if is_guess or site_host(url) != site.host:
            return url
        return split_origin(self._front.url if self._front else site.url)[0] + split_origin(url)[1]
