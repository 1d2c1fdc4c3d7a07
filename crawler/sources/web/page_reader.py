"""What an answer to a request for a page means."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from sitebee.crawler.fetch.answer import Answer
from sitebee.crawler.fetch.cookies import CookieJar
from sitebee.crawler.state.sign_in_pages import is_sign_in_page
from sitebee.crawler.state.visits import Visit, is_from_file
from sitebee.indexing.extract.dates import iso_day
from sitebee.indexing.extract.refresh import PROMPT_REFRESH, is_reload, parse_refresh
from sitebee.indexing.extract.source import Extraction, Rules, Source
from sitebee.indexing.extract.source_digest import source_digest
from sitebee.indexing.page.fate import Fate
from sitebee.indexing.urls.change_lists import programs_behind
from sitebee.indexing.urls.identity import normalize, resolve, route_of, with_anchor

if TYPE_CHECKING:
    from sitebee.crawler.browser.rendering import Renderer

_MOST_LINKS = 1000
# RFC 8288. A quoted parameter may hold commas and angle brackets.
_LINK = re.compile(r"""<([^<>]*+)>((?:[^,"<]++|"(?:[^"\\]|\\.)*+")*+)""")
_PARAMETER = re.compile(r""";\s*+([\w*-]++)\s*+=\s*+(?:"((?:[^"\\]|\\.)*+)"|([^;\s]*))""")
_LONGEST_VALIDATOR = 200
_WORTH_A_THREAD = 500_000  # bytes. Fewer are hashed in less time than it takes to hand them over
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
    def __init__(
        self, read: Read, rules: Rules, renderer: "Renderer | None" = None, *, compares: bool, hashes: bool
    ) -> None:
        """With `hashes`, a page gets a digest by which the same answer is known again without a parse."""
        self._read, self._rules, self.renderer = read, rules, renderer
        self._compares, self._hashes = compares, hashes

    async def digest(self, answer: Answer, known: int = 0) -> int:
        """Of all in an answer that a page is read from. Zero if that does not settle what it is read as."""
        if not (self._hashes and answer.kind) or answer.fate or any(map(answer.headers, _CHALLENGE_HEADERS)):
            return 0
        body, texts = answer.response.body, [answer.header(name) for name in ("Content-Type", "Refresh")]
        headers = texts, answer.file_name, sorted(answer.directives()), tuple(_header_links(answer))
        digest = partial(source_digest, body, self._rules, is_html=answer.kind == "html", headers=headers, known=known)
        return digest() if len(body) < _WORTH_A_THREAD else await asyncio.to_thread(digest)

    async def visit(self, url: str, depth: int, answer: Answer, jar: CookieJar) -> Visit:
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
        if any(map(answer.headers, _CHALLENGE_HEADERS)):
            return Visit(url, depth, Extraction(Fate.HTTP_ERROR, f"HTTP {status}, a challenge for bots"))
        if answer.kind is None:
            return Visit(url, depth, Extraction(_FATES_BY_STATUS.get(status, Fate.HTTP_ERROR), answer.problem))
        return await self._read_body(url, depth, answer, answer.kind, jar)

    async def _read_body(self, url: str, depth: int, answer: Answer, kind: str, jar: CookieJar) -> Visit:
        links, routes, problem = _header_links(answer), list[str](), ""
        if links.moved_to:
            return Visit(url, depth, Extraction(Fate.REDIRECT, links.moved_to))
        body, content_type = answer.response.body, answer.header("Content-Type")
        etag, last_modified = validators_of(answer)
        is_compared = self._compares and not (depth and is_from_file(url, etag, last_modified))
        source = Source(
            url, body, kind, content_type, answer.directives(), self._rules, answer.file_name, is_compared=is_compared
        )
        if self.renderer and kind == "html":
            rendered = await self.renderer.render(source, jar)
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
            if "nofollow" in self._rules.obeyed(source.robots | extraction.robots):
                extraction.programs = {}
            elif extraction.fate is Fate.INDEXED:
                extraction.programs |= links.programs
            if (links.related or routes) and "nofollow" not in self._rules.obeyed(source.robots | extraction.robots):
                document.navigation = list(dict.fromkeys([*document.navigation, *links.related, *routes]))
        is_sign_in = kind == "html" and bool(document and is_sign_in_page(document, source.body))
        awaits_date = extraction.delayed_until or (document and document.unavailable_after)
        if not (is_sign_in or extraction.reloads or awaits_date):
            extraction.source_digest = await self.digest(answer)
        # A page that is made for each request is often stamped with the time of the request.
        extraction.is_built |= last_modified == answer.header("Date")
        return Visit(url, depth, extraction, etag, last_modified, iso_day(last_modified), asks_to_sign_in=is_sign_in)


def validators_of(answer: Answer) -> tuple[str, str]:
    """Its ETag and its Last-Modified."""
    return _validator(answer.header("ETag")), _validator(answer.header("Last-Modified"))


def _validator(value: str) -> str:
    return value if value.isascii() and value.isprintable() and len(value) <= _LONGEST_VALIDATOR else ""


class _HeaderLinks(NamedTuple):
    canonical: str
    related: list[str]  # to follow, the canonical among them
    moved_to: str  # as good as a redirect
    programs: dict[str, str]


def _header_links(answer: Answer) -> _HeaderLinks:
    """What the Link and Refresh headers say, which HTML says with <link> and <meta>. Any file may have them."""
    canonical, related, moved_to, programs = "", [], "", dict[str, str]()
    header = b",".join(answer.headers("Link")).decode("utf-8", "replace")
    for target, rest in _LINK.findall(header)[:_MOST_LINKS]:
        parameters = {name.lower(): quoted or bare for name, quoted, bare in reversed(_PARAMETER.findall(rest))}
        relations = set(parameters.get("rel", "").lower().split())
        programs |= programs_behind([(relations, target)], partial(resolve, answer.url))
        is_related = relations & {"canonical", "next"} or ("alternate" in relations and "hreflang" in parameters)
        # With an anchor, the link is about something other than this page.
        if is_related and "anchor" not in parameters and (url := resolve(answer.url, target)):
            related.append(url)
            canonical = canonical or (url if "canonical" in relations else "")
    delay, url = parse_refresh(answer.header("Refresh"), partial(resolve, answer.url))
    if url and url != resolve(answer.url, ""):
        related.append(url)
        moved_to = url if delay <= PROMPT_REFRESH else ""
    return _HeaderLinks(canonical, related, moved_to, programs)
