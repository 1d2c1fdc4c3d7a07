"""The worker processes that extract documents from bytes."""

from collections.abc import Sequence
from contextlib import suppress

from sitebee.indexing.extract.source import Extraction, Publishing, Rules, Source
from sitebee.indexing.page.fate import Fate
from sitebee.indexing.runtime.workers import JobFailed, Workers

PARSE_SECONDS = 120
PARSE_MEMORY = 2 * 2**30


class Parsers(Workers):
    def __init__(self, size: int) -> None:
        super().__init__(
            "sitebee.indexing.extract.extractor", size, queued=8, seconds=PARSE_SECONDS, memory=PARSE_MEMORY
        )

    async def read(self, source: Source) -> Extraction:
        return await self._read_one("read", source)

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
