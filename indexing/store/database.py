"""Opening the store, its transactions, and locks that die with their process."""

import os
import sqlite3
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sa
from sqlalchemy.exc import ArgumentError, DBAPIError

from sitebee.indexing.extract.source import EXTRACTION_VERSION
from sitebee.indexing.store import schema
from sitebee.indexing.store.locks import AdvisoryLock, FolderLock, Lock
from sitebee.settings import SitebeeError, StoreError
from sitebee.settings.options import Options

STORE_FILE = "store.sqlite"
_BUSY_SECONDS = 120
_OLDEST_SQLITE = (3, 34)  # as in Debian 11 and RHEL 9. It has no RETURNING and no DROP COLUMN.
_version = sa.Table("alembic_version", sa.MetaData(), sa.Column("version_num", sa.String(32), primary_key=True))


class Store:
    def __init__(self, options: Options, *, create: bool = False) -> None:
        self.options = options
        self.is_sqlite = not options.database_url
        self.engine = _sqlite(options.data_dir, create) if self.is_sqlite else _postgres(options.database_url)
        self.name = str(options.data_dir / STORE_FILE if self.is_sqlite else self.engine.url)
        # SQLite makes a second writer poll; among our own threads a real lock is quicker.
        self._write_turn: AbstractContextManager[object] = threading.Lock() if self.is_sqlite else nullcontext()
        is_read_only = self.is_sqlite and _is_read_only(options.data_dir)
        if self._revision() != schema.REVISION:
            if is_read_only:
                raise StoreError(
                    f"The page store {self.name} is from another version of sitebee, and cannot be upgraded while it "
                    "is read-only. Run `sitebee rebuild` once as a user who may write there."
                )
            self._migrate()
        if self.is_sqlite and not is_read_only:
            self._use_write_ahead_log()
        with suppress(StoreError):  # a user who may only read leaves it to the next who may write
            self._follow_extraction()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except DBAPIError as error:
            raise StoreError(f"Cannot use the page store {self.name}: {error.orig}") from error

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """A transaction. Do not open one inside another."""
        with self._write_turn, self.read() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    def lock(self, name: str) -> Lock:
        if self.is_sqlite:
            return FolderLock(self.options.data_dir / "locks", name)
        return AdvisoryLock(self.engine, name)

    def make_durable(self) -> None:
        """Put committed rows on disk, so that no power cut leaves the index ahead of the store."""
        if self.is_sqlite:
            with self.read() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)")

    def back_up(self, target: Path) -> None:
        if not self.is_sqlite:
            raise SitebeeError("Back up PostgreSQL with its own pg_dump.")
        with self.read() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(target),))

    def _revision(self) -> str | None:
        with self.read() as connection:
            if not sa.inspect(connection).has_table(_version.name):
                return None
            revision: str | None = connection.scalar(sa.select(_version.c.version_num))
            return revision

    def _migrate(self) -> None:
        with self.lock("migration"):
            # Another process may have done it while we waited.
            if (revision := self._revision()) != schema.REVISION:
                with self.write() as connection:
                    (upgrade if revision else _create)(connection)

    def _follow_extraction(self) -> None:
        """New rules may hide what the old ones stored, so each site falls due after any wait that it asked for."""
        counters, sites = schema.counters, schema.sites
        is_older = counters.c.extraction_version < EXTRACTION_VERSION
        with self.read() as connection:
            if not connection.scalar(sa.select(is_older)):
                return
        with self.write() as connection:
            if connection.execute(
                counters.update().where(is_older).values(extraction_version=EXTRACTION_VERSION)
            ).rowcount:
                now = time.time()
                soonest = sa.case((sites.c.not_before > now, sites.c.not_before), else_=now)
                connection.execute(sites.update().where(sites.c.due_at > soonest).values(due_at=soonest))

    def _use_write_ahead_log(self) -> None:
        """New files and restored backups start without one. Two processes that switch at once can deadlock."""
        with self.read() as connection:
            if connection.exec_driver_sql("PRAGMA journal_mode").scalar() != "wal":
                with self.lock("migration"):
                    connection.exec_driver_sql("PRAGMA journal_mode=WAL")


