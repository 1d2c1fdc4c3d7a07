"""Keeps from a searcher what sitebee.toml hides, before any run has read the file."""

import logging
import math
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import msgspec

from sitebee.indexing.engines.whoosh.manifest import MANIFEST
from sitebee.indexing.runtime.packing import hash64
from sitebee.indexing.store.cursor import Cursor
from sitebee.settings import SitebeeError
from sitebee.settings.declared_sites import DeclaredSite, hiding_sites
from sitebee.settings.options import Options

if TYPE_CHECKING:
    from sitebee.indexing.segment.page import IndexPage
    from sitebee.indexing.store.database import Store

_PATIENCE_SECONDS = 10  # that one search waits for the index to follow
_RETRY_SECONDS = 5
# Says which entries and which commit were last found to agree, so that a new process need not open the store.
_RECEIPT = "declared"

logger = logging.getLogger(__name__)


class Hiding:
    """The index's reader leaves the pages out at once. A process that may write has the store and index follow.

    Once they have, searches go on without the store until the file changes again.
    """

    def __init__(self, store: Callable[[], "Store"], options: Options, *, public_only: bool) -> None:
        self._store, self._public_only, self._options = store, public_only, options
        self._entries = hiding_sites(options.sites)
        self._turn = threading.Lock()
        self._edition, self._retry_at, self._problem = 0, math.inf, ""
        self._is_settled = self._was_applied = False
        self._hidden: set[int] = set()
        self._writer: threading.Thread | None = None
        self._patience = 0

    @property
    def pending_entries(self) -> list[DeclaredSite]:
        """Those that the store may not have followed yet."""
        return [] if self._is_settled else self._entries

    def follow(self, options: Options) -> None:
        if options is self._options:
            return
        with self._turn:
            if (entries := hiding_sites(options.sites)) != self._entries:
                self._entries, self._is_settled, self._was_applied = entries, False, False
                self._edition += 1
            self._options = options

    def edition(self) -> int:
        if time.monotonic() > self._retry_at:
            self._edition, self._retry_at = self._edition + 1, math.inf
        return self._edition

    def page_ids(self, cursor: Cursor) -> set[int]:
        with self._turn:
            receipt = self._receipt() if self._entries and not self._is_settled else None
            if receipt is None or (receipt and self._stored_receipt() == receipt):
                self._hidden, self._is_settled = set(), True
                return self._hidden
            try:
                self._look(cursor, receipt)
            except SitebeeError as error:
                if str(error) != self._problem:
                    logger.warning("Cannot tell whether the index hides all that sitebee.toml does. %s", error)
                self._problem, self._retry_at = str(error), time.monotonic() + _RETRY_SECONDS
            return self._hidden

    def stand_ins(self, page_ids: Sequence[int]) -> "list[IndexPage]":
        from sitebee.indexing.store import feed

        sides = (False,) if self._public_only else (False, True)
        try:
            pages = [page for private in sides for page in feed.load(self._store(), page_ids, private=private)]
        except SitebeeError:
            return []  # `page_ids` has warned of it, or will
        return [msgspec.structs.replace(page, is_textless=False) for page in pages]

    def wait(self) -> bool:
        """For the index to follow, if the last look has set that going. Returns whether it had."""
        patience, self._patience = self._patience, 0
        if patience and self._writer:
            self._writer.join(patience)
        return bool(patience)

    def close(self) -> None:
        if self._writer:
            self._writer.join()

    def _look(self, cursor: Cursor, receipt: bytes) -> None:
        from sitebee.indexing.store import changes
        from sitebee.indexing.store.pending import PendingHiding, hidden_in_log

        store = self._store()
        with store.read() as db:
            if changes.log(db).head.store_id != cursor.store_id:
                raise SitebeeError(f"It was not made from the page store {store.name}.")
            pending = PendingHiding(db, self._entries, public_only=self._public_only)
            declared = pending.page_ids()
            is_followed = changes.log(db).head == cursor
        is_applied = not (pending.changed or declared)
        self._hidden = declared | hidden_in_log(store, public_only=self._public_only)
        self._is_settled = is_applied and not self._hidden
        if is_applied and is_followed and receipt:
            with suppress(OSError):
                (self._options.data_dir / "index" / _RECEIPT).write_bytes(receipt)
        if declared and not self._was_applied:
            self._was_applied, self._patience = True, _PATIENCE_SECONDS
            arguments = self._options, self._entries, self._writer
            self._writer = threading.Thread(target=_apply, args=arguments, name="hiding", daemon=True)
            self._writer.start()

    def _receipt(self) -> bytes:
        """Empty if the index is not on this disk."""
        try:
            status = (self._options.data_dir / "index" / MANIFEST).stat()
        except OSError:
            return b""
        entries = hash64(msgspec.msgpack.encode(self._entries))
        return b"" if self._options.opensearch_url else f"{entries} {status.st_ino} {status.st_ctime_ns}".encode()

    def _stored_receipt(self) -> bytes:
        try:
            return (self._options.data_dir / "index" / _RECEIPT).read_bytes()
        except OSError:
            return b""


def _apply(options: Options, entries: list[DeclaredSite], earlier: threading.Thread | None) -> None:
    from sitebee.indexing.indexer import update_index
    from sitebee.indexing.store.database import Store
    from sitebee.indexing.store.pending import apply_hiding

    if earlier:
        earlier.join()
    try:
        with Store(options) as store:
            apply_hiding(store, entries)
            update_index(store)
    except (SitebeeError, OSError) as error:
        logger.info("What sitebee.toml hides is left out of searches until a run applies it. %s", error)
