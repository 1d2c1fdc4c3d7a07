"""Where response bodies are, from their first byte until they have been parsed: one budget for the process.

A body arrives in memory if it is small and there is space, and otherwise in a temporary file. So a slow download
holds nothing that others wait for, and no server is kept waiting for our parsers. Once it is whole, a body waits
for a share of memory that covers its parsing.
"""

import shutil
import tempfile
from collections import OrderedDict
from collections.abc import Hashable
from contextlib import suppress
from pathlib import Path
from typing import IO, Generic, Self, TypeVar

from sitebee.crawler.fetch.byte_budget import Budget, Share

LARGE_BODY = 2**20
_ARRIVING, _SMALL, _LARGE, _RENDERED = (megabytes * 2**20 for megabytes in (32, 96, 256, 128))
_LARGEST_SMALL_COST = _SMALL // 8
_DISK, _LEAST_DISK_SHARE = 4 * 2**30, 8 * 2**20  # the least share bounds the number of open files
# Memory that parsing takes for each byte of a body. A PDF is only copied: here, to a pickle, and twice in a worker.
_PDF_COST, _TEXT_COST, _PACKED_COST = 4, 16, 128
_PACKED = (b"\x1f\x8b", b"PK")  # a gzipped sitemap, or an Office file

T = TypeVar("T")


class NoDiskSpace(Exception):
    pass


class BodyBudget:
    """Small pages, large bodies and pages for the browser queue apart, so that none waits for a slower kind."""

    def __init__(self, folder: Path) -> None:
        """The system's temporary folder is the second choice, since it is often memory."""
        self.folder = str(folder) if folder.is_dir() else tempfile.gettempdir()
        self.arriving, self.small, self.large, self.rendered = map(Budget, (_ARRIVING, _SMALL, _LARGE, _RENDERED))
        self.disk = Budget(min(_DISK, shutil.disk_usage(self.folder).free // 2))


class Room(Share):
    """The memory for one parsed body at a time, until the `with` block ends."""

    __slots__ = ("renders",)

    def __init__(self, *, renders: bool = False) -> None:
        super().__init__()
        self.renders = renders

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.shrink(0)


class Body:
    """One body as it arrives. Without a `room` it is used at once and not parsed, so it waits for none."""

    def __init__(self, budget: BodyBudget, room: Room | None) -> None:
        self.size = 0
        self._budget, self._room = budget, room
        self._chunks: list[bytes] = []
        self._file: IO[bytes] | None = None
        self._in_memory, self._on_disk, self._is_packed = 0, Share(), False

    def add(self, chunk: bytes) -> None:
        if self.size < 2:
            self._is_packed = (self.read() + chunk[:2]).startswith(_PACKED)
        self.size += len(chunk)
        if not self._file and self.size <= LARGE_BODY and self._budget.arriving.try_take(len(chunk)):
            self._chunks.append(chunk)
            self._in_memory = self.size
            return
        try:
            self._file = self._file or tempfile.TemporaryFile(dir=self._budget.folder)  # noqa: SIM115
            self._file.writelines([*self._chunks, chunk])
            self._file.flush()
        except OSError as error:
            raise NoDiskSpace(error.strerror) from None
        self._free_memory()

    def needs_disk(self, kind: str | None, expected: int) -> bool:
        """Never for a page for the browser: the pages ahead of it may need its connection for their scripts."""
        return max(self.size, expected) > LARGE_BODY and not self._on_disk.size and not self._is_rendered(kind)

    async def wait_for_disk(self, most: int) -> None:
        """All that it may need is taken at once, so that bodies that are half there never wait for each other."""
        await self._on_disk.take(self._budget.disk, max(most, _LEAST_DISK_SHARE))

    def may_wait_long(self, kind: str | None) -> bool:
        return self.size > LARGE_BODY or self._queue(kind) is not self._budget.small

    async def wait_for_room(self, kind: str | None) -> None:
        self._on_disk.shrink(max(self.size, _LEAST_DISK_SHARE))
        if self._room and self.size:
            await self._room.take(self._queue(kind), self._cost(kind))

    def read(self) -> bytes:
        if not self._file:
            return b"".join(self._chunks)
        self._file.seek(0)
        return self._file.read()

    def clear(self) -> None:
        self._free_memory()
        self._on_disk.shrink(0)
        if self._file:
            with suppress(OSError):  # it tries a failed write again
                self._file.close()
        self.size, self._file = 0, None

    def _free_memory(self) -> None:
        self._budget.arriving.give_back(self._in_memory)
        self._chunks, self._in_memory = [], 0

    def _cost(self, kind: str | None) -> int:
        return self.size * (_PDF_COST if kind == "pdf" else _PACKED_COST if self._is_packed else _TEXT_COST)

    def _is_rendered(self, kind: str | None) -> bool:
        return bool(self._room and self._room.renders and kind == "html")

    def _queue(self, kind: str | None) -> Budget:
        if self._is_rendered(kind):
            return self._budget.rendered
        return self._budget.small if self._cost(kind) <= _LARGEST_SMALL_COST else self._budget.large


class BodyCache(Generic[T]):
    """Keeps what was used last, up to a number of bytes."""

    def __init__(self, limit: int) -> None:
        self._free = limit
        self._kept: OrderedDict[Hashable, tuple[T, int]] = OrderedDict()

    def get(self, key: Hashable) -> T | None:
        if key not in self._kept:
            return None
        self._kept.move_to_end(key)
        return self._kept[key][0]

    def put(self, key: Hashable, value: T, size: int) -> None:
        if key not in self._kept:
            self._kept[key], self._free = (value, size), self._free - size
        while self._free < 0:
            self._free += self._kept.popitem(last=False)[1][1]
