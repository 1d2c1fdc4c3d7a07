"""Compact bytes for stored values, and hashes that are the same in every process."""

import threading
from hashlib import blake2b

import msgspec
import zstandard


class _Codecs(threading.local):
    """A zstd context is costly to make and not safe to share between threads."""

    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor(level=1)
        self.decompressor = zstandard.ZstdDecompressor()


_codecs = _Codecs()


def compress(data: bytes) -> bytes:
    return _codecs.compressor.compress(data)


def decompress(data: bytes | memoryview) -> bytes:
    return _codecs.decompressor.decompress(data)


def pack(value: object) -> bytes:
    return compress(msgspec.msgpack.encode(value))


def hash64(data: bytes) -> int:
    """Signed, to fit a database integer."""
    return int.from_bytes(blake2b(data, digest_size=8).digest(), signed=True)
