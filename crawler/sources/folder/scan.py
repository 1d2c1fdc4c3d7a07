"""A folder of files, taken down the same path as a crawled site."""

import asyncio
import os
import time
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self
from urllib.parse import unquote

from msgspec.structs import replace

from sitebee.crawler.causes import Cause, cause
from sitebee.crawler.parsers import Parsers
from sitebee.crawler.progress import Progress
from sitebee.crawler.sources.folder.body_markers import BodyMarkers
from sitebee.crawler.sources.folder.files import ROBOTS_FILE, File, Folder, Stamp
from sitebee.crawler.sources.folder.index_files import IndexFiles
from sitebee.crawler.sources.folder.rewritten import restamp_rewritten
from sitebee.crawler.sources.version_lists import is_version_list, read_version_lists
from sitebee.crawler.state.refresh_state import RefreshState
from sitebee.crawler.state.run_end import Ending, Stop
from sitebee.crawler.state.site_state import SiteState
from sitebee.crawler.state.visits import Visit
from sitebee.indexing.extract.file_types import FILE_TYPES, KINDS_BY_SUFFIX, suffix_of
from sitebee.indexing.extract.hidden_parts import describe_parts, parts_in
from sitebee.indexing.extract.source import UNMARKED, Extraction, Rules
from sitebee.indexing.page.fate import Fate
from sitebee.indexing.runtime.batches import batches
from sitebee.indexing.store.pages import PageState
from sitebee.indexing.store.runs import Outcome
from sitebee.indexing.urls.identity import directory_of_index, page_key

_JOBS_PER_WORKER = 3
_JOB_FILES, _JOB_BYTES = 32, 500_000
_PROBED_FILES, _PROBED_BYTES = 500, 5_000_000
_FOLDERS_NAMED, _KINDS_NAMED, _LONGEST_SUFFIX = 5, 12, 12
_LONGEST_VERSION_LIST = 200_000
_SAMPLED_PAGES = 50
_MOST_UNDECIDED = 300  # index files that wait in memory for the links to them


async def visit_folder(site_state: SiteState, parsers: Parsers, progress: Progress) -> Ending:
    site = site_state.site
    # Once, so that a link that is repointed meanwhile does not mix two releases.
    root = Path(os.path.realpath(site.folder))
    if not root.is_dir():
        raise Stop(Outcome.FAILED, cause("folder_missing"))
    parsers.warm_up(1 if site_state.known else None)
    try:
        folder = Folder(site, root, site_state.buffer.store.options.data_dir.resolve())
    except OSError as error:
        raise Stop(Outcome.FAILED, cause("folder_robots_unreadable", error=str(error.strerror))) from None
    if not folder.has_pages and not site.accepts_hold:
        if folder.unreadable:
            raise Stop(Outcome.FAILED, cause("folder_unreadable"))
        raise Stop(Outcome.FAILED, cause("folder_empty"), *_unread([file.url for file in folder.files], folder))
    base = page_key(site.url)
    has_new_base = not any(key.startswith(base) for key, page in site_state.kept() if not site_state.is_new(page))
    scan = _Scan(site_state, folder)
    await scan.read_changed_files(parsers, progress)
    scan.record_absent_pages()
    return Ending(
        is_complete=True,
        is_vouched_for=has_new_base,
        notes=list(_notes(site_state, folder)),
        version_lists=_version_lists(site.url, root, folder.support_files),
        patterns=site.scope.matches_among(folder.urls()),
    )


class FolderRefresh:
    """Single files of a folder. A few of its other pages show how the site marks its content and names its indexes."""

    def __init__(self, site_state: RefreshState, parsers: Parsers) -> None:
        self._site_state, self._parsers = site_state, parsers

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        pass

    async def visit(self, url: str) -> None:
        site_state, site = self._site_state, self._site_state.site
        if not (root := Path(os.path.realpath(site.folder))).is_dir():
            raise Stop(Outcome.FAILED, cause("folder_missing"))
        directory = directory_of_index(url) or url.removesuffix("/") + "/"
        urls = [url, directory, f"{directory}index.html", f"{directory}index.htm"]
        others = site_state.load_some(_SAMPLED_PAGES)
        site_state.load(urls)
        ours = set(map(page_key, urls))
        site_state.reached = site_state.known.keys() - ours
        bundles = [
            f"{url[: end + 1]}pagefind/pagefind.js" for end in range(len(site.url) - 1, len(url)) if url[end] == "/"
        ]
        folder = Folder(site, root, site_state.buffer.store.options.data_dir.resolve(), urls + bundles)
        scan = _Scan(site_state, folder, [*others, *(site_state.known[key] for key in ours & site_state.known.keys())])
        await scan.read_changed_files(self._parsers, Progress(is_shown=False))
        scan.record_absent_pages()
        if ours.isdisjoint(site_state.staged) and not folder.files:
            site_state.record(Visit(url, 1, Extraction(Fate.NOT_FOUND, "there is no such file")))

    async def is_sound(self, doubtful: set[str]) -> bool:
        """A build may empty the folder before it fills it."""
        return any(Path(self._site_state.site.folder).iterdir())


