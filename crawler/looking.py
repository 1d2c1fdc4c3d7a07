"""One look at one URL: the request, and what its answer means."""

from collections.abc import Awaitable, Callable

from crawler.fetching import REDIRECTS, Answer, Fetcher
from crawler.transport import Want
from crawler.visits import Visit
from indexing.document import Fate
from indexing.extract.dates import iso_day
from indexing.extract.source import Reading, Rules, Source, robots_directives
from indexing.store.pages import PageState
from indexing.urls import normalize, page_key

MAX_REDIRECTS = 20
_SELF_REDIRECTS = 5  # between spellings of one page: to https, to www, or to add a session id
_LONGEST_VALIDATOR = 200

Read = Callable[[Source], Awaitable[Reading]]
Render = Callable[[str, Answer], Awaitable[bytes]]


class Looker:
    def __init__(self, fetcher: Fetcher, read: Read, rules: Rules, render: Render | None) -> None:
        self._fetcher, self._read, self._rules, self._render = fetcher, read, rules, render

    async def refusal(self, url: str) -> Reading | None:
        robots = await self._fetcher.robots(url)
        if isinstance(robots, str):
            return Reading(Fate.UNREACHABLE, f"robots.txt: {robots}")
        rule = robots.refusal(url)
        return Reading(Fate.ROBOTS, rule) if rule else None

    async def look(self, url: str, depth: int, want: Want, stored: PageState | None) -> Visit | None:
        """None when the page is as `stored`. The URL itself must have passed `refusal`."""
        address = url
        for _ in range(_SELF_REDIRECTS):
            is_as_stored = stored is not None and stored.url == url and not self._render
            validators = _validators(stored) if stored and is_as_stored else {}
            answer = await self._fetcher.page(address, want, validators)
            status = answer.response.status
            if status == 304 and validators:
                return None
            if status not in REDIRECTS or answer.transfer.fate:
                return await self._visit(url, depth, answer)
            location = answer.location(keep_tracking=True)
            target = location and normalize(location)
            if not (location and target):
                return Visit(url, depth, Reading(Fate.HTTP_ERROR, "a redirect to nowhere, or not to http or https"))
            if page_key(target) != page_key(url):
                return Visit(url, depth, Reading(Fate.REDIRECT, target), temporary=status not in (301, 308))
            if refusal := await self.refusal(location):
                return Visit(url, depth, refusal)
            address, url = location, target
        return Visit(url, depth, Reading(Fate.REDIRECT_LOOP, "it redirects to itself"))

    async def _visit(self, url: str, depth: int, answer: Answer) -> Visit:
        response, transfer = answer
        if transfer.fate:
            return Visit(url, depth, Reading(transfer.fate, transfer.detail))
        if transfer.kind is None:
            fate = {404: Fate.NOT_FOUND, 410: Fate.NOT_FOUND, 204: Fate.EMPTY}.get(response.status, Fate.HTTP_ERROR)
            return Visit(url, depth, Reading(fate, answer.problem))
        tags = response.headers.getlist("X-Robots-Tag")
        robots = frozenset[str]().union(*(robots_directives(tag.decode("latin-1")) for tag in tags))
        source = Source(url, response.body, transfer.kind, answer.header("Content-Type"), robots, self._rules)
        if self._render and source.kind == "html":
            if not (rendered := await self._render(url, answer)):
                return Visit(url, depth, Reading(Fate.UNREADABLE, "the browser could not render it"))
            source = source._replace(body=rendered, content_type="text/html; charset=utf-8")
        etag, last_modified = (_validator(answer.header(name)) for name in ("ETag", "Last-Modified"))
        return Visit(url, depth, await self._read(source), etag, last_modified, iso_day(last_modified))


def _validator(value: str) -> str:
    return value if value.isascii() and value.isprintable() and len(value) <= _LONGEST_VALIDATOR else ""


def _validators(page: PageState) -> dict[str, str]:
    headers = {"If-None-Match": page.etag, "If-Modified-Since": page.last_modified}
    return {name: value for name, value in headers.items() if value}
