"""Follows the index on disk, and hands out a snapshot of its latest commit, or none at all."""

import os
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sitebee.indexing.engines import HiddenPages, IndexUnavailable
from sitebee.indexing.engines.whoosh import layout
from sitebee.indexing.engines.whoosh.decoding import TermReader
from sitebee.indexing.engines.whoosh.manifest import MANIFEST, DamagedFile, Manifest, SegmentEntry, read_manifest
from sitebee.indexing.engines.whoosh.tripwire import Tripwire
from sitebee.indexing.runtime.arrays import Array
from sitebee.indexing.segment.forward import Forward
from sitebee.indexing.segment.segment import Segment
from sitebee.indexing.segment.snapshot import Snapshot
from sitebee.indexing.store.cursor import Cursor

_ATTEMPTS = 5


class _MappedSegment(NamedTuple):
    segment: Segment
    maps: list[memoryview]


class _Commit(NamedTuple):
    stamp: object
    manifest: Manifest
    segments: dict[str, _MappedSegment]
    tripwire: Tripwire
    snapshot: Snapshot


class WhooshReader:
    def __init__(
        self,
        folder: Path,
        *,
        public_only: bool,
        hidden: HiddenPages | None = None,
        is_latest: Callable[[Cursor], bool] = lambda cursor: False,
    ) -> None:
        """`is_latest` says whether the store has no change past a cursor. It is asked only while the index is gone."""
        self._folder, self._public_only, self._is_latest = folder, public_only, is_latest
        self._hidden = hidden
        self._manifest_path = str(folder / MANIFEST)
        self._current: _Commit | None = None
        self._opening = threading.Lock()

    def snapshot(self) -> Snapshot:
        """A failure is not remembered, so searches resume as soon as its cause is mended."""
        if snapshot := self._still_good():
            return snapshot
        with self._opening:
            return self._still_good() or self._reopen()

    def close(self) -> None:
        self._current = None

    def _still_good(self) -> Snapshot | None:
        current = self._current
        if current is None or current.stamp != self._stamp() or current.tripwire.is_tripped():
            return None
        return current.snapshot if time.time() < current.snapshot.valid_until else None

    def _stamp(self) -> object:
        try:
            status = os.stat(self._manifest_path)  # noqa: PTH116 - on every search, where Path costs double
        except OSError:
            return None
        return status.st_ino, status.st_ctime_ns, status.st_size, self._hidden and self._hidden.edition()

    def _reopen(self) -> Snapshot:
        if self._current and self._current.tripwire.is_tripped():
            self._current = None
        for _ in range(_ATTEMPTS):
            stamp = self._stamp()
            try:
                self._current = commit = self._open(stamp)
            except OSError as error:
                problem = self._complaint(error)
                # A commit may have removed files between our reading the manifest and opening them.
                if stamp == self._stamp():
                    break
            else:
                return commit.snapshot
        raise IndexUnavailable(problem)

    def _open(self, stamp: object) -> _Commit:
        last = self._current
        try:
            manifest = read_manifest(self._folder)
        except FileNotFoundError:
            # While a lost index is rebuilt, the files we have mapped go on answering, unless a page has changed.
            if not (last and self._is_latest(last.manifest.cursor)):
                raise
            manifest, stamp = last.manifest, None
        known = last.segments if last else {}
        entries = [entry for entry in manifest.segments if not (entry.private and self._public_only)]
        segments = {entry.id: known.get(entry.id) or self._segment(entry) for entry in entries}
        tripwire = Tripwire([view for mapped in segments.values() for view in mapped.maps])
        opened = [mapped.segment for mapped in segments.values()]
        deleted = [self._left_out(segment, entry) for segment, entry in zip(opened, entries, strict=True)]
        snapshot = _snapshot(opened, deleted, [entry.deleted_words for entry in entries], self._hidden, manifest.cursor)
        # Without a stamp there is no telling that it is still the latest, so it matches nothing.
        return _Commit(stamp or object(), manifest, segments, tripwire, snapshot)

    def _left_out(self, segment: Segment, entry: SegmentEntry) -> Array:
        if self._public_only:
            return entry.deleted_docs
        return np.concatenate([entry.deleted_docs, np.flatnonzero(segment.forward.column("is_only_for_visitors"))])

    def _segment(self, entry: SegmentEntry) -> _MappedSegment:
        entry.check(self._folder)
        endings = layout.TERMS, layout.POSTINGS, layout.FORWARD
        terms, postings, forward = maps = [entry.mapped(self._folder, ending) for ending in endings]
        return _MappedSegment(Segment(Forward.from_buffer(forward), TermReader(terms, postings).lookup), maps)

    def _complaint(self, error: OSError) -> str:
        if isinstance(error, FileNotFoundError) and error.filename == self._manifest_path:
            return (
                f"There is no index in {self._folder}. Make one with `sitebee crawl URL` or `sitebee index FOLDER`, "
                "or restore it from the page store with `sitebee rebuild`."
            )
        if isinstance(error, DamagedFile | FileNotFoundError):
            cause = error if isinstance(error, DamagedFile) else f"{Path(error.filename).name} is missing"
            return f"The index in {self._folder} is damaged: {cause}. Run `sitebee rebuild`."
        advice = f" Let user {os.geteuid()} read that folder and its files." * isinstance(error, PermissionError)
        return f"The index in {self._folder} cannot be read: {error}.{advice}"


def _snapshot(
    segments: list[Segment], deleted: list[Array], words: list[bytes], hidden: HiddenPages | None, cursor: Cursor
) -> Snapshot:
    if not (hidden and (page_ids := list(hidden.page_ids(cursor)))):
        return Snapshot(segments, deleted, words)
    snapshot = Snapshot(segments, deleted := _without(page_ids, segments, deleted), words)
    # An exact copy has no postings. If its original is hidden, the best copy of that text is indexed here.
    orphans = np.setdiff1d(np.flatnonzero(snapshot.listed & ~snapshot.live), snapshot.exact_copies[0])
    orphans = orphans[snapshot.column("version_rank")[orphans].argsort(kind="stable")]
    best = dict(zip(*(snapshot.column(name)[orphans].tolist() for name in ("text_id", "page_id")), strict=True))
    if not (best and (pages := hidden.stand_ins(list(best.values())))):
        return snapshot
    from sitebee.indexing.engines.whoosh.building import segment_in_memory

    deleted = _without([page.id for page in pages], segments, deleted)
    return Snapshot([*segments, segment_in_memory(pages)], deleted, [*words, b""])


def _without(page_ids: list[int], segments: list[Segment], deleted: list[Array]) -> list[Array]:
    """Each segment's deleted docs, and those of these pages."""
    return [
        np.union1d(docs, np.flatnonzero(np.isin(segment.forward.column("page_id"), page_ids)))
        for segment, docs in zip(segments, deleted, strict=True)
    ]
