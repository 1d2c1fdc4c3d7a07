"""The commit point: one small file that names the segments, replaced atomically."""

import mmap
import os
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any
from zlib import crc32

import msgspec
import numpy as np

from sitebee.indexing.engines import FORMAT
from sitebee.indexing.engines.formats import NewerIndex, OlderIndex
from sitebee.indexing.engines.whoosh.permissions import copy_permissions
from sitebee.indexing.runtime.arrays import Array
from sitebee.indexing.store.cursor import Cursor

INDEX_NAME = "MAIN"
MANIFEST = "manifest"


class DamagedFile(OSError):
    pass


class FileCheck(msgspec.Struct, array_like=True):
    size: int
    modified: int
    checksum: int


class SegmentEntry(msgspec.Struct):
    id: str
    doc_count: int
    text_length: int
    weight: int  # roughly, the work it took to build
    private: bool
    files: dict[str, FileCheck]  # by file ending
    deleted: bytes = b""
    deleted_words: bytes = b""  # packed: how often the deleted pages had each spelling
    pages_by_stemmer: dict[str, int] = {}

    @property
    def deleted_docs(self) -> Array:
        return np.frombuffer(self.deleted, np.uint32)

    def path(self, folder: Path, ending: str) -> Path:
        return folder / f"{INDEX_NAME}_{self.id}{ending}"

    def mapped(self, folder: Path, ending: str) -> memoryview:
        """A map outlives its file's name, so a commit never pulls a segment from under a search."""
        with self.path(folder, ending).open("rb") as file:
            return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))

    def check(self, folder: Path) -> None:
        """Raises OSError if a file is not as it was written. Only one that has been touched since is read through."""
        for ending, check in self.files.items():
            path = self.path(folder, ending)
            status = path.stat()
            if status.st_size != check.size:
                raise DamagedFile(f"{path.name} has {status.st_size:,} bytes, and should have {check.size:,}")
            if status.st_mtime_ns != check.modified and _checksum(path, status.st_ctime_ns) != check.checksum:
                raise DamagedFile(f"{path.name} fails its checksum")


class _Label(msgspec.Struct):
    """What the manifests of all formats have in common."""

    format: int
    cursor: Any = None  # a later format may spell it another way


class Manifest(msgspec.Struct):
    format: int
    generation: int
    cursor: Cursor
    segments: list[SegmentEntry]
    contents_checksum: int = 0

    @property
    def table_of_contents(self) -> str:
        return f"_{INDEX_NAME}_{self.generation}.toc"

    def has_its_table_of_contents(self, folder: Path) -> bool:
        path = folder / self.table_of_contents
        return path.is_file() and crc32(path.read_bytes()) == self.contents_checksum

    def commit(self, folder: Path) -> None:
        """Whoosh's table of contents must have been written."""
        copy_permissions(folder / MANIFEST, folder / self.table_of_contents)
        sync(folder / self.table_of_contents)
        self.contents_checksum = crc32((folder / self.table_of_contents).read_bytes())
        body = msgspec.msgpack.encode(self)
        write_durably(folder / f"{MANIFEST}.new", [crc32(body).to_bytes(4), body])
        sync(folder)
        (folder / f"{MANIFEST}.new").replace(folder / MANIFEST)
        sync(folder)


def read_manifest(folder: Path) -> Manifest:
    """Raises OSError if it is missing, unreadable or damaged, and OlderIndex or NewerIndex for another format."""
    data = (folder / MANIFEST).read_bytes()
    if crc32(data[4:]).to_bytes(4) != data[:4]:
        raise DamagedFile("its manifest fails its checksum")
    try:
        label = msgspec.msgpack.decode(data[4:], type=_Label)
        if label.format < FORMAT:
            raise OlderIndex(f"The index in {folder}", Cursor(*label.cursor).store_id)
        if label.format > FORMAT:
            raise NewerIndex(f"The index in {folder}")
        return msgspec.msgpack.decode(data[4:], type=Manifest)
    except msgspec.DecodeError:
        raise DamagedFile("its manifest cannot be decoded") from None


@lru_cache(maxsize=1024)
def _checksum(path: Path, changed: int) -> int:
    """Remembered until the file changes, since each search of a damaged index asks again."""
    checksum = 0
    with path.open("rb") as file:
        while piece := file.read(2**20):
            checksum = crc32(piece, checksum)
    return checksum


def write_durably(path: Path, pieces: Iterable[bytes | memoryview]) -> FileCheck:
    checksum = 0
    path.unlink(missing_ok=True)  # a run that was cut off may have left it, under another user
    with path.open("xb") as file:
        copy_permissions(path.with_name(MANIFEST), path)
        for piece in pieces:
            file.write(piece)
            checksum = crc32(piece, checksum)
    sync(path)
    status = path.stat()
    return FileCheck(status.st_size, status.st_mtime_ns, checksum)


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
