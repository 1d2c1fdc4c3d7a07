"""A folder of files, taken down the same path as a crawled site."""

import asyncio
import os
import time
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from sitebee.crawler.parsers import Parsers
from sitebee.crawler.progress import Progress
from sitebee.crawler.sources.folder.files import ROBOTS_FILE, File, Folder
from sitebee.crawler.sources.folder.index_files import IndexFiles
from sitebee.crawler.sources.folder.unread import describe_unread
from sitebee.crawler.sources.version_lists import FILE_NAME, likely_roots, read_version_list
from sitebee.crawler.state.run_end import Ending, Stop
from sitebee.crawler.state.site_state import SiteState
from sitebee.crawler.state.visits import Visit
from sitebee.indexing.batches import batches
from sitebee.indexing.extract.hidden_parts import describe_parts, parts_in
from sitebee.indexing.extract.source import Extraction, Rules
from sitebee.indexing.fate import Fate
from sitebee.indexing.scope import Scope
from sitebee.indexing.store.runs import Outcome
from sitebee.indexing.urls import page_key

_JOBS_PER_WORKER = 3
_JOB_FILES, _JOB_BYTES = 32, 500_000
_FOLDERS_NAMED = 5
_MOST_UNDECIDED = 300  # index files that wait in memory for the links to them


async def visit_folder(site_state: SiteState, parsers: Parsers, progress: Progress, *, accept: bool) -> Ending:
    site, options = site_state.site, site_state.buffer.store.options
    scope, rules = Scope(site.url, site.options), Rules.of(site.options)
    is_filtered = site.options.include or site.options.exclude
    # Once, so that a link that is repointed meanwhile does not mix two releases.
    root = Path(os.path.realpath(site.folder))
    if not root.is_dir():
        raise Stop(Outcome.FAILED, "The folder is missing.")
    parsers.warm_up(1 if site_state.known else None)
    try:
        folder = Folder(site, root, options.data_dir.resolve())
    except OSError as error:
        raise Stop(Outcome.FAILED, f"The folder's robots.txt cannot be read ({error.strerror}).") from None
    files, unreadable = folder.files, folder.unreadable
    left_out = {file.url: file.problem for file in files if file.problem and file.url.endswith("/")}
    support_files = sum(not (is_filtered and scope.refusal(url, any_type=True)) for url in folder.support_files)
    if not folder.has_pages and not accept:
        no_pages = f"The folder holds no pages. {describe_unread([file.url for file in files], support_files)}"
        raise Stop(Outcome.FAILED, "The folder is unreadable." if unreadable else no_pages.strip())
    base = page_key(site.url)
    has_new_base = not any(key.startswith(base) for key, page in site_state.kept() if not site_state.is_new(page))

    index_files = IndexFiles(site_state, (file.url for file in files))
    undecided: deque[tuple[File, Extraction]] = deque()

    def record(url: str, extraction: Extraction, file: File | None = None) -> None:
        # A build or a checkout writes every page anew, so only a document's own file says when it changed.
        is_dated = file and extraction.document and extraction.document.type not in ("html", "markdown")
        day = time.strftime("%Y-%m-%d", time.gmtime(file.modified / 1e9)) if file and is_dated else ""
        depth = 0 if url.removeprefix(site.url) in ("", "index.html", "index.htm") else 1
        if file and url != (earlier := index_files.stored_url(file.url)) and site_state.current(page_key(earlier)):
            site_state.record(Visit(earlier, depth, Extraction(Fate.REDIRECT, url)))
        site_state.reached.add(page_key(url))
        site_state.record(Visit(url, depth, extraction, file.stamp if file else "", day=day))

    def take(file: File, extraction: Extraction) -> None:
        if extraction.document:
            index_files.observe(extraction.document)
        if url := index_files.certain_url(file.url, extraction):
            record(url, extraction, file)
        else:
            undecided.append((file, extraction))
            decide(_MOST_UNDECIDED)

    def decide(leave: int) -> None:
        while len(undecided) > leave:
            file, extraction = undecided.popleft()
            record(index_files.likeliest_url(file.url), extraction, file)

    def changed_files() -> Iterator[File]:
        for file in files:
            key = page_key(url := index_files.stored_url(file.url))
            page = site_state.current(key)
            if is_filtered and scope.refusal(file.url, any_type=True):
                continue
            site_state.reached.add(key)
            if not (page and page.etag == file.stamp and page.url == url and site_state.is_readable_as_stored(page)):
                yield file
            elif file.problem and (page.fate, page.detail) != (file.problem.fate, file.problem.detail):
                yield file  # it is left out for another reason now
            elif page.failure is not None:
                site_state.confirm(key, page.depth)

    too_large = Extraction(Fate.TOO_LARGE, f"over {options.max_bytes:,} bytes")

    async def read(jobs: Iterator[list[File]]) -> None:
        for job in jobs:
            problems = [too_large if file.size > options.max_bytes else file.problem for file in job]
            wanted = [(file.path, file.url) for file, problem in zip(job, problems, strict=True) if not problem]
            extractions = iter(await parsers.read_files(wanted, rules))
            for file, problem in zip(job, problems, strict=True):
                take(file, problem or next(extractions))
            progress.visited += len(job)

    # A trip to a worker costs a fifth of what reading a small page does, so several share one.
    jobs = batches(changed_files(), lambda file: file.size, _JOB_FILES, _JOB_BYTES)
    try:
        async with asyncio.TaskGroup() as tasks:
            for _ in range(_JOBS_PER_WORKER * options.workers):
                tasks.create_task(read(jobs))
    except* Exception as errors:
        raise errors.exceptions[0] from None
    decide(0)
    for key, page in [entry for entry in site_state.kept() if entry[0] not in site_state.reached]:
        site_state.reached.add(key)
        if page.url.startswith(tuple(unreadable)):
            record(page.url, Extraction(Fate.UNREADABLE, "its folder cannot be read"))
        elif refusal := scope.refusal(page.url) if page.url.startswith(site.url) else "the base URL has changed":
            record(page.url, Extraction(Fate.OUT_OF_SCOPE, refusal))
        elif (present := index_files.stored_url(page.url)) != page.url:  # the run that moved it was held or cut off
            record(page.url, Extraction(Fate.REDIRECT, present))
        else:
            record(page.url, _why_absent(page.url, left_out))
    notes = [f"The folder for {url} cannot be read." for url in unreadable[:_FOLDERS_NAMED]]
    folders = [url for url in left_out if page_key(url) in site_state.reached]
    notes += _notes_on_what_is_left_out(site_state, folders, support_files)
    version_lists = _version_lists(site_state, root, folder.support_files)
    return Ending(is_complete=True, is_vouched_for=has_new_base, notes=notes, version_lists=version_lists)


