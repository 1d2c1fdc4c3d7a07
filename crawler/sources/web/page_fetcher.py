"""One look at one URL: the request, and what its answer means."""

from collections.abc import Awaitable, Callable

from sitebee.crawler.fetch.bodies import Room
from sitebee.crawler.fetch.fetcher import REDIRECTS, Answer, Fetcher
from sitebee.crawler.fetch.handler import Want
from sitebee.crawler.sources.web.sign_in import is_sign_in_page
from sitebee.crawler.state.visits import Visit
from sitebee.indexing.extract.dates import iso_day
from sitebee.indexing.extract.source import Reading, Rules, Source
from sitebee.indexing.fate import Fate
from sitebee.indexing.store.pages import PageState
from sitebee.indexing.urls import normalize, page_key, split_origin

_SELF_REDIRECTS = 5  # between spellings of one page: to https, to www, or to add a session id
_LONGEST_VALIDATOR = 200
_FATES_BY_STATUS = {
    204: Fate.EMPTY,
    401: Fate.DENIED,
    403: Fate.DENIED,
    404: Fate.NOT_FOUND,
    410: Fate.NOT_FOUND,
    451: Fate.TAKEN_DOWN,
}

Read = Callable[[Source], Awaitable[Reading]]
Render = Callable[[Source], Awaitable[Source | Reading]]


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
        with Room(renders=self._render is not None) as room:
            return await self._look(url, depth, want, stored, room)

    async def _look(self, url: str, depth: int, want: Want, stored: PageState | None, room: Room) -> Visit | None:
        address, cookies = url, dict[str, str]()
        for _ in range(_SELF_REDIRECTS):
            validators = _validators(stored) if stored and stored.url == url and not self._render else {}
            answer = await self._fetcher.page(address, want, validators | cookies, room)
            status = answer.response.status
            if status == 304 and validators:
                if "noindex" not in answer.directives():
                    return None
                stored = None  # the page is the same, but its server has new orders
                continue
            if status in REDIRECTS and not answer.transfer.fate:
                location = answer.location(keep_tracking=True)
                target = location and normalize(location)
                if not (location and target):
                    return Visit(url, depth, Reading(Fate.HTTP_ERROR, "a redirect to nowhere, or not to http or https"))
                visit = Visit(url, depth, Reading(Fate.REDIRECT, target), temporary=status not in (301, 308))
            else:
                visit = await self._visit(url, depth, answer)
                location = target = visit.reading.detail
            if visit.reading.fate is not Fate.REDIRECT or page_key(target) != page_key(url):
                return visit
            if refusal := await self.refusal(location):
                return Visit(url, depth, refusal)
            cookies = _cookies(answer) if split_origin(target)[0] == split_origin(url)[0] else {}
            address, url = location, target
            del answer
            room.shrink(0)
        return Visit(url, depth, Reading(Fate.REDIRECT_LOOP, "it redirects to itself"))

    async def _visit(self, url: str, depth: int, answer: Answer) -> Visit:
        response, transfer = answer
        if transfer.fate:
            return Visit(url, depth, Reading(transfer.fate, transfer.detail))
        if transfer.kind is None:
            return Visit(url, depth, Reading(_FATES_BY_STATUS.get(response.status, Fate.HTTP_ERROR), answer.problem))
        content_type = answer.header("Content-Type")
        robots = answer.directives()
        source = Source(url, response.body, transfer.kind, content_type, robots, self._rules, transfer.file_name)
        if self._render and source.kind == "html":
            rendered = await self._render(source)
            if isinstance(rendered, Reading):
                return Visit(url, depth, rendered)
            source = rendered
        etag, last_modified = (_validator(answer.header(name)) for name in ("ETag", "Last-Modified"))
        reading = await self._read(source)
        is_sign_in = source.kind == "html" and bool(reading.document and is_sign_in_page(reading.document, source.body))
        return Visit(url, depth, reading, etag, last_modified, iso_day(last_modified), asks_to_sign_in=is_sign_in)


def _cookies(answer: Answer) -> dict[str, str]:
    """Some servers set a cookie and redirect to the same page until they see it. It lasts for that page only."""
    pairs = (header.decode("latin-1").partition(";")[0] for header in answer.response.headers.getlist("Set-Cookie"))
    cookie = "; ".join(pair for pair in pairs if pair.isascii() and pair.isprintable())
    return {"Cookie": cookie} if cookie else {}


def _validator(value: str) -> str:
    return value if value.isascii() and value.isprintable() and len(value) <= _LONGEST_VALIDATOR else ""


def _validators(page: PageState) -> dict[str, str]:
    headers = {"If-None-Match": page.etag, "If-Modified-Since": page.last_modified}
    return {name: value for name, value in headers.items() if value}
