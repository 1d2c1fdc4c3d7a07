"""Gathers the writes of every site in progress into few transactions."""

from indexing.store import pages
from indexing.store.database import Store
from indexing.store.leases import Leases
from indexing.store.pages import Write

_MOST_WRITES = 1000
_MOST_BYTES = 4 * 2**20


class Journal:
    def __init__(self, store: Store, leases: Leases) -> None:
        self.store, self.leases = store, leases
        self.lost: set[int] = set()  # sites that were removed, or passed to another process
        self._waiting: dict[tuple[int, str], tuple[Write, bool]] = {}
        self._bytes = 0

    def add(self, key: str, write: Write, *, staged: bool = False) -> None:
        self._waiting[write.state.site_id, key] = write, staged
        self._bytes += write.state.size if write.version else 0
        if len(self._waiting) >= _MOST_WRITES or self._bytes >= _MOST_BYTES:
            self.flush()

    def holds(self, site_id: int, key: str) -> bool:
        return (site_id, key) in self._waiting

    def flush(self) -> None:
        waiting, self._waiting, self._bytes = self._waiting, {}, 0
        if not waiting:
            return
        site_ids = {site_id for site_id, _ in waiting}
        with self.store.write() as db:
            self.lost |= site_ids - self.leases.held(db, site_ids)
            ours = [entry for (site_id, _), entry in waiting.items() if site_id not in self.lost]
            pages.save(db, [write for write, staged in ours if not staged])
            pages.stage(db, [write for write, staged in ours if staged])