def _version_lists(site_state: SiteState, folder: Path, support_files: list[str]) -> dict[str, dict[str, bool]]:
    """Only those that the walk met, so a link out of the folder is not followed."""
    base, lists = site_state.site.url, {}
    met = {url.removesuffix(FILE_NAME) for url in support_files if url.endswith(f"/{FILE_NAME}")}
    for root in dict.fromkeys([base, *likely_roots(page.url for _, page in site_state.kept())] if met else ()):
        path = folder / unquote(root.removeprefix(base)) / FILE_NAME
        with suppress(OSError):
            if root in met and (listed := read_version_list(path.read_bytes()).defaults):
                lists[root] = listed
    return lists


def _why_absent(url: str, left_out: dict[str, Extraction]) -> Extraction:
    if url.endswith(f"/{ROBOTS_FILE}"):
        return Extraction(Fate.UNPUBLISHED, "it holds rules for crawlers")
    parents = (url[: end + 1] for end, character in enumerate(url) if character == "/")
    gone = Extraction(Fate.NOT_FOUND, "the file is gone")
    return next((left_out[parent] for parent in parents if parent in left_out), gone)


def _notes_on_what_is_left_out(site_state: SiteState, folders: list[str], support_files: int) -> Iterator[str]:
    if folders:
        names = ", ".join(unquote(url.removeprefix(site_state.site.url)) for url in folders[:_FOLDERS_NAMED])
        yield (
            f"Folders left out: {len(folders):,} ({names}{', ...' * (len(folders) > _FOLDERS_NAMED)}). "
            "To index one with the rest, use --include NAME --include /."
        )
    current = (site_state.known | site_state.staged).items()
    pages = [
        page for key, page in current if (page.detail or page.fate is Fate.UNSUPPORTED) and key in site_state.reached
    ]
    if unread := describe_unread([page.url for page in pages if page.fate is Fate.UNSUPPORTED], support_files):
        yield unread
    if parts := sum((parts_in(page.detail) for page in pages if page.detail), Counter[str]()):
        yield f"Parts of files {describe_parts(parts)}."
