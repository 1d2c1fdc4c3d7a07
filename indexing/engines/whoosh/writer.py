"""Applies changes to the index on disk: new segments, deletions, merges, and the commit.

Merging is rebuilding: the pages of small or hollowed segments are read from the store again and join
the new ones. So there is one way into the index, and no history in it.
"""

import asyncio
import math
import re
from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path

import numpy as np

from sitebee.indexing.engines import FORMAT
from sitebee.indexing.engines.formats import OlderIndex
from sitebee.indexing.engines.whoosh import layout
from sitebee.indexing.engines.whoosh.manifest import INDEX_NAME, Manifest, SegmentEntry, read_manifest
from sitebee.indexing.engines.whoosh.permissions import make_folder
from sitebee.indexing.page.content import unpack
from sitebee.indexing.runtime.arrays import Array
from sitebee.indexing.runtime.batches import batches
from sitebee.indexing.runtime.packing import pack
from sitebee.indexing.runtime.workers import Workers
from sitebee.indexing.segment.forward import Forward
from sitebee.indexing.segment.page import PageParcel, PageSize
from sitebee.indexing.store import feed
from sitebee.indexing.store.cursor import Cursor
from sitebee.indexing.store.database import Store

# A page weighs its bytes of text plus PAGE_WEIGHT. The largest segment bounds a builder's memory.
PAGE_WEIGHT = 110
BARE_TITLE_WEIGHT = 170  # for a page with no text
LARGEST_SEGMENT = 36_000_000
SMALLEST_SEGMENT = 200_000
WORTH_A_PROCESS = 1_500_000
MOST_DELETED = 0.2
_RUN_PAGES, _RUN_WEIGHT = 1800, 2_000_000  # read from the store at a time
_OWN_FILE = re.compile(rf"{INDEX_NAME}_\w+\.|_{INDEX_NAME}_(\d+)\.toc")
# Sites are crawled side by side, but the URLs and titles of one site compress best together.
_place = attrgetter("site_id", "id")


