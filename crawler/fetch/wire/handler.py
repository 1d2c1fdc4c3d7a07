"""The download handler for http and https: moves bytes, within limits, and no more than are wanted."""

import asyncio
import re
import time
from contextlib import suppress
from enum import Enum, auto
from functools import partial
from typing import NamedTuple

import aiohttp
import yarl
from scrapy.crawler import Crawler
from scrapy.exceptions import (
    DownloadConnectionRefusedError,
    DownloadFailedError,
    DownloadTimeoutError,
    ResponseDataLossError,
)

from sitebee.crawler.fetch.cookies import CookieJar
from sitebee.crawler.fetch.wire.bodies import Body, BodyBudget, NoDiskSpace
from sitebee.crawler.fetch.wire.codings import CodedBodyTooLarge, decoded
from sitebee.crawler.fetch.wire.dns import PRIVATE_ADDRESS, PrivateAddress, Resolver, public_socket
from sitebee.crawler.fetch.wire.response_head import MAX_HEAD_BYTES, LenientProtocol
from sitebee.crawler.fetch.wire.tls import certificate_problem, tls_context
from sitebee.indexing.extract.file_types import SNIFF_BYTES, could_be_read, file_name_in, kind_of, telling_name
from sitebee.indexing.page.fate import Fate

SLOWEST_BYTES_PER_SECOND = 20_000  # each of these earns a response one more second than the timeout
WITH_CONTENT = (200, 203)
_LONGEST_HEAD = 256 * 1024
_SMALL_BODY, _SMALL_BODY_SECONDS = 32 * 1024, 0.2  # cheaper to read than to lose the connection
_READ_AHEAD = 64 * 1024  # aiohttp buffers twice this, and one read more, for each connection
_HEAD_END = re.compile(rb"</head|<body", re.IGNORECASE)
_TITLE_END = re.compile(rb"[^>\s]\s*</title|</h1", re.IGNORECASE)


class Want(Enum):
    PAGE = auto()  # all of it, if we can read its type
    HEAD = auto()  # HTML, up to its title
    ANYTHING = auto()
    START = auto()  # as much as the limit allows


class Limits(NamedTuple):
    """How much of a body to take."""

    want: Want
    max_bytes: int
    renders: bool = False  # HTML will go to the browser

    def sniff(self, content_type: str, name: str, start: bytes) -> tuple[str | None, Fate | None]:
        """The kind of a page, or else why it is refused. Other bodies have no kind."""
        if self.want not in (Want.PAGE, Want.HEAD):
            return None, None
        kind = kind_of(content_type, name, start) if could_be_read(content_type, name) else None
        return (kind, None) if kind and (self.want is Want.PAGE or kind == "html") else (None, Fate.UNSUPPORTED)


class Message(NamedTuple):
    """A request as it goes on the wire. It may hold secrets, which Scrapy's Request never does."""

    method: str
    url: str
    headers: dict[str, str]
    body: bytes
    cookies: CookieJar
    guarded: bool  # may connect to public addresses only
    proxy: str | None = None
    ca_file: str = ""

    def __repr__(self) -> str:
        return f"Message({self.url})"


class Download(NamedTuple):
    status: int
    headers: list[tuple[bytes, bytes]]
    answered: float  # when the headers came
    body: Body  # to be closed
    kind: str | None
    refusal: Fate | None  # why there is no body


class HttpHandler:
    def __init__(self, resolver: Resolver, bodies: BodyBudget, timeout: float, *, verify: bool = True) -> None:
        self._resolver, self._bodies, self._timeout, self._verify = resolver, bodies, timeout, verify
        self._sessions: dict[bool, aiohttp.ClientSession] = {}

    async def download(self, message: Message, limits: Limits) -> Download:
        """Raises Scrapy's download errors."""
        url, body = yarl.URL(message.url, encoded=True), Body(self._bodies)
        try:
            async with asyncio.timeout(self._timeout) as deadline, await self._send(url, message) as answer:
                answered = time.monotonic()
                message.cookies.store(url, answer.headers.getall("Set-Cookie", []))
                try:
                    kind, refusal = await _read(answer, message.url, body, limits, deadline)
                except NoDiskSpace:
                    kind, refusal = None, Fate.UNREADABLE
                except CodedBodyTooLarge:
                    kind, refusal = None, Fate.TOO_LARGE
        except BaseException as error:
            body.close()
            if isinstance(error, aiohttp.ClientError | OSError | ValueError):
                raise _download_error(error) from None
            raise
        if refusal:
            body.close()
        body.finish()
        # The body has been decoded, and no middleware must try that again.
        headers = [header for header in answer.raw_headers if header[0].lower() != b"content-encoding"]
        return Download(answer.status, headers, answered, body, kind, refusal)

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    async def _send(self, url: yarl.URL, message: Message) -> aiohttp.ClientResponse:
        headers, is_plain = dict(message.headers), url.scheme == "http"
        if cookie := message.cookies.header(url, headers.get("Cookie", "")):
            headers["Cookie"] = cookie
        # Inside a tunnel, or with no proxy, the proxy's password would reach the site.
        for_proxy = None if is_plain and message.proxy else headers.pop("Proxy-Authorization", None)
        return await self._session(message.guarded).request(
            message.method,
            url,
            headers=headers,
            data=message.body or None,
            allow_redirects=False,
            ssl=self._verify and (is_plain or tls_context(message.ca_file)),
            proxy=message.proxy,
            proxy_headers={"Proxy-Authorization": for_proxy} if for_proxy and message.proxy else None,
        )

    def _session(self, guarded: bool) -> aiohttp.ClientSession:
        """Two pools, so that a guarded request never inherits a connection that the guard has not seen."""
        if guarded not in self._sessions:
            connector = aiohttp.TCPConnector(
                limit=0,
                resolver=self._resolver,
                use_dns_cache=False,
                keepalive_timeout=4,  # under Apache's 5 seconds
                socket_factory=public_socket if guarded else None,
            )
            connector._factory = partial(LenientProtocol, loop=asyncio.get_running_loop())  # type: ignore[assignment]
            self._sessions[guarded] = session = aiohttp.ClientSession(
                connector=connector,
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(),
                auto_decompress=False,  # it takes one coding only, and nothing after its end
                read_bufsize=_READ_AHEAD,
                max_line_size=MAX_HEAD_BYTES,
                max_field_size=MAX_HEAD_BYTES,
                max_headers=MAX_HEAD_BYTES,
            )
            # Otherwise aiohttp resends at once when a server hangs up, which breaks the delay.
            session._retry_connection = False
        return self._sessions[guarded]


