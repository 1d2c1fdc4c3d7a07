"""What came of one request, whether a server answered it or a downloader middleware."""

import string
from dataclasses import dataclass
from typing import Self
from urllib.parse import quote

from scrapy.exceptions import (
    CannotResolveHostError,
    DownloadConnectionRefusedError,
    DownloadFailedError,
    DownloadTimeoutError,
    IgnoreRequest,
    ResponseDataLossError,
)
from scrapy.http import Response, TextResponse

from sitebee.crawler.fetch.wire.handler import WITH_CONTENT, Limits, Want
from sitebee.indexing.extract.directives import robots_directives
from sitebee.indexing.extract.file_types import file_name_in, telling_name
from sitebee.indexing.page.fate import Fate
from sitebee.indexing.urls.identity import as_sent

_REDIRECTS = frozenset({301, 302, 303, 307, 308})
_DOWNLOAD_ERRORS = (
    CannotResolveHostError,
    DownloadConnectionRefusedError,
    DownloadFailedError,
    DownloadTimeoutError,
    ResponseDataLossError,
)
# The handler's refusal of a body passes the middlewares as one of the response's flags.
REFUSAL_FLAGS = {Fate.UNSUPPORTED: "unsupported", Fate.TOO_LARGE: "too large", Fate.UNREADABLE: "no disk space"}


@dataclass
class Answer:
    url: str  # as we asked for it
    response: Response  # with status 0 if there was none
    kind: str | None = None
    fate: Fate | None = None  # set when there is no whole body to read
    detail: str = ""
    may_pass: bool = False  # a failure that is worth another try

    def __post_init__(self) -> None:
        # Each look-up in Scrapy's Headers costs about as much as this copy.
        self._headers: dict[bytes, list[bytes]] = {
            name.lower(): values for name, values in dict.items(self.response.headers)
        }

    @classmethod
    def from_response(cls, url: str, response: Response, limits: Limits) -> Self:
        if response.status not in WITH_CONTENT:
            return cls(url, response)
        answer = cls(url, response)
        if isinstance(response, TextResponse) and not answer.headers("Content-Type"):  # a middleware made it
            answer._headers[b"content-type"] = [f"text/html; charset={response.encoding}".encode()]
        content_type = answer.header("Content-Type")
        fate = next((fate for fate, flag in REFUSAL_FLAGS.items() if flag in response.flags), None)
        if not fate and len(response.body) > limits.max_bytes and limits.want in (Want.PAGE, Want.ANYTHING):
            fate = Fate.TOO_LARGE
        if not fate:
            answer.kind, fate = limits.sniff(content_type, telling_name(url, answer.file_name), response.body)
        if not fate:
            return answer
        details = {
            Fate.TOO_LARGE: f"over {limits.max_bytes:,} bytes",
            Fate.UNREADABLE: "it cannot be kept in a temporary file; the disk may be full",
        }
        return cls(url, response.replace(body=b""), None, fate, details.get(fate, content_type))

    @classmethod
    def from_error(cls, url: str, error: Exception) -> Self:
        if isinstance(error, IgnoreRequest):
            return cls.without_response(url, Fate.IGNORED, str(error))
        detail = str(error) if isinstance(error, _DOWNLOAD_ERRORS) else f"a downloader middleware raised {error!r}"
        return cls(url, Response(url, 0), None, Fate.UNREACHABLE, detail, isinstance(error, ResponseDataLossError))

    @classmethod
    def without_response(cls, url: str, fate: Fate, detail: str) -> Self:
        return cls(url, Response(url, 0), None, fate, detail)

    def headers(self, name: str) -> list[bytes]:
        return self._headers.get(name.lower().encode(), [])

    def header(self, name: str) -> str:
        values = self.headers(name)
        return values[-1].decode("utf-8", "replace") if values else ""

    @property
    def file_name(self) -> str:
        return file_name_in(self.header("Content-Disposition"))

    @property
    def is_redirect(self) -> bool:
        return self.response.status in _REDIRECTS

    @property
    def location(self) -> str | None:
        """Where a redirect leads, spelt as the server spelt it. The bytes go back whatever their encoding."""
        location = self.is_redirect and quote(b"".join(self.headers("Location")[-1:]), string.punctuation)
        return as_sent(self.url, location) if location else None

    def directives(self) -> frozenset[str]:
        """What its X-Robots-Tag headers ask of us."""
        tags = self.headers("X-Robots-Tag")
        return frozenset[str]().union(*(robots_directives(tag.decode("latin-1")) for tag in tags))

    @property
    def has_failed(self) -> bool:
        return self.fate is Fate.UNREACHABLE or self.response.status >= 500 or self.response.status == 429

    @property
    def problem(self) -> str:
        return self.detail or (self.fate.label if self.fate else f"HTTP {self.response.status}")