class _Scan:
    """Brings the stored pages into line with the files."""

    def __init__(self, site_state: SiteState, folder: Folder, others: Sequence[PageState] = ()) -> None:
        """`others` stand in for the files that a partial walk has not met."""
        self._site_state, self._site, self._folder = site_state, site_state.site, folder
        indexes = (page.url + "index.html" * page.url.endswith("/") for page in others)
        self._index_files = IndexFiles(site_state, {*(file.url for file in folder.files), *indexes})
        self._undecided: deque[tuple[File, Extraction]] = deque()
        self._marked: set[str] = set()  # the URLs of the files with data-pagefind-body
        self._marked_before = {page.url for page in others if Stamp.parse(page.etag).has_body_marker}

    async def read_changed_files(self, parsers: Parsers, progress: Progress) -> None:
        files = [file for file in self._folder.files if self._folder.is_wanted(file.url)]
        await restamp_rewritten(self._site_state, ((f, self._index_files.stored_url(f.url)) for f in files), parsers)
        files = await self._with_body_markers(files, parsers)
        # A trip to a worker costs a fifth of what reading a small page does, so several share one.
        jobs = batches(self._changed_files(files), lambda file: file.size, _JOB_FILES, _JOB_BYTES)
        try:
            async with asyncio.TaskGroup() as tasks:
                for _ in range(_JOBS_PER_WORKER * self._site_state.buffer.store.options.workers):
                    tasks.create_task(self._read(jobs, parsers, progress))
        except* Exception as errors:
            raise errors.exceptions[0] from None
        self._decide(leave=0)

    def record_absent_pages(self) -> None:
        site_state, site = self._site_state, self._site
        for page in [page for key, page in site_state.kept() if key not in site_state.reached]:
            if page.url.startswith(tuple(self._folder.unreadable)):
                reason = Extraction(Fate.UNREADABLE, "its folder cannot be read")
            elif (
                refusal := site.scope.refusal(page.url) if page.url.startswith(site.url) else "the base URL has changed"
            ):
                reason = Extraction(Fate.OUT_OF_SCOPE, refusal)
            elif (present := self._index_files.stored_url(page.url)) != page.url:
                reason = Extraction(Fate.REDIRECT, present)  # the run that moved it was held or cut off
            else:
                reason = _why_absent(page.url, self._folder.left_out)
            self._record(page.url, reason)

    async def _with_body_markers(self, files: list[File], parsers: Parsers) -> list[File]:
        """Settled before any page is read, so that one that is left out is never searchable in between."""
        site_state, urls, changed = self._site_state, set[str](), dict[str, File]()
        for file in files:
            if not file.problem and KINDS_BY_SUFFIX[suffix_of(file.url)] == "html":
                urls.add(file.url)
                page = site_state.current(page_key(self._index_files.stored_url(file.url)))
                stamp = Stamp.parse(page.etag if page and site_state.is_readable_as_stored(page) else "")
                if stamp.file != file.stamp and file.size <= site_state.buffer.store.options.max_bytes:
                    changed[file.path] = file
                elif stamp.has_body_marker:
                    self._marked.add(file.url)
        jobs = batches(changed, lambda path: changed[path].size, _PROBED_FILES, _PROBED_BYTES)
        for paths in await asyncio.gather(*map(parsers.with_pagefind_body, jobs)):
            self._marked.update(changed[path].url for path in paths)
        if not (marked := self._marked | self._marked_before):
            return files
        urls = set(filter(BodyMarkers(self._site, marked, self._folder.support_files).is_required, urls - self._marked))
        return [
            replace(file, publishing=file.publishing._replace(needs_body_marker=True)) if file.url in urls else file
            for file in files
        ]

    def _changed_files(self, files: list[File]) -> Iterator[File]:
        site_state = self._site_state
        for file in files:
            page = site_state.current(key := page_key(url := self._index_files.stored_url(file.url)))
            site_state.reached.add(key)
            if not (
                page
                and page.url == url
                and site_state.is_readable_as_stored(page)
                and Stamp.parse(page.etag).holds_for(file)
            ):
                yield file
            elif file.problem and (page.fate, page.detail) != (file.problem.fate, file.problem.detail):
                yield file  # it is left out for another reason now
            elif page.failure is not None:
                site_state.confirm(key, page.depth)

    async def _read(self, jobs: Iterator[list[File]], parsers: Parsers, progress: Progress) -> None:
        most_bytes, rules = self._site_state.buffer.store.options.max_bytes, Rules.of(self._site.options)
        too_large = Extraction(Fate.TOO_LARGE, f"over {most_bytes:,} bytes")
        for job in jobs:
            problems = [too_large if file.size > most_bytes else file.problem for file in job]
            wanted = [
                (file.path, file.url, file.publishing)
                for file, problem in zip(job, problems, strict=True)
                if not problem
            ]
            extractions = iter(await parsers.read_files(wanted, rules))
            for file, problem in zip(job, problems, strict=True):
                self._take(file, problem or next(extractions))
            progress.visited += len(job)

    def _take(self, file: File, extraction: Extraction) -> None:
        if extraction.document:
            self._index_files.observe(extraction.document)
        if url := self._index_files.certain_url(file.url, extraction):
            self._record(url, extraction, file)
        else:
            self._undecided.append((file, extraction))
            self._decide(leave=_MOST_UNDECIDED)

    def _decide(self, leave: int) -> None:
        while len(self._undecided) > leave:
            file, extraction = self._undecided.popleft()
            self._record(self._index_files.likeliest_url(file.url), extraction, file)

    def _record(self, url: str, extraction: Extraction, file: File | None = None) -> None:
        site_state = self._site_state
        is_dated = file and extraction.document and FILE_TYPES[extraction.document.type].has_file_date
        day = time.strftime("%Y-%m-%d", time.gmtime(file.modified / 1e9)) if file and is_dated else ""
        depth = 0 if url.removeprefix(self._site.url) in ("", "index.html", "index.htm") else 1
        if (
            file
            and url != (earlier := self._index_files.stored_url(file.url))
            and site_state.current(page_key(earlier))
        ):
            site_state.record(Visit(earlier, depth, Extraction(Fate.REDIRECT, url)))
        site_state.reached.add(page_key(url))
        expiry = extraction.document and extraction.fate is Fate.INDEXED and extraction.document.unavailable_after
        until = extraction.starts_at or expiry or 0
        stamp = Stamp.of(file)._replace(has_body_marker=file.url in self._marked, until=until) if file else ""
        site_state.record(Visit(url, depth, extraction, str(stamp), day=day))


