"""Vectors in the index folder, so that a search needs no store. Each file holds a range of page ids.

A file is named for its range and its contents. So a change rewrites one small file, and a listing shows what is new.
"""

import logging
import os
import re
import threading
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING
from zlib import crc32

import msgspec

from sitebee.indexing.engines.whoosh.manifest import write_durably
from sitebee.indexing.meaning.table import Shard, Table
from sitebee.indexing.runtime.packing import hash64

if TYPE_CHECKING:
    from sitebee.indexing.store.database import Store
    from sitebee.indexing.store.vectors import PageVectors

_IDS_PER_FILE = 4096
_NAME = re.compile(r"vectors_(\d+)_[0-9a-f]+")

logger = logging.getLogger(__name__)


def shard_of(rows: "list[PageVectors]") -> Shard:
    first = rows[0]
    pages = {row.page_id: row.excerpts for row in rows if row.fingerprint == first.fingerprint}
    return Shard.of(first.model, first.fingerprint, pages)


def publish(store: "Store", *, afresh: bool = False) -> None:
    """Make the files say what the store says. A cluster has none: its searches read the store."""
    from sitebee.indexing.store import vectors

    folder = store.options.data_dir / "index"
    if store.options.opensearch_url or not folder.is_dir():
        return
    with store.lock("vector files"), store.read() as db:
        model, had, wanted = vectors.model_in_use(db), _names(folder), set()
        for number, group in groupby(vectors.digests(db), lambda page: page[0] // _IDS_PER_FILE):
            pages = list(group)
            wanted.add(name := f"vectors_{number:08}_{hash64(msgspec.msgpack.encode([model, pages])) % 2**64:x}")
            if (afresh or name not in had) and (rows := vectors.load(db, [page_id for page_id, _ in pages])):
                body = msgspec.msgpack.encode(shard_of(rows))
                write_durably(folder / "vectors.new", [crc32(body).to_bytes(4), body])
                (folder / "vectors.new").replace(folder / name)
        for name in set(had) - wanted:
            (folder / name).unlink(missing_ok=True)


class VectorFiles:
    """Follows the folder. Safe to share between threads."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._reading = folder, threading.Lock()
        self._shards: dict[tuple[str, int], Shard | None] = {}  # by name and inode
        self._table: Table | None = None

    def table(self) -> Table | None:
        with self._reading:
            names = _names(self._folder)
            # While a file is replaced, its range has two. Either will do.
            files = list({name.split("_")[1]: (name, inode) for name, inode in sorted(names.items())}.values())
            if files != list(self._shards):
                self._shards = {file: self._shards.get(file) or self._read(file[0]) for file in files}
                shards = list(filter(None, self._shards.values()))
                shards = [shard for shard in shards if shard.fingerprint == shards[0].fingerprint]
                self._table = Table(shards) if shards else None
            return self._table

    def _read(self, name: str) -> Shard | None:
        try:
            data = memoryview((self._folder / name).read_bytes())
            if crc32(data[4:]).to_bytes(4) != data[:4]:
                raise OSError("it fails its checksum")
            return msgspec.msgpack.decode(data[4:], type=Shard)
        except FileNotFoundError:
            return None
        except (OSError, msgspec.DecodeError) as error:
            logger.warning("The vectors in %s cannot be read: %s. Run `sitebee rebuild`.", self._folder / name, error)
            return None


def _names(folder: Path) -> dict[str, int]:
    """With the inode of each."""
    try:
        with os.scandir(folder) as entries:
            return {entry.name: entry.inode() for entry in entries if _NAME.fullmatch(entry.name)}
    except OSError:
        return {}
