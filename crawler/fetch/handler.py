"""Scrapy's download handler for http and https: moves bytes, within limits, and no more than are wanted."""

import asyncio
import re
import ssl
import time
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from typing import Self

import aiohttp
import yarl
from aiohttp.http_exceptions import ContentEncodingError
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from sitebee.crawler.fetch.bodies import Body, NoDiskSpace
from sitebee.crawler.fetch.dns import PrivateAddress, Resolver, public_socket
from sitebee.indexing.extract.kinds import SNIFF_BYTES, could_be_read, file_name_in, kind_of, telling_name
from sitebee.indexing.fate import Fate

SLOWEST_BYTES_PER_SECOND = 20_000  # each of these earns a response one more second than the timeout
_LONGEST_HEAD = 256 * 1024
_SMALL_BODY = 32 * 1024  # cheaper to read than to lose the connection
_READ_AHEAD = 64 * 1024  # aiohttp buffers twice this, and one read more, for each connection
_HEAD_END = re.compile(rb"</head|<body", re.IGNORECASE)
_TITLE_END = re.compile(rb"[^>\s]\s*</title|</h1", re.IGNORECASE)


class Want(Enum):
    PAGE = auto()  # all of it, if we can read its type
    HEAD = auto()  # HTML, up to its title
    ANYTHING = auto()
    START = auto()  # as much as the limit allows


@dataclass(slots=True)
class Transfer:
    """Travels in a request's meta: what is wanted, and then how it went."""

    want: Want
    max_bytes: int
    body: Body
    guarded: bool = False
    ca_file: str = ""
    proxy: str | None = None
    on_arrival: Callable[["Transfer"], None] | None = None  # frees the connection's turn before a long wait
    sent: float = 0
    answered: float = 0
    kind: str | None = None
    file_name: str = ""
    fate: Fate | None = None  # set when there is no whole body to read
    detail: str = ""
    may_pass: bool = False  # worth another try

    def __repr__(self) -> str:
        return f"Transfer({self.want.name})"  # the proxy's address may hold a password


class HttpHandler:
    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._timeout = crawler.settings.getfloat("DOWNLOAD_TIMEOUT")
        self._verify = crawler.settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES")
        self._sessions: dict[bool, aiohttp.ClientSession] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def download_request(self, request: Request) -> Response:
        transfer: Transfer = request.meta["transfer"]
        transfer.sent, body = time.monotonic(), transfer.body
        try:
            async with (
                asyncio.timeout(self._timeout) as deadline,
                self._session(transfer.guarded).get(
                    yarl.URL(request.url, encoded=True),
                    headers=[
                        (name.decode(), value.decode()) for name, values in request.headers.items() for value in values
                    ],
                    allow_redirects=False,
                    ssl=self._verify and (request.url.startswith("http:") or tls_context(transfer.ca_file)),
                    proxy=transfer.proxy,
                ) as answer,
            ):
                transfer.answered = time.monotonic()
                await _read(answer, request.url, transfer, deadline)
            if transfer.on_arrival and body.may_wait_long(transfer.kind):
                transfer.on_arrival(transfer)
            await body.wait_for_room(transfer.kind)
            return Response(request.url, answer.status, answer.raw_headers, body.read())
        except NoDiskSpace as error:
            transfer.fate, transfer.detail = Fate.UNREADABLE, f"cannot keep it in a temporary file: {error}"
            return Response(request.url, answer.status)
        except (aiohttp.ClientError, OSError, ValueError) as error:
            transfer.answered = time.monotonic()
            transfer.fate = Fate.UNREACHABLE
            transfer.detail, transfer.may_pass = _describe(error)
            return Response(request.url, 0)
        finally:
            body.clear()

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    def _session(self, guarded: bool) -> aiohttp.ClientSession:
        """Two pools, so that a submitted site never inherits a connection that the guard has not seen."""
        if guarded not in self._sessions:
            resolver: Resolver = self._crawler.spider.resolver  # type: ignore[union-attr]
            connector = aiohttp.TCPConnector(
                limit=0,
                resolver=resolver,
                use_dns_cache=False,
                keepalive_timeout=4,  # under Apache's 5 seconds
                socket_factory=public_socket if guarded else None,
            )
            self._sessions[guarded] = session = aiohttp.ClientSession(
                connector=connector,
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(),
                read_bufsize=_READ_AHEAD,
                max_line_size=2**16,
                max_field_size=2**16,
            )
            # Otherwise aiohttp resends at once when a server hangs up, which breaks the delay.
            session._retry_connection = False
        return self._sessions[guarded]


