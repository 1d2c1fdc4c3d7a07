"""When each host was last asked for something, by any process, so that its delay holds across them."""

import fcntl
import os
import struct
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import astuple, dataclass
from typing import Protocol

import sqlalchemy as sa

from sitebee.indexing.runtime.packing import hash64
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.schema import host_turns

_SLOT = struct.Struct("q3d")
_SLOTS = 2**16  # far more than the hosts that are asked within one delay


@dataclass(slots=True)
class Turns:
    """In seconds from now."""

    last: float  # the latest request, or the start of its response
    free: float  # the end of the wait that its sender knows the host to need
    booked: float  # the end of the turns that processes are waiting for


class HostTurns(Protocol):
    def of(self, host: str) -> AbstractContextManager[Turns]:
        """No other process has them until the block ends, and then they are saved."""


class TurnsInFile:
    """For the processes of one machine. It takes microseconds, and never waits for the store."""

    def __init__(self, store: Store) -> None:
        (folder := store.options.data_dir / "locks").mkdir(parents=True, exist_ok=True)
        self._file = os.open(folder / "host-turns", os.O_RDWR | os.O_CREAT, 0o666)

    def close(self) -> None:
        os.close(self._file)

    def of(self, host: str) -> "_Slot":
        return _Slot(self._file, hash64(host.encode()))


class _Slot:
    """Each request takes it twice, and a generator for that would slow a directory's crawl."""

    __slots__ = ("_file", "_key", "_now", "_place", "_turns")

    def __init__(self, file: int, key: int) -> None:
        self._file, self._key, self._place = file, key, key % _SLOTS * _SLOT.size

    def __enter__(self) -> Turns:
        fcntl.lockf(self._file, fcntl.LOCK_EX, _SLOT.size, self._place)
        owner, last, free, booked = _SLOT.unpack(os.pread(self._file, _SLOT.size, self._place).ljust(_SLOT.size, b"\0"))
        if owner != self._key:
            last = free = booked = 0
        self._now = now = time.time()
        self._turns = Turns(last - now, free - now, booked - now)
        return self._turns

    def __exit__(self, *_: object) -> None:
        turns, now = self._turns, self._now
        try:
            packed = _SLOT.pack(self._key, turns.last + now, turns.free + now, turns.booked + now)
            os.pwrite(self._file, packed, self._place)
        finally:
            fcntl.lockf(self._file, fcntl.LOCK_UN, _SLOT.size, self._place)


class TurnsInDatabase:
    """For the machines of a cluster. It goes by PostgreSQL's clock, since theirs may differ."""

    def __init__(self, store: Store) -> None:
        self._store = store

    @contextmanager
    def of(self, host: str) -> Iterator[Turns]:
        from sqlalchemy.dialects.postgresql import insert

        key, table = hash64(host.encode()), host_turns
        clock = sa.cast(sa.extract("epoch", sa.func.clock_timestamp()), sa.Double)
        lock = insert(table).values(host=key).on_conflict_do_update(index_elements=["host"], set_={"host": key})
        with self._store.write() as db:
            now, *times = db.execute(lock.returning(clock, table.c.last, table.c.free, table.c.booked)).one()
            yield (turns := Turns(*(moment - now for moment in times)))
            last, free, booked = (moment + now for moment in astuple(turns))
            db.execute(table.update().where(table.c.host == key).values(last=last, free=free, booked=booked))
