"""Where response bodies are, from their first byte until they have been parsed: one budget for the process.

A body arrives in memory if it is small and there is space, and otherwise in a temporary file. So a slow download
holds nothing that others wait for, and no server is kept waiting for our parsers. Once it is whole, a body waits
for a share of memory that covers its parsing.
"""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO

from sitebee.crawler.fetch.wire.byte_budget import Budget, Share
from sitebee.indexing.extract.file_types import GZIP_START, ZIP_START

LARGE_BODY = 2**20
_ARRIVING, _SMALL, _LARGE, _RENDERED = (megabytes * 2**20 for megabytes in (32, 96, 256, 128))
_LARGEST_SMALL_COST = _SMALL // 8
_DISK, _LEAST_DISK_SHARE = 4 * 2**30, 8 * 2**20  # the least share bounds the number of open files
# Memory that parsing takes for each byte of a body. A PDF is only copied: here, to a pickle, and twice in a worker.
_PDF_COST, _TEXT_COST, _PACKED_COST = 4, 16, 128
_PACKED = (GZIP_START, ZIP_START)  # a gzipped sitemap, or an Office file


class NoDiskSpace(Exception):
    pass


class BodyBudget:
    """Small pages, large bodies and pages for the browser queue apart, so that none waits for a slower kind."""

    def __init__(self, folder: Path) -> None:
        """The system's temporary folder is the second choice, since it is often memory."""
        self.folder = str(folder) if folder.is_dir() else tempfile.gettempdir()
        self.arriving, self.small, self.large, self.rendered = map(Budget, (_ARRIVING, _SMALL, _LARGE, _RENDERED))
        self.disk = Budget(min(_DISK, shutil.disk_usage(self.folder).free // 2))

    def claim(self, start: bytes, size: int, kind: str | None, *, renders: bool) -> tuple[Budget, int]:
        """Where a body with these first bytes queues for the memory to be parsed in, and for how much."""
        cost = size * (_PDF_COST if kind == "pdf" else _PACKED_COST if start.startswith(_PACKED) else _TEXT_COST)
        if renders and kind == "html":
            return self.rendered, cost
        return self.small if cost <= _LARGEST_SMALL_COST and size <= LARGE_BODY else self.large, cost


class Body:
    """One body as it arrives."""

    def __init__(self, budget: BodyBudget) -> None:
        self.size = 0
        self._budget = budget
        self._chunks: list[bytes] = []
        self._file: IO[bytes] | None = None
        self._in_memory, self._on_disk = 0, Share()

    def add(self, chunk: bytes) -> None:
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

    def needs_disk(self, expected: int) -> bool:
        return max(self.size, expected) > LARGE_BODY and not self._on_disk.size

    async def wait_for_disk(self, most: int) -> None:
        """All that it may need is taken at once, so that bodies that are half there never wait for each other."""
        await self._on_disk.take(self._budget.disk, max(most, _LEAST_DISK_SHARE))

    def finish(self) -> None:
        """No more will come."""
        self._on_disk.shrink(max(self.size, _LEAST_DISK_SHARE))

    def start(self, length: int) -> bytes:
        if not self._file:
            return (self._chunks[0] if self._chunks and len(self._chunks[0]) >= length else self.read())[:length]
        self._file.seek(0)
        start = self._file.read(length)
        self._file.seek(self.size)
        return start

    def read(self) -> bytes:
        return self.start(self.size) if self._file else b"".join(self._chunks)

    def close(self) -> None:
        """Leaves it empty."""
        self._free_memory()
        self._on_disk.shrink(0)
        if self._file:
            with suppress(OSError):  # it tries a failed write again
                self._file.close()
        self.size, self._file = 0, None

    def _free_memory(self) -> None:
        self._budget.arriving.give_back(self._in_memory)
        self._chunks, self._in_memory = [], 0