def _version_lists(base: str, folder: Path, support_files: list[str]) -> dict[str, dict[str, bool]]:
    """Only those that the walk met, so a link out of the folder is not followed."""
    bodies = {}
    for url in filter(is_version_list, support_files):
        with suppress(OSError), (folder / unquote(url.removeprefix(base))).open("rb") as file:
            bodies[url] = file.read(_LONGEST_VERSION_LIST)
    return read_version_lists(bodies).defaults


def _why_absent(url: str, left_out: dict[str, Extraction]) -> Extraction:
    if url.endswith(f"/{ROBOTS_FILE}"):
        return Extraction(Fate.UNPUBLISHED, "it holds rules for crawlers")
    parents = (url[: end + 1] for end, character in enumerate(url) if character == "/")
    gone = Extraction(Fate.NOT_FOUND, "the file is gone")
    return next((left_out[parent] for parent in parents if parent in left_out), gone)


def _notes(site_state: SiteState, folder: Folder) -> Iterator[Cause]:
    yield from (cause("subfolder_unreadable", url=url) for url in folder.unreadable[:_FOLDERS_NAMED])
    if folders := [url for url in folder.left_out if page_key(url) in site_state.reached]:
        names = ", ".join(unquote(url.removeprefix(site_state.site.url)) for url in folders[:_FOLDERS_NAMED])
        yield cause("folders_left_out", count=len(folders), names=names + ", ..." * (len(folders) > _FOLDERS_NAMED))
    current = (site_state.known | site_state.staged).items()
    pages = [
        page for key, page in current if (page.detail or page.fate is Fate.UNSUPPORTED) and key in site_state.reached
    ]
    yield from _unread([page.url for page in pages if page.fate is Fate.UNSUPPORTED], folder)
    if unmarked := [page.url for page in pages if page.detail == UNMARKED]:
        path = unquote(min(unmarked).removeprefix(site_state.site.url)) or "index.html"
        yield cause("unmarked_pages", count=len(unmarked), path=path)
    if parts := sum((parts_in(page.detail) for page in pages if page.detail), Counter[str]()):
        yield cause("parts_left_out", reason=describe_parts(parts))


def _unread(urls: list[str], folder: Folder) -> list[Cause]:
    """Empty when there is nothing to tell."""
    suffixes = (unquote(suffix_of(url)) for url in urls)
    kinds = Counter(suffix if len(suffix) <= _LONGEST_SUFFIX else "" for suffix in suffixes)
    commonest = sorted(kinds.items(), key=lambda kind: (-kind[1], not kind[0], kind[0]))[:_KINDS_NAMED]
    counts = [
        cause("files_of_type" if kind else "files_without_suffix", count=count, suffix=kind)
        for kind, count in commonest
    ]
    if others := len(urls) - sum(count for _, count in commonest):
        counts.append(cause("files_of_other_types", count=others))
    if support_files := sum(map(folder.is_wanted, folder.support_files)):
        counts.append(cause("support_files", count=support_files))
    return [cause("files_unread", kinds=counts)] if counts else []
