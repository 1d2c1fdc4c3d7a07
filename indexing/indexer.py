"""Keeps the index in step with the store."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import closing
from typing import Literal, NamedTuple, Protocol

import sqlalchemy as sa

from sitebee.indexing.engines import IndexUnavailable
from sitebee.indexing.runtime.event_loop import run_to_end
from sitebee.indexing.runtime.workers import JobFailed
from sitebee.indexing.store import changes, outranking, vectors
from sitebee.indexing.store.cursor import Cursor
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.locks import POLL_SECONDS
from sitebee.indexing.store.schema import sites
from sitebee.indexing.store.site_rows import IS_COLLECTION
from sitebee.settings import SitebeeError

# Pages. An update of fewer, or a pass over a site of fewer, is over too soon for a withdrawal to gain anything.
WORTH_WITHDRAWING = 500
_Extent = Literal["all", "for visitors", "withdrawal"]


class IndexWriter(Protocol):
    def cursor(self) -> Cursor | None:
        """How far the index has got; None if it is missing or damaged."""

    def withdraw(self, page_ids: Sequence[int]) -> bool:
        """Ahead of long work, take out of sight those of its pages that are erased or have become private.

        Returns whether visitors now find all that they will after it, and no more.
        """

    async def update(self, page_ids: Sequence[int] | None, cursor: Cursor, *, afresh: bool) -> None:
        """Make these pages (None: all) what the store says they are, then record the cursor.

        `afresh` drops every other page, though searches see the old index until the new one is whole.
        """

    def warm_up(self) -> None:
        """A large update is coming."""

    def close(self) -> None: ...


class _Work(NamedTuple):
    page_ids: list[int] | None  # None means all
    target: Cursor
    is_sound: bool  # the index can be kept, and brought up to date


class Indexer:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._opened: IndexWriter | None = None

    @property
    def writer(self) -> IndexWriter:
        """Made on first use, so that loading NumPy and the engine does not hold up the start of a crawl."""
        self._opened = self._opened or _open_writer(self._store)
        return self._opened

    def warm_up(self) -> None:
        self.writer.warm_up()

    def close(self) -> None:
        if self._opened:
            self._opened.close()

    async def catch_up(
        self, *, rebuild: bool = False, most_changes: int | None = None, wait: bool = True, extent: _Extent = "all"
    ) -> None:
        """There is one writer at a time. Without `wait`, another at work, or a server that is down, is no matter.

        A lesser `extent` leaves to the next call any long work that visitors would not notice, or all but a withdrawal.
        """
        lock = self._store.lock("index")
        while not lock.try_acquire():
            if not wait:
                return
            await asyncio.sleep(POLL_SECONDS)
        try:
            await self._follow(rebuild, most_changes, extent)
        except IndexUnavailable as error:
            if wait:
                raise IndexUnavailable(
                    f"{error} The pages are safe in the store, and the next run indexes them."
                ) from None
        except (OSError, JobFailed) as error:
            raise SitebeeError(f"Cannot write the index: {error}. The pages are safe in the store.") from error
        finally:
            lock.release()

    async def publish(self, *, rebuild: bool = False, wait: bool = True) -> None:
        """`catch_up` with what the owner has changed between runs, and with all that follows from it."""
        # A first run that was cut off has no signals yet that could be wrong, and gets them when it is finished.
        is_idle = sites.c.lease_owner.is_(None) & (sites.c.run_started_at.is_(None) | (sites.c.pages > 0))
        with self._store.read() as db:
            query = sa.select(sites.c.id, sites.c.pages).where(sites.c.signals_stale, is_idle, ~IS_COLLECTION)
            stale = db.execute(query).all()
        if sum(size for _, size in stale) >= WORTH_WITHDRAWING and not rebuild:
            await self.catch_up(wait=False, extent="withdrawal")
        for site_id, _ in stale:
            from sitebee.indexing.signals.update import update_idle_signals

            await asyncio.to_thread(update_idle_signals, self._store, site_id)
        await self.catch_up(rebuild=rebuild, wait=wait)

    def is_behind(self) -> bool:
        return self.backlog() > 0

    def backlog(self) -> int:
        """How many changes the index has yet to follow."""
        with self._store.read() as db:
            log = changes.log(db)
        return log.head.change - log.forgotten

    async def _follow(self, rebuild: bool, most_changes: int | None, extent: _Extent) -> None:
        cursor = None if rebuild else await asyncio.to_thread(self.writer.cursor)
        work = self._work(cursor, most_changes)
        while work and outranking.settle(self._store, work.page_ids):
            work = self._work(cursor, most_changes)
        if work is None:
            return
        page_ids, target, is_sound = work
        if is_sound and page_ids and (extent == "withdrawal" or len(page_ids) >= WORTH_WITHDRAWING):
            is_enough = await asyncio.to_thread(self.writer.withdraw, page_ids)
            if is_enough and extent == "for visitors":
                return
        if extent == "withdrawal":
            return
        await self.writer.update(page_ids, target, afresh=not is_sound)
        with self._store.write() as db:
            changes.forget(db, target.change)
            dropped = vectors.follow(db, page_ids if is_sound else None)
        if dropped or not is_sound:
            from sitebee.indexing.meaning.files import publish

            await asyncio.to_thread(publish, self._store, afresh=not is_sound)

    def _work(self, cursor: Cursor | None, most_changes: int | None) -> _Work | None:
        with self._store.read() as db:
            log = changes.log(db)
            target, page_ids = log.head, None
            is_sound = log.reaches(cursor)
            if is_sound and cursor == target:
                return None
            if cursor and cursor.change and cursor.store_id != target.store_id and not log.forgotten:
                raise SitebeeError(
                    f"The index holds the pages of another store than {self._store.name}, which is new. "
                    "Restore the store from a backup, or run `sitebee rebuild` to replace the index."
                )
            # The log holds everything since the index's cursor, or else, in a young store, everything there is.
            if is_sound or (most_changes and not log.forgotten):
                done = cursor.change if cursor and is_sound else 0
                target = target._replace(change=min(target.change, done + (most_changes or target.change)))
                page_ids = changes.changed_pages(db, done, target.change)
        return _Work(page_ids, target, is_sound)


async def embed_missing(store: Store, *, verbose: bool) -> tuple[list[str], list[str]]:
    """With the `meaning` option, give vectors to the indexed pages that lack them. Returns notes and problems."""
    if not store.options.meaning:
        return [], []
    from sitebee.indexing.meaning.embedding import Embedder

    return await Embedder(store, verbose=verbose).run()


def _open_writer(store: Store) -> IndexWriter:
    if store.options.opensearch_url:
        from sitebee.indexing.engines.opensearch.writer import OpenSearchWriter

        return OpenSearchWriter(store)
    from sitebee.indexing.engines.whoosh.writer import WhooshWriter

    return WhooshWriter(store)


def update_index(store: Store, *, rebuild: bool = False, with_signals: bool = True) -> None:
    """`Indexer.publish`, or else `catch_up`, for callers that do not await."""
    _run(store, lambda indexer: (indexer.publish if with_signals else indexer.catch_up)(rebuild=rebuild))


def update_for_visitors(store: Store) -> None:
    """As much as it takes for visitors to find what the store says. `update_index` must follow."""
    _run(store, lambda indexer: indexer.catch_up(extent="for visitors"))


def _run(store: Store, work: Callable[[Indexer], Awaitable[None]]) -> None:
    async def run() -> None:
        with closing(Indexer(store)) as indexer:
            await work(indexer)

    run_to_end(run())
