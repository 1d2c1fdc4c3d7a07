"""The worker processes that extract documents from bytes."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from sitebee.indexing.extract.source import Extraction, Publishing, Rules, Source
from sitebee.indexing.page.fate import Fate
from sitebee.indexing.runtime.workers import JobFailed, Workers

PARSE_SECONDS = 120
PARSE_MEMORY = 2 * 2**30
_SMALL_PAGE = 8192  # bytes. Sending one to a worker costs about as much as reading it
_SMALL_PAGES_PER_JOB = 32

_Waiting = list[tuple[Source, asyncio.Future[Extraction]]]


class Parsers(Workers):
    def __init__(self, size: int) -> None:
        super().__init__(
            "sitebee.indexing.extract.extractor", size, queued=8, seconds=PARSE_SECONDS, memory=PARSE_MEMORY
        )
        self._waiting: _Waiting = []
        self._batches: set[asyncio.Task[list[Extraction]]] = set()

    def close(self) -> None:
        for batch in self._batches:
            batch.cancel()
        self._waiting = []
        super().close()

    async def read(self, source: Source) -> Extraction:
        """Small pages that arrive in one turn of the event loop share a job."""
        if source.kind != "html" or len(source.body) > _SMALL_PAGE:
            return await self._read_one("read", source)
        if not 0 < len(self._waiting) < _SMALL_PAGES_PER_JOB:
            self._waiting = []
            self._batches.add(batch := asyncio.create_task(self._read_batch(self._waiting)))
            batch.add_done_callback(partial(self._end_batch, self._waiting))
        extraction: asyncio.Future[Extraction] = asyncio.get_running_loop().create_future()
        self._waiting.append((source, extraction))
        return await extraction

    async def read_sources(self, sources: list[Source]) -> list[Extraction]:
        return await self._read_each("read_sources", "read", [(source,) for source in sources])

    async def read_files(self, files: list[tuple[str, str, Publishing]], rules: Rules) -> list[Extraction]:
        """Paths, their URLs, and the terms on which they are published."""
        return await self._read_each(
            "read_files", "read_file", [(path, url, rules, terms) for path, url, terms in files]
        )

    async def are_unchanged(self, files: list[tuple[str, str, int]], rules: Rules) -> list[bool]:
        """For paths, their URLs, and the digests that they had."""
        with suppress(JobFailed):
            verdicts: list[bool] = await self.run("are_unchanged", files, rules)
            return verdicts
        return [False] * len(files)

    async def with_pagefind_body(self, paths: list[str]) -> list[str]:
        with suppress(JobFailed):
            marked: list[str] = await self.run("with_pagefind_body", paths)
            return marked
        return [found for path in paths for found in await self.with_pagefind_body([path])] if len(paths) > 1 else []

    async def _read_batch(self, waiting: _Waiting) -> list[Extraction]:
        if self._waiting is waiting:
            self._waiting = []
        return await self.read_sources([source for source, _ in waiting])

    def _end_batch(self, waiting: _Waiting, batch: asyncio.Task[list[Extraction]]) -> None:
        self._batches.remove(batch)
        for number, (_, extraction) in enumerate(waiting):
            if batch.cancelled() or extraction.cancelled():
                extraction.cancel()
            elif error := batch.exception():
                extraction.set_exception(error)
            else:
                extraction.set_result(batch.result()[number])

    async def _read_each(self, together: str, alone: str, calls: Sequence[tuple[object, ...]]) -> list[Extraction]:
        """In one job. If that fails they go one by one, so that a bad page costs only itself."""
        if len(calls) > 1:
            with suppress(JobFailed):
                extractions: list[Extraction] = await self.run(together, calls)
                return extractions
        return [await self._read_one(alone, *arguments) for arguments in calls]

    async def _read_one(self, function: str, *arguments: object) -> Extraction:
        try:
            extraction: Extraction = await self.run(function, *arguments)
        except JobFailed as error:
            return Extraction(Fate.UNREADABLE, str(error))
        return extraction
