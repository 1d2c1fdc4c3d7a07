"""The commit point: one small file that names the segments, replaced atomically."""

import mmap
import os
from collections.abc import Iterable
from pathlib import Path
from zlib import crc32

import msgspec
import numpy as np

from indexing.arrays import Array
from indexing.cursor import Cursor
from indexing.engines import FORMAT

INDEX_NAME = "MAIN"
MANIFEST = "manifest"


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

    @property
    def deleted_docs(self) -> Array:
        return np.frombuffer(self.deleted, np.uint32)

    def path(self, folder: Path, ending: str) -> Path:
        return folder / f"{INDEX_NAME}_{self.id}{ending}"

    def mapped(self, folder: Path, ending: str) -> memoryview:
        """A map outlives its file's name, so a commit never pulls a segment from under a search."""
        with self.path(folder, ending).open("rb") as file:
            return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))

    def is_intact(self, folder: Path) -> bool:
        """Only a file that has been touched since it was written is read through."""
        try:
            for ending, check in self.files.items():
                status = self.path(folder, ending).stat()
                if status.st_size != check.size:
                    return False
                if status.st_mtime_ns != check.modified and crc32(self.mapped(folder, ending)) != check.checksum:
                    return False
        except OSError:
            return False
        return True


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
        sync(folder / self.table_of_contents)
        self.contents_checksum = crc32((folder / self.table_of_contents).read_bytes())
        body = msgspec.msgpack.encode(self)
        write_durably(folder / f"{MANIFEST}.new", [crc32(body).to_bytes(4), body])
        sync(folder)
        (folder / f"{MANIFEST}.new").replace(folder / MANIFEST)
        sync(folder)


def read_manifest(folder: Path) -> Manifest | None:
    """None if it is damaged or of another format. Raises OSError if there is none."""
    data = (folder / MANIFEST).read_bytes()
    if crc32(data[4:]).to_bytes(4) != data[:4]:
        return None
    try:
        manifest = msgspec.msgpack.decode(data[4:], type=Manifest)
    except msgspec.DecodeError:
        return None
    return manifest if manifest.format == FORMAT else None


def write_durably(path: Path, pieces: Iterable[bytes | memoryview]) -> FileCheck:
    checksum = 0
    with path.open("wb") as file:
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
