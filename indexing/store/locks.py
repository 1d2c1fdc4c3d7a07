"""Named locks that the operating system or PostgreSQL frees when their holder dies."""

import time
from abc import ABC, abstractmethod
from pathlib import Path

import filelock
import sqlalchemy as sa
from sqlalchemy.exc import DBAPIError

from sitebee.indexing.runtime.packing import hash64
from sitebee.settings import SitebeeError

POLL_SECONDS = 0.05


class Lock(ABC):
    @abstractmethod
    def try_acquire(self) -> bool: ...

    @abstractmethod
    def release(self) -> None: ...

    def discard(self) -> None:
        """Release a lock whose name will not be used again."""
        self.release()

    def __enter__(self) -> None:
        while not self.try_acquire():
            time.sleep(POLL_SECONDS)

    def __exit__(self, *_: object) -> None:
        self.release()


class FolderLock(Lock):
    def __init__(self, folder: Path, name: str) -> None:
        self._path = folder / name
        self._lock = filelock.FileLock(self._path, thread_local=False)

    def try_acquire(self) -> bool:
        try:
            self._lock.acquire(blocking=False)
        except filelock.Timeout:
            return False
        except OSError as error:
            raise SitebeeError(f"Cannot write to {self._path.parent}: {error.strerror}.") from None
        return True

    def release(self) -> None:
        self._lock.release()

    def discard(self) -> None:
        self._path.unlink(missing_ok=True)
        self.release()


class AdvisoryLock(Lock):
    def __init__(self, engine: sa.Engine, name: str) -> None:
        self._engine, self._key = engine, hash64(f"sitebee {name}".encode())
        self._session: sa.Connection | None = None

    def try_acquire(self) -> bool:
        try:
            session = self._engine.connect().execution_options(isolation_level="AUTOCOMMIT")
            if session.scalar(sa.select(sa.func.pg_try_advisory_lock(self._key))):
                self._session = session
                return True
        except DBAPIError as error:
            raise SitebeeError(f"Cannot use the page store {self._engine.url}: {error.orig}") from None
        session.close()
        return False

    def release(self) -> None:
        session, self._session = self._session, None
        if session is None:
            return
        try:
            session.execute(sa.select(sa.func.pg_advisory_unlock(self._key)))
        except DBAPIError:
            session.invalidate()  # the session is gone, and the lock with it
        session.close()
