"""Follows the index on disk, and hands out a snapshot of its latest commit, or none at all."""

import os
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from sitebee.indexing.cursor import Cursor
from sitebee.indexing.engines import IndexUnavailable
from sitebee.indexing.engines.whoosh import layout
from sitebee.indexing.engines.whoosh.decoding import TermReader
from sitebee.indexing.engines.whoosh.manifest import MANIFEST, DamagedFile, Manifest, SegmentEntry, read_manifest
from sitebee.indexing.engines.whoosh.tripwire import Tripwire
from sitebee.indexing.segment.forward import Forward
from sitebee.indexing.segment.segment import Segment
from sitebee.indexing.segment.snapshot import Snapshot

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
        self, folder: Path, *, public_only: bool, is_latest: Callable[[Cursor], bool] = lambda cursor: False
    ) -> None:
        """`is_latest` says whether the store has no change past a cursor. It is asked only while the index is gone."""
        self._folder, self._public_only, self._is_latest = folder, public_only, is_latest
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
        return status.st_ino, status.st_ctime_ns, status.st_size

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
        snapshot = Snapshot([mapped.segment for mapped in segments.values()], [entry.deleted_docs for entry in entries])
        # Without a stamp there is no telling that it is still the latest, so it matches nothing.
        return _Commit(stamp or object(), manifest, segments, tripwire, snapshot)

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