@cache
def tls_context(ca_file: str) -> ssl.SSLContext:
    context = ssl.create_default_context()
    if ca_file:
        context.load_verify_locations(ca_file)
    return context


async def _read(answer: aiohttp.ClientResponse, url: str, transfer: Transfer, deadline: asyncio.Timeout) -> None:
    """Leaves what is wanted in the transfer's body."""
    length, content_type = answer.content_length, answer.headers.get("Content-Type", "")
    if answer.status not in (200, 203):
        if length and length <= _SMALL_BODY and "Content-Encoding" not in answer.headers:
            await answer.read()
        return None
    is_page = transfer.want in (Want.PAGE, Want.HEAD)
    transfer.file_name = file_name_in(answer.headers.get("Content-Disposition", ""))
    name = telling_name(url, transfer.file_name)
    if is_page and not could_be_read(content_type, name):
        return _refuse(transfer, Fate.UNSUPPORTED, content_type)
    too_large = f"over {transfer.max_bytes:,} bytes"
    if (length or 0) > transfer.max_bytes and transfer.want is Want.ANYTHING:
        return _refuse(transfer, Fate.TOO_LARGE, too_large)
    body, ends = transfer.body, deadline.when() or 0
    known_size = 0 if "Content-Encoding" in answer.headers else length or 0
    while True:
        body.add(await answer.content.readany())
        size, at_end = body.size, answer.content.at_eof()
        if is_page and transfer.kind is None and (at_end or size >= SNIFF_BYTES or (length or 0) > transfer.max_bytes):
            transfer.kind = kind_of(content_type, name, body.read())
            if transfer.kind is None or (transfer.want is Want.HEAD and transfer.kind != "html"):
                return _refuse(transfer, Fate.UNSUPPORTED, content_type)
        if transfer.want is Want.HEAD and (head := _head_of(body.read())):
            transfer.kind = transfer.kind or "html"
            body.clear()
            return body.add(head)
        if size > transfer.max_bytes or (transfer.want is Want.PAGE and (length or 0) > transfer.max_bytes):
            return None if transfer.want is Want.START else _refuse(transfer, Fate.TOO_LARGE, too_large)
        if at_end:
            return None
        if transfer.want is not Want.HEAD and size >= SNIFF_BYTES and body.needs_disk(transfer.kind, known_size):
            deadline.reschedule(None)  # the wait is ours, and not the server's
            paused = asyncio.get_running_loop().time()
            await body.wait_for_disk(min(known_size or transfer.max_bytes, transfer.max_bytes))
            ends += asyncio.get_running_loop().time() - paused
        if size > SLOWEST_BYTES_PER_SECOND or deadline.when() is None:
            deadline.reschedule(ends + size / SLOWEST_BYTES_PER_SECOND)


def _head_of(start: bytes) -> bytes | None:
    """Enough of a page for its title, or else its first heading, cut between tags."""
    title_end, head_end = _TITLE_END.search(start), _HEAD_END.search(start)
    if title_end and head_end:
        return start[: max(title_end.end(), head_end.end())] + b">"
    return start[: start.rfind(b">", 0, _LONGEST_HEAD) + 1 or _LONGEST_HEAD] if len(start) >= _LONGEST_HEAD else None


def _refuse(transfer: Transfer, fate: Fate, detail: str) -> None:
    transfer.fate, transfer.detail = fate, detail
    transfer.body.clear()


def _describe(error: Exception) -> tuple[str, bool]:
    """In words that hold no header or proxy address, and whether another try might do better."""
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        return f"bad TLS certificate: {getattr(error.certificate_error, 'verify_message', '')}", False
    if isinstance(error, aiohttp.ClientSSLError):
        return "TLS handshake failed", False
    if isinstance(error, aiohttp.ClientProxyConnectionError | aiohttp.ClientHttpProxyError):
        return "the proxy refused or cannot be reached", False
    if isinstance(error, aiohttp.ClientConnectorError):
        is_private = isinstance(error.os_error, PrivateAddress) or "private address" in str(error.os_error)
        refused = isinstance(error.os_error, ConnectionRefusedError)
        return (
            "refused: a private address" if is_private else "connection refused" if refused else "cannot connect",
            False,
        )
    if isinstance(error, TimeoutError):
        return "timed out", False
    if isinstance(error, aiohttp.ClientResponseError | ValueError) or isinstance(error.__cause__, ContentEncodingError):
        return "malformed response", False
    return "connection dropped", True
