"""Finding a site's sitemaps and reading them through."""

from collections import deque
from collections.abc import AsyncIterator, Callable
from functools import partial
from typing import NamedTuple

from sitebee.crawler.fetch.byte_budget import Share
from sitebee.crawler.fetch.fetcher import Fetcher
from sitebee.crawler.fetch.handler import Want
from sitebee.crawler.fetch.robots import Robots
from sitebee.crawler.sources.web.page_reader import Read
from sitebee.indexing.extract.source import Extraction, Source
from sitebee.indexing.fate import Fate
from sitebee.indexing.scope import Scope
from sitebee.indexing.urls import normalize, resolve, site_host

MAX_SITEMAPS = 1000
_MOST_NOTES = 5


class Sitemap(NamedTuple):
    entries: dict[str, float]  # URLs, and when they last changed
    notes: list[str]  # for the owner


async def read_sitemaps(
    home: str, scope: Scope, fetcher: Fetcher, read: Read, is_postponed: Callable[[str], bool]
) -> AsyncIterator[Sitemap]:
    """Those that robots.txt names, on whatever host, and those that they list or redirect to.

    If they give nothing, the usual places are tried. Those never lead to another site.
    """
    robots = await fetcher.robots(f"{home}/")
    named = (resolve(f"{home}/", url) for url in (robots.sitemaps if isinstance(robots, Robots) else ()) if url)
    waiting = deque(filter(None, named))
    hosts = set(map(site_host, waiting))
    met: set[str] = set()
    has_entries = has_guessed = False
    notes = 0

    async def may_follow(url: str) -> bool:
        return (scope.has_host(url) or not has_guessed) and not await fetcher.refusal(url)

    async def fetch(url: str) -> Extraction:
        if refusal := await fetcher.refusal(url):
            return Extraction(Fate.EMPTY) if scope.has_host(url) else refusal
        with Share() as memory:
            get = partial(fetcher.get, want=Want.ANYTHING, retry=not has_guessed, memory=memory)
            answer = await fetcher.follow(url, get, may_follow)
            if answer.response.status < 300 and answer.response.body:
                met.add(url := normalize(answer.url) or url)
                hosts.add(site_host(url))
                return await read(Source(url, answer.response.body, "listing", answer.header("Content-Type")))
            is_amiss = (answer.fate or answer.response.status >= 300) and not has_guessed
            return Extraction(Fate.EMPTY, answer.problem if is_amiss else answer.detail)

    while waiting or not (has_entries or has_guessed):
        if not waiting:
            waiting, has_guessed = deque([f"{home}{scope.prefix}sitemap.xml", f"{home}/sitemap.xml"]), True
        url = waiting.popleft()
        if url in met or not (scope.has_host(url) or site_host(url) in hosts):
            continue
        if len(met) >= MAX_SITEMAPS:
            yield Sitemap({}, [f"Only the first {MAX_SITEMAPS:,} sitemaps were read."])
            return
        met.add(url)
        if is_postponed(url):
            continue
        extraction = await fetch(url)
        waiting += extraction.sitemaps
        has_entries |= any(map(scope.has_host, extraction.entries))
        notes += bool(extraction.detail)
        note = f"The sitemap {url} was not read in full: {extraction.detail}."
        yield Sitemap(extraction.entries, [note] if extraction.detail and notes <= _MOST_NOTES else [])
