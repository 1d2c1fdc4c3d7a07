"""Finding a site's sitemaps and reading them through."""

from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable

from crawler.fetching import REDIRECTS, Fetcher
from crawler.robots import Robots
from crawler.transport import Want
from indexing.document import Fate
from indexing.extract.source import Reading, Source
from indexing.scope import Scope
from indexing.urls import resolve

MAX_SITEMAPS = 1000


async def sitemap_entries(
    home: str, scope: Scope, fetcher: Fetcher, read: Callable[[Source], Awaitable[Reading]], notes: list[str]
) -> AsyncIterator[dict[str, float]]:
    """For each sitemap, its URLs and when they last changed. A sitemap on another site is not fetched."""
    robots = await fetcher.robots(f"{home}/")
    named = [resolve(f"{home}/", url) for url in robots.sitemaps] if isinstance(robots, Robots) else []
    usual = [f"{home}{scope.prefix}sitemap.xml", f"{home}/sitemap.xml"]
    waiting = deque([url for url in named if url and scope.has_host(url)] or usual)
    met: set[str] = set()
    while waiting:
        url = waiting.popleft()
        if url in met or not scope.has_host(url):
            continue
        if len(met) == MAX_SITEMAPS:
            notes.append(f"Only the first {MAX_SITEMAPS:,} sitemaps were read.")
            return
        met.add(url)
        robots = await fetcher.robots(url)
        if isinstance(robots, str) or robots.refusal(url):
            continue
        answer = await fetcher.get(url, Want.ANYTHING, retry=url not in usual)
        reading = Reading(answer.transfer.fate or Fate.EMPTY, answer.problem)
        if answer.response.status in REDIRECTS:
            waiting.extend(filter(None, [answer.location()]))
        elif answer.response.body:
            reading = await read(Source(url, answer.response.body, "listing"))
        if reading.fate in (Fate.TOO_LARGE, Fate.UNREADABLE):
            notes.append(f"The sitemap {url} was not read: {reading.detail}.")
        waiting += reading.sitemaps
        yield reading.entries
