"""Undoes a body's content codings as it arrives, a piece at a time, so that no bomb goes off in memory."""

import asyncio
from collections.abc import Iterator

import aiohttp
from urllib3 import response as decoders

_DECODERS: dict[str, type[decoders.ContentDecoder]] = {
    "gzip": decoders.GzipDecoder,
    "x-gzip": decoders.GzipDecoder,
    "deflate": decoders.DeflateDecoder,
    "br": decoders.BrotliDecoder,
    "zstd": decoders.ZstdDecoder,
}
_MOST_CODINGS = 10  # each has a window in memory
_PIECE = 64 * 1024


class CodedBodyTooLarge(Exception):
    """The body is, at some stage of its decoding, however little may come of it in the end."""


def decoded(answer: aiohttp.ClientResponse, max_bytes: int) -> "aiohttp.StreamReader | _Decoded":
    """As in a browser, a name that is no coding is ignored. Raises ValueError, as does reading a broken body."""
    listed = ",".join(answer.headers.getall("Content-Encoding", [])).lower().split(",")
    codings = [name for name in map(str.strip, listed) if name in _DECODERS]
    if len(codings) > _MOST_CODINGS:
        raise ValueError("too many content codings")
    # A coding can make a body a little longer, and the limit on the decoded body should be met first.
    return _Decoded(answer.content, codings, 2 * (max_bytes + _PIECE)) if codings else answer.content


class _Decoded:
    """Is read like the stream that it wraps."""

    def __init__(self, stream: aiohttp.StreamReader, codings: list[str], most_bytes: int) -> None:
        self._stream, self._most_bytes = stream, most_bytes
        self._stages = [_DECODERS[name]() for name in reversed(codings)]
        self._taken = [0] * len(codings)
        self._pieces: Iterator[bytes] = iter(())
        self._is_done = False

    def at_eof(self) -> bool:
        return self._is_done

    async def readany(self) -> bytes:
        while not self._is_done:
            try:
                piece = next(self._pieces, None)
                if piece is None and self._stream.at_eof():
                    self._is_done = True
                    for stage, taken in zip(self._stages, self._taken, strict=True):
                        if taken:
                            stage.flush()  # nothing is left in it, but it may know that it was cut short
            except CodedBodyTooLarge:
                raise
            except Exception as error:  # each library has errors of its own
                raise ValueError("broken content coding") from error
            if piece:
                return piece
            if piece is not None:
                await asyncio.sleep(0)  # other downloads, and this one's timeout, go on
            elif not self._is_done:
                self._pieces = self._decode(await self._stream.read(_PIECE), 0)
        return b""

    def _decode(self, data: bytes, at: int) -> Iterator[bytes]:
        """Yields after each step, if only nothing."""
        if at == len(self._stages) or not data:
            yield data
            return
        self._taken[at] += len(data)
        if self._taken[at] > self._most_bytes:
            raise CodedBodyTooLarge
        while piece := self._stages[at].decompress(data, _PIECE):
            yield from self._decode(piece, at + 1)
            data = b""
        yield b""
