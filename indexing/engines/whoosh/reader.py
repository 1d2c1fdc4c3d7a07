"""Follows the index on disk, and hands out a snapshot of its latest commit."""

import os
import threading
from pathlib import Path

from indexing.engines import IndexUnavailable
from indexing.engines.forward import Forward
from indexing.engines.segment import Segment
from indexing.engines.snapshot import Snapshot
from indexing.engines.whoosh import layout
from indexing.engines.whoosh.decoding import StoredReader, TermReader
from indexing.engines.whoosh.manifest import MANIFEST, SegmentEntry, read_manifest

_ATTEMPTS = 5


class WhooshReader:
    def __init__(self, folder: Path, *, public_only: bool) -> None:
        self._folder, self._public_only = folder, public_only
        self._manifest_path = str(folder / MANIFEST)
        self._segments: dict[str, Segment] = {}
        self._current: tuple[object, Snapshot] | None = None
        self._opening = threading.Lock()

    def snapshot(self) -> Snapshot:
        current = self._current
        if current and current[0] == self._stamp():
            return current[1]
        with self._opening:
            for _ in range(_ATTEMPTS):
                stamp = self._stamp()
                if self._current and self._current[0] == stamp:
                    break
                if snapshot := self._open():
                    self._current = stamp, snapshot
                    break
                # A commit may have removed files between our reading the manifest and opening them.
                if stamp == self._stamp():
                    # While a lost index is rebuilt, the files we have mapped go on answering.
                    self._current = self._current and (stamp, self._current[1])
                    break
            if self._current is None:
                raise IndexUnavailable(self._complaint())
            return self._current[1]

    def close(self) -> None:
        self._current, self._segments = None, {}

    def _stamp(self) -> object:
        try:
            status = os.stat(self._manifest_path)  # noqa: PTH116 - on every search, where Path costs double
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size

    def _open(self) -> Snapshot | None:
        try:
            manifest = read_manifest(self._folder)
            if manifest is None:
                return None
            entries = [entry for entry in manifest.segments if not (entry.private and self._public_only)]
            if not all(entry.id in self._segments or entry.is_intact(self._folder) for entry in entries):
                return None
            self._segments = {entry.id: self._segments.get(entry.id) or self._segment(entry) for entry in entries}
        except OSError:
            return None
        return Snapshot(list(self._segments.values()), [entry.deleted_docs for entry in entries])

    def _segment(self, entry: SegmentEntry) -> Segment:
        endings = layout.TERMS, layout.POSTINGS, layout.FORWARD, layout.STORED
        terms, postings, forward, stored = (entry.mapped(self._folder, ending) for ending in endings)
        return Segment(
            Forward.from_buffer(forward),
            TermReader(terms, postings).lookup,
            StoredReader(stored, entry.doc_count).card,
        )

    def _complaint(self) -> str:
        if self._stamp() is not None:
            return f"The index in {self._folder} is damaged, unreadable or from another version. Run `sitebee rebuild`."
        return (
            f"There is no index in {self._folder}. Make one with `sitebee crawl URL` or `sitebee index FOLDER`, "
            "or restore it from the page store with `sitebee rebuild`."
        )