def _create(connection: sa.Connection) -> None:
    """The same tables as the migrations make, without the third of a second that Alembic takes to load."""
    schema.metadata.create_all(connection)
    _version.create(connection, checkfirst=True)
    connection.execute(_version.insert().values(version_num=schema.REVISION))
    connection.execute(
        schema.counters.insert().values(store_id=uuid.uuid4().hex, extraction_version=EXTRACTION_VERSION)
    )


def upgrade(connection: sa.Connection) -> None:
    from alembic import command, config, util

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", "sitebee.indexing.store:migrations")
    try:
        command.upgrade(settings, "head")
    except util.CommandError as error:
        raise StoreError(f"This store was written by a newer sitebee. Upgrade sitebee. ({error})") from None


def _sqlite(folder: Path, create: bool) -> sa.Engine:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise StoreError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and sitebee needs {'.'.join(map(str, _OLDEST_SQLITE))} "
            "or later. Use a Python with a newer one, or keep the store in PostgreSQL."
        )
    # SQLite would take an empty file for a new database, and the index would then follow it.
    if any(folder.glob("index/*.fwd")) and not (
        (folder / STORE_FILE).exists() and (folder / STORE_FILE).stat().st_size
    ):
        raise StoreError(
            f"The page store {folder / STORE_FILE} is missing or empty, though its index has pages. Nothing was "
            f"changed. Restore it from a backup, or delete {folder} to start again."
        )
    if create:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise StoreError(f"Cannot make the data directory {folder}: {error.strerror}.") from None
    elif not (folder / STORE_FILE).exists():
        raise StoreError(f"There is no data in {folder}. Start with `sitebee crawl URL` or `sitebee index FOLDER`.")
    url = sa.URL.create("sqlite", database=str(folder / STORE_FILE))
    if _is_read_only(folder):
        # Another user may write meanwhile, so no connection is kept for later.
        return sa.create_engine(url, creator=partial(_connect_read_only, folder / STORE_FILE), poolclass=sa.NullPool)
    engine = sa.create_engine(url, connect_args={"timeout": _BUSY_SECONDS, "isolation_level": None}, max_overflow=-1)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.executescript("PRAGMA synchronous=NORMAL; PRAGMA journal_size_limit=16000000")

    return engine


def _is_read_only(folder: Path) -> bool:
    may_write = partial(os.access, mode=os.W_OK, effective_ids=os.access in os.supports_effective_ids)
    return (folder / STORE_FILE).exists() and not (may_write(folder) and may_write(folder / STORE_FILE))


def _connect_read_only(path: Path) -> sqlite3.Connection:
    """SQLite reads through a write-ahead log and a file that indexes it, and here it can make neither."""
    has_log, has_log_index = (Path(f"{path}-{ending}").exists() for ending in ("wal", "shm"))
    # A log without its index was copied here. With the exclusive locking mode, SQLite indexes it in memory.
    way = "immutable=1" if not has_log else "mode=ro" if has_log_index else "mode=ro&vfs=unix-none"
    location = f"{path.absolute().as_uri()}?{way}"
    connection = sqlite3.connect(location, _BUSY_SECONDS, isolation_level=None, uri=True, check_same_thread=False)
    if has_log and not has_log_index:
        connection.execute("PRAGMA locking_mode=EXCLUSIVE")
    return connection


def _postgres(location: str) -> sa.Engine:
    try:
        url = sa.make_url(location)
        if url.get_backend_name() not in ("postgres", "postgresql"):
            raise ArgumentError
        url = url.set(drivername="postgresql+psycopg")
        engine = sa.create_engine(url, connect_args={"client_encoding": "UTF8"}, pool_pre_ping=True, max_overflow=-1)
    except (ArgumentError, ValueError):
        raise StoreError("SITEBEE_DATABASE_URL must look like postgresql://user:password@host/database.") from None
    except ImportError:
        raise StoreError("PostgreSQL needs sitebee's `cluster` extra.") from None

    @sa.event.listens_for(engine, "connect")
    def require_utf8(connection: Any, _: object) -> None:
        if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
            connection.close()
            raise StoreError(
                f"The database {url.database} has the encoding {encoding}, and sitebee needs UTF8. Make one with "
                "`createdb --encoding UTF8 --locale C --template template0 NAME`. pg_dump can move any data to it."
            )

    return engine
