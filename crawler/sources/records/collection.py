"""Adds records to a collection, and removes them. They are read, decided on and written as any other page is."""

import asyncio
import pickle
import time
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from sitebee.crawler.parsers import Parsers
from sitebee.crawler.report import Report
from sitebee.crawler.sources.records.notation import Notations
from sitebee.crawler.sources.records.record import BadRecord, Given, Record, checked, record_url
from sitebee.crawler.sources.records.writer import CollectionWriter
from sitebee.indexing.extract.source import Extraction, Rules
from sitebee.indexing.indexer import embed_missing, update_index
from sitebee.indexing.page.document import Document
from sitebee.indexing.page.fate import Fate
from sitebee.indexing.runtime.batches import batches
from sitebee.indexing.runtime.event_loop import run_to_end
from sitebee.indexing.store.collections import add_collection, check_name, find_collection
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.sites import checked_base_url
from sitebee.settings import InputError
from sitebee.settings.options import Options

_BATCH_RECORDS, _BATCH_BYTES = 250, 1_000_000
_SPOOL_IN_MEMORY = 8 * 2**20
_MOST_NAMED = 1000
_KEYS_NAMED = 20
_OPTIONS = ("public", "keep", "drop")

_Batch = list[tuple[str, Record]]  # each with its place


class _Problems:
    """Counts them all, and names the first."""

    def __init__(self) -> None:
        self.count, self._named = 0, list[str]()

    def add(self, place: str, cause: object) -> None:
        self.count += 1
        if self.count <= _MOST_NAMED:
            self._named.append(f"{place}: {cause}")

    def lines(self) -> list[str]:
        more = self.count - len(self._named)
        return [*self._named, f"And {more:,} more bad records."] if more else self._named


def add_to_collection(
    options: Options,
    name: str,
    records: Iterable[Given],
    base_url: str | None,
    site_options: Mapping[str, Any],
    *,
    verbose: bool = False,
) -> Report:
    """The records are all taken first, in the caller's thread, since they may come from a database cursor."""
    check_name(name)
    if others := sorted(name for name, value in site_options.items() if value is not None and name not in _OPTIONS):
        raise InputError(f"{', '.join(others)}: a collection takes only the site options {', '.join(_OPTIONS)}.")
    started, base_url = time.time(), base_url and checked_base_url(base_url)
    problems, unknown_keys, notations = _Problems(), dict[str, None](), Notations()

    def good_records() -> Iterator[tuple[str, Record]]:
        for place, values in records:
            try:
                record = checked(values, base_url, options.max_bytes)
            except BadRecord as error:
                problems.add(place, error)
            else:
                if len(unknown_keys) < _KEYS_NAMED:
                    unknown_keys.update(dict.fromkeys(record.unknown_keys))
                notations.learn(record)
                yield place, record

    with SpooledTemporaryFile(_SPOOL_IN_MEMORY) as spool, closing(Parsers(options.workers)) as parsers:
        parsers.warm_up(1)
        for batch in batches(good_records(), lambda entry: len(entry[1].source.body), _BATCH_RECORDS, _BATCH_BYTES):
            pickle.dump(batch, spool)
        spool.seek(0)
        with Store(options, create=True) as store:
            writer = CollectionWriter(store, add_collection(store, name, site_options))
            try:
                run_to_end(_read_and_write(_spooled(spool), parsers, writer, problems, notations))
            finally:
                parsers.close()
                report = writer.finish(started, problems.count, problems.lines())
                # Records must not wait for a pass over some large site that has had a page refreshed.
                update_index(store, with_signals=bool(site_options))
            notes, warnings = run_to_end(embed_missing(store, verbose=verbose))
    note = f"Keys that were not indexed: {', '.join(unknown_keys)}. To keep one, put it under `fields`."
    return replace(
        report,
        notes=[note, *notes] if unknown_keys else notes,
        problems=report.problems + warnings,
        seconds=time.time() - started,
    )


def remove_from_collection(options: Options, name: str, given_urls: list[str], base_url: str | None) -> Report:
    started, base_url = time.time(), base_url and checked_base_url(base_url)
    problems, urls = _Problems(), []
    for number, given in enumerate(given_urls, 1):
        try:
            urls.append(record_url(given, base_url))
        except BadRecord as error:
            problems.add(f"URL {number}", error)
    with Store(options) as store:
        writer = CollectionWriter(store, find_collection(store, name))
        writer.delete(urls)
        report = writer.finish(started, problems.count, problems.lines())
        update_index(store, with_signals=False)
    return replace(report, seconds=time.time() - started)


def _spooled(spool: IO[bytes]) -> Iterator[_Batch]:
    with suppress(EOFError):
        while True:
            yield pickle.load(spool)


async def _read_and_write(
    waiting: Iterator[_Batch], parsers: Parsers, writer: CollectionWriter, problems: _Problems, notations: Notations
) -> None:
    """Several batches are read at once, but they are written in order, so that the last record for a URL wins."""
    rules = Rules.of(writer.site.options)
    under_way: deque[tuple[_Batch, asyncio.Task[list[Extraction]]]] = deque()

    async def write_oldest() -> None:
        batch, task = under_way.popleft()
        pages = []
        for (place, record), extraction in zip(batch, await task, strict=True):
            if extraction.fate in (Fate.UNREADABLE, Fate.TOO_LARGE):
                problems.add(place, f"it cannot be read: {extraction.detail} ({record.source.url})")
            else:
                pages.append((record.source.url, _as_given(record, extraction, notations)))
        writer.write(pages)

    for batch in waiting:
        sources = [record.source._replace(rules=rules) for _, record in batch]
        under_way.append((batch, asyncio.create_task(parsers.read_sources(sources))))
        if len(under_way) > 2 * writer.store.options.workers:
            await write_oldest()
    while under_way:
        await write_oldest()


def _as_given(record: Record, extraction: Extraction, notations: Notations) -> Extraction:
    """What a record says outranks what its body says. Only a body that asks not to be indexed keeps it out."""
    is_bare = extraction.fate is not Fate.INDEXED
    if extraction.fate in (Fate.NOINDEX, Fate.UNPUBLISHED, Fate.EXPIRED) or (
        is_bare and not (record.title or record.description)
    ):
        return Extraction(extraction.fate, extraction.detail)
    read = extraction.document or Document(record.source.url)
    given = {
        key: value
        for key in ("title", "description", "published", "modified", "language", "image")
        if (value := getattr(record, key))
    }
    fields = read.fields | notations.clear_fields(record, record.language or read.language)
    # A record's URL is its own, and a file's type would hide it among the downloads.
    return Extraction(Fate.INDEXED, document=replace(read, **given, fields=fields, canonical="", type="html"))