class StockHandlerOnDemand:
    """Scrapy's own HTTP handler, for requests that users' components make. It is slow to import, and seldom used."""

    lazy = True

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> object:
        from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler

        return HTTP11DownloadHandler.from_crawler(crawler)


async def _read(
    answer: aiohttp.ClientResponse, url: str, body: Body, limits: Limits, deadline: asyncio.Timeout
) -> tuple[str | None, Fate | None]:
    """Streams what is wanted into `body`. Returns its kind, or else why it is refused."""
    if answer.status not in WITH_CONTENT:
        await _discard(answer)
        return None, None
    length, content_type = answer.content_length or 0, answer.headers.get("Content-Type", "")
    want, max_bytes, kind = limits.want, limits.max_bytes, None
    name = telling_name(url, file_name_in(answer.headers.get("Content-Disposition", "")))
    if want in (Want.PAGE, Want.HEAD) and not could_be_read(content_type, name):
        return None, Fate.UNSUPPORTED
    if length > max_bytes and want is Want.ANYTHING:
        return None, Fate.TOO_LARGE
    known_size, ends = 0 if "Content-Encoding" in answer.headers else length, deadline.when() or 0
    content = decoded(answer, max_bytes)
    while True:
        body.add(await content.readany())
        size, at_end = body.size, content.at_eof()
        if kind is None and (at_end or size >= SNIFF_BYTES or length > max_bytes):
            kind, refusal = limits.sniff(content_type, name, body.start(SNIFF_BYTES))
            if refusal:
                return None, refusal
        if want is Want.HEAD and (head := _head_of(body.read())):
            body.close()
            body.add(head)
            return "html", None
        if size > max_bytes or (want is Want.PAGE and length > max_bytes):
            return None, None if want is Want.START else Fate.TOO_LARGE
        if at_end:
            return kind, None
        # Never a page for the browser: the pages ahead of it may need its connection for their scripts.
        may_wait = want is not Want.HEAD and size >= SNIFF_BYTES and not (limits.renders and kind == "html")
        if may_wait and body.needs_disk(known_size):
            deadline.reschedule(None)  # the wait is ours, and not the server's
            paused = asyncio.get_running_loop().time()
            await body.wait_for_disk(min(known_size or max_bytes, max_bytes))
            ends += asyncio.get_running_loop().time() - paused
        if size > SLOWEST_BYTES_PER_SECOND or deadline.when() is None:
            deadline.reschedule(ends + size / SLOWEST_BYTES_PER_SECOND)


async def _discard(answer: aiohttp.ClientResponse) -> None:
    """Reads a short body only to keep its connection, so nothing that goes wrong with it matters."""
    if 0 < (answer.content_length or 0) <= _SMALL_BODY and not answer.content.is_eof():
        with suppress(aiohttp.ClientError, OSError):
            async with asyncio.timeout(_SMALL_BODY_SECONDS):
                await answer.read()


def _head_of(start: bytes) -> bytes | None:
    """Enough of a page for its title, or else its first heading, cut between tags."""
    title_end, head_end = _TITLE_END.search(start), _HEAD_END.search(start)
    if title_end and head_end:
        return start[: max(title_end.end(), head_end.end())] + b">"
    return start[: start.rfind(b">", 0, _LONGEST_HEAD) + 1 or _LONGEST_HEAD] if len(start) >= _LONGEST_HEAD else None


def _download_error(error: Exception) -> Exception:
    """One that middlewares know, in words that hold no header or proxy address."""
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        return DownloadFailedError(certificate_problem(error.certificate_error))
    if isinstance(error, aiohttp.ClientSSLError):
        return DownloadFailedError("TLS handshake failed")
    if isinstance(error, aiohttp.ClientProxyConnectionError | aiohttp.ClientHttpProxyError):
        return DownloadConnectionRefusedError("the proxy refused or cannot be reached")
    if isinstance(error, aiohttp.ClientConnectorError):
        if isinstance(error.os_error, PrivateAddress) or PRIVATE_ADDRESS in str(error.os_error):
            return DownloadFailedError(PRIVATE_ADDRESS)
        is_refused = isinstance(error.os_error, ConnectionRefusedError)
        return DownloadConnectionRefusedError("connection refused" if is_refused else "cannot connect")
    if isinstance(error, TimeoutError):
        return DownloadTimeoutError("timed out")
    if isinstance(error, aiohttp.ClientResponseError | ValueError):
        return DownloadFailedError("malformed response")
    return ResponseDataLossError("connection dropped")