class WhooshWriter:
    def __init__(self, store: Store) -> None:
        self._store, self._folder = store, store.options.data_dir / "index"
        self._workers = Workers("sitebee.indexing.engines.whoosh.building", store.options.workers)

    def cursor(self) -> Cursor | None:
        try:
            manifest = read_manifest(self._folder)
            for entry in manifest.segments:
                entry.check(self._folder)
        except (OSError, OlderIndex):
            return None
        if not manifest.has_its_table_of_contents(self._folder) or self._last_generation() > manifest.generation:
            self._commit(manifest.cursor, manifest.segments)
        return manifest.cursor

    def warm_up(self) -> None:
        self._workers.warm_up()

    def close(self) -> None:
        self._workers.close()

    def withdraw(self, page_ids: Sequence[int]) -> bool:
        """A segment whose pages have all become private changes sides. The cursor stays, so an update is still due."""
        manifest, changed = read_manifest(self._folder), np.array(page_ids, np.int64)
        held = [np.delete(self._page_ids(entry), entry.deleted_docs) for entry in manifest.segments]
        if not any(np.isin(own, changed).any() for own in held):
            return False
        incoming = feed.sizes(self._store, page_ids)
        public, private = ([page.id for page in incoming if page.private == side] for side in (False, True))
        not_public = np.setdiff1d(changed, public)
        gone, has_withdrawn = np.setdiff1d(not_public, private), False
        for entry, own in zip(manifest.segments, held, strict=True):
            if np.isin(own, gone if entry.private else not_public).any():
                has_withdrawn, counted = True, entry.deleted_docs
                entry.private = entry.private or bool(np.isin(own, not_public).all())
                self._delete(entry, gone if entry.private else not_public)
                if not _is_hollow(entry):  # or else the update drops it
                    entry.deleted_words = self._deleted_words(entry, counted)
        if has_withdrawn:
            self._store.make_durable()
            self._commit(manifest.cursor, manifest.segments)
        return has_withdrawn and not public

    async def update(self, page_ids: Sequence[int] | None, cursor: Cursor, *, afresh: bool) -> None:
        make_folder(self._folder)
        kept, planned = await asyncio.to_thread(self._plan, page_ids, afresh)
        room = asyncio.Semaphore(max(map(self._builders, planned), default=1))

        async def build(batch: list[PageSize]) -> SegmentEntry | None:
            async with room:
                return await self._build(batch)

        built = await asyncio.gather(*map(build, planned))
        await asyncio.to_thread(self._store.make_durable)
        self._commit(cursor, kept + [entry for entry in built if entry])
        if any(_weight(batch) > LARGEST_SEGMENT / 4 for batch in planned):
            self._workers.close()  # to give their memory back

    def _plan(self, page_ids: Sequence[int] | None, afresh: bool) -> tuple[list[SegmentEntry], list[list[PageSize]]]:
        entries = [] if afresh else read_manifest(self._folder).segments
        counted = {entry.id: entry.deleted_docs for entry in entries}
        live = {entry.id: self._delete(entry, np.array(page_ids, np.int64)) for entry in entries}
        incoming = feed.sizes(self._store, page_ids)
        kept, planned = [], []
        for private in (False, True):
            pages = [page for page in incoming if page.private == private]
            gathered = _weight(pages)
            for entry in sorted((entry for entry in entries if entry.private == private), key=_live_weight):
                # Like carrying in addition: a page is only rewritten when its segment grows by half or more.
                room = min(max(2 * gathered, SMALLEST_SEGMENT), LARGEST_SEGMENT - gathered)
                is_small = gathered and _live_weight(entry) <= room
                if is_small or _is_hollow(entry):
                    found = feed.sizes(self._store, live[entry.id].tolist())
                    pages += (page for page in found if page.private == private)
                    gathered += _live_weight(entry)
                else:
                    kept.append(entry)
            planned += self._split(sorted(pages, key=_place))
        for entry in kept:
            entry.deleted_words = self._deleted_words(entry, counted[entry.id])
        return kept, planned

    def _deleted_words(self, entry: SegmentEntry, counted: Array) -> bytes:
        """With those of the deleted docs that have not been counted yet."""
        if not (docs := np.setdiff1d(entry.deleted_docs, counted, assume_unique=True).tolist()):
            return entry.deleted_words
        from sitebee.indexing.segment.batch import words_of

        words = words_of(Forward.from_buffer(entry.mapped(self._folder, layout.FORWARD)), docs)
        words.update(unpack(entry.deleted_words, dict[str, int]))
        return pack(words)

    def _delete(self, entry: SegmentEntry, page_ids: Array) -> Array:
        """Mark these pages deleted in a segment. Returns the pages it has left."""
        held = self._page_ids(entry)
        gone = np.isin(held, page_ids)
        gone[entry.deleted_docs] = True
        entry.deleted = np.flatnonzero(gone).astype(np.uint32).tobytes()
        return held[~gone]

    def _page_ids(self, entry: SegmentEntry) -> Array:
        return Forward.from_buffer(entry.mapped(self._folder, layout.FORWARD)).column("page_id").astype(np.int64)

    def _builders(self, pages: list[PageSize]) -> int:
        """Bare titles index quickly, but for their weight they take much memory."""
        return self._store.options.workers if any(page.size for page in pages) else 1

    def _split(self, pages: list[PageSize]) -> list[list[PageSize]]:
        """Into equal batches: as few as fit, unless more would keep idle workers busy."""
        total = _weight(pages)
        at_once = max(min(self._builders(pages), total // WORTH_A_PROCESS), 1)
        count = math.ceil(total / LARGEST_SEGMENT / at_once) * at_once
        planned: list[list[PageSize]] = [[] for _ in range(count)]
        reached = 0
        for page in pages:
            planned[reached * count // total].append(page)
            reached += _page_weight(page)
        return [batch for batch in planned if batch]

    async def _build(self, batch: list[PageSize]) -> SegmentEntry | None:
        weight, private = _weight(batch), batch[0].private
        pages = PageParcel()
        # Not in a thread: sqlite3 lets go of the GIL for each row, and passing it to and fro slows a busy crawl.
        for run in batches(batch, _page_weight, _RUN_PAGES, _RUN_WEIGHT):
            pages.add(sorted(feed.load(self._store, [page.id for page in run], private=private), key=_place))
            await asyncio.sleep(0)
        if not pages:
            return None
        if weight < WORTH_A_PROCESS / 2:
            from sitebee.indexing.engines.whoosh.building import build_segment

            return await asyncio.to_thread(build_segment, self._folder, pages, weight, private)
        entry: SegmentEntry = await self._workers.run("build_segment", self._folder, pages, weight, private)
        return entry

    def _commit(self, cursor: Cursor, segments: list[SegmentEntry]) -> None:
        # A run that changes nothing need not load Whoosh.
        from sitebee.indexing.engines.whoosh.table_of_contents import write_table_of_contents

        manifest = Manifest(FORMAT, self._last_generation() + 1, cursor, segments)
        write_table_of_contents(self._folder, manifest)
        manifest.commit(self._folder)
        needed = {entry.path(self._folder, ending).name for entry in segments for ending in entry.files}
        for path in self._own_files():
            if path.name not in needed and path.name != manifest.table_of_contents:
                path.unlink(missing_ok=True)

    def _own_files(self) -> list[Path]:
        return [path for path in self._folder.iterdir() if _OWN_FILE.match(path.name)]

    def _last_generation(self) -> int:
        matches = (_OWN_FILE.fullmatch(path.name) for path in self._own_files())
        return max((int(match[1]) for match in matches if match and match[1]), default=0)


def _page_weight(page: PageSize) -> int:
    return page.size + PAGE_WEIGHT if page.size else BARE_TITLE_WEIGHT


def _weight(pages: list[PageSize]) -> int:
    return sum(map(_page_weight, pages))


def _is_hollow(entry: SegmentEntry) -> bool:
    return len(entry.deleted_docs) > MOST_DELETED * entry.doc_count


def _live_weight(entry: SegmentEntry) -> int:
    return entry.weight * (entry.doc_count - len(entry.deleted_docs)) // entry.doc_count
