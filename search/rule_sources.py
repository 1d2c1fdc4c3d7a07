"""Where a searcher gets the pins and synonyms that were made on /admin. If they cannot be read, the last ones serve."""

import logging
import os
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from sitebee.settings import SitebeeError
from sitebee.settings.steering_rules import Rules

if TYPE_CHECKING:
    from sitebee.indexing.store.database import Store

FRESH_SECONDS = 1
_FIRST_PATIENCE_SECONDS, _PATIENCE_SECONDS = 3, 0.05

logger = logging.getLogger(__name__)


class RulesInFile:
    def __init__(self, path: Path) -> None:
        self._path = str(path)
        self._stamp: tuple[int, int, int] | None = None
        self._rules: Rules = ()

    def current(self) -> Rules:
        if not os.access(self._path, os.F_OK):  # the usual case, and cheaper than an exception
            return ()
        try:
            status = os.stat(self._path)  # noqa: PTH116 - on every search, where Path costs double
            if (stamp := (status.st_ino, status.st_mtime_ns, status.st_size)) != self._stamp:
                try:
                    self._rules = msgspec.json.decode(Path(self._path).read_bytes(), type=Rules)
                finally:
                    self._stamp = stamp
        except (OSError, msgspec.DecodeError) as error:
            logger.warning("Cannot read %s, which `sitebee rebuild` writes again: %s", self._path, error)
        return self._rules


class RulesInDatabase:
    """Reads in another thread, so that a database that hangs does not hang searches."""

    def __init__(self, store: Callable[[], "Store"]) -> None:
        self._store = store
        self._rules: Rules = ()
        self._stale_at, self._patience = 0.0, float(_FIRST_PATIENCE_SECONDS)
        self._starting = threading.Lock()

    def current(self) -> Rules:
        with self._starting:
            if time.monotonic() > self._stale_at:
                self._stale_at = float("inf")
                reader = threading.Thread(target=self._read, name="rules", daemon=True)
                reader.start()
                reader.join(self._patience)
                self._patience = _PATIENCE_SECONDS
        return self._rules

    def _read(self) -> None:
        from sitebee.indexing.store.steering_rules import all_rules

        try:
            with self._store().read() as db:
                if (rules := all_rules(db)) != self._rules:
                    self._rules = rules
        except SitebeeError as error:
            logger.debug("The pins and synonyms stay as they were: %s", error)
        finally:
            self._stale_at = time.monotonic() + FRESH_SECONDS
