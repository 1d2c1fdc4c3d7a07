"""Status lines and headers that browsers accept and aiohttp refuses, put right before aiohttp sees them."""

import re
from typing import Any

from aiohttp.client_proto import ResponseHandler
from aiohttp.http_exceptions import BadHttpMessage

MAX_HEAD_BYTES = 256 * 1024  # as in Chromium
_END = re.compile(rb"\n\r?\n")
_STATUS = re.compile(rb"HTTP/([\d.]*)[ \t]+(\d{3})(?!\d)", re.IGNORECASE)
_FOLD = re.compile(rb"\r?\n[ \t]+")
_FIELD = re.compile(rb"\n([\w!#$%&'*+.^`|~-]++)[ \t]*+:[ \t]*+([^\r\n]*)")
_CONTROLS = bytes(range(32)).translate(None, b"\t\r\n") + b"\x7f"


def tidy_head(head: bytes) -> bytes:
    """Lines that are no header are dropped. A head that leaves its length in doubt is still refused."""
    if not (status := _STATUS.match(head)):
        return head
    lines = [b"HTTP/%s %s " % (b"1.0" if status[1] == b"1.0" else b"1.1", status[2])]
    lengths, is_chunked = set[bytes](), False
    for name, value in _FIELD.findall(_FOLD.sub(b" ", head.translate(None, _CONTROLS))):
        match name.lower():
            case b"content-length":
                lengths.update(part.strip() for part in value.split(b",") if part.strip().isdigit())
            case b"transfer-encoding":
                is_chunked |= b"chunked" in value.lower()
            case _:
                lines.append(b"%s: %s" % (name, value))
    lines += [b"Transfer-Encoding: chunked"] if is_chunked else [b"Content-Length: " + length for length in lengths]
    return b"\r\n".join([*lines, b"\r\n"])


class LenientProtocol(ResponseHandler):
    _head: bytearray | None = None  # while one is arriving

    def set_response_params(self, **parameters: Any) -> None:
        self._head = bytearray()
        super().set_response_params(**parameters)

    def data_received(self, data: bytes) -> None:
        while data and (head := self._head) is not None:
            searched = max(len(head) - 2, 0)
            head += data if head else data.lstrip()
            end = _END.search(head, searched, MAX_HEAD_BYTES)
            if not b"HTTP/".startswith(head[:5].upper()) or (not end and len(head) >= MAX_HEAD_BYTES):
                self.set_exception(BadHttpMessage("not the head of an HTTP response"))
                self.close()
                return
            if not end:
                return
            tidy, data = tidy_head(bytes(head[: end.end()])), bytes(head[end.end() :])
            self._head = bytearray() if tidy[9:10] == b"1" else None  # another head follows a 1xx
            # Apart from its body, so that a redirect counts even if that is broken.
            super().data_received(tidy)
            if not data:
                return
        super().data_received(data)
