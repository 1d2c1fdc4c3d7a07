"""A folder of files, taken down the same path as a crawled site."""

import asyncio
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from crawler.closing import Ending, Stop
from crawler.ledger import Ledger
from crawler.visits import Visit
from indexing.batches import batches
from indexing.extract.source import KINDS_BY_SUFFIX, Reading, Rules
from indexing.fate import Fate
from indexing.scope import Scope
from indexing.store.runs import Outcome
from indexing.urls import page_key, quote_file_name

if TYPE_CHECKING:
    from crawler.session import Session

_JOBS_PER_WORKER = 3
_JOB_FILES, _JOB_BYTES = 32, 500_000


class _File(NamedTuple):
    path: str
    url: str
    size: int = 0
    modified: int = 0  # nanoseconds
    written: int = 0  # ctime, which moves even when a build or a copy puts the old date back
    problem: Reading | None = None

    @property
    def stamp(self) -> str:
        return f"{self.size:x}-{self.modified:x}-{self.written:x}"


async def visit_folder(ledger: Ledger, ending: Ending, session: "Session") -> None:
    site, options = ledger.site, session.store.options
    scope, rules = Scope(site.url, site.options), Rules.of(site.options)
    if not Path(site.folder).is_dir():
        raise Stop(Outcome.FAILED, "The folder is missing.")
    session.parsers.warm_up(1 if ledger.known else None)
    unreadable: list[str] = []
    files = list(_walk(site.folder, site.url, site.folder, str(options.data_dir.resolve()), unreadable))
    if not files and not ending.accept:
        raise Stop(Outcome.FAILED, "The folder is unreadable." if unreadable else "The folder holds no pages.")
    base = page_key(site.url)
    has_new_base = not any(key.startswith(base) for key, page in ledger.kept() if not ledger.is_new(page))
    ending.accept |= has_new_base

    def record(url: str, reading: Reading, file: _File | None = None) -> None:
        day = time.strftime("%Y-%m-%d", time.gmtime(file.modified / 1e9)) if file else ""
        depth = 0 if url.removeprefix(site.url) in ("index.html", "index.htm") else 1
        ledger.record(Visit(url, depth, reading, file.stamp if file else "", day=day))

    def changed_files() -> Iterator[_File]:
        is_filtered = site.options.include or site.options.exclude
        for file in files:
            key = page_key(file.url)
            page = ledger.current(key)
            if is_filtered and scope.refusal(file.url):
                continue
            ledger.reached.add(key)
            if not (page and page.etag == file.stamp and page.url == file.url and ledger.is_readable_as_stored(page)):
                yield file
            elif page.failure is not None:
                ledger.confirm(key, page.depth)

    too_large = Reading(Fate.TOO_LARGE, f"over {options.max_bytes:,} bytes")

    async def read(jobs: Iterator[list[_File]]) -> None:
        for job in jobs:
            problems = [too_large if file.size > options.max_bytes else file.problem for file in job]
            wanted = [(file.path, file.url) for file, problem in zip(job, problems, strict=True) if not problem]
            readings = iter(await session.parsers.read_files(wanted, rules))
            for file, problem in zip(job, problems, strict=True):
                record(file.url, problem or next(readings), file)
            session.summary.visited += len(job)

    # A trip to a worker costs a fifth of what reading a small page does, so several share one.
    jobs = batches(changed_files(), lambda file: file.size, _JOB_FILES, _JOB_BYTES)
    try:
        async with asyncio.TaskGroup() as tasks:
            for _ in range(_JOBS_PER_WORKER * options.workers):
                tasks.create_task(read(jobs))
    except* Exception as errors:
        raise errors.exceptions[0] from None
    for key, page in [entry for entry in ledger.kept() if entry[0] not in ledger.reached]:
        ledger.reached.add(key)
        if page.url.startswith(tuple(unreadable)):
            record(page.url, Reading(Fate.UNREADABLE, "its folder cannot be read"))
        elif refusal := page.url.startswith(site.url) and scope.refusal(page.url):
            record(page.url, Reading(Fate.OUT_OF_SCOPE, refusal))
        else:
            record(page.url, Reading(Fate.NOT_FOUND, "the file is gone"))
    ledger.notes += (f"The folder for {url} cannot be read." for url in unreadable[:5])
    ending.is_complete = True


def _walk(folder: str, url: str, root: str, data_dir: str, unreadable: list[str]) -> Iterator[_File]:
    """Hidden files are left out, and links that lead out of the folder are not followed."""
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except OSError:
        unreadable.append(url)
        return
    for entry in entries:
        if entry.name.startswith(".") or entry.path == data_dir:
            continue
        address = url + quote_file_name(entry.name)
        is_page = entry.name.rpartition(".")[2].lower() in KINDS_BY_SUFFIX
        try:
            if entry.is_symlink() and not Path(entry.path).resolve().is_relative_to(root):
                if is_page or entry.is_dir():
                    yield _File(entry.path, address, problem=Reading(Fate.OUT_OF_SCOPE, "a link out of the folder"))
            elif entry.is_dir(follow_symlinks=False):
                yield from _walk(entry.path, f"{address}/", root, data_dir, unreadable)
            elif is_page and entry.is_file():
                status = entry.stat()
                yield _File(entry.path, address, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        except (OSError, RuntimeError) as error:
            yield _File(entry.path, address, problem=Reading(Fate.UNREADABLE, str(error)))
