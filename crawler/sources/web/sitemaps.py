"""Finding a site's sitemaps and reading them through."""

from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable

from sitebee.crawler.fetch.bodies import Room
from sitebee.crawler.fetch.fetcher import REDIRECTS, Fetcher
from sitebee.crawler.fetch.handler import Want
from sitebee.crawler.fetch.robots import Robots
from sitebee.indexing.extract.source import Reading, Source
from sitebee.indexing.fate import Fate
from sitebee.indexing.scope import Scope
from sitebee.indexing.urls import resolve

MAX_SITEMAPS = 1000
_MOST_NOTES = 5


async def sitemap_entries(
    home: str,
    scope: Scope,
    fetcher: Fetcher,
    read: Callable[[Source], Awaitable[Reading]],
    notes: list[str],
    is_postponed: Callable[[str], bool],
) -> AsyncIterator[dict[str, float]]:
    """For each sitemap, its URLs and when they last changed.

    A sitemap on another site is not fetched. The usual places are tried if those in robots.txt give nothing.
    """
    robots = await fetcher.robots(f"{home}/")
    named = (resolve(f"{home}/", url) for url in (robots.sitemaps if isinstance(robots, Robots) else ()) if url)
    waiting = deque(filter(None, named))
    usual = [f"{home}{scope.prefix}sitemap.xml", f"{home}/sitemap.xml"]
    met: set[str] = set()
    has_entries = has_guessed = False
    while waiting or not (has_entries or has_guessed):
        if not waiting:
            waiting, has_guessed = deque(usual), True
        url = waiting.popleft()
        if url in met or not scope.has_host(url):
            continue
        if len(met) == MAX_SITEMAPS:
            notes.append(f"Only the first {MAX_SITEMAPS:,} sitemaps were read.")
            return
        met.add(url)
        robots = await fetcher.robots(url)
        if isinstance(robots, str) or robots.refusal(url) or is_postponed(url):
            continue
        with Room() as room:
            answer = await fetcher.get(url, Want.ANYTHING, retry=not has_guessed, room=room)
            reading = Reading(answer.transfer.fate or Fate.EMPTY, answer.transfer.detail)
            if answer.response.status in REDIRECTS:
                waiting.extend(filter(None, [answer.location()]))
            elif answer.response.body:
                reading = await read(Source(url, answer.response.body, "listing", answer.header("Content-Type")))
            elif answer.response.status >= 400 and not has_guessed:
                reading.detail = answer.problem
            del answer  # its body must not outlast its room
        if reading.detail and len(notes) < _MOST_NOTES:
            notes.append(f"The sitemap {url} was not read in full: {reading.detail}.")
        waiting += reading.sitemaps
        has_entries |= bool(reading.entries)
        yield reading.entries
