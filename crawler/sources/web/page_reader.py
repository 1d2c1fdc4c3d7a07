"""What an answer to a request for a page means."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING

from sitebee.crawler.fetch.answer import Answer
from sitebee.crawler.sources.web.header_links import header_links
from sitebee.crawler.sources.web.sign_in import is_sign_in_page
from sitebee.crawler.state.visits import Visit
from sitebee.indexing.extract.dates import iso_day
from sitebee.indexing.extract.refresh import is_reload
from sitebee.indexing.extract.source import Extraction, Rules, Source
from sitebee.indexing.fate import Fate
from sitebee.indexing.urls import normalize, resolve, route_of, with_anchor

if TYPE_CHECKING:
    from sitebee.crawler.fetch.rendering import Renderer

_LONGEST_VALIDATOR = 200
_CHALLENGE_HEADERS = ("cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated")  # of Cloudflare, AWS and Vercel
_FATES_BY_STATUS = {
    204: Fate.EMPTY,
    401: Fate.DENIED,
    403: Fate.DENIED,
    404: Fate.NOT_FOUND,
    410: Fate.NOT_FOUND,
    451: Fate.TAKEN_DOWN,
}

Read = Callable[[Source], Awaitable[Extraction]]


class PageReader:
    def __init__(self, read: Read, rules: Rules, renderer: "Renderer | None" = None) -> None:
        self._read, self._rules, self.renderer = read, rules, renderer

    async def visit(self, url: str, depth: int, answer: Answer) -> Visit:
        status = answer.response.status
        if answer.fate:
            return Visit(url, depth, Extraction(answer.fate, answer.detail))
        if answer.is_redirect:
            if not (target := normalize(answer.location or "")):
                return Visit(url, depth, Extraction(Fate.HTTP_ERROR, "a redirect to nowhere, or not to http or https"))
            # As in a browser, a route outlasts a redirect.
            return Visit(
                url, depth, Extraction(Fate.REDIRECT, target + route_of(url)), temporary=status not in (301, 308)
            )
        if any(map(answer.response.headers.get, _CHALLENGE_HEADERS)):
            return Visit(url, depth, Extraction(Fate.HTTP_ERROR, f"HTTP {status}, a challenge for bots"))
        if answer.kind is None:
            return Visit(url, depth, Extraction(_FATES_BY_STATUS.get(status, Fate.HTTP_ERROR), answer.problem))
        return await self._read_body(url, depth, answer, answer.kind)

    async def _read_body(self, url: str, depth: int, answer: Answer, kind: str) -> Visit:
        links, routes, problem = header_links(answer), list[str](), ""
        if links.moved_to:
            return Visit(url, depth, Extraction(Fate.REDIRECT, links.moved_to))
        body, content_type = answer.response.body, answer.header("Content-Type")
        source = Source(url, body, kind, content_type, answer.directives(), self._rules, answer.file_name)
        if self.renderer and kind == "html":
            rendered = await self.renderer.render(source)
            if isinstance(rendered, Extraction):
                return Visit(url, depth, rendered)
            source, routes, problem = rendered
        extraction = await self._read(source)
        extraction.reloads |= is_reload(answer.header("Refresh"), url, partial(resolve, url))
        if extraction.fate is Fate.NEEDS_JAVASCRIPT:
            extraction.detail = problem or extraction.detail
        if document := extraction.document:
            if any(route.partition("#")[0] == url for route in routes):
                # Its script would take a plain anchor for a route.
                for heading in document.headings:
                    heading["anchor"] = heading["anchor"] and with_anchor("#/", heading["anchor"])[1:]
            document.canonical = document.canonical or links.canonical
            if (links.related or routes) and "nofollow" not in source.robots | extraction.robots:
                document.navigation = list(dict.fromkeys([*document.navigation, *links.related, *routes]))
        etag, last_modified = (_validator(answer.header(name)) for name in ("ETag", "Last-Modified"))
        is_sign_in = kind == "html" and bool(document and is_sign_in_page(document, source.body))
        return Visit(url, depth, extraction, etag, last_modified, iso_day(last_modified), asks_to_sign_in=is_sign_in)


def _validator(value: str) -> str:
    return value if value.isascii() and value.isprintable() and len(value) <= _LONGEST_VALIDATOR else ""
